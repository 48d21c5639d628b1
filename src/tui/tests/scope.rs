//! What the panes make of the scope, of sums and of long names, and where marks go.

use super::*;

fn browser() -> Explorer {
    let mut explorer = Explorer::open(&["async.json"], SMALL);
    explorer.press("L p").write("browser").press("enter");
    explorer
}

#[test]
fn a_picked_process_narrows_every_pane() {
    Explorer::open(&["async.json"], SMALL).press("L u").shows("+ others").shows("measure");
    let mut explorer = browser();
    explorer.lacks("+ others").press("u").shows("zlib").lacks("measure").press("t").lacks("renderer");
    explorer.press("o").shows("+ others").shows("renderer");
}

#[test]
fn a_thread_narrows_every_pane_until_esc() {
    let mut explorer = browser();
    explorer.query("Binder").press("n H X").shows("browser (1) · thread 3");
    assert_eq!(explorer.listed(), 2);
    explorer.press("u").shows("RenderThread").lacks("zlib").press("t").lacks("thread 1");
    explorer.press("esc esc esc").lacks("· thread 3");
}

#[test]
fn providers_obey_the_query_and_the_gantt_hatches_what_it_leaves_out() {
    let mut explorer = Explorer::open(&["fast.etl"], LARGE);
    explorer.press("enter").shows("Example.App").lacks("░");
    explorer.query("EventName Equals ParseXaml").shows("░").lacks("Example.App").shows("10 events");
}

#[test]
fn overlapping_slices_show_the_time_that_they_cover() {
    browser().shows("▸zlib x2").shows("700.0 us  70%").shows("overlapping, sum 1.20 ms");
    browser().press("u").shows("▾ sum").shows("1.20 ms");
}

#[test]
fn a_slice_that_never_ends_says_so() {
    browser()
        .shows(">980.0 us")
        .press("j j")
        .shows("1 never ends")
        .press("u")
        .shows("left out: 1 never ends");
}

#[test]
fn names_that_are_alike_can_be_told_apart() {
    browser().shows("…Binder thr").shows("…RenderThread").press("u").shows("\"Frame \"");
}

#[test]
fn the_summary_keeps_the_column_that_it_is_sorted_by() {
    browser()
        .press("u")
        .lacks("p95")
        .press("l l l l")
        .shows("▾ p95")
        .press("> >")
        .shows("▾ p95")
        .lacks("count");
}

#[test]
fn marks_on_two_edges_measure_the_gap_between_slices() {
    browser().query("Binder").press("n t } . {").shows("range 50.0 us").shows("250.0 us to");
}

#[test]
fn a_mark_goes_exactly_to_a_typed_time() {
    for view in ["", "t"] {
        let mut explorer = browser();
        explorer.press(view).press("@").write("0.71ms").press("enter m @").write("0.9ms").press("enter m");
        explorer.shows("range 190.0 us");
    }
}

#[test]
fn tab_goes_to_the_event_table_where_providers_are_not_shown() {
    Explorer::open(&["fast.etl"], SMALL).press("tab").shows("┏ Events").lacks("Providers");
}

#[test]
fn the_timeline_decides_a_query_for_the_whole_slice() {
    browser().press("t").lacks("░wait").query("Not Payload.lock = a").shows("░wait");
}

#[test]
fn an_instance_s_events_include_ends_that_have_no_name() {
    let mut explorer = browser();
    explorer.press("u").query("SliceName = wait").press("enter X");
    assert_eq!(explorer.shows("2 instances of wait").listed(), 4);
}
