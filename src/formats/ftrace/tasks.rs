//! What lines say of threads. A thread's process is its tgid, else the pid in its markers, else its
//! creator's, else its own tid; which of those are known shows only at the end.

use foldhash::HashMap;

use super::fields::{field, hexadecimal};
use super::form::Form;
use super::line::{Line, number};
use super::sched::{self, Task};
use crate::import::{CLONE_THREAD, Child, TaskTracker};
use crate::trace::{Nanos, OsId};

/// The kernel keeps 15 bytes of a name; converters print more.
const MAX_COMM_LEN: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
struct Comm([u8; MAX_COMM_LEN], u8);

impl Comm {
    #[inline]
    fn new(name: &[u8]) -> Self {
        let (mut bytes, len) = ([0; MAX_COMM_LEN], name.len().min(MAX_COMM_LEN));
        bytes[..len].copy_from_slice(&name[..len]);
        Self(bytes, len as u8)
    }

    fn text(&self) -> std::borrow::Cow<'_, str> {
        String::from_utf8_lossy(&self.0[..self.1.into()])
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Fact {
    /// The left column's name, which counts only if no event gives one.
    Wrote(Comm),
    Named(Comm),
    Tgid(i64),
    MarkerPid(i64),
    /// `sched_process_fork` does not tell a thread from a process.
    Forked {
        creator: i64,
        is_thread: Option<bool>,
    },
    Exited,
}

#[derive(Default)]
pub(super) struct Tasks {
    facts: Vec<(Nanos, i64, Fact)>,
    /// For each tid, where in `facts` the latest of each sort is that nearly every line repeats.
    latest: HashMap<i64, [Option<usize>; 4]>,
}

impl Tasks {
    pub(super) fn note(&mut self, form: Form, line: &Line<'_>) {
        let Line { time, tid, text, .. } = *line;
        let is_unknown = line.comm.starts_with(b"<") && line.comm.ends_with(b">");
        self.add(time, tid, Fact::Wrote(Comm::new(if is_unknown { b"" } else { line.comm })));
        if let Some(tgid) = line.tgid.filter(|&tgid| tgid > 0) {
            self.add(time, tid, Fact::Tgid(tgid));
        }
        let id = |key| field(text, key).and_then(number);
        let named = |key| Fact::Named(Comm::new(field(text, key).unwrap_or_default()));
        match form {
            Form::Switch => {
                for task in sched::switch(text).into_iter().flatten() {
                    self.add(time, task.tid, Fact::Named(Comm::new(task.comm)));
                }
            }
            Form::Wake(_) | Form::Exit => {
                let Some(task) = Task::parse(text) else { return };
                self.add(time, task.tid, Fact::Named(Comm::new(task.comm)));
                if form == Form::Exit {
                    self.add(time, task.tid, Fact::Exited);
                }
            }
            Form::NewTask | Form::Fork => {
                let (pid, comm) =
                    if form == Form::Fork { ("child_pid", "child_comm") } else { ("pid", "comm") };
                let Some(child) = id(pid) else { return };
                let is_thread =
                    field(text, "clone_flags").and_then(hexadecimal).map(|it| it & CLONE_THREAD != 0);
                self.add(time, child, Fact::Forked { creator: tid, is_thread });
                self.add(time, child, named(comm));
            }
            Form::Rename => self.add(time, id("pid").unwrap_or(tid), named("newcomm")),
            _ => {}
        }
    }

    pub(super) fn note_marker(&mut self, line: &Line<'_>, pid: i64) {
        if pid > 0 {
            self.add(line.time, line.tid, Fact::MarkerPid(pid));
        }
    }

    pub(super) fn append(&mut self, later: Self) {
        for (time, tid, fact) in later.facts {
            self.add(time, tid, fact);
        }
    }

    #[inline]
    fn add(&mut self, time: Nanos, tid: i64, fact: Fact) {
        // Every CPU's idle thread has this tid.
        if tid == 0 {
            return;
        }
        let latest = self.latest.entry(tid).or_default();
        let latest = match fact {
            Fact::Wrote(_) => &mut latest[0],
            Fact::Named(_) => &mut latest[1],
            Fact::Tgid(_) => &mut latest[2],
            Fact::MarkerPid(_) => &mut latest[3],
            Fact::Forked { .. } | Fact::Exited => {
                *latest = Default::default();
                return self.facts.push((time, tid, fact));
            }
        };
        if latest.is_none_or(|at| self.facts[at].2 != fact) {
            *latest = Some(self.facts.len());
            self.facts.push((time, tid, fact));
        }
    }

