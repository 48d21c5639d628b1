//! An excerpt's CPU samples and call stacks, and the forms that Chrome JSON and Perfetto have for them.
//! Frames are written by function, so that an export needs no symbols.

use std::collections::BTreeSet;
use std::io::{self, Write};

use foldhash::HashMap;
use serde_json::json;

use super::excerpt::Excerpt;
use super::perfetto_packet::{self as packet, add_packet};
use crate::support::interner::Interner;
use crate::support::protobuf::Message;
use crate::trace::{Nanos, OsId, Sample, Span, StackId, ThreadId};

/// A stack's number in every export. Perfetto's start at 1.
pub(super) fn id(stack: StackId) -> i64 {
    stack.index() as i64 + 1
}

pub(super) fn samples<'a>(excerpt: &'a Excerpt<'_>) -> impl Iterator<Item = Sample> + Send + 'a {
    let all = excerpt.trace.stacks().samples(excerpt.trace, Span::new(0, Nanos::MAX));
    let of_events = all.filter(|sample| sample.event.is_some_and(|event| excerpt.events.contains(event)));
    of_events.chain(excerpt.other_samples.iter().copied())
}

/// By stack, whether an event or a sample has it.
fn in_use(excerpt: &Excerpt<'_>) -> Vec<bool> {
    let stacks = excerpt.trace.stacks();
    let mut is_used = vec![false; stacks.stacks().len()];
    if !is_used.is_empty() {
        let of_events =
            excerpt.events.iter().chain(excerpt.chosen.iter()).map(|event| stacks.of_event(event));
        for stack in of_events.chain(excerpt.other_samples.iter().map(|sample| sample.stack)).flatten() {
            is_used[stack.index()] = true;
        }
    }
    is_used
}

fn listed(is_used: &[bool]) -> Vec<StackId> {
    (0..is_used.len()).filter(|&at| is_used[at]).map(StackId::new).collect()
}

/// The stacks in use and all that call them, callers first.
pub(super) fn with_callers(excerpt: &Excerpt<'_>) -> Vec<StackId> {
    add_callers(excerpt, in_use(excerpt))
}

fn add_callers(excerpt: &Excerpt<'_>, mut is_used: Vec<bool>) -> Vec<StackId> {
    for at in (0..is_used.len()).rev() {
        if let Some(parent) = excerpt.trace.stacks()[StackId::new(at)].parent {
            is_used[parent.index()] |= is_used[at];
        }
    }
    listed(&is_used)
}

