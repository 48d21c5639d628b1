//! A page of text to scroll through. `pages` has what there is to read.

use crossterm::event::{Event, MouseEventKind};
use ratatui::layout::Rect;

use super::{Context, Overlay, Reply, Request, floating, key_of};
use crate::support::progress::{Cancelled, Progress};
use crate::support::text::printable;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, Tone, cells, inside, line, split_columns, working, wrap};
use crate::tui::command_line::CommandLine;
use crate::tui::jobs::{AsyncValue, Jobs, Task};

/// Lines of text. Those that are too long wrap under their own indent.
pub(super) type Page = Vec<(Tone, String)>;

pub(super) struct Pager {
    /// The action that opened it, which also closes it.
    action: Action,
    /// The command that prints the same.
    command: Option<CommandLine>,
    title: String,
    page: AsyncValue<(), Page>,
    widest: u16,
    wrapped: Page,
    top: usize,
    area: Rect,
    /// Takes its place when the reader goes on past its end.
    sequel: Option<Box<Pager>>,
}

impl Pager {
    pub(super) fn open(
        action: Action,
        command: Option<CommandLine>,
        title: impl Into<String>,
        widest: u16,
        jobs: &Jobs,
        write: impl FnOnce(&Progress) -> Result<Page, Cancelled> + Send + 'static,
    ) -> Box<Self> {
        let page = AsyncValue::started(jobs, move |task: &Task<_>| write(&task.progress));
        Box::new(Self {
            action,
            command,
            title: title.into(),
            page,
            widest,
            wrapped: Vec::new(),
            top: 0,
            area: Rect::ZERO,
            sequel: None,
        })
    }

    pub(super) fn followed_by(mut self: Box<Self>, sequel: Box<Self>) -> Box<Self> {
        self.sequel = Some(sequel);
        self
    }

    fn height(&self) -> usize {
        inside(self.area).height.into()
    }
}

impl Overlay for Pager {
    fn update(&mut self, cx: &Context<'_>) {
        let body = cx.areas.body;
        let width = body.width.min(self.widest);
        if self.page.poll() || width != self.area.width {
            self.wrapped.clear();
            for (tone, text) in self.page.get().iter().flat_map(|page| page.iter()) {
                let shown = printable(text);
                let (indent, rest) = shown.split_at(shown.len() - shown.trim_start().len());
                let lines = wrap(rest, usize::from(width).saturating_sub(4 + indent.len()));
                self.wrapped.extend(lines.into_iter().map(|line| (*tone, format!("{indent}{line}"))));
            }
        }
        self.area = floating(body, width, cells(self.wrapped.len() + 2).max(3));
        self.top = self.top.min(self.wrapped.len().saturating_sub(self.height()));
    }

    /// Any action but a move closes it, and most then go on to do what they do.
    fn input(&mut self, event: &Event, cx: &Context<'_>) -> Reply {
        let action = match event.as_mouse_event().map(|mouse| mouse.kind) {
            Some(MouseEventKind::ScrollDown) => Some(Action::Down),
            Some(MouseEventKind::ScrollUp) => Some(Action::Up),
            Some(MouseEventKind::Down(_)) => Some(Action::Back),
            _ => key_of(event).and_then(|key| cx.keys.action(key)),
        };
        let goes_on = matches!(action, Some(Action::Down | Action::PageDown | Action::Toggle | Action::Last));
        let is_at_end = self.top + self.height() >= self.wrapped.len();
        if let Some(sequel) = self.sequel.take_if(|_| goes_on && is_at_end) {
            *self = *sequel;
            return Reply::Stay;
        }
        self.top = match action {
            Some(Action::Down) => self.top + 1,
            Some(Action::Up) => self.top.saturating_sub(1),
            Some(Action::PageDown | Action::Toggle) => self.top + self.height(),
            Some(Action::PageUp) => self.top.saturating_sub(self.height()),
            Some(Action::First) => 0,
            Some(Action::Last) => self.wrapped.len(),
            None | Some(Action::Left | Action::Right) => self.top,
            Some(Action::Back | Action::Drill | Action::Quit | Action::Help) => return Reply::Close,
            Some(action) if action == self.action => return Reply::Close,
            Some(Action::CopyCommand) => {
                return self
                    .command
                    .clone()
                    .map_or(Reply::Stay, |it| Reply::StayAnd(Request::CopyCommand(it)));
            }
            Some(Action::Copy) => {
                let lines = self
                    .page
                    .get()
                    .iter()
                    .flat_map(|page| page.iter())
                    .map(|(_, text)| printable(text))
                    .collect::<Vec<_>>()
                    .join("\n");
                return Reply::StayAnd(Request::Copy(lines));
            }
            Some(action) => return Reply::CloseAnd(Request::Act(action)),
        };
        Reply::Stay
    }

    fn render(&self, _: &Context<'_>, canvas: &mut Canvas<'_>, footer: Rect) {
        let below = self.wrapped.len().saturating_sub(self.top + self.height());
        let note = if below > 0 { format!("{below} more below") } else { String::new() };
        let area = canvas.frame(self.area, &self.title, &note, true);
        if self.page.is_running() {
            canvas.paragraph(area, &working(self.page.progress()), canvas.theme.faint());
        }
        for (n, (tone, text)) in self.wrapped.iter().skip(self.top).take(self.height()).enumerate() {
            canvas.text(split_columns(line(area, n), 1).1, text, canvas.tone(*tone));
        }
        let hints = [
            (Action::Down, "scroll"),
            (Action::Toggle, "next page"),
            (Action::Copy, "copy"),
            (Action::Back, "close"),
        ];
        canvas.hints(footer, &hints.map(|(action, hint)| (canvas.key(action), hint)));
    }
}
