//! Reads the scheduler's events: Linux's, as LTTng and perf write them, and Zephyr's switches.

use super::conventions::{self, Purpose};
use super::model::Special;
use super::source::{CtfDecoder, CtfSource};
use super::thread_hint::CpuOrStream;
use crate::import::{SchedEvent, TaskState, WakeEvent, schedule_linux};
use crate::trace::{EventId, Kind, OsId, Part, Role, ScheduleBuilder};

/// What the events of one class mean to the schedule.
#[derive(Clone, Copy)]
enum Meaning {
    Switch,
    SwitchIn,
    SwitchOut,
    Wake(WakeEvent),
    InterruptEntry,
    InterruptExit,
}

pub(super) fn schedule(source: &CtfSource, part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
    if !part.kinds().any(|(_, kind)| kind.role == Role::Scheduling) {
        return;
    }
    let mut meanings = vec![None; source.classes.len()];
    for (_, kind) in part.kinds() {
        meanings[kind.key.index()] = meaning(source, kind);
    }
    let decode = |decoder: &mut CtfDecoder<'_>, event| {
        let cpu = match source.cpu(part.locator(event)) {
            CpuOrStream::Cpu(cpu) => u16::try_from(cpu).ok(),
            CpuOrStream::Stream(_) => None,
        };
        Some((cpu, read(decoder, event, meanings[part.key_of(event).index()]?)?))
    };
    let is_wanted = |kind: &Kind| meanings[kind.key.index()].is_some();
    // Other events may have been recorded for longer than the scheduler's.
    if let Some(last) = schedule_linux(part, into, is_wanted, || source.ctf_decoder(part), decode) {
        into.end_at(last);
    }
}

fn meaning(source: &CtfSource, kind: &Kind) -> Option<Meaning> {
    if let Some(slice) = &source.classes[kind.key.index()].as_ref()?.slice {
        let edge = if kind.role == Role::Begin { Meaning::InterruptEntry } else { Meaning::InterruptExit };
        return (conventions::is_interrupt(slice) || slice.ends_with("hrtimer_expire")).then_some(edge);
    }
    match Purpose::of(kind.name()) {
        Purpose::Switch => Some(Meaning::Switch),
        Purpose::SwitchIn => Some(Meaning::SwitchIn),
        Purpose::SwitchOut => Some(Meaning::SwitchOut),
        Purpose::Wake if kind.name().ends_with("_waking") => Some(Meaning::Wake(WakeEvent::Waking)),
        Purpose::Wake if kind.name().ends_with("_new") => Some(Meaning::Wake(WakeEvent::NewTask)),
        Purpose::Wake => Some(Meaning::Wake(WakeEvent::Wakeup)),
        _ => None,
    }
}

#[inline]
fn read(decoder: &mut CtfDecoder<'_>, event: EventId, meaning: Meaning) -> Option<SchedEvent> {
    let machine = match meaning {
        Meaning::InterruptEntry => return Some(SchedEvent::InterruptEntry),
        Meaning::InterruptExit => return Some(SchedEvent::InterruptExit),
        _ => decoder.specials(event)?,
    };
    let id = |special| machine.get(special).map(OsId::number);
    let (prev, next) = match meaning {
        Meaning::Wake(event) => {
            return Some(SchedEvent::Wake { event, task: id(Special::SubjectTid)?, in_interrupt: false });
        }
        Meaning::SwitchIn => (OsId::Unknown, id(Special::Tid)?),
        Meaning::SwitchOut => (id(Special::Tid)?, OsId::Unknown),
        _ => (id(Special::Tid)?, id(Special::SubjectTid)?),
    };
    let prev_state = machine.get(Special::State).map_or(TaskState::Other, TaskState::from_bits);
    Some(SchedEvent::Switch { prev, prev_state, next })
}
