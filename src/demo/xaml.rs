//! The events of Microsoft-Windows-XAML that the demo writes, numbered as in its manifest.

use super::etl::{Descriptor, Event, Payload};
use super::modules::XAML_CORE;
use super::providers::{INFO, INFORMATIONAL, START, STOP, VERBOSE, XAML};
use super::thread::Thread;

// Keywords. Events with the first are verbose, and the others informational.
const DETAILED: u64 = 0x1;
const CORE: u64 = 0x4;
const PARSER: u64 = 0x10;
const LAYING_OUT: u64 = 0x40;
const APP_MODEL: u64 = 0x100;
const RENDERING: u64 = 0x1000;
const IMAGES: u64 = 0x2_0000;

pub(super) const PARSE_XAML: Task = Task::new(1, 1, PARSER).of("Parser::Parse");
pub(super) const GET_BUILT_IN_STYLE: Task = Task::new(3, 30, PARSER).of("Styles::FindBuiltIn");
pub(super) const APPLY_TEMPLATE: Task = Task::new(5, 39, LAYING_OUT).of("Element::ApplyTemplate");
pub(super) const PUT_ROOT_VISUAL: Task = Task::new(11, 4, CORE).of("Window::SetContent");
pub(super) const EVENT_CALLBACK: Task = Task::new(15, 16, CORE).of("Application::RaiseLaunched");
pub(super) const APPLICATION_STARTED: Task = Task::new(19, 25, APP_MODEL);
pub(super) const LOAD_COMPONENT: Task = Task::new(20, 26, APP_MODEL).of("Application::LoadComponent");
pub(super) const CORE_SERVICES_CREATE: Task = Task::new(22, 27, CORE).of("Core::CreateServices");
pub(super) const TICK: Task = Task::new(26, 31, CORE);
pub(super) const SHOW_WINDOW: Task = Task::new(27, 7, APP_MODEL).of("Window::Show");
pub(super) const CREATE_WINDOW: Task = Task::new(29, 8, APP_MODEL).of("Window::Create");
pub(super) const INITIALIZE_CORE: Task = Task::new(31, 32, CORE).of("Core::Initialize");
pub(super) const INITIALIZE_METADATA_STORE: Task = Task::new(33, 33, CORE).of("Core::LoadMetadata");
pub(super) const LAYOUT: Task = Task::new(41, 9, LAYING_OUT).of("Layout::Update");
pub(super) const MEASURE: Task = Task::new(43, 10, LAYING_OUT).of("Layout::Measure");
pub(super) const ARRANGE: Task = Task::new(45, 11, LAYING_OUT).of("Layout::Arrange");
pub(super) const MEASURE_ELEMENT: Task = Task::new(47, 12, DETAILED).of("Element::Measure");
pub(super) const ARRANGE_ELEMENT: Task = Task::new(49, 13, DETAILED).of("Element::Arrange");
pub(super) const ELEMENT_CREATED: Task = Task::new(61, 40, DETAILED);
pub(super) const FRAME: Task = Task { stop_id: 65, ..Task::new(63, 22, LAYING_OUT).of("Core::DrawFrame") };
pub(super) const PRESENT: Task = Task::new(68, 45, RENDERING).of("Renderer::Present");
pub(super) const CREATE_GRAPHICS_DEVICE: Task = Task::new(76, 57, RENDERING).of("Renderer::CreateDevice");
pub(super) const RENDER_WALK: Task = Task::new(93, 49, RENDERING).of("Renderer::Walk");
pub(super) const SUBMIT_FRAME: Task =
    Task { stop_id: 102, ..Task::new(100, 52, RENDERING).of("Renderer::Submit") };
pub(super) const RENDER_THREAD_FRAME: Task = Task::new(115, 66, RENDERING).of("Renderer::DrawFrame");
pub(super) const IMAGE_DECODE: Task = Task::new(145, 84, IMAGES).of("Image::Decode");

#[derive(Clone, Copy)]
pub(super) struct Task {
    /// Of its start, or of its only event.
    id: u16,
    stop_id: u16,
    number: u16,
    keywords: u64,
    /// The function that does it.
    function: &'static str,
}

impl Task {
    const fn new(id: u16, number: u16, keywords: u64) -> Self {
        Self { id, stop_id: id + 1, number, keywords, function: "" }
    }

    const fn of(self, function: &'static str) -> Self {
        Self { function, ..self }
    }

    pub(super) fn mark(self, thread: &mut Thread, payload: &[u8]) {
        self.write(thread, self.id, INFO, payload);
    }

    /// For a task whose events have no fields.
    pub(super) fn run(self, thread: &mut Thread, body: impl FnOnce(&mut Thread)) {
        self.run_with(thread, [&[], &[]], body);
    }

    pub(super) fn run_with(
        self,
        thread: &mut Thread,
        [start, stop]: [&[u8]; 2],
        body: impl FnOnce(&mut Thread),
    ) {
        self.write(thread, self.id, START, start);
        thread.inside(XAML_CORE, self.function, body);
        self.write(thread, self.stop_id, STOP, stop);
    }

    fn write(self, thread: &mut Thread, id: u16, opcode: u8, payload: &[u8]) {
        let level = if self.keywords == DETAILED { VERBOSE } else { INFORMATIONAL };
        if level != VERBOSE || thread.is_profiled() {
            let (task, keywords) = (self.number, self.keywords);
            let descriptor = Descriptor { id, level, opcode, task, keywords, ..Descriptor::default() };
            thread.write(&Event { provider: XAML.guid, descriptor, payload, ..Event::default() });
        }
    }
}

/// The payload of an event whose one field is a string.
pub(super) fn text(text: &str) -> Payload {
    Payload::default().wstr(text)
}

/// The payload of an event about an element: its id, then sizes and positions.
pub(super) fn element(number: u64, lengths: &[f32]) -> Payload {
    lengths.iter().copied().fold(Payload::default().u64(0x01f4_6a20_0000 + number * 0x1c0), Payload::f32)
}
