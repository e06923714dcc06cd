"""Complex folders cancel `log(exp(z))`, `a - b + b`, `z + 0` and `z * 1` as if numbers were exact and finite."""

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.fences import fence_operand

_CANCELS = {
    "complex.log": ("complex.exp",),
    "complex.exp": ("complex.log",),
    "complex.add": ("complex.sub", "complex.constant"),
    "complex.sub": ("complex.add", "complex.constant"),
    "complex.mul": ("complex.constant",),
    "complex.div": ("complex.constant",),
}


def apply(inventory: Inventory) -> None:
    # Other folds may bring any two ops of a function together.
    for function in ops.walk(inventory.root, ops.FUNCTIONS):
        inside = [op for op in ops.walk(function) if op.name.startswith("complex.")]
        present = {op.name for op in inside}
        for op in inside:
            if not present.isdisjoint(_CANCELS.get(op.name, ())) and not _is_sparse_formula(op):
                for number in range(len(op.operands)):
                    fence_operand(op, number)


def _is_sparse_formula(op: ir.Operation) -> bool:
    """The sparsifier has to read these, and takes zeros to cancel in any case."""
    kernel = ops.enclosing(op, ("linalg.generic",))
    return kernel is not None and any(getattr(value.type, "encoding", None) is not None for value in kernel.operands)
