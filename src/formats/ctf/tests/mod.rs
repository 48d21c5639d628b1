//! Tests on traces that are built here: this file writes them, and the others read them.

mod damage;
mod doubts;
mod folders;
mod fuzz;
mod json;
mod threads;
mod tsdl;

use crate::import::{Input, LoadError, LoadOptions, Request, TraceFile, merge};
use crate::support::progress::Progress;
use crate::trace::testing::warnings;
use crate::trace::{Diagnostics, EventId, Fields, Trace};

const BASICS: &str = "/* CTF 1.8 */
    typealias integer { size = 8; } := u8;
    typealias integer { size = 32; } := u32;
    typealias integer { size = 64; } := unsigned long;
    typealias integer { size = 8; encoding = UTF8; } := char;";

/// Packets and event headers laid out as LTTng does.
const PACKETS: &str = r#"
    trace {
        byte_order = le;
        uuid = "07070707-0707-0707-0707-070707070707";
        packet.header := struct { u32 magic; u8 uuid[16]; };
    };
    env { hostname = "bench"; domain = "kernel"; };
    clock { name = mono; offset_s = 1000; };
    stream {
        packet.context := struct {
            unsigned long timestamp_begin, timestamp_end, content_size, packet_size, packet_seq_num;
            u32 events_discarded, cpu_id;
        };
        event.header := struct {
            enum : integer { size = 5; } { compact = 0 ... 30, extended } id;
            variant <id> {
                struct { integer { size = 27; map = clock.mono.value; } timestamp; } compact;
                struct { u32 id; unsigned long timestamp; } extended;
            } v;
        } align(8);
    };
    event { name = tick; id = 0; loglevel = 4; fields := struct { u32 _n; }; };
    event { name = "app:say"; id = 40; fields := struct { string _text; }; };"#;

const HEADER_LEN: usize = 68;
const PADDING_LEN: usize = 12;

/// Metadata with no packets, no event header and one class of event.
fn bare(fields: &str) -> String {
    format!("{BASICS} trace {{ byte_order = le; }}; event {{ name = e; fields := struct {{ {fields} }}; }};")
}

fn with_packets(events: &str) -> String {
    [BASICS, PACKETS, events].concat()
}

/// Its time and its bytes.
type Event = (u64, Vec<u8>);

fn event(id: u32, time: u64, payload: &[u8]) -> Event {
    let header = match id {
        0..=30 => (id | (time as u32) << 5).to_le_bytes().to_vec(),
        _ => [&[31][..], &id.to_le_bytes(), &time.to_le_bytes()].concat(),
    };
    (time, [&header, payload].concat())
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

/// Eight bytes each.
fn ticks(times: impl IntoIterator<Item = u64>) -> Vec<Event> {
    times.into_iter().map(|time| event(0, time, &words(&[time as u32]))).collect()
}

#[derive(Default)]
struct Packet {
    cpu: u32,
    sequence: u64,
    discarded: u32,
}

impl Packet {
    fn numbered(sequence: u64) -> Self {
        Self { sequence, ..Self::default() }
    }

    fn of(&self, events: &[Event]) -> Vec<u8> {
        let content: Vec<u8> = events.iter().flat_map(|event| event.1.clone()).collect();
        let bits = (HEADER_LEN + content.len()) as u64 * 8;
        let sizes =
            [events[0].0, events[events.len() - 1].0, bits, bits + PADDING_LEN as u64 * 8, self.sequence];
        let context = [sizes.map(u64::to_le_bytes).concat(), words(&[self.discarded, self.cpu])].concat();
        [words(&[0xc1fc_1fc1]), vec![7; 16], context, content, vec![0; PADDING_LEN]].concat()
    }
}

fn try_open(metadata: impl AsRef<[u8]>, streams: &[&[u8]]) -> Result<Trace, LoadError> {
    let file =
        |name: String, bytes: &[u8]| TraceFile { name, path: None, input: Input::memory(bytes.to_vec()) };
    let streams = streams.iter().enumerate().map(|(number, bytes)| file(format!("s{number}"), bytes));
    let files = streams.chain([file("metadata".to_owned(), metadata.as_ref())]).collect();
    let request = Request { options: &LoadOptions::default(), progress: &Progress::default(), recordings: 1 };
    merge(super::load(files, &request)?, Diagnostics::default())
}

fn open(metadata: impl AsRef<[u8]>, streams: &[&[u8]]) -> Trace {
    try_open(metadata, streams).unwrap()
}

fn refusal(metadata: impl AsRef<[u8]>) -> String {
    try_open(metadata, &[]).err().expect("a refusal").to_string()
}

fn all(trace: &Trace) -> impl Iterator<Item = EventId> {
    (0..trace.len()).map(EventId::new)
}

fn payloads(trace: &Trace) -> Vec<String> {
    let mut decoder = trace.decoder();
    let text = |event| {
        let mut fields = Fields::default();
        decoder.fields(event, &mut fields);
        fields.to_text()
    };
    all(trace).map(text).collect()
}

fn first_warning(trace: &Trace) -> String {
    trace.diagnostics().warnings().remove(0).message
}
