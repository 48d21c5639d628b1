//! A thread with a clock of its own. The scenario says what it does and for how long; its context
//! switches and CPU samples follow from that, so they always agree with its events.

use std::collections::BTreeSet;

use fastrand::Rng;
use uuid::Uuid;

use super::code::Function;
use super::etl::{EventContext, Fields, Logged, Payload, Provider, Record};
use super::kernel::{self, IDLE_THREAD, LifetimeOpcode, SAMPLE_INTERVAL, WaitReason};
use super::modules::{Module, NTDLL};
use super::providers::{START, STOP};
use super::{MICROSECOND, PROCESSORS, scanner};

/// The first processors run one profiled thread each, so their context switches never collide.
pub(super) const PROFILED_PROCESSORS: u16 = 3;
const COST_OF_A_RECORD: u64 = 2 * MICROSECOND;
const READY_FOR_MICROS: u64 = 90;

/// Stretches every duration: all alike by up to 2% for one seed, and each by up to 3% more.
pub(super) struct Jitter {
    rng: Rng,
    per_mille: u64,
}

impl Jitter {
    pub(super) fn new(mut rng: Rng) -> Self {
        Self { per_mille: rng.u64(980..=1_020), rng }
    }

    fn fork(&mut self) -> Self {
        Self { rng: self.rng.fork(), per_mille: self.per_mille }
    }

    fn ticks(&mut self, micros: u64) -> u64 {
        micros * MICROSECOND * self.per_mille * self.rng.u64(970..=1_030) / 1_000_000
    }
}

pub(super) fn random_guid(rng: &mut Rng) -> Uuid {
    uuid::Builder::from_random_bytes(rng.u128(..).to_le_bytes()).into_uuid()
}

/// Where a thread runs when it is not profiled.
pub(super) fn shared_processor(tid: u32) -> u16 {
    PROFILED_PROCESSORS + (tid / 4 % u32::from(PROCESSORS - PROFILED_PROCESSORS)) as u16
}

pub(super) struct Thread {
    name: &'static str,
    now: EventContext,
    jitter: Jitter,
    records: Vec<(EventContext, Payload)>,
    /// The outermost first.
    stack: Vec<Function>,
    /// Those on the stack of any sample.
    sampled: BTreeSet<Function>,
}

impl Thread {
    fn new(name: &'static str, now: EventContext, jitter: Jitter) -> Self {
        let stack = vec![Function::new(NTDLL, "ThreadStart")];
        Self { name, now, jitter, records: Vec::new(), stack, sampled: BTreeSet::new() }
    }

    /// A thread that starts by itself, as one of a pool seems to.
    pub(super) fn pooled(name: &'static str, start: EventContext, jitter: Jitter) -> Self {
        let now = EventContext { cpu: shared_processor(start.tid), ..start };
        let mut thread = Self::new(name, now, jitter);
        thread.write(&kernel::thread(LifetimeOpcode::Start, now.pid, now.tid, name));
        thread
    }

    /// Has the pool of another process take up a request.
    pub(super) fn call(&mut self, name: &'static str, pid: u32, tid: u32) -> Self {
        Self::pooled(name, EventContext::new(self.now.ticks, pid, tid), self.jitter.fork())
    }

    /// Creates a thread, which sleeps until it is woken. With a processor, it is profiled.
    pub(super) fn spawn(&mut self, name: &'static str, pid: u32, tid: u32, processor: Option<u16>) -> Self {
        self.write(&kernel::thread(LifetimeOpcode::Start, pid, tid, name));
        let now = EventContext { cpu: processor.unwrap_or(shared_processor(tid)), pid, tid, ..self.now };
        Self::new(name, now, self.jitter.fork())
    }

    pub(super) fn exit(&mut self) {
        self.write(&kernel::thread(LifetimeOpcode::End, self.now.pid, self.now.tid, self.name));
    }

    pub(super) fn into_records(self) -> Vec<(EventContext, Payload)> {
        self.records
    }

    pub(super) fn ticks(&self) -> u64 {
        self.now.ticks
    }

    pub(super) fn is_profiled(&self) -> bool {
        self.now.cpu < PROFILED_PROCESSORS
    }

    pub(super) fn write(&mut self, record: &impl Record) {
        self.write_in(self.now, record);
        self.now.ticks += COST_OF_A_RECORD;
    }

    /// Takes none of this thread's time.
    fn write_in(&mut self, context: EventContext, record: &impl Record) {
        self.records.push((context, record.encode(context, Payload::with_usual_room())));
    }

