//! `tracewalk cpu`.

use std::io;

use anyhow::ensure;

use super::args::{ProcessChoice, TraceFile};
use super::context::{Context, chosen_processes};
use super::messages;
use super::output::{Cell, Column, Output};
use super::region_choice::RegionFinder;
use crate::analysis::cpu::{self, ModuleSamples, ThreadTime};
use crate::analysis::launches::Launches;
use crate::analysis::shares::Scope;
use crate::regions::Mode;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::Trace;

/// Split each thread's time into running, ready and waiting, or count CPU samples by module
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk cpu launch.etl --region XAML\n  \
    tracewalk cpu launch.etl --process Notes --modules")]
pub(super) struct Cpu {
    #[command(flatten)]
    trace: TraceFile,
    /// The region, by the name that `launch` shows [default: the whole trace]
    #[arg(long, value_name = "NAME")]
    region: Option<String>,
    #[command(flatten)]
    choice: ProcessChoice,
    /// Count CPU samples by module instead
    #[arg(long)]
    modules: bool,
}

type Breakdown<T> = fn(&Trace, &[Scope], &Progress) -> Result<Vec<Vec<T>>, Cancelled>;

impl Cpu {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let finder =
            self.region.as_ref().map(|name| RegionFinder::new(context, name, &self.choice)).transpose()?;
        context.with_trace(&self.trace.file, |trace| {
            self.check_recorded(trace)?;
            let scopes = messages::with_progress(|progress| match &finder {
                Some(finder) => finder.scopes(trace, progress),
                None => self.whole_trace(context, trace, progress),
            })?;
            if self.modules {
                print_modules(
                    trace,
                    &break_down(trace, &scopes, cpu::top_modules, "CPU sample")?,
                    context.output,
                )?;
            } else {
                print_threads(
                    trace,
                    &break_down(trace, &scopes, cpu::thread_times, "thread to follow")?,
                    context.output,
                )?;
            }
            Ok(())
        })
    }

    fn check_recorded(&self, trace: &Trace) -> anyhow::Result<()> {
        if self.modules {
            ensure!(
                cpu::has_samples(trace),
                "the trace has no CPU samples; on Windows, the kernel's SampledProfile and Loader keywords record them"
            );
            return Ok(());
        }
        ensure!(
            cpu::has_switches(trace),
            "the trace has no context switches; record CSwitch and ReadyThread on Windows, or sched_switch \
             and sched_waking on Linux{}",
            if cpu::has_samples(trace) { ". It does have CPU samples: try --modules" } else { "" }
        );
        if !cpu::has_wake_ups(trace) {
            messages::warn(
                "the trace has no wake-ups (ReadyThread, sched_waking), so the time from a wake-up until \
                 the thread runs counts as waiting, not as ready",
            );
        }
        Ok(())
    }

    fn whole_trace(
        &self,
        context: &Context,
        trace: &Trace,
        progress: &Progress,
    ) -> anyhow::Result<Vec<Scope>> {
        let launches =
            Launches::detect(trace, context.regions(Mode::PerInstance)?, Mode::PerInstance, progress)?;
        let processes = chosen_processes(trace, &launches, self.choice.process.as_deref())?;
        Ok(processes
            .into_iter()
            .map(|process| Scope::new(process, [trace.span()].into_iter().collect()))
            .collect())
    }
}

/// Warns of each scope that has no rows, each of which would be a `noun`.
fn break_down<'a, T>(
    trace: &Trace,
    scopes: &'a [Scope],
    breakdown: Breakdown<T>,
    noun: &str,
) -> Result<Vec<(&'a Scope, Vec<T>)>, Cancelled> {
    let tables = messages::with_progress(|progress| breakdown(trace, scopes, progress))?;
    let tables: Vec<(&Scope, Vec<T>)> = scopes.iter().zip(tables).collect();
    for (scope, _) in tables.iter().filter(|(_, rows)| rows.is_empty()) {
        messages::warn(format_args!("{} has no {noun} in that time", trace[scope.process].label()));
    }
    Ok(tables)
}

fn print_threads(trace: &Trace, tables: &[(&Scope, Vec<ThreadTime>)], output: Output) -> io::Result<()> {
    let all = || tables.iter().flat_map(|(_, times)| times);
    let columns = [
        Column::new("pid", "pid"),
        Column::new("process", "process"),
        Column::new("tid", "tid"),
        Column::new("thread", "thread").hidden_if(all().all(|it| trace[it.thread].name.is_none())),
        Column::new("running_ns", "running"),
        Column::new("ready_ns", "ready"),
        Column::new("waiting_ns", "waiting"),
        Column::new("unknown_ns", "unknown"),
    ];
    output.print(&columns, |rows| {
        for times in all() {
            let thread = &trace[times.thread];
            let process = &trace[thread.process];
            let mut cells = vec![
                Cell::Id(&process.pid),
                process.name.as_deref().into(),
                Cell::Id(&thread.tid),
                thread.name.as_deref().into(),
            ];
            cells.extend([times.running, times.ready, times.waiting, times.unknown].map(Cell::Duration));
            rows.push(&cells);
        }
    })
}

fn print_modules(trace: &Trace, tables: &[(&Scope, Vec<ModuleSamples>)], output: Output) -> io::Result<()> {
    const COLUMNS: &[Column] = &[
        Column::new("pid", "pid"),
        Column::new("process", "process"),
        Column::new("module", "module"),
        Column::new("samples", "samples"),
        Column::new("percent", "share"),
    ];
    output.print(COLUMNS, |rows| {
        for (scope, modules) in tables {
            let (process, all) = (&trace[scope.process], modules.iter().map(|it| it.samples).sum::<u64>());
            for ModuleSamples { module, samples } in modules {
                rows.push(&[
                    Cell::Id(&process.pid),
                    process.name.as_deref().into(),
                    module.as_str().into(),
                    Cell::Count(*samples),
                    Cell::Percent(*samples as f64 * 100.0 / all as f64),
                ]);
            }
        }
    })
}
