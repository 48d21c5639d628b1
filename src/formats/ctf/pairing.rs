//! Pairs begins with ends: an end closes the innermost open begin of its name on its thread or, for
//! an interrupt, on its CPU. No payload is read.

use foldhash::HashMap;

use super::conventions;
use super::kinds::Class;
use super::source::CtfSource;
use super::tasks::cpu_name;
use super::thread_hint::CpuOrStream;
use crate::trace::{NameId, NestId, OpenSlice, OsId, Part, Role, TimelineBuilder};

pub(super) fn pair(source: &CtfSource, trace: Part<'_>, into: &mut TimelineBuilder<'_>) {
    let mut names: Vec<Option<(NameId, bool)>> = vec![None; source.classes.len()];
    let mut interrupt_tracks: HashMap<CpuOrStream, NestId> = HashMap::default();
    let mut open: HashMap<(NestId, NameId), Vec<OpenSlice>> = HashMap::default();
    let unknown_process = trace.process_at(&OsId::Unknown, 0);
    for event in trace.event_ids() {
        let kind = &trace[trace.kind_of(event)];
        let Some(Class { slice: Some(slice), .. }) = &source.classes[kind.key.index()] else { continue };
        let (name, is_interrupt) = *names[kind.key.index()]
            .get_or_insert_with(|| (into.name(event, slice), conventions::is_interrupt(slice)));
        let nest = match unknown_process.filter(|_| is_interrupt) {
            Some(process) => {
                *interrupt_tracks.entry(source.cpu(trace.locator(event))).or_insert_with_key(|&cpu| {
                    into.track(process, &format!("Interrupts on {}", cpu_name(cpu, &source.streams)))
                })
            }
            None => into.thread(trace.thread_of(event)),
        };
        let stack = open.entry((nest, name)).or_default();
        if kind.role == Role::Begin {
            stack.push(into.begin(event, nest, name));
        } else if let Some(slice) = stack.pop() {
            into.end(slice, event);
        }
    }
}
