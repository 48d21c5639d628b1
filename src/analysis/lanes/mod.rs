//! The thread timeline's rows: processes hold tracks, and a track has a lane for each depth of its
//! slices, and for its instants, samples and states.

mod lane;

use std::cmp::Reverse;

use foldhash::HashMap;

pub(crate) use self::lane::{Content, Item, Lane, Spot};
use super::folds::{Fold, folds};
use super::packing::by_track;
use crate::support::progress::{Cancelled, Progress};
use crate::support::units;
use crate::trace::{Cpu, EventId, EventSet, ProcessId, Role, RunsOf, SliceId, ThreadId, Trace, Track};

pub(crate) struct Lanes {
    /// Those with anything to show, in the order that the trace asks for.
    pub(crate) processes: Vec<ProcessLanes>,
    /// The events that start a slice which a flow leaves or reaches.
    pub(crate) with_flows: EventSet,
    /// By thread: its process and its track, which may be that of its `Fold`.
    thread_tracks: Vec<Option<(usize, usize)>>,
}

pub(crate) struct ProcessLanes {
    /// `None` for the CPUs, which come first.
    pub(crate) process: Option<ProcessId>,
    pub(crate) tracks: Vec<TrackLanes>,
}

pub(crate) struct TrackLanes {
    pub(crate) label: String,
    /// For a `Fold`, its first thread, whose states it has.
    pub(crate) thread: Option<ThreadId>,
    /// At least one. After the slices come instants, samples and states.
    pub(crate) lanes: Vec<Lane>,
}

/// The order of a process's tracks.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TrackOrder {
    Thread { asked_for: i64, is_not_main: bool, busiest: Reverse<u64> },
    Named,
    Counter,
}

impl TrackOrder {
    fn of_thread(trace: &Trace, id: ThreadId, fold: Option<&Fold>) -> Self {
        let thread = &trace[id];
        let is_not_main = thread.tid != trace[thread.process].pid;
        Self::Thread {
            asked_for: thread.sort_index,
            is_not_main,
            busiest: Reverse(fold.map_or(trace.events_of_thread(id), |fold| fold.events)),
        }
    }
}

/// Where an item is, as indexes from the process down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    pub(crate) process: usize,
    pub(crate) track: usize,
    pub(crate) lane: usize,
    pub(crate) item: usize,
}

/// For each thread its lanes of samples. A fold's are all on its first thread.
fn sample_lanes(trace: &Trace, folds: &HashMap<ThreadId, Fold>) -> Vec<(Vec<EventId>, Vec<u32>)> {
    let mut lanes = vec![(Vec::new(), Vec::new()); trace.catalog().threads().len()];
    let owner = |thread: ThreadId| folds.get(&thread).map_or(thread, |fold| fold.first).index();
    let is_sample: Vec<bool> = trace.catalog().kinds().map(|(_, kind)| kind.role == Role::Sample).collect();
    if is_sample.contains(&true) {
        for event in (0..trace.len()).map(EventId::new).filter(|&it| is_sample[trace.kind_of(it).index()]) {
            lanes[owner(trace.thread_of(event))].0.push(event);
        }
    }
    // A format whose samples are events has no others, and its stacks take long to read.
    if !is_sample.contains(&true) || trace.parts().len() > 1 {
        for (at, sample) in (0..).zip(trace.stacks().all_other_samples()) {
            lanes[owner(sample.thread)].1.push(at);
        }
    }
    lanes
}

fn cpu_lanes(trace: &Trace) -> Option<ProcessLanes> {
    let track = |cpu: Cpu| {
        let lanes = vec![Lane::of_runs(trace, RunsOf::Cpu(cpu))?];
        Some(TrackLanes { label: format!("CPU {}", cpu.number), thread: None, lanes })
    };
    let tracks: Vec<TrackLanes> = trace.schedule().cpus().filter_map(track).collect();
    (!tracks.is_empty()).then_some(ProcessLanes { process: None, tracks })
}

/// Those of threads and other named tracks, and then the counters.
fn tracks(
    trace: &Trace,
    folds: &HashMap<ThreadId, Fold>,
    progress: &Progress,
) -> Result<Vec<(ProcessId, TrackOrder, TrackLanes)>, Cancelled> {
    let timeline = trace.timeline();
    let (slices, instants) = by_track(trace, timeline, folds);
    let (mut samples, mut tracks) = (sample_lanes(trace, folds).into_iter(), Vec::new());
    for ((track, slices), instants) in timeline.tracks().iter().zip(slices).zip(instants) {
        progress.check()?;
        let (events, others) = samples.next().unwrap_or_default();
        let rest =
            [Content::Instants(instants), Content::SampleEvents(events), Content::OtherSamples(others)];
        let contents = slices.into_iter().map(Content::Slices).chain(rest);
        let mut lanes: Vec<Lane> = contents.filter_map(|content| Lane::new(trace, content)).collect();
        match *track {
            Track::Thread(id) => {
                let fold = folds.get(&id);
                if trace.schedule().knows(id) && fold.is_none_or(|fold| fold.first == id) {
                    lanes.extend(Lane::of_runs(trace, RunsOf::Thread(id)));
                }
                if !lanes.is_empty() {
                    let name = trace[id].name.as_deref().unwrap_or("unnamed");
                    let label = fold.map_or_else(
                        || trace[id].label(),
                        |it| format!("{name} x{}", units::count(it.threads)),
                    );
                    let rank = TrackOrder::of_thread(trace, id, fold);
                    tracks.push((trace[id].process, rank, TrackLanes { label, thread: Some(id), lanes }));
                }
            }
            Track::Named(process, ref name) if !lanes.is_empty() => {
                tracks.push((
                    process,
                    TrackOrder::Named,
                    TrackLanes { label: name.to_string(), thread: None, lanes },
                ));
            }
            Track::Named(..) => {}
        }
    }
    for (at, counter) in timeline.counters().iter().enumerate() {
        let values = counter.samples.iter().map(|&(_, value)| value).filter(|value| value.is_finite());
        let (low, high) =
            values.fold((0.0, 0.0), |(low, high): (f64, f64), value| (low.min(value), high.max(value)));
        if let Some(lane) = Lane::new(trace, Content::Counter { counter: at, low, high }) {
            let track = TrackLanes { label: counter.label(), thread: None, lanes: vec![lane] };
            tracks.push((counter.process, TrackOrder::Counter, track));
        }
    }
    Ok(tracks)
}

