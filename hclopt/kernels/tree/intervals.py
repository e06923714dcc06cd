"""The least and the greatest that an integer of a store can be, as far as its making shows. It is read as signed."""

import itertools
import operator
from collections.abc import Callable

from hclopt.kernels.tree.values import WIDTHS, Apply, Value, parts

Interval = tuple[int, int]

_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.minsi": min,
    "arith.maxsi": max,
}
_OF_NATURALS: dict[str, Callable[[int, int], int]] = {"arith.minui": min, "arith.maxui": max}
_SIGNED_CASTS = ("arith.extsi", "arith.trunci", "arith.index_cast")
_UNSIGNED_CASTS = ("arith.extui", "arith.index_castui")


def of_type(type_: str) -> Interval:
    half = 1 << WIDTHS[type_] - 1
    return -half, half - 1


def lies_in(inner: Interval, outer: Interval) -> bool:
    return outer[0] <= inner[0] and inner[1] <= outer[1]


class Intervals:
    def __init__(self) -> None:
        self._known: dict[Value, Interval] = {}

    def of(self, value: Value) -> Interval:
        """Its type must be one of `WIDTHS`."""
        if value not in self._known:
            for part in parts(value):
                if part.type in WIDTHS and part not in self._known:
                    whole = of_type(part.type)
                    ends = self._of_op(part) if isinstance(part, Apply) else None
                    self._known[part] = ends if ends and lies_in(ends, whole) else whole
        return self._known[value]

    def _of_op(self, op: Apply) -> Interval | None:
        if op.number is not None:
            return op.number, op.number
        if op.name == "arith.select":
            first, second = (self._known[each] for each in op.operands[1:])
            return min(first[0], second[0]), max(first[1], second[1])
        if op.name in _UNSIGNED_CASTS and op.operands[0].type == "i1":
            return 0, 1
        if not op.operands or not all(each.type in WIDTHS for each in op.operands):
            return None
        ends, width = [self._known[each] for each in op.operands], WIDTHS[op.operands[0].type]
        if op.name == "arith.addi" and (blend := self._of_blend(*op.operands) or self._of_blend(*op.operands[::-1])):
            return blend
        if op.name in _SIGNED_CASTS:
            return ends[0]
        if op.name in _UNSIGNED_CASTS:
            return _as_unsigned(ends[0], width)
        if op.name == "math.absi":
            return 0, max(map(abs, ends[0]))
        if op.name in ("math.ctpop", "math.ctlz", "math.cttz"):
            return 0, width
        return _of_binary(op.name, ends[0], ends[1], width) if len(ends) == 2 else None

    def _of_blend(self, first: Value, second: Value) -> Interval | None:
        """Of `x * a + y * (whole - a)`, which is as large as one such product."""
        for (x, share), (y, rest) in itertools.product(_factors(first), _factors(second)):
            if isinstance(rest, Apply) and rest.name == "arith.subi" and rest.operands[1] == share:
                whole, ends = self._known[rest.operands[0]], [self._known[each] for each in (x, y, share)]
                if min(low for low, _ in ends) >= 0 and ends[2][1] <= whole[0]:
                    return 0, max(ends[0][1], ends[1][1]) * whole[1]
        return None


def _factors(value: Value) -> list[tuple[Value, ...]]:
    return [value.operands, value.operands[::-1]] if isinstance(value, Apply) and value.name == "arith.muli" else []


def _as_unsigned(ends: Interval, width: int) -> Interval:
    return ends if ends[0] >= 0 else (0, (1 << width) - 1)


def _corners(function: Callable[[int, int], int], left: Interval, right: Interval) -> Interval:
    corners = list(itertools.starmap(function, itertools.product(left, right)))
    return min(corners), max(corners)


def _of_binary(name: str, left: Interval, right: Interval, width: int) -> Interval | None:
    naturals = [ends[1] for ends in (left, right) if ends[0] >= 0]
    if name in _MONOTONIC:
        return _corners(_MONOTONIC[name], left, right)
    if name in _OF_NATURALS and len(naturals) == 2:
        return _corners(_OF_NATURALS[name], left, right)
    if name in ("arith.andi", "arith.minui") and naturals:
        return 0, min(naturals)
    if name in ("arith.ori", "arith.xori") and len(naturals) == 2:
        return 0, (1 << max(naturals).bit_length()) - 1
    if name in ("arith.shrui", "arith.divui", "arith.remui"):
        left = _as_unsigned(left, width)
    if name in ("arith.shli", "arith.shrsi", "arith.shrui") and lies_in(right, (0, width - 1)):
        return _corners(operator.lshift if name == "arith.shli" else operator.rshift, left, right)
    if name in ("arith.divsi", "arith.divui") and right[0] > 0:
        return _corners(lambda a, b: a // b if a >= 0 else -(-a // b), left, right)
    if name in ("arith.remsi", "arith.remui") and right[0] > 0:
        return 0 if left[0] >= 0 else 1 - right[1], right[1] - 1
    return None
