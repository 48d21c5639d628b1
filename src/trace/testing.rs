//! Small traces for unit tests, with no file format in between.

use foldhash::HashMap;
use uuid::Uuid;

use super::*;

/// Events go to the provider and thread that were named last. Times count from the earliest event.
pub(crate) struct TestTrace {
    pub(crate) parts: TraceParts,
    rows: Vec<Row>,
    source: Written,
    provider: Option<ProviderId>,
    thread: Option<ThreadId>,
}

#[derive(Default)]
struct Written {
    payloads: Vec<Fields>,
    contexts: HashMap<u64, Fields>,
    durations: Vec<Nanos>,
    scheduling: HashMap<u64, Scheduling>,
}

impl Default for TestTrace {
    fn default() -> Self {
        let parts = TraceParts { format: "test", ..TraceParts::default() };
        Self { parts, rows: Vec::new(), source: Written::default(), provider: None, thread: None }
    }
}

impl TestTrace {
    pub(crate) fn provider(&mut self, name: &str, guid: Option<Uuid>) -> &mut Self {
        self.provider = Some(self.parts.catalog.provider(name, guid));
        self
    }

    /// Adds a process instance, and goes to its thread `pid + 4`.
    pub(crate) fn process(&mut self, pid: u32, name: &str, start: Option<Nanos>) -> ProcessId {
        let process = Process { name: Some(name.to_owned()), start, ..Process::new(OsId::number(pid)) };
        let process = self.parts.catalog.add_process(process);
        self.on(process, pid + 4);
        process
    }

    pub(crate) fn on(&mut self, process: ProcessId, tid: u32) -> &mut Self {
        let (catalog, tid) = (&mut self.parts.catalog, OsId::number(tid));
        let known =
            catalog.threads().find(|(_, it)| it.process == process && it.tid == tid).map(|(id, _)| id);
        self.thread = Some(known.unwrap_or_else(|| catalog.add_thread(Thread::new(process, tid))));
        self
    }

    pub(crate) fn instant(&mut self, time: Nanos, name: &str) -> &mut Self {
        self.add(time, |provider| Kind::new(provider, name)).with(|kind| kind.opcode = Some(0))
    }

    /// Named `name/win:Start`.
    pub(crate) fn begin(&mut self, time: Nanos, name: &str) -> &mut Self {
        self.add(time, |provider| Kind::with_opcode_name(provider, name, "win:Start"))
            .with(|kind| (kind.role, kind.opcode) = (Role::Begin, Some(OPCODE_START)))
    }

    /// Named `name/win:Stop`.
    pub(crate) fn end(&mut self, time: Nanos, name: &str) -> &mut Self {
        self.add(time, |provider| Kind::with_opcode_name(provider, name, "win:Stop"))
            .with(|kind| (kind.role, kind.opcode) = (Role::End, Some(OPCODE_STOP)))
    }

    pub(crate) fn complete(&mut self, time: Nanos, name: &str, duration: Nanos) -> &mut Self {
        self.instant(time, name).with(|kind| kind.role = Role::Complete);
        *self.source.durations.last_mut().unwrap() = duration;
        self
    }

    pub(crate) fn scheduling(&mut self, time: Nanos, what: Scheduling) -> &mut Self {
        self.source.scheduling.insert(self.rows.len() as u64, what);
        self.instant(time, "scheduler").with(|kind| kind.role = Role::Scheduling)
    }

    /// Changes the kind of the last event, which no other event shares.
    pub(crate) fn with(&mut self, change: impl FnOnce(&mut Kind)) -> &mut Self {
        change(&mut self.parts.catalog[self.rows.last().unwrap().kind]);
        self
    }

    /// Adds a payload field to the last event. A sample's module is its field `module`.
    pub(crate) fn field(&mut self, name: &str, value: Value<'_>) -> &mut Self {
        self.source.payloads.last_mut().unwrap().push(name, value);
        self
    }

    /// Adds a field to the context of the last event.
    pub(crate) fn context(&mut self, name: &str, value: Value<'_>) -> &mut Self {
        self.source.contexts.entry(self.rows.len() as u64 - 1).or_default().push(name, value);
        self
    }

    pub(crate) fn build(mut self) -> Trace {
        let mut store = EventStore::default();
        store.append(&mut self.rows).unwrap();
        self.parts.events = store.finish();
        Trace::new(self.parts, Box::new(self.source))
    }

    fn add(&mut self, time: Nanos, kind: impl FnOnce(ProviderId) -> Kind) -> &mut Self {
        if self.thread.is_none() {
            self.process(100, "test.exe", None);
        }
        let provider = self.provider.unwrap_or_else(|| self.parts.catalog.provider("Test", None));
        let kind = self.parts.catalog.add_kind(kind(provider));
        self.rows.push(Row { time, kind, thread: self.thread.unwrap(), locator: self.rows.len() as u64 });
        self.source.payloads.push(Fields::default());
        self.source.durations.push(0);
        self
    }
}

impl Source for Written {
    fn decoder<'a>(&'a self, trace: &'a Trace) -> Box<dyn Decoder + 'a> {
        Box::new((self, trace))
    }

    fn pair(&self, trace: &Trace, into: &mut TimelineBuilder<'_>) {
        let mut open: HashMap<(NestId, NameId), Vec<OpenSlice>> = HashMap::default();
        for event in (0..trace.len()).map(EventId::new) {
            let (nest, name) = (into.thread(trace.thread_of(event)), into.name_of(event));
            let open = open.entry((nest, name)).or_default();
            match trace[trace.kind_of(event)].role {
                Role::Begin => open.push(into.begin(event, nest, name)),
                Role::End => open.pop().into_iter().for_each(|slice| into.end(slice, event)),
                Role::Complete => {
                    into.complete(event, nest, name, self.durations[trace.locator(event) as usize])
                }
                _ => {}
            }
        }
    }
}

impl Decoder for (&Written, &Trace) {
    fn fields(&mut self, event: EventId, into: &mut Fields) {
        let payload = &self.0.payloads[self.1.locator(event) as usize];
        payload.iter().for_each(|field| into.push(field.name, field.value));
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        let context = self.0.contexts.get(&self.1.locator(event));
        context.into_iter().flat_map(Fields::iter).for_each(|field| into.push(field.name, field.value));
    }

    fn scheduling(&mut self, event: EventId) -> Option<Scheduling> {
        self.0.scheduling.get(&self.1.locator(event)).cloned()
    }

    fn sampled_module(&mut self, event: EventId) -> Option<String> {
        Some(self.0.payloads[self.1.locator(event) as usize].get("module")?.to_string())
    }
}

/// Asks a trace for everything that it puts off, as a fuzzer must.
pub(crate) fn exercise(trace: &Trace) {
    assert!(trace.events().times.is_sorted());
    let (mut decoder, mut fields) = (trace.decoder(), Fields::default());
    for event in (0..trace.len()).map(EventId::new) {
        fields.clear();
        decoder.fields(event, &mut fields);
        decoder.context(event, &mut fields);
        fields.to_text();
        decoder.stack(event);
        match trace[trace.kind_of(event)].role {
            Role::Scheduling => drop(decoder.scheduling(event)),
            Role::Sample => drop(decoder.sampled_module(event)),
            _ => assert!(trace.events_of_process(trace.process_of(event)) > 0),
        }
    }
    for slice in trace.timeline().slices() {
        assert!((0..=slice.span.duration()).contains(&slice.self_ns));
    }
    trace.diagnostics().warnings();
}
