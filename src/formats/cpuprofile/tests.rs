//! Small profiles through the whole reader.

use crate::formats::{LoadOptions, open_bytes};
use crate::support::fuzz::fuzz;
use crate::trace::testing::{exercise, folded_samples};

const PROFILE: &str = r#"{"nodes":[
    {"id":1,"callFrame":{"functionName":"(root)","url":""},"children":[2]},
    {"id":2,"callFrame":{"functionName":"","url":"file:///app/main.js?v=2","lineNumber":4},"children":[3]},
    {"id":3,"callFrame":{"functionName":"fib","url":"file:///app/main.js","lineNumber":0}}],
    "startTime":50,"endTime":90,"samples":[3,2,9,3],"timeDeltas":[10,5,1,-3]}"#;

#[test]
fn samples_are_events_in_time_order_with_their_stacks() {
    let utf16 = format!("\u{feff}{PROFILE}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for file in [PROFILE.into(), format!("\u{feff}{PROFILE}").into_bytes(), utf16] {
        let trace = open_bytes(file, &LoadOptions::default()).unwrap();
        let expected = [
            "0 ? (anonymous main.js:5);fib",
            "3000 ? (anonymous main.js:5);fib",
            "5000 ? (anonymous main.js:5)",
        ];
        assert_eq!(
            (trace.format(), folded_samples(&trace)),
            ("cpuprofile", expected.map(String::from).to_vec())
        );
        assert_eq!(
            trace.diagnostics().warnings()[0].message,
            "no node or no time delta for 1 sample, left out"
        );
    }
}

#[test]
fn a_cut_profile_keeps_the_samples_that_have_a_time_or_is_refused_by_name() {
    let trace = open_bytes(PROFILE[..PROFILE.len() - 4].into(), &LoadOptions::default()).unwrap();
    assert_eq!(trace.events().times, [0, 5000]);
    assert!(trace.diagnostics().warnings().iter().any(|warning| warning.kind == "cut_short"));
    let error = open_bytes(PROFILE[..200].into(), &LoadOptions::default()).err().unwrap();
    assert!(error.to_string().contains("V8 CPU profile, but it is cut short"), "{error}");
}

#[test]
fn fuzz_cpuprofile() {
    fuzz("cpuprofile", &[PROFILE], &["\"parent\":2,", "1,", "\"children\":[1],", "1e300,"], |file| {
        if let Ok(trace) = open_bytes(file.to_vec(), &LoadOptions::default()) {
            exercise(&trace);
        }
    });
}
