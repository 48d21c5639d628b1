//! The field `Stack`, which has the name of every frame of an event's call stack.

use foldhash::HashMap;

use super::Query;
use super::condition::Condition;
use super::matcher::Folded;
use super::notes::nearest_of;
use super::quoting::cite;
use super::vocabulary::{Field, Operator};
use crate::trace::{EventId, Function, FunctionId, StackId, Trace};

/// One worker's answers so far, by the address of their condition. Each name is matched once.
#[derive(Default)]
pub(super) struct StackVerdicts {
    stacks: HashMap<(usize, StackId), bool>,
    functions: HashMap<(usize, FunctionId), bool>,
    buffer: Folded,
}

impl StackVerdicts {
    /// Whether the matcher accepts any frame, or a function inlined there; `None` if there is no stack.
    pub(super) fn accepts(&mut self, trace: &Trace, event: EventId, condition: &Condition) -> Option<bool> {
        let (stack, key) = (trace.stacks().of_event(event)?, std::ptr::from_ref(condition).addr());
        Some(*self.stacks.entry((key, stack)).or_insert_with(|| {
            let names = trace.frame_names();
            trace.stacks().walk(Some(stack)).any(|frame| {
                [names.function_of(frame)].iter().chain(names.inlined_at(frame)).any(|&function| {
                    let decide = || is_accepted(&names[function], condition, &mut self.buffer);
                    *self.functions.entry((key, function)).or_insert_with(decide)
                })
            })
        }))
    }
}

impl Query {
    /// Whether it is nothing but bare words.
    pub(crate) fn is_search(&self) -> bool {
        let wanted = self.0.wanted_conditions();
        let is_all = !wanted.is_empty() && wanted.len() == self.0.conditions().len();
        is_all && wanted.iter().all(|condition| condition.field == Field::Anywhere)
    }

    /// For each function, whether a bare word or a condition on `Stack` asks for its name. Where the
    /// functions stand for slices, conditions on the names of those count too.
    pub(crate) fn asks_for(&self, functions: &[Function], are_slices: bool) -> Vec<bool> {
        let (mut wanted, mut buffer) = (self.0.wanted_conditions(), Folded::default());
        wanted.retain(|condition| match &condition.field {
            _ if condition.operator == Operator::NotEquals => false,
            Field::Anywhere | Field::Stack => true,
            Field::EventName => are_slices,
            Field::SliceName(steps) => are_slices && steps.is_empty(),
            _ => false,
        });
        functions
            .iter()
            .map(|it| wanted.iter().any(|condition| is_accepted(it, condition, &mut buffer)))
            .collect()
    }
}

/// A value with a `!` in it is also tried on `module!function`.
fn is_accepted(function: &Function, condition: &Condition, buffer: &mut Folded) -> bool {
    condition.matcher.accepts_text(buffer.of(&function.name))
        || (condition.value.contains('!') && condition.matcher.accepts_text(buffer.of(&function.to_string())))
}

/// Why no event can meet the condition, if that is so.
pub(super) fn no_such_frame(condition: &Condition, trace: &Trace) -> Option<String> {
    if trace.stacks().stacks().len() == 0 {
        return Some(trace.lack_of("call stacks"));
    }
    if !trace.stacks().any_event_has_one() {
        return Some("this trace's samples are not events; `tracewalk stacks` shows their stacks".to_owned());
    }
    let (functions, mut buffer) = (trace.frame_names().functions(), Folded::default());
    let is_met = functions.iter().any(|it| condition.verdict(Some(is_accepted(it, condition, &mut buffer))));
    (!is_met).then(|| {
        let near = nearest_of(&condition.value, functions.iter().map(|it| &*it.name));
        format!("no frame's name {} {}{near}", condition.operator.meaning(), cite(&condition.value))
    })
}

#[cfg(test)]
mod tests {
    use crate::query::Query;
    use crate::support::progress::Progress;
    use crate::trace::testing::TestTrace;

    #[test]
    fn any_frame_can_match_and_an_event_without_a_stack_lacks_the_field() {
        let mut test = TestTrace::default();
        test.sample(0, "app!main;ui!Layout").sample(1, "app!main;io!Read").instant(2, "stack");
        let trace = test.build();
        for (text, expected) in [
            ("Stack Contains layout", &[0][..]),
            ("Stack = main And Not Stack StartsWith io!", &[0]),
            ("Stack != Layout", &[1]),
            ("stack", &[2]),
        ] {
            let query = Query::parse(text).unwrap();
            let events = query.bind(&trace, &[]).unwrap().collect(&Progress::default()).unwrap();
            assert_eq!(events.iter().map(|it| it.index()).collect::<Vec<_>>(), expected, "{text}");
        }
    }
}
