//! A point in time as people write it: since the first event, or by the wall clock.

use std::str::FromStr;

use jiff::tz::TimeZone;
use jiff::{Timestamp, civil};

use super::number::Number;
use super::quoting::cite;
use crate::support::units;
use crate::trace::{Nanos, Trace};

const UNITS: &str = "ns, us, ms, s, min or h";

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Moment {
    Offset(Nanos),
    Unix(i128),
    /// On whichever day puts it in the trace, or nearest to it.
    TimeOfDay(civil::Time, TimeZone),
}

pub(super) fn parse_duration(text: &str) -> Result<Nanos, String> {
    match (units::parse_duration(text), Number::parse(text)) {
        (Some(nanos), _) => Ok(nanos),
        (None, Some(Number::Integer(0))) => Ok(0),
        (None, Some(_)) => Err(format!("{} needs a unit: {UNITS}", cite(text))),
        (None, None) => Err(format!("{} is not a time such as 1.5ms; the units are {UNITS}", cite(text))),
    }
}

impl FromStr for Moment {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Without a colon, `1200` would read as noon.
        if !text.contains(':') {
            return parse_duration(text).map(Self::Offset);
        }
        Self::by_wall_clock(text.trim(), TimeZone::system()).ok_or_else(|| {
            format!("{} is not a wall-clock time such as 14:02:45.5 or 2025-10-08T21:02:45Z", cite(text))
        })
    }
}

impl Moment {
    fn by_wall_clock(text: &str, local: TimeZone) -> Option<Self> {
        if let Ok(instant) = text.parse::<Timestamp>() {
            return Some(Self::Unix(instant.as_nanosecond()));
        }
        if let Ok(date_and_time) = text.parse::<civil::DateTime>() {
            return Some(Self::Unix(local.to_timestamp(date_and_time).ok()?.as_nanosecond()));
        }
        let (time, zone) = text.strip_suffix(['Z', 'z']).map_or((text, local), |time| (time, TimeZone::UTC));
        // These formats take `9:05`, and refuse an offset that `parse` would drop.
        let time =
            ["%H:%M:%S%.f", "%H:%M"].iter().find_map(|format| civil::Time::strptime(format, time).ok())?;
        Some(Self::TimeOfDay(time, zone))
    }

    /// As in `runs from 0 to 7ms`, with the wall clock if there is one.
    pub(crate) fn range_of(trace: &Trace) -> String {
        let end = trace.span().end;
        let [first, last] = [0, end].map(|time| trace.wall_clock(time).and_then(units::utc));
        let by_clock = first.zip(last).map(|(first, last)| format!(" ({first} to {last})"));
        format!("runs from 0 to {}{}", units::exact_duration(end), by_clock.unwrap_or_default())
    }

    /// The time since the first event, which is negative for a moment before it.
    pub(crate) fn resolve(&self, trace: &Trace) -> Result<Nanos, String> {
        let origin = trace.wall_clock(0);
        let offset = match self {
            Self::Offset(nanos) => return Ok(*nanos),
            Self::Unix(unix) => origin.map(|origin| unix.saturating_sub(origin)),
            Self::TimeOfDay(time, zone) => {
                origin.and_then(|it| nearest_day(*time, zone, it, trace.span().end))
            }
        };
        let offset =
            offset.ok_or("this trace has no wall clock; give the time since its first event, as in 1.5s")?;
        Ok(offset.clamp(Nanos::MIN.into(), Nanos::MAX.into()) as Nanos)
    }
}

fn nearest_day(time: civil::Time, zone: &TimeZone, origin: i128, length: Nanos) -> Option<i128> {
    let seconds = i64::try_from(origin.div_euclid(1_000_000_000)).ok()?;
    let day = zone.to_datetime(Timestamp::new(seconds, 0).ok()?).date();
    let days = [day.yesterday().ok()?, day, day.tomorrow().ok()?];
    let instants = days.into_iter().filter_map(|day| zone.to_timestamp(day.to_datetime(time)).ok());
    let offsets = instants.map(|instant| instant.as_nanosecond() - origin);
    offsets.min_by_key(|&offset| offset.abs_diff(offset.clamp(0, length.into())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;

    const SECOND: i64 = 1_000_000_000;

    #[test]
    fn a_wall_clock_is_placed_in_a_trace_that_crosses_local_midnight() {
        let mut test = TestTrace::default();
        test.instant(0, "first").instant(120 * SECOND, "last");
        test.parts.wall_clock = "2025-10-09T06:59:00Z".parse().ok().map(Timestamp::as_nanosecond);
        let trace = test.build();
        let read = |text| Moment::by_wall_clock(text, TimeZone::fixed(jiff::tz::offset(-7)));
        for (text, offset) in [
            ("2025-10-09T06:59:01Z", SECOND),
            ("2025-10-09t08:59:02+02:00", 2 * SECOND),
            ("2025-10-08 23:59:03", 3 * SECOND),
            ("23:59:00.25", SECOND / 4),
            ("0:00:30", 90 * SECOND),
            ("23:58", -60 * SECOND),
            ("07:00Z", 60 * SECOND),
        ] {
            assert_eq!(read(text).unwrap().resolve(&trace), Ok(offset), "{text}");
        }
        assert_eq!(["25:00", "14:00+02:00", "a:b"].map(read), [None, None, None]);
        let without_clock = TestTrace::default().build();
        assert!(read("14:00").unwrap().resolve(&without_clock).unwrap_err().contains("no wall clock"));
    }
}
