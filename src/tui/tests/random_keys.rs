//! Ten thousand keys, clicks and resizes, most of them sent without waiting for jobs.

use crossterm::event::{MouseButton, MouseEvent, MouseEventKind};
use fastrand::Rng;

use super::*;
use crate::support::fuzz;
use crate::tui::actions::Action;
use crate::tui::bindings::bindings;
use crate::tui::painter::Painter;

const WORDS: [&str; 9] =
    ["Frame", " And ", "Level = 4", "Duration > 1ms", "Region Equals XAML", "(", "起動", "300ms", "\x1b"];

fn random_event(rng: &mut Rng, keys: &[&str], size: &mut (u16, u16)) -> Event {
    let (column, row) = (rng.u16(..size.0.max(1)), rng.u16(..size.1.max(1)));
    let mouse = |kind| Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE });
    match rng.u8(..100) {
        0 => {
            let odd = (rng.u16(..130), rng.u16(..40));
            *size = rng.choice([SMALL, LARGE, (300, 80), (120, 24), (40, 10), odd]).unwrap();
            Event::Resize(size.0, size.1)
        }
        1..=3 => mouse(MouseEventKind::Down(MouseButton::Left)),
        4 => mouse(MouseEventKind::Drag(MouseButton::Left)),
        5 | 6 => mouse(rng.choice([MouseEventKind::ScrollUp, MouseEventKind::ScrollDown]).unwrap()),
        7..=9 => Event::Paste(rng.choice(WORDS).unwrap().to_owned()),
        10..=22 => key("enter"),
        23..=32 => key("esc"),
        _ => key(rng.choice(keys).unwrap()),
    }
}

fn run(seed: u64, files: &[&str]) {
    // A report or a file that is opened by chance would reach outside the test's folder.
    let is_contained =
        |action| !matches!(action, Action::Report | Action::Open | Action::Close | Action::Palette);
    let keys: Vec<&str> =
        bindings().filter(|it| is_contained(it.action)).flat_map(|it| it.keys.split_whitespace()).collect();
    let (mut rng, mut size, mut painter) =
        (Rng::with_seed(seed + 4 * fuzz::seed()), SMALL, Painter::default());
    let mut explorer = Explorer::open(files, size);
    for _ in 0..2500 {
        explorer.app.handle(random_event(&mut rng, &keys, &mut size));
        if rng.u8(..4) == 0 {
            explorer.finish()
        } else {
            explorer.app.update()
        }
        let frame = explorer.app.frame();
        assert!(frame.cells.content.iter().all(|cell| !cell.symbol().contains(text::is_active)));
        if rng.u8(..16) == 0 {
            painter.paint(frame, &mut Vec::new()).unwrap();
        }
    }
}

#[test]
fn on_two_launches() {
    run(1, &["fast.etl", "slow.etl"]);
    run(2, &["slow.etl", "fast.etl"]);
}

#[test]
fn on_a_trace_without_regions_and_one_that_is_missing() {
    run(3, &["web.json", "fast.etl"]);
    run(4, &["web.json", "missing.etl", "web.json"]);
}

#[test]
fn on_waits_and_samples() {
    run(5, &["chain.txt", "app.cpuprofile"]);
}
