//! The scheduler's events, as the kernel prints them and in trace-cmd's shorter form.

use memchr::memrchr;

use super::fields::{self, field, hexadecimal};
use super::form::Form;
use super::line::{Line, leading_number, number};
use crate::import::{SchedEvent, TaskState, WakeEvent};
use crate::trace::{Fields, OsId, Value};

#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub(super) comm: &'a [u8],
    pub(super) tid: i64,
    /// Set only in the short form.
    priority: Option<&'a [u8]>,
    rest: &'a [u8],
}

/// What lies before and after the last `needle`.
#[inline]
fn split_last<'a>(text: &'a [u8], needle: &str) -> Option<(&'a [u8], &'a [u8])> {
    let (needle, mut end) = (needle.as_bytes(), text.len());
    loop {
        end = memrchr(*needle.last()?, &text[..end])?;
        if let Some(before) = text[..=end].strip_suffix(needle) {
            return Some((before, &text[end + 1..]));
        }
    }
}

impl<'a> Task<'a> {
    /// `comm=main pid=7 …`, or `main:7 [120] …`.
    pub(super) fn parse(text: &'a [u8]) -> Option<Self> {
        text.strip_prefix(b"comm=").map_or_else(|| Self::short(text), |text| Self::long(text, " pid="))
    }

    #[inline]
    fn long(text: &'a [u8], pid_key: &str) -> Option<Self> {
        let (comm, rest) = split_last(text, pid_key)?;
        let (tid, rest) = leading_number(rest)?;
        Some(Self { comm, tid, priority: None, rest })
    }

    fn short(text: &'a [u8]) -> Option<Self> {
        let (task, rest) = split_last(text, " [")?;
        let ((comm, tid), (priority, rest)) = (split_last(task, ":")?, split_last(rest, "]")?);
        Some(Self { comm, tid: number(tid)?, priority: Some(priority), rest: rest.trim_ascii() })
    }

    /// `None` in the kernel's form, whose text has its own keys.
    fn push_short(&self, [comm, pid, prio]: [&str; 3], into: &mut Fields) -> Option<()> {
        let priority = self.priority?;
        fields::push(comm, self.comm, into);
        into.push(pid, Value::Int(self.tid));
        fields::push(prio, priority, into);
        Some(())
    }
}

/// The thread that leaves its CPU, and the one that gets it.
pub(super) fn switch(text: &[u8]) -> Option<[Task<'_>; 2]> {
    let Some(text) = text.strip_prefix(b"prev_comm=") else {
        let (prev, next) = split_last(text, " ==> ")?;
        return Some([Task::short(prev)?, Task::short(next)?]);
    };
    let (prev, next) = split_last(text, " next_comm=")?;
    Some([Task::long(prev, " prev_pid=")?, Task::long(next, " next_pid=")?])
}

/// Gives `None`, and pushes nothing, unless the text is in the short form.
pub(super) fn push_short_form(form: Form, text: &[u8], into: &mut Fields) -> Option<()> {
    match form {
        Form::Switch if !text.starts_with(b"prev_comm=") => {
            let [prev, next] = switch(text)?;
            prev.push_short(["prev_comm", "prev_pid", "prev_prio"], into)?;
            fields::push("prev_state", prev.rest, into);
            next.push_short(["next_comm", "next_pid", "next_prio"], into)
        }
        Form::Wake(_) => {
            let task = Task::parse(text)?;
            task.push_short(["comm", "pid", "prio"], into)?;
            if let Some((_, cpu)) = split_last(task.rest, "CPU:") {
                fields::push("target_cpu", cpu, into);
            }
            Some(())
        }
        _ => None,
    }
}

pub(super) fn is_wanted(form: Form) -> bool {
    use Form::{BlockedReason, InterruptEntry, InterruptExit, NewTask, Switch, Wake};
    matches!(form, Switch | Wake(_) | NewTask | BlockedReason | InterruptEntry | InterruptExit)
}

pub(super) fn read(form: Form, line: &Line<'_>) -> Option<SchedEvent> {
    let wake = |event, tid: i64| SchedEvent::Wake {
        event,
        task: OsId::number(tid),
        in_interrupt: line.is_in_interrupt(),
    };
    let pid = || number(field(line.text, "pid")?);
    Some(match form {
        Form::Switch => {
            let [prev, next] = switch(line.text)?;
            let state = if prev.priority.is_some() { prev.rest } else { field(prev.rest, "prev_state")? };
            // `trace-cmd report -R` prints it as a number.
            let bits = if state.starts_with(b"0x") {
                hexadecimal(state)
            } else {
                number(state).map(i64::cast_unsigned)
            };
            let prev_state = bits.map_or_else(|| TaskState::from_letters(state), TaskState::from_bits);
            SchedEvent::Switch { prev: OsId::number(prev.tid), prev_state, next: OsId::number(next.tid) }
        }
        Form::Wake(event) => wake(event, Task::parse(line.text)?.tid),
        Form::NewTask => wake(WakeEvent::NewTask, pid()?),
        Form::BlockedReason if field(line.text, "iowait")? != b"0" => {
            SchedEvent::WaitedForIo(OsId::number(pid()?))
        }
        Form::InterruptEntry => SchedEvent::InterruptEntry,
        Form::InterruptExit => SchedEvent::InterruptExit,
        _ => return None,
    })
}
