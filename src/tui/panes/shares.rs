//! Tracks 2 and 3: the providers in a region, and after one more step a provider's event names.

use std::collections::BTreeSet;
use std::sync::Arc;

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::{Outcome, gantt, list_height, neighbour};
use crate::analysis::shares::{self, Scope, Share};
use crate::support::color::Rgb;
use crate::support::units;
use crate::trace::{ProcessId, ProviderId, Span, SpanSet, Trace};
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, working};
use crate::tui::chart;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{Derived, Jobs, Task};
use crate::tui::layout::Pane;
use crate::tui::tab::{Mark, Narrow, Tab, Term};

struct Breakdown {
    scope: Arc<Scope>,
    shares: Vec<Share>,
    /// The rows as indexes into `shares`, where `None` is the unexplained time.
    notable: Vec<Option<usize>>,
    all: Vec<Option<usize>>,
    unexplained: SpanSet,
}

#[derive(Default)]
struct Level {
    breakdown: Derived<(Arc<Scope>, Option<ProviderId>), Breakdown>,
    cursor: Cursor,
}

#[derive(Default)]
pub(in crate::tui) struct State {
    providers: Level,
    names: Level,
    /// The provider that has been drilled into.
    provider: Option<(ProviderId, ProcessId)>,
    shows_all: bool,
    hidden_names: BTreeSet<String>,
    /// Which of the row's slices `,` and `.` have come to.
    slice: Option<usize>,
}

impl Breakdown {
    fn new(trace: &Trace, scope: Arc<Scope>, shares: Vec<Share>, is_by_name: bool) -> Self {
        let mut all: Vec<_> = (0..shares.len()).map(Some).collect();
        if is_by_name {
            return Self { scope, shares, notable: all.clone(), all, unexplained: SpanSet::default() };
        }
        // The process's own rows and what they leave unexplained add up; other processes follow.
        all.insert(shares.partition_point(|share| share.process == scope.process), None);
        let mut notable = all.clone();
        notable.retain(|row| row.is_none_or(|at| scope.is_notable(trace, &shares[at])));
        if notable.len() == 1 {
            notable.clone_from(&all);
        }
        Self { unexplained: shares::unexplained(&scope, &shares), scope, shares, notable, all }
    }
}

impl State {
    fn level(&self) -> &Level {
        if self.provider.is_some() { &self.names } else { &self.providers }
    }

    fn level_mut(&mut self) -> &mut Level {
        if self.provider.is_some() { &mut self.names } else { &mut self.providers }
    }

    fn rows(&self) -> &[Option<usize>] {
        self.level().breakdown.get().map_or(&[], |it| if self.shows_all { &it.all } else { &it.notable })
    }

    fn at_cursor(&self) -> Option<&Share> {
        let at = (*self.rows().get(self.level().cursor.row)?)?;
        self.level().breakdown.get()?.shares.get(at)
    }

    pub(in crate::tui) fn is_waiting(&self) -> bool {
        self.level().breakdown.is_running()
    }

    pub(in crate::tui) fn is_on_a_slice(&self) -> bool {
        self.slice.is_some()
    }

    pub(in crate::tui) fn lists_names(&self) -> bool {
        self.provider.is_some()
    }

    pub(in crate::tui) fn hidden_names(&self) -> &BTreeSet<String> {
        &self.hidden_names
    }

    pub(in crate::tui) fn selected_span(&self) -> Option<Span> {
        self.at_cursor()
            .and_then(|share| share.busy.hull())
            .or_else(|| self.level().breakdown.get()?.scope.spans.hull())
    }
}

