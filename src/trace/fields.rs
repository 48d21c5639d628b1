//! A decoded payload. It is a flat list over two arenas, so one `Fields` can be filled for millions
//! of events in turn without allocating.

use std::ops::Range;

use super::value::{Children, Field, Value};

#[derive(Clone, Debug)]
enum Stored {
    Scalar(Value<'static>),
    Text(Range<u32>),
    Bytes(Range<u32>),
    Labelled(i128, Range<u32>),
    /// `end` is the index of the first node after its members.
    List {
        end: u32,
    },
    Struct {
        end: u32,
    },
}

#[derive(Clone, Debug)]
struct Node {
    name: Range<u32>,
    value: Stored,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Fields {
    nodes: Vec<Node>,
    text: String,
    bytes: Vec<u8>,
    open: Vec<usize>,
}

/// How much a `Fields` held at some point.
#[derive(Clone, Copy)]
pub(crate) struct Mark([usize; 4]);

fn slice<'a, T: std::ops::Index<Range<usize>> + ?Sized>(arena: &'a T, at: &Range<u32>) -> &'a T::Output {
    &arena[at.start as usize..at.end as usize]
}

impl Fields {
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.bytes.clear();
        self.open.clear();
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        Mark([self.nodes.len(), self.text.len(), self.bytes.len(), self.open.len()])
    }

    /// Takes back all that was added since.
    #[inline]
    pub(crate) fn rewind(&mut self, Mark([nodes, text, bytes, open]): Mark) {
        self.nodes.truncate(nodes);
        self.text.truncate(text);
        self.bytes.truncate(bytes);
        self.open.truncate(open);
    }

    /// Adds a field to the innermost open list or struct. Items of a list have the name "".
    // Callers know the value's type, so inlining removes the match.
    #[inline(always)]
    pub(crate) fn push(&mut self, name: &str, value: Value<'_>) {
        let stored = match value {
            Value::Null => Stored::Scalar(Value::Null),
            Value::Bool(value) => Stored::Scalar(Value::Bool(value)),
            Value::Int(value) => Stored::Scalar(Value::Int(value)),
            Value::UInt(value) => Stored::Scalar(Value::UInt(value)),
            Value::Hex(value) => Stored::Scalar(Value::Hex(value)),
            Value::Float(value) => Stored::Scalar(Value::Float(value)),
            Value::Float32(value) => Stored::Scalar(Value::Float32(value)),
            Value::Text(text) => Stored::Text(self.write(|arena| arena.push_str(text))),
            Value::Labelled(number, label) => {
                Stored::Labelled(number, self.write(|arena| arena.push_str(label)))
            }
            Value::Bytes(bytes) => {
                let start = self.bytes.len() as u32;
                self.bytes.extend_from_slice(bytes);
                Stored::Bytes(start..self.bytes.len() as u32)
            }
            Value::List(_) | Value::Struct(_) => return self.push_copy(name, value),
        };
        self.add(name, stored);
    }

    /// Adds a text field that `write` appends to the string it is given.
    pub(crate) fn push_text(&mut self, name: &str, write: impl FnOnce(&mut String)) {
        let text = self.write(write);
        self.add(name, Stored::Text(text));
    }

    /// Fields pushed until the matching `close` are its items. Formats bound how deep this goes.
    pub(crate) fn open_list(&mut self, name: &str) {
        self.open.push(self.nodes.len());
        self.add(name, Stored::List { end: u32::MAX });
    }

    pub(crate) fn open_struct(&mut self, name: &str) {
        self.open.push(self.nodes.len());
        self.add(name, Stored::Struct { end: u32::MAX });
    }

    /// One that is never closed holds all that follows it, so a decoder may simply stop at a fault.
    pub(crate) fn close(&mut self) {
        let after = self.nodes.len() as u32;
        let innermost = self.open.pop().map(|index| &mut self.nodes[index].value);
        if let Some(Stored::List { end } | Stored::Struct { end }) = innermost {
            *end = after;
        }
    }

    /// The top-level fields.
    pub(crate) fn iter(&self) -> Children<'_> {
        Children::new(self, 0, self.nodes.len())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    /// The last field of that name, else of that name in another case. `a.b` and `a.0` reach into structs and lists.
    pub(crate) fn get(&self, path: &str) -> Option<Value<'_>> {
        self.iter().find_path(path)
    }

    /// Appends `name=value, name=value`.
    pub(crate) fn write_text(&self, out: &mut String) {
        self.iter().write_text(out);
    }

    /// Every name, text and label at any depth, each followed by a comma. Unlike `write_text`, it costs
    /// nothing.
    pub(crate) fn wording(&self) -> &str {
        &self.text
    }

    /// All that `wording` leaves out, at any depth: numbers, bytes, booleans and nulls.
    #[inline]
    pub(crate) fn figures(&self) -> impl Iterator<Item = Value<'_>> {
        self.nodes.iter().filter_map(|node| match &node.value {
            Stored::Scalar(value) => Some(*value),
            Stored::Bytes(at) => Some(Value::Bytes(slice(self.bytes.as_slice(), at))),
            Stored::Labelled(number, _) => Some(Value::Labelled(*number, "")),
            Stored::Text(_) | Stored::List { .. } | Stored::Struct { .. } => None,
        })
    }

    pub(crate) fn to_text(&self) -> String {
        let mut text = String::new();
        self.write_text(&mut text);
        text
    }

    /// The field at `index`, and the index of its next sibling.
    #[inline(always)]
    pub(super) fn field_at(&self, index: usize) -> (Field<'_>, usize) {
        let node = &self.nodes[index];
        let members = |end: u32| {
            let end = self.nodes.len().min(end as usize);
            (Children::new(self, index + 1, end), end)
        };
        let (value, next) = match &node.value {
            Stored::Scalar(value) => (*value, index + 1),
            Stored::Text(at) => (Value::Text(slice(self.text.as_str(), at)), index + 1),
            Stored::Bytes(at) => (Value::Bytes(slice(self.bytes.as_slice(), at)), index + 1),
            Stored::Labelled(number, at) => {
                (Value::Labelled(*number, slice(self.text.as_str(), at)), index + 1)
            }
            Stored::List { end } => {
                let (items, next) = members(*end);
                (Value::List(items), next)
            }
            Stored::Struct { end } => {
                let (fields, next) = members(*end);
                (Value::Struct(fields), next)
            }
        };
        (Field { name: slice(self.text.as_str(), &node.name), value }, next)
    }

    /// As `field_at`, for a search that need not build the values that it passes.
    #[inline]
    pub(super) fn name_at(&self, index: usize) -> (&str, usize) {
        let node = &self.nodes[index];
        let next = match node.value {
            Stored::List { end } | Stored::Struct { end } => end as usize,
            _ => index + 1,
        };
        (slice(self.text.as_str(), &node.name), next)
    }

    fn push_copy(&mut self, name: &str, value: Value<'_>) {
        match value {
            Value::List(_) => self.open_list(name),
            _ => self.open_struct(name),
        }
        value.members().into_iter().flatten().for_each(|field| self.push(field.name, field.value));
        self.close();
    }

    #[inline(always)]
    fn add(&mut self, name: &str, value: Stored) {
        let name = if name.is_empty() { 0..0 } else { self.write(|arena| arena.push_str(name)) };
        self.nodes.push(Node { name, value });
    }

    #[inline]
    fn write(&mut self, write: impl FnOnce(&mut String)) -> Range<u32> {
        let start = self.text.len() as u32;
        write(&mut self.text);
        let end = self.text.len() as u32;
        self.text.push(',');
        start..end
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Fields {
        let mut fields = Fields::default();
        fields.push("Status", Value::Hex(0x8007_0490));
        fields.open_struct("box");
        fields.push("Mode", Value::Labelled(2, "Back"));
        fields.open_list("sides");
        fields.push("", Value::Float32(0.1));
        fields.push("", Value::Int(-4));
        fields.close();
        fields.close();
        fields.push("a.b", Value::Bytes(&[0, 0xab]));
        fields
    }

    #[test]
    fn text_shows_values_as_people_read_them() {
        let text = "Status=0x80070490, box={Mode=2 (Back), sides=[0.1, -4]}, a.b=00ab";
        assert_eq!(sample().to_text(), text);
    }

    #[test]
    fn json_keeps_integers_as_numbers() {
        let json = r#"{"Status":2147943568,"box":{"Mode":2,"sides":[0.1,-4]},"a.b":"00ab"}"#;
        assert_eq!(serde_json::to_string(&sample()).unwrap(), json);
    }

    #[test]
    fn paths_ignore_case_and_reach_inside() {
        let fields = sample();
        let text = |path| fields.get(path).map(|value| value.to_string());
        assert_eq!(text("BOX.sides.1").as_deref(), Some("-4"));
        assert_eq!(text("a.b").as_deref(), Some("00ab"));
        assert_eq!(text("box.missing"), None);
    }

    #[test]
    fn a_name_as_it_is_written_beats_one_in_another_case() {
        let mut fields = Fields::default();
        fields.push("id", Value::Int(1));
        fields.push("ID", Value::Int(2));
        assert_eq!(["id", "ID", "Id"].map(|name| fields.get(name).unwrap().to_string()), ["1", "2", "2"]);
    }
}
