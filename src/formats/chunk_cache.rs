//! Keeps the pieces of a file that payloads were last read from.
//!
//! Events that are near in time lie in a few chunks, one for each CPU or stream that wrote them. All
//! decoders of a trace share one cache, and each remembers its latest chunks to stay off the lock.

use std::collections::VecDeque;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::HashMap;

type Chunk = Arc<Vec<u8>>;

const RECENT: usize = 32;

#[derive(Default)]
struct Kept {
    chunks: HashMap<u64, Chunk>,
    oldest_first: VecDeque<u64>,
    bytes: usize,
}

pub(super) struct ChunkCache {
    kept: Mutex<Kept>,
    budget: usize,
}

impl ChunkCache {
    /// `budget` is in bytes, and should hold a chunk or two for each writer and decoding thread.
    pub(super) fn new(budget: usize) -> Self {
        Self { kept: Mutex::default(), budget }
    }

    pub(super) fn reader(&self) -> ChunkReader<'_> {
        ChunkReader { cache: self, recent: [const { None }; RECENT] }
    }

    fn get(&self, number: u64, load: impl FnOnce() -> io::Result<Vec<u8>>) -> io::Result<Chunk> {
        let lock = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(chunk) = lock().chunks.get(&number) {
            return Ok(Arc::clone(chunk));
        }
        let chunk = Arc::new(load()?);
        let mut kept = lock();
        if !kept.chunks.contains_key(&number) {
            kept.bytes += chunk.len();
            while kept.bytes > self.budget
                && let Some(oldest) = kept.oldest_first.pop_front()
            {
                kept.bytes -= kept.chunks.remove(&oldest).map_or(0, |chunk| chunk.len());
            }
            kept.chunks.insert(number, Arc::clone(&chunk));
            kept.oldest_first.push_back(number);
        }
        Ok(chunk)
    }
}

/// One thread's way into a `ChunkCache`.
pub(super) struct ChunkReader<'a> {
    cache: &'a ChunkCache,
    recent: [Option<(u64, Chunk)>; RECENT],
}

impl ChunkReader<'_> {
    /// The chunk of that number, which `load` makes if it is not kept.
    #[inline]
    pub(super) fn get(
        &mut self,
        number: u64,
        load: impl FnOnce() -> io::Result<Vec<u8>>,
    ) -> io::Result<&[u8]> {
        let slot = &mut self.recent[number as usize % RECENT];
        let entry = match slot.take().filter(|(kept, _)| *kept == number) {
            Some(entry) => entry,
            None => (number, self.cache.get(number, load)?),
        };
        Ok(&slot.insert(entry).1)
    }
}
