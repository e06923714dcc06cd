"""`--stream-report` and `--trace`: what the streams and kernels of a run did."""

import ctypes
import dataclasses
import json
from typing import Any

from hclopt.driver.run.timeline import Timeline
from hclopt.embedded.language.words import WORD, byte_size
from hclopt.embedded.streams.records import UNLIMITED, Array, Event, RunningKernel, Stream, Watch
from hclopt.runtime.notices import address_of, record_at, text_at
from hclopt.support.printer import Printer

_CALLBACK = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)


@dataclasses.dataclass
class Traffic:
    """What went through one stream, over every time that it was created."""

    stream: str
    depth: int | None
    put: int = 0
    got: int = 0
    peak: int = 0
    full_waits: int = 0
    empty_waits: int = 0


class StreamWatch:
    def __init__(self, is_tracing: bool = False) -> None:
        self._callback = _CALLBACK(self._hear)
        self._traffic: dict[tuple[int, int, int], tuple[int, Traffic]] = {}
        self.timeline = Timeline() if is_tracing else None
        self.depths: dict[int, int] = {}
        """The greatest that each family has had."""

    def attach(self, address: int) -> None:
        self._watch = record_at(address, Watch)
        self._watch.on_event, self._watch.is_tracing = address_of(self._callback), self.timeline is not None

    def _hear(self, event: int, kernel: int, subject: int, site: int) -> None:
        if event == Event.FREED:
            self._add(subject)
        elif self.timeline:
            actor = record_at(kernel, RunningKernel) if kernel else None
            if event in (Event.STARTED, Event.ENDED, Event.FOLLOWS):
                self.timeline.kernel_event(Event(event), actor, record_at(subject, RunningKernel) if subject else None)
            else:
                stream = record_at(subject, Stream)
                array = record_at(stream.array, Array)
                index = (subject - stream.array - byte_size(Array)) // byte_size(Stream)
                key = (array.serial, index)
                self.timeline.stream_event(Event(event), actor, key, lambda: _name(array, index), array.depth, site)
            self._watch.is_tracing = not self.timeline.is_full

    def _add(self, address: int) -> None:
        array = record_at(address, Array)
        self.depths[array.family] = max(self.depths.get(array.family, 0), array.depth)
        for index in range(array.count):
            stream = record_at(address + byte_size(Array) + index * byte_size(Stream), Stream)
            if (key := (array.name, array.site, index)) not in self._traffic:
                depth = None if array.depth == UNLIMITED else array.depth
                self._traffic[key] = array.serial, Traffic(_name(array, index), depth)
            _, traffic = self._traffic[key]
            traffic.put += stream.puts
            traffic.got += stream.gets
            traffic.peak = max(traffic.peak, stream.peak)
            traffic.full_waits += stream.full_waits
            traffic.empty_waits += stream.empty_waits

    def show(self, printer: Printer) -> None:
        streams = [traffic for _, traffic in sorted(self._traffic.values(), key=lambda each: each[0])]
        if printer.form == "json":
            printer.draw([(json.dumps({"streams": list(map(dataclasses.asdict, streams))}) + "\n", "")])
            return

        from hclopt.driver.run import tables

        name, *counts = (field.name.replace("_", " ") for field in dataclasses.fields(Traffic))
        rows = [list(map(_cell, dataclasses.astuple(traffic))) for traffic in streams]
        tables.show(printer, [tables.words(name), *map(tables.numbers, counts)], rows)


def _cell(value: object) -> str:
    return "none" if value is None else "".join(char if char.isprintable() else "?" for char in str(value))


def _name(array: Any, index: int) -> str:
    subscripts = ""
    for dimension in reversed(range(array.rank)):
        index, last = divmod(index, ctypes.c_int64.from_address(array.extents + WORD * dimension).value)
        subscripts = f"[{last}]{subscripts}"
    return text_at(array.name) + subscripts
