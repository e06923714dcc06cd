"""The command line: arguments to one options object. Nothing here imports MLIR."""

import sys
from typing import Any, NoReturn

import click

from hclopt import __version__, argv
from hclopt.diagnostics import Diagnostic, HcloptError, UsageError, show
from hclopt.options import Options

_OPTIONAL_VALUE = {"list-passes"}


@click.command(options_metavar="[PASSES] [OPTIONS]", context_settings={"max_content_width": 100})
@click.argument("input", metavar="[FILE]", default="-")
@click.option("--pipeline", metavar="A,B{opt=1}", expose_value=False, help="Named pipelines or passes, in order.")
@click.option("--pass-pipeline", metavar="TEXT", expose_value=False, help="mlir-opt's text, with its exact nesting.")
@click.option("-o", "--output", metavar="FILE", default="-", help="Write here, and only on success.")
@click.option(
    "--emit", type=click.Choice(["mlir", "bytecode", "llvm", "obj", "shared"]), default="mlir", help="Output form."
)
@click.option("--allow-unregistered-dialect", is_flag=True, help="Accept generic ops of unknown dialects.")
@click.option("--mlir-print-op-generic", is_flag=True, help="Print the generic form.")
@click.option("--repair", is_flag=True, help="Mend invalid IR where that is safe, and report each mend.")
@click.option("--run", is_flag=True, help="Run the result instead of printing it.")
@click.option("--entry", metavar="NAME", help="Function to run. Default: main, top, or the only public one.")
@click.option(
    "--arg", "arguments", metavar="VALUE", multiple=True, help="A number, a JSON list, a .npy file or 'random'."
)
@click.option("--results", metavar="FILE.npz", help="Save results and arguments instead of printing them.")
@click.option("--opt-level", metavar="N", type=click.IntRange(0, 3), help="LLVM's optimisation; also -O0 to -O3.")
@click.option("--shared-libs", metavar="A,B", multiple=True, help="Libraries that the program calls into.")
@click.option("--target-cpu", metavar="CPU", help="Generate code for this CPU. Default: the host's.")
@click.option("--print-pipeline", is_flag=True, help="Print the passes that this input gets, instead of IR.")
@click.option("--list-pipelines", is_flag=True, help="List the named pipelines.")
@click.option("--list-passes", metavar="[WORD]", help="List the passes; with WORD, those that match and their options.")
@click.version_option(__version__, prog_name="hclopt", message="%(prog)s %(version)s")
def command(**_: Any) -> None:
    """Run MLIR passes on FILE (default: standard input), then print or run the result.

    \b
      hclopt input.mlir --pipeline=lower-llvm
      hclopt input.mlir --run --arg 3 --arg '[1, 2]'
      hclopt input.mlir -affine-loop-tile=tile-size=8 -canonicalize

    Any pass is a flag, and a function pass reaches every function at any depth. One dash works as well as two.
    """


def flag_arities() -> dict[str, argv.Arity]:
    arities: dict[str, argv.Arity] = {"help": "none"}
    for option in command.params:
        if isinstance(option, click.Option):
            name = option.opts[-1].removeprefix("--")
            arities[name] = "none" if option.is_flag else "optional" if name in _OPTIONAL_VALUE else "one"
    return arities


def parse(arguments: list[str]) -> Options:
    own, requests = argv.split(arguments, flag_arities())
    try:
        values = command.make_context("hclopt", own).params
    except click.UsageError as error:
        # A misspelt flag reads as a pass, and then its value as a second file.
        passes = ", ".join(f"-{request.text}" for request in requests if request.kind == "flag")
        taken = f"taken as passes: {passes}; " if passes else ""
        raise UsageError(error.format_message(), help=f"{taken}see hclopt --help") from None
    values["shared_libs"] = tuple(path for paths in values["shared_libs"] for path in paths.split(",") if path)
    options = Options(requests=tuple(requests), **values)
    _refuse_ignored_flags(options)
    return options


def _refuse_ignored_flags(options: Options) -> None:
    prints_ir = not options.run and not options.print_pipeline
    compiles = options.run or options.emit in ("llvm", "obj", "shared")
    links = options.run or options.emit == "shared"
    rules = [
        (options.entry is not None and not options.run, "--entry needs --run"),
        (options.arguments and not options.run, "--arg needs --run"),
        (options.results is not None and not options.run, "--results needs --run"),
        (options.run and options.print_pipeline, "--run and --print-pipeline exclude each other"),
        (options.run and options.output != "-", "--run writes to standard output; use --results to save values"),
        (options.emit != "mlir" and not prints_ir, "--emit does not go with --run or --print-pipeline"),
        (options.opt_level is not None and not compiles, "-O needs --run or --emit=llvm, obj or shared"),
        (options.target_cpu is not None and not compiles, "--target-cpu needs --run or --emit=llvm, obj or shared"),
        (options.shared_libs and not links, "--shared-libs needs --run or --emit=shared"),
        (
            options.mlir_print_op_generic and not (prints_ir and options.emit == "mlir"),
            "--mlir-print-op-generic applies only when MLIR text is printed",
        ),
    ]
    if broken := [Diagnostic(message) for applies, message in rules if applies]:
        raise UsageError(broken)


def main() -> NoReturn:
    try:
        options = parse(sys.argv[1:])
    except click.exceptions.Exit as done:
        sys.exit(done.exit_code)
    except HcloptError as error:
        for diagnostic in error.diagnostics:
            show(diagnostic)
        sys.exit(error.status)

    from hclopt.supervisor import Announce, supervise

    def work(announce: Announce) -> int:
        from hclopt.driver import drive

        return drive(options, announce, other_flags=list(flag_arities()))

    sys.exit(supervise(work, "<stdin>" if options.input == "-" else options.input))
