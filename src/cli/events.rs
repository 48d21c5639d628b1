//! `tracewalk events`.

use std::io::{self, Write};

use foldhash::HashMap;

use super::args::{Selection, TraceFiles};
use super::context::Context;
use super::messages;
use super::narrowing::Narrowing;
use super::output::{Cell, Column, Output};
use crate::analysis::event_groups::{self, EventGroup, EventGrouping};
use crate::analysis::extract::Extract;
use crate::query::{FieldName, Number};
use crate::trace::{EventSet, Fields, Trace, Value};

/// Neighbouring events often have one stack, so each worker keeps the text of this many.
const STACKS_KEPT: usize = 64;

const COLUMNS: &[Column] = &[
    Column::new("time_ns", "time"),
    Column::new("pid", "pid"),
    Column::new("tid", "tid"),
    Column::new("process", "process"),
    Column::new("provider", "provider"),
    Column::for_programs("provider_guid"),
    Column::new("event", "event"),
    Column::for_programs("base_name"),
    Column::for_programs("id"),
    Column::for_programs("level"),
    Column::for_programs("opcode"),
    Column::new("fields", "payload"),
    Column::for_programs("stack"),
    Column::spread("context"),
    Column::for_programs("functions"),
];

/// List events in time order, with their payloads, or count them in groups
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk events launch.etl -q 'Level <= Warning' --format jsonl\n  \
    tracewalk events launch.etl -q 'Region Equals XAML And Duration > 2ms' --count\n  \
    tracewalk events app.etl -q 'EventName Contains AllocationTick' --group-by TypeName --sum AllocationAmount")]
pub(super) struct Events {
    #[command(flatten)]
    trace: TraceFiles,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    narrowing: Narrowing,
    /// Print only how many there are
    #[arg(long)]
    count: bool,
    /// Count by these query fields or payload fields, a row per group (repeatable)
    #[arg(long, value_name = "FIELD", num_args = 1.., conflicts_with = "count")]
    group_by: Vec<FieldName>,
    /// Add up this field in each group, with its least and greatest value
    #[arg(long, value_name = "FIELD", conflicts_with = "count")]
    sum: Option<FieldName>,
    /// Group by this pattern's first capture in the last --group-by field [default field: EventName]
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, conflicts_with = "count")]
    extract: Option<Extract>,
}

impl Events {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let mut grouping =
            EventGrouping { by: self.group_by.clone(), extract: self.extract.clone(), sum: self.sum.clone() };
        if grouping.by.is_empty() && grouping.extract.is_some() {
            grouping.by.push(FieldName::event_name());
        }
        let selector = self.selection.check_with(context, &self.narrowing)?;
        let selector = selector.with_regions_if(grouping.uses_regions())?;
        context.with_trace(&self.trace.files, |trace| {
            let selected = selector.apply(trace)?;
            let events = selected.events()?;
            if grouping != EventGrouping::default() {
                let groups = messages::with_progress(|progress| {
                    event_groups::group(trace, &events, &grouping, &selected.regions, progress)
                })?;
                groups.caveats.iter().for_each(messages::warn);
                return Ok(print_groups(&groups.rows, &grouping, context.output)?);
            }
            if self.count {
                return Ok(writeln!(io::stdout(), "{}", events.len().min(context.output.order.limit()))?);
            }
            Ok(print(trace, &events, context.output)?)
        })
    }
}

fn print(trace: &Trace, events: &EventSet, output: Output) -> io::Result<()> {
    let guids: Vec<Option<String>> =
        trace.catalog().providers().map(|(_, it)| Some(it.guid?.to_string())).collect();
    let new_state = || (trace.decoder(), Fields::default(), Fields::default(), HashMap::default());
    output.print_list(COLUMNS, events.len(), new_state, |(decoder, fields, context, spelled), piece, rows| {
        let [needs_fields, needs_stack, needs_context, needs_functions] =
            ["fields", "stack", "context", "functions"].map(|key| rows.needs(key));
        let first = events.nth(piece.start).map_or(0, |event| event.index());
        for event in events.iter_in(first..trace.len()).take(piece.len()) {
            let (kind, thread) = (&trace[trace.kind_of(event)], &trace[trace.thread_of(event)]);
            let process = &trace[thread.process];
            fields.clear();
            context.clear();
            if needs_fields {
                decoder.fields(event, fields);
            }
            if needs_context {
                decoder.context(event, context);
            }
            if spelled.len() > STACKS_KEPT {
                spelled.clear();
            }
            let id = (needs_stack || needs_functions).then(|| trace.stacks().of_event(event)).flatten();
            let (stack, functions) = &*spelled.entry(id).or_insert_with(|| {
                let frames = || id.into_iter().flat_map(|_| trace.stacks().walk(id));
                let stack = frames().map(|frame| trace.stacks().location(frame));
                let named = frames().filter(|_| needs_functions);
                let functions = named.map(|frame| trace.frame_names().of_frame(frame).name.to_string());
                (stack.collect::<Vec<_>>(), functions.collect::<Vec<_>>())
            });
            rows.push(&[
                Cell::Time(trace.time(event)),
                Cell::Id(&process.pid),
                Cell::Id(&thread.tid),
                process.name.as_deref().into(),
                trace[kind.provider].name.as_str().into(),
                guids[kind.provider.index()].as_deref().into(),
                kind.name().into(),
                kind.base_name().into(),
                kind.id.map(Cell::Number).into(),
                kind.level.map(|level| Cell::Number(level.into())).into(),
                kind.opcode.map(|opcode| Cell::Number(opcode.into())).into(),
                Cell::Fields(fields),
                if stack.is_empty() { Cell::Null } else { Cell::Texts(stack) },
                Cell::Spread(context),
                if functions.is_empty() { Cell::Null } else { Cell::Texts(functions) },
            ]);
        }
    })
}

fn print_groups(groups: &[EventGroup], grouping: &EventGrouping, output: Output) -> io::Result<()> {
    let titles: Vec<String> = grouping.by.iter().map(FieldName::to_string).collect();
    let sum_title = grouping.sum.as_ref().map(|field| format!("sum of {field}"));
    // People get the figures first, since a value can be as long as a path.
    let mut columns = vec![Column::for_programs("group"), Column::new("count", "count")];
    if let Some(title) = &sum_title {
        columns.extend([Column::new("sum", title), Column::new("min", "min"), Column::new("max", "max")]);
    }
    columns.extend(titles.iter().map(|title| Column::for_people(title)));
    output.print_list(
        &columns,
        groups.len(),
        || (),
        |(), piece, rows| {
            for group in &groups[piece] {
                let mut cells = vec![Cell::Value(group.list()), Cell::Count(group.count)];
                if let Some(field) = &grouping.sum {
                    let figures = group.sum.map(|sum| [sum.total, sum.min, sum.max].map(Number::to_value));
                    cells.extend(figures.unwrap_or([Value::Null; 3]).map(|figure| match figure {
                        Value::Int(count @ 0..) if !field.is_nanoseconds() => Cell::Count(count as u64),
                        figure => cell_of(field, figure),
                    }));
                }
                cells.extend(
                    grouping.by.iter().zip(group.values()).map(|(field, value)| cell_of(field, value)),
                );
                rows.push(&cells);
            }
        },
    )
}

fn cell_of<'a>(field: &FieldName, value: Value<'a>) -> Cell<'a> {
    match value {
        Value::Null => Cell::Null,
        Value::Int(nanos) if field.is_nanoseconds() => Cell::Duration(nanos),
        value => Cell::Value(value),
    }
}
