//! A critical path as the rows of a Gantt: each thread on it, and under that its parts.

use std::cmp::Reverse;
use std::convert::Infallible;

use foldhash::HashMap;

use crate::analysis::critical_path::{CriticalPath, PathShare, State, Step, Subject};
use crate::analysis::launches::Launches;
use crate::analysis::pick;
use crate::support::units::exact_duration;
use crate::trace::{Nanos, ReasonId, SpanSet, ThreadId, Trace};
use crate::tui::command_line::CommandLine;
use crate::tui::state::{Pointed, TabScope, TabState};

pub(super) const STATES: [State; 4] =
    [State::Running, State::Ready, State::Waiting(ReasonId::NONE), State::Unknown];
/// So many of the largest parts are listed under threads that are folded, if they are large enough.
const MOST_PARTS_SHOWN: usize = 10;
const LEAST_PERCENT_SHOWN: f64 = 2.0;

/// What a path is asked for.
#[derive(Clone, PartialEq)]
pub(super) struct Question {
    scope: TabScope,
    /// Of the region or slice that gives the time.
    name: Option<String>,
    /// Whether the longest slice of that name has yet to be found.
    is_only_named: bool,
}

impl Question {
    pub(super) fn new(state: &TabState) -> Self {
        let mut scope = state.scope_without_typed_query(|_| false);
        scope.scope.query = Default::default();
        let pointed =
            state.narrow_to_pointed(&mut scope).filter(|_| !matches!(state.pointed, Pointed::Time(..)));
        if let Some(thread) = state.pointed_thread().filter(|_| scope.thread().is_none()) {
            scope.set_thread(thread);
        }
        // A time is always that of the picked process, whoever else a breakdown would let in.
        if scope.thread().is_none() && scope.scope.extent.spans.is_some() {
            scope.scope.extent.processes = Some(vec![scope.picked]);
        }
        if let Pointed::Name(name) = &state.pointed
            && scope.range.is_none()
        {
            return Self { scope, name: Some(name.clone()), is_only_named: true };
        }
        let row = scope.row.as_ref().filter(|_| scope.range.is_none()).map(|row| row.name.clone());
        Self { name: pointed.or(row), scope, is_only_named: false }
    }

    fn subject(&self, launches: &Launches) -> Option<Subject> {
        let (trace, mut extent, mut name) =
            (&self.scope.trace, self.scope.scope.extent.clone(), self.name.as_deref());
        if self.is_only_named && name.is_some_and(|name| extent.narrow_to_slice(trace, name).is_err()) {
            name = None;
        }
        let Ok(subject) = Subject::choose(trace, &extent, name, || Ok::<_, Infallible>(launches));
        subject
    }

    fn command_line(&self, subject: &Subject) -> CommandLine {
        let (trace, command) = (&self.scope.trace, CommandLine::new("why"));
        if self.scope.row.is_some() && self.scope.thread().is_none() && !self.is_only_named {
            return command.scope(&self.scope);
        }
        let thread = &trace[subject.thread];
        command
            .option("--process", Some(pick::word_for(trace, thread.process)))
            .option("--thread", Some(pick::word_for_thread(thread)))
            .option("--from", Some(exact_duration(subject.window.start)))
            .option("--to", Some(exact_duration(subject.window.end)))
    }
}

pub(super) struct Row {
    pub(super) thread: ThreadId,
    /// `None` for a thread's own row.
    pub(super) part: Option<PathShare>,
    /// Indexes of the path's steps, in time order.
    pub(super) steps: Vec<usize>,
    /// Which of `steps` is the longest.
    pub(super) longest: usize,
    pub(super) duration: Nanos,
    /// Its time in each of `STATES`.
    pub(super) times: [SpanSet; 4],
}

impl Row {
    fn new(thread: ThreadId, part: Option<PathShare>) -> Self {
        Self { thread, part, steps: Vec::new(), longest: 0, duration: 0, times: Default::default() }
    }

    fn add(&mut self, steps: &[Step], at: usize) {
        let Step { span, state, .. } = steps[at];
        if self.steps.get(self.longest).is_some_and(|&it| steps[it].span.duration() < span.duration()) {
            self.longest = self.steps.len();
        }
        self.steps.push(at);
        self.duration += span.duration();
        let kind = STATES.iter().position(|it| it.name() == state.name());
        self.times[kind.unwrap_or(0)].push(span);
    }
}

pub(super) struct ThreadRows {
    pub(super) own: Row,
    /// The largest first.
    pub(super) parts: Vec<Row>,
    /// How many of them are listed while it is folded.
    pub(super) always_shown: usize,
}

pub(super) struct Chart {
    pub(super) path: CriticalPath,
    pub(super) sentence: String,
    pub(super) caveats: Vec<String>,
    /// That with the largest part comes first, and the others by their time on the path.
    pub(super) threads: Vec<ThreadRows>,
    pub(super) command_line: CommandLine,
}

impl Chart {
    /// `None` if the question leaves no thread or no time.
    pub(super) fn new(question: &Question, launches: &Launches) -> Option<Self> {
        let trace = &question.scope.trace;
        let path = CriticalPath::new(trace, question.subject(launches)?);
        Some(Self {
            sentence: path.sentence(trace),
            caveats: path.caveats(trace),
            threads: thread_rows(trace, &path),
            command_line: question.command_line(&path.subject),
            path,
        })
    }
}

fn thread_rows(trace: &Trace, path: &CriticalPath) -> Vec<ThreadRows> {
    let (mut threads, mut thread_places, mut places) = (Vec::new(), HashMap::default(), HashMap::default());
    for (rank, &share) in path.shares.iter().enumerate() {
        let at = *thread_places.entry(share.thread).or_insert_with(|| {
            threads.push(ThreadRows {
                own: Row::new(share.thread, None),
                parts: Vec::new(),
                always_shown: 0,
            });
            threads.len() - 1
        });
        let rows = &mut threads[at];
        places.insert((share.thread, share.state, share.slice), (at, rows.parts.len()));
        rows.parts.push(Row::new(share.thread, Some(share)));
        let is_large = rank < MOST_PARTS_SHOWN && path.percent(share.duration) >= LEAST_PERCENT_SHOWN;
        rows.always_shown += usize::from(rank == 0 || is_large);
    }
    for (at, step) in path.steps.iter().enumerate() {
        let (thread, part) = places[&(step.thread, step.state, step.share(trace).slice)];
        threads[thread].own.add(&path.steps, at);
        threads[thread].parts[part].add(&path.steps, at);
    }
    if let Some((_, others)) = threads.split_first_mut() {
        others.sort_by_key(|rows| Reverse(rows.own.duration));
    }
    threads
}
