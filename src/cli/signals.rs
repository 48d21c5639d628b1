//! Ends the program cleanly when it is told to, or runs out of memory: the terminal restored, and no
//! half-written file left.

use std::io::{self, Write};
use std::sync::Mutex;

use crate::support::files;
use crate::tui;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Hangup {
    Handle,
    /// A handler would undo `nohup`.
    Leave,
}

/// Nothing here allocates.
pub(super) fn exit_out_of_memory(bytes: usize) -> ! {
    // Other threads are likely to fail too, and wait here.
    static FIRST: Mutex<()> = Mutex::new(());
    files::try_discard_unfinished();
    tui::restore_and(|| {
        let _first = FIRST.lock();
        let advice = "free some, raise `ulimit -v`, or open a smaller trace";
        // With standard error closed there is nobody to tell.
        let _ = writeln!(io::stderr(), "error: out of memory: {bytes} more bytes were refused; {advice}");
        std::process::exit(1);
    });
    std::process::abort()
}

#[cfg(unix)]
pub(super) fn clean_up_on_exit(hangup: Hangup) -> io::Result<()> {
    use signal_hook::consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    let wanted = [SIGINT, SIGTERM, SIGQUIT].into_iter().chain((hangup == Hangup::Handle).then_some(SIGHUP));
    let mut signals = signal_hook::iterator::Signals::new(wanted)?;
    std::thread::spawn(move || {
        if let Some(signal) = signals.forever().next() {
            // Dying of the signal itself tells a shell what happened.
            files::discard_unfinished(|| {
                tui::restore_and(|| drop(signal_hook::low_level::emulate_default_handler(signal)))
            });
        }
    });
    Ok(())
}

#[cfg(windows)]
pub(super) fn clean_up_on_exit(_: Hangup) -> io::Result<()> {
    let exit = || files::discard_unfinished(|| tui::restore_and(|| std::process::exit(130)));
    ctrlc::set_handler(exit).map_err(io::Error::other)
}
