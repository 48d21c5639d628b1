//! The layouts of the kernel's records and of Microsoft-Windows-Kernel-Process, for 64-bit Windows.

use super::etl::{Descriptor, Event, EventContext, Kernel, Payload, PerfInfo, Record};
use super::modules::Module;
use super::providers::{INFO, INFORMATIONAL, KERNEL_PROCESS, START};
use super::{MILLISECOND, START_FILETIME, START_TICKS};

pub(super) const SAMPLE_INTERVAL: u64 = MILLISECOND;
pub(super) const IDLE_THREAD: u32 = 0;

const DISK_IO: u8 = 0x01;
const PROCESS: u8 = 0x03;
const FILE_IO: u8 = 0x04;
const THREAD: u8 = 0x05;
const PERF_INFO: u8 = 0x0f;
const IMAGE: u8 = 0x14;
const STACK_WALK: u8 = 0x18;
const SESSION_ID: u32 = 1;
const NORMAL_PRIORITY: u8 = 8;

/// The opcodes that processes and threads share.
#[derive(Clone, Copy)]
pub(super) enum LifetimeOpcode {
    Start = 1,
    End = 2,
    /// It was running when the recording began.
    Rundown = 3,
}

/// Why a thread gives up its processor, by the kernel's numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WaitReason {
    Executive = 0,
    UserRequest = 6,
    PageIn = 9,
    WindowMessage = 13,
    Queue = 15,
    LpcReply = 17,
    Preempted = 32,
}

/// A payload, with the header that it goes under.
pub(super) struct KernelRecord {
    header: Header,
    payload: Payload,
}

/// The kernel's own headers take a group, an opcode and a version.
enum Header {
    System(u8, u8, u8),
    PerfInfo(u8, u8, u8),
    KernelProcess(Descriptor),
}

impl Header {
    fn with(self, payload: Payload) -> KernelRecord {
        KernelRecord { header: self, payload }
    }

    fn kernel_process(id: u16, version: u8, opcode: u8, keywords: u64) -> Self {
        let level = INFORMATIONAL;
        Self::KernelProcess(Descriptor { id, version, channel: 16, level, opcode, task: id, keywords })
    }
}

impl Record for KernelRecord {
    fn encode(&self, origin: EventContext, out: Payload) -> Payload {
        let payload = &self.payload;
        match self.header {
            Header::System(group, opcode, version) => {
                Kernel { group, opcode, version, payload }.encode(origin, out)
            }
            Header::PerfInfo(group, opcode, version) => {
                PerfInfo(Kernel { group, opcode, version, payload }).encode(origin, out)
            }
            Header::KernelProcess(descriptor) => {
                Event { provider: KERNEL_PROCESS.guid, descriptor, payload, ..Event::default() }
                    .encode(origin, out)
            }
        }
    }
}

pub(super) struct Process<'a> {
    pub(super) pid: u32,
    pub(super) parent: u32,
    pub(super) image: &'a str,
    /// Empty if it has none.
    pub(super) package: &'a str,
}

impl Process<'_> {
    pub(super) fn record(&self, opcode: LifetimeOpcode) -> KernelRecord {
        const STILL_ACTIVE: u32 = 259;
        let (key, page_tables) = (object_address(self.pid), u64::from(self.pid) << 16);
        let ids = Payload::default().u64(key).u32s(&[self.pid, self.parent, SESSION_ID, STILL_ACTIVE]);
        let before_sid = ids.u64(page_tables).u32(self.flags()).u64s(&[key + 0x40, 0]);
        let names = sid(before_sid, 5, &[21, 1_111, 2_222, 3_333, 1_001]).astr(self.image).wstr(self.image);
        Header::System(PROCESS, opcode as u8, 4).with(self.package_names(names))
    }

    /// Kernel-Process's ProcessStart.
    pub(super) fn start_event(&self, ticks: u64, path: &str) -> KernelRecord {
        const LIMITED_TOKEN: u32 = 3;
        const MEDIUM_INTEGRITY: u32 = 0x2000;
        let sequence_number = |pid: u32| u64::from(pid / 4);
        let before_label = Payload::default()
            .u32(self.pid)
            .u64s(&[sequence_number(self.pid), START_FILETIME + (ticks - START_TICKS)])
            .u32(self.parent)
            .u64(sequence_number(self.parent))
            .u32s(&[SESSION_ID, self.flags(), LIMITED_TOKEN, 0]);
        let image = sid(before_label, 16, &[MEDIUM_INTEGRITY]).wstr(path).zeros(8);
        Header::kernel_process(1, 3, START, 0x10).with(self.package_names(image))
    }

    fn flags(&self) -> u32 {
        (!self.package.is_empty()).into()
    }

    fn package_names(&self, out: Payload) -> Payload {
        out.wstr(self.package).wstr(if self.package.is_empty() { "" } else { "App" })
    }
}

