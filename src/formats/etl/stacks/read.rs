//! The one pass over the records that hold addresses or say what lies at them.

use std::convert::Infallible;
use std::num::NonZeroU64;
use std::ops::Range;
use std::sync::Arc;

use foldhash::HashMap;

use super::KindUse;
use super::code::{CodeMapper, CodeRecords};
use crate::formats::etl::bytes::{Cursor, i64_at, u32_at};
use crate::formats::etl::record::{Record, item};
use crate::formats::etl::schema::Purpose;
use crate::formats::etl::source::EtlSource;
use crate::import::ModuleMap;
use crate::support::parallel;
use crate::trace::{EventId, Nanos, Part};

/// The event's time, its pid and its tid come before the addresses or the key.
const WALK_HEADER_LEN: usize = 16;
/// In extended data, a match id comes before the addresses. In the runtime's event, ids and a count do.
const LIST_HEADER_LEN: usize = 8;
const EVENTS_PER_PIECE: usize = 1 << 15;

/// One or more addresses, innermost first.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct AddressList(u32);

#[derive(Clone, Copy)]
pub(super) enum WalkContents {
    Addresses(AddressList),
    Key(u64),
}

#[derive(Clone, Copy)]
pub(super) struct Walk {
    /// Of the event that it belongs to.
    pub(super) time: Nanos,
    pub(super) tid: u32,
    pub(super) record: EventId,
    pub(super) contents: WalkContents,
}

#[derive(Default)]
pub(super) struct Found {
    /// In time order.
    pub(super) walks: Vec<Walk>,
    /// The addresses that events hold themselves, in order of event.
    pub(super) carried: Vec<(EventId, AddressList)>,
    /// The address of each sample, in order.
    pub(super) sampled: Vec<Option<NonZeroU64>>,
    pub(super) map: ModuleMap,
    /// The highest bit of an address, which is set in the kernel's.
    pub(super) kernel_bit: u32,
    /// The records that define each key, in time order.
    keys: HashMap<u64, Vec<(EventId, AddressList)>>,
    lists: Vec<Arc<[u64]>>,
}

impl Found {
    pub(super) fn addresses(&self, list: AddressList) -> &[u64] {
        &self.lists[list.0 as usize]
    }

    pub(super) fn is_in_kernel(&self, list: AddressList) -> bool {
        self.addresses(list)[0] >> self.kernel_bit != 0
    }

    /// A key means what its first definition after the use says.
    pub(super) fn definition(&self, key: u64, used: EventId) -> Option<AddressList> {
        let definitions = self.keys.get(&key)?;
        definitions.get(definitions.partition_point(|&(defined, _)| defined < used)).map(|&(_, list)| list)
    }
}

/// What one worker read of one piece. Its `AddressList`s count in its own `lists`.
#[derive(Default)]
struct Batch {
    addresses: Vec<u64>,
    lists: Vec<Range<usize>>,
    walks: Vec<Walk>,
    keys: Vec<(u64, EventId, AddressList)>,
    carried: Vec<(EventId, AddressList)>,
    sampled: Vec<Option<NonZeroU64>>,
    code: CodeRecords,
}

pub(super) fn read(source: &EtlSource, trace: Part<'_>, uses: &[KindUse]) -> Found {
    let mut found = Found { kernel_bit: source.kernel_bit(), ..Found::default() };
    let (mut numbers, mut mapper) = (HashMap::default(), CodeMapper::default());
    let first_kind = trace.kinds().next().map_or(0, |(id, _)| id.index());
    let Ok(()) = parallel::in_order(
        parallel::pieces(0..trace.event_count(), EVENTS_PER_PIECE),
        || (source.records(trace), Batch::default()),
        |(records, batch), piece| {
            for event in trace.event_ids_at(piece) {
                let purpose = uses[trace.kind_of(event).index() - first_kind].purpose;
                let has_item = source.locator(trace, event).has_stack;
                if !(has_item || purpose.is_stack() || purpose.holds_addresses() || purpose.names_code()) {
                    continue;
                }
                match records.get(event) {
                    Some(record) => batch.add(source, trace, event, purpose, &record),
                    None => batch.sampled.extend((purpose == Purpose::Sample).then_some(None)),
                }
            }
        },
        |(_, batch), ()| {
            mapper.take(&mut batch.code);
            batch.move_to(&mut found, &mut numbers);
            Ok::<(), Infallible>(())
        },
    );
    found.walks.sort_by_key(|walk| walk.time);
    Found { map: mapper.finish(), ..found }
}

