"""The values that are worth trying for a type."""

import enum
import functools
import math
import random
from collections.abc import Iterable, Sequence

import numpy as np

from hclopt.interpreter import constants
from hclopt.interpreter.kinds import Complex, Integer, Kind, Real, Record
from hclopt.interpreter.values import Lanes, Shape, Struct, Value
from hclopt.ir import ops
from hclopt.native.bindings import ir

CORNERS = 7
"""A prime, so that its square is enough inputs to pair each corner of one argument with each of another."""

_MOST_OWN = 24
# Smaller ones are crossed anyway, and loops that cross larger ones take too long.
_THRESHOLDS, _MOST_THRESHOLDS = range(8, 1025), 3
_SMALL = (0, 1, -1, 2, 3, 4, 5, 7, 8, -2, -3, -5)
_LARGE = (31, 32, 33, 63, 64, 127, 128, -128, -129, 255, 256, 259, 65535, 65536 + 3, 2**31, -(2**31) - 1, 2**32 + 3)
# Each is a tie for some type of real, or just above one, which is lost where it is rounded twice.
_WHOLE_TIES = (2**11 + 1, 2**24 + 1, 2**24 + 2**16 + 1, 2**53 + 1, 2**56 + 2**32 + 1)
_REAL_TIES = tuple(1 + 2.0**-precision + rest for precision in (8, 11, 24) for rest in (0, 2.0**-40))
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
    def __init__(self, functions: Iterable[ir.Operation], changed: Sequence[ir.Operation] = ()) -> None:
        """Draws on the numbers that these functions mention, and on those that a pass has brought into them."""
        self.extents: list[int] = []
        self.integers: list[int] = []
        self._reals: list[float] = []
        self._has_subscripts = False
        for op in (op for function in functions for op in ops.walk(function)):
            self._gather(op)
        self.thresholds = _new_sizes({*self.extents, *self.integers}, changed)
        """Such as the size of a tile. Only a loop that is longer shows what the pass has done."""
        self.extents, self.integers = _first_few(self.extents), _first_few(self.integers)
        self._reals = _first_few(self._reals)
        self.notable = functools.cache(self._notable)

    @property
    def telling_numbers(self) -> set[str]:
        """Those that would not be tried anyway. As text, since a NaN is not equal to itself."""
        return set(map(repr, (*self.extents, *self.integers, *self.thresholds, *self._reals))) - set(map(repr, _SMALL))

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
            own = [n + step for n in (*self.integers, *self.extents, *self.thresholds) for step in (0, 0, 1, -1)]
            is_tame = self.is_subscript(kind)
            # These are taken for the function's own where a pass has dropped the upper bits.
            widths = [32] if is_tame else [bits for bits in (8, 16, 32) if bits < kind.width]
            alike = [n + (1 << bits) for n in self.integers for bits in widths]
            limits = [kind.lowest, kind.highest, kind.lowest + 1, kind.lowest, -1, kind.width, kind.width - 1]
            large = [*_LARGE, *_WHOLE_TIES]
            groups = [_SMALL, own or _SMALL, range(-8, 40), large, _SMALL[:5] if is_tame else limits, alike or large]
            return [[kind.wrap(n) for n in group if not is_tame or abs(n) < 1 << 40] or [0] for group in groups]
        assert isinstance(kind, Real)
        tiny, largest = 2.0 ** max(kind.format.least_exponent, -1022), min(kind.format.largest, 1e308)
        ends = (math.inf, -math.inf, math.nan, math.nan, largest, -largest, tiny, tiny * kind.epsilon, 1 + kind.epsilon)
        own_reals = [x * factor for x in self._reals for factor in (1, 1, -1, 1 + kind.epsilon)]
        # From here on `exp` overflows, though `cosh` and `sinh` do not yet.
        steep = math.log(largest) + 0.5
        reals = [(0.0, -0.0), _QUARTERS, own_reals or _QUARTERS, _INEXACT, ends, (*_REAL_TIES, steep, -steep)]
        return [np.asarray(kind.round(np.array(group, float))).tolist() for group in reals]

    def is_subscript(self, kind: Kind) -> bool:
        return kind.name == "index" and self._has_subscripts

    def corners(self, kind: Kind) -> list[Value] | None:
        """`CORNERS` values, at which rewrites go wrong most often. None for a type that has none to try."""
        if self.is_subscript(kind):
            return [-1, 0, 1, -3, 2, 5, 4]
        if isinstance(kind, Real):
            return [kind.round(x) for x in (0.0, -0.0, math.nan, math.inf, -math.inf, 1.0, -1.0)]
        if isinstance(kind, Integer):
            return [kind.wrap(n) for n in (0, -1, kind.lowest, kind.highest, 1, 2, -2)]
        return None

    def scalar(self, kind: Kind, generator: random.Random, style: Style = Style.EXTREME) -> Value:
        if isinstance(kind, Complex):
            return kind.make(*(self.scalar(kind.part, generator, style) for _ in "ri"))
        if isinstance(kind, Record):
            return Struct([self.scalar(field, generator, style) for field in kind.fields])
        if not isinstance(kind, Integer | Real):
            return f"{kind.name} {generator.randrange(1000)}"
        is_tame = self.is_subscript(kind) and style is Style.ANY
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


def _new_sizes(known: set[int], changed: Sequence[ir.Operation]) -> list[int]:
    if not changed:
        return []
    pools = Pools(changed)
    sizes = {n for n in (*pools.extents, *pools.integers) if n not in known and n in _THRESHOLDS}
    return sorted(sizes)[:_MOST_THRESHOLDS]


def _numbers_in(expression: ir.AffineExpr) -> list[int]:
    if isinstance(expression, ir.AffineBinaryExpr):
        return _numbers_in(expression.lhs) + _numbers_in(expression.rhs)
    return [expression.value] if isinstance(expression, ir.AffineConstantExpr) else []


def _first_few(numbers: list[Value]) -> list[Value]:
    return list(dict.fromkeys(numbers))[:_MOST_OWN]
