//! Defaults, errors and warnings of the loader.

use std::fs;

use crate::regions::testing::*;
use crate::regions::{DefinitionId, Mode, RegionKind, RegionSet, Rules};
use crate::support::color::Rgb;
use crate::support::fuzz::fuzz;
use crate::trace::testing::TestTrace;
use crate::trace::{ProcessId, Value};

const FIRST: DefinitionId = DefinitionId::new(0);

fn error(regions: &str) -> String {
    try_load(&document(regions), Mode::PerInstance).unwrap_err().to_string()
}

fn warnings(regions: &str) -> Vec<String> {
    load(regions).files()[0].warnings.clone()
}

#[test]
fn the_built_in_files_load_without_warnings() {
    let set = RegionSet::built_in();
    let titles: Vec<_> = set.files().iter().map(|file| file.title.as_str()).collect();
    assert_eq!(
        titles,
        ["XAML App Launch", ".NET", "Android", "Chromium", "Node.js", "clang", "Bazel", "Windows I/O"]
    );
    assert!(set.clone().link().unwrap().files().iter().all(|file| file.warnings.is_empty()));
    let core = set.definitions().filter(|(_, it)| it.is_core).count();
    assert_eq!((core, RegionSet::reference().definitions().len()), (13, 11));
}

#[test]
fn metadata_is_read_and_has_defaults() {
    let metadata = "<Metadata><kind> phase </kind><Color>#102030</Color><ProcessDependent>True</ProcessDependent>\
        <ThresholdPercentage>2.5</ThresholdPercentage><SpecialProviders>A; B;</SpecialProviders></Metadata>";
    let full = &load(&between("P", "a", "b", metadata))[FIRST];
    assert_eq!((full.kind, full.color, full.process_dependent), (RegionKind::Phase, Rgb(16, 32, 48), true));
    assert_eq!((full.threshold_percent, full.special_providers.join("+")), (2.5, "A+B".to_owned()));
    let bare = &load(&between("P", "a", "b", "<Metadata><Track>1</Track></Metadata>"))[FIRST];
    assert_eq!((bare.kind, bare.rules, bare.threshold_percent), (RegionKind::Marker, Rules::Launch, 5.0));
    assert_eq!(bare.color.to_string(), "#607d8b");
}

#[test]
fn the_reference_reads_every_region_under_the_launch_rules() {
    let by_guid = format!("<Event Provider='{{{}}}'/>", guid(1));
    let text = document(&region("P", &by_guid, &by_guid, ""));
    let read = |mode| try_load(&text, mode).map(|set| (set[FIRST].rules, set[FIRST].kind)).unwrap();
    assert_eq!(read(Mode::PerInstance), (Rules::Wpa, RegionKind::Phase));
    assert_eq!(read(Mode::Reference), (Rules::Launch, RegionKind::Marker));
    let container = document(&region("Group", "", "", &region("P", &by_guid, "", "")));
    assert!(try_load(&container, Mode::Reference).unwrap_err().to_string().contains("no <Start>"));
}

#[test]
fn an_error_names_file_line_and_region() {
    let no_value = format!("\n{}\n<PayloadIdentifier FieldName='f'/>", event("a"));
    assert_eq!(
        error(&region("Boot", &no_value, "", "")),
        "t.xml, line 3, region \"Boot\": <PayloadIdentifier> has no FieldValue"
    );
    for (regions, cause) in [
        ("<Region/>".to_owned(), "has no Name"),
        (region("R", " ", "", ""), "<Start> has no <Event>"),
        (region("R", "<Event Id='1'/>", "", ""), "has no Provider"),
        (region("R", "<Event Provider='p' Id='one'/>", "", ""), "Id \"one\" is not"),
        (region("R", "", &event("a"), ""), "no <Start>"),
        (region("R", &event("a"), "", "<Metadata><Kind>Phase</Kind></Metadata>"), "needs a <Stop>"),
        (region("R", "<Duration Provider='p' Duration='d'/>", "", ""), "at the other end"),
        (
            between("R", "a", "b", &"<Filter><Event Provider='p' Type='In'/></Filter>".repeat(101)),
            "limit of 100",
        ),
    ] {
        assert!(error(&regions).contains(cause), "{}", error(&regions));
    }
    assert!(try_load("<html/>", Mode::PerInstance).unwrap_err().to_string().contains("the root is <html>"));
}

