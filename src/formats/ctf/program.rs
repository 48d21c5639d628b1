//! Types as lists of steps. Each has a full form, which names every field, and a skim form for
//! loading, which reads only the fields that something depends on and steps over the rest at once.

use super::model::{Encoding, Name, Number, Ranges, Special};

/// Where a field's latest value is kept while decoding.
pub(super) type Slot = usize;

#[derive(Clone, Copy)]
pub(super) enum Count {
    Fixed(u64),
    In(Slot),
}

#[derive(Clone)]
pub(super) struct ReadNumber {
    pub(super) alignment: u64,
    pub(super) slot: Slot,
    /// `None` keeps it from being shown.
    pub(super) name: Option<Name>,
    /// At most 64 bits, with its byte order and its meaning settled.
    pub(super) number: Number,
}

#[derive(Clone)]
pub(super) struct ReadBytes {
    pub(super) name: Name,
    /// With none, it ends at a NUL.
    pub(super) length: Option<Count>,
    pub(super) encoding: Encoding,
    pub(super) special: Special,
}

#[repr(u8)]
pub(super) enum Step {
    /// Aligns, then moves on.
    Skip {
        alignment: u64,
        bits: u64,
    },
    SkipItems {
        count: Count,
        bits: u64,
    },
    Number(ReadNumber),
    Bytes(ReadBytes),
    Repeat {
        count: Count,
        item: Vec<Step>,
    },
    /// The first case whose ranges hold the slot's value.
    Choose {
        slot: Slot,
        is_signed: bool,
        cases: Vec<(Ranges, Vec<Step>)>,
    },
    OpenStruct(Name),
    OpenList(Name),
    Close,
    Null(Name),
}

/// The skim form of `full`, appended to `into`.
pub(super) fn skim(full: &[Step], is_needed: &impl Fn(Slot) -> bool, into: &mut Vec<Step>) {
    let inner = |steps| {
        let mut skimmed = Vec::new();
        skim(steps, is_needed, &mut skimmed);
        skimmed
    };
    for step in full {
        match *step {
            Step::Skip { alignment, bits } => skip(alignment, bits, into),
            Step::Number(ref read) => match read.number.bits {
                Some(bits) if read.number.special == Special::None && !is_needed(read.slot) => {
                    skip(read.alignment, bits, into);
                }
                _ => {
                    let mut read = read.clone();
                    if let Some(&Step::Skip { alignment, bits: 0 }) = into.last() {
                        read.alignment = read.alignment.max(alignment);
                        into.pop();
                    }
                    into.push(Step::Number(read));
                }
            },
            Step::Bytes(ReadBytes { length: Some(Count::Fixed(len)), special: Special::None, .. }) => {
                skip(8, len.saturating_mul(8), into);
            }
            Step::Bytes(ref read) => into.push(Step::Bytes(read.clone())),
            Step::Repeat { count, ref item } => {
                let item = inner(item);
                match (&item[..], count) {
                    // The array is aligned as its items are, and these leave no gaps.
                    (&[Step::Skip { alignment, bits }], _) if bits > 0 && bits.is_multiple_of(alignment) => {
                        match count {
                            Count::Fixed(count) => skip(1, bits.saturating_mul(count), into),
                            Count::In(_) => into.push(Step::SkipItems { count, bits }),
                        }
                    }
                    _ => into.push(Step::Repeat { count, item }),
                }
            }
            Step::Choose { slot, is_signed, ref cases } => {
                let cases = cases.iter().map(|(ranges, steps)| (ranges.clone(), inner(steps))).collect();
                into.push(Step::Choose { slot, is_signed, cases });
            }
            Step::SkipItems { count, bits } => into.push(Step::SkipItems { count, bits }),
            Step::OpenStruct(_) | Step::OpenList(_) | Step::Close | Step::Null(_) => {}
        }
    }
}

fn skip(alignment: u64, bits: u64, into: &mut Vec<Step>) {
    match into.last_mut() {
        Some(Step::Skip { alignment: first, bits: total }) if alignment <= *first || *total == 0 => {
            *first = alignment.max(*first);
            *total = total.checked_next_multiple_of(alignment).unwrap_or(u64::MAX).saturating_add(bits);
        }
        _ if (alignment, bits) == (1, 0) => {}
        _ => into.push(Step::Skip { alignment, bits }),
    }
}
