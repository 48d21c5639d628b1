//! The providers in a region, and after one more step a provider's event names.

mod render;

use crate::analysis::shares::{self, Share};
use crate::analysis::window::Window;
use crate::query::Query;
use crate::trace::{Nanos, ProcessId, ProviderId, Span, SpanSet, Trace};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::Canvas;
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::{Cursor, neighbour};
use crate::tui::jobs::{AsyncValue, Task};
use crate::tui::pane::{Command, Context, FieldValue, Pane, name_with_times};
use crate::tui::state::{Filter, TabScope};

struct Breakdown {
    window: Window,
    shares: Vec<Share>,
    /// The rows as indexes into `shares`, where `None` is the unexplained time.
    notable: Vec<Option<usize>>,
    all: Vec<Option<usize>>,
    unexplained: SpanSet,
    /// For each share, how many of its slices never end.
    unfinished: Vec<usize>,
}

#[derive(Default)]
struct Level {
    breakdown: AsyncValue<(TabScope, Option<ProviderId>), Option<Breakdown>>,
    cursor: Cursor,
}

#[derive(Default)]
pub(super) struct ProvidersPane {
    providers: Level,
    names: Level,
    /// The provider that has been drilled into.
    provider: Option<(ProviderId, ProcessId)>,
    shows_all: bool,

    /// Which of the row's slices `,` and `.` have come to.
    slice: Option<usize>,
}

/// The tab's scope before this pane's own steps. With no time in it, the Gantt's cursor gives one.
fn scope(cx: &Context<'_>) -> Option<TabScope> {
    let mut scope = cx.scope_before(|filter| matches!(filter, Filter::Provider(..)));
    if scope.scope.extent.spans.is_none() {
        let row = cx.hovered.as_ref()?;
        scope = scope.with_row(&row.name, &row.window, row.is_region);
    }
    if cx.provider().is_some() {
        scope.scope.extent.processes =
            cx.scope_before(|filter| matches!(filter, Filter::Events(_))).scope.extent.processes;
    }
    Some(scope)
}

/// The query for the events of a row of names.
fn events_named(trace: &Trace, share: &Share, name: &str) -> Query {
    let [by_event, by_slice] =
        ["EventName", "SliceName"].map(|field| Query::equals(field, name).unwrap_or_default());
    let mut events = share.slices.iter().flat_map(|&id| trace.timeline()[id].events());
    // In some formats the event that ends a slice has no name, or another one.
    if events.all(|event| trace[trace.kind_of(event)].base_name() == name) {
        by_event
    } else {
        by_slice.or(by_event)
    }
}

impl Breakdown {
    fn new(trace: &Trace, window: Window, shares: Vec<Share>, is_by_name: bool) -> Self {
        let mut all: Vec<_> = (0..shares.len()).map(Some).collect();
        let never_ending =
            |share: &Share| share.slices.iter().filter(|&&id| trace.timeline()[id].end.is_none()).count();
        let unfinished = shares.iter().map(never_ending).collect();
        if is_by_name {
            return Self {
                window,
                shares,
                notable: all.clone(),
                all,
                unexplained: SpanSet::default(),
                unfinished,
            };
        }
        // The process's own rows and what they leave unexplained add up; other processes follow.
        all.insert(shares.partition_point(|share| share.process == window.process), None);
        let mut notable = all.clone();
        notable.retain(|row| row.is_none_or(|at| window.is_notable(trace, &shares[at])));
        if notable.len() == 1 {
            notable.clone_from(&all);
        }
        Self { unexplained: shares::unexplained(&window, &shares), window, shares, notable, all, unfinished }
    }
}

impl ProvidersPane {
    fn level(&self) -> &Level {
        if self.provider.is_some() { &self.names } else { &self.providers }
    }

    fn level_mut(&mut self) -> &mut Level {
        if self.provider.is_some() { &mut self.names } else { &mut self.providers }
    }

    fn breakdown(&self) -> Option<&Breakdown> {
        Option::as_ref(self.level().breakdown.get()?)
    }

    fn rows(&self) -> &[Option<usize>] {
        self.breakdown().map_or(&[], |it| if self.shows_all { &it.all } else { &it.notable })
    }

    fn at_cursor(&self) -> Option<&Share> {
        let at = (*self.rows().get(self.level().cursor.row)?)?;
        self.breakdown()?.shares.get(at)
    }

    fn leave_row(&mut self) -> Command {
        self.slice = None;
        Command::UndoSteps(|filter| matches!(filter, Filter::Events(_)))
    }
}

