//! The parts of a `TrackEvent` that say what it is and where it belongs.

use super::wire::{Extent, Reader, Wire};

/// The fields of `TrackEvent`.
pub(super) mod field {
    pub(crate) const DELTA_MICROS: u32 = 1;
    pub(crate) const CATEGORY_IIDS: u32 = 3;
    pub(crate) const ANNOTATIONS: u32 = 4;
    pub(crate) const TASK: u32 = 5;
    pub(crate) const LEGACY: u32 = 6;
    pub(crate) const TYPE: u32 = 9;
    pub(crate) const NAME_IID: u32 = 10;
    pub(crate) const TRACK: u32 = 11;
    pub(crate) const EXTRA_VALUES: u32 = 12;
    pub(crate) const ABSOLUTE_MICROS: u32 = 16;
    pub(crate) const LOG_MESSAGE: u32 = 21;
    pub(crate) const CATEGORIES: u32 = 22;
    pub(crate) const NAME: u32 = 23;
    pub(crate) const VALUE: u32 = 30;
    pub(crate) const EXTRA_TRACKS: u32 = 31;
    pub(crate) const LOCATION: u32 = 33;
    pub(crate) const LOCATION_IID: u32 = 34;
    pub(crate) const OLD_FLOWS: u32 = 36;
    pub(crate) const OLD_ENDING_FLOWS: u32 = 42;
    pub(crate) const DOUBLE_VALUE: u32 = 44;
    pub(crate) const EXTRA_DOUBLE_TRACKS: u32 = 45;
    pub(crate) const EXTRA_DOUBLE_VALUES: u32 = 46;
    pub(crate) const FLOWS: u32 = 47;
    pub(crate) const ENDING_FLOWS: u32 = 48;
    /// From here on, fields are extensions or newer than this reader.
    pub(crate) const FIRST_UNKNOWN: u32 = 51;
    pub(crate) const CALLSTACK: u32 = 55;
    pub(crate) const CALLSTACK_IID: u32 = 56;
}

/// The fields of `TrackEvent.LegacyEvent`.
pub(super) mod legacy {
    pub(crate) const NAME_IID: u32 = 1;
    pub(crate) const PHASE: u32 = 2;
    pub(crate) const DURATION_MICROS: u32 = 3;
    pub(crate) const UNSCOPED_ID: u32 = 6;
    pub(crate) const ID_SCOPE: u32 = 7;
    pub(crate) const BIND_ID: u32 = 8;
    pub(crate) const LOCAL_ID: u32 = 10;
    pub(crate) const GLOBAL_ID: u32 = 11;
    pub(crate) const BINDS_TO_ENCLOSING: u32 = 12;
    pub(crate) const FLOW_DIRECTION: u32 = 13;
    pub(crate) const PID: u32 = 18;
    pub(crate) const TID: u32 = 19;
}

/// A name or a category.
#[derive(Clone, Copy, Default)]
pub(super) enum Label {
    #[default]
    None,
    Interned(u64),
    Inline(Extent),
    /// Several categories, which are read from the event again. If they are small ids, here they are packed.
    Several(Option<u64>),
}

const IID_BITS: u32 = 14;

impl Label {
    /// Up to three small ids as one number, which is 0 for none.
    #[inline]
    fn packed(self) -> Option<u64> {
        match self {
            Self::None => Some(0),
            Self::Interned(iid) => (iid < (1 << IID_BITS) - 1).then(|| iid + 1),
            Self::Inline(_) => None,
            Self::Several(packed) => packed,
        }
    }
}

#[derive(Default)]
pub(super) struct TrackEvent {
    pub(super) body: Extent,
    pub(super) name: Label,
    pub(super) category: Label,
    pub(super) track: Option<u64>,
    pub(super) legacy: Option<Extent>,
    /// The field `type`; 0 if there is none.
    pub(super) event_type: u8,
    pub(super) has_flows: bool,
    pub(super) has_stack: bool,
    pub(super) has_own_time: bool,
    pub(super) has_extra_values: bool,
    pub(super) has_extra_tracks: bool,
}

impl TrackEvent {
    /// `None` if it is damaged. `body` is a slice of `chunk`.
    #[inline]
    pub(super) fn parse(body: &[u8], chunk: &[u8]) -> Option<Self> {
        let mut event = Self { body: Extent::of(body, chunk), ..Self::default() };
        let mut fields = Reader(body);
        while let Some((number, value)) = fields.take_field() {
            match (number, value) {
                (field::TYPE, Wire::Varint(event_type)) => {
                    event.event_type = u8::try_from(event_type).unwrap_or(u8::MAX)
                }
                (field::TRACK, Wire::Varint(uuid)) => event.track = Some(uuid),
                (field::NAME_IID, Wire::Varint(iid)) => event.name = Label::Interned(iid),
                (field::NAME, Wire::Bytes(name)) => event.name = Label::Inline(Extent::of(name, chunk)),
                (field::CATEGORY_IIDS | field::CATEGORIES, _) => {
                    event.category = match (event.category, number, value) {
                        (Label::None, field::CATEGORY_IIDS, Wire::Varint(iid)) => Label::Interned(iid),
                        (Label::None, field::CATEGORIES, Wire::Bytes(name)) => {
                            Label::Inline(Extent::of(name, chunk))
                        }
                        (earlier, field::CATEGORY_IIDS, Wire::Varint(iid)) => {
                            let packed = earlier.packed().zip(Label::Interned(iid).packed());
                            let room = packed.filter(|(earlier, _)| earlier >> (2 * IID_BITS) == 0);
                            Label::Several(room.map(|(earlier, next)| earlier << IID_BITS | next))
                        }
                        _ => Label::Several(None),
                    }
                }
                (field::LEGACY, Wire::Bytes(legacy)) => {
                    event.legacy = Some(Reader(legacy).is_sound().then(|| Extent::of(legacy, chunk))?);
                }
                (field::FLOWS | field::ENDING_FLOWS | field::OLD_FLOWS | field::OLD_ENDING_FLOWS, _) => {
                    event.has_flows = true;
                }
                (field::CALLSTACK | field::CALLSTACK_IID, _) => event.has_stack = true,
                (field::DELTA_MICROS | field::ABSOLUTE_MICROS, _) => event.has_own_time = true,
                (field::EXTRA_VALUES | field::EXTRA_DOUBLE_VALUES, _) => event.has_extra_values = true,
                (field::EXTRA_TRACKS | field::EXTRA_DOUBLE_TRACKS, _) => event.has_extra_tracks = true,
                _ => {}
            }
        }
        fields.is_finished().then_some(event)
    }

    /// All that its `EventType` depends on, beside what its sequence has interned, if that fits a number.
    #[inline]
    pub(super) fn signature(&self) -> Option<u64> {
        let labels = self.category.packed()? << IID_BITS | self.name.packed()?;
        self.legacy.is_none().then_some(labels << u8::BITS | u64::from(self.event_type))
    }
}

/// The flows that an event is part of, and for each whether it ends there.
pub(super) fn flows(event: Reader<'_>) -> impl Iterator<Item = (u64, bool)> + '_ {
    let ids = move |new, old| event.all(new).flat_map(Wire::fixed64s).chain(event.varints(old));
    let going_on = ids(field::FLOWS, field::OLD_FLOWS).map(|id| (id, false));
    going_on.chain(ids(field::ENDING_FLOWS, field::OLD_ENDING_FLOWS).map(|id| (id, true)))
}
