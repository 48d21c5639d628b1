//! Pairs begins with ends: an end closes the innermost open begin of its name on its thread or, for
//! an interrupt, on its CPU. No payload is read.

use foldhash::HashMap;

use super::clue::Seat;
use super::conventions;
use super::identity::seat_name;
use super::source::CtfSource;
use crate::trace::{EventId, NameId, NestId, OpenSlice, Role, TimelineBuilder, Trace};

pub(super) fn pair(source: &CtfSource, trace: &Trace, into: &mut TimelineBuilder<'_>) {
    let mut names: Vec<Option<(NameId, bool)>> = vec![None; source.classes.len()];
    let mut interrupt_tracks: HashMap<Seat, NestId> = HashMap::default();
    let mut open: HashMap<(NestId, NameId), Vec<OpenSlice>> = HashMap::default();
    for (index, &kind) in trace.events().kinds.iter().enumerate() {
        let Some(slice) = &source.classes[kind.index()].slice else { continue };
        let event = EventId::new(index);
        let (name, is_interrupt) = *names[kind.index()]
            .get_or_insert_with(|| (into.name(event, slice), conventions::is_interrupt(slice)));
        let nest = match source.unknown_process.filter(|_| is_interrupt) {
            Some(process) => {
                *interrupt_tracks.entry(source.seat(trace.locator(event))).or_insert_with_key(|&seat| {
                    into.track(process, &format!("Interrupts on {}", seat_name(seat, &source.streams)))
                })
            }
            None => into.thread(trace.thread_of(event)),
        };
        let stack = open.entry((nest, name)).or_default();
        if trace[kind].role == Role::Begin {
            stack.push(into.begin(event, nest, name));
        } else if let Some(slice) = stack.pop() {
            into.end(slice, event);
        }
    }
}
