//! All that is known of one event, as the lines of the detail pane: its payload first.

use crate::support::units;
use crate::trace::{Children, Decoder, EventId, Fields, FlowEnd, OsId, SliceId, Timeline, Trace, Value};
use crate::tui::tab::Term;

const MOST_FLOWS: usize = 200;

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub(super) label: String,
    pub(super) text: String,
    pub(super) is_heading: bool,
    pub(super) term: Option<Term>,
    pub(super) link: Option<FlowEnd>,
}

pub(super) struct Description {
    /// The name, and the duration if it has one.
    pub(super) title: Vec<String>,
    pub(super) entries: Vec<Entry>,
}

struct Writer<'a> {
    trace: &'a Trace,
    decoder: Box<dyn Decoder + 'a>,
    bytes_a_line: usize,
    entries: Vec<Entry>,
}

pub(super) fn describe(
    trace: &Trace,
    event: EventId,
    slice: Option<SliceId>,
    bytes_a_line: usize,
) -> Description {
    let mut writer = Writer { trace, decoder: trace.decoder(), bytes_a_line, entries: Vec::new() };
    let mut title = vec![trace[trace.kind_of(event)].name().to_owned()];
    writer.payload(event, None);
    if let Some(timeline) = trace.timeline_if_ready() {
        let id = slice.or_else(|| timeline.slice_of(trace, event));
        if let Some(id) = id {
            let duration = timeline[id].duration().map_or("never closed".to_owned(), units::duration);
            title = vec![timeline[timeline[id].name].text.to_string(), duration];
            writer.slice(timeline, id, event);
        }
        writer.flows(timeline, event, id);
    }
    writer.header(event);
    for (depth, frame) in writer.decoder.stack(event).into_iter().enumerate() {
        if depth == 0 {
            writer.heading("Stack");
        }
        writer.line(&depth.to_string(), frame, None);
    }
    Description { title, entries: writer.entries }
}

