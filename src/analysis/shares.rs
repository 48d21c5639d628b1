//! Whose work fills a region, by provider and then by event name.
//!
//! Busy time is the union of slices, clipped to the region, so nesting never counts twice and no
//! share passes 100%.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::window::Window;
use crate::support::progress::{Cancelled, Progress};
use crate::trace::{EventId, EventSetBuilder, ProcessId, ProviderId, Slice, SliceId, SpanSet, Trace};

pub(crate) const UNEXPLAINED: &str = "(unexplained)";

#[derive(Clone, Debug)]
pub(crate) struct Share {
    pub(crate) provider: ProviderId,
    pub(crate) process: ProcessId,
    /// In a breakdown by name, the event or slice name.
    pub(crate) name: Option<String>,
    pub(crate) events: u64,
    pub(crate) busy: SpanSet,
    /// Those that touch the window, in order of start.
    pub(crate) slices: Vec<SliceId>,
    /// Events that start or end no slice.
    pub(crate) markers: Vec<EventId>,
}

impl Window {
    /// Whether a provider's row shows before the user asks for all of them.
    pub(crate) fn is_notable(&self, trace: &Trace, share: &Share) -> bool {
        self.percent(share.busy.total()) >= self.threshold_percent
            || (self.is_special(trace, share.provider)
                && (share.process == self.process || share.busy.total() > 0))
    }

    /// Where other processes' work is listed too, it says whose slices are meant.
    pub(crate) fn unexplained_title(&self, trace: &Trace) -> String {
        if self.with_other_processes {
            format!("(unexplained in {})", trace[self.process].title())
        } else {
            UNEXPLAINED.to_owned()
        }
    }
}

/// One share for each provider and process: the window's own process first, and in each process the
/// special providers first, then the busiest.
pub(crate) fn by_provider(
    trace: &Trace,
    window: &Window,
    progress: &Progress,
) -> Result<Vec<Share>, Cancelled> {
    let timeline = trace.timeline();
    let mut table = Table::default();
    let mut paired = EventSetBuilder::default();
    for (id, slice) in window.slices(trace) {
        progress.check()?;
        let share = table.share(timeline[slice.name].provider, trace.process_of(slice.begin), None);
        share.add_slice(id, slice).for_each(|event| paired.insert(event));
    }
    let paired = paired.finish();
    for event in window.events(trace) {
        progress.check()?;
        let share = table.share(trace[trace.kind_of(event)].provider, trace.process_of(event), None);
        share.events += 1;
        share.markers.extend(Some(event).filter(|&event| !paired.contains(event)));
    }
    Ok(table.sorted(trace, window))
}

/// One share for each name of these providers, in the order of `by_provider`. The two events of a
/// slice count under the slice's name.
pub(crate) fn by_name(
    trace: &Trace,
    window: &Window,
    providers: &[ProviderId],
    progress: &Progress,
) -> Result<Vec<Share>, Cancelled> {
    let timeline = trace.timeline();
    let mut table = Table::default();
    let mut paired = EventSetBuilder::default();
    for (id, slice) in window.slices(trace) {
        progress.check()?;
        let name = &timeline[slice.name];
        if providers.contains(&name.provider) {
            let share = table.share(name.provider, trace.process_of(slice.begin), Some(&name.text));
            for event in share.add_slice(id, slice) {
                share.events +=
                    u64::from(window.spans.contains(trace.time(event)) && window.keeps_event(event));
                paired.insert(event);
            }
        }
    }
    let paired = paired.finish();
    for event in window.events(trace).filter(|&event| !paired.contains(event)) {
        progress.check()?;
        let kind = &trace[trace.kind_of(event)];
        if providers.contains(&kind.provider) {
            let share = table.share(kind.provider, trace.process_of(event), Some(kind.base_name()));
            share.events += 1;
            share.markers.push(event);
        }
    }
    Ok(table.sorted(trace, window))
}

/// The part of the window that no slice of its own process covers.
pub(crate) fn unexplained(window: &Window, by_provider: &[Share]) -> SpanSet {
    let own = by_provider.iter().filter(|share| share.process == window.process);
    window.spans.without(&own.flat_map(|share| share.busy.spans()).copied().collect())
}

