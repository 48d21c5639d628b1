//! Makes names that differ only in detail alike, so that they are counted together.

use std::borrow::Cow;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

/// A regular expression that picks a part of a text.
#[derive(Clone, Debug)]
pub(crate) struct Extract(Regex);

impl PartialEq for Extract {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl FromStr for Extract {
    type Err = regex::Error;

    fn from_str(pattern: &str) -> Result<Self, regex::Error> {
        Regex::new(pattern).map(Self)
    }
}

impl Extract {
    pub(crate) fn pattern(&self) -> &str {
        self.0.as_str()
    }

    /// The first capture that took part in the match, or the whole match if there is none.
    pub(crate) fn part_of<'a>(&self, text: &'a str) -> Option<&'a str> {
        let captures = self.0.captures(text)?;
        captures.iter().skip(1).flatten().next().or(captures.get(0)).map(|part| part.as_str())
    }
}

/// A dash is a sign only where no word comes before it: `frame -1`, but not `worker-1`.
const NUMBER: &str = r"(\B-)?(0[xX][[:xdigit:]]+|[0-9]+(\.[0-9]+)*)";

/// The name with `#` for each number.
pub(crate) fn fold_numbers(name: &str) -> Cow<'_, str> {
    static NUMBERS: LazyLock<Result<Regex, regex::Error>> = LazyLock::new(|| Regex::new(NUMBER));
    NUMBERS.as_ref().map_or(name.into(), |numbers| numbers.replace_all(name, "#"))
}

/// A regular expression for the texts that fold to this one.
pub(crate) fn unfolded(folded: &str) -> String {
    folded.split('#').map(regex::escape).collect::<Vec<_>>().join(&format!("(#|{NUMBER})"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_of_every_spelling_fold_alike() {
        assert_eq!(["at 98", "at -1", "at 0x7fAe", "at 1.25"].map(fold_numbers), ["at #"; 4]);
        assert_eq!(fold_numbers("worker-12 (3)."), "worker-# (#).");
    }

    #[test]
    fn the_first_capture_that_matched_is_taken() {
        let part = |pattern: &str| pattern.parse::<Extract>().unwrap().part_of("load a.js");
        assert_eq!([r"(\.css)|(\.js)", r"\w+", "x"].map(part), [Some(".js"), Some("load"), None]);
    }
}
