//! The explorer in a real pseudo-terminal.
#![cfg(unix)]
#![allow(clippy::unwrap_used, reason = "helpers of tests")]

mod support;

use std::io::{Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use support::{PROGRAM, Sandbox};

/// Only a hang takes this long.
const PATIENCE: Duration = Duration::from_secs(120);
const QUERY: &str = "ProviderName Contains XAML And Level Equals Informational";

struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    master: Box<dyn MasterPty + Send>,
    keys: Box<dyn Write + Send>,
    output: Receiver<Vec<u8>>,
    emulator: vt100::Parser,
    modes_before: String,
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, ..PtySize::default() }
}

impl Terminal {
    fn start(sandbox: &Sandbox, arguments: &str, size: (u16, u16)) -> Self {
        Self::start_program(sandbox, PROGRAM, arguments, size)
    }

    fn start_program(sandbox: &Sandbox, program: &str, arguments: &str, (columns, rows): (u16, u16)) -> Self {
        let pair = native_pty_system().openpty(size(columns, rows)).unwrap();
        let modes_before = format!("{:?}", pair.master.get_termios().unwrap().local_flags);
        let mut command = CommandBuilder::new(program);
        command.args(shlex::split(arguments).unwrap());
        command.cwd(sandbox.folder());
        sandbox.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        let (mut reader, (sender, output)) = (pair.master.try_clone_reader().unwrap(), mpsc::channel());
        std::thread::spawn(move || {
            let mut bytes = [0; 1 << 16];
            while let Ok(count @ 1..) = reader.read(&mut bytes) {
                sender.send(bytes[..count].to_vec()).unwrap_or_default();
            }
        });
        let emulator = vt100::Parser::new(rows.try_into().unwrap(), columns.try_into().unwrap(), 0);
        let (child, keys) = (pair.slave.spawn_command(command).unwrap(), pair.master.take_writer().unwrap());
        Self { child, master: pair.master, keys, output, emulator, modes_before }
    }

    fn send(&mut self, keys: &str) -> &mut Self {
        self.keys.write_all(keys.as_bytes()).unwrap();
        self
    }

    #[track_caller]
    fn wait_until(&mut self, holds: impl Fn(&vt100::Screen) -> bool) -> &mut Self {
        while !holds(self.emulator.screen()) {
            let bytes = self.output.recv_timeout(PATIENCE);
            assert!(bytes.is_ok(), "waited in vain on\n{}", self.emulator.screen().contents());
            self.emulator.process(&bytes.unwrap());
        }
        self
    }

    #[track_caller]
    fn shows(&mut self, text: &str) -> &mut Self {
        self.wait_until(|screen| screen.contents().contains(text))
    }

    fn signal(&mut self, name: &str) -> &mut Self {
        let pid = self.child.process_id().unwrap().to_string();
        assert!(
            std::process::Command::new("sh")
                .args(["-c", "kill -s $0 $1", name, &pid])
                .status()
                .unwrap()
                .success()
        );
        self
    }

    #[track_caller]
    fn is_restored(&mut self) -> &mut Self {
        self.wait_until(|screen| !screen.alternate_screen() && !screen.hide_cursor());
        assert_eq!(self.emulator.screen().mouse_protocol_mode(), vt100::MouseProtocolMode::None);
        assert!(!self.emulator.screen().bracketed_paste());
        self
    }

    #[track_caller]
    fn ends_restored(&mut self) -> portable_pty::ExitStatus {
        let status = self.is_restored().child.wait().unwrap();
        // On some systems the modes can't be read once the other end has closed.
        let modes = self.master.get_termios().map(|modes| format!("{:?}", modes.local_flags));
        assert!(modes.is_none_or(|modes| modes == self.modes_before));
        status
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if matches!(self.child.try_wait(), Ok(None)) {
            self.signal("KILL");
        }
    }
}

#[test]
fn from_the_picker_to_an_event_s_detail_with_a_query() {
    let sandbox = Sandbox::new();
    let count = sandbox.ok(&format!("events demo.etl -q '{QUERY}' --count"));
    for size in [(80, 24), (160, 48)] {
        let mut terminal = Terminal::start(&sandbox, "demo.etl", size);
        terminal.shows("Sketchpad.exe (5204)").shows("Native Bring-up");
        terminal.send("pdwm\r").shows("dwm.exe (").shows("longest top-level slices");
        terminal.send("psketch\r").shows("Native Bring-up");
        terminal.send(&format!("/{QUERY}\r")).shows(&format!("Events {} of", count.trim()));
        terminal.send("\r").shows("Providers in XAML").send("\r").shows("[x] Frame");
        terminal.send("\r\r").shows("› XAML › Microsoft-").shows("4 (Informational)");
        assert!(terminal.send("q").ends_restored().success());
    }
}

