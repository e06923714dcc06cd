"""Every flag, declared once. click parses and checks the values, and lays out the help.

A flag's value goes to the field of the same name, in whichever group of options has one.
"""

import math
from collections.abc import Iterable
from typing import Any

import click

from hclopt.support import printer
from hclopt.targets import FORMS


class Flag(click.Option):
    """`names` are an optional `-x`, the `--name`, and the name of its field if that is spelt differently.

    Every flag takes a value, as in LLVM. `bare` is the value of one that is given without.
    """

    def __init__(
        self, names: str, metavar: str, help: str, type: Any = str, bare: str | None = None, multiple: bool = False
    ) -> None:
        super().__init__(names.split(), metavar=metavar, help=help, type=type, multiple=multiple)
        self.bare, self.long_name = bare, self.opts[-1].removeprefix("--")
        self.usage = f"{', '.join(self.opts)} {metavar}".strip()


class _Real(click.FloatRange):
    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail("it is not a number.", param, ctx)
        return number


def _switch(names: str, help: str) -> Flag:
    return Flag(names, "", help, click.BOOL, bare="true")


def _choice(names: str, metavar: str, help: str, choices: Iterable[str], bare: str | None = None) -> Flag:
    listed = list(choices)
    return Flag(names, metavar, help.format(f"{', '.join(listed[:-1])} or {listed[-1]}"), click.Choice(listed), bare)


_COUNT = click.IntRange(0)

SECTIONS = {
    "Passes": [
        Flag("--pipeline", "A,B{opt=1}", "Named pipelines or passes, in order."),
        Flag("-p --pass-pipeline", "TEXT", "mlir-opt's text, with its exact nesting."),
        Flag("--config", "FILE", "Pipelines of your own. Default: the nearest hclopt.toml or pyproject.toml."),
        Flag("--load", "FILE", "Your dialect (.td), patterns (.pdll), passes (.py) or plugin (.so).", multiple=True),
        _switch("--repair", "Mend invalid IR where that is safe, and report each mend."),
        _switch("--print-pipeline", "Print the passes that this input gets, instead of IR."),
        _switch("--list-pipelines", "List the named pipelines."),
        Flag("--list-passes", "[WORD]", "List the passes; with WORD, those that match and their options.", bare=""),
    ],
    "Output": [
        Flag("-o --output", "FILE", "Write here, and only on success."),
        _choice("--emit", "FORM", "{}. Default: mlir.", FORMS),
        _switch("--header", "Write a C header beside an object file or a shared library."),
        Flag("--output-dir", "DIR", "Write one output for each FILE here."),
    ],
    "Running": [
        _switch("--run", "Run the result instead of printing it."),
        Flag("-e --entry", "NAME", "Default: main, top, or the only public function."),
        Flag(
            "--arg arguments",
            "VALUE",
            "A number, a JSON list, a .npy file, 'random' or 'zeros'; or one .npz of all.",
            multiple=True,
        ),
        Flag("--results", "FILE.npz", "Save results and arguments instead of printing them."),
        Flag("--expect", "FILE.npz", "Fail if the results differ from these."),
        Flag("--repeat", "N", "Run N times, and report the time apart from compiling.", click.IntRange(1)),
        Flag("--opt-level", "N", "LLVM's optimisation; also -O0 to -O3.", click.IntRange(0, 3)),
        Flag("--shared-libs", "A,B", "Libraries that the program calls into.", multiple=True),
    ],
    "With --pipeline=optimize": [
        _switch("--fast-math", "Also allow reassociation and fused multiply-add."),
        Flag("--threads", "N", "Run parallel loops on this many threads.", click.IntRange(1, 1024)),
        _switch("--remarks", "Say what was done to each loop nest, or why not."),
    ],
    "Debugging": [
        _switch("--diff", "Show what each pass changed."),
        _switch("--timing", "Show each pass's time and op count."),
        Flag("--stop-after", "NAME", "Skip everything after this stage or pass."),
        _switch("--profile", "With --run: show each loop nest's share of the time."),
        _switch("--check-each", "Test each function that a pass changes; name the pass that breaks one."),
        _switch("--check-bounds", "Stop at an access that is out of range."),
        _switch("--reduce", "Shrink an input that fails, crashes or miscompiles."),
    ],
    "Messages and help": [
        _choice("--diagnostics", "FORM", "{}.", printer.FORMS),
        _switch("--werror", "Fail on warnings."),
        _switch("--quiet", "Show errors only."),
        _switch("-h --help", "This page."),
        _switch("--help-all", "This page, with every flag."),
        _switch("--version", "The versions of hclopt and of its LLVM."),
    ],
}
"""What `--help` shows. It has to fit on one screen."""

