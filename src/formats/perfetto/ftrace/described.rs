//! Kernel events that Perfetto has no proto for. From v53 the recorder gives each a field number of
//! its own, and describes it once, in whichever CPU's bundle it writes first.

use foldhash::HashMap;

use crate::formats::perfetto::tables::{Integer, Member, Schema};
use crate::formats::perfetto::wire::Reader;

/// The recorder numbers described events from here.
pub(super) const FIRST_FIELD: u32 = 1 << 16;

#[derive(Default)]
pub(in crate::formats::perfetto) struct DescribedEvents {
    /// Each with its field number. The schema is `None` until its descriptor comes.
    all: Vec<(u32, Option<Schema>)>,
    /// What each field number means now. Recordings that are joined may number their events otherwise.
    current: HashMap<u32, u32>,
}

impl DescribedEvents {
    pub(crate) fn get(&self, index: u32) -> (u32, Option<&Schema>) {
        let (field, schema) = &self.all[index as usize];
        (*field, schema.as_ref())
    }

    pub(super) fn index_of(&mut self, field: u32) -> u32 {
        *self.current.entry(field).or_insert_with(|| {
            self.all.push((field, None));
            self.all.len() as u32 - 1
        })
    }

    /// Takes in a `GenericEventDescriptor`.
    pub(super) fn add(&mut self, descriptor: Reader<'_>) {
        let (Some(field), Some(message)) = (descriptor.uint(1), descriptor.bytes(2)) else { return };
        let (field, schema) = (field as u32, Some(schema(Reader(message))));
        let index = self.index_of(field);
        let known = &mut self.all[index as usize].1;
        if known.is_none() {
            *known = schema;
        } else if *known != schema {
            self.current.insert(field, self.all.len() as u32);
            self.all.push((field, schema));
        }
    }
}

/// Of a `DescriptorProto`.
fn schema(message: Reader<'_>) -> Schema {
    const NAME: u32 = 1;
    const FIELDS: u32 = 2;
    const NUMBER: u32 = 3;
    const TYPE: u32 = 5;
    const INT64: u64 = 3;
    const INT32: u64 = 5;
    const BOOL: u64 = 8;
    let name = |message: Reader<'_>| message.text(NAME).unwrap_or_default().into_owned().into();
    let member = |field: Reader<'_>| Member {
        number: field.uint(NUMBER).unwrap_or(0) as u32,
        name: name(field),
        integer: match field.uint(TYPE) {
            Some(INT64 | INT32) => Integer::Signed,
            Some(BOOL) => Integer::Boolean,
            _ => Integer::Unsigned,
        },
    };
    let mut members: Vec<Member> = message.messages(FIELDS).map(member).collect();
    members.sort_by_key(|member| member.number);
    Schema { name: name(message), members }
}
