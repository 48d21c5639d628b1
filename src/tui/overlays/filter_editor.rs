//! The query as groups of conditions with switches. Every change here is a change of the query, and
//! a query that was changed elsewhere is laid out anew.

use crossterm::event::{Event, KeyCode};
use ratatui::layout::Rect;
use ratatui::style::Style;

use super::{Context, Overlay, Reply, Request, floating, key_of};
use crate::query::{Group, Groups, Joiner, Query, Switched};
use crate::support::units;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, cells, inside, line};
use crate::tui::cursor::Cursor;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Row {
    Whole,
    Group(usize),
    Condition(usize, usize),
}

#[derive(Default)]
pub(in crate::tui) struct FilterEditor {
    rows: Vec<Row>,
    cursor: Cursor,
    area: Rect,
}

/// Where the query bar's condition goes. An index past the end stands for a new one.
#[derive(Clone)]
pub(in crate::tui) struct ConditionSlot {
    groups: Groups,
    group: usize,
    condition: usize,
}

impl ConditionSlot {
    /// An empty query leaves the place empty.
    pub(super) fn filled(&self, query: Query) -> Groups {
        let mut groups = self.groups.clone();
        if self.group >= groups.groups.len() {
            groups.groups.push(Group { joiner: Joiner::And, conditions: Vec::new() });
        }
        let conditions = &mut groups.groups[self.group].conditions;
        let place =
            self.condition.min(conditions.len())..self.condition.saturating_add(1).min(conditions.len());
        conditions.splice(place, (!query.is_empty()).then_some(Switched { query, on: true }));
        groups.groups.retain(|group| !group.conditions.is_empty());
        groups
    }
}

fn flip(joiner: &mut Joiner) {
    *joiner = if *joiner == Joiner::And { Joiner::Or } else { Joiner::And };
}

impl Overlay for FilterEditor {
    fn update(&mut self, cx: &Context<'_>) {
        let (groups, body) = (cx.groups, cx.areas.body);
        self.rows = vec![Row::Whole];
        for (at, group) in groups.iter().flat_map(|groups| groups.groups.iter().enumerate()) {
            self.rows.push(Row::Group(at));
            self.rows.extend((0..group.conditions.len()).map(|condition| Row::Condition(at, condition)));
        }
        self.area = floating(body, 90, cells(self.rows.len() + 2).max(6));
        self.cursor.update(self.rows.len(), inside(self.area).height.into());
    }

    fn input(&mut self, event: &Event, cx: &Context<'_>) -> Reply {
        let (Some(key), Some(mut groups)) = (key_of(event), cx.groups.cloned()) else { return Reply::Stay };
        let (row, action) = (self.rows[self.cursor.row], cx.keys.action(key));
        let edit = |groups: Groups, group, condition, text: &str| {
            Request::EditCondition(text.to_owned(), ConditionSlot { groups, group, condition })
        };
        Reply::StayAnd(match (key.code, action, row) {
            (KeyCode::Char('a'), _, Row::Group(group) | Row::Condition(group, _)) => {
                edit(groups, group, usize::MAX, "")
            }
            (KeyCode::Char('a' | 'n'), ..) => edit(groups.clone(), groups.groups.len(), 0, ""),
            (_, Some(Action::Drill), Row::Condition(group, at)) => {
                edit(groups.clone(), group, at, &groups.groups[group].conditions[at].query.to_string())
            }
            (KeyCode::Char('d') | KeyCode::Delete, _, Row::Condition(group, condition)) => {
                Request::SetGroups(ConditionSlot { groups, group, condition }.filled(Query::default()))
            }
            (KeyCode::Char('d') | KeyCode::Delete, _, Row::Group(group)) => {
                groups.groups.remove(group);
                Request::SetGroups(groups)
            }
            (_, Some(Action::Toggle | Action::Drill), _) => {
                match row {
                    Row::Whole => flip(&mut groups.joiner),
                    Row::Group(group) => flip(&mut groups.groups[group].joiner),
                    Row::Condition(group, at) => groups.groups[group].conditions[at].on ^= true,
                }
                Request::SetGroups(groups)
            }
            (_, Some(Action::Back | Action::EditFilter | Action::Quit), _) => {
                return Reply::CloseAnd(Request::ApplyQuery {
                    query: groups.to_query(),
                    typed: String::new(),
                });
            }
            (_, Some(action), _) => {
                self.cursor.act(action);
                return Reply::Stay;
            }
            (_, None, _) => return Reply::Stay,
        })
    }

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>, footer: Rect) {
        let Some(groups) = cx.groups else { return };
        let count = cx
            .state()
            .and_then(|tab| tab.matches.all())
            .map(|found| units::counted(found.events.len() as u64, "match"));
        let area = canvas.frame(self.area, "Filters", &count.unwrap_or_default(), !footer.is_empty());
        let joined = |joiner, what| {
            if joiner == Joiner::And {
                format!("And: all {what} must hold")
            } else {
                format!("Or: one of {what} must hold")
            }
        };
        for (n, at) in self.cursor.visible().enumerate() {
            let rest = canvas.row(line(area, n), at == self.cursor.row, !footer.is_empty());
            match self.rows[at] {
                Row::Whole if groups.groups.is_empty() => {
                    canvas.text(rest, "There is no condition yet: a adds one.", Style::new())
                }
                Row::Whole => {
                    canvas.text(rest, &joined(groups.joiner, "these groups"), canvas.theme.strong())
                }
                Row::Group(group) => canvas.text(
                    rest,
                    &format!("  {}", joined(groups.groups[group].joiner, "these")),
                    canvas.theme.strong(),
                ),
                Row::Condition(group, at) => {
                    let Switched { query, on } = &groups.groups[group].conditions[at];
                    canvas.text(rest, &format!("    [{}] {query}", if *on { 'x' } else { ' ' }), Style::new())
                }
            };
        }
        let switch =
            if matches!(self.rows[self.cursor.row], Row::Condition(..)) { "on/off" } else { "And/Or" };
        let [toggle, drill, back] =
            [Action::Toggle, Action::Drill, Action::Back].map(|action| canvas.key(action));
        canvas.hints(
            footer,
            &[
                (toggle.as_str(), switch),
                (&drill, "edit"),
                ("a", "add"),
                ("n", "new group"),
                ("d", "delete"),
                (&back, "done"),
            ],
        );
    }
}
