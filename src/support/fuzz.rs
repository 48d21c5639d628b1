//! A seeded mutation fuzzer. `cargo test` tries a few hundred inputs a parser; `FUZZ_RUNS` asks for
//! more and `FUZZ_SEED` for others. In the build of `fuzz/run.py`, libFuzzer makes the inputs instead.
#![allow(unexpected_cfgs, reason = "fuzz/run.py sets `fuzzing`")]

#[cfg(fuzzing)]
#[path = "../../fuzz/guided.rs"]
mod guided;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use fastrand::Rng;

const DEFAULT_RUNS: u64 = 400;
/// Inputs are a few kilobytes, so only an endless loop takes this long.
const HANG: Duration = Duration::from_secs(60);
const EDGE_NUMBERS: [u64; 12] =
    [0, 1, 0x7f, 0x80, 0xff, 0x7fff, 0xffff, 0x7fff_ffff, 0xffff_ffff, i64::MAX as u64, 1 << 63, u64::MAX];
const EDGE_DIGITS: [&str; 8] = [
    "0",
    "-1",
    "65",
    "4294967296",
    "9223372036854775807",
    "-9223372036854775808",
    "18446744073709551616",
    "1e308",
];

fn setting(name: &str) -> Option<u64> {
    std::env::var(name).ok().map(|value| value.parse().unwrap())
}

pub(crate) fn seed() -> u64 {
    setting("FUZZ_SEED").unwrap_or(1)
}

/// Gives `parse` mutations of `samples`; `words` are the format's own tokens. An input that panics
/// or hangs is saved to the temporary folder.
pub(crate) fn fuzz<S: AsRef<[u8]>>(name: &str, samples: &[S], words: &[&str], mut parse: impl FnMut(&[u8])) {
    #[cfg(fuzzing)]
    guided::run(samples, words, &mut parse);
    let (runs, mut rng) = (setting("FUZZ_RUNS").unwrap_or(DEFAULT_RUNS), Rng::with_seed(seed()));
    let saved = std::env::temp_dir().join(format!("tracewalk-fuzz-{name}"));
    let (started, inputs) = mpsc::channel::<Vec<u8>>();
    let watched = saved.clone();
    let watchdog = std::thread::spawn(move || {
        let mut input = Vec::new();
        loop {
            match inputs.recv_timeout(HANG) {
                Ok(next) => input = next,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => break,
            }
        }
        std::fs::write(&watched, input).unwrap();
        eprintln!("the parser hangs on {}", watched.display());
        std::process::abort();
    });
    for run in 0..runs {
        let mut input = samples[rng.usize(..samples.len())].as_ref().to_vec();
        for _ in 0..1 << rng.u8(..4) {
            let donor = samples[rng.usize(..samples.len())].as_ref();
            mutate(&mut input, donor, words, &mut rng);
        }
        started.send(input.clone()).unwrap();
        if catch_unwind(AssertUnwindSafe(|| parse(&input))).is_err() {
            std::fs::write(&saved, input).unwrap();
            panic!("input {run} panics; it is saved as {}", saved.display());
        }
    }
    drop(started);
    watchdog.join().unwrap();
    println!("{name}: {runs} mutated inputs");
}

fn mutate(input: &mut Vec<u8>, donor: &[u8], words: &[&str], rng: &mut Rng) {
    let at = rng.usize(..=input.len());
    let longest = 1 << rng.u8(..8);
    let part = at..input.len().min(at + rng.usize(1..=longest));
    match rng.u8(..12) {
        0 if rng.u8(..4) == 0 => input.truncate(at),
        0..=2 => input[part].iter_mut().take(1).for_each(|byte| *byte ^= 1 << rng.u8(..8)),
        3 => rng.fill(&mut input[part]),
        4 => input[part].fill(0),
        5 | 6 => {
            let number = EDGE_NUMBERS[rng.usize(..EDGE_NUMBERS.len())].to_le_bytes();
            let width = 1 << rng.u8(..4);
            input[at / width * width..].iter_mut().zip(&number[..width]).for_each(|(old, new)| *old = *new);
        }
        7 => drop(input.drain(part)),
        8 => {
            let from = rng.usize(..=donor.len());
            input.splice(at..at, donor[from..].iter().take(longest).copied());
        }
        9 => {
            let repeated = input[part].repeat(rng.usize(1..40));
            input.splice(at..at, repeated);
        }
        10 if !words.is_empty() => drop(input.splice(at..at, words[rng.usize(..words.len())].bytes())),
        _ => {
            let first = at + input[at..].iter().take_while(|byte| !byte.is_ascii_digit()).count();
            let digits = input[first..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            input.splice(first..first + digits, EDGE_DIGITS[rng.usize(..EDGE_DIGITS.len())].bytes());
        }
    }
}
