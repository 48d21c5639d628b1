//! Tracks, slices, counters, flows, annotations and the state of sequences.

use super::*;
use crate::trace::{OPCODE_STOP, Role};

fn note(name: &str) -> Proto {
    proto().bytes(10, name)
}

pub(super) fn with_tracks() -> File {
    File::with_thread()
        .at(0, event(BEGIN, THREAD, "outer").bytes(22, "ui").bytes(22, "gfx").fixed(47, 9))
        .at(1, event(BEGIN, 3, "job").fixed(47, 9))
        .at(2, event(BEGIN, 4, "upload").fixed(48, 9))
        .at(3, event(END, THREAD, ""))
        .at(4, event(END, 3, "").fixed(47, 9))
        .at(5, event(END, THREAD, ""))
        .track(proto().uint(1, 3).uint(5, THREAD).bytes(2, "old name"))
        .track(proto().uint(1, 3).bytes(10, "queue"))
        .track(proto().uint(1, 4).uint(5, 1))
}

#[test]
fn events_take_their_thread_and_process_from_their_track() {
    let trace = with_tracks().open();
    let expected =
        ["0 outer 10/11", "1 job 10/11", "2 upload 10/?", "3 outer/end 10/11", "4 job/end 10/11", "5  10/11"];
    assert_eq!(events(&trace), expected);
    assert_eq!(slices(&trace), ["outer 0+3 on main (11)", "job 1+3 on queue", "upload 2+? on upload"]);
    let end = &trace[trace.kind_of(EventId::new(3))];
    assert_eq!((end.role, end.opcode, &*trace[end.provider].name), (Role::End, Some(OPCODE_STOP), "ui,gfx"));
}

#[test]
fn events_that_are_written_alike_follow_what_their_ids_mean_at_the_time() {
    let define =
        |table, iid, text: &str| packet(1).with(12, proto().with(table, proto().uint(1, iid).bytes(2, text)));
    let alike = || proto().uint(9, INSTANT).uint(11, THREAD).uint(10, 1).uint(3, 1).uint(3, 2);
    let file =
        File::with_thread().add(define(1, 1, "ui")).add(define(1, 2, "gfx")).at(0, alike()).at(1, alike());
    let file = file.add(define(2, 1, "first")).at(2, alike()).at(3, alike());
    let trace = file.add(define(2, 1, "second")).at(4, alike()).open();
    let kinds = (0..5).map(|event| &trace[trace.kind_of(EventId::new(event))]);
    let names: Vec<_> = kinds.map(|kind| format!("{} {}", trace[kind.provider].name, kind.name())).collect();
    assert_eq!(names, ["ui,gfx #1", "ui,gfx #1", "ui,gfx first", "ui,gfx first", "ui,gfx second"]);
}

#[test]
fn a_terminating_id_ends_its_flow() {
    let trace = with_tracks().open();
    let arrows = trace.timeline().flows().iter().map(|flow| (flow.from.event.index(), flow.to.event.index()));
    assert_eq!(arrows.collect::<Vec<_>>(), [(0, 1), (1, 2)]);
}

#[test]
fn a_pid_described_twice_under_two_names_is_two_processes() {
    let second = proto().uint(1, 7).with(3, proto().uint(1, 10).bytes(6, "other"));
    let trace =
        File::with_thread().track(second).at(0, event(INSTANT, 1, "a")).at(1, event(INSTANT, 7, "b")).open();
    let labels = [0, 1].map(|event| trace[trace.process_of(EventId::new(event))].label());
    assert_eq!(labels, ["app (10)", "other (10)"]);
}

#[test]
fn a_repeated_descriptor_keeps_what_it_leaves_out() {
    let track = |process| proto().uint(1, 7).with(3, process);
    let file = File::with_thread().track(track(proto().uint(1, 20).bytes(2, "cc a.c")));
    let trace = file.track(track(proto().uint(1, 20))).at(0, event(INSTANT, 7, "a")).open();
    assert_eq!(trace[trace.process_of(EventId::new(0))].command_line.as_deref(), Some("cc a.c"));
}

#[test]
fn a_command_line_given_as_a_name_replaces_no_real_name() {
    let name_after = |names: &[&str]| {
        let track =
            |file: File, name| file.track(proto().uint(1, 7).with(3, proto().uint(1, 20).bytes(6, name)));
        let trace = names.iter().fold(File::with_thread(), track).at(0, event(INSTANT, 7, "a")).open();
        trace[trace.process_of(EventId::new(0))].title()
    };
    assert_eq!(name_after(&["Renderer", "browser --type=renderer"]), "Renderer");
    assert_eq!(name_after(&["browser --type=renderer"]), "browser");
}

pub(super) fn with_counters() -> File {
    let deltas = proto().uint(4, 10).uint(5, 1);
    File::with_thread()
        .track(proto().uint(1, 5).uint(5, 1).bytes(2, "bytes").with(8, deltas))
        .track(proto().uint(1, 6).uint(5, 1).bytes(2, "load").with(8, proto()))
        .add(packet(1).uint(13, 1).with(59, proto().with(11, proto().uint(31, 5))))
        .at(0, event(COUNTER, 5, "").uint(30, 2))
        .at(1, event(INSTANT, THREAD, "tick").uint(12, 3))
        .at(2, event(COUNTER, 6, "").fixed(44, 0.5f64.to_bits()))
        .add(packet(1).uint(13, 1))
        .at(3, event(COUNTER, 5, "").uint(30, u64::MAX))
}

