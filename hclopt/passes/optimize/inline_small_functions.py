from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.inventory import count_ops, find
from hclopt.ir.outlining import splice
from hclopt.ir.symbols import Symbols
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED, Pass
from hclopt.passes.optimize.carrying import ALL_LOOPS
from hclopt.support.diagnostics import Report

_MOST_OPS, _MOST_DEPTH, _MOST_CALLS = 300, 4, 200
_PLAIN_DIALECTS = ("arith", "math", "index", "affine", "scf", "memref", "func")


@dataclass(frozen=True)
class InlineSmallFunctions(Pass):
    """Replace each call of a small function inside a loop by its body. optimize-loops does so where it gains."""

    def run(self, root: ir.Operation, report: Report) -> None:
        symbols = Symbols()
        for function in find(root, ("func.func",)):
            if OPTIMIZED not in function.attributes:
                inline_calls(function, symbols)


def inline_calls(root: ir.Operation, symbols: Symbols) -> None:
    for _ in range(_MOST_DEPTH):
        calls = [call for call in ops.walk(root, ("func.call",)) if ops.enclosing(call, ALL_LOOPS) is not None]
        pairs = [(call, symbols.lookup(call, ops.string_attribute(call, "callee"))) for call in calls]
        chosen = [(call, callee) for call, callee in pairs if callee is not None and _is_small(call, callee)]
        if not 0 < len(chosen) <= _MOST_CALLS:
            return
        for call, callee in chosen:
            _inline(call, callee)


def _is_small(call: ir.Operation, callee: ir.Operation) -> bool:
    is_forbidden = any(name in op.attributes for op in (call, callee) for name in ("no_inline", OPTIMIZED))
    if callee.name != "func.func" or len(callee.regions[0].blocks) != 1 or is_forbidden:
        return False
    counts = count_ops(callee)
    if counts.total() > _MOST_OPS or any(name.partition(".")[0] not in _PLAIN_DIALECTS for name in counts):
        return False
    is_recursive = any(op.attributes["callee"] == call.attributes["callee"] for op in ops.walk(callee, ("func.call",)))
    # Stack that a call gives back would pile up in the loop, unless its size is fixed.
    return not is_recursive and not any(len(op.operands) for op in ops.walk(callee, ("memref.alloca",)))


def _inline(call: ir.Operation, callee: ir.Operation) -> None:
    holder = ir.Module.create(call.location)
    copy = callee.clone(ir.InsertionPoint(holder.body)).operation
    # The arguments need not be valid affine symbols where the call stands.
    run_passes(copy, "lower-affine", verify=False)
    splice(call, copy)
