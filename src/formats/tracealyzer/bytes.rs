//! Reads numbers as the device wrote them: in its byte order, and with its size of word.

use std::borrow::Cow;

use crate::import::LoadError;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Machine {
    pub(super) is_big_endian: bool,
    /// 4 or 8.
    pub(super) word_len: usize,
}

impl Machine {
    #[inline]
    pub(super) fn number(self, bytes: &[u8]) -> u64 {
        let add = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
        if self.is_big_endian { bytes.iter().fold(0, add) } else { bytes.iter().rev().fold(0, add) }
    }
}

/// The bytes ended early.
#[derive(Debug)]
pub(super) struct Cut;

impl From<Cut> for LoadError {
    fn from(_: Cut) -> Self {
        Self::Unreadable("this Tracealyzer recording is cut short before its first event".to_owned())
    }
}

#[derive(Clone, Copy)]
pub(super) struct Cursor<'a> {
    pub(super) machine: Machine,
    pub(super) rest: &'a [u8],
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(super) fn take(&mut self, len: usize) -> Result<&'a [u8], Cut> {
        self.rest.split_off(..len).ok_or(Cut)
    }

    #[inline]
    pub(super) fn number(&mut self, len: usize) -> Result<u64, Cut> {
        Ok(self.machine.number(self.take(len)?))
    }

    #[inline]
    pub(super) fn u16(&mut self) -> Result<u16, Cut> {
        Ok(self.number(2)? as u16)
    }

    #[inline]
    pub(super) fn u32(&mut self) -> Result<u32, Cut> {
        Ok(self.number(4)? as u32)
    }

    #[inline]
    pub(super) fn word(&mut self) -> Result<u64, Cut> {
        self.number(self.machine.word_len)
    }
}

/// Up to the first NUL.
pub(super) fn text(bytes: &[u8]) -> Cow<'_, str> {
    String::from_utf8_lossy(&bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())])
}
