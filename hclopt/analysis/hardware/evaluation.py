"""What follows for an integer, or for the bounds of a loop, from what is known of the operands."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from hclopt.analysis.hardware import signals
from hclopt.analysis.hardware.model import Signal
from hclopt.analysis.hardware.signals import Test
from hclopt.analysis.hardware.statements import Statement
from hclopt.analysis.linear import Linear


class Bounds(NamedTuple):
    start: Linear
    step: int
    counts: tuple[Linear, ...]
    """The loop runs as often as the least of these says."""


def form_of(signal: Signal) -> Linear:
    return signals.any_of_width(64) if signal.form is None else signal.form


def evaluated(step: Statement, name: str, given: list[Signal]) -> Signal:
    forms, tests = [each.form for each in given if each.form is not None], [each.test for each in given if each.test]
    if len(tests) == len(given) == 2:
        return Signal(test=signals.logic(name, *tests))
    if tests and name == "select" and (outcome := tests[0].outcome) is not None:
        return given[1 if outcome else 2]
    if tests and name == "extui":
        return Signal(form=signals.anything_between(0, 1))
    if len(forms) < len(given):
        return Signal()
    if step.name == "arith.cmpi" and given[1].least_of and step.predicate.name == "slt":
        return Signal(test=Test("all", parts=tuple(Test("natural", end - forms[0] - 1) for end in given[1].least_of)))
    if step.name == "arith.cmpi":
        return Signal(test=signals.comparison(step.predicate, *forms))
    if name in ("minsi", "maxsi", "mins", "maxs"):
        return extreme(forms, min if name.startswith("min") else max)
    if step.width == 1:
        return Signal()
    return Signal(form=signals.arithmetic(name, forms, step.source_width, step.width))


def extreme(forms: Sequence[Linear], pick: Callable[..., int]) -> Signal:
    sign = 1 if pick is max else -1
    for form in forms:
        if all(signals.bounds((form - other) * sign)[0] >= 0 for other in forms):
            return Signal(form=form)
    low, high = map(pick, zip(*map(signals.bounds, forms), strict=True))
    return Signal(form=signals.anything_between(low, high), least_of=tuple(forms) if pick is min else ())


def affine_bounds(lower: Sequence[Linear], upper: Sequence[Linear], step: int) -> Bounds:
    counts = tuple((end - start).ceil_div(step) for end in upper for start in lower)
    return Bounds(form_of(extreme(lower, max)), step, counts)


def scf_bounds(start: Signal, end: Signal, stride: Signal, is_signed: bool = True) -> Bounds:
    step, lower, upper = form_of(stride).number, form_of(start), end.least_of or (form_of(end),)
    if step is None or step < 1 or not (is_signed or all(signals.bounds(each)[0] >= 0 for each in (lower, *upper))):
        return Bounds(signals.any_of_width(64), 1, (signals.anything_between(0, 2**62),))
    return affine_bounds([lower], upper, step)
