//! What is known of Windows' providers: their GUIDs, which of them are too noisy to enable whole,
//! and which events come only from the kernel logger.

use uuid::{Uuid, uuid};

pub(super) const KERNEL_PROCESS: Uuid = uuid!("22fb2cd6-0e7b-422b-a0c7-2fad1fd0e716");
const DOT_NET: Uuid = uuid!("e13c0d23-ccbc-4e12-931b-d9cc2eee27e4");

/// The providers of the built-in region files. The GUID of a name is not always its hash.
pub(super) const NAMES: &[(&str, Uuid)] = &[
    ("CombaseTraceLoggingProvider", uuid!("1aff6089-e863-4d36-bdfd-3581f07440be")),
    ("Microsoft-Antimalware-AMFilter", uuid!("cfeb0608-330e-4410-b00d-56d8da9986e6")),
    ("Microsoft-Windows-CodeIntegrity", uuid!("4ee76bd8-3cf4-44a0-a0ac-3937643e37a3")),
    ("Microsoft-Windows-DotNETRuntime", DOT_NET),
    ("Microsoft-Windows-Immersive-Shell", uuid!("315a8872-923e-4ea2-9889-33cd4754bf64")),
    ("Microsoft-Windows-Kernel-Process", KERNEL_PROCESS),
    ("Microsoft-Windows-Shell-Launcher", uuid!("3d6120a6-0986-51c4-213a-e2975903051d")),
    ("Microsoft-Windows-XAML", uuid!("531a35ab-63ce-4bcf-aa98-f88c7a89e455")),
    ("Microsoft.Windows.AppLifeCycle", uuid!("ef00584a-2655-462c-bc24-e7de630e7fbf")),
    ("Microsoft.Windows.AppLifeCycle.UI", uuid!("ee97cdc4-b095-5c70-6e37-a541eb74c2b5")),
    ("Microsoft.Windows.ApplicationModel.DesktopAppx", uuid!("5526aed1-f6e5-5896-cbf0-27d9f59b6be7")),
    ("Microsoft.Windows.CoreApplication", uuid!("a9da4dcc-e78e-5ce7-4078-411a9928f082")),
    ("Microsoft.Windows.HostActivityManager", uuid!("f6a774e5-2fc7-5151-6220-e514f1f387b6")),
    ("Microsoft.Windows.ShellExecute", uuid!("382b5e24-181e-417f-a8d6-2155f749e724")),
];

/// By convention, the providers that Windows registers have names that begin like this.
pub(super) const REGISTERED_PREFIXES: [&str; 2] = ["microsoft-windows-", "microsoft-antimalware-"];

/// How much of a provider to record. The order is from less to more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verbosity {
    /// What the built-in regions and the breakdown of a launch use.
    Usual,
    /// Whatever else a user's region is likely to begin or end with.
    Wide,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct EnableSettings {
    pub(super) level: u8,
    /// `None` is all of them.
    pub(super) keywords: Option<u64>,
}

impl EnableSettings {
    pub(super) const EVERYTHING: Self = Self { level: 5, keywords: None };

    pub(super) fn of(provider: Uuid, verbosity: Verbosity) -> Self {
        let (level, keywords) = match (provider, verbosity) {
            // Processes; then threads and images too. The rest is mostly changes of priority.
            (KERNEL_PROCESS, Verbosity::Usual) => (5, 0x10),
            (KERNEL_PROCESS, Verbosity::Wide) => (5, 0x10 | 0x20 | 0x40),
            // GC, loader and exceptions; then binder, JIT, contention and thread pool too. Some of
            // the rest force a collection or log every allocation.
            (DOT_NET, Verbosity::Usual) => (4, 0x1 | 0x8 | 0x8000),
            (DOT_NET, Verbosity::Wide) => (5, 0x1 | 0x8 | 0x8000 | 0x4 | 0x10 | 0x4000 | 0x1_0000),
            _ => return Self::EVERYTHING,
        };
        Self { level, keywords: Some(keywords) }
    }
}

/// A group of the kernel logger's events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum KernelEvents {
    ProcessesAndThreads,
    Images,
    ContextSwitches,
    ReadyThreads,
    Samples,
    DiskIo,
    FileIo,
    HardFaults,
    Network,
    Registry,
}

impl KernelEvents {
    /// The class and opcode by which ETW is asked for the stacks of a CPU recording's events.
    pub(super) fn stack_event(self) -> Option<(Uuid, u8)> {
        match self {
            Self::ContextSwitches => Some((THREAD_CLASS, 36)),
            Self::ReadyThreads => Some((THREAD_CLASS, 50)),
            Self::Samples => Some((PERF_INFO_CLASS, 46)),
            _ => None,
        }
    }
}

/// The name under which a trace shows all of the kernel's classes.
pub(super) const KERNEL_NAME: &str = "Windows Kernel";
pub(super) const KERNEL: Uuid = uuid!("9e814aad-3204-11d2-9a82-006008a86939");
const THREAD_CLASS: Uuid = uuid!("3d6fa8d1-fe05-11d0-9dda-00c04fd7ba7c");
const PERF_INFO_CLASS: Uuid = uuid!("ce1dbfb4-137e-4da6-87b0-3f59aa102cbc");

/// The kernel's event classes. Region files give one as a provider, by its GUID, or as the start of an
/// event's name. They are enabled by group.
pub(super) const KERNEL_CLASSES: &[(Uuid, &str, KernelEvents)] = &[
    (uuid!("68fdd900-4a3e-11d1-84f4-0000f80464e3"), "EventTrace", KernelEvents::ProcessesAndThreads),
    (uuid!("3d6fa8d0-fe05-11d0-9dda-00c04fd7ba7c"), "Process", KernelEvents::ProcessesAndThreads),
    (THREAD_CLASS, "Thread", KernelEvents::ProcessesAndThreads),
    (uuid!("2cb15d1d-5fc1-11d2-abe1-00a0c911f518"), "Image", KernelEvents::Images),
    (PERF_INFO_CLASS, "PerfInfo", KernelEvents::Samples),
    (uuid!("3d6fa8d4-fe05-11d0-9dda-00c04fd7ba7c"), "DiskIo", KernelEvents::DiskIo),
    (uuid!("90cbdc39-4a3e-11d1-84f4-0000f80464e3"), "FileIo", KernelEvents::FileIo),
    (uuid!("3d6fa8d3-fe05-11d0-9dda-00c04fd7ba7c"), "PageFault", KernelEvents::HardFaults),
    (uuid!("9a280ac0-c8e0-11d1-84e2-00c04fb998a2"), "TcpIp", KernelEvents::Network),
    (uuid!("bf3a50c5-a9c9-4988-a005-2df0b7c80f80"), "UdpIp", KernelEvents::Network),
    (uuid!("ae53722e-c863-11d2-8659-00c04fa321a1"), "Registry", KernelEvents::Registry),
];

/// The group that logs a kernel event, named as in `DiskIo`, `Thread/CSwitch` or `HardFault`.
pub(super) fn group_of_event(name: &str) -> Option<KernelEvents> {
    let own_groups = [
        ("CSwitch", KernelEvents::ContextSwitches),
        ("ReadyThread", KernelEvents::ReadyThreads),
        ("HardFault", KernelEvents::HardFaults),
        ("SampleProf", KernelEvents::Samples),
    ];
    let mut groups =
        own_groups.into_iter().chain(KERNEL_CLASSES.iter().map(|&(_, class, group)| (class, group)));
    groups
        .find(|(word, _)| name.split('/').any(|part| part.eq_ignore_ascii_case(word)))
        .map(|(_, group)| group)
}
