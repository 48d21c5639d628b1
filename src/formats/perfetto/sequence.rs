//! The state of one writer: what it interned, its defaults and its clocks. Its track events leave
//! out all that this state already says.

use super::chunk::Locator;
use super::clocks::{self, PrivateClocks};
use super::counters::{self, ExtraTracks};
use super::findings::{EventContext, Findings, Place};
use super::kinds::{EventType, Form};
use super::losses::Issue;
use super::packet::{self, Packet, Payload};
use super::stats::{self, Readings};
use super::strings::{Generation, StringId, Table};
use super::track_event::{Label, TrackEvent, field, legacy};
use super::tracks::ThreadFacts;
use super::wire::{Extent, Reader, Wire};
use super::{frames, stacks};
use crate::formats::trace_event::Phase;
use crate::import::{Moment, Stream};
use crate::trace::KindKey;

#[derive(Default)]
struct Defaults {
    clock: Option<u32>,
    track: Option<u64>,
    extra_tracks: ExtraTracks,
}

#[derive(Default)]
pub(super) struct Sequence {
    pub(super) generation: Generation,
    pub(super) stream: Stream<Moment>,
    has_packets: bool,
    /// Whether it was cleared, and has lost nothing since.
    is_valid: bool,
    /// `Losses::damages` when it was cleared.
    damages: u32,
    defaults: Defaults,
    clocks: PrivateClocks,
    /// Of very old writers: the thread, and the time that the next event's delta adds to.
    thread: Option<ThreadFacts>,
    micros: Option<i64>,
}

impl Sequence {
    pub(super) fn new(found: &mut Findings) -> Self {
        Self { generation: found.strings.new_generation(), ..Self::default() }
    }

    /// Applies all of a packet but its payload, and gives its time.
    #[inline]
    pub(super) fn advance(
        &mut self,
        packet: &Packet,
        contents: &[u8],
        found: &mut Findings,
    ) -> Option<Moment> {
        // A writer's first packet always claims a loss.
        if packet.follows_loss && self.has_packets && !packet.is_first {
            found.losses.packets_dropped(&mut self.stream, found.place);
            (self.is_valid, self.micros) = (false, None);
        }
        self.has_packets = true;
        if packet.clears_state {
            (self.generation, self.defaults) = (found.strings.new_generation(), Defaults::default());
            (self.is_valid, self.damages) = (true, found.losses.damages());
        }
        if packet.adds_state {
            self.add_state(packet.body.reader(contents), contents, found);
        }
        if let Payload::Other(packet::field::CLOCK_SNAPSHOT, snapshot) = packet.payload {
            found.snapshots.add(snapshot.reader(contents), &mut self.clocks);
        }
        Some(found.snapshots.read(self.clock(packet), packet.timestamp?, &mut self.clocks))
    }

    /// Takes in a `ThreadDescriptor` that is a packet of its own.
    pub(super) fn set_thread(&mut self, descriptor: Reader<'_>, found: &mut Findings) {
        let thread = ThreadFacts::parse(descriptor, &mut found.strings);
        found.tasks.add_old_thread(thread, found.when);
        (self.thread, self.micros) = (Some(thread), descriptor.int(6));
    }

