//! Slices summed up by name, and after one step the instances of one row.

mod instances;
mod render;
mod table;

use std::sync::Arc;

use self::instances::Instances;
use self::table::{FIGURES, Order, Table, sorted, title};
use crate::analysis::extract::{Extract, unfolded};
use crate::analysis::summary::{SliceGrouping, SliceStats};
use crate::query::Query;
use crate::trace::{EventId, Nanos, ProviderId, Span, Trace};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::Canvas;
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::grouping::{self, FOLD_NUMBERS, Grouping, SAMPLED_EVENTS};
use crate::tui::jobs::{AsyncValue, ByAddress, Task};
use crate::tui::layout::Shape;
use crate::tui::pane::{Command, Context, FieldValue, Menu, Pane, Registration, Target};
use crate::tui::state::{Filter, TabScope};

pub(super) const VIEW: Registration = Registration {
    view: View::SUMMARY,
    keys: "u",
    hint: "summary",
    help: "summary of slices by name",
    shape: Shape::Table,
    new: || Box::<SummaryPane>::default(),
};

const QUERY_FIELDS: [(&str, &str); 5] = [
    ("ThreadName", "its thread"),
    ("ProcessName", "its process"),
    ("Parent", "the slice around it"),
    ("FlowSource", "the slice that a flow into it leaves"),
    ("FlowSource.Parent", "what launched it, as a GPU kernel's operator"),
];

/// What to do with a row once the rows are there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Then {
    Select,
    Drill,
}

#[derive(Default)]
struct SummaryPane {
    stats: AsyncValue<(TabScope, SliceGrouping), Table>,
    order: Order,
    sorted: AsyncValue<(ByAddress<Table>, Order), Vec<usize>>,
    grouping: Grouping,
    folds_numbers: bool,
    /// How many columns of figures `>` has given up for the names; `<` counts back.
    widened_by: isize,
    cursor: Cursor,
    instances: Instances,
    is_loading: bool,
    /// A row to go to, by name.
    pending: Option<(String, Option<ProviderId>, Then)>,
}

impl SummaryPane {
    fn row(&self, at: usize) -> Option<&SliceStats> {
        self.stats.get()?.rows.get(*self.sorted.get()?.get(at)?)
    }

    fn at_cursor(&self) -> Option<&SliceStats> {
        self.row(self.cursor.row)
    }

    /// Whether rows stand for several names.
    fn merges_names(&self) -> bool {
        self.folds_numbers || (self.grouping.field.is_none() && self.grouping.extract.is_some())
    }

    fn name_condition(&self, trace: &Trace, row: &SliceStats) -> Option<Query> {
        let name = row.title(trace.timeline());
        match (&self.grouping.field, &row.group) {
            (None, Some(_)) if self.folds_numbers => Query::matches("SliceName", &unfolded(name)),
            (None, Some(_)) => self.grouping.query("SliceName", Some(name)),
            _ if self.folds_numbers => Query::matches("SliceName", &format!("^{}$", unfolded(name))),
            _ => Query::equals("SliceName", name),
        }
    }

    fn drill(&self, cx: &Context<'_>) -> Command {
        let Some(row) = self.at_cursor() else { return Command::Unhandled };
        let (trace, name) = (&cx.trace, &cx.trace.timeline()[row.name]);
        let mut others = trace.timeline().names().iter().filter(|other| other.provider != name.provider);
        let needs_provider = others.any(|other| self.merges_names() || other.text == name.text);
        let conditions = [
            self.name_condition(trace, row),
            self.grouping.field.as_ref().and_then(|field| self.grouping.query(field, row.group.as_deref())),
            Query::equals("ProviderName", &trace[name.provider].name).filter(|_| needs_provider),
        ];
        Command::DrillIn(title(trace, row), Filter::Instances(Query::all(conditions)))
    }

    fn group_by_menu(&self, cx: &Context<'_>) -> Command {
        let Some(row) = self.at_cursor() else { return Command::notice("there is no slice here to group") };
        let (trace, timeline) = (Arc::clone(&cx.trace), cx.trace.timeline());
        let sampled = row.slices.iter().step_by(row.slices.len().div_ceil(SAMPLED_EVENTS));
        let events: Vec<EventId> = sampled.flat_map(|&slice| timeline[slice].events()).collect();
        let folding = if self.folds_numbers { "(keep numbers in names)" } else { "(fold numbers in names)" };
        let items = move || {
            let mut items = grouping::field_items(&trace, &events, &QUERY_FIELDS);
            items.extend([
                grouping::item(FOLD_NUMBERS, folding, ""),
                grouping::item("", "(by name only)", ""),
            ]);
            items
        };
        Command::OpenMenu(Menu {
            title: format!("Group by a field of {}", row.title(timeline)),
            items: Box::new(items),
        })
    }

    /// Keeps the cursor on its name.
    fn regroup(&mut self, cx: &Context<'_>) -> Command {
        self.pending =
            self.at_cursor().map(|row| (cx.trace.timeline()[row.name].text.to_string(), None, Then::Select));
        Command::UndoSteps(|filter| matches!(filter, Filter::Instances(_)))
    }
}

