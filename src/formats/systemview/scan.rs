//! Lists each stream's packets, and gathers what they say of the system as a whole.

use std::collections::BTreeMap;
use std::path::Path;

use foldhash::HashSet;

use super::description::{self, DATA, Descriptions, ISR, MARKER};
use super::events::{Class, Events};
use super::layout::{Stream, find_start};
use super::packet::{self as id, Cursor, Fault, Init, Packet};
use crate::import::rtos::{Key, RtosImporter};
use crate::import::{Imported, LoadError};
use crate::support::interner::Interner;
use crate::support::progress::{Cancelled, Progress};
use crate::support::text::printable;
use crate::support::units::{self, counted};
use crate::trace::{Kind, KindKey, OPCODE_START, OPCODE_STOP, Role, WarningKind};

const PROVIDER: &str = "SystemView";
const BYTES_PER_STEP: usize = 1 << 20;
/// The recorder hands out ids from 512 upwards, a few per module.
const MAX_LIKELY_ID: u32 = 1 << 16;
const MAX_MODULES: usize = 64;
/// By the level of a printed text: log, warning, error.
const LEVELS: [u8; 3] = [4, 3, 2];

#[derive(Default)]
pub(super) struct Scanner {
    rtos: RtosImporter,
    events: Events,
    /// An id, and an `EXTENDED` event's number or a text's level.
    kinds: Interner<(u32, u32)>,
    init: Option<Init>,
    os: Option<String>,
    device: Option<String>,
    /// By first id.
    modules: BTreeMap<u32, String>,
    descriptions: Descriptions,
    calls_that_end: HashSet<u32>,
}

impl Scanner {
    /// `stream` counts from `file_start`.
    pub(super) fn scan(
        &mut self,
        all: &[u8],
        file_start: usize,
        stream: &Stream,
        core: u8,
        progress: &Progress,
    ) -> Result<(), Cancelled> {
        let bytes = &all[file_start..][..stream.packets.end];
        if !stream.unread.is_empty() {
            self.rtos.report_skipped(stream.unread.len(), stream.unread.start);
        }
        let (mut at, mut reported) = (stream.packets.start, 0);
        let (mut ticks, mut lost_so_far, mut has_stopped) = (None::<i64>, 0, false);
        while let Some(&first) = bytes.get(at) {
            if at - reported >= BYTES_PER_STEP {
                progress.advance((at - std::mem::replace(&mut reported, at)) as u64)?;
            }
            if first == 0 {
                at += 1;
                continue;
            }
            let mut cursor = Cursor(&bytes[at..]);
            let packet = match cursor.packet(stream.id_has_core) {
                Ok(packet) => packet,
                Err(fault) => {
                    let skipped = find_start(&bytes[at..]);
                    match (skipped, fault) {
                        (None, Fault::Cut) => self.rtos.report_cut(at),
                        _ => self.rtos.report_skipped(skipped.unwrap_or(bytes.len() - at), at),
                    }
                    self.rtos.interrupt(Some(core));
                    at = skipped.map_or(bytes.len(), |skipped| at + skipped);
                    continue;
                }
            };
            let interrupted = if stream.id_has_core { None } else { Some(core) };
            match packet.id {
                id::OVERFLOW => {
                    // The recorder never resets its count, unless the device starts again.
                    let count = { packet.payload }.number().unwrap_or(0);
                    let lost = count.checked_sub(lost_so_far).unwrap_or(count);
                    self.rtos.report_lost(lost.max(1).into(), at);
                    self.rtos.interrupt(interrupted);
                    lost_so_far = count;
                }
                id::TRACE_STOP => has_stopped = true,
                id::TRACE_START if std::mem::take(&mut has_stopped) => self.rtos.interrupt(interrupted),
                MAX_LIKELY_ID.. => self.rtos.report_skipped(bytes.len() - at - cursor.0.len(), at),
                _ => {}
            }
            // The first delta counts from a time that is not in the stream.
            let now = ticks.map_or(0, |ticks| ticks.saturating_add(packet.delta.into()));
            let variant = self.learn(&packet).unwrap_or(0);
            let kind = KindKey::new(self.kinds.intern((packet.id, variant)));
            self.rtos.push(core.max(packet.core), now, kind, (file_start + at + packet.id_len) as u64);
            (ticks, at) = (Some(now), bytes.len() - cursor.0.len());
        }
        if stream.is_cut {
            self.rtos.report_cut(bytes.len());
        }
        Ok(())
    }

    /// Returns what tells the packet's kind from others of its id.
    fn learn(&mut self, packet: &Packet<'_>) -> Result<u32, Fault> {
        let mut payload = packet.payload;
        match packet.id {
            id::INIT => {
                let init = Init::read(&mut payload)?;
                if self.init.get_or_insert(init).frequency != init.frequency {
                    self.rtos.importer.diagnostics.report(WarningKind::ClockUnknown, 1, 0, |_| {
                        "the clock rate changes; all times are by the first, so later ones are wrong"
                            .to_owned()
                    });
                }
            }
            id::SYS_DESC => self.learn_system(&payload.text()?),
            id::TASK_INFO => _ = self.events.priorities.insert(payload.number()?, payload.number()?),
            id::MODULE_DESC => {
                let (_, first_id, text) = (payload.number()?, payload.number()?, payload.text()?);
                if let Some(name) = text.split(',').find_map(|item| item.trim().strip_prefix("M=")) {
                    self.modules.insert(first_id, name.to_owned());
                }
                self.descriptions.add(text.split(','), first_id);
            }
            id::END_CALL => _ = self.calls_that_end.insert(payload.number()?),
            id::PRINT => {
                payload.text()?;
                return Ok(payload.number()? & 3);
            }
            id::EXTENDED => {
                let variant = payload.number()?;
                if let (id::NAME_MARKER | id::REGISTER_DATA, Ok(number), Ok(name)) =
                    (variant, payload.number(), payload.text())
                {
                    let class = if variant == id::NAME_MARKER { MARKER } else { DATA };
                    self.rtos.names.add(Key::numbered(class, number.into()), &name);
                    self.events.data_types.extend(payload.number().map(|data_type| (number, data_type)));
                }
                return Ok(variant);
            }
            _ => {}
        }
        Ok(0)
    }

