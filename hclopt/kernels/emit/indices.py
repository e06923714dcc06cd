"""Writes affine expressions as arithmetic on `index`."""

import functools
import math
from collections.abc import Sequence
from fractions import Fraction

from hclopt.analysis.linear import Linear
from hclopt.kernels.emit.code import Code, Held

_NO_OVERFLOW = " overflow<nsw>"
_LONGEST_PERIOD = 8


def of_first_lane(code: Code, linear: Linear) -> Held:
    lanes = code.now.lanes
    if lanes.starts_at_zero:
        linear = linear.substitute(lanes.at(0))
    return _computed(code, linear)


def _computed(code: Code, linear: Linear) -> Held:
    """The constant comes last, so that neighbours share the rest."""
    flags = _NO_OVERFLOW if linear.bounds else ""
    terms = []
    for term, factor in linear.terms.items():
        held = code.now.names[term] if isinstance(term, str) else _quotient(code, term.dividend, term.divisor)
        terms.append(held if factor == 1 else code.arith("muli", held, code.number(factor), _NO_OVERFLOW))
    if linear.constant or not terms:
        terms.append(code.number(linear.constant))
    return functools.reduce(lambda left, right: code.arith("addi", left, right, flags), terms)


def _quotient(code: Code, dividend: Linear, divisor: int) -> Held:
    if divisor.bit_count() == 1:
        return code.arith("shrsi", _computed(code, dividend), code.number(divisor.bit_length() - 1))
    name = "divui" if dividend.is_within(0, math.inf) else "floordivsi"
    return code.arith(name, _computed(code, dividend), code.number(divisor))


def of_each_lane(code: Code, linear: Linear) -> Held:
    """A scalar, if it is the same in all."""
    lanes = code.now.lanes
    step = linear.coefficient(lanes.name)
    if step == 0:
        return _computed(code, linear)
    if step is None:
        return code.vector_of([_computed(code, linear.substitute(lanes.at(lane))) for lane in range(lanes.width)])
    return code.arith("addi", of_first_lane(code, linear), code.numbers([step * lane for lane in range(lanes.width)]))


def extreme(code: Code, which: str, linears: Sequence[Linear]) -> Held:
    """`min` or `max`."""
    values = [of_each_lane(code, linear) for linear in linears]
    return functools.reduce(lambda left, right: code.arith(f"{which}si", left, right), values)


def all_hold(code: Code, conditions: Sequence[Linear]) -> Held:
    """Whether each is at least zero."""
    return functools.reduce(functools.partial(code.arith, "andi"), (_holds(code, each) for each in conditions))


def _holds(code: Code, condition: Linear) -> Held:
    lanes = code.now.lanes
    step = condition.coefficient(lanes.name)
    if step is None and (period := _period(condition, lanes.name)) <= min(lanes.width, _LONGEST_PERIOD):
        return _in_phases(code, condition, period)
    if not step or abs(step) > 1 << 16:
        return code.compare("sge", of_each_lane(code, condition), code.number(0))
    # Far from zero only the sign matters, and narrow lanes are quicker to compare.
    reach = abs(step) * lanes.width
    first = code.arith(
        "maxsi", code.arith("minsi", of_first_lane(code, condition), code.number(reach)), code.number(-reach)
    )
    needed = code.numbers([-step * lane for lane in range(lanes.width)], "i32")
    return code.compare("sge", code.apply("arith.index_cast", "i32", [first]), needed)


def _period(linear: Linear, name: str) -> float:
    """After how many steps of the variable it is the same again, if that is plain."""
    floors = [
        (term, n) for term, n in linear.terms.items() if not isinstance(term, str) and name in term.dividend.variables
    ]
    steps = [term.dividend.coefficient(name) for term, _ in floors]
    slope = sum(Fraction(n * (step or 0), term.divisor) for (term, n), step in zip(floors, steps, strict=True))
    return math.inf if None in steps or slope + linear.terms.get(name, 0) else math.lcm(*(t.divisor for t, _ in floors))


def _in_phases(code: Code, condition: Linear, period: float) -> Held:
    lanes = code.now.lanes
    holds = code.numbers([0] * lanes.width, "i1")
    for phase in range(int(period)):
        own = code.compare("sge", _computed(code, condition.substitute(lanes.at(phase))), code.number(0))
        in_phase = code.numbers([int(lane % period == phase) for lane in range(lanes.width)], "i1")
        holds = code.select(in_phase, own, holds)
    return holds
