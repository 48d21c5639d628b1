//! A writer of streams, and what their packets mean.

mod files;

use super::packet::*;
use crate::formats::{LoadOptions, open_bytes};
use crate::import::rtos::testing::{counters, payloads, slices, states};
use crate::support::protobuf::put_varint;
use crate::trace::Trace;
use crate::trace::testing::warnings;

const SENSOR: u32 = 0x10;
const LOGGER: u32 = 0x20;

/// Times are nanoseconds, and each packet has the time that was last set.
#[derive(Clone)]
struct Writer {
    bytes: Vec<u8>,
    written_at: u32,
    now: u32,
}

fn varints(numbers: &[u32]) -> Vec<u8> {
    let mut bytes = Vec::new();
    numbers.iter().for_each(|&number| put_varint(number.into(), &mut bytes));
    bytes
}

impl Writer {
    fn new(system: &str) -> Self {
        let writer = Self { bytes: vec![0; 10], written_at: 777_u32.wrapping_neg(), now: 0 };
        let writer = writer.put(TRACE_START, &[]).put(INIT, &[1_000_000_000, 64_000_000, 0x2000_0000, 2]);
        writer.text(SYS_DESC, &[], system, &[])
    }

    fn with_tasks() -> Self {
        let writer = Self::new("N=Probe,O=FreeRTOS,D=esp32,I#15=SysTick,I#20=ADC");
        writer.text(TASK_INFO, &[SENSOR, 4], "sensor", &[]).text(TASK_INFO, &[LOGGER, 1], "logger", &[])
    }

    fn at(self, now: u32) -> Self {
        Self { now, ..self }
    }

    fn put(self, id: u32, numbers: &[u32]) -> Self {
        self.packet(id, &varints(numbers))
    }

    fn text(self, id: u32, before: &[u32], text: &str, after: &[u32]) -> Self {
        let len = u8::try_from(text.len())
            .map_or(vec![255, (text.len() >> 8) as u8, text.len() as u8], |it| vec![it]);
        self.packet(id, &[varints(before), len, text.into(), varints(after)].concat())
    }

    fn packet(mut self, id: u32, payload: &[u8]) -> Self {
        self.bytes.extend(if id < INIT { varints(&[id]) } else { varints(&[id, payload.len() as u32]) });
        self.bytes.extend(payload);
        self.bytes.extend(varints(&[self.now.wrapping_sub(self.written_at)]));
        Self { written_at: self.now, ..self }
    }

    fn open(self) -> Trace {
        open(self.bytes)
    }
}

fn open(bytes: Vec<u8>) -> Trace {
    open_bytes(bytes, &LoadOptions::default()).unwrap()
}

fn interrupted() -> Writer {
    let writer =
        Writer::with_tasks().put(TASK_START_EXEC, &[SENSOR]).at(5).put(TASK_STOP_READY, &[SENSOR, 4]);
    let writer = writer.at(6).put(TASK_START_EXEC, &[LOGGER]).at(10).put(ISR_ENTER, &[15]);
    let writer =
        writer.at(12).put(ISR_ENTER, &[20]).at(13).put(TASK_START_READY, &[SENSOR]).at(15).put(ISR_EXIT, &[]);
    writer
        .at(17)
        .put(ISR_TO_SCHEDULER, &[])
        .at(20)
        .put(TASK_START_EXEC, &[SENSOR])
        .at(30)
        .put(TRACE_STOP, &[])
}

fn annotated() -> Writer {
    let writer = Writer::with_tasks().put(TASK_START_EXEC, &[SENSOR]).at(1).put(MARK_START, &[7]);
    let writer = writer.at(2).put(MARK_START, &[8]).at(3).put(MARK_STOP, &[8]).at(4).put(MARK_STOP, &[7]);
    let writer =
        writer.text(EXTENDED, &[NAME_MARKER, 7], "fir", &[]).text(NAME_RESOURCE, &[0x40], "blink", &[]);
    let writer =
        writer.at(5).put(TIMER_ENTER, &[0x40]).at(6).put(TIMER_EXIT, &[]).at(7).put(MARK_START, &[7]);
    let writer =
        writer.text(EXTENDED, &[REGISTER_DATA, 1], "offset", &[1]).put(DATA_SAMPLE, &[1, -3_i32 as u32]);
    let writer = writer.put(DATA_SAMPLE, &[2, 1.5_f32.to_bits()]).text(PRINT, &[], "100%d\n", &[0, 0]);
    writer.text(PRINT, &[], "adc %d of %04x", &[1, 2, -1_i32 as u32, 255]).text(
        PRINT,
        &[],
        &"x".repeat(300),
        &[2, 0],
    )
}

pub(in crate::formats) fn sample() -> Vec<u8> {
    interrupted().bytes
}

