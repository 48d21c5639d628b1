//! Draws the flame graph and the table below it.

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::FlamePane;
use super::profile::Profile;
use crate::analysis::stacks::{Relation, Weight};
use crate::support::color::Rgb;
use crate::support::text::{self, printable};
use crate::support::units;
use crate::trace::Nanos;
use crate::tui::actions::Action;
use crate::tui::canvas::{
    Canvas, cells, column_range, inside, line, split_columns, split_rows, working, wrap,
};
use crate::tui::names::shorten;
use crate::tui::pane::Context;

const AMOUNT_WIDTH: u16 = 9;
const SHARE_WIDTH: u16 = 7;
const RELATION_WIDTH: u16 = 7;
const MODULE_WIDTH: u16 = 30;
/// A narrower table leaves out the module.
const WIDE: u16 = 110;

pub(super) struct Areas {
    pub(super) advice: Rect,
    pub(super) graph: Rect,
    pub(super) table: Rect,
}

fn advice(profile: &Profile) -> Option<String> {
    let instead = if profile.weights.is_empty() { "" } else { " These are its slices." };
    Some(format!("T{}.{instead}", profile.advice.as_ref()?.strip_prefix('t')?))
}

fn amount(profile: &Profile, weight: u64) -> String {
    match profile.tree.weight {
        Weight::Slices => units::duration(weight.try_into().unwrap_or(Nanos::MAX)),
        Weight::Samples | Weight::Events => units::count(weight),
    }
}

/// A function's own name comes after its namespace and class, so it is the start that is cut.
fn draw_name(canvas: &mut Canvas<'_>, area: Rect, profile: &Profile, name: &str, style: Style) {
    if profile.tree.weight != Weight::Slices
        && (name.contains('.') || name.contains("::"))
        && !name.contains("+0x")
    {
        canvas.text_end(area, name, style);
    } else {
        canvas.text(area, name, style);
    }
}

impl FlamePane {
    /// The part that has the cursor gets two thirds, and either gets what the other does not need.
    pub(super) fn areas(&self, cx: &Context<'_>, profile: &Profile) -> Areas {
        let area = inside(cx.area);
        let lines =
            advice(profile).map_or(0, |text| wrap(&text, usize::from(area.width).saturating_sub(1)).len());
        let (advice, rest) = split_rows(area, cells(lines).min(area.height / 4));
        let depth = cells(profile.tree.nodes().last().map_or(0, |node| node.depth) + 1);
        let usual = if self.is_in_table { rest.height / 3 } else { rest.height - rest.height / 3 };
        let spare = rest.height.saturating_sub(cells(self.row_count().max(1) + 1));
        let (graph, table) = split_rows(rest, usual.max(spare).min(depth));
        Areas { advice, graph, table }
    }

    fn title(&self, cx: &Context<'_>, canvas: &Canvas<'_>, profile: &Profile) -> String {
        let place = self
            .selection
            .clone()
            .filter(|_| !self.is_whole_scope)
            .unwrap_or_else(|| profile.scope.time_name());
        let place = shorten(&place, usize::from(cx.area.width) / 3, canvas.theme.charset.ellipsis());
        if self.request.get().is_none() {
            return canvas.dotted(&["Flame graph", &working(self.request.progress())]);
        }
        let matched = format!("{:.1}% under a match", profile.percent(profile.matched));
        let passed_over = self.selection.as_ref().filter(|_| self.is_whole_scope && !self.is_scope_chosen);
        canvas.dotted(&[
            format!("Flame graph of {place}"),
            profile.tree.weight.describe(profile.tree.root().total),
            if profile.matches.is_empty() { String::new() } else { matched },
            passed_over.map(|name| format!("too few in {name}")).unwrap_or_default(),
            if self.request.is_running() { "reading names...".to_owned() } else { String::new() },
        ])
    }

