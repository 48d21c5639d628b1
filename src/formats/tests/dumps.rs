//! Recordings that lie anywhere in a file, and files that only look a little like them.

use crate::formats::{LoadOptions, SEARCHES, open_bytes, systemview, tracealyzer};
use crate::import::Input;
use crate::support::progress::Progress;

fn samples() -> [(&'static str, Vec<u8>); 2] {
    [("tracealyzer", tracealyzer::tests::snapshots::sample()), ("systemview", systemview::tests::sample())]
}

fn format_of(file: Vec<u8>) -> Result<&'static str, String> {
    open_bytes(file, &LoadOptions::default()).map(|trace| trace.format()).map_err(|error| error.to_string())
}

#[test]
fn a_recording_is_found_far_into_a_dump_even_across_two_windows() {
    for (format, sample) in samples() {
        for (fill, len) in [(0, 100_000), (0xa5, (1 << 20) - 8), (0x03, 77)] {
            assert_eq!(format_of([vec![fill; len], sample.clone()].concat()), Ok(format));
        }
    }
}

#[test]
fn a_file_of_a_known_kind_is_not_searched() {
    for (_, sample) in samples() {
        let tar = [&b"trace.bin"[..], &[0; 248], b"ustar", &[0; 250], &sample].concat();
        assert!(format_of(tar).unwrap_err().contains("tar archive"));
        assert!(format_of([&b"\x7fELF"[..], &[0; 100], &sample].concat()).unwrap_err().contains("ELF"));
    }
}

#[test]
fn no_ordinary_file_is_claimed() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut files: Vec<Vec<u8>> = [
        &b"; Settings\n; for SEGGER SystemView\n[view]\nzoom=2\n"[..],
        b":10 is the time\n",
        b"PSF\0 is how this line starts",
        b"PSF\x01\0\0\0\0",
        b"\0PSF\x01\x01\0\0",
        b"\0\0\0\0\0\0\0\0\0\0\n",
        include_bytes!("dumps.rs"),
    ]
    .map(Vec::from)
    .into();
    files.push((0..=255).cycle().take(4096).collect());
    for zeros in [10, 11, 64].repeat(100) {
        // Small numbers among runs of zeros, as in a program's tables.
        let piece = |_| [vec![0; zeros], (0..rng.usize(..40)).map(|_| rng.u8(..32)).collect()].concat();
        files.push((0..20).flat_map(piece).collect());
    }
    let recorded = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recorded");
    let others =
        walkdir::WalkDir::new(recorded).into_iter().map(Result::unwrap).filter(|it| it.path().is_file());
    files.extend(others.map(|file| std::fs::read(file.path()).unwrap()));
    for file in files {
        for (format, search) in SEARCHES {
            let is_found = search(&Input::memory(file.clone()), &Progress::default()).unwrap();
            assert!(
                !(format.sniff)(&file) && !is_found,
                "{}: {:?}",
                format.name,
                &file[..file.len().min(40)]
            );
        }
    }
}
