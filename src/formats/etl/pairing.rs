//! Pairs starts with stops.
//!
//! A stop closes a start of the same provider and base name: the innermost one of its thread and
//! activity, else of its activity on any thread, else of its thread. Only records that have an
//! activity id or an `IsStart` field are read from the file. EventSource's `XStart` and `XStop` make a
//! slice `X`.
//!
//! Most stops follow their starts closely. Those pairs are found in pieces of the trace on every core,
//! and only what a piece leaves open is paired in order.

use std::convert::Infallible;
use std::hash::Hash;
use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::schema::builtin::{SCOPE_FLAG_FIELD, SCOPE_KEY_FIELD, SCOPE_NAME_FIELDS};
use super::source::{EtlDecoder, EtlSource};
use super::tasks::text_in;
use crate::support::interner::Interner;
use crate::support::parallel;
use crate::trace::{
    Decoder, EventId, Fields, Kind, KindId, NameId, OpenSlice, Part, Role, ThreadId, TimelineBuilder, Trace,
    Value,
};

/// The track of slices that end on another thread than they began on.
const ACTIVITY_TRACK: &str = "Activities";

/// Tests need pieces that their few events cross.
const EVENTS_PER_PIECE: usize = if cfg!(test) { 7 } else { 1 << 15 };

type Activity = [u8; 16];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    None,
    Start,
    Stop,
    /// The payload says which.
    Either,
}

/// What a piece leaves to be done in order. An activity is given by its place in the piece's list.
#[derive(Clone, Copy)]
enum Step {
    Pair(EventId, EventId),
    Start(EventId, Option<u32>),
    Stop(EventId, Option<u32>),
    Either(EventId),
}

struct Piece<'a> {
    decoder: EtlDecoder<'a>,
    steps: Vec<Step>,
    activities: Vec<Activity>,
    /// By thread: the name and step of each open start, since which all has nested and had no activity.
    open: Vec<Vec<(u32, u32)>>,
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
    /// By kind: the name of its slices, where that is not its base name, and then that name's id.
    stems: Vec<Option<(&'a str, Option<NameId>)>>,
    by_thread: HashMap<(ThreadId, NameId), Vec<Start>>,
    by_activity: HashMap<(Option<ThreadId>, NameId, Activity), Vec<Start>>,
    activities: Vec<ActivityStart>,
    by_payload: HashMap<(ThreadId, NameId, Option<i128>), Vec<OpenSlice>>,
}

pub(super) fn pair(source: &EtlSource, part: Part<'_>, into: &mut TimelineBuilder<'_>) {
    let (trace, stems, decoder) = (part.trace(), stems(part), source.etl_decoder(part));
    let mut names = Interner::default();
    let describe = |(id, kind): (KindId, &'_ Kind)| {
        let edge = match kind.role {
            Role::Begin => Edge::Start,
            Role::End => Edge::Stop,
            _ if decoder.has_field(kind, SCOPE_FLAG_FIELD) => Edge::Either,
            _ => Edge::None,
        };
        let name = stems[id.index()].map_or(trace[id].base_name(), |(stem, _)| stem);
        (edge, names.intern((kind.provider, name)) as u32)
    };
    let edges: Vec<(Edge, u32)> = part.kinds().map(describe).collect();
    let (by_thread, by_activity, activities, by_payload) = Default::default();
    let mut pairing = Pairing { trace, into, stems, by_thread, by_activity, activities, by_payload };
    let mut fields = Fields::default();
    let Ok(()) = parallel::in_order(
        parallel::pieces(0..part.event_count(), EVENTS_PER_PIECE),
        || {
            let (steps, activities) = Default::default();
            let open = vec![Vec::new(); part.catalog().threads().len()];
            Piece { decoder: source.etl_decoder(part), steps, activities, open }
        },
        |piece, places| piece.read(part, places, &edges),
        |piece, ()| {
            pairing.take(piece, &mut fields);
            Ok::<_, Infallible>(())
        },
    );
}