pub(in crate::tui) fn settle(tab: &mut Tab, jobs: &Jobs) {
    let (provider, height) = (tab.provider(), list_height(tab, Pane::Shares, 0));
    let scope = tab.scope().filter(|_| tab.shows(Pane::Shares));
    let state = &mut tab.shares;
    if std::mem::replace(&mut state.provider, provider) != provider {
        (state.hidden_names, state.slice) = (BTreeSet::new(), None);
    }
    let Some((_, mut scope)) = scope else { return state.level_mut().breakdown.pause() };
    if let Some((_, process)) = provider {
        scope = Arc::new(Scope { process, with_other_processes: false, ..Scope::clone(&scope) });
    }
    let key = (scope, provider.map(|(provider, _)| provider));
    let has_come = state.level_mut().breakdown.want(key, jobs, |(scope, provider)| {
        let (trace, scope, provider) = (Arc::clone(&tab.trace), Arc::clone(scope), *provider);
        move |task: &Task<_>| {
            let shares = match provider {
                Some(provider) => shares::by_name(&trace, &scope, &[provider], &task.progress)?,
                None => shares::by_provider(&trace, &scope, &task.progress)?,
            };
            Ok(Breakdown::new(&trace, scope, shares, provider.is_some()))
        }
    });
    if has_come {
        // The unexplained time has nothing to drill into, so the cursor starts on a provider.
        (state.level_mut().cursor.row, state.slice) =
            (state.rows().iter().position(Option::is_some).unwrap_or(0), None);
    }
    let len = state.rows().len();
    state.level_mut().cursor.settle(len, height);
}

pub(in crate::tui) fn act(tab: &mut Tab, action: Action) -> Outcome {
    let state = &mut tab.shares;
    match (action, state.at_cursor()) {
        (Action::AllProviders, _) => state.shows_all = !state.shows_all,
        (Action::Drill, Some(share)) => {
            let (provider, process, name) = (share.provider, share.process, share.name.clone());
            drill(tab, provider, process, name);
        }
        (Action::Drill, None) => {
            return Outcome::notice("no slice covers this time, so it has no events of its own");
        }
        (Action::Toggle, Some(Share { name: Some(name), .. })) => {
            let name = name.clone();
            if !state.hidden_names.remove(&name) {
                state.hidden_names.insert(name);
            }
            tab.undo_from(|narrow| matches!(narrow, Narrow::Name));
        }
        (Action::NextSlice | Action::PreviousSlice, share) => {
            let slices = share.map_or(&[][..], |share| &share.slices);
            let Some(at) = neighbour(action, state.slice, slices.len()) else {
                return Outcome::notice("no more slices in this row");
            };
            let (id, slice) = (slices[at], tab.trace.timeline()[slices[at]]);
            state.slice = Some(at);
            tab.select(slice.begin, Some(id));
            tab.viewport.reveal(slice.span);
        }
        _ => {
            if !state.level_mut().cursor.act(action) {
                return Outcome::Ignored;
            }
            leave_row(tab);
        }
    }
    Outcome::Done
}

fn drill(tab: &mut Tab, provider: ProviderId, process: ProcessId, name: Option<String>) {
    if let Some(name) = name {
        tab.undo_from(|narrow| matches!(narrow, Narrow::Name));
        return tab.step_in(Pane::Shares, name, Narrow::Name, Pane::Events);
    }
    if tab.region().is_none() && !matches!(tab.mark, Mark::Range(_)) {
        gantt::drill(tab);
    }
    tab.step_in(
        Pane::Shares,
        tab.trace[provider].name.clone(),
        Narrow::Provider(provider, process),
        Pane::Shares,
    );
}

fn leave_row(tab: &mut Tab) {
    tab.shares.slice = None;
    tab.undo_from(|narrow| matches!(narrow, Narrow::Name));
}

pub(in crate::tui) fn click(tab: &mut Tab, line: usize) {
    if tab.shares.level_mut().cursor.click(line) {
        leave_row(tab);
    }
}

pub(in crate::tui) fn term(tab: &Tab) -> Option<Term> {
    let share = tab.shares.at_cursor()?;
    Some(share.name.as_ref().map_or_else(
        || Term::new("ProviderName", &tab.trace[share.provider].name),
        |name| Term::new("EventName", name),
    ))
}

