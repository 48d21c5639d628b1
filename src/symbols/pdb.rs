//! Looks addresses up in one PDB. This runs only in the worker: on a damaged file the PDB crates can
//! panic, recurse or loop without end, or ask for any amount of memory.

use std::fs::File;
use std::io::{self, Read, Seek};

use pdb_addr2line::pdb::{FallibleIterator, PDB, SymbolData};
use pdb_addr2line::{ContextPdbData, TypeFormatterFlags};
use serde::{Deserialize, Serialize};

use super::demangle::undecorate;
use super::id::Key;
use crate::support::units;

pub(super) const MAX_PDB_BYTES: u64 = 8_000_000_000;
const MAGIC: &[u8] = b"Microsoft C/C++ MSF 7.00\r\n\x1aDS\0\0\0";
/// The header has the size of a page, and the number of pages, at these offsets.
const PAGE_SIZE_AT: usize = 32;
const PAGE_COUNT_AT: usize = 40;
const SECTION_ALIGNMENT: u64 = 0x1000;
/// The record type S_PUB32.
const PUBLIC_SYMBOL: u16 = 0x110e;

/// The function at an address, then those inlined into it, outermost first. Empty if there is none.
pub(crate) type Functions = Vec<String>;

/// Why a file gives no names. Each reads on from the file's path.
#[derive(Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub(crate) enum Refusal {
    #[error("is of another build, {0}")]
    OtherBuild(Key),
    #[error("is a portable PDB, which has no native addresses")]
    Portable,
    #[error("is compressed; unpack it with expand or cabextract")]
    Cabinet,
    #[error("is not a PDB")]
    NotAPdb,
    #[error("is over the limit of {}", units::bytes(MAX_PDB_BYTES))]
    TooLarge,
    #[error("is cut short")]
    CutShort,
    #[error("is damaged ({0})")]
    Damaged(String),
    #[error("cannot be read ({0})")]
    Unreadable(String),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Unreadable(error.to_string())
    }
}

impl From<pdb_addr2line::pdb::Error> for Refusal {
    fn from(error: pdb_addr2line::pdb::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

impl From<pdb_addr2line::Error> for Refusal {
    fn from(error: pdb_addr2line::Error) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// The functions at each of `offsets` from the base of the image.
pub(super) fn look_up(mut file: File, key: &Key, offsets: &[u32]) -> Result<Vec<Functions>, Refusal> {
    check_header(&mut file)?;
    let mut pdb = PDB::open(file)?;
    let (info, debug_info) = (pdb.pdb_information()?, pdb.debug_information()?);
    // Tools that edit a PDB raise the age in its info stream. The image has the one in the DBI stream.
    let own_key = Key::new(info.guid, debug_info.age().unwrap_or(info.age));
    if own_key != *key {
        return Err(Refusal::OtherBuild(own_key));
    }
    let has_contributions =
        debug_info.section_contributions().is_ok_and(|mut it| matches!(it.next(), Ok(Some(_))));
    drop(debug_info);
    if has_contributions { from_procedures(pdb, offsets) } else { from_publics(pdb, offsets) }
}

fn check_header(file: &mut File) -> Result<(), Refusal> {
    let mut header = Vec::new();
    file.rewind()?;
    file.take(PAGE_COUNT_AT as u64 + 4).read_to_end(&mut header)?;
    if !header.starts_with(MAGIC) {
        return Err(match header.first_chunk() {
            Some(b"BSJB") => Refusal::Portable,
            Some(b"MSCF") => Refusal::Cabinet,
            _ => Refusal::NotAPdb,
        });
    }
    let number = |at: usize| Some(u64::from(u32::from_le_bytes(*header.get(at..)?.first_chunk()?)));
    match number(PAGE_SIZE_AT).zip(number(PAGE_COUNT_AT)) {
        Some((size, count)) if size * count <= file.metadata()?.len() => Ok(()),
        _ => Err(Refusal::CutShort),
    }
}

fn from_procedures(pdb: PDB<'_, File>, offsets: &[u32]) -> Result<Vec<Functions>, Refusal> {
    let data = ContextPdbData::try_from_pdb(pdb)?;
    let flags = TypeFormatterFlags::default() | TypeFormatterFlags::NO_ARGUMENTS;
    let context = data.make_context_with_formatter_flags(flags)?;
    let functions_at = |&offset: &u32| {
        let names = match context.find_frames(offset) {
            Ok(found) => found.into_iter().flat_map(|it| it.frames).rev().map(|it| it.function).collect(),
            // Inlined frames need the line tables, whose older forms the crate cannot read.
            Err(_) => vec![context.find_function(offset)?.and_then(|function| function.name)],
        };
        Ok(names.into_iter().map_while(|name| name.map(undecorate)).collect())
    };
    offsets.iter().map(functions_at).collect()
}

/// NGen writes public symbols alone, with no section contributions, without which `pdb_addr2line`
/// finds nothing. A method runs up to the next symbol, or to the end of its section.
fn from_publics(mut pdb: PDB<'_, File>, offsets: &[u32]) -> Result<Vec<Functions>, Refusal> {
    let (mut sections, mut next) = (Vec::new(), SECTION_ALIGNMENT);
    for section in pdb.sections()?.unwrap_or_default() {
        // It writes no section headers either. The nameless ones that `pdb` makes up are not aligned.
        let start = if section.name().is_empty() { next } else { section.virtual_address.into() };
        let end = start + u64::from(section.virtual_size);
        sections.push(start..end);
        next = end.next_multiple_of(SECTION_ALIGNMENT);
    }
    let table = pdb.global_symbols()?;
    let (mut symbols, mut publics) = (table.iter(), Vec::new());
    while let Some(symbol) = symbols.next()? {
        if symbol.raw_kind() == PUBLIC_SYMBOL
            && let SymbolData::Public(public) = symbol.parse()?
            && let Some(section) = sections.get(usize::from(public.offset.section).wrapping_sub(1))
        {
            publics.push((section.start + u64::from(public.offset.offset), section.end, public.name));
        }
    }
    publics.sort_by_key(|&(start, ..)| start);
    publics.dedup_by_key(|&mut (start, ..)| start);
    let function_at = |offset: u64| {
        let (_, end, name) = publics[..publics.partition_point(|&(start, ..)| start <= offset)].last()?;
        (offset < *end).then(|| undecorate(method_name(&name.to_string()).to_owned()))
    };
    Ok(offsets.iter().map(|&offset| function_at(offset.into()).into_iter().collect()).collect())
}

/// `Class.Method`, as the runtime's events name it, for `[COLD] Class.Method(Int32){shared}`.
fn method_name(public: &str) -> &str {
    let name = public.strip_prefix("[COLD] ").unwrap_or(public);
    name.split_once('(').map_or(name, |(name, _)| name)
}
