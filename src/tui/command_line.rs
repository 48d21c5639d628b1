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

    /// Left out if it has no value.
    fn option(&mut self, name: &str, value: Option<String>) -> &mut Self {
        match value {
            Some(value) if value.starts_with('-') => self.word(&format!("{name}={value}")),
            Some(value) => self.word(name).word(&value),
            None => self,
        }
    }

    fn path(&mut self, path: &Path) -> &mut Self {
        let text = path.to_string_lossy();
        self.word(&if text.starts_with('-') && text != "-" { format!("./{text}") } else { text.into_owned() })
    }

    fn query(&mut self, query: &Query) -> &mut Self {
        self.option("-q", (!query.is_empty()).then(|| query.to_string()))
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
    let origin = |at: usize| app.slots.get(at).map(|slot| &slot.origin);
    match (app.tab(), origin(app.current), app.side_by_side.as_ref().map(|it| origin(it.base()))) {
        (Some(tab), Some(Origin::File(candidate)), Some(Some(Origin::File(base)))) => {
            // `compare` takes one program for both sides.
            let name = tab.trace[tab.process].name.clone();
            words
                .word("compare")
                .word("--base")
                .path(base)
                .word("--candidate")
                .path(candidate)
                .option("--process", name)
        }
        (Some(tab), Some(Origin::File(path)), _) => for_pane(&mut words, tab, path, &app.query),
        // The commands need a file.
        _ => words.word("--demo").query(&app.query),
    };
    let regions = app.settings.region_sources.replacing.iter().map(|path| ("--regions", path));
    for (option, path) in
        regions.chain(app.settings.manifest_arguments.iter().map(|path| ("--manifest", path)))
    {
        words.word(option).path(path);
    }
    words.finish()
}

fn for_pane<'a>(words: &'a mut Words, tab: &Tab, path: &Path, query: &Query) -> &'a mut Words {
    let process = Some(pick::word_for(&tab.trace, tab.process));
    let region = tab.scope().filter(|_| !matches!(tab.mark, Mark::Range(_)) && tab.gantt.is_on_a_region());
    match (tab.focus, tab.view, region) {
        (Pane::Main | Pane::Processes, View::Launch, _) => {
            words.word("launch").path(path).option("--process", process)
        }
        (Pane::Main, View::AllLaunches, _) => words.word("launch").path(path).word("--all"),
        (Pane::Main, View::Timeline, _) => words.path(path).option("--process", process).query(query),
        (Pane::Shares, _, Some((region, _))) => {
            words.word("providers").path(path).option("--process", process).option("--region", Some(region));
            words.option("--provider", tab.provider().map(|(provider, _)| tab.trace[provider].name.clone()))
        }
        (Pane::Main, View::Summary, _) if tab.instances().is_none() => {
            words
                .word("slices")
                .path(path)
                .word("--summary")
                .option("--group-by", tab.summary.group_by.clone());
            selection(words, tab, &tab.setting(), query.clone())
        }
        (focus, _, _) => {
            words.word(if focus == Pane::Main { "slices" } else { "events" }).path(path);
            match tab.narrowing() {
                Narrowing { slices: Some(_), .. } => {
                    let terms = tab.summary.terms(&tab.trace).into_iter();
                    let of_row = terms.filter_map(|term| Query::equals(&term.field, &term.value));
                    selection(words, tab, &tab.setting(), of_row.fold(query.clone(), Query::and))
                }
                narrowing => selection(words, tab, &narrowing, query.clone()),
            }
        }
    }
}

fn selection<'a>(words: &'a mut Words, tab: &Tab, narrowing: &Narrowing, query: Query) -> &'a mut Words {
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
    words.query(&query).option("--process", narrowing.process.map(|process| pick::word_for(trace, process)));
    words.option("--regions-of", query.uses_regions().then(|| pick::word_for(trace, tab.process)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_gets_each_word_as_it_is() {
        let hostile = "it's \"$(reboot)\" `id`; !!";
        let line = Words::default()
            .path(Path::new("-a b.etl"))
            .option("--process", Some(hostile.into()))
            .option("--region", Some("-x\x1b".into()))
            .finish();
        assert_eq!(shlex::split(&line).unwrap(), ["./-a b.etl", "--process", hostile, r"--region=-x\x1b"]);
    }
}
