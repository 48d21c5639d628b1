//! Turns events in time order into slices, async tracks and flows.

use std::collections::hash_map::Entry;

use foldhash::HashMap;

use super::open_begins::OpenBegins;
use super::{Event, IdValue, Phase};
use crate::support::interner::{StringId, StringInterner};
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{
    Binding, EventId, NameId, NestId, OpenSlice, ProcessId, TimelineBuilder, Trace, WarningKind,
};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum IdKey {
    Number(u64),
    Text(StringId),
}

/// What events must share to be in one async group or one flow. Unused strings are empty.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    category: StringId,
    name: StringId,
    scope: StringId,
    id: Option<IdKey>,
    process: Option<ProcessId>,
}

pub(in crate::formats) struct Pairer<'a> {
    trace: &'a Trace,
    strings: StringInterner,
    /// One stack per thread.
    synchronous: OpenBegins<OpenSlice>,
    /// One stack per nest.
    asynchronous: OpenBegins<OpenSlice>,
    /// The async groups that have a slice open.
    groups: HashMap<Key, NestId>,
    /// The latest event of each flow.
    flows: HashMap<Key, EventId>,
    bound_flows: HashMap<IdKey, EventId>,
}

impl<'a> Pairer<'a> {
    pub(in crate::formats) fn new(trace: &'a Trace) -> Self {
        Self {
            trace,
            strings: StringInterner::default(),
            synchronous: OpenBegins::new(),
            asynchronous: OpenBegins::new(),
            groups: HashMap::default(),
            flows: HashMap::default(),
            bound_flows: HashMap::default(),
        }
    }

    pub(in crate::formats) fn add(&mut self, into: &mut TimelineBuilder<'_>, event: &Event<'_>) {
        let thread = self.trace.thread_of(event.event);
        match event.phase {
            Phase::Begin => {
                let name = self.slice_name(into, event);
                let slice = into.begin(event.event, into.thread(thread), name);
                self.synchronous.open(thread.index(), self.strings.intern(event.name), slice);
            }
            Phase::End => {
                if let Some(slice) = self.synchronous.close(thread.index(), self.strings.intern(event.name)) {
                    into.end(slice, event.event);
                }
            }
            Phase::Complete => {
                let (nest, name) = (into.thread(thread), self.slice_name(into, event));
                match event.duration {
                    Some(duration) => into.complete(event.event, nest, name, duration),
                    None => _ = into.begin(event.event, nest, name),
                }
            }
            Phase::AsyncBegin | Phase::OldAsyncBegin => self.begin_async(into, event),
            Phase::AsyncEnd | Phase::OldAsyncEnd => self.end_async(into, event),
            Phase::AsyncInstant | Phase::OldAsyncStep => {
                let key = self.key(event);
                let nest = self.groups.get(&key).copied().unwrap_or_else(|| self.track(into, event));
                into.instant(event.event, nest);
            }
            Phase::Object => {
                let nest = self.track(into, event);
                into.instant(event.event, nest);
            }
            Phase::FlowStart | Phase::FlowStep | Phase::FlowEnd => self.follow_flow(into, event),
            Phase::Instant | Phase::Counter => {}
        }
        if let Some(id) = event.bind_id {
            self.follow_bound_flow(into, event, id);
        }
    }

    fn begin_async(&mut self, into: &mut TimelineBuilder<'_>, event: &Event<'_>) {
        let key = self.key(event);
        let nest = self.groups.get(&key).copied().unwrap_or_else(|| {
            let track = self.track(into, event);
            *self.groups.entry(key).or_insert(into.beside(track))
        });
        let name = self.slice_name(into, event);
        let slice = into.begin(event.event, nest, name);
        self.asynchronous.open(nest.index(), self.strings.intern(event.name), slice);
    }

    fn end_async(&mut self, into: &mut TimelineBuilder<'_>, event: &Event<'_>) {
        let key = self.key(event);
        let Entry::Occupied(group) = self.groups.entry(key) else {
            return self.report_lone_async_end(event);
        };
        let stack = group.get().index();
        if let Some(slice) = self.asynchronous.close(stack, self.strings.intern(event.name)) {
            into.end(slice, event.event);
        }
        // The id is free again, perhaps for work of another name.
        if self.asynchronous.is_empty(stack) {
            group.remove();
        }
    }

    fn follow_flow(&mut self, into: &mut TimelineBuilder<'_>, event: &Event<'_>) {
        let key = self.key(event);
        let ends = event.phase == Phase::FlowEnd;
        let previous = if ends { self.flows.remove(&key) } else { self.flows.insert(key, event.event) };
        if let Some(from) = previous.filter(|_| event.phase != Phase::FlowStart) {
            let binding = if ends && !event.binds_to_enclosing { Binding::Next } else { Binding::Enclosing };
            into.flow((from, Binding::Enclosing), (event.event, binding));
        }
    }

    fn follow_bound_flow(&mut self, into: &mut TimelineBuilder<'_>, event: &Event<'_>, id: IdValue<'_>) {
        let id = self.id_key(id);
        if event.flow_in
            && let Some(&from) = self.bound_flows.get(&id)
        {
            into.flow((from, Binding::Enclosing), (event.event, Binding::Enclosing));
        }
        if event.flow_out {
            self.bound_flows.insert(id, event.event);
        }
    }

    fn key(&mut self, event: &Event<'_>) -> Key {
        let (category, name) = match event.phase {
            Phase::AsyncBegin | Phase::AsyncInstant | Phase::AsyncEnd => (event.category, ""),
            Phase::OldAsyncBegin | Phase::OldAsyncStep | Phase::OldAsyncEnd => ("", event.name),
            _ => (event.category, event.name),
        };
        Key {
            category: self.strings.intern(category),
            name: self.strings.intern(name),
            scope: self.strings.intern(event.scope),
            id: event.id.map(|id| self.id_key(id.value)),
            process: event.id.filter(|id| id.is_local).map(|_| self.trace.process_of(event.event)),
        }
    }

    fn id_key(&mut self, id: IdValue<'_>) -> IdKey {
        match id {
            IdValue::Number(number) => IdKey::Number(number),
            IdValue::Text(text) => IdKey::Text(self.strings.intern(text)),
        }
    }

    fn track(&self, into: &mut TimelineBuilder<'_>, event: &Event<'_>) -> NestId {
        into.track(self.trace.process_of(event.event), event.name)
    }

    fn slice_name(&self, into: &mut TimelineBuilder<'_>, event: &Event<'_>) -> NameId {
        if self.trace[self.trace.kind_of(event.event)].base_name() == event.name {
            into.name_of(event.event)
        } else {
            into.name(event.event, event.name)
        }
    }

    fn report_lone_async_end(&self, event: &Event<'_>) {
        self.trace.diagnostics().report_event(WarningKind::AsyncEndWithoutBegin, event.event, || {
            let name = printable(event.name).into_owned();
            let time = units::offset(self.trace.time(event.event));
            move |ends| {
                format!(
                    "no begin has the id of {} (first {name} at {time}); that work makes no slice",
                    counted(ends, "async end")
                )
            }
        });
    }
}
