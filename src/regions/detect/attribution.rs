//! Which of an endpoint's events each process may use. Events that many processes may use are held
//! once and looked up, so the cost is that of the regions found, not of processes times events.

use std::cmp::Reverse;

use aho_corasick::AhoCorasick;

use super::hits::{Form, Hits};
use super::owners::Owners;
use crate::regions::Mode;
use crate::regions::payload::PayloadTest;
use crate::trace::{EventId, ProcessId};

/// Events by owner, then in time order.
struct Table<K>(Vec<(K, EventId)>);

impl<K: Copy + Ord> Table<K> {
    fn new(mut rows: Vec<(K, EventId)>) -> Self {
        rows.sort_unstable();
        Self(rows)
    }

    fn from(&self, key: K, first: usize) -> impl Iterator<Item = EventId> {
        let at = self.0.partition_point(|&(other, event)| (other, event.index()) < (key, first));
        self.0[at..].iter().take_while(move |&&(other, _)| other == key).map(|&(_, event)| event)
    }

    fn keys(&self) -> impl Iterator<Item = K> {
        self.0.chunk_by(|a, b| a.0 == b.0).map(|rows| rows[0].0)
    }
}

pub(in crate::regions) struct EventsByProcess<'a> {
    owners: &'a Owners<'a>,
    /// Events that are one process's for certain.
    assigned: Table<ProcessId>,
    /// Events that name a token and that no launch has a better claim to, by the token's group. They
    /// are open to all who have the token; in per-instance mode, only to those older than the trace.
    by_token: Table<usize>,
    /// As `by_token`, but only for those that have not exited.
    by_token_if_alive: Table<usize>,
    /// Events that name no process.
    anonymous: &'a [EventId],
    /// For each of those, the index of the next that another program wrote.
    next_program: Vec<usize>,
}

/// Events that many processes may use alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Pool {
    Anonymous,
    /// Those that name no process, less the ones that the process's own program wrote.
    AnonymousOfOthers,
    Token(usize),
}

impl<'a> EventsByProcess<'a> {
    /// `events` are among `hits`, and `tests` are those that name the process. With `own_only` a process
    /// must be the writer.
    pub(super) fn new(
        owners: &'a Owners<'a>,
        hits: &'a Hits<'_>,
        events: &'a [EventId],
        tests: Vec<&PayloadTest>,
        own_only: bool,
    ) -> Self {
        let mut assigner = Assigner { owners, hits, tests, rows: Rows::default() };
        let is_anonymous = !own_only && assigner.tests.is_empty();
        let mut next_program = Vec::new();
        if own_only {
            for &event in events {
                assigner.assign_to_writer(event);
            }
        } else if !is_anonymous {
            assigner.assign_by_name(events);
        } else if owners.mode == Mode::PerInstance {
            let writers: Vec<ProcessId> = events.iter().map(|&it| owners.trace.process_of(it)).collect();
            next_program = owners.next_programs(&writers);
            assigner.rows.assigned.extend(writers.into_iter().zip(events.iter().copied()));
        }
        Self {
            owners,
            assigned: Table::new(assigner.rows.assigned),
            by_token: Table::new(assigner.rows.by_token),
            by_token_if_alive: Table::new(assigner.rows.by_token_if_alive),
            anonymous: if is_anonymous { events } else { &[] },
            next_program,
        }
    }

    /// The processes that may have an event, in order. `None` if any may.
    pub(super) fn processes(&self) -> Option<Vec<ProcessId>> {
        let tokens = self.by_token.keys().chain(self.by_token_if_alive.keys());
        let named = tokens.flat_map(|token| &self.owners.by_token().groups[token].members).copied();
        let mut processes: Vec<ProcessId> = self.assigned.keys().chain(named).collect();
        processes.sort_unstable();
        processes.dedup();
        self.anonymous.is_empty().then_some(processes)
    }

    /// The process's first event whose index is at least `first`.
    pub(in crate::regions) fn next(&self, process: ProcessId, first: usize) -> Option<EventId> {
        let assigned = self.assigned.from(process, first).next();
        let shared = match self.anonymous {
            [] => self.next_named(process, first),
            _ => self.next_anonymous(process, first, assigned),
        };
        assigned.into_iter().chain(shared).min()
    }

    pub(in crate::regions) fn all(&self, process: ProcessId, first: usize) -> impl Iterator<Item = EventId> {
        let mut from = first;
        std::iter::from_fn(move || self.next(process, from).inspect(|event| from = event.index() + 1))
    }

