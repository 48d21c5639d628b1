//! Finds what a user names: a process, a provider, a region.

use crate::regions::{DefinitionId, RegionSet};
use crate::support::text::{equal_ignoring_case, nearest};
use crate::trace::{NameId, OsId, Process, ProcessId, ProviderId, Slice, Thread, ThreadId, Trace};

#[derive(Debug, thiserror::Error)]
#[error("no {noun} is named {wanted:?}{hint}")]
pub(crate) struct NotFound {
    noun: &'static str,
    wanted: String,
    hint: String,
}

impl NotFound {
    /// `known` has the best suggestions first.
    pub(super) fn new<'a>(noun: &'static str, wanted: &str, known: impl Iterator<Item = &'a str>) -> Self {
        const SHOWN: usize = 5;
        let mut seen = foldhash::HashSet::default();
        let known: Vec<&str> = known.filter(|&name| seen.insert(name)).collect();
        let near = nearest(wanted, known.iter().copied(), SHOWN);
        let hint = match (near.as_slice(), known.len()) {
            ([], 0) => String::new(),
            ([], ..=SHOWN) => format!("; there are: {}", known.join(", ")),
            ([], all) => format!("; there are: {} and {} more", known[..SHOWN].join(", "), all - SHOWN),
            _ => format!("; nearest: {}", near.join(", ")),
        };
        Self { noun, wanted: wanted.to_owned(), hint }
    }
}

fn found<T>(matches: impl Iterator<Item = T>) -> Option<Vec<T>> {
    Some(matches.collect::<Vec<T>>()).filter(|matches| !matches.is_empty())
}

fn without_exe(name: &str) -> &str {
    let stem = name.len().checked_sub(4).and_then(|at| name.split_at_checked(at));
    stem.filter(|(_, ending)| ending.eq_ignore_ascii_case(".exe")).map_or(name, |(stem, _)| stem)
}

fn is_id(id: &OsId, wanted: &str) -> bool {
    match (id, wanted.strip_prefix("0x")) {
        (OsId::Number(id), Some(digits)) => i128::from_str_radix(digits, 16) == Ok(*id),
        (OsId::Number(id), None) => wanted.parse() == Ok(*id),
        (OsId::Text(id), _) => equal_ignoring_case(id, wanted),
        (OsId::Unknown, _) => false,
    }
}

/// Every instance with that pid or else that name, in any case and with or without `.exe`.
pub(crate) fn processes(trace: &Trace, wanted: &str) -> Result<Vec<ProcessId>, NotFound> {
    let wanted = wanted.trim();
    let has_pid = |process: &Process| is_id(&process.pid, wanted);
    let has_name = |process: &Process| {
        process
            .name
            .as_deref()
            .is_some_and(|name| equal_ignoring_case(without_exe(name), without_exe(wanted)))
            || [process.title(), process.label()].iter().any(|name| equal_ignoring_case(name, wanted))
    };
    let those = |test: &dyn Fn(&Process) -> bool| {
        found(trace.catalog().processes().filter(|(_, process)| test(process)).map(|(id, _)| id))
    };
    those(&has_pid).or_else(|| those(&has_name)).ok_or_else(|| {
        let mut busiest: Vec<_> = trace.catalog().processes().collect();
        busiest.sort_by_key(|&(id, _)| std::cmp::Reverse(trace.events_of_process(id)));
        NotFound::new("process", wanted, busiest.iter().filter_map(|(_, process)| process.name.as_deref()))
    })
}

/// The shortest text that `processes` takes for this instance.
pub(crate) fn word_for(trace: &Trace, process: ProcessId) -> String {
    let named = &trace[process];
    let words = [named.name.clone(), Some(named.pid.to_string())].into_iter().flatten();
    let mut unique = words.filter(|word| processes(trace, word).is_ok_and(|found| found == [process]));
    unique.next().unwrap_or_else(|| named.label())
}

/// What `threads` takes for this thread, among those of its process.
pub(crate) fn word_for_thread(thread: &Thread) -> String {
    if thread.tid == OsId::Unknown { thread.label() } else { thread.tid.to_string() }
}

