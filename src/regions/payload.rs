//! `PayloadIdentifier`: a test of one field, and the forms of text that the two rule sets compare.

use std::borrow::Cow;
use std::fmt;
use std::hash::{Hash, Hasher};

use regex::{Regex, RegexBuilder};

use crate::trace::{Fields, Value};

/// Stands for the process's token in a `FieldValue`, once that is folded.
const PROCESS_NAME: &str = "${processname}";
/// Bytes of one compiled pattern. Those of real files take a few thousand.
const MAX_PATTERN_SIZE: usize = 1 << 20;

#[derive(Clone, Debug)]
pub(super) struct PayloadTest {
    pub(super) field: String,
    /// As the file gives it.
    pub(super) value: String,
    pub(super) relation: Relation,
}

#[derive(Clone, Debug)]
pub(super) enum Relation {
    /// With the value as a number, if it is one.
    Equal(Option<i128>),
    Contains,
    DoesNotContain,
    Matches(Pattern),
    /// The launch rules' test: the folded field contains this folded value.
    Loose(String),
    /// As `Loose`, with a placeholder that only a process can fill.
    NamesProcess,
}

impl Relation {
    pub(super) fn loose(value: &str) -> Self {
        let folded = fold(value);
        if folded.contains(PROCESS_NAME) { Self::NamesProcess } else { Self::Loose(folded) }
    }
}

impl PayloadTest {
    pub(super) fn names_process(&self) -> bool {
        matches!(self.relation, Relation::NamesProcess)
    }

    /// Whether the value is `${ProcessName}` and nothing else, so that a package may stand in for it.
    pub(super) fn is_only_process_name(&self) -> bool {
        fold(&self.value) == PROCESS_NAME
    }

    /// The folded text that the field must contain for the process with that token.
    pub(super) fn wanted_for(&self, token: &str) -> String {
        fold(&self.value).replace(PROCESS_NAME, token)
    }

    /// A test that names the process only asks here that the field is there.
    pub(super) fn passes(&self, fields: &Fields) -> bool {
        let Some(value) = fields.get(&self.field) else { return false };
        match &self.relation {
            Relation::Equal(number) => {
                (number.is_some() && *number == value.as_integer())
                    || spellings(value).any(|text| text == self.value)
            }
            Relation::Contains => shown(value).contains(&self.value),
            Relation::DoesNotContain => !shown(value).contains(&self.value),
            Relation::Matches(pattern) => spellings(value).any(|text| pattern.0.is_match(&text)),
            Relation::Loose(part) => !part.is_empty() && folded(value).contains(part),
            Relation::NamesProcess => true,
        }
    }

    /// For a test of equality: a value that passes has one of these among its `spellings`.
    pub(super) fn index_keys(&self) -> Option<impl Iterator<Item = String>> {
        let Relation::Equal(number) = self.relation else { return None };
        let decimal = number.map(|number| number.to_string()).filter(|decimal| *decimal != self.value);
        Some(decimal.into_iter().chain([self.value.clone()]))
    }
}

/// What the field must do, as in `contain "Notes"`.
impl fmt::Display for PayloadTest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verb = match self.relation {
            Relation::Equal(_) => "be",
            Relation::Contains | Relation::Loose(_) | Relation::NamesProcess => "contain",
            Relation::DoesNotContain => "not contain",
            Relation::Matches(_) => "match",
        };
        write!(f, "{verb} \"{}\"", self.value)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Pattern(Regex);

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Eq for Pattern {}

impl Hash for Pattern {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_str().hash(state);
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.as_str();
        f.pad(text.strip_prefix("^(?:").and_then(|it| it.strip_suffix(")$")).unwrap_or(text))
    }
}

impl Pattern {
    pub(super) fn is_match(&self, text: &str) -> bool {
        self.0.is_match(text)
    }

    /// A pattern that must match the whole text.
    pub(super) fn whole(pattern: &str) -> Result<Self, String> {
        // On its own first, or a stray `)` would close the group around it.
        Self::compile(&mut RegexBuilder::new(pattern))?;
        Self::compile(&mut RegexBuilder::new(&format!("^(?:{pattern})$")))
    }

    /// A pattern for `capture`. It ignores case.
    pub(super) fn capturing(pattern: &str) -> Result<Self, String> {
        Self::compile(RegexBuilder::new(pattern).case_insensitive(true))
    }

    /// The first group, or all of the match if the pattern has no group.
    pub(super) fn capture<'a>(&self, text: &'a str) -> Option<&'a str> {
        Some(self.0.captures(text)?.get(usize::from(self.0.captures_len() > 1))?.as_str())
    }

    fn compile(builder: &mut RegexBuilder) -> Result<Self, String> {
        builder.size_limit(MAX_PATTERN_SIZE).build().map(Self).map_err(|error| {
            // The lines before the last draw the pattern with a caret.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            format!("the regular expression cannot be used: {cause}")
        })
    }
}

/// Decimal, or hexadecimal after `0x`.
pub(super) fn parse_integer(text: &str) -> Option<i128> {
    let text = text.trim();
    match text.strip_prefix("0x").or_else(|| text.strip_prefix("0X")) {
        Some(digits) => i128::from_str_radix(digits, 16).ok(),
        None => text.parse().ok(),
    }
}

/// The value as it is displayed.
pub(super) fn shown(value: Value<'_>) -> Cow<'_, str> {
    value.as_text().map_or_else(|| value.to_string().into(), Cow::from)
}

/// As `shown`, but a number is decimal however it is displayed.
pub(super) fn plain(value: Value<'_>) -> Cow<'_, str> {
    match value {
        Value::Hex(number) => number.to_string().into(),
        Value::Labelled(number, _) => number.to_string().into(),
        _ => shown(value),
    }
}

/// The texts that a file may give for a value: as displayed, as a plain number, or its label.
pub(super) fn spellings(value: Value<'_>) -> impl Iterator<Item = Cow<'_, str>> {
    let (number, label) = match value {
        Value::Hex(_) => (Some(plain(value)), None),
        Value::Labelled(_, label) => (Some(plain(value)), Some(label)),
        Value::Bool(true) => (Some("1".into()), Some("True")),
        Value::Bool(false) => (Some("0".into()), Some("False")),
        _ => (None, None),
    };
    [Some(shown(value)), number, label.map(Cow::from)].into_iter().flatten()
}

/// The value as the launch rules compare it.
pub(super) fn folded(value: Value<'_>) -> String {
    match value {
        Value::Bytes(_) | Value::List(_) | Value::Struct(_) => "<binary>".to_owned(),
        _ => fold(&plain(value)),
    }
}

/// `BlankWinuiApp.exe` is in a package called `blank_winui_app`.
pub(super) fn fold(text: &str) -> String {
    text.to_lowercase().replace('_', "")
}

/// What `${ProcessName}` stands for, folded. `mspaint.exe` is in a package called `Paint`.
pub(super) fn token(image_name: &str) -> String {
    let name = image_name.to_lowercase();
    let stem = name.strip_suffix(".exe").unwrap_or(&name);
    fold(stem.strip_prefix("ms").filter(|rest| !rest.is_empty()).unwrap_or(stem))
}
