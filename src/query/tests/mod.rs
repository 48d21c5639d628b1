//! Tests of the language as a whole, and the trace that most of them ask.

mod completion;
mod errors;
mod meaning;
mod properties;
mod rarely_meant;
mod slices;

use uuid::Uuid;

use super::*;
use crate::support::progress::Progress;
use crate::trace::testing::TestTrace;
use crate::trace::{EventId, Fields, Kind, Value};

const MS: i64 = 1_000_000;

/// Event `n` is at `n` ms.
fn launch() -> Trace {
    let mut lists = Fields::default();
    lists.open_list("sides");
    lists.push("", Value::Int(3));
    lists.push("", Value::Int(9));
    let mut trace = TestTrace::default();
    let level = |level| move |kind: &mut Kind| kind.level = Some(level);
    trace.process(4312, "Notes.exe", None);
    trace.provider("Microsoft-Windows-XAML", Uuid::try_parse("531a35ab-63ce-4bcf-aa98-f88c7a89e455").ok());
    trace.begin(0, "Frame").with(level(4)).with(|kind| kind.id = Some(26));
    trace.begin(MS, "ParseXaml").with(level(5)).field("URI", Value::Text("ms-appx:///MainPage.xaml"));
    trace.end(2 * MS, "ParseXaml").with(level(5)).field("Status", Value::Hex(0));
    trace.end(3 * MS, "Frame").with(level(4)).field("Status", Value::Hex(0x8007_0490));
    trace.process(704, "dwm.exe", None);
    trace.provider("Loader", None).instant(4 * MS, "Load").with(level(2));
    trace.field("Path", Value::Text(r"C:\Program Files (x86)\new\")).field("Size", Value::UInt(u64::MAX));
    trace.instant(5 * MS, "Load").with(level(3));
    trace.field("Path", Value::Text(r"\\host\share\Étude.dll")).field("Size", Value::Text("0x10"));
    trace.instant(6 * MS, "EventId(7)").field("Mode", Value::Labelled(2, "Back"));
    trace.field("odd name", Value::Float32(0.1)).field("sides", lists.get("sides").unwrap());
    trace.begin(7 * MS, "NeverClosed");
    trace.build()
}

fn regions() -> Vec<NamedRegion> {
    let region =
        |name: &str, spans: &[Span], process| NamedRegion { name: name.into(), spans: spans.into(), process };
    vec![
        region("Native Bring-up", &[Span::new(2 * MS, 4 * MS), Span::at(6 * MS)], None),
        region("XAML", &[Span::new(MS, 5 * MS)], Some(ProcessId::new(0))),
        region("Splash", &[], None),
    ]
}

fn selected(query: &Query, trace: &Trace, regions: &[NamedRegion]) -> Vec<usize> {
    let events = query.bind(trace, regions).unwrap().collect(&Progress::default()).unwrap();
    events.iter().map(EventId::index).collect()
}
