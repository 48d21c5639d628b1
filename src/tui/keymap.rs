//! Which key does what: the table's defaults, with the config's `[keys]` on top.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::actions::{Action, bindings};
use crate::config::{Config, ConfigError};
use crate::support::text::nearest;

const NAMED_KEYS: [(&str, KeyCode); 16] = [
    ("enter", KeyCode::Enter),
    ("esc", KeyCode::Esc),
    ("backspace", KeyCode::Backspace),
    ("tab", KeyCode::Tab),
    ("shift-tab", KeyCode::BackTab),
    ("space", KeyCode::Char(' ')),
    ("up", KeyCode::Up),
    ("down", KeyCode::Down),
    ("left", KeyCode::Left),
    ("right", KeyCode::Right),
    ("home", KeyCode::Home),
    ("end", KeyCode::End),
    ("pgup", KeyCode::PageUp),
    ("pgdn", KeyCode::PageDown),
    ("insert", KeyCode::Insert),
    ("delete", KeyCode::Delete),
];

/// A key with or without Ctrl. Shift is part of the character.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Key {
    pub(super) code: KeyCode,
    pub(super) ctrl: bool,
}

impl Key {
    pub(super) fn parse(text: &str) -> Option<Self> {
        let lower = text.to_lowercase();
        let (ctrl, name) = lower.strip_prefix("ctrl-").map_or((false, lower.as_str()), |name| (true, name));
        let single = if ctrl { name } else { text }.parse().ok().map(KeyCode::Char);
        let named = || NAMED_KEYS.iter().find(|(known, _)| *known == name).map(|&(_, code)| code);
        let function =
            || name.strip_prefix('f')?.parse().ok().filter(|n| (1..=24).contains(n)).map(KeyCode::F);
        Some(Self { code: single.or_else(named).or_else(function)?, ctrl })
    }
}

impl From<KeyEvent> for Key {
    fn from(event: KeyEvent) -> Self {
        // Windows reports AltGr, which many layouts need for `@` and `[`, as Ctrl with Alt.
        let ctrl =
            event.modifiers.contains(KeyModifiers::CONTROL) && !event.modifiers.contains(KeyModifiers::ALT);
        match (event.code, ctrl) {
            (KeyCode::Char('h'), true) => Self { code: KeyCode::Backspace, ctrl: false },
            (KeyCode::Char('j'), true) => Self { code: KeyCode::Enter, ctrl: false },
            (code, ctrl) => Self { code, ctrl },
        }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.ctrl { "ctrl-" } else { "" })?;
        match NAMED_KEYS.iter().find(|(_, code)| *code == self.code) {
            Some((name, _)) => f.write_str(name),
            None if matches!(self.code, KeyCode::F(_)) => f.write_str(&self.code.to_string().to_lowercase()),
            None => self.code.fmt(f),
        }
    }
}

pub(crate) struct Keymap(Vec<(Key, Action)>);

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

    pub(super) fn action(&self, key: Key) -> Option<Action> {
        self.0.iter().find(|(bound, _)| *bound == key).map(|&(_, action)| action)
    }

    pub(super) fn keys(&self, action: Action) -> impl Iterator<Item = Key> {
        self.0.iter().filter(move |(_, bound)| *bound == action).map(|&(key, _)| key)
    }

    /// The first key of an action, for a hint. One with no key is reached through the palette.
    pub(super) fn name(&self, action: Action) -> String {
        self.keys(action)
            .chain(self.keys(Action::Palette))
            .next()
            .map(|key| key.to_string())
            .unwrap_or_default()
    }

    pub(super) fn all_names(&self, action: Action) -> String {
        self.keys(action).map(|key| key.to_string()).collect::<Vec<_>>().join(" ")
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::KeySetting;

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
    fn a_mistake_names_its_line() {
        let error = keymap("zoomin", "+").err().unwrap().to_string();
        assert!(
            error.ends_with(r#"line 7: there is no action "zoomin"; did you mean "zoom-in"?"#),
            "{error}"
        );
        assert_eq!(keymap("quit", "super-q").err().unwrap().line, Some(7));
    }
}
