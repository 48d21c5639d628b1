//! A question in the bottom line: a time, a name, a file.

use crossterm::event::{Event, KeyCode};
use ratatui::layout::Rect;

use super::editor::Editor;
use super::{Context, Overlay, Reply, Request, key_of};
use crate::config::expand_home;
use crate::support::units;
use crate::tui::canvas::Canvas;
use crate::tui::tab::PaneId;

/// Gets the text, and whether it was just refused. An `Err` is shown, and the question stays.
type Answer = dyn Fn(&Context<'_>, &str, bool) -> Result<Request, String>;

struct Prompt {
    question: &'static str,
    editor: Editor,
    answer: Box<Answer>,
    /// The text that was last refused.
    refused: Option<String>,
}

fn ask(
    question: &'static str,
    text: &str,
    answer: impl Fn(&Context<'_>, &str, bool) -> Result<Request, String> + 'static,
) -> Box<dyn Overlay> {
    Box::new(Prompt { question, editor: Editor::new(text), answer: Box::new(answer), refused: None })
}

pub(in crate::tui) fn time() -> Box<dyn Overlay> {
    ask("Go to time", "", |cx, text, _| {
        let tab = cx.state().ok_or("no trace is open")?;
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
        Ok(Request::GoToTime(time))
    })
}

pub(in crate::tui) fn pattern(pane: PaneId) -> Box<dyn Overlay> {
    ask("Group by the first (capture) of the regular expression", "", move |_, text, _| {
        // The last line of the library's message is the reason.
        let reason = |error: regex::Error| error.to_string().lines().last().unwrap_or_default().to_owned();
        Ok(Request::ChoosePattern(pane, text.parse().map_err(reason)?))
    })
}

pub(in crate::tui) fn query_name() -> Box<dyn Overlay> {
    ask("Save the query as", "", |_, name, _| Ok(Request::SaveQueryAs(name.to_owned())))
}

pub(in crate::tui) fn report_path(title: &str) -> Box<dyn Overlay> {
    let stem = title.split(['.', ' ']).find(|part| !part.is_empty()).unwrap_or("trace");
    ask("Write the report to", &format!("{stem}.launch.txt"), |_, text, is_repeated| {
        let path = expand_home(text);
        if path.exists() && !is_repeated {
            return Err(format!("{text} exists; Enter again replaces it"));
        }
        Ok(Request::WriteReport(path))
    })
}

impl Overlay for Prompt {
    fn update(&mut self, _: &Context<'_>) {}

    fn has_text_input(&self) -> bool {
        true
    }

    fn input(&mut self, event: &Event, cx: &Context<'_>) -> Reply {
        let text = self.editor.text().trim().to_owned();
        match key_of(event).map(|key| key.code) {
            Some(KeyCode::Esc) => Reply::Close,
            Some(KeyCode::Enter) if text.is_empty() => Reply::Close,
            Some(KeyCode::Enter) => match (self.answer)(cx, &text, self.refused.as_ref() == Some(&text)) {
                Ok(request) => Reply::CloseAnd(request),
                Err(reason) => {
                    self.refused = Some(text);
                    Reply::StayAnd(Request::Warn(reason))
                }
            },
            _ => {
                self.editor.input(event);
                Reply::Stay
            }
        }
    }

    fn render(&self, _: &Context<'_>, canvas: &mut Canvas<'_>, footer: Rect) {
        let rest = canvas.text(footer, &format!(" {}: ", self.question), canvas.theme.accent());
        self.editor.render(canvas, rest, None);
    }
}
