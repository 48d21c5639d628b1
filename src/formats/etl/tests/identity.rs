//! Which process and thread an event belongs to.

use super::*;
use crate::demo::etl::PerfInfo;
use crate::trace::OsId;

const START_OPCODE: u8 = 1;
const END_OPCODE: u8 = 2;
const DC_START: u8 = 3;
const DC_END: u8 = 4;
/// Where a 64-bit file has it.
const BOOT_TIME: usize = 72 + 32 + 248;

impl Recording {
    fn process(&mut self, ticks: u64, opcode: u8, pid: u32, name: &str) -> &mut Self {
        self.add(by(ticks, 4, 8), &kernel([3, opcode, 4], &process(pid, name, "", "")))
    }

    fn announce(&mut self, ticks: u64, pid: u32, path: &str) -> &mut Self {
        let payload = bytes().u32(pid).u64(0).u32s(&[4, 1]).wstr(path);
        self.add(by(ticks, 4, 8), &event(KERNEL_PROCESS, [1, 0, 1], &payload))
    }

    fn work(&mut self, ticks: u64, pid: u32) -> &mut Self {
        self.add(by(ticks, pid, 7), &logged(Logging::of("Work")))
    }
}

fn named<'a>(trace: &'a Trace, name: &'a str) -> impl Iterator<Item = EventId> + 'a {
    events(trace).filter(move |&event| trace[trace.kind_of(event)].base_name() == name)
}

/// The title, start and end of the process of each `Work` event.
fn workers(trace: &Trace) -> Vec<(String, Option<i64>, Option<i64>)> {
    let processes = named(trace, "Work").map(|event| &trace[trace.process_of(event)]);
    processes.map(|process| (process.title(), process.start, process.end)).collect()
}

#[test]
fn a_reused_pid_is_a_new_process() {
    let mut recording = Recording::default();
    recording
        .work(1, 50)
        .process(2, START_OPCODE, 50, "a.exe")
        .work(2, 50)
        .process(4, END_OPCODE, 50, "a.exe");
    recording.work(5, 50).process(6, START_OPCODE, 50, "a.exe").work(7, 50);
    let (first, second) = (("a.exe".to_owned(), Some(200), Some(400)), ("a.exe".to_owned(), Some(600), None));
    assert_eq!(
        workers(&recording.open()),
        [("unnamed".to_owned(), None, None), first.clone(), first, second]
    );
}

#[test]
fn both_sources_of_one_start_give_one_process() {
    let mut recording = Recording::default();
    recording.process(1, START_OPCODE, 50, "SearchProtocol").announce(
        2,
        50,
        r"\Device\X\SearchProtocolHost.exe",
    );
    let trace = recording.work(3, 50).announce(4, 50, r"\Device\X\other.exe").work(5, 50).open();
    let expected =
        [("SearchProtocolHost.exe".to_owned(), Some(100), None), ("other.exe".to_owned(), Some(400), None)];
    assert_eq!(workers(&trace), expected);
    for (start, work) in named(&trace, "ProcessStart").zip(named(&trace, "Work")) {
        assert_eq!(trace.announced_process(start), Some(trace.process_of(work)));
        assert_eq!(trace[trace.process_of(start)].pid, OsId::number(4));
    }
    assert!(trace.timeline().slices().is_empty());
}

#[test]
fn a_rundown_at_the_end_names_a_process_and_its_service_group() {
    let payload = process(50, "svchost.exe", r"C:\svchost.exe -k netsvcs -p -s Themes", "Pkg_1");
    let trace =
        Recording::default().work(1, 50).add(at(2), &PerfInfo(kernel([3, DC_END, 4], &payload))).open();
    assert_eq!(workers(&trace), [("svchost.exe [netsvcs: Themes]".to_owned(), None, None)]);
    let rundown = EventId::new(2);
    let process = &trace[trace.process_of(rundown)];
    assert_eq!((&process.parent, process.package.as_deref()), (&OsId::number(4), Some("Pkg_1")));
    assert!(process.command_line.as_ref().unwrap().starts_with(r"C:\svchost.exe -k"));
    assert_eq!(fields(&trace, rundown).get("UserSID").unwrap().to_string(), "S-1-5-18");
}

#[test]
fn a_process_record_may_have_no_user() {
    let payload = bytes().u64(1).u32s(&[50, 4, 1, 0]).u32(0).astr("a.exe").wstr("a");
    let trace = Recording::default().add(at(1), &kernel([3, DC_START, 2], &payload)).work(2, 50).open();
    assert_eq!(workers(&trace), [("a.exe".to_owned(), None, None)]);
}

#[test]
fn a_sample_finds_its_process_through_its_thread() {
    let sample = |tid| bytes().u64(0x1000).u32s(&[tid, 1]);
    let mut recording = Recording::default();
    recording.add(at(1), &kernel([5, DC_START, 3], &thread(50, 9).wstr("old")));
    recording.add(at(2), &PerfInfo(kernel([15, 46, 2], &sample(9))));
    recording.add(at(3), &kernel([5, END_OPCODE, 3], &thread(50, 9)));
    recording.add(at(4), &kernel([5, START_OPCODE, 3], &thread(60, 9)));
    for tid in [9, 104, 11] {
        recording.add(at(5), &PerfInfo(kernel([15, 46, 2], &sample(tid))));
    }
    let trace = recording.add(at(6), &kernel([5, 72, 2], &bytes().u32s(&[60, 9]).wstr("render"))).open();
    let owner =
        |event| format!("{} {}", trace[trace.process_of(event)].pid, trace[trace.thread_of(event)].label());
    let owners: Vec<String> = named(&trace, "PerfInfo").map(owner).collect();
    assert_eq!(owners, ["50 old (9)", "60 render (9)", "100 thread 104", "? thread 11"]);
}

#[test]
fn files_of_one_boot_share_processes_and_pairing_whatever_their_clocks() {
    let scope = |opcode| event(XAML, [9_999, 0, opcode], &[]);
    let mut kernel = Recording::default();
    kernel.process(10, START_OPCODE, 50, "app.exe").add(by(20, 50, 7), &scope(1));
    // This session starts 3 us later, and counts microseconds from 5,000.
    let user = |booted_later: u64| {
        let start_time = session(0).start_time + 30 + booted_later;
        let session = Session { frequency: 1_000_000, start_ticks: 5_000, start_time, ..session(8192) };
        let mut file =
            Recording::default().add(EventContext::new(5_002, 50, 7), &scope(2)).to_bytes(&session);
        let kernel = kernel.to_bytes(&super::session(8192));
        let booted = u64::from_le_bytes(kernel[BOOT_TIME..][..8].try_into().unwrap()) + booted_later;
        file[BOOT_TIME..][..8].copy_from_slice(&booted.to_le_bytes());
        open(crate::formats::tests::archives::zip(&[("user.etl", &file), ("kernel.etl", &kernel)]))
    };
    let last_writer = |trace: &Trace| trace[trace.process_of(EventId::new(trace.len() - 1))].label();
    let spans = |trace: &Trace| {
        trace.timeline().slices().iter().map(|it| (it.span.start, it.duration())).collect::<Vec<_>>()
    };
    let (same_boot, next_boot) = (user(0), user(600_000_000));
    assert_eq!(
        (last_writer(&same_boot), spans(&same_boot)),
        ("app.exe (50)".into(), vec![(2_000, Some(3_000))])
    );
    assert_eq!((last_writer(&next_boot), spans(&next_boot)), ("unnamed (50)".into(), vec![(2_000, None)]));
}
