//! Draws the providers pane.

use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};

use super::{Breakdown, ProvidersPane, scope};
use crate::analysis::gantt::never_ending;
use crate::support::color::Rgb;
use crate::support::units;
use crate::tui::actions::Action;
use crate::tui::canvas::{Canvas, line, working};
use crate::tui::chart;
use crate::tui::pane::Context;

impl ProvidersPane {
    pub(super) fn render_rows(&self, cx: &Context<'_>, canvas: &mut Canvas<'_>) {
        let Some(region) = scope(cx).map(|scope| scope.time_name()) else {
            let area = canvas.frame(cx.area, "Providers", "", cx.is_focused);
            let hint = format!(
                "There is no region to break down. {} marks a range instead.",
                canvas.key(Action::Mark)
            );
            canvas.paragraph(area, &hint, canvas.theme.faint());
            return;
        };
        let what = self.provider.map_or("Providers", |(provider, _)| &cx.trace[provider].name);
        let area =
            canvas.frame(cx.area, &format!("{what} in {region}"), &self.note(cx, canvas), cx.is_focused);
        let level = self.level();
        let Some(breakdown) = self.breakdown() else {
            let reason = cx.matches.why_empty().unwrap_or_else(|| working(level.breakdown.progress()));
            canvas.paragraph(area, &reason, canvas.theme.faint());
            return;
        };
        let labels: Vec<String> =
            level.cursor.visible().map(|at| label(cx, breakdown, self.rows()[at])).collect();
        let labels = canvas.shorten_all(&labels, cx.label_width());
        for (n, at) in level.cursor.visible().enumerate() {
            let (label, bar, figures) = cx.layout.bars.cut(line(area, n));
            let label = canvas.row(label, at == level.cursor.row, cx.is_focused);
            canvas.text(label, &labels[n], Style::new());
            let (window, scale) = (&breakdown.window, cx.viewport.scale(bar.width));
            match self.rows()[at] {
                Some(share) => render_share(cx, canvas, (bar, figures), breakdown, share),
                None => {
                    let time = breakdown.unexplained.total();

                    canvas.bar(bar, scale, &breakdown.unexplained, canvas.theme.faint(), None);
                    canvas.figures(figures, time, false, Some(window.percent(time)));
                }
            }
            let slice =
                self.slice.filter(|_| at == level.cursor.row).and_then(|at| self.at_cursor()?.slices.get(at));
            if let Some(span) =
                slice.map(|&id| cx.trace.timeline()[id].span).filter(|span| span.touches(scale.window))
            {
                canvas.paint(chart::part(bar, scale, span), Style::new().add_modifier(Modifier::REVERSED));
            }
        }
    }

    fn note(&self, cx: &Context<'_>, canvas: &Canvas<'_>) -> String {
        let chosen = self.at_cursor().map(|share| {
            match self.slice.and_then(|at| Some((at, *share.slices.get(at)?))) {
                Some((at, id)) => {
                    let slice = &cx.trace.timeline()[id];
                    format!(
                        "{} of {}: {} {}",
                        at + 1,
                        share.slices.len(),
                        cx.trace.timeline()[slice.name].text,
                        slice.duration().map_or("never ends".to_owned(), units::duration)
                    )
                }
                None => units::counted(share.events, "event"),
            }
        });
        let below = self.breakdown().filter(|it| it.all.len() > self.rows().len()).map(|it| {
            let (more, threshold) = (it.all.len() - it.notable.len(), it.window.threshold_percent);
            format!("{more} more below {threshold}%, {} shows them", canvas.key(Action::AllProviders))
        });
        let unfinished = self
            .rows()
            .get(self.level().cursor.row)
            .and_then(|&row| Some(self.breakdown()?.unfinished[row?]));
        canvas.dotted(&[
            unfinished.filter(|&count| count > 0).map(never_ending).unwrap_or_default(),
            chosen.unwrap_or_default(),
            below.unwrap_or_default(),
            self.level().cursor.position(),
        ])
    }
}

fn label(cx: &Context<'_>, breakdown: &Breakdown, row: Option<usize>) -> String {
    let Some(share) = row.map(|at| &breakdown.shares[at]) else {
        return breakdown.window.unexplained_title(&cx.trace);
    };
    let title = share.title(&cx.trace, &breakdown.window);
    let Some(name) = &share.name else { return title };
    let checkbox = if cx.hidden_names.contains_key(name) { "[ ]" } else { "[x]" };
    match share.slices.len() {
        0 | 1 => format!("{checkbox} {title}"),
        count => format!("{checkbox} {title} x{}", units::count(count as u64)),
    }
}

fn render_share(
    cx: &Context<'_>,
    canvas: &mut Canvas<'_>,
    (bar, figures): (Rect, Rect),
    breakdown: &Breakdown,
    at: usize,
) {
    let (share, window) = (&breakdown.shares[at], &breakdown.window);
    if share.name.as_ref().is_some_and(|name| cx.hidden_names.contains_key(name)) {
        return;
    }
    let color = Rgb::for_name(share.name.as_ref().unwrap_or(&cx.trace[share.provider].name));
    let (scale, ink) = (cx.viewport.scale(bar.width), canvas.theme.ink(color));
    let marker =
        if share.name.is_some() { canvas.theme.charset.marker() } else { canvas.theme.pick('·', '.') };
    canvas.markers(bar, scale, &cx.trace, &share.markers, marker, ink);
    canvas.bar(bar, scale, &share.busy, ink, None);
    if share.slices.is_empty() {
        canvas.text_right(
            figures,
            &format!("{} ", units::counted(share.events, "event")),
            canvas.theme.faint(),
        );
    } else {
        canvas.figures(
            figures,
            share.busy.total(),
            breakdown.unfinished[at] > 0,
            Some(window.percent(share.busy.total())),
        );
    }
}
