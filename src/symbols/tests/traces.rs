//! From a trace's frames to their names.

use uuid::uuid;

use super::*;
use crate::demo::etl::testing::Classic;
use crate::demo::etl::{EventContext, Kernel, Payload, PerfInfo, Session};
use crate::formats::{LoadOptions, open_bytes};
use crate::trace::Trace;
use crate::trace::testing::folded_samples;

const IMAGE_ID: Uuid = uuid!("b3e675d7-2554-4f18-830b-2762732560de");
const SHOP: u64 = 0x10_0000;
const STALE: u64 = 0x20_0000;
const HOSTILE: u64 = 0x30_0000;
const BARE: u64 = 0x40_0000;

fn kernel([group, opcode, version]: [u8; 3], payload: &[u8]) -> Kernel<'_> {
    Kernel { group, opcode, version, payload }
}

/// Six samples in four modules. `shop.dll` is that of the fixture `full`.
fn sampled_trace() -> Vec<u8> {
    let (bytes, at) = (Payload::default, |ticks: u64| EventContext::new(1000 + ticks, 100, 104));
    let modules = [
        (SHOP, "shop.dll", Some((r"D:\out\Shop.pdb", Fixture::full().guid))),
        (STALE, "stale.dll", Some(("stale.pdb", Uuid::from_u128(1)))),
        (HOSTILE, "hostile.dll", Some(("../..", Uuid::from_u128(2)))),
        (BARE, "bare.dll", None),
    ];
    let (total, checkout) = (SHOP + u64::from(TOTAL), SHOP + u64::from(CHECKOUT));
    // The last returns to the first byte of `checkout`, so its caller is the function before that.
    let stacks: [&[u64]; 6] = [
        &[total, checkout + 2],
        &[total + 21, checkout + 2],
        &[checkout, BARE + 8],
        &[STALE + 0x1000, checkout + 2],
        &[STALE + 0x1000],
        &[HOSTILE + 0x1000, checkout],
    ];
    Session { buffer_size: 4096, start_ticks: 1000, ..Session::default() }.to_bytes(|file| {
        file.write(at(1), &kernel([5, 3, 3], &bytes().u32s(&[100, 104]).zeros(64)))?;
        for (base, name, pdb) in modules {
            if let Some((path, guid)) = pdb {
                let payload = bytes().u64(base).u32(100).guid(guid).u32(1).astr(path);
                file.write(
                    at(1),
                    &Classic { guid: IMAGE_ID, opcode: 36, level: 0, version: 2, payload: &payload },
                )?;
            }
            file.write(
                at(1),
                &kernel([20, 3, 3], &bytes().u64s(&[base, 0x1_0000]).u32(100).zeros(36).wstr(name)),
            )?;
        }
        for (ticks, stack) in (10..).zip(stacks) {
            file.write(at(ticks), &PerfInfo(kernel([15, 46, 2], &bytes().u64(stack[0]).u32s(&[104, 1]))))?;
            let walk = bytes().u64(1000 + ticks).u32s(&[100, 104]).u64s(stack);
            file.write(at(ticks), &PerfInfo(kernel([24, 32, 2], &walk)))?;
        }
        Ok(())
    })
}

/// `tests/symbols.rs` gives this snapshot to the real program, since only unit tests can write an ETL file.
#[test]
fn the_sampled_trace_is_saved() {
    insta::assert_binary_snapshot!("sampled.etl", sampled_trace());
}

fn function_names(trace: &Trace) -> Vec<&str> {
    let mut names: Vec<_> = trace.frame_names().functions().iter().map(|function| &*function.name).collect();
    names.sort_unstable();
    names
}

#[test]
fn frames_get_names_from_a_matching_pdb_and_a_refused_one_is_a_warning() {
    let folder = tempfile::tempdir().unwrap();
    write(&folder, "shop.pdb", &Fixture::full().bytes);
    write(&folder, "stale.pdb", &Fixture::full().bytes);
    let trace = open_bytes(sampled_trace(), &LoadOptions::default()).unwrap();
    trace.set_symbolizer(Symbols::for_tests(&[folder.path().to_owned()]));
    let expected = [
        "bare.dll+0x8",
        "checkout",
        "hostile.dll+0x1000",
        "shop::Cart::total",
        "shop::round_up",
        "stale.dll+0x1000",
    ];
    assert_eq!(function_names(&trace), expected);
    assert!(folded_samples(&trace)[5].ends_with(" shop::Cart::total;hostile.dll+0x1000"));
    let warnings = trace.diagnostics().warnings();
    assert_eq!(warnings.iter().map(|it| (it.kind, it.count)).collect::<Vec<_>>(), [("pdb_refused", 1)]);
    assert!(warnings[0].message.starts_with("stale.dll has no names"), "{}", warnings[0].message);
}

#[test]
fn names_that_a_trace_gives_are_demangled_and_one_that_crashes_costs_only_msvc_s() {
    let names_of = |msvc: &str| {
        let names = ["_ZN4shop4Cart5totalEi", "_RNvCs1234_4shop3pay", msvc];
        let frames: serde_json::Map<_, _> =
            (0..).zip(names).map(|(id, name)| (format!("{id}"), serde_json::json!({"name": name}))).collect();
        let samples = ["0", "1", "2"].map(|id| serde_json::json!({"ts": 1, "tid": 1, "pid": 1, "sf": id}));
        let events = [serde_json::json!({"ph": "i", "ts": 0, "name": "a", "pid": 1, "tid": 1})];
        let json = serde_json::json!({"traceEvents": events, "stackFrames": frames, "samples": samples});
        let trace = open_bytes(json.to_string().into(), &LoadOptions::default()).unwrap();
        trace.set_symbolizer(Symbols::for_tests(&[]));
        let names: Vec<String> =
            function_names(&trace).iter().map(|name| name.chars().take(20).collect()).collect();
        (names, trace.diagnostics().warnings().iter().map(|it| it.kind).collect::<Vec<_>>())
    };
    assert_eq!(names_of("?f@@YAXH@Z").0, ["f", "shop::Cart::total", "shop::pay"]);
    let (names, warnings) = names_of(&format!("?f@@YAX{}H@Z", "PEA".repeat(200_000)));
    assert_eq!(names, ["?f@@YAXPEAPEAPEAPEAP", "shop::Cart::total", "shop::pay"]);
    assert_eq!(warnings, ["names_not_demangled"]);
}