impl Share {
    /// Its name, after its process if that is not the window's own.
    pub(crate) fn title(&self, trace: &Trace, window: &Window) -> String {
        let name = self.name.as_ref().unwrap_or(&trace[self.provider].name);
        let name = if name.is_empty() { "(no name)" } else { name };
        if self.process == window.process {
            name.to_owned()
        } else {
            format!("{}: {name}", trace[self.process].title())
        }
    }

    /// Returns the slice's events.
    fn add_slice(&mut self, id: SliceId, slice: &Slice) -> impl Iterator<Item = EventId> + use<> {
        if !slice.is_marker() {
            self.slices.push(id);
            self.busy.push(slice.span);
        }
        slice.events()
    }
}

#[derive(Default)]
struct Table<'a> {
    places: HashMap<(ProviderId, ProcessId, Option<&'a str>), usize>,
    shares: Vec<Share>,
}

impl<'a> Table<'a> {
    fn share(&mut self, provider: ProviderId, process: ProcessId, name: Option<&'a str>) -> &mut Share {
        let at = *self.places.entry((provider, process, name)).or_insert_with(|| {
            let (name, busy) = (name.map(str::to_owned), SpanSet::default());
            self.shares.push(Share {
                provider,
                process,
                name,
                events: 0,
                busy,
                slices: Vec::new(),
                markers: Vec::new(),
            });
            self.shares.len() - 1
        });
        &mut self.shares[at]
    }

    fn sorted(mut self, trace: &Trace, window: &Window) -> Vec<Share> {
        for share in &mut self.shares {
            share.busy.keep_within(&window.spans);
        }
        self.shares.sort_by_cached_key(|share| {
            let (foreign, ordinary) =
                (share.process != window.process, !window.is_special(trace, share.provider));
            (foreign, ordinary, Reverse(share.busy.total()), Reverse(share.events))
        });
        self.shares
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::testing::TestTrace;
    use crate::trace::{Nanos, Span};

    fn sample() -> (Trace, Window) {
        let mut test = TestTrace::default();
        let app = test.process(8, "app.exe", None);
        test.provider("Ui", None)
            .begin(0, "Layout")
            .begin(20, "Measure")
            .end(30, "Measure")
            .end(40, "Layout");
        test.instant(45, "Tick").provider("Disk", None).complete(90, "Read", 50);
        test.process(16, "shell.exe", None);
        test.complete(5, "Read", 200);
        (test.build(), Window::new(app, [Span::new(10, 110)].into_iter().collect()))
    }

    fn rows(trace: &Trace, shares: &[Share]) -> Vec<(String, u64, Nanos)> {
        let name = |share: &Share| share.name.clone().unwrap_or_else(|| trace[share.provider].name.clone());
        shares.iter().map(|share| (name(share), share.events, share.busy.total())).collect()
    }

    #[test]
    fn busy_time_is_a_union_clipped_to_the_region() {
        let (trace, window) = sample();
        let shares = by_provider(&trace, &window, &Progress::default()).unwrap();
        assert_eq!(rows(&trace, &shares), [("Ui".into(), 4, 30), ("Disk".into(), 1, 20)]);
        assert_eq!(unexplained(&window, &shares).spans(), [Span::new(40, 90)]);
    }

    #[test]
    fn special_providers_lead_and_other_processes_follow() {
        let (trace, window) = sample();
        let window = Window { with_other_processes: true, special_providers: vec!["disk".into()], ..window };
        let shares = by_provider(&trace, &window, &Progress::default()).unwrap();
        assert_eq!(
            rows(&trace, &shares),
            [("Disk".into(), 1, 20), ("Ui".into(), 4, 30), ("Disk".into(), 0, 100)]
        );
        assert_eq!(unexplained(&window, &shares).total(), 50);
    }

    #[test]
    fn names_keep_unpaired_events_as_markers() {
        let (trace, window) = sample();
        let shares = by_name(&trace, &window, &[ProviderId::new(0)], &Progress::default()).unwrap();
        assert_eq!(
            rows(&trace, &shares),
            [("Layout".into(), 1, 30), ("Measure".into(), 2, 10), ("Tick".into(), 1, 0)]
        );
        assert_eq!(shares.iter().map(|share| share.markers.len()).collect::<Vec<_>>(), [0, 0, 1]);
    }
}
