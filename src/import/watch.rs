//! Notices that a file has been overwritten. Payloads are read on demand, so the next recording's values
//! would otherwise show under this one's events.

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::SystemTime;

use super::input::read_exact_at;

/// A recorder keeps counts in its header up to date as it appends, so the very start is left out.
const HEADER_LEN: u64 = 4 << 10;
const SAMPLE_LEN: u64 = 4 << 10;

pub(super) struct Watch {
    modified: Option<SystemTime>,
    fingerprint: u64,
    /// While loading, a recorder that is still writing is no fault: what is read then is the trace.
    loaded: Arc<AtomicBool>,
}

impl Watch {
    pub(super) fn new(file: &File, len: u64, loaded: Arc<AtomicBool>) -> io::Result<Self> {
        Ok(Self { modified: file.metadata()?.modified().ok(), fingerprint: fingerprint(file, len)?, loaded })
    }

    /// `len` is the length that the file had.
    pub(super) fn check(&self, file: &File, len: u64) -> io::Result<()> {
        if !self.loaded.load(Ordering::Relaxed) {
            return Ok(());
        }
        let now = file.metadata()?;
        let is_untouched = now.len() == len && now.modified().ok() == self.modified;
        if is_untouched || (now.len() > len && fingerprint(file, len)? == self.fingerprint) {
            return Ok(());
        }
        Err(io::Error::other("the file has changed since it was opened"))
    }
}

/// Of samples from the start, the middle and the end of the first `len` bytes.
fn fingerprint(file: &File, len: u64) -> io::Result<u64> {
    let (mut hasher, mut sample) = (DefaultHasher::new(), vec![0; len.min(SAMPLE_LEN) as usize]);
    let last = len - sample.len() as u64;
    for offset in [HEADER_LEN.min(last), last / 2, last] {
        read_exact_at(file, &mut sample, offset)?;
        hasher.write(&sample);
    }
    Ok(hasher.finish())
}