    /// The whole name of what the cursor is on, as far as it fits, and its figures or its place.
    fn note(&self, cx: &Context<'_>, canvas: &Canvas<'_>, profile: &Profile) -> String {
        let node = &profile.tree.nodes()[self.graph.cursor];
        let figures = match self.is_in_table {
            true => self.cursor.position(),
            false => format!("{} ({:.1}%)", amount(profile, node.total), profile.percent(node.total)),
        };
        let function = self.function_at_cursor().map(|at| &profile.tree.functions()[at]);
        let room = usize::from(cx.area.width).saturating_sub(text::width(&figures) + 8);
        let name = function.map_or(String::new(), |function| {
            let whole = function.to_string();
            let has_module = profile.tree.weight != Weight::Slices && text::width(&printable(&whole)) <= room;
            shorten(if has_module { &whole } else { &function.name }, room, canvas.theme.charset.ellipsis())
        });
        canvas.dotted(&[name, figures])
    }

    fn why_empty(&self, cx: &Context<'_>, canvas: &Canvas<'_>, profile: &Profile) -> String {
        let what = match profile.tree.weight {
            _ if profile.tree.root().total > 0 => "No stack was recorded for these.",
            _ if cx.matches.has_query() => "Nothing here with a stack or a duration matches.",
            Weight::Samples => "There is no sample here.",
            Weight::Slices => "There is no slice here.",
            Weight::Events => "There is no event here.",
        };
        let mut text = cx.matches.why_empty().unwrap_or_else(|| what.to_owned());
        if self.selection.is_some() && !self.is_whole_scope {
            text += &format!(" {} looks beyond the selection.", canvas.key(Action::WholeScope));
        }
        text
    }

    pub(super) fn render_profile(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let Some(profile) = self.profile.as_ref().filter(|_| self.is_shown) else {
            let area = canvas.frame(cx.area, "Flame graph", "", cx.is_focused);
            canvas.paragraph(area, &working(self.request.progress()), canvas.theme.faint());
            return;
        };
        let note = if profile.tree.is_empty() { String::new() } else { self.note(cx, canvas, profile) };
        let area = canvas.frame(cx.area, &self.title(cx, canvas, profile), &note, cx.is_focused);
        let areas = self.areas(cx, profile);
        canvas.paragraph(areas.advice, &advice(profile).unwrap_or_default(), canvas.theme.warning());
        if profile.tree.is_empty() {
            let rest = split_rows(area, areas.advice.height).1;
            canvas.paragraph(rest, &self.why_empty(cx, canvas, profile), canvas.theme.faint());
            return;
        }
        self.draw_graph(canvas, areas.graph, profile);
        self.draw_table(cx, canvas, areas.table, profile);
    }

    /// Where the query names functions, all others are hatched.
    fn draw_graph(&self, canvas: &mut Canvas<'_>, area: Rect, profile: &Profile) {
        let (tree, theme, width) = (&profile.tree, canvas.theme, usize::from(area.width));
        let marked = self.function_at_cursor().filter(|_| self.is_in_table);
        for n in 0..usize::from(area.height) {
            let (depth, cursor) = (self.graph.top + n, self.graph.cursor);
            let mut blocks = self.graph.blocks(tree, depth, width);
            let place = self.graph.columns_of(tree, cursor, width);
            if tree.nodes()[cursor].depth == depth && place.is_empty() && width > 0 {
                let column = place.start.min(width - 1);
                blocks.push((column..column + 1, cursor));
            }
            for (columns, node) in blocks {
                let place = column_range(line(area, n), columns.clone());
                let (index, function) = (tree.nodes()[node].function, tree.function_of(node));
                let name = function.map_or("all", |function| &function.name);
                let module =
                    function.and_then(|it| it.module.as_deref()).filter(|_| tree.weight != Weight::Slices);
                let is_hatched = !profile.matches.is_empty() && !index.is_some_and(|it| profile.is_match(it));
                let picked = theme.selected().add_modifier(Modifier::BOLD);
                let (edge, style) = match (node == cursor, is_hatched) {
                    (true, _) => (theme.pick('▶', '>'), picked),
                    _ if marked.is_some() && index == marked => (theme.pick('▏', '|'), picked),
                    (false, true) => (theme.pick('▏', '|'), theme.faint()),
                    (false, false) => {
                        (theme.pick('▏', '|'), theme.fill(Rgb::for_name(module.unwrap_or(name))))
                    }
                };
                canvas.block(place, edge, "", style);
                if style == theme.faint() {
                    (1..columns.len())
                        .for_each(|column| canvas.glyph(place, column, theme.pick('░', '.'), style));
                }
                if place.width > 3 {
                    draw_name(canvas, split_columns(place, 1).1, profile, name, style);
                }
            }
        }
    }

