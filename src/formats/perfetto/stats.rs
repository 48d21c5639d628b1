//! Counters of memory and of the GPU. Each value is one event, and its locator is the value itself.

use foldhash::HashMap;

use super::chunk::Locator;
use super::findings::{EventContext, Findings};
use super::kinds::{EventType, Form};
use super::packet::field;
use super::strings::{Generation, StringId};
use super::tables::{GPU_UNITS, VMSTAT};
use super::wire::{Reader, Wire};
use crate::import::Moment;

const BYTES: &str = "bytes";
const KIB: f64 = 1024.0;
/// A name is copied for each further GPU, so a bound keeps the copies from dwarfing the file.
const MAX_NAME_LEN: usize = 256;

/// `MeminfoCounters` from 1, as /proc/meminfo spells them.
const MEMINFO: &str = "MemTotal MemFree MemAvailable Buffers Cached SwapCached Active Inactive Active(anon) \
    Inactive(anon) Active(file) Inactive(file) Unevictable Mlocked SwapTotal SwapFree Dirty Writeback AnonPages \
    Mapped Shmem Slab SReclaimable SUnreclaim KernelStack PageTables CommitLimit Committed_AS VmallocTotal \
    VmallocUsed VmallocChunk CmaTotal CmaFree Gpu Zram Misc ION_heap ION_heap_pool";

/// The fields of `ProcessStats.Process` that count KiB, by the names that Perfetto shows.
const PROCESS_MEMORY: [(u32, &str); 17] = [
    (2, "mem.virt"),
    (3, "mem.rss"),
    (4, "mem.rss.anon"),
    (5, "mem.rss.file"),
    (6, "mem.rss.shmem"),
    (7, "mem.swap"),
    (8, "mem.locked"),
    (9, "mem.rss.watermark"),
    (13, "chrome.private_footprint"),
    (14, "chrome.peak_resident_set"),
    (16, "mem.smaps.rss"),
    (17, "mem.smaps.pss"),
    (18, "mem.smaps.pss.anon"),
    (19, "mem.smaps.pss.file"),
    (20, "mem.smaps.pss.shmem"),
    (23, "mem.smaps.swap.pss"),
    (24, "mem.dmabuf_rss"),
];

/// The name and unit of each counter id of a `GpuCounterDescriptor`.
type GpuSpecs = HashMap<u64, (StringId, StringId)>;

/// What GPU drivers have said of their counters.
#[derive(Default)]
pub(super) struct GpuCounters {
    /// By GPU. A driver that describes one GPU's means those of all.
    inline: HashMap<u64, GpuSpecs>,
    latest_inline: u64,
    /// Each with its GPU.
    interned: HashMap<(Generation, u64), (u64, GpuSpecs)>,
}

pub(super) fn note_interned(data: Reader<'_>, generation: Generation, found: &mut Findings) {
    const GPU_COUNTER_DESCRIPTORS: u32 = 47;
    for entry in data.messages(GPU_COUNTER_DESCRIPTORS) {
        let (iid, gpu) = (entry.uint(1).unwrap_or(0), entry.uint(3).unwrap_or(0));
        let specs = gpu_specs(Reader(entry.bytes(2).unwrap_or_default()), found);
        found.gpu.interned.insert((generation, iid), (gpu, specs));
    }
}

fn gpu_specs(descriptor: Reader<'_>, found: &mut Findings) -> GpuSpecs {
    const COUNTER_ID: u32 = 1;
    const NAME: u32 = 2;
    const NUMERATOR_UNITS: u32 = 7;
    const DENOMINATOR_UNITS: u32 = 8;
    let mut specs = GpuSpecs::default();
    for spec in descriptor.messages(1) {
        let product = |number| {
            let units = spec.varints(number).filter_map(|unit| GPU_UNITS.get(&u32::try_from(unit).ok()?));
            units.map(|unit| &*unit.name).collect::<Vec<_>>().join(" ")
        };
        let unit = match [NUMERATOR_UNITS, DENOMINATOR_UNITS].map(product) {
            [above, below] if below.is_empty() => above,
            [above, below] => format!("{above}/{below}"),
        };
        let name = found.strings.add(spec.bytes(NAME).unwrap_or_default());
        specs.insert(spec.uint(COUNTER_ID).unwrap_or(0), (name, found.strings.add(unit.as_bytes())));
    }
    specs
}

pub(super) fn value_of(locator: Locator) -> f64 {
    f64::from_bits(locator.0)
}

/// The values of one packet.
pub(super) struct Readings<'a> {
    pub(super) moment: Moment,
    pub(super) generation: Generation,
    pub(super) found: &'a mut Findings,
}

