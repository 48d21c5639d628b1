//! Capturing a launch on Windows. A `Plan` says which providers the regions need; it is either
//! written as a profile for WPR, or recorded here. `docs/capture.md` is the manual.

mod host;
mod known;
mod plan;
mod runs;
#[cfg(test)]
mod tests;
#[cfg(windows)]
mod win32;
#[cfg(windows)]
mod windows;
mod wprp;

pub(crate) use self::host::this_machine;
pub(crate) use self::plan::Plan;
pub(crate) use self::runs::{Recording, Series};
pub(crate) use self::wprp::profile;
