//! Takes the terminal over, and gives it back as it was on every way out: return, panic, signal
//! or a failed allocation.

use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use crossterm::event::{
    DisableBracketedPaste, DisableMouseCapture, EnableBracketedPaste, EnableMouseCapture,
};
use crossterm::terminal::{
    self, DisableLineWrap, EnableLineWrap, EnterAlternateScreen, LeaveAlternateScreen,
};
use crossterm::{cursor, execute, queue, style};

static TAKEN: AtomicBool = AtomicBool::new(false);

/// Clicks and drags only: reports of every move would keep an idle program busy. On Windows crossterm
/// sets the console's mode and writes no escapes, so it would never undo this one.
const NO_BARE_MOTION: &str = if cfg!(windows) { "" } else { "\x1b[?1003l\x1b[?1002h" };

pub(super) struct Terminal {
    mouse: bool,
}

impl Terminal {
    pub(super) fn take(mouse: bool) -> io::Result<Self> {
        let report = std::panic::take_hook();
        std::panic::set_hook(Box::new(move |panic| {
            restore_and(|| {
                report(panic);
                std::process::exit(101);
            });
        }));
        let taken = Self { mouse };
        taken.resume()?;
        Ok(taken)
    }

    pub(super) fn resume(&self) -> io::Result<()> {
        // A shell may have changed the modes while we were stopped.
        terminal::disable_raw_mode()?;
        terminal::enable_raw_mode()?;
        TAKEN.store(true, Ordering::SeqCst);
        let mut out = io::stdout();
        queue!(out, EnterAlternateScreen, DisableLineWrap, cursor::Hide)?;
        // Old Windows consoles have no bracketed paste; a paste then comes as keys.
        let _ = queue!(out, EnableBracketedPaste);
        if self.mouse {
            queue!(out, EnableMouseCapture, style::Print(NO_BARE_MOTION))?;
        }
        out.flush()
    }

    /// Stops the process as Ctrl-Z would, and returns when the shell continues it.
    pub(super) fn suspend(&self) -> io::Result<()> {
        #[cfg(unix)]
        {
            restore();
            signal_hook::low_level::emulate_default_handler(signal_hook::consts::SIGTSTP)?;
        }
        self.resume()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        restore();
    }
}

/// Calls `tell` if the terminal goes away. No SIGHUP comes unless it is the controlling terminal, and
/// crossterm's `read` then tries again for ever. macOS cannot `poll` a terminal, so this asks by the clock.
#[cfg(unix)]
pub(super) fn when_gone(tell: impl FnOnce(io::Error) + Send + 'static) {
    use std::io::IsTerminal;
    const INTERVAL: std::time::Duration = std::time::Duration::from_millis(500);
    let keys_come_on_stdin = io::stdin().is_terminal();
    std::thread::spawn(move || {
        while io::stdout().is_terminal() && (!keys_come_on_stdin || io::stdin().is_terminal()) {
            std::thread::sleep(INTERVAL);
        }
        tell(io::Error::other("the terminal has gone"));
    });
}

/// Restores the terminal, and lets no thread draw on it again before `exit` ends the program.
pub(crate) fn restore_and(exit: impl FnOnce()) {
    // Only the explorer's own writes are sure to end; a pipe may never be read.
    let _screen = TAKEN.load(Ordering::SeqCst).then(|| io::stdout().lock());
    restore();
    exit();
}

/// Does nothing unless the explorer has the terminal. A terminal that has gone needs no restoring,
/// so errors are passed over.
fn restore() {
    if TAKEN.swap(false, Ordering::SeqCst) {
        let mut out = io::stdout();
        let _ = execute!(out, DisableMouseCapture);
        let _ = execute!(out, DisableBracketedPaste);
        let _ = execute!(out, style::ResetColor, EnableLineWrap, LeaveAlternateScreen, cursor::Show);
        let _ = terminal::disable_raw_mode();
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;

    use portable_pty::{CommandBuilder, PtySize, native_pty_system};

    use super::*;

    /// Runs itself again in a pseudo-terminal, to panic there.
    #[test]
    fn a_panic_in_any_thread_restores_the_terminal_before_it_is_reported() {
        if std::env::var_os("PANIC_IN_A_TERMINAL").is_some() {
            let _terminal = Terminal::take(true).unwrap();
            std::thread::spawn(|| panic!("a job failed")).join().unwrap();
        }
        let pair = native_pty_system().openpty(PtySize::default()).unwrap();
        let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
        command.args(["a_panic_in_any_thread", "--nocapture"]);
        command.env("PANIC_IN_A_TERMINAL", "1");
        let mut child = pair.slave.spawn_command(command).unwrap();
        drop(pair.slave);
        let mut output = String::new();
        pair.master.try_clone_reader().unwrap().read_to_string(&mut output).unwrap();
        let [entered, left, reported] =
            ["\x1b[?1049h", "\x1b[?1049l", "a job failed\r\n"].map(|it| output.find(it).unwrap());
        assert!(entered < left && left < reported, "{output:?}");
        assert_eq!(child.wait().unwrap().exit_code(), 101);
    }
}
