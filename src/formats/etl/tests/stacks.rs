//! Stacks, samples and context switches.

use super::*;
use crate::demo::etl::PerfInfo;
use crate::demo::etl::testing::Classic;
use crate::trace::testing::{folded_samples, stack_of};
use crate::trace::{DebugId, Role};

const DRIVER: u64 = 0xffff_f800_0000_0000;

fn walk(ticks: u64, tid: u32, addresses: &[u64]) -> Payload {
    bytes().u64(START + ticks).u32s(&[100, tid]).u64s(addresses)
}

fn stacks_of(trace: &Trace, name: &str) -> Vec<String> {
    let named = events(trace).filter(|&event| trace[trace.kind_of(event)].base_name() == name);
    named.map(|event| stack_of(trace, event).join(" ")).collect()
}

/// Two events, whose stacks come in parts, late, and by a key that is used twice.
pub(super) fn with_stack_walks() -> Recording {
    let mut recording = Recording::default();
    let mut add = |ticks, record: [u8; 3], payload: Payload| {
        recording.add(at(ticks), &PerfInfo(kernel(record, &payload)));
    };
    add(1, [20, 3, 3], image(0, DRIVER, r"\SystemRoot\ntoskrnl.exe"));
    add(3, [24, 38, 2], walk(2, 104, &[77]));
    add(3, [24, 32, 2], walk(2, 999, &[0xbad]));
    add(4, [24, 32, 2], walk(2, 104, &[DRIVER + 8]));
    add(5, [24, 35, 2], bytes().u64s(&[77, 0x1_0010, 0x5]));
    add(7, [24, 38, 2], walk(6, 104, &[77]));
    add(8, [24, 36, 2], bytes().u64s(&[77, 0x1_0020]));
    add(9, [20, 4, 3], image(100, 0x1_0000, r"C:\app.exe"));
    let probe = logged(Logging::of("Probe"));
    recording.add(EventContext { cpu: 1, ..at(2) }, &probe).add(EventContext { cpu: 1, ..at(6) }, &probe);
    recording
}

#[test]
fn stack_walks_join_their_event_by_time_and_thread() {
    let stacks = stacks_of(&with_stack_walks().open(), "Probe");
    assert_eq!(stacks, ["ntoskrnl.exe+0x8 app.exe+0x10 0x5", "app.exe+0x20"]);
}

#[test]
fn an_address_is_named_after_the_image_of_its_process_and_time() {
    let stack = bytes().u64s(&[0, 0x1_0004]);
    let probe = Event { items: &[(6, &stack)], ..event(WIDGETS.guid, [1, 0, 0], &[]) };
    let (first, second) = (image(100, 0x1_0000, "a.dll"), image(100, 0x1_0000, "b.dll"));
    let mut recording = Recording::default();
    recording.add(at(1), &probe).add(at(2), &kernel([3, 10, 3], &first)).add(at(3), &probe);
    recording.add(by(4, 200, 204), &probe).add(at(5), &kernel([20, 2, 3], &first)).add(at(6), &probe);
    recording.add(at(7), &kernel([3, 10, 3], &second)).add(at(8), &probe);
    recording.add(at(9), &kernel([3, 1, 4], &process(100, "next.exe", "", ""))).add(at(10), &probe);
    let expected = ["0x10004", "a.dll+0x4", "0x10004", "0x10004", "b.dll+0x4", "0x10004"];
    assert_eq!(stacks_of(&recording.open(), "EventId(1)"), expected);
}

#[test]
fn samples_and_wake_ups_have_their_code() {
    let switch = |state| bytes().u32s(&[104, 204]).zeros(6).u8(state).zeros(9);
    let mut recording = Recording::default();
    recording.add(at(1), &kernel([3, 10, 3], &image(100, 0x1_0000, "a.dll")));
    recording.add(at(2), &PerfInfo(kernel([15, 46, 2], &bytes().u64(0x1_0004).u32s(&[104, 1]))));
    recording.add(at(3), &PerfInfo(kernel([5, 50, 2], &bytes().u32s(&[104, 0]))));
    recording.add(at(3), &PerfInfo(kernel([24, 32, 2], &walk(3, 204, &[0x1_0008]))));
    recording.add(at(4), &PerfInfo(kernel([5, 36, 4], &switch(1))));
    let trace = recording.add(at(5), &PerfInfo(kernel([5, 36, 4], &switch(5)))).open();
    let of_role =
        |role| events(&trace).filter(|&it| trace[trace.kind_of(it)].role == role).collect::<Vec<_>>();
    assert_eq!(stack_of(&trace, of_role(Role::Sample)[0]), ["a.dll+0x4"]);
    // The stack of a wake-up is that of the thread that caused it.
    assert_eq!(stacks_of(&trace, "Thread"), ["a.dll+0x8", "", ""]);
}

const RUNTIME: Uuid = uuid!("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4");
const RUNDOWN: Uuid = uuid!("a669021c-c450-4609-a035-5af59af4df18");

impl Recording {
    fn sample(&mut self, ticks: u64, address: u64) -> &mut Self {
        self.add(at(ticks), &PerfInfo(kernel([15, 46, 2], &bytes().u64(address).u32s(&[104, 1]))))
    }

