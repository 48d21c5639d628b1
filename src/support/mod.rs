//! Small tools that know nothing of traces. Any module may use them; they use no other module.

pub(crate) mod color;
pub(crate) mod files;
#[cfg(test)]
pub(crate) mod fuzz;
pub(crate) mod interner;
pub(crate) mod memory;
pub(crate) mod parallel;
pub(crate) mod progress;
pub(crate) mod protobuf;
pub(crate) mod search;
#[cfg(test)]
pub(crate) mod testing;
pub(crate) mod text;
pub(crate) mod units;
pub(crate) mod xml;
