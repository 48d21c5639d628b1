//! Hands one of the tests' fuzzers to libFuzzer. `run.py` builds the tests with this, and starts them.
#![allow(unsafe_code, reason = "libFuzzer's interface is C")]

use std::cell::Cell;
use std::ffi::{CString, c_char, c_int};
use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::{env, fs, process, ptr, slice};

type Parse<'a> = &'a mut dyn FnMut(&[u8]);

unsafe extern "C" {
    fn LLVMFuzzerRunDriver(
        count: *mut c_int,
        arguments: *mut *mut *const c_char,
        try_input: extern "C" fn(*const u8, usize) -> c_int,
    ) -> c_int;
    // The linker defines these. Each edge has a counter, and two words: its address and its flags.
    static __executable_start: u8;
    static mut __start___sancov_cntrs: u8;
    static __stop___sancov_cntrs: u8;
    static __start___sancov_pcs: [usize; 2];
}

thread_local!(static TRY_INPUT: Cell<*mut ()> = const { Cell::new(ptr::null_mut()) });
/// The place and the message of the latest panic.
static PANIC: Mutex<Option<(String, String)>> = Mutex::new(None);

/// Returns only if `FUZZ_FOLDER` is not set. With `FUZZ_OPTIONS` it fuzzes, and without it measures.
pub(super) fn run<S: AsRef<[u8]>>(samples: &[S], words: &[&str], parse: Parse<'_>) {
    let Some(folder) = env::var_os("FUZZ_FOLDER").map(PathBuf::from) else { return };
    env::set_current_dir(&folder).unwrap();
    ["seeds", "corpus", "faults"].into_iter().try_for_each(fs::create_dir_all).unwrap();
    for (number, sample) in samples.iter().enumerate() {
        fs::write(format!("seeds/{number}"), sample).unwrap();
    }
    let escaped = |word: &&str| word.bytes().map(|byte| format!("\\x{byte:02x}")).collect::<String>();
    let words: String = words.iter().chain([&"\0"]).map(|word| format!("\"{}\"\n", escaped(word))).collect();
    fs::write("words", words).unwrap();

    // A hop to another thread costs more than a small input does.
    _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
    std::panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        *PANIC.lock().unwrap() = Some((place, panic.to_string()));
    }));
    let mut try_input = |input: &[u8]| {
        if catch_unwind(AssertUnwindSafe(|| parse(input))).is_err() {
            keep_panic(input);
        }
    };
    match env::var("FUZZ_OPTIONS") {
        Ok(options) => fuzz(&options, &mut try_input),
        Err(_) => measure(&mut try_input),
    }
    process::exit(0);
}

/// Keeps one input for each place that panics, and goes on, so that one fault hides no other.
fn keep_panic(input: &[u8]) {
    let (place, message) = PANIC.lock().unwrap().take().unwrap_or_default();
    let file = Path::new("faults").join(place.replace(['/', '.', ':'], "-"));
    if !file.exists() {
        fs::write(&file, input).and_then(|()| fs::write(file.with_extension("txt"), message)).unwrap();
    }
}

fn fuzz(options: &str, mut try_input: Parse<'_>) {
    extern "C" fn callback(bytes: *const u8, len: usize) -> c_int {
        // SAFETY: libFuzzer gives `len` bytes, on the thread of `fuzz` and while that runs.
        unsafe { (*TRY_INPUT.get().cast::<Parse<'_>>())(slice::from_raw_parts(bytes, len)) };
        0
    }
    TRY_INPUT.set(ptr::from_mut(&mut try_input).cast());
    let words = format!("fuzzer {options} -dict=words -artifact_prefix=faults/ corpus seeds");
    let words: Vec<CString> = words.split(' ').map(|word| CString::new(word).unwrap()).collect();
    let mut arguments: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    // SAFETY: these are as `main` gets them.
    unsafe { LLVMFuzzerRunDriver(&mut (words.len() as c_int), &mut arguments.as_mut_ptr(), callback) };
}

/// Writes each edge's address to `edges`, with 1 if a seed reaches it, else 2 if the corpus does, else 0.
fn measure(try_input: Parse<'_>) {
    let counters = &raw mut __start___sancov_cntrs;
    let count = (&raw const __stop___sancov_cntrs).addr() - counters.addr();
    let (mut reached_by, mut hits) = (vec![0_u8; count], vec![0_u8; count]);
    for (mark, folder) in [(1, "seeds"), (2, "corpus")] {
        // Counters wrap, so they are read now and then and not only at the end.
        let files: Vec<PathBuf> = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path()).collect();
        for files in files.chunks(100) {
            files.iter().for_each(|file| try_input(&fs::read(file).unwrap()));
            // SAFETY: the section has `count` bytes, and no other thread runs.
            unsafe {
                counters.copy_to(hits.as_mut_ptr(), count);
                counters.write_bytes(0, count);
            }
            let new = reached_by.iter_mut().zip(&hits).filter(|(by, hits)| **by == 0 && **hits > 0);
            new.for_each(|(by, _)| *by = mark);
        }
    }
    // SAFETY: the table has a row for each counter.
    let edges = unsafe { slice::from_raw_parts(&raw const __start___sancov_pcs, count) };
    let mut text = String::new();
    for ([address, _], mark) in edges.iter().zip(reached_by) {
        writeln!(text, "{:#x} {mark}", address.wrapping_sub((&raw const __executable_start).addr())).unwrap();
    }
    fs::write("edges", text).unwrap();
}
