"""Recognises `x[i] = x[i] + v` and its kin, whose executions give the same result in any order."""

from typing import NamedTuple

from hclopt.hcl import dialect, types
from hclopt.hcl.effects import is_pure
from hclopt.ir import ops
from hclopt.ir.bindings import ir
from hclopt.passes.schedule.indices import Space

# Arithmetic that wraps: the low bits of the result depend only on the low bits of the operands.
_WRAPPING = {
    **dict.fromkeys(("arith.addi", "arith.subi", *dialect.named("add_fixed", "sub_fixed")), "+"),
    **{name: name for name in ("arith.muli", "arith.andi", "arith.ori", "arith.xori")},
}
_SELECTING = {"arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui", *dialect.named("min_fixed", "max_fixed")}
_ROUNDING = {
    **dict.fromkeys(("arith.addf", "arith.subf"), "+"),
    **{f"arith.{name}": name for name in ("mulf", "minimumf", "maximumf", "minnumf", "maxnumf")},
}
_SUBTRACTIONS = {"arith.subi", "arith.subf", *dialect.named("sub_fixed")}
_RESIZES = {f"arith.{name}" for name in ("extsi", "extui", "trunci", "extf", "truncf")} | dialect.named(
    "fixed_to_fixed"
)


class Update(NamedTuple):
    load: ir.Operation
    store: ir.Operation
    is_exact: bool
    """False for floats, where the order changes the rounding."""


def update_from(load: ir.Operation) -> Update | None:
    if load.name != "affine.load":
        return None
    value = load.result
    chain: list[ir.Operation] = []
    while len(users := ops.uses(value)) == 1 and users[0][0].block == load.block:
        user, operand = users[0]
        if user.name == "affine.store":
            is_update = operand == 0 and _commutes(chain) and _same_cell(load, user) and _undisturbed(load, user)
            return Update(load, user, not any(op.name in _ROUNDING for op in chain)) if is_update else None
        if len(user.results) != 1 or (user.name in _SUBTRACTIONS and operand == 1):
            return None
        if user.name in _RESIZES and not _holds(user.result.type, load.result.type):
            return None
        chain.append(user)
        value = user.result
    return None


def _commutes(chain: list[ir.Operation]) -> bool:
    names = {op.name for op in chain}
    if len(names) == 1 and names <= _SELECTING:
        return True
    families = {_WRAPPING.get(name) or _ROUNDING.get(name) for name in names - _RESIZES}
    return len(families) == 1 and None not in families


def _holds(wide: ir.Type, cell: ir.Type) -> bool:
    """Whether passing through a type loses nothing of what the cell keeps."""
    a, b = types.described(wide), types.described(cell)
    if isinstance(a, types.Fixed) and isinstance(b, types.Fixed):
        return a.fraction == b.fraction and a.width >= b.width
    return bool(wide == cell or getattr(wide, "width", 0) > getattr(cell, "width", 0))


def _same_cell(load: ir.Operation, store: ir.Operation) -> bool:
    space = Space()
    return bool(load.operands[0] == store.operands[1] and space.indices(load) == space.indices(store))


def _undisturbed(load: ir.Operation, store: ir.Operation) -> bool:
    """Whether nothing between the two may write the cell. A store through another name is a dependence of its own."""
    block = ops.ops_in(load.block)
    return all(
        op.name in ("affine.load", "memref.load")
        or is_pure(op)
        or (op.name == "affine.store" and op.operands[1] != load.operands[0])
        for op in block[block.index(load) + 1 : block.index(store)]
    )
