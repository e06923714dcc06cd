"""Affine expressions over values, so that those of different ops can be compared and combined."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hclopt.ir import ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

_VARYING = ("affine.for", "affine.parallel", "affine.delinearize_index", "affine.linearize_index")


class Constraint(NamedTuple):
    """Says that the expression is zero, or at least zero."""

    expression: ir.AffineExpr
    is_equality: bool = False


def constant(number: int) -> ir.AffineExpr:
    return ir.AffineConstantExpr.get(number)


def as_constant(expression: ir.AffineExpr) -> int | None:
    expression = expression.maybe_downcast()
    return int(expression.value) if isinstance(expression, ir.AffineConstantExpr) else None


def floor_div(expression: ir.AffineExpr, divisor: int) -> ir.AffineExpr:
    return ir.AffineExpr.get_floor_div(expression, divisor).maybe_downcast()


def ceil_div(expression: ir.AffineExpr, divisor: int) -> ir.AffineExpr:
    return ir.AffineExpr.get_ceil_div(expression, divisor).maybe_downcast()


def delinearize(position: ir.AffineExpr, shape: Sequence[int]) -> list[ir.AffineExpr]:
    """The indices of the element at this position, in row-major order."""
    indices = []
    for extent in reversed(shape[1:]):
        indices.append(position % extent)
        position = floor_div(position, extent)
    return [position, *reversed(indices)] if shape else []


def is_binary(expression: ir.AffineExpr) -> bool:
    return not isinstance(expression, ir.AffineConstantExpr | ir.AffineDimExpr | ir.AffineSymbolExpr)


def rewrite(expression: ir.AffineExpr, leaf: Callable[[ir.AffineExpr], ir.AffineExpr]) -> ir.AffineExpr:
    """Replaces each dimension and symbol."""
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineConstantExpr):
        return expression
    if not is_binary(expression):
        return leaf(expression)
    return type(expression).get(rewrite(expression.lhs, leaf), rewrite(expression.rhs, leaf)).maybe_downcast()


def terms(expression: ir.AffineExpr) -> list[ir.AffineExpr]:
    expression = expression.maybe_downcast()
    return terms(expression.lhs) + terms(expression.rhs) if isinstance(expression, ir.AffineAddExpr) else [expression]


class Space:
    """Numbers the values that expressions mention. It looks through constants and affine.apply."""

    def __init__(self) -> None:
        self._dimensions: list[ir.Value] = []
        self._symbols: list[ir.Value] = []

    def of(self, value: ir.Value) -> ir.AffineExpr:
        maker = ops.defining_op(value)
        if maker is not None and maker.name == "affine.apply":
            return self.results(maker.attributes["map"].value, list(maker.operands))[0]
        if (number := ops.constant_integer(value)) is not None:
            return constant(number)
        varies = (value.owner.owner.operation if maker is None else maker).name in _VARYING
        known, kind = (self._dimensions, ir.AffineDimExpr) if varies else (self._symbols, ir.AffineSymbolExpr)
        if value not in known:
            known.append(value)
        return kind.get(known.index(value))

    def results(self, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> list[ir.AffineExpr]:
        def leaf(each: ir.AffineExpr) -> ir.AffineExpr:
            return self.of(operands[each.position + (0 if isinstance(each, ir.AffineDimExpr) else map_.n_dims)])

        return [rewrite(result, leaf) for result in map_.results]

    def indices(self, access: ir.Operation) -> list[ir.AffineExpr]:
        return self.results(access.attributes["map"].value, access_of(access).subscripts)

    def value(self, leaf: ir.AffineExpr) -> ir.Value:
        return (self._dimensions if isinstance(leaf, ir.AffineDimExpr) else self._symbols)[leaf.position]

    def values(self, *expressions: ir.AffineExpr) -> list[ir.Value]:
        """The values that are mentioned, dimensions first."""
        mentioned: set[ir.Value] = set()

        def leaf(each: ir.AffineExpr) -> ir.AffineExpr:
            mentioned.add(self.value(each))
            return each

        for expression in expressions:
            rewrite(expression, leaf)
        return [value for value in (*self._dimensions, *self._symbols) if value in mentioned]

    def substitute(self, expression: ir.AffineExpr, value: ir.Value, new: ir.AffineExpr) -> ir.AffineExpr:
        return rewrite(expression, lambda leaf: new if self.value(leaf) == value else leaf)

    def simplify(self, expression: ir.AffineExpr) -> ir.AffineExpr:
        counts = len(self._dimensions), len(self._symbols)
        return ir.AffineExpr.simplify_affine_expr(expression, *counts).maybe_downcast()

    def map(self, expressions: Sequence[ir.AffineExpr]) -> tuple[ir.AffineMap, list[ir.Value]]:
        operands = self.values(*expressions)
        dimensions = sum(value in self._dimensions for value in operands)

        def leaf(each: ir.AffineExpr) -> ir.AffineExpr:
            number = operands.index(self.value(each))
            return ir.AffineDimExpr.get(number) if number < dimensions else ir.AffineSymbolExpr.get(number - dimensions)

        results = [rewrite(expression, leaf) for expression in expressions]
        return ir.AffineMap.get(dimensions, len(operands) - dimensions, results), operands

    def condition(self, constraints: Sequence[Constraint]) -> tuple[ir.Attribute, list[ir.Value]]:
        map_, operands = self.map([each.expression for each in constraints])
        flags = [each.is_equality for each in constraints]
        set_ = ir.IntegerSet.get(map_.n_dims, map_.n_symbols, list(map_.results), flags)
        return ir.IntegerSetAttr.get(set_), operands

    def apply(self, build: Builder, expression: ir.AffineExpr) -> ir.Value:
        if isinstance(expression := expression.maybe_downcast(), ir.AffineDimExpr):
            return self.value(expression)
        return apply_map(build, *self.map([expression]))

    def load(
        self, build: Builder, buffer: ir.Value, at: Sequence[ir.AffineExpr], /, **attributes: ir.Attribute
    ) -> ir.Value:
        map_, operands = self.map(at)
        attributes["map"] = ir.AffineMapAttr.get(map_)
        return build.value("affine.load", [buffer, *operands], buffer.type.element_type, **attributes)

    def store(
        self, build: Builder, item: ir.Value, buffer: ir.Value, at: Sequence[ir.AffineExpr], /, **marks: ir.Attribute
    ) -> None:
        map_, operands = self.map(at)
        marks["map"] = ir.AffineMapAttr.get(map_)
        build.op("affine.store", [item, buffer, *operands], **marks)

    def redirect(self, access: ir.Operation, buffer: ir.Value, at: Sequence[ir.AffineExpr]) -> None:
        """Replaces an affine load or store."""
        build, attributes = Builder.before(access), ops.attributes(access)
        if access.name == "affine.load":
            ops.replace(access, [self.load(build, buffer, at, **attributes)])
        else:
            self.store(build, access.operands[0], buffer, at, **attributes)
            access.erase()


def apply_map(build: Builder, map_: ir.AffineMap, operands: Sequence[ir.Value]) -> ir.Value:
    return build.value("affine.apply", operands, ir.IndexType.get(), map=ir.AffineMapAttr.get(map_))


def drop_unused_applies(root: ir.Operation) -> None:
    for op in reversed(ops.walk(root, ("affine.apply",))):
        if not ops.is_used(op.result):
            op.erase()
