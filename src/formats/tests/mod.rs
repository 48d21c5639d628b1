//! From paths to a trace: compression, archives, folders and several files.

pub(crate) mod archives;
mod dumps;
mod several_files;
