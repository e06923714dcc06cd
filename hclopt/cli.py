"""The command line: arguments to one options object. Nothing here imports MLIR."""

import signal
import sys
from typing import Any, NoReturn

import click

from hclopt import __version__, argv, diagnostics, flags, hcl_opt
from hclopt.diagnostics import Diagnostic, HcloptError, UsageError, show
from hclopt.options import Instruments, Options, PrintFlags

_INTRODUCTION = """\
Usage: hclopt [FILE...] [PASSES] [OPTIONS]

Run MLIR passes on FILE (default: standard input), then print or run the result.

  hclopt input.mlir --pipeline=lower-llvm
  hclopt input.mlir --run --arg 3 --arg '[1, 2]'
  hclopt input.mlir -affine-loop-tile=tile-size=8 -canonicalize

Any pass is a flag, and a function pass reaches every function at any depth. One dash works as
well as two. The flags of mlir-opt and hcl-opt work too: --help-all lists them.
"""
_COMMA_LISTS = ("shared_libs", "print_before", "print_after")
_INFORMATION = [
    click.Option([name], is_flag=True, help=help)
    for name, help in (("--help", "This page."), ("--help-all", "With every flag."), ("--version", "The version."))
]
_OPTIONS = [*(option for section in flags.SECTIONS.values() for option in section), *flags.MLIR_OPT, *_INFORMATION]
_COMMAND = click.Command("hclopt", params=[click.Argument(["inputs"], nargs=-1), *_OPTIONS], add_help_option=False)
_TAKES_VALUE = {option.opts[-1].removeprefix("--"): not option.is_flag for option in _OPTIONS}


def parse(arguments: list[str]) -> Options:
    own, requests = argv.split(arguments, _TAKES_VALUE)
    try:
        context = _COMMAND.make_context("hclopt", own)
    except click.UsageError as error:
        raise UsageError(error.format_message(), help="see hclopt --help") from None
    values = {name: value for name, value in context.params.items() if value is not None and value != ()}
    if any(wanted := [values.pop(name) for name in ("help", "help_all", "version")]):
        click.echo(f"hclopt {__version__}" if wanted[2] else _help(context, everything=wanted[1]))
        sys.exit(0)
    for name in values.keys() & _COMMA_LISTS:
        values[name] = tuple(item for items in values[name] for item in items.split(",") if item)
    if values.pop("emit_bytecode"):
        values["emit"] = "bytecode"
    printing, instruments = (_take(values, group._fields) for group in (PrintFlags, Instruments))
    options = Options(
        requests=tuple(requests), printing=PrintFlags(**printing), instruments=Instruments(**instruments), **values
    )
    options = hcl_opt.adapt(options)
    _refuse_ignored_flags(options)
    return options


def _take(values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: values.pop(name) for name in names if name in values}


def _help(context: click.Context, everything: bool) -> str:
    page = click.HelpFormatter(width=100)
    for title, section in {
        **flags.SECTIONS,
        "About": _INFORMATION,
        **({"As in mlir-opt": flags.MLIR_OPT} if everything else {}),
    }.items():
        with page.section(title):
            names = [(option.get_help_record(context) or ("",))[0] for option in section]
            page.write_dl([(name, option.help or "") for name, option in zip(names, section, strict=True)], col_max=44)
    if everything:
        with page.section("As in hcl-opt"):
            page.write_text(", ".join(f"--{name}" for name in hcl_opt.FLAGS))
    return f"{_INTRODUCTION}\n{page.getvalue().rstrip()}"


def _refuse_ignored_flags(o: Options) -> None:
    executes = o.run or o.check_each
    writes_ir = not (o.run or o.print_pipeline or o.reduce)
    is_batch = len(o.inputs) > 1 or o.output_dir is not None
    # A misspelt flag reads as a pass, and then its value as a second file.
    passes = ", ".join(f"-{request.text}" for request in o.requests if request.kind == "flag")
    rules = [
        (o.entry is not None and not executes, "--entry needs --run"),
        (o.arguments and not executes, "--arg needs --run"),
        (o.results is not None and not o.run, "--results needs --run"),
        (o.expect is not None and (not o.run or o.reduce), "--expect needs --run, and does not go with --reduce"),
        (o.check_bounds and not o.run, "--check-bounds needs --run"),
        (
            (o.rtol, o.atol) != (None, None) and not (o.expect or o.check_each),
            "tolerances need --expect or --check-each",
        ),
        (o.run and o.print_pipeline, "--run and --print-pipeline exclude each other"),
        (o.run and not o.reduce and o.output != "-", "--run writes to standard output; use --results to save values"),
        (o.emit != "mlir" and not writes_ir, "--emit does not go with --run, --reduce or --print-pipeline"),
        (o.bytecode_version is not None and o.emit != "bytecode", "--emit-bytecode-version needs --emit-bytecode"),
        (o.repeat is not None and (not o.run or o.reduce), "--repeat needs --run, and does not go with --reduce"),
        (o.shared_libs and not (executes or o.emit == "shared"), "--shared-libs needs --run or --emit=shared"),
        (
            o.printing != PrintFlags() and o.run and not o.instruments.prints_ir,
            "--run prints no IR to apply -mlir-print to",
        ),
        (o.no_implicit_module and o.compiles, "compiling needs a module, so --no-implicit-module does not go with it"),
        (o.split_marker is not None and (o.reduce or o.save_temps), "--reduce and --save-temps take no split input"),
        (o.split_marker is not None and o.emit in ("obj", "shared"), "object files cannot be joined by split markers"),
        (
            len(o.inputs) > 1 and o.output_dir is None,
            f"several files ({', '.join(o.inputs[:3])}) need --output-dir"
            + f"; taken as passes: {passes}" * bool(passes),
        ),
        (is_batch and (o.run or o.reduce or o.save_temps), "--run, --reduce and --save-temps take one file"),
        (o.output_dir is not None and o.output != "-", "-o and --output-dir exclude each other"),
        (o.output_dir is not None and "-" in o.inputs, "--output-dir needs named files"),
        (o.jobs != 1 and not is_batch, "-j needs --output-dir"),
    ]
    if broken := [Diagnostic(message) for applies, message in rules if applies]:
        raise UsageError(broken)


def main() -> NoReturn:
    # Neither a closed pipe nor an early Ctrl-C may end in a traceback.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        options = parse(sys.argv[1:])
        diagnostics.style.form = options.diagnostics

        from hclopt.launch import launch

        sys.exit(launch(options, [*_TAKES_VALUE, *hcl_opt.FLAGS]))
    except HcloptError as error:
        for diagnostic in error.diagnostics:
            show(diagnostic)
        sys.exit(error.status)
