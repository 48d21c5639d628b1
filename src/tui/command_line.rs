//! "Copy as command": the command that prints what the pane with the keys shows.

use std::path::Path;

use super::app::App;
use super::layout::{Pane, View};
use super::slot::Origin;
use super::tab::{Mark, Tab};
use crate::analysis::narrowing::Narrowing;
use crate::analysis::pick;
use crate::query::Query;
use crate::support::text::printable;
use crate::support::units::exact_duration;
use crate::trace::Span;

/// A region with more instances than this goes by its name, and not by its times.
const MOST_SPANS: usize = 8;

#[derive(Default)]
struct Words(Vec<String>);

impl Words {
    fn word(&mut self, word: &str) -> &mut Self {
        self.0.push(word.to_owned());
        self
    }

    fn option(&mut self, name: &str, value: &str) -> &mut Self {
        if value.starts_with('-') {
            self.word(&format!("{name}={value}"))
        } else {
            self.word(name).word(value)
        }
    }

    fn path(&mut self, path: &Path) -> &mut Self {
        let text = path.to_string_lossy();
        self.word(&if text.starts_with('-') && text != "-" { format!("./{text}") } else { text.into_owned() })
    }

    fn query(&mut self, query: &Query) -> &mut Self {
        if query.is_empty() { self } else { self.option("-q", &query.to_string()) }
    }

    /// Quoted for a POSIX shell. Nothing in it acts on the terminal that it is pasted into.
    fn finish(&self) -> String {
        let quote = |word: &String| shlex::try_quote(&printable(word)).map(String::from).unwrap_or_default();
        self.0.iter().map(quote).collect::<Vec<_>>().join(" ")
    }
}

pub(super) fn for_view(app: &App) -> String {
    let mut words = Words::default();
    words.word("tracewalk");
    let origin = app.slots.get(app.current).map(|slot| &slot.origin);
    match (app.tab(), origin, &app.side_by_side) {
        (Some(_), Some(Origin::File(candidate)), Some(side_by_side)) => {
            words.word("compare");
            if let Origin::File(base) = &app.slots[side_by_side.base()].origin {
                words.word("--base").path(base);
            }
            words.word("--candidate").path(candidate);
        }
        (Some(tab), Some(Origin::File(path)), None) => for_pane(&mut words, tab, path, &app.query),
        // The commands need a file.
        _ => drop(words.word("--demo").query(&app.query)),
    }
    app.settings.region_sources.replacing.iter().for_each(|path| drop(words.word("--regions").path(path)));
    app.settings.manifest_arguments.iter().for_each(|path| drop(words.word("--manifest").path(path)));
    words.finish()
}

fn for_pane(words: &mut Words, tab: &Tab, path: &Path, query: &Query) {
    let process = pick::word_for(&tab.trace, tab.process);
    let region = tab.scope().filter(|_| !matches!(tab.mark, Mark::Range(_)) && tab.gantt.is_on_a_region());
    match (tab.focus, tab.view, region) {
        (Pane::Main | Pane::Processes, View::Launch, _) => {
            drop(words.word("launch").path(path).option("--process", &process))
        }
        (Pane::Main, View::AllLaunches, _) => drop(words.word("launch").path(path).word("--all")),
        (Pane::Main, View::Timeline, _) => drop(words.path(path).option("--process", &process).query(query)),
        (Pane::Shares, _, Some((region, _))) => {
            words.word("providers").path(path).option("--process", &process).option("--region", &region);
            tab.provider()
                .into_iter()
                .for_each(|(provider, _)| drop(words.option("--provider", &tab.trace[provider].name)));
        }
        (Pane::Main, View::Summary, _) if tab.instances().is_none() => {
            selection(words.word("slices").path(path).word("--summary"), tab, &tab.setting(), query.clone());
            tab.summary.group_by.iter().for_each(|field| drop(words.option("--group-by", field)));
        }
        (focus, _, _) => {
            words.word(if focus == Pane::Main { "slices" } else { "events" }).path(path);
            match tab.narrowing() {
                Narrowing { slices: Some(_), .. } => {
                    let of_row = tab
                        .summary
                        .terms(&tab.trace)
                        .into_iter()
                        .filter_map(|term| Query::equals(&term.field, &term.value));
                    selection(words, tab, &tab.setting(), of_row.fold(query.clone(), Query::and));
                }
                narrowing => selection(words, tab, &narrowing, query.clone()),
            }
        }
    }
}

fn selection(words: &mut Words, tab: &Tab, narrowing: &Narrowing, query: Query) {
    let trace = &tab.trace;
    let between = |span: &Span| {
        format!("(Time >= {} And Time <= {})", exact_duration(span.start), exact_duration(span.end))
    };
    let in_time = narrowing.spans.as_ref().and_then(|spans| match (spans.spans(), tab.region()) {
        (spans, Some((region, _))) if spans.len() > MOST_SPANS && tab.gantt.is_on_a_region() => {
            Query::equals("Region", region)
        }
        (spans, _) => Query::parse(&spans.iter().map(between).collect::<Vec<_>>().join(" Or ")).ok(),
    });
    let parts = [
        in_time,
        narrowing.thread.and_then(|thread| Query::equals("ThreadId", &trace[thread].tid.to_string())),
        narrowing.provider.and_then(|provider| Query::equals("ProviderName", &trace[provider].name)),
        narrowing.name.as_ref().and_then(|name| Query::equals("EventName", name)),
    ];
    let hidden =
        narrowing.hidden_names.iter().filter_map(|name| Some(Query::equals("EventName", name)?.negated()));
    let query = parts.into_iter().flatten().chain(hidden).fold(query, Query::and);
    words.query(&query);
    narrowing
        .process
        .into_iter()
        .for_each(|process| drop(words.option("--process", &pick::word_for(trace, process))));
    if query.uses_regions() {
        words.option("--regions-of", &pick::word_for(trace, tab.process));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_gets_each_word_as_it_is() {
        let hostile = "it's \"$(reboot)\" `id`; !!";
        let line = Words::default()
            .path(Path::new("-a b.etl"))
            .option("--process", hostile)
            .option("--region", "-x\x1b")
            .finish();
        assert_eq!(shlex::split(&line).unwrap(), ["./-a b.etl", "--process", hostile, r"--region=-x\x1b"]);
    }
}
