//! One-pass detection against the launch rules as written: each process scans every event itself.

use proptest::prelude::*;

use crate::regions::Mode;
use crate::regions::testing::*;
use crate::support::testing::seeded;
use crate::trace::testing::TestTrace;
use crate::trace::{Nanos, ProcessId, Value};

/// Images and their tokens: some contain others, and some are as long as others.
const IMAGES: [(&str, &str); 5] = [
    ("App.exe", "app"),
    ("msapp.exe", "app"),
    ("My_App.exe", "myapp"),
    ("Notes.exe", "notes"),
    ("Pad.exe", "pad"),
];
const APPS: [&str; 6] = ["app", "myapp", "notes", "notes.myapp", "apppad", "mail"];

#[derive(Clone, Debug)]
struct Process {
    pid: u32,
    image: usize,
    start: Option<Nanos>,
    end: Option<Nanos>,
}

#[derive(Clone, Debug)]
struct Event {
    time: Nanos,
    writer: usize,
    name: &'static str,
    app: &'static str,
    announces: Option<usize>,
}

#[derive(Clone, Copy)]
struct End {
    name: &'static str,
    names_process: bool,
    own_only: bool,
}

struct World {
    processes: Vec<Process>,
    events: Vec<Event>,
    mode: Mode,
}

impl World {
    fn token(&self, process: usize) -> &str {
        IMAGES[self.processes[process].image].1
    }

    fn sees(&self, me: usize, end: End, event: &Event) -> bool {
        let matches =
            event.name.contains(end.name) && (!end.names_process || event.app.contains(self.token(me)));
        matches
            && match (self.mode, end.own_only) {
                (Mode::Reference, true) => self.processes[event.writer].pid == self.processes[me].pid,
                (Mode::Reference, false) => true,
                (Mode::PerInstance, true) => event.writer == me,
                (Mode::PerInstance, false) => self.owner(me, end, event) == me,
            }
    }

    fn owner(&self, me: usize, end: End, event: &Event) -> usize {
        if let Some(announced) = event.announces
            && end.names_process
        {
            return announced;
        }
        let competes = |other: usize| match end.names_process {
            true => event.app.contains(self.token(other)),
            false => self.processes[other].image == self.processes[me].image,
        };
        let everyone = 0..self.processes.len();
        let mut left: Vec<usize> = everyone
            .filter(|&it| {
                it == me || ((self.processes[it].start.is_some() || it == event.writer) && competes(it))
            })
            .collect();
        let longest = left.iter().map(|&it| self.token(it).len()).max().unwrap();
        left.retain(|&it| self.token(it).len() == longest);
        if left.contains(&event.writer) {
            return event.writer;
        }
        let is_alive = |&it: &usize| self.processes[it].end.is_none_or(|end| end >= event.time);
        if left.iter().any(is_alive) {
            left.retain(is_alive);
        }
        let distance = |start: Option<Nanos>| start.map_or(Nanos::MAX, |start| (start - event.time).abs());
        left.into_iter()
            .min_by_key(|&it| (distance(self.processes[it].start), self.processes[it].start))
            .unwrap()
    }

    fn spans(&self, me: usize, start: End, stop: Option<End>) -> Vec<(Nanos, Nanos)> {
        let mut starts = self.events.iter().enumerate().filter(|(_, event)| self.sees(me, start, event));
        let Some(stop) = stop else {
            return starts.next().map(|(_, it)| (it.time, it.time)).into_iter().collect();
        };
        if stop.name == "Frame" {
            return starts
                .filter_map(|(at, event)| Some((event.time, self.last_frame(me, stop, at)?)))
                .collect();
        }
        if stop.name == "z" {
            return self.spans_to_ends_of_slices(me, start, stop);
        }
        let (mut spans, mut open) = (Vec::new(), None);
        for event in &self.events {
            match open {
                None if self.sees(me, start, event) => open = Some(event.time),
                Some(from) if self.sees(me, stop, event) => {
                    spans.push((from, event.time));
                    open = None;
                }
                _ => {}
            }
        }
        spans
    }

    /// Complete events as stops: each takes effect at its end.
    fn spans_to_ends_of_slices(&self, me: usize, start: End, stop: End) -> Vec<(Nanos, Nanos)> {
        let seen = |end| self.events.iter().enumerate().filter(move |(_, event)| self.sees(me, end, event));
        let (mut spans, mut closed) = (Vec::new(), None::<(Nanos, usize)>);
        for (at, event) in seen(start) {
            if closed.is_some_and(|(end, by)| event.time < end || at < by) {
                continue;
            }
            let ends = seen(stop).map(|(at, it)| (it.time + slice_length(at), at));
            if let Some(end) = ends.filter(|&end| end > (event.time, at)).min() {
                spans.push((event.time, end.0));
                closed = Some(end);
            }
        }
        spans
    }

