//! The critical path, the flame graph, and the timeline's states, CPUs and samples.

use super::*;

/// `main` waits for `server`, which waits for a timer.
pub(super) const CHAIN: &str = "# tracer: nop
<idle>-0 (-----) [000] d..2 10.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=main next_pid=10 next_prio=120
<idle>-0 (-----) [001] d..2 10.000000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=server next_pid=20 next_prio=120
server-20 (   20) [001] d..2 10.001000: sched_switch: prev_comm=server prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=swapper/1 next_pid=0 next_prio=120
main-10 (   10) [000] ...1 10.002000: tracing_mark_write: B|10|request
main-10 (   10) [000] ...1 10.010000: tracing_mark_write: B|10|call
main-10 (   10) [000] d..3 10.011000: sched_waking: comm=server pid=20 prio=120 target_cpu=001
main-10 (   10) [000] d..2 10.012000: sched_switch: prev_comm=main prev_pid=10 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
<idle>-0 (-----) [001] d..2 10.016000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=server next_pid=20 next_prio=120
server-20 (   20) [001] ...1 10.020000: tracing_mark_write: B|20|nap
server-20 (   20) [001] d..2 10.022000: sched_switch: prev_comm=server prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=swapper/1 next_pid=0 next_prio=120
<idle>-0 (-----) [001] d.h3 10.072000: sched_waking: comm=server pid=20 prio=120 target_cpu=001
<idle>-0 (-----) [001] d..2 10.073000: sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=server next_pid=20 next_prio=120
server-20 (   20) [001] ...1 10.074000: tracing_mark_write: E|20
server-20 (   20) [001] d..3 10.085000: sched_waking: comm=main pid=10 prio=120 target_cpu=000
<idle>-0 (-----) [000] d..2 10.087000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=main next_pid=10 next_prio=120
server-20 (   20) [001] d..2 10.088000: sched_switch: prev_comm=server prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=swapper/1 next_pid=0 next_prio=120
main-10 (   10) [000] ...1 10.090000: tracing_mark_write: E|10
main-10 (   10) [000] ...1 10.091000: tracing_mark_write: B|10|reply
main-10 (   10) [000] ...1 10.099000: tracing_mark_write: E|10
main-10 (   10) [000] ...1 10.102000: tracing_mark_write: E|10
main-10 (   10) [000] d..2 10.104000: sched_switch: prev_comm=main prev_pid=10 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
";

/// Ten samples. `hash` is called by both `parse` and `render`.
pub(super) const PROFILE: &str = r#"{"nodes":[
{"id":1,"callFrame":{"functionName":"(root)","url":""},"children":[2]},
{"id":2,"callFrame":{"functionName":"main","url":"app.js"},"children":[3,5]},
{"id":3,"callFrame":{"functionName":"parse","url":"app.js"},"children":[4]},
{"id":4,"callFrame":{"functionName":"hash","url":"lib.js"}},
{"id":5,"callFrame":{"functionName":"render","url":"app.js"},"children":[6,7]},
{"id":6,"callFrame":{"functionName":"hash","url":"lib.js"}},
{"id":7,"callFrame":{"functionName":"paint\u001b[2J","url":"lib.js"}}],
"startTime":0,"endTime":11000,"samples":[3,3,4,4,4,4,6,7,7,2],
"timeDeltas":[1000,1000,1000,1000,1000,1000,1000,1000,1000,1000]}"#;

/// From `perf script`: a sample, and a tracepoint twice.
pub(super) const READS: &str = "app 7 [000] 1.000000: 1000 cpu-clock:
\t1010 spin (/bin/app)
\t1000 main (/bin/app)

app 7 [000] 1.001000: syscalls:sys_enter_read: fd: 3
\t1020 load (/bin/app)
\t1000 main (/bin/app)

app 7 [000] 1.002000: syscalls:sys_enter_read: fd: 3
\t1020 load (/bin/app)
\t1000 main (/bin/app)
";

fn cursor_line(explorer: &Explorer) -> String {
    explorer.screen().lines().find(|line| line.starts_with("┃▸")).unwrap().to_owned()
}

#[test]
fn why_opens_on_the_largest_part_and_enter_goes_to_it_and_esc_back() {
    let mut explorer = Explorer::open(&["chain.txt"], LARGE);
    explorer.press("K").shows("took 100.0 ms; the largest part, 50.0 ms (50%), was server (20)");
    let line = cursor_line(&explorer);
    assert!(line.contains("waiting nap") && line.contains("50.0 ms"), "{line}");
    explorer
        .press("enter")
        .shows("Timeline")
        .shows("server (20) · waiting · 50.0 ms")
        .shows("an interrupt or a timer");
    assert_eq!(cursor_line(explorer.press("esc")), line);
    assert!(explorer.press("y").copied().starts_with("\"request\" in main (10) took 100.0 ms"));
}