    /// Names the functions that were sampled, on this thread and on `others`.
    pub(super) fn name_functions(&mut self, others: [&Self; 2]) {
        let mut sampled = std::mem::take(&mut self.sampled);
        sampled.extend(others.iter().flat_map(|other| &other.sampled));
        for function in sampled {
            self.write_in(self.now, &function);
        }
    }

    /// Calls a function, which does `body`.
    pub(super) fn inside(&mut self, module: Module, function: &'static str, body: impl FnOnce(&mut Self)) {
        self.stack.push(Function::new(module, function));
        body(self);
        self.stack.pop();
    }

    fn write_if_profiled(&mut self, record: &impl Record) {
        if self.is_profiled() {
            self.write(record);
        }
    }

    pub(super) fn log(&mut self, provider: Provider, level: u8, fields: Fields) {
        self.write(&Logged { level, ..Logged::new(provider, fields) });
    }

    /// Writes `fields` as a start before `body`, and as a stop after it.
    pub(super) fn span<T>(
        &mut self,
        provider: Provider,
        fields: Fields,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let activity = random_guid(&mut self.jitter.rng);
        let start = Logged { opcode: START, activity, ..Logged::new(provider, fields) };
        self.write(&start);
        let result = body(self);
        self.write(&Logged { opcode: STOP, ..start });
        result
    }

    /// Lets time go by with no record of how it was spent.
    pub(super) fn pass(&mut self, micros: u64) {
        self.now.ticks += self.jitter.ticks(micros);
    }

    /// Calls a function, which runs code of its own.
    pub(super) fn work(&mut self, module: Module, function: &'static str, micros: u64) {
        self.inside(module, function, |thread| thread.run(micros));
    }

    /// Runs the innermost function's own code.
    pub(super) fn run(&mut self, micros: u64) {
        let end = self.now.ticks + self.jitter.ticks(micros);
        // Drawn once, so that later timings don't depend on how many samples fall here.
        let mut offsets = self.jitter.rng.fork();
        while self.is_profiled() && self.now.ticks.next_multiple_of(SAMPLE_INTERVAL) < end {
            self.now.ticks = self.now.ticks.next_multiple_of(SAMPLE_INTERVAL);
            let (sampled, offset) = (self.now, offsets.u8(..));
            let addresses: Vec<u64> =
                self.stack.iter().rev().map(|function| function.address(offset)).collect();
            self.write(&kernel::sample(sampled.tid, addresses[0]));
            self.write_in(sampled, &kernel::stack_walk(sampled, &addresses));
            self.sampled.extend(&self.stack);
        }
        self.now.ticks = self.now.ticks.max(end);
    }

    pub(super) fn sleep(&mut self, why: WaitReason) {
        self.write_if_profiled(&kernel::context_switch(self.now.tid, why, IDLE_THREAD));
    }

    /// Ends the sleep of `sleeper`, first running on until it has begun.
    pub(super) fn wake(&mut self, sleeper: &mut Self) {
        self.now.ticks = self.now.ticks.max(sleeper.now.ticks);
        sleeper.now.ticks = self.now.ticks;
        if sleeper.is_profiled() {
            self.write(&kernel::ready_thread(sleeper.now.tid));
        }
        sleeper.resume();
    }

    /// Sleeps until a timer, a device or another process answers.
    pub(super) fn wait(&mut self, why: WaitReason, micros: u64) {
        self.sleep(why);
        self.pass(micros);
        self.write_if_profiled(&kernel::ready_thread(self.now.tid));
        self.resume();
    }

    /// Sleeps until the virus scanner has read a module's file.
    pub(super) fn wait_for_scan(&mut self, module: Module, path: &str, micros: u64) {
        let asked = self.now;
        self.sleep(WaitReason::Executive);
        self.pass(micros);
        if self.is_profiled() {
            for (context, record) in scanner::scan(asked, self.now.ticks, module, path) {
                self.write_in(context, &record);
            }
            self.now.ticks += COST_OF_A_RECORD;
        }
        self.resume();
    }

    /// Stays ready to run while the thread `by` has its processor.
    pub(super) fn preempted(&mut self, by: u32, micros: u64) {
        self.write_if_profiled(&kernel::context_switch(self.now.tid, WaitReason::Preempted, by));
        self.pass(micros);
        self.write_if_profiled(&kernel::context_switch(by, WaitReason::Queue, self.now.tid));
    }

    fn resume(&mut self) {
        self.pass(READY_FOR_MICROS);
        self.write_if_profiled(&kernel::context_switch(IDLE_THREAD, WaitReason::Preempted, self.now.tid));
    }
}
