//! Reads the records that tell of processes and threads, for the importer's `TaskTracker`.

use foldhash::HashMap;

use super::kinds::Description;
use super::record::NO_ID;
use super::scan::MetadataRecord;
use super::schema::{PayloadReader, Phase, Purpose, Reporter, builtin, file_name};
use crate::import::{Importer, TaskTracker, TickClock};
use crate::trace::{Fields, Nanos, OsId, Process, ProcessId, Value};

/// The kernel logger and the Kernel-Process provider report one start microseconds apart.
const SAME_START: Nanos = 1_000_000_000;
/// Two sessions that log the same start differ by no more than this, once their wall clocks have placed them.
const SAME_RECORD: Nanos = 20_000_000;
/// Some records cut an image's name to this many characters.
const SHORT_NAME: usize = 14;

/// `notes` are in time order.
pub(super) fn track(
    notes: &[MetadataRecord],
    descriptions: &[Description],
    clock: &TickClock,
    importer: &mut Importer,
) {
    let (mut reader, mut fields, mut started_by) =
        (PayloadReader::default(), Fields::default(), HashMap::default());
    for note in notes {
        let Description { layout: Some(layout), purpose, pointer_size, .. } =
            &descriptions[note.kind.index()]
        else {
            continue;
        };
        let mut read = || {
            fields.clear();
            reader.read(layout, &note.payload, *pointer_size, &mut fields);
        };
        let time = clock.nanos(note.ticks);
        match *purpose {
            Purpose::Process(phase, reporter) => {
                read();
                let process =
                    track_process(&mut importer.tasks, &mut started_by, (phase, reporter), time, &fields);
                if let (Some(process), Phase::Start, Reporter::Provider) = (process, phase, reporter) {
                    importer.announce(time, note.locator, process);
                }
            }
            Purpose::Thread(phase) => {
                read();
                track_thread(&mut importer.tasks, phase, time, &fields);
            }
            _ => {}
        }
    }
}

/// `started_by` has who reported each start, until the other reporter's record has come too.
fn track_process(
    tasks: &mut TaskTracker,
    started_by: &mut HashMap<ProcessId, Reporter>,
    (phase, reporter): (Phase, Reporter),
    time: Nanos,
    fields: &Fields,
) -> Option<ProcessId> {
    let pid = OsId::number(id_in(fields, builtin::PID_FIELDS)?);
    let name = text_in(fields, &["ImageFileName", "ImageName"]).map(file_name);
    let holder = tasks.find_process(&pid, time);
    let is_same = |id: &ProcessId| {
        let process = &tasks[*id];
        let is_namesake = name.zip(process.name.as_deref()).is_none_or(|(a, b)| is_same_image(a, b));
        match (phase, process.start) {
            (Phase::Start, Some(start)) => {
                let is_echo = started_by.remove(id).is_some_and(|first| first != reporter);
                let is_near = (is_echo && time - start < SAME_START) || time - start <= SAME_RECORD;
                is_namesake && is_near && process.end.is_none()
            }
            (Phase::Start, None) => false,
            _ => is_namesake || process.end.is_none(),
        }
    };
    let id = match holder.filter(is_same) {
        Some(id) => id,
        None if phase == Phase::Start => {
            let id = tasks.start_process(&pid, time);
            started_by.insert(id, reporter);
            id
        }
        None if holder.is_some() => tasks.replace_process(&pid, time),
        None => tasks.process_at(&pid, time),
    };
    if phase == Phase::End {
        tasks[id].end = Some(time);
    }
    describe_process(&mut tasks[id], name, fields);
    Some(id)
}

fn track_thread(tasks: &mut TaskTracker, phase: Phase, time: Nanos, fields: &Fields) -> Option<()> {
    let pid = OsId::number(id_in(fields, builtin::PID_FIELDS)?);
    let tid = OsId::number(id_in(fields, builtin::TID_FIELDS)?);
    let is_new = match tasks.find_life(&tid, time) {
        Some(life) => life.pid != pid || (phase == Phase::Start && life.end.is_some()),
        None => phase == Phase::Start,
    };
    let life = if is_new { tasks.start_thread(&tid, time) } else { tasks.life_at(&tid, time) };
    life.pid = pid;
    if phase == Phase::End {
        life.end = Some(time);
    }
    life.set_name(time, text_in(fields, &["ThreadName"]).unwrap_or_default());
    Some(())
}

fn describe_process(process: &mut Process, name: Option<&str>, fields: &Fields) {
    if let Some(name) = name.filter(|name| process.name.as_ref().is_none_or(|old| name.len() > old.len())) {
        process.name = Some(name.to_owned());
    }
    if let Some(parent) = id_in(fields, &["ParentId", "ParentProcessID"]) {
        process.parent = OsId::number(parent);
    }
    if let Some(package) = text_in(fields, &["PackageFullName"]) {
        process.package = Some(package.to_owned());
    }
    if let Some(command_line) = text_in(fields, &["CommandLine"]) {
        process.command_line = Some(command_line.to_owned());
        if name.is_some_and(|name| name.eq_ignore_ascii_case("svchost.exe")) {
            process.tag = service_group(command_line);
        }
    }
}

/// `netsvcs` for `svchost.exe -k netsvcs`, and `netsvcs: Themes` if `-s Themes` follows.
fn service_group(command_line: &str) -> Option<String> {
    let after = |option: &str| {
        let mut words = command_line.split_whitespace();
        words.find(|word| word.eq_ignore_ascii_case(option))?;
        words.next().map(|word| word.trim_matches('"'))
    };
    let group = after("-k")?;
    Some(after("-s").map_or_else(|| group.to_owned(), |service| format!("{group}: {service}")))
}

fn is_same_image(a: &str, b: &str) -> bool {
    let start = |name: &str| name.chars().take(SHORT_NAME).flat_map(char::to_lowercase).collect::<String>();
    // Narrow and wide records spell other letters differently.
    start(a) == start(b) || !(a.is_ascii() && b.is_ascii())
}

/// The first of these fields that the payload has, as a pid or tid.
pub(super) fn id_in(fields: &Fields, names: &[&str]) -> Option<u32> {
    let id = names.iter().find_map(|name| fields.get(name))?.as_integer()?;
    u32::try_from(id).ok().filter(|&id| id != NO_ID)
}

/// The first of these fields that the payload has, as text that is not empty.
pub(super) fn text_in<'a>(fields: &'a Fields, names: &[&str]) -> Option<&'a str> {
    names.iter().find_map(|name| fields.get(name)).and_then(Value::as_text).filter(|text| !text.is_empty())
}
