"""Makes a unit of a source, and finds the steps that are to run on it."""

from collections.abc import Collection

from hclopt.driver.task import ReadOptions, Task
from hclopt.engine import nests, plan, tree
from hclopt.engine.options import PassOptions, PassRequest
from hclopt.hcl import may_have_marks
from hclopt.ir import printing
from hclopt.ir.context import native_errors
from hclopt.native.bindings import ir
from hclopt.reader import Source, read, resources
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import Diagnostic, Report

_LOWERING_PIPELINES = {"lower-llvm", "lower-nvvm", "bufferize", "optimize"}
_FOREIGN_SIGNS = (b"hlo", b"torch", b"tm_tensor")


def load(source: Source, task: Task, report: Report, compiles: bool) -> tuple[Unit, list[tree.Step]]:
    """The steps depend on a reproducer in the file, and what counts as a fault in the file depends on the steps."""
    options, external = task.reading, resources.read(source.code)
    passes = _with_reproducer(task.passes, external, report) if task.passes.run_reproducer else task.passes
    if options.irdl_file:
        from hclopt.extensions import irdl

        irdl.load(options.irdl_file)
    if source.is_onnx:
        from hclopt.reader import frontends

        parsed, steps = frontends.from_onnx(source, report), plan.make(passes)
    elif options.no_implicit_module:
        with native_errors("the input is not valid MLIR"):
            parsed = ir.Operation.parse(source.data.decode(errors="replace"), source_name=source.name)
        steps = plan.make(passes, parsed.operation.name)
    else:
        steps = plan.make(passes)
        source.is_verbatim = bool(task.messages.verify_diagnostics) and not options.repair
        names = {call.name for call in tree.calls(steps)}
        source.allows_unregistered = ir.Context.current.allow_unregistered_dialects
        source.is_for_lowering = compiles or task.emitting.form.is_hardware or bool(names & _LOWERING_PIPELINES)
        foreign = _converted(source, report) if source.is_for_lowering else None
        parsed = _read_module(source, options, names, report) if foreign is None else foreign
    plan.refuse_unheeded_tuning(steps, passes.tuning)
    unit = Unit(source, parsed, external)
    # The messages of a design with streams are compiled into it.
    if task.emitting.printing.debuginfo or (unit.has_hcl and b"stream" in source.code):
        source.name_locations(unit.root)
    if options.verify_roundtrip:
        printing.check_roundtrip(unit.root)
    for warning in nests.missed_function_warnings(steps, unit.root):
        report(warning)
    return unit, steps


def _converted(source: Source, report: Report) -> ir.Module | None:
    if source.is_verbatim or not (source.is_bytecode or any(sign in source.code for sign in _FOREIGN_SIGNS)):
        return None

    from hclopt.native import plugins
    from hclopt.reader import frontends

    is_users = plugins.has_users_dialect("stablehlo", "chlo", "torch", "tm_tensor")
    return None if is_users else frontends.converted(source, report)


def _with_reproducer(passes: PassOptions, external: resources.Resources, report: Report) -> PassOptions:
    """Takes the reproducer out of the resources. As upstream, the command line's passes follow its own."""
    if (stored := resources.pipeline_of(external)) is None:
        report(Diagnostic("--run-reproducer: this input names no pipeline", severity="warning"))
        return passes
    del external[resources.REPRODUCER]
    return passes._replace(requests=(PassRequest("stored", stored), *passes.requests))


def _read_module(source: Source, options: ReadOptions, pass_names: Collection[str], report: Report) -> ir.Module:
    def mend(root: ir.Operation) -> bool:
        from hclopt.passes.repair import mending

        return mending.mend_invalid(root, options.repair, pass_names, report)

    module = read(source, report, None if source.is_verbatim else mend)
    if options.repair:
        from hclopt.passes.repair import mending

        mending.mend_valid(module.operation, pass_names, report)
    elif not source.is_verbatim and may_have_marks(source.code):
        from hclopt.passes.repair import contradictions

        contradictions.warn(module.operation, pass_names, report)
    return module
