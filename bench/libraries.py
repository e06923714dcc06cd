"""The optimize pipeline with --fast-math against OpenBLAS and PyTorch, each on one thread."""

import argparse
import functools
import statistics
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from bench import programs
from bench.measure import call_seconds, header, kernel_seconds, ratios, row, spread

_CALLS = 15
_PRODUCTS = ((512, 512, 512), (1024, 1024, 1024), (1, 4096, 4096), (4096, 64, 64), (4096, 1024, 8))
"""Rows, depth and columns."""


class _Case(NamedTuple):
    title: str
    program: str
    inputs: Sequence[np.ndarray]
    output: str
    """Its name in the results."""
    peer: Callable[[], Any]


def _cases() -> Iterator[_Case]:
    try:
        import threadpoolctl
        import torch
    except ImportError as error:
        sys.exit(f"{error.name} is not installed: pip install '.[bench]'")
    threadpoolctl.threadpool_limits(1)
    torch.set_num_threads(1)
    random = np.random.default_rng(0)

    def arrays(element: str, *shapes: tuple[int, ...]) -> list[np.ndarray]:
        return [random.uniform(-1, 1, shape).astype(f"f{int(element[1:]) // 8}") for shape in shapes]

    for sizes in _PRODUCTS:
        a, b, c = arrays("f32", sizes[:2], sizes[1:], sizes[::2])
        for form, extents in (("static", sizes), ("dynamic", "???")):
            title = f"Product of {'x'.join(map(str, sizes))}, {form} / OpenBLAS"
            peer = functools.partial(np.matmul, a, b, out=c)
            yield _Case(title, programs.tensor_product(*extents), [a, b, np.zeros_like(c)], "result0", peer)
    for form, write in (("`linalg.matmul`", programs.linalg_product), ("Affine loops", programs.affine_product)):
        for element in ("f32", "f64"):
            for size in (1024, 1000) if element == "f32" else (1024,):
                a, b, c = inputs = arrays(element, *[(size, size)] * 3)
                title = f"{form}, {size}x{size} {element} / OpenBLAS"
                yield _Case(title, write(size, element), inputs, "arg2", lambda a=a, b=b, c=c: np.matmul(a, b, out=c))

    inputs = arrays("f32", (1, 64, 56, 56), (64, 64, 3, 3), (64,))
    image = list(map(torch.from_numpy, inputs))
    title = "Convolution, 64 channels, 3x3 on 56x56 / PyTorch"
    yield _Case(title, programs.convolution(64, 56), inputs, "result0", lambda: torch.conv2d(*image, padding=1))
    for length in (128, 512):
        inputs = arrays("f32", *[(1, 8, length, 64)] * 3)
        q, k, v = map(torch.from_numpy, inputs)
        title = f"Attention, 8 heads of 64, {length} tokens / PyTorch"
        program = programs.attention(8, length, 64)
        yield _Case(title, program, inputs, "result0", lambda q=q, k=k, v=v: torch.softmax(q @ k.mT / 8, -1) @ v)


def measure(wanted: argparse.Namespace, scratch: Path) -> None:
    header("Work / peer", "Speed: median (range)", "ms")
    for case in _cases():
        (scratch / "case.mlir").write_text(case.program)
        flags = [str(scratch / "case.mlir"), "--pipeline=optimize,lower-llvm", "--fast-math"]
        flags.append(f"--results={scratch / 'results.npz'}")
        for number, values in enumerate(case.inputs):
            np.save(scratch / f"{number}.npy", values)
            flags.append(f"--arg={scratch / f'{number}.npy'}")

        def ours(*more: str, flags: list[str] = flags) -> float:
            return kernel_seconds([*flags, *more], _CALLS)

        rows = {case.title: (ours, lambda case=case: call_seconds(case.peer, _CALLS))}
        if "matmul`, 1024" in case.title:
            rows[case.title.replace("/ OpenBLAS", "on 2 threads / 1 thread")] = (lambda: ours("--threads=2"), ours)
        for title, sides in rows.items():
            if wanted.only in title:
                times, peer = zip(*([side() for side in sides] for _ in range(wanted.repeats)), strict=True)
                if not np.allclose(np.load(scratch / "results.npz")[case.output], case.peer(), rtol=1e-3, atol=1e-3):
                    sys.exit(f"{title}: the results differ")
                row(
                    title,
                    spread(ratios(peer, times)),
                    " / ".join(f"{1000 * statistics.median(t):.1f}" for t in (times, peer)),
                )
