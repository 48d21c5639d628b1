//! The writer's framing, checked at the format's own offsets and without the reader.

use super::testing::xpress;
use super::*;

fn small() -> Session {
    Session { buffer_size: 512, ..Session::default() }
}

fn number(bytes: &[u8], at: usize) -> u32 {
    u32::from_le_bytes(bytes[at..][..4].try_into().unwrap())
}

/// Ten records of 136 bytes, three to a buffer, on two processors in turn.
fn ten_records(writer: &mut Writer) -> io::Result<()> {
    (0..10).try_for_each(|index| {
        let origin = EventContext { cpu: index % 2 * 3, ..EventContext::new(index.into(), 1, 2) };
        writer.write(origin, &Event { payload: &[7; 50], ..Event::default() })
    })
}

#[test]
fn each_processor_fills_its_own_buffers_and_the_header_counts_them() {
    let file = small().to_bytes(ten_records);
    let buffers = file.chunks(512).skip(1).map(|buffer| (buffer[40], number(buffer, 48)));
    assert_eq!(buffers.collect::<Vec<_>>(), [(0, 480), (3, 480), (0, 344), (3, 344)]);
    assert_eq!(number(&file, 72 + 32 + 36), 5);
}

#[test]
fn a_stream_gets_the_same_bytes_as_memory() {
    let mut streamed = Vec::new();
    small().write(&mut streamed, ten_records).unwrap();
    assert_eq!(streamed, small().to_bytes(ten_records));
}

#[test]
fn the_log_file_header_follows_the_pointer_size() {
    for (pointer_size, kind, clock_at) in [(4, 1, 264), (8, 2, 272)] {
        let file = Session { pointer_size, clock_type: 3, lost_events: 41, ..small() }.to_bytes(|_| Ok(()));
        let header = &file[72 + 32..];
        assert_eq!((file[74], number(header, 48), number(header, clock_at)), (kind, 41, 3));
    }
}

#[test]
fn a_record_larger_than_a_buffer_is_refused() {
    let event = Event { payload: &[0; 400], ..Event::default() };
    let error = small().write(&mut io::sink(), |writer| writer.write(EventContext::new(0, 1, 2), &event));
    assert_eq!(error.unwrap_err().to_string(), "a record of 480 bytes does not fit a buffer");
}

#[test]
fn xpress_writes_a_repeat_as_one_long_copy() {
    let packed = xpress(&b"abc".repeat(100));
    assert_eq!(packed, b"\0\0\0\x18abc\x17\0\x0f\xff\x26\x01");
}
