//! The data that the page draws, cut down to what a browser can take.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::Serialize;

use super::Heading;
use crate::export::excerpt::{Excerpt, REGION_TRACK};
use crate::export::payloads::Payloads;
use crate::export::rows::Rows;
use crate::support::color::Rgb;
use crate::support::text::{ellipsize, printable};
use crate::support::units::{self, counted};
use crate::trace::{Fields, Nanos, ProcessId, Track, TrackId};

/// How many of each a page holds at most.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    pub(super) slices: usize,
    pub(super) instants: usize,
    pub(super) samples: usize,
    pub(super) regions: usize,
}

pub(super) const LIMITS: Limits =
    Limits { slices: 150_000, instants: 50_000, samples: 100_000, regions: 20_000 };
/// In characters, for a name and for a payload.
const MAX_TEXT: usize = 400;

#[derive(Serialize)]
pub(super) struct Page {
    title: String,
    summary: String,
    pub(super) omissions: Vec<String>,
    warnings: Vec<String>,
    end: Nanos,
    /// The name, provider and colour of each sort of bar.
    styles: Vec<[String; 3]>,
    /// The regions of each process first, then each process's tracks.
    groups: Vec<Group>,
}

#[derive(Serialize)]
struct Group {
    name: String,
    is_regions: bool,
    tracks: Vec<PageTrack>,
}

#[derive(Default, Serialize)]
struct PageTrack {
    name: String,
    bars: Vec<Bar>,
    samples: Vec<(Nanos, f64)>,
}

/// Start, duration, row, index of the style, shape, self time and payload.
#[derive(Serialize)]
struct Bar(Nanos, Nanos, u32, usize, Shape, Option<Nanos>, String);

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "lowercase")]
enum Shape {
    Slice,
    /// A slice that was never closed.
    Open,
    Mark,
}

impl Page {
    pub(super) fn new(excerpt: &Excerpt<'_>, heading: Heading<'_>, limits: Limits) -> Self {
        let trace = excerpt.trace;
        let mut builder = Builder {
            excerpt,
            payloads: Payloads::new(trace),
            styles: HashMap::default(),
            tracks: BTreeMap::new(),
            omissions: Vec::new(),
        };
        let mut groups = builder.regions(limits.regions);
        builder.add_slices(limits.slices);
        builder.add_instants(limits.instants);
        let counters = builder.counters(limits.samples);
        groups.extend(builder.processes(counters));
        let mut styles = vec![<[String; 3]>::default(); builder.styles.len()];
        for ((name, provider, color), index) in builder.styles {
            styles[index] = [shown(name), shown(provider), color.to_string()];
        }
        let end =
            excerpt.regions.iter().map(|it| it.region.span.end).fold(trace.timeline().span().end, Nanos::max);
        let facts = [
            counted(excerpt.chosen.len() as u64, "event"),
            counted(excerpt.slices().count() as u64, "slice"),
            units::duration(end),
            shown(heading.narrowed_by),
        ];
        Self {
            title: shown(heading.name),
            summary: facts.into_iter().filter(|fact| !fact.is_empty()).collect::<Vec<_>>().join(" · "),
            omissions: builder.omissions,
            warnings: trace.diagnostics().warnings().iter().map(|warning| shown(&warning.message)).collect(),
            end,
            styles,
            groups,
        }
    }
}

struct Builder<'a> {
    excerpt: &'a Excerpt<'a>,
    payloads: Payloads<'a>,
    styles: HashMap<(&'a str, &'a str, Rgb), usize>,
    tracks: BTreeMap<TrackId, Vec<Bar>>,
    omissions: Vec<String>,
}

