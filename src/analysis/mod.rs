//! Answers computed from a trace and its regions. The explorer and the commands show the same ones.

pub(crate) mod compare;
pub(crate) mod cpu;
pub(crate) mod gantt;
pub(crate) mod lanes;
pub(crate) mod launches;
pub(crate) mod narrowing;
pub(crate) mod overview;
pub(crate) mod pick;
pub(crate) mod shares;
pub(crate) mod summary;
