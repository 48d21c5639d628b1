//! A packet is an id, a payload and the ticks since the packet before. All numbers are varints.

use std::borrow::Cow;

pub(super) const OVERFLOW: u32 = 1;
pub(super) const ISR_ENTER: u32 = 2;
pub(super) const ISR_EXIT: u32 = 3;
pub(super) const TASK_START_EXEC: u32 = 4;
pub(super) const TASK_STOP_EXEC: u32 = 5;
pub(super) const TASK_START_READY: u32 = 6;
pub(super) const TASK_STOP_READY: u32 = 7;
pub(super) const TASK_CREATE: u32 = 8;
pub(super) const TASK_INFO: u32 = 9;
pub(super) const TRACE_START: u32 = 10;
pub(super) const TRACE_STOP: u32 = 11;
pub(super) const SYSTIME_US: u32 = 13;
pub(super) const SYS_DESC: u32 = 14;
pub(super) const MARK_START: u32 = 15;
pub(super) const MARK_STOP: u32 = 16;
pub(super) const IDLE: u32 = 17;
pub(super) const ISR_TO_SCHEDULER: u32 = 18;
pub(super) const TIMER_ENTER: u32 = 19;
pub(super) const TIMER_EXIT: u32 = 20;
pub(super) const STACK_INFO: u32 = 21;
pub(super) const MODULE_DESC: u32 = 22;
pub(super) const DATA_SAMPLE: u32 = 23;
/// From here on, a payload comes with its length.
pub(super) const INIT: u32 = 24;
pub(super) const NAME_RESOURCE: u32 = 25;
pub(super) const PRINT: u32 = 26;
pub(super) const END_CALL: u32 = 28;
pub(super) const TASK_TERMINATE: u32 = 29;
/// Its first value says which event it is.
pub(super) const EXTENDED: u32 = 31;
pub(super) const NAME_MARKER: u32 = 1;
pub(super) const REGISTER_DATA: u32 = 6;
/// From here on, ids are the OS's calls.
pub(super) const FIRST_CALL: u32 = 32;

const MAX_PAYLOAD_LEN: usize = 1 << 17;
const LONG_STRING: u8 = 255;
/// In old ESP-IDF files, this bit of an id's last byte is the core.
const CORE_BIT: u8 = 0x40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fault {
    Cut,
    Damaged,
}

/// The bytes that are left.
#[derive(Clone, Copy, Default)]
pub(super) struct Cursor<'a>(pub(super) &'a [u8]);

pub(super) struct Packet<'a> {
    pub(super) id: u32,
    /// If the id tells.
    pub(super) core: u8,
    pub(super) id_len: usize,
    pub(super) payload: Cursor<'a>,
    pub(super) delta: u32,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn number(&mut self) -> Result<u32, Fault> {
        let mut number = 0;
        for shift in [0, 7, 14, 21, 28] {
            let byte = self.take(1)?[0];
            number |= u32::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(Fault::Damaged)
    }

    pub(super) fn text(&mut self) -> Result<Cow<'a, str>, Fault> {
        let len = match self.take(1)?[0] {
            LONG_STRING => self.take(2)?.iter().fold(0, |len, &byte| len << 8 | usize::from(byte)),
            len => len.into(),
        };
        Ok(String::from_utf8_lossy(self.take(len)?))
    }

    #[inline]
    pub(super) fn packet(&mut self, id_has_core: bool) -> Result<Packet<'a>, Fault> {
        let start = self.0;
        let mut id = self.number()?;
        let id_len = start.len() - self.0.len();
        let is_second_core = id_has_core && start[id_len - 1] & CORE_BIT != 0;
        if is_second_core {
            id &= !(u32::from(CORE_BIT) << (7 * (id_len - 1)));
        }
        let payload = self.payload(id)?;
        Ok(Packet { id, core: is_second_core.into(), id_len, payload, delta: self.number()? })
    }

    /// What follows that id.
    #[inline]
    pub(super) fn payload(&mut self, id: u32) -> Result<Self, Fault> {
        let (numbers, has_text) = match id {
            0 => return Err(Fault::Damaged),
            ISR_EXIT | TASK_STOP_EXEC | TRACE_START | TRACE_STOP | IDLE | ISR_TO_SCHEDULER | TIMER_EXIT => {
                (0, false)
            }
            TASK_STOP_READY | SYSTIME_US | DATA_SAMPLE => (2, false),
            STACK_INFO => (4, false),
            SYS_DESC => (0, true),
            TASK_INFO | MODULE_DESC => (2, true),
            INIT.. => {
                let len = self.number()? as usize;
                return if len > MAX_PAYLOAD_LEN { Err(Fault::Damaged) } else { self.take(len).map(Self) };
            }
            _ => (1, false),
        };
        let start = self.0;
        for _ in 0..numbers {
            self.number()?;
        }
        if has_text {
            self.text()?;
        }
        Ok(Self(&start[..start.len() - self.0.len()]))
    }

    #[inline]
    fn take(&mut self, len: usize) -> Result<&'a [u8], Fault> {
        self.0.split_off(..len).ok_or(Fault::Cut)
    }
}

/// What `INIT` says.
#[derive(Clone, Copy, Default)]
pub(super) struct Init {
    pub(super) frequency: u32,
    pub(super) cpu_frequency: u32,
    pub(super) ram_base: u32,
    pub(super) id_shift: u32,
}

impl Init {
    pub(super) fn read(payload: &mut Cursor<'_>) -> Result<Self, Fault> {
        Ok(Self {
            frequency: payload.number()?,
            cpu_frequency: payload.number()?,
            ram_base: payload.number()?,
            id_shift: payload.number()?,
        })
    }

    /// The recorder shortens addresses to ids.
    pub(super) fn address(self, id: u32) -> u64 {
        id.wrapping_shl(self.id_shift).wrapping_add(self.ram_base).into()
    }
}