    /// A method of 0x100 bytes, in a version that no schema describes.
    fn method(
        &mut self,
        ticks: u64,
        (provider, id): (Uuid, u16),
        start: u64,
        class: &str,
        name: &str,
    ) -> &mut Self {
        let payload =
            bytes().u64s(&[1, 7, start]).u32s(&[0x100, 0, 0]).wstr(class).wstr(name).wstr("void ()");
        self.add(at(ticks), &event(provider, [id, 9, 37], &payload))
    }
}

/// An address is used by two methods in turn, and only the rundown tells of the others.
pub(super) fn with_managed_code() -> Recording {
    let mut recording = Recording::default();
    recording.method(1, (RUNTIME, 143), 0x5000, "App", "First").sample(2, 0x5010);
    recording.add(at(2), &PerfInfo(kernel([24, 32, 2], &walk(2, 104, &[0x5010, 0x6100]))));
    recording.method(3, (RUNTIME, 144), 0x5000, "App", "First").method(
        4,
        (RUNTIME, 143),
        0x4ff0,
        "App",
        "Second",
    );
    recording.sample(5, 0x5010).sample(6, 0x6100);
    recording.add(at(7), &event(RUNTIME, [999, 0, 0], &[]));
    recording.add(at(8), &event(RUNTIME, [82, 0, 82], &bytes().u32s(&[0, 2]).u64s(&[0x5010, 0x6004])));
    recording.method(9, (RUNDOWN, 144), 0x6000, "App", "Main").method(
        9,
        (RUNDOWN, 143),
        0x6100,
        "NULL",
        "Stub",
    );
    recording.add(at(9), &event(RUNDOWN, [154, 2, 36], &bytes().u64s(&[7, 0, 0]).wstr(r"C:\App.dll")));
    recording
}

#[test]
fn methods_are_named_by_address_and_time_and_a_return_address_by_its_call() {
    let trace = with_managed_code().open();
    assert_eq!(folded_samples(&trace), ["200 104 App.Main;App.First", "500 104 App.Second", "600 104 Stub"]);
    assert_eq!(stacks_of(&trace, "EventId(999)"), ["0x5010 0x6004"]);
    assert_eq!(trace.frame_names().functions()[0].to_string(), "App.dll!App.Main");
}

#[test]
fn a_sample_ends_at_its_address_and_a_key_that_disagrees_is_reported() {
    let mut recording = Recording::default();
    recording.sample(1, DRIVER).sample(2, 0x30).sample(3, 0x10);
    for ticks in 1..=3 {
        recording.add(at(4), &PerfInfo(kernel([24, 38, 2], &walk(ticks, 104, &[77]))));
    }
    let trace = recording.add(at(5), &PerfInfo(kernel([24, 36, 2], &bytes().u64s(&[77, 0x10, 0x20])))).open();
    assert_eq!(stacks_of(&trace, "PerfInfo"), ["0xfffff80000000000 0x10 0x20", "0x30", "0x10 0x20"]);
    assert_eq!(warnings(&trace), [("stack_key_mismatch", 1)]);
}

#[test]
fn a_pdb_belongs_only_to_the_image_that_it_was_recorded_with() {
    let pdb = bytes().u64(0x1_0000).u32(100).bytes(&[7; 16]).u32(3).astr(r"D:\out/a.pdb");
    let image_id = uuid!("b3e675d7-2554-4f18-830b-2762732560de");
    let [first, second] = ["a.dll", "b.dll"].map(|name| image(100, 0x1_0000, name));
    let mut recording = Recording::default();
    recording.add(at(1), &Classic { guid: image_id, opcode: 36, level: 0, version: 2, payload: &pdb });
    recording
        .add(at(1), &kernel([3, 10, 3], &first))
        .sample(2, 0x1_0004)
        .add(at(3), &kernel([20, 2, 3], &first));
    let trace = recording.add(at(4), &kernel([3, 10, 3], &second)).sample(5, 0x1_0004).open();
    let modules: Vec<_> =
        trace.stacks().modules().map(|(_, it)| (&*it.name, it.size, it.debug_id.clone())).collect();
    let id = DebugId { pdb_name: "a.pdb".into(), guid: Uuid::from_bytes([7; 16]), age: 3 };
    assert_eq!(modules, [("a.dll", 0x1_0000, Some(id)), ("b.dll", 0x1_0000, None)]);
}

#[test]
fn an_image_of_version_0_is_in_the_process_of_its_header() {
    let stack = bytes().u64s(&[0, 0x1_0004]);
    let probe = Event { items: &[(6, &stack)], ..event(WIDGETS.guid, [1, 0, 0], &[]) };
    let mut recording = Recording::default();
    recording.add(at(1), &kernel([20, 10, 0], &bytes().u64(0x1_0000).u32(0x100).wstr("a.dll")));
    recording.add(at(2), &probe).add(by(3, 200, 204), &probe);
    assert_eq!(stacks_of(&recording.open(), "EventId(1)"), ["a.dll+0x4", "0x10004"]);
}