    #[inline]
    pub(super) fn add_event(
        &mut self,
        packet: &Packet,
        event: &TrackEvent,
        moment: Option<Moment>,
        contents: &[u8],
        found: &mut Findings,
    ) {
        let body = event.body.reader(contents);
        let is_incremental = self.clocks.is_incremental(self.clock(packet));
        let has_delta = event.has_own_time && body.int(field::ABSOLUTE_MICROS).is_none();
        if (packet.needs_state && !self.is_valid) || (has_delta && self.micros.is_none()) {
            return found.losses.state_missing(&mut self.stream, found.place);
        }
        if self.damages != found.losses.damages() && (packet.needs_state || is_incremental || has_delta) {
            found.count(Issue::StateInDoubt, 1);
        }
        let moment = if event.has_own_time { self.own_time(body) } else { moment };
        let Some(moment) = moment.or_else(|| self.time_before(found)) else {
            return found.losses.state_missing(&mut self.stream, found.place);
        };
        found.losses.arrive(&mut self.stream, moment);

        found.stacks.in_track_events |= event.has_stack;
        let old = event.legacy.map(|legacy| legacy.reader(contents));
        let form = form(event.event_type, old);
        let signature = event.signature().map(|signature| (self.generation, signature));
        let kind = signature.and_then(|signature| found.recent_kinds.get(signature)).unwrap_or_else(|| {
            let slot = signature.map(|signature| found.recent_kinds.slot(signature));
            let kind = self.kind(event, form, contents, found);
            slot.into_iter().for_each(|slot| found.recent_kinds.set(slot, kind));
            kind
        });

        let track = event.track.or(self.defaults.track).unwrap_or(0);
        let mut locator = Locator::new(found.chunks.len(), event.body, contents).with(event.has_flows, false);
        let counter = (form == Form::Track(Phase::Counter)).then_some(track);
        if counter.is_some() || event.has_extra_values {
            let (with_samples, before) = (locator.with(false, true), found.samples.len());
            let values = counters::Values { event, body, counter, defaults: &self.defaults.extra_tracks };
            values.add_to(found, with_samples, self.generation);
            if found.samples.len() > before {
                locator = with_samples;
            }
        }
        let place = self.place(track, form, old, found);
        found.add(
            moment.time,
            kind,
            EventContext { clock: moment.clock, generation: self.generation, place },
            locator,
        );
    }

    pub(super) fn add_sample(
        &mut self,
        packet: &Packet,
        sample: Extent,
        moment: Option<Moment>,
        contents: &[u8],
        found: &mut Findings,
    ) {
        match moment.or_else(|| self.stream.latest()) {
            Some(_) if packet.needs_state && !self.is_valid => {
                found.losses.state_missing(&mut self.stream, found.place)
            }
            Some(moment) => {
                found.losses.arrive(&mut self.stream, moment);
                stacks::add_sample(sample, moment, self.generation, contents, found);
            }
            // What the profiler says of itself has no time.
            None => {}
        }
    }

    /// Takes in a packet of the frame timeline, or of counters.
    pub(super) fn add_timed(
        &mut self,
        number: u32,
        message: Reader<'_>,
        moment: Option<Moment>,
        contents: &[u8],
        found: &mut Findings,
    ) {
        let (before, latest) = (found.event_count(), self.stream.latest());
        let timed = moment
            .or(latest)
            .or(found.losses.latest())
            .unwrap_or(Moment { clock: clocks::BOOTTIME, time: 0 });
        if number == packet::field::FRAME_TIMELINE {
            frames::add(message, timed, contents, found);
        } else {
            Readings { moment: timed, generation: self.generation, found }.add_packet(number, message);
        }
        match (found.event_count() - before, moment) {
            (0, _) if number == packet::field::GPU_COUNTERS => {}
            (0, _) => *found.unread.entry(number).or_default() += 1,
            (_, Some(moment)) => found.losses.arrive(&mut self.stream, moment),
            (events, None) => found.count(Issue::TimeMissing, events as u64),
        }
    }

    #[inline(never)]
    fn kind(&self, event: &TrackEvent, form: Form, contents: &[u8], found: &mut Findings) -> KindKey {
        let old = event.legacy.map(|legacy| legacy.reader(contents));
        let name = match (event.name, old.and_then(|old| old.uint(legacy::NAME_IID))) {
            (Label::Interned(iid), _) | (Label::None, Some(iid)) => self.interned(Table::Names, iid, found),
            (Label::Inline(name), _) => found.strings.add(&contents[name.range()]),
            _ => StringId::EMPTY,
        };
        let category = match event.category {
            Label::None => StringId::EMPTY,
            Label::Interned(iid) => self.interned(Table::Categories, iid, found),
            Label::Inline(name) => found.strings.add(&contents[name.range()]),
            Label::Several(_) => self.join_categories(event.body.reader(contents), found),
        };
        found.kind(EventType { category, name, ..EventType::of(form) })
    }

    fn clock(&self, packet: &Packet) -> u32 {
        packet.clock.or(self.defaults.clock).unwrap_or(clocks::BOOTTIME)
    }

