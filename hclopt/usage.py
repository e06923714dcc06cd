"""From a command line to one options object, refusing flags that would have no effect."""

from typing import Any

from hclopt import flags, hcl_opt
from hclopt.argv import CommandLine
from hclopt.engine import config
from hclopt.native.print_flags import PrintFlags
from hclopt.options import Instruments, Options, PipelineRequest
from hclopt.support.diagnostics import Diagnostic, UsageError

FLAG_NAMES = [*flags.BY_NAME, *hcl_opt.FLAGS]

_COMMA_LISTS = ("shared_libs", "print_before", "print_after")


def options_from(line: CommandLine) -> Options:
    values = dict(line.values)
    for name in values.keys() & _COMMA_LISTS:
        values[name] = tuple(item for items in values[name] for item in items.split(",") if item)
    if values.pop("emit_bytecode", False):
        values["emit"] = "bytecode"
    values["config"] = config.find(values.get("config"))
    printing, instruments = (_take(values, group._fields) for group in (PrintFlags, Instruments))
    options = Options(
        inputs=tuple(line.files) or ("-",),
        requests=tuple(PipelineRequest(*request) for request in line.requests),
        printing=PrintFlags(**printing),
        instruments=Instruments(**instruments),
        **values,
    )
    options = hcl_opt.adapt(options)
    _refuse_ignored_flags(options)
    return options


def _take(values: dict[str, Any], names: tuple[str, ...]) -> dict[str, Any]:
    return {name: values.pop(name) for name in names if name in values}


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
        (o.header and o.emit not in ("obj", "shared"), "--header needs --emit=obj or shared"),
        (o.header and o.output == "-" and o.output_dir is None, "--header needs -o FILE, to write it beside"),
        (o.header and o.output.endswith(".h"), "--header would overwrite the output"),
        (o.jobs != 1 and not is_batch, "-j needs --output-dir"),
    ]
    if broken := [Diagnostic(message) for applies, message in rules if applies]:
        raise UsageError(broken)
