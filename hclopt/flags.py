"""Every flag: those that `--help` shows, those of mlir-opt that `--help-all` adds, and those that are refused."""

BARE_VALUES = {"list-passes": "", "split-input-file": "// -----", "verify-diagnostics": "all", "verify-each": "true"}
"""Flags whose value is optional, and what they mean without one."""

REFUSED = (
    "elide-resource-data-from-bytecode",
    "load-dialect-plugin",
    "load-pass-plugin",
    "log-actions-to",
    "log-mlir-actions-filter",
    "mlir-debug-counter",
    "mlir-enable-debugger-hook",
    "mlir-output-format",
    "mlir-pass-pipeline-local-reproducer",
    "mlir-print-debug-counter",
    "mlir-print-elementsattrs-with-hex-if-larger",
    "mlir-print-stacktrace-on-diagnostic",
    "mlir-print-unique-ssa-ids",
    "mlir-print-value-users",
    "mlir-timing-display",
    "mlir-very-unsafe-disable-verifier-on-parsing",
    "profile-actions-to",
    "remark-format",
    "remark-policy",
    "remarks-filter",
    "remarks-output-file",
)
"""mlir-opt's flags that MLIR's Python bindings give no way to serve."""


class Flag:
    """`names` is an optional `-x`, the `--name`, and the field of the options if that is spelt differently.

    The field `-` is none. A flag without a `metavar` takes no value.
    """

    def __init__(
        self,
        names: str,
        metavar: str,
        help: str,
        kind: type = str,
        least: float = 0,
        most: float | None = None,
        choices: str = "",
        is_repeatable: bool = False,
    ) -> None:
        spellings = [name for name in names.split() if name.startswith("-") and name != "-"]
        self.name = spellings[-1].removeprefix("--")
        self.field = names.split()[-1].lstrip("-").replace("-", "_")
        self.usage = f"{', '.join(spellings)} {metavar}".strip()
        self.metavar, self.help, self.kind, self.least, self.most = metavar, help, kind, least, most
        self.choices, self.is_repeatable = choices.split(), is_repeatable


def _switch(names: str, help: str) -> Flag:
    return Flag(names, "", help)


def _choice(names: str, choices: str, help: str, metavar: str = "") -> Flag:
    return Flag(names, metavar or f"[{choices.replace(' ', '|')}]", help, choices=choices)


SECTIONS = {
    "Passes": [
        Flag("--pipeline -", "A,B{opt=1}", "Named pipelines or passes, in order."),
        Flag("-p --pass-pipeline -", "TEXT", "mlir-opt's text, with its exact nesting."),
        Flag("--config", "FILE", "Pipelines of your own. Default: the nearest hclopt.toml or pyproject.toml."),
        Flag("--load", "FILE.py", "Run this file, and use the passes that it defines.", is_repeatable=True),
        _switch("--repair", "Mend invalid IR where that is safe, and report each mend."),
        _switch("--print-pipeline", "Print the passes that this input gets, instead of IR."),
        _switch("--list-pipelines", "List the named pipelines."),
        Flag("--list-passes", "[WORD]", "List the passes; with WORD, those that match and their options."),
    ],
    "Output": [
        Flag("-o --output", "FILE", "Write here, and only on success."),
        _choice(
            "--emit",
            "mlir bytecode llvm obj shared ptx",
            "mlir (the default), bytecode, llvm, obj, shared or ptx.",
            metavar="FORM",
        ),
        _switch("--header", "Write a C header beside an object file or a shared library."),
        Flag("--output-dir", "DIR", "Write one output for each FILE here."),
        Flag("-j --jobs", "N", "Work on this many files at once; 0 is one for each core.", kind=int),
    ],
    "Running": [
        _switch("--run", "Run the result instead of printing it."),
        Flag("--entry", "NAME", "Default: main, top, or the only public function."),
        Flag("--arg arguments", "VALUE", "A number, a JSON list, a .npy file or 'random'.", is_repeatable=True),
        Flag("--results", "FILE.npz", "Save results and arguments instead of printing them."),
        Flag("--expect", "FILE.npz", "Fail if the results differ from these."),
        Flag("--rtol", "X", "Relative tolerance for reals. Default: 1e-5.", kind=float),
        Flag("--atol", "X", "Absolute tolerance for reals. Default: 1e-8.", kind=float),
        Flag("--repeat", "N", "Run N times, and report the time apart from compiling.", kind=int, least=1),
        Flag("--opt-level", "N", "LLVM's optimisation; also -O0 to -O3.", kind=int, most=3),
        Flag("--shared-libs", "A,B", "Libraries that the program calls into.", is_repeatable=True),
        Flag("--target-cpu", "CPU", "Generate code for this CPU. Default: the host's."),
    ],
    "With --pipeline=optimize": [
        _switch("--fast-math", "Also allow reassociation and fused multiply-add."),
        Flag("--threads", "N", "Run parallel loops on this many threads.", kind=int, least=1, most=1024),
        _switch("--remarks", "Say what was done to each loop nest, or why not."),
    ],
    "Debugging": [
        _switch("--diff", "Show what each pass changed."),
        _switch("--timing", "Show each pass's time and op count."),
        Flag("--start-at", "NAME", "Skip everything before this stage or pass."),
        Flag("--stop-after", "NAME", "Skip everything after this stage or pass."),
        Flag("--save-temps", "DIR", "Keep the IR before each pass, ready to replay."),
        _switch("--check-each", "Run the program after each pass; name the first that changes it."),
        _switch("--check-bounds", "Stop at an access that is out of range."),
        _switch("--reduce", "Shrink an input that fails, crashes or miscompiles."),
        Flag("--timeout", "SECONDS", "Give up on a file after this long.", kind=float, least=1e-6, most=1e7),
    ],
    "Messages and help": [
        _choice("--diagnostics", "text json github", "text, json or github.", metavar="FORM"),
        _switch("--werror", "Fail on warnings."),
        _switch("--quiet", "Show errors only."),
        _choice("--completion", "bash zsh fish", "Print a completion script for bash, zsh or fish.", metavar="SHELL"),
        _switch("--help", "This page."),
        _switch("--help-all", "With every flag."),
        _switch("--version", "The versions of hclopt and of its LLVM."),
    ],
}

