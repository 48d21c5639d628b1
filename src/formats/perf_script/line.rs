//! The two kinds of line that `perf script` prints.

/// `COMMAND [PID/]TID [[CPU]] SECONDS: [PERIOD] EVENT: REST`. The command may hold spaces.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Header<'a> {
    pub(super) command: &'a str,
    pub(super) pid: Option<i64>,
    pub(super) tid: i64,
    pub(super) cpu: Option<u64>,
    pub(super) time: i64,
    pub(super) period: Option<u64>,
    pub(super) event: &'a str,
    /// A tracepoint's fields, or the sampled frame if no call graph was recorded.
    pub(super) rest: &'a str,
}

impl<'a> Header<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        line.match_indices(':').find_map(|(colon, _)| Self::split(&line[..colon], &line[colon + 1..]))
    }

    fn split(before: &'a str, after: &'a str) -> Option<Self> {
        // Looking back only over digits keeps the search linear.
        let seconds_at = before.trim_end_matches(|it: char| it.is_ascii_digit() || it == '.').len();
        let time = nanos(&before[seconds_at..])?;
        let (mut before, mut word) = last_word(before[..seconds_at].strip_suffix(' ')?);
        let cpu = word.strip_prefix('[').and_then(|cpu| cpu.strip_suffix(']')?.parse().ok());
        if cpu.is_some() || word == "[-01]" {
            (before, word) = last_word(before);
        }
        let (pid, tid) = match word.split_once('/') {
            Some((pid, tid)) => (Some(pid.parse().ok()?), tid.parse().ok()?),
            None => (None, word.parse().ok()?),
        };
        let (mut word, mut rest) = first_word(after);
        let period = word.parse().ok();
        if period.is_some() {
            (word, rest) = first_word(rest);
        }
        let (event, rest) = match word.strip_suffix(':') {
            Some(event) => (event, rest),
            // `-F` can leave the event out.
            None if period.is_some() => ("", first_word(after).1),
            None => ("", after.trim()),
        };
        Some(Self { command: before.trim(), pid, tid, cpu, time, period, event, rest })
    }
}

/// A tracepoint is `subsystem:name`, whereas a counter has at most modifiers after a colon.
pub(super) fn as_tracepoint(event: &str) -> Option<(&str, &str)> {
    event.split_once(':').filter(|(_, name)| !name.chars().all(|it| "ukhpIGHPSDWebRX".contains(it)))
}

/// `ADDRESS [NAME[+0xOFFSET]] [(FILE)]`.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct FrameLine<'a> {
    pub(super) address: u64,
    /// Empty if it is not known, as is `module`.
    pub(super) function: &'a str,
    pub(super) module: &'a str,
}

impl<'a> FrameLine<'a> {
    pub(super) fn parse(line: &'a str) -> Option<Self> {
        let (address, rest) = first_word(line);
        let address = u64::from_str_radix(address, 16).ok()?;
        let (function, file) = match rest.strip_suffix(" (deleted))").or_else(|| rest.strip_suffix(')')) {
            Some(open) => open.rsplit_once(" (").or_else(|| Some(("", open.strip_prefix('(')?))),
            None => None,
        }
        .unwrap_or((rest, ""));
        let function = match function.rsplit_once("+0x") {
            Some((name, offset)) if offset.bytes().all(|digit| digit.is_ascii_hexdigit()) => name,
            _ => function,
        };
        let known = |text: &'a str| if matches!(text, "[unknown]" | "inlined") { "" } else { text };
        Some(Self {
            address,
            function: known(function),
            module: known(file.rsplit('/').next().unwrap_or(file)),
        })
    }
}

fn nanos(seconds: &str) -> Option<i64> {
    let (whole, fraction) = seconds.split_once('.')?;
    let scale = 10_i64.pow(9_usize.checked_sub(fraction.len())? as u32);
    whole.parse::<i64>().ok()?.checked_mul(1_000_000_000)?.checked_add(fraction.parse::<i64>().ok()? * scale)
}

/// The word, and what follows it.
fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(' ').map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// What precedes the word, and the word.
fn last_word(text: &str) -> (&str, &str) {
    let text = text.trim_end();
    text.rsplit_once(' ').unwrap_or(("", text))
}
