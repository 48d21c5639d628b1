//! Hands what the tracker found to the timeline and the schedule, when they are asked for.

use foldhash::HashMap;

use super::objects::Objects;
use super::{Recording, core_of, place_of, tid_of};
use crate::trace::{
    Decoder, EventId, Fields, Part, ScheduleBuilder, Source, ThreadId, TimelineBuilder, Unclosed, Value,
    Waker,
};

/// Events, threads, objects and reasons are all known by their indexes in the recording.
pub(super) struct Activity {
    pub(super) objects: Objects,
    pub(super) changes: Vec<Change>,
    pub(super) reasons: Vec<String>,
    pub(super) slices: Vec<FoundSlice>,
    /// Each an event, an object and its value.
    pub(super) counts: Vec<(u32, u32, f64)>,
}

impl Activity {
    pub(super) fn new(objects: Objects) -> Self {
        let (changes, reasons, slices, counts) = Default::default();
        Self { objects, changes, reasons, slices, counts }
    }
}

pub(super) struct Change {
    pub(super) event: u32,
    pub(super) thread: u32,
    pub(super) state: State,
}

#[derive(Clone, Copy)]
pub(super) enum State {
    Running(u8),
    Ready,
    Woken(WokenBy),
    Waiting(u32),
    Exited,
}

#[derive(Clone, Copy)]
pub(super) enum WokenBy {
    Thread(u32),
    Tick,
    Unknown,
}

pub(super) struct FoundSlice {
    pub(super) begin: u32,
    pub(super) end: Option<u32>,
    pub(super) thread: u32,
    /// The object that it is named after, or else it has its first event's name.
    pub(super) name: Option<u32>,
}

pub(super) struct RtosSource<R> {
    pub(super) recording: R,
    pub(super) activity: Activity,
    pub(super) threads: usize,
}

impl<R> RtosSource<R> {
    /// The trace's ids of the recording's events and threads. The thread of no task has no tid to go by.
    fn ids(&self, part: Part<'_>) -> (Vec<EventId>, Vec<Option<ThreadId>>) {
        let threads = (0..self.threads).map(|thread| part.thread_at(&tid_of(thread), 0));
        (part.event_ids().collect(), threads.collect())
    }
}

impl<R: Recording> Source for RtosSource<R> {
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(RtosDecoder { source: self, part })
    }

    fn pair(&self, part: Part<'_>, into: &mut TimelineBuilder<'_>) {
        let ((events, threads), mut names) = (self.ids(part), HashMap::default());
        let objects = &self.activity.objects;
        for slice in &self.activity.slices {
            let begin = events[slice.begin as usize];
            let name = match slice.name {
                Some(it) => *names.entry(it).or_insert_with(|| into.name(begin, &objects.name(it as usize))),
                None => into.name_of(begin),
            };
            let nest = into.thread(threads[slice.thread as usize].unwrap_or(part.thread_of(begin)));
            let open = into.begin(begin, nest, name);
            if let Some(end) = slice.end {
                into.end(open, events[end as usize]);
            }
        }
        for &(event, object, value) in &self.activity.counts {
            let event = events[event as usize];
            into.counter(event, part.process_of(event), &objects.name(object as usize), value);
        }
    }

    fn schedule(&self, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
        let (events, threads) = self.ids(part);
        let reasons: Vec<_> = self.activity.reasons.iter().map(|text| into.reason(text)).collect();
        for change in &self.activity.changes {
            let Some(thread) = threads[change.thread as usize] else { continue };
            let time = part.time(events[change.event as usize]);
            match change.state {
                State::Running(core) => into.run(time, thread, Some(core.into())),
                State::Ready => into.preempt(time, thread),
                State::Woken(WokenBy::Thread(waker)) => {
                    into.wake(time, thread, threads[waker as usize].map_or(Waker::Unknown, Waker::Thread));
                }
                State::Woken(WokenBy::Tick) => into.wake(time, thread, Waker::Interrupt),
                State::Woken(WokenBy::Unknown) => into.wake(time, thread, Waker::Unknown),
                State::Waiting(reason) => into.wait(time, thread, reasons[reason as usize]),
                State::Exited => into.exit(time, thread),
            }
        }
    }

    fn unclosed(&self) -> Unclosed {
        Unclosed::Marker
    }
}

struct RtosDecoder<'a, R> {
    source: &'a RtosSource<R>,
    part: Part<'a>,
}

impl<R: Recording> Decoder for RtosDecoder<'_, R> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let names = self.source.activity.objects.at(self.part.index_of(event));
        self.source.recording.fields(
            self.part.key_of(event),
            place_of(self.part.locator(event)),
            names,
            into,
        );
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        into.push("cpu", Value::UInt(core_of(self.part.locator(event)).into()));
    }
}