MLIR_OPT = [
    _switch("--allow-unregistered-dialect", "Accept generic ops of unknown dialects."),
    _switch("--no-implicit-module", "Take the file's one op as the root."),
    Flag("--irdl-file", "FILE", "Load these IRDL dialects first."),
    Flag("--split-input-file split_marker", "[=MARKER]", "Treat each part of the file on its own."),
    Flag("--output-split-marker", "MARKER", "Put this between the parts' outputs."),
    _choice("--verify-diagnostics", "all only-expected", "Check diagnostics against expected-* comments."),
    Flag("--verify-each", "[=false]", "Verify after each pass, as by default.", kind=bool),
    _switch("--verify-roundtrip", "Check that the input survives printing and parsing."),
    _switch("--run-reproducer", "Run the pipeline that the file names."),
    _switch("--dump-pass-pipeline", "Show the pipeline before running it."),
    _switch("--show-dialects", "List the dialects."),
    _switch("--emit-bytecode", "As --emit=bytecode."),
    Flag("--emit-bytecode-version bytecode_version", "N", "Write this version of the format.", kind=int),
    _switch("--mlir-print-op-generic op_generic", "Print the generic form."),
    _switch("--mlir-print-debuginfo debuginfo", "Print locations."),
    _switch("--mlir-pretty-debuginfo pretty_debuginfo", "Print them for people."),
    _switch("--mlir-print-local-scope local_scope", "Print no aliases."),
    _switch("--mlir-print-skip-regions skip_regions", "Print no regions."),
    _switch("--mlir-use-nameloc-as-prefix nameloc_as_prefix", "Name values after their locations."),
    Flag("--mlir-elide-elementsattrs-if-larger elide_elements", "N", "Elide larger constants.", kind=int),
    Flag("--mlir-elide-resource-strings-if-larger elide_resources", "N", "Elide longer resources.", kind=int),
    Flag("--mlir-print-ir-before print_before", "PASS", "Print the IR before these passes.", is_repeatable=True),
    Flag("--mlir-print-ir-after print_after", "PASS", "Print the IR after these passes.", is_repeatable=True),
    _switch("--mlir-print-ir-before-all print_before_all", "Print the IR before each pass."),
    _switch("--mlir-print-ir-after-all print_after_all", "Print the IR after each pass."),
    _switch("--mlir-print-ir-after-change print_after_change", "Only if the pass changed it."),
    _switch("--mlir-print-ir-after-failure print_after_failure", "Only if the pass failed."),
    _switch("--mlir-print-ir-module-scope print_module_scope", "Print the whole module each time."),
    Flag("--mlir-print-ir-tree-dir print_tree_dir", "DIR", "Print into files under DIR."),
    _switch("--mlir-timing", "Show upstream's timing report."),
    _switch("--mlir-pass-statistics statistics", "Show the passes' statistics."),
    _choice("--mlir-pass-statistics-display statistics_display", "pipeline list", "How to show them."),
    Flag("--mlir-pass-pipeline-crash-reproducer crash_reproducer", "FILE", "Where a failed pass's reproducer goes."),
    Flag("--mlir-generate-reproducer generate_reproducer", "FILE", "Write a reproducer in any case."),
    _choice("--mlir-diagnostic-verbosity-level verbosity", "errors warnings remarks", "The mildest kind to show."),
    _switch("--mlir-disable-diagnostic-notes without_notes", "Show no attached notes."),
    _switch("--mlir-disable-threading on_one_core", "Use one core even for a large file."),
    _switch("--mlir-print-assume-verified -", "No effect: only verified IR is printed."),
    _switch("--mlir-print-op-on-diagnostic -", "No effect: the source line shows the op."),
]

BY_NAME = {flag.name: flag for section in (*SECTIONS.values(), MLIR_OPT) for flag in section}
