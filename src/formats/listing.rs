//! What a folder and an archive have in common: named files, of which only some are traces.

use std::io::{BufReader, Read};
use std::path::Path;

use crate::import::unpack::{self, Spool, Unpacked};
use crate::import::{HEAD_LEN, LoadError};

pub(super) trait Listing {
    /// From the listing's root, with `/` between folders.
    fn names(&self) -> &[String];

    /// `None` for one that is not on disk by itself.
    fn path(&self, _index: usize) -> Option<&Path> {
        None
    }

    /// As `head_of`.
    fn head(&mut self, index: usize) -> Result<Vec<u8>, LoadError>;

    /// The file as it is, which may be compressed; `None` if it has been opened before.
    fn open(&mut self, index: usize, spool: &mut Spool) -> Result<Option<Unpacked>, LoadError>;
}

/// The start of a file, or of what it holds if it is gzip or zstd.
pub(super) fn head_of(file: &mut dyn Read) -> Vec<u8> {
    let read = |reader: &mut dyn Read| {
        let mut head = Vec::new();
        // A file that is damaged further on still counts by what it starts with.
        let _ = reader.take(HEAD_LEN as u64).read_to_end(&mut head);
        head
    };
    let head = read(file);
    let inner =
        unpack::decoder(&head, BufReader::new(head.chain(file))).map(|mut decoder| read(&mut decoder));
    inner.unwrap_or(head)
}
