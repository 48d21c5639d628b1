//! Sends the terminal as few bytes as will turn the last frame into the next, since SSH links can be
//! slow: only cells that changed, and a list that moved a little is scrolled instead of redrawn.

use std::io::{self, Write};
use std::ops::Range;

use crossterm::{cursor, queue, terminal};
use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Position;
use ratatui::style::{Color, Modifier};

/// Scrolling must spare at least this many cells to be worth its own bytes.
const WORTH_SCROLLING: usize = 60;

/// A cursor that steps over a heading moves its list by two rows.
const MOST_ROWS_SCROLLED: usize = 2;

/// A terminal that knows these shows a frame all at once, however it arrives.
const BEGIN_FRAME: &[u8] = b"\x1b[?2026h";
const END_FRAME: &[u8] = b"\x1b[?2026l";

pub(super) struct Frame {
    pub(super) cells: Buffer,
    /// Where text is being typed.
    pub(super) caret: Option<Position>,
}

#[derive(Default)]
pub(super) struct Painter {
    shown: Option<Frame>,
}

impl Painter {
    /// Makes the next frame a whole one.
    pub(super) fn forget(&mut self) {
        self.shown = None;
    }

    /// Writes nothing if nothing has changed.
    pub(super) fn paint(&mut self, next: Frame, out: &mut Vec<u8>) -> io::Result<()> {
        let before = out.len();
        out.extend(BEGIN_FRAME);
        let start = out.len();
        let mut shown = match self.shown.take().filter(|shown| shown.cells.area == next.cells.area) {
            Some(shown) => shown,
            None => {
                queue!(out, cursor::Hide, terminal::Clear(terminal::ClearType::All))?;
                Frame { cells: Buffer::empty(next.cells.area), caret: None }
            }
        };
        scroll(&mut shown.cells, &next.cells, out)?;
        write_cells(&shown.cells.diff(&next.cells), out)?;
        match next.caret {
            Some(at) if out.len() > start || shown.caret != next.caret => {
                queue!(out, cursor::MoveTo(at.x, at.y), cursor::Show)?
            }
            None if shown.caret.is_some() => queue!(out, cursor::Hide)?,
            _ => {}
        }
        if out.len() > start {
            out.extend(END_FRAME)
        } else {
            out.truncate(before)
        }
        self.shown = Some(next);
        Ok(())
    }
}

/// ratatui's own writer sends both colours and an absolute position for every run of cells, which is
/// about twice the bytes.
fn write_cells(changes: &[(u16, u16, &Cell)], out: &mut Vec<u8>) -> io::Result<()> {
    const MODIFIERS: [(Modifier, &str); 4] =
        [(Modifier::BOLD, "1"), (Modifier::DIM, "2"), (Modifier::UNDERLINED, "4"), (Modifier::REVERSED, "7")];
    let plain = (Color::Reset, Color::Reset, Modifier::empty());
    let (mut pen, mut at) = (plain, None);
    for &(x, y, cell) in changes {
        match at {
            Some((column, row)) if row == y && column == x => {}
            Some((column, row)) if row == y && column < x => write!(out, "\x1b[{}C", x - column)?,
            _ => write!(out, "\x1b[{};{}H", y + 1, x + 1)?,
        }
        let hides_its_colour = cell.symbol() == " " && cell.modifier.is_empty();
        let wanted = (if hides_its_colour { pen.0 } else { cell.fg }, cell.bg, cell.modifier);
        let mut codes = Vec::new();
        if !wanted.2.contains(pen.2) || (wanted == plain && pen != plain) {
            codes.push("0".to_owned());
            pen = plain;
        }
        codes.extend(
            MODIFIERS
                .iter()
                .filter(|(it, _)| (wanted.2 - pen.2).contains(*it))
                .map(|(_, code)| (*code).to_owned()),
        );
        codes.extend((wanted.0 != pen.0).then(|| color_code(wanted.0, 30)));
        codes.extend((wanted.1 != pen.1).then(|| color_code(wanted.1, 40)));
        if !codes.is_empty() {
            write!(out, "\x1b[{}m", codes.join(";"))?;
        }
        out.extend(cell.symbol().as_bytes());
        // Terminals disagree on how wide emoji and the like are, so the next cell is placed anew.
        let is_one_column =
            cell.symbol().chars().all(|c| c < '\u{300}' || ('\u{2500}'..'\u{25fd}').contains(&c));
        (pen, at) = (wanted, is_one_column.then_some((x + 1, y)));
    }
    if pen == plain { Ok(()) } else { out.write_all(b"\x1b[0m") }
}