impl Piece<'_> {
    /// `edges` has each kind of the part, with a number for the name of its slices.
    fn read(&mut self, part: Part<'_>, places: Range<usize>, edges: &[(Edge, u32)]) {
        for step in self.steps.drain(..) {
            if let Step::Start(event, _) = step {
                self.open[part.thread_of(event).index()].clear();
            }
        }
        self.activities.clear();
        let first_kind = part.kinds().next().map_or(0, |(id, _)| id.index());
        for event in part.event_ids_at(places) {
            let (edge, name) = edges[part.kind_of(event).index() - first_kind];
            match edge {
                Edge::None => continue,
                Edge::Either => {
                    self.steps.push(Step::Either(event));
                    continue;
                }
                Edge::Start | Edge::Stop => {}
            }
            let (open, mut activity) = (&mut self.open[part.thread_of(event).index()], None);
            if self.decoder.has_activity(event) {
                open.clear();
                activity = self.decoder.activity(event).map(|id| {
                    self.activities.push(id);
                    self.activities.len() as u32 - 1
                });
            }
            if edge == Edge::Start {
                open.extend(activity.is_none().then_some((name, self.steps.len() as u32)));
                self.steps.push(Step::Start(event, activity));
            } else if let Some(step) =
                open.pop_if(|top| top.0 == name).map(|(_, at)| &mut self.steps[at as usize])
                && let Step::Start(start, _) = *step
            {
                *step = Step::Pair(start, event);
            } else {
                open.clear();
                self.steps.push(Step::Stop(event, activity));
            }
        }
    }
}

/// Finds the starts `XStart` and the stops `XStop` that have each other, and no partner of their own name.
fn stems(part: Part<'_>) -> Vec<Option<(&str, Option<NameId>)>> {
    let known: HashSet<_> =
        part.kinds().map(|(_, kind)| (kind.provider, kind.role, kind.base_name())).collect();
    let mut stems = vec![None; part.catalog().kinds().len()];
    for (id, kind) in part.kinds() {
        let (own_ending, partner_ending, partner_role) = match kind.role {
            Role::Begin => ("Start", "Stop", Role::End),
            Role::End => ("Stop", "Start", Role::Begin),
            _ => continue,
        };
        let has_partner = |name: &str| known.contains(&(kind.provider, partner_role, name));
        if let Some(stem) = kind.base_name().strip_suffix(own_ending)
            && has_partner(&format!("{stem}{partner_ending}"))
            && !has_partner(kind.base_name())
        {
            stems[id.index()] = Some((if stem.is_empty() { "Start" } else { stem }, None));
        }
    }
    stems
}

impl Pairing<'_, '_> {
    fn take(&mut self, piece: &mut Piece<'_>, fields: &mut Fields) {
        let activity = |at: Option<u32>| at.map(|at| piece.activities[at as usize]);
        for &step in &piece.steps {
            match step {
                Step::Pair(start, stop) => {
                    let name = self.name_of(start);
                    let slice = self.into.begin(start, self.into.thread(self.trace.thread_of(start)), name);
                    self.into.end(slice, stop);
                }
                Step::Start(event, at) => self.start(event, activity(at)),
                Step::Stop(event, at) => self.stop(event, activity(at)),
                Step::Either(event) => {
                    fields.clear();
                    piece.decoder.fields(event, fields);
                    self.start_or_stop(event, fields);
                }
            }
        }
    }

    #[inline(always)]
    fn name_of(&mut self, event: EventId) -> NameId {
        match &mut self.stems[self.trace.kind_of(event).index()] {
            Some((stem, id)) => *id.get_or_insert_with(|| self.into.name(event, stem)),
            None => self.into.name_of(event),
        }
    }

    fn start(&mut self, event: EventId, activity: Option<Activity>) {
        let (thread, name) = (self.trace.thread_of(event), self.name_of(event));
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

    fn stop(&mut self, event: EventId, activity: Option<Activity>) {
        let (thread, name) = (self.trace.thread_of(event), self.name_of(event));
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