    /// `dump` is the output of `ps` that a systrace page may hold.
    pub(super) fn describe(self, dump: &str, tracker: &mut TaskTracker) {
        let mut facts = self.facts;
        facts.sort_by_key(|&(time, ..)| time);
        let all = || facts.iter().map(|(time, tid, fact)| (*time, OsId::number(*tid), fact));
        let tgids: HashMap<i64, i64> = facts
            .iter()
            .filter_map(|it| if let Fact::Tgid(tgid) = it.2 { Some((it.1, tgid)) } else { None })
            .collect();
        // Both events tell of each fork.
        let has_flags = facts.iter().any(|it| matches!(it.2, Fact::Forked { is_thread: Some(_), .. }));
        for (time, tid, fact) in all() {
            match *fact {
                Fact::Wrote(comm) => tracker.life_at(&tid, time).set_name(Nanos::MIN, &comm.text()),
                Fact::Named(comm) => tracker.life_at(&tid, time).set_name(time, &comm.text()),
                Fact::Forked { creator, is_thread } if is_thread.is_some() == has_flags => {
                    let tgid = |tid: &OsId| {
                        let OsId::Number(tid) = *tid else { return None };
                        tgids.get(&(tid as i64)).copied().map(OsId::number)
                    };
                    let creator = OsId::number(creator);
                    let child = match is_thread.or_else(|| Some(tgid(&tid)? != tid)) {
                        Some(true) => Child::Sibling { creator },
                        Some(false) => Child::Process { parent: tgid(&creator).unwrap_or(creator) },
                        None => Child::Thread { pid: OsId::Unknown },
                    };
                    tracker.fork(&tid, time, child);
                }
                _ => {}
            }
        }
        for (time, tid, fact) in all() {
            if let Fact::Tgid(tgid) = *fact {
                tracker.life_at(&tid, time).guess_pid(OsId::number(tgid));
            }
        }
        for row in dump_rows(dump).filter(|row| row.is_thread) {
            if tracker.find_life(&row.other, Nanos::MAX).is_some() {
                let life = tracker.life_at(&row.other, Nanos::MAX);
                life.guess_pid(row.pid);
                life.set_name(Nanos::MIN, &row.name);
            }
        }
        for (time, tid, fact) in all() {
            if let Fact::MarkerPid(pid) = *fact {
                tracker.life_at(&tid, time).guess_pid(OsId::number(pid));
            }
        }
        for (time, tid, fact) in all() {
            let pid =
                Some(tracker.pid_of(&tid, time)).filter(|&pid| *pid != OsId::Unknown).unwrap_or(&tid).clone();
            tracker.process_at(&pid, time);
            tracker.life_at(&tid, time).pid = pid;
            if *fact == Fact::Exited {
                tracker.exit(&OsId::Unknown, &tid, time);
            }
        }
        for row in dump_rows(dump).filter(|row| !row.is_thread) {
            if let Some(process) = tracker.find_process(&row.pid, Nanos::MAX) {
                (tracker[process].name, tracker[process].parent) = (Some(row.name), row.other);
            }
        }
    }
}

struct DumpRow {
    is_thread: bool,
    pid: OsId,
    /// A thread's tid, or a process's parent.
    other: OsId,
    name: String,
}

/// Processes are listed as `USER PID PPID VSZ RSS WCHAN PC S NAME`, and threads as `USER PID TID CMD`.
fn dump_rows(dump: &str) -> impl Iterator<Item = DumpRow> {
    const NAME_COLUMN: usize = 8;
    let mut is_thread = false;
    dump.lines().filter_map(move |line| {
        let words: Vec<&str> = line.split_whitespace().collect();
        let &[_, pid, other, ..] = &words[..] else { return None };
        if pid == "PID" {
            is_thread = other == "TID";
        }
        let name = if is_thread {
            words[3..].join(" ")
        } else {
            // A kernel thread's name may hold a slash.
            let name = *words.get(NAME_COLUMN).or(words.last())?;
            name.strip_prefix('/')
                .and_then(|path| path.rsplit('/').next())
                .unwrap_or(name)
                .trim_matches(['[', ']'])
                .to_owned()
        };
        let id = |word: &str| number(word.as_bytes()).map(OsId::number);
        Some(DumpRow { is_thread, pid: id(pid)?, other: id(other)?, name })
    })
}
