//! What names mean. CTF itself knows no threads and no slices: LTTng, perf, Zephyr and barectf's
//! users say these things by what they call their events and fields.

use super::model::{Dialect, Name, Scope, Special};

/// What an event tells about threads.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Purpose {
    #[default]
    None,
    Switch,
    SwitchIn,
    SwitchOut,
    Wake,
    Fork,
    Exec,
    Exit,
    DescribeThread,
    NameProcess,
}

/// Special fields, each with its names, of which the first that is there counts.
type Table = &'static [(Special, &'static [&'static str])];

const TSDL_PACKET_HEADER: Table = &[
    (Special::Magic, &["magic"]),
    (Special::Uuid, &["uuid"]),
    (Special::StreamClass, &["stream_id"]),
    (Special::Stream, &["stream_instance_id"]),
];
const TSDL_PACKET_CONTEXT: Table = &[
    (Special::Clock, &["timestamp_begin"]),
    (Special::EndClock, &["timestamp_end"]),
    (Special::ContentSize, &["content_size"]),
    (Special::PacketSize, &["packet_size"]),
    (Special::Sequence, &["packet_seq_num"]),
    (Special::Discarded, &["events_discarded"]),
];
const TSDL_EVENT_HEADER: Table = &[(Special::EventClass, &["id"]), (Special::Clock, &["timestamp"])];
const CPU: Table = &[(Special::Cpu, &["cpu_id"])];
const WRITER: Table = &[
    (Special::Pid, &["pid", "vpid"]),
    (Special::Tid, &["tid", "vtid", "thread_id", "pthread_id"]),
    (Special::ThreadName, &["procname", "thread_name"]),
];
const PERF_WRITER: Table = &[(Special::Pid, &["perf_pid"]), (Special::Tid, &["perf_tid"])];

impl Purpose {
    pub(super) fn of(event: &str) -> Self {
        match event.strip_prefix("sched:").unwrap_or(event) {
            "sched_switch" => Self::Switch,
            "thread_switched_in" => Self::SwitchIn,
            "thread_switched_out" => Self::SwitchOut,
            "sched_waking" | "sched_wakeup" | "sched_wakeup_new" => Self::Wake,
            "sched_process_fork" => Self::Fork,
            "sched_process_exec" => Self::Exec,
            "sched_process_exit" => Self::Exit,
            "lttng_statedump_process_state" | "thread_create" | "thread_name_set" => Self::DescribeThread,
            "lttng_ust_statedump:procname" => Self::NameProcess,
            _ => Self::None,
        }
    }

    pub(super) fn is_scheduling(self) -> bool {
        matches!(self, Self::Switch | Self::SwitchIn | Self::SwitchOut | Self::Wake)
    }

    /// perf keeps the kernel's own field names, in which a `pid` is a thread's id.
    fn fields(self) -> Table {
        match self {
            Self::None => &[],
            Self::Switch => &[
                (Special::Tid, &["prev_tid", "prev_pid"]),
                (Special::ThreadName, &["prev_comm"]),
                (Special::State, &["prev_state"]),
                (Special::SubjectTid, &["next_tid", "next_pid"]),
                (Special::SubjectName, &["next_comm"]),
            ],
            Self::SwitchIn | Self::SwitchOut => {
                &[(Special::Tid, &["thread_id"]), (Special::ThreadName, &["name"])]
            }
            Self::Wake => &[(Special::SubjectTid, &["tid", "pid"])],
            Self::Fork => &[
                (Special::Tid, &["parent_tid", "parent_pid"]),
                (Special::Pid, &["parent_pid"]),
                (Special::ThreadName, &["parent_comm"]),
                (Special::SubjectTid, &["child_tid", "child_pid"]),
                (Special::SubjectPid, &["child_pid"]),
                (Special::SubjectName, &["child_comm"]),
            ],
            Self::Exec => &[(Special::Tid, &["tid", "pid"]), (Special::SubjectName, &["filename"])],
            Self::Exit => &[(Special::Tid, &["tid", "pid"]), (Special::ThreadName, &["comm"])],
            Self::DescribeThread => &[
                (Special::SubjectTid, &["tid", "thread_id"]),
                (Special::SubjectPid, &["pid"]),
                (Special::SubjectParent, &["ppid"]),
                (Special::SubjectName, &["name"]),
            ],
            Self::NameProcess => &[(Special::SubjectName, &["procname"])],
        }
    }
}

/// What each top-level field of a scope is, going by `names`.
pub(super) fn specials(scope: Scope, dialect: Dialect, purpose: Purpose, names: &[Name]) -> Vec<Special> {
    let tables: &[Table] = match (scope, dialect) {
        (Scope::PacketHeader, Dialect::Tsdl) => &[TSDL_PACKET_HEADER],
        (Scope::PacketContext, Dialect::Tsdl) => &[TSDL_PACKET_CONTEXT, CPU],
        (Scope::EventHeader, Dialect::Tsdl) => &[TSDL_EVENT_HEADER],
        (Scope::PacketHeader | Scope::EventHeader, Dialect::Json) => &[],
        (Scope::PacketContext, Dialect::Json) => &[CPU],
        (Scope::CommonContext | Scope::SpecificContext, _) => &[WRITER, CPU],
        (Scope::Payload, _) => &[purpose.fields(), PERF_WRITER],
    };
    let mut specials = vec![Special::None; names.len()];
    for (special, candidates) in tables.iter().copied().flatten() {
        let found = candidates.iter().find_map(|wanted| names.iter().position(|name| **name == **wanted));
        if let Some(index) = found.filter(|&index| specials[index] == Special::None) {
            specials[index] = *special;
        }
    }
    specials
}

/// What a field within a field is. LTTng's event headers keep the id and the time in a variant.
pub(super) fn nested_special(scope: Scope, dialect: Dialect, name: &str) -> Special {
    let found = TSDL_EVENT_HEADER.iter().find(|(_, names)| names.contains(&name));
    found.filter(|_| (scope, dialect) == (Scope::EventHeader, Dialect::Tsdl)).map_or(Special::None, |it| it.0)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Edge {
    Begin,
    End,
}

/// The slice that an event of this name would begin or end: the name without the word that says so.
pub(super) fn edge(event: &str) -> Option<(Edge, String)> {
    if event == "isr_exit_to_scheduler" {
        return Some((Edge::End, "isr".to_owned()));
    }
    let (provider, name) = event.split_at(event.rfind(':').map_or(0, |colon| colon + 1));
    let mut words: Vec<&str> = name.split('_').collect();
    let edge_at = |index: usize| match words[index] {
        "entry" | "enter" | "begin" | "before" => Some((index, Edge::Begin)),
        "exit" | "return" | "end" | "after" => Some((index, Edge::End)),
        _ => None,
    };
    // A system call may have such a word in its own name, as `syscall_entry_exit` does.
    let of_syscall = words.iter().position(|&word| word == "syscall").filter(|at| at + 1 < words.len());
    let (index, edge) =
        of_syscall.and_then(|at| edge_at(at + 1)).or_else(|| (0..words.len()).rev().find_map(edge_at))?;
    words.remove(index);
    let slice = format!("{provider}{}", words.join("_"));
    let slice = slice.trim_end_matches(['_', ':']);
    (!slice.is_empty()).then(|| (edge, slice.to_owned()))
}

/// An interrupt belongs to its CPU, and not to the thread that it happens to stop.
pub(super) fn is_interrupt(slice: &str) -> bool {
    matches!(slice, "isr" | "softirq")
        || ["irq_", "irq:", "x86_irq_vectors_"].iter().any(|it| slice.starts_with(it))
}

/// An index into `LEVEL_NAMES`.
pub(super) fn level(log_level: u64) -> u8 {
    match log_level {
        0..=2 => 1,
        3 => 2,
        4 => 3,
        5 | 6 => 4,
        _ => 5,
    }
}