    fn last_frame(&self, me: usize, frames: End, after: usize) -> Option<Nanos> {
        let (mut depth, mut complete, mut last) = (0, 0, None);
        for event in self.events[after + 1..].iter().filter(|event| self.sees(me, frames, event)) {
            if event.name == "FrameStart" {
                depth += 1;
                continue;
            }
            last = Some(event.time);
            if depth > 0 {
                (depth, complete) = (depth - 1, complete + 1);
            }
            if complete == 15 {
                break;
            }
        }
        last
    }

    fn trace(&self) -> TestTrace {
        let mut trace = TestTrace::default();
        for process in &self.processes {
            let id = trace.process(process.pid, IMAGES[process.image].0, process.start);
            if let Some(time) = process.end {
                exit(&mut trace, id, time);
            }
        }
        for (index, event) in self.events.iter().enumerate() {
            trace.on(ProcessId::new(event.writer), 1);
            match event.name {
                "FrameStart" => trace.begin(event.time, "Frame"),
                "FrameStop" => trace.end(event.time, "Frame"),
                "z" => {
                    trace.complete(event.time, "z", slice_length(index)).field("app", Value::Text(event.app))
                }
                name => trace.instant(event.time, name).field("app", Value::Text(event.app)),
            };
            if let Some(it) = event.announces {
                announce(&mut trace, index, ProcessId::new(it));
            }
        }
        trace
    }
}

fn slice_length(event: usize) -> Nanos {
    event as Nanos * 7 % 11
}

/// Every mix of flags and of ends that name the process, as XML and as the naive detector takes it.
fn definitions() -> (String, Vec<(End, Option<End>)>) {
    let (mut xml, mut ends) = (String::new(), Vec::new());
    let stops = [("y", false), ("y", true), ("x", true), ("z", false), ("z", true), ("Frame", false)];
    let stops = || stops.map(Some).into_iter().chain([None]);
    for flag in [None, Some("ProcessDependent"), Some("ProcessDependentEnd")] {
        for (names_process, stop) in
            [false, true].into_iter().flat_map(|it| stops().map(move |stop| (it, stop)))
        {
            let start = End { name: "x", names_process, own_only: flag == Some("ProcessDependent") };
            let stop =
                stop.map(|(name, names_process)| End { name, names_process, own_only: flag.is_some() });
            let element = |end: End| if end.names_process { naming_event(end.name) } else { event(end.name) };
            let by_frames = stop.filter(|stop| stop.name == "Frame").map(|_| "XamlEndHeuristic");
            let flags: Vec<&str> = flag.into_iter().chain(by_frames).collect();
            xml += &launch_region("R", &element(start), &stop.map(element).unwrap_or_default(), &flags);
            ends.push((start, stop));
        }
    }
    (xml, ends)
}

fn world(seed: u64, mode: Mode) -> World {
    let mut rng = fastrand::Rng::with_seed(seed);
    let (count, images, length) = (rng.usize(1..8), rng.usize(1..=IMAGES.len()), rng.i64(4..80));
    let processes = (0..count).map(|_| {
        let start = (rng.u8(..4) > 0).then(|| rng.i64(0..length));
        let end = rng.bool().then(|| start.unwrap_or(0) + rng.i64(0..length / 2));
        Process { pid: rng.u32(10..14), image: rng.usize(..images), start, end }
    });
    let processes = processes.collect();
    let names = ["x", "y", "z", "FrameStart", "FrameStop", "FrameStart", "FrameStop"];
    let variety = if rng.bool() { 3 } else { names.len() };
    let mut events: Vec<Event> = (0..rng.usize(1..25 * variety))
        .map(|index| Event {
            time: if index == 0 { 0 } else { rng.i64(0..length) },
            writer: rng.usize(..count) * usize::from(rng.bool()),
            name: names[rng.usize(..variety)],
            app: APPS[rng.usize(..APPS.len())],
            announces: (rng.u8(..8) == 0).then(|| rng.usize(..count)),
        })
        .collect();
    events.sort_by_key(|event| event.time);
    World { processes, events, mode }
}

proptest! {
    #![proptest_config(seeded(200))]
    #[test]
    fn one_pass_equals_a_pass_for_each_process(seed: u64, as_reference: bool) {
        let world = world(seed, if as_reference { Mode::Reference } else { Mode::PerInstance });
        let (xml, ends) = definitions();
        let mut expected = Vec::new();
        for process in 0..world.processes.len() {
            for (definition, &(start, stop)) in ends.iter().enumerate() {
                expected.extend(world.spans(process, start, stop).into_iter().map(|span| (process, definition, span)));
            }
        }
        let mut detected = Vec::new();
        for launch in launches(&world.trace().build(), &load(&xml), world.mode) {
            let row = |it: &crate::regions::Region| (launch.process.index(), it.definition.index(), (it.span.start, it.span.end));
            detected.extend(launch.regions.iter().map(row));
        }
        expected.sort_unstable();
        detected.sort_unstable();
        prop_assert_eq!(detected, expected);
    }
}
