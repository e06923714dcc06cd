"""Decides which lanes of a subgroup are active together, for the ops that take whichever are.

Such an op gets its place in the text as a rank. When no thread can go on, the lanes at the lowest rank go on without
the others. A rank at the end of each loop's body keeps lanes of different iterations apart.
"""

from hclopt.embedded.gpu import meetings
from hclopt.embedded.library import Library, site
from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.gpu.device_code import Thread

RANK = "hclopt.rank"
_LOOPS = ("scf.for", "scf.while", "affine.for")
_BRANCHES = ("scf.if", "affine.if", "scf.index_switch")


def rank(kernel: ir.Operation, library: Library) -> None:
    """Elsewhere than in a kernel's own structured code there is no such order, and all lanes have to take part."""
    ranked = 0

    def visit(block: ir.Block) -> None:
        nonlocal ranked
        for op in ops.ops_in(block):
            before = ranked
            if _takes_active_lanes(op):
                ranked += 1
                op.attributes[RANK] = ir.IntegerAttr.get(ir.IndexType.get(), ranked)
            if op.name in (*_LOOPS, *_BRANCHES):
                for inner in ops.blocks(op):
                    visit(inner)
            if op.name in _LOOPS and ranked > before:
                ranked += 1
                end = ops.terminator(ops.blocks(op)[-1])
                thread, everyone = Thread(end).number, meetings.EVERY_LANE
                library.call(Builder.before(end), meetings.meet_lanes, thread, everyone, ranked, "loop's end", site(op))

    if len(ops.blocks(kernel)) == 1:
        visit(ops.body(kernel))


def _takes_active_lanes(op: ir.Operation) -> bool:
    return op.name == "gpu.subgroup_broadcast" or (op.name == "gpu.subgroup_reduce" and "uniform" not in op.attributes)
