//! Why a process lacks a region: the first step of detection at which nothing was left.

use super::{Explainer, Finding};
use crate::regions::definition::{Correlation, Endpoint, Reference, Side};
use crate::regions::detect::Outcome;
use crate::regions::{DefinitionId, presence};
use crate::support::units::{counted, duration};
use crate::trace::{EventId, Span};

const RECORD_LONGER: &str = "Keep recording until the work has finished.";
const NOTHING_TO_DO: &str = "Recording again would change nothing.";

/// The first and last event that one end has to offer, if they are events.
type Ends = Option<(EventId, EventId)>;

impl Explainer<'_> {
    pub(super) fn missing(&self, id: DefinitionId) -> Finding {
        let (definition, outcome) = (&self.set[id], self.detection.outcome(id));
        if let Some(unsupported) = &definition.skipped {
            let remedy = format!("Change the region on line {} of its file.", definition.line);
            return Finding::new(format!("It is not looked for: {unsupported}."), remedy);
        }
        let ruled_out = self.ruled_out(id).or_else(|| self.found_elsewhere(outcome));
        if let Some(finding) = ruled_out.or_else(|| self.dropped(id, outcome)) {
            return finding;
        }
        if definition.is_container() {
            return Finding("None of the regions inside it was found.".to_owned(), None);
        }
        let starts = match self.ends(id, Side::Start) {
            Ok(starts) => starts,
            Err(finding) => return finding,
        };
        let from = starts.map_or(0, |(first, _)| self.trace.time(first));
        let Finding(reason, remedy) = match self.ends(id, Side::Stop) {
            Ok(stops) => self.unpaired(id, starts, stops),
            Err(Finding(cause, remedy)) => {
                let (started, left) = (self.started(starts), duration(self.trace.span().end - from));
                Finding(
                    format!("{started} and did not stop in the {left} left of the trace. {cause}"),
                    remedy,
                )
            }
        };
        match self.loss(Span::new(from, self.trace.span().end)) {
            Some(loss) => Finding(format!("{reason} {loss}, and the stop may be among them."), remedy),
            None => Finding(reason, remedy),
        }
    }

    /// The region is not for this trace, or not for this sort of process.
    fn ruled_out(&self, id: DefinitionId) -> Option<Finding> {
        let (definition, process) = (&self.set[id], &self.trace[self.process]);
        let file = &self.set.files()[definition.file];
        if let Some(required) = file.requires.first().filter(|_| !presence::applies(self.trace, file)) {
            let provider = &required.provider;
            let reason =
                format!("Its file requires {required} of provider {provider}, which is not in the trace.");
            return Some(Finding(reason, None));
        }
        // Only a start record shows that there is no package.
        (definition.packaged_only && process.start.is_some() && process.package.is_none()).then(|| {
            Finding::new(
                format!("Only a packaged app has it, and {} is not one.", process.label()),
                NOTHING_TO_DO,
            )
        })
    }

    fn found_elsewhere(&self, outcome: &Outcome) -> Option<Finding> {
        let other = &self.trace[outcome.instances.first().filter(|_| !outcome.per_process)?.process];
        let reason = format!("It occurs only in other processes, first in {}.", other.label());
        Some(Finding::new(reason, format!("Choose that process (--process {}), or use --all.", other.pid)))
    }

    fn dropped(&self, id: DefinitionId, outcome: &Outcome) -> Option<Finding> {
        let outside = outcome.outside_of.map(|parent| {
            let reason = format!("It occurs, but never inside its parent, \"{}\".", self.set[parent].name);
            Finding::new(reason, "See why the parent does not cover it, or move it out of the parent.")
        });
        let (remedy, has_none) = (self.set[id].remedy.clone(), outcome.instances.is_empty());
        if outside.is_some() && has_none {
            return outside;
        }
        if let Some(line) =
            outcome.filtered_by.filter(|_| has_none || outcome.filtered.contains(&self.process))
        {
            return Some(Finding(format!("It occurs, but the filter on line {line} drops it."), remedy));
        }
        let reason = "It occurs, but no event says which process it belongs to.";
        (outcome.lacked_owner && has_none).then(|| Finding(reason.to_owned(), remedy))
    }

    /// What one end has for this process, or why it has nothing.
    fn ends(&self, id: DefinitionId, side: Side) -> Result<Ends, Finding> {
        let events = match self.set[id].endpoint(side) {
            None => return Ok(None),
            Some(&Endpoint::Region(other, _)) => {
                return self.missing_region(id, side, other).map_or(Ok(None), Err);
            }
            Some(Endpoint::Event(events) | Endpoint::Duration { events, .. }) => events,
        };
        let hits = &self.detection.hits(id, side).events;
        let ends = if self.detection.outcome(id).per_process {
            let attribution = self.attribution[id.index()][side as usize]
                .get_or_init(|| self.detection.attribution(id, side));
            attribution.next(self.process, 0).zip(attribution.last(self.process))
        } else {
            hits.first().copied().zip(hits.last().copied())
        };
        ends.map(Some).ok_or_else(|| self.missing_event(id, side, events))
    }

    fn missing_region(&self, id: DefinitionId, side: Side, other: Reference) -> Option<Finding> {
        let side = side.as_str();
        let Some(other) = self.set.resolve(&self.set[id], other) else {
            let reason = format!("Its {side} is taken from region {}, which no loaded file has.", other.guid);
            return Some(Finding::new(reason, "Add the file that defines it with --regions."));
        };
        let per_process = self.detection.outcome(id).per_process;
        let occurs = self
            .detection
            .outcome(other)
            .instances
            .iter()
            .any(|it| !per_process || it.process == self.process);
        let name = &self.set[other].name;
        (!occurs).then(|| Finding(format!("Its {side} is taken from \"{name}\", which was not found."), None))
    }

    fn started(&self, starts: Ends) -> String {
        starts.map_or_else(
            || "It started".to_owned(),
            |(first, _)| format!("It started with {}", self.event(first)),
        )
    }

    /// Both ends occur, and still there is no instance.
    fn unpaired(&self, id: DefinitionId, starts: Ends, stops: Ends) -> Finding {
        let definition = &self.set[id];
        let started = self.started(starts);
        let length_field = Side::BOTH.into_iter().find_map(|side| match definition.endpoint(side)? {
            Endpoint::Duration { field, .. } => Some(field),
            _ => None,
        });
        if let Some(field) = length_field {
            let reason = format!("{started}, but no event gave it a length in the field {field}.");
            return Finding::new(reason, "Check the field that <Duration> names: it must hold a number.");
        }
        if let Some(((first, _), (_, last))) =
            starts.zip(stops).filter(|((first, _), (_, last))| last < first)
        {
            let gap = duration(self.trace.time(first) - self.trace.time(last));
            if self.trace.announced_process(last) == Some(self.process) {
                let reason = format!(
                    "{started}, {gap} after the process was created. File Explorer, for one, logs a click only then."
                );
                return Finding::new(reason, NOTHING_TO_DO);
            }
            return Finding::new(
                format!("{started} and never stopped: the last stop came {gap} before."),
                RECORD_LONGER,
            );
        }
        match shared(&definition.pairing) {
            Some(shared) => {
                let stops = counted(self.detection.hits(id, Side::Stop).events.len() as u64, "stop");
                let reason = format!("{started}, but of {stops} none came later with the same {shared}.");
                Finding::new(reason, "Check what <Match> asks the two ends to share.")
            }
            None => Finding::new(format!("{started} and never stopped."), RECORD_LONGER),
        }
    }
}

/// As in `thread and ScopeName`.
fn shared(correlation: &Correlation) -> Option<String> {
    let flags = [
        (correlation.process, "process"),
        (correlation.thread, "thread"),
        (correlation.activity, "activity id"),
    ];
    let ids = flags.into_iter().filter(|&(is_shared, _)| is_shared).map(|(_, what)| what);
    let parts: Vec<&str> =
        ids.chain(correlation.fields.iter().map(|[field, _]| field.name.as_str())).collect();
    (!parts.is_empty()).then(|| parts.join(" and "))
}
