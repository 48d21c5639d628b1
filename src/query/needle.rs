//! The text that `Contains` looks for, and a way to find it in a payload without formatting that.
//!
//! Turning numbers into text costs more than decoding them. But punctuation surrounds every name and
//! value of a payload's text, so a word without any lies inside one of them, and it can lie inside a
//! number only if numbers of that type have all its characters. Where a format knows the `Whereabouts` of
//! the word, most payloads are not even decoded.

use memchr::memmem::Finder;

use super::matcher::Folded;
use crate::trace::{Fields, Trace, Value, Whereabouts};

/// What `Fields::write_text` puts around names and values.
const PUNCTUATION: [char; 9] = ['=', ',', ' ', '[', ']', '{', '}', '(', ')'];

#[derive(Debug)]
pub(super) struct Needle {
    whole: Finder<'static>,
    /// Its longest stretch without punctuation.
    word: Finder<'static>,
    /// A stretch of the word that only ASCII folds to, as bytes and as UTF-16.
    stored: [Finder<'static>; 2],
    fits_integer: bool,
    fits_hex: bool,
    fits_float: bool,
    fits_keyword: bool,
}

impl Needle {
    pub(super) fn new(folded: &str) -> Self {
        let word = folded.split(PUNCTUATION).max_by_key(|word| word.len()).unwrap_or_default();
        let is_digits_or = |others: &str| word.chars().all(|c| c.is_ascii_digit() || others.contains(c));
        let is_part_of = |texts: &[&str]| texts.iter().any(|text| text.contains(word));
        // The Kelvin sign folds to `k`.
        let ascii =
            word.split(|c: char| !c.is_ascii() || c == 'k').max_by_key(|it| it.len()).unwrap_or_default();
        let wide: Vec<u8> = ascii.bytes().flat_map(|byte| [0, byte]).skip(1).collect();
        Self {
            stored: [ascii.as_bytes(), &wide].map(|bytes| Finder::new(bytes).into_owned()),
            whole: Finder::new(folded).into_owned(),
            word: Finder::new(word).into_owned(),
            fits_integer: is_digits_or("-"),
            fits_hex: is_digits_or("abcdefx"),
            fits_float: is_digits_or("-.e") || is_part_of(&["nan", "-inf"]),
            fits_keyword: is_part_of(&["true", "false", "null"]),
        }
    }

    #[inline]
    pub(super) fn is_in(&self, folded: &str) -> bool {
        self.whole.find(folded.as_bytes()).is_some()
    }

    /// `None` if the payload has the word, and only its whole text can tell of the rest.
    #[inline]
    pub(super) fn is_in_payload(&self, payload: &Fields, buffer: &mut Folded) -> Option<bool> {
        let has_word = |folded: &str| self.word.find(folded.as_bytes()).is_some();
        let is_found = has_word(buffer.of(payload.wording()))
            || (payload.figures().filter(|figure| self.fits(figure)))
                .any(|figure| has_word(buffer.fill(|text| figure.write_text(text))));
        (!is_found || self.word.needle() == self.whole.needle()).then_some(is_found)
    }

    /// For each kind, as far as it decides whether a payload has the whole needle.
    pub(super) fn whereabouts(&self, trace: &Trace) -> Vec<Whereabouts> {
        let word = str::from_utf8(self.word.needle()).unwrap_or_default();
        let fits_figure = self.fits_integer || self.fits_hex || self.fits_float || self.fits_keyword;
        let if_decisive = |found| match found {
            Whereabouts::Surely(_) if self.word.needle() == self.whole.needle() => found,
            Whereabouts::Nowhere | Whereabouts::InStoredText if !fits_figure => found,
            _ => Whereabouts::Unknown,
        };
        trace.parts().flat_map(|part| part.whereabouts(word)).map(if_decisive).collect()
    }

    /// `None` if it takes decoding to tell.
    #[inline]
    pub(super) fn is_in_stored(
        &self,
        payload: &[u8],
        place: Whereabouts,
        buffer: &mut Vec<u8>,
    ) -> Option<bool> {
        match place {
            Whereabouts::Unknown => None,
            Whereabouts::Nowhere => Some(false),
            Whereabouts::Surely(len) => (payload.len() >= len).then_some(true),
            Whereabouts::InStoredText => {
                buffer.clear();
                buffer.extend(payload.iter().map(u8::to_ascii_lowercase));
                self.stored.iter().all(|finder| finder.find(buffer).is_none()).then_some(false)
            }
        }
    }

    #[inline]
    fn fits(&self, figure: &Value<'_>) -> bool {
        match figure {
            Value::Int(_) | Value::UInt(_) | Value::Labelled(..) => self.fits_integer,
            Value::Hex(_) | Value::Bytes(_) => self.fits_hex,
            Value::Float(_) | Value::Float32(_) => self.fits_float,
            Value::Null | Value::Bool(_) => self.fits_keyword,
            Value::Text(_) | Value::List(_) | Value::Struct(_) => true,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn payload(name: &str, value: Value<'_>) -> Fields {
        let mut fields = Fields::default();
        fields.open_struct("Box");
        fields.push(name, value);
        fields.open_list("r");
        fields.push("", value);
        fields
    }

    #[test]
    fn any_piece_of_any_payload_is_found_just_where_the_text_has_it() {
        let payloads = [
            payload("a", Value::Null),
            payload("b", Value::Bool(true)),
            payload("c", Value::Bool(false)),
            payload("d", Value::Int(-120)),
            payload("e", Value::UInt(34)),
            payload("f", Value::Hex(0xab_cdef_0125)),
            payload("g", Value::Float(-1.5e-30)),
            payload("h", Value::Float(f64::NEG_INFINITY)),
            payload("i", Value::Float32(f32::NAN)),
            payload("j", Value::Bytes(&[0x12, 0xfe])),
            payload("k", Value::Labelled(-7, "Back")),
            payload("Größe", Value::Text("Ä b,c=d")),
        ];
        let mut buffer = Folded::default();
        let texts = payloads.each_ref().map(|payload| buffer.of(&payload.to_text()).to_owned());
        // Without its punctuation, a text has pieces that no payload has.
        for source in texts.iter().flat_map(|text| [text.clone(), text.replace(PUNCTUATION, "")]) {
            let characters: Vec<char> = source.chars().collect();
            for piece in (1..8).flat_map(|len| characters.windows(len)).map(String::from_iter) {
                let needle = Needle::new(&piece);
                for (payload, text) in payloads.iter().zip(&texts) {
                    match needle.is_in_payload(payload, &mut buffer) {
                        Some(is_found) => assert_eq!(is_found, text.contains(&piece), "{piece} in {text}"),
                        None => assert!(piece.contains(PUNCTUATION), "{piece} in {text}"),
                    }
                }
            }
        }
    }
}
