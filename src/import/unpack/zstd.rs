//! Reads zstd to its end or its first fault. ruzstd's own reader stops after one frame, though
//! `pzstd` and `cat` make files of many; it checks no checksum; and at a fault it drops its window,
//! which can be megabytes of good data.

use std::io::{self, BufRead, Read};

use ruzstd::decoding::errors::{FrameDecoderError, ReadFrameHeaderError};
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder};

/// An empty last block and a checksum: enough to end any frame.
const FRAME_END: [u8; 7] = [1, 0, 0, 0, 0, 0, 0];

pub(crate) struct ZstdFrames<R> {
    packed: R,
    frame: FrameDecoder,
    /// Held back until what was decoded before it has been read.
    fault: Option<io::Error>,
}

impl<R: BufRead> ZstdFrames<R> {
    pub(crate) fn new(packed: R) -> Self {
        Self { packed, frame: FrameDecoder::new(), fault: None }
    }

    fn decode_block(&mut self) -> io::Result<()> {
        if let Err(fault) = self.frame.decode_blocks(&mut self.packed, BlockDecodingStrategy::UptoBlocks(1)) {
            self.fault = Some(io::Error::other(fault));
            // The decoder gives up its window only when the frame ends.
            self.frame.decode_blocks(&FRAME_END[..], BlockDecodingStrategy::All).map_err(io::Error::other)?;
        }
        Ok(())
    }

    fn start_frame(&mut self) -> io::Result<()> {
        match self.frame.reset(&mut self.packed) {
            Err(FrameDecoderError::ReadFrameHeaderError(ReadFrameHeaderError::SkipFrame {
                length, ..
            })) => {
                let skipped = io::copy(&mut (&mut self.packed).take(length.into()), &mut io::sink())?;
                if skipped == u64::from(length) { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
            }
            started => started.map_err(io::Error::other),
        }
    }

    /// Of a frame that has been read to its end.
    fn has_wrong_checksum(&self) -> bool {
        self.frame
            .get_checksum_from_data()
            .is_some_and(|sum| Some(sum) != self.frame.get_calculated_checksum())
    }
}

impl<R: BufRead> Read for ZstdFrames<R> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        while self.frame.can_collect() == 0 {
            if let Some(fault) = self.fault.take() {
                return Err(fault);
            } else if !self.frame.is_finished() {
                self.decode_block()?;
            } else if self.has_wrong_checksum() {
                return Err(io::Error::other("a zstd frame does not match its checksum"));
            } else if self.packed.fill_buf()?.is_empty() {
                return Ok(0);
            } else {
                self.start_frame()?;
            }
        }
        self.frame.read(into)
    }
}
