"""Which passes to run, and how. Nothing here imports MLIR."""

from typing import Literal, NamedTuple

from hclopt.engine.config import Config


class PassRequest(NamedTuple):
    """One pass flag, `--pipeline` or `--pass-pipeline`, as it was typed.

    `own` is `--pipeline` text of hclopt's, in which no name is the user's. `stored` is a reproducer's `--pass-pipeline`
    text, which names no pipeline of theirs.
    """

    kind: Literal["flag", "pipeline", "pass-pipeline", "own", "stored"]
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

    @property
    def reports(self) -> bool:
        return self.prints_ir or self.mlir_timing or self.statistics


class Tuning(NamedTuple):
    """Flags that set the option of the same name in the `optimize` pipeline, wherever it stands."""

    fast_math: bool = False
    threads: int | None = None
    remarks: bool = False
    cpu: str | None = None
    triple: str | None = None


class Extensions(NamedTuple):
    """The code that is loaded before any input is read."""

    load: tuple[str, ...] = ()
    dialect_plugins: tuple[str, ...] = ()
    pass_plugins: tuple[str, ...] = ()
    include_folders: tuple[str, ...] = ()

    @staticmethod
    def flag_names() -> tuple[str, ...]:
        """One for each field."""
        return "load", "load-dialect-plugin", "load-pass-plugin", "include-dir"

    @property
    def files(self) -> tuple[str, ...]:
        return (*self.dialect_plugins, *self.pass_plugins, *self.load)

    @property
    def flags(self) -> list[str]:
        """For a command that replays this one."""
        return [f"--{name}={value}" for name, values in zip(self.flag_names(), self, strict=True) for value in values]


class PassOptions(NamedTuple):
    requests: tuple[PassRequest, ...] = ()
    config: Config = Config()
    meaning: str = ""
    """The `--pipeline` text that lowers the user's dialects."""
    run_reproducer: bool = False
    start_at: str | None = None
    stop_after: str | None = None
    check_bounds: bool = False
    check_races: bool = False
    unbounded_streams: bool = False
    profile: bool = False
    tuning: Tuning = Tuning()
    instruments: Instruments = Instruments()

    @property
    def has_range(self) -> bool:
        return self.start_at is not None or self.stop_after is not None
