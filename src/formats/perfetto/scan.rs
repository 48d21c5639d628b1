//! The one pass over a file. Chunks are unpacked and taken apart on all cores; their packets then
//! apply one by one, since each can depend on any before it in its sequence.

use std::ops::Range;

use foldhash::HashMap;

use super::chunk::{Chunk, Parsed};
use super::findings::Findings;
use super::framing::{Cutter, Fault, Piece};
use super::ftrace::KernelScan;
use super::losses::Issue;
use super::packet::{Packet, Payload, field};
use super::sequence::Sequence;
use super::wire::Reader;
use crate::formats::{Input, LoadError};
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
                for (place, packet) in &parsed.packets {
                    self.found.place = *place;
                    self.add_packet(packet, parsed);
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

    #[inline]
    fn add_packet(&mut self, packet: &Packet, parsed: &Parsed) {
        let (found, contents) = (&mut self.found, &parsed.contents[..]);
        if let Payload::Damage(len) = packet.payload {
            return found.losses.skipped(Fault::Damaged, len.into(), found.place);
        }
        if packet.is_remote {
            found.count(Issue::OtherMachine, 1);
        }
        let sequence = self.sequences.entry(packet.sequence).or_insert_with(|| Sequence::new(found));
        let moment = sequence.advance(packet, contents, found);
        match &packet.payload {
            Payload::Event(event) => sequence.add_event(packet, event, moment, contents, found),
            Payload::Ftrace(bundle) => self.kernel.add(bundle, parsed, sequence.generation, found),
            &Payload::Other(number, message) => add_other(number, message.reader(contents), sequence, found),
            Payload::None | Payload::Damage(_) => {}
        }
    }
}

fn add_other(number: u32, message: Reader<'_>, sequence: &mut Sequence, found: &mut Findings) {
    match number {
        field::TRACK_DESCRIPTOR => found.descriptors.add(message, &mut found.texts),
        field::PROCESS_DESCRIPTOR => found.tasks.add_old_process(message, &mut found.texts),
        field::THREAD_DESCRIPTOR => sequence.set_thread(message, found),
        field::PROCESS_TREE => found.tasks.add_tree(message, &mut found.texts),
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
