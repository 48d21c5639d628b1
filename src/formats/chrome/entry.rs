//! One object of the trace, with the place of each member that the format defines.

use std::ops::Index;

use super::json::{Fault, Scanner};
use super::raw::Raw;

#[derive(Clone, Copy)]
pub(super) enum Key {
    Phase,
    Name,
    Category,
    Time,
    Duration,
    ThreadTime,
    ThreadDuration,
    Pid,
    Tid,
    Args,
    Id,
    Id2,
    Scope,
    InstantScope,
    BindingPoint,
    BindId,
    FlowIn,
    FlowOut,
    Color,
    StackFrame,
    Stack,
}

const KEYS: usize = Key::Stack as usize + 1;

impl Key {
    #[inline(always)]
    pub(super) fn of(key: &[u8]) -> Option<Self> {
        Some(match key {
            b"ph" => Self::Phase,
            b"name" => Self::Name,
            b"cat" => Self::Category,
            b"ts" => Self::Time,
            b"dur" => Self::Duration,
            b"tts" => Self::ThreadTime,
            b"tdur" => Self::ThreadDuration,
            b"pid" => Self::Pid,
            b"tid" => Self::Tid,
            b"args" => Self::Args,
            b"id" => Self::Id,
            b"id2" => Self::Id2,
            b"scope" => Self::Scope,
            b"s" => Self::InstantScope,
            b"bp" => Self::BindingPoint,
            b"bind_id" => Self::BindId,
            b"flow_in" => Self::FlowIn,
            b"flow_out" => Self::FlowOut,
            b"cname" => Self::Color,
            b"sf" => Self::StackFrame,
            b"stack" => Self::Stack,
            _ => return None,
        })
    }
}

#[derive(Default)]
pub(super) struct Entry<'a> {
    values: [Raw<'a>; KEYS],
    /// It is not `{}`, which writers put last to be rid of a comma.
    pub(super) has_members: bool,
    /// Its name, its category or its arguments may not be good JSON.
    pub(super) is_repaired: bool,
}

impl<'a> Entry<'a> {
    /// Fills a new entry.
    pub(super) fn read(&mut self, scanner: &mut Scanner<'a>) -> Result<(), Fault> {
        scanner.object(|scanner, key| {
            let known = Key::of(key);
            if known.is_none() && key == b"traceEvents" {
                return Err(Fault::Envelope);
            }
            self.set(known, scanner.value(1)?);
            Ok(())
        })
    }

    #[inline(always)]
    pub(super) fn set(&mut self, key: Option<Key>, value: Raw<'a>) {
        self.has_members = true;
        if let Some(key) = key {
            self.values[key as usize] = value;
        }
    }

    pub(super) fn parse(scanner: &mut Scanner<'a>) -> Result<Self, Fault> {
        let mut entry = Self::default();
        entry.read(scanner).map(|()| entry)
    }

    /// The phase's letter. Zero stands for any longer word.
    #[inline]
    pub(super) fn letter(&self) -> Option<u8> {
        match self[Key::Phase].bare().trim_ascii() {
            [] => None,
            [letter] => Some(*letter),
            _ => Some(0),
        }
    }

    /// A stricter test than having a phase, for an object found without knowing what is around it.
    pub(super) fn is_surely_an_event(&self) -> bool {
        self.letter().is_some_and(|letter| letter == b'M' || !self[Key::Time].is_missing())
    }

    pub(super) fn binds_to_enclosing(&self) -> bool {
        self[Key::BindingPoint].bare() == b"e"
    }

    /// The id, and whether it holds only within the process.
    pub(super) fn id(&self) -> Option<(Raw<'a>, bool)> {
        let id2 = |name, is_local| Some((self[Key::Id2].member(name), is_local));
        let present = |(id, _): &(Raw<'_>, bool)| !id.is_missing();
        let plain = Some((self[Key::Id], false)).filter(present);
        plain.or_else(|| id2("local", true).filter(present)).or_else(|| id2("global", false).filter(present))
    }
}

impl<'a> Index<Key> for Entry<'a> {
    type Output = Raw<'a>;

    #[inline]
    fn index(&self, key: Key) -> &Raw<'a> {
        &self.values[key as usize]
    }
}
