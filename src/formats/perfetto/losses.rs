//! Counts what the recorder lost and what the file lacks.

use std::collections::BTreeMap;

use super::framing::{Fault, MAX_PACKET_LEN};
use super::wire::Reader;
use crate::import::{ClockSync, GapTracker, Importer, Moment, Stream};
use crate::support::units::{self, counted};
use crate::trace::{Diagnostics, WarningKind};

/// Something that is wrong, and is counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Issue {
    /// Counts bytes.
    Skipped(Fault),
    PacketsDropped,
    KernelLostEvents,
    BufferOverrun,
    StateMissing,
    StateInDoubt,
    NameMissing,
    NameRedefined,
    TimeMissing,
    OtherMachine,
    LogLineDamaged,
}

impl Issue {
    fn kind(self) -> WarningKind {
        match self {
            Self::Skipped(Fault::Damaged) => WarningKind::DamagedPackets,
            Self::Skipped(Fault::CutShort) => WarningKind::CutShort,
            Self::Skipped(Fault::TooLong) => WarningKind::PacketTooLong,
            Self::PacketsDropped => WarningKind::PacketsDropped,
            Self::KernelLostEvents => WarningKind::FtraceEventsLost,
            Self::BufferOverrun => WarningKind::BufferOverrun,
            Self::StateMissing => WarningKind::StateMissing,
            Self::StateInDoubt => WarningKind::StateInDoubt,
            Self::NameMissing => WarningKind::InternedNameMissing,
            Self::NameRedefined => WarningKind::InternedNameRedefined,
            Self::TimeMissing => WarningKind::TimeMissing,
            Self::LogLineDamaged => WarningKind::NotAnEvent,
            Self::OtherMachine => WarningKind::SeveralMachines,
        }
    }

    fn message(self, count: u64, place: u64) -> String {
        let (events, times, bytes) =
            (counted(count, "event"), counted(count, "time"), counted(count, "byte"));
        let what = match self {
            Self::Skipped(Fault::Damaged) => format!("skipped {bytes} of damaged packets"),
            Self::Skipped(Fault::CutShort) => format!("the file ends inside a packet; skipped {bytes}"),
            Self::Skipped(Fault::TooLong) => {
                format!("skipped {bytes} for a packet over the limit of {}", units::bytes(MAX_PACKET_LEN))
            }
            Self::PacketsDropped => {
                format!("the recorder dropped packets {times}; a larger buffer would keep them")
            }
            Self::KernelLostEvents => {
                format!(
                    "the kernel's buffer overflowed {times}; a larger ftrace buffer would keep its events"
                )
            }
            Self::BufferOverrun => format!(
                "the recorder's buffer was full and lost {} of packets, so the trace lacks its start or its end",
                counted(count, "chunk")
            ),
            Self::StateMissing => format!("skipped {events} whose names and times depend on lost packets"),
            Self::StateInDoubt => format!(
                "the names and times of {events} build on earlier packets, and may be wrong if the damage hit those"
            ),
            Self::NameMissing => {
                format!("the trace lacks an interned name {times}; its number is shown as #N")
            }
            Self::NameRedefined => {
                format!(
                    "an interned id got a second meaning {times}; the fields of earlier events show the last"
                )
            }
            Self::TimeMissing => format!("gave {events} with no timestamp the time of the one before"),
            Self::LogLineDamaged => {
                format!("skipped {}: damaged, or with no time", counted(count, "log line"))
            }
            Self::OtherMachine => format!(
                "the clocks and pids of other machines, in {}, are read as if they were this one's",
                counted(count, "packet")
            ),
        };
        format!("{what} (first at byte {})", units::count(place))
    }
}

#[derive(Default)]
pub(super) struct Losses {
    /// Each with its count and first place.
    issues: BTreeMap<Issue, (u64, u64)>,
    /// All events in the order of the file.
    file: Stream<Moment>,
    gaps: GapTracker<Moment>,
    /// The events that the kernel had lost when recording started, and when it ended.
    kernel_counts: [Option<u64>; 2],
}

