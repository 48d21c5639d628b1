//! The `fields` columns. A slice's JSON is put together from that of its events, which has just been
//! written, so that a payload is fetched and decoded once.

use std::ops::Range;

use crate::export::payloads::{FEW_FIELDS, Payloads};
use crate::trace::{EventId, JsonWriter, Role, Slice, Trace, Value};

/// Bounds on what a worker keeps: bytes, and the distance from the first event.
const MOST_TEXT: usize = 32 << 20;
const MOST_EVENTS: usize = 1 << 18;

/// Places in `PayloadJson::text`, which for a field start at its name's opening quote.
#[derive(Clone, Copy)]
struct Member {
    start: u32,
    name_end: u32,
    end: u32,
}

pub(super) struct PayloadJson<'a> {
    trace: &'a Trace,
    payloads: Payloads<'a>,
    text: Vec<u8>,
    members: Vec<Member>,
    /// The members of each event from `first` on, if they were kept.
    kept: Vec<Option<Range<u32>>>,
    first: usize,
}

impl<'a> PayloadJson<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        let (text, members, kept, first) = Default::default();
        Self { trace, payloads: Payloads::new(trace), text, members, kept, first }
    }

    /// Forgets what was kept. The events that follow come in order from `first` on.
    pub(super) fn start_at(&mut self, first: EventId) {
        self.text.clear();
        self.members.clear();
        self.kept.clear();
        self.first = first.index();
    }

    pub(super) fn write_event(&mut self, event: EventId, out: &mut Vec<u8>) {
        let (fields, place) = (self.payloads.of_event(event), event.index() - self.first);
        if !matches!(self.trace[self.trace.kind_of(event)].role, Role::Begin | Role::End | Role::Complete)
            || self.text.len() > MOST_TEXT
            || place >= MOST_EVENTS
        {
            return JsonWriter::STANDARD.value(Value::Struct(fields.iter()), out);
        }
        let first_member = self.members.len();
        for field in fields.iter() {
            let start = self.text.len() as u32;
            JsonWriter::STANDARD.text(field.name, &mut self.text);
            let name_end = self.text.len() as u32;
            self.text.push(b':');
            JsonWriter::STANDARD.value(field.value, &mut self.text);
            self.text.push(b',');
            self.members.push(Member { start, name_end, end: self.text.len() as u32 });
        }
        self.kept.resize(place, None);
        self.kept.push(Some(first_member as u32..self.members.len() as u32));
        self.join(&self.members[first_member..], &[], out);
    }

    /// Writes what `Payloads::of_slice` gives.
    pub(super) fn write_slice(&mut self, slice: &Slice, out: &mut Vec<u8>) {
        let of_end = slice.own_end().map_or(Some(&[][..]), |end| self.members_of(end));
        match self.members_of(slice.begin).zip(of_end) {
            Some((begin, end)) if end.is_empty() || self.are_easy_to_rename(begin, end) => {
                self.join(begin, end, out)
            }
            _ => JsonWriter::STANDARD.value(Value::Struct(self.payloads.of_slice(slice).iter()), out),
        }
    }

    fn members_of(&self, event: EventId) -> Option<&[Member]> {
        let range = self.kept.get(event.index().checked_sub(self.first)?)?.as_ref()?;
        Some(&self.members[range.start as usize..range.end as usize])
    }

    #[inline]
    fn name(&self, member: &Member) -> &[u8] {
        &self.text[member.start as usize..member.name_end as usize]
    }

    #[inline]
    fn has_namesake(&self, members: &[Member], member: &Member) -> bool {
        members.iter().any(|other| self.name(other) == self.name(member))
    }

    /// Whether `end_NAME` is sure to be free.
    fn are_easy_to_rename(&self, begin: &[Member], end: &[Member]) -> bool {
        begin.len().max(end.len()) <= FEW_FIELDS
            && !begin.iter().chain(end).any(|member| self.name(member).starts_with(b"\"end_"))
            && !(1..end.len()).any(|at| self.has_namesake(&end[..at], &end[at]))
    }

    fn join(&self, begin: &[Member], end: &[Member], out: &mut Vec<u8>) {
        out.push(b'{');
        if let Some((first, last)) = begin.first().zip(begin.last()) {
            out.extend_from_slice(&self.text[first.start as usize..last.end as usize]);
        }
        for member in end {
            out.extend_from_slice(if self.has_namesake(begin, member) { b"\"end_" } else { b"\"" });
            out.extend_from_slice(&self.text[member.start as usize + 1..member.end as usize]);
        }
        out.pop_if(|last| *last == b',');
        out.push(b'}');
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::support::testing::seeded;
    use crate::trace::testing::TestTrace;

    proptest! {
        #![proptest_config(seeded(400))]
        #[test]
        fn kept_text_joins_as_the_decoded_fields_do(
            names in [0; 2].map(|_| prop::collection::vec(prop::sample::select(&["a", "b", "c", "d", "\"", "end_a"][..]), 0..4)),
        ) {
            let mut test = TestTrace::default();
            test.begin(0, "work");
            names[0].iter().for_each(|name| _ = test.field(name, Value::Text(",}")));
            test.end(1, "work");
            names[1].iter().for_each(|name| _ = test.field(name, Value::Int(2)));
            let trace = test.build();
            let (slice, mut payloads, mut json) = (&trace.timeline().slices()[0], Payloads::new(&trace), PayloadJson::new(&trace));
            for event in slice.events() {
                let mut written = Vec::new();
                json.write_event(event, &mut written);
                prop_assert_eq!(written, serde_json::to_vec(payloads.of_event(event))?);
            }
            let mut written = Vec::new();
            json.write_slice(slice, &mut written);
            prop_assert_eq!(written, serde_json::to_vec(payloads.of_slice(slice))?);
        }
    }
}
