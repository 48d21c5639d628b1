//! A writer of the recorder's bytes, and streams.

pub(in crate::formats) mod snapshots;

use crate::formats::{LoadOptions, open_bytes};
use crate::import::rtos::testing::{counters, payloads, slices, states};
use crate::support::fuzz::fuzz;
use crate::trace::Trace;
use crate::trace::testing::exercise;
use crate::trace::testing::warnings;

const SENSOR: u64 = 0x100;
const LOGGER: u64 = 0x200;
const BUS: u64 = 0x300;
const ADC: u64 = 0x400;
const CHANNEL: u64 = 0x500;

const OBJ_NAME: u16 = 0x03;
const TASK_READY: u16 = 0x30;
const NEW_TIME: u16 = 0x31;
const ISR_BEGIN: u16 = 0x33;
const ACTIVATE: u16 = 0x37;

/// Each event has the timestamp and the core that were last set.
#[derive(Clone)]
struct Writer {
    is_big_endian: bool,
    word_len: usize,
    version: u64,
    port: u64,
    cores: u64,
    /// Type, period and frequency.
    timer: [u64; 3],
    bytes: Vec<u8>,
    now: u32,
    core: usize,
    sequences: [u16; 2],
}

impl Default for Writer {
    fn default() -> Self {
        let (is_big_endian, bytes, now, core, sequences) = Default::default();
        let timer = [1, 0, 1_000_000_000];
        Self {
            is_big_endian,
            word_len: 4,
            version: 14,
            port: 0x1aa1,
            cores: 1,
            timer,
            bytes,
            now,
            core,
            sequences,
        }
    }
}

impl Writer {
    fn numbers(mut self, len: usize, numbers: &[u64]) -> Self {
        for number in numbers {
            let mut bytes = number.to_le_bytes()[..len].to_vec();
            if self.is_big_endian {
                bytes.reverse();
            }
            self.bytes.extend(bytes);
        }
        self
    }

    fn words(self, words: &[u64]) -> Self {
        let len = self.word_len;
        self.numbers(len, words)
    }

    fn padded(mut self, bytes: impl AsRef<[u8]>, len: usize) -> Self {
        self.bytes.extend(bytes.as_ref().iter().copied().chain([0].repeat(len)).take(len));
        self
    }

    fn header(self) -> Self {
        let Self { version, port, cores, word_len, timer: [kind, period, frequency], .. } = self;
        let writer = self.numbers(4, &[0x5053_4600]).numbers(2, &[version, port]);
        let writer =
            writer.numbers(4, &[word_len as u64 & 8, 0x300 | cores, 0]).padded("", 12).numbers(4, &[kind]);
        let writer = match version {
            ..13 => writer.words(&[frequency]).numbers(4, &[period]),
            _ => writer.numbers(4, &[period]).words(&[frequency]),
        };
        let entry = |writer: Self, (address, name): (u64, &str)| {
            writer.words(&[address, 0, 0, 0]).padded("", 4).padded(name, 28)
        };
        let objects = [(SENSOR, "sensor"), (0, "unused"), (LOGGER, "logger"), (ADC, "ADC"), (CHANNEL, "app")];
        objects.into_iter().fold(writer.padded("", 16).words(&[5, 28, 3]), entry)
    }

    fn at(self, now: u32) -> Self {
        Self { now, ..self }
    }

    fn on(self, core: usize) -> Self {
        Self { core, ..self }
    }

    fn put(self, id: u16, words: &[u64]) -> Self {
        self.text(id, words, "")
    }

    fn text(mut self, id: u16, words: &[u64], text: &str) -> Self {
        let text_len = text.len().next_multiple_of(self.word_len);
        let code = u64::from(id) | ((words.len() + text_len / self.word_len) as u64) << 12;
        self.sequences[self.core] = self.sequences[self.core].wrapping_add(1);
        let (sequence, now) = (self.sequences[self.core] | (self.core as u16) << 12, self.now);
        self.numbers(2, &[code, sequence.into()])
            .numbers(4, &[now.into()])
            .words(words)
            .padded(text, text_len)
    }

    /// The sensor blocks on a mutex that the logger holds, and later in a delay.
    fn scenario(self) -> Self {
        let writer = self.put(0x01, &[2]).at(2).put(ACTIVATE, &[SENSOR, 4]).at(3).put(0x68, &[BUS, 100]);
        let writer = writer
            .at(4)
            .put(ACTIVATE, &[LOGGER, 1])
            .at(6)
            .put(ISR_BEGIN, &[ADC])
            .at(8)
            .put(ACTIVATE, &[LOGGER]);
        let writer = writer.at(9).put(TASK_READY, &[SENSOR]).at(10).put(ACTIVATE, &[SENSOR, 4]).text(
            OBJ_NAME,
            &[BUS],
            "bus",
        );
        let writer = writer.text(0x93, &[CHANNEL, -2_i64 as u64, BUS], "%d on %s").put(0x7a, &[5]);
        writer.at(12).put(ACTIVATE, &[LOGGER, 1]).at(20).put(NEW_TIME, &[1]).put(TASK_READY, &[SENSOR])
    }

