"""Whole models under optimize --fast-math, against ONNX Runtime's speed and IREE's compile time."""

import argparse
import functools
import multiprocessing
import statistics
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from bench.measure import HCLOPT, call_seconds, header, kernel_seconds, ratios, row, run_once, spread

_CALLS = 30
_FAST = ["--pipeline=optimize,lower-llvm", "--fast-math"]
_IREE = [
    str(Path(sys.executable).with_name("iree-compile")),
    *("--iree-hal-target-device=local", "--iree-hal-local-target-device-backends=llvm-cpu"),
    *("--iree-llvmcpu-target-cpu=host", "--iree-opt-level=O3", "--iree-opt-data-tiling"),
    *("--iree-llvmcpu-stack-allocation-limit=262144", "--mlir-disable-threading", "-o", "/dev/null"),
]


def _apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In a fresh process, because a child's peak memory counts what its parent has loaded."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _titles() -> list[list[str]]:
    from bench import exports

    return [list(exports.TUNED_ON), list(exports.OTHERS)]


def _export(title: str, stem: Path) -> int:
    from bench import exports

    return exports.write(title, stem)


def _onnx_seconds(stem: Path) -> float:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session, saved = onnxruntime.InferenceSession(stem.with_suffix(".onnx"), options), np.load(stem.with_suffix(".npz"))
    feed = {each.name: saved[f"arg{number}"] for number, each in enumerate(session.get_inputs())}
    return call_seconds(functools.partial(session.run, None, feed), _CALLS)


def _measure(title: str, stem: Path, repeats: int) -> float:
    if not stem.with_suffix(".bytes").exists():
        stem.with_suffix(".bytes").write_text(str(_apart(_export, title, stem)))
    model, saved, weights = f"{stem}.mlir", f"{stem}.npz", int(stem.with_suffix(".bytes").read_text()) / 2**20
    tolerance = 1e-3 * abs(np.load(saved)["result0"]).max()
    flags = [model, *_FAST, f"--arg={saved}", f"--expect={saved}", f"--atol={tolerance}", "--results=/dev/null"]
    rounds = [
        (kernel_seconds(flags, _CALLS), _apart(_onnx_seconds, stem), kernel_seconds([*flags, "--threads=2"], _CALLS))
        for _ in range(repeats)
    ]
    one, peer, two = zip(*rounds, strict=True)
    ours = run_once([HCLOPT, model, *_FAST, "--mlir-disable-threading", "--emit=shared", "-o", f"{stem}.so"])
    theirs = run_once([*_IREE, model], may_fail=True)
    compiling = f"{ours.seconds / theirs.seconds:.2f} ({ours.seconds:.0f} s)" if theirs else "IREE fails"
    row(
        title,
        f"{1000 * statistics.median(one):.1f}",
        spread(ratios(peer, one)),
        spread(ratios(one, two)),
        compiling,
        f"{ours.megabytes:.0f} / {weights:.0f}",
    )
    return statistics.median(ratios(peer, one))


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    header("Model", "ms", "Speed / ONNX Runtime's", "2 threads / 1", "Compile time / IREE's", "Peak MB / weights")
    folder = wanted.keep or scratch
    folder.mkdir(parents=True, exist_ok=True)
    for titles in _apart(_titles):
        chosen = [title for title in titles if wanted.only in title]
        speeds = [_measure(title, folder / "".join(filter(str.isalnum, title)), wanted.repeats) for title in chosen]
        if len(speeds) > 1:
            row("Geometric mean", "", f"{statistics.geometric_mean(speeds):.2f}", "", "", "")
