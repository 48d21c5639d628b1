//! The members of a zip archive. Their names never reach the disk.

use std::io::{BufReader, Read, Seek, SeekFrom};

use zip::ZipArchive;
use zip::read::read_zipfile_from_stream;
use zip::result::ZipError;

use super::listing::{Listing, head_of};
use crate::import::unpack::{Counting, Spool, Unpacked};
use crate::import::{Input, InputReader, LoadError};
use crate::support::progress::Progress;

type Packed<'a> = BufReader<Counting<'a, InputReader<'a>>>;

pub(super) struct Archive<'a> {
    names: Vec<String>,
    members: Members<'a>,
    progress: &'a Progress,
}

enum Members<'a> {
    Listed(ZipArchive<Packed<'a>>),
    /// The directory is at the end, so a copy that was cut short has none. These are the offsets of the
    /// members that were found from the start.
    Unlisted {
        packed: Packed<'a>,
        starts: Vec<u64>,
        fault: String,
    },
}

pub(super) fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

fn damaged(error: impl std::fmt::Display) -> LoadError {
    LoadError::Unreadable(format!("the zip archive can't be read ({error})"))
}

/// Windows' own tools have written backslashes.
fn member_name(raw: &[u8]) -> String {
    String::from_utf8_lossy(raw).replace('\\', "/")
}

impl<'a> Archive<'a> {
    pub(super) fn new(input: &'a Input, progress: &'a Progress) -> Result<Self, LoadError> {
        let packed = || BufReader::with_capacity(1 << 16, Counting(input.reader(), progress));
        let mut names = Vec::new();
        let members = match ZipArchive::new(packed()) {
            Ok(mut archive) => {
                for index in 0..archive.len() {
                    let name = archive.by_index_raw(index).map(|member| member_name(member.name_raw()));
                    names.push(name.unwrap_or_else(|_| format!("member {}", index + 1)));
                }
                Members::Listed(archive)
            }
            Err(error) => {
                let (mut packed, mut starts) = (packed(), Vec::new());
                loop {
                    progress.check()?;
                    let start = packed.stream_position()?;
                    // Dropping a member passes over its data.
                    let Ok(Some(member)) = read_zipfile_from_stream(&mut packed) else { break };
                    names.push(member_name(member.name_raw()));
                    starts.push(start);
                }
                Members::Unlisted { packed, starts, fault: error.to_string() }
            }
        };
        Ok(Self { names, members, progress })
    }

    /// Why members may be missing.
    pub(super) fn fault(&self) -> Option<LoadError> {
        if let Members::Unlisted { fault, .. } = &self.members { Some(damaged(fault)) } else { None }
    }

    fn read<T>(&mut self, index: usize, read: impl FnOnce(&mut dyn Read) -> T) -> Result<T, LoadError> {
        match &mut self.members {
            Members::Listed(archive) => Ok(read(&mut archive.by_index(index).map_err(damaged)?)),
            Members::Unlisted { packed, starts, .. } => {
                packed.seek(SeekFrom::Start(starts[index]))?;
                let member = read_zipfile_from_stream(packed).and_then(|it| it.ok_or(ZipError::FileNotFound));
                Ok(read(&mut member.map_err(damaged)?))
            }
        }
    }
}

impl Listing for Archive<'_> {
    fn names(&self) -> &[String] {
        &self.names
    }

    fn head(&mut self, index: usize) -> Result<Vec<u8>, LoadError> {
        self.read(index, head_of)
    }

    fn open(&mut self, index: usize, spool: &mut Spool) -> Result<Option<Unpacked>, LoadError> {
        let progress = self.progress;
        self.read(index, |member| spool.unpack(member, progress))?.map(Some)
    }
}
