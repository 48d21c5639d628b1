//! The one pass over a file. Chunks are unpacked and taken apart on all cores; their packets then
//! apply one by one, since each can depend on any before it in its sequence.

use std::ops::Range;

use foldhash::HashMap;

use super::chunk::{Chunk, Parsed};
use super::findings::Findings;
use super::framing::{Cutter, Fault, Piece};
use super::ftrace::KernelScan;
use super::logcat;
use super::losses::Issue;
use super::packet::{Packet, Payload, field};
use super::sequence::Sequence;
use super::tasks::When;
use super::wire::Reader;
use crate::import::{Input, LoadError};
use crate::support::parallel;
use crate::support::progress::Progress;

enum Read {
    Chunk(Chunk),
    Skipped(Range<u64>, Fault),
}

pub(super) fn scan(input: &Input, progress: &Progress) -> Result<Findings, LoadError> {
    progress.start("reading", input.len());
    let mut scanner = Scanner::default();
    let read = |parsed: &mut Parsed, piece: std::io::Result<Piece>| match piece? {
        Piece::Packets(bytes) => parsed.read(input, bytes).map(Read::Chunk),
        Piece::Skipped(bytes, fault) => Ok(Read::Skipped(bytes, fault)),
    };
    let mut apply = |parsed: &mut Parsed, read: Result<Read, LoadError>| {
        let len = scanner.add(read?, parsed);
        progress.advance(len).map_err(LoadError::from)
    };
    // Not starting threads saves more than they could on a small file.
    if input.len() < 64 * 1024 {
        let mut parsed = Parsed::default();
        Cutter::new(input).try_for_each(|piece| {
            let read = read(&mut parsed, piece);
            apply(&mut parsed, read)
        })?;
    } else {
        parallel::in_order(Cutter::new(input), Parsed::default, read, apply)?;
    }
    let Scanner { sequences, kernel, mut found } = scanner;
    found.losses.end(sequences.values().map(|sequence| &sequence.stream).chain(kernel.streams()));
    Ok(found)
}

#[derive(Default)]
struct Scanner {
    sequences: HashMap<u32, Sequence>,
    kernel: KernelScan,
    found: Findings,
}

impl Scanner {
    /// Returns how many bytes of the file that was.
    fn add(&mut self, read: Read, parsed: &Parsed) -> u64 {
        match read {
            Read::Chunk(chunk) => {
                for run in parsed.packets.chunk_by(|(_, one), (_, next)| one.sequence == next.sequence) {
                    self.add_packets(run, parsed);
                }
                let len = chunk.len() as u64;
                self.found.chunks.push(chunk);
                len
            }
            Read::Skipped(Range { start, end }, fault) => {
                self.found.losses.skipped(fault, end - start, start);
                end - start
            }
        }
    }

    /// They are all of one sequence.
    fn add_packets(&mut self, packets: &[(u64, Packet)], parsed: &Parsed) {
        let found = &mut self.found;
        // Damage has no sequence of its own.
        let mut sequence = packets
            .iter()
            .find(|(_, it)| !matches!(it.payload, Payload::Damage(_)))
            .map(|(_, packet)| self.sequences.entry(packet.sequence).or_insert_with(|| Sequence::new(found)));
        for (place, packet) in packets {
            found.place = *place;
            if let Payload::Damage(len) = packet.payload {
                found.losses.skipped(Fault::Damaged, len.into(), found.place);
            } else if let Some(sequence) = &mut sequence {
                add_packet(packet, parsed, (sequence, &mut self.kernel), found);
            }
        }
    }
}

#[inline]
fn add_packet(
    packet: &Packet,
    parsed: &Parsed,
    (sequence, kernel): (&mut Sequence, &mut KernelScan),
    found: &mut Findings,
) {
    let contents = &parsed.contents[..];
    if packet.is_remote {
        found.count(Issue::OtherMachine, 1);
    }
    let moment = sequence.advance(packet, contents, found);
    if matches!(packet.payload, Payload::Other(..)) {
        found.when = moment.map_or(When::After(found.losses.latest()), When::At);
    }
    match &packet.payload {
        Payload::Event(event) => sequence.add_event(packet, event, moment, contents, found),
        Payload::Ftrace(bundle) => kernel.add(bundle, parsed, sequence.generation, found),
        &Payload::Other(field::PERF_SAMPLE, sample) => {
            sequence.add_sample(packet, sample, moment, contents, found)
        }
        &Payload::Other(field::ANDROID_LOG, lines) => logcat::add(lines.reader(contents), contents, found),
        &Payload::Other(number, message) if number == field::FRAME_TIMELINE || field::is_counters(number) => {
            sequence.add_timed(number, message.reader(contents), moment, contents, found);
        }
        &Payload::Other(number, message) => add_other(number, message.reader(contents), sequence, found),
        Payload::None | Payload::Damage(_) => {}
    }
}

fn add_other(number: u32, message: Reader<'_>, sequence: &mut Sequence, found: &mut Findings) {
    match number {
        field::TRACK_DESCRIPTOR => found.descriptors.add(message, found.when, &mut found.strings),
        field::PROCESS_DESCRIPTOR => found.tasks.add_old_process(message, found.when, &mut found.strings),
        field::THREAD_DESCRIPTOR => sequence.set_thread(message, found),
        field::PROCESS_TREE => found.tasks.add_tree(message, found.when, &mut found.strings),
        field::FTRACE_STATS => found.losses.add_kernel_stats(message),
        field::TRACE_STATS => found.losses.add_buffer_stats(message, found.place),
        field::SYSTEM_INFO => {
            let kernel = message.messages(1).flat_map(|name| [name.text(1), name.text(3), name.text(4)]);
            let words: Vec<_> = kernel.chain([message.text(2)]).flatten().collect();
            found.system = Some(words.join(" ")).filter(|system| !system.is_empty());
        }
        field::CLOCK_SNAPSHOT | field::SYNC_MARKER => {}
        _ => *found.unread.entry(number).or_default() += 1,
    }
}
