//! Hand-made traces, for what a real recording seldom holds. `tests/recorded` has a real one.

mod damage;
mod schedule;

use super::events::*;
use crate::formats::{LoadOptions, open_bytes};
use crate::support::protobuf::put_varint;
use crate::trace::{EventId, Fields, Trace, Track};

const STRINGS: [&str; 8] =
    ["main.main", "main.worker", "runtime.chanrecv1", "chan receive", "request", "parse", "GC", "hello"];
/// By number: 1 is where a worker starts, 2 is `main.main`, and 3 is a worker that receives.
const STACKS: [&[u64]; 3] = [&[2], &[1], &[3, 2]];

/// A type, a time and arguments.
type Written<'a> = (u8, u64, &'a [u64]);

/// A tick is a nanosecond.
struct File {
    bytes: Vec<u8>,
    generation: u64,
}

impl File {
    fn new() -> Self {
        let mut clock = vec![50, 8];
        put_varint(1_000_000_000, &mut clock);
        clock.extend([51, 0, 0, 7, 5]);
        Self { bytes: b"go 1.26 trace\0\0\0".to_vec(), generation: 1 }.batch(NONE, 0, &clock)
    }

    fn batch(mut self, m: u64, ticks: u64, body: &[u8]) -> Self {
        self.bytes.push(1);
        for value in [self.generation, m, ticks, body.len() as u64] {
            put_varint(value, &mut self.bytes);
        }
        self.raw(body)
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.bytes.extend(bytes);
        self
    }

    fn on(self, m: u64, events: &[Written<'_>]) -> Self {
        let (mut body, mut previous) = (Vec::new(), events[0].1);
        for &(id, time, args) in events {
            body.push(id);
            put_varint(time - std::mem::replace(&mut previous, time), &mut body);
            args.iter().for_each(|&arg| put_varint(arg, &mut body));
        }
        self.batch(m, events[0].1, &body)
    }

    fn end_with(self, time: u64, strings: &[&str]) -> Self {
        let (mut stack_table, mut string_table) = (vec![2], vec![4]);
        for (id, functions) in (1..).zip(STACKS) {
            stack_table.extend([3, id, functions.len() as u8]);
            stack_table.extend(functions.iter().flat_map(|&function| [9, function as u8, 0, 1]));
        }
        for (id, text) in (1..).zip(strings) {
            string_table.extend([5, id, text.len() as u8].into_iter().chain(text.bytes()));
        }
        let mut file = self.batch(NONE, time, &stack_table).batch(NONE, time, &string_table).raw(&[52]);
        file.generation += 1;
        file
    }

    fn end(self, time: u64) -> Self {
        self.end_with(time, &STRINGS)
    }

    fn open(self) -> Trace {
        open_bytes(self.bytes, &LoadOptions::default()).unwrap()
    }
}

/// Each as `time name tid fields`.
fn events(trace: &Trace) -> Vec<String> {
    let describe = |event| {
        let mut fields = Fields::default();
        trace.decoder().fields(event, &mut fields);
        let (name, tid) = (trace[trace.kind_of(event)].name(), &trace[trace.thread_of(event)].tid);
        format!("{} {name} {tid} {}", trace.time(event), fields.to_text()).trim_end().to_owned()
    };
    (0..trace.len()).map(EventId::new).map(describe).collect()
}

fn slices(trace: &Trace) -> Vec<String> {
    let timeline = trace.timeline();
    let describe = |slice| {
        let track = match &timeline.tracks()[timeline.track_of(slice).index()] {
            Track::Thread(thread) => trace[*thread].label(),
            Track::Named(_, name) => name.to_string(),
        };
        format!("{} {}+{:?} on {track}", timeline[slice.name].text, slice.span.start, slice.duration())
    };
    timeline.slices().iter().map(describe).collect()
}

fn warnings(trace: &Trace) -> Vec<&'static str> {
    trace.diagnostics().warnings().iter().map(|warning| warning.kind).collect()
}

/// The second M's batch comes first in the file.
fn request() -> File {
    let worker: [Written<'_>; 8] = [
        (GO_START, 20, &[7, 1]),
        (REGION_BEGIN, 21, &[4, 6, 1]),
        (44, 22, &[4, 0, 8, 1]),
        (HEAP_ALLOC, 23, &[4096]),
        (REGION_END, 25, &[4, 6, 1]),
        (GC_END, 26, &[2]),
        (TASK_END, 27, &[4, 1]),
        (GO_BLOCK, 30, &[4, 3]),
    ];
    let main: [Written<'_>; 5] = [
        (GO_STATUS, 0, &[1, 100, status::RUNNING]),
        (REGION_END, 1, &[0, 6, 2]),
        (TASK_BEGIN, 2, &[4, 0, 5, 2]),
        (GO_CREATE, 3, &[7, 1, 2]),
        (GC_BEGIN, 4, &[1, 2]),
    ];
    File::new().on(101, &worker).on(100, &main).batch(NONE, 30, &[6, 7, 24, 101, 0, 7, 3]).end(40)
}

