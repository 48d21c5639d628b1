//! Decodes the payloads of events and slices into buffers that are reused.

use foldhash::HashSet;

use crate::trace::{Decoder, EventId, Field, Fields, Slice, Trace};

/// Up to this many, comparing all names with all is quicker than making sets of them.
pub(super) const FEW_FIELDS: usize = 16;

pub(super) struct Payloads<'a> {
    decoder: Box<dyn Decoder + 'a>,
    fields: Fields,
    second: Fields,
}

impl<'a> Payloads<'a> {
    pub(super) fn new(trace: &'a Trace) -> Self {
        Self { decoder: trace.decoder(), fields: Fields::default(), second: Fields::default() }
    }

    pub(super) fn of_event(&mut self, event: EventId) -> &Fields {
        self.fields.clear();
        self.decoder.fields(event, &mut self.fields);
        &self.fields
    }

    /// The begin's fields, then the end's. Of a name that both have, the end's is `end_NAME`, or
    /// `end2_NAME` and so on if that is taken too.
    pub(super) fn of_slice(&mut self, slice: &Slice) -> &Fields {
        let Some(end) = slice.own_end() else { return self.of_event(slice.begin) };
        self.of_event(slice.begin);
        std::mem::swap(&mut self.fields, &mut self.second);
        self.of_event(end);
        if self.fields.is_empty() {
            return &self.second;
        }
        let is_taken = |name: &str| self.second.iter().any(|field| field.name == name);
        let is_small = |fields: &Fields| fields.iter().nth(FEW_FIELDS).is_none();
        if is_small(&self.fields) && is_small(&self.second) && !self.fields.iter().any(|it| is_taken(it.name))
        {
            self.fields.iter().for_each(|field| self.second.push(field.name, field.value));
        } else {
            let of_begin: HashSet<String> = self.second.iter().map(|field| field.name.into()).collect();
            let mut taken: HashSet<String> = self.fields.iter().map(|field| field.name.into()).collect();
            let mut numbers = 2_u64..;
            for Field { name, value } in self.fields.iter() {
                if !of_begin.contains(name) {
                    self.second.push(name, value);
                    continue;
                }
                let mut free = format!("end_{name}");
                while of_begin.contains(&free) || !taken.insert(free.clone()) {
                    free = format!("end{}_{name}", numbers.next().unwrap_or_default());
                }
                self.second.push(&free, value);
            }
        }
        &self.second
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::trace::Value;
    use crate::trace::testing::TestTrace;

    #[test]
    fn a_renamed_field_never_takes_anothers_name() {
        let mut test = TestTrace::default();
        test.begin(0, "a").field("x", Value::Int(1)).field("end_x", Value::Int(2));
        test.end(1, "a").field("x", Value::Int(3)).field("end2_x", Value::Int(4));
        let trace = test.build();
        let text = Payloads::new(&trace).of_slice(&trace.timeline().slices()[0]).to_text();
        assert_eq!(text, "x=1, end_x=2, end3_x=3, end2_x=4");
    }
}
