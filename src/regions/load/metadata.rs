//! The `Metadata` of a region. WPA only displays it; here some of it has a meaning.

use super::reader::{Reader, parse_flag};
use crate::regions::payload::Pattern;
use crate::regions::{Mode, RegionKind, Rules};
use crate::support::color::Rgb;
use crate::support::xml::Element;

pub(super) const PROPERTIES: [&str; 12] = [
    "Track",
    "Kind",
    "Color",
    "ProcessDependent",
    "ProcessDependentEnd",
    "XamlEndHeuristic",
    "ThresholdPercentage",
    "SpecialProviders",
    "Routine",
    "RoutineLabels",
    "PackagedOnly",
    "Remedy",
];
const LAUNCH_COLOR: Rgb = Rgb::from_hex(0x607d8b);
const DEFAULT_THRESHOLD_PERCENT: f64 = 5.0;

pub(super) struct Metadata {
    pub(super) rules: Rules,
    pub(super) kind: RegionKind,
    pub(super) on_second_track: bool,
    pub(super) color: Rgb,
    pub(super) process_dependent: bool,
    pub(super) process_dependent_end: bool,
    pub(super) ends_by_frames: bool,
    pub(super) threshold_percent: f64,
    pub(super) special_providers: Vec<String>,
    pub(super) is_routine: bool,
    pub(super) routine_labels: Option<Pattern>,
    pub(super) packaged_only: bool,
    pub(super) remedy: Option<String>,
}

/// The friendly name of a region or root.
pub(super) fn name(region: &Element) -> Option<String> {
    let names = ["FriendlyName", "Name"].into_iter().filter_map(|name| property(region, name));
    names.map(|(_, text)| text.trim()).find(|text| !text.is_empty()).map(str::to_owned)
}

pub(super) fn read(reader: &mut Reader<'_>, region: &Element, name: &str) -> Metadata {
    let as_reference = reader.mode == Mode::Reference;
    let has_launch_property = ["Track", "Kind"].iter().any(|name| property(region, name).is_some());
    let rules = if as_reference || has_launch_property { Rules::Launch } else { Rules::Wpa };
    // The reference does not trim, so to it ` Phase ` is a marker.
    let is = |text: &str, word| if as_reference { text } else { text.trim() }.eq_ignore_ascii_case(word);
    let kind = value(reader, region, "Kind", "Marker or Phase", |text| {
        [RegionKind::Marker, RegionKind::Phase].into_iter().find(|kind| is(text, kind.as_str()))
    });
    let track =
        value(reader, region, "Track", "1 or 2", |text| ["1", "2"].into_iter().find(|it| is(text, it)));
    let threshold = value(reader, region, "ThresholdPercentage", "a number", |text| {
        text.trim().parse().ok().filter(|percent: &f64| percent.is_finite())
    });
    let color = value(reader, region, "Color", "#RRGGBB", Rgb::parse);
    let providers = property(region, "SpecialProviders").map_or("", |(_, text)| text).split(';');
    let routine_labels = value(reader, region, "RoutineLabels", "a regular expression", |text| {
        Pattern::whole(text.trim()).ok()
    });
    let remedy =
        property(region, "Remedy").map(|(_, text)| text.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut flag = |name| value(reader, region, name, "true or false", parse_flag).unwrap_or(false);
    Metadata {
        rules,
        kind: kind.unwrap_or(RegionKind::Marker),
        on_second_track: track == Some("2"),
        color: color
            .unwrap_or_else(|| if rules == Rules::Launch { LAUNCH_COLOR } else { Rgb::for_name(name) }),
        process_dependent: flag("ProcessDependent"),
        process_dependent_end: flag("ProcessDependentEnd"),
        ends_by_frames: flag("XamlEndHeuristic"),
        is_routine: flag("Routine"),
        routine_labels,
        packaged_only: flag("PackagedOnly"),
        remedy,
        threshold_percent: threshold.unwrap_or(DEFAULT_THRESHOLD_PERCENT),
        special_providers: providers.map(str::trim).filter(|it| !it.is_empty()).map(str::to_owned).collect(),
    }
}

/// The first `Metadata` child of that name, else the attribute; and the element that has it.
fn property<'a>(region: &'a Element, name: &str) -> Option<(&'a Element, &'a str)> {
    let child = region.children_named("Metadata").find_map(|metadata| metadata.child(name));
    child.map(|child| (child, child.text.as_str())).or_else(|| Some((region, region.attribute(name)?)))
}

fn value<T>(
    reader: &mut Reader<'_>,
    region: &Element,
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Option<T> {
    let (element, text) = property(region, name)?;
    let value = parse(text);
    if value.is_none() {
        reader.warn(element, format!("{name} \"{text}\" is not {expected}; the default is used"));
    }
    value
}
