//! Everything a user can ask for. This one table drives dispatch, the footer, help and the palette.

use Action::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Action {
    Down,
    Up,
    Left,
    Right,
    First,
    Last,
    PageDown,
    PageUp,
    Drill,
    Back,
    Toggle,
    NextPane,
    PreviousPane,
    Maximize,
    PickProcess,
    OnlyProcess,
    ShowLaunch,
    ShowAllLaunches,
    ShowTimeline,
    ShowSummary,
    SideBySide,
    SetBase,
    Explain,
    ShowCpu,
    ShowInfo,
    AllProviders,
    ZoomIn,
    ZoomOut,
    PanLeft,
    PanRight,
    FitSelection,
    FitLaunch,
    PreviousSlice,
    NextSlice,
    FlowBack,
    FlowOnward,
    Mark,
    GoToTime,
    EditQuery,
    NextMatch,
    PreviousMatch,
    Include,
    Exclude,
    ClearQuery,
    EditFilter,
    SaveQuery,
    SavedQueries,
    Columns,
    Widen,
    Narrow,
    TimeMode,
    GroupBy,
    ReverseOrder,
    /// Counted from 0.
    Tab(u8),
    Open,
    Close,
    ReloadRegions,
    Copy,
    CopyCommand,
    Report,
    SwitchTheme,
    Palette,
    Help,
    Redraw,
    Suspend,
    Quit,
}

pub(super) struct Binding {
    pub(super) action: Action,
    /// Its name in the config's `[keys]`.
    pub(super) name: &'static str,
    /// The default keys, separated by spaces.
    pub(super) keys: &'static str,
    /// A word or two for the footer.
    pub(super) hint: &'static str,
    pub(super) help: &'static str,
}

const fn bind(
    action: Action,
    name: &'static str,
    keys: &'static str,
    hint: &'static str,
    help: &'static str,
) -> Binding {
    Binding { action, name, keys, hint, help }
}

