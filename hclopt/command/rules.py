"""The rules between flags: none is accepted and then ignored."""

import os
import re
from collections.abc import Iterator

from hclopt.command import overwriting
from hclopt.engine.options import Instruments
from hclopt.native.print_flags import PrintFlags
from hclopt.process.request import Request
from hclopt.support.diagnostics import Diagnostic, UsageError

Rule = tuple[object, str]
"""Whether it is broken, and what to say then."""


def check(request: Request) -> None:
    groups = (_calling, _interpreting, _running, _emitting, _watching, _many_files)
    rules = [rule for group in groups for rule in group(request)]
    broken = [message for is_broken, message in rules if is_broken] or list(overwriting.objections(request))
    if broken:
        raise UsageError(map(Diagnostic, broken))


def _calling(request: Request) -> Iterator[Rule]:
    task, reduces = request.task, request.debugging.reduce
    call, running = task.invocation, task.running
    has_entry = request.executes or task.emitting.form.is_hardware
    yield call.entry is not None and not has_entry, "--entry needs --run"
    yield call.arguments and not request.executes, "--arg needs --run"
    yield running.results is not None and not task.run, "--results needs --run"
    for name, value in (("expect", running.expect), ("repeat", running.repeat)):
        yield value is not None and (reduces or not task.run), f"--{name} needs --run, and does not go with --reduce"
    yield task.passes.check_bounds and not task.run, "--check-bounds needs --run"
    yield task.passes.check_races and not task.run, "--check-races needs --run"
    for name, value in (("stream-report", running.stream_report), ("trace", running.trace is not None)):
        yield value and (reduces or not task.run), f"--{name} needs --run, and does not go with --reduce"
    is_at_odds = task.passes.unbounded_streams or task.print_pipeline or reduces
    yield task.size_streams and is_at_odds, "--size-streams excludes --unbounded-streams, --print-pipeline and --reduce"


def _interpreting(request: Request) -> Iterator[Rule]:
    task, running = request.task, request.task.running
    yield running.interpret and not task.run, "--interpret needs --run"
    yield running.max_steps is not None and not running.interpret, "--max-steps needs --interpret"
    compiles_too = request.debugging.check_each
    for_compiled_code = {
        "repeat": running.repeat,
        "profile": task.passes.profile,
        "check-races": task.passes.check_races,
        "stream-report": running.stream_report,
        "trace": running.trace,
        "perf-map": task.code.perf_map,
        "shared-libs": task.code.shared_libs and not compiles_too,
        "opt-level": task.code.opt_level is not None and not compiles_too,
        "target-cpu": task.code.target_cpu and not compiles_too,
    }
    for name, is_given in for_compiled_code.items():
        yield is_given and running.interpret, f"--{name} is for compiled code, and does not go with --interpret"


def _running(request: Request) -> Iterator[Rule]:
    task, reduces = request.task, request.debugging.reduce
    call, running = task.invocation, task.running
    yield task.code.perf_map and not task.run, "--perf-map needs --run"
    is_alone = task.run and not (reduces or request.debugging.check_each)
    yield task.passes.profile and not is_alone, "--profile needs --run, and does not go with --check-each or --reduce"
    compares = running.expect or request.debugging.check_each or task.emitting.hls_project
    yield (call.rtol, call.atol) != (None, None) and not compares, "tolerances need --expect or --check-each"
    yield task.run and task.print_pipeline, "--run and --print-pipeline exclude each other"
    has_output = task.emitting.output != "-" and not reduces
    yield task.run and has_output, "--run writes to standard output; use --results to save values"
    prints_no_ir = task.run and not task.passes.instruments.prints_ir
    yield prints_no_ir and task.emitting.printing != PrintFlags(), "--run prints no IR to apply -mlir-print to"


