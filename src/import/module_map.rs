//! What code lay at an address of a process at a time: images, and methods compiled at run time.

use std::collections::BTreeMap;

use foldhash::HashMap;

use crate::trace::{DebugId, Frame, FrameId, Module, Nanos, ProcessId, Span, StacksBuilder};

/// How many bases below an address are tried. Several matter only where code of different times overlaps.
const MAX_OVERLAPS: usize = 32;

/// What a record says of some code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mapping {
    Loaded,
    /// A rundown: it has been there for some time.
    Present,
    Unloaded,
}

/// Where and when a record places some code.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    /// `None` for the kernel and its drivers, which every process shares.
    pub(crate) process: Option<ProcessId>,
    pub(crate) time: Nanos,
    pub(crate) mapping: Mapping,
    pub(crate) base: u64,
    pub(crate) size: u64,
}

struct Code {
    name: Box<str>,
    size: u64,
    loaded: Span,
    /// Of an image.
    debug_id: Option<DebugId>,
    /// Of a method: the runtime's id of the module that it comes from.
    origin: u64,
}

#[derive(Default)]
struct Ranges {
    /// All that has lain at each base, in time order.
    by_base: BTreeMap<u64, Vec<Code>>,
    largest: u64,
}

#[derive(Default)]
struct AddressSpace {
    images: Ranges,
    methods: Ranges,
    origins: HashMap<u64, Box<str>>,
    /// The times from which some address may mean something else, in order.
    changes: Vec<Nanos>,
}

/// Records are added in time order, and all before the first look-up, since a rundown comes last.
#[derive(Default)]
pub(crate) struct ModuleMap {
    spaces: HashMap<Option<ProcessId>, AddressSpace>,
}

impl ModuleMap {
    pub(crate) fn add_image(&mut self, at: Placement, name: &str) {
        let space = self.spaces.entry(at.process).or_default();
        if space.images.add(at, name, 0) {
            space.note_change(at.time);
        }
    }

    /// `origin` is the runtime's id of its module, which `name_origin` explains.
    pub(crate) fn add_method(&mut self, at: Placement, name: &str, origin: u64) {
        let space = self.spaces.entry(at.process).or_default();
        if space.methods.add(at, name, origin) {
            space.note_change(at.time);
        }
    }

    pub(crate) fn name_origin(&mut self, process: ProcessId, origin: u64, name: &str) {
        self.spaces.entry(Some(process)).or_default().origins.entry(origin).or_insert_with(|| name.into());
    }

    /// For the image at that base and time, or else the next one there. Call it once all images are added.
    pub(crate) fn set_debug_id(&mut self, process: Option<ProcessId>, base: u64, time: Nanos, id: &DebugId) {
        let history = self.spaces.get_mut(&process).and_then(|space| space.images.by_base.get_mut(&base));
        let Some(history) = history else { return };
        let begun = history.partition_point(|image| image.loaded.start <= time);
        let current = begun.checked_sub(1).filter(|&last| history[last].loaded.contains(time));
        if let Some(image) = history.get_mut(current.unwrap_or(begun)) {
            image.debug_id.get_or_insert_with(|| id.clone());
        }
    }

    fn next_change(&self, process: ProcessId, time: Nanos) -> Nanos {
        let next = |space: &AddressSpace| {
            space.changes.get(space.changes.partition_point(|&change| change <= time)).copied()
        };
        self.spaces_of(process).filter_map(next).min().unwrap_or(Nanos::MAX)
    }

    /// `is_return` holds for every address of a stack but the innermost. Also gives the first later time
    /// at which the answer may be another.
    pub(crate) fn frame(
        &self,
        (process, time): (ProcessId, Nanos),
        address: u64,
        is_return: bool,
        into: &mut StacksBuilder<'_>,
    ) -> (FrameId, Nanos) {
        let mut frame = Frame { address: Some(address), is_return, ..Frame::default() };
        if let Some((base, image)) = self.spaces_of(process).find_map(|it| it.images.find(time, address)) {
            let Code { name, size, debug_id, .. } = image;
            frame.module =
                Some(into.module(Module { name: name.clone(), size: *size, debug_id: debug_id.clone() }));
            frame.address = Some(address - base);
        }
        if let Some(space) = self.spaces.get(&Some(process))
            && let Some((_, method)) = space.methods.find(time, address.saturating_sub(is_return.into()))
        {
            let origin = space.origins.get(&method.origin).and_then(|name| into.named_module(name));
            frame.symbol = Some(into.symbol(&method.name, origin));
        }
        (into.frame(frame), self.next_change(process, time))
    }

    fn spaces_of(&self, process: ProcessId) -> impl Iterator<Item = &AddressSpace> {
        [Some(process), None].into_iter().filter_map(|owner| self.spaces.get(&owner))
    }
}

impl AddressSpace {
    /// Code is there from the time of its load up to and including that of its unload.
    fn note_change(&mut self, time: Nanos) {
        for time in [time, time.saturating_add(1)] {
            if self.changes.last().is_none_or(|&last| last < time) {
                self.changes.push(time);
            }
        }
    }
}

impl Ranges {
    /// Returns whether look-ups before and after the record can differ.
    fn add(&mut self, at: Placement, name: &str, origin: u64) -> bool {
        self.largest = self.largest.max(at.size);
        let history = self.by_base.entry(at.base).or_insert_with(|| Vec::with_capacity(1));
        let is_new = !history.last().is_some_and(|last| last.loaded.end == Nanos::MAX && *last.name == *name);
        let changes = at.mapping == Mapping::Unloaded
            || (is_new && (at.mapping == Mapping::Loaded || !history.is_empty()));
        if is_new {
            let vacated = history.last_mut().map(|last| {
                last.loaded.end = last.loaded.end.min(at.time);
                last.loaded.end
            });
            let start = if at.mapping == Mapping::Loaded { at.time } else { vacated.unwrap_or(0) };
            let loaded = Span::new(start, Nanos::MAX);
            history.push(Code { name: name.into(), size: at.size, loaded, debug_id: None, origin });
        }
        if let (Mapping::Unloaded, Some(last)) = (at.mapping, history.last_mut()) {
            last.loaded.end = at.time;
        }
        changes
    }

    /// With its base. Where an unload was not recorded, the code that was loaded last is the one.
    fn find(&self, time: Nanos, address: u64) -> Option<(u64, &Code)> {
        let below = self.by_base.range(..=address).rev();
        let in_reach = below.take_while(|&(base, _)| address - base < self.largest).take(MAX_OVERLAPS);
        let holders = in_reach.filter_map(|(&base, history)| {
            let code = history[..history.partition_point(|it| it.loaded.start <= time)].last()?;
            (code.loaded.contains(time) && address - base < code.size).then_some((base, code))
        });
        holders.max_by_key(|&(base, code)| (code.loaded.start, base))
    }
}
