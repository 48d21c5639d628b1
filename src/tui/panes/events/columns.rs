//! The columns of the event table: which there are, how wide, and what each says of an event.

use std::collections::BTreeMap;

use crate::support::{text, units};
use crate::trace::{EventId, EventSet, Fields, Nanos, Slice, Trace};
use crate::tui::pane::FieldValue;

const MIN_PAYLOAD_WIDTH: u16 = 30;
const SAMPLED_EVENTS: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Column {
    Time,
    Duration,
    Process,
    Pid,
    Tid,
    Provider,
    Guid,
    Event,
    Level,
    Opcode,
    Field(String),
    Payload,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum TimeMode {
    #[default]
    Offset,
    /// Since the row above.
    Delta,
    WallClock,
}

/// One row's sources.
#[derive(Clone, Copy)]
pub(super) struct Row<'a> {
    pub(super) trace: &'a Trace,
    pub(super) event: EventId,
    /// `None` until the payload has been read.
    pub(super) fields: Option<&'a Fields>,
    pub(super) time_above: Option<Nanos>,
}

impl Column {
    pub(super) const FIXED: [Self; 10] = [
        Self::Time,
        Self::Process,
        Self::Pid,
        Self::Tid,
        Self::Provider,
        Self::Guid,
        Self::Event,
        Self::Level,
        Self::Opcode,
        Self::Payload,
    ];

    pub(super) fn title(&self) -> &str {
        match self {
            Self::Time => "time",
            Self::Duration => "duration",
            Self::Process => "process",
            Self::Pid => "pid",
            Self::Tid => "tid",
            Self::Provider => "provider",
            Self::Guid => "guid",
            Self::Event => "event",
            Self::Level => "level",
            Self::Opcode => "opcode",
            Self::Field(name) => name,
            Self::Payload => "payload",
        }
    }

    /// Its name in the column menu.
    pub(super) fn key(&self) -> String {
        if let Self::Field(path) = self { format!("Payload.{path}") } else { self.title().to_owned() }
    }

    pub(super) fn from_key(key: &str) -> Option<Self> {
        match key.strip_prefix("Payload.") {
            Some(path) => Some(Self::Field(path.to_owned())),
            None => Self::FIXED.into_iter().chain([Self::Duration]).find(|column| column.title() == key),
        }
    }

    pub(super) fn is_number(&self) -> bool {
        matches!(self, Self::Time | Self::Duration | Self::Pid | Self::Tid)
    }

    pub(super) fn text(&self, row: Row<'_>, mode: TimeMode) -> String {
        let Row { trace, event, fields, .. } = row;
        let (kind, thread) = (&trace[trace.kind_of(event)], &trace[trace.thread_of(event)]);
        let number = |value: Option<u8>| value.map(|value| value.to_string());
        let text = match self {
            Self::Time => time_text(trace, trace.time(event), row.time_above, mode),
            Self::Duration => slice_of(trace, event).and_then(|slice| match slice.duration() {
                Some(duration) => Some(units::duration(duration)),
                None => (!slice.is_marker()).then(|| "no end".to_owned()),
            }),
            Self::Process => trace[thread.process].name.clone(),
            Self::Pid => Some(trace[thread.process].pid.to_string()),
            Self::Tid => Some(thread.tid.to_string()),
            Self::Provider => Some(trace[kind.provider].name.clone()),
            Self::Guid => trace[kind.provider].guid.map(|guid| guid.to_string()),
            Self::Event => Some(kind.name().to_owned()),
            Self::Level => kind
                .level_name()
                .map(|name| name.replace("Informational", "Info"))
                .or_else(|| number(kind.level)),
            Self::Opcode => kind
                .opcode_name()
                .map(|name| name.trim_start_matches("win:").to_owned())
                .or_else(|| number(kind.opcode)),
            Self::Field(name) => fields.and_then(|fields| fields.get(name)).map(|value| value.to_string()),
            Self::Payload => fields.map(Fields::to_text),
        };
        text.unwrap_or_default()
    }

