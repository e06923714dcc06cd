"""What the user asked for. The driver sees this and never the command line."""

from dataclasses import dataclass
from typing import Literal, NamedTuple


class PipelineRequest(NamedTuple):
    """One pass flag, `--pipeline` or `--pass-pipeline`, as it was typed."""

    kind: Literal["flag", "pipeline", "pass-pipeline"]
    text: str


@dataclass(frozen=True)
class Options:
    input: str = "-"
    output: str = "-"
    requests: tuple[PipelineRequest, ...] = ()
    emit: str = "mlir"
    allow_unregistered_dialect: bool = False
    mlir_print_op_generic: bool = False
    repair: bool = False
    print_pipeline: bool = False
    list_pipelines: bool = False
    list_passes: str | None = None
    run: bool = False
    entry: str | None = None
    arguments: tuple[str, ...] = ()
    results: str | None = None
    opt_level: int | None = None
    shared_libs: tuple[str, ...] = ()
    target_cpu: str | None = None
    lowering: str = "lower-llvm"
    """What `--run` and `--emit` apply to IR that is not lowered yet."""
