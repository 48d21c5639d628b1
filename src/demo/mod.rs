//! A small ETL writer and a synthetic WinUI launch, for `--demo`, tests and benchmarks.
//!
//! The app, its timings and the background work are invented. The kernel's records, the XAML
//! events and the events that bound the launch regions have the names and layouts that Windows
//! gives them; the rest is made up, and written as TraceLogging so that it describes itself.

mod background;
mod code;
pub(crate) mod etl;
mod kernel;
mod launch;
mod modules;
mod providers;
mod scanner;
#[cfg(test)]
mod tests;
mod thread;
mod window;
mod xaml;

use std::collections::BTreeMap;
use std::io::{self, Write};

use self::background::Background;
use self::etl::{EventContext, Payload, Session, Writer};
use self::launch::App;

/// What the demo is called wherever a file would have its name.
pub(crate) const TITLE: &str = "demo (synthetic)";

/// Clock ticks. Each is 100 ns, like a FILETIME's.
const MICROSECOND: u64 = 10;
const MILLISECOND: u64 = 1_000 * MICROSECOND;
/// The recording starts an hour after boot, on 2025-01-01 at 09:00 UTC.
const START_TICKS: u64 = 3_600_000 * MILLISECOND;
const START_FILETIME: u64 = 133_801_956_000_000_000;
const PROCESSORS: u16 = 8;

const FIRST_CLICK: u64 = START_TICKS + 40 * MILLISECOND;
const BETWEEN_CLICKS: u64 = 110 * MILLISECOND;
/// How long the background work goes on after the last click, at least.
const AFTER_LAST_CLICK: u64 = 1_000 * MILLISECOND;
const FEWEST_BACKGROUND_EVENTS: u64 = 900;

/// A synthetic recording. Equal scenarios give equal bytes, on every OS.
#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    /// Moves timings by a few percent, and changes nothing else in a launch.
    pub(crate) seed: u64,
    /// Parsing one page and checking the DLLs' signatures take about three times as long.
    pub(crate) slow: bool,
    /// Adds background work up to about this many events in all. The launches stay as they are.
    pub(crate) events: u64,
    /// How many apps start, each while the last few are still starting. Only the first has verbose
    /// events, context switches and CPU samples.
    pub(crate) apps: u32,
}

impl Default for Scenario {
    fn default() -> Self {
        Self { seed: 0, slow: false, events: 0, apps: 1 }
    }
}

impl Scenario {
    /// Streams the ETL file; memory use does not grow with `events` or `apps`.
    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        session().write(out, |writer| self.record(writer))
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        session().to_bytes(|writer| self.record(writer))
    }

    fn record(&self, writer: &mut Writer) -> io::Result<()> {
        background::write_rundown(writer)?;
        let events = self.events.saturating_sub(self.launch_events()).max(FEWEST_BACKGROUND_EVENTS);
        let until = click_time(self.apps.saturating_sub(1)) + AFTER_LAST_CLICK;
        let mut background = Background::new(self.seed, events, until);
        // A launch is generated thread by thread, so its records wait here to be written in time order.
        let mut waiting = BTreeMap::new();
        for index in 0..self.apps {
            let records = self.launch(index).into_iter().enumerate();
            waiting.extend(records.map(|(order, record)| ((record.0.ticks, index, order), record)));
            let next_click = if index + 1 < self.apps { click_time(index + 1) } else { u64::MAX };
            while let Some(first) = waiting.first_entry().filter(|first| first.key().0 < next_click) {
                let (origin, record) = first.remove();
                background.write_until(origin.ticks, writer)?;
                writer.write(origin, &record)?;
            }
        }
        background.write_until(u64::MAX, writer)
    }

    fn launch(&self, index: u32) -> Vec<(EventContext, Payload)> {
        App::new(self, index).launch(click_time(index))
    }

    /// All launches after the first have the same number of events.
    fn launch_events(&self) -> u64 {
        if self.events == 0 {
            return 0;
        }
        let counts = [(0, self.apps.min(1)), (1, self.apps.saturating_sub(1))];
        counts.into_iter().map(|(index, apps)| self.launch(index).len() as u64 * u64::from(apps)).sum()
    }
}

fn click_time(index: u32) -> u64 {
    FIRST_CLICK + u64::from(index) * BETWEEN_CLICKS
}

fn session() -> Session {
    Session {
        logger: "tracewalk demo (synthetic, not recorded on Windows)",
        processors: PROCESSORS,
        start_ticks: START_TICKS,
        start_time: START_FILETIME,
        ..Session::default()
    }
}