/// `base` is 30 for text and 40 for the background.
fn color_code(color: Color, base: usize) -> String {
    let basic =
        [Color::Black, Color::Red, Color::Green, Color::Yellow, Color::Blue, Color::Magenta, Color::Cyan];
    match color {
        Color::Rgb(r, g, b) => format!("{};2;{r};{g};{b}", base + 8),
        Color::Indexed(index) => format!("{};5;{index}", base + 8),
        _ => (base + basic.iter().position(|&known| known == color).unwrap_or(9)).to_string(),
    }
}

/// Scrolls the band of rows, if any, where that spares the most, on the terminal and in `shown`.
fn scroll(shown: &mut Buffer, next: &Buffer, out: &mut Vec<u8>) -> io::Result<()> {
    let (width, height) = (usize::from(next.area.width), usize::from(next.area.height));
    let row = |y: usize| y * width..(y + 1) * width;
    let differing = |old: usize, new: usize| {
        shown.content[row(old)].iter().zip(&next.content[row(new)]).filter(|(old, new)| old != new).count()
            as isize
    };
    let in_place: Vec<isize> = (0..height).map(|y| differing(y, y)).collect();
    if in_place.iter().filter(|&&cells| cells > 0).count() < 4 {
        return Ok(());
    }
    // Pair `y` stands for rows `y` and `y + by`, of which one takes the other's place.
    let plan = |by: usize, is_up: bool| {
        let gain = |y: usize| {
            if is_up { in_place[y] - differing(y + by, y) } else { in_place[y + by] - differing(y, y + by) }
        };
        let (pairs, spared) = best_run((0..height - by).map(gain));
        (spared - (by * width / 2) as isize, is_up, by, pairs)
    };
    let plans = (1..=MOST_ROWS_SCROLLED).flat_map(|by| [plan(by, false), plan(by, true)]);
    let Some((_, is_up, by, pairs)) =
        plans.filter(|it| it.0 >= WORTH_SCROLLING as isize).max_by_key(|it| it.0)
    else {
        return Ok(());
    };
    let (top, bottom) = (pairs.start, pairs.end + by - 1);
    let band = &mut shown.content[row(top).start..row(bottom).end];
    // A line feed or a reverse one at the margin scrolls on every terminal since the VT100.
    let (edge, feed) = if is_up { (bottom, "\n") } else { (top, "\x1bM") };
    write!(out, "\x1b[{};{}r\x1b[{}H{}\x1b[r", top + 1, bottom + 1, edge + 1, feed.repeat(by))?;
    let (moved, kept) = (by * width, band.len() - by * width);
    if is_up {
        band[..moved].fill(Cell::EMPTY);
        band.rotate_left(moved);
    } else {
        band[kept..].fill(Cell::EMPTY);
        band.rotate_right(moved);
    }
    Ok(())
}

/// The stretch with the greatest sum, and that sum.
fn best_run(gains: impl Iterator<Item = isize>) -> (Range<usize>, isize) {
    let (mut best, mut start, mut sum) = ((0..0, 0), 0, 0);
    for (at, gain) in gains.enumerate() {
        if sum <= 0 {
            (start, sum) = (at, 0);
        }
        sum += gain;
        if sum > best.1 {
            best = (start..at + 1, sum);
        }
    }
    best
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(first: u64) -> (Frame, Vec<String>) {
        let row = |n: u64| {
            format!(
                "{:.<100}",
                (0..5).map(|k| fastrand::Rng::with_seed(n * 5 + k).u64(..).to_string()).collect::<String>()
            )
        };
        let lines: Vec<String> =
            [row(1000)].into_iter().chain((first..first + 20).map(row)).chain([row(1001)]).collect();
        (Frame { cells: Buffer::with_lines(lines.iter().map(String::as_str)), caret: None }, lines)
    }

    #[test]
    fn a_list_that_moves_a_row_or_two_is_scrolled_and_a_still_one_costs_nothing() {
        let (mut painter, mut terminal) =
            (Painter::default(), vt100::Parser::new(22.try_into().unwrap(), 100.try_into().unwrap(), 0));
        let mut sizes = Vec::new();
        for first in [5, 6, 6, 5, 7, 5] {
            let ((frame, lines), mut bytes) = (frame(first), Vec::new());
            painter.paint(frame, &mut bytes).unwrap();
            terminal.process(&bytes);
            assert_eq!(terminal.screen().contents().lines().collect::<Vec<_>>(), lines);
            sizes.push(bytes.len());
        }
        assert!(sizes[0] > 2000 && sizes[1] < 200 && sizes[2] == 0 && sizes[3] < 200, "{sizes:?}");
        assert!(sizes[4] < 300 && sizes[5] < 300, "{sizes:?}");
    }
}
