"""The test bench of a project: some inputs, each with what hclopt's own run gives."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hclopt.runtime import elements
from hclopt.runtime.options import Invocation
from hclopt.runtime.results import Outcome
from hclopt.runtime.slots import Entry
from hclopt.targets.hls import helpers
from hclopt.targets.hls.buffers import Array
from hclopt.targets.hls.cpp_types import DOUBLE, LONG, Block, Real, Stream, Type
from hclopt.targets.hls.functions import Function, Port
from hclopt.targets.hls.literals import braces, literal
from hclopt.targets.hls.stream_ports import StreamPort

_COMPARISON = """template <class T> bool agree(T got, T wanted) { return got == wanted; }
inline bool agree(double got, double wanted) {
  bool is_near = std::isfinite(wanted) && std::fabs(got - wanted) <= ATOL + RTOL * std::fabs(wanted);
  return is_near || got == wanted || (got != got && wanted != wanted);
}

template <class T, class Compared>
int differences(int input, const char *name, const T *got, const T *wanted, long count) {
  int total = 0;
  for (long i = 0; i < count; i++) {
    if (!agree((Compared)got[i], (Compared)wanted[i]) && total++ < 10)
      std::printf("input %d, %s, element %ld: %.17g instead of %.17g\\n",
                  input, name, i, (double)got[i], (double)wanted[i]);
  }
  return total;
}
"""
_STREAMS = """
// Each stream of an array has a row of `length` items.
template <class T>
void feed(hls::stream<T> *streams, long rows, const void *items, long length, const int64_t *counts) {
  for (long row = 0; row < rows; row++)
    for (long i = 0; i < counts[row]; i++) streams[row].write(((const T *)items)[row * length + i]);
}

template <class T> void collect(hls::stream<T> *streams, long rows, void *items, long length, int64_t *counts) {
  for (long row = 0; row < rows; row++) {
    for (counts[row] = 0; !streams[row].empty(); counts[row]++) {
      T item = streams[row].read();
      if (counts[row] < length) ((T *)items)[row * length + counts[row]] = item;
    }
  }
}
"""


class Run(NamedTuple):
    given: Sequence[elements.Array]
    outcome: Outcome


class Bench:
    """Each array has one more dimension than its port, for the inputs."""

    def __init__(self, top: Function, entry: Entry, runs: Sequence[Run], streams: Mapping[int, StreamPort]) -> None:
        self._top, self._runs, self._streams = top, runs, {f"arg{n}": port for n, port in streams.items()}
        slots = {f"arg{n}": slot for n, slot in enumerate(entry.arguments)}
        slots |= {f"result{n}": slot for n, slot in enumerate(entry.results)}
        self._elements = {name: slot.element for name, slot in slots.items()}
        outputs = [name for name, port in self._streams.items() if port.is_output]
        self._counted_by = {name: f"result{n}" for n, name in enumerate(outputs, len(entry.results) - len(outputs))}
        self._data: list[str] = []
        self._before: list[str] = []
        self._after: list[str] = []

    def text(self, call: Invocation) -> str:
        words = list(map(self._serve, self._top.ports))
        rtol, atol = (default if value is None else value for value, default in ((call.rtol, 1e-5), (call.atol, 1e-8)))
        tools = _COMPARISON.replace("RTOL", literal(rtol, DOUBLE)).replace("ATOL", literal(atol, DOUBLE))
        each_input = [*self._before, f"::{self._top.name}({', '.join(words)});", *self._after]
        lines = [
            "namespace hclopt_bench {",
            *self._data,
            "",
            tools + (_STREAMS if self._streams else ""),
            "int run(int input) {",
            *(f"  {line}" for line in ("int count = 0;", *each_input, "return count;")),
            "}\n}\n",
            "int main() {",
            "  int count = 0;",
            f"  for (int input = 0; input < {len(self._runs)}; input++) count += hclopt_bench::run(input);",
            '  std::printf("%d values differ from those of hclopt --run\\n", count);',
            "  return count != 0;",
            "}\n",
        ]
        code = "\n".join(lines)
        return f'#include "kernel.h"\n#include <cstdio>\n{helpers.preamble(code, self._top.signature)}{code}'

    def _serve(self, port: Port) -> str:
        """Returns what the top function is given."""
        name, element = port.source, port.array.element
        if isinstance(element, Stream):
            element = element.item.element if isinstance(element.item, Block) else element.item
        after = self._outcomes(name)
        shape = after.shape[1:] if name in self._streams else port.array.shape
        array = Array(name, element, (len(self._runs), *shape))
        before = np.stack([run.given[int(name[3:])] for run in self._runs]) if name.startswith("arg") else None
        self._define(array, name, before)
        word = self._serve_stream(port, array) if name in self._streams else f"{name}[input]"
        if not port.is_by_value and (name not in self._streams or name in self._counted_by):
            self._expect(array, name, port.array.name.lstrip("*"))
        return f"&{word}" if port.array.is_pointer else word

    def _serve_stream(self, port: Port, items: Array) -> str:
        name, stream = port.source, self._streams[port.source]
        rows, length = len(stream.counts), items.shape[1 + len(stream.shape)]
        counts, own = Array(f"{name}_counts", LONG, (len(self._runs), rows)), f"{name}_stream"
        words = f"({port.array.element} *)&{own}, {rows}, {name}[input], {length}, {counts.name}[input]"
        self._before.append(f"{port.array._replace(name=own).declaration()};")
        if stream.is_output:
            self._define(counts, "", None)
            self._after.append(f"collect({words});")
            self._expect(counts, self._counted_by[name], f"the length of {port.array.name}")
        else:
            numbers = (stream.counts if stream.is_exact else [length] * rows) * len(self._runs)
            self._data.append(f"{counts.declaration()} = {braces(list(map(str, numbers)), counts)};")
            self._before.append(f"feed({words});")
        return own

    def _outcomes(self, source: str) -> elements.Array:
        return np.stack([run.outcome.named()[source] for run in self._runs])

    def _expect(self, array: Array, source: str, title: str) -> None:
        self._define(array._replace(name=f"expected_{array.name}"), source, self._outcomes(source))
        type_ = array.element
        pointers = ", ".join(f"({type_} *)&{prefix}{array.name}[input]" for prefix in ("", "expected_"))
        compared = f"{type_}, {'double' if isinstance(type_, Real) else type_}"
        self._after.append(
            f'count += differences<{compared}>(input, "{title}", {pointers}, {math.prod(array.shape[1:])});'
        )

    def _define(self, array: Array, source: str, values: elements.Array | None) -> None:
        initial = (
            "" if values is None else f" = {braces(_literals(values, self._elements[source], array.element), array)}"
        )
        self._data.append(f"{array.declaration()}{initial};")


def _literals(values: elements.Array, element: elements.Element, type_: Type) -> list[str]:
    data = element.encode(values)
    if isinstance(element, elements.Real):
        return [literal(number, type_) for number in element.decode(data).astype(np.float64).ravel().tolist()]
    size = element.size
    return [literal(int.from_bytes(data[n : n + size], "little"), type_) for n in range(0, len(data), size)]
