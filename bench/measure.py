"""Times whole commands against each other."""

import os
import statistics
import subprocess
import sys
import time
from typing import NamedTuple


class Sample(NamedTuple):
    seconds: float
    megabytes: float


def run_once(command: list[str]) -> Sample:
    start = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    # The peak is that of the largest process, so for hclopt its worker.
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {' '.join(command)}")
    return Sample(time.perf_counter() - start, usage.ru_maxrss / 1024)


def compare(title: str, ours: list[str], peer: list[str], repeats: int) -> None:
    """Prints a table row. The two run in turns, so that a change in the machine's load reaches both."""
    pairs = [(run_once(ours), run_once(peer)) for _ in range(repeats)]
    times = [a.seconds / b.seconds for a, b in pairs]
    memory = statistics.median(a.megabytes / b.megabytes for a, b in pairs)
    seconds = [statistics.median(sample.seconds for sample in side) for side in zip(*pairs, strict=True)]
    print(
        f"| {title} | {statistics.median(times):.2f} ({min(times):.2f}-{max(times):.2f}) | {memory:.2f} "
        f"| {seconds[0]:.2f} / {seconds[1]:.2f} |",
        flush=True,
    )
