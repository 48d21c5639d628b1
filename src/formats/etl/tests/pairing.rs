//! Which start a stop closes.

use proptest::prelude::*;

use super::*;
use crate::support::testing::seeded;
use crate::trace::Track;

const BEGIN: u8 = 1;
const END: u8 = 2;

/// Each event is an opcode, a tid and an activity, one tick after the last.
fn paired(events: &[(u8, u32, u128)]) -> Vec<String> {
    let mut recording = Recording::default();
    for (ticks, &(opcode, tid, activity)) in (1..).zip(events) {
        let record = Logged { opcode, activity: Uuid::from_u128(activity), ..logged(Logging::of("Job")) };
        recording.add(by(ticks, 100, tid), &record);
    }
    slices(&recording.open())
}

fn slices(trace: &Trace) -> Vec<String> {
    let timeline = trace.timeline();
    let show = |slice: &crate::trace::Slice| {
        let track = match &timeline.tracks()[timeline.track_of(slice).index()] {
            Track::Thread(thread) => trace[*thread].tid.to_string(),
            Track::Named(_, name) => name.to_string(),
        };
        let end = slice.end.map_or("?".to_owned(), |end| end.index().to_string());
        format!("{} {}-{end} on {track}", timeline[slice.name].text, slice.begin.index())
    };
    timeline.slices().iter().map(show).collect()
}

#[test]
fn a_stop_closes_the_innermost_start_of_its_thread() {
    let events = [(BEGIN, 1, 0), (BEGIN, 1, 0), (END, 2, 0), (END, 1, 0)];
    assert_eq!(paired(&events), ["Job 1-? on 1", "Job 2-4 on 1"]);
}

#[test]
fn an_activity_goes_before_nesting_and_its_own_thread_before_another() {
    let crossed = [(BEGIN, 1, 7), (BEGIN, 1, 8), (END, 1, 7), (END, 1, 0), (END, 1, 0)];
    assert_eq!(paired(&crossed), ["Job 1-3 on 1", "Job 2-4 on 1"]);
    let shared = [(BEGIN, 1, 7), (BEGIN, 2, 7), (END, 1, 7), (END, 2, 7)];
    assert_eq!(paired(&shared), ["Job 1-3 on 1", "Job 2-4 on 2"]);
}

#[test]
fn an_activity_that_changes_thread_gets_a_track_and_closes_once() {
    let events = [(BEGIN, 1, 0), (BEGIN, 1, 7), (BEGIN, 2, 0), (END, 2, 7), (END, 1, 7), (END, 2, 9)];
    assert_eq!(paired(&events), ["Job 1-5 on 1", "Job 2-4 on Activities", "Job 3-6 on 2"]);
}

#[test]
fn scope_events_pair_by_flag_object_and_name() {
    let mut recording = Recording::default();
    let scopes =
        [(true, 1, "Show"), (true, 2, "Show"), (true, 1, "Hide"), (false, 1, "Show"), (false, 2, "Show")];
    for (ticks, (is_start, object, name)) in (1..).zip(scopes) {
        let fields = Logging::of("PerfXamlEvent").bool("IsStart", is_start).u64("ObjectPointer", object);
        recording.add(at(ticks), &logged(fields.astr("EventName", name)));
    }
    assert_eq!(slices(&recording.open()), ["Show 1-4 on 104", "Show 2-5 on 104", "Hide 3-? on 104"]);
}

#[test]
fn an_event_sources_start_and_stop_pair_under_their_stem() {
    let mut recording = Recording::default();
    let events =
        [("LoadStart", BEGIN), ("AppStart", BEGIN), ("AppStart", END), ("LoadStop", END), ("AppStop", END)];
    for (ticks, (name, opcode)) in (1..).zip(events) {
        recording.add(by(ticks, 100, 1), &Logged { opcode, ..logged(Logging::of(name)) });
    }
    assert_eq!(slices(&recording.open()), ["Load 1-4 on 1", "AppStart 2-3 on 1"]);
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn pairs_within_and_across_pieces_follow_the_rule(
        events in prop::collection::vec((BEGIN..=END, 1u32..3, prop_oneof![3 => Just(0), 1 => 1u128..3]), 0..40),
    ) {
        let (mut open, mut expected) = (Vec::new(), Vec::new());
        for (number, &(opcode, tid, activity)) in (1..).zip(&events) {
            if opcode == BEGIN {
                open.push((expected.len(), number, tid, activity));
                expected.push(format!("Job {number}-? on {tid}"));
                continue;
            }
            let of_activity = |own_thread: bool| {
                open.iter().rposition(|it| activity != 0 && it.3 == activity && (!own_thread || it.2 == tid))
            };
            let found = of_activity(true).or(of_activity(false)).or(open.iter().rposition(|it| it.2 == tid));
            if let Some((slice, start, started_on, _)) = found.map(|at| open.remove(at)) {
                let track = if started_on == tid { tid.to_string() } else { "Activities".to_owned() };
                expected[slice] = format!("Job {start}-{number} on {track}");
            }
        }
        prop_assert_eq!(paired(&events), expected);
    }
}
