//! Expands types into steps, and gives each field that a length or a selector names its slot.
//!
//! A slot belongs to a path of names. So the like-named members of a CTF 2 variant's options share
//! one, and a location that leads through the variant finds whichever was read.

use std::sync::Arc;

use foldhash::HashMap;

use super::conventions::{self, Purpose};
use super::model::{
    Choice, Dialect, Encoding, Length, Location, LocationRoot, Metadata, Name, Number, Ranges, Scope, Shape,
    Special, Type,
};
use super::program::{self, Count, ReadBytes, ReadNumber, Slot, Step};

/// How many fields and labels one trace's types may have with every alias written out.
pub(super) const MAX_FIELDS: usize = 2_000_000;

type Compiled<T> = Result<T, String>;

/// A field that has been declared, under the index that is its slot.
struct Node {
    parent: Option<Slot>,
    name: Name,
    number: Option<Number>,
    is_needed: bool,
}

/// What the scopes compiled so far turned out to hold.
#[derive(Clone, Default)]
pub(super) struct Findings {
    /// The width of each special field; 0 if there is none.
    widths: [u8; Special::COUNT],
    pub(super) clock: Option<Name>,
    pub(super) has_event_times: bool,
    pub(super) names_thread: bool,
    /// Events can't be decoded without their packet's header and context.
    pub(super) needs_packet: bool,
    roots: Vec<(Scope, Slot)>,
    nodes: usize,
}

impl Findings {
    pub(super) fn width(&self, special: Special) -> Option<u8> {
        Some(self.widths[special as usize]).filter(|&bits| bits > 0)
    }
}

pub(super) struct Compiler<'a> {
    metadata: &'a Metadata,
    nodes: Vec<Node>,
    children: HashMap<(Option<Slot>, Name), Slot>,
    scope: Scope,
    fields: usize,
    pub(super) findings: Findings,
    pub(super) most_slots: usize,
}

impl<'a> Compiler<'a> {
    pub(super) fn new(metadata: &'a Metadata) -> Self {
        Self {
            metadata,
            nodes: Vec::new(),
            children: HashMap::default(),
            scope: Scope::PacketHeader,
            fields: 0,
            findings: Findings::default(),
            most_slots: 0,
        }
    }

    /// Forgets all that was compiled since `findings` were copied.
    pub(super) fn rewind(&mut self, findings: &Findings) {
        for node in self.nodes.drain(findings.nodes..) {
            self.children.remove(&(node.parent, node.name));
        }
        self.findings = findings.clone();
    }

    pub(super) fn is_exhausted(&self) -> bool {
        self.fields > MAX_FIELDS
    }

    /// Call this after compiling all that may refer to these scopes.
    pub(super) fn skim(&self, scopes: &[&[Step]]) -> Vec<Step> {
        let mut steps = Vec::new();
        scopes.iter().for_each(|full| program::skim(full, &|slot| self.nodes[slot].is_needed, &mut steps));
        steps
    }

    /// The members of the scope's structure become top-level fields.
    pub(super) fn scope(
        &mut self,
        scope: Scope,
        root: Option<&Type>,
        purpose: Purpose,
    ) -> Compiled<Vec<Step>> {
        let Some(root) = root else { return Ok(Vec::new()) };
        let Shape::Struct(members) = &root.shape else {
            return Err("a header, context or payload is not a structure".to_owned());
        };
        self.scope = scope;
        let node = self.node(None, &format!("{scope:?}").into());
        self.findings.roots.push((scope, node));
        let mut steps = vec![Step::Skip { alignment: root.alignment, bits: 0 }];
        let names: Vec<Name> = members.iter().map(|(name, _)| self.shown(name)).collect();
        let specials = conventions::specials(scope, self.metadata.dialect, purpose, &names);
        for (((name, content), shown), special) in members.iter().zip(&names).zip(specials) {
            let place = Place { slot: self.node(Some(node), name), enclosing: node, name: shown, special };
            self.field(content, place, &mut steps)?;
        }
        Ok(steps)
    }

    fn shown(&self, name: &Name) -> Name {
        let bare = name.strip_prefix('_').filter(|_| self.metadata.dialect == Dialect::Tsdl);
        bare.map_or_else(|| Arc::clone(name), Name::from)
    }

