//! Which image lay at an address of a process at a time, from the records of loads and unloads.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::identity::{id_in, text_in};
use super::schema::{Phase, Purpose, builtin, file_name};
use super::source::EtlSource;
use crate::trace::{Decoder, Fields, Nanos, OsId, ProcessId, Span, Trace, Value};

/// How many bases below an address are tried. Several matter only where images of different times overlap.
const MAX_OVERLAPS: usize = 32;

pub(super) struct Image {
    pub(super) name: Box<str>,
    base: u64,
    size: u64,
    loaded: Span,
}

#[derive(Default)]
struct AddressSpace {
    /// The images that have lain at each base, in time order.
    by_base: BTreeMap<u64, Vec<Image>>,
    largest: u64,
}

#[derive(Default)]
pub(super) struct Modules {
    /// Drivers, which every process shares, are under `None`.
    spaces: HashMap<Option<ProcessId>, AddressSpace>,
}

impl Modules {
    pub(super) fn gather(source: &EtlSource, trace: &Trace) -> Self {
        let mut instances: HashMap<&OsId, Vec<(Option<Nanos>, ProcessId)>> = HashMap::default();
        for (id, process) in trace.catalog().processes() {
            instances.entry(&process.pid).or_default().push((process.start, id));
        }
        instances.values_mut().for_each(|instances| instances.sort_unstable());
        let instance_at = |pid: u32, time: Nanos| {
            let instances = instances.get(&OsId::number(pid))?;
            let started = instances.partition_point(|&(start, _)| start <= Some(time));
            Some(instances[started.saturating_sub(1)].1)
        };
        let mut modules = Self::default();
        let (mut decoder, mut fields) = (source.etl_decoder(trace), Fields::default());
        for (event, purpose) in source.events_for(trace, |purpose| matches!(purpose, Purpose::Image(_))) {
            fields.clear();
            decoder.fields(event, &mut fields);
            let (Purpose::Image(phase), Some((pid, image))) = (purpose, image_in(&fields)) else { continue };
            let time = trace.time(event);
            if pid == 0 || image.base >> 63 == 1 {
                modules.note(None, phase, time, image);
            } else if let Some(process) = instance_at(pid, time) {
                modules.note(Some(process), phase, time, image);
            }
        }
        modules
    }

    fn note(&mut self, process: Option<ProcessId>, phase: Phase, time: Nanos, mut image: Image) {
        let space = self.spaces.entry(process).or_default();
        space.largest = space.largest.max(image.size);
        let history = space.by_base.entry(image.base).or_default();
        let is_known = |last: &Image| last.loaded.end == Nanos::MAX && last.name == image.name;
        if !history.last().is_some_and(is_known) {
            let vacated = history.last_mut().map(|last| {
                last.loaded.end = last.loaded.end.min(time);
                last.loaded.end
            });
            image.loaded.start = if phase == Phase::Start { time } else { vacated.unwrap_or(0) };
            history.push(image);
        }
        if let (Phase::End, Some(last)) = (phase, history.last_mut()) {
            last.loaded.end = time;
        }
    }

    pub(super) fn find(&self, process: ProcessId, time: Nanos, address: u64) -> Option<&Image> {
        [Some(process), None].iter().filter_map(|owner| self.spaces.get(owner)).find_map(|space| {
            let below = space.by_base.range(..=address).rev();
            let in_reach = below.take_while(|&(base, _)| address - base < space.largest);
            in_reach.take(MAX_OVERLAPS).find_map(|(base, history)| {
                let image = history[..history.partition_point(|it| it.loaded.start <= time)].last()?;
                (image.loaded.contains(time) && address - base < image.size).then_some(image)
            })
        })
    }

    /// `module+0xoffset`, or the bare address where no image lay.
    pub(super) fn frame_name(&self, process: ProcessId, time: Nanos, address: u64) -> String {
        let image = self.find(process, time, address);
        let mut name = String::with_capacity(48);
        if let Some(image) = image {
            name.push_str(&image.name);
            name.push('+');
        }
        Value::Hex(address - image.map_or(0, |image| image.base)).write_text(&mut name);
        name
    }
}

fn image_in(fields: &Fields) -> Option<(u32, Image)> {
    let number = |name| u64::try_from(fields.get(name)?.as_integer()?).ok();
    let image = Image {
        name: file_name(text_in(fields, &["FileName", "ImageName"])?).into(),
        base: number("ImageBase")?,
        size: number("ImageSize")?,
        loaded: Span::new(0, Nanos::MAX),
    };
    Some((id_in(fields, builtin::PID_FIELDS)?, image))
}
