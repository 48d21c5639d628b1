//! The launch of a packaged app, from the click in the shell to the start of its XAML window.
//! Durations are in microseconds.

use fastrand::Rng;

use super::background::{ACTIVATION_SERVICE_PID, SCANNER_TID, SHELL_PID};
use super::etl::{EventContext, Fields, Payload};
use super::kernel::{self, LifetimeOpcode, Process, WaitReason};
use super::modules::{self, COMBASE, ENGINE, EXE, KERNEL, Module, ModuleLocation, NTDLL, SIGNATURE_CHECKER};
use super::providers::{
    ANTIMALWARE, APP, CODE_INTEGRITY, COM, CORE_APPLICATION, DESKTOP_APPX, INFORMATIONAL, LIFE_CYCLE_UI,
    SHELL_EXECUTE, WARNING,
};
use super::thread::{Jitter, Thread};
use super::{Scenario, window};

const FIRST_APP: &str = "Sketchpad";
const OTHER_APPS: [&str; 7] = ["Almanac", "Ledger", "Metronome", "Postcard", "Recipes", "Stargazer", "Tides"];
const FIRST_PID: u32 = 5_204;
/// Windows gives processes and threads their ids from one pool, in steps of 4.
const IDS_PER_LAUNCH: u32 = 6 * 4;

pub(super) struct App {
    pub(super) name: String,
    /// How many times as long the parts take that a slow scenario makes slower.
    pub(super) slowdown: u64,
    pid: u32,
    is_profiled: bool,
    seed: u64,
}

impl App {
    pub(super) fn new(scenario: &Scenario, index: u32) -> Self {
        let name = match index {
            0 => FIRST_APP.to_owned(),
            _ => format!("{}{index:04}", OTHER_APPS[index as usize % OTHER_APPS.len()]),
        };
        Self {
            name,
            slowdown: if scenario.slow { 3 } else { 1 },
            // Ids wrap around only after 100 million launches.
            pid: FIRST_PID + index % 100_000_000 * IDS_PER_LAUNCH,
            is_profiled: index == 0,
            seed: scenario.seed ^ u64::from(index) << 32,
        }
    }

    /// Every record of the launch, thread by thread.
    pub(super) fn launch(&self, click: u64) -> Vec<(EventContext, Payload)> {
        let jitter = Jitter::new(Rng::with_seed(self.seed));
        let mut shell =
            Thread::pooled("Launcher", EventContext::new(click, SHELL_PID, self.pid + 16), jitter);
        let mut service = self.click(&mut shell);
        let mut ui = self.activate(&mut service);
        self.bring_up(&mut ui);
        let render = self.spawn(&mut ui, "Render thread", 1);
        let worker = self.spawn(&mut ui, "Worker", 2);
        let threads = window::open(self, ui, render, worker);
        [shell, service].into_iter().chain(threads).flat_map(Thread::into_records).collect()
    }

    pub(super) fn id(&self) -> String {
        format!("Example.{}_q7h2k9d4w1e6m!App", self.name)
    }

    fn spawn(&self, creator: &mut Thread, name: &'static str, number: u16) -> Thread {
        creator.spawn(
            name,
            self.pid,
            self.pid + 4 + 4 * u32::from(number),
            self.is_profiled.then_some(number),
        )
    }

    /// Gives the thread of the service that the shell hands the launch to.
    fn click(&self, shell: &mut Thread) -> Thread {
        let step = |name| Fields::of(name).wstr("appId", &self.id());
        shell.log(LIFE_CYCLE_UI, INFORMATIONAL, step("AppLaunch_UserClick").astr("source", "Taskbar"));
        shell.pass(2_100);
        let service = shell.span(SHELL_EXECUTE, step("ShellExecute").wstr("verb", "open"), |shell| {
            shell.span(SHELL_EXECUTE, step("ResolveShortcut"), |shell| shell.pass(7_400));
            shell.span(SHELL_EXECUTE, step("QueryAssociations"), |shell| shell.pass(11_800));
            shell.pass(1_500);
            shell.span(SHELL_EXECUTE, step("CheckLaunchPolicy"), |shell| shell.pass(5_600));
            shell.call("Activation", ACTIVATION_SERVICE_PID, self.pid + 20)
        });
        shell.span(LIFE_CYCLE_UI, step("ShowLaunchFeedback"), |shell| shell.pass(9_300));
        shell.exit();
        service
    }

