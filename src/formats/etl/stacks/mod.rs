//! Finds each event's call stack: in its extended data, or in stack-walk records.
//!
//! A stack-walk record names its event by time and thread, and can come much later. With stack caching
//! it holds only a key, which is defined when it leaves the cache and may then be used again. The
//! records that name code come last of all. So everything is `read` first, on all cores, and then joined.

mod code;
mod read;
mod resolver;

use self::read::{AddressList, Found, Walk, WalkContents};
use self::resolver::{Resolver, Segment};
use super::record::NO_ID;
use super::schema::{Purpose, builtin};
use super::source::{EtlSource, Records};
use crate::support::units::{self, counted};
use crate::trace::{EventId, Nanos, OsId, Part, ProcessId, StacksBuilder, WarningKind};

/// One event has up to three records; this bounds the cost where very many events share one time.
const MAX_PARTS: usize = 8;
const MAX_WALKS_AT_ONE_TIME: usize = 1024;
/// Every processor's idle thread has this tid.
const IDLE: u32 = 0;

/// What one kind of event needs.
#[derive(Clone, Copy)]
struct KindUse {
    purpose: Purpose,
    /// The .NET runtime logs the stack of such an event as the next event of its thread.
    is_of_runtime: bool,
}

/// A part of one event's stack.
#[derive(Clone, Copy)]
struct StackPart {
    process: ProcessId,
    list: AddressList,
    is_by_key: bool,
}

pub(super) fn add_stacks(source: &EtlSource, trace: Part<'_>, into: &mut StacksBuilder<'_>) {
    let kind_use = |(_, kind): (_, &crate::trace::Kind)| KindUse {
        purpose: source.purpose(kind),
        is_of_runtime: trace[kind.provider].guid == Some(builtin::DOTNET_RUNTIME),
    };
    let uses: Vec<KindUse> = trace.kinds().map(kind_use).collect();
    if source.has_stack_items || uses.iter().any(|it| it.purpose.is_stack() || it.purpose.holds_addresses()) {
        let found = read::read(source, trace, &uses);
        let (resolver, records) = (Resolver::new(&found), source.records(trace));
        Joiner { source, trace, found: &found, resolver, records, parts: Vec::new() }.join(&uses, into);
    }
}

struct Joiner<'a> {
    source: &'a EtlSource,
    trace: Part<'a>,
    found: &'a Found,
    resolver: Resolver<'a>,
    records: Records<'a>,
    /// Of the current event.
    parts: Vec<StackPart>,
}