pub(in crate::tui) fn render(tab: &Tab, canvas: &mut Canvas<'_>) {
    let (state, is_focused) = (&tab.shares, tab.focus == Pane::Shares);
    let Some((region, _)) = tab.scope() else {
        let area = canvas.frame(tab.layout.shares, "Providers", "", is_focused);
        let hint =
            format!("There is no region to break down. {} marks a range instead.", canvas.key(Action::Mark));
        canvas.paragraph(area, &hint, canvas.theme.faint());
        return;
    };
    let what = state.provider.map_or("Providers", |(provider, _)| &tab.trace[provider].name);
    let area =
        canvas.frame(tab.layout.shares, &format!("{what} in {region}"), &note(tab, canvas), is_focused);
    let level = state.level();
    let Some(breakdown) = level.breakdown.get() else {
        canvas.paragraph(area, &working(level.breakdown.progress()), canvas.theme.faint());
        return;
    };
    for (n, at) in level.cursor.visible().enumerate() {
        let (label, bar, figures) = tab.layout.bars.cut(line(area, n));
        let label = canvas.row(label, at == level.cursor.row, is_focused);
        let (scope, scale) = (&breakdown.scope, tab.viewport.scale(bar.width));
        match state.rows()[at] {
            Some(share) => render_share(tab, canvas, (label, bar, figures), &breakdown.shares[share], scope),
            None => {
                let time = breakdown.unexplained.total();
                canvas.text(label, &scope.unexplained_title(&tab.trace), Style::new());
                canvas.bar(bar, scale, &breakdown.unexplained, canvas.theme.faint(), None);
                canvas.figures(figures, time, Some(scope.percent(time)));
            }
        }
        let slice =
            state.slice.filter(|_| at == level.cursor.row).and_then(|at| state.at_cursor()?.slices.get(at));
        if let Some(span) =
            slice.map(|&id| tab.trace.timeline()[id].span).filter(|span| span.touches(scale.window))
        {
            canvas.paint(chart::part(bar, scale, span), Style::new().add_modifier(Modifier::REVERSED));
        }
    }
}

fn render_share(
    tab: &Tab,
    canvas: &mut Canvas<'_>,
    (label, bar, figures): (Rect, Rect, Rect),
    share: &Share,
    scope: &Scope,
) {
    let is_off = share.name.as_ref().is_some_and(|name| tab.shares.hidden_names.contains(name));
    let switch = share.name.as_ref().map_or("", |_| if is_off { "[ ] " } else { "[x] " });
    let count = share.name.as_ref().map_or(0, |_| share.slices.len());
    let label = if count > 1 {
        canvas.text_right(label, &format!(" x{}", units::count(count as u64)), Style::new())
    } else {
        label
    };
    canvas.text(label, &format!("{switch}{}", share.title(&tab.trace, scope)), Style::new());
    if is_off {
        return;
    }
    let color = Rgb::for_name(share.name.as_ref().unwrap_or(&tab.trace[share.provider].name));
    let (scale, ink) = (tab.viewport.scale(bar.width), canvas.theme.ink(color));
    let marker =
        if share.name.is_some() { canvas.theme.charset.marker() } else { canvas.theme.pick('·', '.') };
    canvas.markers(bar, scale, &tab.trace, &share.markers, marker, ink);
    canvas.bar(bar, scale, &share.busy, ink, None);
    if share.slices.is_empty() {
        canvas.text_right(
            figures,
            &format!("{} ", units::counted(share.events, "event")),
            canvas.theme.faint(),
        );
    } else {
        canvas.figures(figures, share.busy.total(), Some(scope.percent(share.busy.total())));
    }
}

fn note(tab: &Tab, canvas: &Canvas<'_>) -> String {
    let state = &tab.shares;
    let chosen =
        state.at_cursor().map(|share| match state.slice.and_then(|at| Some((at, *share.slices.get(at)?))) {
            Some((at, id)) => {
                let slice = &tab.trace.timeline()[id];
                format!(
                    "{} of {}: {} {}",
                    at + 1,
                    share.slices.len(),
                    tab.trace.timeline()[slice.name].text,
                    units::duration(slice.span.duration())
                )
            }
            None => units::counted(share.events, "event"),
        });
    let below = state.level().breakdown.get().filter(|it| it.all.len() > state.rows().len()).map(|it| {
        let (more, threshold) = (it.all.len() - it.notable.len(), it.scope.threshold_percent);
        format!("{more} more below {threshold}%, {} shows them", canvas.key(Action::AllProviders))
    });
    canvas.dotted(&[chosen.unwrap_or_default(), below.unwrap_or_default(), state.level().cursor.position()])
}
