"""`--hls-project`: the kernel with its interface, a test bench, and scripts for Vitis and for g++."""

import importlib.util
import math
import os
import shlex
from collections.abc import Iterator, Sequence

import numpy as np

from hclopt.hcl import partitions
from hclopt.runtime import elements
from hclopt.runtime.options import Invocation
from hclopt.runtime.results import Outcome
from hclopt.runtime.slots import Entry, Slot
from hclopt.targets import EmitOptions
from hclopt.targets.hls import helpers
from hclopt.targets.hls.buffers import Array
from hclopt.targets.hls.cpp_types import Real
from hclopt.targets.hls.functions import Function, Port
from hclopt.targets.hls.literals import braces, literal

_PART, _CLOCK_NS = "xcu280-fsvh2892-2L-e", 3.33

_COMPARISON = """template <class T> bool agree(T got, T wanted) { return got == wanted; }
inline bool agree(double got, double wanted) {
  bool is_near = std::isfinite(wanted) && std::fabs(got - wanted) <= ATOL + RTOL * std::fabs(wanted);
  return is_near || got == wanted || (got != got && wanted != wanted);
}

template <class T, class Compared> int differences(const char *name, const T *got, const T *wanted, long count) {
  int wrong = 0;
  for (long i = 0; i < count; i++) {
    if (!agree((Compared)got[i], (Compared)wanted[i]) && wrong++ < 10)
      std::printf("%s, element %ld: %.17g instead of %.17g\\n", name, i, (double)got[i], (double)wanted[i]);
  }
  return wrong;
}
"""
_MAKEFILE = """# C simulation. AP_TYPES is the folder of ap_int.h: Vitis has one, and so has the hls4ml package.
AP_TYPES ?= HEADERS
CXXFLAGS ?= -O1
NEEDED = -std=c++17 -w -ffp-contract=off -Dhalf=_Float16 -I $(AP_TYPES)
# In this mode make runs the lines that start with +, and passes on a status of 1 instead of making it 2.
MAKEFLAGS += --question

.PHONY: simulate
simulate:
\t+$(CXX) $(CXXFLAGS) $(NEEDED) kernel.cpp bench.cpp -o simulation || exit 2
\t+./simulation
"""


def interface(ports: Sequence[Port]) -> Iterator[str]:
    bundles = 0
    for port in ports:
        name = port.array.name.lstrip("*")
        if partitions.is_partitioned(port.type):
            yield f"interface ap_memory port={name}"
        elif port.array.shape:
            yield f"interface m_axi port={name} offset=slave bundle=gmem{bundles} depth={math.prod(port.array.shape)}"
            bundles += 1
        else:
            yield f"interface s_axilite port={name}"
    yield "interface s_axilite port=return"


def header(top: Function) -> str:
    return f"#pragma once\n{helpers.preamble(top.signature)}{top.signature};\n"


def script(top: Function, options: EmitOptions) -> str:
    part = "".join(char if char.isalnum() or char in "-_" else f"\\u{ord(char):04x}" for char in options.part or _PART)
    return f"""# Run with: vitis_hls -f run.tcl
open_project -reset project
set_top {top.name}
add_files kernel.cpp -cflags "-std=c++17 -ffp-contract=off"
add_files -tb bench.cpp -cflags "-std=c++17"
open_solution -reset solution -flow_target vivado
set_part {part}
create_clock -period {options.clock or _CLOCK_NS}
csim_design
csynth_design
exit
"""


def makefile() -> str:
    package = importlib.util.find_spec("hls4ml")
    folder = package and package.origin and os.path.join(os.path.dirname(package.origin), "templates/vivado/ap_types")
    escaped = shlex.quote(folder).replace("$", "$$").replace("#", "\\#") if folder else '"$(XILINX_HLS)/include"'
    return _MAKEFILE.replace("HEADERS", escaped)


def bench(top: Function, entry: Entry, given: Sequence[elements.Array], outcome: Outcome, call: Invocation) -> str:
    slots = {f"arg{n}": slot for n, slot in enumerate(entry.arguments)}
    slots |= {f"result{n}": slot for n, slot in enumerate(entry.results)}
    before, after = {f"arg{n}": values for n, values in enumerate(given)}, outcome.named()
    data, checks, words = [], [], []
    for port in top.ports:
        name, slot, array = port.source, slots[port.source], port.array
        data.append(_definition(array._replace(name=name), slot, before.get(name)))
        words.append(f"&hclopt_bench::{name}" if array.is_pointer else f"hclopt_bench::{name}")
        if not port.is_by_value:
            data.append(_definition(array._replace(name=f"expected_{name}"), slot, after[name]))
            type_ = array.element
            pointers = ", ".join(f"({type_} *)&hclopt_bench::{prefix}{name}" for prefix in ("", "expected_"))
            compared = f"{type_}, {'double' if isinstance(type_, Real) else type_}"
            given_words = f'"{array.name.lstrip("*")}", {pointers}, {math.prod(array.shape)}'
            checks.append(f"  count += hclopt_bench::differences<{compared}>({given_words});")
    rtol, atol = (default if value is None else value for value, default in ((call.rtol, 1e-5), (call.atol, 1e-8)))
    comparison = _COMPARISON.replace("RTOL", literal(rtol, Real("f64"))).replace("ATOL", literal(atol, Real("f64")))
    lines = [
        "namespace hclopt_bench {",
        *data,
        "",
        comparison + "}",
        "",
        "int main() {",
        f"  ::{top.name}({', '.join(words)});",
    ]
    lines += ["  int count = 0;", *checks, '  std::printf("%d values differ from those of hclopt --run\\n", count);']
    code = "\n".join([*lines, "  return count != 0;", "}\n"])
    return f'#include "kernel.h"\n#include <cstdio>\n{helpers.preamble(code)}{code}'


def _definition(array: Array, slot: Slot, values: elements.Array | None) -> str:
    if values is None:
        return f"{array.declaration()};"
    element = slot.element
    if isinstance(element, elements.Real):
        numbers = element.decode(element.encode(values)).astype(np.float64).ravel().tolist()
    else:
        data, size = element.encode(values), element.size
        numbers = [int.from_bytes(data[n : n + size], "little") for n in range(0, len(data), size)]
    return f"{array.declaration()} = {braces([literal(n, array.element) for n in numbers], array)};"
