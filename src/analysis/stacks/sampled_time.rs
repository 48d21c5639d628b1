//! Estimates each function's self time from CPU samples, so that runs can be compared.

use foldhash::HashMap;

use crate::analysis::window::Window;
use crate::trace::{Function, Nanos, Span, Trace};

/// The sampling interval is the median of this many gaps between a thread's samples.
const GAPS_MEASURED: usize = 10_000;

pub(crate) struct SampledTime<'a> {
    trace: &'a Trace,
    /// What one sample stands for; 0 if no thread has two.
    interval: Nanos,
}

impl<'a> SampledTime<'a> {
    pub(crate) fn new(trace: &'a Trace) -> Self {
        let (mut latest, mut gaps) = (vec![None; trace.catalog().threads().len()], Vec::new());
        for sample in trace.stacks().samples(trace, Span::new(0, Nanos::MAX)) {
            // Every CPU's idle thread has tid 0, so its samples lie closer together.
            let is_idle = trace[sample.thread].is_idle;
            let earlier: Option<Nanos> = latest[sample.thread.index()].replace(sample.time);
            gaps.extend(earlier.map(|earlier| sample.time - earlier).filter(|&gap| gap > 0 && !is_idle));
            if gaps.len() == GAPS_MEASURED {
                break;
            }
        }
        gaps.sort_unstable();
        Self { trace, interval: gaps.get(gaps.len().saturating_sub(1) / 2).copied().unwrap_or(0) }
    }

    /// For the window's own process. Offsets differ between builds, so frames with no name count by module.
    pub(crate) fn by_function(&self, window: &Window) -> Vec<(String, Nanos)> {
        let (trace, stacks) = (self.trace, self.trace.stacks());
        let mut counts: HashMap<_, Nanos> = HashMap::default();
        for sample in window.spans.hull().into_iter().flat_map(|hull| stacks.samples(trace, hull)) {
            if let Some(stack) = sample.stack
                && trace[sample.thread].process == window.process
                && window.spans.contains(sample.time)
            {
                *counts.entry(trace.frame_names().function_of(stacks[stack].frame)).or_default() += 1;
            }
        }
        let time = |(function, count): (_, Nanos)| {
            let name = match &trace.frame_names()[function] {
                Function { name, is_named: true, .. } => name.to_string(),
                Function { module: Some(module), .. } => format!("(unnamed in {module})"),
                Function { module: None, .. } => "(unnamed)".to_owned(),
            };
            (name, count.saturating_mul(self.interval))
        };
        counts.into_iter().map(time).collect()
    }
}
