//! The pages that the reader shows: help, what is in a trace, why regions were or were not found.

use std::sync::Arc;

use super::Overlay;
use super::reader::{Page, Reader};
use crate::analysis::shares::Scope;
use crate::analysis::{cpu, overview};
use crate::support::units;
use crate::tui::actions::{Action, SECTIONS};
use crate::tui::app::App;
use crate::tui::canvas::Tone;
use crate::tui::tab::Tab;

const HELP_COLUMN: usize = 62;
const PAGE_WIDTH: u16 = 110;
const MOST_PROVIDERS: usize = 300;
const MOST_INSTANCES: usize = 3;

/// What fits on the first page of a small terminal; every action follows.
const FIRST_STEPS: [(&[Action], &str); 10] = [
    (&[Action::Drill, Action::Back], "drill in to providers and events, back out"),
    (&[Action::Down, Action::Up, Action::NextPane], "move in a pane, go to the next pane"),
    (&[Action::PickProcess], "pick a process"),
    (&[Action::EditQuery], "filter with a query"),
    (&[Action::ShowTimeline, Action::ShowSummary], "thread timeline, summary of slices"),
    (&[Action::ZoomIn, Action::ZoomOut, Action::PanLeft, Action::PanRight], "zoom and pan"),
    (&[Action::Explain], "why is a region missing?"),
    (&[Action::Open, Action::SideBySide], "open another trace; why is it slower?"),
    (&[Action::Palette], "find any command by name"),
    (&[Action::Quit], "quit"),
];

const QUERY_EXAMPLES: [&str; 5] = [
    "ProviderName Contains XAML And Level Equals Informational",
    "(EventName StartsWith Parse Or Level <= Warning) And Not dwm",
    "Region Equals \"Native Bring-up\" And Duration > 2ms",
    "Payload.ImageName EndsWith .dll And Time >= 1.5s",
    "Bare words search names and payloads. Tab completes.",
];

pub(in crate::tui) fn help(app: &App) -> Overlay {
    let keys = &app.settings.keys;
    let mut lines: Page = vec![(Tone::Heading, "TO BEGIN WITH".to_owned())];
    for (actions, help) in FIRST_STEPS {
        let names: Vec<String> = actions.iter().map(|&action| keys.name(action)).collect();
        lines.push((Tone::Plain, format!(" {:14} {help}", names.join(" "))));
    }
    lines.push((Tone::Plain, String::new()));
    for (section, bindings) in SECTIONS {
        lines.push((Tone::Heading, section.to_uppercase()));
        for binding in bindings.iter().filter(|binding| !matches!(binding.action, Action::Tab(1..))) {
            let (names, help) = match binding.action {
                Action::Tab(_) => (
                    format!("{} to {}", keys.name(binding.action), keys.name(Action::Tab(8))),
                    "go to that trace",
                ),
                action => (keys.all_names(action), binding.help),
            };
            lines.push((Tone::Plain, format!(" {names:14} {help}")));
        }
        lines.push((Tone::Plain, String::new()));
    }
    lines.push((Tone::Heading, "QUERIES".to_owned()));
    lines.extend(QUERY_EXAMPLES.map(|example| (Tone::Plain, format!(" {example}"))));
    let columns = ((usize::from(app.screen.width)).saturating_sub(4) / HELP_COLUMN).clamp(1, 3);
    if columns > 1 {
        let height = lines.len().div_ceil(columns);
        let across = |row: usize| {
            lines
                .iter()
                .skip(row)
                .step_by(height)
                .map(|(_, text)| format!("{text:HELP_COLUMN$}"))
                .collect::<String>()
        };
        lines = (0..height).map(|row| (Tone::Plain, across(row).trim_end().to_owned())).collect();
    }
    Reader::open("Help", (columns * HELP_COLUMN + 5) as u16, &app.jobs, move |_| Ok(lines))
}