#[test]
fn a_mistyped_guid_does_not_pass_for_a_name() {
    let loads = |provider: &str| {
        try_load(
            &document(&region("R", &format!("<Event Provider='{provider}'/>"), "", "")),
            Mode::PerInstance,
        )
        .is_ok()
    };
    for good in [
        " {531A35AB-63CE-4BCF-AA98-F88C7A89E455} ",
        "v8",
        "cc",
        "disabled-by-default-v8.gc",
        "Microsoft-Windows-Win32k",
    ] {
        assert!(loads(good), "{good}");
    }
    for bad in [
        "531a35ab-63ce-4bcf-aa98-f88c7a89e45",
        "531a35ab-63ce-4bcf-aa98-f88c7a89e4S5",
        "{xaml}",
        "not-a-guid}",
        "",
    ] {
        assert!(!loads(bad), "{bad}");
    }
}

#[test]
fn what_has_no_effect_is_a_warning_with_its_line() {
    let rest = "\n<Match><Event TargetPID='true'/></Match>\n<Nameing/>\n<Metadata><Color>red</Color><Own/></Metadata>";
    assert_eq!(
        warnings(&between("R", "a", "b", rest)),
        [
            "t.xml, line 2, region \"R\": TargetPID on <Event> is not supported and is ignored",
            "t.xml, line 3, region \"R\": <Nameing> in <Region> is not supported and is ignored; did you mean Naming?",
            "t.xml, line 4, region \"R\": Color \"red\" is not #RRGGBB; the default is used",
        ]
    );
    let launch = between("R", "a", "b", "<Match/><Metadata><Kind>Phase</Kind></Metadata>");
    assert!(warnings(&launch)[0].ends_with("<Match> has no effect under the launch rules"));
}

#[test]
fn an_unusable_pattern_skips_its_region_alone() {
    let test = "<PayloadIdentifier FieldName='f' FieldValue='(?=x)' FieldValueRelationship='RegEx'/>";
    let regions = region("Bad", &(event("a") + test), "", "") + &region("Good", &event("a"), "", "");
    assert!(warnings(&regions)[0].ends_with("the region is skipped"));
    let mut trace = instants("a");
    trace.field("f", Value::Text("(?=x)"));
    assert_eq!(found(trace, &regions), ["100: Good 0-0"]);
}

#[test]
fn an_unknown_reference_warns_and_a_circle_fails() {
    let after = |name, other| region(name, &format!("<Region RegionGuid='{}'/>", guid(other)), "", "");
    assert!(warnings(&after("A", 2))[0].contains("no loaded file has region"));
    let cycle = after("Waits", 1) + &with_guid(1, &after("A", 2)) + &with_guid(2, &after("B", 1));
    assert!(error(&cycle).contains("region \"A\": it depends on itself"));
}

#[test]
fn a_folder_gives_its_files_in_order_and_they_may_refer_to_each_other() {
    let folder = tempfile::tempdir().unwrap();
    let load = || RegionSet::load(&[folder.path().to_owned()], Mode::PerInstance);
    assert!(load().unwrap_err().to_string().ends_with("the folder has no .xml file"));
    let after = region("After", &format!("<Region RegionGuid='{}'/>", guid(1)), &event("c"), "");
    let nested = region("Group", "", "", &with_guid(1, &between("First", "a", "b", "")));
    for (name, text) in [("b.XML", document(&nested)), ("a.xml", document(&after)), ("c.txt", String::new())]
    {
        fs::write(folder.path().join(name), text).unwrap();
    }
    let set = load().unwrap();
    let read: Vec<_> =
        set.definitions().map(|(_, it)| (it.file, it.parent.map(DefinitionId::index))).collect();
    assert_eq!(read, [(0, None), (1, None), (1, Some(1))]);
    assert_eq!(
        summary(&instants("a b c").build(), &set, Mode::PerInstance),
        ["100: Group 0-1, First 0-1, After 1-2"]
    );
}

