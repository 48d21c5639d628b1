//! Durations, counts and sizes as people write and read them.

const TIME_UNITS: [(&str, i64); 4] = [("s", 1_000_000_000), ("ms", 1_000_000), ("us", 1_000), ("ns", 1)];

/// A duration to about four figures, as in `41.2 ms` or `1.204 s`.
pub(crate) fn duration(nanos: i64) -> String {
    let size = nanos.unsigned_abs();
    let (sign, seconds) = (if nanos < 0 { "-" } else { "" }, size / 1_000_000_000);
    match size {
        0..1_000 => format!("{nanos} ns"),
        1_000..999_950 => format!("{:.1} us", nanos as f64 / 1e3),
        999_950..9_995_000 => format!("{:.2} ms", nanos as f64 / 1e6),
        9_995_000..999_950_000 => format!("{:.1} ms", nanos as f64 / 1e6),
        999_950_000..100_000_000_000 => format!("{:.3} s", nanos as f64 / 1e9),
        100_000_000_000..3_600_000_000_000 => format!("{sign}{}m {:02}s", seconds / 60, seconds % 60),
        _ => format!("{sign}{}h {:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// As `duration`, with a sign either way.
pub(crate) fn signed_duration(nanos: i64) -> String {
    format!("{}{}", if nanos > 0 { "+" } else { "" }, duration(nanos))
}

/// A point in a trace, to the microsecond: `361.204 ms`.
pub(crate) fn offset(nanos: i64) -> String {
    let (sign, micros) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs() / 1000);
    format!("{sign}{}.{:03} ms", count(micros / 1000), micros % 1000)
}

/// A duration with no digit lost and none to spare, which `parse_duration` reads back: `1.5ms`.
pub(crate) fn exact_duration(nanos: i64) -> String {
    let size = nanos.unsigned_abs();
    let (unit, scale) = TIME_UNITS.into_iter().find(|&(_, scale)| size >= scale as u64).unwrap_or(("ns", 1));
    let (scale, sign) = (scale as u64, if nanos < 0 { "-" } else { "" });
    let number = format!("{}.{:0digits$}", size / scale, size % scale, digits = scale.ilog10() as usize);
    format!("{sign}{}{unit}", number.trim_end_matches('0').trim_end_matches('.'))
}

/// Reads `1.5s`, `2 ms`, `40µs` or `3min`, exactly. A number without a unit is no duration.
pub(crate) fn parse_duration(text: &str) -> Option<i64> {
    let text = text.trim().to_lowercase();
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let scale: i128 = match unit {
        "h" => 3_600_000_000_000,
        "m" | "min" => 60_000_000_000,
        "sec" => 1_000_000_000,
        "µs" | "μs" => 1_000,
        _ => TIME_UNITS.into_iter().find(|&(name, _)| name == unit)?.1.into(),
    };
    let (whole, fraction) = number.trim().split_once('.').unwrap_or((number.trim(), ""));
    if fraction.len() > 20 || !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
    i64::try_from(digits.checked_mul(scale)? / 10_i128.pow(fraction.len() as u32)).ok()
}

/// In whole percent, but what is not nothing is never `0%`.
pub(crate) fn percent(percent: f64) -> String {
    if percent > 0.0 && percent < 0.5 { "<1%".to_owned() } else { format!("{percent:.0}%") }
}

/// `48,112`.
pub(crate) fn count(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// `1 event`, `2,041 events`, `3 processes`.
pub(crate) fn counted(number: u64, noun: &str) -> String {
    let ending = match number {
        1 => "",
        _ if noun.ends_with('s') || noun.ends_with("ch") => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", count(number))
}

/// `1.4 GB`.
pub(crate) fn bytes(size: u64) -> String {
    let unit = [("GB", 1e9), ("MB", 1e6), ("kB", 1e3)].into_iter().find(|&(_, scale)| size as f64 >= scale);
    unit.map_or_else(|| counted(size, "byte"), |(name, scale)| format!("{:.1} {name}", size as f64 / scale))
}

/// Unix nanoseconds in RFC 3339 form, in UTC.
pub(crate) fn utc(unix_nanos: i128) -> Option<String> {
    let seconds = i64::try_from(unix_nanos.div_euclid(1_000_000_000)).ok()?;
    let time = jiff::Timestamp::new(seconds, unix_nanos.rem_euclid(1_000_000_000) as i32).ok()?;
    Some(time.to_string())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_pick_their_unit_after_rounding() {
        let shown = [999, 999_960, 41_200_000, 999_960_000, -125_000_000_000].map(duration);
        assert_eq!(shown, ["999 ns", "1.00 ms", "41.2 ms", "1.000 s", "-2m 05s"]);
    }

    #[test]
    fn exact_durations_read_back() {
        for nanos in [0, 10, 1_500_000, -2_000, 100_000_000_000, i64::MAX, i64::MIN] {
            assert_eq!(parse_duration(&exact_duration(nanos)), Some(nanos));
        }
        assert_eq!(exact_duration(1_500_000), "1.5ms");
    }

    #[test]
    fn a_duration_needs_a_number_and_a_unit() {
        assert_eq!(parse_duration(".5 MS"), Some(500_000));
        for text in ["12", "ms", "1.2.3s", "1.-2s", "5 parsecs", "99999999999999h"] {
            assert_eq!(parse_duration(text), None, "{text}");
        }
    }

    #[test]
    fn counts_are_grouped() {
        assert_eq!([count(0), count(48_112), counted(3, "process")], ["0", "48,112", "3 processes"]);
    }
}
