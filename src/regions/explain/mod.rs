//! Says why each region is where it is, or why it is not there and what to do about that.

mod endpoint;
mod missing;
#[cfg(test)]
mod tests;

use std::cell::OnceCell;
use std::collections::BTreeSet;

use super::definition::Side;
use super::detect::{Caveat, Detection, EventsByProcess, LAUNCH_FRAMES};
use super::{DefinitionId, Mode, ProviderRef, Region, RegionSet, presence};
use crate::support::progress::{Cancelled, Progress};
use crate::support::units::{counted, offset};
use crate::trace::{EventId, KindId, ProcessId, Span, SpanSet, Trace};

const AVOID_LOSS: &str = "Record again with fewer providers or larger buffers.";

#[derive(Clone, Debug)]
pub(crate) struct Explanation {
    pub(crate) definition: DefinitionId,
    /// `None` if the process has no instance of it.
    pub(crate) region: Option<Region>,
    pub(crate) reason: String,
    pub(crate) remedy: Option<String>,
}

/// A reason and its remedy.
struct Finding(String, Option<String>);

impl Finding {
    fn new(reason: String, remedy: impl Into<String>) -> Self {
        Self(reason, Some(remedy.into()))
    }
}

/// For each process and its regions: one explanation for each region, and then one for each
/// definition that is not among them.
pub(crate) fn explain<'a>(
    trace: &Trace,
    set: &RegionSet,
    mode: Mode,
    launches: impl IntoIterator<Item = (ProcessId, &'a [Region])>,
    progress: &Progress,
) -> Result<Vec<Vec<Explanation>>, Cancelled> {
    let detection = &Detection::run(trace, set, mode, progress)?;
    let mut explainer = Explainer {
        detection,
        trace,
        set,
        process: ProcessId::new(0),
        kinds: kinds_by_provider(trace),
        shown_files: presence::shown_files(trace, set, mode),
        gaps: trace.gaps(),
        attribution: set.definitions().map(|_| Default::default()).collect(),
    };
    let explain = |(process, found)| {
        explainer.process = process;
        progress.check().map(|()| explainer.all(found))
    };
    launches.into_iter().map(explain).collect()
}

/// One sentence on why a process, or the whole trace, has no region at all. `shown` says which files
/// are meant for the trace.
pub(crate) fn why_none(trace: &Trace, set: &RegionSet, shown: &[bool], process: Option<ProcessId>) -> String {
    let definitions = set.definitions().filter(|(_, it)| shown[it.file]);
    let needed: BTreeSet<&ProviderRef> = definitions.flat_map(|(_, it)| it.bounding_providers()).collect();
    let kinds = kinds_by_provider(trace);
    let present = needed.iter().filter(|provider| kinds.contains_key(provider)).count();
    let needs_etw = needed.iter().all(|provider| matches!(provider, ProviderRef::Guid(_)));
    let has_etw = kinds.keys().any(|provider| matches!(provider, ProviderRef::Guid(_)));
    let whose = process.map_or_else(|| "any process".to_owned(), |process| trace[process].label());
    let none_built_in = "the trace has none of the events that the built-in regions need";
    match present {
        _ if set.definitions().len() == 0 => "the region files define no region".to_owned(),
        _ if trace.len() == 0 => "the trace has no events".to_owned(),
        0 if needed.is_empty() && presence::has_packaged_launch(trace) => {
            format!("{none_built_in}; to see a WinUI launch, record with {}", capture_commands(set))
        }
        0 if needed.is_empty() => format!("{none_built_in}; define your own with --regions"),
        0 if needs_etw && !has_etw => {
            "the regions in use are for Windows (ETW) events, and this trace has none; define your own with --regions".to_owned()
        }
        0 if needs_etw => format!("the trace has none of the providers that the regions need; record with {}", capture_commands(set)),
        0 => "the trace has none of the providers or categories that the regions need".to_owned(),
        _ => format!(
            "the trace has {present} of the {} that the regions need, but no events that bound a region of {whose}; \
             `launch --explain` says why for each",
            counted(needed.len() as u64, "provider")
        ),
    }
}

/// How to record the providers of `set` on Windows.
fn capture_commands(set: &RegionSet) -> String {
    let paths = set.files().iter().filter_map(|file| file.path.as_ref());
    let quoted = |path: String| if path.contains(' ') { format!("\"{path}\"") } else { path };
    let options: String =
        paths.map(|path| format!(" --regions {}", quoted(path.display().to_string()))).collect();
    format!("`tracewalk profile{options} > launch.wprp`, then `wpr -start launch.wprp!Launch -filemode`")
}

type KindsByProvider = foldhash::HashMap<ProviderRef, Vec<KindId>>;

