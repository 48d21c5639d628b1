//! Reads one WPA "Regions of Interest" file. What makes a region meaningless is an error; what is
//! merely unknown, or has no effect under the region's rules, is a warning with its line.

mod endpoints;
mod metadata;
mod reader;
mod relations;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;

use foldhash::HashMap;
use uuid::Uuid;

use self::reader::Reader;
use super::definition::{Correlation, Endpoint, Naming, Side};
use super::selector::Shape;
use super::{Definition, DefinitionId, Mode, RegionFile, RegionKind, Rules};
use crate::support::text::printable;
use crate::support::xml::{self, Element};

const WPA_ONLY: [&str; 5] = ["Match", "Filter", "Naming", "Lookup", "Owner"];
/// For one region, with those of the containers around it. Real files have up to three.
const MAX_FILTERS: usize = 100;

/// An error and its location, as in `app.xml, line 12, region "Boot": <Start> has no <Event>`.
#[derive(Debug, thiserror::Error)]
#[error("{}", printable(.0))]
pub(crate) struct RegionError(String);

impl RegionError {
    pub(super) fn new(path: Option<&Path>, line: u32, region: Option<&str>, message: String) -> Self {
        let file = path.unwrap_or(Path::new("built-in regions")).display();
        let region = region.map(|name| format!(", region \"{name}\"")).unwrap_or_default();
        Self(format!("{file}, line {line}{region}: {message}"))
    }

    pub(super) fn of_file(path: &Path, cause: impl fmt::Display) -> Self {
        Self(format!("{}: {cause}", path.display()))
    }
}

pub(super) fn parse(
    text: &str,
    path: Option<&Path>,
    mode: Mode,
) -> Result<(RegionFile, Vec<Definition>), RegionError> {
    let document =
        xml::parse(text).map_err(|error| RegionError::new(path, error.line, None, error.message))?;
    let mut loader =
        Loader { reader: Reader::new(path, mode), definitions: Vec::new(), lines: HashMap::default() };
    let roots = region_roots(&mut loader.reader, &document)?;
    let mut requires = Vec::new();
    for root in &roots {
        loader.reader.region = None;
        loader.reader.expect_only(
            root,
            &["Guid", "Name", "FriendlyName"],
            &["Region", "Metadata", "Requires"],
        );
        requires.extend(endpoints::listed(&mut loader.reader, root, "Requires")?.selectors);
        loader.add_children(root, None)?;
    }
    let Loader { mut reader, definitions, .. } = loader;
    if definitions.is_empty() {
        reader.warn(&document, "the file defines no <Region>".to_owned());
    }
    let file_name = || Some(path?.file_name()?.to_string_lossy().into_owned());
    let title = roots.iter().find_map(|root| metadata::name(root)).or_else(file_name).unwrap_or_default();
    let path = path.map(Path::to_owned);
    Ok((RegionFile { title, path, warnings: reader.into_warnings(), requires }, definitions))
}

fn region_roots<'a>(reader: &mut Reader<'_>, document: &'a Element) -> Result<Vec<&'a Element>, RegionError> {
    if !document.is("InstrumentationManifest") {
        let message =
            format!("the root is <{}>; a regions file has <InstrumentationManifest>", document.name);
        return Err(reader.error(document, message));
    }
    let mut level = vec![document];
    for name in ["Instrumentation", "Regions", "RegionRoot"] {
        for element in &level {
            reader.expect_children(element, &[name]);
        }
        level = level.into_iter().flat_map(|element| element.children_named(name)).collect();
    }
    if level.is_empty() {
        return Err(reader.error(document, "there is no Instrumentation/Regions/RegionRoot".to_owned()));
    }
    if reader.mode == Mode::Reference {
        for later in level.drain(1..) {
            reader.warn(later, "--reference reads only the first <RegionRoot>".to_owned());
        }
    }
    Ok(level)
}

struct Loader<'a> {
    reader: Reader<'a>,
    definitions: Vec<Definition>,
    /// Where each GUID was first defined.
    lines: HashMap<Uuid, u32>,
}

