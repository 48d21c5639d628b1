//! An event's timestamp is a hardware timer's 32 bits, which wrap and may count down.

const COUNTS_DOWN: u32 = 2;
/// These hold the OS tick's low byte above 24 bits of the timer that makes the tick.
const OS_TIMER_UP: u32 = 3;
const OS_TIMER_DOWN: u32 = 4;
const CUSTOM_UP: u32 = 5;
const CUSTOM_DOWN: u32 = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Timer {
    pub(super) kind: u32,
    pub(super) period: u32,
    pub(super) frequency: u64,
}

/// A timestamp, and how many ticks have passed by then.
#[derive(Clone, Copy)]
pub(super) struct Reading {
    position: i64,
    pub(super) ticks: i64,
}

impl Timer {
    pub(super) fn is_known(self) -> bool {
        match self.kind {
            OS_TIMER_UP | OS_TIMER_DOWN => self.period > 0,
            kind => (1..=CUSTOM_DOWN).contains(&kind),
        }
    }

    /// The ticks after which timestamps repeat.
    fn cycle(self) -> i64 {
        match (self.kind, i64::from(self.period)) {
            (OS_TIMER_UP | OS_TIMER_DOWN, period @ 1..) => period << 8,
            (CUSTOM_UP | CUSTOM_DOWN, period @ 1..) => period,
            _ => 1 << 32,
        }
    }

    pub(super) fn first(self, timestamp: u32) -> Reading {
        let (whole, period) = (i64::from(timestamp), i64::from(self.period));
        let (os_ticks, timer) = (whole >> 24, whole & 0xff_ffff);
        let position = match self.kind {
            COUNTS_DOWN | CUSTOM_DOWN => -whole,
            OS_TIMER_UP => os_ticks * period + timer,
            OS_TIMER_DOWN => os_ticks * period + period - timer,
            _ => whole,
        };
        Reading { position, ticks: 0 }
    }

    /// The timestamp is the later, by less than a cycle.
    #[inline]
    pub(super) fn next(self, last: Reading, timestamp: u32) -> Reading {
        let (mut position, cycle) = (self.first(timestamp).position, self.cycle());
        // The timer has started again, and the tick's interrupt has yet to count that.
        if matches!(self.kind, OS_TIMER_UP | OS_TIMER_DOWN)
            && (1..=self.period.into()).contains(&(last.position - position).rem_euclid(cycle))
        {
            position += i64::from(self.period);
        }
        Reading { position, ticks: last.ticks.saturating_add((position - last.position).rem_euclid(cycle)) }
    }

    /// The timestamp is within half a cycle of the other, before or after.
    pub(super) fn near(self, other: Reading, timestamp: u32) -> Reading {
        self.beside(other, self.first(timestamp))
    }

    /// `own`, with its ticks counted as those of `other` are.
    pub(super) fn beside(self, other: Reading, own: Reading) -> Reading {
        let half = self.cycle() / 2;
        let step = (own.position - other.position + half).rem_euclid(self.cycle()) - half;
        Reading { ticks: other.ticks.saturating_add(step), ..own }
    }
}
