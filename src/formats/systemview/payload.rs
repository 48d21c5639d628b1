//! Turns a payload into fields. Its length is trusted over its description, which may be another port's.

use super::description::Type;
use super::events::{Class, Events};
use super::packet::{self as id, Cursor, Fault};
use crate::import::rtos::printf::{self, Argument};
use crate::import::rtos::{Key, Names};
use crate::trace::{Fields, Value};

pub(super) fn decode(
    events: &Events,
    class: &Class,
    payload: Cursor<'_>,
    names: Names<'_>,
    into: &mut Fields,
) {
    let mut reader = Reader { events, names, payload, into };
    // The fields that there are no bytes for are left out.
    let _ = reader.described(class);
    let Reader { mut payload, into, .. } = reader;
    if !payload.0.is_empty() {
        into.open_list("values");
        while let Ok(value) = payload.number() {
            into.push("", Value::UInt(value.into()));
        }
        into.close();
    }
}

struct Reader<'a> {
    events: &'a Events,
    names: Names<'a>,
    payload: Cursor<'a>,
    into: &'a mut Fields,
}

impl Reader<'_> {
    fn described(&mut self, class: &Class) -> Result<(), Fault> {
        let mut start = self.payload;
        if class.id == id::EXTENDED && !class.description.name.is_empty() {
            self.payload.number()?;
        }
        for (name, parameter) in &class.description.parameters {
            self.field(name, parameter)?;
        }
        match class.id {
            id::DATA_SAMPLE => {
                self.into.push("value", self.events.sample(start.number()?, self.payload.number()?))
            }
            id::PRINT => self.print()?,
            id::END_CALL => self.end_call()?,
            _ => {}
        }
        Ok(())
    }

    fn field(&mut self, name: &str, parameter: &Type) -> Result<(), Fault> {
        let Self { events, names, payload, into } = self;
        match parameter {
            Type::Text => into.push(name, Value::Text(&payload.text()?)),
            Type::Unsigned => into.push(name, Value::UInt(payload.number()?.into())),
            Type::Signed => into.push(name, Value::Int((payload.number()? as i32).into())),
            Type::Hex => into.push(name, Value::Hex(payload.number()?.into())),
            Type::Float => into.push(name, Value::Float32(f32::from_bits(payload.number()?))),
            Type::Task | Type::Resource => names.push(name, events.object(payload.number()?), into),
            &Type::Numbered(class) => names.push(name, Key::numbered(class, payload.number()?.into()), into),
            Type::Labelled(labels) => {
                let number = payload.number()?;
                let label = labels.get(&number).map(|label| Value::Labelled(number.into(), label));
                into.push(name, label.unwrap_or(Value::UInt(number.into())));
            }
        }
        Ok(())
    }

    fn print(&mut self) -> Result<(), Fault> {
        let format = self.payload.text()?;
        let (_level, count) = (self.payload.number(), self.payload.number().unwrap_or(0));
        // Without arguments it was formatted on the device, and a `%` in it is just that.
        if count == 0 {
            self.into.push("text", Value::Text(format.trim_end_matches(['\r', '\n'])));
            return Ok(());
        }
        let mut arguments = std::mem::take(&mut self.payload);
        let next = |_: &str| Some(Argument::Integer { value: arguments.number().ok()?.into(), bits: 32 });
        printf::push(&format, next, self.into);
        Ok(())
    }

    fn end_call(&mut self) -> Result<(), Fault> {
        let (events, id) = (self.events, self.payload.number()?);
        let call = events.calls.get(&id).map(|key| &events.classes[key.index()].description);
        match call.filter(|call| !call.name.is_empty()) {
            Some(call) => self.into.push("call", Value::Text(&call.name)),
            None => self.into.push("call", Value::Text(&format!("Event {id}"))),
        }
        self.field("result", call.and_then(|call| call.result.as_ref()).unwrap_or(&Type::Unsigned))
    }
}
