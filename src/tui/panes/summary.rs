//! Slices summed up by name, and after one step the instances of one row, the longest first.

use std::cmp::Reverse;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::{Outcome, list_height};
use crate::analysis::narrowing::Narrowing;
use crate::analysis::summary::{self, SliceStats};
use crate::support::units;
use crate::trace::{EventSet, Fields, Nanos, SliceId, Trace};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, split_columns, working};
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Same, Task};
use crate::tui::layout::{Pane, View};
use crate::tui::tab::{Narrow, Tab, Term};

const FIGURE_WIDTH: u16 = 9;
type Figure = (&'static str, fn(&SliceStats) -> Nanos);
const FIGURES: [Figure; 7] = [
    ("count", |row| row.slices.len() as Nanos),
    ("total", |row| row.total),
    ("self", |row| row.self_total),
    ("min", |row| row.min),
    ("mean", |row| row.mean),
    ("p95", |row| row.p95),
    ("max", |row| row.max),
];

#[derive(Clone, Copy, PartialEq, Eq)]
struct Order {
    /// An index into `FIGURES`; `None` sorts by name.
    figure: Option<usize>,
    is_reversed: bool,
}

impl Default for Order {
    fn default() -> Self {
        Self { figure: Some(1), is_reversed: false }
    }
}

/// A row's slices, and the events that the query matches.
type InstancesKey = (Same<Vec<SliceId>>, Same<EventSet>);

/// What to do with a row once the rows are there.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::tui) enum Then {
    Select,
    Drill,
}

#[derive(Default)]
pub(in crate::tui) struct State {
    stats: Derived<(Narrowing, Same<EventSet>, Option<String>), Vec<SliceStats>>,
    order: Order,
    sorted: Derived<(Same<Vec<SliceStats>>, Order), Vec<usize>>,
    pub(in crate::tui) group_by: Option<String>,
    cursor: Cursor,
    longest_first: Derived<InstancesKey, Vec<SliceId>>,
    payloads: Derived<Vec<SliceId>, Vec<(SliceId, String)>>,
    instance_cursor: Cursor,
    is_waiting: bool,
    pub(in crate::tui) wanted: Option<(String, Then)>,
}

impl State {
    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.is_waiting
    }

    fn row(&self, at: usize) -> Option<&SliceStats> {
        self.stats.get()?.get(*self.sorted.get()?.get(at)?)
    }

    pub(in crate::tui) fn at_cursor(&self) -> Option<&SliceStats> {
        self.row(self.cursor.row)
    }

    /// What the row under the cursor is of: its name, then its group's value if it has one.
    pub(in crate::tui) fn terms(&self, trace: &Trace) -> Vec<Term> {
        let Some(row) = self.at_cursor() else { return Vec::new() };
        let group = self
            .group_by
            .as_ref()
            .zip(row.group.as_ref())
            .map(|(field, value)| Term::new(&format!("Payload.{field}"), value));
        [Term::new("EventName", &trace.timeline()[row.name].text)].into_iter().chain(group).collect()
    }

    fn instances(&self) -> &[SliceId] {
        self.longest_first.get().map_or(&[], |slices| slices)
    }
}

pub(in crate::tui) fn settle(tab: &mut Tab, jobs: &Jobs) {
    if tab.view != View::Summary {
        return tab.summary.stats.pause();
    }
    let height = list_height(tab, Pane::Main, 1);
    if let Some((_, slices)) = tab.instances() {
        return settle_instances(tab, &Arc::clone(slices), height, jobs);
    }
    let setting = tab.setting();
    let (state, trace) = (&mut tab.summary, &tab.trace);
    state.is_waiting = true;
    let Some(matching) = tab.matches.all().map(|found| &found.events) else { return };
    state.stats.want(
        (setting, Same::of(matching), state.group_by.clone()),
        jobs,
        |(setting, _, group_by)| {
            let (trace, setting, matching, group_by) =
                (Arc::clone(trace), setting.clone(), Arc::clone(matching), group_by.clone());
            move |task: &Task<_>| {
                summary::summarize(
                    &trace,
                    setting.slices_matching(&trace, &matching),
                    group_by.as_deref(),
                    &task.progress,
                )
            }
        },
    );
    let Some(stats) = state.stats.get().cloned() else { return };
    let has_come = state.sorted.want((Same::of(&stats), state.order), jobs, |&(_, order)| {
        let (trace, stats) = (Arc::clone(trace), Arc::clone(&stats));
        move |_: &Task<_>| Ok(sorted(&trace, &stats, order))
    });
    state.cursor.row = if has_come { 0 } else { state.cursor.row };
    state.is_waiting = state.sorted.is_running();
    state.cursor.settle(stats.len(), height);
    let wanted = state.wanted.take_if(|_| !state.is_waiting);
    let is_named =
        |at: &usize, name: &str| state.row(*at).is_some_and(|row| *trace.timeline()[row.name].text == *name);
    if let Some((at, then)) =
        wanted.and_then(|(name, then)| Some(((0..stats.len()).find(|at| is_named(at, &name))?, then)))
    {
        state.cursor.row = at;
        if then == Then::Drill {
            act(tab, Action::Drill);
        }
        settle(tab, jobs);
    }
}

