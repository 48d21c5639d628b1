//! What each rule set detects.

mod launch_rules;
mod naive;
mod wpa_rules;
