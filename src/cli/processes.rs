//! `tracewalk processes`.

use super::args::TraceFiles;
use super::context::Context;
use super::output::{Cell, Column};
use crate::analysis::contents;
use crate::trace::OsId;

/// List the processes of a trace; a reused pid has a row for each process
#[derive(clap::Args)]
#[command(after_help = "Example:\n  tracewalk processes launch.etl --format csv")]
pub(super) struct Processes {
    #[command(flatten)]
    trace: TraceFiles,
}

impl Processes {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        context.with_trace(&self.trace.files, |trace| {
            let mut processes: Vec<_> = contents::processes(trace).collect();
            processes.sort_by_key(|&(_, process)| (process.start, &process.pid));
            let columns = [
                Column::new("pid", "pid"),
                Column::for_programs("name"),
                Column::for_people("name"),
                Column::new("start_ns", "start"),
                Column::new("end_ns", "end"),
                Column::new("events", "events"),
                Column::for_programs("label"),
                Column::new("parent_pid", "parent")
                    .hidden_if(processes.iter().all(|(_, it)| it.parent == OsId::Unknown)),
                Column::for_programs("package"),
                Column::new("command_line", "command line")
                    .hidden_if(processes.iter().all(|(_, it)| it.command_line.is_none())),
            ];
            Ok(context.output.print(&columns, |rows| {
                for &(id, process) in &processes {
                    rows.push(&[
                        Cell::Id(&process.pid),
                        process.name.as_deref().into(),
                        process.name.as_ref().map(|_| process.title()).into(),
                        process.start.map(Cell::Time).into(),
                        process.end.map(Cell::Time).into(),
                        Cell::Count(trace.events_of_process(id)),
                        process.label().into(),
                        Cell::Id(&process.parent),
                        process.package.as_deref().into(),
                        process.command_line.as_deref().into(),
                    ]);
                }
            })?)
        })
    }
}
