//! Instrumentation manifests: the XML in which a provider declares its events.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
use uuid::Uuid;

use super::layout::{Extent, Layout, Property, Shape, Style, ValueMap, in_type};
use super::{EventKey, Library, Schema, Selector, parse_number};
use crate::import::LoadError;
use crate::support::files::read_text;
use crate::support::xml::{self, Element, XmlError};

/// The names of the in-types, from 1 up.
const IN_TYPES: [&str; 25] = [
    "UnicodeString",
    "AnsiString",
    "Int8",
    "UInt8",
    "Int16",
    "UInt16",
    "Int32",
    "UInt32",
    "Int64",
    "UInt64",
    "Float",
    "Double",
    "Boolean",
    "Binary",
    "GUID",
    "Pointer",
    "FILETIME",
    "SYSTEMTIME",
    "SID",
    "HexInt32",
    "HexInt64",
    "CountedUnicodeString",
    "CountedAnsiString",
    "Struct",
    "CountedBinary",
];

/// Reads manifest files, and the `.man` and `.xml` files directly inside folders.
pub(in crate::formats::etl) fn load(paths: &[PathBuf]) -> Result<Library, LoadError> {
    let mut library = Library::default();
    for path in paths {
        if path.is_dir() {
            add_folder(path, &mut library)?;
        } else {
            add_text(&read(path)?, &mut library).map_err(|error| failure(path, error))?;
        }
    }
    Ok(library)
}

fn add_folder(folder: &Path, library: &mut Library) -> Result<(), LoadError> {
    let entries = std::fs::read_dir(folder).and_then(|entries| entries.map(|it| Ok(it?.path())).collect());
    let mut files: Vec<PathBuf> = entries.map_err(|error| failure(folder, error))?;
    files.sort();
    let ends_in =
        |file: &Path, ending: &str| file.extension().is_some_and(|it| it.eq_ignore_ascii_case(ending));
    for file in files.iter().filter(|it| it.is_file() && (ends_in(it, "man") || ends_in(it, "xml"))) {
        let text = read(file)?;
        // A manifest that is broken must still be told from other XML.
        let is_manifest = ends_in(file, "man")
            || xml::parse(&text).map_or_else(
                |_| text.contains("instrumentationManifest"),
                |root| providers(&root).next().is_some(),
            );
        if is_manifest {
            add_text(&text, library).map_err(|error| failure(file, error))?;
        }
    }
    Ok(())
}

fn read(file: &Path) -> Result<String, LoadError> {
    read_text(file).map_err(|error| failure(file, error))
}

fn failure(path: &Path, error: impl Display) -> LoadError {
    LoadError::Unreadable(format!("manifest {}: {error}", path.display()))
}

pub(super) fn add_text(text: &str, library: &mut Library) -> Result<(), XmlError> {
    let root = xml::parse(text)?;
    if providers(&root).next().is_none() {
        return Err(fault(&root, "this is no instrumentation manifest: it has no <provider> in <events>"));
    }
    let strings = strings(&root);
    providers(&root).try_for_each(|provider| Provider::new(provider, &strings)?.add_to(library))
}

fn providers(root: &Element) -> impl Iterator<Item = &Element> {
    root.descendants().filter(|it| it.is("events")).flat_map(|events| events.children_named("provider"))
}

/// The string table by id. Of several languages, English wins, else the first.
fn strings(root: &Element) -> HashMap<&str, &str> {
    let localizations = root.descendants().filter(|it| it.is("localization"));
    let mut languages: Vec<&Element> = localizations.flat_map(|it| &it.children).collect();
    languages.sort_by_key(|it| !it.attribute("culture").is_some_and(|culture| culture.starts_with("en")));
    let strings = languages.into_iter().rev().flat_map(|language| grouped(language, "stringTable"));
    strings.filter_map(|string| string.attribute("id").zip(string.attribute("value"))).collect()
}

/// The children of the children called `group`.
fn grouped<'a>(element: &'a Element, group: &'a str) -> impl Iterator<Item = &'a Element> {
    element.children_named(group).flat_map(|group| &group.children)
}

fn fault(element: &Element, message: impl Into<String>) -> XmlError {
    XmlError { line: element.line, message: message.into() }
}

fn optional<'a>(element: &'a Element, name: &str) -> Option<&'a str> {
    element.attribute(name).map(str::trim).filter(|value| !value.is_empty())
}

fn required<'a>(element: &'a Element, name: &str) -> Result<&'a str, XmlError> {
    optional(element, name).ok_or_else(|| fault(element, format!("<{}> has no {name}", element.name)))
}

fn small_number(element: &Element, name: &str, text: &str) -> Result<u16, XmlError> {
    let number = parse_number(text).and_then(|number| number.try_into().ok());
    number.ok_or_else(|| fault(element, format!("{name}=\"{text}\" is not a number from 0 to 65535")))
}

fn without_prefix(name: &str) -> &str {
    name.rsplit(':').next().unwrap_or(name)
}

struct Provider<'a> {
    element: &'a Element,
    strings: &'a HashMap<&'a str, &'a str>,
    maps: HashMap<&'a str, Arc<ValueMap>>,
}