#[test]
fn why_is_of_the_selected_slice_or_the_marked_range() {
    let mut explorer = Explorer::open(&["chain.txt"], LARGE);
    explorer.press("t j K").shows("\"call\" in main (10) took 80.0 ms");
    Explorer::open(&["chain.txt"], LARGE)
        .press("t j m . m K")
        .shows("from 10.000 ms to 99.000 ms took 89.0 ms");
}

#[test]
fn the_flow_keys_go_from_a_wait_to_its_waker_and_back() {
    let mut explorer = Explorer::open(&["chain.txt"], LARGE);
    explorer.press("t [").shows("main (10) · waiting · 73.0 ms").shows("Woken by       server (20)");
    explorer.press("[").shows("server (20) · running · 15.0 ms");
    explorer.press("[").shows("server (20) · waiting · 50.0 ms");
    explorer.press("[").shows("an interrupt or a timer ended this wait");
    explorer.press("] ]").shows("main (10) · waiting · 73.0 ms");
    explorer.press("]").shows("request · 100.0 ms");
    // With nothing to retrace, it goes to the wait that this slice ends.
    explorer.press("]").shows("server (20) · waiting · 10.0 ms");
}

#[test]
fn enter_on_a_cpu_goes_to_the_thread_that_had_it() {
    let mut explorer = Explorer::open(&["chain.txt"], LARGE);
    explorer.press("t g j j");
    assert!(cursor_line(&explorer).contains("CPU 1"));
    explorer.press("enter").shows("server (20) · running");
    assert!(cursor_line(&explorer).contains("state"));
}

#[test]
fn enter_zooms_into_a_frame_and_esc_out() {
    let mut explorer = Explorer::open(&["app.cpuprofile"], SMALL);
    explorer.press("U").shows("10 samples").shows("▏parse").shows("▏render");
    explorer.press("j l enter").lacks("▏parse").shows("render · 3 (30.0%)");
    explorer.press("j").shows(r"paint\x1b[2J · 2 (20.0%)");
    explorer.press("esc").shows("▏parse").shows("▶render");
    explorer.press("esc").lacks("Flame graph");
}

#[test]
fn callers_are_one_key_away_and_lead_on() {
    let mut explorer = Explorer::open(&["app.cpuprofile"], SMALL);
    explorer.press("U G I").shows("around hash");
    let words = cursor_line(&explorer).split_whitespace().collect::<Vec<_>>().join(" ");
    assert_eq!(words, "┃▸caller 4 40.0% 4 40.0% parse ┃");
    explorer.press("j enter").shows("around render").press("esc").shows("around hash");
}

#[test]
fn a_query_that_names_functions_picks_them_out() {
    for (query, title) in [("hash", "10 samples · 50.0% under a match"), ("Stack = hash", "5 samples")] {
        let mut explorer = Explorer::open(&["app.cpuprofile"], SMALL);
        explorer.press("U").query(query).shows(title).shows("▏parse░").lacks("▏hash░");
        explorer.press("n").shows("▶hash");
    }
}

#[test]
fn the_flame_graph_is_of_the_region_under_the_cursor_until_widened() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer.press("k U").shows("Flame graph of Native Bring-up").shows(" samples");
    explorer.press("M").shows(" in slices").press("Z").shows("Flame graph of the whole trace");
    explorer.press("K").shows("\"Native Bring-up\" in Sketchpad.exe");
}

#[test]
fn the_demo_has_a_wait_for_another_process_that_reads_a_file() {
    let mut explorer = Explorer::open(&["fast.etl"], LARGE);
    explorer
        .press("k K")
        .shows("MsMpEng.exe: Scan worker 1")
        .shows("waiting disk read of Microsoft.UI.Xaml.dll");
}

#[test]
fn the_flame_graph_weighs_the_events_of_a_query_that_matches_no_sample() {
    let mut explorer = Explorer::open(&["reads.txt"], SMALL);
    explorer
        .press("U")
        .shows("1 sample")
        .query("EventName Contains read")
        .shows("2 events")
        .shows("load")
        .lacks("spin");
}

