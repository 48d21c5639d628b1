//! Which key does what.

use std::fmt;

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::actions::Action;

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

#[derive(Clone)]
pub(crate) struct Keymap(pub(super) Vec<(Key, Action)>);

impl Keymap {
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
