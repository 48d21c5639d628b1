//! `Match`, `Filter`, `Naming`, `Lookup` and `Owner`: how the instances of a region relate to others.

use super::reader::{Reader, parse_flag};
use super::{RegionError, endpoints};
use crate::regions::definition::{
    Correlation, EventTest, Filter, FilterScope, KeyField, Lookup, NameSource, Naming, Trigger,
};
use crate::regions::payload::Pattern;
use crate::regions::{Definition, Rules};
use crate::support::xml::Element;

const FILTER_TYPES: [(&str, (bool, FilterScope)); 7] = [
    ("In", (true, FilterScope::Anywhere)),
    ("Out", (false, FilterScope::Anywhere)),
    ("InPrev", (true, FilterScope::BeforeFirst)),
    ("OutPrev", (false, FilterScope::BeforeFirst)),
    ("InPost", (true, FilterScope::AfterLast)),
    ("OutPost", (false, FilterScope::AfterLast)),
    ("FirstAfter", (true, FilterScope::FirstAfterEach)),
];

pub(super) fn read_match(
    reader: &mut Reader<'_>,
    region: &Element,
    definition: &mut Definition,
) -> Result<(), RegionError> {
    let Some(element) = reader.single(region, "Match") else { return Ok(()) };
    reader.expect_only(element, &["LatestStart", "OrLastEvent"], &["Event", "Parent", "SelfNest"]);
    definition.latest_start_only = flag(reader, element, "LatestStart")?;
    definition.stops_at_last_event = flag(reader, element, "OrLastEvent")?;
    if definition.is_container() {
        reader.warn(element, "<Match> has no effect on a region with no <Start>".to_owned());
    }
    let mut part = |name| reader.single(element, name).map(|part| correlation(reader, part, &[])).transpose();
    definition.pairing = part("Event")?.unwrap_or_default();
    definition.parenting = part("Parent")?.unwrap_or_default();
    definition.self_nesting = part("SelfNest")?;
    Ok(())
}

/// `also` lists the children that the caller reads itself.
fn correlation(
    reader: &mut Reader<'_>,
    element: &Element,
    also: &[&str],
) -> Result<Correlation, RegionError> {
    reader.expect_only(element, &["TID", "PID", "AID"], &[&["Payload"], also].concat());
    let mut fields = Vec::new();
    for payload in element.children_named("Payload") {
        let known = ["FieldName", "TargetFieldName", "FieldValueRegEx", "TargetFieldValueRegEx"];
        reader.expect_only(payload, &known, &[]);
        let name = reader.required(payload, "FieldName")?;
        let target = payload.attribute("TargetFieldName").unwrap_or(name);
        fields.push([
            key_field(reader, payload, name, "FieldValueRegEx"),
            key_field(reader, payload, target, "TargetFieldValueRegEx"),
        ]);
    }
    let flag = |name| flag(reader, element, name);
    Ok(Correlation { thread: flag("TID")?, process: flag("PID")?, activity: flag("AID")?, fields })
}

fn key_field(reader: &mut Reader<'_>, element: &Element, name: &str, pattern_attribute: &str) -> KeyField {
    let pattern = element.attribute(pattern_attribute).map(Pattern::capturing);
    let pattern = pattern.and_then(|it| it.map_err(|cause| reader.mark_unsupported(element, cause)).ok());
    KeyField { name: name.trim().to_owned(), pattern }
}

fn flag(reader: &Reader<'_>, element: &Element, name: &str) -> Result<bool, RegionError> {
    Ok(reader.parsed(element, name, "true or false", parse_flag)?.unwrap_or(false))
}

pub(super) fn read_lookup(reader: &mut Reader<'_>, region: &Element) -> Result<Option<Lookup>, RegionError> {
    let Some(element) = reader.single(region, "Lookup") else { return Ok(None) };
    let lookup = Lookup {
        key: correlation(reader, element, &["Since", "Until"])?,
        since: endpoints::listed(reader, element, "Since")?,
        until: endpoints::listed(reader, element, "Until")?,
    };
    if lookup.since.selectors.is_empty() && lookup.until.selectors.is_empty() {
        return Err(reader.error(element, "<Lookup> has no <Event> in a <Since> or an <Until>".to_owned()));
    }
    Ok(Some(lookup))
}

