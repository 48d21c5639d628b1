//! Answers computed from a trace and its regions. The explorer and the commands show the same ones.

pub(crate) mod activity;
pub(crate) mod compare;
pub(crate) mod contents;
pub(crate) mod cpu;
pub(crate) mod critical_path;
pub(crate) mod durations;
pub(crate) mod event_groups;
pub(crate) mod extent;
pub(crate) mod extract;
mod folds;
pub(crate) mod gantt;
pub(crate) mod lanes;
pub(crate) mod launches;
pub(crate) mod module_samples;
pub(crate) mod overview;
mod packing;
pub(crate) mod pick;
pub(crate) mod scope;
pub(crate) mod shares;
pub(crate) mod stacks;
pub(crate) mod strips;
pub(crate) mod summary;
pub(crate) mod waits;
pub(crate) mod window;