fn sid(out: Payload, authority: u8, parts: &[u32]) -> Payload {
    out.u8(1).u8(parts.len() as u8).zeros(5).u8(authority).u32s(parts)
}

fn object_address(id: u32) -> u64 {
    0xffff_c30f_0000_0000 + (u64::from(id) << 10)
}

pub(super) fn thread(opcode: LifetimeOpcode, pid: u32, tid: u32, name: &str) -> KernelRecord {
    let (stack, user_stack) = (object_address(tid), (u64::from(tid) + 1) << 20);
    let (affinity, entry_point, environment_block) = (0xff, 0, user_stack + 0x1000);
    let payload = Payload::default()
        .u32s(&[pid, tid])
        .u64s(&[stack, stack - 0x7000, user_stack, user_stack - 0x4000])
        .u64s(&[affinity, entry_point, environment_block])
        .u32(0)
        .bytes(&[NORMAL_PRIORITY, 5, 2, 0])
        .wstr(name);
    Header::System(THREAD, opcode as u8, 3).with(payload)
}

/// The kernel's record of a load, and Kernel-Process's.
pub(super) fn image_load(pid: u32, module: Module, path: &str) -> [KernelRecord; 2] {
    let event = image_start(pid, module).u64(module.base).wstr(path);
    [
        Header::System(PROCESS, 10, 3).with(image(pid, module, path)),
        Header::kernel_process(5, 0, INFO, 0x40).with(event),
    ]
}

pub(super) fn driver_rundown(module: Module) -> KernelRecord {
    Header::System(IMAGE, LifetimeOpcode::Rundown as u8, 3).with(image(0, module, &module.path("")))
}

fn image(pid: u32, module: Module, path: &str) -> Payload {
    image_start(pid, module).zeros(4).u64(module.base).zeros(16).wstr(path)
}

fn image_start(pid: u32, module: Module) -> Payload {
    let (checksum, link_time) = (0, 0);
    Payload::default().u64s(&[module.base, module.size()]).u32s(&[pid, checksum, link_time])
}

pub(super) fn context_switch(from: u32, why: WaitReason, to: u32) -> KernelRecord {
    const READY: u8 = 1;
    const WAITING: u8 = 5;
    let state = if why == WaitReason::Preempted { READY } else { WAITING };
    let priority = |tid| if tid == IDLE_THREAD { 0 } else { NORMAL_PRIORITY };
    let details = [priority(to), priority(from), 0, 0, why as u8, 0, state, 0];
    Header::PerfInfo(THREAD, 36, 4).with(Payload::default().u32s(&[to, from]).bytes(&details).zeros(8))
}

pub(super) fn ready_thread(tid: u32) -> KernelRecord {
    Header::PerfInfo(THREAD, 50, 2).with(Payload::default().u32(tid).bytes(&[1, 0, 0, 0]))
}

pub(super) fn sampling_starts() -> KernelRecord {
    let interval = SAMPLE_INTERVAL as u32;
    Header::PerfInfo(PERF_INFO, 73, 3).with(Payload::default().u32s(&[0, interval, interval]).wstr("Timer"))
}

pub(super) fn sample(tid: u32, address: u64) -> KernelRecord {
    Header::PerfInfo(PERF_INFO, 46, 2).with(Payload::default().u64(address).u32(tid).u16(1).u16(0))
}

/// For the record that is written in `of`. The innermost address comes first.
pub(super) fn stack_walk(of: EventContext, addresses: &[u64]) -> KernelRecord {
    let payload = Payload::default().u64(of.ticks).u32s(&[of.pid, of.tid]).u64s(addresses);
    Header::PerfInfo(STACK_WALK, 32, 2).with(payload)
}

fn file_object(module: Module) -> u64 {
    object_address((module.base >> 20) as u32)
}

pub(super) fn file_name(module: Module, path: &str) -> KernelRecord {
    Header::System(FILE_IO, 0, 2).with(Payload::default().u64(file_object(module)).wstr(path))
}

/// The end of a read of the module's whole file, which took so many ticks.
pub(super) fn disk_read(module: Module, tid: u32, ticks: u64) -> KernelRecord {
    let (disk, flags, offset, request) =
        (0, 0x6_0043, module.base & 0xffff_ffff, object_address(tid) + 0x200);
    let transfer = Payload::default().u32s(&[disk, flags, module.size() as u32, 0]);
    Header::System(DISK_IO, 10, 3)
        .with(transfer.u64s(&[offset, file_object(module), request, ticks]).u32(tid))
}
