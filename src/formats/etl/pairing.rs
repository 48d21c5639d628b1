//! Pairs starts with stops.
//!
//! A stop closes a start of the same provider and base name: the innermost one of its thread and
//! activity, else of its activity on any thread, else of its thread. Only records that have an
//! activity id or an `IsStart` field are read from the file.

use std::hash::Hash;

use foldhash::HashMap;

use super::buffer::Locator;
use super::identity::text_in;
use super::schema::builtin::{SCOPE_FLAG_FIELD, SCOPE_KEY_FIELD, SCOPE_NAME_FIELDS};
use super::source::EtlDecoder;
use crate::trace::{
    Decoder, EventId, Fields, NameId, OpenSlice, Role, ThreadId, TimelineBuilder, Trace, Unclosed, Value,
};

/// The track of slices that end on another thread than they began on.
const ACTIVITY_TRACK: &str = "Activities";

type Activity = [u8; 16];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    None,
    Start,
    Stop,
    /// The payload says which.
    Either,
}

#[derive(Clone, Copy)]
struct Start {
    slice: OpenSlice,
    /// Its place in `Pairing::activities`, if it has an activity id.
    activity: Option<u32>,
}

struct ActivityStart {
    thread: ThreadId,
    id: Activity,
    /// It lies on three stacks, and leaves the other two only when it comes to their top.
    is_closed: bool,
}

struct Pairing<'a, 'b> {
    trace: &'a Trace,
    into: &'a mut TimelineBuilder<'b>,
    by_thread: HashMap<(ThreadId, NameId), Vec<Start>>,
    by_activity: HashMap<(Option<ThreadId>, NameId, Activity), Vec<Start>>,
    activities: Vec<ActivityStart>,
    by_payload: HashMap<(ThreadId, NameId, Option<i128>), Vec<OpenSlice>>,
}

pub(super) fn pair(trace: &Trace, mut decoder: EtlDecoder<'_>, into: &mut TimelineBuilder<'_>) {
    into.set_unclosed(Unclosed::Marker);
    let part_of = |(id, kind): (_, &crate::trace::Kind)| match kind.role {
        Role::Begin => Part::Start,
        Role::End => Part::Stop,
        _ if decoder.has_field(id, SCOPE_FLAG_FIELD) => Part::Either,
        _ => Part::None,
    };
    let parts: Vec<Part> = trace.catalog().kinds().map(part_of).collect();
    let mut pairing = Pairing {
        trace,
        into,
        by_thread: HashMap::default(),
        by_activity: HashMap::default(),
        activities: Vec::new(),
        by_payload: HashMap::default(),
    };
    let mut fields = Fields::default();
    for (index, kind) in trace.events().kinds.iter().enumerate() {
        let event = EventId::new(index);
        let mut activity = || {
            let has_one = Locator(trace.locator(event)).has_activity();
            has_one.then(|| decoder.activity(event)).flatten()
        };
        match parts[kind.index()] {
            Part::None => {}
            Part::Start => pairing.start(event, activity()),
            Part::Stop => pairing.stop(event, activity()),
            Part::Either => {
                fields.clear();
                decoder.fields(event, &mut fields);
                pairing.start_or_stop(event, &fields);
            }
        }
    }
}

impl Pairing<'_, '_> {
    #[inline]
    fn start(&mut self, event: EventId, activity: Option<Activity>) {
        let (thread, name) = (self.trace.thread_of(event), self.into.name_of(event));
        let slice = self.into.begin(event, self.into.thread(thread), name);
        let start = Start { slice, activity: activity.map(|_| self.activities.len() as u32) };
        self.by_thread.entry((thread, name)).or_default().push(start);
        if let Some(id) = activity {
            self.activities.push(ActivityStart { thread, id, is_closed: false });
            for thread in [Some(thread), None] {
                self.by_activity.entry((thread, name, id)).or_default().push(start);
            }
        }
    }

    #[inline]
    fn stop(&mut self, event: EventId, activity: Option<Activity>) {
        let (thread, name) = (self.trace.thread_of(event), self.into.name_of(event));
        let of_activity = activity.and_then(|id| {
            let mut pop = |thread| pop_open(&mut self.by_activity, (thread, name, id), &self.activities);
            pop(Some(thread)).or_else(|| pop(None))
        });
        let of_thread = || pop_open(&mut self.by_thread, (thread, name), &self.activities);
        let Some(start) = of_activity.or_else(of_thread) else { return };
        self.into.end(start.slice, event);
        if let Some(number) = start.activity {
            self.close_activity(number as usize, start.slice, thread, name);
        }
    }

    fn close_activity(&mut self, number: usize, slice: OpenSlice, ended_on: ThreadId, name: NameId) {
        self.activities[number].is_closed = true;
        let ActivityStart { thread, id, .. } = self.activities[number];
        if thread != ended_on {
            let track = self.into.track(self.trace[thread].process, ACTIVITY_TRACK);
            let nest = self.into.beside(track);
            self.into.relocate(slice, nest);
        }
        // Most ids are used once, so their stacks must not pile up.
        for key in [(Some(thread), name, id), (None, name, id)] {
            let stack = self.by_activity.get_mut(&key);
            if stack.is_some_and(|stack| drop_closed(stack, &self.activities).is_empty()) {
                self.by_activity.remove(&key);
            }
        }
        if let Some(stack) = self.by_thread.get_mut(&(thread, name)) {
            drop_closed(stack, &self.activities);
        }
    }

    fn start_or_stop(&mut self, event: EventId, fields: &Fields) {
        let Some(flag) = fields.get(SCOPE_FLAG_FIELD).and_then(Value::as_integer) else { return };
        let name = match text_in(fields, SCOPE_NAME_FIELDS) {
            Some(name) => self.into.name(event, name),
            None => self.into.name_of(event),
        };
        let thread = self.trace.thread_of(event);
        let key = (thread, name, fields.get(SCOPE_KEY_FIELD).and_then(Value::as_integer));
        let open = self.by_payload.entry(key).or_default();
        if flag != 0 {
            open.push(self.into.begin(event, self.into.thread(thread), name));
        } else if let Some(slice) = open.pop() {
            self.into.end(slice, event);
        }
        if open.is_empty() {
            self.by_payload.remove(&key);
        }
    }
}

#[inline]
fn pop_open<K: Eq + Hash>(
    stacks: &mut HashMap<K, Vec<Start>>,
    key: K,
    all: &[ActivityStart],
) -> Option<Start> {
    drop_closed(stacks.get_mut(&key)?, all).pop()
}

#[inline]
fn drop_closed<'a>(stack: &'a mut Vec<Start>, all: &[ActivityStart]) -> &'a mut Vec<Start> {
    while stack.pop_if(|start| start.activity.is_some_and(|at| all[at as usize].is_closed)).is_some() {}
    stack
}
