"""The values that are worth trying for a type."""

import enum
import functools
import math
import random
from collections.abc import Iterable

import numpy as np

from hclopt.interpreter import constants
from hclopt.interpreter.kinds import Complex, Integer, Kind, Real, Record
from hclopt.interpreter.values import Lanes, Shape, Struct, Value
from hclopt.ir import ops
from hclopt.native.bindings import ir

_MOST_OWN = 24
_SMALL = (0, 1, -1, 2, 3, 4, 5, 7, 8, -2, -3, -5)
_LARGE = (31, 32, 33, 63, 64, 127, 128, -128, -129, 255, 256, 259, 65535, 65536 + 3, 2**31, -(2**31) - 1, 2**32 + 3)
_QUARTERS = (1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 3.0, -3.0, 4.0, 0.25, 1.5, -1.5, 2.5, -2.5, -0.25, 5.0)
_INEXACT = (0.1, -0.3, 1 / 3, 0.49999997, 7.7, 100.1, -1e3, 1e-3, 2.0**23 + 1, 2.0**24, 2.0**31, 1e10, -1e10, 1e-10)
# Arithmetic on indices may be regrouped by any pass that works with these, on the ground that it never overflows.
_SUBSCRIPTING = ("affine", "scf", "memref", "tensor", "vector", "linalg")


class Style(enum.Enum):
    """Of the elements of an array."""

    PLAIN = enum.auto()
    """Small and positive. Sums of them are exact."""
    SUBSCRIPTS = enum.auto()
    SIGNED = enum.auto()
    EXTREME = enum.auto()
    ANY = enum.auto()


class Pools:
    def __init__(self, functions: Iterable[ir.Operation]) -> None:
        """Draws on the numbers that these functions mention."""
        self.extents: list[int] = []
        self.integers: list[int] = []
        self._reals: list[float] = []
        self._has_subscripts = False
        for op in (op for function in functions for op in ops.walk(function)):
            self._gather(op)
        self.extents, self.integers, self._reals = (
            _first_few(self.extents),
            _first_few(self.integers),
            _first_few(self._reals),
        )
        self.notable = functools.cache(self._notable)

    @property
    def telling_numbers(self) -> set[str]:
        """Those that would not be tried anyway. As text, since a NaN is not equal to itself."""
        return set(map(repr, (*self.extents, *self.integers, *self._reals))) - set(map(repr, _SMALL))

    def _gather(self, op: ir.Operation) -> None:
        self._has_subscripts |= op.name.partition(".")[0] in _SUBSCRIPTING
        for type_ in (value.type for value in (*op.results, *op.operands)):
            if isinstance(type_, ir.ShapedType) and type_.has_rank:
                self.extents += [extent for extent in type_.shape if extent > 0]
        for name in op.attributes:
            self._gather_attribute(name, ops.attribute(op, name))

    def _gather_attribute(self, name: str, attribute: ir.Attribute) -> None:
        if name == "value" and isinstance(attribute, ir.DenseElementsAttr) and attribute.is_splat:
            attribute = attribute.get_splat_value()
        if name in ("value", "step") and isinstance(attribute, ir.IntegerAttr):
            self.integers.append(constants.scalar(attribute))
        elif isinstance(attribute, ir.FloatAttr) and isinstance(attribute.type, ir.FloatType):
            self._reals.append(attribute.value)
        elif isinstance(attribute, ir.DenseI64ArrayAttr):
            self.integers += [number for number in attribute if abs(number) < 1 << 32]
        elif isinstance(attribute, ir.AffineMapAttr):
            self.integers += [number for each in attribute.value.results for number in _numbers_in(each)]

    def _notable(self, kind: Kind) -> list[list[Value]]:
        """In groups, each of which is as likely as any other."""
        if isinstance(kind, Integer):
            own = [n + step for n in (*self.integers, *self.extents) for step in (0, 0, 1, -1)]
            limits = [kind.lowest, kind.highest, kind.lowest + 1, kind.lowest, -1, kind.width, kind.width - 1]
            is_tame = kind.name == "index" and self._has_subscripts
            groups = [_SMALL, own or _SMALL, range(-8, 40), _LARGE, _SMALL[:5] if is_tame else limits]
            return [[kind.wrap(n) for n in group if not is_tame or abs(n) < 1 << 40] or [0] for group in groups]
        assert isinstance(kind, Real)
        tiny, largest = 2.0 ** max(kind.format.least_exponent, -1022), min(kind.format.largest, 1e308)
        ends = (math.inf, -math.inf, math.nan, math.nan, largest, -largest, tiny, tiny * kind.epsilon, 1 + kind.epsilon)
        own_reals = [x * factor for x in self._reals for factor in (1, 1, -1, 1 + kind.epsilon)]
        reals = [(0.0, -0.0), _QUARTERS, own_reals or _QUARTERS, _INEXACT, ends]
        return [np.asarray(kind.round(np.array(group, float))).tolist() for group in reals]

    def scalar(self, kind: Kind, generator: random.Random, style: Style = Style.EXTREME) -> Value:
        if isinstance(kind, Complex):
            return kind.make(*(self.scalar(kind.part, generator, style) for _ in "ri"))
        if isinstance(kind, Record):
            return Struct([self.scalar(field, generator, style) for field in kind.fields])
        if not isinstance(kind, Integer | Real):
            return f"{kind.name} {generator.randrange(1000)}"
        is_tame = kind.name == "index" and self._has_subscripts and style is Style.ANY
        if is_tame or (style is Style.EXTREME and (kind.name == "index" or generator.random() < 0.9)):
            return generator.choice(generator.choice(self.notable(kind)))
        if isinstance(kind, Integer):
            spans = {Style.PLAIN: (1, 10), Style.SUBSCRIPTS: (0, 3), Style.SIGNED: (-9, 10)}
            return kind.wrap(
                generator.randrange(*spans[style]) if style in spans else generator.getrandbits(kind.width)
            )
        if style in (Style.EXTREME, Style.ANY):
            return kind.round(generator.uniform(-1, 1) * 4.0 ** generator.randrange(-1, 4))
        return kind.round(generator.randrange(*(-12, 13) if style is Style.SIGNED else (1, 13)) / 4)

    def lanes(self, kind: Kind, shape: Shape, generator: random.Random, style: Style) -> Lanes:
        count = math.prod(shape)
        drawn = Lanes.of([self.scalar(kind, generator, style) for _ in range(min(count, 32))], (-1,), kind.dtype)
        chosen = drawn if count <= 32 else drawn.part(np.frombuffer(generator.randbytes(count), np.uint8) % 32)
        return chosen.reshape(shape)


def _numbers_in(expression: ir.AffineExpr) -> list[int]:
    if isinstance(expression, ir.AffineBinaryExpr):
        return _numbers_in(expression.lhs) + _numbers_in(expression.rhs)
    return [expression.value] if isinstance(expression, ir.AffineConstantExpr) else []


def _first_few(numbers: list[Value]) -> list[Value]:
    return list(dict.fromkeys(numbers))[:_MOST_OWN]
