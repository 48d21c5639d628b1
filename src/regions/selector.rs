//! Which sorts of event an `Event` element means. This is decided once per kind, never per event.

use std::fmt;

use uuid::Uuid;

use super::Rules;
use super::payload::Pattern;
use crate::trace::{Kind, OPCODE_START, OPCODE_STOP, Provider, Role};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum ProviderRef {
    Guid(Uuid),
    /// A provider's name or one category, in lower case.
    Name(String),
}

impl ProviderRef {
    /// Every way to refer to `provider`, whose name may be a list of categories.
    pub(super) fn all_for(provider: &Provider) -> impl Iterator<Item = Self> {
        let categories = provider.name.split(',').filter(|part| part.len() < provider.name.len());
        let names = categories.chain([provider.name.as_str()]);
        names.map(|name| Self::Name(name.trim().to_lowercase())).chain(provider.guid.map(Self::Guid))
    }
}

impl fmt::Display for ProviderRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Guid(guid) => guid.fmt(f),
            Self::Name(name) => f.pad(name),
        }
    }
}

/// An absent part fits anything.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Selector {
    pub(super) rules: Rules,
    pub(super) provider: ProviderRef,
    pub(super) id: Option<u64>,
    pub(super) name: Option<String>,
    /// What the whole base name must match.
    pub(super) name_pattern: Option<Pattern>,
    pub(super) version: Option<u16>,
    pub(super) opcode: Option<u8>,
    pub(super) shape: Shape,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Shape {
    Event,
    /// Events that begin a slice. As a stop, one stands for the end of its slice.
    Slice,
    /// The starts and stops of exactly that name.
    Frame,
}

impl Selector {
    /// Whether a kind of this selector's provider fits.
    pub(super) fn fits(&self, kind: &Kind) -> bool {
        // A complete event is a start and a stop in one.
        let has_opcode = |opcode| {
            kind.opcode == Some(opcode)
                || (kind.role == Role::Complete && matches!(opcode, OPCODE_START | OPCODE_STOP))
        };
        let has_shape = match self.shape {
            Shape::Event => true,
            Shape::Slice => matches!(kind.role, Role::Begin | Role::Complete),
            Shape::Frame => matches!(kind.opcode, Some(OPCODE_START | OPCODE_STOP)),
        };
        has_shape
            && self.id.is_none_or(|id| kind.id == Some(id))
            && self.version.is_none_or(|version| kind.version == Some(version))
            && self.opcode.is_none_or(has_opcode)
            && self.fits_name(kind)
    }

    pub(super) fn takes_slice(&self, kind: &Kind) -> bool {
        self.shape == Shape::Slice && self.fits(kind)
    }

    pub(super) fn fits_name(&self, kind: &Kind) -> bool {
        if self.name_pattern.as_ref().is_some_and(|pattern| !pattern.is_match(kind.base_name())) {
            return false;
        }
        let Some(name) = &self.name else { return true };
        match (self.shape, self.rules) {
            (Shape::Frame, _) => kind.base_name().eq_ignore_ascii_case(name),
            (_, Rules::Wpa) => kind.base_name() == name || kind.name() == name,
            (_, Rules::Launch) => {
                // Files spell the opcode both as `/win:Start` and as `/Start`.
                let (full, part) = (kind.name().to_lowercase(), name.to_lowercase());
                full.contains(&part) || full.replace("/win:", "/").contains(&part)
            }
        }
    }

    /// The selector that gives the same parts as this one, with the values of `kind`.
    pub(super) fn describing(&self, kind: &Kind) -> Self {
        Self {
            name: Some(kind.name().to_owned()),
            id: self.id.and(kind.id),
            version: self.version.and(kind.version),
            opcode: self.opcode.and(kind.opcode),
            ..self.clone()
        }
    }

    /// The name that a kind must have, in full or as its base name.
    pub(super) fn exact_name(&self) -> Option<&str> {
        self.name.as_deref().filter(|_| self.rules == Rules::Wpa && self.shape != Shape::Frame)
    }
}

/// As in `ProcessStart (id 1, version 0)`.
impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let numbers = [
            ("id", self.id),
            ("version", self.version.map(u64::from)),
            ("opcode", self.opcode.map(u64::from)),
        ];
        let numbers: Vec<String> =
            numbers.iter().filter_map(|(what, number)| Some(format!("{what} {}", (*number)?))).collect();
        match (&self.name, &self.name_pattern) {
            (None, Some(pattern)) => pattern.fmt(f)?,
            (name, _) => f.write_str(name.as_deref().unwrap_or("event"))?,
        }
        if numbers.is_empty() { Ok(()) } else { write!(f, " ({})", numbers.join(", ")) }
    }
}
