//! Time 0 is the earliest track or ftrace event, if there is one. Android's log reaches back hours
//! before a recording, so what other sources hold from before then is left out.

use super::findings::EventContext;
use super::kinds::{EventType, Form};
use super::stacks::StackHints;
use crate::import::{Importer, RawEvents};
use crate::support::units::counted;
use crate::trace::WarningKind;

pub(super) fn drop_earlier_events(
    events: &mut RawEvents,
    (types, contexts): (&[EventType], &[EventContext]),
    stacks: &mut StackHints,
    importer: &mut Importer,
) {
    let form = |at: usize| types[events.kinds[at].index()].form;
    let Some(first) = (0..events.len()).find(|&at| form(at).sets_origin()) else { return };
    let early = events.times.partition_point(|&time| time < events.times[first]);
    if early == 0 {
        return;
    }
    let mut counts = [("CPU sample", 0), ("log line", 0), ("counter value", 0), ("frame timeline event", 0)];
    for at in 0..early {
        let source = match form(at) {
            Form::Sample => {
                let context = contexts[events.threads[at].index()];
                stacks.add_early(context, events.times[at], events.locators.get(at), &mut importer.tasks);
                0
            }
            Form::Log { .. } => 1,
            Form::Stat => 2,
            _ => 3,
        };
        counts[source].1 += 1;
    }
    events.times.drain(..early);
    events.kinds.drain(..early);
    events.threads.drain(..early);
    events.locators.halves_mut().for_each(|half| _ = half.drain(..early));
    let left_out: Vec<String> =
        counts.iter().filter(|it| it.1 > 0).map(|&(what, count)| counted(count, what)).collect();
    let samples = if counts[0].1 > 0 { "; `stacks` counts the samples at time 0" } else { "" };
    importer.diagnostics.report(WarningKind::BeforeFirstEvent, early as u64, 0, move |_| {
        format!("left out {} from before the first track or ftrace event{samples}", left_out.join(", "))
    });
}
