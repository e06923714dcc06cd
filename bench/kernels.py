"""The optimize pipeline against C compilers, on a folder of kernels."""

import argparse
import ctypes
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench import pairs, to_c
from bench.measure import HCLOPT, call_seconds, header, kernel_seconds, ratios, require, row, run_once, spread
from hclopt.ir import ops
from hclopt.ir.context import open_context
from hclopt.native.bindings import ir

COMPILERS = {
    "gcc": ["gcc", "-O3", "-march=native"],
    "Polly": ["clang-22", "-O3", "-march=native", "-mllvm", "-polly"],
}
PEERS = [*COMPILERS, "plain"]
_PAGE = 4096
# A measurement makes as many calls as fit into this, within limits.
_SECONDS = 0.25


def _input(type_: ir.Type, random: np.random.Generator) -> np.ndarray:
    """Matrices get a dominant diagonal, which keeps solvers finite."""
    is_array = isinstance(type_, ir.MemRefType)
    shape, element = (type_.shape, str(type_.element_type)) if is_array else ((), str(type_))
    element = element.replace("index", "i64")
    values = random.uniform(0.1, 1, shape) if element[0] == "f" else random.integers(1, 4, shape)
    if element[0] == "f" and len(shape) == 2:
        values += max(shape) * np.eye(*shape)
    return np.asarray(values, f"{element[0]}{int(element[1:]) // 8}")


def _page_aligned(like: np.ndarray) -> np.ndarray:
    """As hclopt places its arguments."""
    memory = np.empty(like.nbytes + _PAGE, "u1")
    return memory[-memory.ctypes.data % _PAGE :][: like.nbytes].view(like.dtype).reshape(like.shape)


class _Kernel:
    def __init__(self, file: Path, scratch: Path) -> None:
        self._file, self._scratch = file, scratch
        with open_context(print):
            module = ir.Module.parseFile(str(file))
            function = ops.walk(module.operation, ("func.func",))[0]
            (scratch / "kernel.c").write_text(to_c.translate(function))
            random, types = np.random.default_rng(0), list(ops.body(function).arguments.types)
            self._is_array = [isinstance(type_, ir.MemRefType) for type_ in types]
            self._inputs = [_input(type_, random) for type_ in types]
            self._flags = [str(file), f"--entry={ops.symbol_name(function)}", f"--results={scratch / 'results.npz'}"]
        for number, values in enumerate(self._inputs):
            np.save(scratch / f"{number}.npy", values)
            self._flags.append(f"--arg={scratch / f'{number}.npy'}")
        self._buffers = [_page_aligned(values) for values in self._inputs]

    def in_hclopt(self, pipeline: str) -> Callable[[int], float]:
        return lambda calls: kernel_seconds([*self._flags, f"--pipeline={pipeline}"], calls)

    def in_c(self, compiler: str) -> Callable[[int], float]:
        library = self._scratch / f"{self._file.stem}-{compiler}.so"
        command = [*COMPILERS[compiler], "-w", "-shared", "-fPIC", self._scratch / "kernel.c", "-o", library, "-lm"]
        subprocess.run(command, check=True)
        function = ctypes.CDLL(str(library)).kernel
        arguments = [
            ctypes.c_void_p(buffer.ctypes.data) if is_array else np.ctypeslib.as_ctypes(values)
            for buffer, values, is_array in zip(self._buffers, self._inputs, self._is_array, strict=True)
        ]

        def restore() -> None:
            for buffer, values in zip(self._buffers, self._inputs, strict=True):
                buffer[...] = values

        return lambda calls: call_seconds(lambda: function(*arguments), calls, restore)

    def check_same_work(self) -> None:
        """Of the last run in C and the last in hclopt. C may fuse a multiply with an add, so the bits may differ."""
        ours = np.load(self._scratch / "results.npz")
        for number, theirs in enumerate(self._buffers):
            scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=0)
            if not np.allclose(ours[f"arg{number}"], theirs, rtol=1e-3, atol=1e-3 * scale, equal_nan=True):
                print(f"{self._file.name}: argument {number} differs between C and hclopt", file=sys.stderr)

    def compile_seconds(self, pipeline: str) -> float:
        output = str(self._scratch / "kernel.o")
        return run_once([HCLOPT, str(self._file), f"--pipeline={pipeline}", "-O3", "--emit=obj", "-o", output]).seconds


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    require("gcc", "apt-get install gcc")
    require("clang-22", "apt-get install clang-22 libpolly-22-dev")
    if wanted.folder and any(wanted.folder.glob("*.c")):
        pairs.measure(wanted, scratch)
        return
    header("Kernel", "ms", *(f"Speed / {peer}" for peer in PEERS), "Compile time / plain")
    table: dict[str, list[list[float]]] = {}
    for file in sorted((wanted.folder or Path(__file__).with_name("kernels")).glob("*.mlir")):
        if wanted.only not in file.stem:
            continue
        try:
            kernel = _Kernel(file, scratch)
        except NotImplementedError as error:
            print(f"{file.name} is left out: {error}", file=sys.stderr)
            continue
        sides = [kernel.in_hclopt("optimize,lower-llvm"), *map(kernel.in_c, COMPILERS), kernel.in_hclopt("lower-llvm")]
        calls = [max(1, min(9, int(_SECONDS / side(1)))) for side in sides]
        kernel.check_same_work()
        rounds = [[side(count) for side, count in zip(sides, calls, strict=True)] for _ in range(wanted.repeats)]
        ours, *peers = zip(*rounds, strict=True)
        compiling = [
            kernel.compile_seconds("optimize,lower-llvm") / kernel.compile_seconds("lower-llvm")
            for _ in range(wanted.repeats)
        ]
        table[file.stem] = [*(ratios(peer, ours) for peer in peers), compiling]
        row(file.stem, f"{1000 * statistics.median(ours):.1f}", *map(spread, table[file.stem]))
    if not table:
        sys.exit("no kernel to measure")
    medians = zip(*([statistics.median(each) for each in columns] for columns in table.values()), strict=True)
    row("Geometric mean", "", *(f"{statistics.geometric_mean(column):.2f}" for column in medians))
    if wanted.plot:
        _plot(table, wanted.plot)


def _plot(table: dict[str, list[list[float]]], path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "hclopt"}
    names = sorted(table, key=lambda name: statistics.median(table[name][0]))
    figure = Figure(figsize=(7, 1.2 + 0.22 * len(names)), layout="constrained")
    axes = figure.subplots()
    for column, (peer, marker) in enumerate(zip(PEERS, "osx", strict=True)):
        medians = [statistics.median(table[name][column]) for name in names]
        axes.plot(medians, names, marker, markersize=5, label=f"against {peer}")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")  # noqa: RUF001
    axes.set_xlabel("Speed with optimize, as a multiple of the peer's")
    axes.grid(alpha=0.3)
    axes.margins(y=0.02)
    axes.legend(loc="lower right")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
