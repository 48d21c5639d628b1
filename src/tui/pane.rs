//! The contract between a tab and its panes. A pane owns its state, reads a `Context` and returns a
//! `Command`, which the tab carries out. It never sees the tab or another pane.

use std::ops::Deref;

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::actions::{Action, View};
use super::canvas::{Canvas, inside};
use super::command_line::CommandLine;
use super::layout::{Place, Shape, SizeHints};
use super::state::{Filter, HoveredRow, Pointed, Selection, TabState};
use crate::analysis::extract::Extract;
use crate::analysis::gantt::GanttRow;
use crate::query::Query;
use crate::support::text::printable;
use crate::support::units;
use crate::trace::{EventId, Nanos, ProcessId, ProviderId, SliceId, Span, ThreadId, Trace};

pub(super) trait Pane: Send {
    /// Requests data and sets the scroll position. It runs after every change, also while the pane is
    /// hidden, and again for as long as any pane returns a command other than `Done`.
    fn update(&mut self, cx: &Context<'_>) -> Command;

    fn act(&mut self, action: Action, cx: &Context<'_>) -> Command;

    /// `line` counts from the top of the pane's inside. `time` is set for a click among the bars.
    fn click(&mut self, line: usize, time: Option<Nanos>, cx: &Context<'_>) -> Command;

    /// Comes before `click`, for a pane whose columns are not times. It counts from the left of the inside.
    fn click_column(&mut self, _column: usize) {}

    fn render(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>);

    /// Whether its rows are still being computed. Keys typed ahead are held until they are there.
    fn is_loading(&self, cx: &Context<'_>) -> bool;

    /// The actions that the footer offers, the likeliest first.
    fn hints(&self, cx: &Context<'_>) -> Vec<Action>;

    /// Where Enter leads from the row under the cursor, in a word or two for the footer.
    fn next_step(&self, _cx: &Context<'_>) -> Option<&'static str> {
        None
    }

    /// The command that prints its rows, which `Y` copies.
    fn command_line(&self, cx: &Context<'_>) -> CommandLine;

    /// The value under the cursor, which `+` and `-` add to the query.
    fn field_value(&self, cx: &Context<'_>) -> Option<FieldValue>;

    /// The time under the cursor, which `f` fits and `m` marks.
    fn selected_span(&self, cx: &Context<'_>) -> Option<Span>;

    /// What the critical path and the flame graph are to explain, if the tab can't tell from its selection.
    fn pointed(&self, _cx: &Context<'_>) -> Option<Pointed> {
        None
    }

    /// What `y` copies.
    fn text_to_copy(&self, cx: &Context<'_>) -> Option<String> {
        Some(printable(&self.field_value(cx)?.value).into_owned())
    }

    fn size_hints(&self, _cx: &Context<'_>) -> SizeHints {
        SizeHints::default()
    }

    /// The time that `0` fits. `None` means that of the picked process's launch.
    fn extent(&self) -> Option<Span> {
        None
    }

    /// The actions that it takes even when another pane has the focus.
    fn global_actions(&self) -> &'static [Action] {
        &[]
    }

    /// Moves the cursor to `target`, now or once the rows are there.
    fn reveal(&mut self, _target: Target, _cx: &Context<'_>) -> Command {
        Command::Done
    }

    /// Takes the key of what was picked from a `Menu` that this pane opened.
    fn choose(&mut self, _key: &str, _cx: &Context<'_>) -> Command {
        Command::Done
    }

    fn choose_pattern(&mut self, _pattern: Extract, _cx: &Context<'_>) -> Command {
        Command::Done
    }

    /// A pane for the same trace read anew, with this one's settings and place. It must hold no id of
    /// the old trace. `None` starts afresh.
    fn for_reload(&self) -> Option<Box<dyn Pane>> {
        None
    }

    /// `Some` for a menu item that is a checkbox. Picking one leaves the menu open.
    fn is_checked(&self, _key: &str) -> Option<bool> {
        None
    }
}

/// All that the explorer needs to know of a view. `panes::VIEWS` lists them.
pub(super) struct Registration {
    pub(super) view: View,
    /// The default keys, separated by spaces.
    pub(super) keys: &'static str,
    /// A word or two for the footer.
    pub(super) hint: &'static str,
    pub(super) help: &'static str,
    pub(super) shape: Shape,
    pub(super) new: fn() -> Box<dyn Pane>,
}

/// What a pane may read: the tab's shared state, through `Deref`, and its own place on the screen.
pub(super) struct Context<'a> {
    pub(super) state: &'a TabState,
    /// Empty if the pane is not on the screen.
    pub(super) area: Rect,
    /// False for a view other than the current one.
    pub(super) is_open: bool,
    pub(super) is_focused: bool,
}

impl Deref for Context<'_> {
    type Target = TabState;

    fn deref(&self) -> &TabState {
        self.state
    }
}

impl Context<'_> {
    /// How many rows of a list fit below so many lines of heading.
    pub(super) fn list_height(&self, heading: usize) -> usize {
        usize::from(inside(self.area).height).saturating_sub(heading)
    }

    /// The line of times above a pane's bars.
    pub(super) fn draw_axis(&self, canvas: &mut Canvas<'_>, line: Rect) {
        let (_, bar, figures) = self.layout.bars.cut(line);
        canvas.axis(
            bar.union(figures),
            self.viewport.scale(bar.width),
            self.measured(),
            self.typed_time.or(self.selected_time()),
        );
    }

    /// The columns that a row's label has, between its pointer and its bar.
    pub(super) fn label_width(&self) -> u16 {
        self.layout.bars.cut(inside(self.area)).0.width.saturating_sub(1)
    }

    pub(super) fn draw_gantt_row(
        &self,
        canvas: &mut Canvas<'_>,
        line: Rect,
        row: &GanttRow,
        label: &str,
        is_cursor: bool,
        is_hatched: bool,
    ) {
        let (name, bar, figures) = self.layout.bars.cut(line);
        let name = canvas.row(name, is_cursor, self.is_focused);
        canvas.text(name, label, if row.has_gap { canvas.theme.warning() } else { Style::new() });
        if is_hatched {
            canvas.hatched_bar(bar, self.viewport.scale(bar.width), row);
        } else {
            canvas.gantt_bar(bar, self.viewport.scale(bar.width), row);
        }
        if !row.is_marker {
            canvas.figures(figures, row.covered.total(), row.unfinished > 0, Some(row.percent));
        }
    }
}

/// What a pane asks the tab to do.
#[must_use]
pub(super) enum Command {
    /// The action is not this pane's, so the tab gets it.
    Unhandled,
    Done,
    /// Text for the status line, such as why nothing happened.
    Notice(String),
    Focus(Place),
    Show(View),
    /// Moves the cursor of a view, without showing it.
    Reveal(View, Target),
    PickProcess(ProcessId),
    /// Adds a step, with this label, to the drill path.
    DrillIn(String, Filter),
    /// Undoes the first step that the function picks, and all after it.
    UndoSteps(fn(&Filter) -> bool),
    /// Selects an event or its slice, and has the timeline follow.
    Select(EventId, Option<SliceId>),
    SetSelection(Selection),
    /// Opens the timeline on a selection, zoomed to this time.
    ShowInTimeline(Selection, Span),
    Hover(Option<HoveredRow>),
    /// Hides the events of this name, which the query finds, or shows them again.
    ToggleName(String, Query),
    /// Pans if none of this time is visible.
    PanTo(Span),
    /// Zooms to the current view's extent.
    FitExtent,
    OpenMenu(Menu),
    /// Asks for a regular expression, which comes back through `Pane::choose_pattern`.
    AskForPattern,
    /// Does what the action's key does.
    Act(Action),
    PickThread(ThreadId),
    /// Undoes the steps that were taken in the current view.
    UndoOwnSteps,
    Sequence(Vec<Command>),
}

impl Command {
    pub(super) fn notice(text: impl Into<String>) -> Self {
        Self::Notice(text.into())
    }

    pub(super) fn drill_into_slice(trace: &Trace, slice: SliceId) -> Self {
        let timeline = trace.timeline();
        Self::DrillIn(timeline[timeline[slice].name].text.to_string(), Filter::Slice(slice))
    }

    /// In the timeline, with half its length on each side.
    pub(super) fn show_around(selection: Selection, span: Span) -> Self {
        let margin = span.duration() / 2;
        Self::ShowInTimeline(selection, Span::new(span.start - margin, span.end.saturating_add(margin)))
    }

    pub(super) fn done_if(is_handled: bool) -> Self {
        if is_handled { Self::Done } else { Self::Unhandled }
    }

    pub(super) fn then(self, next: Self) -> Self {
        Self::Sequence(vec![self, next])
    }
}

/// Where a view's cursor is asked to go.
pub(super) enum Target {
    PickedProcess,
    Selection,
    Time(Nanos),
    /// Drill into the region of this name, and go on to a view.
    Region {
        name: String,
        then: View,
    },
    /// Drill into the slices of this name, and of this provider or else the costliest.
    Slices(String, Option<ProviderId>),
    /// List the instances of the region of this name.
    Instances(String),
    Function(String),
}

/// A list for the user to pick from. The pick comes back through `Pane::choose`.
pub(super) struct Menu {
    pub(super) title: String,
    /// Runs as a job.
    pub(super) items: Box<dyn FnOnce() -> Vec<MenuItem> + Send>,
}

pub(super) struct MenuItem {
    pub(super) key: String,
    pub(super) label: String,
    pub(super) detail: String,
}

/// A value on screen, with the name that the query language has for its field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct FieldValue {
    pub(super) field: String,
    pub(super) value: String,
}

impl FieldValue {
    pub(super) fn new(field: &str, value: impl ToString) -> Self {
        Self { field: field.to_owned(), value: value.to_string() }
    }
}

/// What a chart copies: the name under the cursor, its start and its duration, separated by tabs.
pub(super) fn name_with_times(pane: &impl Pane, cx: &Context<'_>) -> Option<String> {
    let name = printable(&pane.field_value(cx)?.value).into_owned();
    Some(match pane.selected_span(cx) {
        Some(span) => format!("{name}\t{}\t{}", units::offset(span.start), units::duration(span.duration())),
        None => name,
    })
}
