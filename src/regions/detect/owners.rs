//! Whose launch an event is part of, when its writer does not tell: a click or a process start is
//! logged by another process. Of the instances that could be meant, the one that starts nearest is.
//!
//! Instances of one name partition the time axis once, so that no later step
//! compares every event with every process.

use std::cell::OnceCell;
use std::hash::Hash;

use foldhash::HashMap;

use super::packages::Packages;
use crate::regions::{Mode, payload};
use crate::trace::{Nanos, OsId, Process, ProcessId, Span, Trace};

/// Linux keeps this much of a name, and Android gives it the end of the package's.
const TASK_NAME_LENGTH: usize = 15;

/// Process instances that have something in common.
pub(super) struct Group<K> {
    pub(super) key: K,
    pub(super) members: Vec<ProcessId>,
    /// For every time, the member that started within the trace and is nearest: the last time that
    /// each holds, in order.
    nearest: Vec<(Nanos, ProcessId)>,
}

impl<K> Group<K> {
    pub(super) fn nearest(&self, time: Nanos) -> Option<ProcessId> {
        Some(self.nearest.get(self.nearest.partition_point(|&(until, _)| until < time))?.1)
    }
}

pub(super) struct Groups<K> {
    pub(super) groups: Vec<Group<K>>,
    pub(super) of_process: Vec<usize>,
    numbers: HashMap<K, usize>,
}

impl<K: Clone + Eq + Hash> Groups<K> {
    pub(super) fn new(trace: &Trace, key_of: impl Fn(ProcessId, &Process) -> K) -> Self {
        let (mut groups, mut numbers) = (Vec::new(), HashMap::default());
        let of_process = trace.catalog().processes().map(|(id, process)| {
            let number = *numbers.entry(key_of(id, process)).or_insert_with_key(|key: &K| {
                groups.push(Group { key: key.clone(), members: Vec::new(), nearest: Vec::new() });
                groups.len() - 1
            });
            groups[number].members.push(id);
            number
        });
        let of_process = of_process.collect();
        groups.iter_mut().for_each(|group| group.nearest = partition_time(trace, &group.members));
        Self { groups, of_process, numbers }
    }

    fn get(&self, key: &K) -> Option<&Group<K>> {
        Some(&self.groups[*self.numbers.get(key)?])
    }

    pub(super) fn of(&self, process: ProcessId) -> &Group<K> {
        &self.groups[self.of_process[process.index()]]
    }
}

/// An image name in lower case. A process with none is like no other.
type Image = Result<String, ProcessId>;

/// Each table is made when it is first needed; most traces need none.
pub(super) struct Owners<'a> {
    pub(super) trace: &'a Trace,
    pub(super) mode: Mode,
    by_pid: OnceCell<Groups<OsId>>,
    by_token: OnceCell<Groups<String>>,
    by_image: OnceCell<Groups<Image>>,
    shares: OnceCell<Vec<Vec<Span>>>,
    packages: OnceCell<Packages>,
    active_spans: OnceCell<Vec<Option<Span>>>,
}

impl<'a> Owners<'a> {
    pub(super) fn new(trace: &'a Trace, mode: Mode) -> Self {
        let (by_pid, by_token, by_image, shares, packages, active_spans) = Default::default();
        Self { trace, mode, by_pid, by_token, by_image, shares, packages, active_spans }
    }

    pub(super) fn by_pid(&self) -> &Groups<OsId> {
        self.by_pid.get_or_init(|| Groups::new(self.trace, |_, process| process.pid.clone()))
    }

    /// The instance that a pid in a payload most likely means.
    pub(super) fn holder_of(&self, pid: &OsId, time: Nanos) -> Option<ProcessId> {
        let group = self.by_pid().get(pid)?;
        let older = group.members.first().copied().filter(|&first| self.trace[first].start.is_none());
        older.filter(|&older| !self.has_exited(older, time)).or(group.nearest(time)).or(older)
    }

    /// By what `${ProcessName}` stands for, which is empty for a process with no name.
    pub(super) fn by_token(&self) -> &Groups<String> {
        let token = |_, process: &Process| process.name.as_deref().map(payload::token).unwrap_or_default();
        self.by_token.get_or_init(|| Groups::new(self.trace, token))
    }

    /// An instance keeps what it writes from the other instances of its program.
    pub(super) fn is_same_program(&self, a: ProcessId, b: ProcessId) -> bool {
        let of_process = &self.by_image().of_process;
        of_process[a.index()] == of_process[b.index()]
    }

    /// For each of these writers, the index of the next that is another program, or their number.
    pub(super) fn next_programs(&self, writers: &[ProcessId]) -> Vec<usize> {
        let mut next = Vec::with_capacity(writers.len());
        for run in writers.chunk_by(|&a, &b| self.is_same_program(a, b)) {
            let end = next.len() + run.len();
            next.resize(end, end);
        }
        next
    }

    pub(super) fn packages(&self) -> &Packages {
        self.packages.get_or_init(|| Packages::new(self.trace))
    }

