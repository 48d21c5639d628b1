//! A terminal trace explorer.
//!
//! Data flows one way, and no module imports from one to its right:
//!
//! ```text
//! file - formats -> trace -> query ---> analysis -> export -> tui -> cli
//!                        \-> regions -/
//! ```
#![allow(dead_code, unused_imports)]

mod analysis;
mod cli;
mod config;
mod demo;

mod export;
mod formats;

mod query;

mod record;
mod regions;

mod support;
mod trace;
mod tui;

pub use self::cli::run;
