//! `tracewalk stacks`.

use std::io;

use anyhow::ensure;
use clap::ValueEnum;

use super::args::{Selection, TraceFiles};
use super::context::Context;
use super::messages;
use super::narrowing::Narrowing;
use super::output::{Cell, Column, Output};
use super::selection::scope_error;
use crate::analysis::stacks::{CallTree, FunctionRow, Relation, StackRequest, Weight};
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{EventSet, Nanos, Trace};

/// Stands in for an empty folded stack, which a flame graph could not draw.
const NO_STACK: &str = "(no stack)";

/// List functions by self and total, one's callers and callees, or folded stacks for a flame graph
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  \
    tracewalk stacks launch.etl --region 'Native Bring-up' --limit 20\n  \
    tracewalk stacks app.cpuprofile --function render\n  \
    tracewalk stacks launch.etl -q 'EventName Contains AllocationTick' --folded > allocations.folded")]
pub(super) struct Stacks {
    #[command(flatten)]
    trace: TraceFiles,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    narrowing: Narrowing,
    /// What to weigh stacks by [default: samples; events if the query matches no sample; slices if there
    /// are no call stacks]
    #[arg(long, value_enum, value_name = "WHAT")]
    of: Option<Of>,
    /// One line per stack, as flamegraph.pl and speedscope read it
    #[arg(long, conflicts_with = "function")]
    folded: bool,
    /// The callers and callees of this function: its name, or a part that no other name has
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    /// Show inlined functions as frames of their own, where a PDB lists them
    #[arg(long)]
    inlines: bool,
}

#[derive(Clone, Copy, ValueEnum)]
enum Of {
    Samples,
    Slices,
    Events,
}

impl Stacks {
    pub(super) fn run(&self, context: &Context) -> anyhow::Result<()> {
        let selector = self.selection.check_with(context, &self.narrowing)?;
        context.with_trace(&self.trace.files, |trace| {
            let selected = selector.apply(trace)?;
            let find = |weight: Weight| {
                let (query, regions) = (&selected.scope.query, &selected.regions);
                messages::with_progress(|progress| weight.matches(trace, query, regions, progress))
                    .map_err(|error| scope_error(&self.selection, error))
            };
            let mut found = if matches!(self.of, Some(Of::Slices)) { None } else { find(Weight::Events)? };
            let weight = self.weight(trace, found.as_ref().map(|it| &it.rows))?;
            if weight == Weight::Slices {
                found = find(weight)?;
            }
            found.iter().flat_map(|it| &it.notes).for_each(messages::warn);
            let (extent, matches) = (&selected.scope.extent, found.as_ref().map(|it| &it.rows));
            let request = StackRequest { weight, extent, matches, inlines: self.inlines };
            let tree = messages::with_progress(|progress| CallTree::build(trace, request, progress))?;
            warn_of_gaps(trace, request, &tree);
            match &self.function {
                Some(name) => print_related(&tree, &tree.find(name)?, context.output)?,
                None if self.folded => print_folded(&tree, context.output)?,
                None => print_functions(&tree, context.output)?,
            }
            Ok(())
        })
    }

    fn weight(&self, trace: &Trace, matches: Option<&EventSet>) -> anyhow::Result<Weight> {
        let stacks = || messages::while_busy("reading stacks", || trace.stacks());
        let weight = match self.of {
            Some(Of::Slices) => return Ok(Weight::Slices),
            Some(Of::Samples) => Weight::Samples,
            Some(Of::Events) => Weight::Events,
            None if stacks().stacks().len() == 0 => {
                let lack = trace.lack_of("call stacks");
                ensure!(!trace.timeline().slices().is_empty(), lack);
                messages::warn(format_args!("{lack}. These are its slices, by self time"));
                return Ok(Weight::Slices);
            }
            None => Weight::best(trace, matches),
        };
        match weight {
            Weight::Samples => ensure!(stacks().has_samples(trace), trace.lack_of("CPU samples")),
            Weight::Events => ensure!(stacks().any_event_has_one(), trace.lack_of("events with call stacks")),
            Weight::Slices => {}
        }
        Ok(weight)
    }
}

