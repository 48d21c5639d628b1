//! Parses the metadata of CTF 2: a sequence of JSON objects, called fragments.

use std::sync::Arc;

use foldhash::HashMap;
use serde::Deserialize;
use serde_json::Value;

use super::model::{
    Choice, Clock, Dialect, Encoding, EventClass, Length, Location, LocationRoot, Metadata, Name, Notation,
    Number, Ranges, Scope, Shape, Special, StreamClass, Type,
};

pub(super) const SEPARATOR: char = '\x1e';
/// serde_json's own limit.
const MAX_JSON_DEPTH: usize = 128;
const LOG_LEVELS: [&str; 7] = ["emergency", "alert", "critical", "error", "warning", "notice", "info"];

type Parsed<T> = Result<T, String>;

pub(super) fn parse(text: &str, into: &mut Metadata) -> Result<(), String> {
    into.dialect = Dialect::Json;
    let mut parser = Parser::default();
    let fragments = text.split(SEPARATOR).map(|it| it.trim_matches(|c: char| c.is_whitespace() || c == '\0'));
    for (index, fragment) in fragments.filter(|fragment| !fragment.is_empty()).enumerate() {
        let limit = format!("the limit of {MAX_JSON_DEPTH} levels of nesting is");
        let object =
            serde_json::from_str(fragment).map_err(|it| it.to_string().replace("recursion limit", &limit));
        let added = object.and_then(|object| parser.fragment(&object, into));
        added.map_err(|fault| format!("fragment {}: {fault}", index + 1))?;
    }
    Ok(())
}

fn optional<'a, T: Deserialize<'a>>(object: &'a Value, key: &str) -> Parsed<Option<T>> {
    object.get(key).map(T::deserialize).transpose().map_err(|_| format!("`{key}` is not valid"))
}

fn required<'a, T: Deserialize<'a>>(object: &'a Value, key: &str) -> Parsed<T> {
    optional(object, key)?.ok_or_else(|| format!("`{key}` is missing"))
}

fn items<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = &'a Value> {
    object[key].as_array().into_iter().flatten()
}

fn entries<'a>(object: &'a Value, key: &str) -> impl Iterator<Item = (&'a String, &'a Value)> {
    object[key].as_object().into_iter().flatten()
}

#[derive(Default)]
struct Parser {
    aliases: HashMap<String, Arc<Type>>,
}

impl Parser {
    fn fragment(&mut self, object: &Value, into: &mut Metadata) -> Parsed<()> {
        let scope = |key| object.get(key).map(|_| self.class_at(object, key)).transpose();
        match required(object, "type")? {
            "preamble" => {
                if required::<u64>(object, "version")? != 2 {
                    return Err("the version is not 2".to_owned());
                }
                if let Some((extension, _)) = entries(object, "extensions").next() {
                    return Err(format!("the trace needs an extension of `{extension:.60}`"));
                }
                into.uuid = optional(object, "uuid")?;
            }
            "field-class-alias" => {
                self.aliases.insert(required(object, "name")?, self.class_at(object, "field-class")?);
            }
            "trace-class" => {
                let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                into.environment =
                    entries(object, "environment").map(|(key, it)| (key.clone(), text(it))).collect();
                into.packet_header = scope("packet-header-field-class")?;
            }
            "clock-class" => into.clocks.push((required::<&str>(object, "id")?.into(), clock(object)?)),
            "data-stream-class" => into.streams.push(StreamClass {
                id: optional(object, "id")?.unwrap_or(0),
                clock: optional::<&str>(object, "default-clock-class-id")?.map(Name::from),
                packet_context: scope("packet-context-field-class")?,
                event_header: scope("event-record-header-field-class")?,
                common_context: scope("event-record-common-context-field-class")?,
            }),
            "event-record-class" => into.events.push(EventClass {
                id: optional(object, "id")?.unwrap_or(0),
                stream: Some(optional(object, "data-stream-class-id")?.unwrap_or(0)),
                name: optional(object, "name")?.unwrap_or_default(),
                namespace: optional(object, "namespace")?,
                log_level: log_level(object),
                context: scope("specific-context-field-class")?,
                payload: scope("payload-field-class")?,
            }),
            other => return Err(format!("`{other:.60}` is no type of fragment")),
        }
        Ok(())
    }

