//! The XAML part of a launch: the framework starts, pages are parsed and laid out, and the first
//! frames are drawn while a worker fetches the content. Durations are in microseconds.

use std::ops::Range;

use super::MICROSECOND;
use super::background::SCANNER_TID;
use super::etl::Fields;
use super::kernel::WaitReason;
use super::launch::App;
use super::modules::{
    CODECS, COMPOSITION, CONTROLS, D3D, DWRITE, DXGI, ENGINE, EXE, INPUT, USER32, WINDOWING, XAML_CORE,
};
use super::providers::{APP, ERROR, INFORMATIONAL, LIFE_CYCLE, WARNING};
use super::thread::Thread;
use super::xaml::{self, element, text};

const FRAMES: u64 = 20;
const FRAME_MICROS: u64 = 16_667;
/// The frame that fills the gallery, after which the app takes input.
const GALLERY_FRAME: u64 = 6;
const THUMBNAILS: u64 = 12;
const DAMAGED_THUMBNAIL: u64 = 7;
const CONTROL_CLASSES: [&str; 6] =
    ["NavigationView", "CommandBar", "Button", "Slider", "GridView", "ComboBox"];
/// Each control is laid out as itself and the parts of its template.
const ELEMENTS_PER_CONTROL: u64 = 6;

/// Takes the UI thread running and the other two asleep, and leaves all three asleep.
pub(super) fn open(app: &App, mut ui: Thread, mut render: Thread, mut worker: Thread) -> [Thread; 3] {
    ui.inside(EXE, "Program::Main", |ui| {
        ui.inside(XAML_CORE, "Application::Start", |ui| start(app, ui, &mut render, &mut worker));
    });
    ui.name_functions([&render, &worker]);
    ui.sleep(WaitReason::UserRequest);
    [ui, render, worker]
}

fn start(app: &App, ui: &mut Thread, render: &mut Thread, worker: &mut Thread) {
    initialize(app, ui);
    ui.wake(render);
    create_device(app, render);
    load_pages(app, ui, worker);
    ui.wake(worker);
    worker.inside(EXE, "Gallery::Load", |worker| decode_thumbnails(app, worker));
    for frame in 1..=FRAMES {
        let started = ui.ticks();
        draw_frame(ui, render, frame);
        if frame == GALLERY_FRAME {
            let ready = Fields::of("AppLaunch_ReadyToInteract").wstr("appId", &app.id());
            ui.log(LIFE_CYCLE, INFORMATIONAL, ready);
        }
        let taken = (ui.ticks() - started) / MICROSECOND;
        ui.wait(WaitReason::WindowMessage, FRAME_MICROS.saturating_sub(taken));
    }
}

fn initialize(app: &App, ui: &mut Thread) {
    xaml::INITIALIZE_CORE.run(ui, |ui| {
        xaml::CORE_SERVICES_CREATE.run(ui, |ui| {
            ui.work(XAML_CORE, "Core::RegisterTypes", 12_500);
            app.load(ui, DWRITE);
        });
        xaml::INITIALIZE_METADATA_STORE.run(ui, |ui| ui.run(3_100));
    });
    xaml::APPLICATION_STARTED.mark(ui, &[]);
    ui.work(EXE, "App::OnStarted", 1_800);
}

fn create_device(app: &App, render: &mut Thread) {
    xaml::CREATE_GRAPHICS_DEVICE.run(render, |render| {
        for module in [DXGI, D3D, COMPOSITION] {
            app.load(render, module);
        }
        render.work(D3D, "Device::CompileShaders", 14_000);
        render.wait(WaitReason::Executive, 8_500);
    });
    render.sleep(WaitReason::UserRequest);
}

