//! Writes ETL files as Windows does: a buffer with the log file header, then each processor's
//! buffers in the order they fill up. Only one buffer per processor is ever held in memory.

mod payload;
mod record;
#[cfg(test)]
pub(crate) mod testing;
#[cfg(test)]
mod tests;

use std::io::{self, Write};

pub(crate) use self::payload::{Fields, Payload};
pub(crate) use self::record::{Descriptor, Event, EventContext, Kernel, Logged, PerfInfo, Provider, Record};

const BUFFER_HEADER_LEN: usize = 72;
const FLUSHED_WITH_WIDE_PROCESSOR: u16 = 0x21;
const FIRST_BUFFER: u16 = 4;
const ORDINARY_BUFFER: u16 = 0;
const FILETIME_PER_SECOND: u64 = 10_000_000;

/// What the log file header says of a recording.
#[derive(Clone, Debug)]
pub(crate) struct Session {
    pub(crate) logger: &'static str,
    /// A multiple of 8, with room for the log file header.
    pub(crate) buffer_size: u32,
    pub(crate) processors: u16,
    /// 4 or 8 bytes.
    pub(crate) pointer_size: u8,
    /// 1 is the performance counter, 2 the system time and 3 the cycle counter.
    pub(crate) clock_type: u32,
    /// Of the performance counter, in ticks per second.
    pub(crate) frequency: u64,
    pub(crate) cpu_mhz: u32,
    /// The time of the log file header, by the clock and as a FILETIME.
    pub(crate) start_ticks: u64,
    pub(crate) start_time: u64,
    pub(crate) lost_events: u32,
    pub(crate) lost_buffers: u32,
}

impl Default for Session {
    /// 64-bit Windows with a tick of 100 ns, from 2025-01-01 00:00 UTC.
    fn default() -> Self {
        Self {
            logger: "tracewalk",
            buffer_size: 64 << 10,
            processors: 4,
            pointer_size: 8,
            clock_type: 1,
            frequency: FILETIME_PER_SECOND,
            cpu_mhz: 3_000,
            start_ticks: 0,
            start_time: 133_801_632_000_000_000,
            lost_events: 0,
            lost_buffers: 0,
        }
    }
}

/// The parts of the log file header that are known only at the end.
#[derive(Clone, Copy, Default)]
struct Totals {
    buffers: u32,
    last_ticks: u64,
}

impl Session {
    /// Streams a file to `out`. The header counts the buffers and `out` may be a pipe, so `records`
    /// is called twice, first only to count, and must write the same both times.
    pub(crate) fn write(
        &self,
        out: &mut dyn Write,
        records: impl Fn(&mut Writer) -> io::Result<()>,
    ) -> io::Result<()> {
        let totals = self.write_buffers(&mut io::sink(), &records)?;
        out.write_all(&self.first_buffer(totals))?;
        self.write_buffers(out, &records).map(drop)
    }

    /// The same file in memory, with one call of `records`.
    ///
    /// # Panics
    /// If a record does not fit a buffer, or names a processor that the session lacks.
    pub(crate) fn to_bytes(&self, records: impl FnOnce(&mut Writer) -> io::Result<()>) -> Vec<u8> {
        let first_len = self.buffer_size as usize;
        let mut file = vec![0; first_len];
        let totals = self.write_buffers(&mut file, records).expect("every record fits a buffer");
        file[..first_len].copy_from_slice(&self.first_buffer(totals));
        file
    }

    fn write_buffers(
        &self,
        out: &mut dyn Write,
        records: impl FnOnce(&mut Writer) -> io::Result<()>,
    ) -> io::Result<Totals> {
        let mut writer = Writer {
            out,
            buffer_size: self.buffer_size as usize,
            buffers: vec![vec![0; BUFFER_HEADER_LEN]; self.processors.into()],
            record: Payload::default(),
            totals: Totals { buffers: 1, last_ticks: self.start_ticks },
        };
        records(&mut writer)?;
        (0..self.processors).try_for_each(|cpu| writer.flush(cpu))?;
        Ok(writer.totals)
    }

    fn first_buffer(&self, totals: Totals) -> Vec<u8> {
        let origin =
            EventContext { pointer_size: self.pointer_size, ..EventContext::new(self.start_ticks, 4, 8) };
        let header = Kernel { group: 0, opcode: 0, version: 2, payload: &self.log_file_header(totals) };
        let record = header.encode(origin, Payload::default()).align();
        let mut buffer = [&[0; BUFFER_HEADER_LEN], &record[..]].concat();
        seal(&mut buffer, self.buffer_size as usize, FIRST_BUFFER, 0, Totals::default());
        buffer
    }

