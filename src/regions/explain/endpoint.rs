//! Why no event serves as one end of a region. Each step narrows: provider, kind, payload, process.

use super::{AVOID_LOSS, Explainer, Finding, capture_commands};
use crate::regions::definition::{EventTest, Side};
use crate::regions::detect::Form;
use crate::regions::payload::{self, PayloadTest};
use crate::regions::presence::has_packaged_launch;
use crate::regions::selector::Selector;
use crate::regions::{DefinitionId, ProviderRef};
use crate::support::text::{ellipsize, nearest};
use crate::trace::{EventId, Fields, Kind, KindId};

/// Names that are tried for a likely typo. A trace may have millions.
const NAMES_COMPARED: usize = 2_000;
const MAX_EDITS: usize = 2;
const VALUES_QUOTED: usize = 3;
const QUOTE_WIDTH: usize = 100;
const CHECK_PROCESS: &str = "Choose the process that is meant (--process), or use --all.";

impl Explainer<'_> {
    pub(super) fn missing_event(&self, id: DefinitionId, side: Side, events: &EventTest) -> Finding {
        let (definition, Finding(reason, remedy)) = (&self.set[id], self.first_obstacle(id, side, events));
        let is_meant =
            self.shown_files[definition.file] || (definition.file == 0 && has_packaged_launch(self.trace));
        let remedy = match &definition.remedy {
            _ if !is_meant => None,
            Some(own) if remedy.as_deref() != Some(AVOID_LOSS) => Some(own.clone()),
            _ => remedy,
        };
        Finding(reason, remedy)
    }

    fn first_obstacle(&self, id: DefinitionId, side: Side, events: &EventTest) -> Finding {
        let hits = self.detection.hits(id, side);
        if !hits.events.is_empty() {
            return self.not_this_process(id, side, events);
        }
        if !hits.rejected.is_empty() {
            return self.wrong_payload(side, events, &hits.rejected);
        }
        let present = events.selectors.iter().find_map(|it| Some((it, self.kinds.get(&it.provider)?)));
        match present {
            Some((selector, kinds)) => self.no_such_event(side, selector, kinds),
            None => self.no_such_provider(side, &events.selectors[0]),
        }
    }

    fn no_such_provider(&self, side: Side, selector: &Selector) -> Finding {
        let (side, provider) = (side.as_str(), &selector.provider);
        let reason = format!("Its {side} is {selector} of provider {provider}, which is not in the trace.");
        let names =
            self.trace.catalog().providers().flat_map(|(_, it)| it.name.split(',')).take(NAMES_COMPARED);
        let is_windows = self.trace.catalog().providers().any(|(_, it)| it.guid.is_some());
        let remedy = match provider {
            ProviderRef::Guid(_) if !is_windows => {
                "This region is for Windows traces. Define regions for this one with --regions.".to_owned()
            }
            ProviderRef::Guid(_) => format!("Record it: {}.", capture_commands(self.set)),
            ProviderRef::Name(name) => match nearest(name, names, 1).first() {
                Some(likely) => {
                    format!("Enable it in the recording, or correct the name: the trace has {likely}.")
                }
                None => "Enable it in the recording; `tracewalk info` lists what the trace has.".to_owned(),
            },
        };
        Finding::new(reason, remedy)
    }

    fn no_such_event(&self, side: Side, selector: &Selector, kinds: &[KindId]) -> Finding {
        let kinds = kinds.iter().take(NAMES_COMPARED).map(|&kind| &self.trace[kind]);
        let provider = kinds.clone().next().map_or("", |kind| &self.trace[kind.provider].name);
        let lacks =
            format!("{provider} is in the trace, but not its {selector}, which is the {}", side.as_str());
        let has_same_id = |kind: &&Kind| selector.id.is_some() && kind.id == selector.id;
        let has_same_name = |kind: &&Kind| selector.name.is_some() && selector.fits_name(kind);
        let is_unnamed =
            |kind: &Kind| kind.undecoded.is_some() && (selector.id.is_none() || has_same_id(&kind));
        if selector.name.is_some() && kinds.clone().any(is_unnamed) {
            let reason = format!("{lacks}: no schema names the provider's events.");
            return Finding::new(reason, "Give its manifest with --manifest, or name the event by Id alone.");
        }
        let alike = kinds.clone().find(|kind| has_same_id(kind) && selector.fits_name(kind));
        let alike = alike.or_else(|| kinds.clone().find(has_same_name));
        let alike = alike.or_else(|| misspelled(selector.name.as_deref()?, kinds.clone()));
        match (alike, self.loss(self.trace.span())) {
            (Some(kind), _) => {
                let reason = format!("{lacks}. The nearest is {}.", selector.describing(kind));
                Finding::new(reason, "If that is the event meant, change the region's <Event> to fit it.")
            }
            (None, Some(loss)) if side == Side::Start => {
                Finding::new(format!("{lacks}. {loss}, and it may be among them."), AVOID_LOSS)
            }
            (None, _) => Finding::new(
                format!("{lacks}."),
                "Record from before the work starts until it ends, with all of the provider's keywords and levels.",
            ),
        }
    }

    fn wrong_payload(&self, side: Side, events: &EventTest, rejected: &[EventId]) -> Finding {
        let payloads = self.payloads(rejected);
        let passed = |test: &&PayloadTest| payloads.iter().filter(|fields| test.passes(fields)).count();
        let kind = &self.trace[self.trace.kind_of(rejected[0])];
        let present = format!("Its {}, {}, is in the trace", side.as_str(), kind.name());
        let Some(test) = events.payload.iter().min_by_key(passed) else {
            return Finding(format!("{present}."), None);
        };
        let failed = payloads.iter().filter(|fields| !test.passes(fields));
        let field = &test.field;
        if let Some(values) = quote_values(failed, field) {
            let reason = format!("{present}, but {field} was {values} and must {test}.");
            return Finding::new(reason, "If that is the event meant, change the region's FieldValue.");
        }
        if let Some(schema) = kind.undecoded {
            return Finding::new(
                format!("{present}, but no schema gives its field {field}."),
                format!("It needs {schema}."),
            );
        }
        let names: Vec<&str> = payloads[0].iter().map(|field| field.name).collect();
        let has = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        let reason =
            format!("{present}, but has no field {field}; it has {}.", ellipsize(&has, QUOTE_WIDTH, "..."));
        Finding::new(reason, "Correct the region's FieldName.")
    }

    /// Events match, but other processes wrote them, are named by them, or have the better claim.
    fn not_this_process(&self, id: DefinitionId, side: Side, events: &EventTest) -> Finding {
        let (hits, process) = (self.detection.hits(id, side), &self.trace[self.process]);
        let token = process.name.as_deref().map(payload::token).unwrap_or_default();
        let mut candidates = hits.events.clone();
        let present = format!(
            "Its {}, {}, is in the trace",
            side.as_str(),
            self.trace[self.trace.kind_of(candidates[0])].name()
        );
        for test in events.process_name_tests() {
            if token.is_empty() {
                let reason =
                    format!("{present}, but must name the process, and the trace does not give its name.");
                return Finding::new(reason, "Record process events too.");
            }
            let (wanted, field) = (test.wanted_for(&token), &test.field);
            let examples: Vec<EventId> = candidates.iter().copied().take(4 * VALUES_QUOTED).collect();
            candidates
                .retain(|&it| hits.field(it, Form::Folded, field).is_some_and(|text| text.contains(&wanted)));
            if candidates.is_empty() {
                let values = quote_values(self.payloads(&examples).iter(), field).unwrap_or_default();
                let reason = format!("{present}, but {field} was {values} and must contain \"{wanted}\".");
                return Finding::new(
                    reason,
                    format!("{CHECK_PROCESS} If the app has another name there, put it in FieldValue."),
                );
            }
        }
        let (label, first) = (process.label(), self.event(candidates[0]));
        let reason = match self.set[id].needs_own_event(side) {
            true => format!("{present}, but not from {label}: the first is {first}."),
            false => {
                format!("{present}, but belongs to the launch of another process: the first is {first}.")
            }
        };
        Finding::new(reason, CHECK_PROCESS)
    }

    fn payloads(&self, events: &[EventId]) -> Vec<Fields> {
        let mut decoder = self.trace.decoder();
        let decode = |&event: &EventId| {
            let mut fields = Fields::default();
            decoder.fields(event, &mut fields);
            fields
        };
        events.iter().map(decode).collect()
    }
}

/// The kind whose name is one typo away from `name`. Names that merely look alike would mislead.
fn misspelled<'a>(name: &str, mut kinds: impl Iterator<Item = &'a Kind> + Clone) -> Option<&'a Kind> {
    let likely = *nearest(name, kinds.clone().map(Kind::base_name), 1).first()?;
    let edits = strsim::damerau_levenshtein(&likely.to_lowercase(), &name.to_lowercase());
    kinds.find(|kind| edits <= MAX_EDITS && kind.base_name() == likely)
}

/// The first few distinct values of a field, as in `"a" or "b"`. `None` if no payload has it.
fn quote_values<'a>(payloads: impl Iterator<Item = &'a Fields>, field: &str) -> Option<String> {
    let mut values: Vec<String> = Vec::new();
    for value in payloads.filter_map(|fields| fields.get(field)) {
        let quoted = format!("\"{}\"", ellipsize(&payload::shown(value), QUOTE_WIDTH, "..."));
        if !values.contains(&quoted) {
            values.push(quoted);
        }
    }
    if values.len() > VALUES_QUOTED {
        values.truncate(VALUES_QUOTED);
        values.push("other".to_owned());
    }
    (!values.is_empty()).then(|| values.join(" or "))
}