impl Lanes {
    pub(crate) fn new(trace: &Trace, progress: &Progress) -> Result<Self, Cancelled> {
        let folds = folds(trace);
        let mut cpus = None;
        let mut tracks = std::thread::scope(|scope| {
            scope.spawn(|| cpus = cpu_lanes(trace));
            tracks(trace, &folds, progress)
        })?;
        tracks.sort_by_key(|&(process, rank, _)| {
            (trace[process].sort_index, Reverse(trace.events_of_process(process)), process, rank)
        });
        let mut processes = Vec::from_iter(cpus);
        let mut thread_tracks = vec![None; trace.catalog().threads().len()];
        for (process, _, track) in tracks {
            if processes.last().is_none_or(|last| last.process != Some(process)) {
                processes.push(ProcessLanes { process: Some(process), tracks: Vec::new() });
            }
            let at = processes.len() - 1;
            if let Some(thread) = track.thread {
                thread_tracks[thread.index()] = Some((at, processes[at].tracks.len()));
            }
            processes[at].tracks.push(track);
        }
        for (thread, fold) in folds {
            thread_tracks[thread.index()] = thread_tracks[fold.first.index()];
        }
        let timeline = trace.timeline();
        let ends = timeline.flows().iter().flat_map(|flow| [flow.from, flow.to]);
        let with_flows = ends.map(|end| end.slice.map_or(end.event, |slice| timeline[slice].begin)).collect();
        Ok(Self { processes, with_flows, thread_tracks })
    }

    /// As indexes of a process and of one of its tracks.
    pub(crate) fn track_of(&self, thread: ThreadId) -> Option<(usize, usize)> {
        self.thread_tracks[thread.index()]
    }

    /// Where a slice is drawn, or an event that has none.
    pub(crate) fn find(&self, trace: &Trace, event: EventId, slice: Option<SliceId>) -> Option<Place> {
        let owner = trace.process_of(event);
        let all = self.processes.iter().enumerate();
        // A named track can belong to another process than the one that wrote the event.
        let mut owner_first = all.clone().filter(|(_, it)| it.process == Some(owner)).chain(all);
        owner_first.find_map(|(process, lanes)| {
            lanes.tracks.iter().enumerate().find_map(|(track, lanes)| {
                let mut lanes = lanes.lanes.iter().enumerate();
                lanes.find_map(|(lane, it)| {
                    Some(Place { process, track, lane, item: it.position(trace, event, slice)? })
                })
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;
    use crate::trace::testing::TestTrace;

    #[test]
    fn many_light_threads_of_one_name_share_a_track_where_every_slice_is_found() {
        let tracks = |threads: u32, are_light| {
            let mut test = TestTrace::default();
            let process = test.process(1, "go", None);
            test.parts.catalog[process].has_light_threads = are_light;
            for tid in 0..threads {
                test.on(process, tid).complete(tid.into(), "work", 1000);
            }
            let trace = test.build();
            let lanes = Lanes::new(&trace, &Progress::default()).unwrap();
            let find = |event| lanes.find(&trace, event, trace.timeline().slice_of(&trace, event));
            assert!((0..trace.len()).map(EventId::new).all(|event| find(event).is_some()));
            let tracks = &lanes.processes[0].tracks;
            (tracks.len(), tracks[0].label.clone(), tracks[0].lanes.iter().map(Lane::len).collect::<Vec<_>>())
        };
        assert_eq!(tracks(100, true), (1, "unnamed x100".to_owned(), vec![1, 1, 1, 1, 1, 1, 1, 1, 92]));
        assert_eq!((tracks(100, false).0, tracks(32, true).0), (100, 32));
    }

    proptest! {
        #![proptest_config(seeded(200))]
        #[test]
        fn every_slice_has_a_place_where_nothing_overlaps_it(spans in prop::collection::vec((0i64..40, 0i64..20), 1..30)) {
            let mut test = TestTrace::default();
            for &(start, duration) in &spans {
                test.complete(start, "work", duration);
            }
            test.instant(7, "tick");
            let trace = test.build();
            let lanes = Lanes::new(&trace, &Progress::default()).unwrap();
            for event in (0..trace.len()).map(EventId::new) {
                let place = lanes.find(&trace, event, trace.timeline().slice_of(&trace, event)).unwrap();
                let lane = &lanes.processes[place.process].tracks[place.track].lanes[place.lane];
                let item = lane.item(&trace, place.item).unwrap();
                prop_assert_eq!(item.event, event);
                prop_assert!(lane.item(&trace, place.item + 1).is_none_or(|next| next.span.start >= item.span.end));
            }
        }
    }
}
