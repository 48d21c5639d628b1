//! A launch as a text Gantt, for a pipe, a file or a chat message.

use std::io::{self, Write};

use super::bars::{Charset, Scale};
use crate::analysis::gantt::{Gantt, GanttRow};
use crate::analysis::launches::Launches;
use crate::analysis::shares;
use crate::support::progress::Progress;
use crate::support::{text, units};
use crate::trace::{ProcessId, Span, SpanSet, Trace};

const WIDTH: usize = 100;
const WIDEST_NAME: usize = 38;
/// The columns after the bar: start, duration and share.
const FIGURES: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Depth {
    Regions,
    /// Each phase's notable providers too, which needs every slice of the trace paired.
    Providers,
}

pub(crate) struct Report<'a> {
    pub(crate) file: &'a str,
    pub(crate) trace: &'a Trace,
    pub(crate) launches: &'a Launches,
    pub(crate) charset: Charset,
    pub(crate) depth: Depth,
}

struct Line {
    name: String,
    covered: SpanSet,
    is_marker: bool,
    figures: String,
}

impl Report<'_> {
    pub(crate) fn write(&self, processes: &[ProcessId], out: &mut dyn Write) -> io::Result<()> {
        let Some((&first, others)) = processes.split_first() else {
            let reason = format!("{}: {}", self.file, self.launches.why_none(self.trace, None));
            return writeln!(out, "{}", text::printable(&reason));
        };
        self.write_one(first, out)?;
        others.iter().try_for_each(|&process| writeln!(out).and_then(|()| self.write_one(process, out)))
    }

    fn write_one(&self, process: ProcessId, out: &mut dyn Write) -> io::Result<()> {
        let Self { trace, launches, charset, .. } = *self;
        let gantt = Gantt::of_regions_or_slices(trace, launches, process);
        let heading = format!("{}: {}", self.file, trace[process].label());
        writeln!(out, "{}", text::printable(&heading))?;
        if let Some(reason) = gantt.why_no_phase(trace, launches, process) {
            writeln!(out, "{}", text::printable(&reason))?;
        }
        let Some(whole) = gantt.whole_span() else { return Ok(()) };
        // Routine work may go on long after a launch, and must not squeeze it.
        let of_launch = gantt.rows.iter().filter(|row| !row.in_routine_group);
        let launch = of_launch.filter_map(|row| row.covered.hull()).reduce(Span::hull).unwrap_or(whole);

        let groups = gantt.rows.chunk_by(|a, b| a.group == b.group);
        let groups: Vec<(&GanttRow, Vec<Line>)> =
            groups.map(|rows| (&rows[0], rows.iter().flat_map(|row| self.lines(row)).collect())).collect();
        let names = groups.iter().flat_map(|(_, lines)| lines).map(|line| text::width(&line.name));
        let name_width = names.max().unwrap_or(0).min(WIDEST_NAME);
        let extent = |window: Span| {
            format!(
                "{} in all, from {} into the trace",
                units::duration(window.duration()),
                units::offset(window.start)
            )
        };
        writeln!(out, "{}", extent(launch))?;
        for (first, lines) in groups {
            let window = if first.in_routine_group { whole } else { launch };
            let scale = Scale { window, columns: WIDTH - name_width - FIGURES - 2 };
            let mut axis = String::new();
            for (column, label) in
                scale.ticks(window.start).iter().filter(|(at, label)| at + label.len() <= scale.columns)
            {
                axis = format!("{axis:column$}{label}");
            }
            let own_axis = if window == launch { String::new() } else { format!(": {}", extent(window)) };
            writeln!(out, "\n{}{own_axis}", text::printable(&first.group))?;
            let columns = scale.columns;
            writeln!(out, "{:name_width$}  {axis:columns$}{:>14}{:>12}", "", "start", "duration")?;
            for line in lines {
                let name = text::ellipsize(&line.name, name_width, charset.ellipsis());
                let mark = |cell| if line.is_marker && cell != ' ' { charset.marker() } else { cell };
                let bar: String = scale.bar(&line.covered, charset).into_iter().map(mark).collect();
                let padding = name_width - text::width(&name);
                writeln!(out, "{name}{:padding$}  {bar}{}", "", line.figures.trim_end())?;
            }
        }
        if gantt.rows.iter().any(|row| row.has_gap) {
            writeln!(out, "\n! Events were lost or damaged in this region, so its figures may be wrong.")?;
        }
        Ok(())
    }

    fn lines(&self, row: &GanttRow) -> Vec<Line> {
        let indent = "  ".repeat(row.depth);
        let figures = |start: &str, time, percent: f64| {
            format!("{start:>14}{:>12}{percent:>5.0}%", units::duration(time))
        };
        let start = units::offset(row.instances[0].start);
        let mut lines = vec![Line {
            name: format!("{indent}{}", text::printable(&row.title())),
            covered: row.covered.clone(),
            is_marker: row.is_marker,
            figures: if row.is_marker {
                format!("{start:>14}")
            } else {
                let caveat = row.caveat().map(|caveat| format!("  ({caveat})"));
                figures(&start, row.covered.total(), row.percent) + &caveat.unwrap_or_default()
            },
        }];
        if self.depth == Depth::Regions || row.is_marker {
            return lines;
        }
        let scope = row.window(self.launches);
        let all = shares::by_provider(self.trace, &scope, &Progress::default()).unwrap_or_default();
        let notable =
            all.iter().filter(|share| share.busy.total() > 0 && scope.is_notable(self.trace, share));
        let named = notable.map(|share| (share.title(self.trace, &scope), share.busy.clone()));
        for (name, covered) in
            named.chain([(scope.unexplained_title(self.trace), shares::unexplained(&scope, &all))])
        {
            let figures = figures("", covered.total(), scope.percent(covered.total()));
            let name = format!("{indent}  {}", text::printable(&name));
            lines.push(Line { name, covered, is_marker: false, figures });
        }
        lines
    }
}