impl Batch {
    #[inline]
    fn add(
        &mut self,
        source: &EtlSource,
        trace: Part<'_>,
        event: EventId,
        purpose: Purpose,
        record: &Record<'_>,
    ) {
        let (payload, size) = (record.payload, usize::from(record.descriptor.pointer_size));
        let pointer_at = |at: usize| Cursor(payload.get(at..)?).uint(size);
        if record.has_stack {
            for (kind, size) in [(item::STACK_32, 4), (item::STACK_64, 8)] {
                let list = record.item(kind).and_then(|data| self.list(data, LIST_HEADER_LEN, size));
                self.carried.extend(list.map(|list| (event, list)));
            }
        }
        match purpose {
            Purpose::Sample => self.sampled.push(pointer_at(0).and_then(NonZeroU64::new)),
            Purpose::ManagedStack => {
                let list = self.list(payload, LIST_HEADER_LEN, size);
                self.carried.extend(list.map(|list| (event, list)));
            }
            Purpose::StackKey => {
                let defined = pointer_at(0).zip(self.list(payload, size, size));
                self.keys.extend(defined.map(|(key, list)| (key, event, list)));
            }
            Purpose::Stack | Purpose::StackByKey => {
                let contents = match purpose {
                    Purpose::Stack => self.list(payload, WALK_HEADER_LEN, size).map(WalkContents::Addresses),
                    _ => pointer_at(WALK_HEADER_LEN).map(WalkContents::Key),
                };
                if let (Some(ticks), Some(tid), Some(contents)) =
                    (i64_at(payload, 0), u32_at(payload, 12), contents)
                {
                    let time = source.time_of_ticks(trace, event, ticks);
                    self.walks.push(Walk { time, tid, record: event, contents });
                }
            }
            _ => _ = self.code.add(source, trace, event, payload),
        }
    }

    fn list(&mut self, bytes: &[u8], from: usize, size: usize) -> Option<AddressList> {
        let (bytes, start) = (bytes.get(from..).filter(|rest| rest.len() >= size)?, self.addresses.len());
        match size {
            4 => {
                self.addresses.extend(bytes.as_chunks().0.iter().map(|&it| u64::from(u32::from_le_bytes(it))))
            }
            _ => self.addresses.extend(bytes.as_chunks().0.iter().map(|&it| u64::from_le_bytes(it))),
        }
        self.lists.push(start..self.addresses.len());
        Some(AddressList(self.lists.len() as u32 - 1))
    }

    fn move_to(&mut self, found: &mut Found, numbers: &mut HashMap<Arc<[u64]>, AddressList>) {
        let number = |range: Range<usize>| {
            let addresses = &self.addresses[range];
            numbers.get(addresses).copied().unwrap_or_else(|| {
                let (list, addresses) = (AddressList(found.lists.len() as u32), Arc::from(addresses));
                found.lists.push(Arc::clone(&addresses));
                numbers.insert(addresses, list);
                list
            })
        };
        let global: Vec<AddressList> = self.lists.drain(..).map(number).collect();
        let global = |list: AddressList| global[list.0 as usize];
        self.addresses.clear();
        for mut walk in self.walks.drain(..) {
            if let WalkContents::Addresses(list) = &mut walk.contents {
                *list = global(*list);
            }
            found.walks.push(walk);
        }
        for (key, event, list) in self.keys.drain(..) {
            found.keys.entry(key).or_default().push((event, global(list)));
        }
        found.carried.extend(self.carried.drain(..).map(|(event, list)| (event, global(list))));
        found.sampled.append(&mut self.sampled);
    }
}