pub(in crate::tui) fn info(app: &App, tab: &Tab) -> Overlay {
    let (trace, launches) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches));
    Reader::open(app.slots[app.current].origin.title(), PAGE_WIDTH, &app.jobs, move |_| {
        let of_regions = launches.set.files().iter().flat_map(|file| file.warnings.iter().cloned());
        let warnings =
            trace.diagnostics().warnings().into_iter().map(|warning| warning.message).chain(of_regions);
        let mut page: Page = warnings.map(|warning| (Tone::Warning, format!("warning: {warning}"))).collect();
        page.extend(
            overview::facts(&trace)
                .into_iter()
                .map(|(name, value)| (Tone::Plain, format!("{name:20} {value}"))),
        );
        let providers = overview::providers(&trace);
        page.extend([
            (Tone::Plain, String::new()),
            (Tone::Heading, units::counted(providers.len() as u64, "provider")),
        ]);
        for count in providers.iter().take(MOST_PROVIDERS) {
            page.push((
                Tone::Plain,
                format!("{:>12}  {}", units::count(count.events), trace[count.provider].name),
            ));
            page.extend(count.remedy.map(|remedy| {
                (Tone::Faint, format!("{:14}{} not decoded: {remedy}", "", units::count(count.undecoded)))
            }));
        }
        Ok(page)
    })
}

pub(in crate::tui) fn explanation(app: &App, tab: &Tab) -> Overlay {
    let (trace, launches, process) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches), tab.process);
    Reader::open(
        format!("The regions of {}", trace[process].label()),
        PAGE_WIDTH,
        &app.jobs,
        move |progress| {
            let mut explanations = launches.explain(&trace, &[process], progress)?.concat();
            // What is missing is what was asked about, but a file that found nothing may not be for this trace.
            let has_found =
                |file| launches.of(process).iter().any(|region| launches.set[region.definition].file == file);
            explanations.sort_by_cached_key(|it| {
                (!has_found(launches.set[it.definition].file), it.region.is_some(), it.definition)
            });
            let mut page = Page::new();
            for instances in explanations.chunk_by(|a, b| a.definition == b.definition) {
                let name = &launches.set[instances[0].definition].name;
                page.push(match (&instances[0].region, instances.len()) {
                    (None, _) => (Tone::Warning, format!("{name}: not found")),
                    (_, 1) => (Tone::Good, format!("{name}: found")),
                    (_, count) => {
                        (Tone::Good, format!("{name}: found {}", units::counted(count as u64, "time")))
                    }
                });
                for explanation in instances.iter().take(MOST_INSTANCES) {
                    page.push((Tone::Plain, format!("  {}", explanation.reason)));
                    page.extend(
                        explanation.remedy.as_ref().map(|remedy| (Tone::Faint, format!("  {remedy}"))),
                    );
                }
            }
            Ok(page)
        },
    )
}

/// Of the region or range that the providers pane is about, else of the whole trace.
pub(in crate::tui) fn cpu(app: &App, tab: &Tab) -> Overlay {
    let whole = || {
        (
            "the whole trace".to_owned(),
            Arc::new(Scope::new(tab.process, [tab.trace.span()].into_iter().collect())),
        )
    };
    let (trace, (name, scope)) = (Arc::clone(&tab.trace), tab.scope().unwrap_or_else(whole));
    Reader::open(
        format!("CPU of {} in {name}", trace[tab.process].label()),
        PAGE_WIDTH,
        &app.jobs,
        move |progress| {
            let row = |figures: [String; 4], name: &str| {
                format!("{}  {name}", figures.map(|figure| format!("{figure:>10}")).concat())
            };
            let scopes = std::slice::from_ref(&*scope);
            let threads = cpu::thread_times(&trace, scopes, progress)?.concat();
            let mut page = vec![match threads.is_empty() {
            true => (Tone::Warning, "No context switch of this process was recorded here, so its threads' states are unknown.".to_owned()),
            false => (Tone::Heading, row(["running", "ready", "waiting", "unknown"].map(str::to_owned), "thread")),
        }];
            for it in threads {
                page.push((
                    Tone::Plain,
                    row(
                        [it.running, it.ready, it.waiting, it.unknown].map(units::duration),
                        &trace[it.thread].label(),
                    ),
                ));
            }
            let modules = cpu::top_modules(&trace, scopes, progress)?.concat();
            let all: u64 = modules.iter().map(|it| it.samples).sum();
            page.push((Tone::Plain, String::new()));
            page.push(match all {
                0 => (Tone::Warning, "No CPU sample of this process was recorded here.".to_owned()),
                _ => (Tone::Heading, format!("{:>10}{:>10}  module", "samples", "share")),
            });
            for it in modules {
                page.push((
                    Tone::Plain,
                    format!(
                        "{:>10}{:>9.1}%  {}",
                        units::count(it.samples),
                        it.samples as f64 * 100.0 / all as f64,
                        it.module
                    ),
                ));
            }
            Ok(page)
        },
    )
}
