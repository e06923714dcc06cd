"""Writes a store and its value, on scalars or on vectors."""

from collections.abc import Callable, Sequence

from hclopt.ir import arithmetic
from hclopt.kernels import tree
from hclopt.kernels.emit import bf16, dots, gathers, indices, memory, shuffles
from hclopt.kernels.emit.code import Code, Held
from hclopt.kernels.tree import Apply, Assertion, Cell, Fold, Given, Index, Store, Value

_REDUCTION_KINDS = {"arith.addi": "add", "arith.ori": "or", "arith.minsi": "minsi", "arith.maxsi": "maxsi"}


def write(code: Code, store: Store) -> None:
    if isinstance(store, Assertion):
        _assert(code, store)
    elif isinstance(store, Fold):
        _fold(code, store)
    elif isinstance(store.value, Apply) and store.value.name == tree.SCATTER:
        _scatter(code, store.target, store.value)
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
    if op.name == tree.GATHER:
        return gathers.gather(code, op.source, {n: held(each) for n, each in op.computed.items()})
    operands = list(map(held, op.operands))
    if op.name in bf16.NAMES and operands[-1].element == "bf16" and any(each.lanes > 1 for each in operands):
        return bf16.write(code, op.name, op.type, operands, op.attributes)
    if op.name in dots.NAMES:
        return dots.write(code, op.name, operands)
    if op.name == tree.SHIFT:
        first, rest = (code.widened(each, lanes.width) for each in operands)
        return code.shuffled(first, rest, [0, *range(lanes.width, 2 * lanes.width - 1)])
    if op.name == tree.LAST:
        return (
            code.lane_at(operands[0], code.last_active_lane())
            if lanes.mask
            else code.lane(operands[0], lanes.width - 1)
        )
    if op.name == tree.SCAN:
        traits = arithmetic.traits(op.attributes)
        neutral = None if traits.is_idempotent else code.number(int(traits.neutral), op.type)
        return shuffles.scanned(code, op.attributes, code.widened(operands[0], lanes.width), neutral)
    if op.may_trap and any(each.lanes > 1 for each in operands):
        if lanes.mask:
            operands[1] = code.select(lanes.mask, operands[1], code.number(1, op.type))
        if op.is_narrow_division:
            return _divided(code, op.name, *operands)
    return code.apply(op.name, op.type, operands, op.attributes)


def _divided(code: Code, name: str, dividend: Held, divisor: Held) -> Held:
    """No vector divides integers, but a quotient of doubles has the same whole part."""
    sign = name[-2]
    reals = [code.apply(f"arith.{sign}itofp", "f64", [each]) for each in (dividend, divisor)]
    quotient = code.apply(f"arith.fpto{sign}i", dividend.element, [code.arith("divf", reals[0], reals[1])])
    return quotient if "div" in name else code.arith("subi", dividend, code.arith("muli", quotient, divisor))


def _scatter(code: Code, target: Cell, op: Apply) -> None:
    held, *places = values(code, op.operands)
    computed, lanes, is_wide = dict(zip(op.computed, places, strict=True)), code.now.lanes, code.varies(target)
    if tree.PACKS in op.flags:
        mask = lanes.mask or code.widened(code.number(1, "i1"), lanes.width)
        gathers.pack(code, target, computed, code.widened(held, lanes.width), mask)
    elif is_wide:
        gathers.scatter(code, target, computed, code.widened(held, lanes.width), lanes.mask)
    else:
        gathers.scatter(code, target, computed, held, None)
    code.now.forget([target.buffer])


def _assert(code: Code, assertion: Assertion) -> None:
    (holds,) = values(code, [assertion.value])
    if mask := code.now.lanes.mask:
        holds = code.select(mask, holds, code.number(1, "i1"))
    code.lines.append(f"cf.assert {code.across('and', holds).name}, {assertion.message} {assertion.location}")


def _fold(code: Code, fold: Fold) -> None:
    def combined(left: Held, right: Held) -> Held:
        return values(code, [fold.value], {fold.target: left, fold.part: right})[0]

    (total,), lanes = values(code, [fold.part]), code.now.lanes
    total = code.widened(total, lanes.width)
    if lanes.mask:
        assert isinstance(fold.value, Apply) and fold.value.name == "arith.addi"
        total = code.select(lanes.mask, total, code.number(0, total.element))
    if isinstance(fold.value, Apply) and fold.value.name in _REDUCTION_KINDS:
        # In this form LLVM finds sums of absolute differences, and counts of a mask.
        total = code.across(_REDUCTION_KINDS[fold.value.name], total)
    while half := total.lanes // 2:
        total = combined(*(code.shuffled(total, total, range(first, first + half)) for first in (0, half)))
    code.now.registers[fold.target] = combined(code.now.registers[fold.target], total)
