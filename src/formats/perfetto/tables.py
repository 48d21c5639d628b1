#!/usr/bin/env python3
"""Write the names of Perfetto's packet kinds, typed arguments, ftrace events, counters and units as a table.

    pip install perfetto protobuf
    src/formats/perfetto/tables.py > src/formats/perfetto/tables.txt

The syntax is described in tables.rs.
"""

from __future__ import annotations

from importlib.metadata import version

from google.protobuf.descriptor import Descriptor, EnumDescriptor, FieldDescriptor
from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos

SIGNED = (FieldDescriptor.TYPE_INT32, FieldDescriptor.TYPE_INT64, FieldDescriptor.TYPE_ENUM)


def members(message: Descriptor) -> list[str]:
    words, expected = [], 1
    for field in sorted(message.fields, key=lambda field: field.number):
        number = "" if field.number == expected else f"{field.number}="
        suffix = ":i" if field.type in SIGNED else ":b" if field.type == field.TYPE_BOOL else ""
        words.append(f"{number}{field.name}{suffix}")
        expected = field.number + 1
    return words


def section(title: str, message: Descriptor, with_members: bool) -> None:
    print(f"\n[{title}]")
    for field in sorted(message.fields, key=lambda field: field.number):
        if field.message_type:
            print(field.number, field.name, *(members(field.message_type) if with_members else []))


def labels(title: str, enum: EnumDescriptor, prefix: str = "") -> None:
    print(f"\n[{title}]")
    for value in sorted(enum.values, key=lambda value: value.number)[1:]:
        print(value.number, value.name.removeprefix(prefix).lower())


def main() -> None:
    print(f"# Written by tables.py from the protos of perfetto {version('perfetto')} (Apache-2.0).")
    section("packets", protos.TracePacket.DESCRIPTOR, with_members=False)
    section("arguments", protos.TrackEvent.DESCRIPTOR, with_members=True)
    section("ftrace", protos.FtraceEvent.DESCRIPTOR, with_members=True)
    labels("vmstat", protos.VmstatCounters.DESCRIPTOR, "VMSTAT_")
    labels("gpu units", protos.GpuCounterDescriptor.MeasureUnit.DESCRIPTOR)


if __name__ == "__main__":
    main()
