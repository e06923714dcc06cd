"""Affine maps, and the loops, conditions and accesses that use them."""

import functools
import math
import operator
from collections.abc import Callable, Sequence

import numpy as np

from hclopt.interpreter.dialects import scf
from hclopt.interpreter.kinds import INDEX
from hclopt.interpreter.lanewise import lanewise
from hclopt.interpreter.numbers import forbid, larger, smaller
from hclopt.interpreter.op import Behaviour, Op, meaning, mixed, splitting
from hclopt.interpreter.values import Value
from hclopt.ir.affine import constraints_of
from hclopt.native.bindings import ir

Expression = Callable[[Sequence[Value]], Value]
"""From the dimensions and then the symbols."""


def expression(given: ir.AffineExpr, dimensions: int, check: Callable[[Value], Value] | None = None) -> Expression:
    """Exact. `check` sees each sum and product."""
    if isinstance(given, ir.AffineConstantExpr):
        constant = given.value
        return lambda _: constant
    if isinstance(given, ir.AffineDimExpr | ir.AffineSymbolExpr):
        return operator.itemgetter(given.position + dimensions * isinstance(given, ir.AffineSymbolExpr))
    left, right = (expression(side, dimensions, check) for side in (given.lhs, given.rhs))
    if isinstance(given, ir.AffineAddExpr | ir.AffineMulExpr):
        combine = operator.add if isinstance(given, ir.AffineAddExpr) else operator.mul
        if check is None:
            return lambda values: combine(left(values), right(values))
        return lambda values: check(combine(left(values), right(values)))
    is_remainder, rounds_up = isinstance(given, ir.AffineModExpr), isinstance(given, ir.AffineCeilDivExpr)

    def divide(values: Sequence[Value]) -> Value:
        a, b = left(values), right(values)
        if type(b) is not int or b <= 0:
            forbid(b <= 0, "divides by a number that is not positive")
        return a % b if is_remainder else -(-a // b) if rounds_up else a // b

    return divide


def expressions(op: Op, map_: ir.AffineMap) -> list[Expression]:
    return [expression(each, map_.n_dims, _overflow_check(op)) for each in map_.results]


def _overflow_check(op: Op) -> Callable[[Value], Value]:
    """Overflow is undefined. But passes regroup sums freely, so only an original is held to that."""

    def check(x: Value) -> Value:
        if (type(x) is not int or not INDEX.lowest <= x <= INDEX.highest) and op.machine.is_original:
            forbid((x < INDEX.lowest) | (x > INDEX.highest), "overflows")
        return x

    return check


def _applying(op: Op, name: str) -> Callable[[Sequence[Value]], list[Value]]:
    map_ = op.value(name)
    if map_ == ir.AffineMap.get_identity(map_.n_dims):
        return list
    results = expressions(op, map_)
    return lambda values: [each(values) for each in results]


@lanewise("affine.apply", "affine.min", "affine.max")
def _apply(op: Op) -> Behaviour:
    apply, pick = _applying(op, "map"), larger if op.name == "affine.max" else smaller
    return lambda *operands: INDEX.wrap(functools.reduce(pick, apply(operands)))


@meaning("affine.load")
def _load(op: Op) -> Behaviour:
    subscripts = _applying(op, "map")
    return lambda buffer, *operands: buffer.load(subscripts(operands))


@meaning("affine.store")
def _store(op: Op) -> Behaviour:
    subscripts = _applying(op, "map")
    return lambda value, buffer, *operands: buffer.store(subscripts(operands), value)


@meaning("affine.vector_load", "affine.vector_store")
def _vector_access(op: Op) -> Behaviour:
    from hclopt.interpreter.dialects import vector_memory

    subscripts = _applying(op, "map")
    if op.name == "affine.vector_load":
        return lambda buffer, *operands: vector_memory.load(op, buffer, subscripts(operands))
    return lambda value, buffer, *operands: vector_memory.store(op, value, buffer, subscripts(operands))


@meaning("affine.prefetch", "affine.dma_wait")
def _nothing(_: Op) -> Behaviour:
    return lambda *_: None


@meaning("affine.dma_start")
def _dma_start(op: Op) -> Behaviour:
    from hclopt.interpreter.dialects import memref

    names = ("src_map", "dst_map", "tag_map")
    maps = [(_applying(op, name), op.value(name).n_inputs) for name in names]

    def run(*operands: Value) -> None:
        rest, ends = list(operands), []
        for apply, count in maps:
            ends.append((rest[0], apply(rest[1 : 1 + count])))
            rest = rest[1 + count :]
        memref.transfer(op, ends[0], ends[1], *rest)

    return run


@meaning("affine.for")
def _for(op: Op) -> Behaviour:
    group, body, step = op.grouping(), op.region(), op.value("step")
    lower, upper = _applying(op, "lowerBoundMap"), _applying(op, "upperBoundMap")

    def run(*operands: Value) -> list[Value]:
        for_lower, for_upper, carried = group(operands)
        first, end = functools.reduce(larger, lower(for_lower)), functools.reduce(smaller, upper(for_upper))
        for counter in op.machine.counting(first, end, step):
            carried = scf.iterate(op, body, (counter,), carried)
        return list(carried)

    return run


@meaning("affine.if")
def _if(op: Op) -> Behaviour:
    then, otherwise = op.region(0), op.region(1)
    sides, are_equalities = constraints_of(op.operation)
    constraints = list(zip(expressions(op, sides), are_equalities, strict=True))

    def run(*operands: Value) -> list[Value]:
        values = [(value(operands) + 0, is_equality) for value, is_equality in constraints]
        holds = all(value == 0 if is_equality else value >= 0 for value, is_equality in values)
        return then() if holds else otherwise()

    return run


@meaning("affine.parallel")
def _parallel(op: Op) -> Behaviour:
    from hclopt.interpreter.dialects import arith

    body, steps, split = op.region(), op.integers("steps"), op.value("lowerBoundsMap").n_inputs
    lower, upper = _bounds(op, "lowerBounds", larger), _bounds(op, "upperBounds", smaller)
    reductions = [
        (arith.ATOMIC_KINDS[n], type_.element) for n, type_ in zip(op.integers("reductions"), op.results, strict=True)
    ]
    combiners = [arith.combining(op, how, kind) for how, kind in reductions]

    def run(*operands: Value) -> list[Value]:
        totals = [arith.neutral(how, kind) for how, kind in reductions]
        for point in scf.points(op, lower(operands[:split]), upper(operands[split:]), steps):
            terms = zip(combiners, totals, scf.iterate(op, body, point), strict=True)
            totals = [combine(total, term) for combine, total, term in terms]
        return totals

    return run


def _bounds(op: Op, stem: str, pick: Behaviour) -> Callable[[Sequence[Value]], list[Value]]:
    apply, split = _applying(op, f"{stem}Map"), splitting(np.asarray(op.attribute(f"{stem}Groups")).tolist())
    return lambda operands: [functools.reduce(pick, terms) for terms in split(apply(operands))]


@lanewise("affine.delinearize_index")
def _delinearize(op: Op) -> Behaviour:
    static, count, check = op.integers("static_basis"), len(op.results), _overflow_check(op)

    def run(linear: Value, *dynamic: Value) -> Value:
        basis = mixed(static, dynamic)
        for extent in basis:
            forbid(extent <= 0, "has a basis that is not positive")
        size, rest, digits = check(math.prod(basis)), linear, list[Value]()
        for extent in reversed(basis[len(basis) - count + 1 :]):
            rest, digits = rest // extent, [rest % extent, *digits]
        is_outside = len(basis) == count and (linear < 0) | (linear >= size)
        results = [op.unspecified_if(is_outside, each, "whose index is outside its basis") for each in (rest, *digits)]
        return results if count > 1 else results[0]

    return run


@lanewise("affine.linearize_index")
def _linearize(op: Op) -> Behaviour:
    static, group, check = op.integers("static_basis"), op.grouping(), _overflow_check(op)
    is_disjoint = op.has_property("disjoint")

    def run(*operands: Value) -> Value:
        digits, dynamic = group(operands)
        basis = mixed(static, dynamic)
        linear, is_outside = digits[0], len(basis) == len(digits) and digits[0] >= basis[0]
        for digit, extent in zip(digits[1:], basis[len(basis) - len(digits) + 1 :], strict=True):
            linear = check(check(linear * extent) + digit)
            is_outside = is_outside | (extent <= 0)
            if is_disjoint:
                is_outside = is_outside | (digit < 0) | (digit >= extent)
        if is_disjoint or len(basis) == len(digits):
            is_outside = is_outside | (digits[0] < 0)
        return op.unspecified_if(is_outside, INDEX.wrap(linear), "whose index is outside its basis")

    return run