    fn learn_system(&mut self, description: &str) {
        for (key, value) in description.split(',').filter_map(|item| item.split_once('=')) {
            match (key.trim(), value.trim()) {
                ("N", name) => self.rtos.process_name = Some(name.to_owned()),
                ("O", os) => self.os = Some(os.to_owned()),
                ("D", device) => self.device = Some(device.to_owned()),
                (key, name) => {
                    if let Some(Ok(number)) = key.strip_prefix("I#").map(str::parse) {
                        self.rtos.names.add(Key::numbered(ISR, number), name);
                    }
                }
            }
        }
    }

    pub(super) fn finish(
        mut self,
        bytes: Vec<u8>,
        folder: Option<&Path>,
        progress: &Progress,
    ) -> Result<Imported, LoadError> {
        if let Some(folder) = folder {
            self.read_description_files(folder);
        }
        for (key, (id, variant)) in std::mem::take(&mut self.kinds).into_values().into_iter().enumerate() {
            self.add_kind(KindKey::new(key), id, variant);
        }
        let Self { mut rtos, mut events, init, os, device, .. } = self;
        (events.bytes, events.init) = (bytes, init.unwrap_or_default());
        events.is_freertos = os.as_ref().is_some_and(|os| os.starts_with("FreeRTOS"));
        let cpu = init.map(|init| format!("{} Hz", units::count(init.cpu_frequency.into())));
        for (name, value) in [("OS", os), ("device", device), ("CPU", cpu)] {
            if let Some(value) = value {
                rtos.add_fact(name, value);
            }
        }
        rtos.frequency = events.init.frequency.into();
        rtos.process_name.get_or_insert_with(|| "firmware".to_owned());
        rtos.finish(events, progress)
    }

    fn read_description_files(&mut self, folder: &Path) {
        let modules = self.modules.iter().take(MAX_MODULES).map(|(&first_id, name)| (first_id, name));
        for (first_id, subject) in self.os.iter().map(|os| (0, os)).chain(modules) {
            let name = description::file_name(subject);
            match self.descriptions.add_file(&folder.join(&name), first_id) {
                Ok(true) => self.rtos.add_fact("described by", name),
                Ok(false) => {}
                Err(why) => self.rtos.importer.diagnostics.report(WarningKind::BadSchema, 1, 0, move |_| {
                    format!("the description file {} is not used: {why}", printable(&name))
                }),
            }
        }
    }

    fn add_kind(&mut self, key: KindKey, id: u32, variant: u32) {
        let is_call = id >= id::FIRST_CALL;
        let module = self.modules.range(..=id).next_back().map(|(_, name)| name);
        let subject = if is_call { module.or(self.os.as_ref()) } else { None };
        let description = if is_call {
            self.descriptions.events.get(&id).cloned()
        } else {
            description::built_in(id, variant)
        };
        let name = description.as_ref().map_or_else(|| format!("Event {id}"), |it| it.name.clone());
        let importer = &mut self.rtos.importer;
        let provider = importer.catalog.provider(subject.map_or(PROVIDER, String::as_str), None);
        let mut kind = Kind::new(provider, &name);
        let has_end = is_call && self.calls_that_end.contains(&id);
        kind.id = Some(id.into());
        (kind.role, kind.opcode) = match id {
            id::ISR_ENTER | id::MARK_START | id::TIMER_ENTER => (Role::Begin, Some(OPCODE_START)),
            id::ISR_EXIT | id::ISR_TO_SCHEDULER | id::MARK_STOP | id::TIMER_EXIT | id::END_CALL => {
                (Role::End, Some(OPCODE_STOP))
            }
            id::TASK_START_EXEC..=id::TASK_STOP_READY | id::IDLE => (Role::Scheduling, None),
            id::DATA_SAMPLE => (Role::Counter, None),
            _ if has_end => (Role::Begin, Some(OPCODE_START)),
            _ => (Role::Instant, None),
        };
        if id == id::PRINT {
            kind.level = LEVELS.get(variant as usize).copied();
        }
        if is_call && description.is_none() {
            kind.undecoded = Some("put the SYSVIEW_*.txt file of its OS beside the trace");
            let file =
                printable(&description::file_name(subject.map_or("<OS>", String::as_str))).into_owned();
            importer.diagnostics.report(WarningKind::UndecodedEvents, 1, id.into(), move |kinds| {
                let kinds = counted(kinds, "event type");
                format!("nothing names {kinds}, such as `{name}`; put the port's {file} beside the trace")
            });
        }
        importer.add_kind(key, kind);
        if is_call {
            self.events.calls.insert(id, key);
        }
        self.events.classes.push(Class { id, has_end, description: description.unwrap_or_default() });
    }
}
