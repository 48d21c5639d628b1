//! `tracewalk waits`.

use std::io;

use anyhow::ensure;

use super::args::TraceFiles;
use super::context::Context;
use super::messages;
use super::narrowing::Narrowing;
use super::output::{Cell, Column, Output};
use crate::analysis::activity::InnermostSlices;
use crate::analysis::waits::{self, NO_SWITCHES, NO_WAKE_UPS, Wait};
use crate::trace::{ReasonId, Schedule, ThreadId, Trace, Waker};

/// List the longest waits: why each thread waited, and who woke it
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk waits launch.etl --region XAML --limit 20\n  \
    tracewalk waits launch.etl --sort ready_ns --limit 20    the worst scheduling delays")]
pub(super) struct Waits {
    #[command(flatten)]
    trace: TraceFiles,
    /// Only this process: a pid or a name
    #[arg(short, long, value_name = "P")]
    process: Option<String>,
    #[command(flatten)]
    narrowing: Narrowing,
}

impl Waits {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let finder = self.narrowing.check(context, self.process.as_deref(), None)?;
        context.with_trace(&self.trace.files, |trace| {
            let extent = finder.find(trace)?;
            ensure!(read_schedule(trace).has_switches(), NO_SWITCHES);
            if !trace.schedule().has_wake_ups() {
                messages::warn(NO_WAKE_UPS);
            }
            let (waits, slices) = messages::while_busy("finding waits", || {
                // The table names functions.
                trace.stacks();
                let slices =
                    InnermostSlices::new(trace, trace.span(), |thread| extent.has_thread(trace, thread));
                (waits::longest(trace, &extent, context.output.order.rows_needed()), slices)
            });
            Ok(print(trace, &waits, &slices, context.output)?)
        })
    }
}

pub(super) fn read_schedule(trace: &Trace) -> &Schedule {
    messages::while_busy("reading the schedule", || trace.schedule())
}

/// `pid`, `process`, `tid` and `thread`.
pub(super) fn thread_cells(trace: &Trace, thread: ThreadId) -> [Cell<'_>; 4] {
    let (process, thread) = (&trace[trace[thread].process], &trace[thread]);
    [
        Cell::Id(&process.pid),
        process.name.as_deref().into(),
        Cell::Id(&thread.tid),
        thread.name.as_deref().into(),
    ]
}

fn print(trace: &Trace, waits: &[Wait], slices: &InnermostSlices, output: Output) -> io::Result<()> {
    let columns = [
        Column::for_programs("pid"),
        Column::new("process", "process"),
        Column::new("tid", "tid"),
        Column::new("thread", "thread").hidden_if(waits.iter().all(|it| trace[it.thread].name.is_none())),
        Column::new("start_ns", "start"),
        Column::new("duration_ns", "waited"),
        Column::new("ready_ns", "ready"),
        Column::new("reason", "reason"),
        Column::for_programs("waker_tid"),
        Column::for_programs("waker_pid"),
        Column::new("waker", "woken by").hidden_if(!trace.schedule().has_wake_ups()),
        Column::new("slice", "slice").hidden_if(slices.is_empty()),
        Column::new("function", "function").hidden_if(!trace.stacks().any_event_has_one()),
    ];
    let cells = |wait: &Wait| {
        let [pid, process, tid, thread] = thread_cells(trace, wait.thread);
        let (waker_tid, waker_pid, waker) = match wait.waker {
            Waker::Thread(waker) => {
                let (waker, process) = (&trace[waker], &trace[trace[waker].process]);
                let name = match &process.name {
                    Some(name) if waker.name.as_ref() != Some(name) => format!("{} of {name}", waker.label()),
                    _ => waker.label(),
                };
                (Cell::Id(&waker.tid), Cell::Id(&process.pid), name.into())
            }
            Waker::Interrupt => (Cell::Null, Cell::Null, "(interrupt)".into()),
            Waker::Unknown => (Cell::Null, Cell::Null, Cell::Null),
        };
        let timeline = trace.timeline();
        [
            pid,
            process,
            tid,
            thread,
            wait.start.map(Cell::Time).into(),
            wait.duration().map(Cell::Duration).into(),
            wait.ready.map(Cell::Duration).into(),
            (wait.reason != ReasonId::NONE).then(|| &trace.schedule()[wait.reason]).into(),
            waker_tid,
            waker_pid,
            waker,
            wait.slice(slices).map(|id| &*timeline[timeline[id].name].text).into(),
            wait.function(trace).map(|function| &*function.name).into(),
        ]
    };
    output.print_list(
        &columns,
        waits.len(),
        || (),
        |(), piece, rows| {
            for wait in &waits[piece] {
                rows.push(&cells(wait));
            }
        },
    )
}