#[rustfmt::skip]
pub(super) const SECTIONS: &[(&str, &[Binding])] = &[
    ("Move", &[
        bind(Down, "down", "j down", "move", "next row"),
        bind(Up, "up", "k up", "up", "previous row"),
        bind(Left, "left", "h left", "left", "previous column or slice; pan a Gantt"),
        bind(Right, "right", "l right", "column", "next column or slice; pan a Gantt"),
        bind(First, "first", "g home", "first", "first row"),
        bind(Last, "last", "G end", "last", "last row"),
        bind(PageDown, "page-down", "pgdn ctrl-d", "page", "page down"),
        bind(PageUp, "page-up", "pgup ctrl-u", "page", "page up"),
        bind(Drill, "drill", "enter", "drill", "drill in: region, provider, name, event"),
        bind(Back, "back", "esc backspace", "back", "back out; then drop the range, the query"),
        bind(Toggle, "toggle", "space", "toggle", "fold a row; switch an event name on or off"),
        bind(NextPane, "next-pane", "tab", "pane", "next pane"),
        bind(PreviousPane, "previous-pane", "shift-tab", "pane", "previous pane"),
        bind(Maximize, "maximize", "z", "maximize", "give this pane the whole screen"),
    ]),
    ("Views", &[
        bind(PickProcess, "pick-process", "p", "process", "pick a process"),
        bind(OnlyProcess, "only-process", "o", "one/all", "events of the picked process, or of all"),
        bind(ShowLaunch, "launch", "L", "launch", "the picked process's launch"),
        bind(ShowAllLaunches, "all-launches", "A", "all launches", "the launches of all processes"),
        bind(ShowTimeline, "timeline", "t", "timeline", "thread timeline; event to slice and back"),
        bind(ShowSummary, "summary", "u", "summary", "summary of slices by name"),
        bind(SideBySide, "side-by-side", "v", "compare", "compare the open traces side by side"),
        bind(SetBase, "set-base", "B", "make base", "side by side: compare with this trace"),
        bind(Explain, "explain", "e", "explain", "why each region was or was not found"),
        bind(ShowCpu, "cpu", "c", "cpu", "running, ready, waiting; top modules"),
        bind(ShowInfo, "info", "i", "info", "about this trace, and its warnings"),
        bind(AllProviders, "all-providers", "x", "all providers", "show providers below the threshold too"),
    ]),
    ("Time", &[
        bind(ZoomIn, "zoom-in", "w", "zoom", "zoom in"),
        bind(ZoomOut, "zoom-out", "s", "zoom out", "zoom out"),
        bind(PanLeft, "pan-left", "a", "pan", "pan left"),
        bind(PanRight, "pan-right", "d", "pan", "pan right"),
        bind(FitSelection, "fit-selection", "f", "fit", "fit the selection"),
        bind(FitLaunch, "fit-launch", "0", "fit launch", "fit the launch; twice in the timeline, all"),
        bind(PreviousSlice, "previous-slice", ",", "previous", "previous slice"),
        bind(NextSlice, "next-slice", ".", "next slice", "next slice"),
        bind(FlowBack, "flow-back", "[", "flow back", "follow a flow back"),
        bind(FlowOnward, "flow-onward", "]", "flow", "follow a flow onward"),
        bind(Mark, "mark", "m", "mark", "mark one end of a range, the other, none"),
        bind(GoToTime, "go-to-time", "@", "go to", "go to a time"),
    ]),
    ("Query", &[
        bind(EditQuery, "query", "/", "query", "edit the query"),
        bind(NextMatch, "next-match", "n", "next match", "next match"),
        bind(PreviousMatch, "previous-match", "N", "previous", "previous match"),
        bind(Include, "include", "+ =", "only this", "add this value to the query"),
        bind(Exclude, "exclude", "-", "not this", "exclude this value"),
        bind(ClearQuery, "clear-query", "X", "clear", "clear the query"),
        bind(EditFilter, "filter-editor", "F", "filters", "edit the query as groups of conditions"),
        bind(SaveQuery, "save-query", "S", "save", "save the query by name"),
        bind(SavedQueries, "saved-queries", "Q", "saved", "use or delete a saved query"),
    ]),
    ("Tables", &[
        bind(Columns, "columns", "C", "columns", "show or hide columns and payload fields"),
        bind(Widen, "widen", ">", "widen", "widen the column"),
        bind(Narrow, "narrow", "<", "narrow", "narrow the column"),
        bind(TimeMode, "time-mode", "T", "time", "time as offset, delta or wall clock"),
        bind(GroupBy, "group-by", "b", "group by", "split the summary by a payload field"),
        bind(ReverseOrder, "reverse-order", "r", "reverse", "reverse the summary's order"),
    ]),
    ("Traces", &[
        bind(Tab(0), "trace-1", "1", "trace", "go to trace 1"),
        bind(Tab(1), "trace-2", "2", "trace", "go to trace 2"),
        bind(Tab(2), "trace-3", "3", "trace", "go to trace 3"),
        bind(Tab(3), "trace-4", "4", "trace", "go to trace 4"),
        bind(Tab(4), "trace-5", "5", "trace", "go to trace 5"),
        bind(Tab(5), "trace-6", "6", "trace", "go to trace 6"),
        bind(Tab(6), "trace-7", "7", "trace", "go to trace 7"),
        bind(Tab(7), "trace-8", "8", "trace", "go to trace 8"),
        bind(Tab(8), "trace-9", "9", "trace", "go to trace 9; again, those after it"),
        bind(Open, "open", "O ctrl-o", "open", "open another trace"),
        bind(Close, "close", "W ctrl-w", "close", "close this trace, or cancel its loading"),
        bind(ReloadRegions, "reload-regions", "R", "reload", "reload the region files"),
    ]),
    ("Program", &[
        bind(Copy, "copy", "y", "copy", "copy the selection"),
        bind(CopyCommand, "copy-command", "Y", "copy command", "copy the command that gives this view"),
        bind(Report, "report", "E", "report", "write a text report of the launch"),
        bind(SwitchTheme, "switch-theme", "", "theme", "switch between dark and light"),
        bind(Palette, "palette", ":", "commands", "find a command by name"),
        bind(Help, "help", "? f1", "help", "this help"),
        bind(Redraw, "redraw", "ctrl-l", "redraw", "redraw the screen"),
        bind(Suspend, "suspend", "ctrl-z", "suspend", "suspend to the shell"),
        bind(Quit, "quit", "q ctrl-c", "quit", "quit"),
    ]),
];

pub(super) fn bindings() -> impl Iterator<Item = &'static Binding> + Clone {
    SECTIONS.iter().flat_map(|(_, bindings)| *bindings)
}

impl Action {
    pub(super) fn is_movement(self) -> bool {
        matches!(self, Down | Up | Left | Right | First | Last | PageDown | PageUp | Drill | Back | Toggle)
    }

    pub(super) fn hint(self) -> &'static str {
        bindings().find(|binding| binding.action == self).map_or("", |binding| binding.hint)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_manual_has_every_key() {
        let manual = include_str!("../../docs/explorer.md");
        for Binding { name, keys, help, .. } in bindings().filter(|binding| !matches!(binding.action, Tab(_)))
        {
            let keys: Vec<String> = keys.split_whitespace().map(|key| format!("`{key}`")).collect();
            let row = format!("| {} | {help} | `{name}` |", keys.join(" "));
            assert!(manual.contains(&row), "docs/explorer.md lacks {row}");
        }
    }
}
