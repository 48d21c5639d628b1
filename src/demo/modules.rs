//! The images that an app loads, at addresses that its CPU samples can point into.

const VOLUME: &str = r"\Device\HarddiskVolume3";
const RUNTIME_PACKAGE: &str = "Microsoft.WindowsAppRuntime.1.6_6000.311.13.0_x64__8wekyb3d8bbwe";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum ModuleLocation {
    /// Part of Windows: in memory already, with its signature known.
    System,
    /// The Windows App SDK's package.
    Runtime,
    /// The app's own package.
    App,
}

#[derive(Clone, Copy)]
pub(super) struct Module {
    name: &'static str,
    pub(super) location: ModuleLocation,
    pub(super) base: u64,
    pub(super) kilobytes: u64,
}

impl Module {
    /// Each `slot` is 32 MiB of address space.
    const fn user(name: &'static str, location: ModuleLocation, slot: u64, kilobytes: u64) -> Self {
        Self { name, location, base: 0x7ffb_0000_0000 + (slot << 25), kilobytes }
    }

    const fn kernel(name: &'static str, slot: u64, kilobytes: u64) -> Self {
        Self { name, location: ModuleLocation::System, base: 0xffff_f802_0000_0000 + (slot << 25), kilobytes }
    }

    pub(super) fn size(self) -> u64 {
        self.kilobytes << 10
    }

    /// The name of a module in an app's own package is what follows the app's name.
    pub(super) fn path(self, app: &str) -> String {
        let name = self.name;
        match self.location {
            ModuleLocation::System => format!(r"{VOLUME}\Windows\System32\{name}"),
            ModuleLocation::Runtime => {
                format!(r"{VOLUME}\Program Files\WindowsApps\{RUNTIME_PACKAGE}\{name}")
            }
            ModuleLocation::App => {
                format!(r"{VOLUME}\Program Files\WindowsApps\{}\{app}{name}", package_of(app))
            }
        }
    }
}

pub(super) fn package_of(app: &str) -> String {
    format!("Example.{app}_1.4.0.0_x64__q7h2k9d4w1e6m")
}

pub(super) const KERNEL: Module = Module::kernel("ntoskrnl.exe", 0, 16_672);
pub(super) const SIGNATURE_CHECKER: Module = Module::kernel("ci.dll", 1, 1_012);

pub(super) const EXE: Module = Module::user(".exe", ModuleLocation::App, 0, 2_340);
pub(super) const ENGINE: Module = Module::user(".Engine.dll", ModuleLocation::App, 1, 5_816);
pub(super) const NTDLL: Module = Module::user("ntdll.dll", ModuleLocation::System, 2, 2_444);
pub(super) const COMBASE: Module = Module::user("combase.dll", ModuleLocation::System, 3, 3_552);
pub(super) const USER32: Module = Module::user("user32.dll", ModuleLocation::System, 4, 1_804);
pub(super) const DWRITE: Module = Module::user("DWriteCore.dll", ModuleLocation::Runtime, 5, 3_068);
pub(super) const D3D: Module = Module::user("d3d11.dll", ModuleLocation::System, 6, 2_396);
pub(super) const DXGI: Module = Module::user("dxgi.dll", ModuleLocation::System, 7, 1_204);
pub(super) const CODECS: Module = Module::user("WindowsCodecs.dll", ModuleLocation::System, 8, 2_252);
pub(super) const XAML_CORE: Module =
    Module::user("Microsoft.UI.Xaml.dll", ModuleLocation::Runtime, 9, 14_920);
pub(super) const CONTROLS: Module =
    Module::user("Microsoft.UI.Xaml.Controls.dll", ModuleLocation::Runtime, 10, 6_488);
pub(super) const COMPOSITION: Module = Module::user("dcompi.dll", ModuleLocation::Runtime, 11, 1_976);
pub(super) const RESOURCES: Module = Module::user("MRM.dll", ModuleLocation::Runtime, 12, 624);
pub(super) const INPUT: Module = Module::user("Microsoft.UI.Input.dll", ModuleLocation::Runtime, 13, 1_352);
pub(super) const WINDOWING: Module =
    Module::user("Microsoft.UI.Windowing.dll", ModuleLocation::Runtime, 14, 708);
pub(super) const MESSAGING: Module = Module::user("CoreMessagingXP.dll", ModuleLocation::Runtime, 15, 1_084);

/// What the loader brings in before the app's first instruction.
pub(super) const IMPORTS: [Module; 11] = [
    Module::user("kernel32.dll", ModuleLocation::System, 16, 796),
    Module::user("KernelBase.dll", ModuleLocation::System, 17, 3_784),
    Module::user("ucrtbase.dll", ModuleLocation::System, 18, 1_324),
    Module::user("rpcrt4.dll", ModuleLocation::System, 19, 1_112),
    COMBASE,
    USER32,
    Module::user("gdi32full.dll", ModuleLocation::System, 20, 1_172),
    Module::user("oleaut32.dll", ModuleLocation::System, 21, 856),
    Module::user("shcore.dll", ModuleLocation::System, 22, 932),
    Module::user("Microsoft.WindowsAppRuntime.dll", ModuleLocation::Runtime, 23, 1_860),
    ENGINE,
];
