//! Reads attributes and children, and reports each error with its file, line and region.

use std::path::Path;

use uuid::Uuid;

use super::RegionError;
use crate::regions::Mode;
use crate::regions::definition::{Reference, Side};
use crate::support::text::nearest;
use crate::support::xml::Element;

pub(super) struct Reader<'a> {
    path: Option<&'a Path>,
    pub(super) mode: Mode,
    /// The name of the region that is being read.
    pub(super) region: Option<String>,
    warnings: Vec<(u32, String)>,
    unsupported: Option<String>,
}

pub(super) fn parse_guid(text: &str) -> Option<Uuid> {
    Uuid::try_parse(text.trim()).ok()
}

pub(super) fn parse_flag(text: &str) -> Option<bool> {
    text.trim().to_ascii_lowercase().parse().ok()
}

impl<'a> Reader<'a> {
    pub(super) fn new(path: Option<&'a Path>, mode: Mode) -> Self {
        Self { path, mode, region: None, warnings: Vec::new(), unsupported: None }
    }

    pub(super) fn into_warnings(mut self) -> Vec<String> {
        self.warnings.sort_by_key(|&(line, _)| line);
        self.warnings.into_iter().map(|(_, warning)| warning).collect()
    }

    pub(super) fn error(&self, at: &Element, message: String) -> RegionError {
        RegionError::new(self.path, at.line, self.region.as_deref(), message)
    }

    pub(super) fn warn(&mut self, at: &Element, message: String) {
        self.warnings.push((at.line, self.error(at, message).to_string()));
    }

    pub(super) fn warn_wpa_only(&mut self, at: &Element, what: &str) {
        self.warn(at, format!("{what} has no effect under the launch rules"));
    }

    /// For something unsupported, without which this one region would give wrong answers.
    pub(super) fn mark_unsupported(&mut self, at: &Element, message: String) {
        self.warn(at, format!("{message}; the region is skipped"));
        self.unsupported.get_or_insert(message);
    }

    /// Why the region that was just read must be skipped.
    pub(super) fn take_unsupported(&mut self) -> Option<String> {
        self.unsupported.take()
    }

    /// Warns of every attribute and child but these.
    pub(super) fn expect_only(&mut self, element: &Element, attributes: &[&str], children: &[&str]) {
        for (name, _) in &element.attributes {
            if let Some(hint) = unknown(name, attributes) {
                self.warn(
                    element,
                    format!("{name} on <{}> is not supported and is ignored{hint}", element.name),
                );
            }
        }
        self.expect_children(element, children);
    }

    pub(super) fn expect_children(&mut self, element: &Element, children: &[&str]) {
        for child in &element.children {
            if let Some(hint) = unknown(&child.name, children) {
                let (name, parent) = (&child.name, &element.name);
                self.warn(child, format!("<{name}> in <{parent}> is not supported and is ignored{hint}"));
            }
        }
    }

    /// The first child of that name, with a warning for each later one.
    pub(super) fn single<'e>(&mut self, element: &'e Element, name: &str) -> Option<&'e Element> {
        for later in element.children_named(name).skip(1) {
            self.warn(later, format!("only the first <{name}> in <{}> counts", element.name));
        }
        element.child(name)
    }

    pub(super) fn required<'e>(&self, element: &'e Element, name: &str) -> Result<&'e str, RegionError> {
        element
            .attribute(name)
            .ok_or_else(|| self.error(element, format!("<{}> has no {name}", element.name)))
    }

    /// An attribute that may be absent, but must otherwise be what `expected` says.
    pub(super) fn parsed<T>(
        &self,
        element: &Element,
        name: &str,
        expected: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, RegionError> {
        let bad = |text| self.error(element, format!("{name} \"{text}\" is not {expected}"));
        element.attribute(name).map(|text| parse(text.trim()).ok_or_else(|| bad(text))).transpose()
    }

    /// An attribute that is one of some words, in any case.
    pub(super) fn choice<T: Copy>(
        &self,
        element: &Element,
        name: &str,
        choices: &[(&str, T)],
    ) -> Result<Option<T>, RegionError> {
        let words: Vec<&str> = choices.iter().map(|&(word, _)| word).collect();
        let pick = |text: &str| Some(choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(text))?.1);
        self.parsed(element, name, &format!("one of {}", words.join(", ")), pick)
    }

    pub(super) fn side(&self, element: &Element, name: &str) -> Result<Option<Side>, RegionError> {
        self.choice(element, name, &[("Start", Side::Start), ("Stop", Side::Stop)])
    }

    pub(super) fn reference(&self, element: &Element) -> Result<Reference, RegionError> {
        let text = self.required(element, "RegionGuid")?;
        let bad = || self.error(element, format!("RegionGuid \"{text}\" is not a GUID"));
        Ok(Reference { guid: parse_guid(text).ok_or_else(bad)?, line: element.line })
    }
}

/// If `name` is not known, what to add to the warning.
fn unknown(name: &str, known: &[&str]) -> Option<String> {
    if known.iter().any(|it| it.eq_ignore_ascii_case(name)) {
        return None;
    }
    let likely = nearest(name, known.iter().copied(), 1);
    Some(likely.first().map(|word| format!("; did you mean {word}?")).unwrap_or_default())
}