    pub(super) fn field_value(&self, row: Row<'_>) -> Option<FieldValue> {
        let kind = &row.trace[row.trace.kind_of(row.event)];
        let shown = |field: &str| Some(FieldValue::new(field, self.text(row, TimeMode::Offset)));
        match self {
            // Nobody wants just one nanosecond, and this is where the cursor starts.
            Self::Time | Self::Event => Some(FieldValue::new("EventName", kind.base_name())),
            Self::Duration => Some(FieldValue::new(
                "Duration",
                units::exact_duration(slice_of(row.trace, row.event)?.duration()?),
            )),
            Self::Process => shown("ProcessName"),
            Self::Pid => shown("ProcessId"),
            Self::Tid => shown("ThreadId"),
            Self::Provider => shown("ProviderName"),
            Self::Guid => row.trace[kind.provider].guid.and(shown("ProviderGuid")),
            Self::Level => kind.level.and(shown("Level")),
            Self::Opcode => kind.opcode.map(|opcode| FieldValue::new("Opcode", opcode)),
            Self::Field(name) => Some(FieldValue::new(&format!("Payload.{name}"), row.fields?.get(name)?)),
            Self::Payload => row.fields.and(shown("Payload")),
        }
    }
}

/// The slice that an event starts or ends, once slices have been paired.
fn slice_of(trace: &Trace, event: EventId) -> Option<&Slice> {
    let timeline = trace.timeline_if_ready()?;
    Some(&timeline[timeline.slice_of(trace, event)?])
}

/// What the listed events are like, which decides the columns that they get by default.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Contents {
    name_width: usize,
    has_durations: bool,
    has_several_processes: bool,
}

impl Contents {
    /// From a sample spread over the list, so that the columns keep still while it scrolls.
    pub(super) fn of(trace: &Trace, listed: &EventSet, is_one_process: bool) -> Self {
        let sample = listed.sample(SAMPLED_EVENTS);
        Self {
            name_width: sample
                .iter()
                .map(|&event| text::width(trace[trace.kind_of(event)].name()))
                .max()
                .unwrap_or(0),
            has_durations: sample
                .iter()
                .any(|&event| slice_of(trace, event).is_some_and(|slice| !slice.is_marker())),
            has_several_processes: !is_one_process && trace.catalog().processes().nth(1).is_some(),
        }
    }
}

