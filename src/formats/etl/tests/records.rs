//! Headers, clocks, compression and order; and events that nothing describes.

use super::*;
use crate::demo::etl::PerfInfo;
use crate::demo::etl::testing::{Classic, Compact, Instance, Message, compress_buffers};
use crate::formats::etl::schema::builtin::KERNEL_LOGGER;
use crate::trace::Role;

#[test]
fn every_header_is_read_in_both_widths() {
    let page_fault = uuid!("3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c");
    for (pointer_size, payload) in [(4, bytes().u32s(&[0xa0, 0xb0])), (8, bytes().u64s(&[0xa0, 0xb0]))] {
        let at = |ticks| EventContext { pointer_size, ..at(ticks) };
        let system = kernel([2, 11, 2], &payload);
        let classic = Classic { guid: page_fault, opcode: 11, level: 0, version: 2, payload: &payload };
        let mut recording = Recording::default();
        recording.add(at(1), &system).add(at(2), &Compact(system)).add(at(3), &PerfInfo(system));
        recording.add(at(4), &classic).add(at(5), &Instance(classic));
        let trace = open(recording.to_bytes(&Session { pointer_size, ..session(1024) }));
        let expected = "PageFault/DemandZeroFault: VirtualAddress=0xa0, ProgramCounter=0xb0";
        assert_eq!([shown(&trace, KERNEL_LOGGER), shown(&trace, page_fault)].concat(), [expected; 5]);
        let pid = |event| trace[trace.process_of(event)].pid.to_string();
        assert_eq!(events(&trace).map(pid).collect::<Vec<_>>(), ["100", "100", "?", "100", "100"]);
        assert_eq!(trace.events().times, [0, 100, 200, 300, 400, 500]);
        assert_eq!(warnings(&trace), []);
    }
}

#[test]
fn each_clock_has_its_own_rate() {
    for (clock_type, nanos) in [(1, 1_649_892), (2, 300_000), (3, 1_000)] {
        let session = Session { clock_type, frequency: 1_818_300, cpu_mhz: 3_000, ..session(1024) };
        let trace = open(Recording::default().add(at(3_000), &logged(Logging::of("A"))).to_bytes(&session));
        assert_eq!(trace.span().end, nanos);
        assert_eq!(trace.wall_clock(0), Some(1_735_689_600_000_000_000));
    }
}

#[test]
fn processors_merge_in_time_order_across_batches_plain_or_compressed() {
    let mut recording = Recording::default();
    for number in 1..=700 {
        // One processor is nearly idle, so its only buffer comes last.
        let cpu = if number % 300 == 0 { 3 } else { number % 3 };
        let padding = |values: Payload| values.u16(7_000).zeros(7_000);
        let fields = Logging::of("Tick").u32("n", number.into()).field("padding", &[14], padding);
        recording.add(EventContext { cpu, ..at(number.into()) }, &logged(fields));
    }
    let plain = recording.to_bytes(&session(32 << 10));
    for file in [compress_buffers(&plain), plain] {
        let trace = open(file);
        let number = |event| fields(&trace, event).get("n").unwrap().as_integer().unwrap();
        assert!(events(&trace).map(number).eq(1..=700));
        assert_eq!(warnings(&trace), []);
    }
}

#[test]
fn an_undescribed_event_shows_its_id_strings_and_bytes() {
    let payload = bytes().u8(1).astr("disk").wstr("full");
    let mut recording = Recording::default();
    recording.add(at(1), &event(WIDGETS.guid, [31, 0, 1], &payload));
    recording.add(at(2), &Message { guid: WIDGETS.guid, number: 12, payload: &[0xab] });
    let trace = recording.open();
    let start = "EventId(31)/win:Start: strings=[disk, full], bytes=016469736b00660075006c006c000000";
    assert_eq!(shown(&trace, WIDGETS.guid), [start, "EventId(12): bytes=ab"]);
    let kinds: Vec<_> = events(&trace).map(|event| &trace[trace.kind_of(event)]).collect();
    assert_eq!((kinds[0].role, &trace[kinds[0].provider].name), (Role::Begin, &WIDGETS.guid.to_string()));
    assert!(
        kinds[0].undecoded.unwrap().contains("--manifest") && kinds[1].undecoded.unwrap().contains("TMF")
    );
    assert_eq!(warnings(&trace), [("undecoded_events", 2)]);
}

#[test]
fn a_string_event_needs_no_schema() {
    let text = bytes().wstr("hello");
    let trace = Recording::default().add(at(1), &Event { flags: 4, ..event(XAML, [0; 3], &text) }).open();
    assert_eq!(shown(&trace, XAML), ["EventWriteString: Message=hello"]);
}

#[test]
fn an_unknown_version_keeps_its_name_and_is_flagged() {
    let trace = Recording::default().add(at(1), &event(XAML, [1, 9, 1], &bytes().wstr("a").u8(7))).open();
    assert_eq!(shown(&trace, XAML), ["ParseXaml/win:Start: URI=a, bytes=6100000007"]);
    assert_eq!(warnings(&trace), [("undecoded_events", 1), ("unknown_version", 1)]);
}

#[test]
fn a_payload_that_does_not_fit_gives_what_does_and_a_warning() {
    let mut recording = Recording::default();
    recording.add(at(1), &event(KERNEL_PROCESS, [7, 0, 0], &bytes().u32(5).u16(6)));
    recording.add(at(2), &event(KERNEL_PROCESS, [7, 0, 0], &bytes().u32s(&[5, 6]).bytes(&[8, 9, 0xee])));
    let trace = recording.open();
    let short = "CpuBasePriorityChange: ProcessID=5, undecoded_bytes=0600";
    let long =
        "CpuBasePriorityChange: ProcessID=5, ThreadID=6, OldPriority=8, NewPriority=9, undecoded_bytes=ee";
    for _ in 0..2 {
        assert_eq!(shown(&trace, KERNEL_PROCESS), [short, long]);
        assert_eq!(warnings(&trace), [("payload_long", 1), ("payload_short", 1)]);
    }
}

#[test]
fn context_has_the_processor_activities_and_user() {
    let (related, user) = (Uuid::from_u128(2).to_bytes_le(), [1, 1, 0, 0, 0, 0, 0, 5, 18, 0, 0, 0]);
    let items: [(u16, &[u8]); 3] = [(1, &related), (99, &[0; 3]), (2, &user)];
    let record = Event { activity: Uuid::from_u128(1), items: &items, ..event(XAML, [3, 0, 1], &[]) };
    let trace = Recording::default().add(EventContext { cpu: 2, ..at(1) }, &record).open();
    let mut context = Fields::default();
    trace.decoder().context(EventId::new(1), &mut context);
    assert_eq!(
        context.to_text(),
        "cpu=2, keywords=0x0, activity_id=00000000-0000-0000-0000-000000000001, \
         related_activity_id=00000000-0000-0000-0000-000000000002, user_sid=S-1-5-18"
    );
}
