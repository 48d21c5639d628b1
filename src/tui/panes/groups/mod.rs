//! Counts and sums: which types were allocated, which files were read, which pause was the worst.

mod table;

use std::sync::Arc;

use ratatui::style::Style;

use self::table::{Row, Table};
use crate::analysis::extract::Extract;
use crate::query::Query;
use crate::trace::{Nanos, Span};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::{Canvas, cells, line, split_columns, working};
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::grouping::{self, Grouping, SUM, short_name};
use crate::tui::jobs::{AsyncValue, ByAddress, Task};
use crate::tui::layout::Shape;
use crate::tui::pane::{Command, Context, FieldValue, Menu, Pane, Registration, Target};
use crate::tui::state::{Filter, Pointed, TabScope};

pub(super) const VIEW: Registration = Registration {
    view: View::GROUPS,
    // `b` opens it.
    keys: "",
    hint: "groups",
    help: "the counts and sums that were last shown",
    shape: Shape::Table,
    new: || Box::<GroupsPane>::default(),
};

const QUERY_FIELDS: [(&str, &str); 9] = [
    ("EventName", "its name"),
    ("ProviderName", "its provider"),
    ("ProcessName", "its process"),
    ("ThreadName", "its thread"),
    ("ThreadId", "its thread"),
    ("Level", "its level"),
    ("Parent", "the slice around its slice"),
    ("FlowSource.Parent", "what launched it, as a GPU kernel's operator"),
    ("Cpu", "the CPU that wrote it"),
];
const FIGURE_WIDTH: u16 = 14;

/// What is grouped, and how.
#[derive(Clone, Default, PartialEq)]
struct Request {
    /// Else it is the scope's events.
    region: Option<String>,
    grouping: Grouping,
    sum: Option<String>,
}

#[derive(Default)]
struct GroupsPane {
    request: Request,
    table: AsyncValue<(TabScope, Request), Table>,
    /// `None` is the table's own order.
    sorted_by: Option<usize>,
    is_reversed: bool,
    order: AsyncValue<(ByAddress<Table>, usize, bool), Vec<usize>>,
    cursor: Cursor,
    is_loading: bool,
}

impl GroupsPane {
    fn row(&self, at: usize) -> Option<&Row> {
        self.table.get().filter(|_| !self.is_loading)?.rows.get(*self.order.get()?.get(at)?)
    }

    fn column(&self, table: &Table) -> usize {
        self.sorted_by.unwrap_or(table.sorted_by).min(table.columns.len() - 1)
    }

    /// Whether a row stands for several instances of a region.
    fn is_by_label(&self) -> bool {
        self.request.region.is_some() && self.table.get().is_some_and(|table| !table.is_of_single_instances)
    }

    fn field(&self) -> &str {
        self.request.grouping.field.as_deref().unwrap_or("EventName")
    }

    fn menu(&self, cx: &Context<'_>) -> Command {
        let (trace, mut events) = (Arc::clone(&cx.trace), cx.listed.events.sample(grouping::SAMPLED_EVENTS));
        // The selected event's fields are the ones that the user has seen.
        events.splice(..0, cx.selected().map(|(event, _)| event));
        let items = move || {
            let mut items = grouping::field_items(&trace, &events, &QUERY_FIELDS);
            let numbers = items.iter().filter(|it| grouping::is_number(&it.detail)).map(|it| it.key.as_str());
            let sum = |field| {
                grouping::item(format!("{SUM}{field}"), format!("(add up {})", short_name(field)), "")
            };
            let sums: Vec<_> = ["Duration"].into_iter().chain(numbers).map(sum).collect();
            items.extend(sums);
            items
        };
        Command::OpenMenu(Menu { title: "Count the listed events by".to_owned(), items: Box::new(items) })
    }

    fn drill(&self) -> Command {
        let Some(row) = self.row(self.cursor.row) else { return Command::Unhandled };
        let query = row
            .span
            .map(Query::during)
            .or_else(|| self.request.grouping.query(self.field(), row.name.as_deref()));
        let name = row.name.as_deref().unwrap_or("(none)");
        let label = if self.is_by_label() { format!("the longest of {name}") } else { name.to_owned() };
        match query {
            Some(query) => Command::DrillIn(label, Filter::Events(query)),
            None => Command::notice("no query can ask for this value"),
        }
    }