    fn log_file_header(&self, totals: Totals) -> Payload {
        const WINDOWS_AND_FORMAT_VERSION: [u8; 4] = [10, 0, 1, 5];
        const WINDOWS_BUILD: u32 = 26_100;
        const TIMER_RESOLUTION: u32 = 156_250;
        const SEQUENTIAL: u32 = 1;
        const TIME_ZONE_LEN: usize = 176;
        let ticks_per_second = match self.clock_type {
            2 => FILETIME_PER_SECOND,
            3 => u64::from(self.cpu_mhz) * 1_000_000,
            _ => self.frequency,
        };
        let as_filetime = |ticks: u64| {
            (u128::from(ticks) * u128::from(FILETIME_PER_SECOND) / u128::from(ticks_per_second.max(1))) as u64
        };
        let end_time = self.start_time.saturating_add(as_filetime(totals.last_ticks - self.start_ticks));
        let boot_time = self.start_time.saturating_sub(as_filetime(self.start_ticks));
        let (max_file_size, start_buffers) = (0, 1);
        Payload::default()
            .u32(self.buffer_size)
            .bytes(&WINDOWS_AND_FORMAT_VERSION)
            .u32s(&[WINDOWS_BUILD, self.processors.into()])
            .u64(end_time)
            .u32s(&[TIMER_RESOLUTION, max_file_size, SEQUENTIAL, totals.buffers, start_buffers])
            .u32s(&[self.pointer_size.into(), self.lost_events, self.cpu_mhz])
            .zeros(2 * usize::from(self.pointer_size) + TIME_ZONE_LEN)
            .u64s(&[boot_time, self.frequency, self.start_time])
            .u32s(&[self.clock_type, self.lost_buffers])
            .wstr(self.logger)
            .wstr("")
    }
}

/// Takes the records of a session. Those of one processor should come in time order.
pub(crate) struct Writer<'a> {
    out: &'a mut dyn Write,
    buffer_size: usize,
    buffers: Vec<Vec<u8>>,
    /// Kept between records for its allocation.
    record: Payload,
    totals: Totals,
}

impl Writer<'_> {
    pub(crate) fn write(&mut self, origin: EventContext, record: &impl Record) -> io::Result<()> {
        self.record = record.encode(origin, std::mem::take(&mut self.record).clear()).align();
        let len = self.record.len();
        if len > usize::from(u16::MAX) || BUFFER_HEADER_LEN + len > self.buffer_size {
            return Err(io::Error::other(format!("a record of {len} bytes does not fit a buffer")));
        }
        if self.buffers[usize::from(origin.cpu)].len() + len > self.buffer_size {
            self.flush(origin.cpu)?;
        }
        self.buffers[usize::from(origin.cpu)].extend_from_slice(&self.record);
        self.totals.last_ticks = self.totals.last_ticks.max(origin.ticks);
        Ok(())
    }

    /// Writes a processor's buffer now, unless it is empty.
    pub(crate) fn flush(&mut self, cpu: u16) -> io::Result<()> {
        let buffer = &mut self.buffers[usize::from(cpu)];
        if buffer.len() > BUFFER_HEADER_LEN {
            seal(buffer, self.buffer_size, ORDINARY_BUFFER, cpu, self.totals);
            self.out.write_all(buffer)?;
            buffer.truncate(BUFFER_HEADER_LEN);
            self.totals.buffers += 1;
        }
        Ok(())
    }
}

/// Fills in a buffer's header and pads it to `size`.
fn seal(buffer: &mut Vec<u8>, size: usize, kind: u16, cpu: u16, so_far: Totals) {
    const LOGGER_ID: u16 = 1;
    let filled = buffer.len() as u32;
    let header = Payload::default()
        .u32s(&[size as u32, filled, filled, 0])
        .u64s(&[so_far.last_ticks, so_far.buffers.into(), 0])
        .u16(cpu)
        .u16(LOGGER_ID)
        .u32s(&[0, filled])
        .u16(FLUSHED_WITH_WIDE_PROCESSOR)
        .u16(kind);
    buffer[..header.len()].copy_from_slice(&header);
    buffer.resize(size, 0xff);
}
