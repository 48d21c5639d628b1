//! Short ways to write region files and to read what they detect.

use std::path::Path;

use super::{Explanation, Launch, Mode, Region, RegionError, RegionSet, detect, explain};
use crate::analysis::launches::Launches;
use crate::support::progress::Progress;
use crate::trace::testing::TestTrace;
use crate::trace::{EventId, Nanos, ProcessId, Trace};

/// Wraps `regions` so that its first line is line 1 of the file.
pub(super) fn document(regions: &str) -> String {
    format!(
        "<InstrumentationManifest><Instrumentation><Regions><RegionRoot Name='Tests'>{regions}\
         </RegionRoot></Regions></Instrumentation></InstrumentationManifest>"
    )
}

pub(super) fn try_load(text: &str, mode: Mode) -> Result<RegionSet, RegionError> {
    RegionSet::parse(text, Some(Path::new("t.xml")), mode)?.link()
}

pub(super) fn load(regions: &str) -> RegionSet {
    try_load(&document(regions), Mode::PerInstance).unwrap()
}

pub(super) fn guid(number: u8) -> String {
    format!("00000000-0000-0000-0000-{number:012}")
}

/// An event of `TestTrace`'s default provider.
pub(super) fn event(name: &str) -> String {
    format!("<Event Provider='Test' Name='{name}'/>")
}

/// An event whose field `app` names the process.
pub(super) fn naming_event(name: &str) -> String {
    format!("{}<PayloadIdentifier FieldName='app' FieldValue='${{ProcessName}}'/>", event(name))
}

/// A region with whichever ends are not empty, and with `rest` inside it.
pub(super) fn region(name: &str, start: &str, stop: &str, rest: &str) -> String {
    let end =
        |tag, inner: &str| if inner.is_empty() { String::new() } else { format!("<{tag}>{inner}</{tag}>") };
    format!("<Region Name='{name}'>{}{}{rest}</Region>", end("Start", start), end("Stop", stop))
}

/// From the event `a` to the event `b`, under WPA's rules.
pub(super) fn between(name: &str, a: &str, b: &str, rest: &str) -> String {
    region(name, &event(a), &event(b), rest)
}

pub(super) fn with_guid(number: u8, region: &str) -> String {
    region.replacen("<Region ", &format!("<Region Guid='{}' ", guid(number)), 1)
}

/// A region under the launch rules, with some flags set.
pub(super) fn launch_region(name: &str, start: &str, stop: &str, flags: &[&str]) -> String {
    let kind = if stop.is_empty() { "Marker" } else { "Phase" };
    let flags: String = flags.iter().map(|flag| format!("<{flag}>true</{flag}>")).collect();
    region(name, start, stop, &format!("<Metadata><Kind>{kind}</Kind>{flags}</Metadata>"))
}

/// A trace of instants at times 0, 1, 2 and so on.
pub(super) fn instants(names: &str) -> TestTrace {
    let mut trace = TestTrace::default();
    for (time, name) in (0..).zip(names.split(' ')) {
        trace.instant(time, name);
    }
    trace
}

pub(super) fn announce(trace: &mut TestTrace, event: usize, process: ProcessId) {
    trace.parts.announcements.insert(EventId::new(event), process);
}

pub(super) fn exit(trace: &mut TestTrace, process: ProcessId, time: Nanos) {
    trace.parts.catalog[process].end = Some(time);
}

pub(super) fn set_package(trace: &mut TestTrace, process: ProcessId, package: Option<&str>) {
    trace.parts.catalog[process].package = package.map(str::to_owned);
}

pub(super) fn detected(trace: &Trace, set: RegionSet) -> Launches {
    Launches::detect(trace, set.into(), Mode::PerInstance, &Progress::default()).unwrap()
}

pub(super) fn launches(trace: &Trace, set: &RegionSet, mode: Mode) -> Vec<Launch> {
    detect(trace, set, mode, &Progress::default()).unwrap().launches
}

pub(super) fn explained(
    trace: &Trace,
    set: &RegionSet,
    mode: Mode,
    process: ProcessId,
    found: &[Region],
) -> Vec<Explanation> {
    explain(trace, set, mode, [(process, found)], &Progress::default()).unwrap().concat()
}

/// One line per process, as in `100: Boot 0-4, Load[a.txt] 1-2`.
pub(super) fn summary(trace: &Trace, set: &RegionSet, mode: Mode) -> Vec<String> {
    let line = |launch: &Launch| {
        let regions = launch.regions.iter().map(|region| {
            let label = region.label.as_ref().map(|label| format!("[{label}]")).unwrap_or_default();
            format!("{}{label} {}-{}", set[region.definition].name, region.span.start, region.span.end)
        });
        format!("{}: {}", trace[launch.process].pid, regions.collect::<Vec<_>>().join(", "))
    };
    launches(trace, set, mode).iter().map(line).collect()
}

pub(super) fn found(trace: TestTrace, regions: &str) -> Vec<String> {
    summary(&trace.build(), &load(regions), Mode::PerInstance)
}
