//! Damaged, foreign and huge files.

use rayon::prelude::*;

use super::*;
use crate::support::fuzz;
use crate::symbols::pdb::MAX_PDB_BYTES;

const PAGE: usize = 4096;
/// A worker that loops is meant to be ended. One that is only slow then fails too, which does no harm.
const SHORT: Duration = Duration::from_secs(3);
const OFFSETS: [u32; 4] = [TOTAL, TOTAL + 21, CHECKOUT, 0x4000];

#[test]
fn what_is_no_usable_pdb_is_named() {
    let pdb = Fixture::full();
    let refusal = |bytes: &[u8]| look_up(bytes, &pdb.key(), &[], Duration::from_secs(120)).unwrap_err();
    assert_eq!([refusal(b""), refusal(b"<html>")], [Refusal::NotAPdb, Refusal::NotAPdb]);
    assert_eq!([refusal(b"BSJB\x01"), refusal(b"MSCF\0")], [Refusal::Portable, Refusal::Cabinet]);
    assert_eq!(
        [refusal(&pdb.bytes[..34]), refusal(&pdb.bytes[..20_000])],
        [Refusal::CutShort, Refusal::CutShort]
    );
    let mut huge = Location::of_file(&std::env::current_exe().unwrap()).unwrap();
    huge.bytes = MAX_PDB_BYTES + 1;
    assert_eq!(Symbols::for_tests(&[]).worker.look_up(&huge, &pdb.key(), &[]), Err(Refusal::TooLarge));
}

#[test]
fn an_absurd_size_costs_only_the_worker() {
    let mut pdb = Fixture::full();
    // The header of the type stream: its version and size, then its first and last index.
    let types = memchr::memmem::find(&pdb.bytes, b"\x0b\xca\x31\x01\x38\0\0\0").unwrap();
    pdb.bytes[types + 12..][..4].copy_from_slice(&0xf000_0000_u32.to_le_bytes());
    let refusal = pdb.look_up(&OFFSETS).unwrap_err().to_string();
    assert!(refusal.contains("more memory") && refusal.contains("limit of 256."), "{refusal}");
}

#[test]
fn a_name_that_overflows_the_stack_costs_only_the_worker() {
    let deep = format!("?f@@YAX{}H@Z", "PEA".repeat(200_000));
    let refusal = Symbols::for_tests(&[]).worker.demangle(&[&deep]).unwrap_err().to_string();
    assert!(refusal.contains("crashed"), "{refusal}");
}

#[cfg(unix)]
#[test]
fn a_worker_that_never_replies_is_ended() {
    let worker = Worker { program: "sleep".into(), arguments: vec!["600".into()], base_time: Duration::ZERO };
    let refusal = worker.demangle(&["?f@@YAXXZ"]).unwrap_err().to_string();
    assert!(refusal.contains("takes over the limit"), "{refusal}");
}

/// Most of a small PDB is padding, so this changes only bytes that are in use, and moves none.
#[test]
fn a_thousand_damaged_pdbs_each_give_names_or_a_reason() {
    let used_bytes = |pdb: Fixture| {
        let in_use =
            |page: &[u8]| page.iter().rposition(|&byte| byte != 0 && byte != 0xff).map_or(0, |last| last + 1);
        let pages = pdb.bytes.chunks(PAGE).zip((0..).step_by(PAGE));
        let used: Vec<usize> = pages.flat_map(|(page, start)| start..start + in_use(page).min(600)).collect();
        (pdb.look_up(&OFFSETS).unwrap(), pdb, used)
    };
    let pdbs = [Fixture::full(), Fixture::full(), Fixture::publics(), Fixture::ngen()].map(used_bytes);
    let damage = |number: u64| {
        let (mut rng, (intact, pdb, used)) =
            (fastrand::Rng::with_seed(fuzz::seed() << 32 | number), &pdbs[number as usize % 4]);
        let mut bytes = pdb.bytes.clone();
        for _ in 0..rng.usize(1..=12) {
            bytes[used[rng.usize(..used.len())]] = [0, 0x7f, 0xff, rng.u8(..)][rng.usize(..4)];
        }
        match look_up(&bytes, &pdb.key(), &OFFSETS, SHORT) {
            Ok(functions) if functions == *intact => "read",
            Ok(functions) if functions.len() == OFFSETS.len() => "read with other names",
            Err(Refusal::Damaged(why)) if why.contains("crashed") => "crashed",
            Err(Refusal::Damaged(why)) if why.contains("the limit") => "over a limit",
            Ok(_) | Err(Refusal::Unreadable(_)) => panic!("PDB {number} gives neither"),
            Err(_) => "refused",
        }
    };
    let outcomes: Vec<_> = (0..1000).into_par_iter().map(damage).collect();
    let counts = ["read", "refused", "crashed", "over a limit", "read with other names"]
        .map(|it| (it, outcomes.iter().filter(|&&other| other == it).count()));
    println!("{counts:?}");
    assert!(counts[..3].iter().all(|&(_, count)| count > 0), "{counts:?}");
}

#[test]
fn fuzz_pdbs() {
    let pdbs = [Fixture::full(), Fixture::ngen()];
    fuzz::fuzz("pdb", &[&pdbs[0].bytes, &pdbs[1].bytes], &[], |bytes| {
        let is_full = memchr::memmem::find(bytes, &pdbs[0].guid.to_bytes_le()).is_some();
        match look_up(bytes, &pdbs[usize::from(!is_full)].key(), &OFFSETS, SHORT) {
            Ok(functions) => assert_eq!(functions.len(), OFFSETS.len()),
            Err(refusal) => assert!(!matches!(refusal, Refusal::Unreadable(_)), "{refusal}"),
        }
    });
}

/// These run in the worker too, but nothing is known to crash them, and names share a worker on that ground.
#[test]
fn fuzz_itanium_and_rust_names() {
    let names = [
        "_Z7largestIiET_S0_S0_",
        "_ZNSt6vectorIN4shop4ItemESaIS1_EE9push_backERKS1_@plt",
        "_RNvNtCs1234_4shop4cart5total",
    ];
    fuzz::fuzz("mangled", &names, &["S_", "S0_", "T_", "I", "E", "N", "P", "B0_", "Dp"], |name| {
        let name = String::from_utf8_lossy(name);
        if !name.starts_with('?') {
            crate::symbols::demangle::demangle(&name);
        }
    });
}
