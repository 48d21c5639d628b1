//! The library as its users see it.

use std::io;
use std::path::Path;

use crate::demo::Scenario;
use crate::*;

fn demo(apps: u32) -> Trace {
    Trace::from_bytes(Scenario { apps, ..Scenario::default() }.to_bytes()).unwrap()
}

/// Each `pub` item of a file with its attributes, and the variants and trait impls that go with them.
fn public_items(source: &str) -> String {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
    let (mut items, mut attributes, mut until) = (String::new(), String::new(), None);
    for line in code {
        let item = line.trim_start();
        if item.starts_with("#[") {
            attributes += &format!("{line}\n");
            continue;
        }
        let is_public = item.starts_with("pub ");
        if until.is_none() && (is_public || (line.starts_with("impl") && line.contains(" for "))) {
            let ends: &[char] = match item.split(' ').nth(1) {
                Some("use") => &[';'],
                Some("enum") => &['}'],
                _ => &['{', '}', ';'],
            };
            until = Some(ends);
            items += &attributes;
        }
        if let Some(ends) = until {
            // What a struct wraps is its own affair.
            let shown = if item.starts_with("pub struct") { line.split('(').next().unwrap() } else { line };
            items += &format!("{}\n", shown.trim_end_matches(" {"));
            until = until.filter(|_| !line.ends_with(ends));
        }
        attributes.clear();
    }
    items
}

/// Users depend on every line of the snapshot: add to it, but change or remove nothing.
#[test]
fn public_items_are_pinned() {
    let (root, mut items) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("src"), String::new());
    for file in walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(Result::unwrap) {
        if file.path().extension().is_some_and(|it| it == "rs") {
            let source = std::fs::read_to_string(file.path()).unwrap();
            let mut lines = source.lines().map(str::trim_start);
            if lines.any(|line| line.starts_with("pub ") || line.starts_with("#[macro_export]")) {
                let is_api = file.path().starts_with(root.join("api"));
                let found = public_items(&source);
                items.extend(found.split_inclusive('\n').filter(|line| is_api || !line.starts_with("impl")));
            }
        }
    }
    insta::assert_snapshot!(items);
}

#[test]
fn every_type_can_cross_threads_and_be_debugged() {
    fn check<T: Send + Sync + std::fmt::Debug>() {}
    fn check_value(_: impl Send + Sync) {}
    check::<(Trace, OpenOptions, Warning, Error, ErrorKind, Events, Event, Process, Fields, Value)>();
    check::<(RegionSet, Launches, Launch, Region)>();
    let (trace, set) = (demo(1), RegionSet::built_in());
    let (launches, fields) = (trace.detect(&set).unwrap(), trace.events().next().unwrap().fields());
    check_value((set.warnings(), launches.iter(), launches.likeliest().unwrap().regions()));
    check_value((fields.iter(), fields.iter().next().unwrap().1.members()));
    assert!(format!("{launches:?}").contains("Sketchpad.exe"));
}

#[test]
fn a_query_gives_the_events_that_a_loop_would() {
    let trace = demo(1);
    let matching = trace.query("EventName Equals ParseXaml And Opcode Equals Start").unwrap();
    let looped = trace.events().filter(|it| it.base_name() == "ParseXaml" && it.opcode() == Some(1));
    let times: Vec<_> = looped.map(|event| event.time()).collect();
    assert!(times.len() > 1);
    assert_eq!(matching.clone().map(|event| event.time()).collect::<Vec<_>>(), times);
    assert_eq!(
        (matching.clone().skip(1).count(), matching.clone().nth(1).unwrap().time()),
        (times.len() - 1, times[1])
    );
    assert_eq!(trace.events().last().unwrap().time(), trace.duration());
}

#[test]
fn an_event_has_its_fields() {
    let trace = demo(1);
    let launches = trace.detect(&RegionSet::built_in()).unwrap();
    let app = launches.likeliest().unwrap().process();
    let mut starts =
        trace.query("EventName Equals ProcessStart And Payload.ImageName EndsWith Sketchpad.exe").unwrap();
    let start = starts.next().unwrap();
    assert_eq!((start.provider(), start.id()), ("Microsoft-Windows-Kernel-Process", Some(1)));
    assert_ne!(start.process(), app);
    let fields = start.fields();
    let (name, pid) = fields.iter().next().unwrap();
    assert_eq!((name, pid.as_integer(), pid.as_str()), ("ProcessID", app.pid(), None));
    assert!(fields.get("imagename").unwrap().as_str().unwrap().ends_with(app.name().unwrap()));
}

#[test]
fn each_launch_queries_its_own_regions() {
    let trace = demo(2);
    let launches = trace.detect(&RegionSet::built_in()).unwrap();
    let mut seen = 0;
    for launch in launches.iter() {
        let Some(xaml) = launch.regions().find(|region| region.name() == "XAML") else { continue };
        let events: Vec<_> = launch.query("Region Equals XAML").unwrap().collect();
        assert_eq!((events[0].time(), events.last().unwrap().time()), (xaml.start(), xaml.end()));
        assert!(!xaml.is_marker() && events.iter().all(|event| event.process() == launch.process()));
        seen += 1;
    }
    assert_eq!(seen, 2);
    let by_default = launches.likeliest().unwrap().query("Region Equals XAML").unwrap();
    assert_eq!(trace.query("Region Equals XAML").unwrap().len(), by_default.len());
    let nothing = trace.detect(&RegionSet::load([""; 0]).unwrap()).unwrap();
    assert!(nothing.likeliest().is_none());
}

#[test]
fn errors_have_a_kind_and_a_place() {
    for missing in ["no/such.etl", "-"] {
        assert_eq!(Trace::open(missing).unwrap_err().kind(), ErrorKind::Io(io::ErrorKind::NotFound));
    }
    assert_eq!(Trace::from_bytes("no trace").unwrap_err().kind(), ErrorKind::Trace);
    assert_eq!(RegionSet::load(["no/such.xml"]).unwrap_err().kind(), ErrorKind::Regions);
    let error = demo(1).query("ProviderNam Contains XAML").unwrap_err();
    assert_eq!((error.kind(), error.query_range()), (ErrorKind::Query, Some(0..11)));
}

#[test]
fn damage_is_a_warning() {
    let mut bytes = Scenario::default().to_bytes();
    bytes.truncate(bytes.len() / 2 + 100);
    let trace = Trace::from_bytes(bytes).unwrap();
    assert!(trace.events().len() > 0 && trace.warnings().iter().any(|warning| warning.count() > 0));
}
