"""Whole models under optimize --fast-math, as libraries, against ONNX Runtime and OpenVINO."""

import argparse
import functools
import json
import multiprocessing
import statistics
import sys
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

import hclopt
from bench.measure import HCLOPT, call_seconds, header, kernel_seconds, ratios, row, run_once, spread

_CALLS, _LEAST_SECONDS = 20, 0.3
_FAST = ["--pipeline=optimize,lower-llvm", "--fast-math"]
_Call = Callable[[Sequence[np.ndarray]], Any]


def _apart(function: Callable[..., Any], *arguments: object) -> Any:
    """In a fresh process, because a child's peak memory counts what its parent has loaded."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _titles() -> list[list[str]]:
    from bench import networks

    return [list(each) for each in (networks.DEPLOYED, networks.STATIC, networks.NOT_TUNED_ON)]


def _export(title: str, stem: Path) -> None:
    from bench import exports

    exports.write(title, stem)


def _peers(path: Path, numbers: str) -> list[_Call]:
    """Each on one thread. They get a bf16 model in f32, which OpenVINO then runs in bf16."""
    sys.modules["openvino_telemetry"] = None
    import onnxruntime
    import openvino

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    session = onnxruntime.InferenceSession(path, options)
    names = [each.name for each in session.get_inputs()]
    exact = {"DYNAMIC_QUANTIZATION_GROUP_SIZE": 0, "KV_CACHE_PRECISION": "f32"}
    settings = {
        "INFERENCE_NUM_THREADS": 1,
        "ENABLE_CPU_PINNING": False,
        "INFERENCE_PRECISION_HINT": "bf16" if numbers == "bf16" else "f32",
    }
    request = openvino.Core().compile_model(path, "CPU", settings | exact).create_infer_request()
    return [
        lambda inputs: session.run(None, dict(zip(names, inputs, strict=True))),
        lambda inputs: request.infer(inputs, share_inputs=True, share_outputs=True),
    ]


def _inputs(case: str) -> list[np.ndarray]:
    return [array for name, array in np.load(case).items() if name.startswith("arg")]


def _alone(library: Path, case: str, calls: int) -> float:
    """With the caches to itself, as under `--run`."""
    return call_seconds(functools.partial(hclopt.load(library), *_inputs(case)), calls)


def _rounds(libraries: Sequence[Path], case: str, model: Path, numbers: str, repeats: int) -> list[Sequence[float]]:
    """The times of each library and then of each peer, which take turns."""
    saved, kernels = np.load(case), list(map(hclopt.load, libraries))
    inputs = _inputs(case)
    for kernel in kernels:
        results, wanted = kernel(*inputs), saved["result0"]
        error = abs((results[0] if isinstance(results, tuple) else results) - wanted).max() / abs(wanted).max()
        if not error < (1e-3 if numbers in ("f32", "int8 weights") else 0.05):
            raise ValueError(f"{case}: the results differ by {error:.1e}")
    calls = [functools.partial(kernel, *inputs) for kernel in kernels]
    calls += [functools.partial(peer, inputs) for peer in _peers(model, numbers)]
    return list(zip(*([call_seconds(call, _CALLS) for call in calls] for _ in range(repeats)), strict=True))


def _measure(title: str, stem: Path, repeats: int, scratch: Path) -> float:
    if not stem.with_suffix(".json").exists():
        _apart(_export, title, stem)
    notes = json.loads(stem.with_suffix(".json").read_text())
    source, libraries, speeds = str(stem.with_name(notes["source"])), [scratch / "one.so", scratch / "two.so"], []
    compiling, _ = (
        run_once([HCLOPT, source, *_FAST, f"--threads={count}", "--emit=shared", "-o", str(library)], may_fail=True)
        or sys.exit(f"cannot compile {source}")
        for count, library in enumerate(libraries, 1)
    )
    sizes = f"{libraries[0].stat().st_size / 2**20:.1f} / {notes['weights'] / 2**20:.1f}"
    for number in range(notes["cases"]):
        case = f"{stem}.{number}.npz"
        one, two, *peers = _apart(_rounds, libraries, case, stem.with_suffix(".onnx"), notes["numbers"], repeats)
        speeds.append(speed := ratios(list(map(min, *peers)), one))
        seconds, shape = statistics.median(one), max(_inputs(case), key=np.size).shape
        cells = ["", "", "", ""]
        if not number:
            calls = max(_CALLS, int(_LEAST_SECONDS / seconds))
            run = kernel_seconds([source, *_FAST, f"--arg={case}", "--results=/dev/null"], calls)
            alone = _apart(_alone, libraries[0], case, calls)
            cells = [f"{alone / run:.2f}", sizes, f"{compiling.seconds:.0f}", f"{compiling.megabytes:.0f}"]
        threads = f"{statistics.median(ratios(one, two)):.2f}"
        row("" if number else title, "x".join(map(str, shape)), f"{1000 * seconds:.2f}", spread(speed), threads, *cells)
    return statistics.geometric_mean(map(statistics.median, speeds))


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    titles = ["Speed / the faster peer's", "2 threads / 1", "Time / `--run`'s", "MB / weights'", "Compile s", "Peak MB"]
    header("Model", "Input", "ms", *titles)
    folder = wanted.keep or scratch
    folder.mkdir(parents=True, exist_ok=True)
    for group in _apart(_titles):
        speeds = []
        for title in (title for title in group if wanted.only in title):
            with tempfile.TemporaryDirectory() as own:
                speeds.append(_measure(title, folder / "".join(filter(str.isalnum, title)), wanted.repeats, Path(own)))
        if len(speeds) > 1:
            row("Geometric mean", "", "", f"{statistics.geometric_mean(speeds):.2f}", *[""] * 5)
