"""Kernels that come as NAME.mlir and NAME.c, each with a function `kernel`, against the fastest C compiler.

A line `// DATA: 40 40x3xf32 9xi32<5 9xi32<5+` lists the arguments: a number, random reals, integers below 5, and their
running sum. With a line `// FAST-MATH`, all sides get that. Otherwise all results must agree in every bit.
"""

import argparse
import ctypes
import re
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from bench.measure import HCLOPT, call_seconds, header, row, run_once

COMPILERS = {"gcc": ["gcc"], "clang": ["clang-22"], "Polly": ["clang-22", "-mllvm", "-polly"]}
PIPELINES = {"optimize": "optimize,lower-llvm", "plain": "lower-llvm"}
_ARRAY = re.compile(r"(?P<shape>[\dx]+)x(?P<kind>[fiu])(?P<bits>\d+)(<(?P<end>\d+)(?P<sum>\+)?)?")


def _argument(word: str, random: np.random.Generator) -> int | np.ndarray:
    if (array := _ARRAY.fullmatch(word)) is None:
        return int(word)
    shape, dtype = [int(each) for each in array["shape"].split("x")], f"{array['kind']}{int(array['bits']) // 8}"
    values = (
        random.uniform(0.1, 1, shape) if array["kind"] == "f" else random.integers(int(array["end"] or 100), size=shape)
    )
    return (values.cumsum().reshape(shape) if array["sum"] else values).astype(dtype)


class _Pair:
    def __init__(self, file: Path, cpu: str, scratch: Path) -> None:
        self._file, self._cpu, self._scratch, text = file, cpu, scratch, file.read_text()
        self._is_fast, random = "// FAST-MATH" in text, np.random.default_rng(0)
        self._inputs = [_argument(word, random) for word in text.partition("// DATA:")[2].splitlines()[0].split()]
        self._working = [np.copy(each) if isinstance(each, np.ndarray) else each for each in self._inputs]
        self.compile_seconds: dict[str, float] = {}
        self.calls = {name: self._from_mlir(name) for name in PIPELINES} | {
            name: self._from_c(name) for name in COMPILERS
        }

    def _from_mlir(self, name: str) -> Callable[[], object]:
        library = self._scratch / f"{self._file.stem}-{name}.so"
        flags = [f"--pipeline={PIPELINES[name]}", "-O3", "--emit=shared", "-o", str(library)]
        flags += ["--fast-math"] * (self._is_fast and name != "plain") + [f"--target-cpu={self._cpu}"] * (
            self._cpu != "native"
        )
        self.compile_seconds[name] = run_once([HCLOPT, str(self._file), *flags]).seconds
        return self._bound(
            library, lambda a: [a.ctypes.data] * 2 + [0, *a.shape, *np.floor_divide(a.strides, a.itemsize)]
        )

    def _from_c(self, name: str) -> Callable[[], object]:
        stem = self._scratch / f"{self._file.stem}-{name}"
        reals = ["-ffast-math"] + ["-fveclib=libmvec"] * (name != "gcc") if self._is_fast else ["-ffp-contract=off"]
        flags = ["-O3", f"-march={self._cpu}", "-fno-math-errno", "-fPIC", *reals, "-c", "-o", f"{stem}.o"]
        subprocess.run([*COMPILERS[name], *flags, self._file.with_suffix(".c")], check=True)
        # Linked with -ffast-math, it would have this whole process flush small numbers to zero.
        subprocess.run(["gcc", "-shared", f"{stem}.o", "-lm", "-o", f"{stem}.so"], check=True)
        return self._bound(Path(f"{stem}.so"), lambda array: [array.ctypes.data])

    def _bound(self, library: Path, words_of: Callable[[np.ndarray], list[int]]) -> Callable[[], object]:
        words = [
            word for each in self._working for word in (words_of(each) if isinstance(each, np.ndarray) else [each])
        ]
        function, arguments = ctypes.CDLL(str(library)).kernel, [ctypes.c_long(int(word)) for word in words]
        return lambda: function(*arguments)

    def restore(self) -> None:
        for working, values in zip(self._working, self._inputs, strict=True):
            if isinstance(working, np.ndarray):
                working[...] = values

    def check(self) -> None:
        results = []
        for name in ("optimize", "gcc"):
            call_seconds(self.calls[name], 1, self.restore)
            results.append([np.copy(each) for each in self._working])
        tolerance = 1e-3 if self._is_fast else 0
        for ours, theirs in zip(*results, strict=True):
            if not (np.allclose(ours, theirs, rtol=tolerance, atol=0) if tolerance else np.array_equal(ours, theirs)):
                sys.exit(f"{self._file.name}: hclopt and gcc disagree")


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    header("Kernel", "ms", "Speed / fastest C", "Speed / plain", "Compile time / plain")
    table = []
    for file in (each for each in sorted(wanted.folder.glob("*.mlir")) if wanted.only in each.stem):
        pair = _Pair(file, wanted.cpu, scratch)
        pair.check()
        rounds = [[call_seconds(call, 1, pair.restore) for call in pair.calls.values()] for _ in range(wanted.repeats)]
        ours, plain, *peers = map(statistics.median, zip(*rounds, strict=True))
        table.append(
            [min(peers) / ours, plain / ours, pair.compile_seconds["optimize"] / pair.compile_seconds["plain"]]
        )
        row(file.stem, f"{1000 * ours:.2f}", *(f"{each:.2f}" for each in table[-1]))
    if not table:
        sys.exit("no kernel to measure")
    columns = list(zip(*table, strict=True))
    row("Geometric mean", "", *(f"{statistics.geometric_mean(each):.2f}" for each in columns))
    row("Worst", "", *(f"{pick(each):.2f}" for pick, each in zip((min, min, max), columns, strict=True)))