    /// From the first event of a process to its last.
    pub(super) fn active_span(&self, process: ProcessId) -> Option<Span> {
        let all = self.active_spans.get_or_init(|| {
            let mut spans = vec![None; self.trace.catalog().processes().len()];
            for (&time, &thread) in self.trace.events().times.iter().zip(&self.trace.events().threads) {
                spans[self.trace[thread].process.index()].get_or_insert(Span::at(time)).end = time;
            }
            spans
        });
        all[process.index()]
    }

    /// The instance of that name that is active for most of `span`, or else nearest to it.
    pub(super) fn named(&self, name: &str, span: Span) -> Option<ProcessId> {
        let (name, by_image) = (name.to_lowercase(), self.by_image());
        let cut = name.get(name.len().saturating_sub(TASK_NAME_LENGTH)..).unwrap_or_default().to_owned();
        let group = [name, cut].into_iter().find_map(|name| by_image.get(&Ok(name)))?;
        let overlap = |active: Span| active.end.min(span.end) - active.start.max(span.start);
        group.members.iter().copied().max_by_key(|&it| self.active_span(it).map(overlap))
    }

    /// Whether no other instance of its program has a claim to any time.
    pub(super) fn shares_with_none(&self, process: ProcessId) -> bool {
        let length = |span: &Span| i128::from(span.duration()) + 1;
        self.share(process).iter().map(length).sum::<i128>() > Nanos::MAX.into()
    }

    /// The times at which an event that names no process belongs to this one, of all with its image.
    pub(super) fn share(&self, process: ProcessId) -> &[Span] {
        &self.shares.get_or_init(|| self.all_shares())[process.index()]
    }

    /// Among instances that did not write an event at `time`, the lowest of these owns it.
    pub(super) fn ownership_rank(&self, process: ProcessId, time: Nanos) -> impl Ord + use<> {
        let Process { start, .. } = self.trace[process];
        let distance = start.map_or(u64::MAX, |start| start.abs_diff(time));
        (self.has_exited(process, time), distance, start, process)
    }

    pub(super) fn has_exited(&self, process: ProcessId, time: Nanos) -> bool {
        lifetime(&self.trace[process]).end < time
    }

    fn by_image(&self) -> &Groups<Image> {
        let image = |id, process: &Process| process.name.as_deref().map(str::to_lowercase).ok_or(id);
        self.by_image.get_or_init(|| Groups::new(self.trace, image))
    }

    fn all_shares(&self) -> Vec<Vec<Span>> {
        let mut shares = vec![Vec::new(); self.trace.catalog().processes().len()];
        for group in &self.by_image().groups {
            let mut from = 0;
            for &(until, process) in &group.nearest {
                shares[process.index()].push(Span::new(from, until));
                from = until.saturating_add(1);
            }
            // One that is older than the trace only gets its turn when all the others have exited.
            let last_exit =
                group.nearest.iter().map(|&(_, process)| lifetime(&self.trace[process]).end).max();
            for &older in group.members.iter().filter(|&&member| self.trace[member].start.is_none()) {
                let end = lifetime(&self.trace[older]).end;
                shares[older.index()].extend(match last_exit {
                    None => Some(Span::new(0, Nanos::MAX)),
                    Some(exit) => (exit < end).then(|| Span::new(exit + 1, end)),
                });
            }
        }
        shares
    }
}

fn lifetime(process: &Process) -> Span {
    let start = process.start.unwrap_or(0);
    Span::new(start, process.end.unwrap_or(Nanos::MAX).max(start))
}

/// Sweeps time with a stack of the instances that have started. A time goes to the latest of them
/// that is still alive or to the next to start, whichever is nearer.
fn partition_time(trace: &Trace, members: &[ProcessId]) -> Vec<(Nanos, ProcessId)> {
    let started = members.iter().filter(|&&member| trace[member].start.is_some());
    let mut started: Vec<(Span, ProcessId)> = started.map(|&it| (lifetime(&trace[it]), it)).collect();
    started.sort_by_key(|(lifetime, _)| lifetime.start);
    let mut shares: Vec<(Nanos, ProcessId)> = Vec::new();
    let mut give = |until: Nanos, process: ProcessId| {
        if shares.last().is_none_or(|&(given, _)| given < until) {
            shares.push((until, process));
        }
    };
    let mut alive: Vec<(Span, ProcessId)> = Vec::new();
    let mut latest = None;
    for together in started.chunk_by(|a, b| a.0.start == b.0.start) {
        let (Span { start, .. }, next) = together[0];
        while let Some(&(lifetime, process)) = alive.last() {
            let halfway = lifetime.start.midpoint(start);
            give(lifetime.end.min(halfway), process);
            if lifetime.end > halfway {
                break;
            }
            alive.pop();
        }
        give(start, next);
        alive.extend(together.iter().rev());
        latest = Some(next);
    }
    alive.iter().rev().for_each(|&(lifetime, process)| give(lifetime.end, process));
    if let Some(process) = latest {
        give(Nanos::MAX, process);
    }
    shares
}
