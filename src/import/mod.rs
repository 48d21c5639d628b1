//! All that formats have in common. A format only parses: it hands over rows and says what it saw,
//! and this layer works out order, times, processes and threads, and gaps.
//!
//! A `Format` reads each `Input`, gives its `Row`s to a `Sorter`, tells an `Importer` of kinds, tasks
//! and losses, and returns an `Imported` part. `merge` makes one trace of any number of those.

mod chunk_cache;
mod clock;
mod clock_sync;
mod format;
mod frame_tree;
mod gaps;
mod importer;
mod input;
mod linux;
mod linux_sched;
mod merge;
mod module_map;
mod packing;
mod rewriter;
pub(crate) mod rtos;
mod search;
mod sorter;
mod tasks;
pub(crate) mod unpack;
mod utf16;
mod watch;

pub(crate) use self::chunk_cache::{ChunkCache, ChunkReader, report_unreadable};
pub(crate) use self::clock::{TickClock, ticks_to_nanos};
pub(crate) use self::clock_sync::{ClockLink, ClockSync, Moment};
pub(crate) use self::format::{
    Format, HEAD_LEN, LoadError, LoadOptions, Loader, Request, TraceFile, split_name,
};
pub(crate) use self::frame_tree::FrameTree;
pub(crate) use self::gaps::{GapTracker, Stream};
pub(crate) use self::importer::{Embedded, Imported, Importer};
pub(crate) use self::input::{Input, InputReader};
pub(crate) use self::linux::{CLONE_THREAD, Child, ProcessNaming};
pub(crate) use self::linux_sched::{SchedEvent, TaskState, WakeEvent, flags_mark_interrupt, schedule_linux};
pub(crate) use self::merge::{check_part_count, merge, merge_columns};
pub(crate) use self::module_map::{Mapping, ModuleMap, Placement};
pub(crate) use self::packing::LocatorPacking;
pub(crate) use self::rewriter::Rewriter;
pub(crate) use self::search::{Search, any_window};
pub(crate) use self::sorter::{RawEvents, Row, Sorter, TooManyEvents, first_doubtful, sort_rows};
pub(crate) use self::tasks::{TaskTracker, Writer};
pub(crate) use self::utf16::to_utf8;