fn time_text(trace: &Trace, time: Nanos, above: Option<Nanos>, mode: TimeMode) -> Option<String> {
    match mode {
        TimeMode::Offset => Some(units::offset(time)),
        TimeMode::Delta => above.map(|above| units::signed_duration(time - above)),
        TimeMode::WallClock => {
            let unix = trace.wall_clock(time)?;
            let (seconds, micros) =
                (unix.div_euclid(1_000_000_000).rem_euclid(86_400), unix.rem_euclid(1_000_000_000) / 1000);
            Some(format!("{:02}:{:02}:{:02}.{micros:06}", seconds / 3600, seconds / 60 % 60, seconds % 60))
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Columns {
    /// Until the user chooses, as many as fit.
    chosen: Option<Vec<Column>>,
    widths: BTreeMap<Column, u16>,
    pub(super) time_mode: TimeMode,
    /// The room and time mode that `shown` was worked out for.
    computed_for: Option<(u16, TimeMode)>,
    contents: Contents,
    pub(super) shown: Vec<(Column, u16)>,
}

impl Columns {
    /// For a trace that was read anew, whose times may need more room.
    pub(super) fn for_reload(&self) -> Self {
        Self { computed_for: None, ..self.clone() }
    }

    pub(super) fn shows(&self, column: &Column) -> bool {
        self.shown.iter().any(|(shown, _)| shown == column)
    }

    pub(super) fn fields(&self) -> impl Iterator<Item = &Column> {
        self.shown.iter().map(|(column, _)| column).filter(|column| matches!(column, Column::Field(_)))
    }

    /// The last column can't be hidden.
    pub(super) fn toggle(&mut self, column: Column) {
        let mut chosen: Vec<Column> = self.shown.iter().map(|(column, _)| column.clone()).collect();
        match chosen.binary_search(&column) {
            Ok(at) if chosen.len() > 1 => {
                chosen.remove(at);
            }
            Ok(_) => {}
            Err(at) => chosen.insert(at, column),
        }
        (self.chosen, self.computed_for) = (Some(chosen), None);
    }

    pub(super) fn resize(&mut self, at: usize, by: i16) {
        if let Some((column, width)) = self.shown.get(at) {
            self.computed_for = None;
            self.widths.insert(column.clone(), width.saturating_add_signed(by).clamp(3, 300));
            self.chosen = Some(self.shown.iter().map(|(column, _)| column.clone()).collect());
        }
    }

    pub(super) fn update(&mut self, trace: &Trace, room: u16, contents: Contents) {
        let is_same_list = std::mem::replace(&mut self.contents, contents) == contents;
        if self.computed_for.replace((room, self.time_mode)) == Some((room, self.time_mode)) && is_same_list {
            return;
        }
        let width = |column: &Column| {
            self.widths.get(column).copied().unwrap_or_else(|| self.usual_width(trace, column, room))
        };
        let columns = self.chosen.clone().unwrap_or_else(|| {
            let mut columns = vec![Column::Time, Column::Event, Column::Payload];
            columns.extend(contents.has_several_processes.then_some(Column::Process));
            columns.extend(contents.has_durations.then_some(Column::Duration));
            let is_etw =
                trace.catalog().providers().next().is_some_and(|(_, provider)| provider.guid.is_some());
            let by_importance =
                [Column::Tid, Column::Process, Column::Provider, Column::Level, Column::Pid, Column::Opcode];
            for column in by_importance
                .into_iter()
                .filter(|column| is_etw || !matches!(column, Column::Level | Column::Opcode))
            {
                let is_bare_pid = column == Column::Pid && !columns.contains(&Column::Process);
                if !is_bare_pid
                    && !columns.contains(&column)
                    && columns.iter().chain([&column]).map(|column| width(column) + 1).sum::<u16>() <= room
                {
                    columns.push(column);
                }
            }
            columns.sort();
            columns
        });
        self.shown = columns.into_iter().map(|column| (column.clone(), width(&column))).collect();
    }

    fn usual_width(&self, trace: &Trace, column: &Column, room: u16) -> u16 {
        // A few hundred names tell the width as well as a million do.
        fn widest(names: impl Iterator<Item = usize>, most: u16) -> u16 {
            names.take(300).max().unwrap_or(0).min(most.into()) as u16
        }
        let catalog = trace.catalog();
        let width = match column {
            Column::Time if self.time_mode == TimeMode::WallClock => 15,
            Column::Time => units::offset(trace.span().end).len().max(10) as u16,
            Column::Process => widest(
                catalog.processes().map(|(_, it)| it.name.as_deref().map_or(0, text::width)),
                (room / 8).clamp(9, 14),
            ),
            Column::Pid => widest(catalog.processes().map(|(_, it)| it.pid.to_string().len()), 10),
            Column::Tid => widest(catalog.threads().map(|(_, it)| it.tid.to_string().len()), 10),
            Column::Provider => {
                widest(catalog.providers().map(|(_, it)| text::width(&it.name)), (room / 6).clamp(22, 44))
            }
            Column::Duration => 8,
            Column::Guid => 36,
            Column::Event => widest(
                [self.contents.name_width].into_iter(),
                (room / 4).clamp(if room < 100 { 20 } else { 26 }, 48),
            ),
            Column::Level | Column::Opcode => 7,
            Column::Field(_) => 24,
            Column::Payload => MIN_PAYLOAD_WIDTH,
        };
        width.max(column.title().len().min(24) as u16)
    }
}