impl Loader<'_> {
    /// The XML parser's limit on depth bounds the recursion.
    fn add_children(&mut self, element: &Element, parent: Option<DefinitionId>) -> Result<(), RegionError> {
        for child in element.children_named("Region") {
            let definition = self.definition(child, parent)?;
            self.definitions.push(definition);
            self.add_children(child, Some(DefinitionId::new(self.definitions.len() - 1)))?;
        }
        Ok(())
    }

    fn definition(
        &mut self,
        region: &Element,
        parent: Option<DefinitionId>,
    ) -> Result<Definition, RegionError> {
        self.reader.region = metadata::name(region);
        let name = self.reader.region.clone();
        let name = name.ok_or_else(|| self.reader.error(region, "<Region> has no Name".to_owned()))?;
        let guid = self.guid(region);
        let reader = &mut self.reader;
        let attributes = [&["Guid", "Name", "FriendlyName"], metadata::PROPERTIES.as_slice()].concat();
        let children = [&["Start", "Stop", "Metadata", "Region"], WPA_ONLY.as_slice()].concat();
        reader.expect_only(region, &attributes, &children);
        let metadata = metadata::read(reader, region, &name);
        let mut definition = Definition {
            file: 0,
            name,
            guid,
            kind: metadata.kind,
            rules: metadata.rules,
            parent,
            line: region.line,
            color: metadata.color,
            process_dependent: metadata.process_dependent,
            threshold_percent: metadata.threshold_percent,
            special_providers: metadata.special_providers,
            is_routine: metadata.is_routine,
            is_core: true,
            routine_labels: metadata.routine_labels,
            packaged_only: metadata.packaged_only,
            remedy: metadata.remedy,
            process_dependent_end: metadata.process_dependent_end,
            ends_by_frames: metadata.ends_by_frames,
            skipped: metadata
                .on_second_track
                .then(|| "its Track is 2, and only Track 1 is detected".to_owned()),
            start: endpoints::read(reader, region, Side::Start, metadata.rules)?,
            stop: endpoints::read(reader, region, Side::Stop, metadata.rules)?,
            pairing: Correlation::default(),
            latest_start_only: false,
            stops_at_last_event: false,
            parenting: Correlation::default(),
            self_nesting: None,
            filters: Vec::new(),
            naming: Naming::default(),
            lookup: None,
            owner: None,
        };
        match definition.rules {
            Rules::Launch => apply_launch_rules(reader, region, &mut definition)?,
            Rules::Wpa => {
                let parent = parent.map(|parent| &self.definitions[parent.index()]);
                apply_wpa_rules(reader, region, &mut definition, parent)?;
            }
        }
        if definition.ends_by_frames {
            stop_at_frames(reader, region, &mut definition);
        }
        definition.skipped = definition.skipped.or(reader.take_unsupported());
        Ok(definition)
    }

    /// Only references need it, so a bad one is no error.
    fn guid(&mut self, region: &Element) -> Option<Uuid> {
        let text = region.attribute("Guid")?;
        let Some(guid) = reader::parse_guid(text) else {
            self.reader.warn(region, format!("Guid \"{text}\" is not a GUID, so nothing can refer to it"));
            return None;
        };
        match self.lines.get(&guid) {
            Some(line) => {
                self.reader.warn(region, format!("its Guid is also that of the region on line {line}"))
            }
            None => drop(self.lines.insert(guid, region.line)),
        }
        Some(guid)
    }
}

fn apply_launch_rules(
    reader: &mut Reader<'_>,
    region: &Element,
    definition: &mut Definition,
) -> Result<(), RegionError> {
    if definition.start.is_none() {
        return Err(reader.error(region, "it has no <Start>, which the launch rules need".to_owned()));
    }
    match (definition.kind, region.child("Stop")) {
        (RegionKind::Phase, None) => return Err(reader.error(region, "a Phase needs a <Stop>".to_owned())),
        (RegionKind::Marker, Some(stop)) => {
            reader.warn(stop, "<Stop> has no effect, as the region's Kind is not Phase".to_owned());
            definition.stop = None;
        }
        _ => {}
    }
    for unused in WPA_ONLY.iter().flat_map(|name| region.children_named(name)) {
        reader.warn_wpa_only(unused, &format!("<{}>", unused.name));
    }
    Ok(())
}

fn apply_wpa_rules(
    reader: &mut Reader<'_>,
    region: &Element,
    definition: &mut Definition,
    parent: Option<&Definition>,
) -> Result<(), RegionError> {
    use Endpoint::Duration;
    definition.kind = match (&definition.start, &definition.stop) {
        (None, Some(_)) => return Err(reader.error(region, "it has a <Stop> and no <Start>".to_owned())),
        (Some(Duration { .. }), None | Some(Duration { .. })) => {
            return Err(reader.error(region, "a <Duration> needs an event at the other end".to_owned()));
        }
        (Some(_), None) => RegionKind::Marker,
        _ => RegionKind::Phase,
    };
    if definition.is_container() && region.child("Region").is_none() {
        reader.warn(region, "it has no <Start> and no regions inside, so it never occurs".to_owned());
    }
    relations::read_match(reader, region, definition)?;
    definition.naming = relations::read_naming(reader, region)?;
    definition.lookup = relations::read_lookup(reader, region)?;
    definition.owner = relations::read_owner(reader, region)?;
    // A container is only its children, so its filters act on them.
    let container = parent.filter(|parent| parent.is_container());
    definition.filters = container.map(|it| it.filters.clone()).unwrap_or_default();
    definition.filters.extend(relations::read_filters(reader, region)?);
    if definition.filters.len() > MAX_FILTERS {
        return Err(reader.error(region, format!("it has more than the limit of {MAX_FILTERS} filters")));
    }
    Ok(())
}

/// Under `XamlEndHeuristic`, only the provider and the name of the stop count.
fn stop_at_frames(reader: &mut Reader<'_>, region: &Element, definition: &mut Definition) {
    match (&definition.start, &mut definition.stop) {
        (Some(Endpoint::Event(_)), Some(Endpoint::Event(frames)))
            if frames.selectors.iter().all(|selector| selector.name.is_some()) =>
        {
            frames.payload.clear();
            for selector in &mut frames.selectors {
                (selector.shape, selector.id, selector.version, selector.opcode) =
                    (Shape::Frame, None, None, None);
            }
        }
        (_, None) => {
            reader.warn(region, "XamlEndHeuristic has no effect on a region with no stop".to_owned());
            definition.ends_by_frames = false;
        }
        _ => reader.mark_unsupported(
            region,
            "XamlEndHeuristic needs events at both ends, the stop with a Name".to_owned(),
        ),
    }
}
