//! The work that a format leaves until someone asks for it: payloads, and pairing events into slices.

use super::{EventId, Fields, OsId, TimelineBuilder, Trace};

/// What a format keeps of a file after loading it.
pub(crate) trait Source: Send + Sync {
    /// A decoder for one thread's use. Cheap to make; fastest when events are visited in order.
    fn decoder<'a>(&'a self, trace: &'a Trace) -> Box<dyn Decoder + 'a>;

    /// Turns events into slices, counters and flows by the format's own rules. Called at most once.
    fn pair(&self, trace: &Trace, into: &mut TimelineBuilder<'_>);
}

/// Reads single events. A fault gives what could be read, and goes to the trace's diagnostics.
pub(crate) trait Decoder {
    /// Appends the payload.
    fn fields(&mut self, event: EventId, into: &mut Fields);

    /// Appends what the event carries beside its payload, such as `activity_id` or `cpu`. The names
    /// are `snake_case`: they become keys of `events --format jsonl`.
    fn context(&mut self, _event: EventId, _into: &mut Fields) {}

    /// The call stack, innermost first.
    fn stack(&mut self, _event: EventId) -> Vec<String> {
        Vec::new()
    }

    /// For an event of `Role::Scheduling`.
    fn scheduling(&mut self, _event: EventId) -> Option<Scheduling> {
        None
    }

    /// For an event of `Role::Sample`: the module that its thread was running in.
    fn sampled_module(&mut self, _event: EventId) -> Option<String> {
        None
    }
}

/// What the scheduler did, by the tids that `Thread::tid` has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Scheduling {
    /// `preempted`: the outgoing thread could have gone on running.
    Switch {
        from: OsId,
        preempted: bool,
        to: OsId,
    },
    Wake(OsId),
}