#[test]
fn incremental_counters_add_up_until_the_state_is_cleared() {
    let trace = with_counters().open();
    assert_eq!(counters(&trace), [("bytes", vec![20.0, 50.0, -10.0]), ("load", vec![0.5])]);
    assert_eq!(
        events(&trace)[..3],
        ["0 bytes 10/? value=20", "1 tick 10/11 bytes=50", "2 load 10/? value=0.5"]
    );
}

#[test]
fn a_counter_has_the_unit_of_its_track() {
    for (counter, unit) in [(proto().uint(3, 3), "bytes"), (proto().bytes(6, "mA"), "mA")] {
        let file = File::default().track(proto().uint(1, 5).bytes(2, "heap").with(8, counter));
        let trace = file.at(0, event(COUNTER, 5, "").uint(30, 2)).open();
        assert_eq!(events(&trace), [format!("0 heap ?/? value=2, unit={unit}")]);
        assert_eq!(trace.timeline().counters()[0].label(), format!("heap ({unit})"));
    }
}

pub(super) fn with_annotations() -> File {
    let old = proto().uint(1, 1).bytes(2, "k").with(3, proto().uint(1, 2).with(4, proto().uint(7, 1)));
    let annotated = event(INSTANT, THREAD, "e")
        .with(4, note("n").uint(4, u64::MAX))
        .with(4, note("d").with(11, note("l").with(12, proto().bytes(6, "x")).with(12, proto().uint(7, 255))))
        .with(4, note("old").with(8, old))
        .with(33, proto().bytes(2, "a.cc").bytes(3, "Run").uint(4, 7))
        .with(26, proto().bytes(1, "sync"))
        .with(1001, proto().uint(1, 4));
    File::with_thread().at(0, annotated)
}

#[test]
fn annotations_and_typed_arguments_become_fields() {
    let fields = "n=-1, d={l=[x, 0xff]}, old={k=[true]}, source=Run (a.cc:7), \
                  chrome_keyed_service={name=sync}, field_1001={field_1=4}";
    assert_eq!(events(&with_annotations().open()), [format!("0 e 10/11 {fields}")]);
}

/// Clears the state, and interns `word` as id 1 of three tables.
fn reset(sequence: u64, word: &str) -> File {
    let data = proto().with(2, interned(1, word)).with(3, interned(1, word)).with(29, interned(1, word));
    let defaults = proto().with(11, proto().uint(11, THREAD));
    File::default()
        .add(packet(sequence).uint(13, 1).uint(42, 1).uint(87, 1).with(12, data).with(59, defaults))
}

fn using_state(sequence: u64, time: u64) -> Proto {
    let event = proto().uint(9, INSTANT).uint(10, 1).with(4, proto().uint(1, 1).uint(17, 1));
    packet(sequence).uint(13, 2).uint(8, time).with(11, event)
}

pub(super) fn with_compressed_resets() -> File {
    File::with_thread()
        .zlib(&reset(2, "a").raw(&reset(3, "b").0).add(using_state(2, 0)))
        .add(using_state(3, 1))
        .zstd(&File::default().add(using_state(2, 2)).raw(&reset(2, "c").0))
        .add(using_state(2, 3))
}

#[test]
fn interned_ids_belong_to_one_sequence_until_it_is_cleared_even_across_compressed_packets() {
    let trace = with_compressed_resets().open();
    assert_eq!(events(&trace), ["0 a 10/11 a=a", "1 b 10/11 b=b", "2 a 10/11 a=a", "3 c 10/11 c=c"]);
    assert_eq!(warnings(&trace), []);
}

#[test]
fn events_that_need_lost_state_are_skipped_and_leave_a_gap() {
    let file = reset(2, "a").add(using_state(2, 0)).add(using_state(2, 5)).add(using_state(2, 6).uint(42, 1));
    let trace = file.add(using_state(2, 7)).raw(&reset(2, "b").0).add(using_state(2, 9)).open();
    assert_eq!((trace.len(), trace.lost_events(), gaps(&trace)), (3, 3, vec![(5, 9)]));
    assert_eq!(warnings(&trace), [("packets_dropped", 1), ("state_missing", 2)]);
}

#[test]
fn a_name_that_was_never_interned_shows_its_number() {
    let trace = File::default().at(0, event(INSTANT, 0, "").uint(10, 4)).open();
    assert_eq!(
        (events(&trace), warnings(&trace)),
        (vec!["0 #4 ?/?".to_owned()], vec![("interned_name_missing", 1)])
    );
}

#[test]
fn packets_that_are_not_read_are_counted_by_name() {
    let file =
        [37, 37, 999].iter().fold(File::default(), |file, &field| file.add(packet(1).with(field, proto())));
    assert_eq!(
        file.open().facts(),
        [("packets not read".to_owned(), "2 profile_packet, 1 of field 999".to_owned())]
    );
}
