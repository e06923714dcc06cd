"""The files of `--hls-project` that tell Vitis and g++ what to do."""

import importlib.util
import os
import shlex

from hclopt.targets import EmitOptions
from hclopt.targets.hls import helpers
from hclopt.targets.hls.functions import Function

_PART = "xcu280-fsvh2892-2L-e"
_KERNEL_FLAGS, _BENCH_FLAGS = "-std=c++17 -ffp-contract=off", "-std=c++17"

_MAKEFILE = """# `make` simulates with g++. The other targets need Vitis 2023.2 or later.
# AP_TYPES is the folder of ap_int.h: Vitis has one, and so has the hls4ml package.
AP_TYPES ?= HEADERS
CXXFLAGS ?= -O1
NEEDED = -std=c++17 -w -ffp-contract=off -pthread -I $(AP_TYPES)
VITIS = --mode hls --config hls_config.cfg --work_dir work
# In this mode make runs the lines that start with +, and passes on a status of 1 instead of making it 2.
MAKEFLAGS += --question

.PHONY: simulate csim synth cosim export
simulate:
\t+$(CXX) $(CXXFLAGS) $(NEEDED) kernel.cpp bench.cpp -o simulation || exit 2
\t+./simulation
csim:
\t+vitis-run --csim $(VITIS)
synth:
\t+v++ --compile $(VITIS) || exit 2
cosim: synth
\t+vitis-run --cosim $(VITIS)
export: synth
\t+vitis-run --package $(VITIS)
"""


def header(top: Function, most_bits: int) -> str:
    return f"#pragma once\n{helpers.preamble(top.signature, most_bits=most_bits)}{top.signature};\n"


def script(top: Function, options: EmitOptions) -> str:
    part = "".join(char if char.isalnum() or char in "-_" else f"\\u{ord(char):04x}" for char in options.part or _PART)
    return f"""# For Vitis before 2023.2. Run with: vitis_hls -f run.tcl
open_project -reset project
set_top {top.name}
add_files kernel.cpp -cflags "{_KERNEL_FLAGS}"
add_files -tb bench.cpp -cflags "{_BENCH_FLAGS}"
open_solution -reset solution -flow_target vivado
set_part {part}
create_clock -period {options.period}
csim_design
csynth_design
# Set these in the environment to go on.
if {{[info exists ::env(COSIM)]}} cosim_design
if {{[info exists ::env(EXPORT)]}} {{export_design -format ip_catalog}}
exit
"""


def configuration(top: Function, options: EmitOptions) -> str:
    return f"""part={" ".join((options.part or _PART).split())}

[hls]
flow_target=vivado
clock={options.period}ns
syn.top={top.name}
syn.file=kernel.cpp
syn.cflags={_KERNEL_FLAGS}
tb.file=bench.cpp
tb.cflags={_BENCH_FLAGS}
package.output.format=ip_catalog
package.output.syn=false
"""


def installed_headers() -> str | None:
    """The folder of ap_int.h in the hls4ml package, if that is there."""
    package = importlib.util.find_spec("hls4ml")
    if package is None or package.origin is None:
        return None
    return os.path.join(os.path.dirname(package.origin), "templates/vivado/ap_types")


def makefile() -> str:
    folder = installed_headers()
    escaped = shlex.quote(folder).replace("$", "$$").replace("#", "\\#") if folder else '"$(XILINX_HLS)/include"'
    return _MAKEFILE.replace("HEADERS", escaped)