#[test]
fn a_trace_without_stacks_says_how_to_record_them() {
    Explorer::open(&["web.json"], LARGE).press("U").shows("The trace has no call stacks; ").shows("▏描画");
}

#[test]
fn the_timeline_shows_samples_and_the_detail_pane_their_frames() {
    let mut explorer = Explorer::open(&["app.cpuprofile"], LARGE);
    explorer.press("t G");
    let line = cursor_line(&explorer);
    assert_eq!(line.matches([':', '▶']).count(), 10, "{line}");
    explorer.press("@").write("3ms").press("enter").shows("lib.js!hash").shows("app.js!parse");
}

/// Gives no names until it is told to.
struct SlowSymbols(std::sync::Mutex<Receiver<()>>);

impl crate::trace::Symbolizer for SlowSymbols {
    fn name_frames(&self, trace: &crate::trace::Trace) -> crate::trace::FrameNames {
        self.0.lock().unwrap().recv().unwrap();
        crate::trace::FrameNames::new(trace.stacks(), |id, _| vec![format!("named{}", id.index())])
    }
}

#[test]
fn keys_work_while_names_are_read() {
    use crate::analysis::launches::Launches;
    use crate::tui::actions::{Action, View};
    use crate::tui::tab::Tab;

    let (mut test, (release, released), (waker, wakes)) =
        (crate::trace::testing::TestTrace::default(), mpsc::channel(), mpsc::channel());
    test.sample(0, "main;parse").sample(1, "main;render");
    let trace = test.build();
    trace.set_symbolizer(SlowSymbols(released.into()));
    let regions = Arc::new(RegionSet::built_in());
    let launches =
        Launches::detect(&trace, regions, crate::regions::Mode::PerInstance, &Default::default()).unwrap();
    let jobs = Jobs::new(move || waker.send(()).unwrap_or_default());
    let process = launches.default_process(&trace).unwrap();
    let mut tab = Tab::new(crate::tui::state::TabState::new(
        trace.into(),
        launches.into(),
        (process, crate::tui::actions::View::LAUNCH),
        jobs,
    ));
    let wait_until = |tab: &mut Tab, is_there: &dyn Fn(&str) -> bool| loop {
        tab.update(ratatui::layout::Rect::new(0, 0, 80, 22), &Query::default());
        let name = tab.read_focused(|pane, cx| pane.field_value(cx)).map(|it| it.value).unwrap_or_default();
        if !tab.is_loading() && is_there(&name) {
            break;
        }
        wakes.recv_timeout(Duration::from_secs(60)).unwrap();
    };
    wait_until(&mut tab, &|_| true);
    tab.act(Action::Show(View::FLAME));
    wait_until(&mut tab, &|name| name == "main");
    tab.act(Action::Down);
    wait_until(&mut tab, &|name| name == "parse");
    release.send(()).unwrap();
    wait_until(&mut tab, &|name| name != "parse");
    tab.act(Action::Last);
    wait_until(&mut tab, &|name| name.starts_with("named"));
}

#[test]
fn why_is_of_the_overviews_row_once_one_is_picked_and_a_delay_names_who_ran_instead() {
    const PREEMPTED: &str = "# tracer: nop
 <idle>-0 [000] d..2 1.000000: sched_switch: prev_comm=swapper/0 prev_pid=0 prev_prio=120 prev_state=R ==> next_comm=main next_pid=10 next_prio=120
 main-10 [000] d..2 1.010000: sched_switch: prev_comm=main prev_pid=10 prev_prio=120 prev_state=R ==> next_comm=hog next_pid=20 next_prio=120
 hog-20 [000] d..2 1.040000: sched_switch: prev_comm=hog prev_pid=20 prev_prio=120 prev_state=S ==> next_comm=main next_pid=10 next_prio=120
 main-10 [000] d..2 1.045000: sched_switch: prev_comm=main prev_pid=10 prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120
";
    let write = |_: &mut Settings, folder: &TempDir| {
        std::fs::write(folder.path().join("hog.txt"), PREEMPTED).unwrap()
    };
    let mut explorer = Explorer::open_with(&["hog.txt"], LARGE, write);
    explorer.press("l K").shows("main (10) from 10.000 ms to 40.000 ms took 30.0 ms");
    explorer.press("esc enter").shows("Ran instead").shows("hog (20), 30.0 ms");
}

#[test]
fn back_returns_to_the_view_whose_selection_was_explained() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer.press("t K enter esc esc").shows("Timeline").press("esc").shows("XAML App Launch");
    explorer.press("u U esc").shows("Slices that start");
}
