//! The scenarios, as the rest of the program sees them.

use super::*;

#[test]
fn a_scenario_always_gives_the_same_bytes_and_a_seed_changes_them() {
    let scenario = Scenario { events: 8_000, apps: 3, ..Scenario::default() };
    let mut streamed = Vec::new();
    scenario.write(&mut streamed).unwrap();
    assert!(streamed == scenario.to_bytes());
    assert!(streamed != Scenario { seed: 1, ..scenario }.to_bytes());
}
