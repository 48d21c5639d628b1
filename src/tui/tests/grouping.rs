//! Counting and summing on the key that groups.

use super::*;
use crate::regions::Mode;

const WRITES: &str = r#"[
{"ph":"i","name":"write","pid":1,"tid":1,"ts":0,"args":{"fd":3,"file":"a.log","IoSize":10}},
{"ph":"i","name":"write","pid":1,"tid":1,"ts":1,"args":{"fd":3,"file":"a.log","IoSize":20}},
{"ph":"i","name":"write","pid":1,"tid":1,"ts":2,"args":{"fd":9,"file":"b.db","IoSize":4096}},
{"ph":"X","name":"frame 1","pid":1,"tid":1,"ts":10,"dur":5},
{"ph":"X","name":"frame 22","pid":1,"tid":1,"ts":20,"dur":7},
{"ph":"X","name":"frame x","pid":1,"tid":1,"ts":30,"dur":1}
]"#;

fn open() -> Explorer {
    Explorer::open_with(&["writes.json"], SMALL, |_, folder| {
        std::fs::write(folder.path().join("writes.json"), WRITES).unwrap()
    })
}

#[track_caller]
fn first_row(explorer: &Explorer) -> String {
    let screen = explorer.screen();
    let row = screen.lines().find(|line| line.starts_with("┃▸")).unwrap_or_else(|| panic!("{screen}"));
    row.trim_matches(['┃', '▸']).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn events_are_summed_by_the_size_that_they_share() {
    let mut explorer = open();
    explorer.query("EventName = write").press("b enter").shows("Events by file · sum of IoSize");
    assert_eq!(first_row(&explorer), "b.db 1 4,096 4,096");
    assert_eq!(first_row(explorer.press("h")), "a.log 2 30 20");
    assert_eq!(explorer.press("enter").listed(), 2);
    explorer.press("esc b").write("add up fd").press("enter").shows("sum of fd");
    assert_eq!(first_row(&explorer), "b.db 1 9 9");
    explorer
        .press("b")
        .write("pattern")
        .press("enter")
        .write(r"\.(.*")
        .press("enter")
        .shows("unclosed group");
    assert_eq!(first_row(explorer.write(")").press("enter")), "db 1 9 9");
}

#[test]
fn the_summary_folds_numbers_and_lists_the_instances_of_all_those_names() {
    let mut explorer = open();
    explorer.press("u b").write("fold numbers").press("enter");
    assert!(first_row(&explorer).starts_with("frame # 2 12"), "{}", explorer.screen());
    explorer.press("enter").shows("2 instances of frame #");
    explorer.press("esc b").write("pattern").press("enter").write("^(fr)").press("enter");
    explorer.press("enter").shows("3 instances of fr");
}

#[test]
fn the_instances_of_a_region_are_listed_by_their_names() {
    let regions = r#"<InstrumentationManifest><Instrumentation><Regions><RegionRoot Guid="{00000000-0000-0000-0000-000000000001}" Name="Web">
        <Region Guid="{00000000-0000-0000-0000-000000000002}" Name="Waiting"><Start><Event Provider="app" Name="wait" Opcode="1"/></Start>
        <Stop><Event Provider="app" Name="wait" Opcode="2"/></Stop></Region></RegionRoot></Regions></Instrumentation></InstrumentationManifest>"#;
    let mut explorer = Explorer::open_with(&["async.json"], SMALL, |settings, folder| {
        let path = folder.path().join("web.xml");
        std::fs::write(&path, regions).unwrap();
        settings.regions = Arc::new(RegionSet::load(&[path], Mode::PerInstance).unwrap());
    });
    explorer.press("b").shows("Instances of Waiting");
    assert_eq!(first_row(&explorer), "at 0.230 ms 180.0 us");
    assert!(explorer.press("Y").copied().contains("--region Waiting --sort duration_ns"));
}
