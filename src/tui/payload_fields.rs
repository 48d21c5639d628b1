//! The fields of payloads, for the menus that offer them.

use crate::trace::{Children, Field, Value};

const MAX_PATHS: usize = 500;
/// The endings of the names of fields that hold a quantity, which some providers mark as hexadecimal.
const QUANTITIES: [&str; 4] = ["Size", "Amount", "Length", "Bytes"];

/// A size or a length, with the word that its name ends in.
pub(super) fn quantity(field: &Field<'_>) -> Option<(&'static str, u64)> {
    let number = match field.value {
        Value::Hex(number) | Value::UInt(number) => number,
        Value::Int(number) => number.try_into().ok()?,
        _ => return None,
    };
    let name = field.name.to_ascii_lowercase();
    Some((QUANTITIES.into_iter().find(|ending| name.ends_with(&ending.to_ascii_lowercase()))?, number))
}

/// Adds the paths of a payload's fields, with a sample value for each new one.
pub(super) fn add_paths(members: Children<'_>, parent: &str, found: &mut Vec<(String, String)>) {
    for field in members.filter(|field| !field.name.is_empty()) {
        let path = format!("{parent}{}", field.name);
        match field.value {
            Value::Struct(inner) => add_paths(inner, &format!("{path}."), found),
            value if found.len() < MAX_PATHS && found.iter().all(|(known, _)| *known != path) => {
                found.push((path, value.to_string()))
            }
            _ => {}
        }
    }
}
