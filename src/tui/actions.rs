//! Everything a user can ask for. `bindings.rs` gives each its keys and help text.

/// What fills the main pane, by the name that its key has in the config. The constants are the views
/// that other code jumps to; a new view needs none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct View(pub(super) &'static str);

impl View {
    pub(super) const LAUNCH: Self = Self("launch");
    pub(super) const OVERVIEW: Self = Self("overview");
    pub(super) const GROUPS: Self = Self("groups");
    pub(super) const ALL_LAUNCHES: Self = Self("all-launches");
    pub(super) const TIMELINE: Self = Self("timeline");
    pub(super) const SUMMARY: Self = Self("summary");
    pub(super) const WHY: Self = Self("why");
    pub(super) const FLAME: Self = Self("flame");

    pub(super) fn is_explaining(self) -> bool {
        self == Self::WHY || self == Self::FLAME
    }

    /// Steps taken in these set the scope of the other views. Those taken elsewhere end with their view.
    pub(super) fn is_starting_point(self) -> bool {
        self == Self::LAUNCH || self == Self::OVERVIEW
    }
}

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
    OnlyThread,
    Show(View),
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
    FlowForward,
    Mark,
    MarkStart,
    MarkEnd,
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
    GraphOrTable,
    Callers,
    WeighBy,
    WholeScope,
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

impl Action {
    pub(super) fn is_movement(self) -> bool {
        use Action::*;
        matches!(self, Down | Up | Left | Right | First | Last | PageDown | PageUp | Drill | Back | Toggle)
    }
}
