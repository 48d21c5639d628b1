//! Android's frame timeline: when each frame was expected, and what became of it.
//!
//! A frame is a slice that is named by its token. Its end gives nothing but the cookie of its start.

use foldhash::{HashMap, HashSet};

use super::chunk::Locator;
use super::findings::{EventContext, Findings};
use super::kinds::{EventType, Form};
use super::strings::StringId;
use super::wire::{Extent, Reader, Wire};
use crate::import::Moment;
use crate::trace::{Binding, EventId, Fields, OpenSlice, Part, ProcessId, TimelineBuilder, Value};

const COOKIE: u32 = 1;
const TOKEN: u32 = 2;
const DISPLAY_FRAME_TOKEN: u32 = 3;

const PRESENT_TYPES: [&str; 6] =
    ["Unspecified", "On-time Present", "Late Present", "Early Present", "Dropped Frame", "Unknown Present"];
const PREDICTION_TYPES: [&str; 4] = ["Unspecified", "Valid", "Expired", "Unknown"];
/// By bit.
const JANK_TYPES: [&str; 11] = [
    "None",
    "SurfaceFlinger Scheduling",
    "Prediction Error",
    "Display HAL",
    "SurfaceFlinger CPU Deadline Missed",
    "SurfaceFlinger GPU Deadline Missed",
    "App Deadline Missed",
    "Buffer Stuffing",
    "Unknown Jank",
    "SurfaceFlinger Stuffing",
    "Dropped Frame",
];

/// A display frame is SurfaceFlinger's, and a surface frame an app's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum FrameEvent {
    ExpectedDisplay,
    ActualDisplay,
    ExpectedSurface,
    ActualSurface,
    End,
}

impl FrameEvent {
    /// By the field of `FrameTimelineEvent`.
    fn of(number: u32) -> Option<Self> {
        let all = [
            Self::ExpectedDisplay,
            Self::ActualDisplay,
            Self::ExpectedSurface,
            Self::ActualSurface,
            Self::End,
        ];
        all.get(number as usize - 1).copied()
    }

    /// Its fields, from number 1.
    fn members(self) -> impl Iterator<Item = (u32, &'static str)> {
        let members = match self {
            Self::End => "cookie",
            Self::ExpectedDisplay => "cookie token pid",
            Self::ExpectedSurface => "cookie token display_frame_token pid layer_name",
            Self::ActualDisplay => {
                "cookie token pid present_type on_time_finish gpu_composition jank_type prediction_type"
            }
            Self::ActualSurface => {
                "cookie token display_frame_token pid layer_name present_type on_time_finish gpu_composition \
                 jank_type prediction_type is_buffer"
            }
        };
        (1..).zip(members.split(' '))
    }

    pub(super) fn track(self) -> Option<&'static str> {
        match self {
            Self::ExpectedDisplay | Self::ExpectedSurface => Some("Expected Timeline"),
            Self::ActualDisplay | Self::ActualSurface => Some("Actual Timeline"),
            Self::End => None,
        }
    }

    pub(super) fn push_fields(self, message: Reader<'_>, into: &mut Fields) {
        for (number, value) in message {
            let name = self.members().find(|member| member.0 == number).map(|member| member.1);
            let label = |labels: &[&'static str], value: u64| {
                let label = usize::try_from(value).ok().and_then(|at| labels.get(at));
                label.map_or(Value::UInt(value), |label| Value::Text(label))
            };
            match (name, value) {
                (Some("pid"), _) => {}
                (Some(name @ "present_type"), Wire::Varint(it)) => into.push(name, label(&PRESENT_TYPES, it)),
                (Some(name @ "prediction_type"), Wire::Varint(it)) => {
                    into.push(name, label(&PREDICTION_TYPES, it))
                }
                (Some(name @ "jank_type"), Wire::Varint(bits)) => into.push(name, Value::Text(&jank(bits))),
                (Some(name @ ("on_time_finish" | "gpu_composition" | "is_buffer")), Wire::Varint(flag)) => {
                    into.push(name, Value::Bool(flag != 0));
                }
                (Some(name), Wire::Varint(it)) => into.push(name, Value::Int(it.cast_signed())),
                (Some(name), Wire::Bytes(text)) => {
                    into.push(name, Value::Text(&String::from_utf8_lossy(text)))
                }
                (None, Wire::Varint(it)) => {
                    into.push(&format!("field_{number}"), Value::Int(it.cast_signed()))
                }
                _ => {}
            }
        }
    }
}

