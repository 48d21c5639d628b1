"""CTF 1.8 from Babeltrace 2's writer (`sink.ctf.fs`), read back by its reader. Needs Python's `bt2` module.

The events are made up here; the metadata, the packets and the packing of bits are Babeltrace's.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bt2
from recording import Check, Recording, Workspace

CPUS, PACKETS, REQUESTS = 2, 3, 4
# Not 1 GHz, which would hide a missing conversion of cycles to nanoseconds.
FREQUENCY = 32_000_000


def structure(trace_class: Any, **members: Any) -> Any:
    fields = trace_class.create_structure_field_class()
    for name, member in members.items():
        fields.append_member(name, member)
    return fields


class Messages(bt2._UserMessageIterator):
    def __init__(self, _config: object, port: Any) -> None:
        self.messages = self.stream(*port.user_data)

    def __next__(self) -> object:
        return next(self.messages)

    def stream(self, stream: Any, cpu: int) -> Iterator[object]:
        entry, exit_, sample = stream.cls.values()
        cycles = 1000 + 28 * cpu
        yield self._create_stream_beginning_message(stream)
        for number in range(PACKETS):
            packet = stream.create_packet()
            packet.context_field["cpu_id"] = cpu
            yield self._create_packet_beginning_message(packet, cycles)
            for n in range(number * REQUESTS, (number + 1) * REQUESTS):
                events = [
                    (entry, {"path": f"/größe/{n}", "flags": n % 8, "offset": 500 - 97 * n, "id": 2**64 - 1 - n}),
                    (sample, {"load": n / 8, "point": {"x": -n, "y": n * n}, "sizes": list(range(n % 4))}),
                    (exit_, {"status": -n, "digest": [n, 255 - n, 7]}),
                ]
                for event_class, payload in events:
                    cycles += 4 * (100 + 13 * n + cpu)
                    message = self._create_event_message(event_class, packet, cycles)
                    context = {"vpid": 40 + cpu, "vtid": 50 + cpu, "procname": f"server{cpu}"}
                    for fields, values in [
                        (message.event.common_context_field, context),
                        (message.event.payload_field, payload),
                    ]:
                        for name, value in values.items():
                            fields[name] = value
                    yield message
            yield self._create_packet_end_message(packet, cycles)
        yield self._create_stream_end_message(stream)


class Source(bt2._UserSourceComponent, message_iterator_class=Messages):
    def __init__(self, _config: object, _params: object, _object: object) -> None:
        types = self._create_trace_class()
        signed, unsigned = types.create_signed_integer_field_class, types.create_unsigned_integer_field_class
        text = types.create_string_field_class
        stream_class = types.create_stream_class(
            default_clock_class=self._create_clock_class(frequency=FREQUENCY, offset=bt2.ClockClassOffset(1735689600)),
            supports_packets=True,
            packets_have_beginning_default_clock_snapshot=True,
            packets_have_end_default_clock_snapshot=True,
            packet_context_field_class=structure(types, cpu_id=unsigned(32)),
            event_common_context_field_class=structure(types, vpid=signed(32), vtid=signed(32), procname=text()),
        )
        payloads = {
            "app:request_entry": structure(types, path=text(), flags=unsigned(3), offset=signed(13), id=unsigned(64)),
            "app:request_exit": structure(
                types, status=signed(5), digest=types.create_static_array_field_class(unsigned(16), 3)
            ),
            "app:sample": structure(
                types,
                load=types.create_double_precision_real_field_class(),
                point=structure(types, x=signed(7), y=unsigned(27)),
                sizes=types.create_dynamic_array_field_class(unsigned(32)),
            ),
        }
        for name, payload in payloads.items():
            stream_class.create_event_class(name=name, payload_field_class=payload)
        trace = types()
        for cpu in range(CPUS):
            self._add_output_port(f"cpu{cpu}", (trace.create_stream(stream_class, name=f"cpu{cpu}"), cpu))


def plain(field: Any) -> object:
    if isinstance(field, bt2._StructureFieldConst):
        return {name: plain(member) for name, member in field.items()}
    if isinstance(field, bt2._ArrayFieldConst):
        return [plain(item) for item in field]
    if isinstance(field, bt2._IntegerFieldConst):
        return int(field)
    return float(field) if isinstance(field, bt2._RealFieldConst) else str(field)


def record(workspace: Workspace) -> Iterator[Recording]:
    trace, graph = workspace.folder / "babeltrace-ctf", bt2.Graph()
    source = graph.add_component(Source, "source")
    muxer = graph.add_component(bt2.find_plugin("utils").filter_component_classes["muxer"], "muxer")
    writer = bt2.find_plugin("ctf").sink_component_classes["fs"]
    sink = graph.add_component(writer, "sink", {"path": str(trace), "assume-single-trace": True, "quiet": True})
    for cpu in range(CPUS):
        graph.connect_ports(source.output_ports[f"cpu{cpu}"], muxer.input_ports[f"in{cpu}"])
    graph.connect_ports(muxer.output_ports["out"], sink.input_ports["in"])
    graph.run()
    # The writer finishes the metadata when it is destroyed.
    del graph, source, muxer, sink

    messages = [it for it in bt2.TraceCollectionMessageIterator(str(trace)) if isinstance(it, bt2._EventMessageConst)]
    times = [message.default_clock_snapshot.ns_from_origin for message in messages]
    rows = []
    for time, message in zip(times, messages, strict=True):
        event = message.event
        context = [plain(event[name]) for name in ("vpid", "vtid", "procname", "cpu_id")]
        rows.append([time - times[0], event.name.split(":")[0], event.name, *context, plain(event.payload_field)])
    checks = [
        Check("info --verify", ["format", "events", "span_ns", "warnings"], [["ctf", len(rows), rows[-1][0], []]]),
        Check("events", ["time_ns", "provider", "event", "pid", "tid", "process", "cpu", "fields"], rows),
    ]
    version = f"Babeltrace {bt2.__version__}"
    yield Recording(trace, f"{version}, sink.ctf.fs", f"{version}, source.ctf.fs", checks)