/// The members `stackFrames` and `samples`, each after a comma. `pids` are by process.
pub(super) fn write_json(excerpt: &Excerpt<'_>, pids: &[OsId], out: &mut dyn Write) -> io::Result<()> {
    let (trace, used) = (excerpt.trace, with_callers(excerpt));
    if used.is_empty() {
        return Ok(());
    }
    let separator = |at: usize| if at == 0 { "\n" } else { ",\n" };
    out.write_all(br#","stackFrames":{"#)?;
    for (at, &stack) in used.iter().enumerate() {
        let function = trace.frame_names().of_frame(trace.stacks()[stack].frame);
        let mut frame =
            json!({ "name": function.name, "category": function.module.as_deref().unwrap_or_default() });
        if let Some(parent) = trace.stacks()[stack].parent {
            frame["parent"] = id(parent).to_string().into();
        }
        write!(out, "{}\"{}\":{frame}", separator(at), id(stack))?;
    }
    out.write_all(b"\n},\"samples\":[")?;
    for (at, (sample, stack)) in samples(excerpt).filter_map(|it| Some((it, it.stack?))).enumerate() {
        let (thread, time) = (&trace[sample.thread], sample.time);
        write!(
            out,
            r#"{}{{"name":"sample","weight":1,"ts":{}.{:03}"#,
            separator(at),
            time / 1000,
            time % 1000
        )?;
        for (key, id) in [("pid", &pids[thread.process.index()]), ("tid", &thread.tid)] {
            if *id != OsId::Unknown {
                write!(out, r#","{key}":{}"#, serde_json::to_string(id)?)?;
            }
        }
        write!(out, r#","sf":{}}}"#, id(stack))?;
    }
    out.write_all(b"\n]")
}

// The field numbers of Perfetto's messages.
/// `InternedData` and its entries.
mod interned {
    pub(super) const FUNCTION_NAME: u32 = 5;
    pub(super) const FRAME: u32 = 6;
    pub(super) const CALLSTACK: u32 = 7;
    pub(super) const PATH_PART: u32 = 17;
    pub(super) const MAPPING: u32 = 19;
    pub(super) const IID: u32 = 1;
    pub(super) const TEXT: u32 = 2;
    pub(super) const FRAME_NAME_ID: u32 = 2;
    pub(super) const FRAME_MAPPING_ID: u32 = 3;
    pub(super) const CALLSTACK_FRAME_ID: u32 = 2;
    pub(super) const MAPPING_PATH_PART_ID: u32 = 7;
}
mod perf_sample {
    pub(super) const PID: u32 = 2;
    pub(super) const TID: u32 = 3;
    pub(super) const CALLSTACK_IID: u32 = 4;
}

/// Interns the stacks in use, in a packet for each entry so that none is too long.
pub(super) fn intern(excerpt: &Excerpt<'_>, out: &mut Message) {
    let is_used = in_use(excerpt);
    let used = listed(&is_used);
    if used.is_empty() {
        return;
    }
    add_packet(out, |packet| _ = packet.uint(packet::SEQUENCE_FLAGS, packet::STATE_CLEARED));
    let mut entry = |table: u32, index: usize, fill: &dyn Fn(&mut Message)| {
        add_packet(out, |packet| {
            packet.message(packet::INTERNED_DATA, |data| {
                data.message(table, |entry| fill(entry.uint(interned::IID, index as u64 + 1)));
            });
        });
    };
    let (stacks, names) = (excerpt.trace.stacks(), excerpt.trace.frame_names());
    let functions: BTreeSet<_> =
        add_callers(excerpt, is_used).into_iter().map(|it| names.function_of(stacks[it].frame)).collect();
    let mut modules = Interner::default();
    for function in functions {
        let (index, known) = (function.index(), modules.values().len());
        let path = names[function].module.as_deref().unwrap_or_default();
        let module = modules.intern(path);
        if module == known {
            entry(interned::PATH_PART, module, &|it| _ = it.string(interned::TEXT, path));
            entry(interned::MAPPING, module, &|it| {
                _ = it.uint(interned::MAPPING_PATH_PART_ID, module as u64 + 1)
            });
        }
        entry(interned::FUNCTION_NAME, index, &|it| _ = it.string(interned::TEXT, &names[function].name));
        entry(interned::FRAME, index, &|it| {
            it.uint(interned::FRAME_NAME_ID, index as u64 + 1)
                .uint(interned::FRAME_MAPPING_ID, module as u64 + 1);
        });
    }
    for stack in used {
        let frames: Vec<_> = stacks.walk(Some(stack)).collect();
        entry(interned::CALLSTACK, stack.index(), &|it| {
            for &frame in frames.iter().rev() {
                it.uint(interned::CALLSTACK_FRAME_ID, names.function_of(frame).index() as u64 + 1);
            }
        });
    }
}

/// `ids` has the pid and tid of every thread of the excerpt.
pub(super) fn write_perf_samples(
    excerpt: &Excerpt<'_>,
    ids: &HashMap<ThreadId, [i64; 2]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let mut buffer = Message::default();
    for Sample { time, thread, stack, .. } in samples(excerpt) {
        let ([pid, tid], Some(stack)) = (ids[&thread], stack) else { continue };
        add_packet(&mut buffer, |packet| {
            packet.int(packet::TIMESTAMP, time).message(packet::PERF_SAMPLE, |sample| {
                sample
                    .int(perf_sample::PID, pid)
                    .int(perf_sample::TID, tid)
                    .int(perf_sample::CALLSTACK_IID, id(stack));
            });
        });
        out.write_all(buffer.as_bytes())?;
        buffer.clear();
    }
    Ok(())
}
