from dataclasses import dataclass, field

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.tensors import is_dense
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class CutLongBlocks(Pass):
    """Split the tensors of a long function into runs that one-shot bufferization analyses apart.

    The analysis compares the uses of a buffer in pairs, in quadratic time. Past a cut, each earlier tensor is seen
    through a view that cannot be written, so no conflict crosses it. That can cost one copy of a tensor for each run.
    """

    length: int = field(default=400, metadata={"help": "The number of ops from one cut to the next"})

    def run(self, root: ir.Operation, report: Report) -> None:
        for function in ops.walk(root, ("func.func",)):
            if len(function.regions[0].blocks) == 1 and len(ops.body(function).operations) > 4 * self.length:
                _cut(ops.body(function), max(self.length, 1))


def _cut(block: ir.Block, length: int) -> None:
    statements = ops.ops_in(block)
    runs = [statements[start : start + length] for start in range(0, len(statements), length)]
    run_of = {inner: number for number, run in enumerate(runs) for op in run for inner in ops.walk(op)}
    values = [(0, argument) for argument in block.arguments]
    values += [(run_of[op], result) for op in statements for result in op.results]
    # An op's hash changes with its operands, so every run is looked up before any operand is replaced.
    crossing = [
        (home, value, later)
        for home, value in values
        if ops.is_tensor(value.type)
        and (later := [(user, number, run_of[user]) for user, number in ops.uses(value) if run_of[user] > home])
    ]
    # A tensor that cannot be given a view would still be writable, and might share a buffer with one that has.
    if not all(is_dense(value.type) for _, value, _ in crossing):
        return
    unit = ir.UnitAttr.get()
    for home, value, later in crossing:
        plain = ir.MemRefType.get(value.type.shape, value.type.element_type)
        buffer = Builder.after(runs[home][-1]).value("bufferization.to_buffer", [value], plain, read_only=unit)
        views: dict[int, ir.Value] = {}
        for user, number, run in later:
            if run not in views:
                build = Builder.before(runs[run][0])
                views[run] = build.value("bufferization.to_tensor", [buffer], value.type, restrict=unit)
            user.operands[number] = views[run]