    fn open(self) -> Trace {
        open_bytes(self.bytes, &LoadOptions::default()).unwrap()
    }

    fn refusal(self) -> String {
        open_bytes(self.bytes, &LoadOptions::default()).err().unwrap().to_string()
    }
}

fn assert_scenario(trace: &Trace) {
    assert_eq!((trace.format(), trace.len(), warnings(trace)), ("tracealyzer", 14, vec![]));
    let sensor =
        "2 running on 0, 4 mutex bus, 9 woken by logger, 10 running on 0, 12 delay, 20 woken by an interrupt";
    assert_eq!(states(trace, "sensor"), sensor);
    assert_eq!(states(trace, "logger"), "4 running on 0, 6 ready, 8 running on 0, 10 ready, 12 running on 0");
    assert_eq!(states(trace, "(startup)"), "0 running on 0, 2 ready");
    assert_eq!(slices(trace), ["ADC 6..8 on ADC"]);
    assert_eq!(payloads(trace, "MUTEX_TAKE_BLOCK"), ["object=bus, address=0x300, timeout=100"]);
    assert_eq!(payloads(trace, "USER_EVENT"), ["channel=app, text=-2 on bus, arguments=[-2, bus]"]);
}

fn stream() -> Writer {
    Writer::default().header()
}

#[test]
fn every_version_byte_order_and_width_reads_the_same() {
    for version in 10..=14 {
        for (is_big_endian, word_len) in [(false, 4), (false, 8), (true, 4), (true, 8)] {
            assert_scenario(
                &Writer { version, is_big_endian, word_len, ..Writer::default() }.header().scenario().open(),
            );
        }
    }
}

#[test]
fn an_older_version_is_refused_by_number_and_a_newer_one_is_tried() {
    let of_version = |version| Writer { version, ..Writer::default() }.header().scenario();
    let message = of_version(6).refusal();
    assert!(message.contains("version 6") && message.contains("TraceRecorder 4.6 or later"), "{message}");
    assert_eq!(warnings(&of_version(15).open()), [("unknown_version", 1)]);
}

#[test]
fn every_kind_of_timer_gives_the_same_times() {
    let cases: [(u64, u64, [u32; 3]); 7] = [
        (1, 0, [u32::MAX - 9, 20, 120]),
        (2, 0, [10, u32::MAX - 19, u32::MAX - 119]),
        (3, 100, [0xff00_0050, 0x0000_000a, 0x0100_000a]),
        // The second comes before the tick is counted.
        (3, 100, [0x0700_0050, 0x0700_000a, 0x0900_000a]),
        (4, 100, [0xff00_0014, 0x0000_005a, 0x0100_005a]),
        (5, 150, [140, 20, 120]),
        (6, 150, [10, 130, 30]),
    ];
    for (kind, period, timestamps) in cases {
        let writer = Writer { timer: [kind, period, 1_000_000], ..Writer::default() }.header();
        let trace =
            timestamps.into_iter().fold(writer, |writer, it| writer.at(it).put(NEW_TIME, &[0])).open();
        assert_eq!(trace.events().times, [0, 30_000, 130_000], "type {kind}");
    }
    let trace = Writer { timer: [1, 0, 0], ..Writer::default() }.header().scenario().open();
    assert_eq!((trace.span().end, warnings(&trace)), (20_000, vec![("clock_unknown", 1)]));
}

fn two_cores() -> Writer {
    let writer = Writer { cores: 2, ..Writer::default() }.header().at(u32::MAX).put(0x01, &[SENSOR, LOGGER]);
    let writer = writer.at(9).put(ACTIVATE, &[2]).on(1).at(4).put(ISR_BEGIN, &[ADC]);
    writer.at(6).put(ISR_BEGIN, &[0x600]).at(7).put(0x34, &[ADC]).at(11).put(ACTIVATE, &[SENSOR])
}

#[test]
fn each_core_counts_its_own_events_and_nests_its_own_interrupts() {
    let trace = two_cores().open();
    assert_eq!(warnings(&trace), []);
    assert_eq!(states(&trace, "sensor"), "0 running on 0, 10 ready, 12 running on 1");
    assert_eq!(states(&trace, "logger"), "0 running on 1, 5 ready");
    assert_eq!(slices(&trace), ["ADC 5..12 on ADC", "0x600 7..8 on 0x600"]);
}

#[test]
fn a_deleted_task_runs_until_the_switch_and_its_address_gets_a_new_name() {
    let writer = stream().put(ACTIVATE, &[SENSOR]).at(1).put(0x20, &[SENSOR]).at(2).put(ACTIVATE, &[LOGGER]);
    let writer =
        writer.at(3).text(OBJ_NAME, &[SENSOR], "second").put(0x10, &[SENSOR, 1]).put(TASK_READY, &[SENSOR]);
    let trace = writer.at(4).put(0x7b, &[SENSOR]).open();
    assert_eq!(states(&trace, "sensor"), "0 running on 0, 2 exited");
    assert_eq!(states(&trace, "second"), "3 woken by logger, 4 suspended");
}

