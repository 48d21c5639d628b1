//! Works out what is missing from a trace, through loss while recording or damage since, and says so.

use std::ops::Range;

use super::cursor::Fault;
use super::machine::Machine;
use super::model::Special;
use super::schema::Schema;
use super::stream::Stream;
use crate::import::Importer;
use crate::support::units::{self, counted};
use crate::trace::{Nanos, WarningKind};

/// What reading one stream file met.
#[derive(Default)]
pub(super) struct Findings {
    /// In file order.
    pub(super) packets: Vec<Packet>,
    pub(super) damage: Vec<Damage>,
    /// Events that are earlier than the one before them.
    pub(super) backwards: Tally,
    /// Events that are later than the end of their packet.
    pub(super) late: Tally,
    /// Events that follow a wrap of the clock which may be none.
    pub(super) wraps: Tally,
    /// Packets with another UUID than the metadata.
    pub(super) other_uuid: Tally,
    /// The byte at which reading failed, and why.
    pub(super) unreadable: Option<(u64, String)>,
}

pub(super) struct Packet {
    pub(super) offset: u64,
    class: usize,
    times: (Nanos, Option<Nanos>),
    pub(super) cpu: Option<u64>,
    instance: Option<u64>,
    sequence: Option<u64>,
    discarded: Option<u64>,
}

impl Packet {
    /// For the packet whose header and context `machine` has just read.
    pub(super) fn new(offset: u64, class: usize, times: (Nanos, Option<Nanos>), machine: &Machine) -> Self {
        let specials = [Special::Cpu, Special::Stream, Special::Sequence, Special::Discarded];
        let [cpu, instance, sequence, discarded] = specials.map(|special| machine.get(special));
        Self { offset, class, times, cpu, instance, sequence, discarded }
    }
}

pub(super) struct Damage {
    pub(super) bytes: Range<u64>,
    pub(super) fault: Fault,
    pub(super) unknown_id: Option<u64>,
    pub(super) since: Option<Nanos>,
    pub(super) until: Option<Nanos>,
}

#[derive(Default)]
pub(super) struct Tally {
    count: u64,
    first_byte: u64,
}

impl Tally {
    pub(super) fn add(&mut self, byte: u64) {
        if self.count == 0 {
            self.first_byte = byte;
        }
        self.count += 1;
    }
}

/// Tells the importer of warnings, lost events and gaps.
pub(super) fn survey(streams: &[Stream], schemas: &[Schema], findings: &[Findings], importer: &mut Importer) {
    let mut survey = Survey { importer };
    streams.iter().zip(findings).for_each(|(stream, findings)| survey.file(stream, findings));

    // The counters run on through all the files that one stream was split into.
    let mut packets = Vec::new();
    for (stream, findings) in streams.iter().zip(findings) {
        packets.extend(findings.packets.iter().map(|packet| (stream, packet)));
    }
    let owner = |&(stream, packet): &(&Stream, &Packet)| {
        (stream.trace, packet.class, packet.instance.or(packet.cpu).ok_or(stream.first_locator))
    };
    packets.sort_by_key(|entry| (owner(entry), entry.1.times.0));
    for run in packets.chunk_by(|a, b| owner(a) == owner(b)) {
        let mut previous = None;
        for &(stream, packet) in run {
            survey.losses(stream, &schemas[stream.trace], previous.replace(packet), packet);
        }
    }
}

struct Survey<'a> {
    importer: &'a mut Importer,
}

