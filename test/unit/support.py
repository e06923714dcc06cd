"""Runs hclopt as a user does, in a process of its own."""

import ctypes
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hclopt.engine import resolve
from hclopt.engine.executor import Executor
from hclopt.ir.context import open_context
from hclopt.passes.repair.mending import mend_invalid, mend_valid
from hclopt.reader import Source, read
from hclopt.runtime import arguments, entry, jit
from hclopt.targets.hls.project import installed_headers

PROJECT = Path(__file__).parents[2]
TOOLS = Path(sys.executable).parent
COMMAND = [sys.executable, "-m", "hclopt"]
WITHOUT_FRONTENDS = [
    sys.executable,
    "-c",
    "import shutil, hclopt.cli; shutil.which = lambda *_, **__: None; hclopt.cli.main()",
]
WITHOUT_LIBOMP = [
    sys.executable,
    "-c",
    "import hclopt.cli, hclopt.runtime.openmp as openmp; openmp.find_library = lambda _: None; hclopt.cli.main()",
]


needs_compiler = pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")


def hclopt(text, *arguments, status=0, command=COMMAND, **options):
    done = subprocess.run(
        [*command, *map(str, arguments)], input=text, capture_output=True, text=True, timeout=120, **options
    )
    assert "Traceback" not in done.stderr and "internal error" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def arg_flags(values):
    return [f"--arg={value if isinstance(value, str) else json.dumps(value)}" for value in values]


def run(text, *values, flags=(), command=COMMAND):
    """The values that the program returns."""
    return [
        json.loads(line)
        for line in hclopt(text, "--run", *flags, *arg_flags(values), command=command).stdout.splitlines()
    ]


def error(text, *arguments, status=1, **options):
    done = hclopt(text, *arguments, status=status, **options)
    assert done.stdout == ""
    return done.stderr


def measuring_memory(*arguments):
    """The lines that hclopt prints, and its peak memory in MB."""
    # A process inherits its parent's peak, so a small one in between does the measuring.
    measure = "import os, sys; print(os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)[2].ru_maxrss)"
    command = [sys.executable, "-c", measure, *COMMAND, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.stderr == ""
    *lines, peak = done.stdout.splitlines()
    return lines, int(peak) >> (20 if sys.platform == "darwin" else 10)


def run_measuring_memory(file, *values):
    lines, peak = measuring_memory(file, "--run", "-O0", *arg_flags(values))
    return [json.loads(line) for line in lines], peak


def environment():
    return {**os.environ, "PATH": f"{TOOLS}{os.pathsep}{os.environ['PATH']}"}


def run_here(text, values, repair=False):
    """Like `run`, but ten times quicker, in this process. Returns the results and the diagnostics."""
    said = []
    with open_context(said.append):
        source = Source("input.mlir", text.encode())
        module = read(source, said.append, lambda root: mend_invalid(root, repair, (), said.append))
        if repair:
            mend_valid(module.operation, (), said.append)
        function = entry.select(module.operation, None)
        given = arguments.read([json.dumps(value) for value in values], function)
        Executor(said.append).run(resolve.pipeline("lower-llvm"), module.operation)
        outcome = jit.Program(module, function, 0, None, (), said.append).call(given)
        return [result.tolist() for result in outcome.results], said


def compile_here(text, pipeline, opt_level):
    """The program, its entry and the diagnostics."""
    said = []
    with open_context(said.append):
        module = read(Source("input.mlir", text.encode()), said.append)
        function = entry.select(module.operation, None)
        Executor(said.append).run(resolve.pipeline(pipeline), module.operation)
        return jit.Program(module, function, opt_level, None, (), said.append), function, said


_HEADERS = os.environ.get("AP_TYPES") or installed_headers()
needs_headers = pytest.mark.skipif(not _HEADERS, reason="pip install --no-deps hls4ml")
_CALLER = """
struct Pointer { void *address; template <class T> operator T *() const { return (T *)address; } };
extern "C" void call(void **p) { top(%s); }
"""


def as_hardware(text, parameters, folder):
    """The HLS C++ of `@top`, which takes so many buffers, as a function of numpy's arrays."""
    arguments = ", ".join(f"Pointer{{p[{number}]}}" for number in range(parameters))
    (folder / "top.cpp").write_text(hclopt(text, "--emit=hls").stdout + _CALLER % arguments)
    flags = ["-std=c++17", "-w", "-ffp-contract=off", "-Dhalf=_Float16", "-shared", "-fPIC", f"-I{_HEADERS}"]
    subprocess.run(["g++", *flags, "top.cpp", "-o", "top.so"], cwd=folder, check=True)
    call = ctypes.CDLL(str(folder / "top.so")).call
    return lambda *arrays: call((ctypes.c_void_p * len(arrays))(*(each.ctypes.data for each in arrays)))
