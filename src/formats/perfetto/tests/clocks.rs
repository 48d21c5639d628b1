//! Snapshots, incremental clocks, and the times of very old writers.

use super::*;

fn clock(id: u64, time: u64) -> Proto {
    proto().uint(1, id).uint(2, time)
}

fn snapshot(sequence: u64, first: Proto, second: Proto) -> Proto {
    packet(sequence).with(6, proto().with(1, first).with(1, second))
}

fn instant(sequence: u64, time: u64, name: &str) -> Proto {
    packet(sequence).uint(8, time).with(11, event(INSTANT, 0, name))
}

pub(super) fn with_two_hops() -> File {
    File::default()
        .add(
            snapshot(2, clock(64, 7).uint(3, 1).uint(4, 1000), clock(3, 100))
                .uint(13, 1)
                .with(59, proto().uint(58, 64)),
        )
        .add(instant(2, 1, "delta"))
        .add(packet(2).uint(8, 2).with(60, proto().uint(1, 5)))
        .add(instant(2, 150, "absolute").uint(58, 3))
        .add(instant(2, 1, "after the descriptor"))
        .add(instant(1, 1_000_000, "boot"))
        .add(snapshot(1, clock(3, 0), clock(6, 1_000_000)))
        .add(snapshot(1, clock(3, 4_000), clock(6, 1_005_000)))
        .add(snapshot(1, clock(1, 9_000_000), clock(6, 999_000)))
}

#[test]
fn a_private_clock_reaches_the_trace_clock_through_snapshots_that_come_later() {
    let trace = with_two_hops().open();
    assert_eq!(
        events(&trace),
        ["0 boot ?/?", "150 absolute ?/?", "1100 delta ?/?", "5100 after the descriptor ?/?"]
    );
    assert_eq!((trace.wall_clock(0), warnings(&trace)), (Some(9_001_000), vec![]));
}

#[test]
fn clocks_that_nothing_links_are_reported() {
    let file = File::default().add(instant(1, 5, "a").uint(58, 3));
    assert_eq!(warnings(&file.open()), []);
    assert_eq!(warnings(&file.add(instant(1, 9, "b")).open()), [("clocks_not_linked", 1)]);
}

pub(super) fn of_a_very_old_writer() -> File {
    let legacy = |phase: u8| proto().uint(2, phase.into());
    let old = |event: Proto| packet(1).with(11, event);
    File::default()
        .add(packet(1).with(43, proto().uint(1, 10).bytes(2, "chrome --type=gpu")))
        .add(packet(1).uint(41, 1).with(44, proto().uint(1, 10).uint(2, 11).uint(6, 1_000)))
        .add(
            old(proto().uint(1, 5).with(6, legacy(b'B').uint(1, 1)))
                .with(12, proto().with(2, interned(1, "draw"))),
        )
        .add(old(proto().uint(16, 1_006).bytes(23, "whole").with(6, legacy(b'X').uint(3, 2))))
        .add(old(proto().uint(1, 10).with(6, legacy(b'E'))))
        .add(old(proto().uint(1, 1).bytes(23, "fetch").with(6, legacy(b'b').uint(6, 7))))
        .add(old(proto().uint(1, 3).bytes(23, "fetch").with(6, legacy(b'e').uint(6, 7).uint(19, 12))))
}

#[test]
fn very_old_writers_give_times_and_threads_in_their_own_way() {
    let trace = of_a_very_old_writer().open();
    assert_eq!(
        slices(&trace),
        ["draw 0+10000 on thread 11", "whole 1000+2000 on thread 11", "fetch 11000+3000 on fetch"]
    );
    assert_eq!(events(&trace)[2..], ["10000 draw/end 10/11", "11000 fetch 10/11", "14000 fetch 10/12"]);
    assert_eq!(trace[trace.process_of(EventId::new(0))].label(), "chrome (10)");
}

#[test]
fn times_near_the_ends_of_the_range_do_not_wrap() {
    let file = File::default().add(instant(1, 1 << 63, "first")).add(instant(1, i64::MAX as u64, "last"));
    let trace = file.add(snapshot(1, clock(1, 1 << 63), clock(6, i64::MAX as u64))).open();
    assert_eq!((trace.span().end, warnings(&trace)), (i64::MAX, vec![("time_out_of_range", 1)]));
}
