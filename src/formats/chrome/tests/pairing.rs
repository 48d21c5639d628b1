//! Slices, tracks, flows and counters.

use super::*;
use crate::trace::{FlowEnd, Track};

#[test]
fn crossing_pairs_match_by_name_and_lone_ones_are_named_on_loading() {
    let trace = events(&["E stray 0", "B a 1", "B b 2", "B lone 3", "E a 5", "E b 9"]);
    let expected = [
        "no end for 1 begin (first at 0.003 ms), shown as running to the end: lone",
        "no begin for 1 end (first at 0.000 ms), listed as events, but not as slices: stray",
    ];
    assert_eq!(warnings(&trace), expected);
    assert!(trace.timeline_if_ready().is_none());
    assert_eq!(slices(&trace), [("a", 1, Some(4)), ("b", 2, Some(7)), ("lone", 3, None)]);
}

#[test]
fn an_end_without_a_name_takes_its_begins() {
    let trace = events(&["B a 0 'cat':'ui'", "B b 1", "E  2", "E  4"]);
    assert_eq!(names(&trace), ["a", "b", "b/end", "a/end"]);
    assert_eq!(trace[trace[trace.kind_of(EventId::new(3))].provider].name, "ui");
    assert_eq!(slices(&trace), [("a", 0, Some(4)), ("b", 1, Some(1))]);
}

#[test]
fn complete_events_are_short_long_or_unfinished() {
    let trace = events(&["X long 0 'dur':90000", "X short 1 'dur':2", "X open 5", "X minus 6 'dur':-1"]);
    let expected = [("long", 0, Some(90_000)), ("short", 1, Some(2)), ("open", 5, None), ("minus", 6, None)];
    assert_eq!(slices(&trace), expected);
    assert_eq!(warning_kinds(&trace), ["no_duration"]);
}

#[test]
fn async_slices_nest_by_id_on_the_track_of_the_outermost() {
    let trace = events(&[
        "b load 0 'id':'0x1'",
        "b load 1 'id':2",
        "b parse 2 'id':1",
        "n mark 3 'id':1",
        "e parse 4 'id':1,'tid':7",
        "e load 5 'id':2.0",
        "e load 6 'id':1,'scope':'other'",
        "e load 7 'id':1,'pid':2",
    ]);
    assert_eq!(slices(&trace), [("load", 0, Some(7)), ("load", 1, Some(4)), ("parse", 2, Some(2))]);
    let timeline = trace.timeline();
    let track = timeline.placed_instants()[0].1;
    assert!(matches!(&timeline.tracks()[track.index()], Track::Named(_, name) if &**name == "load"));
    let places: Vec<_> = timeline.slices().iter().map(|it| (timeline.track_of(it), it.depth)).collect();
    assert_eq!(places, [(track, 0), (track, 0), (track, 1)]);
    assert_eq!(warning_kinds(&trace), ["async_end_without_begin"]);
}

#[test]
fn ids_pair_whether_or_not_they_fit_beside_an_offset() {
    for id in [(1_u64 << 22) - 2, (1 << 22) - 1, 1 << 22, u64::MAX] {
        let other = id - 1;
        let lines = [("b", 0, id), ("b", 1, other), ("e", 2, id), ("e", 5, other)]
            .map(|(phase, time, id)| format!("{phase} load {time} 'id2':{{'local':{id}}}"));
        let trace = events(&lines.each_ref().map(String::as_str));
        assert_eq!(slices(&trace), [("load", 0, Some(2)), ("load", 1, Some(4))]);
    }
}

#[test]
fn local_ids_stay_in_their_process_and_old_async_pairs_by_name() {
    let trace = events(&[
        "b task 0 'id2':{'local':1}",
        "b task 1 'id2':{'local':1},'pid':2",
        "e task 2 'id2':{'local':1}",
        "S x 3 'id':1",
        "S y 4 'id':1",
        "F x 9 'id':1",
    ]);
    assert_eq!(slices(&trace), [("task", 0, Some(2)), ("task", 1, None), ("x", 3, Some(6)), ("y", 4, None)]);
}

#[test]
fn flows_attach_to_the_slice_around_or_the_next() {
    let trace = events(&[
        "X post 0 'dur':5,'bind_id':'0x9','flow_out':true",
        "s job 1 'id':1",
        "s job 2 'id':2",
        "X route 10 'dur':5",
        "t job 11 'id':1",
        "f job 12 'id':1",
        "f job 13 'id':2,'bp':'e'",
        "X run 20 'dur':5,'bind_id':9,'flow_in':true",
    ]);
    let timeline = trace.timeline();
    let name = |end: FlowEnd| &*timeline[timeline[end.slice.unwrap()].name].text;
    let arrows: Vec<_> = timeline.flows().iter().map(|flow| (name(flow.from), name(flow.to))).collect();
    assert_eq!(arrows, [("post", "run"), ("post", "route"), ("post", "route"), ("route", "run")]);
}

#[test]
fn each_argument_of_a_counter_is_a_series() {
    let trace = events(&[
        "C heap 0 'args':{'used':1,'free':'2.5'}",
        "C heap 1 'args':{'used':3,'free':NaN}",
        "C heap 2 'id':7,'args':{'value':4}",
    ]);
    let counters = trace.timeline().counters().iter();
    let series: Vec<_> = counters.map(|it| (&*it.name, it.samples.iter().map(|it| it.1).collect())).collect();
    assert_eq!(series, [("heap used", vec![1.0, 3.0]), ("heap free", vec![2.5]), ("heap[7]", vec![4.0])]);
}

#[test]
fn an_objects_events_share_a_track() {
    let trace = events(&["N Layer 0 'id':1", "O Layer 1 'id':1,'tid':2", "D Layer 2 'id':1"]);
    let placed = trace.timeline().placed_instants();
    assert_eq!(placed.iter().map(|it| it.1).collect::<Vec<_>>(), [placed[0].1; 3]);
}

#[test]
fn a_flow_finds_its_slice_at_any_depth() {
    let nested = (0..40).map(|depth| format!("X n {depth} 'dur':{}", 100 - 2 * depth));
    let steps = (60..=101).map(|time| format!("t job {time} 'id':1"));
    let all: Vec<String> = nested.chain(steps).collect();
    let trace = events(&all.iter().map(String::as_str).collect::<Vec<_>>());
    let timeline = trace.timeline();
    let depths = timeline.flows().iter().map(|flow| flow.to.slice.map(|slice| timeline[slice].depth));
    assert!(depths.eq((0..40).rev().map(Some).chain([None])));
}
