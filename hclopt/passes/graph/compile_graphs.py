from collections.abc import Iterator
from dataclasses import dataclass, field

from hclopt.analysis.effects import effects_of
from hclopt.ir import constants, effects, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import position
from hclopt.ir.inventory import find
from hclopt.kernels.plan import machine
from hclopt.kernels.plan.settings import Settings
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.graph import fusion, padding, products, sweeps, upsampling, winograd
from hclopt.passes.graph.dots import Dots
from hclopt.passes.graph.expressions import Read, Tensor, is_view
from hclopt.passes.graph.extents import Extents, is_dynamic
from hclopt.passes.graph.fusion import Fused
from hclopt.passes.graph.planning import Planner
from hclopt.passes.graph.program import GraphFunctions, Stage
from hclopt.passes.graph.reading import Reader, Unreadable
from hclopt.passes.graph.schedules import Schedule
from hclopt.passes.graph.sweeps import Sweep
from hclopt.support.diagnostics import Diagnostic, Report

# To do these before a graph's assertions can only change which of two failures is reported.
_UNSEEN = ("arith.", "affine.apply", "tensor.", "cf.assert")
_CONTROL_FLOW = ("func.func", "scf.for", "scf.if", "scf.while")


@dataclass(frozen=True)
class CompileGraphs(Settings, Pass):
    """Compile each graph of linalg and tensor ops into fused, vectorised kernels.

    Constants are computed and packed once, layouts are carried from op to op, and temporaries share one arena.
    It runs between mark-user-buffers and one-shot-bufferize.
    """

    assumes_valid_accesses = True

    fast_math: bool = field(default=False, metadata={"help": "Also reorder sums, and use Winograd's convolution"})

    def run(self, root: ir.Operation, report: Report) -> None:
        target, programs = machine.describe(self, root), dict[ir.Block, GraphFunctions]()
        remarks: list[Diagnostic] = []
        for function in find(root, ("func.func",)):
            if ops.enclosing(function, ("gpu.module",)) is not None:
                continue
            if function.block not in programs:
                programs[function.block] = GraphFunctions(function, self.threads, self.fast_math, target.is_usual_linux)
            for block in list(_blocks(function)):
                _Block(self, target, programs[function.block], remarks).compile(block)
        for program in programs.values():
            program.finish()
        for remark in sorted(remarks, key=lambda each: each.position or ()) if self.remarks else ():
            report(remark)


def _blocks(op: ir.Operation) -> Iterator[ir.Block]:
    if op.name not in _CONTROL_FLOW:
        return
    for block in ops.blocks(op):
        yield block
        for child in ops.ops_in(block):
            yield from _blocks(child)


