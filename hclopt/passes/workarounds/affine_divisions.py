"""Hides from the simplifier of affine maps what it gets wrong, by adding a symbol that is zero behind a fence.

It takes the least value of `i mod 4` from the first iteration alone, and distributes a division by a symbol over a sum
of rounded terms.
"""

from hclopt.ir import accesses, affine, ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.fences import fence

BOUNDS = {"affine.for": ("lowerBoundMap", "upperBoundMap"), "affine.parallel": ("lowerBoundsMap", "upperBoundsMap")}
WITH_MAPS = (*BOUNDS, *accesses.AFFINE, "affine.apply", "affine.min", "affine.max")
_DIVISIONS = (ir.AffineModExpr, ir.AffineFloorDivExpr, ir.AffineCeilDivExpr)


def apply(inventory: Inventory) -> None:
    for function in ops.walk(inventory.root, ops.FUNCTIONS):
        zero = _Zero(function)
        for op in ops.walk(function, (*WITH_MAPS, "affine.if")):
            if op.name == "affine.if":
                _mend_condition(op, zero)
            else:
                _mend_maps(op, zero)


class _Zero:
    """A hidden zero, made when it is first needed at the top of the function, where any value is a symbol."""

    def __init__(self, function: ir.Operation) -> None:
        self._function = function
        self._value: ir.Value | None = None

    def value(self) -> ir.Value:
        if self._value is None:
            build = Builder.at_start(ops.body(self._function), self._function.location)
            self._value = fence(build, build.index(0))
        return self._value


def _mend_maps(op: ir.Operation, zero: _Zero) -> None:
    names = BOUNDS.get(op.name, ("map",))
    maps = [op.attributes[name].value for name in names]
    is_bounded = _is_bounded(op)
    mended = [_mended(each, is_bounded) for each in maps]
    if mended == maps:
        return
    # The maps' operands come first, but for an access's buffer and value.
    first = len(op.operands) - maps[0].n_inputs if op.name in accesses.AFFINE else 0
    operands, rest = list(op.operands)[:first], list(op.operands)[first:]
    for name, old, new in zip(names, maps, mended, strict=True):
        op.attributes[name] = ir.AffineMapAttr.get(new)
        operands += rest[: old.n_inputs] if old == new else [*rest[: old.n_inputs], zero.value()]
        rest = rest[old.n_inputs :]
    if op.name == "affine.for":
        op.attributes["operandSegmentSizes"] = ir.DenseI32ArrayAttr.get([*(m.n_inputs for m in mended), len(rest)])
    ops.with_operands(op, [*operands, *rest])


def _mend_condition(op: ir.Operation, zero: _Zero) -> None:
    constraints, equalities = affine.constraints_of(op)
    if (mended := _mended(constraints, is_bounded=False)) != constraints:
        condition = ir.IntegerSet.get(mended.n_dims, mended.n_symbols, list(mended.results), equalities)
        op.attributes["condition"] = ir.IntegerSetAttr.get(condition)
        ops.with_operands(op, [*op.operands, zero.value()])


def _is_bounded(op: ir.Operation) -> bool:
    """Whether upstream may ask for the range of the op's results, as it does in a bound or under a division."""
    if op.name != "affine.apply":
        return op.name not in accesses.AFFINE
    users = [user for user, _ in ops.uses(op.result) if user.name.startswith("affine.")]
    return any(
        user.name not in accesses.AFFINE or any(map(_divides, user.attributes["map"].value.results)) for user in users
    )


def _divides(expression: ir.AffineExpr) -> bool:
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineAddExpr | ir.AffineMulExpr):
        return _divides(expression.lhs) or _divides(expression.rhs)
    return isinstance(expression, _DIVISIONS)


def _mended(map_: ir.AffineMap, is_bounded: bool) -> ir.AffineMap:
    zero = ir.AffineSymbolExpr.get(map_.n_symbols)
    results = [_mended_expression(result, zero, is_bounded) for result in map_.results]
    return map_ if results == list(map_.results) else ir.AffineMap.get(map_.n_dims, map_.n_symbols + 1, results)


def _mended_expression(expression: ir.AffineExpr, zero: ir.AffineExpr, is_bounded: bool) -> ir.AffineExpr:
    expression = expression.maybe_downcast()
    if not isinstance(expression, (*_DIVISIONS, ir.AffineAddExpr, ir.AffineMulExpr)):
        return expression
    is_division = isinstance(expression, _DIVISIONS)
    left = _mended_expression(expression.lhs, zero, is_bounded or is_division)
    right = _mended_expression(expression.rhs, zero, is_bounded)
    if is_division and not isinstance(right.maybe_downcast(), ir.AffineConstantExpr):
        right += zero
    elif is_bounded and isinstance(expression, ir.AffineModExpr):
        left += zero
    return expression if (left, right) == (expression.lhs, expression.rhs) else type(expression).get(left, right)
