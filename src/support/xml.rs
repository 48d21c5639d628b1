//! XML as a tree of elements that know their line. Region files and manifests are small enough to
//! hold whole. Prefixes are dropped, and entities that a document declares are never expanded.

use quick_xml::events::{BytesRef, BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

const MAX_DEPTH: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {message}")]
pub(crate) struct XmlError {
    pub(crate) line: u32,
    pub(crate) message: String,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Element {
    pub(crate) name: String,
    pub(crate) line: u32,
    /// Without namespace declarations.
    pub(crate) attributes: Vec<(String, String)>,
    pub(crate) children: Vec<Element>,
    /// All the text directly inside it, not trimmed.
    pub(crate) text: String,
}

impl Element {
    /// Names match in any case, here and below.
    pub(crate) fn is(&self, name: &str) -> bool {
        self.name.eq_ignore_ascii_case(name)
    }

    pub(crate) fn attribute(&self, name: &str) -> Option<&str> {
        let found = self.attributes.iter().find(|(key, _)| key.eq_ignore_ascii_case(name));
        found.map(|(_, value)| value.as_str())
    }

    pub(crate) fn children_named<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Element> {
        self.children.iter().filter(move |child| child.is(name))
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Element> {
        self.children.iter().find(|child| child.is(name))
    }

    /// This element and all below it, in document order.
    pub(crate) fn descendants(&self) -> impl Iterator<Item = &Element> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            pending.pop().inspect(|element| pending.extend(element.children.iter().rev()))
        })
    }
}

/// Returns the root element.
pub(crate) fn parse(text: &str) -> Result<Element, XmlError> {
    let mut reader = Reader::from_str(text);
    reader.config_mut().expand_empty_elements = true;
    let newlines: Vec<usize> = memchr::memchr_iter(b'\n', text.as_bytes()).collect();
    let line_at = |offset: u64| newlines.partition_point(|&at| (at as u64) < offset) as u32 + 1;
    let mut open: Vec<Element> = Vec::new();
    let mut root = None;
    loop {
        let line = line_at(reader.buffer_position());
        let fail = |message: String| XmlError { line, message };
        let event = reader.read_event();
        let event =
            event.map_err(|e| XmlError { line: line_at(reader.error_position()), message: e.to_string() })?;
        let depth = open.len();
        match (event, open.last_mut()) {
            (Event::Start(_), None) if root.is_some() => {
                return Err(fail("a second root element".to_owned()));
            }
            (Event::Start(_), _) if depth == MAX_DEPTH => {
                return Err(fail(format!("elements nest deeper than the limit of {MAX_DEPTH}")));
            }
            (Event::Start(start), _) => open.push(element(&start, line).map_err(|e| fail(e.to_string()))?),
            (Event::End(_), _) => match (open.pop(), open.last_mut()) {
                (closed, Some(parent)) => parent.children.extend(closed),
                (closed, None) => root = closed,
            },
            (Event::Text(text), Some(parent)) => parent.text.push_str(&text.xml10_content()),
            (Event::CData(text), Some(parent)) => parent.text.push_str(&text.xml10_content()),
            (Event::GeneralRef(entity), Some(parent)) => {
                parent.text.push_str(&resolve(&entity).map_err(fail)?)
            }
            (Event::DocType(declarations), _) if declarations.xml10_content().contains("<!ENTITY") => {
                return Err(fail("the file declares XML entities; the limit is XML's own five".to_owned()));
            }
            (Event::Eof, Some(unclosed)) => {
                let message = format!("<{}> is never closed", unclosed.name);
                return Err(XmlError { line: unclosed.line, message });
            }
            (Event::Eof, None) => return root.ok_or_else(|| fail("no XML element found".to_owned())),
            _ => {}
        }
    }
}

fn element(start: &BytesStart<'_>, line: u32) -> quick_xml::Result<Element> {
    let mut attributes = Vec::new();
    for attribute in start.attributes() {
        let attribute = attribute?;
        if attribute.key.as_namespace_binding().is_none() {
            let value = attribute.normalized_value(XmlVersion::Implicit1_0)?;
            attributes.push((attribute.key.local_name().into_inner().to_owned(), value.into_owned()));
        }
    }
    Ok(Element { name: start.local_name().into_inner().to_owned(), line, attributes, ..Element::default() })
}

fn resolve(entity: &BytesRef<'_>) -> Result<String, String> {
    let reference = format!("&{};", entity.xml10_content());
    let resolved = quick_xml::escape::unescape(&reference);
    resolved.map(|text| text.into_owned()).map_err(|_| format!("unknown entity {reference}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn elements_know_their_line_and_lose_their_prefix() {
        let root = parse("<a xmlns:x='u'>\n<!-- c -->\n<x:B x:Id='1 &lt; 2'>p&amp;q</x:B></a>").unwrap();
        let b = root.child("b").unwrap();
        assert_eq!((b.line, b.attribute("id"), b.text.as_str()), (3, Some("1 < 2"), "p&q"));
        assert!(root.attributes.is_empty());
    }

    #[test]
    fn faults_name_their_line() {
        assert_eq!(parse("<a>\n<b>\n</a>").unwrap_err().line, 3);
        assert_eq!(parse("<a>\n<b>\n").unwrap_err().to_string(), "line 2: <b> is never closed");
    }

    #[test]
    fn limits_are_named() {
        assert!(parse(&"<a>".repeat(1000)).unwrap_err().message.contains("limit of 200"));
        assert!(parse("<!DOCTYPE a [<!ENTITY b 'c'>]><a>&b;</a>").unwrap_err().message.contains("entities"));
    }
}