fn load_pages(app: &App, ui: &mut Thread, worker: &mut Thread) {
    load_page(ui, "App.xaml", 0..12, 4_500, |ui| {
        app.activate_class(ui, "Microsoft.UI.Xaml.Controls.XamlControlsResources", CONTROLS);
        parse(ui, "Themes/Brushes.xaml", 12..40, 11_800, |_| ());
    });
    xaml::EVENT_CALLBACK.run_with(ui, [&text("OnLaunched"), &[]], |ui| {
        // The UI thread has nothing to do until the worker has the settings.
        ui.wake(worker);
        ui.sleep(WaitReason::UserRequest);
        read_settings(worker);
        worker.wake(ui);
        worker.sleep(WaitReason::Queue);
        xaml::CREATE_WINDOW.run(ui, |ui| {
            app.load(ui, WINDOWING);
            app.load(ui, INPUT);
            ui.work(USER32, "Window::Register", 2_400);
        });
        load_page(ui, "MainWindow.xaml", 40..100, 19_000, |ui| {
            load_page(ui, "Controls/Toolbar.xaml", 100..136, 9_400, |_| ());
        });
        ui.preempted(SCANNER_TID, 3_200);
        load_page(ui, "Views/GalleryPage.xaml", 136..220, 46_000 * app.slowdown, |_| ());
        xaml::PUT_ROOT_VISUAL.run(ui, |ui| ui.run(1_300));
        xaml::SHOW_WINDOW.run(ui, |ui| ui.wait(WaitReason::LpcReply, 3_600));
    });
}

fn load_page(
    ui: &mut Thread,
    file: &str,
    elements: Range<u64>,
    micros: u64,
    inner: impl FnOnce(&mut Thread),
) {
    xaml::LOAD_COMPONENT.run_with(ui, [&text(&uri(file)), &[]], |ui| {
        ui.wait(WaitReason::PageIn, 600);
        parse(ui, file, elements, micros, inner);
        ui.work(EXE, "Page::ConnectBindings", 500);
    });
}

/// `micros` are the file's own, and leave out `inner`.
fn parse(ui: &mut Thread, file: &str, elements: Range<u64>, micros: u64, inner: impl FnOnce(&mut Thread)) {
    let (uri, each) = (text(&uri(file)), micros / (elements.end - elements.start));
    xaml::PARSE_XAML.run_with(ui, [&uri, &uri], |ui| {
        for number in elements {
            ui.work(XAML_CORE, "Parser::CreateElement", each);
            xaml::ELEMENT_CREATED.mark(ui, &element(number, &[]));
        }
        inner(ui);
    });
}

fn uri(file: &str) -> String {
    format!("ms-appx:///{file}")
}

fn read_settings(worker: &mut Thread) {
    worker.span(APP, Fields::of("ReadSettings").wstr("file", "settings.json"), |worker| {
        worker.wait(WaitReason::Executive, 6_400);
        worker.work(EXE, "Settings::ParseJson", 2_900);
        let missing = Fields::of("SettingMissing").wstr("key", "canvas.gridSize").u32("default", 16);
        worker.log(APP, WARNING, missing);
    });
}

fn decode_thumbnails(app: &App, worker: &mut Thread) {
    const BAD_IMAGE_HEADER: u32 = 0x8898_2f61;
    worker.span(APP, Fields::of("LoadGallery").u64("sketches", THUMBNAILS), |worker| {
        app.load(worker, CODECS);
        for number in 1..=THUMBNAILS {
            let uri = format!("ms-appdata:///local/Thumbnails/{number:02}.png");
            worker.wait(WaitReason::Executive, 2_300);
            xaml::IMAGE_DECODE.run_with(worker, [&text(&uri), &text(&uri)], |worker| {
                if number == DAMAGED_THUMBNAIL {
                    let failed = Fields::of("ThumbnailFailed").wstr("uri", &uri);
                    worker.log(APP, ERROR, failed.hresult("result", BAD_IMAGE_HEADER));
                } else {
                    worker.work(CODECS, "Png::Inflate", 3_200 + number % 5 * 900);
                }
            });
            worker.work(ENGINE, "Thumbnail::Scale", 1_100);
        }
    });
    worker.sleep(WaitReason::Queue);
}

