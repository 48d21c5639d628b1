//! Finds the file behind a wait. A disk completion wakes its thread from a DPC, which names no cause.

use foldhash::HashMap;

use super::source::EtlSource;
use super::tasks::{id_in, text_in};
use crate::trace::{Decoder, EventId, Fields, Kind, Nanos, OsId, Part, ScheduleBuilder, ThreadId};

/// A disk transfer or a hard fault that has ended.
pub(super) struct Transfer {
    pub(super) thread: ThreadId,
    /// For a hard fault, which its thread logs once it runs again.
    pub(super) fault_began: Option<Nanos>,
    pub(super) reason: String,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Naming {
    Create,
    Delete,
    /// A rundown, which tells of a file that has been open for some time.
    Present,
}

/// The names of each file object, in time order. The kernel reuses the objects.
#[derive(Default)]
pub(super) struct FileNames(HashMap<i128, Vec<(Nanos, Naming, String)>>);

/// What the events of this kind are called as the reason for a wait, if they can be one.
pub(super) fn transfer_name(kind: &Kind) -> Option<&'static str> {
    match kind.name() {
        "DiskIo/Read" => Some("disk read"),
        "DiskIo/Write" => Some("disk write"),
        "PageFault/HardFault" => Some("hard fault"),
        _ => None,
    }
}

fn naming(kind: &Kind) -> Option<Naming> {
    match kind.name() {
        "FileIo/FileCreate" => Some(Naming::Create),
        "FileIo/FileDelete" => Some(Naming::Delete),
        "FileIo/Name" | "FileIo/FileRundown" => Some(Naming::Present),
        _ => None,
    }
}

impl FileNames {
    pub(super) fn gather(source: &EtlSource, part: Part<'_>, into: &mut ScheduleBuilder<'_>) -> Self {
        let mut names = Self::default();
        if part.kinds().any(|(_, kind)| transfer_name(kind).is_some()) {
            into.decode_in_order(
                |kind| naming(kind).is_some(),
                || (source.etl_decoder(part), Fields::default()),
                |(decoder, fields), event| {
                    fields.clear();
                    decoder.fields(event, fields);
                    let (object, name) =
                        (fields.get("FileObject")?.as_integer()?, text_in(fields, &["FileName"])?);
                    Some((object, naming(&part[part.kind_of(event)])?, name.to_owned()))
                },
                |_, time, (object, naming, name)| {
                    names.0.entry(object).or_default().push((time, naming, name))
                },
            );
        }
        names
    }

    fn at(&self, object: i128, time: Nanos) -> Option<&str> {
        let names = self.0.get(&object)?;
        let (before, after) = names.split_at(names.partition_point(|it| it.0 <= time));
        let open = before.last().filter(|it| it.1 != Naming::Delete);
        open.or(after.first().filter(|it| it.1 != Naming::Create)).map(|it| it.2.as_str())
    }

    /// `fields` are those of `event`.
    pub(super) fn transfer(
        &self,
        source: &EtlSource,
        part: Part<'_>,
        event: EventId,
        fields: &Fields,
    ) -> Option<Transfer> {
        let (what, time) = (transfer_name(&part[part.kind_of(event)])?, part.time(event));
        let tid = id_in(fields, &["IssuingThreadId", "TThreadId"])?;
        let integer = |name| fields.get(name)?.as_integer();
        let file = integer("FileObject").and_then(|object| self.at(object, time));
        Some(Transfer {
            thread: part.thread_at(&OsId::number(tid), time)?,
            fault_began: integer("InitialTime").map(|ticks| source.time_of_ticks(part, event, ticks as i64)),
            reason: file.map_or_else(|| what.to_owned(), |file| format!("{what} of {file}")),
        })
    }
}
