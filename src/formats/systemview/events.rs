//! What each packet does to tasks, interrupts, slices and counters.

use foldhash::HashMap;

use super::description::{DATA, Description, ISR, MARKER, Type};
use super::packet::{self as id, Cursor, Fault, Init};
use crate::import::rtos::{Action, Key, Names, Reason, Recording};
use crate::trace::{Fields, KindKey, Value};

/// FreeRTOS's causes in `TASK_STOP_READY`.
const DELAYED: u32 = 4;
const SUSPENDED: u32 = 27;
/// The types that `REGISTER_DATA` gives, beside floats.
const UNSIGNED: u32 = 0;
const SIGNED: u32 = 1;
/// `TIMER_EXIT` does not say which timer.
const ANY_TIMER: (Key, u64) = (Key::numbered("Timer", 0), 0);

pub(super) struct Class {
    pub(super) id: u32,
    /// Whether an `END_CALL` ever names it.
    pub(super) has_end: bool,
    pub(super) description: Description,
}

#[derive(Default)]
pub(super) struct Events {
    pub(super) bytes: Vec<u8>,
    pub(super) init: Init,
    /// By kind key.
    pub(super) classes: Vec<Class>,
    pub(super) calls: HashMap<u32, KindKey>,
    pub(super) is_freertos: bool,
    /// By a task's id.
    pub(super) priorities: HashMap<u32, u32>,
    pub(super) data_types: HashMap<u32, u32>,
}

impl Events {
    pub(super) fn object(&self, id: u32) -> Key {
        Key::address(self.init.address(id))
    }

    pub(super) fn sample(&self, data: u32, bits: u32) -> Value<'static> {
        match self.data_types.get(&data) {
            Some(&UNSIGNED) => Value::UInt(bits.into()),
            Some(&SIGNED) => Value::Int((bits as i32).into()),
            _ => Value::Float32(f32::from_bits(bits)),
        }
    }

    fn open(&self, kind: KindKey, place: u64) -> (&Class, Cursor<'_>) {
        let class = &self.classes[kind.index()];
        (class, Cursor(&self.bytes[place as usize..]).payload(class.id).unwrap_or_default())
    }

    fn act<'a>(
        &'a self,
        class: &'a Class,
        mut payload: Cursor<'a>,
        into: &mut Vec<Action<'a>>,
    ) -> Result<(), Fault> {
        let action = match class.id {
            id::ISR_ENTER => Action::IsrEnter(Key::numbered(ISR, payload.number()?.into())),
            id::ISR_EXIT | id::ISR_TO_SCHEDULER => Action::IsrExit,
            id::TASK_START_EXEC => Action::Switch(self.object(payload.number()?)),
            id::TASK_STOP_EXEC | id::TRACE_STOP => Action::Leave(None),
            id::IDLE => Action::Idle,
            id::TASK_START_READY => Action::Wake(self.object(payload.number()?)),
            id::TASK_STOP_READY => {
                let task = Some(self.object(payload.number()?));
                let what = match payload.number()? {
                    DELAYED if self.is_freertos => "delay or timeout",
                    SUSPENDED if self.is_freertos => "suspended",
                    _ => "",
                };
                into.push(Action::Block { task, reason: Reason { what, object: None } });
                Action::Leave(task)
            }
            id::TASK_CREATE => Action::Create(self.object(payload.number()?)),
            id::TASK_TERMINATE => {
                let task = self.object(payload.number()?);
                into.push(Action::Delete(task, None));
                Action::Leave(Some(task))
            }
            id::TASK_INFO => {
                let (task, _priority) = (self.object(payload.number()?), payload.number()?);
                Action::Name(task, payload.text()?)
            }
            id::NAME_RESOURCE => Action::Name(self.object(payload.number()?), payload.text()?),
            id::MARK_START => {
                let name = Key::numbered(MARKER, payload.number()?.into());
                Action::Begin { name, pair: (name, 0) }
            }
            id::MARK_STOP => Action::End((Key::numbered(MARKER, payload.number()?.into()), 0)),
            id::TIMER_ENTER => Action::Begin { name: self.object(payload.number()?), pair: ANY_TIMER },
            id::TIMER_EXIT => Action::End(ANY_TIMER),
            id::DATA_SAMPLE => {
                let (data, bits) = (payload.number()?, payload.number()?);
                let value = self.sample(data, bits).as_float().filter(|value| value.is_finite());
                Action::Count(Key::numbered(DATA, data.into()), value.ok_or(Fault::Damaged)?)
            }
            id::END_CALL => Action::EndCall(payload.number()?),
            call if class.has_end => {
                let object = self.first_resource(&class.description, payload);
                Action::Call(call, Reason { what: &class.description.name, object })
            }
            _ => return Ok(()),
        };
        into.push(action);
        Ok(())
    }

    fn first_resource(&self, description: &Description, mut payload: Cursor<'_>) -> Option<Key> {
        for (_, parameter) in &description.parameters {
            match parameter {
                Type::Resource => return Some(self.object(payload.number().ok()?)),
                Type::Text => _ = payload.text().ok()?,
                _ => _ = payload.number().ok()?,
            }
        }
        None
    }

    fn priority(&self, task: Key) -> Option<u32> {
        let Init { ram_base, id_shift, .. } = self.init;
        self.priorities.get(&(task.id() as u32).wrapping_sub(ram_base).wrapping_shr(id_shift)).copied()
    }
}

impl Recording for Events {
    fn actions<'a>(&'a self, kind: KindKey, place: u64, into: &mut Vec<Action<'a>>) {
        let (class, payload) = self.open(kind, place);
        // A payload that is too short does nothing.
        let _ = self.act(class, payload, into);
    }

    fn fields(&self, kind: KindKey, place: u64, names: Names<'_>, into: &mut Fields) {
        let (class, payload) = self.open(kind, place);
        super::payload::decode(self, class, payload, names, into);
    }

    /// Ports leave out `TASK_STOP_READY` for some waits or for all. But a task that a more urgent one
    /// replaced was preempted, and a later "wake-up" is only the priority that it inherits.
    fn may_have_blocked(&self, task: Key, next: Option<Key>) -> bool {
        let priorities = self.priority(task).zip(next.and_then(|next| self.priority(next)));
        !(self.is_freertos && priorities.is_some_and(|(own, next)| next > own))
    }
}
