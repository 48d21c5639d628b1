//! The `Host` of a real Windows machine, over ferrisetw 1.2. It is type-checked and linted, but has
//! not been run on Windows.

use std::ffi::{OsStr, OsString};
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use ferrisetw::native::EvntraceNativeError;
use ferrisetw::provider::Provider;
use ferrisetw::provider::kernel_providers::{self as kernel, KernelProvider};
use ferrisetw::trace::{
    DumpFileLoggingMode, DumpFileParams, LoggingMode, RealTimeTraceTrait, TraceBuilder, TraceError,
    TraceProperties, stop_trace_by_name,
};
use ferrisetw::{GUID, KernelTrace, UserTrace};
use uuid::Uuid;

use super::host::{Host, Session};
use super::known::KernelEvents;
use super::plan::{self, Plan, ProviderIdentity};
use super::win32;

/// ferrisetw cuts a longer path silently.
const MAX_PATH_UNITS: usize = 200;
/// Gives a child a console of its own, out of the reach of Ctrl-C.
const CREATE_NO_WINDOW: u32 = 0x0800_0000;
const ERROR_PRIVILEGE_NOT_HELD: i32 = 1314;

pub(super) struct Windows {
    kernel: Option<KernelTrace>,
    providers: Option<UserTrace>,
    app: Option<Child>,
    interrupts: Receiver<()>,
}

impl Windows {
    pub(super) fn new() -> io::Result<Self> {
        let (sender, interrupts) = mpsc::channel();
        // Sending fails only once the recording is over.
        ctrlc::set_handler(move || sender.send(()).unwrap_or_default()).map_err(io::Error::other)?;
        Ok(Self { kernel: None, providers: None, app: None, interrupts })
    }
}

impl Host for Windows {
    fn start(&mut self, session: Session, plan: &Plan, file: &Path) -> io::Result<()> {
        if file.as_os_str().encode_wide().count() > MAX_PATH_UNITS {
            let problem = format!("{} is over the limit of {MAX_PATH_UNITS} characters", file.display());
            return Err(io::Error::other(format!("{problem}; set TMP to a shorter folder")));
        }
        match session {
            Session::Kernel => {
                if plan.kernel.contains(&KernelEvents::Samples) {
                    let refused = |error| io::Error::new(io::ErrorKind::PermissionDenied, error);
                    win32::enable_sampling_privilege().map_err(refused)?;
                }
                let groups = plan.kernel.iter().flat_map(|&events| kernel_providers(events));
                let providers = groups.map(|group| Provider::kernel(group).build());
                self.kernel =
                    Some(start(providers.fold(KernelTrace::new(), TraceBuilder::enable), session, file)?);
            }
            Session::Providers => {
                let builder = plan.providers().map(provider).fold(UserTrace::new(), TraceBuilder::enable);
                self.providers = Some(start(builder, session, file)?);
            }
        }
        Ok(())
    }

    fn enable_stacks(&mut self, events: &[(Uuid, u8)]) -> io::Result<()> {
        win32::enable_stacks(Session::Kernel.name(), events)
    }

    fn stop(&mut self, session: Session) -> io::Result<()> {
        let stopped = match session {
            Session::Kernel => self.kernel.take().map(KernelTrace::stop),
            Session::Providers => self.providers.take().map(UserTrace::stop),
        };
        // `stop`, like a drop, gives up before it stops the session if it cannot close its own reader.
        stopped.unwrap_or(Ok(())).or_else(|_| stop_trace_by_name(session.name())).map_err(io_error)
    }

    fn merge(&mut self, parts: &[PathBuf], merged: &Path) -> io::Result<()> {
        let mut wpr = Command::new("wpr");
        // Making PDBs for .NET images fails the whole merge in Windows 10's own WPR.
        wpr.arg("-merge").args(parts).arg(merged).arg("-skipPdbGen");
        let output = wpr.creation_flags(CREATE_NO_WINDOW).output()?;
        if output.status.success() && merged.is_file() {
            return Ok(());
        }
        let said = String::from_utf8_lossy(&[output.stdout, output.stderr].join(&b' ')).into_owned();
        let said = said.split_whitespace().collect::<Vec<_>>().join(" ");
        Err(io::Error::other(format!("{}: {said}", output.status)))
    }

    fn launch(&mut self, program: &OsStr, arguments: &[OsString]) -> io::Result<()> {
        // Standard output is for the table of files.
        let mut command = Command::new(program);
        self.app = Some(command.args(arguments).stdout(io::stderr()).spawn()?);
        Ok(())
    }

    fn exit_status(&mut self) -> io::Result<Option<ExitStatus>> {
        self.app.as_mut().map_or(Ok(None), Child::try_wait)
    }

    fn end_app(&mut self) -> io::Result<()> {
        self.app.take().map_or(Ok(()), |mut app| app.kill().and_then(|()| app.wait()).map(drop))
    }