def _emitting(request: Request) -> Iterator[Rule]:
    task, emitting, debugging = request.task, request.task.emitting, request.debugging
    is_object, is_split = emitting.emit in ("obj", "shared"), task.reading.split_marker is not None
    writes_no_ir = task.run or task.print_pipeline or debugging.reduce
    flag = "--estimate" if emitting.emit == "estimate" else "--emit"
    yield emitting.emit != "mlir" and writes_no_ir, f"{flag} does not go with --run, --reduce or --print-pipeline"
    has_project = emitting.hls_project is not None
    yield emitting.part is not None and not has_project, "--part needs --hls-project"
    has_clock = has_project or emitting.emit == "estimate" or task.size_streams
    yield emitting.clock is not None and not has_clock, "--clock needs --hls-project, --estimate or --size-streams"
    prints_no_ir = emitting.emit == "estimate" and not task.passes.instruments.prints_ir
    yield prints_no_ir and emitting.printing != PrintFlags(), "--estimate prints no IR to apply -mlir-print to"
    is_elsewhere = emitting.output != "-" or request.is_batch or is_split
    yield has_project and is_elsewhere, "--hls-project takes one whole file, and no -o"
    is_lifted, is_drawn = task.passes.unbounded_streams, emitting.form.is_hardware or emitting.emit == "dot"
    yield is_lifted and is_drawn, "--unbounded-streams is for the CPU, not for hls, estimate or dot"
    has_version = emitting.bytecode_version is not None
    yield has_version and emitting.emit != "bytecode", "--emit-bytecode-version needs --emit-bytecode"
    elides = emitting.elides_resources
    yield elides and emitting.emit != "bytecode", "--elide-resource-data-from-bytecode needs --emit-bytecode"
    links = request.executes or emitting.emit == "shared"
    yield task.code.shared_libs and not links, "--shared-libs needs --run or --emit=shared"
    has_triple = task.code.target_triple is not None
    yield has_triple and not emitting.form.is_compiled, "--target-triple needs --emit=llvm, obj or shared"
    is_bare = task.reading.no_implicit_module
    yield is_bare and request.compiles, "compiling needs a module, so --no-implicit-module does not go with it"
    yield is_split and (debugging.reduce or debugging.save_temps), "--reduce and --save-temps take no split input"
    yield is_split and is_object, "object files cannot be joined by split markers"
    if emitting.header:
        yield not is_object, "--header needs --emit=obj or shared"
        has_no_place = emitting.output in ("-", os.devnull) and request.output_dir is None
        yield has_no_place, "--header needs -o FILE, to write it beside"
        yield emitting.output.endswith(".h"), "--header would overwrite the output"


def _watching(request: Request) -> Iterator[Rule]:
    instruments, plain = request.task.passes.instruments, Instruments()
    is_styled = (instruments.timing_display, instruments.timing_format) != (plain.timing_display, plain.timing_format)
    yield is_styled and not instruments.mlir_timing, "--mlir-timing-display and --mlir-output-format need --mlir-timing"
    watching = instruments.watching
    yield (
        watching.print_debug_counter and not watching.counters,
        "--mlir-print-debug-counter needs --mlir-debug-counter",
    )
    yield watching.logged_places and not watching.log_actions_to, "--log-mlir-actions-filter needs --log-actions-to"
    has_settings = watching.remarks_path or watching.remark_policy != plain.watching.remark_policy
    yield has_settings and not any(watching.remark_filters), "--remark-format and --remark-policy need --remarks-filter"
    yield from ((not _is_regex(each), f"'{each}' is no regular expression") for each in watching.remark_filters if each)
    is_unheeded = watching.remarks_output_file and not watching.remarks_path
    yield is_unheeded, "--remarks-output-file needs --remark-format=yaml or bitstream"
    paths = {watching.log_actions_to, watching.profile_actions_to, watching.remarks_path} - {"", "-"}
    is_repeated = request.is_batch or request.task.reading.split_marker is not None or request.debugging.reduce
    yield paths and is_repeated, "a file of actions or remarks is for one run on one whole input"


def _is_regex(text: str) -> bool:
    try:
        re.compile(text)
    except re.error:
        return False
    return True


def _many_files(request: Request) -> Iterator[Rule]:
    output, debugging = request.task.emitting.output, request.debugging
    if not request.is_batch:
        yield request.jobs != 1, "-j needs --output-dir"
        return
    # A misspelt flag reads as a pass, and then its value as a second file.
    passes = ", ".join(f"-{each.text}" for each in request.task.passes.requests if each.kind == "flag")
    yield (
        request.output_dir is None and output != os.devnull,
        f"several files ({', '.join(request.inputs[:3])}) need --output-dir, or -o {os.devnull} to keep no output"
        + (f"; taken as passes: {passes}" if passes else ""),
    )
    yield request.task.run or debugging.reduce or debugging.save_temps, "--run, --reduce and --save-temps take one file"
    yield request.output_dir is not None and output != "-", "-o and --output-dir exclude each other"
    yield "-" in request.inputs, "--output-dir needs named files"
