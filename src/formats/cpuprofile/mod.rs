//! V8's `.cpuprofile`, from Node.js, Deno and Chrome's DevTools: a tree of frames, and the node of each
//! sample. It has one thread and no ids. Each sample is an event, whose locator is its node's index.

#[cfg(test)]
mod tests;

use foldhash::HashMap;
use serde::Deserialize;

use super::trace_event::v8_frame;
use crate::import::{
    Format, FrameTree, Imported, Importer, LoadError, Loader, Request, Row, Sorter, TraceFile, Writer,
};
use crate::support::text::decode_file;
use crate::support::units::{self, counted};
use crate::trace::{
    Decoder, Diagnostics, EventId, Fields, Kind, KindKey, Nanos, OsId, Part, Source, StacksBuilder,
    TimelineBuilder, Value, WarningKind, WriterId,
};

pub(super) const FORMAT: Format = Format {
    name: "cpuprofile",
    description: "V8 .cpuprofile",
    endings: &[".cpuprofile"],
    how_to_record_stacks: "profile for longer, or lower --cpu-prof-interval",
    sniff,
    loader: Loader::File(load),
};

/// The file is read whole. V8 itself can't write a string of half this length.
const MAX_FILE_LEN: u64 = 2_000_000_000;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Profile {
    nodes: Vec<Node>,
    samples: Vec<u64>,
    /// In microseconds, and sometimes negative.
    time_deltas: Vec<f64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    id: u64,
    call_frame: CallFrame,
    #[serde(default)]
    children: Vec<u64>,
    parent: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct CallFrame {
    function_name: String,
    url: String,
    line_number: Option<i64>,
}

fn sniff(head: &[u8]) -> bool {
    let text = decode_file(head);
    text.trim_start().starts_with('{')
        && ["\"nodes\"", "\"callFrame\""].iter().all(|key| text.contains(key))
        && !["\"ph\"", "\"traceEvents\""].iter().any(|key| text.contains(key))
}

fn load(file: TraceFile, request: &Request<'_>) -> Result<Vec<Imported>, LoadError> {
    if file.input.len() > MAX_FILE_LEN {
        let limit = units::bytes(MAX_FILE_LEN);
        return Err(LoadError::Unreadable(format!("the CPU profile is larger than the limit of {limit}")));
    }
    request.progress.start("reading", 0);
    let mut importer = Importer::default();
    let Profile { nodes, samples, time_deltas } =
        parse(&decode_file(&file.input.head(usize::MAX)?), &importer.diagnostics)?;
    let kind = Kind::sample(&mut importer.catalog, "sample");
    importer.add_kind(KindKey::new(0), kind);

    let indexes: HashMap<u64, u64> = nodes.iter().map(|node| node.id).zip(0..).collect();
    let (mut rows, mut time) = (Vec::new(), 0 as Nanos);
    for (node, delta) in samples.iter().zip(&time_deltas) {
        time = time.saturating_add((delta * 1e3).round() as Nanos);
        let row = |&locator| Row { time, kind: KindKey::new(0), writer: WriterId::new(0), locator };
        rows.extend(indexes.get(node).map(row));
    }
    if rows.len() < samples.len() {
        importer.diagnostics.report(
            WarningKind::SamplesNotRead,
            (samples.len() - rows.len()) as u64,
            0,
            |count| format!("no node or no time delta for {}, left out", counted(count, "sample")),
        );
    }
    let mut sorter = Sorter::default();
    sorter.append(&mut rows)?;
    let writer = Writer::Ids { pid: OsId::Unknown, tid: OsId::Unknown };
    Ok(vec![Imported::new(importer.finish(sorter.finish(), &[writer]), Nodes(nodes))])
}

/// V8 writes the times last. A file that stops among them keeps the samples that have one.
fn parse(text: &str, diagnostics: &Diagnostics) -> Result<Profile, LoadError> {
    serde_json::from_str(text).or_else(|error| {
        if error.is_eof()
            && let Some((whole, _)) = text.rsplit_once(',')
            && let Ok(profile) = serde_json::from_str(&format!("{whole}]}}"))
        {
            let wording = |_| "the file is cut short, so later samples are missing".to_owned();
            diagnostics.report(WarningKind::CutShort, 1, 0, wording);
            return Ok(profile);
        }
        let fault = if error.is_eof() { "cut short" } else { "damaged" };
        Err(LoadError::Unreadable(format!("this is a V8 CPU profile, but it is {fault}: {error}")))
    })
}

struct Nodes(Vec<Node>);

impl Source for Nodes {
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new(NodeDecoder { nodes: &self.0, part })
    }

    fn pair(&self, _: Part<'_>, _: &mut TimelineBuilder<'_>) {}

    fn stacks(&self, part: Part<'_>, into: &mut StacksBuilder<'_>) {
        let mut tree = FrameTree::default();
        for Node { id, call_frame: frame, children, parent } in &self.0 {
            tree.set_frame(*id, v8_frame(&frame.function_name, &frame.url, frame.line_number, into));
            for &child in children {
                tree.set_parent(child, *id);
            }
            if let Some(parent) = *parent {
                tree.set_parent(*id, parent);
            }
        }
        for event in part.event_ids() {
            let stack = tree.stack(&self.0[part.locator(event) as usize].id, into);
            into.set_stack(event, stack);
        }
    }
}

struct NodeDecoder<'a> {
    nodes: &'a [Node],
    part: Part<'a>,
}

impl Decoder for NodeDecoder<'_> {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let frame = &self.nodes[self.part.locator(event) as usize].call_frame;
        into.push("function", Value::Text(&frame.function_name));
        if !frame.url.is_empty() {
            into.push("url", Value::Text(&frame.url));
        }
        if let Some(line @ 0..) = frame.line_number {
            into.push("line", Value::Int(line.saturating_add(1)));
        }
    }
}