impl<'a> Builder<'a> {
    /// As in the Gantt, each name has a track.
    fn regions(&mut self, limit: usize) -> Vec<Group> {
        let all = &self.excerpt.regions;
        self.note_limit("first", "regions", limit, all.len());
        let mut groups = Vec::new();
        for regions in all[..all.len().min(limit)].chunk_by(|a, b| a.process == b.process) {
            let (mut tracks, mut known) = (Vec::new(), HashMap::default());
            for placed in regions {
                let (definition, span) = (placed.definition, placed.region.span);
                let (at, rows) = known.entry(placed.region.definition).or_insert_with(|| {
                    tracks.push(PageTrack { name: shown(&definition.name), ..PageTrack::default() });
                    (tracks.len() - 1, Rows::default())
                });
                let style = self.style(&definition.name, REGION_TRACK, Some(definition.color));
                let shape = if placed.is_marker() { Shape::Mark } else { Shape::Slice };
                let label = shown(placed.region.label.as_deref().unwrap_or_default());
                tracks[*at].bars.push(Bar(
                    span.start,
                    span.duration(),
                    rows.place(span),
                    style,
                    shape,
                    None,
                    label,
                ));
            }
            let name =
                format!("{REGION_TRACK} of {}", shown(&self.excerpt.trace[regions[0].process].label()));
            groups.push(Group { name, is_regions: true, tracks });
        }
        groups
    }

    fn add_slices(&mut self, limit: usize) {
        let (trace, timeline) = (self.excerpt.trace, self.excerpt.trace.timeline());
        let mut kept: Vec<_> = self.excerpt.slices().map(|(id, _)| id).collect();
        self.note_limit("longest", "slices", limit, kept.len());
        if kept.len() > limit {
            // No slice is longer than its parent, so those that are kept have all of theirs.
            kept.select_nth_unstable_by_key(limit, |&id| (Reverse(timeline[id].span.duration()), id));
            kept.truncate(limit);
            kept.sort_unstable();
        }
        let mut rows: HashMap<TrackId, Rows> = HashMap::default();
        for slice in kept.into_iter().map(|id| &timeline[id]) {
            let (name, track, span) = (&timeline[slice.name], timeline.track_of(slice), slice.span);
            let style =
                self.style(&name.text, &trace[name.provider].name, trace[trace.kind_of(slice.begin)].color);
            let row = rows.entry(track).or_default().place(span);
            let (shape, self_ns) =
                slice.end.map_or((Shape::Open, None), |_| (Shape::Slice, Some(slice.self_ns)));
            let payload = text_of(self.payloads.of_slice(slice));
            self.tracks.entry(track).or_default().push(Bar(
                span.start,
                span.duration(),
                row,
                style,
                shape,
                self_ns,
                payload,
            ));
        }
    }

    /// They go on a row of their own, below their track's slices.
    fn add_instants(&mut self, limit: usize) {
        let (trace, instants) = (self.excerpt.trace, self.excerpt.instants());
        self.note_limit("rarest", "instants", limit, instants.len());
        let mut kept: Vec<_> = instants.iter().collect();
        if kept.len() > limit {
            kept.select_nth_unstable_by_key(limit, |&event| {
                (trace.events_of_kind(trace.kind_of(event)), event)
            });
            kept.truncate(limit);
            kept.sort_unstable();
        }
        let mut rows: HashMap<TrackId, u32> = HashMap::default();
        for event in kept {
            let own = TrackId::new(trace.thread_of(event).index());
            let (track, kind) =
                (self.excerpt.track_of_instant(event).unwrap_or(own), &trace[trace.kind_of(event)]);
            let style = self.style(kind.name(), &trace[kind.provider].name, kind.color);
            let bars = self.tracks.entry(track).or_default();
            let row =
                *rows.entry(track).or_insert_with(|| bars.iter().map(|bar| bar.2 + 1).max().unwrap_or(0));
            bars.push(Bar(
                trace.time(event),
                0,
                row,
                style,
                Shape::Mark,
                None,
                text_of(self.payloads.of_event(event)),
            ));
        }
    }

    fn counters(&mut self, limit: usize) -> Vec<(ProcessId, PageTrack)> {
        let excerpt = self.excerpt;
        let count: usize = excerpt.counters().map(|(_, counter)| excerpt.samples(counter).count()).sum();
        let step = count.div_ceil(limit).max(1);
        if step > 1 {
            let (count, limit) = (units::count(count as u64), units::count(limit as u64));
            self.omissions.push(format!(
                "The page shows one in {step} of {count} counter samples; its limit is {limit}."
            ));
        }
        let strips = excerpt.counters().take(limit).map(|(_, counter)| {
            let finite = excerpt.samples(counter).filter(|(_, value)| value.is_finite());
            let samples = finite.step_by(step).map(|(event, value)| (excerpt.trace.time(event), value));
            (
                counter.process,
                PageTrack { name: shown(&counter.label()), bars: Vec::new(), samples: samples.collect() },
            )
        });
        strips.filter(|(_, strip)| !strip.samples.is_empty()).collect()
    }