fn annotated() -> Writer {
    let writer =
        stream().put(ACTIVATE, &[SENSOR]).text(OBJ_NAME, &[BUS], "level %u").put(0x99, &[CHANNEL, BUS, 7]);
    let writer = writer.put(0x99, &[CHANNEL, 0x8000, 7]).put(0xf4, &[CHANNEL, -5_i64 as u64]);
    writer.at(1).put(0xf0, &[CHANNEL, 1, 0]).at(5).put(0xf7, &[CHANNEL, 1, 0])
}

#[test]
fn fixed_user_events_counters_and_intervals_go_by_their_objects() {
    let trace = annotated().open();
    let texts = ["channel=app, text=level 7, arguments=[7]", "channel=app, format=0x8000, arguments=[7]"];
    assert_eq!(payloads(&trace, "USER_EVENT_FIXED"), texts);
    assert_eq!(
        (counters(&trace), slices(&trace)),
        (vec![("app", vec![-5.0])], vec!["app 1..5 on sensor".into()])
    );
}

#[test]
fn other_ports_have_their_own_ids() {
    for (port, activate, ready, user) in
        [(0x9aa9, 0x37, 0x30, 0x92), (0xeaae, 0xfb0, 0x3e9, 0xfc0), (0x1ff1, 0x25, 0x20, 0x52)]
    {
        let writer = Writer { port, ..Writer::default() }
            .header()
            .put(activate, &[SENSOR])
            .at(1)
            .put(activate, &[LOGGER]);
        let trace = writer.at(2).put(ready, &[SENSOR]).text(user, &[CHANNEL, 3], "n=%u").open();
        assert_eq!(states(&trace, "sensor"), "0 running on 0, 1 waiting, 2 woken by logger");
        assert_eq!(payloads(&trace, "USER_EVENT"), ["channel=app, text=n=3, arguments=[3]"]);
    }
    let trace = Writer { port: 0x2aa2, ..Writer::default() }.header().scenario().open();
    assert_eq!((trace.len(), warnings(&trace)), (14, vec![("undecoded_events", 1)]));
}

#[test]
fn a_gap_in_the_sequence_is_lost_events_and_a_wrap_is_not() {
    let mut writer = Writer { sequences: [u16::MAX - 1, 0], ..stream() }
        .put(ACTIVATE, &[SENSOR])
        .at(2)
        .put(NEW_TIME, &[0]);
    writer.sequences[0] += 3;
    let trace = writer.at(9).put(NEW_TIME, &[0]).open();
    assert_eq!(
        (trace.lost_events(), trace.gaps().total(), warnings(&trace)),
        (3, 7, vec![("lost_events", 3)])
    );
}

#[test]
fn a_cut_keeps_what_came_before_and_damage_costs_only_itself() {
    let mut cut = stream().scenario();
    cut.bytes.pop();
    let trace = cut.open();
    assert_eq!((trace.len(), warnings(&trace)), (13, vec![("cut_short", 1)]));
    let trace = stream()
        .scenario()
        .padded([0x0e; 7], 7)
        .at(30)
        .put(NEW_TIME, &[0])
        .put(NEW_TIME, &[0])
        .put(NEW_TIME, &[0])
        .open();
    assert_eq!((trace.len(), trace.span().end, warnings(&trace)), (17, 30, vec![("damaged_bytes", 7)]));
}

#[test]
fn a_restart_goes_on_in_the_same_part_unless_the_header_changes() {
    let again = |word_len| {
        Writer { word_len, sequences: [0, 0], ..stream().scenario() }
            .header()
            .at(50)
            .put(ACTIVATE, &[SENSOR])
            .open()
    };
    let trace = again(4);
    assert_eq!((trace.len(), trace.span().end, trace.gaps().total(), warnings(&trace)), (15, 50, 30, vec![]));
    let trace = again(8);
    assert_eq!(
        (trace.parts().len(), payloads(&trace, "TASK_ACTIVATE")[0].as_str()),
        (2, "task=sensor, address=0x100")
    );
}

fn try_all(bytes: &[u8]) {
    if let Ok(trace) = open_bytes(bytes.to_vec(), &LoadOptions::default()) {
        exercise(&trace);
    }
}

#[test]
fn fuzz_tracealyzer_streams() {
    let wide = Writer { word_len: 8, is_big_endian: true, timer: [4, 100, 1], ..Writer::default() }
        .header()
        .scenario();
    let samples = [stream().scenario(), wide, two_cores(), annotated()].map(|writer| writer.bytes);
    fuzz("tracealyzer-streams", &samples, &["\0FSP", "%s", "%lld"], try_all);
}
