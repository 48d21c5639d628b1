//! The library as its users see it.

use std::io;
use std::path::Path;
use std::time::Duration;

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
    check::<(Slices, Slice, Thread, Sample, Stack, Frame, CriticalPath, Step, ThreadState)>();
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

#[test]
fn several_files_are_one_trace_and_one_that_cannot_be_read_is_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name)
    };
    let slice = |name: &str| format!(r#"[{{"ph":"X","name":"{name}","ts":0,"dur":5,"pid":1,"tid":1}}]"#);
    let files = [file("a.json", &slice("a")), file("b.json", &slice("b")), file("c.json", "no trace")];
    let trace = Trace::open_all(&files).unwrap();
    let slices: Vec<_> = trace.slices().collect();
    assert_eq!(slices.iter().map(Slice::name).collect::<Vec<_>>(), ["a", "b"]);
    assert_ne!(slices[0].begin_event().thread(), slices[1].begin_event().thread());
    assert!(trace.warnings().iter().any(|warning| warning.kind() == "unreadable_trace"));
    assert_eq!(Trace::open_all(&files[..0]).unwrap_err().kind(), ErrorKind::Other);
}

#[test]
fn a_query_gives_the_slices_that_a_loop_would() {
    let trace = demo(1);
    let looped = trace.slices().filter(|it| it.duration() > Some(Duration::from_millis(2)));
    let starts: Vec<_> = looped.map(|slice| slice.start()).collect();
    let matching = trace.query_slices("Duration > 2ms").unwrap();
    assert!(starts.len() > 1 && starts.len() < trace.slices().len());
    assert_eq!(matching.clone().map(|slice| slice.start()).collect::<Vec<_>>(), starts);
    assert!(matching.clone().all(|it| it.end_event().map(|end| end.time() - it.start()) == it.duration()));
    assert_eq!(trace.query_slices("Duration >").unwrap_err().kind(), ErrorKind::Query);
}

#[test]
fn an_event_and_its_sample_have_one_stack() {
    let trace =
        Trace::from_bytes("app 7/8 1.0: 1 cycles:\n\t10 [unknown] (/lib.so)\n\t20 main+0x1 (/app)\n\n");
    let trace = trace.unwrap();
    let (event, sample) = (trace.events().next().unwrap(), trace.samples().next().unwrap());
    let frames: Vec<_> = event.stack().map(|frame| (frame.module(), frame.function())).collect();
    assert_eq!(frames, [(Some("lib.so"), None), (Some("app"), Some("main"))]);
    assert!(event.stack().eq(sample.stack()) && sample.stack().len() == 2);
    assert_eq!((sample.thread(), sample.thread().process().pid()), (event.thread(), Some(7)));
}

#[test]
fn the_steps_of_a_critical_path_fill_its_time() {
    let trace = demo(1);
    let launches = trace.detect(&RegionSet::built_in()).unwrap();
    let launch = launches.likeliest().unwrap();
    let xaml = launch.regions().find(|region| region.name() == "XAML").unwrap();
    let path = xaml.critical_path().unwrap();
    let end = path.steps().try_fold(xaml.start(), |at, it| (it.start() == at).then(|| at + it.duration()));
    assert_eq!((end, path.warnings()), (Some(xaml.end()), vec![]));
    assert!(path.to_string().starts_with("\"XAML\" in Sketchpad.exe"), "{path}");
    assert!(path.steps().any(|step| step.state() == ThreadState::Running && step.slice().is_some()));
    assert!(launch.critical_path().unwrap().steps().count() > path.steps().count());
    let thread = path.steps().last().unwrap().thread();
    assert_eq!(thread.critical_path(xaml.end()..xaml.start()).steps().count(), 0);
    assert!(thread.critical_path(Duration::ZERO..Duration::MAX).steps().count() > 1);
}
