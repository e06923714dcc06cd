"""How to compile a program, and how to call it. Nothing here imports MLIR."""

from typing import NamedTuple


class CodeOptions(NamedTuple):
    opt_level: int | None = None
    target_cpu: str | None = None
    target_triple: str | None = None
    shared_libs: tuple[str, ...] = ()
    perf_map: bool = False


class Invocation(NamedTuple):
    """The function to call, its arguments as they were typed, and how closely results have to match."""

    entry: str | None = None
    arguments: tuple[str, ...] = ()
    rtol: float | None = None
    atol: float | None = None


class RunOptions(NamedTuple):
    """What only `--run` does with the call."""

    results: str | None = None
    expect: str | None = None
    repeat: int | None = None
    stream_report: bool = False
    trace: str | None = None
    interpret: bool = False
    max_steps: int | None = None
