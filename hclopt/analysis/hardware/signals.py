"""What is known of an integer or a condition before the design runs."""

from __future__ import annotations

import itertools
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

from hclopt.analysis import affine_forms
from hclopt.analysis.linear import Axis, Linear, number
from hclopt.ir.predicates import Predicate

_SERIALS = itertools.count()
_MOST_TERMS = 8
Numbers = Any
"""A number or a truth, or a numpy array of them."""


class Variable(Axis):
    """A loop's count of iterations so far, or else a number that depends on data."""

    serial: int
    """Tells which was made first, and so whether one keeps its value throughout a loop."""
    is_counter: bool

    def __new__(cls, extent: int, is_counter: bool = False) -> Variable:
        serial = next_serial()
        variable = super().__new__(cls, extent, f"v{serial}")
        assert isinstance(variable, Variable)
        variable.serial, variable.is_counter = serial, is_counter
        return variable


def next_serial() -> int:
    return next(_SERIALS)


def anything_between(low: int, high: int) -> Linear:
    return Linear({Variable(high - low + 1): 1} if high > low else {}, low)


def any_of_width(width: int) -> Linear:
    return anything_between(-(1 << width - 1), (1 << width - 1) - 1)


def bounds(form: Linear) -> tuple[int, int]:
    known = form.bounds
    assert known is not None, "each variable has an extent"
    return known


def variables(form: Linear) -> frozenset[Variable]:
    return frozenset(each for each in form.variables if isinstance(each, Variable))


def is_static(form: Linear) -> bool:
    """Whether it depends on no data."""
    return all(each.is_counter for each in variables(form))


def bits_needed(form: Linear) -> int:
    low, high = bounds(form)
    return max(high.bit_length(), (-low - 1).bit_length() if low < 0 else 0) + (low < 0)


def arithmetic(name: str, operands: Sequence[Linear], source_width: int, width: int) -> Linear | None:
    """The signed reading of an integer op's result. `name` is without its dialect."""
    result = _unwrapped(name, operands, source_width)
    # Arithmetic on an index of which nothing is known is taken not to wrap around, as MLIR's own analyses take it.
    is_open = width == source_width == 64 and any(not each.is_within(-(1 << 62), 1 << 62) for each in operands)
    if result is None or not (
        result.is_within(-(1 << width - 1), 1 << width - 1) or (is_open and not is_static(result))
    ):
        return None
    return result if len(result.terms) <= _MOST_TERMS else anything_between(*bounds(result))


def _unwrapped(name: str, operands: Sequence[Linear], source_width: int) -> Linear | None:
    first = operands[0]
    if name in ("extsi", "trunci", "index_cast", "casts"):
        return first
    is_natural = all(bounds(each)[0] >= 0 for each in operands)
    if name in ("extui", "index_castui", "castu"):
        return first if is_natural else anything_between(0, (1 << source_width) - 1)
    if len(operands) != 2:
        return None
    second = operands[1]
    if (constant := second.number) is not None:
        name, second = _as_division(name, constant, is_natural)
    if (result := affine_forms.combine(name, first, second)) is None and name in ("muli", "mul"):
        corners = [a * b for a in bounds(first) for b in bounds(second)]
        return anything_between(min(corners), max(corners))
    return result


def _as_division(name: str, constant: int, is_natural: bool) -> tuple[str, Linear]:
    """The affine op that does the same, with its second operand."""
    if name in ("shli", "shrsi", "shrui") and 0 <= constant < 64 and (is_natural or name != "shrui"):
        return "mul" if name == "shli" else "floordivsi", number(1 << constant)
    if name == "andi" and constant & constant + 1 == 0:
        return "mod", number(constant + 1)
    if is_natural and name.startswith(("div", "rem")):
        return "floordivsi" if name.startswith("div") else "mod", number(constant)
    return name, number(constant)


def evaluate(form: Linear, values: Mapping[str, Numbers]) -> Numbers:
    """For many values of the variables at once."""
    total: Numbers = form.constant
    for term, factor in form.terms.items():
        part = values[term] if isinstance(term, str) else evaluate(term.dividend, values) // term.divisor
        total = total + part * factor
    return total


class Test(NamedTuple):
    """That `form` is at least zero, or is zero, or that all the parts hold; or else the opposite."""

    kind: Literal["natural", "zero", "all"]
    form: Linear = number(0)
    parts: tuple[Test, ...] = ()
    is_negated: bool = False

    def __invert__(self) -> Test:
        return self._replace(is_negated=not self.is_negated)

    @property
    def variables(self) -> frozenset[Variable]:
        return variables(self.form).union(*(part.variables for part in self.parts))

    @property
    def outcome(self) -> bool | None:
        """None if it may be either."""
        if self.kind == "all":
            outcomes = {part.outcome for part in self.parts}
            always, never = outcomes <= {True}, False in outcomes
        else:
            low, high = bounds(self.form)
            always, never = (low >= 0, high < 0) if self.kind == "natural" else (low == high == 0, not low <= 0 <= high)
        return always != self.is_negated if always or never else None

    def holds(self, values: Mapping[str, Numbers]) -> Numbers:
        result: Numbers = True
        for part in self.parts:
            result = result & part.holds(values)
        if self.kind != "all":
            result = evaluate(self.form, values) >= 0 if self.kind == "natural" else evaluate(self.form, values) == 0
        return result != self.is_negated


def truth(is_true: bool) -> Test:
    return Test("all", is_negated=not is_true)


def any_test() -> Test:
    return Test("zero", anything_between(0, 1))


def comparison(predicate: Predicate, left: Linear, right: Linear) -> Test | None:
    if not predicate.is_ordering:
        return Test("zero", left - right, is_negated=predicate.relation == "ne")
    if not predicate.is_signed and min(bounds(left)[0], bounds(right)[0]) < 0:
        return None
    excess = left - right if predicate.relation in ("gt", "ge") else right - left
    return Test("natural", excess - (predicate.relation in ("gt", "lt")))


def logic(name: str, first: Test, second: Test) -> Test | None:
    if name == "andi":
        return Test("all", parts=(first, second))
    if name == "ori":
        return ~Test("all", parts=(~first, ~second))
    if name == "xori" and (flips := second.outcome) is not None:
        return ~first if flips else first
    return None