impl Joiner<'_> {
    fn join(&mut self, uses: &[KindUse], into: &mut StacksBuilder<'_>) {
        let (trace, found) = (self.trace, self.found);
        let first_kind = trace.kinds().next().map_or(0, |(id, _)| id.index());
        let (mut walks, mut carried, mut sampled) =
            (&found.walks[..], &found.carried[..], found.sampled.iter());
        // Each thread's latest event of the runtime, if that has no stack yet.
        let mut awaiting: Vec<Option<EventId>> = vec![None; trace.catalog().threads().len()];
        for event in trace.event_ids() {
            let KindUse { purpose, is_of_runtime } = uses[trace.kind_of(event).index() - first_kind];
            let time = trace.time(event);
            self.parts.clear();
            while let [(owner, list), rest @ ..] = carried
                && *owner == event
            {
                self.parts.push(StackPart {
                    process: trace.process_of(event),
                    list: *list,
                    is_by_key: false,
                });
                carried = rest;
            }
            while walks.first().is_some_and(|walk| walk.time < time) {
                walks = &walks[1..];
            }
            let is_about_others =
                purpose.is_stack() || purpose.is_schema() || purpose == Purpose::ManagedStack;
            if walks.first().is_some_and(|walk| walk.time == time) && !is_about_others {
                self.add_walks(event, &walks[..walks.len().min(MAX_WALKS_AT_ONE_TIME)]);
            }
            // The kernel's part is the inner one, whichever was written first.
            self.parts.sort_by_key(|part| found.is_in_kernel(part.list));

            let address = if purpose == Purpose::Sample { sampled.next().copied().flatten() } else { None };
            let mut owner = Some(event);
            if is_of_runtime {
                let awaits = (self.parts.is_empty() && purpose != Purpose::ManagedStack).then_some(event);
                let earlier = std::mem::replace(&mut awaiting[trace.thread_of(event).index()], awaits);
                if purpose == Purpose::ManagedStack {
                    owner = earlier;
                }
            }
            if let Some(owner) = owner.filter(|_| address.is_some() || !self.parts.is_empty()) {
                self.add_stack(owner, time, address.map(u64::from), into);
            }
        }
    }

    /// `walks` start at the event's time. A record without a thread in its header may name another one
    /// than was running, as a disk completion does. Its stack is then the one taken on its processor.
    fn add_walks(&mut self, event: EventId, walks: &[Walk]) {
        let Self { source, trace, found, .. } = *self;
        let walks = &walks[..walks.iter().take_while(|walk| walk.time == walks[0].time).count()];
        let is_on_its_cpu = |walk: &&Walk| source.cpu(trace, walk.record) == source.cpu(trace, event);
        let own = match trace[trace.thread_of(event)].tid {
            OsId::Number(tid) => walks.iter().find(|walk| walk.tid == tid as u32),
            _ => None,
        };
        let mut has_no_thread = || self.records.get(event).is_some_and(|record| record.tid == NO_ID);
        let first = own.or_else(|| walks.iter().find(is_on_its_cpu).filter(|_| has_no_thread()));
        let Some(&Walk { tid, .. }) = first else { return };
        let of_thread = walks.iter().filter(|walk| walk.tid == tid && (tid != IDLE || is_on_its_cpu(walk)));
        for walk in of_thread.take(MAX_PARTS) {
            let (list, is_by_key) = match walk.contents {
                WalkContents::Addresses(list) => (Some(list), false),
                WalkContents::Key(key) => (found.definition(key, walk.record), true),
            };
            let process = trace.process_of(walk.record);
            self.parts.extend(list.map(|list| StackPart { process, list, is_by_key }));
        }
    }

    /// A sample's stack always ends at the address that was `sampled`, even if a half of it is missing.
    fn add_stack(&mut self, event: EventId, time: Nanos, sampled: Option<u64>, into: &mut StacksBuilder<'_>) {
        let innermost = self.parts.last().map(|part| (part, self.found.addresses(part.list)[0]));
        let missing = sampled.filter(|&address| innermost.is_none_or(|(_, top)| top != address));
        if let Some((address, (part, top))) = missing.zip(innermost)
            && part.is_by_key
            && (address ^ top) >> self.found.kernel_bit == 0
        {
            report_wrong_key(self.trace, event);
            self.parts.clear();
        }
        let mut stack = None;
        for (at, part) in self.parts.iter().enumerate() {
            let is_innermost = missing.is_none() && at + 1 == self.parts.len();
            let segment = Segment::List { list: part.list, is_innermost };
            stack = self.resolver.extend(stack, (part.process, time), segment, into);
        }
        if let Some(address) = missing {
            let place = (self.trace.process_of(event), time);
            stack = self.resolver.extend(stack, place, Segment::Sampled(address), into);
        }
        into.set_stack(event, stack);
    }
}

#[cold]
fn report_wrong_key(trace: Part<'_>, event: EventId) {
    trace.diagnostics().report_event(WarningKind::StackKeyMismatch, event, || {
        let time = units::offset(trace.time(event));
        move |samples| {
            format!(
                "the cached stack of {} does not end at the sampled address (first at {time}), so only that \
                 address is kept; the records that define stack keys are missing or incomplete",
                counted(samples, "sample")
            )
        }
    });
}
