//! All that is known of one event, run or sample, as the lines of the detail pane: its payload first.

use crate::analysis::activity::{InnermostSlices, stack_at};
use crate::analysis::critical_path::State;
use crate::analysis::lanes::Spot;
use crate::support::units;
use crate::trace::{
    Children, Decoder, EventId, Fields, FlowEnd, OsId, Role, SliceId, Span, StackId, ThreadRun, ThreadState,
    Timeline, Trace, Value, Waker,
};
use crate::tui::pane::FieldValue;
use crate::tui::states;

const MAX_FLOWS: usize = 200;
const MAX_OTHER_THREADS: usize = 5;

#[derive(Clone, Debug, Default)]
pub(super) struct Entry {
    pub(super) label: String,
    pub(super) text: String,
    pub(super) is_heading: bool,
    pub(super) field_value: Option<FieldValue>,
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
    bytes_per_line: usize,
    entries: Vec<Entry>,
}

/// The selection: an event and its slice, or else a spot.
pub(super) type Subject = ((EventId, Option<SliceId>), Option<Spot>);

/// Reads the trace's stacks. They and their names can take long, so `describe` does not wait for them.
pub(super) fn stack_of(trace: &Trace, ((event, _), spot): Subject) -> Option<StackId> {
    match spot {
        None => trace.stacks().of_event(event),
        Some(Spot::Sample(sample)) => sample.stack,
        Some(Spot::Run(run @ ThreadRun { state: ThreadState::Waiting(_), .. })) => {
            let ready = trace.schedule().next(run).filter(|_| run.woken_by.is_some());
            stack_at(trace, run.thread, [ready.unwrap_or(run).span.end, run.span.start])
        }
        Some(Spot::Run(_)) => None,
    }
}

pub(super) fn describe(trace: &Trace, subject: Subject, bytes_per_line: usize) -> Description {
    let mut writer = Writer { trace, decoder: trace.decoder(), bytes_per_line, entries: Vec::new() };
    let ((event, slice), spot) = subject;
    let stack = trace.stacks_if_ready().and_then(|_| stack_of(trace, subject));
    let is_sample =
        spot.map_or(trace[trace.kind_of(event)].role == Role::Sample, |it| matches!(it, Spot::Sample(_)));
    if is_sample {
        writer.stack(stack);
    }
    let title = match spot {
        Some(spot) => writer.spot(spot),
        None => describe_event(&mut writer, event, slice),
    };
    if !is_sample {
        writer.stack(stack);
    }
    Description { title, entries: writer.entries }
}

/// Returns the title.
fn describe_event(writer: &mut Writer<'_>, event: EventId, slice: Option<SliceId>) -> Vec<String> {
    let trace = writer.trace;
    let mut title = vec![trace[trace.kind_of(event)].name().to_owned()];
    writer.payload(event, None);
    if let Some(timeline) = trace.timeline_if_ready() {
        let id = slice.or_else(|| timeline.slice_of(trace, event));
        if let Some(id) = id {
            let duration = timeline[id].duration().map_or("never ends".to_owned(), units::duration);
            title = vec![timeline[timeline[id].name].text.to_string(), duration];
            writer.slice(timeline, id, event);
        }
        writer.flows(timeline, event, id);
    }
    writer.header(event);
    title
}

