//! What is legal but gets a warning.

use super::*;

fn trace() -> Trace {
    let mut trace = TestTrace::default();
    trace.instant(0, "Load and analyze").instant(1, "Frame").instant(2, "operator*");
    trace.build()
}

#[test]
fn the_likely_spelling_is_given() {
    for (text, likely) in [
        ("Level = Error Or Warning", "Level Equals Error Or Level Equals Warning?"),
        ("a And (EventName = x || big frame)", r#"EventName Equals x Or EventName Equals "big frame"?"#),
        ("EventName != x And Frame", "EventName != x And EventName != Frame?"),
        (
            r"Payload.p = C:\Documents and Settings\x.dll",
            r#"Payload.p Equals "C:\Documents and Settings\x.dll""#,
        ),
        ("EventName = load And analyze", r#"EventName Equals "load And analyze""#),
        ("EventName = Fr*", "EventName StartsWith Fr?"),
        ("Level = Error And Level = 3", "Level Equals Error Or Level Equals 3?"),
        ("ProcessName != a Or ProcessName != b", "ProcessName != a And ProcessName != b?"),
    ] {
        let warnings = warnings(text, &trace());
        assert!(warnings.len() == 1 && warnings[0].contains(likely), "{text}: {warnings:?}");
    }
}

#[test]
fn what_is_usually_meant_has_no_warning() {
    for text in [
        r#"Level = Error Or "Warning""#,
        "Level = Error Or timeout",
        "ProcessId = 4 Or timeout",
        "EventName = Frame and slow",
        r"Payload.p = C:\x.dll And failed",
        "EventName = operator*",
        "Level = Error And Level = 2",
        "EventName = Frame And EventName = Frame/win:Start",
        "a Or b",
    ] {
        assert_eq!(warnings(text, &trace()), [""; 0], "{text}");
    }
}
