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
        let step = |value: u8| if value < 48 { 0 } else { (value - 35).max(40) / 40 };
        let cube = 16 + 36 * step(self.0) + 6 * step(self.1) + step(self.2);
        let grey = 232 + (self.brightness().saturating_sub(3) / 10).min(23);
        if self.distance(Self::of_256(grey)) < self.distance(Self::of_256(cube)) { grey } else { cube }
    }

    /// The colour of an index from 16 up.
    pub(crate) fn of_256(index: u8) -> Self {
        let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
        match (index.checked_sub(232), index.saturating_sub(16)) {
            (Some(shade), _) => Self(8 + 10 * shade, 8 + 10 * shade, 8 + 10 * shade),
            (None, cube) => Self(level(cube / 36), level(cube / 6 % 6), level(cube % 6)),
        }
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
        const PALETTE: [u8; 12] = [68, 173, 71, 167, 140, 73, 179, 175, 107, 104, 137, 74];
        let hash =
            name.bytes().fold(0x811c_9dc5_u32, |hash, b| (hash ^ u32::from(b)).wrapping_mul(0x0100_0193));
        Self::of_256(PALETTE[(hash >> 8) as usize % PALETTE.len()])
    }
}

impl fmt::Display for Rgb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{:02x}{:02x}{:02x}", self.0, self.1, self.2)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_a_terminal_s_colours_is_its_own_nearest() {
        assert!((16..=255).all(|index| Rgb::of_256(index).nearest_of_256() == index));
    }
}