impl Pane for SummaryPane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        if !cx.is_open {
            self.stats.pause();
            return Command::Done;
        }
        if cx.instances().is_some() {
            return self.instances.update(cx);
        }
        self.is_loading = true;
        let (by, extract) = (self.grouping.field_name(), self.grouping.extract.clone());
        let grouping = SliceGrouping { by, extract, fold_numbers: self.folds_numbers };
        self.stats.request((scope(cx), grouping), &cx.jobs, |key| {
            let (scope, grouping) = key.clone();
            move |task: &Task<_>| Table::new(&scope, &grouping, &task.progress)
        });
        let Some(stats) = self.stats.get().cloned() else { return Command::Done };
        let arrived = self.sorted.request((ByAddress::of(&stats), self.order), &cx.jobs, |&(_, order)| {
            let (trace, stats) = (Arc::clone(&cx.trace), Arc::clone(&stats));
            move |_: &Task<_>| Ok(sorted(&trace, &stats.rows, order))
        });
        if arrived {
            self.cursor.start_at(0);
        }
        self.is_loading = self.sorted.is_running();
        let mut command = Command::Done;
        if !self.is_loading
            && let Some((name, provider, then)) = self.pending.take()
        {
            let is_named = |row: &SliceStats| {
                let own = &cx.trace.timeline()[row.name];
                *own.text == *name && provider.is_none_or(|it| it == own.provider)
            };
            if let Some(at) = (0..stats.rows.len()).find(|&at| self.row(at).is_some_and(is_named)) {
                self.cursor.row = at;
                if then == Then::Drill {
                    command = self.drill(cx);
                }
            }
        }
        self.cursor.update(stats.rows.len(), cx.list_height(1));
        command
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        match action {
            _ if !cx.is_open => return Command::Unhandled,
            Action::GroupBy => return self.group_by_menu(cx),
            _ if cx.instances().is_some() => return self.instances.act(action, cx),
            Action::Drill => return self.drill(cx),
            Action::Right => {
                self.order.figure = Some(self.order.figure.map_or(0, |at| (at + 1).min(FIGURES.len() - 1)))
            }
            Action::Left => self.order.figure = self.order.figure.and_then(|at| at.checked_sub(1)),
            Action::Widen | Action::Narrow => {
                let shown = self.shown_figures(cx).len();
                match action {
                    Action::Widen if shown > 1 => self.widened_by += 1,
                    Action::Narrow if shown < FIGURES.len() => self.widened_by -= 1,
                    _ => {}
                }
            }
            Action::ReverseOrder => self.order.is_reversed = !self.order.is_reversed,
            _ => return Command::done_if(self.cursor.act(action)),
        }
        Command::Done
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, cx: &Context<'_>) -> Command {
        match cx.instances() {
            Some(_) => self.instances.click(line, cx),
            None => Command::done_if(self.cursor.click_below(1, line)),
        }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        match cx.instances() {
            Some(name) => self.instances.render(cx, canvas, name),
            None => self.render_table(cx, canvas),
        }
    }

    fn is_loading(&self, cx: &Context<'_>) -> bool {
        if cx.instances().is_some() { self.instances.is_loading } else { self.is_loading }
    }

    fn hints(&self, cx: &Context<'_>) -> Vec<Action> {
        use Action::*;
        match cx.instances() {
            Some(_) => vec![Drill, Show(View::TIMELINE), Back, EditQuery],
            None => vec![Drill, GroupBy, Right, ReverseOrder, Back, EditQuery, OnlyProcess, Include],
        }
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        let command = CommandLine::new("slices");
        if cx.instances().is_some() {
            return command.scope(&instances::scope(cx)).option("--sort", Some("duration_ns".to_owned()));
        }
        let key = self.order.figure.map_or("name", |at| FIGURES[at].key);
        let command = self.grouping.add_options(command.flag("--summary")).scope(&scope(cx));
        let command = if self.folds_numbers { command.flag("--fold-numbers") } else { command };
        let command = command.option("--sort", (self.order != Order::default()).then(|| key.to_owned()));
        if self.order.is_reversed { command.flag("--reverse") } else { command }
    }

    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue> {
        let row = self.at_cursor()?;
        match self.grouping.field.as_ref().zip(row.group.as_ref()) {
            Some((field, value)) => self.grouping.extract.is_none().then(|| FieldValue::new(field, value)),
            None => {
                (!self.merges_names()).then(|| FieldValue::new("EventName", row.title(cx.trace.timeline())))
            }
        }
    }

    fn selected_span(&self, cx: &Context<'_>) -> Option<Span> {
        cx.selection_span()
    }

    fn global_actions(&self) -> &'static [Action] {
        &[Action::GroupBy]
    }

    fn reveal(&mut self, target: Target, _: &Context<'_>) -> Command {
        if let Target::Slices(name, provider) = target {
            (self.grouping, self.folds_numbers) = (Grouping::default(), false);
            self.pending = Some((name, provider, Then::Drill));
        }
        Command::Done
    }

    fn choose(&mut self, key: &str, cx: &Context<'_>) -> Command {
        let undo = self.regroup(cx);
        if key != FOLD_NUMBERS {
            return undo.then(self.grouping.choose(key));
        }
        self.folds_numbers = !self.folds_numbers;
        undo
    }

    fn choose_pattern(&mut self, pattern: Extract, cx: &Context<'_>) -> Command {
        self.grouping.extract = Some(pattern);
        self.regroup(cx)
    }

    fn next_step(&self, cx: &Context<'_>) -> Option<&'static str> {
        Some(if cx.instances().is_some() { "events" } else { "instances" })
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        Some(Box::new(Self {
            order: self.order,
            grouping: self.grouping.clone(),
            folds_numbers: self.folds_numbers,
            widened_by: self.widened_by,
            cursor: self.cursor.for_reload(),
            instances: self.instances.for_reload(),
            ..Self::default()
        }))
    }
}

fn scope(cx: &Context<'_>) -> TabScope {
    cx.scope_before(|filter| matches!(filter, Filter::Instances(_)))
}
