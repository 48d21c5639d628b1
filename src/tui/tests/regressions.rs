//! Faults that the explorer once had.

use super::*;
use crate::regions::Mode;

#[test]
fn an_error_of_the_draft_is_not_underlined_in_other_text() {
    Explorer::open(&["fast.etl"], SMALL)
        .press("/")
        .write(" Region Equals zzz")
        .press("home delete")
        .shows("zzz");
}

#[test]
fn another_file_s_regions_do_not_stretch_the_launch() {
    let own = r#"<InstrumentationManifest><Instrumentation><Regions><RegionRoot Name="Own"><Region Name="Compose">
        <Start><Event Provider="Example.Compositor" Name="Compose" Opcode="1"/></Start>
        <Stop><Event Provider="Microsoft-Windows-XAML" Name="Frame" Opcode="2"/></Stop>
        </Region></RegionRoot></Regions></Instrumentation></InstrumentationManifest>"#;
    let mut explorer = Explorer::open_with(&["slow.etl"], LARGE, |settings, folder| {
        settings.region_sources.beside = vec![folder.path().join("own.xml")];
        std::fs::write(&settings.region_sources.beside[0], own).unwrap();
        settings.regions = Arc::new(settings.region_sources.load(Mode::PerInstance).unwrap());
    });
    explorer.shows("Compose").shows("Launch 1.072 s").shows("634.0 ms  59%");
}

#[test]
fn side_by_side_marks_a_damaged_trace() {
    let mut explorer = Explorer::open(&["fast.etl"], LARGE);
    std::fs::write(explorer.path("cut.etl"), &SLOW[..SLOW.len() - 100_000]).unwrap();
    explorer.press("v").write("cut.etl").press("enter tab").shows("2 cut.etl ! ").shows("warning");
}

#[test]
fn instances_follow_the_query_and_an_empty_summary_says_why() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer
        .press("enter u enter")
        .shows("5 instances of ParseXaml")
        .query("Toolbar")
        .shows("1 instance of ParseXaml");
    explorer.press("esc").query("Region Equals zzz").shows("can't be run");
}

#[test]
fn grouping_keeps_the_cursor_on_its_name() {
    Explorer::open(&["fast.etl"], LARGE)
        .press("enter u b")
        .write("uri")
        .press("enter")
        .shows("▸ParseXaml ms-appx");
}

#[test]
fn the_timeline_goes_to_matches_outside_the_drilled_region() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer
        .press("g j enter")
        .query("EventName Equals CreateGraphicsDevice")
        .press("t n")
        .shows("CreateGraphicsDevice 3");
}

#[test]
fn adding_a_value_to_the_query_keeps_the_event() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    let before = explorer.press("enter enter enter j j j j").app.state().unwrap().selected();
    assert_eq!(explorer.press("+").app.state().unwrap().selected(), before);
}

#[test]
fn esc_counts_when_it_arrives_with_the_next_key() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer.press("enter").send(Event::Key(KeyEvent::new(KeyCode::Char('k'), KeyModifiers::ALT)));
    explorer.shows("▸Native Bring-up");
}

#[test]
fn a_sample_leads_to_its_thread_in_the_timeline() {
    let mut explorer = Explorer::open(&["fast.etl"], SMALL);
    explorer
        .query("EventName Contains SampleProfile And ThreadId = 5216")
        .press("n t")
        .shows("▾ Worker")
        .shows("▸     samples");
}
