//! The overview's lists by name: losses, errors, functions, regions, slices and events.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::{OverviewRequest, Row, Section, Subject, Unit};
use crate::analysis::contents;
use crate::analysis::scope::{Scope, ScopeError};
use crate::analysis::stacks::{CallTree, FunctionRow, StackRequest, Weight};
use crate::query::Query;
use crate::regions::{DefinitionId, RegionKind};
use crate::support::progress::Cancelled;
use crate::support::text::with_spaces_shown;
use crate::support::units;
use crate::trace::{EventSet, Kind, NameId, ProcessId, ProviderId, Track, WarningKind};

/// Nearly every ETL file has some events without a schema. Below this share they are no news.
const NOTABLE_UNDECODED_PERCENT: u64 = 10;
/// Critical, Error and Warning.
const PROBLEM_LEVELS: std::ops::RangeInclusive<u8> = 1..=3;

fn times(count: u64) -> String {
    format!("x{}", units::count(count))
}

impl OverviewRequest<'_> {
    /// They are of the whole trace, so a narrower scope has none.
    pub(super) fn losses(&self) -> Section {
        let (trace, mut items) = (self.trace, Vec::new());
        if *self.scope == Scope::default() {
            let (warnings, lost) = (trace.diagnostics().warnings(), trace.lost_events());
            if lost > 0 && warnings.iter().all(|warning| warning.count != lost) {
                items.push((lost, "lost by the recorder".to_owned()));
            }
            let others =
                warnings.into_iter().filter(|warning| warning.kind != WarningKind::UndecodedEvents.name());
            items.extend(others.map(|warning| (warning.count, warning.message)));
            let providers = contents::providers(trace);
            let undecoded: u64 = providers.iter().map(|it| it.undecoded).sum();
            let remedy = providers.iter().max_by_key(|it| it.undecoded).and_then(|it| it.remedy);
            let remedy = remedy.filter(|_| undecoded * 100 >= trace.len() as u64 * NOTABLE_UNDECODED_PERCENT);
            items.extend(remedy.map(|remedy| (undecoded, format!("not decoded: {remedy}"))));
        }
        let row = |count, text| Row::new(text, "", count, Subject::Warning);
        self.rank(("losses", "Missing or in doubt", Unit::Count), items, row)
    }

    /// Errors and warnings, the gravest first; and the commonest events.
    pub(super) fn event_names(&self, events: &EventSet) -> [Section; 2] {
        let trace = self.trace;
        let mut counts = vec![0; trace.catalog().kinds().len()];
        events.iter().for_each(|event| counts[trace.kind_of(event).index()] += 1);
        type Key<'a> = (Option<u8>, ProviderId, &'a str);
        let sum_by = |level_of: fn(&Kind) -> Option<Option<u8>>| {
            let mut sums: BTreeMap<Key<'_>, (u64, &Kind)> = BTreeMap::new();
            for (id, kind) in trace.catalog().kinds().filter(|(id, _)| counts[id.index()] > 0) {
                if let Some(level) = level_of(kind) {
                    sums.entry((level, kind.provider, kind.name())).or_insert((0, kind)).0 +=
                        counts[id.index()];
                }
            }
            sums.into_iter().map(|((level, ..), (count, kind))| (count, (level, kind))).collect::<Vec<_>>()
        };
        // `EventName Equals` takes a base name too, so alone it would let in other opcodes.
        let with_opcodes = trace.catalog().kinds().filter(|(_, kind)| kind.base_name() != kind.name());
        let base_names: HashSet<_> =
            with_opcodes.map(|(_, kind)| (kind.provider, kind.base_name())).collect();
        let row = |count, (level, kind): (Option<u8>, &Kind)| {
            let provider = &trace[kind.provider].name;
            let is_a_base_name = base_names.contains(&(kind.provider, kind.name()));
            let conditions = [
                Query::equals("ProviderName", provider),
                Query::equals("EventName", kind.name()),
                kind.opcode
                    .filter(|_| is_a_base_name)
                    .and_then(|it| Query::equals("Opcode", &it.to_string())),
                level.and(kind.level_name()).and_then(|name| Query::equals("Level", name)),
            ];
            let name =
                if kind.name().is_empty() { "(no name)".into() } else { with_spaces_shown(kind.name()) };
            let name = level
                .and(kind.level_name())
                .map_or_else(|| name.to_string(), |level| format!("{level}: {name}"));
            Row::new(name, provider, count, Subject::Events(Query::all(conditions)))
        };
        let mut problems = sum_by(|kind| kind.level.filter(|level| PROBLEM_LEVELS.contains(level)).map(Some));
        problems.sort_by_key(|&(count, (level, _))| (level, std::cmp::Reverse(count)));
        let problems = Section {
            count: problems.len(),
            rows: problems.into_iter().take(self.most_rows).map(|(count, item)| row(count, item)).collect(),
            key: "errors",
            title: "Errors and warnings".to_owned(),
            unit: Unit::Events,
        };
        let commonest = self.rank(("events", "Commonest events", Unit::Events), sum_by(|_| Some(None)), row);
        [problems, commonest.with_shares_of(events.len() as u64)]
    }

    pub(super) fn functions(&self, events: &EventSet) -> Result<Section, Cancelled> {
        let heading = ("functions", "Functions by their own samples", Unit::Samples);
        if !self.trace.stacks().has_samples(self.trace) {
            return Ok(self.rank(heading, Vec::new(), |_, row: Row| row));
        }
        let (extent, matches) = (&self.scope.extent, self.has_query().then_some(events));
        let request = StackRequest { weight: Weight::Samples, extent, matches, inlines: false };
        let tree = CallTree::build(self.trace, request, self.progress)?;
        let table = tree.function_table().into_iter().filter(|it| it.self_weight > 0);
        let row = |samples, it: FunctionRow| {
            let function = &tree.functions()[it.function];
            Row::new(
                &*function.name,
                function.module.as_deref().unwrap_or_default(),
                samples,
                Subject::Function,
            )
        };
        let section = self.rank(heading, table.map(|it| (it.self_weight, it)).collect(), row);
        Ok(section.with_shares_of(tree.root().total))
    }

    pub(super) fn region_names(&self) -> Section {
        let (trace, launches, extent) = (self.trace, self.launches, &self.scope.extent);
        let mut sums: BTreeMap<(ProcessId, DefinitionId), (u64, u64)> = BTreeMap::new();
        let is_of_processes = !self.has_query() && extent.threads.is_none();
        let processes = launches.all().iter().map(|launch| launch.process);
        for process in processes.filter(|&process| is_of_processes && extent.has_process(process)) {
            for region in
                launches.shown(process).filter(|it| launches.set[it.definition].kind == RegionKind::Phase)
            {
                if extent.spans_of(process).is_none_or(|spans| spans.contains(region.span.start)) {
                    let (sum, count) = sums.entry((process, region.definition)).or_default();
                    (*sum, *count) = (sum.saturating_add(region.span.duration() as u64), *count + 1);
                }
            }
        }
        let row = |sum, ((process, definition), count): ((ProcessId, DefinitionId), u64)| {
            let detail = format!("{} {}", trace[process].label(), times(count));
            Row::new(&launches.set[definition].name, detail, sum, Subject::Region(process))
        };
        let items = sums.into_iter().map(|(key, (sum, count))| (sum, (key, count))).collect();
        self.rank(("regions", "Regions by the sum of their times", Unit::Nanos), items, row)
    }

    /// Those of threads, and apart from them the async ones, which mostly wait and would outweigh them.
    pub(super) fn slice_names(&self) -> Result<[Section; 2], ScopeError> {
        let timeline = self.trace.timeline();
        // For each name, the sum of self times and the count: on threads, and async.
        let mut sums = vec![[(0_u64, 0); 2]; timeline.names().len()];
        for id in self.scope.slices(self.trace, self.regions, self.progress)?.rows {
            let slice = &timeline[id];
            if slice.end.is_some() {
                let is_async =
                    matches!(timeline.tracks()[timeline.track_of(slice).index()], Track::Named(..));
                let (sum, count) = &mut sums[slice.name.index()][usize::from(is_async)];
                (*sum, *count) = (sum.saturating_add(slice.self_ns as u64), *count + 1);
            }
        }
        let mut providers_of: HashMap<&str, usize> = HashMap::default();
        timeline.names().iter().for_each(|name| *providers_of.entry(&name.text).or_default() += 1);
        let row = |sum, (name, count): (NameId, u64)| {
            let name = &timeline[name];
            let is_shared = providers_of[&*name.text] > 1;
            let provider =
                if is_shared { format!("{} ", self.trace[name.provider].name) } else { String::new() };
            Row::new(&*name.text, provider + &times(count), sum, Subject::Slices(name.provider))
        };
        let section = |key, title, is_async: bool| {
            let named = sums.iter().map(|both| both[usize::from(is_async)]).enumerate();
            let items = named
                .filter(|&(_, (sum, _))| sum > 0)
                .map(|(at, (sum, count))| (sum, (NameId::new(at), count)));
            self.rank((key, title, Unit::Nanos), items.collect(), row)
        };
        Ok([
            section("slices", "Slices by the sum of their self times", false),
            section("async_slices", "Async slices by the sum of their self times", true),
        ])
    }
}
