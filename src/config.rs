//! The user's `config.toml`, and where it and the explorer's own files live.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::Spanned;

use crate::support::files;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ThemeChoice {
    /// Light if the terminal says so in `COLORFGBG`.
    #[default]
    Auto,
    Dark,
    Light,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(untagged, expecting = "a string or a list of strings")]
pub(crate) enum OneOrMore {
    One(String),
    More(Vec<String>),
}

impl OneOrMore {
    pub(crate) fn as_slice(&self) -> &[String] {
        match self {
            Self::One(one) => std::slice::from_ref(one),
            Self::More(more) => more,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Written {
    theme: ThemeChoice,
    ascii: bool,
    mouse: Option<bool>,
    regions: Option<Spanned<OneOrMore>>,
    manifests: Option<Spanned<OneOrMore>>,
    symbols: Option<Spanned<OneOrMore>>,
    keys: BTreeMap<String, Spanned<OneOrMore>>,
}

#[derive(Clone, Debug, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.map(|line| format!(", line {line}")).unwrap_or_default())]
pub(crate) struct ConfigError {
    pub(crate) path: PathBuf,
    pub(crate) line: Option<usize>,
    pub(crate) message: String,
}

/// One line of the `[keys]` table. The explorer checks it, since only it knows the actions.
#[derive(Clone, Debug)]
pub(crate) struct KeySetting {
    pub(crate) action: String,
    pub(crate) keys: Vec<String>,
    pub(crate) line: usize,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) path: PathBuf,
    pub(crate) theme: ThemeChoice,
    pub(crate) ascii: bool,
    pub(crate) no_mouse: bool,
    /// Files or folders, used beside the built-in region files.
    pub(crate) regions: Vec<PathBuf>,
    pub(crate) manifests: Vec<PathBuf>,
    /// Folders of PDBs, or symbol stores.
    pub(crate) symbols: Vec<PathBuf>,
    pub(crate) keys: Vec<KeySetting>,
}

/// `TRACEWALK_HOME` if set, else the usual place for settings.
pub(crate) fn config_folder() -> Option<PathBuf> {
    own_folder(|base| base.config_dir())
}

/// `TRACEWALK_HOME` if set, else the usual place for what a program remembers.
pub(crate) fn state_folder() -> Option<PathBuf> {
    own_folder(|base| base.state_dir().unwrap_or_else(|| base.data_dir()))
}

/// Where downloaded PDBs are kept: below `TRACEWALK_HOME` if set, else the usual place for caches.
pub(crate) fn symbol_store() -> Option<PathBuf> {
    Some(own_folder(|base| base.cache_dir())?.join("symbols"))
}

fn own_folder(usual: impl Fn(&dyn BaseStrategy) -> PathBuf) -> Option<PathBuf> {
    let chosen = std::env::var_os("TRACEWALK_HOME").filter(|folder| !folder.is_empty());
    chosen
        .map(PathBuf::from)
        .or_else(|| Some(usual(&etcetera::choose_base_strategy().ok()?).join("tracewalk")))
}

fn line_of(text: &str, place: Range<usize>) -> usize {
    text.bytes().take(place.start).filter(|&byte| byte == b'\n').count() + 1
}

/// Reads a TOML file and returns its text too. One that does not exist is empty.
pub(crate) fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<(T, String), ConfigError> {
    let fail = |line, message: &str| ConfigError { path: path.to_owned(), line, message: message.to_owned() };
    let text = match files::read_text(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => String::new(),
        read => read.map_err(|error| fail(None, &error.to_string()))?,
    };
    let parsed = toml::from_str(&text);
    let parsed =
        parsed.map_err(|error| fail(error.span().map(|place| line_of(&text, place)), error.message()))?;
    Ok((parsed, text))
}

impl Config {
    pub(crate) fn load() -> Result<Self, ConfigError> {
        config_folder().map_or_else(|| Ok(Self::default()), |folder| Self::read(&folder.join("config.toml")))
    }

    pub(crate) fn read(path: &Path) -> Result<Self, ConfigError> {
        let (written, text): (Written, String) = read_toml(path)?;
        let existing = |setting: Option<Spanned<OneOrMore>>| -> Result<Vec<PathBuf>, ConfigError> {
            let Some(setting) = setting else { return Ok(Vec::new()) };
            let check = |entry: &String| match resolve(entry.trim(), path) {
                resolved if resolved.exists() => Ok(resolved),
                resolved => Err(ConfigError {
                    path: path.to_owned(),
                    line: Some(line_of(&text, setting.span())),
                    message: format!("{} does not exist", resolved.display()),
                }),
            };
            setting.get_ref().as_slice().iter().map(check).collect()
        };
        let key_setting = |(action, keys): (String, Spanned<OneOrMore>)| KeySetting {
            action,
            line: line_of(&text, keys.span()),
            keys: keys.get_ref().as_slice().to_vec(),
        };
        Ok(Self {
            path: path.to_owned(),
            theme: written.theme,
            ascii: written.ascii,
            no_mouse: written.mouse == Some(false),
            regions: existing(written.regions)?,
            manifests: existing(written.manifests)?,
            symbols: existing(written.symbols)?,
            keys: written.keys.into_iter().map(key_setting).collect(),
        })
    }
}

/// `~/` is the home folder, and a relative path starts at the config's folder.
fn resolve(entry: &str, config: &Path) -> PathBuf {
    config.parent().unwrap_or(config).join(expand_home(entry))
}

pub(crate) fn expand_home(path: &str) -> PathBuf {
    match (path.strip_prefix("~/"), etcetera::home_dir()) {
        (Some(rest), Ok(home)) => home.join(rest),
        _ => PathBuf::from(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Config, ConfigError> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::create_dir(folder.path().join("mes régions")).unwrap();
        std::fs::write(folder.path().join("config.toml"), bytes).unwrap();
        Config::read(&folder.path().join("config.toml"))
    }

    #[test]
    fn a_config_saved_by_windows_reads_the_same() {
        let text = "\u{feff}theme = 'light'\r\nregions = 'mes régions'\r\n[keys]\r\nzoom-in = ['+', 'w']\r\n";
        let config = read(&text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<u8>>()).unwrap();
        assert_eq!(
            (config.theme, config.keys[0].line, config.keys[0].keys.len()),
            (ThemeChoice::Light, 4, 2)
        );
        assert!(config.regions[0].ends_with("mes régions"));
    }

    #[test]
    fn a_mistake_names_its_line() {
        for text in ["\ntheme = 'pink'", "\nthem = 'dark'", "\nmanifests = ['nowhere']", "\nascii = "] {
            assert_eq!(read(text.as_bytes()).unwrap_err().line, Some(2), "{text}");
        }
    }
}
