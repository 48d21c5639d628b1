//! The summary's rows, columns and order.

use std::cmp::Reverse;

use crate::analysis::summary::{self, SliceGrouping, SliceStats, Summed};
use crate::support::progress::{Cancelled, Progress};
use crate::support::text;
use crate::trace::{Nanos, ProcessId, Trace};
use crate::tui::state::TabScope;

/// The name column is sized for this many of the costliest rows.
const MEASURED_ROWS: usize = 100;

/// A column of figures.
pub(super) struct Figure {
    pub(super) caption: &'static str,
    /// Its key in the output of `slices --summary`.
    pub(super) key: &'static str,
    pub(super) value: fn(&SliceStats) -> Nanos,
}

/// Slices of one name can overlap or nest, so the second is called a sum, and not a time.
pub(super) const FIGURES: [Figure; 7] = [
    Figure { caption: "count", key: "count", value: |row| row.count as Nanos },
    Figure { caption: "sum", key: "total_ns", value: |row| row.total },
    Figure { caption: "self", key: "self_ns", value: |row| row.self_total },
    Figure { caption: "min", key: "min_ns", value: |row| row.min },
    Figure { caption: "mean", key: "mean_ns", value: |row| row.mean },
    Figure { caption: "p95", key: "p95_ns", value: |row| row.p95 },
    Figure { caption: "max", key: "max_ns", value: |row| row.max },
];

pub(super) struct Table {
    pub(super) rows: Vec<SliceStats>,
    /// For each row, the process that all its slices are of, if there is just one.
    pub(super) processes: Vec<Option<ProcessId>>,
    /// Slices that never end have no duration, and so are in no row.
    pub(super) unfinished: usize,
    pub(super) name_width: usize,
}

impl Table {
    pub(super) fn new(
        scope: &TabScope,
        grouping: &SliceGrouping,
        progress: &Progress,
    ) -> Result<Self, Cancelled> {
        let (trace, timeline) = (&scope.trace, scope.trace.timeline());
        let slices = scope.slices(progress)?;
        let unfinished = slices.iter().filter(|&&id| timeline[id].end.is_none()).count();
        let mut rows = summary::summarize_by(trace, Summed::Listed(&slices), grouping, &[], progress)?;
        if grouping.by.is_none() {
            // A capture from a name is the row's title already.
            rows.iter_mut().for_each(|row| row.group = row.group.take().map(|_| String::new()));
        }
        let sole_process = |row: &SliceStats| {
            let mut processes = row.slices.iter().map(|&id| trace.process_of(timeline[id].begin));
            processes.next().filter(|&first| processes.all(|process| process == first))
        };
        let name_width =
            rows.iter().take(MEASURED_ROWS).map(|row| text::width(&title(trace, row))).max().unwrap_or(0);
        Ok(Self { processes: rows.iter().map(sole_process).collect(), rows, unfinished, name_width })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Order {
    /// An index into `FIGURES`; `None` sorts by name.
    pub(super) figure: Option<usize>,
    pub(super) is_reversed: bool,
}

impl Default for Order {
    fn default() -> Self {
        Self { figure: Some(1), is_reversed: false }
    }
}

pub(super) fn sorted(trace: &Trace, stats: &[SliceStats], order: Order) -> Vec<usize> {
    let mut rows: Vec<usize> = (0..stats.len()).collect();
    match order.figure {
        Some(figure) => rows.sort_by_key(|&at| Reverse((FIGURES[figure].value)(&stats[at]))),
        None => rows.sort_by_key(|&at| stats[at].title(trace.timeline())),
    }
    if order.is_reversed {
        rows.reverse();
    }
    rows
}

pub(super) fn title(trace: &Trace, row: &SliceStats) -> String {
    let name = text::with_spaces_shown(row.title(trace.timeline()));
    row.group
        .as_ref()
        .filter(|group| !group.is_empty())
        .map_or_else(|| name.to_string(), |group| format!("{name}  {group}"))
}
