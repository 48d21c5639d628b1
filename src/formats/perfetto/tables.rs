//! The names of packet kinds, typed arguments, ftrace events, counters and units, from `tables.txt`.
//!
//! Under a `[section]`, a line is a field's number, its name, and the members of its message. Members
//! count up from 1 unless they start with `NUMBER=`. `:i` marks a signed one and `:b` a boolean.

use std::borrow::Cow;
use std::sync::LazyLock;

use foldhash::HashMap;

pub(super) static PACKETS: LazyLock<Section> = LazyLock::new(|| section("[packets]"));
pub(super) static ARGUMENTS: LazyLock<Section> = LazyLock::new(|| section("[arguments]"));
pub(super) static FTRACE: LazyLock<Section> = LazyLock::new(|| section("[ftrace]"));
pub(super) static VMSTAT: LazyLock<Section> = LazyLock::new(|| section("[vmstat]"));
pub(super) static GPU_UNITS: LazyLock<Section> = LazyLock::new(|| section("[gpu units]"));

type Section = HashMap<u32, Schema>;

#[derive(PartialEq)]
pub(super) struct Schema {
    pub(super) name: Cow<'static, str>,
    /// By number.
    pub(super) members: Vec<Member>,
}

#[derive(PartialEq)]
pub(super) struct Member {
    pub(super) number: u32,
    pub(super) name: Cow<'static, str>,
    pub(super) integer: Integer,
}

/// What a varint stands for.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Integer {
    Unsigned,
    Signed,
    Boolean,
}

impl Schema {
    pub(super) fn member(&self, number: u32) -> Option<&Member> {
        self.members.binary_search_by_key(&number, |member| member.number).ok().map(|at| &self.members[at])
    }
}

fn section(title: &str) -> Section {
    let lines = include_str!("tables.txt").lines().skip_while(|&line| line != title).skip(1);
    lines.map_while(parse_line).collect()
}

fn parse_line(line: &'static str) -> Option<(u32, Schema)> {
    let mut words = line.split(' ');
    let (field, name) = (words.next()?.parse().ok()?, words.next()?);
    let mut number = 0;
    let members = words.map(|word| {
        let (given, word) = word.split_once('=').unwrap_or(("", word));
        number = given.parse().unwrap_or(number + 1);
        let (name, integer) = match word.split_once(':') {
            Some((name, "i")) => (name, Integer::Signed),
            Some((name, _)) => (name, Integer::Boolean),
            None => (word, Integer::Unsigned),
        };
        Member { number, name: name.into(), integer }
    });
    Some((field, Schema { name: name.into(), members: members.collect() }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_is_read() {
        let lines = include_str!("tables.txt").lines().filter(|line| line.starts_with(char::is_numeric));
        assert_eq!(
            [&PACKETS, &ARGUMENTS, &FTRACE, &VMSTAT, &GPU_UNITS].iter().map(|it| it.len()).sum::<usize>(),
            lines.count()
        );
        assert_eq!(FTRACE[&4].member(6).map(|member| &*member.name), Some("next_pid"));
    }
}
