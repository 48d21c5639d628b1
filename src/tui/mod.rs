//! The explorer.
//!
//! Input changes state (`App::handle`), `App::update` brings data and scrolling in line with it, and
//! `App::frame` draws from that state alone. Anything slow is a job. This file is the loop around
//! them: it sleeps until there is input or news from a job.

mod actions;
mod app;
mod bindings;
mod canvas;
mod chart;
mod command_line;
mod cursor;
mod file_watch;
mod grouping;
mod hatching;
mod jobs;
mod keymap;
mod layout;
mod names;
mod overlays;
mod painter;
mod pane;
mod panes;
mod payload_digest;
mod payload_fields;
mod settings;
mod shell;
mod side_by_side;
mod slot;
mod state;
mod states;
mod store;
mod tab;
mod terminal;
#[cfg(test)]
mod tests;
mod theme;
mod viewport;

use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use crossterm::event::Event;

use self::app::{App, Effect};
use self::jobs::Jobs;
pub(crate) use self::keymap::Keymap;
use self::painter::Painter;
pub(crate) use self::settings::Settings;
pub(crate) use self::slot::TraceInput;
pub(crate) use self::store::Store;
use self::terminal::Terminal;
pub(crate) use self::terminal::restore_and;
pub(crate) use self::theme::{ColorDepth, Theme};
use crate::support::files;

/// A frame waits this long for jobs, so that a quick one never shows as "working".
const GRACE: Duration = Duration::from_millis(3);
/// How often progress is redrawn while a job runs.
const TICK: Duration = Duration::from_millis(100);

enum Message {
    Input(io::Result<Event>),
    JobHasNews,
    #[cfg(unix)]
    Stop,
    #[cfg(unix)]
    Continue,
}

/// Runs until the user quits. Fails if none of `inputs` could be opened.
pub(crate) fn run(settings: Settings, inputs: Vec<TraceInput>) -> anyhow::Result<()> {
    let (sender, messages) = mpsc::channel();
    let (waker, mouse) = (sender.clone(), settings.mouse);
    let mut app = App::new(settings, inputs, Jobs::new(move || drop(waker.send(Message::JobHasNews))));
    let terminal = Terminal::take(mouse)?;
    listen(sender)?;
    let (columns, rows) = crossterm::terminal::size()?;
    app.handle(Event::Resize(columns, rows));
    let outcome = serve(&mut app, &terminal, &messages);
    // The process is about to end, which frees large traces much faster than dropping them would.
    std::mem::forget(app);
    files::discard_unfinished(|| {});
    outcome
}

fn listen(sender: Sender<Message>) -> io::Result<()> {
    #[cfg(unix)]
    {
        use signal_hook::consts::{SIGCONT, SIGTSTP};
        let (mut signals, sender) =
            (signal_hook::iterator::Signals::new([SIGTSTP, SIGCONT])?, sender.clone());
        let message = |signal| if signal == SIGTSTP { Message::Stop } else { Message::Continue };
        std::thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(message(signal))));
    }
    #[cfg(unix)]
    {
        let sender = sender.clone();
        terminal::when_gone(move |error| drop(sender.send(Message::Input(Err(error)))));
    }
    std::thread::spawn(move || while sender.send(Message::Input(crossterm::event::read())).is_ok() {});
    Ok(())
}

fn serve(app: &mut App, terminal: &Terminal, messages: &Receiver<Message>) -> anyhow::Result<()> {
    let (mut painter, mut bytes) = (Painter::default(), Vec::new());
    let mut draw_by = Instant::now() + GRACE;
    loop {
        app.update();
        for effect in app.take_effects() {
            match effect {
                Effect::Quit => return Ok(()),
                Effect::Fail(error) => return Err(error),
                Effect::Send(sequence) => bytes.extend(sequence.as_bytes()),
                Effect::Redraw => painter.forget(),
                Effect::Suspend => terminal.suspend().map(|()| painter.forget())?,
            }
        }
        let grace = draw_by.checked_duration_since(Instant::now());
        let soon = grace
            .and_then(|grace| messages.recv_timeout(if app.is_busy() { grace } else { Duration::ZERO }).ok());
        let message = match soon {
            Some(message) => message,
            None => {
                painter.paint(app.frame(), &mut bytes)?;
                let mut out = io::stdout().lock();
                out.write_all(&bytes).and_then(|()| out.flush())?;
                drop(out);
                bytes.clear();
                let next = if app.is_busy() {
                    messages.recv_timeout(TICK)
                } else {
                    messages.recv().map_err(RecvTimeoutError::from)
                };
                draw_by = Instant::now() + GRACE;
                next.unwrap_or(Message::JobHasNews)
            }
        };
        for message in [message].into_iter().chain(messages.try_iter()) {
            match message {
                Message::Input(event) => app.handle(event?),
                Message::JobHasNews => {}
                #[cfg(unix)]
                Message::Stop => terminal.suspend().map(|()| painter.forget())?,
                #[cfg(unix)]
                Message::Continue => {
                    terminal.resume()?;
                    let (columns, rows) = crossterm::terminal::size()?;
                    app.handle(Event::Resize(columns, rows));
                }
            }
        }
    }
}