/// The kinds that have events, under every name of their provider.
fn kinds_by_provider(trace: &Trace) -> KindsByProvider {
    let mut of_provider = vec![Vec::new(); trace.catalog().providers().len()];
    for (id, kind) in trace.catalog().kinds().filter(|&(id, _)| trace.events_of_kind(id) > 0) {
        of_provider[kind.provider.index()].push(id);
    }
    let mut kinds = KindsByProvider::default();
    for ((_, provider), own) in
        trace.catalog().providers().zip(of_provider).filter(|(_, own)| !own.is_empty())
    {
        ProviderRef::all_for(provider).for_each(|name| kinds.entry(name).or_default().extend(&own));
        for (class, &kind) in own.iter().filter_map(|kind| Some((trace[*kind].class?, kind))) {
            kinds.entry(ProviderRef::Guid(class)).or_default().push(kind);
        }
    }
    kinds
}

struct Explainer<'a> {
    detection: &'a Detection<'a>,
    trace: &'a Trace,
    set: &'a RegionSet,
    process: ProcessId,
    kinds: KindsByProvider,
    shown_files: Vec<bool>,
    gaps: &'a SpanSet,
    /// For each definition and side; all processes share them.
    attribution: Vec<[OnceCell<EventsByProcess<'a>>; 2]>,
}

impl Explainer<'_> {
    fn all(&self, found: &[Region]) -> Vec<Explanation> {
        let mut is_found = vec![false; self.set.definitions().len()];
        let mut explanations = Vec::new();
        for region in found {
            let (definition, region) = (region.definition, region.clone());
            let is_first = !std::mem::replace(&mut is_found[definition.index()], true);
            let Finding(reason, remedy) = self.found(&region, is_first);
            explanations.push(Explanation { definition, region: Some(region), reason, remedy });
        }
        // Built-in regions of one name are fallbacks for one another.
        let name = |id: DefinitionId| (self.set[id].file, &self.set[id].name);
        let mut said: BTreeSet<_> = found.iter().map(|region| name(region.definition)).collect();
        for (definition, _) in self.set.definitions().filter(|(id, _)| !is_found[id.index()]) {
            if self.set.is_built_in(definition) && !said.insert(name(definition)) {
                continue;
            }
            let Finding(reason, remedy) = self.missing(definition);
            explanations.push(Explanation { definition, region: None, reason, remedy });
        }
        explanations
    }

    /// What concerns all instances is said with the first.
    fn found(&self, region: &Region, is_first: bool) -> Finding {
        let definition = &self.set[region.definition];
        let mut sentences = vec![match (region.start_event, region.end_event) {
            (Some(start), Some(end)) if start == end => format!("Given whole by {}.", self.event(start)),
            (Some(start), Some(end)) => format!("From {} to {}.", self.event(start), self.event(end)),
            (Some(start), None) if definition.stop.is_none() => format!("Marked by {}.", self.event(start)),
            (Some(start), None) if region.caveat == Some(Caveat::EndsAtLastEvent) => {
                format!("From {} to the last event of the process.", self.event(start))
            }
            _ if definition.is_container() => "It spans the regions inside it.".to_owned(),
            _ => "It is bounded by other regions.".to_owned(),
        }];
        let mut remedy = None;
        match region.caveat {
            Some(Caveat::FewFrames(frames)) => {
                let frames = counted(frames.into(), "frame");
                sentences.push(format!("It has {frames}, fewer than {LAUNCH_FRAMES}, so the last was used."));
                remedy =
                    Some(format!("If the app was still drawing, record until its {LAUNCH_FRAMES}th frame."));
            }
            Some(Caveat::StartsBeforeTrace) => {
                sentences.push("It began before the trace did, and is cut there.".to_owned());
                remedy = Some("Start the recording earlier.".to_owned());
            }
            Some(Caveat::EndsAtLastEvent) | None => {}
        }
        if region.depth > 0 {
            sentences
                .push(format!("It lies inside {} of its own.", counted(region.depth.into(), "instance")));
        }
        let unpaired = Side::BOTH.into_iter().zip(self.detection.outcome(region.definition).unpaired);
        for (side, count) in unpaired.filter(|&(_, count)| is_first && count > 0) {
            sentences.push(format!("In the whole trace, {} had no partner.", counted(count, side.as_str())));
        }
        if let Some(loss) = self.loss(region.span) {
            sentences.push(format!("{loss}, so its bounds may be wrong."));
            remedy = Some(AVOID_LOSS.to_owned());
        }
        Finding(sentences.join(" "), remedy)
    }

    /// As in `Frame/win:Stop at 812.004 ms`, with its writer if that is another process.
    fn event(&self, event: EventId) -> String {
        let (trace, writer) = (self.trace, self.trace.process_of(event));
        let by =
            if writer == self.process { String::new() } else { format!(" in {}", trace[writer].label()) };
        format!("{} at {}{by}", trace[trace.kind_of(event)].name(), offset(trace.time(event)))
    }

    /// The start of a sentence, if events are or may be missing from `span`.
    fn loss(&self, span: Span) -> Option<String> {
        if let Some(gap) = self.gaps.within(span).next() {
            return Some(format!("Events were lost between {} and {}", offset(gap.start), offset(gap.end)));
        }
        let lost = self.trace.lost_events();
        let is_unplaced = lost > 0 && self.gaps.spans().is_empty();
        is_unplaced.then(|| format!("The recorder lost {} at unknown times", counted(lost, "event")))
    }
}
