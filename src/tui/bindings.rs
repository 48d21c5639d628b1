//! The default keys. This one table drives dispatch, the footer, help and the palette.

use std::sync::LazyLock;

use super::actions::Action::{self, *};
use super::keymap::{Key, Keymap};
use super::panes::VIEWS;
use crate::config::{Config, ConfigError};
use crate::support::text::nearest;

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
pub(super) static SECTIONS: LazyLock<[(&str, Vec<Binding>); 8]> = LazyLock::new(|| {
  let views = VIEWS.iter().map(|it| bind(Show(it.view), it.view.0, it.keys, it.hint, it.help));
  [
    ("Move", vec![
        bind(Down, "down", "j down", "move", "next row"),
        bind(Up, "up", "k up", "up", "previous row"),
        bind(Left, "left", "h left", "left", "previous column or slice; pan a Gantt"),
        bind(Right, "right", "l right", "column", "next column or slice; pan a Gantt"),
        bind(First, "first", "g home", "first", "first row"),
        bind(Last, "last", "G end", "last", "last row"),
        bind(PageDown, "page-down", "pgdn ctrl-d", "page", "page down"),
        bind(PageUp, "page-up", "pgup ctrl-u", "page", "page up"),
        bind(Drill, "drill", "enter", "drill", "go one step towards the cause"),
        bind(Back, "back", "esc backspace", "back", "back out; then drop the range, the query"),
        bind(Toggle, "toggle", "space", "toggle", "fold a row; switch an event name on or off"),
        bind(NextPane, "next-pane", "tab", "pane", "next pane"),
        bind(PreviousPane, "previous-pane", "shift-tab", "pane", "previous pane"),
        bind(Maximize, "maximize", "z", "maximize", "give this pane the whole screen"),
    ]),
    ("Views", [
        bind(PickProcess, "pick-process", "p", "process", "pick a process"),
        bind(OnlyProcess, "only-process", "o", "one/all", "only the picked process, or all"),
        bind(OnlyThread, "only-thread", "H", "thread", "only the selected event's thread, or all"),
    ].into_iter().chain(views).chain([
        bind(SideBySide, "side-by-side", "v", "compare", "compare the open traces side by side"),
        bind(SetBase, "set-base", "B", "make base", "side by side: compare with this trace"),
        bind(Explain, "explain", "e", "explain", "why each region was or was not found"),
        bind(ShowCpu, "cpu", "c", "cpu", "running, ready, waiting; top modules"),
        bind(ShowInfo, "info", "i", "info", "about this trace, and its warnings"),
        bind(AllProviders, "all-providers", "x", "all providers", "show providers below the threshold too"),
    ]).collect()),
    ("Time", vec![
        bind(ZoomIn, "zoom-in", "w", "zoom", "zoom in"),
        bind(ZoomOut, "zoom-out", "s", "zoom out", "zoom out"),
        bind(PanLeft, "pan-left", "a", "pan", "pan left"),
        bind(PanRight, "pan-right", "d", "pan", "pan right"),
        bind(FitSelection, "fit-selection", "f", "fit", "fit the selection"),
        bind(FitLaunch, "fit-launch", "0", "fit launch", "fit the launch; twice in the timeline, all"),
        bind(PreviousSlice, "previous-slice", ",", "previous", "previous slice"),
        bind(NextSlice, "next-slice", ".", "next slice", "next slice"),
        bind(FlowBack, "flow-back", "[", "cause", "follow a flow back, or a wait to its waker"),
        bind(FlowForward, "flow-onward", "]", "flow", "follow a flow forward, or a wake-up"),
        bind(Mark, "mark", "m", "mark", "mark one end of a range, the other, none"),
        bind(MarkStart, "mark-start", "{", "mark start", "mark at the start of the selection"),
        bind(MarkEnd, "mark-end", "}", "mark end", "mark at the end of the selection"),
        bind(GoToTime, "go-to-time", "@", "go to", "go to a time"),
    ]),
    ("Query", vec![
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
    ("Tables", vec![
        bind(Columns, "columns", "C", "columns", "show or hide columns and payload fields"),
        bind(Widen, "widen", ">", "widen", "widen the column"),
        bind(Narrow, "narrow", "<", "narrow", "narrow the column"),
        bind(TimeMode, "time-mode", "T", "time", "time as offset, delta or wall clock"),
        bind(GroupBy, "group-by", "b", "group by", "count and sum by a field"),
        bind(ReverseOrder, "reverse-order", "r", "reverse", "reverse a table's order"),
    ]),
    ("Flame graph", vec![
        bind(GraphOrTable, "graph-or-table", "V", "table", "go between the graph and the functions"),
        bind(Callers, "callers", "I", "callers", "a function's callers and callees"),
        bind(WeighBy, "weigh-by", "M", "weight", "weigh by samples, slices or events"),
        bind(WholeScope, "whole-scope", "Z", "all/part", "the whole scope, or only the selection"),
    ]),
    ("Traces", vec![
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
        bind(ReloadRegions, "reload-regions", "R", "reload", "reload region files and changed traces"),
    ]),
    ("Program", vec![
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
  ]
});

pub(super) fn bindings() -> impl Iterator<Item = &'static Binding> + Clone {
    SECTIONS.iter().flat_map(|(_, bindings)| bindings)
}

/// A word or two for the footer.
pub(super) fn hint(action: Action) -> &'static str {
    bindings().find(|binding| binding.action == action).map_or("", |binding| binding.hint)
}

impl Keymap {
    /// A setting replaces its action's keys, and takes them from the defaults of other actions.
    pub(crate) fn new(config: &Config) -> Result<Self, ConfigError> {
        let mut chosen: Vec<(Key, Action)> = Vec::new();
        for setting in &config.keys {
            let fail = |message| ConfigError { path: config.path.clone(), line: Some(setting.line), message };
            let binding = bindings().find(|binding| binding.name == setting.action).ok_or_else(|| {
                let near = nearest(&setting.action, bindings().map(|binding| binding.name), 1);
                let hint = near.first().map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
                fail(format!("there is no action {:?}{hint}", setting.action))
            })?;
            for text in &setting.keys {
                let key = Key::parse(text).ok_or_else(|| {
                    fail(format!("{text:?} is no key; keys look like \"x\", \"ctrl-x\", \"pgdn\" or \"f2\""))
                })?;
                if chosen.iter().any(|&(other, _)| other == key) {
                    return Err(fail(format!("the key {text:?} is set twice")));
                }
                chosen.push((key, binding.action));
            }
        }
        let untouched =
            bindings().filter(|binding| config.keys.iter().all(|setting| setting.action != binding.name));
        let defaults = untouched
            .flat_map(|it| it.keys.split_whitespace().filter_map(Key::parse).map(|key| (key, it.action)));
        let defaults: Vec<_> =
            defaults.filter(|(key, _)| chosen.iter().all(|(other, _)| other != key)).collect();
        chosen.extend(defaults);
        Ok(Self(chosen))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::KeySetting;

    #[test]
    fn the_manual_has_every_key() {
        let manual = include_str!("../../docs/explorer.md");
        for Binding { name, keys, .. } in bindings().filter(|binding| !matches!(binding.action, Tab(_))) {
            let keys: Vec<String> = keys.split_whitespace().map(|key| format!("`{key}`")).collect();
            let is_its_row = |line: &str| {
                let cells: Vec<&str> = line.split(" | ").collect();
                cells[0].contains(&keys.join(" ")) && cells[cells.len() - 1].contains(&format!("`{name}`"))
            };
            assert!(manual.lines().any(is_its_row), "docs/explorer.md lacks {name} with {keys:?}");
        }
    }

    fn keymap(action: &str, key: &str) -> Result<Keymap, ConfigError> {
        let keys = vec![KeySetting { action: action.to_owned(), keys: vec![key.to_owned()], line: 7 }];
        Keymap::new(&Config { keys, ..Config::default() })
    }

    #[test]
    fn every_default_key_is_valid_and_bound_once() {
        let keymap = Keymap::new(&Config::default()).unwrap();
        for binding in bindings() {
            assert_eq!(keymap.all_names(binding.action), binding.keys);
            assert!(
                keymap.keys(binding.action).all(|key| keymap.action(key) == Some(binding.action)),
                "{}",
                binding.name
            );
        }
    }

    #[test]
    fn a_setting_takes_a_key_from_its_default_action() {
        let keymap = keymap("zoom-in", "+").unwrap();
        assert_eq!(
            (keymap.all_names(Action::ZoomIn), keymap.all_names(Action::Include)),
            ("+".into(), "=".into())
        );
    }

    #[test]
    fn a_config_may_give_any_default_key_to_another_action() {
        for name in bindings().flat_map(|binding| binding.keys.split_whitespace()) {
            let (keymap, key) = (keymap("redraw", name).unwrap(), Key::parse(name).unwrap());
            let actions = keymap.0.iter().filter(|(bound, _)| *bound == key).map(|&(_, action)| action);
            assert_eq!(actions.collect::<Vec<_>>(), [Action::Redraw], "{name}");
        }
    }

    #[test]
    fn a_mistake_names_its_line() {
        let error = keymap("zoomin", "+").err().unwrap().to_string();
        assert!(
            error.ends_with(r#"line 7: there is no action "zoomin"; did you mean "zoom-in"?"#),
            "{error}"
        );
        assert_eq!(keymap("quit", "super-q").err().unwrap().line, Some(7));
    }
}
