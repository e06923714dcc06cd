"""Recognises the integers of a nest that are affine in its indices, or polynomial as `i * n + k` is."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence

from hclopt.analysis import affine_forms
from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.kernels.tree import Apply, Given, Index, Loop, Value
from hclopt.kernels.tree.dependences import Context

Polynomial = dict[tuple[str, ...], Linear]
"""For each product of parameters, what it is multiplied by."""
Test = tuple[list[Linear], bool]
"""Expressions, and whether the test holds when all are at least zero or when one is not."""

WIDTHS = {"i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
_CASTS = ("arith.index_cast", "arith.extsi", "arith.trunci", "index.casts")
_UNSIGNED_CASTS = ("arith.index_castui", "arith.extui", "index.castu")
_ROOM = 1 << 56
"""Bounds, conditions and subscripts stay below this, so that their sums and multiples cannot wrap around."""
_LIMITS = (1 << 63, 1 << 49, 1 << 28, 1 << 15, 1 << 10)
_RELATIONS = ("eq", "ne", "lt", "le", "gt", "ge")


class Forms:
    def __init__(self) -> None:
        self._polynomials: dict[Value, Polynomial] = {}
        self._tests: dict[Value, Test] = {}
        self._widths: dict[str, int] = {}
        self.limits: dict[str, int] = {}
        """Arithmetic does not wrap around if these parameters stay below these magnitudes."""

    def polynomial(self, value: Value) -> Polynomial | None:
        if isinstance(value, Index):
            return {(): value.linear}
        if isinstance(value, Given) and value.type in WIDTHS:
            self._widths[value.as_index] = WIDTHS[value.type]
            return {(): variable(value.as_index)}
        return self._polynomials.get(value)

    def linear(self, value: Value) -> Linear | None:
        found = self.polynomial(value)
        return found[()] if found is not None and list(found) == [()] else None

    def test(self, value: Value) -> Test | None:
        return self._tests.get(value)

    def note_exact(self, value: Value, linear: Linear) -> None:
        if abs(linear.constant) < affine_forms.LARGEST_CONSTANT:
            self._polynomials[value] = {(): linear}

    def note(self, op: Apply, context: Context) -> None:
        if op.type == "i1":
            if (test := self._test(op, context)) is not None:
                self._tests[op] = test
        elif op.type in WIDTHS and (found := self._result(op, context.loops)) is not None:
            sizes = [abs(n) for each in found.values() for n in (each.constant, *each.terms.values())]
            if max(sizes) < affine_forms.LARGEST_CONSTANT and self._fits(found, op, context.loops):
                self._polynomials[op] = found

    def _result(self, op: Apply, loops: Sequence[Loop]) -> Polynomial | None:
        operands = [found for each in op.operands if (found := self.polynomial(each)) is not None]
        if len(operands) != len(op.operands) or len(operands) not in (1, 2):
            return None
        if len(operands) == 1:
            return operands[0] if op.name in (*_CASTS, *_UNSIGNED_CASTS) else None
        (left, right), name = operands, op.name.partition(".")[2]
        if list(left) == list(right) == [()] and (linear := affine_forms.combine(name, left[()], right[()])):
            return {(): linear}
        if name in ("addi", "add", "subi", "sub"):
            sign = 1 if name.startswith("add") else -1
            return {key: left.get(key, ZERO) + right.get(key, ZERO) * sign for key in {**left, **right}}
        for scale, other in ((right, left), (left, right)) if name in ("muli", "mul") else ():
            if list(scale) == [()] and scale[()].number is not None:
                return {key: each * scale[()].constant for key, each in other.items()}
            names = scale[()].variables.difference(loop.name for loop in loops)
            if len(names) == 1 and scale == {(): variable(*names)}:
                return {(): ZERO} | {tuple(sorted((*key, *names))): f for key, f in other.items() if f != ZERO}
        return None

    def _fits(self, found: Polynomial, op: Apply, loops: Sequence[Loop]) -> bool:
        is_unsigned = op.name in _UNSIGNED_CASTS
        widens = op.name in (*_CASTS, *_UNSIGNED_CASTS) and WIDTHS[op.type] >= WIDTHS[op.operands[0].type]
        if not is_unsigned and (WIDTHS[op.type] == 64 or widens or "nsw" in op.flags):
            return True
        half = 1 << WIDTHS[op.type] - 1
        return self._limit(found, loops, 0 if is_unsigned else -half, half)

    def has_room(self, linears: Iterable[Linear], loops: Sequence[Loop]) -> bool:
        """Whether the machine's integers are as good as true ones for these, given `limits`."""
        return all(self._limit({(): part}, loops, -_ROOM, _ROOM) for each in linears for part in _with_dividends(each))

    def _limit(self, found: Polynomial, loops: Sequence[Loop], least: int, end: int) -> bool:
        """Limits the parameters so that the value stays in that range, if it can."""
        for limit in _LIMITS:
            used: set[str] = set()
            low, high = self._range(found, loops, limit, used)
            if least <= low and high < end:
                self.limits |= {name: min(limit, self.limits.get(name, limit)) for name in used if limit < _LIMITS[0]}
                return True
        return False

    def _range(self, found: Polynomial, loops: Sequence[Loop], limit: int, used: set[str]) -> tuple[int, int]:
        by_name = {loop.name: loop for loop in loops}

        @functools.cache
        def of_name(name: str) -> tuple[int, int]:
            if name in by_name:
                return of_linear(by_name[name].lower[0])[0], of_linear(by_name[name].upper[0])[1] - 1
            used.add(name)
            most = min(limit, 1 << self._widths.get(name, 64) - 1)
            return -most, most - 1

        def of_linear(linear: Linear) -> tuple[int, int]:
            low = high = linear.constant
            for term, factor in linear.terms.items():
                ends = of_name(term) if isinstance(term, str) else [n // term.divisor for n in of_linear(term.dividend)]
                low, high = low + min(n * factor for n in ends), high + max(n * factor for n in ends)
            return low, high

        low, high = of_linear(found[()])
        spread = sum(
            max(map(abs, of_linear(factor))) * math.prod(-of_name(name)[0] for name in key)
            for key, factor in found.items()
            if key
        )
        return low - spread, high + spread

    def _test(self, op: Apply, context: Context) -> Test | None:
        if op.name in ("arith.andi", "arith.ori"):
            # An `or` is the negation of an `and` of negations.
            wanted = op.name == "arith.andi"
            sides = [_as(self._tests.get(each), wanted) for each in op.operands]
            return None if sides[0] is None or sides[1] is None else (sides[0] + sides[1], wanted)
        left, right = map(self.linear, op.operands) if op.name == "arith.cmpi" else (None, None)
        if left is None or right is None or (predicate := op.predicate) is None:
            return None
        if not self.has_room([left, right], context.loops):
            return None
        if predicate >= len(_RELATIONS) and not (context.implies(left) and context.implies(right)):
            return None
        relation, more = _RELATIONS[predicate if predicate < len(_RELATIONS) else predicate - 4], left - right
        if relation in ("eq", "ne"):
            return context.open([more, -more]) or [number(0)], relation == "eq"
        return [{"lt": -more - 1, "le": -more, "gt": more - 1, "ge": more}[relation]], True


def _with_dividends(linear: Linear) -> Iterator[Linear]:
    yield linear
    for term in linear.terms:
        if not isinstance(term, str):
            yield from _with_dividends(term.dividend)


def _as(test: Test | None, holds: bool) -> list[Linear] | None:
    """Expressions that are all at least zero exactly where the test gives `holds`."""
    if test is None or test[1] == holds:
        return test and test[0]
    return [-test[0][0] - 1] if len(test[0]) == 1 else None