fn draw_frame(ui: &mut Thread, render: &mut Thread, frame: u64) {
    let controls = match frame {
        1 => 0..26,
        2 => 26..30,
        GALLERY_FRAME => 30..30 + THUMBNAILS,
        _ => 0..0,
    };
    let changed = controls.end - controls.start;
    xaml::TICK.mark(ui, &0u32.to_le_bytes());
    xaml::FRAME.run(ui, |ui| {
        ui.run(400);
        if changed > 0 {
            lay_out(ui, controls);
        }
        xaml::RENDER_WALK.run(ui, |ui| ui.run(900 + frame % 4 * 350 + changed * 200));
        xaml::SUBMIT_FRAME.run(ui, |ui| {
            ui.work(COMPOSITION, "Visuals::Commit", 550);
            ui.wake(render);
        });
    });
    xaml::RENDER_THREAD_FRAME.run(render, |render| {
        render.work(COMPOSITION, "Visuals::Draw", 1_300 + changed * 90);
        xaml::PRESENT.run(render, |render| render.work(DXGI, "SwapChain::Present", 600));
    });
    render.sleep(WaitReason::UserRequest);
}

fn lay_out(ui: &mut Thread, controls: Range<u64>) {
    xaml::LAYOUT.run(ui, |ui| {
        xaml::MEASURE.run(ui, |ui| controls.clone().for_each(|control| measure(ui, control)));
        xaml::ARRANGE.run(ui, |ui| controls.for_each(|control| arrange(ui, control)));
    });
}

fn measure(ui: &mut Thread, control: u64) {
    let (root, parts) = elements_of(control);
    let class = CONTROL_CLASSES[control as usize % CONTROL_CLASSES.len()];
    let class = text(&format!("Microsoft.UI.Xaml.Controls.{class}"));
    let sizes = |number| [element(number, &[1_280.0, 720.0]), element(number, &size_of(number))];
    let [available, desired] = sizes(root);
    xaml::MEASURE_ELEMENT.run_with(ui, [&available, &desired], |ui| {
        let is_first_of_its_class = control < CONTROL_CLASSES.len() as u64;
        if is_first_of_its_class {
            xaml::GET_BUILT_IN_STYLE.run_with(ui, [&[], &class], |ui| ui.run(1_100));
        }
        let template = element(root, &[]).bytes(&class);
        xaml::APPLY_TEMPLATE.run_with(ui, [&template, &[]], |ui| {
            ui.work(CONTROLS, "Control::OnApplyTemplate", 650 + control % 7 * 110)
        });
        for [available, desired] in parts.map(sizes) {
            xaml::MEASURE_ELEMENT
                .run_with(ui, [&available, &desired], |ui| ui.work(DWRITE, "Text::ShapeGlyphs", 60));
        }
    });
}

fn arrange(ui: &mut Thread, control: u64) {
    let (root, parts) = elements_of(control);
    let place = |number| {
        let [width, height] = size_of(number);
        element(number, &[(control % 6 * 208) as f32, (control / 6 * 96) as f32, width, height])
    };
    xaml::ARRANGE_ELEMENT.run_with(ui, [&place(root), &place(root)], |ui| {
        for part in parts.map(place) {
            xaml::ARRANGE_ELEMENT.run_with(ui, [&part, &part], |ui| ui.run(25));
        }
    });
}

fn elements_of(control: u64) -> (u64, Range<u64>) {
    let root = control * ELEMENTS_PER_CONTROL;
    (root, root + 1..root + ELEMENTS_PER_CONTROL)
}

fn size_of(element: u64) -> [f32; 2] {
    let inset = (element % ELEMENTS_PER_CONTROL * 8) as f32;
    [200.0 - inset, 88.0 - inset]
}