#[test]
fn a_copied_command_prints_what_the_pane_listed() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "demo.etl -q 'Opcode = 1'", (160, 48));
    terminal.send("\r\rj\rY").shows("copied");
    let command = String::from_utf8(sandbox.read("home/copied.txt")).unwrap();
    let count = sandbox.ok(&format!("{} --count", command.strip_prefix("tracewalk ").unwrap()));
    assert_ne!(count, "0\n");
    terminal.shows(&format!("Events {} of", count.trim()));
}

#[test]
fn two_traces_side_by_side_survive_a_resize() {
    let sandbox = Sandbox::new();
    sandbox.ok("demo --slow -o slow.etl");
    let mut terminal = Terminal::start(&sandbox, "demo.etl slow.etl", (160, 48));
    terminal.send("v").shows("Why XAML changed");
    terminal.emulator = vt100::Parser::new(24.try_into().unwrap(), 80.try_into().unwrap(), 0);
    terminal.master.resize(size(80, 24)).unwrap();
    terminal
        .wait_until(|screen| screen.contents().lines().nth(23).is_some_and(|line| line.contains("q quit")))
        .shows("ParseXaml");
}

#[test]
fn every_way_out_restores_the_terminal() {
    let sandbox = Sandbox::new();
    assert!(
        Terminal::start(&sandbox, "--demo", (80, 24))
            .shows("synthetic")
            .send("/abc\x03")
            .ends_restored()
            .success()
    );
    for signal in ["TERM", "HUP", "INT"] {
        assert!(
            Terminal::start(&sandbox, "--demo", (80, 24))
                .shows("XAML")
                .signal(signal)
                .ends_restored()
                .signal()
                .is_some()
        );
    }
}

#[test]
fn the_explorer_ends_when_its_terminal_goes_with_no_hangup_signal() {
    let (sandbox, pair) = (Sandbox::new(), native_pty_system().openpty(size(80, 24)).unwrap());
    let mut command = CommandBuilder::new(PROGRAM);
    command.arg("--demo");
    command.set_controlling_tty(false);
    sandbox.environment().into_iter().for_each(|(name, value)| command.env(name, value));
    let mut child = pair.slave.spawn_command(command).unwrap();
    let (mut reader, mut screen) = (pair.master.try_clone_reader().unwrap(), Vec::new());
    while !String::from_utf8_lossy(&screen).contains("Bring-up") {
        let mut bytes = [0; 1 << 16];
        let count = reader.read(&mut bytes).unwrap();
        screen.extend(&bytes[..count]);
    }
    // Once it is idle, it has no write to fail.
    std::thread::sleep(Duration::from_secs(1));
    drop((reader, pair));
    let (mut killer, (ended, status)) = (child.clone_killer(), mpsc::channel());
    std::thread::spawn(move || ended.send(child.wait().unwrap()));
    let status = status.recv_timeout(PATIENCE).inspect_err(|_| killer.kill().unwrap()).unwrap();
    assert_eq!((status.exit_code(), status.signal()), (1, None));
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_memory_restores_the_terminal_and_says_so() {
    let sandbox = Sandbox::new();
    sandbox.write("large.json", format!(r#"[{{"ph":"i","ts":1,"name":"{}"}}]"#, "n".repeat(100_000_000)));
    let script = "ulimit -v 200000; RAYON_NUM_THREADS=1 exec $0 large.json";
    let mut terminal =
        Terminal::start_program(&sandbox, "sh", &format!("-c '{script}' {PROGRAM}"), (120, 24));
    terminal.wait_until(|screen| {
        !screen.alternate_screen() && screen.contents().contains("error: out of memory")
    });
    assert_eq!(terminal.ends_restored().exit_code(), 1);
}

#[test]
fn ctrl_z_gives_the_terminal_back_until_the_shell_continues() {
    let sandbox = Sandbox::new();
    let mut terminal = Terminal::start(&sandbox, "--demo", (80, 24));
    terminal.shows("XAML").send("\x1a").is_restored();
    // The process stops a moment after it has restored the terminal.
    while terminal
        .signal("CONT")
        .output
        .recv_timeout(Duration::from_millis(200))
        .map(|bytes| terminal.emulator.process(&bytes))
        .is_err()
    {}
    terminal.shows("Native Bring-up").send("\r").shows("Providers in XAML");
}

#[test]
fn a_trace_that_cannot_be_opened_is_an_error_on_the_ordinary_screen() {
    let sandbox = Sandbox::new();
    for (arguments, message) in
        [("missing.etl", "error: missing.etl"), ("demo.etl --process sketchpda", "nearest: Sketchpad.exe")]
    {
        let mut terminal = Terminal::start(&sandbox, arguments, (120, 24));
        terminal.wait_until(|screen| !screen.alternate_screen() && screen.contents().contains(message));
        assert_eq!(terminal.ends_restored().exit_code(), 1);
    }
}