#[test]
fn fuzz_region_files() {
    let other = format!("<Region RegionGuid='{}' Type='InPost'/>", guid(1));
    let pattern = "<PayloadIdentifier FieldName='app' FieldValue='t.*' FieldValueRelationship='RegEx'/>";
    let relations = "<Match><Event TID='true'><Payload FieldName='app' FieldValueRegEx='(t)'/></Event><Parent PID='true'/>\
        <SelfNest/></Match><Naming><PayloadBased NameField='n' Type='PID'/><PrependParentName/></Naming>";
    let duration = "<Duration Provider='Test' Name='b' Duration='n' Multiplier='1000'/>";
    let samples = [
        with_guid(1, &between("P", "a", "c", &region("C", &(event("a") + pattern), &event("b"), relations)))
            + &region("G", "", "", &region("F", &other, &event("c"), &format!("<Filter>{other}</Filter>"))),
        region("D", duration, &event("b"), "")
            + &region("E", &event("a"), duration, "")
            + &between("S", "x", "x", ""),
        between(
            "K",
            "a",
            "b",
            "<Match LatestStart='true' OrLastEvent='true'/><Owner FieldName='app' FieldValueRegEx='(t.*)'/>\
             <Lookup><Until><Event Provider='Test' NameRegEx='[bc]'/></Until><Payload FieldName='n'/></Lookup>\
             <Filter><Event Provider='Test' Name='a' Type='FirstAfter'/></Filter>",
        ),
        launch_region("L", &naming_event("a"), &event("Frame"), &["XamlEndHeuristic", "ProcessDependentEnd"]),
    ];
    let mut trace = instants("a");
    for (time, name) in (1..).zip(["a", "b", "b", "c", "a"]) {
        trace.instant(time, name).field("app", Value::Text("test")).field("n", Value::UInt(100));
    }
    trace.begin(7, "Frame").end(8, "Frame").complete(9, "x", i64::MAX);
    let (trace, process) = (trace.build(), ProcessId::new(0));
    let words = [
        &other,
        pattern,
        relations,
        duration,
        "${ProcessName}",
        "<Region Name='R'/>",
        "<Slice Provider='Test'/>",
    ];
    // Only the regions are mutated, or few inputs would get past the XML parser.
    fuzz("regions", &samples, &words, |bytes| {
        let Ok(set) = try_load(&document(&String::from_utf8_lossy(bytes)), Mode::PerInstance) else { return };
        for mode in [Mode::PerInstance, Mode::Reference] {
            let found = launches(&trace, &set, mode).pop().map(|launch| launch.regions).unwrap_or_default();
            assert!(found.iter().all(|region| (0..=region.span.end).contains(&region.span.start)));
            assert!(explained(&trace, &set, mode, process, &found).len() >= set.definitions().len());
        }
    });
}

#[test]
fn the_node_file_gives_each_thread_its_phases() {
    let set = try_load(include_str!("../../../regions/Node.regions.xml"), Mode::PerInstance).unwrap();
    assert!(set.files()[0].warnings.is_empty());
    let mut trace = TestTrace::default();
    trace.provider("node,node.bootstrap", None);
    for (time, name) in
        [(0, "nodeStart"), (0, "nodeStart"), (1, "v8Start"), (1, "v8Start"), (2, "environment")]
    {
        trace.instant(time, name);
    }
    trace.instant(9, "bootstrapComplete");
    trace.on(ProcessId::new(0), 2).instant(3, "environment").instant(4, "bootstrapComplete");
    trace.provider("v8", None).complete(5, "V8.GCScavenger", 2);
    let expected = "100: Platform start 0-1, V8 start 1-2, Bootstrap 2-9, Bootstrap 3-4, Minor GC 5-7";
    assert_eq!(summary(&trace.build(), &set, Mode::PerInstance), [expected]);
}