    pub(in crate::regions) fn last(&self, process: ProcessId) -> Option<EventId> {
        let (mut last, mut beyond) = (self.next(process, 0)?, self.owners.trace.len());
        while last.index() + 1 < beyond {
            let middle = last.index().midpoint(beyond);
            match self.next(process, middle) {
                Some(event) => last = event,
                None => beyond = middle,
            }
        }
        Some(last)
    }

    /// The pool that, with `assigned`, makes up exactly the events of a process, if there is one.
    pub(super) fn pool(&self, process: ProcessId) -> Option<Pool> {
        match self.owners.mode {
            _ if self.anonymous.is_empty() => {
                let token = self.open_token(process)?;
                self.by_token_if_alive.from(token, 0).next().is_none().then_some(Pool::Token(token))
            }
            Mode::Reference => Some(Pool::Anonymous),
            Mode::PerInstance => self.owners.shares_with_none(process).then_some(Pool::AnonymousOfOthers),
        }
    }

    pub(super) fn pooled(&self, pool: Pool) -> Vec<EventId> {
        match pool {
            Pool::Anonymous | Pool::AnonymousOfOthers => self.anonymous.to_vec(),
            Pool::Token(token) => self.by_token.from(token, 0).collect(),
        }
    }

    pub(super) fn assigned(&self, process: ProcessId) -> impl Iterator<Item = EventId> {
        self.assigned.from(process, 0)
    }

    /// The process's token, if it may use events that are open to all who have it.
    fn open_token(&self, process: ProcessId) -> Option<usize> {
        let Owners { trace, mode, .. } = *self.owners;
        let is_open = !(self.by_token.0.is_empty() && self.by_token_if_alive.0.is_empty());
        let may_use = mode == Mode::Reference || trace[process].start.is_none();
        (is_open && may_use).then(|| self.owners.by_token().of_process[process.index()])
    }

    fn next_named(&self, process: ProcessId, first: usize) -> Option<EventId> {
        let (trace, token) = (self.owners.trace, self.open_token(process)?);
        let while_alive = self.by_token_if_alive.from(token, first).next();
        let while_alive = while_alive.filter(|&event| !self.owners.has_exited(process, trace.time(event)));
        self.by_token.from(token, first).next().into_iter().chain(while_alive).min()
    }

    /// Looks no further than `own`, the process's next event of its own.
    fn next_anonymous(&self, process: ProcessId, first: usize, own: Option<EventId>) -> Option<EventId> {
        let Owners { trace, mode, .. } = *self.owners;
        let events = self.anonymous;
        let from = events.partition_point(|event| event.index() < first);
        if mode == Mode::Reference {
            return events.get(from).copied();
        }
        let events = &events[..own.map_or(events.len(), |own| events.partition_point(|&it| it < own))];
        let (time, share) = (trace.time(*events.get(from)?), self.owners.share(process));
        share[share.partition_point(|span| span.end < time)..].iter().find_map(|span| {
            let mut at = from.max(events.partition_point(|&event| trace.time(event) < span.start));
            if self.owners.is_same_program(process, trace.process_of(*events.get(at)?)) {
                at = self.next_program[at];
            }
            events.get(at).copied().filter(|&event| trace.time(event) <= span.end)
        })
    }
}

/// The tables of `EventsByProcess`, while they are filled.
#[derive(Default)]
struct Rows {
    assigned: Vec<(ProcessId, EventId)>,
    by_token: Vec<(usize, EventId)>,
    by_token_if_alive: Vec<(usize, EventId)>,
}

struct Assigner<'s> {
    owners: &'s Owners<'s>,
    hits: &'s Hits<'s>,
    tests: Vec<&'s PayloadTest>,
    rows: Rows,
}

