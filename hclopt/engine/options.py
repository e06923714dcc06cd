"""Which passes to run, and how. Nothing here imports MLIR."""

import re
from typing import Literal, NamedTuple

from hclopt.engine.config import Config
from hclopt.support.diagnostics import UsageError


class PassRequest(NamedTuple):
    """One pass flag, `--pipeline` or `--pass-pipeline`, as it was typed.

    `own` is `--pipeline` text of hclopt's, in which no name is the user's. `stored` is a reproducer's `--pass-pipeline`
    text, which names no pipeline of theirs.
    """

    kind: Literal["flag", "pipeline", "pass-pipeline", "own", "stored"]
    text: str


class Watching(NamedTuple):
    """mlir-opt's flags for MLIR's actions and remarks."""

    debug_counter: tuple[str, ...] = ()
    print_debug_counter: bool = False
    log_actions_to: str = ""
    log_mlir_actions_filter: tuple[str, ...] = ()
    profile_actions_to: str = ""
    remark_format: str = "emitRemark"
    remark_policy: str = "all"
    remarks_output_file: str = ""
    remarks_filter: str = ""
    remarks_filter_passed: str = ""
    remarks_filter_missed: str = ""
    remarks_filter_analyse: str = ""
    remarks_filter_failed: str = ""

    @property
    def counters(self) -> dict[str, tuple[int, int]]:
        """For each tag, how many actions to skip, and how many to run then."""
        counters: dict[str, tuple[int, int]] = {}
        for setting in self.debug_counter:
            if not (match := re.fullmatch(r"(.+)-(skip|count)=(-?\d{1,18})", setting)):
                raise UsageError(f"'{setting}' is no debug counter", help="write TAG-skip=N or TAG-count=N")
            skip, count = counters.get(match[1], (0, -1))
            counters[match[1]] = (int(match[3]), count) if match[2] == "skip" else (skip, int(match[3]))
        return counters

    @property
    def logged_places(self) -> list[tuple[str, int, int]]:
        places = []
        for place in self.log_mlir_actions_filter:
            if not (match := re.fullmatch(r"([^:]+)(?::(\d{1,9})(?::(\d{1,9}))?)?", place)):
                raise UsageError(
                    f"'{place}' is no place to log actions at", help="write FILE, FILE:LINE or FILE:LINE:COL"
                )
            places.append((match[1], int(match[2] or -1), int(match[3] or -1)))
        return places

    @property
    def remark_filters(self) -> tuple[str, ...]:
        kinds = self.remarks_filter_passed, self.remarks_filter_missed, self.remarks_filter_analyse
        return self.remarks_filter, *kinds, self.remarks_filter_failed

    @property
    def remarks_path(self) -> str:
        is_file = self.remark_format != "emitRemark"
        return (self.remarks_output_file or f"mlir-remarks.{self.remark_format}") if is_file else ""


class Instruments(NamedTuple):
    """What mlir-opt's flags ask of the pass manager."""

    verify_each: bool = True
    on_one_core: bool = False
    mlir_timing: bool = False
    timing_display: str = "tree"
    timing_format: str = "text"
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
    watching: Watching = Watching()

    @property
    def watches(self) -> bool:
        return self.watching != Watching()

    @property
    def prints_ir(self) -> bool:
        chosen = self.print_before or self.print_after
        return bool(chosen or self.print_before_all or self.print_after_all or self.print_after_failure)

    @property
    def reports(self) -> bool:
        return self.prints_ir or self.mlir_timing or self.statistics or self.watches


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
