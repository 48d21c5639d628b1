//! `tracewalk cpu`.

use std::io;

use anyhow::ensure;

use super::args::{Selection, TraceFiles};
use super::breakdown::WindowFinder;
use super::context::Context;
use super::messages;
use super::narrowing::Narrowing;
use super::output::{Cell, Column, Output};
use super::waits::{read_schedule, thread_cells};
use crate::analysis::cpu::{self, ThreadTime};
use crate::analysis::module_samples::{self, ModuleSamples};
use crate::analysis::waits::{NO_SWITCHES, NO_WAKE_UPS};
use crate::analysis::window::Window;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::Trace;

/// Split each thread's time into running, ready and waiting, or count CPU samples by module
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk cpu launch.etl --region XAML\n  \
    tracewalk cpu launch.etl --all --limit 20\n  \
    tracewalk cpu launch.etl --process Notes --modules")]
pub(super) struct Cpu {
    #[command(flatten)]
    trace: TraceFiles,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Every thread of the machine; --regions-of says whose --region is meant
    #[arg(long, conflicts_with = "process")]
    all: bool,
    /// Count CPU samples by module instead
    #[arg(long)]
    modules: bool,
    /// Give every goroutine a row, however many have its name
    #[arg(long, conflicts_with = "modules")]
    unfold: bool,
}

type Breakdown<T> = fn(&Trace, &[Window], &Progress) -> Result<Vec<Vec<T>>, Cancelled>;

impl Cpu {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let finder = WindowFinder::new(context, &self.selection, &self.narrowing)?;
        context.with_trace(&self.trace.files, |trace| {
            self.check_recorded(trace)?;
            let mut windows = finder.find(trace)?;
            if self.all {
                windows = cpu::every_process(trace, &windows);
            }
            if self.modules {
                let tables = self.break_down(trace, &windows, module_samples::top_modules, "CPU sample")?;
                print_modules(trace, &windows, &tables, context.output)?;
            } else {
                let mut times =
                    self.break_down(trace, &windows, cpu::thread_times, "thread to follow")?.concat();
                if self.all {
                    times.retain(|it| trace.schedule().knows(it.thread));
                    times.sort_by_key(ThreadTime::busiest_first);
                }
                if !self.unfold {
                    times = cpu::fold(trace, times);
                }
                print_threads(trace, &times, context.output)?;
            }
            Ok(())
        })
    }

    fn check_recorded(&self, trace: &Trace) -> anyhow::Result<()> {
        if self.modules {
            ensure!(cpu::has_samples(trace), trace.lack_of("CPU samples"));
            return Ok(());
        }
        ensure!(
            read_schedule(trace).has_switches(),
            "{NO_SWITCHES}{}",
            if cpu::has_samples(trace) { ". It does have CPU samples: try --modules" } else { "" }
        );
        if !trace.schedule().has_wake_ups() {
            messages::warn(NO_WAKE_UPS);
        }
        Ok(())
    }

    /// Warns of each chosen process that has no rows, each of which would be a `noun`.
    fn break_down<T>(
        &self,
        trace: &Trace,
        windows: &[Window],
        breakdown: Breakdown<T>,
        noun: &str,
    ) -> Result<Vec<Vec<T>>, Cancelled> {
        let tables = messages::with_progress(|progress| breakdown(trace, windows, progress))?;
        for (window, _) in windows.iter().zip(&tables).filter(|(_, rows)| rows.is_empty() && !self.all) {
            messages::warn(format_args!("{} has no {noun} in that time", trace[window.process].label()));
        }
        Ok(tables)
    }
}

fn print_threads(trace: &Trace, all: &[ThreadTime], output: Output) -> io::Result<()> {
    let columns = [
        Column::new("pid", "pid"),
        Column::new("process", "process"),
        Column::new("tid", "tid"),
        Column::new("thread", "thread").hidden_if(all.iter().all(|it| trace[it.thread].name.is_none())),
        Column::new("running_ns", "running"),
        Column::new("ready_ns", "ready"),
        Column::new("waiting_ns", "waiting"),
        Column::new("unknown_ns", "unknown"),
        Column::new("threads", "threads").hidden_if(all.iter().all(|it| it.threads == 1)),
    ];
    output.print(&columns, |rows| {
        for times in all {
            let [pid, process, tid, name] = thread_cells(trace, times.thread);
            let mut cells = vec![pid, process, if times.threads == 1 { tid } else { Cell::Null }, name];
            cells.extend([times.running, times.ready, times.waiting, times.unknown].map(Cell::Duration));
            cells.push(Cell::Count(times.threads));
            rows.push(&cells);
        }
    })
}

fn print_modules(
    trace: &Trace,
    windows: &[Window],
    tables: &[Vec<ModuleSamples>],
    output: Output,
) -> io::Result<()> {
    const COLUMNS: &[Column] = &[
        Column::new("pid", "pid"),
        Column::new("process", "process"),
        Column::new("module", "module"),
        Column::new("samples", "samples"),
        Column::new("percent", "share"),
    ];
    output.print(COLUMNS, |rows| {
        for (window, modules) in windows.iter().zip(tables) {
            let modules = if output.format.is_for_people() {
                modules
            } else {
                &module_samples::by_image(modules.clone())
            };
            let (process, all) = (&trace[window.process], modules.iter().map(|it| it.samples).sum::<u64>());
            for ModuleSamples { module, samples, .. } in modules {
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