impl Assigner<'_> {
    fn text(&self, event: EventId, test: &PayloadTest) -> &str {
        self.hits.field(event, Form::Folded, &test.field).unwrap_or_default()
    }

    fn names(&self, event: EventId, token: &str) -> bool {
        !token.is_empty() && self.tests.iter().all(|it| self.text(event, it).contains(&it.wanted_for(token)))
    }

    fn assign_if_named(&mut self, process: ProcessId, event: EventId) {
        if self.tests.is_empty() || self.names(event, &self.owners.by_token().of(process).key) {
            self.rows.assigned.push((process, event));
        }
    }

    fn assign_to_writer(&mut self, event: EventId) {
        let (owners, writer) = (self.owners, self.owners.trace.process_of(event));
        match owners.mode {
            Mode::PerInstance => self.assign_if_named(writer, event),
            Mode::Reference => {
                owners.by_pid().of(writer).members.iter().for_each(|&it| self.assign_if_named(it, event))
            }
        }
    }

    fn assign_by_name(&mut self, events: &[EventId]) {
        let owners = self.owners;
        let mut finder = None;
        for &event in events {
            let announced =
                owners.trace.announced_process(event).filter(|_| owners.mode == Mode::PerInstance);
            if let Some(process) = announced {
                self.assign_if_named(process, event);
                continue;
            }
            if let Some(process) = self.owner_by_package(event) {
                self.rows.assigned.push((process, event));
                continue;
            }
            let finder = finder.get_or_insert_with(|| TokenFinder::new(owners, self.tests[0]));
            let mut tokens = finder.tokens_in(self.text(event, self.tests[0]));
            tokens.retain(|&token| self.names(event, &owners.by_token().groups[token].key));
            match owners.mode {
                Mode::PerInstance => self.assign_to_best_match(event, &tokens),
                Mode::Reference => self.rows.by_token.extend(tokens.iter().map(|&token| (token, event))),
            }
        }
    }

    /// The launch of the package that the event names: its writer, or else the nearest.
    fn owner_by_package(&self, event: EventId) -> Option<ProcessId> {
        let owners = self.owners;
        let [test] = self.tests[..] else { return None };
        if owners.mode == Mode::Reference || !test.is_only_process_name() {
            return None;
        }
        let (time, writer) = (owners.trace.time(event), owners.trace.process_of(event));
        let programs = owners.packages().named_by(self.text(event, test));
        if programs.iter().any(|program| owners.is_same_program(program.members[0], writer)) {
            return Some(writer);
        }
        let launches = programs.iter().filter_map(|program| program.nearest(time));
        launches.min_by_key(|&it| owners.ownership_rank(it, time))
    }

    /// The longest token wins, then the writer, then the nearest start. An instance that is older than
    /// the trace, unless it is the writer, competes with the others but takes nothing from them.
    fn assign_to_best_match(&mut self, event: EventId, tokens: &[usize]) {
        let (owners, by_token) = (self.owners, self.owners.by_token());
        let (time, writer) = (owners.trace.time(event), owners.trace.process_of(event));
        let length = |process: ProcessId| by_token.of(process).key.chars().count();
        let named_writer = tokens.contains(&by_token.of_process[writer.index()]).then_some(writer);
        let launches = tokens.iter().filter_map(|&token| by_token.groups[token].nearest(time));
        let launches = launches.chain(named_writer);
        let best =
            launches.min_by_key(|&it| (Reverse(length(it)), it != writer, owners.ownership_rank(it, time)));
        let least = best.map_or(0, length);
        self.rows.assigned.extend(best.map(|process| (process, event)));
        let best_has_exited = best.is_some_and(|best| best != writer && owners.has_exited(best, time));
        for &token in tokens {
            match by_token.groups[token].key.chars().count() {
                length if length > least => self.rows.by_token.push((token, event)),
                length if length == least && best_has_exited => {
                    self.rows.by_token_if_alive.push((token, event))
                }
                _ => {}
            }
        }
    }
}

/// Searches a text for the tokens of all processes at once.
struct TokenFinder {
    /// `None` if the names are too many for one automaton; then every token is tried.
    automaton: Option<AhoCorasick>,
    tokens: Vec<usize>,
}

impl TokenFinder {
    fn new(owners: &Owners<'_>, test: &PayloadTest) -> Self {
        let groups = &owners.by_token().groups;
        let tokens: Vec<usize> = (0..groups.len()).filter(|&token| !groups[token].key.is_empty()).collect();
        let patterns = tokens.iter().map(|&token| test.wanted_for(&groups[token].key));
        Self { automaton: AhoCorasick::new(patterns).ok(), tokens }
    }

    fn tokens_in(&self, text: &str) -> Vec<usize> {
        let Some(automaton) = &self.automaton else { return self.tokens.clone() };
        let mut found: Vec<usize> =
            automaton.find_overlapping_iter(text).map(|it| self.tokens[it.pattern()]).collect();
        found.sort_unstable();
        found.dedup();
        found
    }
}
