//! Makes slices and counters. An end whose begin came before the trace makes no slice.

use foldhash::HashMap;

use super::events;
use super::source::GoSource;
use crate::trace::{NameId, OpenSlice, Part, Role, ThreadId, TimelineBuilder};

/// What a begin and its end have in common.
#[derive(PartialEq, Eq, Hash)]
enum Key {
    Goroutine(ThreadId, NameId),
    Task(u64),
    Collection,
    /// By M.
    Sweep(u64),
}

pub(super) fn pair(source: &GoSource, part: Part<'_>, into: &mut TimelineBuilder<'_>) {
    let mut reader = source.reader(part);
    let mut open: HashMap<Key, Vec<OpenSlice>> = HashMap::default();
    for event in part.event_ids() {
        let of = source.type_of(part, event);
        if !matches!(of.role, Role::Begin | Role::End | Role::Counter) {
            continue;
        }
        let (thread, process) = (part.thread_of(event), part.process_of(event));
        let key = match of.id {
            events::HEAP_ALLOC | events::HEAP_GOAL | events::PROCS_CHANGE => {
                let name = match of.id {
                    events::HEAP_ALLOC => "heap (bytes)",
                    events::HEAP_GOAL => "heap goal (bytes)",
                    _ => "GOMAXPROCS",
                };
                if let Some(read) = reader.event(event) {
                    into.counter(event, process, name, read.args[0] as f64);
                }
                continue;
            }
            events::TASK_BEGIN | events::TASK_END => {
                let Some(read) = reader.event(event) else { continue };
                Key::Task(read.args[0])
            }
            events::GC_BEGIN | events::GC_END => Key::Collection,
            events::SWEEP_BEGIN | events::SWEEP_END => Key::Sweep(source.batch_of(part, event).m),
            _ => Key::Goroutine(thread, into.name_of(event)),
        };
        if of.role == Role::End {
            let slice = match key {
                Key::Task(_) => open.remove(&key).and_then(|mut slices| slices.pop()),
                _ => open.get_mut(&key).and_then(Vec::pop),
            };
            if let Some(slice) = slice {
                into.end(slice, event);
            }
            continue;
        }
        // Tasks and collections can end on another goroutine, so each name has a track of its own.
        let nest = if matches!(key, Key::Task(_) | Key::Collection) {
            let track = into.track(process, part[part.kind_of(event)].base_name());
            into.beside(track)
        } else {
            into.thread(thread)
        };
        let name = into.name_of(event);
        open.entry(key).or_default().push(into.begin(event, nest, name));
    }
}