    fn class_at(&self, parent: &Value, key: &str) -> Parsed<Arc<Type>> {
        let class = parent.get(key).ok_or_else(|| format!("`{key}` is missing"))?;
        if let Some(alias) = class.as_str() {
            return self.aliases.get(alias).cloned().ok_or_else(|| format!("`{alias:.60}` is no alias"));
        }
        let kind: &str = required(class, "type")?;
        let bytes = |length, encoding| Shape::Bytes { length, encoding, special: special(class) };
        let shape = match kind {
            "null-terminated-string" => bytes(None, encoding(class)?),
            "static-length-string" | "dynamic-length-string" => bytes(Some(length(class)?), encoding(class)?),
            "static-length-blob" | "dynamic-length-blob" => bytes(Some(length(class)?), Encoding::Binary),
            "static-length-array" | "dynamic-length-array" => {
                Shape::Array(length(class)?, self.class_at(class, "element-field-class")?)
            }
            "structure" => {
                let member =
                    |it| Ok((required::<&str>(it, "name")?.into(), self.class_at(it, "field-class")?));
                Shape::Struct(items(class, "member-classes").map(member).collect::<Parsed<_>>()?)
            }
            "optional" | "variant" => {
                let is_optional = kind == "optional";
                let options = items(class, "options").chain(is_optional.then_some(class));
                let choices = options.map(|option| self.choice(option)).collect::<Parsed<_>>()?;
                let selector = Some(location(&class["selector-field-location"])?);
                Shape::Variant { selector, choices, is_optional }
            }
            _ => Shape::Number(number(kind, class)?),
        };
        Type::new(shape, optional(class, "alignment")?.or(optional(class, "minimum-alignment")?).unwrap_or(1))
    }

    fn choice(&self, option: &Value) -> Parsed<Choice> {
        let when_true = || Ok(vec![1..=i128::MAX]);
        let ranges = option.get("selector-field-ranges").map_or_else(when_true, ranges)?;
        Ok(Choice { ranges: Some(ranges), name: None, content: self.class_at(option, "field-class")? })
    }
}

fn clock(object: &Value) -> Parsed<Clock> {
    let offset = &object["offset-from-origin"];
    Ok(Clock {
        frequency: required::<std::num::NonZeroU64>(object, "frequency")?.get(),
        offset_seconds: optional(offset, "seconds")?.unwrap_or(0),
        offset_cycles: optional(offset, "cycles")?.unwrap_or(0u64).into(),
        is_unix_time: object["origin"] == "unix-epoch",
    })
}

/// Babeltrace and LTTng each keep it under an attribute of their own.
fn log_level(object: &Value) -> Option<u64> {
    let name = entries(object, "attributes").find_map(|(_, attributes)| attributes["log-level"].as_str())?;
    let level = LOG_LEVELS.iter().position(|level| *level == name);
    Some(level.or(name.starts_with("debug").then_some(LOG_LEVELS.len()))? as u64)
}