fn jank(bits: u64) -> String {
    let name =
        |bit: usize| JANK_TYPES.get(bit).map_or_else(|| format!("{:#x}", 1u64 << bit), |&it| it.to_owned());
    let names: Vec<String> = (0..u64::BITS as usize).filter(|bit| bits >> bit & 1 != 0).map(name).collect();
    if names.is_empty() { "Unspecified".to_owned() } else { names.join(", ") }
}

/// The name and pid of each frame that has started, by its cookie.
#[derive(Default)]
pub(super) struct StartedFrames(HashMap<u64, (StringId, Option<i64>)>);

/// Takes in a `FrameTimelineEvent`.
pub(super) fn add(packet: Reader<'_>, moment: Moment, contents: &[u8], found: &mut Findings) {
    for (number, value) in packet {
        let (Some(event), Wire::Bytes(body)) = (FrameEvent::of(number), value) else { continue };
        let (message, is_end) = (Reader(body), event == FrameEvent::End);
        let cookie = message.uint(COOKIE).unwrap_or(0);
        let (name, pid) = if is_end {
            found.frames.0.remove(&cookie).unwrap_or_default()
        } else {
            let name = found.strings.add(message.int(TOKEN).unwrap_or(0).to_string().as_bytes());
            let pid =
                event.members().find(|member| member.1 == "pid").and_then(|(number, _)| message.int(number));
            *found.frames.0.entry(cookie).insert_entry((name, pid)).get()
        };
        let kind = found.kind(EventType {
            form: Form::Frame(event),
            category: StringId::EMPTY,
            name,
            is_named_by_begin: is_end,
        });
        let context = EventContext::of_task(moment.clock, pid, None);
        let locator = Locator::new(found.chunks.len(), Extent::of(body, contents), contents);
        found.add(moment.time, kind, context, locator);
    }
}

#[derive(Default)]
pub(super) struct FramePairer {
    /// By cookie.
    open: HashMap<u64, OpenSlice>,
    /// All layers of an app that share a token share one expected frame.
    expected: HashSet<(ProcessId, u64)>,
    /// The apps' frames that wait for each display frame, by its token.
    surfaces: HashMap<u64, Vec<EventId>>,
}

impl FramePairer {
    pub(super) fn add(
        &mut self,
        part: Part<'_>,
        into: &mut TimelineBuilder<'_>,
        (id, event): (EventId, FrameEvent),
        message: Reader<'_>,
    ) {
        let [cookie, token, shown_in] =
            [COOKIE, TOKEN, DISPLAY_FRAME_TOKEN].map(|it| message.uint(it).unwrap_or(0));
        let Some(track) = event.track() else {
            if let Some(open) = self.open.remove(&cookie) {
                into.end(open, id);
            }
            return;
        };
        let process = part.process_of(id);
        match event {
            FrameEvent::ExpectedSurface if !self.expected.insert((process, token)) => return,
            FrameEvent::ActualSurface => self.surfaces.entry(shown_in).or_default().push(id),
            FrameEvent::ActualDisplay => {
                for surface in self.surfaces.remove(&token).unwrap_or_default() {
                    into.flow((surface, Binding::Enclosing), (id, Binding::Enclosing));
                }
            }
            _ => {}
        }
        let track = into.track(process, track);
        let (nest, name) = (into.beside(track), into.name_of(id));
        self.open.insert(cookie, into.begin(id, nest, name));
    }
}