#[test]
fn events_belong_to_the_goroutine_that_their_thread_runs() {
    let trace = request().open();
    let expected = [
        "0 GoStatus 1 goroutine=1, m=100, status=running",
        "1 parse/end 1 task=0, name=parse",
        "2 request 1 task=4, parent=0, name=request",
        "3 GoCreate 1 goroutine=7, function=main.worker",
        "4 GC 1 seq=1",
        "20 GoStart 7 goroutine=7, seq=1",
        "21 parse 7 task=4, name=parse",
        "22 UserLog 7 task=4, category=, message=hello",
        "23 HeapAlloc 7 bytes=4096",
        "24 CPUSample 7 m=101, proc=0, goroutine=7",
        "25 parse/end 7 task=4, name=parse",
        "26 GC/end 7 seq=2",
        "27 request/end 7 task=4",
        "30 GoBlock 7 reason=chan receive",
    ];
    assert_eq!(events(&trace), expected);
    assert_eq!((warnings(&trace), trace.wall_clock(0)), (vec![], Some(7_000_000_005)));
}

#[test]
fn tasks_and_collections_pair_across_goroutines() {
    let trace = request().open();
    let expected =
        ["request 2+Some(25) on request", "GC 4+Some(22) on GC", "parse 21+Some(4) on main.worker (7)"];
    assert_eq!(slices(&trace), expected);
    let heap = &trace.timeline().counters()[0];
    assert_eq!((&*heap.name, heap.samples[0].1), ("heap (bytes)", 4096.0));
    assert_eq!(trace[trace.thread_of(EventId::new(0))].label(), "main.main (1)");
}

#[test]
fn a_sample_has_its_functions_and_their_packages() {
    let trace = request().open();
    let stacks = trace.stacks();
    let samples: Vec<_> = stacks.samples(&trace, trace.span()).collect();
    let frames: Vec<_> = stacks.walk(samples[0].stack).map(|frame| stacks.location(frame)).collect();
    assert_eq!(
        (samples.len(), frames.join(" ")),
        (1, "runtime!runtime.chanrecv1 main!main.worker".to_owned())
    );
}

#[test]
fn a_string_means_something_else_in_the_next_generation() {
    let first: [Written<'_>; 2] = [(GO_START, 0, &[7, 1]), (REGION_BEGIN, 1, &[0, 6, 0])];
    let second: [Written<'_>; 3] =
        [(REGION_BEGIN, 11, &[0, 2, 0]), (REGION_END, 12, &[0, 2, 0]), (REGION_END, 13, &[0, 1, 0])];
    let trace = File::new().on(1, &first).end(9).on(1, &second).end_with(20, &["parse", "inner"]).open();
    assert_eq!(slices(&trace), ["parse 1+Some(12) on thread 7", "inner 11+Some(1) on thread 7"]);
}

#[test]
fn what_one_group_of_batches_began_goes_on_in_another() {
    // This batch is begun early and ends the task, whose begin lies a megabyte further on.
    let mut file = File::new().on(2, &[(GO_START, 0, &[8, 1]), (TASK_END, 900_000, &[4, 0])]);
    file = file.on(1, &[(GO_START, 1, &[7, 1])]);
    for batch in 0..20 {
        let heap: Vec<Written<'_>> =
            (0..20_000).map(|n| (HEAP_ALLOC, 2 + batch * 20_000 + n, &[1][..])).collect();
        file = file.on(1, &heap);
    }
    let trace = file.on(1, &[(TASK_BEGIN, 800_000, &[4, 0, 5, 0])]).end(999_999).open();
    let last = |back: usize| EventId::new(trace.len() - back);
    assert_eq!(trace[trace.thread_of(last(2))].label(), "thread 7");
    assert_eq!(trace[trace.kind_of(last(1))].name(), "request/end");
    assert_eq!(slices(&trace), ["request 800000+Some(100000) on request"]);
}

#[test]
fn experiments_are_read_or_passed_over() {
    let events_of_all = [(129, 0, &[1, 2, 3][..]), (133, 1, &[1]), (135, 2, &[5, 11]), (28, 3, &[9])];
    let trace = File::new().raw(&[49, 1, 1, 0, 0, 3, 99, 99, 99]).on(1, &events_of_all).end(9).open();
    let expected = [
        "0 SpanAlloc ? id=1, pages=2, class=3",
        "1 HeapObjectFree ? id=1",
        "2 GoroutineStackAlloc ? id=5, order=11",
        "3 GCActive ? seq=9",
    ];
    assert_eq!((events(&trace), warnings(&trace)), (expected.map(String::from).to_vec(), vec![]));
}

#[test]
fn traces_that_follow_one_another_are_parts() {
    let other = File::new().on(1, &[(GO_START, 0, &[9, 1])]).end(5);
    let trace = request().raw(&other.bytes).open();
    assert_eq!((trace.parts().len(), trace.len(), warnings(&trace)), (2, 15, vec![]));
    assert_eq!(events(&trace)[1], "0 GoStart 9 goroutine=9, seq=1");
}