impl Survey<'_> {
    /// `wording` gets the final count and the first place.
    fn report(
        &self,
        kind: WarningKind,
        count: u64,
        (stream, byte): (&Stream, u64),
        wording: impl Fn(u64, &str) -> String + Send + 'static,
    ) {
        if count > 0 {
            let place = format!("byte {} of {}", units::count(byte), stream.file.name);
            let order = stream.first_locator / 8 + byte;
            self.importer.diagnostics.report(kind, count, order, move |count| wording(count, &place));
        }
    }

    fn file(&mut self, stream: &Stream, findings: &Findings) {
        for &Damage { ref bytes, fault, unknown_id, since, until } in &findings.damage {
            let (len, place) = (bytes.end - bytes.start, (stream, bytes.start));
            if fault == Fault::Short && bytes.end == stream.file.input.len() {
                self.report(WarningKind::CutShort, 1, place, move |files, place| {
                    let (files, len) = (counted(files, "stream file"), units::bytes(len));
                    format!("{files} ended within a packet; the first was read up to {place}, leaving {len}")
                });
            } else {
                let id = unknown_id.map(|id| format!(" ({id})")).unwrap_or_default();
                self.report(WarningKind::DamagedBytes, len.max(1), place, move |len, place| {
                    format!(
                        "skipped {} that could not be read, first at {place}: {fault}{id}",
                        units::bytes(len)
                    )
                });
            }
            // A file with no packet at all is more likely a stray file than a lost stream.
            if !findings.packets.is_empty() {
                self.importer.gaps.add(since, until);
            }
        }
        if let Some((byte, error)) = findings.unreadable.clone() {
            self.report(WarningKind::UnreadableStream, 1, (stream, byte), move |files, place| {
                format!(
                    "{} could not be read to the end, first at {place}: {error}",
                    counted(files, "stream file")
                )
            });
            self.importer.gaps.add(findings.packets.last().map(|packet| packet.times.0), None);
        }
        let Findings { backwards, late, wraps, other_uuid, .. } = findings;
        self.report(
            WarningKind::OtherUuid,
            other_uuid.count,
            (stream, other_uuid.first_byte),
            |count, place| {
                let packets = counted(count, "packet");
                format!(
                    "the UUID of {packets} is not the metadata's (first at {place}); if the metadata is \
                 another trace's, names and fields are wrong"
                )
            },
        );
        self.report(WarningKind::DoubtfulWrap, wraps.count, (stream, wraps.first_byte), |count, place| {
            let times = counted(count, "time");
            format!(
                "the clock falls a little {times} (first at {place}), which is read as a wrap; if two \
                 events were only written out of order, later times are a whole period late"
            )
        });
        self.report(
            WarningKind::TimeBackwards,
            backwards.count,
            (stream, backwards.first_byte),
            |count, place| {
                format!("time goes backwards within a stream {}, first at {place}", counted(count, "time"))
            },
        );
        self.report(WarningKind::TimePastPacket, late.count, (stream, late.first_byte), |count, place| {
            let events = counted(count, "event");
            format!(
                "found {events} timed after the end of the packet, which may be damaged, first at {place}"
            )
        });
    }

    fn losses(&mut self, stream: &Stream, schema: &Schema, previous: Option<&Packet>, packet: &Packet) {
        let rise = |special, before: Option<u64>, now: Option<u64>| {
            let bits = schema.streams[packet.class].findings.width(special)?;
            let rise = now?.wrapping_sub(before?) & (u64::MAX >> (64 - bits));
            // A wide counter that falls has not wrapped around: the recording began anew.
            (bits < 32 || rise >> (bits - 1) == 0).then_some(rise)
        };
        // What was discarded before a snapshot's first packet is no loss within the trace.
        let at_start = packet.sequence.is_none_or(|sequence| sequence == 0).then_some(0);
        let discarded =
            rise(Special::Discarded, previous.map_or(at_start, |it| it.discarded), packet.discarded);
        let steps = rise(Special::Sequence, previous.and_then(|it| it.sequence), packet.sequence);
        let since = Some(previous.map_or(packet.times.0, |it| it.times.1.unwrap_or(it.times.0)));
        if let Some(events @ 1..) = discarded {
            self.importer.lost_events = self.importer.lost_events.saturating_add(events);
            self.importer.gaps.add(since, packet.times.1);
            self.report(WarningKind::LostEvents, events, (stream, packet.offset), |count, place| {
                let events = counted(count, "event");
                format!("the tracer discarded {events}, first near {place}; larger buffers would keep them")
            });
        }
        if let Some(steps @ 2..) = steps {
            self.importer.gaps.add(since, Some(packet.times.0));
            self.report(WarningKind::LostPackets, steps - 1, (stream, packet.offset), |count, place| {
                format!("the streams lack {}, first before {place}", counted(count, "packet"))
            });
        }
    }
}
