//! Small traces, written field by field. Field numbers are spelled out so that the tests do not
//! share a mistake with the reader's constants.

mod android;
mod clocks;
mod damage;
mod events;
mod kernel;
mod stacks;

use std::io::Write;

use crate::formats::{LoadOptions, open_bytes};
use crate::support::protobuf::Message;
use crate::trace::testing::warnings;
use crate::trace::{EventId, Fields, Nanos, Trace, Track};

const BEGIN: u64 = 1;
const END: u64 = 2;
const INSTANT: u64 = 3;
const COUNTER: u64 = 4;
/// The track of thread 11 in process 10, which `File::with_thread` describes.
const THREAD: u64 = 2;

/// A message that is built in one expression.
#[derive(Clone, Default)]
struct Proto(Message);

fn proto() -> Proto {
    Proto::default()
}

impl Proto {
    fn uint(mut self, field: u32, value: u64) -> Self {
        self.0.uint(field, value);
        self
    }

    fn fixed(mut self, field: u32, value: u64) -> Self {
        self.0.fixed64(field, value);
        self
    }

    fn bytes(mut self, field: u32, value: impl AsRef<[u8]>) -> Self {
        self.0.bytes(field, value.as_ref());
        self
    }

    fn with(self, field: u32, inner: Proto) -> Self {
        self.bytes(field, inner.0.as_bytes())
    }
}

fn packet(sequence: u64) -> Proto {
    proto().uint(10, sequence)
}

fn event(sort: u64, track: u64, name: &str) -> Proto {
    let event = proto().uint(9, sort).uint(11, track);
    if name.is_empty() { event } else { event.bytes(23, name) }
}

fn interned(iid: u64, text: &str) -> Proto {
    proto().uint(1, iid).bytes(2, text)
}

#[derive(Clone, Default)]
struct File(Vec<u8>);

impl File {
    fn with_thread() -> Self {
        Self::default().track(proto().uint(1, 1).with(3, proto().uint(1, 10).bytes(6, "app"))).track(
            proto().uint(1, THREAD).uint(5, 1).with(4, proto().uint(1, 10).uint(2, 11).bytes(5, "main")),
        )
    }

    fn add(self, packet: Proto) -> Self {
        self.raw(proto().with(1, packet).0.as_bytes())
    }

    fn raw(mut self, bytes: &[u8]) -> Self {
        self.0.extend_from_slice(bytes);
        self
    }

    fn track(self, descriptor: Proto) -> Self {
        self.add(packet(1).with(60, descriptor))
    }

    fn at(self, time: u64, event: Proto) -> Self {
        self.add(packet(1).uint(8, time).with(11, event))
    }

    fn zlib(self, inner: &File) -> Self {
        let mut encoder = flate2::write::ZlibEncoder::new(Vec::new(), flate2::Compression::default());
        encoder.write_all(&inner.0).unwrap();
        self.add(proto().bytes(50, encoder.finish().unwrap()))
    }

    fn zstd(self, inner: &File) -> Self {
        let packed =
            ruzstd::encoding::compress_to_vec(&inner.0[..], ruzstd::encoding::CompressionLevel::Fastest);
        self.add(proto().bytes(133, packed))
    }

    fn open(&self) -> Trace {
        open_bytes(self.0.clone(), &LoadOptions::default()).unwrap()
    }
}

/// Each as `time name pid/tid fields`.
fn events(trace: &Trace) -> Vec<String> {
    let describe = |event| {
        let (mut fields, thread) = (Fields::default(), &trace[trace.thread_of(event)]);
        trace.decoder().fields(event, &mut fields);
        let (time, name, pid) =
            (trace.time(event), trace[trace.kind_of(event)].name(), &trace[thread.process].pid);
        format!("{time} {name} {pid}/{} {}", thread.tid, fields.to_text()).trim_end().to_owned()
    };
    (0..trace.len()).map(EventId::new).map(describe).collect()
}

/// Each as `name start+duration on track`.
fn slices(trace: &Trace) -> Vec<String> {
    let timeline = trace.timeline();
    let describe = |slice| {
        let track = match &timeline.tracks()[timeline.track_of(slice).index()] {
            Track::Thread(thread) => trace[*thread].label(),
            Track::Named(_, name) => name.to_string(),
        };
        let duration = slice.duration().map_or("?".to_owned(), |duration| duration.to_string());
        format!("{} {}+{duration} on {track}", timeline[slice.name].text, slice.span.start)
    };
    timeline.slices().iter().map(describe).collect()
}

fn counters(trace: &Trace) -> Vec<(&str, Vec<f64>)> {
    let all = trace.timeline().counters().iter();
    all.map(|counter| (&*counter.name, counter.samples.iter().map(|&(_, value)| value).collect())).collect()
}

fn gaps(trace: &Trace) -> Vec<(Nanos, Nanos)> {
    trace.gaps().spans().iter().map(|gap| (gap.start, gap.end)).collect()
}
