//! V8's CPU profiles. A `Profile` event starts one on its thread. `ProfileChunk`s of the same process
//! and id, which another thread logs, add nodes and samples; any member of a chunk may be missing.

use foldhash::HashMap;

use crate::import::FrameTree;
use crate::trace::{Fields, FrameId, Nanos, Part, Sample, StacksBuilder, ThreadId, Value};

const ROOT: &str = "(root)";
/// A `startTime` that is further from its event than this is on another clock.
const SAME_CLOCK: u64 = 1_000_000_000;
/// The names that formats give an event's id in its context.
const ID_FIELDS: [&str; 3] = ["global_id", "local_id", "async_id"];

/// The frame of a `callFrame`, whose module is its script. V8 counts lines from 0.
pub(in crate::formats) fn v8_frame(
    function: &str,
    url: &str,
    line: Option<i64>,
    into: &mut StacksBuilder<'_>,
) -> Option<FrameId> {
    let path = url.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let script =
        if path.starts_with("node:") { path } else { path.rsplit(['/', '\\']).next().unwrap_or(path) };
    match (function, line) {
        (ROOT, _) => None,
        ("", Some(line @ 0..)) if !script.is_empty() => {
            Some(into.named_frame(script, &format!("(anonymous {script}:{})", line.saturating_add(1))))
        }
        ("", _) => Some(into.named_frame(script, "(anonymous)")),
        _ => Some(into.named_frame(script, function)),
    }
}

struct Profile {
    thread: ThreadId,
    /// Of the latest sample.
    time: Nanos,
    tree: FrameTree<i128>,
    samples: Vec<(Nanos, i128)>,
}

pub(in crate::formats) fn add_v8_profiles(part: Part<'_>, into: &mut StacksBuilder<'_>) {
    let is_wanted = |name: &str| matches!(name, "Profile" | "ProfileChunk");
    let first_kind = part.kinds().next().map_or(0, |(id, _)| id.index());
    let wanted: Vec<bool> = part.kinds().map(|(_, kind)| is_wanted(kind.name())).collect();
    if !wanted.contains(&true) {
        return;
    }
    let (mut decoder, mut fields) = (part.decoder(), Fields::default());
    let (mut profiles, mut latest) = (Vec::new(), HashMap::default());
    for event in part.event_ids().filter(|&event| wanted[part.kind_of(event).index() - first_kind]) {
        fields.clear();
        decoder.context(event, &mut fields);
        let Some(id) = ID_FIELDS.iter().find_map(|name| fields.get(name)) else { continue };
        let key = (part.process_of(event), id.to_string());
        fields.clear();
        decoder.fields(event, &mut fields);
        if part[part.kind_of(event)].name() == "Profile" || !latest.contains_key(&key) {
            let stated = fields.get("data.startTime").and_then(nanos).map(|own| part.trace_time(own));
            let time = stated
                .filter(|time| time.abs_diff(part.time(event)) < SAME_CLOCK)
                .unwrap_or(part.time(event));
            latest.insert(key.clone(), profiles.len());
            let (tree, samples) = Default::default();
            profiles.push(Profile { thread: part.thread_of(event), time, tree, samples });
        }
        profiles[latest[&key]].add_chunk(&fields, into);
    }
    for Profile { thread, mut tree, samples, .. } in profiles {
        for (time, node) in samples {
            let stack = tree.stack(&node, into);
            into.add_sample(Sample { time: time.max(0), thread, stack, event: None });
        }
    }
}

impl Profile {
    fn add_chunk(&mut self, chunk: &Fields, into: &mut StacksBuilder<'_>) {
        for node in items(chunk.get("data.cpuProfile.nodes")) {
            let Some(id) = member(node, "id").and_then(Value::as_integer) else { continue };
            let of_frame = |name| member(member(node, "callFrame")?, name);
            let text = |name| of_frame(name).and_then(Value::as_text).unwrap_or_default();
            let line = of_frame("lineNumber").and_then(Value::as_integer).map(|line| line as i64);
            self.tree.set_frame(id, v8_frame(text("functionName"), text("url"), line, into));
            if let Some(parent) = member(node, "parent").and_then(Value::as_integer) {
                self.tree.set_parent(id, parent);
            }
            for child in items(member(node, "children")).filter_map(Value::as_integer) {
                self.tree.set_parent(child, id);
            }
        }
        let mut deltas = items(chunk.get("data.timeDeltas"));
        for node in items(chunk.get("data.cpuProfile.samples")) {
            self.time = self.time.saturating_add(deltas.next().and_then(nanos).unwrap_or(0));
            self.samples.extend(node.as_integer().map(|node| (self.time, node)));
        }
    }
}

fn nanos(micros: Value<'_>) -> Option<Nanos> {
    match micros.as_integer() {
        Some(micros) => (micros * 1000).try_into().ok(),
        None => micros.as_float().map(|micros| (micros * 1e3) as Nanos),
    }
}

fn member<'a>(object: Value<'a>, name: &str) -> Option<Value<'a>> {
    object.members()?.find(|field| field.name == name).map(|field| field.value)
}

fn items(list: Option<Value<'_>>) -> impl Iterator<Item = Value<'_>> {
    list.and_then(Value::members).into_iter().flatten().map(|item| item.value)
}