impl Writer<'_> {
    fn heading(&mut self, text: &str) {
        self.entries.push(Entry { label: text.to_owned(), is_heading: true, ..Entry::default() });
    }

    fn line(&mut self, label: &str, text: impl ToString, term: Option<Term>) {
        self.entries.push(Entry {
            label: label.to_owned(),
            text: text.to_string(),
            term,
            ..Entry::default()
        });
    }

    /// A line whose text is also its value in a query.
    fn term(&mut self, label: &str, field: &str, text: impl ToString) {
        self.line(label, text.to_string(), Some(Term::new(field, text)));
    }

    fn payload(&mut self, event: EventId, heading: Option<&str>) {
        let mut fields = Fields::default();
        self.decoder.fields(event, &mut fields);
        heading.filter(|_| !fields.is_empty()).into_iter().for_each(|heading| self.heading(heading));
        self.members(fields.iter(), "Payload", 0);
    }

    fn members(&mut self, members: Children<'_>, parent: &str, depth: usize) {
        for (at, field) in members.enumerate() {
            let name = if field.name.is_empty() { at.to_string() } else { field.name.to_owned() };
            let (label, path) = (format!("{}{name}", " ".repeat(depth)), format!("{parent}.{name}"));
            match field.value {
                Value::Bytes(bytes) if bytes.len() > self.bytes_a_line => {
                    self.line(
                        &label,
                        units::counted(bytes.len() as u64, "byte"),
                        Some(Term::new(&path, field.value)),
                    );
                    self.hex_dump(bytes);
                }
                Value::Struct(inner) if { inner }.next().is_some() => {
                    self.line(&label, "", None);
                    self.members(inner, &path, depth + 1);
                }
                Value::List(items) if { items }.any(|item| item.value.members().is_some()) => {
                    self.line(&label, "", None);
                    self.members(items, &path, depth + 1);
                }
                Value::Labelled(number, _) => self.line(&label, field.value, Some(Term::new(&path, number))),
                value => self.term(&label, &path, value),
            }
        }
    }

    fn hex_dump(&mut self, bytes: &[u8]) {
        for (n, bytes) in bytes.chunks(self.bytes_a_line).enumerate() {
            let hex: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            let readable: String = bytes
                .iter()
                .map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '.' })
                .collect();
            let width = self.bytes_a_line * 3;
            self.line(
                &format!(" {:04x}", n * self.bytes_a_line),
                format!("{:width$}{readable}", hex.join(" ")),
                None,
            );
        }
    }

    fn slice(&mut self, timeline: &Timeline, id: SliceId, event: EventId) {
        let slice = &timeline[id];
        match slice.end.filter(|&end| end != slice.begin) {
            Some(end) if event == slice.begin => self.payload(end, Some("At its stop")),
            Some(_) => self.payload(slice.begin, Some("At its start")),
            None => {}
        }
        let Some(duration) = slice.duration() else { return };
        self.heading("Slice");
        self.term("Duration", "Duration", units::exact_duration(duration));
        self.line("Self", units::exact_duration(slice.self_ns), None);
        if let Some(parent) = slice.parent {
            let link = Some(FlowEnd { event: timeline[parent].begin, slice: Some(parent) });
            self.entries.push(Entry {
                label: "Inside".to_owned(),
                text: timeline[timeline[parent].name].text.to_string(),
                link,
                ..Entry::default()
            });
        }
    }

    fn flows(&mut self, timeline: &Timeline, event: EventId, slice: Option<SliceId>) {
        let ends = timeline
            .flows()
            .iter()
            .flat_map(|flow| [("From", flow.to, flow.from), ("To", flow.from, flow.to)]);
        let here = ends.filter(|(_, near, _)| near.is_at(event, slice));
        for (n, (label, _, far)) in here.take(MOST_FLOWS).enumerate() {
            if n == 0 {
                self.heading("Flows");
            }
            let trace = self.trace;
            let name = far
                .slice
                .map_or(trace[trace.kind_of(far.event)].name(), |slice| &timeline[timeline[slice].name].text);
            let text = format!(
                "{name} on {} at {}",
                trace[trace.thread_of(far.event)].label(),
                units::offset(trace.time(far.event))
            );
            self.entries.push(Entry { label: label.to_owned(), text, link: Some(far), ..Entry::default() });
        }
    }

    fn header(&mut self, event: EventId) {
        let trace = self.trace;
        let (kind, thread) = (&trace[trace.kind_of(event)], &trace[trace.thread_of(event)]);
        let (process, provider) = (&trace[thread.process], &trace[kind.provider]);
        self.heading("Event");
        self.term("Name", "EventName", kind.name());
        self.term("Provider", "ProviderName", &provider.name);
        self.term("Time", "Time", units::exact_duration(trace.time(event)));
        if process.name.is_some() {
            self.line(
                "Process",
                process.title(),
                process.name.as_ref().map(|name| Term::new("ProcessName", name)),
            );
        }
        if process.pid != OsId::Unknown {
            self.term("Pid", "ProcessId", &process.pid);
        }
        self.line(
            "Thread",
            thread.label(),
            (thread.tid != OsId::Unknown).then(|| Term::new("ThreadId", &thread.tid)),
        );
        let named = |number: u8, name: Option<&str>| {
            name.map_or(number.to_string(), |name| format!("{number} ({name})"))
        };
        if let Some(level) = kind.level {
            self.line("Level", named(level, kind.level_name()), Some(Term::new("Level", level)));
        }
        if let Some(opcode) = kind.opcode {
            self.line("Opcode", named(opcode, kind.opcode_name()), Some(Term::new("Opcode", opcode)));
        }
        kind.id.into_iter().for_each(|id| self.term("Id", "EventId", id));
        provider.guid.into_iter().for_each(|guid| self.term("GUID", "ProviderGuid", guid));
        let facts = [
            ("Version", kind.version.map(|version| version.to_string())),
            ("UTC", trace.wall_clock(trace.time(event)).and_then(units::utc)),
            ("Not decoded", kind.undecoded.map(str::to_owned)),
            ("Command", process.command_line.clone()),
            ("Package", process.package.clone()),
        ];
        let mut context = Fields::default();
        self.decoder.context(event, &mut context);
        context.iter().for_each(|field| self.line(&field.name.replace('_', " "), field.value, None));
        facts
            .into_iter()
            .for_each(|(label, text)| text.into_iter().for_each(|text| self.line(label, text, None)));
    }
}
