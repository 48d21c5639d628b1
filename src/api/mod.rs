//! All that the library makes public. Each type is an opaque wrapper, so the model behind it is free
//! to change. A test pins every signature.

mod critical_path;
mod error;
mod event;
mod fields;
mod regions;
mod slices;
mod stacks;
#[cfg(test)]
mod tests;
mod thread;
mod trace;

use std::time::Duration;

pub use self::critical_path::{CriticalPath, Step, ThreadState};
pub use self::error::{Error, ErrorKind};
pub use self::event::{Event, Events, Process};
pub use self::fields::{Fields, Value};
pub use self::regions::{Launch, Launches, Region, RegionSet};
pub use self::slices::{Slice, Slices};
pub use self::stacks::{Frame, Sample, Stack};
pub use self::thread::Thread;
pub use self::trace::{OpenOptions, Trace, Warning};
use crate::trace::Nanos;

/// Times count from a trace's earliest event, so none is negative.
fn duration(nanos: Nanos) -> Duration {
    Duration::from_nanos(nanos.try_into().unwrap_or(0))
}
