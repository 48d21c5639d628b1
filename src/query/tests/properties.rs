//! Random queries: against a naive evaluator, through `Display`, and as damaged text.

use proptest::prelude::*;
use proptest::sample::select;

use super::*;
use crate::support::fuzz::fuzz;
use crate::support::testing::seeded;
use crate::support::text::printable;

const EVENTS: usize = 300;
const SPANS: [Span; 3] = [Span::new(10, 70), Span::new(60, 64), Span::new(127, 128)];

/// Several words of events with ties in time, whose properties repeat with different periods.
fn mixed_trace(events: usize) -> Trace {
    let mut trace = TestTrace::default();
    let processes = [trace.process(1, "a.exe", None), trace.process(2, "b.exe", None)];
    for n in 0..events {
        let (time, name) = (n as i64 / 2, ["Draw", "Load"][n / 5 % 2]);
        trace.on(processes[n / 37 % 2], n as u32 % 2);
        match n % 3 {
            0 => trace.begin(time, name),
            1 => trace.end(time, name),
            _ => trace.instant(time, name),
        };
        trace.with(|kind| kind.level = Some(n as u8 % 7).filter(|&level| level < 6));
        if n % 4 > 0 {
            trace.field("n", Value::UInt(n as u64 % 11));
        }
    }
    trace.build()
}

/// A condition on a number, and its answer for each event, worked out one event at a time.
fn naive(trace: &Trace, which: usize, operator: &str, n: i64) -> (String, Vec<bool>) {
    let compare = |own: Option<i64>, wanted: i64| {
        own.is_some_and(|own| match operator {
            "=" => own == wanted,
            "!=" => own != wanted,
            "<" => own < wanted,
            "<=" => own <= wanted,
            ">" => own > wanted,
            _ => own >= wanted,
        })
    };
    let answer = |event: EventId| {
        let (kind, time, mut fields) = (&trace[trace.kind_of(event)], trace.time(event), Fields::default());
        trace.decoder().fields(event, &mut fields);
        let slice = trace.timeline().slice_of(trace, event).map(|id| trace.timeline()[id]);
        let in_first_process = trace.process_of(event).index() == 0;
        match which {
            0 => compare(kind.level.map(i64::from), n),
            1 => compare(trace[trace.thread_of(event)].tid.to_string().parse().ok(), n),
            2 => compare(Some(time), n * 32),
            3 => compare(slice.and_then(|slice| slice.duration()), n),
            4 => compare(fields.get("n").and_then(Value::as_integer).map(|own| own as i64), n),
            5 => fields.to_text().contains(&format!("={n}")),
            6 => kind.base_name() == "Draw",
            7 => in_first_process,
            _ => in_first_process && SPANS.iter().any(|span| span.contains(time)),
        }
    };
    let text = match which {
        0 => format!("Level {operator} {n}"),
        1 => format!("ThreadId{operator}{n}"),
        2 => format!("Time {operator} {}ns", n * 32),
        3 => format!("Duration {operator} {n} ns"),
        4 => format!("Payload.N {operator} {n:#x}"),
        5 => format!("Payload Contains \"={n}\""),
        6 => "draw".to_owned(),
        7 => "ProcessName Equals A".to_owned(),
        _ => "Region Equals r".to_owned(),
    };
    (text, (0..trace.len()).map(EventId::new).map(answer).collect())
}

fn query_and_answers() -> impl Strategy<Value = (String, Vec<bool>)> {
    let (trace, operators) = (mixed_trace(EVENTS), select(&["=", "!=", "<", "<=", ">", ">="][..]));
    let leaf = (0..9_usize, operators, 0..6_i64).prop_map(move |(which, op, n)| naive(&trace, which, op, n));
    leaf.prop_recursive(4, 24, 2, |inner| {
        (inner.clone(), inner, any::<[bool; 2]>()).prop_map(|((a, first), (b, second), [or, not])| {
            let lookup_table =
                first.iter().zip(second).map(|(&a, b)| not != if or { a || b } else { a && b });
            let (not, joiner) = (if not { "Not " } else { "" }, if or { "Or" } else { "And" });
            (format!("{not}({a} {joiner} {b})"), lookup_table.collect())
        })
    })
}

fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = &[
        "\\", "\"", "'", "“", "”", " ", "And", "or", "Not", "(", ")", "=", "\n", "\u{202e}", "\\u{41}", "a",
        "É", "]", "*", "Level", "1", ".", "$",
    ];
    prop::collection::vec(select(&pieces[..]), 0..6).prop_map(|pieces| pieces.concat())
}

#[track_caller]
fn assert_survives_display(query: &Query) {
    let text = query.to_string();
    assert_eq!(printable(&text), text);
    assert_eq!(Query::parse(&text).as_ref(), Ok(query), "{text}");
    assert_eq!(&Groups::from_query(query).to_query(), query);
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn a_scan_agrees_with_a_naive_evaluator((text, lookup_table) in query_and_answers()) {
        let regions = [NamedRegion { name: "R".into(), spans: SPANS.into(), process: Some(ProcessId::new(0)) }];
        let query = Query::parse(&text).unwrap();
        let expected: Vec<usize> = (0..EVENTS).filter(|&index| lookup_table[index]).collect();
        prop_assert_eq!(selected(&query, &mixed_trace(EVENTS), &regions), expected);
        assert_survives_display(&query);
    }

    #[test]
    fn any_value_can_be_added_to_a_query(name in awkward_text(), value in awkward_text()) {
        let name = format!("{name}x");
        let mut trace = TestTrace::default();
        trace.instant(0, "e").field(&name, Value::Text(&value)).instant(1, "e").field(&name, Value::Text("z"));
        let query = Query::equals(&format!("Payload.{name}"), &value).unwrap();
        prop_assert_eq!(selected(&query, &trace.build(), &[]), [0]);
        assert_survives_display(&query.clone().negated().and(query));
    }

    #[test]
    fn searches_and_patterns_survive_display(text in awkward_text()) {
        let queries = [format!("Payload Matches x{text}"), format!("“{text}” Or b"), text];
        queries.iter().flat_map(|text| Query::parse(text)).for_each(|query| assert_survives_display(&query));
    }
}

#[test]
fn a_scan_of_several_pieces_agrees_with_a_naive_evaluator() {
    let trace = mixed_trace(70_001);
    let (after, is_after) = naive(&trace, 2, ">", 40);
    for which in [0, 1, 3, 4] {
        let (text, lookup_table) = naive(&trace, which, "<", 1);
        let query = Query::parse(&format!("{after} And Not {text}")).unwrap();
        let expected: Vec<usize> = (0..trace.len()).filter(|&at| is_after[at] && !lookup_table[at]).collect();
        assert!(selected(&query, &trace, &[]) == expected, "{query}");
    }
}

#[test]
fn fuzz_queries() {
    let samples = [
        "ProviderName Contains XAML And Level <= Informational",
        "(EventName StartsWith Parse Or Opcode = 1) And Not ProcessName Equals dwm.exe",
        "Region Equals \"Native Bring-up\" And Duration > 2ms Or Time >= 1.5s",
        r#"Payload."odd name" != "C:\\a\u{1b}" Or [EventName] ~= “é” Or Payload.sides.1 Matches ^\d+$"#,
        "FlowSource.Parent != a Or Cpu = 0x1 And ThreadName ~= b* or c And Time < 14:02:45.5",
        "parsexaml 'main page' 12",
    ];
    let words =
        [" And ", " Or ", "Not ", "(", ")", "\"", "“", "\\", "[", "]", "=", "!", "*", " ", "Payload.", ":"];
    let (trace, regions) = (launch(), regions());
    fuzz("query", &samples, &words, |bytes| {
        let text = String::from_utf8_lossy(bytes);
        let run = |query: Query| {
            assert_survives_display(&query);
            let filter = query.bind(&trace, &regions)?;
            assert!(filter.collect(&Progress::default()).unwrap().len() <= trace.len());
            query.bind_to_slices(&trace, &regions)?.collect(&Progress::default()).unwrap();
            assert!(warnings(&text, &trace).iter().all(|warning| printable(warning) == *warning));
            assert!(filter.notes().iter().all(|note| printable(note) == *note));
            Ok(())
        };
        if let Err(QueryError { message, at }) = Query::parse(&text).and_then(run) {
            assert!(text.get(at).is_some() && printable(&message) == message);
        }
        for cursor in [text.len() / 2, text.len()] {
            assert!(text.get(complete(&text, cursor, &trace, &regions).replace).is_some());
        }
    });
}