    fn add_state(&mut self, packet: Reader<'_>, contents: &[u8], found: &mut Findings) {
        for field in packet {
            match field {
                (packet::field::INTERNED_DATA, Wire::Bytes(data)) => {
                    let redefined = found.strings.intern(self.generation, Reader(data));
                    found.count(Issue::NameRedefined, redefined);
                    if redefined > 0 {
                        found.recent_kinds.forget();
                    }
                    stacks::note_interned(data, self.generation, contents, found);
                    stats::note_interned(Reader(data), self.generation, found);
                }
                (packet::field::DEFAULTS, Wire::Bytes(defaults)) => {
                    let of_events =
                        Reader(Reader(defaults).bytes(packet::field::TRACK_EVENT).unwrap_or_default());
                    self.defaults = Defaults {
                        clock: Reader(defaults).uint(packet::field::CLOCK_ID).map(|id| id as u32),
                        track: of_events.uint(field::TRACK),
                        extra_tracks: ExtraTracks::parse(of_events),
                    };
                }
                _ => {}
            }
        }
    }

    /// Very old writers put microseconds of the monotonic clock in the event itself.
    fn own_time(&mut self, event: Reader<'_>) -> Option<Moment> {
        let micros = event.int(field::ABSOLUTE_MICROS).or_else(|| {
            self.micros = Some(self.micros?.saturating_add(event.int(field::DELTA_MICROS)?));
            self.micros
        })?;
        Some(Moment { clock: clocks::MONOTONIC, time: micros.saturating_mul(1000) })
    }

    fn time_before(&self, found: &mut Findings) -> Option<Moment> {
        self.stream.latest().inspect(|_| found.count(Issue::TimeMissing, 1))
    }

    #[inline]
    fn interned(&self, table: Table, iid: u64, found: &mut Findings) -> StringId {
        found.strings.interned(self.generation, table, iid).unwrap_or_else(|| {
            found.count(Issue::NameMissing, 1);
            // Each such event is counted, and a later packet may still bring the name.
            found.recent_kinds.forget();
            found.strings.add(format!("#{iid}").as_bytes())
        })
    }

    fn join_categories(&self, event: Reader<'_>, found: &mut Findings) -> StringId {
        let mut joined = StringId::EMPTY;
        for iid in event.varints(field::CATEGORY_IIDS) {
            let name = self.interned(Table::Categories, iid, found);
            joined = found.strings.join(joined, name);
        }
        for name in event.strings(field::CATEGORIES) {
            let name = found.strings.add(name);
            joined = found.strings.join(joined, name);
        }
        joined
    }

    #[inline]
    fn place(&self, track: u64, form: Form, old: Option<Reader<'_>>, found: &Findings) -> Place {
        let is_legacy = matches!(form, Form::Legacy(_));
        let track = if track == 0 && is_legacy { self.defaults.track.unwrap_or(0) } else { track };
        let own = match self.thread.filter(|_| track == 0) {
            Some(thread) => Place::Task { pid: thread.pid, tid: thread.tid },
            None => Place::Track(track),
        };
        let Some(old) = old else { return own };
        let own_pid = || found.descriptors.thread(track).or(self.thread).and_then(|thread| thread.pid);
        match (old.int(legacy::PID).map(|pid| pid as i32), old.int(legacy::TID)) {
            (None, None) => own,
            (pid, tid) => Place::Task { pid: pid.or_else(own_pid), tid: tid.filter(|&tid| tid != -1) },
        }
    }
}

#[inline]
fn form(event_type: u8, old: Option<Reader<'_>>) -> Form {
    match event_type {
        1 => Form::Track(Phase::Begin),
        2 => Form::Track(Phase::End),
        4 => Form::Track(Phase::Counter),
        0 => match old.and_then(|old| u8::try_from(old.uint(legacy::PHASE)?).ok()) {
            Some(letter) => Form::Legacy(Phase::of_letter(letter).unwrap_or(Phase::Instant)),
            None => Form::Track(Phase::Instant),
        },
        _ => Form::Track(Phase::Instant),
    }
}