impl<'a> Provider<'a> {
    fn new(element: &'a Element, strings: &'a HashMap<&'a str, &'a str>) -> Result<Self, XmlError> {
        let mut provider = Self { element, strings, maps: HashMap::default() };
        for map in grouped(element, "maps") {
            let entry = |entry: &'a Element| {
                let value = optional(entry, "value")?;
                // A negative value of a 32-bit enum is matched by its bits.
                let negative = || value.parse().ok().map(|value: i32| value.cast_unsigned().into());
                Some((parse_number(value).or_else(negative)?, provider.message(entry)?.to_owned()))
            };
            let entries = ValueMap::new(map.is("bitMap"), map.children.iter().filter_map(entry));
            provider.maps.insert(required(map, "name")?, Arc::new(entries));
        }
        Ok(provider)
    }

    fn message(&self, element: &'a Element) -> Option<&'a str> {
        let message = optional(element, "message")?;
        match message.strip_prefix("$(string.").and_then(|id| id.strip_suffix(')')) {
            Some(id) => Some(self.strings.get(id).map_or(id, |text| text.trim())),
            None => Some(message),
        }
    }

    /// A manifest that was rebuilt from a binary calls its tasks `task0`, `task1`, and its opcodes
    /// likewise; the real names are then the messages.
    fn real_names(&self, tag: &str) -> HashMap<&'a str, &'a str> {
        let is_placeholder =
            |name: &str| name.strip_prefix(tag).is_some_and(|rest| rest.parse::<u32>().is_ok());
        let named =
            |it: &'a Element| optional(it, "name").filter(|name| is_placeholder(name)).zip(self.message(it));
        self.element.descendants().filter(|it| it.is(tag)).filter_map(named).collect()
    }

    fn add_to(&self, library: &mut Library) -> Result<(), XmlError> {
        let guid = required(self.element, "guid")?;
        let provider = Uuid::try_parse(guid.trim_matches(['{', '}', ' ']))
            .map_err(|_| fault(self.element, format!("\"{guid}\" is not a GUID")))?;
        library.name_provider(provider, required(self.element, "name")?);
        let mut templates = HashMap::default();
        for template in grouped(self.element, "templates") {
            let properties = self.properties(template, &HashMap::default(), &mut 0)?;
            templates.insert(required(template, "tid")?, Arc::new(Layout::new(properties)));
        }
        let (tasks, opcodes, empty) = (self.real_names("task"), self.real_names("opcode"), Arc::default());
        for event in grouped(self.element, "events").filter(|it| it.is("event")) {
            let layout = optional(event, "template").map_or(Ok(&empty), |tid| {
                templates.get(tid).ok_or_else(|| fault(event, format!("there is no template \"{tid}\"")))
            })?;
            let task = optional(event, "task").filter(|&task| task != "win:None");
            let task = task.map(|task| *tasks.get(task).unwrap_or(&task));
            let schema = Schema {
                version: Some(small_number(event, "version", optional(event, "version").unwrap_or("0"))?),
                name: task.or(optional(event, "name")).or(optional(event, "symbol")).map(str::to_owned),
                opcode_name: optional(event, "opcode").map(|it| (*opcodes.get(it).unwrap_or(&it)).to_owned()),
                layout: Arc::clone(layout),
            };
            let id = small_number(event, "value", required(event, "value")?)?;
            library.add(EventKey { provider, selector: Selector::Id(id) }, schema);
        }
        Ok(())
    }

    /// The fields of a template or a struct. `outer` has the slots of the fields around a struct.
    fn properties(
        &self,
        parent: &'a Element,
        outer: &HashMap<&'a str, usize>,
        slots: &mut usize,
    ) -> Result<Vec<Property>, XmlError> {
        let (mut properties, mut earlier) = (Vec::new(), HashMap::default());
        for field in parent.children.iter().filter(|it| it.is("data") || it.is("struct")) {
            let extent = |attribute: &str| {
                let Some(text) = optional(field, attribute) else { return Ok(None) };
                match earlier.get(text).or(outer.get(text)) {
                    Some(&slot) => Ok(Some(Extent::Slot(slot))),
                    None if parse_number(text).is_some() => {
                        small_number(field, attribute, text).map(|number| Some(Extent::Fixed(number)))
                    }
                    None => Err(fault(field, format!("{attribute}=\"{text}\" names no earlier field"))),
                }
            };
            let shape = if field.is("struct") {
                Shape::Struct(self.properties(field, &earlier, slots)?)
            } else {
                self.value(field, extent("length")?.filter(|&length| length != Extent::Fixed(0)))?
            };
            let name = required(field, "name")?;
            properties.push(Property::new(name, shape, extent("count")?, *slots));
            earlier.insert(name, *slots);
            *slots += 1;
        }
        Ok(properties)
    }

    fn value(&self, field: &Element, length: Option<Extent>) -> Result<Shape, XmlError> {
        let name = required(field, "inType")?;
        let index = IN_TYPES.iter().position(|known| known.eq_ignore_ascii_case(without_prefix(name)));
        let stored = index.and_then(|index| in_type(index as u16 + 1, length));
        let stored = stored.ok_or_else(|| fault(field, format!("the inType \"{name}\" is unknown")))?;
        let map = optional(field, "map").and_then(|name| self.maps.get(name)).cloned();
        Ok(Shape::value(stored, optional(field, "outType").map_or(Style::Plain, style), map))
    }
}

fn style(out_type: &str) -> Style {
    match without_prefix(out_type).to_ascii_lowercase().as_str() {
        "string" => Style::Character,
        "boolean" => Style::Bool,
        "hexint8" | "hexint16" | "hexint32" | "hexint64" | "errorcode" | "ntstatus" | "hresult"
        | "codepointer" => Style::Hex,
        "port" => Style::Port,
        "ipv4" => Style::Ipv4,
        "ipv6" => Style::Ipv6,
        "socketaddress" => Style::SocketAddress,
        _ => Style::Plain,
    }
}
