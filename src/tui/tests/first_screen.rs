//! What a trace opens on, and the way down from the overview.

use super::*;

#[test]
fn a_launch_opens_on_its_gantt_and_the_overview_is_a_key_away() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer.shows("XAML App Launch").shows("enter providers");
    explorer.press("D").shows("Overview: etl").press("esc").shows("XAML App Launch");
    explorer.press("enter D").shows("Overview of XAML").press("esc").shows("Providers in XAML");
}

#[test]
fn a_slice_name_leads_to_its_instances_and_back() {
    let mut explorer = Explorer::open(&["async.json"], SMALL);
    explorer.shows("all processes").shows("▸measure").lacks("region").shows("enter instances");
    explorer.press("enter").shows("1 instance of measure").press("esc esc").shows("▸measure");
}

#[test]
fn a_process_narrows_the_overview_and_back_returns_to_its_row() {
    let mut explorer = Explorer::open(&["async.json"], SMALL);
    explorer.press("l l j").shows("▸renderer (2)").press("enter").lacks("all processes").lacks("zlib");
    assert_eq!(explorer.listed(), 2);
    explorer.press("esc").shows("all processes").shows("▸renderer (2)");
}

#[test]
fn an_event_name_lists_as_many_events_as_its_row_counts() {
    let mut explorer = Explorer::open(&["async.json"], LARGE);
    explorer.press("l l l").shows("▸zlib").press("enter");
    assert_eq!(explorer.listed(), 4);
    explorer.press("u").shows("zlib").lacks("measure").press("esc esc").shows("▸zlib");
    assert_eq!(explorer.listed(), 17);
}

#[test]
fn a_query_that_is_rarely_meant_gets_the_likely_spelling() {
    Explorer::open(&["fast.etl"], SMALL).query("Level = Error Or Warning").shows("warning: ");
    let open =
        |settings: &mut Settings, _: &TempDir| settings.typed_query = Some("Level = Error Or Warning".into());
    Explorer::open_with(&["fast.etl"], SMALL, open).shows("warning: ");
}
