//! The flame graph of the selection, above its functions or one function's callers and callees.

mod graph;
mod profile;
mod render;

use std::sync::Arc;

use self::graph::Graph;
use self::profile::{Profile, Related, Request};
use crate::analysis::stacks::{FunctionRow, Relation, Weight};
use crate::trace::{Nanos, Span};
use crate::tui::actions::{Action, View};
use crate::tui::canvas::Canvas;
use crate::tui::command_line::CommandLine;
use crate::tui::cursor::Cursor;
use crate::tui::jobs::{AsyncValue, ByAddress, Task};
use crate::tui::layout::Shape;
use crate::tui::pane::{Command, Context, FieldValue, Pane, Registration, Target};

pub(super) const VIEW: Registration = Registration {
    view: View::FLAME,
    keys: "U",
    hint: "functions",
    help: "flame graph and functions of the selection",
    shape: Shape::Table,
    new: || Box::<FlamePane>::default(),
};

/// A function whose callers and callees are listed, and how things were before.
struct Visit {
    function: usize,
    cursor: Cursor,
    was_in_table: bool,
}

#[derive(Default)]
struct FlamePane {
    request: AsyncValue<Request, Profile>,
    /// What the graph and the cursors are places in. It stays while the next is made.
    profile: Option<Arc<Profile>>,
    /// Whether that has been current since the view was opened, and so may stay on the screen meanwhile.
    is_shown: bool,
    /// What the selection is called, if that narrows the scope or would.
    selection: Option<String>,
    is_whole_scope: bool,
    /// Whether the user has chosen between that and the selection.
    is_scope_chosen: bool,
    weight: Option<Weight>,
    graph: Graph,
    /// Whether the user has moved in the graph, so that a new one should keep the place.
    has_moved: bool,
    is_in_table: bool,
    is_by_total: bool,
    cursor: Cursor,
    visits: Vec<Visit>,
    related: AsyncValue<(ByAddress<Profile>, usize), Related>,
    clicked_column: usize,
    /// A function to go to once the profile is there.
    pending: Option<String>,
}

/// The first screen's cursor can rest on routine work, such as hard faults, where little was sampled.
fn is_too_thin(cx: &Context<'_>, profile: &Profile) -> bool {
    const FEWEST_STACKS: u64 = 20;
    let (set, Some(row)) = (&cx.launches.set, &profile.scope.row) else { return false };
    let is_thin = profile.tree.weight == Weight::Slices || profile.tree.root().total < FEWEST_STACKS;
    let is_routine = || {
        let region = cx.launches.of(cx.process).iter().find(|it| set[it.definition].name == row.name);
        region.is_some_and(|it| set[it.definition].is_routine)
    };
    is_thin && row.is_region && profile.weights.contains(&Weight::Samples) && is_routine()
}

impl FlamePane {
    fn row_count(&self) -> usize {
        match &self.profile {
            Some(profile) if self.visits.is_empty() => profile.tables[0].len(),
            _ => self.related.get().map_or(0, |related| related.rows.len()),
        }
    }

    fn row(&self, at: usize) -> Option<(Option<Relation>, FunctionRow)> {
        if self.visits.is_empty() {
            return Some((None, *self.profile.as_ref()?.tables[usize::from(self.is_by_total)].get(at)?));
        }
        self.related.get()?.rows.get(at).map(|&(relation, row)| (Some(relation), row))
    }

    fn function_at_cursor(&self) -> Option<usize> {
        if self.is_in_table {
            return Some(self.row(self.cursor.row)?.1.function);
        }
        self.profile.as_ref()?.tree.nodes()[self.graph.cursor].function
    }

    /// The table's cursor stays on its function, if the new profile has one of that name.
    fn take_in(&mut self, new: Arc<Profile>) {
        self.pending = self.pending.take().or_else(|| self.function_in_table());
        let old = self.profile.replace(Arc::clone(&new));
        self.graph = match old {
            Some(old) if self.has_moved => self.graph.moved(&old.tree, &new.tree),
            _ => Graph::new(&new.tree),
        };
        (self.visits, self.cursor) = (Vec::new(), Cursor::default());
    }

    fn function_in_table(&self) -> Option<String> {
        let function = self.function_at_cursor().filter(|_| self.is_in_table)?;
        Some(self.profile.as_ref()?.tree.functions()[function].name.to_string())
    }

    /// Puts the graph's cursor on the heaviest frame of the table's row.
    fn follow_table(&mut self, profile: &Profile) {
        if let Some((_, row)) = self.row(self.cursor.row) {
            self.graph.go_to(&profile.tree, profile.heaviest_nodes[row.function]);
        }
    }

