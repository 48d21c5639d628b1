//! Reads ETW (`.etl`), Chrome JSON, Perfetto, CTF and other traces on any OS, queries them, and finds
//! their slices, stacks, critical paths and the regions of a launch. This is the library behind the `tracewalk` program.
//!
//! ```no_run
//! use tracewalk::{RegionSet, Trace};
//!
//! let trace = Trace::open("launch.etl")?;
//! for event in trace.query("EventName Equals ParseXaml And Duration > 2ms")? {
//!     println!("{:?} {} {:?}", event.time(), event.process(), event.fields());
//! }
//!
//! if let Some(launch) = trace.detect(&RegionSet::built_in())?.likeliest() {
//!     for region in launch.regions() {
//!         println!("{}: {:?}", region.name(), region.duration());
//!     }
//! }
//! # Ok::<(), tracewalk::Error>(())
//! ```
//!
//! Start at [`Trace`]. Every type is `Send` and `Sync`. Nothing is printed, and the program's config
//! is not read. Text from a trace may hold control characters.

// Data flows one way, and no module imports from one to its right:
//
// files - formats - import -> trace -> query ---> analysis -> export -> tui -> cli
//                                  \-> regions -/          \-> api, record

mod analysis;
mod api;
mod cli;
mod config;
mod demo;

mod export;
mod formats;
mod import;

mod query;

mod record;
mod regions;

mod support;
mod symbols;
mod trace;
mod tui;

pub use self::api::{CriticalPath, Frame, Sample, Slice, Slices, Stack, Step, Thread, ThreadState};
pub use self::api::{
    Error, ErrorKind, Event, Events, Fields, Launch, Launches, OpenOptions, Process, Region, RegionSet,
    Trace, Value, Warning,
};
// Only for `main.rs`, and no part of the API.
#[doc(hidden)]
pub use self::cli::run;
#[doc(hidden)]
pub use self::support::memory::Allocator;
