//! Colours as traces and region files give them.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Rgb(pub(crate) u8, pub(crate) u8, pub(crate) u8);

impl Rgb {
    pub(crate) const fn from_hex(rgb: u32) -> Self {
        Self((rgb >> 16) as u8, (rgb >> 8) as u8, rgb as u8)
    }

    /// Reads `#RRGGBB`, or `#AARRGGBB` without its alpha.
    pub(crate) fn parse(text: &str) -> Option<Self> {
        let digits = text.trim().strip_prefix('#')?;
        let well_formed = matches!(digits.len(), 6 | 8) && digits.bytes().all(|b| b.is_ascii_hexdigit());
        u32::from_str_radix(digits, 16).ok().filter(|_| well_formed).map(Self::from_hex)
    }

    /// The nearest of the 6 x 6 x 6 cube and the greys of a 256-colour terminal.
    pub(crate) fn nearest_of_256(self) -> u8 {
        const LEVELS: [u8; 6] = [0, 95, 135, 175, 215, 255];
        let step = |value: u8| {
            (0..6).min_by_key(|&step: &u8| LEVELS[usize::from(step)].abs_diff(value)).unwrap_or(0)
        };
        let [r, g, b] = [self.0, self.1, self.2].map(step);
        let cube = Self(LEVELS[usize::from(r)], LEVELS[usize::from(g)], LEVELS[usize::from(b)]);
        let shade = (self.brightness().saturating_sub(3) / 10).min(23);
        let grey = Self(8 + 10 * shade, 8 + 10 * shade, 8 + 10 * shade);
        if self.distance(grey) < self.distance(cube) { 232 + shade } else { 16 + 36 * r + 6 * g + b }
    }

    /// As the eye sees it, from 0 to 255.
    pub(crate) fn brightness(self) -> u8 {
        ((299 * u32::from(self.0) + 587 * u32::from(self.1) + 114 * u32::from(self.2)) / 1000) as u8
    }

    fn distance(self, other: Self) -> u32 {
        [(self.0, other.0), (self.1, other.1), (self.2, other.2)]
            .iter()
            .map(|(a, b)| u32::from(a.abs_diff(*b)).pow(2))
            .sum()
    }

    /// A colour for something that has none: the same for one name in every trace and every run.
    pub(crate) fn for_name(name: &str) -> Self {
        const PALETTE: [u32; 12] = [
            0x5b9bd5, 0xe8913a, 0x5fb878, 0xd9706c, 0xa58bd6, 0x45b8b0, 0xd4b13f, 0xd883b8, 0x8fb04a,
            0x7f93e0, 0xc49a6c, 0x62b4d9,
        ];
        let hash =
            name.bytes().fold(0x811c_9dc5_u32, |hash, b| (hash ^ u32::from(b)).wrapping_mul(0x0100_0193));
        Self::from_hex(PALETTE[(hash >> 8) as usize % PALETTE.len()])
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}