    fn visit(&mut self) -> Command {
        // The graph's root is no function, so there it is the one with the most weight of its own.
        let Some(function) = self.function_at_cursor().or_else(|| Some(self.row(0)?.1.function)) else {
            return Command::notice("select a function first");
        };
        let cursor = std::mem::take(&mut self.cursor);
        self.visits.push(Visit { function, cursor, was_in_table: self.is_in_table });
        self.is_in_table = true;
        Command::Done
    }

    fn back(&mut self, profile: &Profile) -> bool {
        if let Some(visit) = self.visits.pop() {
            (self.cursor, self.is_in_table) = (visit.cursor, visit.was_in_table);
            return true;
        }
        std::mem::take(&mut self.is_in_table) || self.graph.zoom_out(&profile.tree)
    }

    /// Goes round at the ends of the table.
    fn go_to_match(&mut self, profile: &Profile, is_forward: bool) -> Command {
        let (len, here) = (self.row_count(), self.cursor.row);
        let function = |at| self.row(at).map(|(_, row)| row.function);
        let skipped = usize::from(function(here) == self.function_at_cursor());
        let mut rows = (skipped..len + skipped)
            .map(|step| if is_forward { here + step } else { here + len - step } % len);
        let Some(row) = rows.find(|&at| function(at).is_some_and(|it| profile.is_match(it))) else {
            return Command::notice("the query names no function here");
        };
        self.cursor.row = row;
        self.follow_table(profile);
        Command::Done
    }

    fn weigh_by_next(&mut self, profile: &Profile) -> Command {
        let weights = &profile.weights;
        if weights.len() < 2 {
            return Command::notice("this trace has nothing else to weigh by");
        }
        let at = weights.iter().position(|&it| it == profile.tree.weight).unwrap_or(0);
        (self.weight, self.is_scope_chosen) = (Some(weights[(at + 1) % weights.len()]), true);
        Command::Done
    }

    fn act_in_table(&mut self, action: Action, profile: &Profile) -> Command {
        match action {
            Action::Drill => return self.visit(),
            Action::Left | Action::Right if self.visits.is_empty() => {
                (self.is_by_total, self.cursor.row) = (action == Action::Right, 0);
            }
            _ if self.cursor.act(action) => {}
            _ => return Command::Unhandled,
        }
        self.follow_table(profile);
        Command::Done
    }
}

impl Pane for FlamePane {
    fn update(&mut self, cx: &Context<'_>) -> Command {
        if !cx.is_open {
            self.request.pause();
            self.is_shown = false;
            (self.is_whole_scope, self.is_scope_chosen, self.weight) = (false, false, None);
            (self.has_moved, self.is_in_table, self.visits) = (false, false, Vec::new());
            return Command::Done;
        }
        let whole = cx.scope_without_typed_query(|_| false);
        let mut part = whole.clone();
        self.selection = cx.narrow_to_pointed(&mut part);
        let scope = if self.is_whole_scope { whole } else { part };
        let request = Request { scope, typed: cx.matches.query().clone(), weight: self.weight };
        let arrived = self.request.request(request, &cx.jobs, |request| {
            let request = request.clone();
            move |task: &Task<_>| request.run(task)
        });
        if let Some(new) = self.request.get().cloned() {
            if arrived {
                self.take_in(Arc::clone(&new));
            }
            if !self.is_scope_chosen
                && !self.is_whole_scope
                && self.selection.is_some()
                && is_too_thin(cx, &new)
            {
                self.is_whole_scope = true;
                return self.update(cx);
            }
            self.is_shown = true;
        }
        let Some(profile) = self.profile.clone() else { return Command::Done };
        // The first profile may lack the names that a later one has.
        if let Some(name) = self.pending.clone().filter(|_| self.request.get().is_some()) {
            let is_named = |row: &FunctionRow| *profile.tree.functions()[row.function].name == *name;
            let row = profile.tables[usize::from(self.is_by_total)].iter().position(is_named);
            (self.is_in_table, self.cursor.row) = (true, row.unwrap_or(0));
            self.follow_table(&profile);
            self.pending.take_if(|_| row.is_some() || !self.request.is_running());
        }
        if let Some(visit) = self.visits.last() {
            self.related.request((ByAddress::of(&profile), visit.function), &cx.jobs, |&(_, function)| {
                let profile = Arc::clone(&profile);
                move |_: &Task<_>| Ok(Related::new(&profile.tree, function))
            });
        }
        let areas = self.areas(cx, &profile);
        self.graph.scroll(&profile.tree, areas.graph.height.into());
        if self.visits.is_empty() || self.related.get().is_some() {
            self.cursor.update(self.row_count(), usize::from(areas.table.height).saturating_sub(1));
        }
        Command::Done
    }

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command {
        let Some(profile) = self.profile.clone().filter(|_| self.request.get().is_some()) else {
            return Command::Unhandled;
        };
        let (tree, before) = (&profile.tree, self.graph.cursor);
        let command = match action {
            Action::WeighBy => self.weigh_by_next(&profile),
            Action::WholeScope if self.selection.is_none() => Command::notice("this is the whole scope"),
            Action::WholeScope => {
                (self.is_whole_scope, self.is_scope_chosen) = (!self.is_whole_scope, true);
                Command::Done
            }
            _ if profile.tree.is_empty() => Command::Unhandled,
            Action::GraphOrTable | Action::Toggle => {
                self.is_in_table ^= true;
                Command::Done
            }
            Action::Callers => self.visit(),
            Action::Back => Command::done_if(self.back(&profile)),
            Action::NextMatch | Action::PreviousMatch => {
                self.go_to_match(&profile, action == Action::NextMatch)
            }
            Action::ZoomIn | Action::FitSelection => Command::done_if(self.graph.zoom_in(tree)),
            Action::ZoomOut => Command::done_if(self.graph.zoom_out(tree)),
            Action::FitLaunch => {
                self.graph = Graph::new(tree);
                Command::Done
            }
            _ if self.is_in_table => self.act_in_table(action, &profile),
            Action::Drill if self.graph.zoom_in(tree) => Command::Done,
            Action::Drill => self.visit(),
            _ => {
                let area = self.areas(cx, &profile).graph;
                Command::done_if(self.graph.act(action, tree, (area.width.into(), area.height.into())))
            }
        };
        self.has_moved |= self.graph.cursor != before || self.graph.zoom() != 0;
        command
    }

