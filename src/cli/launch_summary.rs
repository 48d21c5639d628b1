//! `tracewalk launch --summary`: statistics of each region's instances, over all files and processes.

use std::io;

use super::output::{Cell, Column, Output};
use crate::analysis::durations::{self, InstanceStats};
use crate::regions::{Region, RegionSet};
use crate::trace::Process;

#[derive(clap::Args)]
pub(super) struct LaunchSummary {
    /// One row per region, with the count, sum and percentiles of its instances
    #[arg(long, conflicts_with = "explain")]
    pub(super) summary: bool,
    /// Split each region of the summary by this
    #[arg(long, value_enum, value_name = "KEY", ignore_case = true, requires = "summary")]
    group_by: Option<Split>,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Split {
    /// The instance's own name, such as a method or a file that was read
    Label,
    Process,
    /// The trace
    File,
}

pub(super) struct Instance<'a> {
    pub(super) file: &'a str,
    pub(super) process: &'a Process,
    pub(super) region: &'a Region,
    pub(super) has_gap: bool,
}

impl LaunchSummary {
    pub(super) fn print(
        &self,
        instances: &[Instance<'_>],
        set: &RegionSet,
        output: Output,
    ) -> io::Result<()> {
        let key = |instance: &Instance<'_>| {
            let group = self.group_by.and_then(|split| match split {
                Split::Label => instance.region.label.clone(),
                Split::Process => Some(instance.process.label()),
                Split::File => Some(instance.file.to_owned()),
            });
            (instance.region.definition, group)
        };
        let stats = durations::by_key(instances.iter().map(|it| (key(it), it.region.span.duration())));
        if stats.is_empty() && output.format.is_for_people() {
            return Ok(());
        }
        let columns = [
            Column::for_programs("file"),
            Column::new("pid", "pid"),
            Column::new("process", "process"),
            Column::new("name", "region"),
            Column::for_programs("kind"),
            Column::new("count", "count"),
            Column::new("total_ns", "sum"),
            Column::new("min_ns", "min"),
            Column::new("mean_ns", "mean"),
            Column::new("p50_ns", "p50"),
            Column::new("p95_ns", "p95"),
            Column::new("max_ns", "max"),
            Column::new("overlaps_lost_data", "lost data").hidden_if(instances.iter().all(|it| !it.has_gap)),
            Column::new("group", "group").hidden_if(self.group_by.is_none()),
        ];
        output.print(&columns, |rows| {
            for InstanceStats { key: (definition, group), members, durations: it } in &stats {
                let (first, members) = (&instances[members[0]], members.iter().map(|&at| &instances[at]));
                let shared = |is_same: fn(&Instance<'_>, &Instance<'_>) -> bool| {
                    members.clone().all(|other| is_same(first, other)).then_some(first)
                };
                let mut cells = vec![
                    shared(|a, b| a.file == b.file).map(|it| it.file).into(),
                    shared(|a, b| a.process.pid == b.process.pid).map(|it| Cell::Id(&it.process.pid)).into(),
                    shared(|a, b| a.process.name == b.process.name)
                        .and_then(|it| it.process.name.as_deref())
                        .into(),
                    Cell::Name(&set[*definition].name),
                    set[*definition].kind.as_str().into(),
                    Cell::Count(members.len() as u64),
                ];
                cells.extend([it.total, it.min, it.mean, it.p50, it.p95, it.max].map(Cell::Duration));
                cells.push(Cell::Bool(members.clone().any(|it| it.has_gap)));
                cells.push(group.as_deref().map(Cell::Name).into());
                rows.push(&cells);
            }
        })
    }
}