impl Losses {
    pub(super) fn count(&mut self, issue: Issue, count: u64, place: u64) {
        if count > 0 {
            let (total, _) = self.issues.entry(issue).or_insert((0, place));
            *total = total.saturating_add(count);
        }
    }

    pub(super) fn skipped(&mut self, fault: Fault, len: u64, place: u64) {
        self.count(Issue::Skipped(fault), len, place);
        self.gaps.damage();
        self.file.lose();
    }

    pub(super) fn damages(&self) -> u32 {
        self.gaps.damages()
    }

    /// The time of the last event so far in the file.
    pub(super) fn latest(&self) -> Option<Moment> {
        self.file.latest()
    }

    pub(super) fn packets_dropped(&mut self, stream: &mut Stream<Moment>, place: u64) {
        self.count(Issue::PacketsDropped, 1, place);
        stream.lose();
    }

    pub(super) fn kernel_lost(&mut self, stream: &mut Stream<Moment>, place: u64) {
        self.count(Issue::KernelLostEvents, 1, place);
        stream.lose();
    }

    pub(super) fn state_missing(&mut self, stream: &mut Stream<Moment>, place: u64) {
        self.count(Issue::StateMissing, 1, place);
        stream.lose();
    }

    /// Whether events may be missing since the stream's latest. Damage may have hit any stream.
    #[inline]
    pub(super) fn is_interrupted(&self, stream: &Stream<Moment>) -> bool {
        self.gaps.is_interrupted(stream)
    }

    #[inline]
    pub(super) fn arrive(&mut self, stream: &mut Stream<Moment>, moment: Moment) {
        self.gaps.arrive(stream, moment);
        self.gaps.arrive(&mut self.file, moment);
    }

    /// Takes in an `FtraceStats`, whose counts run from boot.
    pub(super) fn add_kernel_stats(&mut self, stats: Reader<'_>) {
        let counts = stats.messages(2).flat_map(|cpu| [cpu.uint(3), cpu.uint(8)]).flatten();
        let is_end = stats.uint(1) == Some(2);
        self.kernel_counts[usize::from(is_end)] = Some(counts.fold(0, u64::saturating_add));
    }

    /// Takes in a `TraceStats`, which replaces any before it.
    pub(super) fn add_buffer_stats(&mut self, stats: Reader<'_>, place: u64) {
        let counts = stats.messages(1).flat_map(|buffer| [buffer.uint(3), buffer.uint(18)]).flatten();
        self.issues.remove(&Issue::BufferOverrun);
        self.count(Issue::BufferOverrun, counts.fold(0, u64::saturating_add), place);
    }

    /// After the last packet.
    pub(super) fn end<'a>(&mut self, streams: impl Iterator<Item = &'a Stream<Moment>>) {
        // A writer that is not heard of after damage has more likely ended than lost its last events.
        streams.filter(|stream| stream.has_lost()).for_each(|stream| self.gaps.close(stream));
        self.gaps.close(&self.file);
    }

    pub(super) fn report(mut self, clocks: &ClockSync, importer: &mut Importer) {
        let total = |issue| self.issues.get(&issue).map_or(0, |&(count, _)| count);
        let [at_start, at_end] = self.kernel_counts;
        let overrun = at_end.unwrap_or(0).saturating_sub(at_start.unwrap_or(0));
        // A mark of loss does not say how much was lost, so it counts as one event.
        let marks = total(Issue::KernelLostEvents);
        let lost = [overrun.max(marks), total(Issue::PacketsDropped), total(Issue::StateMissing)];
        importer.lost_events = lost.into_iter().fold(0, u64::saturating_add);
        if overrun > 0 && marks == 0 {
            self.count(Issue::KernelLostEvents, 1, 0);
        }
        self.warn(&importer.diagnostics);
        importer.gaps = self.gaps.on_clock(|moment| clocks.trace_time(moment));
    }

    fn warn(&self, diagnostics: &Diagnostics) {
        for (&issue, &(count, place)) in &self.issues {
            diagnostics.report(issue.kind(), count, place, move |count| issue.message(count, place));
        }
    }
}