fn number(kind: &str, class: &Value) -> Parsed<Number> {
    let unknown = || format!("`{kind:.60}` is no type of field class");
    let (sizing, content) = kind.split_once("-length-").ok_or_else(unknown)?;
    let (bits, is_big_endian) = match (sizing, optional(class, "byte-order")?) {
        ("variable", _) => (None, false),
        ("fixed", Some(order @ ("big-endian" | "little-endian"))) => {
            (Some(required(class, "length")?), order == "big-endian")
        }
        ("fixed", _) => return Err("`byte-order` is missing or not valid".to_owned()),
        _ => return Err(unknown()),
    };
    let notation = match content {
        "unsigned-integer" | "signed-integer" if class["preferred-display-base"] != 16 => Notation::Decimal,
        "floating-point-number" if matches!(bits, Some(32 | 64)) => Notation::Float,
        "unsigned-integer" | "signed-integer" | "floating-point-number" | "bit-array" => Notation::Hex,
        "boolean" => Notation::Boolean,
        "bit-map" => Notation::Flags,
        _ => return Err(unknown()),
    };
    let labels = entries(class, "mappings").chain(entries(class, "flags"));
    Ok(Number {
        bits,
        is_big_endian: Some(is_big_endian),
        is_reversed: class["bit-order"] == if is_big_endian { "first-to-last" } else { "last-to-first" },
        is_signed: content == "signed-integer",
        notation,
        labels: labels.map(|(name, set)| Ok((name.as_str().into(), ranges(set)?))).collect::<Parsed<_>>()?,
        special: special(class),
        clock: None,
    })
}

fn special(class: &Value) -> Special {
    let known = |role: &Value| {
        Some(match role.as_str()? {
            "packet-magic-number" => Special::Magic,
            "metadata-stream-uuid" => Special::Uuid,
            "data-stream-class-id" => Special::StreamClass,
            "data-stream-id" => Special::Stream,
            "packet-total-length" => Special::PacketSize,
            "packet-content-length" => Special::ContentSize,
            "default-clock-timestamp" => Special::Clock,
            "packet-end-default-clock-timestamp" => Special::EndClock,
            "packet-sequence-number" => Special::Sequence,
            "discarded-event-record-counter-snapshot" => Special::Discarded,
            "event-record-class-id" => Special::EventClass,
            _ => return None,
        })
    };
    items(class, "roles").find_map(known).unwrap_or_default()
}

fn ranges(set: &Value) -> Parsed<Ranges> {
    let bound = |value: &Value| value.as_number()?.as_i128();
    let all =
        set.as_array().and_then(|set| set.iter().map(|it| Some(bound(&it[0])?..=bound(&it[1])?)).collect());
    all.ok_or_else(|| "a range is not a pair of integers".to_owned())
}

fn encoding(class: &Value) -> Parsed<Encoding> {
    match optional(class, "encoding")?.unwrap_or("utf-8") {
        "utf-8" => Ok(Encoding::Utf8),
        name @ ("utf-16le" | "utf-16be" | "utf-32le" | "utf-32be") => {
            let unit = if name.contains("16") { 2 } else { 4 };
            Ok(Encoding::Wide { unit, is_big_endian: name.ends_with("be") })
        }
        other => Err(format!("`{other:.60}` is no encoding")),
    }
}

fn length(class: &Value) -> Parsed<Length> {
    match class.get("length-field-location") {
        Some(field) => location(field).map(Length::Field),
        None => required(class, "length").map(Length::Fixed),
    }
}

fn location(object: &Value) -> Parsed<Location> {
    let origin = match optional(object, "origin")? {
        None => LocationRoot::Enclosing,
        Some("packet-header") => LocationRoot::Root(Scope::PacketHeader),
        Some("packet-context") => LocationRoot::Root(Scope::PacketContext),
        Some("event-record-header") => LocationRoot::Root(Scope::EventHeader),
        Some("event-record-common-context") => LocationRoot::Root(Scope::CommonContext),
        Some("event-record-specific-context") => LocationRoot::Root(Scope::SpecificContext),
        Some("event-record-payload") => LocationRoot::Root(Scope::Payload),
        Some(other) => return Err(format!("`{other:.60}` is no origin")),
    };
    let path: Vec<Option<&str>> = required(object, "path")?;
    Ok(Location { origin, path: path.into_iter().map(|step| step.map(Name::from)).collect() })
}
