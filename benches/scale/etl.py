"""Repeats a 64-bit ETL file. Compressed buffers are written plain, as Windows first records them."""

import struct
from collections.abc import Iterator
from pathlib import Path

from dissect.util.compression.lzxpress import decompress

from scale import main

U16, U32, TICKS = struct.Struct("<H"), struct.Struct("<I"), struct.Struct("<q")
# Offsets in a buffer, and in the log file header that starts the first one.
FLUSHED, FILLED, FLAGS, RECORDS = 16, 48, 52, 72
BUFFER_SIZE, BUFFERS_WRITTEN = RECORDS + 32, RECORDS + 68
COMPRESSED = 0x40
TRACE_MARK = 0xC0
# By header type. Kernel records have their size in another place than the rest.
KERNEL_HEADER_LEN = {1: 32, 2: 32, 3: 24, 4: 24, 16: 16, 17: 16}
STACK_WALK_GROUP = 0x18


def plain_buffers(data: bytes) -> Iterator[bytearray]:
    (size,) = U32.unpack_from(data, BUFFER_SIZE)
    at = 0
    while at < len(data):
        (stored,) = U32.unpack_from(data, at)
        buffer = bytearray(data[at : at + stored])
        if buffer[FLAGS] & COMPRESSED:
            buffer[FLAGS] ^= COMPRESSED
            buffer[RECORDS:] = decompress(bytes(buffer[RECORDS:]))
        U32.pack_into(buffer, 0, size)
        yield buffer.ljust(size, b"\xff")
        at += stored


def time_offsets(buffer: bytearray) -> Iterator[tuple[int, bool]]:
    """Where each time is, and whether it is a record's own."""
    at, (filled,) = RECORDS, U32.unpack_from(buffer, FILLED)
    while at < filled and buffer[at + 3] == TRACE_MARK:
        kernel_len = KERNEL_HEADER_LEN.get(buffer[at + 2])
        yield at + (8 if kernel_len == 16 else 16), True
        # A stack names its event by that event's time.
        if kernel_len and buffer[at + 7] == STACK_WALK_GROUP and buffer[at + 6] in (32, 37, 38):
            yield at + kernel_len, False
        (size,) = U16.unpack_from(buffer, at + 4 if kernel_len else at)
        at += (size + 7) & ~7


def repeat(source: Path, copies: int, out: Path) -> None:
    first, *buffers = plain_buffers(source.read_bytes())
    places = [(buffer, *place) for buffer in buffers for place in time_offsets(buffer)]
    times = [TICKS.unpack_from(buffer, at)[0] for buffer, at, is_own in places if is_own]
    period = max(times) - min(times) + 1
    places += [(buffer, FLUSHED, False) for buffer in buffers if any(buffer[FLUSHED : FLUSHED + 8])]
    U32.pack_into(first, BUFFERS_WRITTEN, 1 + copies * len(buffers))
    with out.open("wb") as file:
        file.write(first)
        for _ in range(copies):
            file.writelines(buffers)
            for buffer, at, _is_own in places:
                TICKS.pack_into(buffer, at, TICKS.unpack_from(buffer, at)[0] + period)


if __name__ == "__main__":
    main(repeat)