    fn wait_for_interrupt(&mut self, limit: Duration) -> bool {
        self.interrupts.recv_timeout(limit).is_ok()
    }
}

fn start<T: RealTimeTraceTrait>(builder: TraceBuilder<T>, session: Session, file: &Path) -> io::Result<T> {
    let properties = TraceProperties {
        // In kilobytes.
        buffer_size: 256,
        min_buffer: 128,
        max_buffer: 1024,
        // Each flush writes a whole buffer per processor, however little is in it.
        flush_timer: Duration::from_secs(60),
        log_file_mode: LoggingMode::EVENT_TRACE_REAL_TIME_MODE,
    };
    let dump = DumpFileParams {
        file_path: file.to_owned(),
        file_logging_mode: DumpFileLoggingMode::EVENT_TRACE_FILE_MODE_SEQUENTIAL,
        max_size: None,
    };
    let builder = builder.named(session.name().to_owned()).set_trace_properties(properties);
    // Windows writes the file by itself. But ferrisetw always opens the session for live reading
    // too, and live events that nobody reads pile up until some are lost.
    builder.set_etl_dump_file(dump).start_and_process().map_err(io_error).inspect_err(|error| {
        // ferrisetw leaves the session running if a step after `StartTrace` fails.
        if error.kind() != io::ErrorKind::AlreadyExists {
            stop_trace_by_name(session.name()).unwrap_or_default();
        }
    })
}

fn provider(provider: &plan::Provider) -> Provider {
    let by_guid = |guid: u128| Provider::by_guid(GUID::from_u128(guid));
    let by_hash = |name: &str| by_guid(tracelogging::Guid::from_name(name).to_u128());
    let builder = match &provider.address {
        ProviderIdentity::Guid(guid) => by_guid(guid.as_u128()),
        ProviderIdentity::Registered(name) => Provider::by_name(name).unwrap_or_else(|_| by_hash(name)),
        ProviderIdentity::Hashed(name) => by_hash(name),
    };
    let detail = provider.detail();
    // To ETW, no keywords means all of them.
    builder.level(detail.level).any(detail.keywords.unwrap_or(0)).build()
}

fn kernel_providers(events: KernelEvents) -> Vec<&'static KernelProvider> {
    match events {
        KernelEvents::ProcessesAndThreads => vec![&kernel::PROCESS_PROVIDER, &kernel::THREAD_PROVIDER],
        KernelEvents::Images => vec![&kernel::IMAGE_LOAD_PROVIDER],
        KernelEvents::ContextSwitches => vec![&kernel::CONTEXT_SWITCH_PROVIDER],
        KernelEvents::ReadyThreads => vec![&kernel::THREAD_DISPATCHER_PROVIDER],
        KernelEvents::Samples => vec![&kernel::PROFILE_PROVIDER],
        KernelEvents::DiskIo => vec![&kernel::DISK_IO_PROVIDER, &kernel::DISK_FILE_IO_PROVIDER],
        KernelEvents::FileIo => vec![&kernel::FILE_IO_PROVIDER, &kernel::FILE_INIT_IO_PROVIDER],
        KernelEvents::HardFaults => vec![&kernel::MEMORY_HARD_FAULT_PROVIDER],
        KernelEvents::Network => vec![&kernel::TCP_IP_PROVIDER],
        KernelEvents::Registry => vec![&kernel::REGISTRY_PROVIDER],
    }
}

fn io_error(error: TraceError) -> io::Error {
    match error {
        TraceError::EtwNativeError(EvntraceNativeError::AlreadyExist) => io::ErrorKind::AlreadyExists.into(),
        TraceError::EtwNativeError(EvntraceNativeError::IoError(error)) => match win32_code(&error) {
            Some(ERROR_PRIVILEGE_NOT_HELD) => io::ErrorKind::PermissionDenied.into(),
            Some(code) => io::Error::from_raw_os_error(code),
            None => error,
        },
        other => io::Error::other(format!("{other:?}")),
    }
}

/// ferrisetw wraps most Win32 codes in an HRESULT, of which `io::Error` knows no kind.
fn win32_code(error: &io::Error) -> Option<i32> {
    let code = error.raw_os_error()?;
    Some(if code.cast_unsigned() >> 16 == 0x8007 { code & 0xffff } else { code })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_right_is_told_from_other_errors() {
        let kind = |hresult: u32| {
            let error = io::Error::from_raw_os_error(hresult.cast_signed());
            io_error(EvntraceNativeError::IoError(error).into()).kind()
        };
        assert_eq!([kind(0x8007_0005), kind(0x8007_0522)], [io::ErrorKind::PermissionDenied; 2]);
        assert_eq!(kind(0x8007_0003), io::ErrorKind::NotFound);
    }
}
