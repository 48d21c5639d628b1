//! Which events a query matches.

use super::*;

#[track_caller]
fn check(cases: &[(&str, &[usize])]) {
    let trace = launch();
    for &(text, expected) in cases {
        let query = Query::parse(text).unwrap_or_else(|error| panic!("{text}: {error}"));
        assert_eq!(selected(&query, &trace, &regions()), expected, "{text}");
        assert_eq!(Query::parse(&query.to_string()), Ok(query), "{text}");
    }
}

#[test]
fn not_binds_tighter_than_and_and_that_tighter_than_or() {
    check(&[
        ("EventName = Load Or EventName = Frame And Opcode = 1", &[0, 4, 5]),
        ("(EventName = Load or EventName = Frame) AND Opcode = 1", &[0]),
        ("Not Level = 4 And ProcessId = 4312", &[1, 2]),
        ("not(Level=4 || Level=5) && !Opcode=0", &[7]),
        ("EventName Not Contains e", &[4, 5]),
        (" ", &[0, 1, 2, 3, 4, 5, 6, 7]),
        ("Not *", &[]),
    ]);
}

#[test]
fn names_have_their_usual_short_forms() {
    check(&[
        ("ProcessName Equals notes", &[0, 1, 2, 3]),
        ("ProcessName != DWM.EXE", &[0, 1, 2, 3]),
        ("EventName Equals frame", &[0, 3]),
        ("EventName Equals Frame/win:Stop", &[3]),
        ("EventName != Frame And ThreadId = 4316", &[1, 2]),
        ("(EventName Equals EventId(7))", &[6]),
        ("ProviderGuid = {531A35AB-63CE-4BCF-AA98-F88C7A89E455} And EventId = 0x1a", &[0]),
        ("ProviderGuid StartsWith {531a And Opcode = win:Start", &[0, 1]),
        ("[ProviderName] ~= “XAML” AND [EventName] ^= \"parse\" AND [EventName]$='stop'", &[2]),
        (r#"EventName Matches "^(load|\w+closed/.*)$""#, &[4, 5, 7]),
    ]);
}

#[test]
fn levels_are_ordered_by_their_numbers() {
    check(&[
        ("Level Equals Informational", &[0, 3]),
        ("Level = info", &[0, 3]),
        ("Level <= Warning", &[4, 5]),
        ("Level Contains verb", &[1, 2]),
    ]);
}

#[test]
fn an_event_without_the_field_meets_no_condition_on_it() {
    check(&[
        ("Payload.Status != 0", &[3]),
        ("Not Payload.Status = 0", &[0, 1, 3, 4, 5, 6, 7]),
        ("Level != 4", &[1, 2, 4, 5]),
        ("Duration != 1ms", &[0, 3]),
    ]);
}

#[test]
fn payload_fields_compare_as_what_they_are() {
    check(&[
        ("Payload.status = 2147943568", &[3]),
        ("Payload.Size > 18446744073709551614", &[4]),
        ("Payload.Size = 16", &[5]),
        ("Payload.Mode = back And Payload.Mode = 2 And Payload.Mode = 2 (Back)", &[6]),
        ("Payload.Mode != Back", &[]),
        ("Payload.\"odd name\" = 0.1 And [Payload.odd name] <= 0.1", &[6]),
        ("Payload.sides = 9 And Payload.sides.0 < 4", &[6]),
        ("Payload Contains Mode=2 (Back), odd", &[6]),
        ("Payload.Path EndsWith éTUDE.dll", &[5]),
    ]);
}

#[test]
fn windows_paths_work_however_they_are_written() {
    check(&[
        (r"(Payload.Path = C:\Program Files (x86)\new\)", &[4]),
        (r#"Payload.Path = "C:\Program Files (x86)\new\" And Level = "2""#, &[4]),
        (r#"Payload.Path = "C:\\Program Files (x86)\\new\\""#, &[4]),
        (r#"Payload.Path StartsWith "C:\" And Level = "2""#, &[4]),
        (r#"Payload.Path StartsWith "\\host\share""#, &[5]),
        (r#"Payload.Path Matches "\)\\new""#, &[4]),
    ]);
}

#[test]
fn times_durations_and_regions_pick_stretches() {
    check(&[
        ("Time >= 1.5ms And Time < 4 ms", &[2, 3]),
        ("Time = 0", &[0]),
        ("Duration > 2ms", &[0, 3]),
        ("Duration >= 0", &[0, 1, 2, 3]),
        ("Region Equals native bring-up", &[2, 3, 4, 6]),
        ("Region = XAML", &[1, 2, 3]),
        ("Region != XAML", &[0, 4, 5, 6, 7]),
        ("Region Contains a", &[1, 2, 3, 4, 6]),
    ]);
}

#[test]
fn bare_words_search_names_and_payloads() {
    check(&[
        ("parsexaml", &[1, 2]),
        ("mainpage notes", &[1]),
        ("dwm \"files (x86)\"", &[4]),
        ("loader And Not host", &[4, 6, 7]),
        ("\"EventId\"", &[6]),
        ("Timer tick", &[]),
    ]);
}

#[test]
fn notes_say_why_nothing_can_match() {
    let trace = launch();
    for (text, note) in [
        ("ProviderName = XAMl2", r#"no provider is named "XAMl2"; nearest: "Microsoft-Windows-XAML""#),
        ("EventName StartsWith Frme", r#"no event's name starts with "Frme"; nearest: "Frame""#),
        ("Region = splash", r#"the region "Splash" was not found in this trace"#),
        ("Time > 1s", r#"no event's Time is more than "1s"; the trace runs from 0 to 7ms"#),
        ("Duration > 1s", "no slice is that long; the longest takes 3.00 ms"),
        ("Payload.URL = x", r#"no payload field named "URL" is in a sample of the events; nearest: "URI""#),
    ] {
        let filter = Query::parse(text).unwrap().bind(&trace, &regions()).unwrap();
        assert!(filter.collect(&Progress::default()).unwrap().is_empty());
        assert_eq!(filter.notes(), [note]);
    }
    for met in ["Payload.sides.1 = 9 And ProcessName = dwm", "ProviderName != zz", "Not EventName = zz"] {
        assert!(Query::parse(met).unwrap().bind(&trace, &[]).unwrap().notes().is_empty(), "{met}");
    }
}

#[test]
fn a_cancelled_scan_gives_no_words() {
    let (trace, progress) = (launch(), Progress::default());
    progress.cancel();
    let filter = Query::parse("x").unwrap().bind(&trace, &[]).unwrap();
    assert!(filter.select(&progress, |_| panic!("it went on")).is_err());
}

#[test]
fn a_new_name_is_a_field_only_before_an_operator() {
    for search in
        ["cpu", "parent process", "threadname", "thread name foo", "cpu:0", "[Cpu]", "parent contain"]
    {
        let query = Query::parse(search).unwrap_or_else(|error| panic!("{search}: {error}"));
        assert!(query.0.conditions().iter().all(|it| it.field == Field::Anywhere), "{search}");
    }
    for (text, advice) in [
        ("ThreadName Contians x", "did you mean Contains?"),
        ("Parnet = x", "did you mean Parent?"),
        ("Parent.Level = 4", "only Parent and FlowSource chain"),
        ("EventName = a Cpu = 2", "And or Or is missing"),
        ("Cpu = first", "is a number"),
    ] {
        assert!(Query::parse(text).unwrap_err().message.contains(advice), "{text}");
    }
}

#[test]
fn a_status_code_is_hexadecimal_whether_or_not_its_field_is_signed() {
    let mut trace = TestTrace::default();
    for (time, status) in (0..).zip([-1_073_741_510, 0xC000_013A, -5, 7, i64::MIN]) {
        trace.instant(time, "exit").field("s", Value::Int(status)).context("cpu", Value::Int(time % 2));
    }
    let trace = trace.build();
    for (text, expected) in [
        ("Payload.s = 0xC000013A", &[0, 1][..]),
        ("Payload.s != 0xc000013a", &[2, 3, 4]),
        ("Payload.s = 3221225786", &[1]),
        ("Payload.s >= 0x80000000", &[0, 1, 2]),
        ("Payload.s = 0xFFFFFFFFFFFFFFFB", &[2]),
        ("Payload.s < 0x10 And Cpu < 1", &[0, 2, 4]),
    ] {
        assert_eq!(selected(&Query::parse(text).unwrap(), &trace, &[]), expected, "{text}");
    }
}
