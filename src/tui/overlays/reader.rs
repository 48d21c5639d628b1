//! A page of text to scroll through. `pages` has what there is to read.

use crossterm::event::{Event, MouseEventKind};
use ratatui::layout::Rect;

use super::{Overlay, floating, key_of};
use crate::support::progress::{Cancelled, Progress};
use crate::support::text::printable;
use crate::tui::actions::Action;
use crate::tui::app::App;
use crate::tui::canvas::{Canvas, Tone, cells, inside, line, split_columns, working, wrap};
use crate::tui::jobs::{Derived, Jobs, Task};

/// Lines of text. Those that are too long wrap under their own indent.
pub(super) type Page = Vec<(Tone, String)>;

pub(in crate::tui) struct Reader {
    title: String,
    page: Derived<(), Page>,
    widest: u16,
    wrapped: Page,
    top: usize,
    area: Rect,
}

impl Reader {
    pub(super) fn open(
        title: impl Into<String>,
        widest: u16,
        jobs: &Jobs,
        write: impl FnOnce(&Progress) -> Result<Page, Cancelled> + Send + 'static,
    ) -> Overlay {
        let page = Derived::started(jobs, move |task: &Task<_>| write(&task.progress));
        Overlay::Reader(Self {
            title: title.into(),
            page,
            widest,
            wrapped: Vec::new(),
            top: 0,
            area: Rect::ZERO,
        })
    }

    fn height(&self) -> usize {
        inside(self.area).height.into()
    }

    pub(super) fn settle(&mut self, body: Rect) {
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
    pub(super) fn input(mut self, app: &mut App, event: &Event) -> Option<Self> {
        let action = match event.as_mouse_event().map(|mouse| mouse.kind) {
            Some(MouseEventKind::ScrollDown) => Some(Action::Down),
            Some(MouseEventKind::ScrollUp) => Some(Action::Up),
            Some(MouseEventKind::Down(_)) => Some(Action::Back),
            _ => key_of(event).and_then(|key| app.settings.keys.action(key)),
        };
        self.top = match action {
            Some(Action::Down) => self.top + 1,
            Some(Action::Up) => self.top.saturating_sub(1),
            Some(Action::PageDown | Action::Toggle) => self.top + self.height(),
            Some(Action::PageUp) => self.top.saturating_sub(self.height()),
            Some(Action::First) => 0,
            Some(Action::Last) => self.wrapped.len(),
            None | Some(Action::Left | Action::Right) => self.top,
            Some(Action::Back | Action::Drill | Action::Quit | Action::Help) => return None,
            Some(Action::Copy) => {
                let lines = self
                    .page
                    .get()
                    .iter()
                    .flat_map(|page| page.iter())
                    .map(|(_, text)| printable(text))
                    .collect::<Vec<_>>()
                    .join("\n");
                app.copy(&lines);
                self.top
            }
            Some(action) => {
                app.act(action);
                // The key that opened it closes it.
                app.overlay.take_if(|it| matches!(it, Overlay::Reader(other) if other.title == self.title));
                return None;
            }
        };
        Some(self)
    }

    pub(super) fn render(&self, canvas: &mut Canvas<'_>, footer: Rect) {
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
