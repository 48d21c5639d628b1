//! What each rule set detects.

mod built_in;
mod launch_rules;
mod naive;
mod wpa_rules;