impl Readings<'_> {
    pub(super) fn add_packet(&mut self, number: u32, message: Reader<'_>) {
        let gpu = message.uint(1).unwrap_or(0);
        match number {
            field::SYS_STATS => self.add_system(message),
            field::PROCESS_STATS => message.messages(1).for_each(|process| self.add_process(process)),
            field::GPU_COUNTERS => self.add_gpu_counters(message),
            field::GPU_MEMORY => {
                // Pid 0 stands for the total of all processes.
                let (pid, size) = (message.int(2).filter(|&pid| pid != 0), message.uint(3).unwrap_or(0));
                self.add(pid, &format!("GPU {gpu} memory"), BYTES, size as f64);
            }
            _ => self.add_gpu_frequency(gpu, message.uint(2).unwrap_or(0) as f64),
        }
    }

    fn add_system(&mut self, stats: Reader<'_>) {
        const MEMINFO_VALUES: u32 = 1;
        const VMSTAT_VALUES: u32 = 2;
        const GPU_MEGAHERTZ: u32 = 17;
        let key_and_value = |it: Reader<'_>| (it.uint(1).unwrap_or(0) as u32, it.uint(2).unwrap_or(0) as f64);
        for (key, value) in stats.messages(MEMINFO_VALUES).map(key_and_value) {
            match key.checked_sub(1).and_then(|at| MEMINFO.split(' ').nth(at as usize)) {
                Some(name) => self.add(None, name, BYTES, value * KIB),
                None => self.add(None, &format!("meminfo #{key}"), BYTES, value * KIB),
            }
        }
        for (key, value) in stats.messages(VMSTAT_VALUES).map(key_and_value) {
            match VMSTAT.get(&key) {
                Some(counter) => self.add(None, &counter.name, "", value),
                None => self.add(None, &format!("vmstat #{key}"), "", value),
            }
        }
        for (gpu, megahertz) in (0..).zip(stats.varints(GPU_MEGAHERTZ)) {
            self.add_gpu_frequency(gpu, megahertz as f64 * 1000.0);
        }
    }

    fn add_process(&mut self, process: Reader<'_>) {
        const OOM_SCORE_ADJ: u32 = 10;
        let pid = process.int(1);
        for (number, value) in process {
            let Wire::Varint(value) = value else { continue };
            if let Some((_, name)) = PROCESS_MEMORY.iter().find(|it| it.0 == number) {
                self.add(pid, name, BYTES, value as f64 * KIB);
            } else if number == OOM_SCORE_ADJ {
                self.add(pid, "oom_score_adj", "", value.cast_signed() as f64);
            }
        }
    }

    fn add_gpu_frequency(&mut self, gpu: u64, kilohertz: f64) {
        self.add(None, &format!("GPU {gpu} frequency"), "kHz", kilohertz);
    }

    fn add_gpu_counters(&mut self, event: Reader<'_>) {
        const DESCRIPTOR: u32 = 1;
        const COUNTERS: u32 = 2;
        const GPU_ID: u32 = 3;
        const DESCRIPTOR_IID: u32 = 4;
        let written_gpu = event.uint(GPU_ID).unwrap_or(0);
        if let Some(descriptor) = event.bytes(DESCRIPTOR) {
            let specs = gpu_specs(Reader(descriptor), self.found);
            self.found.gpu.inline.entry(written_gpu).or_default().extend(specs);
            self.found.gpu.latest_inline = written_gpu;
        }
        let iid = event.uint(DESCRIPTOR_IID);
        for counter in event.messages(COUNTERS) {
            let known = &self.found.gpu;
            let (gpu, specs) = match iid.and_then(|iid| known.interned.get(&(self.generation, iid))) {
                Some((gpu, specs)) => (*gpu, Some(specs)),
                None => {
                    (written_gpu, known.inline.get(&written_gpu).or(known.inline.get(&known.latest_inline)))
                }
            };
            let id = counter.uint(1).unwrap_or(0);
            let (mut name, unit) = specs.and_then(|specs| specs.get(&id)).copied().unwrap_or_default();
            if name == StringId::EMPTY {
                name = self.found.strings.add(format!("GPU counter #{id}").as_bytes());
            }
            if gpu != 0 {
                let of_gpu = format!("GPU {gpu} {:.MAX_NAME_LEN$}", &self.found.strings[name]);
                name = self.found.strings.add(of_gpu.as_bytes());
            }
            let value = counter.uint(3).map(f64::from_bits).or(counter.int(2).map(|value| value as f64));
            self.add_named(None, name, unit, value.unwrap_or(0.0));
        }
    }

    fn add(&mut self, pid: Option<i64>, name: &str, unit: &str, value: f64) {
        let [name, unit] = [name, unit].map(|text| self.found.strings.add(text.as_bytes()));
        self.add_named(pid, name, unit, value);
    }

    fn add_named(&mut self, pid: Option<i64>, name: StringId, unit: StringId, value: f64) {
        let kind = self.found.kind(EventType { name, ..EventType::of(Form::Stat) });
        self.found.stat_units.insert(name, unit);
        let context = EventContext::of_task(self.moment.clock, pid, None);
        self.found.add(self.moment.time, kind, context, Locator(value.to_bits()));
    }
}
