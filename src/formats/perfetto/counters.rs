//! The values of counter tracks. They are taken during the scan, because they can be deltas.

use foldhash::HashMap;

use super::chunk::Locator;
use super::findings::Findings;
use super::strings::Generation;
use super::track_event::{TrackEvent, field};
use super::tracks::Descriptors;
use super::wire::{Reader, Wire};

#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// Of the event that carries it.
    pub(super) locator: Locator,
    pub(super) track: u64,
    pub(super) value: f64,
    generation: Generation,
    /// Whether it rides on an event of another track.
    pub(super) is_extra: bool,
}

/// The tracks that a sequence's extra values go to, by position.
#[derive(Default)]
pub(super) struct ExtraTracks {
    integers: Vec<u64>,
    doubles: Vec<u64>,
}

impl ExtraTracks {
    pub(super) fn parse(defaults: Reader<'_>) -> Self {
        Self {
            integers: defaults.varints(field::EXTRA_TRACKS).collect(),
            doubles: defaults.varints(field::EXTRA_DOUBLE_TRACKS).collect(),
        }
    }
}

/// The counter values in one event.
pub(super) struct Values<'a> {
    pub(super) event: &'a TrackEvent,
    pub(super) body: Reader<'a>,
    /// Its track, if it is a counter event.
    pub(super) counter: Option<u64>,
    pub(super) defaults: &'a ExtraTracks,
}

impl Values<'_> {
    #[inline]
    pub(super) fn add_to(&self, found: &mut Findings, locator: Locator, generation: Generation) {
        let Self { event, body, counter, defaults } = *self;
        let Findings { samples, descriptors, .. } = found;
        let integer = |bits: u64| bits.cast_signed() as f64;
        if let Some(track) = counter {
            let double = body.uint(field::DOUBLE_VALUE).map(f64::from_bits);
            let value = double.or(body.uint(field::VALUE).map(integer)).unwrap_or(0.0);
            samples.push(Sample { locator, track, value, generation, is_extra: false });
        }
        // Chrome puts its thread's CPU time on every event, which would double the memory taken.
        let is_wanted = |track| !descriptors.counter(track).is_some_and(|counter| counter.is_thread_clock);
        let is_only_clock =
            matches!((&defaults.integers[..], &defaults.doubles[..]), (&[track], []) if !is_wanted(track));
        if !event.has_extra_values || (is_only_clock && !event.has_extra_tracks) {
            return;
        }
        let mut add = |own: u32, default: &[u64], values: &mut dyn Iterator<Item = f64>| {
            let default = if body.varints(own).next().is_some() { &[] } else { default };
            let pairs = body.varints(own).chain(default.iter().copied()).zip(values);
            let wanted = pairs.filter(|&(track, _)| is_wanted(track));
            samples.extend(wanted.map(|(track, value)| Sample {
                locator,
                track,
                value,
                generation,
                is_extra: true,
            }));
        };
        add(field::EXTRA_TRACKS, &defaults.integers, &mut body.varints(field::EXTRA_VALUES).map(integer));
        let doubles = body.all(field::EXTRA_DOUBLE_VALUES).flat_map(Wire::fixed64s);
        add(field::EXTRA_DOUBLE_TRACKS, &defaults.doubles, &mut doubles.map(f64::from_bits));
    }
}

/// Adds up deltas, applies units, and orders the samples for `of_event`.
pub(super) fn finish(samples: &mut [Sample], descriptors: &Descriptors) {
    let mut totals: HashMap<(Generation, u64), f64> = HashMap::default();
    for sample in &mut *samples {
        let Some(counter) = descriptors.counter(sample.track) else { continue };
        if counter.is_incremental {
            let total = totals.entry((sample.generation, sample.track)).or_default();
            *total += sample.value;
            sample.value = *total;
        }
        sample.value *= counter.multiplier;
    }
    samples.sort_by_key(|sample| sample.locator);
}

pub(super) fn of_event(samples: &[Sample], locator: Locator) -> impl Iterator<Item = &Sample> {
    let samples = if locator.has_samples() { samples } else { &[] };
    let first = samples.partition_point(|sample| sample.locator < locator);
    samples[first..].iter().take_while(move |sample| sample.locator == locator)
}