class _Block:
    """A graph ends at the first other op that needs one of its values, or that may change a buffer which it reads."""

    def __init__(
        self, settings: CompileGraphs, target: machine.Machine, program: GraphFunctions, remarks: list[Diagnostic]
    ) -> None:
        self._settings, self._machine, self._program = settings, target, program
        self._remarks = remarks
        self._extents = Extents()
        self._reader = Reader(settings.fast_math, self._extents)
        self._dots = Dots(target, settings.fast_math)
        self._pending: dict[ir.Value, Tensor] = {}
        self._checked: list[Tensor] = []
        self._read: list[ir.Operation] = []
        self._since = 0

    def compile(self, block: ir.Block) -> None:
        for stretch in _stretches(block):
            for op in self._extents.study(stretch) if _is_dynamic(stretch) else stretch:
                if not self._try_to_read(op) and self._has_to_wait(op):
                    self._end_graph(op)
        self._clean_up()

    def _has_to_wait(self, op: ir.Operation) -> bool:
        if not self._pending:
            return False
        used = ops.captured_values(op) if op.regions else list(op.operands)
        follows_checks = bool(self._checked) and not op.name.startswith(_UNSEEN)
        return follows_checks or any(value in self._pending for value in used) or _may_write(op)

    def _try_to_read(self, op: ir.Operation) -> bool:
        needs_graph = any(value in self._pending for value in op.operands)
        is_scalar = needs_graph and not any(map(ops.is_tensor, op.results.types))
        try:
            self._reader.read_scalar(op) if is_scalar else self._reader.read(op)
        except Unreadable:
            return False
        self._read.append(op)
        for value in op.results:
            tensor = self._reader.tensors[value]
            if tensor.formula is None:
                continue
            self._rewrite(tensor)
            # A fill, or a view that bufferization makes for nothing, can stay for any other op that needs it.
            copies = isinstance(tensor.formula.value, Read) and op.name.startswith("linalg.")
            is_of_constant = copies and self._reader.constant(value) is not None
            if needs_graph or not is_view(tensor) or (copies and not is_of_constant):
                self._pending[value] = tensor
            if tensor.formula.checks:
                self._checked.append(tensor)
        return True

    def _rewrite(self, tensor: Tensor) -> None:
        if self._settings.fast_math and tensor.formula:
            upsampling.rewrite(tensor)
            formula = padding.with_bytes_padded(padding.without_idle_steps(tensor.formula))
            tensor.formula = products.with_scales_outside(products.in_single_precision(formula))
        self._dots.rewrite(tensor)
        if self._settings.fast_math:
            winograd.rewrite(tensor, self._machine)

    def _end_graph(self, before: ir.Operation) -> None:
        members = self._read[self._since :]
        inside = {each for op in members for each in ops.walk(op)}
        users = {value: [use for use in ops.uses(value) if use[0] not in inside] for value in self._pending}
        results = {value: self._pending[value] for value, uses in users.items() if uses}
        fused, homes = fusion.fuse(list(results.values()), self._checked)
        planner = Planner(self._machine, self._settings.fast_math, homes, list(results.values()))
        kept = {*results.values(), *homes}
        stages = [self._stage(planner, each) for each in sweeps.grouped(fused, kept, self._machine)]
        if kernels := [kernel for stage in stages for kernel in stage.kernels]:
            build = Builder(ir.InsertionPoint(before), kernels[-1][1].location)
            buffers = {value: (tensor, planner.results[tensor]) for value, tensor in results.items()}
            for old, new in self._program.call(build, self._extents, stages, planner.inputs, buffers).items():
                self._extents.replaced[old] = new
                for user, slot in users[old]:
                    user.operands[slot] = new
        self._pending, self._checked, self._since = {}, [], len(self._read)

    def _stage(self, planner: Planner, work: Fused | Sweep) -> Stage:
        blocks, members = work if isinstance(work, Sweep) else (None, [work])
        kernels: list[tuple[Schedule, ir.Operation]] = []
        for each in members:
            if own := list(planner.kernels(each, 1 if blocks else self._settings.threads, blocks is not None)):
                kernels += [(schedule, each.origin) for schedule in own]
                words = [f"{each.fused_ops} fused ops" if each.fused_ops > 1 else "one op"]
                words.append(max(own, key=lambda schedule: schedule.work).summary)
                words += [f"{blocks.height} rows at a time with {len(members) - 1} other kernels"] if blocks else []
                self._remarks.append(
                    Diagnostic(f"optimised: {', '.join(words)}", position(each.origin.location), "remark")
                )
        return Stage(kernels, blocks)

    def _clean_up(self) -> None:
        """Removes what the graphs have replaced. What other ops still need of constants is computed now."""
        for op in self._extents.needless:
            op.erase()
        for op in reversed(self._read):
            if op.name.startswith("linalg."):
                self._replace_by_constants(op)
            if not any(map(ops.is_used, op.results)):
                op.erase()

    def _replace_by_constants(self, op: ir.Operation) -> None:
        for value in filter(ops.is_used, op.results):
            if (data := self._reader.constant(value)) is not None:
                build, type_ = Builder.before(op), ir.RankedTensorType.get(data.shape, value.type.element_type)
                known = build.value("arith.constant", [], type_, value=constants.to_attribute(data, type_))
                value.replace_all_uses_with(
                    build.value("tensor.cast", [known], value.type) if is_dynamic(value.type) else known
                )


def _stretches(block: ir.Block) -> Iterator[list[ir.Operation]]:
    """Each ends with its only op that has another effect than to fail."""
    stretch: list[ir.Operation] = []
    for op in ops.ops_in(block):
        stretch.append(op)
        if op.name != "cf.assert" and not effects.is_pure(op):
            yield stretch
            stretch = []


def _is_dynamic(stretch: list[ir.Operation]) -> bool:
    return any(is_dynamic(each.type) for op in stretch if op.name.startswith("linalg.") for each in op.operands)


def _may_write(op: ir.Operation) -> bool:
    """A tensor may be backed by any buffer, also one of a caller."""
    return any(
        (touched := effects_of(each)) is None or any(effect.writes and effect.buffer is not None for effect in touched)
        for each in ops.walk(op)
    )
