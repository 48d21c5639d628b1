//! The forms that `perf script` prints, through the whole reader.

use crate::formats::{LoadOptions, open_bytes};
use crate::support::fuzz::fuzz;
use crate::trace::testing::warnings;
use crate::trace::testing::{exercise, folded_samples, stack_of};
use crate::trace::{EventId, Trace};

const WITH_CALL_GRAPHS: &str = "# captured on: today
Web Content 70/71 [003]    5.000010:     250000 cycles:ppp: \n\
\t    12ab ns::draw(int, char) const+0x1b (/opt/app/libui.so (deleted))
\t      40 [unknown] (/opt/app/app)
\t       0 [unknown] ([unknown])

app 70/70 [000]    5.000020: sched:sched_switch: prev_comm=app prev_pid=70
\tffffffff81000010 schedule+0x10 ([kernel.kallsyms])

";
const FLAT: &str =
    "     kworker/0:1    12     7.000001000:       1000 cpu-clock:  ffff10 worker+0x1 ([kernel.kallsyms])
            dead    13     7.000002000:       1000 cpu-clock:  40 main (/app)
";

fn open(text: &str) -> Trace {
    open_bytes(text.into(), &LoadOptions::default()).unwrap()
}

#[test]
fn samples_and_tracepoints_have_their_frames_however_the_text_was_saved() {
    let windows = format!("\u{feff}{}", WITH_CALL_GRAPHS.replace('\n', "\r\n"));
    for text in [WITH_CALL_GRAPHS, &windows, &WITH_CALL_GRAPHS.replace('\t', "    ")] {
        let (trace, switch) = (open(text), EventId::new(1));
        assert_eq!(folded_samples(&trace), ["0 71 0x0;app+0x40;ns::draw(int, char) const"]);
        assert_eq!(stack_of(&trace, EventId::new(0))[0], "libui.so!ns::draw(int, char) const");
        assert_eq!(stack_of(&trace, switch), ["[kernel.kallsyms]!schedule"]);
        assert_eq!((trace.time(switch), trace[trace.kind_of(switch)].name()), (10_000, "sched_switch"));
        assert_eq!(trace[trace.process_of(switch)].label(), "app (70)");
        assert_eq!(trace[trace.thread_of(EventId::new(0))].label(), "Web Content (71)");
        assert_eq!(warnings(&trace), []);
    }
}

#[test]
fn without_call_graphs_a_sample_has_the_frame_on_its_own_line() {
    assert_eq!(folded_samples(&open(FLAT)), ["0 12 worker", "1000 13 main"]);
}

#[test]
fn only_one_counter_gives_cpu_samples() {
    let line = |time, event, function| format!("app 7 7.00000{time}: 1 {event}: 40 {function} (/app)\n");
    let lines = [
        line(0, "page-faults", "touch"),
        line(1, "cpu_core/cycles/P", "big"),
        line(2, "cpu_atom/cycles/P", "small"),
    ];
    let trace = open(&lines.concat());
    assert_eq!(folded_samples(&trace), ["1000 7 big", "2000 7 small"]);
    assert_eq!(warnings(&trace), [("several_counters", 1)]);
}

#[test]
fn other_lines_and_a_cut_are_counted() {
    let trace = open(&format!("Warning: lost 3 chunks\n{FLAT}app 7 7.1"));
    assert_eq!((trace.len(), warnings(&trace)), (2, vec![("cut_short", 1), ("not_an_event", 2)]));
}

#[test]
fn fuzz_perf_script() {
    fuzz(
        "perf_script",
        &[WITH_CALL_GRAPHS, FLAT],
        &["\n", "\t", ": ", " (", "+0x", "1.5:", "/", "é"],
        |file| {
            if let Ok(trace) = open_bytes(file.to_vec(), &LoadOptions::default()) {
                exercise(&trace);
            }
        },
    );
}
