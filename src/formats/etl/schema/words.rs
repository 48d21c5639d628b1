//! Tells from a layout where a word can be in the text of its payloads, so that a search decodes few.

use super::layout::{Extent, Layout, Presence, Property, Shape, Style, Type};
use crate::trace::Whereabouts;

/// The fields that a payload gets where its layout is missing or does not fit.
const ADDED_NAMES: [&str; 2] = ["strings", "undecoded_bytes"];
/// Beside digits, the characters of GUIDs and addresses, of times, of SIDs, and between flags.
const ALPHABETS: [&str; 4] = ["abcdef-.:%", "-+.:tz", "s-", "|"];
/// Every property may share one huge map, so larger ones are not searched.
const MOST_LABELS: usize = 1024;

/// A payload is read by one of `layouts`; without any, the strings in it are guessed.
pub(in crate::formats::etl) fn whereabouts(
    word: &str,
    layouts: &[&Layout],
    pointer_size: usize,
) -> Whereabouts {
    let sure =
        |len: usize, layout: &&Layout| Some(len.max(sure_from(word, &layout.properties, pointer_size)?));
    if let Some(len) = layouts.iter().try_fold(0, sure).filter(|_| !layouts.is_empty()) {
        return Whereabouts::Surely(len);
    }
    let is_spelled_in = |letters: &str| word.chars().all(|c| c.is_ascii_digit() || letters.contains(c));
    let mut has_text = layouts.is_empty();
    if ALPHABETS.into_iter().any(is_spelled_in)
        || ADDED_NAMES.iter().any(|name| name.contains(word))
        || layouts.iter().any(|layout| may_name(word, &layout.properties, &mut has_text))
    {
        Whereabouts::Unknown
    } else if has_text {
        Whereabouts::InStoredText
    } else {
        Whereabouts::Nowhere
    }
}

/// The end of the first field at a fixed place that has the word in its name, or in its `0x`.
fn sure_from(word: &str, properties: &[Property], pointer_size: usize) -> Option<usize> {
    let mut end = 0;
    for property in properties {
        let Shape::Value { stored, style, map } = &property.shape else { return None };
        let count = match property.count {
            None => 1,
            Some(Extent::Fixed(count @ 1..)) if property.presence != Presence::Hidden => usize::from(count),
            Some(Extent::Rest) if *style == Style::Hex && property.presence != Presence::Hidden => 1,
            Some(_) => return None,
        };
        end += count * stored.fixed_size(pointer_size)?;
        let is_hex = *style == Style::Hex && map.is_none() && *stored != Type::FileTime;
        let has_word = has(&property.name, word) == Some(true) || (is_hex && "0x".contains(word));
        if has_word && property.presence != Presence::Hidden {
            return Some(end);
        }
        if property.count == Some(Extent::Rest) {
            break;
        }
    }
    None
}

/// Whether a name or a label may have the word. If none does, `has_text` is set if any value is text.
fn may_name(word: &str, properties: &[Property], has_text: &mut bool) -> bool {
    let may_have = |text: &str| has(text, word) != Some(false);
    properties.iter().any(|property| {
        may_have(&property.name)
            || match &property.shape {
                Shape::Struct(members) => may_name(word, members, has_text),
                Shape::Value { stored, style, map } => {
                    *has_text |= matches!(stored, Type::Text(..)) || *style == Style::Character;
                    map.as_ref()
                        .is_some_and(|map| map.labels().len() > MOST_LABELS || map.labels().any(may_have))
                }
            }
    })
}

/// `None` for text whose case only the query knows how to fold.
fn has(text: &str, word: &str) -> Option<bool> {
    text.is_ascii().then(|| text.to_ascii_lowercase().contains(word))
}