/// Every thread with that tid or else that name, in any case. `processes` is sorted.
pub(crate) fn threads(
    trace: &Trace,
    wanted: &str,
    processes: Option<&[ProcessId]>,
) -> Result<Vec<ThreadId>, NotFound> {
    let wanted = wanted.trim();
    let is_inside = |thread: &Thread| processes.is_none_or(|it| it.binary_search(&thread.process).is_ok());
    let inside = || trace.catalog().threads().filter(|(_, thread)| is_inside(thread));
    let those = |test: &dyn Fn(&Thread) -> bool| found(inside().filter(|(_, it)| test(it)).map(|(id, _)| id));
    let has_name = |thread: &Thread| {
        thread.name.iter().chain([&thread.label()]).any(|name| equal_ignoring_case(name.trim(), wanted))
    };
    those(&|thread| is_id(&thread.tid, wanted)).or_else(|| those(&has_name)).ok_or_else(|| {
        let noun = if processes.is_some() { "thread of that process" } else { "thread" };
        NotFound::new(noun, wanted, inside().filter_map(|(_, thread)| thread.name.as_deref()))
    })
}

/// Those names of `slices` that are `wanted` as it is written or, failing that, in another case.
pub(crate) fn slice_names<'a>(
    trace: &Trace,
    wanted: &str,
    slices: impl Iterator<Item = &'a Slice>,
) -> Result<Vec<NameId>, NotFound> {
    let timeline = trace.timeline();
    let mut is_used = vec![false; timeline.names().len()];
    slices.for_each(|slice| is_used[slice.name.index()] = true);
    let used = (0..is_used.len()).filter(|&at| is_used[at]).map(NameId::new);
    found(used.clone().filter(|&id| *timeline[id].text == *wanted))
        .or_else(|| found(used.clone().filter(|&id| equal_ignoring_case(&timeline[id].text, wanted))))
        .ok_or_else(|| NotFound::new("slice", wanted, used.map(|id| &*timeline[id].text)))
}

/// By name or GUID.
pub(crate) fn providers(trace: &Trace, wanted: &str) -> Result<Vec<ProviderId>, NotFound> {
    let guid = uuid::Uuid::try_parse(wanted.trim()).ok();
    let all = trace.catalog().providers();
    let named = all.clone().filter(|(_, it)| {
        equal_ignoring_case(&it.name, wanted.trim()) || (guid.is_some() && it.guid == guid)
    });
    found(named.map(|(id, _)| id))
        .ok_or_else(|| NotFound::new("provider", wanted, all.map(|(_, provider)| provider.name.as_str())))
}

/// Names can repeat, so there may be several.
pub(crate) fn definitions(set: &RegionSet, wanted: &str) -> Result<Vec<DefinitionId>, NotFound> {
    let named = set.definitions().filter(|(_, it)| equal_ignoring_case(&it.name, wanted.trim()));
    found(named.map(|(id, _)| id))
        .ok_or_else(|| NotFound::new("region", wanted, set.definitions().map(|(_, it)| it.name.as_str())))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;

    #[test]
    fn a_name_gives_every_instance_and_a_slip_gets_a_hint() {
        let mut test = TestTrace::default();
        let ids = [(8, "App.exe"), (12, "MyApp.exe"), (16, "app.EXE"), (8, "Other.exe")]
            .map(|(pid, name)| test.process(pid, name, None));
        let trace = test.build();
        assert_eq!(processes(&trace, "APP").unwrap(), [ids[0], ids[2]]);
        assert_eq!(processes(&trace, "8").unwrap(), [ids[0], ids[3]]);
        assert_eq!(ids.map(|id| word_for(&trace, id)), ["App.exe (8)", "MyApp.exe", "16", "Other.exe"]);
        let error = processes(&trace, "Ohter.exe").unwrap_err().to_string();
        assert!(error.contains("nearest: Other.exe"), "{error}");
    }
}
