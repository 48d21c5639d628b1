//! Keeps the pieces of a file that payloads were last read from.
//!
//! Events that are near in time lie in a few chunks, one for each CPU or stream that wrote them. All
//! decoders of a trace share one cache, and each remembers its latest chunks to stay off the lock.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

use crate::support::units::counted;
use crate::trace::{EventId, Trace, WarningKind};

type Chunk = Arc<Vec<u8>>;

const RECENT: usize = 32;

#[derive(Default)]
struct Kept {
    chunks: HashMap<u64, Chunk>,
    oldest_first: VecDeque<u64>,
    bytes: usize,
    /// The memory of a chunk that has left, which need not be zeroed again.
    spare: Vec<u8>,
}

pub(crate) struct ChunkCache {
    kept: Mutex<Kept>,
    budget: usize,
}

impl ChunkCache {
    /// `budget` is in bytes, and should hold a chunk or two for each writer and decoding thread.
    pub(super) fn new(budget: usize) -> Self {
        Self { kept: Mutex::default(), budget }
    }

    pub(crate) fn reader(&self) -> ChunkReader<'_> {
        ChunkReader { cache: self, recent: [const { None }; RECENT] }
    }

    fn get(&self, number: u64, load: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>>) -> io::Result<Chunk> {
        let lock = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = {
            let mut kept = lock();
            if let Some(chunk) = kept.chunks.get(&number) {
                return Ok(Arc::clone(chunk));
            }
            std::mem::take(&mut kept.spare)
        };
        let mut chunk = load(spare)?;
        // The budget counts lengths, so no chunk may hold much more.
        if chunk.capacity() / 2 > chunk.len() {
            chunk.shrink_to_fit();
        }
        let chunk = Arc::new(chunk);
        let mut kept = lock();
        if !kept.chunks.contains_key(&number) {
            kept.bytes += chunk.len();
            while kept.bytes > self.budget
                && let Some(oldest) = kept.oldest_first.pop_front()
            {
                let left = kept.chunks.remove(&oldest).unwrap_or_default();
                kept.bytes -= left.len();
                kept.spare = Arc::into_inner(left).unwrap_or_default();
            }
            kept.chunks.insert(number, Arc::clone(&chunk));
            kept.oldest_first.push_back(number);
        }
        Ok(chunk)
    }
}

/// One thread's reader of a `ChunkCache`.
pub(crate) struct ChunkReader<'a> {
    cache: &'a ChunkCache,
    recent: [Option<(u64, Chunk)>; RECENT],
}

impl ChunkReader<'_> {
    /// The chunk of that number, which `load` makes if it is not kept.
    #[inline]
    pub(crate) fn get(
        &mut self,
        number: u64,
        load: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<&[u8]> {
        self.get_reusing(number, |_| load())
    }

    /// As `get`. `load` may write over the vector that it is given.
    #[inline]
    pub(crate) fn get_reusing(
        &mut self,
        number: u64,
        load: impl FnOnce(Vec<u8>) -> io::Result<Vec<u8>>,
    ) -> io::Result<&[u8]> {
        let slot = &mut self.recent[number as usize % RECENT];
        let entry = match slot.take().filter(|(kept, _)| *kept == number) {
            Some(entry) => entry,
            None => (number, self.cache.get(number, load)?),
        };
        Ok(&slot.insert(entry).1)
    }
}

/// For a payload that can't be read back: by an `error`, or else since it no longer parses.
#[cold]
pub(crate) fn report_unreadable(trace: &Trace, event: EventId, error: Option<&io::Error>) {
    trace.diagnostics().report_event(WarningKind::UnreadablePayload, event, || {
        let reason =
            error.map_or("the file has changed since it was opened".to_owned(), io::Error::to_string);
        move |events| format!("{reason}, so the fields of {} are missing", counted(events, "event"))
    });
}
