//! Styles and glyphs for the terminal at hand. The terminal's own background and text colour are
//! kept, and nothing is told by colour alone.

use ratatui::style::{Color, Modifier, Style};
use ratatui::symbols::border;

use crate::config::ThemeChoice;
use crate::export::bars::Charset;
use crate::support::color::Rgb;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ColorDepth {
    None,
    Basic,
    Indexed,
    Full,
}

impl ColorDepth {
    /// What the environment says of a terminal that may use colour.
    pub(crate) fn detect() -> Self {
        let setting = |name| std::env::var(name).unwrap_or_default();
        let term = setting("TERM");
        if matches!(setting("COLORTERM").as_str(), "truecolor" | "24bit") || term.contains("direct") {
            Self::Full
        } else if ["256", "kitty", "alacritty", "ghostty", "foot", "wezterm"]
            .iter()
            .any(|word| term.contains(word))
        {
            Self::Indexed
        } else if cfg!(windows) {
            Self::Full
        } else {
            Self::Basic
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Theme {
    depth: ColorDepth,
    pub(super) charset: Charset,
    pub(super) is_light: bool,
}

const fn ascii_border(corner: &'static str, horizontal: &'static str) -> border::Set<'static> {
    border::Set {
        top_left: corner,
        top_right: corner,
        bottom_left: corner,
        bottom_right: corner,
        vertical_left: "|",
        vertical_right: "|",
        horizontal_top: horizontal,
        horizontal_bottom: horizontal,
    }
}

impl Theme {
    pub(crate) fn new(depth: ColorDepth, charset: Charset, choice: ThemeChoice) -> Self {
        let says_light =
            || std::env::var("COLORFGBG").is_ok_and(|pair| pair.ends_with(";7") || pair.ends_with(";15"));
        let is_light = choice == ThemeChoice::Light || (choice == ThemeChoice::Auto && says_light());
        Self { depth, charset, is_light }
    }

    fn color(&self, rgb: Rgb) -> Option<Color> {
        match self.depth {
            ColorDepth::None => None,
            ColorDepth::Basic => Some(nearest_basic(rgb)),
            // An index takes half the bytes, and our own colours all have one.
            ColorDepth::Full if Rgb::of_256(rgb.nearest_of_256()) != rgb => {
                Some(Color::Rgb(rgb.0, rgb.1, rgb.2))
            }
            ColorDepth::Indexed | ColorDepth::Full => Some(Color::Indexed(rgb.nearest_of_256())),
        }
    }

    fn text(&self, on_dark: u32, on_light: u32) -> Style {
        Style {
            fg: self.color(Rgb::from_hex(if self.is_light { on_light } else { on_dark })),
            ..Style::new()
        }
    }

    pub(super) fn accent(&self) -> Style {
        self.text(0x5fd7ff, 0x005faf)
    }

    pub(super) fn strong(&self) -> Style {
        Style::new().add_modifier(Modifier::BOLD)
    }

    pub(super) fn faint(&self) -> Style {
        match self.depth {
            ColorDepth::None | ColorDepth::Basic => Style::new().add_modifier(Modifier::DIM),
            _ => self.text(0x8a8a8a, 0x6c6c6c),
        }
    }

    pub(super) fn warning(&self) -> Style {
        self.text(0xffd75f, 0x875f00)
    }

    pub(super) fn error(&self) -> Style {
        self.text(0xff5f5f, 0xaf0000)
    }

    pub(super) fn good(&self) -> Style {
        self.text(0x5fd787, 0x00875f)
    }

    /// The cursor's row in the focused pane.
    pub(super) fn selected(&self) -> Style {
        Style::new().add_modifier(Modifier::REVERSED)
    }

    /// A bar or a marker, moved away from the background if it would vanish in it.
    pub(super) fn ink(&self, rgb: Rgb) -> Style {
        let toward = |target: u8| {
            let mix = |value: u8| ((u16::from(value) * 2 + u16::from(target)) / 3) as u8;
            Rgb(mix(rgb.0), mix(rgb.1), mix(rgb.2))
        };
        let visible = match (self.is_light, rgb.brightness()) {
            (false, ..60) => toward(255),
            (true, 200..) => toward(0),
            _ => rgb,
        };
        Style { fg: self.color(visible), ..Style::new() }
    }

    /// A slice with its name inside.
    pub(super) fn fill(&self, rgb: Rgb) -> Style {
        match self.depth {
            ColorDepth::None | ColorDepth::Basic => self.ink(rgb).add_modifier(Modifier::REVERSED),
            _ => {
                let text = Rgb::from_hex(if rgb.brightness() > 110 { 0x000000 } else { 0xffffff });
                Style { fg: self.color(text), bg: self.color(rgb), ..Style::new() }
            }
        }
    }

    pub(super) fn pick<T: Copy>(&self, unicode: T, ascii: T) -> T {
        self.charset.pick(unicode, ascii)
    }

    pub(super) fn border(&self, is_focused: bool) -> border::Set<'static> {
        if is_focused {
            self.pick(border::THICK, ascii_border("#", "="))
        } else {
            self.pick(border::PLAIN, ascii_border("+", "-"))
        }
    }

    pub(super) fn pointer(&self) -> &'static str {
        self.pick("▸", ">")
    }

    pub(super) fn fold(&self, is_open: bool) -> &'static str {
        if is_open { self.pick("▾", "-") } else { self.pick("▹", "+") }
    }

    /// Between the parts of a title.
    pub(super) fn dot(&self) -> &'static str {
        self.pick(" · ", " - ")
    }

    /// A column of a small graph, `height` from 0 to 1.
    pub(super) fn level(&self, height: f64) -> char {
        let levels =
            self.pick(['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'], ['_', '.', ',', ':', '-', '=', '*', '#']);
        levels[((height * 7.0).round() as usize).min(7)]
    }
}

/// By hue, since a terminal's sixteen colours are whatever its user made them.
fn nearest_basic(Rgb(r, g, b): Rgb) -> Color {
    let (low, high) = (r.min(g).min(b), r.max(g).max(b));
    let middle = low.midpoint(high);
    match (r > middle, g > middle, b > middle) {
        _ if high - low < 40 => Color::Reset,
        (true, false, false) => Color::Red,
        (false, true, false) => Color::Green,
        (true, true, false) => Color::Yellow,
        (true, false, true) => Color::Magenta,
        (false, true, true) => Color::Cyan,
        _ => Color::Blue,
    }
}
