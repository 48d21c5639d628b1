"""Repeats a 64-bit little-endian LTTng trace.

Event headers hold only the low 27 or 32 bits of the clock, so a copy that is a multiple of 2**32
cycles later needs only its 64-bit times changed: those of packet contexts and extended headers.
"""

import shutil
import struct
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from scale import main

MAGIC = struct.pack("<I", 0xC1FC1FC1)
STREAM = struct.Struct("<IQ")  # class and instance
STREAM_AT = 20
CONTEXT = struct.Struct("<5Q")  # begin, end, content bits, packet bits, sequence number
CONTEXT_AT = 32
TIME = struct.Struct("<Q")
WRAP = 1 << 32


def packets(data: bytes) -> Iterator[bytes]:
    offset = 0
    while data.startswith(MAGIC, offset):
        size = CONTEXT.unpack_from(data, offset + CONTEXT_AT)[3] // 8
        yield data[offset : offset + size]
        offset += size


def times(packet: bytes) -> tuple[int, int]:
    begin, end, *_ = CONTEXT.unpack_from(packet, CONTEXT_AT)
    return begin, end


def full_times(packet: bytes) -> list[int]:
    """The offsets of all 64-bit values that lie in the packet's time range."""
    begin, end = times(packet)
    return [at for at in range(CONTEXT_AT, len(packet) - 7) if begin <= TIME.unpack_from(packet, at)[0] <= end]


def repeat(source: Path, copies: int, target: Path) -> None:
    streams: dict[tuple[int, int], list[bytes]] = defaultdict(list)
    for file in sorted(source.iterdir()):
        for packet in packets(file.read_bytes()) if file.is_file() else ():
            streams[STREAM.unpack_from(packet, STREAM_AT)].append(packet)
    edges = [time for stream in streams.values() for packet in stream for time in times(packet)]
    period = ((max(edges) - min(edges)) // WRAP + 1) * WRAP
    target.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source / "metadata", target / "metadata")
    for (stream_class, instance), stream in streams.items():
        originals = [(packet, full_times(packet)) for packet in sorted(stream, key=times)]
        with (target / f"channel{stream_class}_{instance}").open("wb") as out:
            for number in range(copies * len(originals)):
                copy, index = divmod(number, len(originals))
                packet, places = originals[index]
                moved = bytearray(packet)
                for at in places:
                    TIME.pack_into(moved, at, TIME.unpack_from(packet, at)[0] + copy * period)
                CONTEXT.pack_into(moved, CONTEXT_AT, *CONTEXT.unpack_from(moved, CONTEXT_AT)[:4], number)
                out.write(moved)


if __name__ == "__main__":
    main(repeat)
