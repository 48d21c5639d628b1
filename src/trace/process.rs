//! Processes and threads. Each is one instance with a lifetime, since an OS reuses its ids.

use std::fmt;

use serde::{Serialize, Serializer};

use super::{Nanos, ProcessId};

/// A pid or tid as the trace gives it.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum OsId {
    Number(i128),
    /// Chrome JSON allows any word.
    Text(Box<str>),
    #[default]
    Unknown,
}

impl OsId {
    pub(crate) fn number(id: impl Into<i128>) -> Self {
        Self::Number(id.into())
    }
}

impl fmt::Display for OsId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(id) => id.fmt(f),
            Self::Text(id) => f.pad(id),
            Self::Unknown => f.pad("?"),
        }
    }
}

impl Serialize for OsId {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Number(id) => serializer.serialize_i128(*id),
            Self::Text(id) => serializer.serialize_str(id),
            Self::Unknown => serializer.serialize_none(),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Process {
    pub(crate) pid: OsId,
    /// The image name, without its folder.
    pub(crate) name: Option<String>,
    /// What tells it from others of its name, such as svchost's service group.
    pub(crate) tag: Option<String>,
    /// `None` if it was running before the trace began.
    pub(crate) start: Option<Nanos>,
    /// `None` if it did not end within the trace.
    pub(crate) end: Option<Nanos>,
    pub(crate) parent: OsId,
    pub(crate) command_line: Option<String>,
    pub(crate) package: Option<String>,
    /// Lower comes first in the timeline.
    pub(crate) sort_index: i64,
    /// Its threads are a runtime's own, such as goroutines, and can number 100,000.
    pub(crate) has_light_threads: bool,
    /// The heading for a list of its threads, if not "Threads".
    pub(crate) threads_title: Option<&'static str>,
}

impl Process {
    pub(crate) fn new(pid: OsId) -> Self {
        Self { pid, ..Self::default() }
    }

    /// The name and tag, as in `svchost.exe [netsvcs]`.
    pub(crate) fn title(&self) -> String {
        let name =
            self.name.as_deref().unwrap_or(if self.pid == OsId::Unknown { "no process" } else { "unnamed" });
        self.tag.as_ref().map_or_else(|| name.to_owned(), |tag| format!("{name} [{tag}]"))
    }

    /// The title and pid, as in `Notes.exe (4312)`.
    pub(crate) fn label(&self) -> String {
        if self.pid == OsId::Unknown { self.title() } else { format!("{} ({})", self.title(), self.pid) }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Thread {
    pub(crate) process: ProcessId,
    pub(crate) tid: OsId,
    pub(crate) name: Option<String>,
    /// From when it holds its tid. The first holder also answers for all earlier times.
    pub(crate) since: Nanos,
    /// When it exited. Its last context switch can come a little later.
    pub(crate) end: Option<Nanos>,
    /// Lower comes first in the timeline.
    pub(crate) sort_index: i64,
    /// A kernel's stand-in for CPUs that have nothing to do.
    pub(crate) is_idle: bool,
}

impl Thread {
    pub(crate) fn new(process: ProcessId, tid: OsId) -> Self {
        Self { process, tid, name: None, since: 0, end: None, sort_index: 0, is_idle: false }
    }

    pub(crate) fn label(&self) -> String {
        match (&self.name, &self.tid) {
            (None, OsId::Unknown) => "no thread".to_owned(),
            (None, tid) => format!("thread {tid}"),
            (Some(name), OsId::Unknown) => name.clone(),
            (Some(name), tid) => format!("{name} ({tid})"),
        }
    }
}
