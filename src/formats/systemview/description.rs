//! Description files, which name an OS's calls and their values: `33 vTaskDelete task=%t | result=%u`.

use std::fs;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use foldhash::HashMap;
use regex::Regex;

use super::packet::EXTENDED;
use crate::support::text::decode_file;
use crate::support::units;

pub(super) const ISR: &str = "ISR";
pub(super) const MARKER: &str = "Marker";
pub(super) const DATA: &str = "Data";

const MAX_FILE_LEN: u64 = 10_000_000;
/// The recorder's own events. One of `EXTENDED` is listed as 3100 and its number.
const BUILT_IN: &str = "
    1 Overflow lost_so_far=%u
    2 IsrEnter isr=%Isr
    3 IsrExit
    4 TaskStartExec task=%t
    5 TaskStopExec
    6 TaskStartReady task=%t
    7 TaskStopReady task=%t cause=%u
    8 TaskCreate task=%t
    9 TaskInfo task=%t priority=%u name=%s
    10 TraceStart
    11 TraceStop
    12 SystimeCycles cycles=%u
    13 SystimeUs low=%u high=%u
    14 SysDesc description=%s
    15 MarkStart marker=%Marker
    16 MarkStop marker=%Marker
    17 Idle
    18 IsrToScheduler
    19 TimerEnter timer=%I
    20 TimerExit
    21 StackInfo task=%t base=%p size=%u usage=%u
    22 ModuleDesc module=%u first_event=%u description=%s
    23 DataSample data=%Data
    24 Init frequency=%u cpu_frequency=%u ram_base=%p id_shift=%u
    25 NameResource resource=%I name=%s
    26 Print
    27 NumModules count=%u
    28 EndCall
    29 TaskTerminate task=%t
    3100 Mark marker=%Marker
    3101 NameMarker marker=%u name=%s
    3102 HeapDefine heap=%I base=%I size=%u metadata_size=%u
    3103 HeapAlloc heap=%I block=%I size=%u
    3104 HeapAllocEx heap=%I block=%I size=%u tag=%u
    3105 HeapFree heap=%I block=%I
    3106 RegisterData data=%u name=%s type=%u offset=%d min=%d max=%d scale=%f unit=%s";

static PARAMETER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?:(\w+) ?= ?[^\s%]*)?%[-0-9.]*([A-Za-z]\w*)").expect("a pattern"));
static LABEL: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r#"(\S+?)=(?:"([^"]*)"|'([^']*)'|(\S+))"#).expect("a pattern"));

type Labels = Arc<HashMap<u32, String>>;

#[derive(Clone)]
pub(super) enum Type {
    Unsigned,
    Signed,
    Hex,
    Float,
    Text,
    Task,
    Resource,
    /// One of a class of things that the recording names.
    Numbered(&'static str),
    Labelled(Labels),
}

#[derive(Clone, Default)]
pub(super) struct Description {
    pub(super) name: String,
    pub(super) parameters: Vec<(String, Type)>,
    pub(super) result: Option<Type>,
}

#[derive(Default)]
pub(super) struct Descriptions {
    pub(super) events: HashMap<u32, Description>,
    types: HashMap<String, Labels>,
}

pub(super) fn built_in(id: u32, variant: u32) -> Option<Description> {
    static ALL: LazyLock<Descriptions> = LazyLock::new(|| {
        let mut all = Descriptions::default();
        all.add(BUILT_IN.lines(), 0);
        all
    });
    ALL.events.get(&if id == EXTENDED { variant.checked_add(EXTENDED * 100)? } else { id }).cloned()
}

pub(super) fn file_name(subject: &str) -> String {
    // The subject is the trace's text, and must not lead out of the folder.
    format!("SYSVIEW_{}.txt", subject.replace(['/', '\\', ':', '\0'], "_"))
}

fn number(text: &str) -> Option<u32> {
    match text.strip_prefix("0x") {
        Some(digits) => u32::from_str_radix(digits, 16).ok(),
        None => text.parse::<i64>().ok().map(|number| number as u32),
    }
}

fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).unwrap_or((text, ""))
}

impl Descriptions {
    /// Says whether there is such a file.
    pub(super) fn add_file(&mut self, path: &Path, first_id: u32) -> Result<bool, String> {
        if !path.is_file() {
            return Ok(false);
        }
        if path.metadata().is_ok_and(|file| file.len() > MAX_FILE_LEN) {
            return Err(format!("it is larger than the limit of {}", units::bytes(MAX_FILE_LEN)));
        }
        let bytes = fs::read(path).map_err(|error| error.to_string())?;
        match self.add(decode_file(&bytes).split(['\r', '\n']), first_id) {
            0 => Err("no line of it describes an event".to_owned()),
            _ => Ok(true),
        }
    }

    /// A module's ids count from its first. Returns how many events the lines describe.
    pub(super) fn add<'a>(&mut self, lines: impl Iterator<Item = &'a str>, first_id: u32) -> usize {
        let lines: Vec<_> = lines.map(|line| split_word(line.split('#').next().unwrap_or(line))).collect();
        for (_, rest) in lines.iter().filter(|(word, _)| *word == "NamedType") {
            let (name, labels) = split_word(rest);
            let label = |found: regex::Captures<'_>| {
                Some((number(&found[1])?, found.iter().skip(2).flatten().next()?.as_str().to_owned()))
            };
            let known = self.types.entry(name.to_owned()).or_default();
            Arc::make_mut(known).extend(LABEL.captures_iter(labels).filter_map(label));
        }
        let mut count = 0;
        for (id, rest) in lines.iter().filter_map(|(word, rest)| Some((number(word)?, rest))) {
            let (name, formats) = split_word(rest);
            let (parameters, result) = formats.split_once('|').unwrap_or((formats, ""));
            if !name.is_empty() {
                let result = self.parameters(result).into_iter().next().map(|(_, it)| it);
                let description =
                    Description { name: name.into(), parameters: self.parameters(parameters), result };
                self.events.insert(first_id.wrapping_add(id), description);
                count += 1;
            }
        }
        count
    }

    fn parameters(&self, format: &str) -> Vec<(String, Type)> {
        let parameter = |(index, found): (usize, regex::Captures<'_>)| {
            let name =
                found.get(1).map_or_else(|| format!("value{}", index + 1), |it| it.as_str().to_owned());
            (name, self.type_of(&found[2]))
        };
        PARAMETER.captures_iter(format).enumerate().map(parameter).collect()
    }

    fn type_of(&self, word: &str) -> Type {
        if let Some(labels) = self.types.get(word) {
            return Type::Labelled(Arc::clone(labels));
        }
        match word {
            "Isr" => Type::Numbered(ISR),
            "Marker" => Type::Numbered(MARKER),
            "Data" => Type::Numbered(DATA),
            "d" | "D" => Type::Signed,
            "x" | "X" | "p" | "b" | "B" => Type::Hex,
            "f" => Type::Float,
            "s" => Type::Text,
            "t" | "T" => Type::Task,
            "I" => Type::Resource,
            _ => Type::Unsigned,
        }
    }
}
