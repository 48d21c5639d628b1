//! What is refused, where the error points and what it suggests.

use super::*;

fn error(text: &str) -> QueryError {
    let bound = Query::parse(text).and_then(|query| query.bind(&launch(), &regions()).map(drop));
    bound.err().unwrap_or_else(|| panic!("{text} is accepted"))
}

/// Each case is a query, the text that its error points at, and a part of the message.
#[track_caller]
fn check(cases: &[(&str, &str, &str)]) {
    for &(text, place, advice) in cases {
        let error = error(text);
        assert_eq!(&text[error.at.clone()], place, "{text}: {error}");
        assert!(error.message.contains(advice), "{text}: {error}");
    }
}

#[test]
fn a_mistyped_field_is_never_a_search() {
    check(&[
        ("ProviderNam Contains XAML", "ProviderNam", "did you mean ProviderName?"),
        ("ProviderNam Contians XAML", "ProviderNam", "did you mean ProviderName?"),
        ("ProviderNam XAML", "ProviderNam", "did you mean ProviderName?"),
        ("[ProviderNam] ~= \"XAML\"", "[ProviderNam]", "did you mean ProviderName?"),
        ("Provider Name Contains XAML", "Provider Name", "did you mean ProviderName?"),
        ("x Or Levl=4", "Levl", "did you mean Level?"),
        ("pid is 4", "pid", "did you mean ProcessId?"),
        ("Paylod.URI = x", "Paylod.URI", "did you mean Payload.URI?"),
        ("URI=Main", "URI", "write Payload.URI"),
        ("Contains XAML", "Contains", "needs a field"),
    ]);
}

#[test]
fn a_mistyped_operator_or_joiner_is_never_a_value() {
    check(&[
        ("ProviderName Contians XAML", "Contians", "did you mean Contains?"),
        ("EventName Starts With x", "Starts", "did you mean StartsWith?"),
        ("Level => 4", "=>", "did you mean >=?"),
        ("EventName!=a&&EventName!=b", "&&", "put spaces around &&"),
        ("a ||!b", "||", "put spaces around ||"),
        ("Level:4", ":", "did you mean Equals?"),
        ("Level", "", "needs an operator"),
        ("EventName > a", ">", "does not take >"),
        ("EventName = a Adn Level = 4", "Adn", "did you mean And?"),
        ("EventName = a Not Level=4", "Not", "And or Or is missing"),
        ("EventName = \"a\" Level = 4", "Level", "And or Or is missing"),
        ("frame Level = 4", "Level", "And or Or is missing"),
    ]);
}

#[test]
fn a_value_must_suit_its_field() {
    check(&[
        ("Level = Informationl", "Informationl", "did you mean Informational?"),
        ("Level Contains zzz", "zzz", "the levels are LogAlways"),
        ("Opcode = Strat", "Strat", "did you mean Start?"),
        ("Opcode = 256", "256", "up to 255"),
        ("Region != Nativ Bringup", "Nativ Bringup", "did you mean \"Native Bring-up\"?"),
        ("Duration > 2", "2", "needs a unit"),
        ("Time < soon", "soon", "is not a time"),
        ("ProcessId = notes", "notes", "did you mean ProcessName?"),
        ("ProviderGuid = 531a", "531a", "not a whole GUID"),
        ("Payload.Size > 10kb", "10kb", "compares numbers"),
        ("Payload Contains \"\"", "\"\"", "empty text"),
        ("Payload Matches \"[a\"", "\"[a\"", "unclosed character class"),
    ]);
}

#[test]
fn an_unfinished_query_points_at_the_gap() {
    check(&[
        ("a And", "", "a condition is missing"),
        ("a And Or b", "Or", "a condition is missing"),
        ("()", "", "a condition is missing"),
        ("(a Or b", "(", "never closed"),
        ("a)", ")", "closes nothing"),
        ("Level = And a", "And", "a value is missing"),
        ("EventName = \"a b", "\"a b", "never closed"),
        ("EventName = a\"", "a\"", "no partner"),
    ]);
}

#[test]
fn limits_are_named() {
    for (text, limit) in [
        ("(".repeat(100_000), "limit of 100"),
        ("a Or ".repeat(6_000), "limit of 5000 conditions"),
        ("Payload Matches a Or ".repeat(60), "limit of 50 regular"),
        ("Payload Matches (a{1000}){1000}".to_owned(), "limit of 10.0 MB"),
    ] {
        assert!(error(&text).message.contains(limit), "{limit}");
    }
    assert_eq!(Query::parse(&format!("{}a", "Not ".repeat(100_000))), Query::parse("a"));
}
