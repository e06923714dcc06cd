"""Times commands and kernels against each other."""

import os
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

HCLOPT = str(Path(sys.executable).with_name("hclopt"))


class Sample(NamedTuple):
    seconds: float
    megabytes: float


def require(tool: str, remedy: str) -> None:
    if not shutil.which(tool):
        sys.exit(f"{tool} is not installed: {remedy}")


def run_once(command: Sequence[str], may_fail: bool = False) -> Sample | None:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL if may_fail else None)
    # The peak is that of the largest process, so for hclopt its worker.
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode and may_fail:
        return None
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return Sample(time.perf_counter() - start, usage.ru_maxrss / 1024)


def kernel_seconds(arguments: Sequence[str], calls: int) -> float:
    """The median that `--run --repeat` reports."""
    done = subprocess.run([HCLOPT, *arguments, "--run", "-O3", f"--repeat={calls}"], capture_output=True, text=True)
    if done.returncode or not (timing := re.search(r"ran in ([\d.]+) ms", done.stderr)):
        sys.exit(f"failed: hclopt {' '.join(arguments)}\n{done.stderr}")
    return float(timing[1]) / 1000


def call_seconds(call: Callable[[], object], calls: int, prepare: Callable[[], object] = tuple) -> float:
    times = []
    for _ in range(calls):
        prepare()
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def ratios(numerators: Sequence[float], denominators: Sequence[float]) -> list[float]:
    return [a / b for a, b in zip(numerators, denominators, strict=True)]


def spread(values: Sequence[float]) -> str:
    return f"{statistics.median(values):.2f} ({min(values):.2f}-{max(values):.2f})"


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def header(*titles: str) -> None:
    row(*titles)
    print("|---" * len(titles) + "|")
