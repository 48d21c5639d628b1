//! Turns bundles into events, following which thread runs on each CPU and what threads are called.

use foldhash::HashMap;

use super::{Bundle, CompactEvent, EVENT_DESCRIPTORS, Event, described, event};
use crate::formats::perfetto::chunk::{Locator, Parsed};
use crate::formats::perfetto::findings::{EventContext, Findings, Place};
use crate::formats::perfetto::kinds::{EventType, Form};
use crate::formats::perfetto::strings::{Generation, StringId};
use crate::formats::perfetto::tasks::TaskEvent;
use crate::formats::perfetto::wire::Reader;
use crate::formats::trace_event::{Marker, Phase};
use crate::import::CLONE_THREAD;
use crate::import::Moment;
use crate::import::Stream;
use crate::trace::KindKey;

/// A switch or a waking from packed arrays, which can't be read back one at a time.
#[derive(Clone, Copy)]
pub(in crate::formats::perfetto) struct Compact {
    pub(crate) tid: i32,
    pub(crate) priority: i32,
    /// The state of the outgoing thread, or the CPU that a woken one will run on.
    pub(crate) detail: i32,
    pub(crate) comm: StringId,
}

#[derive(Default)]
struct Cpu {
    stream: Stream<Moment>,
    running: Option<u32>,
}

/// How the events of one field number get their kind.
#[derive(Clone, Copy)]
struct Known {
    plain: KindKey,
    can_be_marker: bool,
}

#[derive(Default)]
pub(in crate::formats::perfetto) struct KernelScan {
    cpus: HashMap<u32, Cpu>,
    known: HashMap<u32, Known>,
    comms: Vec<StringId>,
}

impl KernelScan {
    pub(crate) fn add(
        &mut self,
        bundle: &Bundle,
        parsed: &Parsed,
        generation: Generation,
        found: &mut Findings,
    ) {
        let Parsed { contents, kernel, .. } = parsed;
        let (events, compact) =
            (&kernel.events[bundle.events.clone()], &kernel.compact[bundle.compact.clone()]);
        let moment = |time: u64| Moment { clock: bundle.clock, time: time.cast_signed() };
        let context = |tid| EventContext {
            clock: bundle.clock,
            generation,
            place: Place::Cpu { cpu: bundle.cpu, tid },
        };

        if let Some([own, boot]) = bundle.clock_pair {
            found.snapshots.link_to_boot(Moment { clock: bundle.clock, time: own }, boot);
        }
        if let Some(body) = bundle.descriptors {
            body.reader(contents).messages(EVENT_DESCRIPTORS).for_each(|it| found.described.add(it));
        }

        let cpu = self.cpus.entry(bundle.cpu).or_default();
        if cpu.stream.latest().is_none() && bundle.previous_end != 0 {
            found.scheduler.overwritten_until.push(moment(bundle.previous_end));
        }
        if bundle.has_lost_events {
            found.losses.kernel_lost(&mut cpu.stream, found.place);
        }
        if found.losses.is_interrupted(&cpu.stream) {
            cpu.running = None;
        }
        let times = events.iter().map(|it| it.time).chain(compact.iter().map(|it| it.time));
        for time in [times.clone().min(), times.max()].into_iter().flatten() {
            found.losses.arrive(&mut cpu.stream, moment(time));
        }

        self.comms.clear();
        let comms = kernel.comms[bundle.comms.clone()].iter();
        self.comms.extend(comms.map(|comm| found.strings.add(&contents[comm.range()])));
        let [waking, switch] =
            [Form::CompactWaking, Form::CompactSwitch].map(|form| found.kind(EventType::of(form)));
        for &CompactEvent { time, is_switch, in_interrupt, tid, priority, detail, comm } in compact {
            let comm =
                usize::try_from(comm).ok().and_then(|at| self.comms.get(at)).copied().unwrap_or_default();
            let locator = Locator(found.compact.len() as u64);
            if in_interrupt {
                found.scheduler.in_interrupt[1].push(locator);
            }
            found.compact.push(Compact { tid, priority, detail: detail as i32, comm });
            found.tasks.add_repeated(moment(time), tid.into(), TaskEvent::Named(comm));
            found.add(
                time.cast_signed(),
                if is_switch { switch } else { waking },
                context(cpu.running),
                locator,
            );
            if is_switch {
                cpu.running = Some(tid.cast_unsigned());
            }
        }

        for event in events {
            let payload = event.payload.reader(contents);
            let kind = self.kind(event, payload, moment(event.time), found);
            note_threads(event, payload, moment(event.time), found);
            let locator = Locator::new(found.chunks.len(), event.payload, contents);
            if event.in_interrupt && event::is_scheduling(event.field) {
                found.scheduler.in_interrupt[0].push(locator);
            }
            found.add(event.time.cast_signed(), kind, context(Some(event.tid)), locator);
        }
    }

    /// Every CPU's stream, for the losses that nothing follows.
    pub(crate) fn streams(&self) -> impl Iterator<Item = &Stream<Moment>> {
        self.cpus.values().map(|cpu| &cpu.stream)
    }

    #[inline]
    fn kind(
        &mut self,
        &Event { field, tid, .. }: &Event,
        payload: Reader<'_>,
        moment: Moment,
        found: &mut Findings,
    ) -> KindKey {
        if field >= described::FIRST_FIELD {
            let form = Form::Described(found.described.index_of(field));
            return found.kind(EventType::of(form));
        }
        let known = *self.known.entry(field).or_insert_with(|| Known {
            plain: found.kind(EventType::of(Form::Ftrace(field))),
            can_be_marker: Marker::can_be_in(field),
        });
        let (form, name) = if field == event::GENERIC {
            (Form::Ftrace(field), payload.bytes(1).unwrap_or_default())
        } else if known.can_be_marker
            && let Some(marker) = Marker::parse(field, payload)
        {
            // Drivers, and programs that log for others, put any pid in their markers.
            if let (event::PRINT, Phase::Begin, Some(pid)) = (field, marker.phase, marker.pid) {
                found.tasks.add_repeated(moment, tid.into(), TaskEvent::LikelyOf { pid });
            }
            (Form::Marker(field, marker.phase), marker.name)
        } else {
            return known.plain;
        };
        let name = found.strings.add(name);
        found.kind(EventType { name, ..EventType::of(form) })
    }
}

#[inline]
fn note_threads(event: &Event, payload: Reader<'_>, moment: Moment, found: &mut Findings) {
    let (tid_field, comm_field) = match event.field {
        event::SCHED_SWITCH => (6, 5),
        event::TASK_NEWTASK => (1, 2),
        event::TASK_RENAME => (1, 3),
        event::SCHED_PROCESS_EXIT => (2, 1),
        field if event::is_scheduling(field) => (2, 1),
        _ => return,
    };
    let Some(tid) = payload.int(tid_field) else { return };
    let Findings { tasks, strings, .. } = found;
    let named = TaskEvent::Named(strings.add(payload.bytes(comm_field).unwrap_or_default()));
    let change = match event.field {
        event::TASK_NEWTASK if payload.uint(3).unwrap_or(0) & CLONE_THREAD == 0 => TaskEvent::Forked,
        event::TASK_NEWTASK => TaskEvent::Cloned { creator: event.tid.into() },
        event::SCHED_PROCESS_EXIT => TaskEvent::Exited { pid: payload.int(3) },
        _ => return tasks.add_repeated(moment, tid, named),
    };
    tasks.add(moment, tid, change);
    tasks.add(moment, tid, named);
}
