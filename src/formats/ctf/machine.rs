//! Runs the steps of a type over a packet's bits. Loading and showing use this one decoder.

use super::cursor::{Cursor, Fault, MAX_EMPTY_ITEMS};
use super::model::{Encoding, Number, Special};
use super::program::{Count, ReadBytes, ReadNumber, Step};

/// Stands for a special field that was not read. As a pid or tid it is -1, which means none too.
const ABSENT: u64 = u64::MAX;

/// Takes the fields that are decoded. `()` drops them.
pub(super) trait Sink {
    fn number(&mut self, _read: &ReadNumber, _value: u64) -> Result<(), Fault> {
        Ok(())
    }

    fn bytes(&mut self, _read: &ReadBytes, _bytes: &[u8]) -> Result<(), Fault> {
        Ok(())
    }

    /// A step that reads nothing, but gives the fields their structure.
    fn outline(&mut self, _step: &Step) -> Result<(), Fault> {
        Ok(())
    }
}

impl Sink for () {}

pub(super) struct Machine {
    /// In cycles. Timestamps give only its low bits.
    pub(super) clock: u64,
    specials: [u64; Special::COUNT],
    slots: Vec<u64>,
    empty_items: u32,
}

impl Machine {
    pub(super) fn new(slots: usize) -> Self {
        Self { clock: 0, specials: [ABSENT; Special::COUNT], slots: vec![0; slots], empty_items: 0 }
    }

    pub(super) fn start_packet(&mut self) {
        self.specials.fill(ABSENT);
        self.empty_items = 0;
    }

    #[inline]
    pub(super) fn start_event(&mut self) {
        self.specials[Special::EventClass as usize..].fill(ABSENT);
        self.empty_items = 0;
    }

    #[inline]
    pub(super) fn get(&self, special: Special) -> Option<u64> {
        Some(self.specials[special as usize]).filter(|&value| value != ABSENT)
    }

    /// A special string or blob, from the bytes that it was read in.
    #[inline]
    pub(super) fn get_bytes<'a>(&self, special: Special, cursor: &Cursor<'a>) -> Option<&'a [u8]> {
        let place = self.get(special)?;
        cursor.bytes.get((place >> 32) as usize..)?.get(..place as u32 as usize)
    }

    pub(super) fn run(
        &mut self,
        steps: &[Step],
        at: &mut Cursor<'_>,
        sink: &mut impl Sink,
    ) -> Result<(), Fault> {
        for step in steps {
            match step {
                Step::Skip { alignment, bits } => {
                    at.align(*alignment);
                    at.skip(*bits)?;
                }
                Step::SkipItems { count, bits } => at.skip(self.count(*count).saturating_mul(*bits))?,
                Step::Number(read) => sink.number(read, self.number(read, at)?)?,
                Step::Bytes(read) => sink.bytes(read, self.bytes(read, at)?)?,
                Step::Repeat { count, item } => {
                    for _ in 0..self.count(*count) {
                        let before = at.position;
                        self.run(item, at, sink)?;
                        self.empty_items += u32::from(at.position == before);
                        if self.empty_items > MAX_EMPTY_ITEMS {
                            return Err(Fault::EmptyItems);
                        }
                    }
                }
                Step::Choose { slot, is_signed, cases } => {
                    let value = widen(self.slots[*slot], *is_signed);
                    let chosen = cases.iter().find(|(ranges, _)| ranges.iter().any(|it| it.contains(&value)));
                    self.run(&chosen.ok_or(Fault::NoChoice)?.1, at, sink)?;
                }
                Step::OpenStruct(_) | Step::OpenList(_) | Step::Close | Step::Null(_) => {
                    sink.outline(step)?
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn count(&self, count: Count) -> u64 {
        match count {
            Count::Fixed(count) => count,
            Count::In(slot) => self.slots[slot],
        }
    }

    #[inline(always)]
    fn number(&mut self, read: &ReadNumber, at: &mut Cursor<'_>) -> Result<u64, Fault> {
        let Number { bits, is_big_endian, is_reversed, is_signed, special, .. } = read.number;
        at.align(read.alignment);
        let (mut value, bits) = match bits {
            Some(bits) => (at.unsigned(bits, is_big_endian == Some(true))?, bits),
            None => at.leb128()?,
        };
        let unused = 64 - bits;
        if is_reversed {
            value = value.reverse_bits() >> unused;
        }
        match special {
            Special::Clock => self.clock = advance(self.clock, value, bits),
            Special::EndClock => value = advance(self.clock, value, bits),
            _ if is_signed => value = ((value << unused) as i64 >> unused) as u64,
            _ => {}
        }
        self.specials[special as usize] = value;
        self.slots[read.slot] = value;
        Ok(value)
    }

    #[inline(always)]
    fn bytes<'a>(&mut self, read: &ReadBytes, at: &mut Cursor<'a>) -> Result<&'a [u8], Fault> {
        at.align(8);
        let first = at.position / 8;
        let bytes = match (read.length, read.encoding) {
            (Some(length), _) => at.take(self.count(length))?,
            (None, Encoding::Wide { unit, .. }) => at.terminated(unit)?,
            (None, _) => at.terminated(1)?,
        };
        self.specials[read.special as usize] = first << 32 | bytes.len() as u64;
        Ok(bytes)
    }
}

#[inline]
pub(super) fn widen(value: u64, is_signed: bool) -> i128 {
    if is_signed { (value as i64).into() } else { value.into() }
}

/// Gives a clock new low bits. If they are lower than before, they have wrapped around.
#[inline]
fn advance(clock: u64, low: u64, bits: u64) -> u64 {
    clock.wrapping_add(low.wrapping_sub(clock) & (u64::MAX >> (64 - bits)))
}
