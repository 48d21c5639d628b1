//! Tests on the PDBs in `../fixtures`, which `tools/make_test_pdbs.sh` builds from `sample.cpp` there.

mod damage;
mod download;
mod search;
mod traces;

use std::fs;
use std::io::Read;
use std::path::PathBuf;
use std::time::Duration;

use pdb_addr2line::pdb::PDB;
use tempfile::TempDir;
use uuid::Uuid;

use super::id::{Key, PdbId};
use super::location::Location;
use super::pdb::{Functions, Refusal};
use super::worker::{self, Worker};
use super::{Missing, Symbols};

const TOTAL: u32 = 0x1000;
const CHECKOUT: u32 = 0x1100;
const WORKER_MARK: &str = "as-a-symbol-worker";

impl Symbols {
    /// With this test program as the worker, and nothing of the user's.
    pub(crate) fn for_tests(folders: &[PathBuf]) -> Self {
        let arguments = ["--exact", "symbols::tests::serve_as_a_worker", "--ignored", WORKER_MARK];
        let worker = Worker { arguments: arguments.map(Into::into).into(), ..Worker::this_program() };
        Self { arguments: folders.to_vec(), other_folders: Vec::new(), store: None, worker }
    }
}

#[test]
#[ignore = "not a test, but the child process of others"]
fn serve_as_a_worker() {
    if std::env::args().any(|argument| argument == WORKER_MARK) {
        worker::serve().unwrap();
    }
}

struct Fixture {
    bytes: Vec<u8>,
    guid: Uuid,
}

impl Fixture {
    fn new(packed: &[u8]) -> Self {
        let mut bytes = Vec::new();
        flate2::read::GzDecoder::new(packed).read_to_end(&mut bytes).unwrap();
        let guid = PDB::open(std::io::Cursor::new(&bytes)).unwrap().pdb_information().unwrap().guid;
        Self { bytes, guid }
    }

    fn full() -> Self {
        Self::new(include_bytes!("../fixtures/full.pdb.gz"))
    }

    fn publics() -> Self {
        Self::new(include_bytes!("../fixtures/publics.pdb.gz"))
    }

    /// As NGen writes them: with no stream of section headers, and no section contributions.
    fn ngen() -> Self {
        let mut pdb = Self::new(include_bytes!("../fixtures/managed.pdb.gz"));
        let dbi = pdb.dbi_header();
        let size = |at: usize| u32::from_le_bytes(pdb.bytes[dbi + at..][..4].try_into().unwrap()) as usize;
        let [modules, contributions, section_map, files, names] = [24, 28, 32, 36, 52].map(size);
        let start = dbi + 64 + modules;
        let rest = start + contributions..start + contributions + section_map + files + names + 22;
        let stream_numbers = start + rest.len() - 22;
        pdb.bytes.copy_within(rest, start);
        pdb.bytes[stream_numbers..][..22].fill(0xff);
        pdb.bytes[dbi + 28..][..4].fill(0);
        pdb
    }

    /// Its signature and version are followed by the age.
    fn dbi_header(&self) -> usize {
        memchr::memmem::find(&self.bytes, b"\xff\xff\xff\xff\x77\x09\x31\x01").unwrap()
    }

    fn key(&self) -> Key {
        Key::new(self.guid, 1)
    }

    fn id(&self, name: &str) -> PdbId {
        PdbId::new(name, self.key()).unwrap()
    }

    fn look_up(&self, offsets: &[u32]) -> Result<Vec<Functions>, Refusal> {
        look_up(&self.bytes, &self.key(), offsets, Duration::from_secs(120))
    }
}

fn look_up(bytes: &[u8], key: &Key, offsets: &[u32], base_time: Duration) -> Result<Vec<Functions>, Refusal> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, bytes).unwrap();
    let worker = Worker { base_time, ..Symbols::for_tests(&[]).worker };
    worker.look_up(&Location::of_file(file.path()).unwrap(), key, offsets)
}

fn write(folder: &TempDir, path: &str, bytes: &[u8]) -> PathBuf {
    let path = folder.path().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

#[test]
fn a_full_pdb_gives_functions_and_what_is_inlined_in_them() {
    let found = Fixture::full().look_up(&[TOTAL, TOTAL + 21, CHECKOUT + 1, 0x10, 0x3000, u32::MAX]).unwrap();
    let total = "shop::Cart::total";
    assert_eq!(found, [&[total, "shop::round_up"][..], &[total], &["checkout"], &[], &[], &[]]);
}

#[test]
fn public_names_are_demangled() {
    assert_eq!(
        Fixture::publics().look_up(&[TOTAL + 4, CHECKOUT]).unwrap(),
        [["shop::Cart::total"], ["checkout"]]
    );
}

#[test]
fn an_ngen_pdb_gives_methods_in_aligned_sections() {
    let found = Fixture::ngen().look_up(&[0xfff, 0x10ff, 0x1100, 0x1800, 0x4002, 0x5000]).unwrap();
    assert_eq!(found, [&[][..], &["Shop.Cart.Total"], &["Shop.Cart.Add"], &[], &["Shop.Cart.Total"], &[]]);
}

#[test]
fn another_guid_or_age_is_refused_and_the_age_is_the_dbi_stream_s() {
    let mut pdb = Fixture::full();
    let with_key = |pdb: &Fixture, key| look_up(&pdb.bytes, &key, &[], Duration::from_secs(120));
    for other in [Fixture::publics().key(), Key::new(pdb.guid, 2)] {
        assert_eq!(with_key(&pdb, other), Err(Refusal::OtherBuild(pdb.key())));
    }
    let age = pdb.dbi_header() + 8;
    pdb.bytes[age] = 0x1a;
    assert!(with_key(&pdb, Key::new(pdb.guid, 0x1a)).is_ok() && with_key(&pdb, pdb.key()).is_err());
    let guid = Uuid::from_u128(0x0123_4567_89ab_cdef_0000_0000_0000_00ff);
    assert_eq!(Key::new(guid, 0x1a).to_string(), "0123456789ABCDEF00000000000000FF1A");
}
