//! Turns the ticks of a counter into nanoseconds.

use crate::trace::Nanos;

const NANOS_PER_SECOND: u64 = 1_000_000_000;

/// Exact and rounded down, for ticks on either side of the origin. `frequency` is not 0.
#[inline]
pub(crate) fn ticks_to_nanos(ticks: i128, frequency: u64) -> i128 {
    if frequency == NANOS_PER_SECOND {
        return ticks;
    }
    ticks.saturating_mul(NANOS_PER_SECOND.into()).div_euclid(frequency.into())
}

/// Turns ticks into nanoseconds by multiplying: a division for each event would show in the load time.
#[derive(Clone, Copy)]
pub(crate) struct TickClock {
    origin: i64,
    /// Nanoseconds per tick: the whole part, and the rest in 2^64ths, rounded up.
    whole: u64,
    fraction: u64,
}

impl TickClock {
    /// `frequency`, in ticks per second, is not 0. Ticks before `origin` count as it.
    pub(crate) fn new(origin: i64, frequency: u64) -> Self {
        let fraction = (u128::from(NANOS_PER_SECOND % frequency) << 64).div_ceil(frequency.into());
        Self { origin, whole: NANOS_PER_SECOND / frequency, fraction: fraction as u64 }
    }

    /// Rounded down; at most 1 ns more than that once ticks times frequency pass 2^64.
    #[inline]
    pub(crate) fn nanos(&self, ticks: i64) -> Nanos {
        let elapsed = u128::from(ticks.max(self.origin).abs_diff(self.origin));
        let nanos = elapsed * u128::from(self.whole) + ((elapsed * u128::from(self.fraction)) >> 64);
        nanos.try_into().unwrap_or(Nanos::MAX)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    proptest! {
        #![proptest_config(seeded(500))]
        #[test]
        fn the_clock_agrees_with_division(ticks in 0i64..1 << 38, frequency in 1_000u64..1 << 25) {
            let exact = i128::from(ticks) * 1_000_000_000 / i128::from(frequency);
            prop_assert_eq!(i128::from(TickClock::new(-7, frequency).nanos(ticks - 7)), exact);
        }
    }

    #[test]
    fn times_past_the_range_stay_at_its_end() {
        assert_eq!(TickClock::new(i64::MIN, 1_000).nanos(i64::MAX), Nanos::MAX);
    }
}