FURTHER_SECTIONS = {
    "Further flags": [
        Flag("-j --jobs", "N", "Work on this many files at once; 0 is one for each core.", _COUNT),
        Flag("--with-server", "COMMAND...", "Run a command, whose hclopt runs then start warm.", bare=""),
        Flag("--timeout", "SECONDS", "Give up on a file after this long.", _Real(1e-6, 1e7)),
        Flag("--start-at", "NAME", "Skip everything before this stage or pass."),
        Flag("--save-temps", "DIR", "Keep the IR before each pass, ready to replay."),
        _switch("--prove", "As --check-each, and prove each change for all inputs where that can be done."),
        _switch("--interpret", "With --run: use the interpreter, which stops at undefined behaviour."),
        Flag(
            "--max-steps", "N", "With --interpret: give up after about N scalar ops. Default: 1e8.", click.IntRange(1)
        ),
        _switch("--perf-map", "With --run: let perf name the program's functions."),
        Flag("--rtol", "X", "Relative tolerance for reals. Default with --expect: 1e-5.", _Real(0)),
        Flag("--atol", "X", "Absolute tolerance for reals. Default with --expect: 1e-8.", _Real(0)),
        Flag("--target-cpu", "CPU", "Generate code for this CPU. Default: the host's."),
        Flag("--target-triple", "TRIPLE", "Generate code for this target. Default: the module's, or the host's."),
        _choice("--completion", "SHELL", "Print a completion script for {}.", ("bash", "zsh", "fish")),
    ],
    "Your own dialect": [
        Flag("-I --include-dir include_folders", "DIR", "Seek what .td and .pdll files include here.", multiple=True),
        Flag("--meaning", "PIPELINE", "What lowers your dialects, for --check-each, --run and compiled output."),
        Flag("--load-dialect-plugin dialect_plugins", "FILE.so", "As in mlir-opt.", multiple=True),
        Flag("--load-pass-plugin pass_plugins", "FILE.so", "As in mlir-opt.", multiple=True),
        _switch("--plugin-flags", "Print the C++ compiler's flags for compiling and linking a plugin."),
    ],
    "Dataflow and GPU kernels": [
        _switch("--unbounded-streams", "Let every stream grow past its depth."),
        _switch("--size-streams", "Run with --arg, and print the design with the least depths for full throughput."),
        _switch("--stream-report", "With --run: show each stream's depth, traffic, peak and waits."),
        Flag("--trace", "FILE.json", "With --run: save the kernels' timeline, for Perfetto."),
        _switch("--check-races", "With --run: stop at two accesses of GPU threads that nothing orders."),
    ],
    "HLS": [
        Flag("--hls-project", "DIR", "Write a Vitis HLS project, with a test bench for --arg."),
        _switch("--estimate", "Print each loop's interval, cycles and DSPs, and what limits it. As --emit=estimate."),
        Flag("--part", "NAME", "The project's FPGA. Default: an Alveo U280."),
        Flag(
            "--clock",
            "NS",
            "The clock period, also for --size-streams. Default: 3.33.",
            _Real(0.01, 1e6),
        ),
        _switch("--emit-vivado-hls", "As --emit=hls."),
    ],
    "As in mlir-opt and mlir-runner": [
        _switch("--allow-unregistered-dialect", "Accept generic ops of unknown dialects."),
        _switch("--no-implicit-module", "Take the file's one op as the root."),
        Flag("--irdl-file", "FILE", "Load these IRDL dialects first."),
        Flag("--split-input-file split_marker", "[=MARKER]", "Treat each part of the file alone.", bare="// -----"),
        Flag("--output-split-marker", "MARKER", "Put this between the parts' outputs."),
        _choice(
            "--verify-diagnostics",
            "[=WHICH]",
            "Check diagnostics against expected-* comments: {}.",
            ("all", "only-expected"),
            bare="all",
        ),
        Flag("--verify-each", "[=false]", "Verify after each pass, as by default.", click.BOOL, bare="true"),
        _switch("--verify-roundtrip", "Check that the input survives printing and parsing."),
        _switch("--run-reproducer", "Run the pipeline that the file names, then any other passes."),
        _switch("--dump-pass-pipeline", "Show the pipeline before running it."),
        _switch("--show-dialects", "List the dialects."),
        _switch("--emit-bytecode", "As --emit=bytecode."),
        Flag("--emit-bytecode-version bytecode_version", "N", "Write this version of the format.", _COUNT),
        _switch("--elide-resource-data-from-bytecode elides_resources", "Leave the data of resources out of it."),
        _switch("--mlir-print-op-generic op_generic", "Print the generic form."),
        _switch("--mlir-print-debuginfo debuginfo", "Print locations."),
        _switch("--mlir-pretty-debuginfo pretty_debuginfo", "Print them for people."),
        _switch("--mlir-print-local-scope local_scope", "Print no aliases."),
        _switch("--mlir-print-skip-regions skip_regions", "Print no regions."),
        _switch("--mlir-use-nameloc-as-prefix nameloc_as_prefix", "Name values after their locations."),
        _switch("--mlir-print-value-users value_users", "Print each value's users as a comment."),
        _switch("--mlir-print-unique-ssa-ids unique_ssa_ids", "Number values across all regions."),
        Flag(
            "--mlir-print-elementsattrs-with-hex-if-larger hex_if_larger",
            "N",
            "Print larger constants in hex; -1 for none.",
            click.IntRange(-1, 1 << 62),
        ),
        Flag("--mlir-elide-elementsattrs-if-larger elide_elements", "N", "Elide larger constants.", _COUNT),
        Flag("--mlir-elide-resource-strings-if-larger elide_resources", "N", "Elide longer resources.", _COUNT),
        Flag("--mlir-print-ir-before print_before", "PASS", "Print the IR before these passes.", multiple=True),
        Flag("--mlir-print-ir-after print_after", "PASS", "Print the IR after these passes.", multiple=True),
        _switch("--mlir-print-ir-before-all print_before_all", "Print the IR before each pass."),
        _switch("--mlir-print-ir-after-all print_after_all", "Print the IR after each pass."),
        _switch("--mlir-print-ir-after-change print_after_change", "Only if the pass changed it."),
        _switch("--mlir-print-ir-after-failure print_after_failure", "Only if the pass failed."),
        _switch("--mlir-print-ir-module-scope print_module_scope", "Print the whole module each time."),
        Flag("--mlir-print-ir-tree-dir print_tree_dir", "DIR", "Print into files under DIR."),
        _switch("--mlir-timing", "Show upstream's timing report."),
        _choice("--mlir-timing-display timing_display", "HOW", "Show it as a {}.", ("tree", "list")),
        _choice("--mlir-output-format timing_format", "FORM", "Show it as {}.", ("text", "json")),
        _switch("--mlir-pass-statistics statistics", "Show the passes' statistics."),
        _choice("--mlir-pass-statistics-display statistics_display", "HOW", "Show them as a {}.", ("pipeline", "list")),
        Flag(
            "--mlir-pass-pipeline-crash-reproducer crash_reproducer", "FILE", "Where a failed pass's reproducer goes."
        ),
        Flag("--mlir-generate-reproducer generate_reproducer", "FILE", "Write a reproducer in any case."),
        _choice(
            "--mlir-diagnostic-verbosity-level verbosity",
            "LEVEL",
            "The mildest kind to show: {}.",
            ("errors", "warnings", "remarks"),
        ),
        _switch("--mlir-disable-diagnostic-notes without_notes", "Show no attached notes."),
        _switch("--mlir-print-stacktrace-on-diagnostic stack_traces", "Attach MLIR's stack to each of its messages."),
        _switch("--mlir-disable-threading on_one_core", "Use one core even for a large file."),
        _switch("--mlir-print-assume-verified no_effect", "No effect: only verified IR is printed."),
        _switch("--mlir-print-op-on-diagnostic no_effect", "No effect: the source line shows the op."),
        _switch("--mlir-pass-pipeline-local-reproducer no_effect", "No effect: a reproducer always has just one pass."),
        Flag("--entry-point-result no_effect", "TYPE", "No effect: the function's signature tells."),
    ],
    "As in mlir-opt, with the extra `dialects` and a C++ compiler": [
        Flag("--mlir-debug-counter debug_counter", "TAG-skip=N,TAG-count=N", "Run only these actions.", multiple=True),
        _switch("--mlir-print-debug-counter print_debug_counter", "Show the counters afterwards."),
        Flag("--log-actions-to", "FILE", "Log each action here; - is standard error."),
        Flag("--log-mlir-actions-filter", "FILE:LINE,...", "Log only the actions at these places.", multiple=True),
        Flag("--profile-actions-to", "FILE", "Write the actions' times here, for Perfetto."),
        Flag("--remarks-filter", "REGEX", "Show the remarks of MLIR's passes in these categories."),
        *(
            Flag(f"--remarks-filter-{kind}", "REGEX", "The same, for this kind of remark.")
            for kind in ("passed", "missed", "failed", "analyse")
        ),
        _choice("--remark-policy", "WHICH", "Show {} remarks.", ("all", "final")),
        _choice("--remark-format", "FORM", "Give them as {}.", ("emitRemark", "yaml", "bitstream")),
        Flag("--remarks-output-file", "FILE", "Default: mlir-remarks.yaml or mlir-remarks.bitstream."),
    ],
}
"""What `--help-all` adds."""

BY_NAME = {
    spelling.lstrip("-"): flag
    for section in (*SECTIONS.values(), *FURTHER_SECTIONS.values())
    for flag in section
    for spelling in flag.opts
}

REFUSED = {
    "mlir-enable-debugger-hook": "the passes run in a child process, where no debugger is waiting",
    "mlir-very-unsafe-disable-verifier-on-parsing": "hclopt's passes rely on valid IR; --repair reads invalid IR",
}
"""The flags of mlir-opt that are not served, and why."""