impl Writer<'_> {
    /// Until names are read, frames have their locations.
    fn stack(&mut self, stack: Option<StackId>) {
        let Some(stacks) = self.trace.stacks_if_ready().filter(|_| stack.is_some()) else { return };
        self.heading("Stack");
        for (depth, frame) in stacks.walk(stack).enumerate() {
            let Some(names) = self.trace.frame_names_if_ready() else {
                self.line(&depth.to_string(), stacks.location(frame), None);
                continue;
            };
            let inlined = names.inlined_at(frame).iter().rev().map(|&id| ("inlined".to_owned(), &names[id]));
            for (label, function) in inlined.chain([(depth.to_string(), names.of_frame(frame))]) {
                self.line(&label, function, Some(FieldValue::new("Stack", &function.name)));
            }
        }
    }

    /// Returns the title.
    fn spot(&mut self, spot: Spot) -> Vec<String> {
        let (trace, span, thread) = (self.trace, spot.span(self.trace), &self.trace[spot.thread()]);
        let mut title = vec![thread.label(), "sample".to_owned()];
        if let Spot::Run(run) = spot {
            title[1] = states::name(run.state).to_owned();
            title.push(units::duration(span.duration()));
            if let Some(reason) = State::from(run.state).reason(trace) {
                self.line("Reason", reason, None);
            }
            if let Some((cpu, others)) = trace.schedule().ran_instead(run) {
                self.field_value("Then on CPU", "Cpu", cpu);
                for (other, time) in others.into_iter().take(MAX_OTHER_THREADS) {
                    let text = format!("{}, {}", trace[other].label(), units::duration(time));
                    self.line("Ran instead", text, Some(FieldValue::new("ThreadId", &trace[other].tid)));
                }
            }
            match (run.woken_by, run.state) {
                (Some(Waker::Thread(id)), _) => {
                    let (mut text, process) = (trace[id].label(), trace[trace[id].process].label());
                    if trace[id].process != thread.process && process != text {
                        text += &format!(" of {process}");
                    }
                    self.line("Woken by", text, Some(FieldValue::new("ThreadId", &trace[id].tid)));
                }
                (Some(Waker::Interrupt), _) => self.line("Woken by", "an interrupt or a timer", None),
                (_, ThreadState::Running(Some(cpu))) => self.field_value("CPU", "Cpu", cpu),
                _ => {}
            }
        }
        let middle = span.start.midpoint(span.end);
        let slices = InnermostSlices::new(trace, Span::at(middle), |it| it == spot.thread());
        if let (Some(slice), _) = slices.at(spot.thread(), middle) {
            self.inside(trace.timeline(), slice);
        }
        self.field_value("Time", "Time", units::exact_duration(span.start));
        self.line("Process", trace[thread.process].label(), None);
        title
    }

    fn inside(&mut self, timeline: &Timeline, slice: SliceId) {
        self.entries.push(Entry {
            label: "Inside".to_owned(),
            text: timeline[timeline[slice].name].text.to_string(),
            link: Some(FlowEnd { event: timeline[slice].begin, slice: Some(slice) }),
            ..Entry::default()
        });
    }

    fn heading(&mut self, text: &str) {
        self.entries.push(Entry { label: text.to_owned(), is_heading: true, ..Entry::default() });
    }

    fn line(&mut self, label: &str, text: impl ToString, field_value: Option<FieldValue>) {
        self.entries.push(Entry {
            label: label.to_owned(),
            text: text.to_string(),
            field_value,
            ..Entry::default()
        });
    }

    /// A line whose text is also its value in a query.
    fn field_value(&mut self, label: &str, field: &str, text: impl ToString) {
        self.line(label, text.to_string(), Some(FieldValue::new(field, text)));
    }

    fn payload(&mut self, event: EventId, heading: Option<&str>) {
        let mut fields = Fields::default();
        self.decoder.fields(event, &mut fields);
        if let Some(heading) = heading
            && !fields.is_empty()
        {
            self.heading(heading);
        }
        self.members(fields.iter(), "Payload", 0);
    }

    fn members(&mut self, members: Children<'_>, parent: &str, depth: usize) {
        for (at, field) in members.enumerate() {
            let name = if field.name.is_empty() { at.to_string() } else { field.name.to_owned() };
            let (label, path) = (format!("{}{name}", " ".repeat(depth)), format!("{parent}.{name}"));
            match field.value {
                Value::Bytes(bytes) if bytes.len() > self.bytes_per_line => {
                    self.line(
                        &label,
                        units::counted(bytes.len() as u64, "byte"),
                        Some(FieldValue::new(&path, field.value)),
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
                Value::Labelled(number, _) => {
                    self.line(&label, field.value, Some(FieldValue::new(&path, number)))
                }
                value => self.field_value(&label, &path, value),
            }
        }
    }

    fn hex_dump(&mut self, bytes: &[u8]) {
        for (n, bytes) in bytes.chunks(self.bytes_per_line).enumerate() {
            let hex: Vec<String> = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
            let readable: String = bytes
                .iter()
                .map(|&byte| if byte.is_ascii_graphic() { char::from(byte) } else { '.' })
                .collect();
            let width = self.bytes_per_line * 3;
            self.line(
                &format!(" {:04x}", n * self.bytes_per_line),
                format!("{:width$}{readable}", hex.join(" ")),
                None,
            );
        }
    }

    fn slice(&mut self, timeline: &Timeline, id: SliceId, event: EventId) {
        let slice = &timeline[id];
        match slice.own_end() {
            Some(end) if event == slice.begin => self.payload(end, Some("At its stop")),
            Some(_) => self.payload(slice.begin, Some("At its start")),
            None => {}
        }
        let Some(duration) = slice.duration() else { return };
        self.heading("Slice");
        self.field_value("Duration", "Duration", units::exact_duration(duration));
        self.line("Self", units::exact_duration(slice.self_ns), None);
        if let Some(parent) = slice.parent {
            self.inside(timeline, parent);
        }
    }

    fn flows(&mut self, timeline: &Timeline, event: EventId, slice: Option<SliceId>) {
        let ends = timeline
            .flows()
            .iter()
            .flat_map(|flow| [("From", flow.to, flow.from), ("To", flow.from, flow.to)]);
        let here = ends.filter(|(_, near, _)| near.is_at(event, slice));
        for (n, (label, _, far)) in here.take(MAX_FLOWS).enumerate() {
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
        self.field_value("Name", "EventName", kind.name());
        self.field_value("Provider", "ProviderName", &provider.name);
        self.field_value("Time", "Time", units::exact_duration(trace.time(event)));
        if process.name.is_some() {
            self.line(
                "Process",
                process.title(),
                process.name.as_ref().map(|name| FieldValue::new("ProcessName", name)),
            );
        }
        if process.pid != OsId::Unknown {
            self.field_value("Pid", "ProcessId", &process.pid);
        }
        self.line(
            "Thread",
            thread.label(),
            (thread.tid != OsId::Unknown).then(|| FieldValue::new("ThreadId", &thread.tid)),
        );
        let named = |number: u8, name: Option<&str>| {
            name.map_or(number.to_string(), |name| format!("{number} ({name})"))
        };
        if let Some(level) = kind.level {
            self.line("Level", named(level, kind.level_name()), Some(FieldValue::new("Level", level)));
        }
        if let Some(opcode) = kind.opcode {
            self.line("Opcode", named(opcode, kind.opcode_name()), Some(FieldValue::new("Opcode", opcode)));
        }
        if let Some(id) = kind.id {
            self.field_value("Id", "EventId", id);
        }
        if let Some(guid) = provider.guid {
            self.field_value("GUID", "ProviderGuid", guid);
        }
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
