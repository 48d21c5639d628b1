//! A payload for a column that is too narrow for it: what says most comes first.

use crate::support::{text, units};
use crate::trace::{Field, Fields, Value};
use crate::tui::payload_fields::quantity;

/// Above this width there is room for the names of all fields.
const NARROW: usize = 48;

/// Paths start alike, so one that is too long loses folders from its start. Any other text is kept.
fn end_of_path(path: &str, columns: usize, ellipsis: &str) -> String {
    let is_path = path.contains('\\') || (path.contains('/') && !path.contains(' '));
    // The cut that follows it takes the last column for an ellipsis of its own.
    let room = columns.saturating_sub(2 * text::width(ellipsis));
    let mut ends = path.rmatch_indices(['/', '\\']).map(|(at, _)| &path[at..]);
    match ends.next().filter(|_| is_path && !text::fits(path, columns)) {
        Some(name) => {
            format!("{ellipsis}{}", ends.take_while(|end| text::fits(end, room)).last().unwrap_or(name))
        }
        None => path.to_owned(),
    }
}

/// The whole payload if it fits in a wide column. Else texts, then quantities in decimal, then the other fields.
pub(super) fn digest(fields: &Fields, columns: usize, ellipsis: &str) -> String {
    if columns >= NARROW {
        let whole = fields.to_text();
        if text::fits(&whole, columns) {
            return whole;
        }
    }
    let part = |field: Field<'_>| match (field.value, quantity(&field)) {
        (Value::Text(text), _) if !text.is_empty() && columns < NARROW => {
            (0, end_of_path(text, columns, ellipsis))
        }
        (Value::Text(text), _) if !text.is_empty() => {
            let room = columns.saturating_sub(field.name.len() + 1).max(NARROW / 2);
            (0, format!("{}={}", field.name, end_of_path(text, room, ellipsis)))
        }
        (_, Some((short_name, number))) => (
            1,
            format!("{}={}", if columns < NARROW { short_name } else { field.name }, units::count(number)),
        ),
        (value, None) => (2, format!("{}={value}", field.name)),
    };
    let mut parts: Vec<(u8, String)> = fields.iter().map(part).collect();
    parts.sort_by_key(|&(rank, _)| rank);
    parts.into_iter().map(|(_, part)| part).collect::<Vec<_>>().join(", ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_keeps_its_end() {
        let mut fields = Fields::default();
        fields.push("FileName", Value::Text(r"\Device\HarddiskVolume3\Apps\Notes\ink.dll"));
        assert_eq!(digest(&fields, 20, "…"), r"…\Notes\ink.dll");
    }

    #[test]
    fn an_allocation_shows_its_type_and_its_size() {
        let mut fields = Fields::default();
        fields.push("AllocationAmount", Value::Hex(0x1a1a0));
        fields.push("Kind", Value::UInt(0));
        fields.push("TypeName", Value::Text("System.String"));
        assert_eq!(digest(&fields, 30, "…"), "System.String, Amount=106,912, Kind=0");
        assert_eq!(digest(&fields, 80, "…"), "AllocationAmount=0x1a1a0, Kind=0, TypeName=System.String");
    }
}