    /// Writes a line's relation and figures, and gives the places of its function and its module.
    fn draw_figures(
        &self,
        canvas: &mut Canvas<'_>,
        area: Rect,
        relation: &str,
        figures: [(String, Style); 4],
    ) -> (Rect, Rect) {
        let (first, mut rest) = split_columns(area, if self.visits.is_empty() { 0 } else { RELATION_WIDTH });
        canvas.text(first, relation, Style::new());
        for ((text, style), width) in figures.into_iter().zip([AMOUNT_WIDTH, SHARE_WIDTH].repeat(2)) {
            let place;
            (place, rest) = split_columns(rest, width);
            canvas.text_right(place, &text, style);
        }
        let rest = split_columns(rest, 2).1;
        let (function, module) =
            split_columns(rest, rest.width - if area.width < WIDE { 0 } else { MODULE_WIDTH });
        (function, split_columns(module, 1).1)
    }

    fn draw_table(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>, area: Rect, profile: &Profile) {
        let (functions, theme) = (profile.tree.functions(), canvas.theme);
        let sorted_by = if self.is_by_total || !self.visits.is_empty() { "total" } else { "self" };
        let captions = ["self", "", "total", ""].map(|text| match text == sorted_by {
            true => (format!("{} {text}", theme.pick('▾', 'v')), theme.accent()),
            false => (text.to_owned(), theme.faint()),
        });
        let (function, module) = self.draw_figures(canvas, split_columns(line(area, 0), 1).1, "", captions);
        let are_slices = profile.tree.weight == Weight::Slices;
        canvas.text(module, if are_slices { "provider" } else { "module" }, theme.faint());
        if let Some(visit) = self.visits.last() {
            let rest = canvas.text(function, "around ", theme.faint());
            draw_name(canvas, rest, profile, &functions[visit.function].name, theme.strong());
        } else {
            canvas.text(function, if are_slices { "slice" } else { "function" }, theme.faint());
        }
        if self.related.get().is_some_and(|it| it.rows.is_empty()) && !self.visits.is_empty() {
            canvas.paragraph(line(area, 1), "It has no caller and calls nothing.", theme.faint());
        }
        let rows: Vec<_> = self.cursor.visible().map_while(|at| Some((at, self.row(at)?))).collect();
        let names: Vec<&str> = rows.iter().map(|(_, (_, row))| &*functions[row.function].name).collect();
        let slice_names = if are_slices { canvas.shorten_all(&names, function.width) } else { Vec::new() };
        for (n, &(at, (relation, row))) in rows.iter().enumerate() {
            let is_cursor = self.is_in_table && at == self.cursor.row;
            let rest = canvas.row(line(area, n + 1), is_cursor, cx.is_focused);
            let faint = if is_cursor { Style::new() } else { theme.faint() };
            let share = |weight| (format!("{:.1}%", profile.percent(weight)), faint);
            let figure = |weight| (amount(profile, weight), Style::new());
            let figures =
                [figure(row.self_weight), share(row.self_weight), figure(row.total), share(row.total)];
            let relation = if relation == Some(Relation::Caller) { "caller" } else { "callee" };
            let (function, module) = self.draw_figures(canvas, rest, relation, figures);
            let is_match = profile.is_match(row.function);
            let style =
                if is_match { theme.warning().add_modifier(Modifier::UNDERLINED) } else { Style::new() };
            draw_name(canvas, function, profile, slice_names.get(n).map_or(names[n], String::as_str), style);
            canvas.text(module, functions[row.function].module.as_deref().unwrap_or_default(), faint);
        }
    }
}
