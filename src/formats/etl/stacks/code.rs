//! Reads the records of images, their PDBs and .NET methods, for the `ModuleMap`.
//!
//! The runtime's events are read by offset: later versions only append, and schemas are often absent.

use std::ops::Range;

use uuid::Uuid;

use crate::formats::etl::bytes::{Cursor, Encoding, u32_at, u64_at};
use crate::formats::etl::schema::{PayloadReader, Phase, Purpose, builtin, file_name};
use crate::formats::etl::source::EtlSource;
use crate::formats::etl::tasks::{id_in, text_in};
use crate::import::{Mapping, ModuleMap, Placement};
use crate::trace::{DebugId, EventId, Fields, Nanos, OsId, Part, ProcessId};

const METHOD_MODULE_AT: usize = 8;
const METHOD_START_AT: usize = 16;
const METHOD_SIZE_AT: usize = 24;
const METHOD_NAMES_AT: usize = 36;
const MODULE_PATH_AT: usize = 24;
/// The class of the runtime's own stubs.
const NO_CLASS: &str = "NULL";

enum CodeRecord {
    Image(Placement),
    Method(Placement, u64),
    ManagedModule(ProcessId, u64),
    Pdb { process: Option<ProcessId>, base: u64, time: Nanos, guid: Uuid, age: u32 },
}

/// One worker's records, each with its name in `names`.
#[derive(Default)]
pub(super) struct CodeRecords {
    records: Vec<(CodeRecord, Range<usize>)>,
    names: String,
    reader: PayloadReader,
    fields: Fields,
}

impl CodeRecords {
    /// `None` if it is no such record, or too short.
    pub(super) fn add(
        &mut self,
        source: &EtlSource,
        trace: Part<'_>,
        event: EventId,
        payload: &[u8],
    ) -> Option<()> {
        let (description, time) = (source.description(trace, event), trace.time(event));
        let owner = |pid: u32, base: u64| match pid == 0 || base >> 63 == 1 {
            true => Some(None),
            false => trace.process_at(&OsId::number(pid), time).map(Some),
        };
        let start = self.names.len();
        let record = match description.purpose {
            Purpose::Image(phase) => {
                self.fields.clear();
                self.reader.read(
                    description.layout.as_ref()?,
                    payload,
                    description.pointer_size,
                    &mut self.fields,
                );
                let number = |name| u64::try_from(self.fields.get(name)?.as_integer()?).ok();
                let (base, size) = (number("ImageBase")?, number("ImageSize")?);
                let process = match id_in(&self.fields, builtin::PID_FIELDS) {
                    Some(pid) => owner(pid, base)?,
                    // Version 0 has the pid only in its header.
                    None => match trace[trace.process_of(event)].pid {
                        OsId::Number(pid) => owner(u32::try_from(pid).ok()?, base)?,
                        _ => owner(0, base)?,
                    },
                };
                self.names.push_str(file_name(text_in(&self.fields, &["FileName", "ImageName"])?));
                CodeRecord::Image(Placement { process, time, mapping: mapping(phase), base, size })
            }
            Purpose::DebugId => {
                let mut rest = Cursor(payload);
                let base = rest.uint(description.pointer_size)?;
                let process = owner(rest.u32()?, base)?;
                let (guid, age) = (Uuid::from_bytes_le(rest.array()?), rest.u32()?);
                self.names.push_str(file_name(&rest.string(Encoding::Narrow)?));
                CodeRecord::Pdb { process, base, time, guid, age }
            }
            Purpose::Method(phase) => {
                let mut rest = Cursor(payload.get(METHOD_NAMES_AT..)?);
                let (class, name) = (rest.terminated(Encoding::Utf16)?, rest.terminated(Encoding::Utf16)?);
                Encoding::Utf16.append(class, &mut self.names);
                match &self.names[start..] {
                    "" | NO_CLASS => self.names.truncate(start),
                    _ => self.names.push('.'),
                }
                Encoding::Utf16.append(name, &mut self.names);
                let (base, size) =
                    (u64_at(payload, METHOD_START_AT)?, u32_at(payload, METHOD_SIZE_AT)?.into());
                let process = Some(trace.process_of(event));
                let at = Placement { process, time, mapping: mapping(phase), base, size };
                CodeRecord::Method(at, u64_at(payload, METHOD_MODULE_AT)?)
            }
            Purpose::ManagedModule => {
                self.names
                    .push_str(file_name(&Cursor(payload.get(MODULE_PATH_AT..)?).string(Encoding::Utf16)?));
                CodeRecord::ManagedModule(trace.process_of(event), u64_at(payload, 0)?)
            }
            _ => return None,
        };
        self.records.push((record, start..self.names.len()));
        Some(())
    }
}

fn mapping(phase: Phase) -> Mapping {
    match phase {
        Phase::Start => Mapping::Loaded,
        Phase::Present => Mapping::Present,
        Phase::End => Mapping::Unloaded,
    }
}

#[derive(Default)]
pub(super) struct CodeMapper {
    map: ModuleMap,
    /// Merging puts each just before the record of its image.
    pdbs: Vec<(Option<ProcessId>, u64, Nanos, DebugId)>,
}

impl CodeMapper {
    /// Empties the batch.
    pub(super) fn take(&mut self, batch: &mut CodeRecords) {
        for (record, name) in batch.records.drain(..) {
            let name = &batch.names[name];
            match record {
                CodeRecord::Image(at) => self.map.add_image(at, name),
                CodeRecord::Method(at, module) => self.map.add_method(at, name, module),
                CodeRecord::ManagedModule(process, module) => self.map.name_origin(process, module, name),
                CodeRecord::Pdb { process, base, time, guid, age } => {
                    self.pdbs.push((process, base, time, DebugId { pdb_name: name.into(), guid, age }));
                }
            }
        }
        batch.names.clear();
    }

    pub(super) fn finish(mut self) -> ModuleMap {
        for (process, base, time, id) in &self.pdbs {
            self.map.set_debug_id(*process, *base, *time, id);
        }
        self.map
    }
}