    fn node(&mut self, parent: Option<Slot>, name: &Name) -> Slot {
        let slot = *self.children.entry((parent, Arc::clone(name))).or_insert_with(|| {
            self.nodes.push(Node { parent, name: Arc::clone(name), number: None, is_needed: false });
            self.nodes.len() - 1
        });
        self.findings.nodes = self.nodes.len();
        self.most_slots = self.most_slots.max(self.nodes.len());
        slot
    }

    fn spend(&mut self, fields: usize) -> Compiled<()> {
        self.fields += fields;
        if self.is_exhausted() {
            return Err(format!("the types expand to more than the limit of {MAX_FIELDS} fields"));
        }
        Ok(())
    }

    fn field(&mut self, content: &Type, place: Place<'_>, into: &mut Vec<Step>) -> Compiled<()> {
        // A long name costs as much as several fields.
        self.spend(1 + self.nodes[place.slot].name.len() / 64)?;
        let name = || Arc::clone(place.name);
        let align = Step::Skip { alignment: content.alignment, bits: 0 };
        match &content.shape {
            Shape::Number(Number { bits: Some(bits @ 65..), .. }) => {
                if !bits.is_multiple_of(8) || content.alignment < 8 {
                    return Err(format!("`{:.60}` is a bit field over the limit of 64 bits", place.name));
                }
                into.extend([align, blob(name(), bits / 8, Special::None)]);
            }
            Shape::Number(number) => into.push(Step::Number(self.number(number, content.alignment, place))),
            &Shape::Bytes { ref length, encoding, special } => {
                let length = length.as_ref().map(|length| self.count(length, place)).transpose()?;
                let is_name = matches!(place.special, Special::ThreadName | Special::SubjectName);
                let special = match special {
                    Special::Uuid => special,
                    _ if is_name && encoding == Encoding::Utf8 => place.special,
                    _ => Special::None,
                };
                into.push(Step::Bytes(ReadBytes { name: name(), length, encoding, special }));
            }
            Shape::Struct(members) => {
                into.extend([align, Step::OpenStruct(name())]);
                for (member, content) in members {
                    let shown = self.shown(member);
                    let special = conventions::nested_special(self.scope, self.metadata.dialect, &shown);
                    let slot = self.node(Some(place.slot), member);
                    self.field(content, Place { slot, enclosing: place.slot, name: &shown, special }, into)?;
                }
                into.push(Step::Close);
            }
            Shape::Array(Length::Fixed(16), item) if place.special == Special::Uuid && is_byte(item) => {
                into.push(blob(name(), 16, Special::Uuid));
            }
            Shape::Array(length, content) => {
                let (count, mut item) = (self.count(length, place)?, Vec::new());
                self.field(
                    content,
                    Place { name: &Name::default(), special: Special::None, ..place },
                    &mut item,
                )?;
                into.extend([align, Step::OpenList(name()), Step::Repeat { count, item }, Step::Close]);
            }
            Shape::Variant { selector, choices, is_optional } => {
                let selector = selector.as_ref().ok_or_else(|| format!("`{:.60}` has no tag", place.name))?;
                let (slot, number) = self.resolve(selector, place)?;
                let mut cases = self.cases(choices, &number, place)?;
                if *is_optional {
                    cases.push((vec![i128::MIN..=i128::MAX], vec![Step::Null(name())]));
                }
                into.push(Step::Choose { slot, is_signed: number.is_signed, cases });
            }
        }
        Ok(())
    }

    fn number(&mut self, number: &Number, alignment: u64, place: Place<'_>) -> ReadNumber {
        let is_event_header = self.scope == Scope::EventHeader;
        let special = match (number.special, place.special) {
            (Special::None, Special::None) if is_event_header && number.clock.is_some() => Special::Clock,
            (Special::None, Special::Uuid | Special::ThreadName | Special::SubjectName) => Special::None,
            (Special::None, by_name) => by_name,
            (declared, _) => declared,
        };
        let findings = &mut self.findings;
        findings.widths[special as usize] = number.bits.unwrap_or(64) as u8;
        findings.names_thread |= self.scope > Scope::EventHeader && special != Special::None;
        if special == Special::Clock {
            findings.has_event_times |= is_event_header;
            findings.clock = number.clock.clone().or(findings.clock.take());
        }
        let is_big_endian = number.is_big_endian.or(Some(self.metadata.is_big_endian));
        let number = Number { special, is_big_endian, ..number.clone() };
        self.nodes[place.slot].number = Some(number.clone());
        let is_shown = self.scope != Scope::PacketContext || special == Special::None;
        ReadNumber { alignment, slot: place.slot, name: is_shown.then(|| Arc::clone(place.name)), number }
    }

