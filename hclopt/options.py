"""What the user asked for. The driver sees this and never the command line."""

from typing import Literal, NamedTuple

from hclopt.engine.config import Config
from hclopt.native.print_flags import PrintFlags


class PipelineRequest(NamedTuple):
    """One pass flag, `--pipeline` or `--pass-pipeline`, as it was typed."""

    kind: Literal["flag", "pipeline", "pass-pipeline"]
    text: str


class Instruments(NamedTuple):
    """What mlir-opt's flags ask of the pass manager."""

    verify_each: bool = True
    on_one_core: bool = False
    mlir_timing: bool = False
    statistics: bool = False
    statistics_display: str = "pipeline"
    print_before: tuple[str, ...] = ()
    print_after: tuple[str, ...] = ()
    print_before_all: bool = False
    print_after_all: bool = False
    print_after_change: bool = False
    print_after_failure: bool = False
    print_module_scope: bool = False
    print_tree_dir: str | None = None

    @property
    def prints_ir(self) -> bool:
        chosen = self.print_before or self.print_after
        return bool(chosen or self.print_before_all or self.print_after_all or self.print_after_failure)


class Options(NamedTuple):
    inputs: tuple[str, ...] = ("-",)
    output: str = "-"
    output_dir: str | None = None
    jobs: int = 1
    timeout: float | None = None
    emit: str = "mlir"
    header: bool = False
    bytecode_version: int | None = None
    printing: PrintFlags = PrintFlags()

    allow_unregistered_dialect: bool = False
    no_implicit_module: bool = False
    irdl_file: str | None = None
    repair: bool = False
    split_marker: str | None = None
    output_split_marker: str = "// -----"
    verify_diagnostics: str | None = None
    verify_roundtrip: bool = False

    requests: tuple[PipelineRequest, ...] = ()
    config: Config = Config()
    load: tuple[str, ...] = ()
    run_reproducer: bool = False
    instruments: Instruments = Instruments()
    start_at: str | None = None
    stop_after: str | None = None
    lowering: str = "lower-llvm"
    """What `--run` and `--emit` apply to IR that is not lowered yet."""

    print_pipeline: bool = False
    dump_pass_pipeline: bool = False
    list_pipelines: bool = False
    list_passes: str | None = None
    show_dialects: bool = False
    completion: str | None = None

    run: bool = False
    entry: str | None = None
    arguments: tuple[str, ...] = ()
    results: str | None = None
    expect: str | None = None
    rtol: float | None = None
    atol: float | None = None
    check_bounds: bool = False
    repeat: int | None = None
    opt_level: int | None = None
    shared_libs: tuple[str, ...] = ()
    target_cpu: str | None = None

    fast_math: bool = False
    threads: int | None = None
    remarks: bool = False

    diff: bool = False
    timing: bool = False
    save_temps: str | None = None
    check_each: bool = False
    reduce: bool = False
    crash_reproducer: str | None = None
    generate_reproducer: str | None = None

    diagnostics: str = "text"
    werror: bool = False
    quiet: bool = False
    verbosity: str = "remarks"
    without_notes: bool = False

    @property
    def compiles(self) -> bool:
        return self.run or self.check_each or self.emit in ("llvm", "obj", "shared")

    @property
    def only_lists(self) -> bool:
        return self.list_pipelines or self.list_passes is not None or self.show_dialects or self.completion is not None
