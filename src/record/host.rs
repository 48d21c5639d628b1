//! All that a recording asks of the machine, so that the rest can be tested on any OS.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

use uuid::Uuid;

use super::plan::Plan;

/// ferrisetw enables the kernel's events and the providers' in separate ETW sessions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Session {
    /// Its rundown is what names the processes that were there before the trace.
    Kernel,
    Providers,
}

impl Session {
    /// The names are fixed, so that a session which outlives a killed recording can be found.
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Kernel => "tracewalk-kernel",
            Self::Providers => "tracewalk-providers",
        }
    }

    pub(super) fn file_in(self, folder: &Path) -> PathBuf {
        folder.join(self.name()).with_extension("etl")
    }
}

pub(crate) trait Host {
    /// Starts logging to `file`; after an error, nothing is left running. The error is
    /// `PermissionDenied` for want of a right, and `AlreadyExists` if the session's name is taken.
    fn start(&mut self, session: Session, plan: &Plan, file: &Path) -> io::Result<()>;

    /// Makes the running kernel session log a stack with each event of these classes and opcodes.
    fn enable_stacks(&mut self, events: &[(Uuid, u8)]) -> io::Result<()>;

    fn stop(&mut self, session: Session) -> io::Result<()>;

    fn merge(&mut self, parts: &[PathBuf], merged: &Path) -> io::Result<()>;

    fn launch(&mut self, program: &OsStr, arguments: &[OsString]) -> io::Result<()>;

    /// How the program that was launched last has ended, if it has.
    fn exit_status(&mut self) -> io::Result<Option<ExitStatus>>;

    /// Ends the program that was launched last, and waits for it to go.
    fn end_app(&mut self) -> io::Result<()>;

    /// Waits for Ctrl-C, for at most `limit`, and tells whether it came. One that came while nobody
    /// was waiting counts.
    fn wait_for_interrupt(&mut self, limit: Duration) -> bool;
}

/// Takes over Ctrl-C for the rest of the program's life.
#[cfg(windows)]
pub(crate) fn this_machine() -> io::Result<Box<dyn Host>> {
    Ok(Box::new(super::windows::Windows::new()?))
}

#[cfg(not(windows))]
pub(crate) fn this_machine() -> io::Result<Box<dyn Host>> {
    Err(io::Error::new(
        io::ErrorKind::Unsupported,
        "recording needs Windows. Run `tracewalk profile > launch.wprp` here; then on Windows, elevated, \
         `wpr -start launch.wprp!Launch -filemode`, start the app, and `wpr -stop launch.etl -skipPdbGen`. \
         Traces from LTTng, Perfetto, Chrome or `node --trace-events-enabled` open as they are",
    ))
}
