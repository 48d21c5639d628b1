//! A question in the bottom line: a time, a name, a file.

use crossterm::event::{Event, KeyCode};
use ratatui::layout::Rect;

use super::editor::Editor;
use super::{Overlay, key_of};
use crate::config::expand_home;
use crate::support::units;
use crate::tui::app::App;
use crate::tui::canvas::{Canvas, Tone};
use crate::tui::slot::Origin;

/// An `Err` is shown, and the question stays.
type Answer = fn(&mut App, text: &str, is_repeated: bool) -> Result<(), String>;

pub(in crate::tui) struct Prompt {
    question: &'static str,
    editor: Editor,
    answer: Answer,
    /// The text that was last refused.
    refused: Option<String>,
}

fn ask(question: &'static str, text: &str, answer: Answer) -> Overlay {
    Overlay::Prompt(Prompt { question, editor: Editor::new(text), answer, refused: None })
}

pub(in crate::tui) fn time() -> Overlay {
    ask("Go to time", "", |app, text, _| {
        let Some(tab) = app.tab_mut() else { return Ok(()) };
        // Times are shown in milliseconds with commas, and people type what they see.
        let number = text.replace(',', "");
        let offset = units::parse_duration(&number).or_else(|| units::parse_duration(&format!("{number}ms")));
        let by_clock = || {
            const DAY: i128 = 86_400_000_000_000;
            let of_day = text
                .parse::<jiff::civil::Time>()
                .ok()?
                .duration_since(jiff::civil::Time::midnight())
                .as_nanos();
            i64::try_from((of_day - tab.trace.wall_clock(0)?).rem_euclid(DAY)).ok()
        };
        let time = offset.or_else(by_clock).ok_or("a time looks like 1.5s, 360ms or, in UTC, 09:00:01.25")?;
        if !tab.viewport.bounds.contains(time) {
            return Err(format!("the trace runs from 0 to {}", units::duration(tab.viewport.bounds.end)));
        }
        tab.go_to_time(time);
        Ok(())
    })
}

pub(in crate::tui) fn query_name() -> Overlay {
    ask("Save the query as", "", |app, name, _| {
        if app.attempt(app.settings.store.save_query(name, Some(&app.query.to_string()))).is_some() {
            app.tell(format!("saved as {name:?}"));
        }
        Ok(())
    })
}

pub(in crate::tui) fn report_path(origin: &Origin) -> Overlay {
    let title = origin.title();
    let stem = title.split(['.', ' ']).find(|part| !part.is_empty()).unwrap_or("trace");
    ask("Write the report to", &format!("{stem}.launch.txt"), |app, text, is_repeated| {
        let path = expand_home(text);
        if path.exists() && !is_repeated {
            return Err(format!("{text} exists; Enter again replaces it"));
        }
        app.write_report(path);
        Ok(())
    })
}

impl Prompt {
    pub(super) fn input(mut self, app: &mut App, event: &Event) -> Option<Self> {
        let text = self.editor.text().trim().to_owned();
        match key_of(event).map(|key| key.code) {
            Some(KeyCode::Esc) => return None,
            Some(KeyCode::Enter) if text.is_empty() => return None,
            Some(KeyCode::Enter) => {
                let objection = (self.answer)(app, &text, self.refused.as_ref() == Some(&text)).err()?;
                (app.notice, self.refused) = (Some((Tone::Warning, objection)), Some(text));
            }
            _ => self.editor.input(event),
        }
        Some(self)
    }

    pub(super) fn render(&self, canvas: &mut Canvas<'_>, footer: Rect) {
        let rest = canvas.text(footer, &format!(" {}: ", self.question), canvas.theme.accent());
        self.editor.render(canvas, rest, None);
    }
}
