//! What takes the keys for a moment: the query bar, pickers, prompts, pages and the filter editor.

pub(super) mod choices;
mod editor;
pub(super) mod filter_editor;
pub(super) mod pages;
mod picker;
pub(super) mod prompt;
pub(super) mod query_bar;
mod reader;

use crossterm::event::Event;
use ratatui::layout::Rect;

use super::app::App;
use super::canvas::Canvas;
use super::keymap::Key;
use super::layout::Bands;

pub(super) enum Overlay {
    Picker(Box<picker::Picker>),
    Prompt(prompt::Prompt),
    Reader(reader::Reader),
    FilterEditor(filter_editor::FilterEditor),
}

fn key_of(event: &Event) -> Option<Key> {
    event.as_key_event().map(Key::from)
}

/// A box of at most this size near the top of the body, which leaves the events pane in sight.
fn floating(body: Rect, width: u16, height: u16) -> Rect {
    // A sliver of the panes at each side would only be noise.
    let (width, height) = (if width + 16 > body.width { body.width } else { width }, height.min(body.height));
    Rect {
        x: body.x + (body.width - width) / 2,
        y: body.y + ((body.height - height) / 2).min(1),
        width,
        height,
    }
}

pub(super) fn settle(app: &mut App) {
    let body = Bands::new(app.screen, app.has_query_line()).body;
    if let Some(bar) = &mut app.bar {
        bar.settle(app.slots.get(app.current).and_then(|slot| slot.tab()), &app.jobs);
    }
    match &mut app.overlay {
        Some(Overlay::Picker(picker)) => picker.settle(body, &app.jobs),
        Some(Overlay::Reader(reader)) => reader.settle(body),
        Some(Overlay::FilterEditor(editor)) => editor.settle(app.groups.as_ref(), body),
        Some(Overlay::Prompt(_)) | None => {}
    }
}

pub(super) fn is_waiting(app: &App) -> bool {
    match (&app.bar, &app.overlay) {
        (Some(bar), _) => bar.is_waiting(),
        (None, Some(Overlay::Picker(picker))) => picker.is_waiting(),
        _ => false,
    }
}

/// Each is taken out of the app while it acts, and gives itself back if it stays open.
pub(super) fn input(app: &mut App, event: &Event) {
    if let Some(bar) = app.bar.take() {
        app.bar = bar.input(app, event);
        return;
    }
    let kept = match app.overlay.take() {
        Some(Overlay::Picker(picker)) => picker.input(app, event).map(Overlay::Picker),
        Some(Overlay::Prompt(prompt)) => prompt.input(app, event).map(Overlay::Prompt),
        Some(Overlay::Reader(reader)) => reader.input(app, event).map(Overlay::Reader),
        Some(Overlay::FilterEditor(editor)) => editor.input(app, event).map(Overlay::FilterEditor),
        None => None,
    };
    app.overlay = kept.or(app.overlay.take());
}

pub(super) fn render(app: &App, canvas: &mut Canvas<'_>, bands: Bands) {
    let footer = if app.bar.is_some() { Rect::ZERO } else { bands.footer };
    match &app.overlay {
        Some(Overlay::Picker(picker)) => picker.render(app, canvas, footer),
        Some(Overlay::Prompt(prompt)) => prompt.render(canvas, footer),
        Some(Overlay::Reader(reader)) => reader.render(canvas, footer),
        Some(Overlay::FilterEditor(editor)) => editor.render(app, canvas, footer),
        None => {}
    }
    app.bar.iter().for_each(|bar| bar.render(app.tab(), canvas, bands));
}