    /// Creates the process, suspended, and lets its first thread run once it has a container.
    fn activate(&self, service: &mut Thread) -> Thread {
        let package = modules::package_of(&self.name);
        let step = |name| Fields::of(name).wstr("packageFullName", &package);
        let run = |service: &mut Thread, name, micros| {
            service.pass(900);
            service.span(DESKTOP_APPX, step(name), |service| service.pass(micros));
        };
        run(service, "ResolvePackage", 9_700);
        run(service, "VerifyLicense", 13_200);
        run(service, "CreateAppToken", 6_900);

        let image = format!("{}.exe", self.name);
        let process =
            Process { pid: self.pid, parent: ACTIVATION_SERVICE_PID, image: &image, package: &package };
        service.write(&process.record(LifetimeOpcode::Start));
        service.write(&process.start_event(service.ticks(), &EXE.path(&self.name)));
        let mut ui = self.spawn(service, "UI thread", 0);

        service.pass(3_800);
        service.span(DESKTOP_APPX, step("CreateContainer"), |service| {
            run(service, "MountRegistryHives", 27_500);
            run(service, "MapVirtualFolders", 18_400);
            run(service, "ResolveDependencies", 14_100);
        });
        run(service, "ApplyJobLimits", 6_200);
        let joined = Fields::of("AddProcessToHeliumContainer").wstr("specifyingMoniker", &package);
        service.log(DESKTOP_APPX, INFORMATIONAL, joined.u32("processId", self.pid));
        service.wake(&mut ui);
        service.exit();
        ui
    }

    /// From the loader's first instruction to the creation of the application object.
    fn bring_up(&self, ui: &mut Thread) {
        for module in [EXE, NTDLL] {
            self.map(ui, module);
        }
        ui.work(NTDLL, "Loader::InitializeProcess", 9_200);
        for module in modules::IMPORTS {
            self.load(ui, module);
        }
        ui.preempted(SCANNER_TID, 5_300);
        ui.inside(EXE, "Program::Main", |ui| self.create_application(ui));
    }

    fn create_application(&self, ui: &mut Thread) {
        ui.span(APP, Fields::of("InitializeEngine").u32("brushes", 48), |ui| {
            ui.inside(ENGINE, "Engine::Initialize", |ui| ui.work(ENGINE, "Brush::BuildTexture", 34_000));
        });
        let fallback = Fields::of("PenNotFound").wstr("fallback", "mouse").bool("pressure", false);
        ui.log(APP, WARNING, fallback);
        for (class, module) in [
            ("Microsoft.UI.Dispatching.DispatcherQueueController", modules::MESSAGING),
            ("Microsoft.Windows.ApplicationModel.Resources.ResourceManager", modules::RESOURCES),
            ("Microsoft.UI.Xaml.Application", modules::XAML_CORE),
        ] {
            self.activate_class(ui, class, module);
            ui.work(EXE, "App::RegisterServices", 1_400);
        }
        let creation = Fields::of("AppCreation").wstr("appId", &self.id());
        ui.span(CORE_APPLICATION, creation, |ui| ui.work(EXE, "App::App", 2_600));
    }

    /// Asks COM for a class, which loads the DLL that has it.
    pub(super) fn activate_class(&self, thread: &mut Thread, class: &str, module: Module) {
        thread.span(COM, Fields::of("GetActivationFactory").wstr("classId", class), |thread| {
            thread.inside(COMBASE, "Com::GetFactory", |thread| {
                thread.work(COMBASE, "Com::FindClass", 700);
                thread.wait(WaitReason::LpcReply, 1_100);
                self.load(thread, module);
            });
        });
    }

    pub(super) fn load(&self, thread: &mut Thread, module: Module) {
        thread.inside(NTDLL, "Loader::LoadDll", |thread| self.load_dll(thread, module));
    }

    /// A DLL from a package has to be read, verified and scanned first, at a cost by its size.
    fn load_dll(&self, thread: &mut Thread, module: Module) {
        thread.work(KERNEL, "Memory::MapImage", 450);
        if module.location != ModuleLocation::System {
            let path = module.path(&self.name);
            let step = |name| Fields::of(name).wstr("FileName", &path).u64("FileSize", module.size());
            thread.wait(WaitReason::PageIn, 800 + module.kilobytes / 2);
            thread.span(CODE_INTEGRITY, step("ValidateImageHeader"), |thread| {
                thread.work(
                    SIGNATURE_CHECKER,
                    "Integrity::HashImage",
                    (2_200 + 2 * module.kilobytes) * self.slowdown,
                );
            });
            thread.span(ANTIMALWARE, step("ScanFile"), |thread| {
                thread.wait_for_scan(module, &path, 900 + module.kilobytes / 2);
            });
        }
        self.map(thread, module);
        thread.work(NTDLL, "Loader::ResolveImports", 650);
        thread.work(module, "DllMain", 150 + module.kilobytes / 4);
    }

    fn map(&self, thread: &mut Thread, module: Module) {
        for record in kernel::image_load(self.pid, module, &module.path(&self.name)) {
            thread.write(&record);
        }
    }
}
