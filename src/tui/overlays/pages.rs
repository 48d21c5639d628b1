//! The pages that the pager shows: help, what is in a trace, why regions were or were not found.

use std::sync::Arc;

use super::Overlay;
use super::pager::{Page, Pager};
use crate::analysis::contents;
use crate::analysis::cpu::{self, ThreadTime};
use crate::analysis::module_samples::{self, ModuleSamples};
use crate::support::units;
use crate::trace::Trace;
use crate::tui::actions::{Action, View};
use crate::tui::bindings::SECTIONS;
use crate::tui::canvas::Tone;
use crate::tui::command_line::CommandLine;
use crate::tui::jobs::Jobs;
use crate::tui::keymap::Keymap;
use crate::tui::state::TabState;

const HELP_COLUMN: usize = 62;
const PAGE_WIDTH: u16 = 110;
const MAX_PROVIDERS: usize = 300;
const MAX_INSTANCES: usize = 3;

/// The keys that do most jobs. They fit a small terminal, and the rest comes on request.
const FIRST_STEPS: [(&[Action], &str); 12] = [
    (&[Action::Drill, Action::Back], "one step towards the cause, and back"),
    (&[Action::Down, Action::Up], "move; the arrows work too"),
    (&[Action::Show(View::WHY)], "why: what this was waiting for"),
    (&[Action::Show(View::FLAME)], "functions: where the time went"),
    (&[Action::Show(View::SUMMARY), Action::GroupBy], "slices by name; count and sum by a field"),
    (&[Action::Show(View::TIMELINE)], "the timeline of threads"),
    (&[Action::Show(View::OVERVIEW)], "the overview"),
    (&[Action::PickProcess], "pick a process"),
    (&[Action::EditQuery], "filter, as in: Duration > 2ms And Not idle"),
    (&[Action::SideBySide], "compare with another trace"),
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

pub(in crate::tui) fn help(keys: &Keymap, screen_width: u16, jobs: &Jobs) -> Box<dyn Overlay> {
    let first_step = |(actions, help): (&[Action], &str)| {
        let names: Vec<String> = actions.iter().map(|&action| keys.name(action)).collect();
        (Tone::Plain, format!(" {:14} {help}", names.join(" ")))
    };
    let mut brief: Page = FIRST_STEPS.map(first_step).into();
    brief.extend([(Tone::Plain, String::new()), first_step((&[Action::Toggle], "all the other keys"))]);
    let mut lines = Page::new();
    for (section, bindings) in SECTIONS.iter() {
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
    let columns = ((usize::from(screen_width)).saturating_sub(4) / HELP_COLUMN).clamp(1, 3);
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
    let all =
        Pager::open(Action::Help, None, "All keys", (columns * HELP_COLUMN + 5) as u16, jobs, |_| Ok(lines));
    Pager::open(Action::Help, None, "Help", HELP_COLUMN as u16 + 5, jobs, |_| Ok(brief)).followed_by(all)
}

pub(in crate::tui) fn info(title: String, tab: &TabState) -> Box<dyn Overlay> {
    let (trace, launches) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches));
    Pager::open(Action::ShowInfo, Some(CommandLine::new("info")), title, PAGE_WIDTH, &tab.jobs, move |_| {
        let of_regions = launches.set.files().iter().flat_map(|file| file.warnings.iter().cloned());
        let warnings =
            trace.diagnostics().warnings().into_iter().map(|warning| warning.message).chain(of_regions);
        let mut page: Page = warnings.map(|warning| (Tone::Warning, format!("warning: {warning}"))).collect();
        page.extend(
            contents::facts(&trace)
                .into_iter()
                .map(|(name, value)| (Tone::Plain, format!("{name:20} {value}"))),
        );
        let providers = contents::providers(&trace);
        page.extend([
            (Tone::Plain, String::new()),
            (Tone::Heading, units::counted(providers.len() as u64, "provider")),
        ]);
        for count in providers.iter().take(MAX_PROVIDERS) {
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

pub(in crate::tui) fn explanation(tab: &TabState) -> Box<dyn Overlay> {
    let (trace, launches, process) = (Arc::clone(&tab.trace), Arc::clone(&tab.launches), tab.process);
    Pager::open(
        Action::Explain,
        Some(CommandLine::new("launch").picked_process(tab).flag("--explain")),
        format!("The regions of {}", trace[process].label()),
        PAGE_WIDTH,
        &tab.jobs,
        move |progress| {
            let mut explanations = launches.explain(&trace, &[process], progress)?.concat();
            // What is missing is what was asked about, but a file that found nothing may not be for this trace.
            let has_found =
                |file| launches.of(process).iter().any(|region| launches.set[region.definition].file == file);
            explanations.sort_by_cached_key(|it| {
                (!has_found(launches.set[it.definition].file), it.region.is_some(), it.definition)
            });
            let mut page = Page::new();
            if explanations.is_empty() {
                page.push((
                    Tone::Plain,
                    format!("No regions: {}.", launches.why_none(&trace, Some(process))),
                ));
            }
            for instances in explanations.chunk_by(|a, b| a.definition == b.definition) {
                let name = &launches.set[instances[0].definition].name;
                page.push(match (&instances[0].region, instances.len()) {
                    (None, _) => (Tone::Warning, format!("{name}: not found")),
                    (_, 1) => (Tone::Good, format!("{name}: found")),
                    (_, count) => {
                        (Tone::Good, format!("{name}: found {}", units::counted(count as u64, "time")))
                    }
                });
                for explanation in instances.iter().take(MAX_INSTANCES) {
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

/// Of the scope's process, else of the picked one.
pub(in crate::tui) fn cpu(tab: &TabState) -> Box<dyn Overlay> {
    let scope = tab.scope();
    let mut command = CommandLine::new("cpu").window(&scope);
    if !tab.has_scheduling_kind {
        command = command.flag("--modules");
    }
    let title = format!("CPU in {}", scope.time_name());
    Pager::open(Action::ShowCpu, Some(command), title, PAGE_WIDTH, &tab.jobs, move |progress| {
        let Some(window) = scope.window(progress)? else {
            return Ok(vec![(Tone::Warning, "The query can't be run.".to_owned())]);
        };
        let (trace, windows) = (&scope.trace, std::slice::from_ref(&window));
        let length = units::duration(window.spans.total());
        let mut page = vec![(Tone::Plain, format!("{length} of {}", trace[window.process].label()))];
        page.extend(thread_lines(
            trace,
            &cpu::fold(trace, cpu::thread_times(trace, windows, progress)?.concat()),
        ));
        page.push((Tone::Plain, String::new()));
        page.extend(module_lines(&module_samples::top_modules(trace, windows, progress)?.concat()));
        Ok(page)
    })
}

fn thread_lines(trace: &Trace, threads: &[ThreadTime]) -> Page {
    if threads.is_empty() {
        let reason =
            "No context switch of this process was recorded here, so its threads' states are unknown.";
        return vec![(Tone::Warning, reason.to_owned())];
    }
    let row = |figures: [String; 4], name: &str| {
        format!("{}  {name}", figures.map(|figure| format!("{figure:>10}")).concat())
    };
    let mut lines =
        vec![(Tone::Heading, row(["running", "ready", "waiting", "unknown"].map(str::to_owned), "thread"))];
    for it in threads {
        let times = [it.running, it.ready, it.waiting, it.unknown].map(units::duration);
        lines.push((Tone::Plain, row(times, &it.label(trace))));
    }
    lines
}

fn module_lines(modules: &[ModuleSamples]) -> Page {
    let all: u64 = modules.iter().map(|it| it.samples).sum();
    if all == 0 {
        return vec![(Tone::Warning, "No CPU sample of this process was recorded here.".to_owned())];
    }
    let mut lines = vec![(Tone::Heading, format!("{:>10}{:>10}  module", "samples", "share"))];
    for it in modules {
        let share = it.samples as f64 * 100.0 / all as f64;
        lines.push((Tone::Plain, format!("{:>10}{share:>9.1}%  {}", units::count(it.samples), it.module)));
    }
    lines
}
