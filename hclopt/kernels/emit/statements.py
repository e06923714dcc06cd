"""Writes a store and its value, on scalars or on vectors."""

from collections.abc import Callable, Sequence

from hclopt.kernels import tree
from hclopt.kernels.emit import dots, indices, memory
from hclopt.kernels.emit.code import Code, Held
from hclopt.kernels.tree import Apply, Assertion, Cell, Fold, Given, Index, Store, Value


def write(code: Code, store: Store) -> None:
    if isinstance(store, Assertion):
        _assert(code, store)
    elif isinstance(store, Fold):
        _fold(code, store)
    elif store.is_masked and isinstance(store.value, Apply):
        condition, new = values(code, store.value.operands[:2])
        memory.write(code, store.target, new, condition)
    else:
        memory.write(code, store.target, *values(code, [store.value]))


def values(code: Code, wanted: Sequence[Value], known: dict[Value, Held] | None = None) -> list[Held]:
    done = known or {}
    # Operands come first, since a long chain would be too deep for recursion.
    parts = [part for value in wanted for part in tree.parts(value)]
    unread = {part.operands[0] for part in parts if isinstance(part, Apply) and part.name == tree.GATHER}

    def held(part: Value) -> Held:
        if part not in done:
            done[part] = _applied(code, part, held) if isinstance(part, Apply) else _leaf(code, part)
        return done[part]

    for part in parts:
        if part not in unread:
            held(part)
    return list(map(held, wanted))


def _leaf(code: Code, part: Cell | Given | Index) -> Held:
    if isinstance(part, Cell):
        return memory.read(code, part)
    return code.now.names[part.name] if isinstance(part, Given) else indices.of_each_lane(code, part.linear)


def _applied(code: Code, op: Apply, held: Callable[[Value], Held]) -> Held:
    lanes = code.now.lanes
    if op.name == tree.GATHER and isinstance(like := op.operands[0], Cell):
        dimensions = map(int, op.attributes.split())
        return memory.gather(code, like, dict(zip(dimensions, map(held, op.operands[1:]), strict=True)))
    operands = list(map(held, op.operands))
    if op.name in dots.NAMES:
        return dots.write(code, op.name, operands)
    if op.name == tree.SHIFT:
        first, rest = (code.widened(each, lanes.width) for each in operands)
        return code.shuffled(first, rest, [0, *range(lanes.width, 2 * lanes.width - 1)])
    if lanes.mask and op.traits.may_trap and any(each.lanes > 1 for each in operands):
        operands[1] = code.select(lanes.mask, operands[1], code.number(1, op.type))
    return code.apply(op.name, op.type, operands, op.attributes)


def _assert(code: Code, assertion: Assertion) -> None:
    (holds,) = values(code, [assertion.value])
    if mask := code.now.lanes.mask:
        holds = code.select(mask, holds, code.number(1, "i1"))
    code.lines.append(f"cf.assert {code.across('and', holds).name}, {assertion.message} {assertion.location}")


def _fold(code: Code, fold: Fold) -> None:
    def combined(left: Held, right: Held) -> Held:
        return values(code, [fold.value], {fold.target: left, fold.part: right})[0]

    (total,) = values(code, [fold.part])
    while half := total.lanes // 2:
        total = combined(*(code.shuffled(total, total, range(first, first + half)) for first in (0, half)))
    code.now.registers[fold.target] = combined(code.now.registers[fold.target], total)
