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
