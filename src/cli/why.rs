//! `tracewalk why`.

use std::io;

use anyhow::Context as _;

use super::args::{ProcessChoice, TraceFiles};
use super::context::Context;
use super::messages;
use super::narrowing::Narrowing;
use super::output::{Cell, Column, Output};
use super::waits::{read_schedule, thread_cells};
use crate::analysis::critical_path::{CriticalPath, Subject};
use crate::trace::Trace;

/// Say why a launch, a region or a slice took so long: its critical path across threads
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk why launch.etl                      the launch; with none, the longest slice\n  \
    tracewalk why launch.etl --region XAML --steps\n  \
    tracewalk why launch.etl --thread 'UI thread' --from 1.2s --to 1.5s")]
pub(super) struct Why {
    #[command(flatten)]
    trace: TraceFiles,
    #[command(flatten)]
    choice: ProcessChoice,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Print each step in time order, instead of totals
    #[arg(long)]
    steps: bool,
}

impl Why {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let finder = self.narrowing.check(context, self.choice.process.as_deref(), None)?;
        context.with_trace(&self.trace.files, |trace| {
            let launches = || context.launches(trace);
            read_schedule(trace);
            let subject = Subject::choose(trace, &finder.find(trace)?, self.narrowing.name(), launches)?;
            let subject = subject.context("there is no thread to follow in that time")?;
            let path = messages::while_busy("following the path", || CriticalPath::new(trace, subject));
            self.print(trace, &path, context.output)?;
            path.caveats(trace).iter().for_each(messages::warn);
            Ok(())
        })
    }

    fn print(&self, trace: &Trace, path: &CriticalPath, output: Output) -> io::Result<()> {
        let shares = || path.shares.iter();
        let columns = [
            Column::new("start_ns", "start"),
            Column::for_programs("pid"),
            Column::new("process", "process"),
            Column::new("tid", "tid"),
            Column::new("thread", "thread").hidden_if(shares().all(|it| trace[it.thread].name.is_none())),
            Column::new("state", "state"),
            Column::new("duration_ns", "duration"),
            Column::new("percent", "share"),
            Column::new("activity", "activity"),
            Column::new("reason", "reason")
                .hidden_if(shares().all(|it| it.slice.and(it.state.reason(trace)).is_none())),
        ];
        let first = usize::from(!self.steps);
        output.print_line(&path.sentence(trace))?;
        output.print_line("")?;
        output.print_list(
            &columns[first..],
            if self.steps { path.steps.len() } else { path.shares.len() },
            || (),
            |(), piece, rows| {
                for at in piece {
                    let share = if self.steps { path.steps[at].share(trace) } else { path.shares[at] };
                    let [pid, process, tid, thread] = thread_cells(trace, share.thread);
                    // Outside a slice the reason is the activity, and people need not read it twice.
                    let is_repeat = share.slice.is_none() && output.format.is_for_people();
                    let cells = [
                        Cell::Time(share.start),
                        pid,
                        process,
                        tid,
                        thread,
                        share.state.name().into(),
                        Cell::Duration(share.duration),
                        Cell::Percent(path.percent(share.duration)),
                        share.activity(trace).into(),
                        if is_repeat { Cell::Null } else { share.state.reason(trace).into() },
                    ];
                    rows.push(&cells[first..]);
                }
            },
        )
    }
}
