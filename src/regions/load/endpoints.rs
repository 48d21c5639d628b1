//! `Start` and `Stop`: an event, a slice, a duration, or one end of another region.

use super::RegionError;
use super::reader::{Reader, parse_guid};
use crate::regions::definition::{Endpoint, EventTest, LengthUnit, Side};
use crate::regions::payload::{Pattern, PayloadTest, Relation, parse_integer};
use crate::regions::selector::{ProviderRef, Selector, Shape};
use crate::regions::{Mode, Rules};
use crate::support::xml::Element;

const SELECTOR_ATTRIBUTES: [&str; 7] =
    ["Provider", "ProviderId", "Id", "Name", "NameRegEx", "Version", "Opcode"];
const SOURCES: [&str; 4] = ["Event", "Slice", "Duration", "Region"];

pub(super) fn read(
    reader: &mut Reader<'_>,
    region: &Element,
    side: Side,
    rules: Rules,
) -> Result<Option<Endpoint>, RegionError> {
    let (name, facing) = if side == Side::Start { ("Start", Side::Stop) } else { ("Stop", Side::Start) };
    let Some(end) = reader.single(region, name) else { return Ok(None) };
    reader.expect_only(end, &[], &[SOURCES.as_slice(), &["PayloadIdentifier"]].concat());
    let sources = end.children.iter().filter(|child| SOURCES.iter().any(|name| child.is(name)));
    let (mut events, mut unused): (Vec<&Element>, Vec<&Element>) =
        sources.partition(|source| source.is("Event") || source.is("Slice"));
    if rules == Rules::Launch {
        if events.is_empty() {
            return Err(reader.error(end, format!("<{name}> has no <Event>, which the launch rules need")));
        }
        unused.extend(events.drain(1..));
    }
    let endpoint = if events.is_empty() && !unused.is_empty() {
        derived(reader, end, unused.remove(0), facing)?
    } else if events.is_empty() {
        return Err(reader.error(end, format!("<{name}> has no <Event>, <Slice>, <Duration> or <Region>")));
    } else {
        let selectors =
            events.iter().map(|event| selector(reader, event, rules, &[])).collect::<Result<_, _>>();
        Endpoint::Event(EventTest { selectors: selectors?, payload: payload_tests(reader, end, rules)? })
    };
    for source in unused {
        reader.warn(
            source,
            format!("<{}> is ignored, as <{name}> has its time from another element", source.name),
        );
    }
    Ok(Some(endpoint))
}

/// A `Duration` or a `Region`. The latter's default side, `facing`, fills the gap up to that region.
fn derived(
    reader: &mut Reader<'_>,
    end: &Element,
    source: &Element,
    facing: Side,
) -> Result<Endpoint, RegionError> {
    if source.is("Region") {
        reader.expect_only(source, &["RegionGuid", "Endpoint"], &[]);
        for test in end.children_named("PayloadIdentifier") {
            reader.warn(test, "<PayloadIdentifier> has no effect beside a <Region>".to_owned());
        }
        return Ok(Endpoint::Region(
            reader.reference(source)?,
            reader.side(source, "Endpoint")?.unwrap_or(facing),
        ));
    }
    let selectors = vec![selector(reader, source, Rules::Wpa, &["Duration", "Multiplier", "Unit"])?];
    let positive = |text: &str| text.parse().ok().filter(|factor: &f64| factor.is_finite() && *factor > 0.0);
    let multiplier = reader.parsed(source, "Multiplier", "a positive number", positive)?;
    let unit = reader.choice(
        source,
        "Unit",
        &[("Ticks", LengthUnit::Ticks), ("Timestamp", LengthUnit::Timestamp)],
    )?;
    if unit.is_some() && multiplier.is_some() {
        reader.warn(source, "Multiplier has no effect beside Unit".to_owned());
    }
    Ok(Endpoint::Duration {
        events: EventTest { selectors, payload: payload_tests(reader, end, Rules::Wpa)? },
        field: reader.required(source, "Duration")?.trim().to_owned(),
        unit: unit.unwrap_or(LengthUnit::Nanos(multiplier.unwrap_or(1.0))),
    })
}

/// The `Event`s in the children of that name, which are alternatives.
pub(super) fn listed(
    reader: &mut Reader<'_>,
    parent: &Element,
    name: &str,
) -> Result<EventTest, RegionError> {
    let mut events = EventTest::default();
    for list in parent.children_named(name) {
        reader.expect_only(list, &[], &["Event"]);
        for event in list.children_named("Event") {
            events.selectors.push(selector(reader, event, Rules::Wpa, &[])?);
        }
    }
    Ok(events)
}

