"""Repeats a Perfetto trace of track events.

Each copy gets packet sequences of its own, so its interned data and private clocks stay valid, and
only the times of the global clocks have to move.
"""

from collections.abc import Iterator
from pathlib import Path

from scale import main

Field = tuple[int, int | bytes]

PERIOD_NS = 60 * 10**9
SEQUENCES_A_COPY = 1_000
PRIVATE_CLOCKS = range(64, 128)
VARINT, LENGTH = 0, 2
FIXED_LEN = {1: 8, 5: 4}
# Tags, which are a field's number and its wire type.
PACKET, SNAPSHOT, DEFAULTS, CLOCK = (number << 3 | LENGTH for number in (1, 6, 59, 1))
TIMESTAMP, SEQUENCE, TIMESTAMP_CLOCK, CLOCK_ID, CLOCK_TIME = (n << 3 for n in (8, 10, 58, 1, 2))


def varint(value: int) -> bytes:
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes([*out, value])


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while data[at] > 0x7F:
        value, shift, at = value | (data[at] & 0x7F) << shift, shift + 7, at + 1
    return value | data[at] << shift, at + 1


def decode(data: int | bytes) -> Iterator[Field]:
    assert isinstance(data, bytes)
    at = 0
    while at < len(data):
        tag, at = read_varint(data, at)
        number, at = (FIXED_LEN[tag & 7], at) if tag & 7 in FIXED_LEN else read_varint(data, at)
        if tag & 7 == VARINT:
            yield tag, number
        else:
            yield tag, data[at : at + number]
            at += number


def encode(tag: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(tag) + varint(value)
    return varint(tag) + (varint(len(value)) if tag & 7 == LENGTH else b"") + value


def added(fields: list[Field], amounts: dict[int, int]) -> bytes:
    return b"".join(
        encode(tag, value + amounts.get(tag, 0) if isinstance(value, int) else value) for tag, value in fields
    )


def later_snapshot(snapshot: int | bytes, shift: int) -> bytes:
    def later(clock: list[Field]) -> bytes:
        return added(clock, {} if dict(clock)[CLOCK_ID] in PRIVATE_CLOCKS else {CLOCK_TIME: shift})

    parts = decode(snapshot)
    return b"".join(encode(tag, later([*decode(it)]) if tag == CLOCK else it) for tag, it in parts)


def later_packets(packets: list[list[Field]], copy: int) -> Iterator[bytes]:
    shift = copy * PERIOD_NS
    default_clocks: dict[object, object] = {}
    for fields in packets:
        packet = dict(fields)
        sequence = packet.get(SEQUENCE)
        if DEFAULTS in packet:
            default_clocks[sequence] = dict(decode(packet[DEFAULTS])).get(TIMESTAMP_CLOCK)
        is_private = packet.get(TIMESTAMP_CLOCK, default_clocks.get(sequence)) in PRIVATE_CLOCKS
        amounts = {SEQUENCE: copy * SEQUENCES_A_COPY, TIMESTAMP: 0 if is_private else shift}
        moved = [(tag, later_snapshot(it, shift) if tag == SNAPSHOT else it) for tag, it in fields]
        yield encode(PACKET, added(moved, amounts))


def repeat(source: Path, copies: int, out: Path) -> None:
    packets = [list(decode(packet)) for _, packet in decode(source.read_bytes())]
    with out.open("wb") as file:
        for copy in range(copies):
            file.writelines(later_packets(packets, copy))


if __name__ == "__main__":
    main(repeat)