fn sorted(trace: &Trace, stats: &[SliceStats], order: Order) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..stats.len()).collect();
    match order.figure {
        Some(figure) => rows.sort_by_key(|&at| Reverse(FIGURES[figure].1(&stats[at]))),
        None => rows.sort_by_cached_key(|&at| title(trace, &stats[at]).to_lowercase()),
    }
    if order.is_reversed {
        rows.reverse();
    }
    rows
}

fn settle_instances(tab: &mut Tab, slices: &Arc<Vec<SliceId>>, height: usize, jobs: &Jobs) {
    let (state, trace) = (&mut tab.summary, &tab.trace);
    state.is_waiting = true;
    let Some(matching) = tab.matches.all().map(|found| &found.events) else { return };
    let has_come = state.longest_first.want((Same::of(slices), Same::of(matching)), jobs, |_| {
        let (trace, slices, matching) = (Arc::clone(trace), Arc::clone(slices), Arc::clone(matching));
        move |_: &Task<_>| {
            let mut slices = Vec::clone(&slices);
            slices.retain(|&id| summary::matches(&trace.timeline()[id], &matching));
            slices.sort_by_cached_key(|&id| Reverse(trace.timeline()[id].span.duration()));
            Ok(slices)
        }
    });
    state.is_waiting = state.longest_first.is_running();
    state.instance_cursor.row = if has_come { 0 } else { state.instance_cursor.row };
    state.instance_cursor.settle(state.instances().len(), height);
    state.payloads.want(state.instances()[state.instance_cursor.visible()].to_vec(), jobs, |visible| {
        let (trace, visible) = (Arc::clone(trace), visible.clone());
        move |_: &Task<_>| {
            let mut decoder = trace.decoder();
            let payload = |id: SliceId| {
                let mut fields = Fields::default();
                decoder.fields(trace.timeline()[id].begin, &mut fields);
                (id, fields.to_text())
            };
            Ok(visible.into_iter().map(payload).collect())
        }
    });
    if has_come && tab.focus == Pane::Main {
        select_instance(tab);
    }
}

fn select_instance(tab: &mut Tab) -> Option<SliceId> {
    let id = *tab.summary.instances().get(tab.summary.instance_cursor.row)?;
    tab.select(tab.trace.timeline()[id].begin, Some(id));
    Some(id)
}

fn title(trace: &Trace, row: &SliceStats) -> String {
    let name = &trace.timeline()[row.name].text;
    row.group.as_ref().map_or_else(|| name.to_string(), |group| format!("{name}  {group}"))
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    if tab.instances().is_some() {
        let is_move = tab.summary.instance_cursor.act(action);
        if is_move || action == Action::Drill {
            tab.undo_from(|narrow| matches!(narrow, Narrow::Slice(_)));
            select_instance(tab)
                .filter(|_| !is_move)
                .into_iter()
                .for_each(|slice| tab.drill_into_slice(slice));
        }
        return (is_move || action == Action::Drill).into();
    }
    let state = &mut tab.summary;
    match (action, state.at_cursor()) {
        (Action::Drill, Some(row)) => {
            let (label, slices) = (title(&tab.trace, row), Arc::new(row.slices.clone()));
            tab.step_in(Pane::Main, label, Narrow::Instances(slices), Pane::Main);
        }
        (Action::Right, _) => {
            state.order.figure = Some(state.order.figure.map_or(0, |at| (at + 1).min(FIGURES.len() - 1)))
        }
        (Action::Left, _) => state.order.figure = state.order.figure.and_then(|at| at.checked_sub(1)),
        (Action::ReverseOrder, _) => state.order.is_reversed = !state.order.is_reversed,
        _ => return state.cursor.act(action).into(),
    }
    Outcome::Done
}

pub(in crate::tui) fn click(tab: &mut Tab, line: usize) {
    let Some(line) = line.checked_sub(1) else { return };
    if tab.instances().is_none() {
        tab.summary.cursor.click(line);
    } else if tab.summary.instance_cursor.click(line) {
        select_instance(tab);
    }
}