/// `also` lists the attributes that the caller reads itself.
pub(super) fn selector(
    reader: &mut Reader<'_>,
    event: &Element,
    rules: Rules,
    also: &[&str],
) -> Result<Selector, RegionError> {
    reader.expect_only(event, &[&SELECTOR_ATTRIBUTES, also].concat(), &[]);
    let name_pattern = event.attribute("NameRegEx").map(Pattern::whole).transpose();
    let mut selector = Selector {
        rules,
        provider: provider(reader, event)?,
        id: None,
        name: event.attribute("Name").map(str::trim).filter(|name| !name.is_empty()).map(str::to_owned),
        name_pattern: name_pattern.map_err(|cause| reader.error(event, format!("NameRegEx: {cause}")))?,
        version: None,
        opcode: None,
        shape: if event.is("Slice") { Shape::Slice } else { Shape::Event },
    };
    if rules == Rules::Wpa {
        selector.id = reader.parsed(event, "Id", "an event id", number)?;
        selector.version = reader.parsed(event, "Version", "a version number", number)?;
        selector.opcode = reader.parsed(event, "Opcode", "a number from 0 to 255", number)?;
        return Ok(selector);
    }
    // `Version` gets no warning: files give it so that WPA loads them too.
    if event.attribute("Opcode").is_some() {
        reader.warn_wpa_only(event, "Opcode");
    }
    if let Some(id) = event.attribute("Id") {
        selector.id = id.trim().parse().ok();
        if selector.id.is_none() {
            reader.warn(event, format!("Id \"{id}\" is not a decimal number and is ignored"));
        }
    }
    Ok(selector)
}

fn number<T: TryFrom<i128>>(text: &str) -> Option<T> {
    parse_integer(text)?.try_into().ok()
}

fn provider(reader: &Reader<'_>, event: &Element) -> Result<ProviderRef, RegionError> {
    let text = event.attribute("ProviderId").map_or_else(|| reader.required(event, "Provider"), Ok)?.trim();
    match parse_guid(text) {
        Some(guid) => Ok(ProviderRef::Guid(guid)),
        None if text.is_empty() || resembles_guid(text) || reader.mode == Mode::Reference => {
            Err(reader.error(event, format!("Provider \"{text}\" is not a GUID")))
        }
        None => Ok(ProviderRef::Name(text.to_lowercase())),
    }
}

/// A typo in a GUID must not pass for a name that no trace has.
fn resembles_guid(text: &str) -> bool {
    let strange = text.chars().filter(|&c| !c.is_ascii_hexdigit() && c != '-').count();
    let has_digit = text.contains(|c: char| c.is_ascii_digit());
    text.starts_with('{')
        || text.ends_with('}')
        || (has_digit && text.len() >= 13 && strange <= text.len() / 8)
}

fn payload_tests(
    reader: &mut Reader<'_>,
    end: &Element,
    rules: Rules,
) -> Result<Vec<PayloadTest>, RegionError> {
    let elements: Vec<&Element> = match rules {
        Rules::Launch => reader.single(end, "PayloadIdentifier").into_iter().collect(),
        Rules::Wpa => end.children_named("PayloadIdentifier").collect(),
    };
    elements.into_iter().map(|element| payload_test(reader, element, rules)).collect()
}

fn payload_test(
    reader: &mut Reader<'_>,
    element: &Element,
    rules: Rules,
) -> Result<PayloadTest, RegionError> {
    reader.expect_only(element, &["FieldName", "FieldValue", "FieldValueRelationship"], &[]);
    let field = reader.required(element, "FieldName")?.trim().to_owned();
    let value = reader.required(element, "FieldValue")?;
    let relationship = element.attribute("FieldValueRelationship").map(str::trim);
    let loose = Relation::loose(value);
    let relation = if rules == Rules::Launch || matches!(loose, Relation::NamesProcess) {
        if let Some(other) = relationship.filter(|it| !it.eq_ignore_ascii_case("Contains")) {
            let message =
                format!("{other} has no effect here: the field must contain the value, in any case");
            reader.warn(element, message);
        }
        loose
    } else {
        relation(relationship.unwrap_or("IsEqual"), value).unwrap_or_else(|unsupported| {
            reader.mark_unsupported(element, unsupported);
            loose
        })
    };
    Ok(PayloadTest { field, value: value.to_owned(), relation })
}

fn relation(relationship: &str, value: &str) -> Result<Relation, String> {
    match relationship.to_ascii_lowercase().as_str() {
        "isequal" | "equal" => Ok(Relation::Equal(parse_integer(value))),
        "contains" => Ok(Relation::Contains),
        "doesnotcontain" => Ok(Relation::DoesNotContain),
        "regex" => Pattern::whole(value).map(Relation::Matches),
        _ => Err(format!("FieldValueRelationship \"{relationship}\" is not supported")),
    }
}