fn warn_of_gaps(trace: &Trace, request: StackRequest<'_>, tree: &CallTree) {
    let noun = match request.weight {
        Weight::Samples => "sample",
        Weight::Slices => "slice",
        Weight::Events => "event",
    };
    let root = tree.root();
    if root.total == 0 {
        messages::warn(format_args!("there is no {noun} in that scope"));
    } else if root.self_weight > 0 && request.weight == Weight::Events && request.matches.is_some() {
        let (without, all) = (units::count(root.self_weight), counted(root.total, noun));
        messages::warn(format_args!("no stack was recorded for {without} of {all}"));
    }
    let has_others = || trace.stacks().other_samples(trace.span()).iter().any(|it| it.event.is_none());
    if request.matches.is_some() && request.weight != Weight::Slices && has_others() {
        messages::warn(
            "a query can't match samples that are not events; narrow them with --thread, --from and --to",
        );
    }
}

fn amount(tree: &CallTree, weight: u64) -> Cell<'static> {
    match tree.weight {
        Weight::Slices => Cell::Duration(weight.try_into().unwrap_or(Nanos::MAX)),
        Weight::Samples | Weight::Events => Cell::Count(weight),
    }
}

// The name comes last, since it can be of any length.
const COLUMNS: &[Column] = &[
    Column::new("relation", "relation"),
    Column::for_programs("function"),
    Column::for_programs("module"),
    Column::new("self", "self"),
    Column::for_people("share"),
    Column::new("total", "total"),
    Column::for_people("share"),
    Column::for_programs("unit"),
    Column::for_people("module"),
    Column::for_people("function"),
];

/// All of `COLUMNS` but the first.
fn cells<'a>(tree: &'a CallTree, row: &FunctionRow) -> [Cell<'a>; 9] {
    let function = &tree.functions()[row.function];
    let share = |weight: u64| Cell::Percent(weight as f64 * 100.0 / tree.root().total as f64);
    [
        Cell::Name(&function.name),
        function.module.as_deref().into(),
        amount(tree, row.self_weight),
        share(row.self_weight),
        amount(tree, row.total),
        share(row.total),
        tree.weight.unit().into(),
        function.module.as_deref().into(),
        Cell::Name(&function.name),
    ]
}

fn print_functions(tree: &CallTree, output: Output) -> io::Result<()> {
    let table = tree.function_table();
    output.print_line(&tree.weight.describe(tree.root().total))?;
    output.print(&COLUMNS[1..], |rows| {
        for row in &table {
            rows.push(&cells(tree, row));
        }
    })
}

fn print_related(tree: &CallTree, chosen: &[usize], output: Output) -> io::Result<()> {
    for row in tree.function_table().iter().filter(|row| chosen.contains(&row.function)) {
        let (own, total) = (tree.weight.describe(row.self_weight), tree.weight.describe(row.total));
        output.print_line(&format!("{}: self {own}, total {total}", tree.functions()[row.function]))?;
    }
    let sides = [("caller", Relation::Caller), ("callee", Relation::Callee)];
    let sides = sides.map(|(name, relation)| (name, tree.related(chosen, relation)));
    output.print(COLUMNS, |rows| {
        for (name, related) in &sides {
            for row in related {
                rows.push(&[Cell::from(*name)].into_iter().chain(cells(tree, row)).collect::<Vec<_>>());
            }
        }
    })
}

fn print_folded(tree: &CallTree, output: Output) -> io::Result<()> {
    const COLUMNS: &[Column] =
        &[Column::for_programs("stack"), Column::for_programs("self"), Column::for_people("folded stack")];
    let ends = tree.folded();
    output.without_heading().print_list(
        COLUMNS,
        ends.len(),
        || (),
        |(), piece, rows| {
            for &node in &ends[piece] {
                let names: Vec<String> =
                    tree.path(node).iter().map(|function| function.name.to_string()).collect();
                let weight = tree.nodes()[node].self_weight;
                let line = output.format.is_for_people().then(|| fold(&names, weight));
                rows.push(&[Cell::Texts(&names), Cell::Count(weight), line.into()]);
            }
        },
    )
}

fn fold(names: &[String], weight: u64) -> String {
    let frames: Vec<String> = names.iter().map(|name| printable(name).replace(';', ":")).collect();
    format!("{} {weight}", if frames.is_empty() { NO_STACK.to_owned() } else { frames.join(";") })
}