    fn title(&self, canvas: &Canvas<'_>) -> String {
        let table = self.table.get();
        match &self.request.region {
            Some(region) if table.is_some_and(|it| it.is_of_single_instances) => {
                format!("Instances of {region}")
            }
            Some(region) => format!("{region}: time by name"),
            None => canvas.dotted(&[
                match self.request.grouping.field {
                    Some(_) => format!("Events {}", self.request.grouping.title()),
                    None => format!("Event names {}", self.request.grouping.title()).trim_end().to_owned(),
                },
                table
                    .and_then(|it| Some(format!("sum of {}", short_name(it.summed.as_ref()?))))
                    .unwrap_or_default(),
            ]),
        }
    }
}

impl Pane for GroupsPane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        if !cx.is_open {
            self.table.pause();
            return Command::Done;
        }
        self.is_loading = true;
        self.table.request((cx.scope_before_view(), self.request.clone()), &cx.jobs, |key| {
            let (scope, Request { region, grouping, sum }) = key.clone();
            move |task: &Task<_>| match region {
                Some(name) => Ok(Table::of_instances(&scope, &name)),
                None => Table::of_events(&scope, &grouping, sum, &task.progress),
            }
        });
        let Some(table) = self.table.get().cloned() else { return Command::Done };
        let key = (ByAddress::of(&table), self.column(&table), self.is_reversed);
        let arrived = self.order.request(key, &cx.jobs, |&(_, column, is_reversed)| {
            let table = Arc::clone(&table);
            move |_: &Task<_>| Ok(table.order(column, is_reversed))
        });
        if arrived {
            self.cursor.start_at(0);
        }
        self.is_loading = self.order.is_running();
        self.cursor.update(table.rows.len(), cx.list_height(1));
        Command::Done
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        let column = self.table.get().map(|table| self.column(table));
        match action {
            Action::GroupBy => return self.menu(cx),
            Action::Drill => return self.drill(),
            Action::Left => self.sorted_by = column.map(|at| at.saturating_sub(1)),
            Action::Right => self.sorted_by = column.map(|at| at + 1),
            Action::ReverseOrder => self.is_reversed = !self.is_reversed,
            _ if self.cursor.act(action) => {}
            _ => return Command::Unhandled,
        }
        Command::UndoOwnSteps
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, _: &Context<'_>) -> Command {
        if self.cursor.click_below(1, line) { Command::UndoOwnSteps } else { Command::Done }
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let caveat = self.table.get().and_then(|table| table.caveat.clone());
        let note = canvas.dotted(&[caveat.unwrap_or_default(), self.cursor.position()]);
        let area = canvas.frame(cx.area, &self.title(canvas), &note, cx.is_focused);
        let Some(table) = self.table.get().filter(|_| self.row(0).is_some()) else {
            let nothing =
                || cx.matches.why_empty().unwrap_or_else(|| "There is nothing here to count.".to_owned());
            let reason = if self.is_loading { working(self.table.progress()) } else { nothing() };
            canvas.paragraph(area, &reason, canvas.theme.faint());
            return;
        };
        let name_width = area.width.saturating_sub(1 + FIGURE_WIDTH * cells(table.columns.len()));
        let place = |n: usize, column: usize| {
            let figures = split_columns(line(area, n), 1 + name_width + FIGURE_WIDTH * cells(column)).1;
            split_columns(figures, FIGURE_WIDTH).0
        };
        for (at, column) in table.columns.iter().enumerate() {
            if at == self.column(table) {
                let (text, style) = canvas.sort_caption(column.caption, self.is_reversed);
                canvas.text_right(place(0, at), &text, style);
            } else {
                canvas.text_right(place(0, at), column.caption, canvas.theme.faint());
            }
        }
        let rows: Vec<(usize, &Row)> =
            self.cursor.visible().filter_map(|at| Some((at, self.row(at)?))).collect();
        let names: Vec<&str> = rows.iter().map(|(_, row)| row.name.as_deref().unwrap_or("(none)")).collect();
        let shortened = canvas.shorten_all(&names, name_width);
        for (n, (at, row)) in rows.into_iter().enumerate() {
            let label = split_columns(
                canvas.row(line(area, n + 1), at == self.cursor.row, cx.is_focused),
                name_width,
            )
            .0;
            // A path tells most at its end.
            if names[n].contains('\\') || names[n].starts_with('/') {
                canvas.text_end(label, names[n], Style::new());
            } else {
                canvas.text(label, &shortened[n], Style::new());
            }
            for (index, (column, &figure)) in table.columns.iter().zip(&row.figures).enumerate() {
                canvas.text_right(place(n + 1, index), &column.show(figure), Style::new());
            }
        }
    }

    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.is_loading
    }

    fn hints(&self, cx: &Context<'_>) -> Vec<Action> {
        use Action::*;
        match self.request.region {
            Some(_) => {
                [Drill, Back].into_iter().chain(cx.explaining_views().map(Show)).chain([Right]).collect()
            }
            None => vec![Drill, Back, GroupBy, Right, ReverseOrder, EditQuery, Include],
        }
    }

    fn next_step(&self, _: &Context<'_>) -> Option<&'static str> {
        Some(if self.is_by_label() { "longest one" } else { "events" })
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        let (table, scope) = (self.table.get(), cx.scope_before_view());
        let command = match &self.request.region {
            Some(region) => {
                let command =
                    CommandLine::new("launch").picked_process(cx).option("--region", Some(region.clone()));
                if self.is_by_label() {
                    command.flag("--summary").flag("--group-by").flag("label")
                } else {
                    command
                }
            }
            None => {
                let grouping =
                    Grouping { field: Some(self.field().to_owned()), ..self.request.grouping.clone() };
                let command = grouping.add_options(CommandLine::new("events"));
                command.option("--sum", table.and_then(|table| table.summed.clone())).scope(&scope)
            }
        };
        let command =
            command.option("--sort", table.map(|table| table.columns[self.column(table)].key.to_owned()));
        if self.is_reversed { command.flag("--reverse") } else { command }
    }

    fn field_value(&self, _: &Context<'_>) -> Option<FieldValue> {
        let is_whole_value = self.request.region.is_none() && self.request.grouping.extract.is_none();
        Some(FieldValue::new(
            self.field(),
            self.row(self.cursor.row).filter(|_| is_whole_value)?.name.as_ref()?,
        ))
    }

    fn pointed(&self, cx: &Context<'_>) -> Option<Pointed> {
        cx.pointed_row(self.request.region.as_ref()?, self.selected_span(cx))
    }

    fn text_to_copy(&self, _: &Context<'_>) -> Option<String> {
        Some(crate::support::text::printable(self.row(self.cursor.row)?.name.as_ref()?).into_owned())
    }

    fn selected_span(&self, _: &Context<'_>) -> Option<Span> {
        self.row(self.cursor.row)?.span
    }

    fn global_actions(&self) -> &'static [Action] {
        &[Action::GroupBy]
    }

    fn reveal(&mut self, target: Target, _: &Context<'_>) -> Command {
        if let Target::Instances(region) = target {
            (self.request, self.sorted_by, self.is_reversed) =
                (Request { region: Some(region), ..Request::default() }, None, false);
        }
        Command::Done
    }

    fn choose(&mut self, key: &str, cx: &Context<'_>) -> Command {
        if self.request.region.take().is_some() || !cx.is_open {
            self.request.sum = None;
        }
        (self.sorted_by, self.is_reversed) = (None, false);
        let show = Command::Show(View::GROUPS);
        match key.strip_prefix(SUM) {
            Some(field) => self.request.sum = Some(field.to_owned()),
            None => return show.then(self.request.grouping.choose(key)),
        }
        show
    }

    fn choose_pattern(&mut self, pattern: Extract, _: &Context<'_>) -> Command {
        self.request.grouping.extract = Some(pattern);
        Command::Done
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        let Self { sorted_by, is_reversed, .. } = *self;
        Some(Box::new(Self {
            request: self.request.clone(),
            sorted_by,
            is_reversed,
            cursor: self.cursor.for_reload(),
            ..Self::default()
        }))
    }
}
