//! What one event tells of who wrote it and whom it is about. Few are distinct, so loading keeps
//! each once, and `tasks` makes sense of them when all events are in time order.

use std::hash::{Hash, Hasher};

use super::conventions::Purpose;
use super::cursor::{Cursor, text_len};
use super::machine::Machine;
use super::model::Special;

/// Linux keeps 15 bytes of a thread's name, and Zephyr 19.
const NAME_LEN: usize = 32;

/// Padded with zeros, so that reading one allocates nothing.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct ShortName([u8; NAME_LEN]);

impl ShortName {
    #[inline]
    fn new(text: &[u8]) -> Self {
        let mut name = Self::default();
        // Linux's names, cut at their first zero without a branch for each byte.
        if let Ok(word) = text.try_into().map(u128::from_le_bytes) {
            const ONES: u128 = u128::MAX / 255;
            let zeros = word.wrapping_sub(ONES) & !word & ONES << 7;
            name.0[..16].copy_from_slice(&(word & (zeros ^ zeros.wrapping_sub(1))).to_le_bytes());
        } else {
            name.0
                .iter_mut()
                .zip(text)
                .take_while(|(_, byte)| **byte != 0)
                .for_each(|(to, from)| *to = *from);
        }
        name
    }

    pub(super) fn text(&self) -> Option<String> {
        (self.0[0] != 0).then(|| String::from_utf8_lossy(&self.0[..text_len(&self.0, 1)]).into_owned())
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Task {
    pub(super) pid: Option<u64>,
    pub(super) tid: Option<u64>,
    pub(super) name: ShortName,
}

/// What runs one thread at a time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum CpuOrStream {
    Cpu(u64),
    Stream(usize),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct ThreadHint {
    pub(super) cpu: CpuOrStream,
    pub(super) purpose: Purpose,
    pub(super) writer: Task,
    pub(super) subject: Task,
    pub(super) subject_parent: Option<u64>,
}

impl Hash for ThreadHint {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        for task in [&self.writer, &self.subject] {
            state.write_u64(task.tid.unwrap_or(0));
            state.write_u64(task.pid.unwrap_or(0));
            task.name.0.as_chunks().0.iter().for_each(|&half| state.write_u128(u128::from_ne_bytes(half)));
        }
        (self.cpu, self.subject_parent).hash(state);
    }
}

impl ThreadHint {
    /// For an event that names no thread. `pid` is that of the whole trace, if it has one.
    pub(super) fn bare(machine: &Machine, stream: usize, pid: Option<u64>) -> Self {
        Self {
            cpu: machine.get(Special::Cpu).map_or(CpuOrStream::Stream(stream), CpuOrStream::Cpu),
            purpose: Purpose::None,
            writer: Task { pid, ..Task::default() },
            subject: Task::default(),
            subject_parent: None,
        }
    }

    /// For the event that `machine` has just read at `at`.
    #[inline]
    pub(super) fn read(
        machine: &Machine,
        at: &Cursor<'_>,
        purpose: Purpose,
        stream: usize,
        pid: Option<u64>,
    ) -> Self {
        let text = |special| machine.get_bytes(special, at).unwrap_or_default();
        let mut hint = Self::bare(machine, stream, pid);
        hint.writer = Task {
            pid: machine.get(Special::Pid).or(pid),
            tid: machine.get(Special::Tid),
            name: ShortName::new(text(Special::ThreadName)),
        };
        if !matches!(purpose, Purpose::None | Purpose::Wake) {
            let mut name = text(Special::SubjectName);
            if purpose == Purpose::Exec {
                name = &name[memchr::memrchr(b'/', name).map_or(0, |slash| slash + 1)..];
            }
            let (pid, tid) = (machine.get(Special::SubjectPid), machine.get(Special::SubjectTid));
            hint.purpose = purpose;
            hint.subject = Task { pid, tid, name: ShortName::new(name) };
            hint.subject_parent = machine.get(Special::SubjectParent);
        }
        hint
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_ends_at_its_first_zero_in_a_field_of_any_length() {
        for len in 0..=16 {
            let mut field = *b"kworker/\x01\x80\xff:1-ev";
            field.get_mut(len).into_iter().for_each(|byte| *byte = 0);
            let expected = [&field[..len], &[0; NAME_LEN][len..]].concat();
            assert_eq!(ShortName::new(&field).0[..], expected);
            assert_eq!(ShortName::new(&[&field[..], b"\0more"].concat()).0[..], expected);
        }
    }
}
