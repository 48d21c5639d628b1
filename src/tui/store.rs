//! What the explorer keeps between runs: the query history, saved queries and the last copy.
//!
//! Each change reads the file anew and replaces it whole, so two explorers can run at once and a
//! full disk damages nothing.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Context;

use crate::config::{self, read_toml};
use crate::support::files;

const HISTORY_LENGTH: usize = 500;

/// A folder is `None` where the user has no home.
#[derive(Clone, Debug, Default)]
pub(crate) struct Store {
    pub(super) config_folder: Option<PathBuf>,
    pub(super) state_folder: Option<PathBuf>,
}

fn write(folder: Option<&Path>, name: &str, text: &str) -> anyhow::Result<PathBuf> {
    let folder = folder.context("there is no home folder; set TRACEWALK_HOME")?;
    let path = folder.join(name);
    let written = std::fs::create_dir_all(folder)
        .and_then(|()| files::write_whole(&path, |out| out.write_all(text.as_bytes())));
    written.with_context(|| format!("can't write {}", path.display()))?;
    Ok(path)
}

impl Store {
    pub(crate) fn of_user() -> Self {
        Self { config_folder: config::config_folder(), state_folder: config::state_folder() }
    }

    /// Oldest first.
    pub(super) fn history(&self) -> anyhow::Result<Vec<String>> {
        let Some(folder) = &self.state_folder else { return Ok(Vec::new()) };
        match files::read_text(&folder.join("history")) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
            text => Ok(text
                .context("can't read the history")?
                .lines()
                .filter(|line| !line.trim().is_empty())
                .map(str::to_owned)
                .collect()),
        }
    }

    pub(super) fn remember(&self, query: &str) -> anyhow::Result<()> {
        let mut history = self.history()?;
        history.retain(|earlier| earlier != query);
        history.push(query.to_owned());
        let kept = &history[history.len().saturating_sub(HISTORY_LENGTH)..];
        write(self.state_folder.as_deref(), "history", &(kept.join("\n") + "\n")).map(drop)
    }

    /// By name.
    pub(super) fn saved_queries(&self) -> anyhow::Result<BTreeMap<String, String>> {
        let Some(folder) = &self.config_folder else { return Ok(BTreeMap::new()) };
        Ok(read_toml(&folder.join("queries.toml"))?.0)
    }

    /// `None` deletes it. A file with a mistake in it is left alone.
    pub(super) fn save_query(&self, name: &str, query: Option<&str>) -> anyhow::Result<()> {
        let mut saved = self.saved_queries()?;
        match query {
            Some(query) => saved.insert(name.to_owned(), query.to_owned()),
            None => saved.remove(name),
        };
        write(self.config_folder.as_deref(), "queries.toml", &toml::to_string(&saved)?).map(drop)
    }

    /// A terminal does not say whether it took a copy, so each also goes to a file.
    pub(super) fn keep_copy(&self, text: &str) -> anyhow::Result<PathBuf> {
        write(self.state_folder.as_deref(), "copied.txt", text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn store_in(folder: &Path) -> Store {
        Store { config_folder: Some(folder.to_owned()), state_folder: Some(folder.to_owned()) }
    }

    #[test]
    fn a_repeated_query_moves_to_the_end_of_the_history() {
        let folder = tempfile::tempdir().unwrap();
        ["a", "b", "a"].iter().for_each(|query| store_in(folder.path()).remember(query).unwrap());
        assert_eq!(store_in(folder.path()).history().unwrap(), ["b", "a"]);
    }

    #[test]
    fn saved_queries_survive_and_a_broken_file_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let (store, path) = (store_in(folder.path()), folder.path().join("queries.toml"));
        std::fs::write(&path, "\"slow parses\" = 'Duration > 2ms'\n").unwrap();
        store.save_query("a.b", Some(r#"Payload Contains "c:\x""#)).unwrap();
        assert_eq!(
            store.saved_queries().unwrap().into_values().collect::<Vec<_>>(),
            [r#"Payload Contains "c:\x""#, "Duration > 2ms"]
        );
        std::fs::write(&path, "\noops").unwrap();
        assert!(store.save_query("c", Some("d")).unwrap_err().to_string().contains("line 2"));
        assert_eq!(std::fs::read_to_string(&path).unwrap(), "\noops");
    }
}
