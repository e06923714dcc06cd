"""Recognises `x[i] = x[i] + v` and its kin, whose executions give the same result in any order."""

from collections.abc import Iterable
from typing import NamedTuple

from hclopt.analysis.effects import only_computes
from hclopt.hcl import dialect, types
from hclopt.ir import arithmetic, ops, predicates
from hclopt.native.bindings import ir
from hclopt.passes.schedule.indices import Space

_SUBTRACTIONS = {"arith.subi", "arith.subf", *dialect.named("sub_fixed")}
# The op of arith whose reductions each of these can join, or is like.
_KIN = {
    **dict.fromkeys(("arith.subi", *dialect.named("add_fixed", "sub_fixed")), "arith.addi"),
    "arith.subf": "arith.addf",
    **dict.fromkeys(dialect.named("min_fixed"), "arith.minsi"),
    **dict.fromkeys(dialect.named("max_fixed"), "arith.maxsi"),
}
# These do not survive a way through a wider type. The low bits of any other result depend on low bits alone.
_SELECTING = {"arith.minsi", "arith.maxsi", "arith.minui", "arith.maxui"}
_RESIZES = {f"arith.{name}" for name in ("extsi", "extui", "trunci", "extf", "truncf")} | dialect.named(
    "fixed_to_fixed"
)
_COMPARISONS = ("arith.cmpi", "arith.cmpf", *dialect.named("cmp_fixed"))
_STORE_FOR = {"affine.load": "affine.store", "memref.load": "memref.store"}


class Update(NamedTuple):
    load: ir.Operation
    store: ir.Operation
    is_exact: bool
    """False for floats, where the order changes the rounding."""


def updates_among(accesses: Iterable[ir.Operation]) -> dict[ir.Operation, Update]:
    """The update that each of these loads and stores is part of, if any."""
    starts = {load: update for load in accesses if (update := _update_from(load)) is not None}
    return starts | {update.store: update for update in starts.values()}


def _update_from(load: ir.Operation) -> Update | None:
    if load.name not in _STORE_FOR:
        return None
    value, is_exact = _chosen(load) or _combined(load) or (None, False)
    if value is None or len(users := ops.uses(value)) != 1:
        return None
    store, operand = users[0]
    is_update = (store.name, operand) == (_STORE_FOR[load.name], 0) and store.block == load.block
    return (
        Update(load, store, is_exact) if is_update and _same_cell(load, store) and _undisturbed(load, store) else None
    )


def _combined(load: ir.Operation) -> tuple[ir.Value, bool] | None:
    """The end of a chain of like ops that starts with the loaded value, and whether they are exact."""
    value = load.result
    chain: list[ir.Operation] = []
    while len(users := ops.uses(value)) == 1 and len(users[0][0].results) == 1:
        user, operand = users[0]
        if user.name in _SUBTRACTIONS and operand == 1:
            return None
        if user.name in _RESIZES and not _holds(user.result.type, load.result.type):
            return None
        chain.append(user)
        value = user.result
    reordering = _reordering(chain)
    return (value, reordering == "exact") if reordering else None


def _chosen(load: ir.Operation) -> tuple[ir.Value, bool] | None:
    """The same for a minimum or maximum that is written as a comparison and a select."""
    users = sorted((user for user, _ in ops.uses(load.result)), key=lambda op: op.name == "arith.select")
    if len(users) != 2 or users[0].name not in _COMPARISONS or users[1].name != "arith.select":
        return None
    compare, select = users
    is_ordering = predicates.of(compare).is_ordering
    decides = len(ops.uses(compare.result)) == 1 and select.operands[0] == compare.result
    is_choice = is_ordering and decides and set(compare.operands) == set(list(select.operands)[1:])
    return (select.result, compare.name != "arith.cmpf") if is_choice else None


def _reordering(chain: list[ir.Operation]) -> str | None:
    names = {op.name for op in chain}
    kinds = {_KIN.get(name, name) for name in names - _RESIZES}
    if len(kinds) != 1 or (kinds <= _SELECTING and len(names) > 1):
        return None
    return arithmetic.traits(kinds.pop()).reordering


def _holds(wide: ir.Type, cell: ir.Type) -> bool:
    """Whether passing through a type loses nothing of what the cell keeps."""
    a, b = types.described(wide), types.described(cell)
    if isinstance(a, types.Fixed) and isinstance(b, types.Fixed):
        return a.fraction == b.fraction and a.width >= b.width
    return bool(wide == cell or getattr(wide, "width", 0) > getattr(cell, "width", 0))


def _same_cell(load: ir.Operation, store: ir.Operation) -> bool:
    if load.name == "memref.load":
        return list(load.operands) == list(store.operands)[1:]
    space = Space()
    return bool(load.operands[0] == store.operands[1] and space.indices(load) == space.indices(store))


def _undisturbed(load: ir.Operation, store: ir.Operation) -> bool:
    """Whether nothing between the two may write the cell. A store through another name is a dependence of its own."""
    block = ops.ops_in(load.block)
    return all(
        op.name in _STORE_FOR
        or only_computes(op)
        or (op.name in _STORE_FOR.values() and op.operands[1] != load.operands[0])
        for op in block[block.index(load) + 1 : block.index(store)]
    )
