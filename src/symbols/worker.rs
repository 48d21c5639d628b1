//! Reads PDBs and demangles names in a child process, which is this program again.
//!
//! The crates that do both trust their input. A panic could be caught in this process, but a stack
//! overflow, an endless loop or an absurd allocation could not. Here each costs one request. The
//! request is JSON on the child's standard input, and the reply is a line of JSON on its output.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::demangle::demangle;
use super::id::Key;
use super::location::Location;
use super::pdb::{self, Functions, MAX_PDB_BYTES, Refusal};
use crate::support::{memory, units};

/// The first argument that makes the program a worker.
pub(crate) const ARGUMENT: &str = "--symbol-worker";
/// The worker's exit status.
const OUT_OF_MEMORY: i32 = 12;
const BASE_MEMORY: u64 = 256_000_000;
const MEMORY_PER_BYTE: u64 = 4;
const BASE_TIME: Duration = Duration::from_secs(20);
/// Slow enough for a network share.
const BYTES_PER_SECOND: u64 = 1_000_000;
/// What one address or name adds to the size of a request's work.
const BYTES_PER_ITEM: u64 = 1_000;

#[derive(Serialize, Deserialize)]
enum Request {
    LookUp { location: Location, key: Key, offsets: Vec<u32> },
    Demangle(Vec<String>),
}

type Reply = Result<Vec<Functions>, Refusal>;

impl Request {
    fn items(&self) -> usize {
        match self {
            Self::LookUp { offsets, .. } => offsets.len(),
            Self::Demangle(names) => names.len(),
        }
    }

    /// The limits on time and memory grow with this.
    fn bytes(&self) -> u64 {
        let file = if let Self::LookUp { location, .. } = self { location.bytes } else { 0 };
        file + self.items() as u64 * BYTES_PER_ITEM
    }

    fn memory_limit(&self) -> u64 {
        BASE_MEMORY + MEMORY_PER_BYTE * self.bytes()
    }
}

/// How to start a worker.
#[derive(Clone, Debug)]
pub(crate) struct Worker {
    pub(super) program: PathBuf,
    pub(super) arguments: Vec<OsString>,
    pub(super) base_time: Duration,
}

impl Worker {
    /// For a program that calls [`serve`] when its first argument is [`ARGUMENT`].
    pub(crate) fn this_program() -> Self {
        let program = std::env::current_exe().unwrap_or_else(|_| "tracewalk".into());
        Self { program, arguments: vec![ARGUMENT.into()], base_time: BASE_TIME }
    }

    pub(super) fn look_up(&self, location: &Location, key: &Key, offsets: &[u32]) -> Reply {
        if location.bytes > MAX_PDB_BYTES {
            return Err(Refusal::TooLarge);
        }
        let (location, key, offsets) = (location.clone(), key.clone(), offsets.to_vec());
        self.ask(&Request::LookUp { location, key, offsets })
    }

    /// Each name's plain form, or no function if it has none.
    pub(super) fn demangle(&self, names: &[&str]) -> Reply {
        self.ask(&Request::Demangle(names.iter().map(|&name| name.to_owned()).collect()))
    }

    fn ask(&self, request: &Request) -> Reply {
        let text = serde_json::to_vec(request).map_err(io::Error::from)?;
        let mut command = Command::new(&self.program);
        command.args(&self.arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        // Nobody reads a backtrace, and making one takes long.
        command.env_remove("RUST_BACKTRACE");
        let not_started = |error| Refusal::Unreadable(format!("{}: {error}", self.program.display()));
        let mut child = command.spawn().map_err(not_started)?;
        let (Some(mut input), Some(mut output)) = (child.stdin.take(), child.stdout.take()) else {
            return Err(not_started(io::ErrorKind::BrokenPipe.into()));
        };
        let limit = self.base_time + Duration::from_secs(request.bytes() / BYTES_PER_SECOND);
        let (finished, said) = mpsc::channel();
        std::thread::spawn(move || {
            let mut said = String::new();
            // A worker that fails here gives no reply, which is reported below.
            let _ =
                input.write_all(&text).and_then(|()| writeln!(input)).and(output.read_to_string(&mut said));
            finished.send(said)
        });
        let said = said.recv_timeout(limit);
        if said.is_err() {
            child.kill()?;
        }
        let status = child.wait()?;
        let said = said.map_err(|_| Refusal::Damaged(format!("it takes over the limit of {limit:?}")))?;
        match said.lines().find_map(|line| serde_json::from_str::<Reply>(line).ok()) {
            Some(reply) => reply,
            None if status.code() == Some(OUT_OF_MEMORY) => Err(Refusal::Damaged(format!(
                "it needs more memory than is free, or than the limit of {}",
                units::bytes(request.memory_limit())
            ))),
            None => Err(Refusal::Damaged(format!("its reader crashed with {status}"))),
        }
    }
}

/// Answers the request on standard input.
pub(crate) fn serve() -> io::Result<()> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let request: Request = serde_json::from_str(&line)?;
    // The input stays open for as long as anybody waits for the reply.
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1);
    });
    memory::on_failure(|_| std::process::exit(OUT_OF_MEMORY));
    memory::cap(request.memory_limit());
    let reply: Reply = match request {
        Request::LookUp { location, key, offsets } => {
            location.open().map_err(Refusal::from).and_then(|file| pdb::look_up(file, &key, &offsets))
        }
        Request::Demangle(names) => {
            Ok(names.iter().map(|name| demangle(name).into_iter().collect()).collect())
        }
    };
    writeln!(io::stdout(), "\n{}", serde_json::to_string(&reply)?)
}
