//! Cuts long names to a column so that they can still be told apart.

use std::collections::BTreeMap;

use crate::support::text::{ellipsize, prefix_fitting, printable, width};

/// Below this, a second cut would leave nothing to read.
const MIN_WIDTH_TO_SKIP: usize = 8;
/// Names can be megabytes long; only this many columns of each are compared.
const MAX_COMPARED: usize = 1000;

/// Splits off an id or a count, as in ` (4312)` or ` x263`, which is never what is cut.
fn split_suffix(name: &str, columns: usize) -> (&str, &str) {
    let (stem, suffix) = name.split_at(name.rfind(' ').unwrap_or(name.len()));
    let number = suffix.strip_prefix(" x").or_else(|| suffix.strip_prefix(" (")?.strip_suffix(')'));
    let is_number = number
        .is_some_and(|it| !it.is_empty() && it.bytes().all(|byte| byte.is_ascii_digit() || byte == b','));
    if is_number && suffix.len() + 4 <= columns { (stem, suffix) } else { (name, "") }
}

/// One name, made printable and cut at its end.
pub(super) fn shorten(name: &str, columns: usize, ellipsis: &str) -> String {
    let name = printable(name);
    let (stem, suffix) = split_suffix(&name, columns);
    format!("{}{suffix}", ellipsize(stem, columns - suffix.len(), ellipsis))
}

/// The names of a list's visible rows. Those that would be cut to the same text lose the middle of
/// what they share instead.
pub(super) fn shorten_all<S: AsRef<str>>(names: &[S], columns: usize, ellipsis: &str) -> Vec<String> {
    let names: Vec<_> = names.iter().map(|name| printable(name.as_ref())).collect();
    let split: Vec<(&str, &str)> = names.iter().map(|name| split_suffix(name, columns)).collect();
    let stems: Vec<_> = split
        .iter()
        .map(|(stem, suffix)| (prefix_fitting(stem, MAX_COMPARED), columns - suffix.len()))
        .collect();
    cut_stems(&stems, ellipsis).into_iter().zip(split).map(|(stem, (_, suffix))| stem + suffix).collect()
}

/// Each stem comes with the columns that it may take.
fn cut_stems(stems: &[(&str, usize)], ellipsis: &str) -> Vec<String> {
    let mut cut: Vec<String> =
        stems.iter().map(|&(stem, room)| ellipsize(stem, room, ellipsis).into_owned()).collect();
    // A difference in the last few columns that fit is too little to go by.
    let mut alike: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
    for (at, &(stem, room)) in stems.iter().enumerate() {
        if width(stem) > room && room >= MIN_WIDTH_TO_SKIP {
            alike.entry(prefix_fitting(stem, room * 3 / 4)).or_default().push(at);
        }
    }
    for group in alike.into_values() {
        let (first, room) = (stems[group[0]].0, group.iter().map(|&at| stems[at].1).min().unwrap_or(0));
        let differences = group.iter().filter_map(|&at| first_difference(first, stems[at].0));
        let Some(shared) = differences.min().map(|at| &first[..at]) else { continue };
        let head = prefix_fitting(shared, room / 4);
        let used = width(head) + width(ellipsis);
        // The rest starts with a whole word, if that leaves room for the difference.
        let word = shared.rfind(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric()).map_or(0, |at| at + 1);
        let start =
            if word > head.len() && width(&shared[word..]) * 2 < room - used { word } else { shared.len() };
        let rests: Vec<_> = group.iter().map(|&at| (&stems[at].0[start..], stems[at].1 - used)).collect();
        // Where all the rest fits, as much as possible of the start is kept.
        let spare = rests.iter().map(|&(rest, room)| room.saturating_sub(width(rest))).min().unwrap_or(0);
        let head = prefix_fitting(&first[..start], width(head) + spare);
        for (&at, rest) in group.iter().zip(cut_stems(&rests, ellipsis)) {
            cut[at] = format!("{head}{ellipsis}{rest}");
        }
    }
    cut
}

/// In bytes; `None` if they are equal.
fn first_difference(a: &str, b: &str) -> Option<usize> {
    let differing = a.char_indices().zip(b.chars()).find(|((_, a), b)| a != b).map(|((at, _), _)| at);
    (a != b).then(|| differing.unwrap_or(a.len().min(b.len())))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;

    #[test]
    fn what_names_share_is_cut_and_ids_are_kept() {
        let names = [
            "node,node.threadpoolwork,node.threadpoolwork.async",
            "node,node.threadpoolwork,node.threadpoolwork.sync",
            "system_server_and_more (1234)",
            "short",
        ];
        assert_eq!(
            shorten_all(&names, 20, "…"),
            ["node,node.thre…async", "node,node.thre…sync", "system_serve… (1234)", "short"]
        );
    }

    proptest! {
        #![proptest_config(seeded(300))]
        #[test]
        fn no_name_outgrows_its_column(names in prop::collection::vec("a{0,30}[ab 起é]{0,30}( x12)?", 0..8), columns in 0usize..40) {
            for ellipsis in ["…", "..."] {
                prop_assert!(shorten_all(&names, columns, ellipsis).iter().all(|name| width(name) <= columns));
            }
        }
    }
}