    fn click_column(&mut self, column: usize) {
        self.clicked_column = column;
    }

    fn click(&mut self, line: usize, _: Option<Nanos>, cx: &Context<'_>) -> Command {
        let Some(profile) = self.profile.clone() else { return Command::Done };
        let areas = self.areas(cx, &profile);
        let (above, lines) = (usize::from(areas.advice.height), usize::from(areas.graph.height));
        if let Some(line) = line.checked_sub(above).filter(|&line| line < lines) {
            let blocks = self.graph.blocks(&profile.tree, self.graph.top + line, areas.graph.width.into());
            if let Some((_, node)) =
                blocks.into_iter().find(|(place, _)| place.contains(&self.clicked_column))
            {
                (self.graph.cursor, self.is_in_table, self.has_moved) = (node, false, true);
            }
        } else if self.cursor.click_below(above + lines + 1, line) {
            self.is_in_table = true;
            self.follow_table(&profile);
        }
        Command::Done
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        self.render_profile(cx, canvas);
    }

    /// Not while only names are missing.
    fn is_loading(&self, _: &Context<'_>) -> bool {
        self.request.get().is_none() || (!self.visits.is_empty() && self.related.is_running())
    }

    fn hints(&self, _: &Context<'_>) -> Vec<Action> {
        use Action::*;
        let whole = self.selection.as_ref().map(|_| WholeScope);
        let rest = [Back, EditQuery, WeighBy, Show(View::WHY)];
        [Drill, GraphOrTable, Callers].into_iter().chain(whole).chain(rest).collect()
    }

    fn next_step(&self, _: &Context<'_>) -> Option<&'static str> {
        Some(if self.is_in_table { "callers" } else { "zoom" })
    }

    fn reveal(&mut self, target: Target, _: &Context<'_>) -> Command {
        if let Target::Function(name) = target {
            self.pending = Some(name);
        }
        Command::Done
    }

    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        let Self { is_whole_scope, is_scope_chosen, weight, is_by_total, .. } = *self;
        let pending = self.pending.clone().or_else(|| self.function_in_table());
        Some(Box::new(Self {
            is_whole_scope,
            is_scope_chosen,
            weight,
            is_by_total,
            pending,
            ..Self::default()
        }))
    }

    fn command_line(&self, cx: &Context<'_>) -> CommandLine {
        let command = CommandLine::new("stacks");
        let Some(profile) = &self.profile else { return command.scope(&cx.scope()) };
        let of = match profile.tree.weight {
            Weight::Samples => "samples",
            Weight::Slices => "slices",
            Weight::Events => "events",
        };
        let command = command.scope(&profile.scope).option("--of", Some(of.to_owned()));
        match self.related.get().filter(|_| !self.visits.is_empty()) {
            Some(related) => command.option("--function", Some(related.word.clone())),
            None => command.option("--sort", self.is_by_total.then(|| "total".to_owned())),
        }
    }

    fn field_value(&self, _: &Context<'_>) -> Option<FieldValue> {
        let tree = &self.profile.as_ref()?.tree;
        let field = if tree.weight == Weight::Slices { "SliceName" } else { "Stack" };
        Some(FieldValue::new(field, &tree.functions()[self.function_at_cursor()?].name))
    }

    fn selected_span(&self, _: &Context<'_>) -> Option<Span> {
        None
    }
}
