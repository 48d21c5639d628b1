//! `Match`, `Filter` and `Naming`: how the instances of a region relate to others.

use super::reader::{Reader, parse_flag};
use super::{RegionError, endpoints};
use crate::regions::definition::{
    Correlation, EventTest, Filter, FilterScope, KeyField, NameSource, Naming, Trigger,
};
use crate::regions::payload::Pattern;
use crate::regions::{Definition, Rules};
use crate::support::xml::Element;

const FILTER_TYPES: [(&str, (bool, FilterScope)); 6] = [
    ("In", (true, FilterScope::Anywhere)),
    ("Out", (false, FilterScope::Anywhere)),
    ("InPrev", (true, FilterScope::BeforeFirst)),
    ("OutPrev", (false, FilterScope::BeforeFirst)),
    ("InPost", (true, FilterScope::AfterLast)),
    ("OutPost", (false, FilterScope::AfterLast)),
];

pub(super) fn read_match(
    reader: &mut Reader<'_>,
    region: &Element,
    definition: &mut Definition,
) -> Result<(), RegionError> {
    let Some(element) = reader.single(region, "Match") else { return Ok(()) };
    reader.expect_only(element, &[], &["Event", "Parent", "SelfNest"]);
    if definition.is_container() {
        reader.warn(element, "<Match> has no effect on a region with no <Start>".to_owned());
    }
    let mut part = |name| reader.single(element, name).map(|part| correlation(reader, part)).transpose();
    definition.pairing = part("Event")?.unwrap_or_default();
    definition.parenting = part("Parent")?.unwrap_or_default();
    definition.self_nesting = part("SelfNest")?;
    Ok(())
}

fn correlation(reader: &mut Reader<'_>, element: &Element) -> Result<Correlation, RegionError> {
    reader.expect_only(element, &["TID", "PID", "AID"], &["Payload"]);
    let mut fields = Vec::new();
    for payload in element.children_named("Payload") {
        let known = ["FieldName", "TargetFieldName", "FieldValueRegEx", "TargetFieldValueRegEx"];
        reader.expect_only(payload, &known, &[]);
        let name = reader.required(payload, "FieldName")?;
        let target = payload.attribute("TargetFieldName").unwrap_or(name);
        fields.push([(name, "FieldValueRegEx"), (target, "TargetFieldValueRegEx")].map(
            |(name, attribute)| {
                let pattern = payload.attribute(attribute).map(Pattern::capturing);
                let pattern =
                    pattern.and_then(|it| it.map_err(|obstacle| reader.give_up(payload, obstacle)).ok());
                KeyField { name: name.trim().to_owned(), pattern }
            },
        ));
    }
    let flag = |name| Ok(reader.parsed(element, name, "true or false", parse_flag)?.unwrap_or(false));
    Ok(Correlation { thread: flag("TID")?, process: flag("PID")?, activity: flag("AID")?, fields })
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
    reader.expect_only(element, &["NameField", "InstanceEndpoint", "Type"], &[]);
    let value_type = element.attribute("Type").map(str::trim);
    let is_pid = value_type.is_some_and(|it| it.eq_ignore_ascii_case("PID"));
    if let Some(other) = value_type.filter(|_| !is_pid) {
        reader.warn(element, format!("Type \"{other}\" is not supported; the name is the field's own value"));
    }
    let field = reader.required(element, "NameField")?.trim().to_owned();
    Ok(NameSource::Payload { field, side: reader.side(element, "InstanceEndpoint")?, is_pid })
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