/// A line's name, and its figures from the left.
fn cut(line: Rect, figures: u16) -> (Rect, impl Iterator<Item = Rect>) {
    let (name, mut rest) = split_columns(line, line.width.saturating_sub(FIGURE_WIDTH * figures));
    let next = move |_| {
        let figure;
        (figure, rest) = split_columns(rest, FIGURE_WIDTH);
        figure
    };
    (name, (0..figures).map(next))
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    if let Some((name, _)) = tab.instances() {
        return render_instances(tab, canvas, name);
    }
    let (state, is_focused, setting) = (&tab.summary, tab.focus == Pane::Main, tab.setting());
    let heading = canvas.dotted(&[
        format!(
            "Slices that start in {}",
            tab.scope()
                .filter(|_| setting.spans.is_some())
                .map_or("the whole trace".to_owned(), |(name, _)| name)
        ),
        setting.process.map(|process| format!("only {}", tab.trace[process].label())).unwrap_or_default(),
        state.group_by.as_ref().map(|field| format!("by {field}")).unwrap_or_default(),
    ]);
    let chosen = state.at_cursor().filter(|_| !state.is_waiting).map(|row| {
        let provider = &tab.trace[tab.trace.timeline()[row.name].provider].name;
        canvas.dotted(&[row.group.as_ref().unwrap_or(provider), &state.cursor.position()])
    });
    let area = canvas.frame(tab.layout.main, &heading, &chosen.unwrap_or_default(), is_focused);
    if state.is_waiting || state.row(0).is_none() {
        let reason = if state.is_waiting {
            working(tab.matches.progress())
        } else {
            tab.matches.objection().unwrap_or_else(|| "No closed slice here matches.".to_owned())
        };
        canvas.paragraph(area, &reason, canvas.theme.faint());
        return;
    }
    let caption = |canvas: &Canvas<'_>, text: &str, figure| match (
        state.order.figure == figure,
        state.order.is_reversed,
    ) {
        (false, _) => (text.to_owned(), canvas.theme.faint()),
        (true, is_reversed) => {
            let arrow = if is_reversed == figure.is_some() {
                canvas.theme.pick('▴', '^')
            } else {
                canvas.theme.pick('▾', 'v')
            };
            (format!("{arrow} {text}"), canvas.theme.accent().add_modifier(Modifier::UNDERLINED))
        }
    };
    let (name, places) = cut(split_columns(line(area, 0), 1).1, FIGURES.len() as u16);
    let (text, style) = caption(canvas, "name", None);
    canvas.text(name, &text, style);
    for (at, place) in places.enumerate() {
        let (text, style) = caption(canvas, FIGURES[at].0, Some(at));
        canvas.text_right(place, &text, style);
    }
    for (n, (at, row)) in state.cursor.visible().filter_map(|at| Some((at, state.row(at)?))).enumerate() {
        let rest = canvas.row(line(area, n + 1), at == state.cursor.row, is_focused);
        let (name, places) = cut(rest, FIGURES.len() as u16);
        // Values of one field mostly differ at their ends, as paths do.
        let rest = canvas.text(name, &tab.trace.timeline()[row.name].text, Style::new());
        row.group.iter().for_each(|group| canvas.text_end(split_columns(rest, 1).1, group, Style::new()));
        for ((caption, figure), place) in FIGURES.into_iter().zip(places) {
            let text = if caption == "count" {
                units::count(figure(row) as u64)
            } else {
                units::duration(figure(row))
            };
            canvas.text_right(place, &text, Style::new());
        }
    }
}

fn render_instances(tab: &Tab, canvas: &mut Canvas<'_>, name: &str) {
    let (state, is_focused, trace) = (&tab.summary, tab.focus == Pane::Main, &*tab.trace);
    let title =
        format!("{} of {name}, longest first", units::counted(state.instances().len() as u64, "instance"));
    let area = canvas.frame(tab.layout.main, &title, &state.instance_cursor.position(), is_focused);
    let text = |[duration, own, start, tid, payload]: [&str; 5]| {
        format!("{duration:>9}{own:>10}{start:>15}{tid:>8}  {payload}")
    };
    canvas.text(
        split_columns(line(area, 0), 1).1,
        &text(["duration", "self", "start", "tid", "payload"]),
        canvas.theme.faint(),
    );
    let payloads = state.payloads.latest().map_or(&[][..], |payloads| payloads);
    for (n, at) in state.instance_cursor.visible().enumerate() {
        let id = state.instances()[at];
        let slice = &trace.timeline()[id];
        let payload = payloads.iter().find(|(other, _)| *other == id).map_or("", |(_, payload)| payload);
        let (duration, own) = (units::duration(slice.span.duration()), units::duration(slice.self_ns));
        let (start, tid) =
            (units::offset(slice.span.start), trace[trace.thread_of(slice.begin)].tid.to_string());
        let rest = canvas.row(line(area, n + 1), at == state.instance_cursor.row, is_focused);
        canvas.text(rest, &text([&duration, &own, &start, &tid, payload]), Style::new());
    }
}