impl Pane for ProvidersPane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        let provider = cx.provider();
        if std::mem::replace(&mut self.provider, provider) != provider {
            self.slice = None;
        }
        let Some(scope) = scope(cx).filter(|_| !cx.area.is_empty()) else {
            self.level_mut().breakdown.pause();
            return Command::Done;
        };
        let key = (scope, provider.map(|(provider, _)| provider));
        let arrived = self.level_mut().breakdown.request(key, &cx.jobs, |(scope, provider)| {
            let (scope, provider) = (scope.clone(), *provider);
            move |task: &Task<_>| {
                let Some(window) = scope.window(&task.progress)? else { return Ok(None) };
                let shares = match provider {
                    Some(provider) => shares::by_name(&scope.trace, &window, &[provider], &task.progress)?,
                    None => shares::by_provider(&scope.trace, &window, &task.progress)?,
                };
                Ok(Some(Breakdown::new(&scope.trace, window, shares, provider.is_some())))
            }
        });
        if arrived {
            // The cursor starts on a provider, and not on the unexplained time.
            let first = self.rows().iter().position(Option::is_some).unwrap_or(0);
            self.level_mut().cursor.start_at(first);
            self.slice = None;
        }
        let len = self.rows().len();
        self.level_mut().cursor.update(len, cx.list_height(0));
        Command::Done
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        match (action, self.at_cursor()) {
            (Action::AllProviders, _) => {
                self.shows_all = !self.shows_all;
                Command::Done
            }
            (Action::Drill, Some(share @ Share { name: Some(name), .. })) => {
                Command::DrillIn(name.clone(), Filter::Events(events_named(&cx.trace, share, name)))
            }
            (Action::Drill, Some(&Share { provider, process, .. })) => {
                Command::DrillIn(cx.trace[provider].name.clone(), Filter::Provider(provider, process))
            }
            (Action::Drill, None) => match cx.explaining_views().next() {
                Some(view) => Command::Show(view),
                None => Command::notice(
                    "no slice covers this time, and the trace has no context switches or samples to explain it",
                ),
            },
            (Action::Toggle, Some(share @ Share { name: Some(name), .. })) => {
                Command::ToggleName(name.clone(), events_named(&cx.trace, share, name))
                    .then(Command::UndoSteps(|filter| matches!(filter, Filter::Events(_))))
            }
            (Action::NextSlice | Action::PreviousSlice, share) => {
                let slices = share.map_or(&[][..], |share| &share.slices);
                let Some(at) = neighbour(action, self.slice, slices.len()) else {
                    return Command::notice("no more slices in this row");
                };
                let (id, slice) = (slices[at], cx.trace.timeline()[slices[at]]);
                self.slice = Some(at);
                Command::Select(slice.begin, Some(id)).then(Command::PanTo(slice.span))
            }
            _ => {
                if self.level_mut().cursor.act(action) {
                    self.leave_row()
                } else {
                    Command::Unhandled
                }
            }
        }
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, _: &Context<'_>) -> Command {
        if self.level_mut().cursor.click(line) { self.leave_row() } else { Command::Done }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        self.render_rows(cx, canvas);
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.level().breakdown.is_running()
    }

    fn hints(&self, cx: &Context<'_>) -> Vec<Action> {
        use Action::*;
        let others = match self.provider {
            Some(_) => [Toggle, NextSlice, FitSelection, Show(View::SUMMARY), EditQuery],
            None => [Show(View::SUMMARY), AllProviders, ShowCpu, FitSelection, EditQuery],
        };
        [Drill].into_iter().chain(cx.explaining_views().map(Show)).chain([Back]).chain(others).collect()
    }

    fn next_step(&self, cx: &Context<'_>) -> Option<&'static str> {
        match self.at_cursor() {
            Some(share) => Some(if share.name.is_some() { "events" } else { "names" }),
            None => {
                cx.explaining_views().next().map(|view| if view == View::WHY { "why" } else { "functions" })
            }
        }
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        let level = |old: &Level| Level { cursor: old.cursor.for_reload(), ..Level::default() };
        let (providers, names) = (level(&self.providers), level(&self.names));
        Some(Box::new(Self { providers, names, shows_all: self.shows_all, ..Self::default() }))
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        let Some(scope) = scope(cx) else { return CommandLine::new("events").scope(&cx.scope()) };
        let others = scope.process().is_none();
        CommandLine::new("providers")
            .window(&scope)
            .option(
                "--others",
                (others != scope.has_others_by_default())
                    .then(|| if others { "yes" } else { "no" }.to_owned()),
            )
            .option("--provider", self.provider.map(|(provider, _)| cx.trace[provider].name.clone()))
    }

    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue> {
        let share = self.at_cursor()?;
        Some(share.name.as_ref().map_or_else(
            || FieldValue::new("ProviderName", &cx.trace[share.provider].name),
            |name| FieldValue::new("EventName", name),
        ))
    }

    fn selected_span(&self, cx: &Context<'_>) -> Option<Span> {
        if self.slice.is_some() {
            return cx.selection_span();
        }
        self.at_cursor().and_then(|share| share.busy.hull()).or_else(|| self.breakdown()?.window.spans.hull())
    }

    fn text_to_copy(&self, cx: &Context<'_>) -> Option<String> {
        name_with_times(self, cx)
    }

    fn global_actions(&self) -> &'static [Action] {
        &[Action::AllProviders]
    }
}