#[test]
fn interrupt_time_is_not_task_time_and_the_interrupt_is_the_waker() {
    let trace = interrupted().open();
    assert_eq!(
        (trace.format(), trace.len(), trace.span().end, warnings(&trace)),
        ("systemview", 15, 30, vec![])
    );
    let sensor = "0 running on 0, 5 delay or timeout, 13 woken by ADC, 20 running on 0, 30 ready";
    assert_eq!(states(&trace, "sensor"), sensor);
    assert_eq!(states(&trace, "logger"), "6 running on 0, 10 ready, 17 running on 0, 20 ready");
    assert_eq!(states(&trace, "SysTick"), "10 running on 0, 12 ready, 15 running on 0, 17 next interrupt");
    assert_eq!(slices(&trace), ["SysTick 10..17 on SysTick", "ADC 12..15 on ADC"]);
    assert_eq!(payloads(&trace, "TaskStartReady"), ["task=sensor"]);
    assert_eq!(trace.catalog().processes().map(|(_, it)| it.title()).collect::<Vec<_>>(), ["Probe"]);
}

#[test]
fn a_wait_that_the_port_does_not_record_shows_by_its_wake_up_but_an_inherited_priority_does_not() {
    let writer = Writer::with_tasks().put(TASK_START_EXEC, &[SENSOR]).at(5).put(TASK_START_EXEC, &[LOGGER]);
    let writer = writer.at(8).put(TASK_START_READY, &[SENSOR]).at(9).put(TASK_START_EXEC, &[SENSOR]);
    let trace = writer.at(11).put(TASK_START_READY, &[LOGGER]).at(12).put(IDLE, &[]).open();
    let sensor = "0 running on 0, 5 waiting, 8 woken by logger, 9 running on 0, 12 waiting";
    assert_eq!(states(&trace, "sensor"), sensor);
    assert_eq!(states(&trace, "logger"), "5 running on 0, 9 ready");
}

#[test]
fn marks_and_timers_are_slices_samples_are_counters_and_texts_are_filled_in() {
    let trace = annotated().open();
    let expected =
        ["fir 1..4 on sensor", "Marker 8 2..3 on sensor", "blink 5..6 on sensor", "fir 7.. on sensor"];
    assert_eq!(slices(&trace), expected);
    assert_eq!(counters(&trace), [("offset", vec![-3.0]), ("Data 2", vec![1.5])]);
    assert_eq!(payloads(&trace, "DataSample"), ["data=offset, value=-3", "data=Data 2, value=1.5"]);
    let long = format!("text={}", "x".repeat(300));
    assert_eq!(payloads(&trace, "Print"), ["text=100%d", "text=adc -1 of 00ff, arguments=[-1, 0xff]", &long]);
    let levels: Vec<_> = trace.catalog().kinds().filter_map(|(_, kind)| kind.level_name()).collect();
    assert_eq!(levels, ["Informational", "Warning", "Error"]);
}

#[test]
fn an_address_that_is_used_again_is_another_task() {
    let writer = Writer::with_tasks().put(TASK_START_EXEC, &[SENSOR]).at(2).put(TASK_TERMINATE, &[SENSOR]);
    let writer = writer.at(3).put(TASK_CREATE, &[SENSOR]).text(TASK_INFO, &[SENSOR, 1], "second", &[]);
    let writer = writer.put(TASK_START_EXEC, &[SENSOR]).at(4).put(TASK_START_EXEC, &[0x30]);
    let writer = writer.at(6).put(TASK_CREATE, &[SENSOR]).text(TASK_INFO, &[SENSOR, 1], "third", &[]);
    let trace = writer.put(TASK_START_EXEC, &[SENSOR]).open();
    assert_eq!(states(&trace, "sensor"), "0 running on 0, 2 exited");
    assert_eq!(states(&trace, "second"), "3 running on 0, 4 ready, 6 exited");
    assert_eq!(
        payloads(&trace, "TaskStartExec"),
        ["task=sensor", "task=second", "task=0x200000c0", "task=third"]
    );
}

#[test]
fn after_an_overflow_nothing_is_known_and_its_count_is_a_running_total() {
    let writer = Writer::with_tasks().put(TASK_START_EXEC, &[SENSOR]).at(2).put(MARK_START, &[1]);
    let writer = writer.at(10).put(OVERFLOW, &[5]).at(11).put(MARK_STOP, &[1]).at(20).put(OVERFLOW, &[8]);
    let trace = writer.at(25).put(TASK_START_EXEC, &[LOGGER]).at(30).put(IDLE, &[]).open();
    assert_eq!((trace.lost_events(), warnings(&trace)), (8, vec![("lost_events", 8)]));
    assert_eq!(
        trace.gaps().spans().iter().map(|gap| (gap.start, gap.end)).collect::<Vec<_>>(),
        [(2, 10), (11, 20)]
    );
    assert_eq!(states(&trace, "sensor"), "0 running on 0");
    assert_eq!(slices(&trace), ["Marker 1 2.. on sensor"]);
}

#[test]
fn deltas_add_up_past_32_bits() {
    let trace = Writer::new("").at(u32::MAX).put(IDLE, &[]).at(u32::MAX - 1).put(IDLE, &[]).open();
    assert_eq!(trace.span().end, 2 * i64::from(u32::MAX));
}
