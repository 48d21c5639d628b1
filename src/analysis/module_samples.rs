//! How many CPU samples each module has: in a window of one process, and over all stacks, which tells
//! whose symbols are worth finding.

use foldhash::HashMap;

use super::cpu::by_process;
use super::window::Window;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{Nanos, Span, SpanSet, Trace};

const UNKNOWN_MODULE: &str = "(unknown)";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct ModuleSamples {
    pub(crate) module: String,
    pub(crate) samples: u64,
    /// They were in methods compiled from the module at run time, and not in its image.
    pub(crate) is_jit: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct StackCounts {
    pub(crate) innermost: u64,
    /// With the module anywhere in the stack, once per sample.
    pub(crate) on_stack: u64,
}

/// By module id, over all processes but the idle one.
pub(crate) fn count(trace: &Trace) -> Vec<StackCounts> {
    let stacks = trace.stacks();
    let mut by_stack = vec![0; stacks.stacks().len()];
    for sample in stacks.samples(trace, Span::new(Nanos::MIN, Nanos::MAX)) {
        if let Some(stack) = sample.stack
            && !trace[sample.thread].is_idle
        {
            by_stack[stack.index()] += 1;
        }
    }
    let mut modules = vec![StackCounts::default(); stacks.modules().len()];
    let mut last_counted = vec![None; modules.len()];
    for ((stack, _), samples) in stacks.stacks().zip(by_stack).filter(|&(_, samples)| samples > 0) {
        for (depth, frame) in stacks.walk(Some(stack)).enumerate() {
            let Some(module) = stacks.module_of(frame) else { continue };
            if depth == 0 {
                modules[module.index()].innermost += samples;
            }
            if last_counted[module.index()].replace(stack) != Some(stack) {
                modules[module.index()].on_stack += samples;
            }
        }
    }
    modules
}

/// For each window's own process, the module with the most samples first.
pub(crate) fn top_modules(
    trace: &Trace,
    windows: &[Window],
    progress: &Progress,
) -> Result<Vec<Vec<ModuleSamples>>, Cancelled> {
    let (windows_of, stacks) = (by_process(windows), trace.stacks());
    let mut counts: Vec<HashMap<(Option<&str>, bool), u64>> = vec![HashMap::default(); windows.len()];
    let all_time: SpanSet = windows.iter().flat_map(|window| window.spans.spans()).copied().collect();
    for sample in all_time.hull().into_iter().flat_map(|hull| stacks.samples(trace, hull)) {
        progress.check()?;
        let own_windows = windows_of.get(&trace[sample.thread].process).into_iter().flatten();
        for &window in own_windows.filter(|&&window| {
            windows[window].spans.contains(sample.time)
                && sample.event.is_none_or(|it| windows[window].keeps_event(it))
        }) {
            let frame = stacks.walk(sample.stack).next();
            let module = frame.and_then(|frame| stacks.module_of(frame)).map(|module| &*stacks[module].name);
            let is_jit = module.is_some() && frame.is_some_and(|frame| stacks[frame].module.is_none());
            *counts[window].entry((module, is_jit)).or_default() += 1;
        }
    }
    let row = |((module, is_jit), samples): ((Option<&str>, bool), u64)| {
        let module = [module.unwrap_or(UNKNOWN_MODULE), if is_jit { " (JIT)" } else { "" }].concat();
        ModuleSamples { module, samples, is_jit }
    };
    Ok(counts.into_iter().map(|counts| sorted(counts.into_iter().map(row).collect())).collect())
}

/// One row per image, so that all code which lies in none is unknown.
pub(crate) fn by_image(mut modules: Vec<ModuleSamples>) -> Vec<ModuleSamples> {
    let in_none = modules.extract_if(.., |it| it.is_jit || it.module == UNKNOWN_MODULE);
    if let samples @ 1.. = in_none.map(|it| it.samples).sum() {
        modules.push(ModuleSamples { module: UNKNOWN_MODULE.to_owned(), samples, is_jit: false });
    }
    sorted(modules)
}

fn sorted(mut modules: Vec<ModuleSamples>) -> Vec<ModuleSamples> {
    modules.sort_unstable_by(|a, b| b.samples.cmp(&a.samples).then_with(|| a.module.cmp(&b.module)));
    modules
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;

    #[test]
    fn samples_count_by_module_within_the_scope_and_process() {
        let mut test = TestTrace::default();
        let process = test.process(8, "app.exe", None);
        test.sample(0, "a.dll!f").sample(5, "a.dll!f;b.dll!g").sample(6, "").sample(7, "b.dll!h");
        test.process(16, "other.exe", None);
        test.sample(8, "c.dll!f");
        let window = Window::new(process, [Span::new(5, 10)].into_iter().collect());
        let modules = top_modules(&test.build(), &[window], &Progress::default()).unwrap().concat();
        let rows: Vec<_> = modules.iter().map(|it| (it.module.as_str(), it.samples)).collect();
        assert_eq!(rows, [("b.dll", 2), (UNKNOWN_MODULE, 1)]);
    }
}
