//! The virus scanner, which reads a file from disk while the thread that opened it waits.

use super::background::{SCANNER_PID, SCANNER_TID};
use super::etl::EventContext;
use super::kernel::{self, IDLE_THREAD, KernelRecord, WaitReason};
use super::modules::Module;
use super::thread::PROFILED_PROCESSORS;

/// Each profiled thread has a worker of its own, on a processor of its own, so that scans never collide.
fn worker_for(client: EventContext) -> EventContext {
    let tid = SCANNER_TID + 4 + 4 * u32::from(client.cpu);
    EventContext { pid: SCANNER_PID, tid, cpu: PROFILED_PROCESSORS + client.cpu, ..client }
}

/// What the kernel records from just before `client` sleeps until just after `end`, when it is woken.
pub(super) fn scan(
    client: EventContext,
    end: u64,
    module: Module,
    path: &str,
) -> Vec<(EventContext, KernelRecord)> {
    let (worker, start) = (worker_for(client), client.ticks);
    let at = |percent: u64| EventContext { ticks: start + (end - start) * percent / 100, ..worker };
    let resume = || kernel::context_switch(IDLE_THREAD, WaitReason::Preempted, worker.tid);
    let sleep = |why| kernel::context_switch(worker.tid, why, IDLE_THREAD);
    vec![
        (EventContext { ticks: start - 1, ..client }, kernel::ready_thread(worker.tid)),
        (at(2), resume()),
        (at(4), kernel::file_name(module, path)),
        (at(5), sleep(WaitReason::Executive)),
        (at(78), kernel::disk_read(module, worker.tid, at(78).ticks - at(5).ticks)),
        (at(79), kernel::ready_thread(worker.tid)),
        (at(80), resume()),
        (at(100), kernel::ready_thread(client.tid)),
        (at(101), sleep(WaitReason::Queue)),
    ]
}
