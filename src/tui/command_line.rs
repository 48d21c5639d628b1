//! "Copy as command": the `tracewalk` command that prints the rows of a pane.

use std::path::{Path, PathBuf};

use super::shell::Shell;
use super::state::{TabScope, TabState};
use crate::analysis::pick;
use crate::query::Query;
use crate::support::text::printable;
use crate::support::units::exact_duration;

/// A command without its trace, which the app adds.
#[derive(Clone, Default)]
pub(super) struct CommandLine {
    /// `None` is the explorer.
    subcommand: Option<&'static str>,
    options: Vec<String>,
}

impl CommandLine {
    pub(super) fn new(subcommand: &'static str) -> Self {
        Self { subcommand: Some(subcommand), options: Vec::new() }
    }

    pub(super) fn flag(mut self, name: &str) -> Self {
        self.options.push(name.to_owned());
        self
    }

    /// Left out if it has no value.
    pub(super) fn option(self, name: &str, value: Option<String>) -> Self {
        match value {
            Some(value) if value.starts_with('-') => self.flag(&format!("{name}={value}")),
            Some(value) => self.flag(name).flag(&value),
            None => self,
        }
    }

    pub(super) fn path_option(self, name: &str, path: &Path) -> Self {
        self.flag(name).flag(&path_argument(path))
    }

    pub(super) fn query(self, query: &Query) -> Self {
        self.option("-q", (!query.is_empty()).then(|| query.to_string()))
    }

    pub(super) fn picked_process(self, state: &TabState) -> Self {
        self.option("--process", Some(pick::word_for(&state.trace, state.process)))
    }

    /// The options from which a command builds the same scope.
    pub(super) fn scope(self, it: &TabScope) -> Self {
        let (trace, scope) = (&it.trace, &it.scope);
        let has_regions = it.row.is_some() || scope.query.uses_regions();
        let regions_of = (has_regions && it.process() != Some(it.picked)).then_some(it.picked);
        let row_option =
            if it.row.as_ref().is_some_and(|row| row.is_region) { "--region" } else { "--during" };
        self.option("--process", it.process().map(|process| pick::word_for(trace, process)))
            .option("--thread", it.thread().map(|thread| pick::word_for_thread(&trace[thread])))
            .option("--regions-of", regions_of.map(|process| pick::word_for(trace, process)))
            .option(row_option, it.row.as_ref().map(|row| row.name.clone()))
            .option("--from", it.range.map(|range| exact_duration(range.start)))
            .option("--to", it.range.map(|range| exact_duration(range.end)))
            .query(&scope.query)
    }

    /// As `scope`, for `providers` and `cpu`, which are always about one process first.
    pub(super) fn window(self, it: &TabScope) -> Self {
        let mut it = it.clone();
        it.scope.extent.processes = Some(vec![it.process().unwrap_or(it.picked)]);
        self.scope(&it)
    }

    /// Quoted for the user's shell. Nothing in it acts on the terminal that it is pasted into.
    pub(super) fn to_shell(&self, traces: &[PathBuf]) -> String {
        let keeps_files_apart = matches!(self.subcommand, None | Some("launch"));
        let merge = (keeps_files_apart && traces.len() > 1).then_some("--merge");
        let start = ["tracewalk"].into_iter().chain(self.subcommand).chain(merge).map(str::to_owned);
        let words = start.chain(traces.iter().map(|path| path_argument(path))).chain(self.options.clone());
        Shell::of_user().join(&words.map(|word| printable(&word).into_owned()).collect::<Vec<_>>())
    }
}

fn path_argument(path: &Path) -> String {
    let text = path.to_string_lossy();
    if text.starts_with('-') && text != "-" { format!("./{text}") } else { text.into_owned() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_gets_each_word_as_it_is() {
        let hostile = "it's \"$(reboot)\" `id`; !!";
        let line = CommandLine::default()
            .option("--process", Some(hostile.into()))
            .option("--region", Some("-x\x1b".into()))
            .to_shell(&["-a b.etl".into()]);
        assert_eq!(
            shlex::split(&line).unwrap(),
            ["tracewalk", "./-a b.etl", "--process", hostile, r"--region=-x\x1b"]
        );
    }
}
