from dataclasses import dataclass

from hclopt.ir import accesses, ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import find
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_LOOPS = ("scf.for", "scf.while", "scf.parallel", "scf.forall")
# Control flow that runs in its function's own frame.
_TRANSPARENT = (*_LOOPS, "scf.if", "scf.index_switch", "scf.execute_region", "memref.alloca_scope")
_STACK_USERS = ("memref.alloca", "llvm.alloca", "memref.cast", "memref.reshape", "func.call")
_KEEPERS = ("cf.", "scf.yield", "scf.condition", "scf.reduce", "func.return", "memref.alloca_scope.return")


@dataclass(frozen=True)
class BoundStack(Pass):
    """Keep a loop from taking more stack with each iteration. Runs after lower-affine.

    An alloca of fixed size moves to the start of its function. Around the others, the loop's body saves and restores
    the stack pointer.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for function in _functions_to_lift(root):
            run_passes(function, "lift-cf-to-scf")
        bodies: dict[ir.Block, ir.Operation] = {}
        for op in ops.walk(root, _STACK_USERS):
            if not _takes_stack(op):
                continue
            path = [op]
            while path[-1].parent.operation.name in _TRANSPARENT:
                path.append(path[-1].parent.operation)
            frame = path[-1].parent.operation
            in_loop = next((each for each in path if each.parent.operation.name in _LOOPS), None)
            entry = ops.body(frame)
            if in_loop is None and path[-1].block == entry:
                continue
            if op.name == "memref.alloca" and not len(op.operands) and not _may_outlive_block(op.result):
                op.move_before(entry.operations[0])
            elif in_loop is not None:
                bodies[in_loop.block] = op
        for block, cause in bodies.items():
            results = [result for op in stack_users(block) for result in op.results if _is_address(result.type)]
            if not any(map(_may_outlive_block, results)):
                restore_stack_at_end(block, cause.location)


def _functions_to_lift(root: ir.Operation) -> list[ir.Operation]:
    """The functions with an alloca of varying size among branches, where no loop body can save the stack pointer."""
    return [
        function
        for function in find(root, ("func.func",))
        if len(blocks := ops.blocks(function)) > 1
        and all(ops.terminator(block).name.startswith(("cf.", "func.")) for block in blocks)
        and any(op.name == "memref.alloca" and len(op.operands) for block in blocks[1:] for op in ops.ops_in(block))
    ]


def _takes_stack(op: ir.Operation) -> bool:
    # The descriptor of an unranked memref lives on the stack.
    return op.name.endswith("alloca") or any(isinstance(t, ir.UnrankedMemRefType) for t in op.results.types)


def _may_outlive_block(buffer: ir.Value) -> bool:
    for user, number in ops.uses(buffer):
        if user.name.startswith(_KEEPERS) or accesses.is_stored_by(user, number):
            return True
        if any(_is_address(result.type) and _may_outlive_block(result) for result in user.results):
            return True
    return False


def _is_address(type_: ir.Type) -> bool:
    return ops.is_buffer(type_) or type_.typeid == ir.Type.parse("!llvm.ptr").typeid


def stack_users(block: ir.Block) -> list[ir.Operation]:
    return [op for child in ops.ops_in(block) for op in ops.walk(child, _STACK_USERS) if _takes_stack(op)]


def restore_stack_at_end(block: ir.Block, location: ir.Location) -> None:
    saved = Builder.at_start(block, location).value("llvm.intr.stacksave", [], ir.Type.parse("!llvm.ptr"))
    Builder.before(ops.terminator(block)).op("llvm.intr.stackrestore", [saved])
