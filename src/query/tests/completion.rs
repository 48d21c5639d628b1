//! What is offered at the cursor.

use super::*;

/// The text after taking the first item at the `|`.
fn completed(marked: &str) -> String {
    let (mut text, cursor) = (marked.replace('|', ""), marked.find('|').unwrap());
    let Completions { replace, items } = complete(&text, cursor, &launch(), &regions());
    text.replace_range(replace, &items.first().unwrap_or_else(|| panic!("nothing for {marked}")).text);
    text
}

#[test]
fn each_place_gets_what_belongs_there() {
    for (marked, expected) in [
        ("prvna|", "ProviderName"),
        ("a And (Not dur|", "a And (Not Duration"),
        ("Prov|der Contains x", "ProviderName Contains x"),
        ("EventName sw|", "EventName StartsWith"),
        ("Level=verb|", "Level=Verbose"),
        ("Level = crit|", "Level = Critical"),
        ("Level = Verbose o|", "Level = Verbose Or"),
        ("(Level = 4) |", "(Level = 4) And"),
        ("ProviderName Equals xaml| And a", "ProviderName Equals Microsoft-Windows-XAML And a"),
        ("Region = Native |", "Region = \"Native Bring-up\""),
        ("Region = \"nat|xyz\" Or a", "Region = \"Native Bring-up\" Or a"),
        ("Payload.od|", "Payload.\"odd name\""),
        ("Payload.Mode = |", "Payload.Mode = Back"),
        ("ProcessName Matches dw|", r"ProcessName Matches dwm\.exe"),
        ("parsex|", "EventName Equals ParseXaml"),
    ] {
        assert_eq!(completed(marked), expected);
    }
}

#[test]
fn the_commonest_fifty_values_are_offered() {
    let mut trace = TestTrace::default();
    for time in 0..80 {
        trace.instant(time, &format!("e{}", time.min(70)));
    }
    let items = complete("EventName = ", 12, &trace.build(), &[]).items;
    assert_eq!((items.len(), &*items[0].text, &*items[0].detail), (50, "e70", "10 events"));
}
