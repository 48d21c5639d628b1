//! The frame timeline, counters of memory and of the GPU, and the log.

use super::*;

fn timed(time: u64, field: u32, message: Proto) -> Proto {
    packet(1).uint(8, time).with(field, message)
}

pub(super) fn with_frames() -> File {
    let frame = |time, field, message| timed(time, 76, proto().with(field, message));
    let surface = |cookie| proto().uint(1, cookie).uint(2, 70).uint(3, 71).uint(4, 10).bytes(5, "Main");
    let end = |time, cookie| frame(time, 5, proto().uint(1, cookie));
    [
        frame(0, 3, surface(1)),
        end(16, 1),
        frame(0, 3, surface(2)),
        end(16, 2),
        frame(1, 4, surface(3).uint(6, 2).uint(7, 0).uint(9, 64 | 128 | 1 << 20)),
        end(30, 3),
        frame(20, 2, proto().uint(1, 4).uint(2, 71).uint(3, 60).uint(7, 1)),
        end(40, 4),
        end(50, 99),
    ]
    .into_iter()
    .fold(File::default(), File::add)
}

#[test]
fn frames_are_slices_that_their_tokens_name() {
    let trace = with_frames().open();
    assert_eq!(
        slices(&trace),
        ["70 0+16 on Expected Timeline", "70 1+29 on Actual Timeline", "71 20+20 on Actual Timeline"]
    );
    let late = "1 70 10/? cookie=3, token=70, display_frame_token=71, layer_name=Main, present_type=Late Present, \
        on_time_finish=false, jank_type=App Deadline Missed, Buffer Stuffing, 0x100000";
    let events = events(&trace);
    assert_eq!(
        [&events[2], &events[7], &events[8]],
        [late, "40 71/end 60/? cookie=4", "50 frame_end ?/? cookie=99"]
    );
    let arrows = trace.timeline().flows().iter().map(|flow| (flow.from.event.index(), flow.to.event.index()));
    assert_eq!(arrows.collect::<Vec<_>>(), [(2, 5)]);
}

pub(super) fn with_stats() -> File {
    let value = |key, value| proto().uint(1, key).uint(2, value);
    let spec = proto().uint(1, 7).bytes(2, "Reads").uint(7, 7).uint(8, 22);
    let interned = proto().uint(1, 1).with(2, proto().with(1, value(7, 0).bytes(2, "Busy"))).uint(3, 1);
    let half = proto().uint(1, 7).fixed(3, 0.5f64.to_bits());
    [
        timed(0, 7, proto().with(1, value(2, 3)).with(1, value(38, 1)).with(2, value(1, 9)).uint(17, 2)),
        timed(1, 9, proto().with(1, proto().uint(1, 10).uint(3, 4).uint(10, -900i64 as u64).uint(12, 1))),
        packet(1).with(52, proto().with(1, proto().with(1, spec))),
        timed(2, 52, proto().with(2, value(7, 5)).with(2, value(8, 6))),
        timed(3, 52, proto().uint(4, 1).with(2, half)).with(12, proto().with(47, interned)),
        timed(4, 71, proto().uint(2, 10).uint(3, 64)),
        timed(5, 7, proto().uint(4, 100)),
    ]
    .into_iter()
    .fold(File::default(), File::add)
}

#[test]
fn each_value_of_a_counter_of_memory_or_the_gpu_is_an_event() {
    let trace = with_stats().open();
    let expected = [
        "0 MemFree ?/? value=3072, unit=bytes",
        "0 ION_heap_pool ?/? value=1024, unit=bytes",
        "0 nr_free_pages ?/? value=9",
        "0 GPU 0 frequency ?/? value=2000, unit=kHz",
        "1 mem.rss 10/? value=4096, unit=bytes",
        "1 oom_score_adj 10/? value=-900",
        "2 Reads ?/? value=5, unit=byte/second",
        "2 GPU counter #8 ?/? value=6",
        "3 GPU 1 Busy ?/? value=0.5",
        "4 GPU 0 memory 10/? value=64, unit=bytes",
    ];
    assert_eq!((events(&trace), warnings(&trace)), (expected.map(str::to_owned).to_vec(), vec![]));
    assert_eq!((counters(&trace).len(), &*trace.timeline().counters()[0].label()), (10, "MemFree (bytes)"));
    assert_eq!(trace.facts()[0].1, "1 sys_stats");
}

pub(super) fn with_log() -> File {
    let clock = |id, time| proto().uint(1, id).uint(2, time);
    let line = |time| proto().uint(2, 10).uint(3, 11).uint(5, time).bytes(6, "Zygote");
    let binary = line(5_020).uint(1, 2).with(9, proto().bytes(1, "User").uint(2, 0));
    let lines = [line(4_000), line(5_010).uint(7, 6).bytes(8, "no memory\n"), binary, proto().uint(2, 10)];
    File::with_thread()
        .add(packet(1).with(6, proto().with(1, clock(1, 5_000)).with(1, clock(6, 100))))
        .add(packet(1).with(39, lines.into_iter().fold(proto(), |all, line| all.with(1, line))))
}

#[test]
fn log_lines_are_timed_by_the_wall_clock_and_never_move_time_0() {
    assert_eq!(with_log().open().len(), 3);
    let trace = with_log().raw(&with_stats().0).at(100, event(INSTANT, THREAD, "first")).open();
    let expected = [
        "0 first 10/11",
        "10 Zygote 10/11 message=no memory, priority=error, buffer=main",
        "20 Zygote 10/11 User=0, priority=info, buffer=events",
    ];
    assert_eq!(events(&trace), expected);
    assert_eq!(trace[trace.kind_of(EventId::new(1))].level_name(), Some("Error"));
    assert_eq!(warnings(&trace), [("before_first_event", 11), ("not_an_event", 1)]);
    let message = &trace.diagnostics().warnings()[0].message;
    assert_eq!(message, "left out 1 log line, 10 counter values from before the first track or ftrace event");
}
