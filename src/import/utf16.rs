//! Turns a UTF-16 file, as Windows PowerShell writes them, into UTF-8 before it is scanned.

use std::io::{self, Read};

use encoding_rs::Decoder;

use super::unpack::Spool;
use super::{Input, LoadError};
use crate::support::progress::Progress;
use crate::support::text::utf16_encoding;

pub(crate) fn to_utf8(input: Input, progress: &Progress) -> Result<Input, LoadError> {
    let Some(encoding) = utf16_encoding(&input.head(4)?) else { return Ok(input) };
    let decoder = encoding.new_decoder_with_bom_removal();
    Spool::default()
        .read_all(&mut Transcoder { input: &input, at: 0, decoder, scratch: Vec::new() }, progress)
}

struct Transcoder<'a> {
    input: &'a Input,
    at: u64,
    decoder: Decoder,
    scratch: Vec<u8>,
}

impl Read for Transcoder<'_> {
    /// Needs room for a few characters. One that the end of the file cuts in half is dropped.
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        let bytes = self.input.read(self.at, into.len() / 2, &mut self.scratch)?;
        let (_, read, written, _) = self.decoder.decode_to_utf8(bytes, into, false);
        self.at += read as u64;
        Ok(written)
    }
}