    /// Those with regions come first, then the busiest.
    fn processes(&mut self, counters: Vec<(ProcessId, PageTrack)>) -> Vec<Group> {
        let trace = self.excerpt.trace;
        let mut strips: BTreeMap<ProcessId, Vec<(i64, PageTrack)>> = BTreeMap::new();
        for (track, bars) in std::mem::take(&mut self.tracks) {
            let (process, rank, name) = match &trace.timeline().tracks()[track.index()] {
                &Track::Thread(id) => (trace[id].process, trace[id].sort_index, shown(&trace[id].label())),
                Track::Named(process, name) => (*process, i64::MAX, shown(name)),
            };
            strips.entry(process).or_default().push((rank, PageTrack { name, bars, samples: Vec::new() }));
        }
        for (process, strip) in counters {
            strips.entry(process).or_default().push((i64::MAX, strip));
        }
        let mut processes: Vec<_> = strips.into_iter().collect();
        processes.sort_by_cached_key(|&(id, _)| {
            let has_regions = self.excerpt.regions.binary_search_by_key(&id, |placed| placed.process).is_ok();
            (!has_regions, trace[id].sort_index, Reverse(trace.events_of_process(id)))
        });
        let group = |(id, mut strips): (ProcessId, Vec<(i64, PageTrack)>)| {
            strips.sort_by_key(|&(rank, _)| rank);
            let tracks = strips.into_iter().map(|(_, strip)| strip).collect();
            Group { name: shown(&trace[id].label()), is_regions: false, tracks }
        };
        processes.into_iter().map(group).collect()
    }

    fn style(&mut self, name: &'a str, provider: &'a str, color: Option<Rgb>) -> usize {
        let next = self.styles.len();
        *self.styles.entry((name, provider, color.unwrap_or_else(|| Rgb::for_name(name)))).or_insert(next)
    }

    fn note_limit(&mut self, which: &str, what: &str, limit: usize, count: usize) {
        if count > limit {
            let (limit, count) = (units::count(limit as u64), units::count(count as u64));
            self.omissions
                .push(format!("The page shows the {which} {limit} of {count} {what}, which is its limit."));
        }
    }
}

fn shown(text: &str) -> String {
    let whole = text.floor_char_boundary(4 * MAX_TEXT + 4);
    ellipsize(&printable(&text[..whole]), MAX_TEXT, "…").into_owned()
}

/// One line per field. Line breaks in the values are spelled out, so none can pass for a field.
fn text_of(fields: &Fields) -> String {
    let mut text = String::new();
    for field in fields.iter() {
        if text.len() > MAX_TEXT {
            return text + "…";
        }
        text.extend([shown(field.name).as_str(), "\t", &shown(&field.value.to_string()), "\n"]);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::EventSet;
    use crate::trace::testing::TestTrace;

    #[test]
    fn past_its_limit_a_page_keeps_the_longest_slices_and_says_so() {
        let mut test = TestTrace::default();
        test.complete(0, "long", 9).complete(1, "short", 1).complete(3, "middling", 5);
        let trace = test.build();
        let excerpt = Excerpt::new(&trace, EventSet::all(trace.len()));
        let page = Page::new(&excerpt, Heading { name: "", narrowed_by: "" }, Limits { slices: 2, ..LIMITS });
        let bars = page.groups[0].tracks[0].bars.iter().map(|bar| (page.styles[bar.3][0].as_str(), bar.2));
        assert_eq!(bars.collect::<Vec<_>>(), [("long", 0), ("middling", 1)]);
        assert_eq!(page.omissions, ["The page shows the longest 2 of 3 slices, which is its limit."]);
    }
}
