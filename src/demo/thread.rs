//! A thread with a clock of its own. The story says what it does and for how long; its context
//! switches and CPU samples follow from that, so they always agree with its events.

use fastrand::Rng;
use uuid::Uuid;

use super::etl::{Fields, Logged, Origin, Payload, Provider, Record};
use super::kernel::{self, IDLE_THREAD, Life, SAMPLE_INTERVAL, Wait};
use super::modules::Module;
use super::providers::{START, STOP};
use super::{MICROSECOND, PROCESSORS};

/// The first processors run one profiled thread each, so their context switches never collide.
const PROFILED_PROCESSORS: u16 = 3;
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
    now: Origin,
    jitter: Jitter,
    records: Vec<(Origin, Payload)>,
}

impl Thread {
    /// A thread that starts by itself, as one of a pool seems to.
    pub(super) fn pooled(name: &'static str, start: Origin, jitter: Jitter) -> Self {
        let now = Origin { cpu: shared_processor(start.tid), ..start };
        let mut thread = Self { name, now, jitter, records: Vec::new() };
        thread.write(&kernel::thread(Life::Start, now.pid, now.tid, name));
        thread
    }

    /// Has the pool of another process take up a request.
    pub(super) fn call(&mut self, name: &'static str, pid: u32, tid: u32) -> Self {
        Self::pooled(name, Origin::new(self.now.ticks, pid, tid), self.jitter.fork())
    }

    /// Creates a thread, which sleeps until it is woken. With a processor, it is profiled.
    pub(super) fn spawn(&mut self, name: &'static str, pid: u32, tid: u32, processor: Option<u16>) -> Self {
        self.write(&kernel::thread(Life::Start, pid, tid, name));
        let now = Origin { cpu: processor.unwrap_or(shared_processor(tid)), pid, tid, ..self.now };
        Self { name, now, jitter: self.jitter.fork(), records: Vec::new() }
    }

    pub(super) fn exit(&mut self) {
        self.write(&kernel::thread(Life::End, self.now.pid, self.now.tid, self.name));
    }

    pub(super) fn into_records(self) -> Vec<(Origin, Payload)> {
        self.records
    }

    pub(super) fn ticks(&self) -> u64 {
        self.now.ticks
    }

    pub(super) fn is_profiled(&self) -> bool {
        self.now.cpu < PROFILED_PROCESSORS
    }

    pub(super) fn write(&mut self, record: &impl Record) {
        self.records.push((self.now, record.encode(self.now, Payload::with_usual_room())));
        self.now.ticks += COST_OF_A_RECORD;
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

    /// Runs code of `module`.
    pub(super) fn work(&mut self, module: Module, micros: u64) {
        let end = self.now.ticks + self.jitter.ticks(micros);
        // Drawn once, so that later timings don't depend on how many samples fall here.
        let mut addresses = self.jitter.rng.fork();
        while self.is_profiled() && self.now.ticks.next_multiple_of(SAMPLE_INTERVAL) < end {
            self.now.ticks = self.now.ticks.next_multiple_of(SAMPLE_INTERVAL);
            self.write(&kernel::sample(self.now.tid, module.base + addresses.u64(0x1000..module.size())));
        }
        self.now.ticks = self.now.ticks.max(end);
    }

    pub(super) fn sleep(&mut self, why: Wait) {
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
    pub(super) fn wait(&mut self, why: Wait, micros: u64) {
        self.sleep(why);
        self.pass(micros);
        self.write_if_profiled(&kernel::ready_thread(self.now.tid));
        self.resume();
    }

    /// Stays ready to run while the thread `by` has its processor.
    pub(super) fn preempted(&mut self, by: u32, micros: u64) {
        self.write_if_profiled(&kernel::context_switch(self.now.tid, Wait::Preempted, by));
        self.pass(micros);
        self.write_if_profiled(&kernel::context_switch(by, Wait::Queue, self.now.tid));
    }

    fn resume(&mut self) {
        self.pass(READY_FOR_MICROS);
        self.write_if_profiled(&kernel::context_switch(IDLE_THREAD, Wait::Preempted, self.now.tid));
    }
}
