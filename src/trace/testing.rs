//! Small traces for unit tests, with no file format in between.

use foldhash::HashMap;
use uuid::Uuid;

use super::*;

/// Events go to the provider and thread that were named last. Times count from the earliest event.
pub(crate) struct TestTrace {
    pub(crate) parts: Tables,
    /// Time, kind and thread, in the order of adding. The index is the locator.
    rows: Vec<(Nanos, KindId, ThreadId)>,
    source: Written,
    provider: Option<ProviderId>,
    thread: Option<ThreadId>,
}

type Scheduler = dyn Fn(&mut ScheduleBuilder<'_>) + Send + Sync;

#[derive(Default)]
struct Written {
    payloads: Vec<Fields>,
    contexts: HashMap<u64, Fields>,
    stacks: HashMap<u64, String>,
    durations: Vec<Nanos>,
    schedule: Option<Box<Scheduler>>,
}

impl Default for TestTrace {
    fn default() -> Self {
        let parts = Tables { format: "test", ..Tables::default() };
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

    /// Threads are numbered in the order in which they were added. The trace needs an event at time 0.
    pub(crate) fn schedule(
        &mut self,
        tell: impl Fn(&mut ScheduleBuilder<'_>) + Send + Sync + 'static,
    ) -> &mut Self {
        self.source.schedule = Some(Box::new(tell));
        self
    }

    pub(crate) fn sample(&mut self, time: Nanos, frames: &str) -> &mut Self {
        self.instant(time, "sample").with(|kind| kind.role = Role::Sample).stack(frames)
    }

    /// Gives the last event a stack, outermost first, as in `main;ui.dll!draw`.
    pub(crate) fn stack(&mut self, frames: &str) -> &mut Self {
        self.source.stacks.insert(self.rows.len() as u64 - 1, frames.to_owned());
        self
    }

    /// Changes the kind of the last event, which no other event shares.
    pub(crate) fn with(&mut self, change: impl FnOnce(&mut Kind)) -> &mut Self {
        change(&mut self.parts.catalog[self.rows.last().unwrap().1]);
        self
    }

    /// Adds a payload field to the last event.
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
        let mut rows: Vec<_> = self.rows.into_iter().zip(0..).collect();
        rows.sort_by_key(|&((time, ..), _)| time);
        for &((time, _, thread), _) in rows.iter().rev() {
            self.parts.catalog[thread].since = time;
        }
        for ((time, kind, thread), locator) in rows {
            let events = &mut self.parts.events;
            events.times.push(time);
            events.kinds.push(kind);
            events.threads.push(thread);
            events.locators.push(locator);
        }
        self.parts.catalog.mark_idle_threads();
        let part = PartRecord::new(Box::new(self.source), 0, &Catalog::default(), &self.parts.catalog);
        Trace::new(self.parts, vec![part])
    }

    fn add(&mut self, time: Nanos, kind: impl FnOnce(ProviderId) -> Kind) -> &mut Self {
        if self.thread.is_none() {
            self.process(100, "test.exe", None);
        }
        let provider = self.provider.unwrap_or_else(|| self.parts.catalog.provider("Test", None));
        let kind = self.parts.catalog.add_kind(kind(provider));
        self.rows.push((time, kind, self.thread.unwrap()));
        self.source.payloads.push(Fields::default());
        self.source.durations.push(0);
        self
    }
}

impl Source for Written {
    fn decoder<'a>(&'a self, part: Part<'a>) -> Box<dyn Decoder + 'a> {
        Box::new((self, part.trace()))
    }

    fn schedule(&self, _part: Part<'_>, into: &mut ScheduleBuilder<'_>) {
        if let Some(tell) = &self.schedule {
            tell(into);
        }
    }

    fn stacks(&self, part: Part<'_>, into: &mut StacksBuilder<'_>) {
        for event in part.event_ids() {
            let mut stack = None;
            for frame in
                self.stacks.get(&part.locator(event)).into_iter().flat_map(|it| it.split_terminator(';'))
            {
                let (module, function) = frame.split_once('!').unwrap_or(("", frame));
                let frame = into.named_frame(module, function);
                stack = Some(into.push(stack, frame));
            }
            into.set_stack(event, stack);
        }
    }

    fn pair(&self, trace: Part<'_>, into: &mut TimelineBuilder<'_>) {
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

    /// A tick is 100 ns.
    fn clock(&mut self, event: EventId) -> Option<ClockReading> {
        Some(ClockReading {
            ticks: self.1.time(event) / 100,
            frequency: 10_000_000,
            counter_frequency: 10_000_000,
        })
    }

    fn context(&mut self, event: EventId, into: &mut Fields) {
        let context = self.0.contexts.get(&self.1.locator(event));
        context.into_iter().flat_map(Fields::iter).for_each(|field| into.push(field.name, field.value));
    }
}

/// The locations of an event's frames, innermost first.
pub(crate) fn stack_of(trace: &Trace, event: EventId) -> Vec<String> {
    let stacks = trace.stacks();
    stacks.walk(stacks.of_event(event)).map(|frame| stacks.location(frame)).collect()
}

/// Each sample as `time tid outer;inner`.
pub(crate) fn folded_samples(trace: &Trace) -> Vec<String> {
    let (stacks, names) = (trace.stacks(), trace.frame_names());
    let fold = |sample: Sample| {
        let mut functions: Vec<&str> = names.walk(stacks, sample.stack).map(|it| &*it.name).collect();
        functions.reverse();
        format!("{} {} {}", sample.time, trace[sample.thread].tid, functions.join(";"))
    };
    stacks.samples(trace, Span::new(0, Nanos::MAX)).map(fold).collect()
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
        stack_of(trace, event);
        assert!(trace.events_of_process(trace.process_of(event)) > 0);
    }
    for slice in trace.timeline().slices() {
        assert!((0..=slice.span.duration()).contains(&slice.self_ns));
    }
    for (thread, _) in trace.catalog().threads() {
        assert!(trace.schedule().runs(thread, trace.span()).all(|run| run.span.start <= run.span.end));
    }
    folded_samples(trace);
    trace.diagnostics().warnings();
}

/// When the thread with this tid changed to each state, as in `0 running on 1, 5 sleeping, 9 woken by 12`.
pub(crate) fn states(trace: &Trace, tid: u32) -> String {
    let schedule = trace.schedule();
    let threads = trace.catalog().threads().filter(|(_, thread)| thread.tid == OsId::number(tid));
    let runs = threads.flat_map(|(id, _)| schedule.runs(id, Span::new(-1, Nanos::MAX)));
    let describe = |run: ThreadRun| {
        let state = match run.state {
            ThreadState::Running(None) => "running".to_owned(),
            ThreadState::Running(Some(cpu)) => format!("running on {cpu}"),
            ThreadState::Ready(None) => "ready".to_owned(),
            ThreadState::Ready(Some(Waker::Thread(waker))) => format!("woken by {}", trace[waker].tid),
            ThreadState::Ready(Some(Waker::Interrupt)) => "woken by an interrupt".to_owned(),
            ThreadState::Ready(Some(Waker::Unknown)) => "woken".to_owned(),
            ThreadState::Waiting(ReasonId::NONE) => "waiting".to_owned(),
            ThreadState::Waiting(reason) => schedule[reason].to_owned(),
            ThreadState::Exited => "exited".to_owned(),
            ThreadState::Unknown => return None,
        };
        Some(format!("{} {state}", run.span.start))
    };
    runs.filter_map(describe).collect::<Vec<_>>().join(", ")
}

/// The kind and the count of each.
pub(crate) fn warnings(trace: &Trace) -> Vec<(&'static str, u64)> {
    trace.diagnostics().warnings().iter().map(|warning| (warning.kind, warning.count)).collect()
}