pub(super) fn read_owner(reader: &mut Reader<'_>, region: &Element) -> Result<Option<KeyField>, RegionError> {
    let Some(element) = reader.single(region, "Owner") else { return Ok(None) };
    reader.expect_only(element, &["FieldName", "FieldValueRegEx"], &[]);
    let name = reader.required(element, "FieldName")?;
    Ok(Some(key_field(reader, element, name, "FieldValueRegEx")))
}

pub(super) fn read_filters(reader: &mut Reader<'_>, region: &Element) -> Result<Vec<Filter>, RegionError> {
    let mut filters = Vec::new();
    for filter in region.children_named("Filter") {
        reader.expect_only(filter, &[], &["Region", "Event"]);
        for element in filter.children.iter().filter(|child| child.is("Region") || child.is("Event")) {
            let trigger = if element.is("Region") {
                reader.expect_only(element, &["RegionGuid", "Type"], &[]);
                Trigger::Region(reader.reference(element)?)
            } else {
                let selectors = vec![endpoints::selector(reader, element, Rules::Wpa, &["Type"])?];
                Trigger::Event(EventTest { selectors, payload: Vec::new() })
            };
            let untyped = || reader.error(element, "the filter has no Type".to_owned());
            let (keeps, scope) = reader.choice(element, "Type", &FILTER_TYPES)?.ok_or_else(untyped)?;
            filters.push(Filter { trigger, scope, keeps, line: element.line });
        }
    }
    Ok(filters)
}

pub(super) fn read_naming(reader: &mut Reader<'_>, region: &Element) -> Result<Naming, RegionError> {
    let Some(naming) = reader.single(region, "Naming") else { return Ok(Naming::default()) };
    reader.expect_only(naming, &[], &["PayloadBased", "RegionBased", "PrependParentName"]);
    let source = match (reader.single(naming, "PayloadBased"), reader.single(naming, "RegionBased")) {
        (Some(by_payload), by_region) => {
            if let Some(unused) = by_region {
                reader.warn(unused, "<RegionBased> has no effect beside <PayloadBased>".to_owned());
            }
            Some(name_by_payload(reader, by_payload)?)
        }
        (None, by_region) => by_region.map(|element| name_by_region(reader, element)).transpose()?,
    };
    let prepend = reader.single(naming, "PrependParentName");
    Ok(Naming { source, prepend_parent: prepend.inspect(|it| reader.expect_only(it, &[], &[])).is_some() })
}

fn name_by_payload(reader: &mut Reader<'_>, element: &Element) -> Result<NameSource, RegionError> {
    reader.expect_only(element, &["NameField", "QualifierField", "InstanceEndpoint", "Type"], &[]);
    let value_type = element.attribute("Type").map(str::trim);
    let is_pid = value_type.is_some_and(|it| it.eq_ignore_ascii_case("PID"));
    if let Some(other) = value_type
        && !is_pid
    {
        reader.warn(element, format!("Type \"{other}\" is not supported; the name is the field's own value"));
    }
    let field = reader.required(element, "NameField")?.trim().to_owned();
    let qualifier = element.attribute("QualifierField").map(|name| name.trim().to_owned());
    Ok(NameSource::Payload { field, qualifier, side: reader.side(element, "InstanceEndpoint")?, is_pid })
}

fn name_by_region(reader: &mut Reader<'_>, element: &Element) -> Result<NameSource, RegionError> {
    reader.expect_only(element, &["RegionGuid", "Relation", "IfRelationTrue", "IfRelationFalse"], &[]);
    reader.choice(element, "Relation", &[("IsPresent", ())])?;
    Ok(NameSource::Region {
        other: reader.reference(element)?,
        if_present: reader.required(element, "IfRelationTrue")?.to_owned(),
        if_absent: reader.required(element, "IfRelationFalse")?.to_owned(),
    })
}