    fn cases(
        &mut self,
        choices: &[Choice],
        tag: &Number,
        place: Place<'_>,
    ) -> Compiled<Vec<(Ranges, Vec<Step>)>> {
        let mut labelled: HashMap<&str, Ranges> = HashMap::default();
        for (label, ranges) in tag.labels.iter() {
            self.spend(1 + ranges.len() + label.len() / 64)?;
            labelled.entry(label).or_default().extend_from_slice(ranges);
        }
        let mut cases = Vec::new();
        for Choice { ranges, name, content } in choices {
            let by_label = |name: &Name| {
                let find = |label: &str| labelled.get(label);
                find(name).or_else(|| find(name.strip_prefix('_')?)).or_else(|| find(&format!("_{name}")))
            };
            let ranges = ranges.as_ref().or_else(|| by_label(name.as_ref()?)).cloned().unwrap_or_default();
            self.spend(ranges.len())?;
            let slot = name.as_ref().map_or(place.slot, |name| self.node(Some(place.slot), name));
            let mut steps = Vec::new();
            self.field(content, Place { slot, ..place }, &mut steps)?;
            cases.push((ranges, steps));
        }
        Ok(cases)
    }

    fn count(&mut self, length: &Length, place: Place<'_>) -> Compiled<Count> {
        match length {
            Length::Fixed(count) => Ok(Count::Fixed(*count)),
            Length::Field(location) => Ok(Count::In(self.resolve(location, place)?.0)),
        }
    }

    fn resolve(&mut self, location: &Location, place: Place<'_>) -> Compiled<(Slot, Number)> {
        self.spend(location.path.iter().map(|step| 1 + step.as_ref().map_or(0, |it| it.len() / 64)).sum())?;
        let follow = |start: Slot| {
            let slot = location.path.iter().try_fold(start, |at, step| match step {
                Some(name) => self.children.get(&(Some(at), Arc::clone(name))).copied(),
                None => self.nodes[at].parent,
            })?;
            Some((slot, self.nodes[slot].number.clone()?))
        };
        let roots = &self.findings.roots;
        let found = match location.origin {
            LocationRoot::Root(scope) => {
                roots.iter().find(|root| root.0 == scope).and_then(|root| follow(root.1))
            }
            LocationRoot::Enclosing => follow(place.enclosing),
            LocationRoot::Nearest => {
                std::iter::successors(Some(place.enclosing), |&at| self.nodes[at].parent)
                    .chain(roots.iter().rev().map(|root| root.1))
                    .find_map(follow)
            }
        };
        let (slot, number) = found.ok_or_else(|| {
            let path: Vec<&str> = location.path.iter().map(|step| step.as_deref().unwrap_or("..")).collect();
            format!("`{:.60}` depends on `{:.60}`, which is no earlier integer", place.name, path.join("."))
        })?;
        let first_of_event = roots.iter().find(|root| root.0 >= Scope::EventHeader);
        self.findings.needs_packet |= first_of_event.is_some_and(|root| slot < root.1);
        self.nodes[slot].is_needed = true;
        Ok((slot, number))
    }
}

/// Where a type is used.
#[derive(Clone, Copy)]
struct Place<'a> {
    slot: Slot,
    /// The innermost structure around it.
    enclosing: Slot,
    name: &'a Name,
    /// What its name makes it.
    special: Special,
}

fn is_byte(item: &Type) -> bool {
    item.alignment == 8 && matches!(item.shape, Shape::Number(Number { bits: Some(8), .. }))
}

fn blob(name: Name, len: u64, special: Special) -> Step {
    Step::Bytes(ReadBytes { name, length: Some(Count::Fixed(len)), encoding: Encoding::Binary, special })
}
