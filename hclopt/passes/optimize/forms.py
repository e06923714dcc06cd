"""Reads the integers of a nest as polynomials such as `i * n + k`, however they are spelt.

A form of a narrow type is the signed value itself. One of 64 bits may differ from it by a multiple of 2**64.
"""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.analysis import affine_forms
from hclopt.analysis.linear import ZERO, Linear, number, variable
from hclopt.ir import predicates
from hclopt.kernels import tree
from hclopt.kernels.tree import WIDTHS, Apply, Given, Index, Value
from hclopt.kernels.tree.dependences import Context
from hclopt.kernels.tree.intervals import Intervals
from hclopt.passes.optimize.assumptions import Assumptions, Needs, joined
from hclopt.passes.optimize.parameters import Parameters, Product, in_order

Polynomial = dict[Product, Linear]
"""For each product of parameters, what it is multiplied by. The empty product is always there."""

_SIGNED_CASTS = ("index_cast", "extsi", "trunci", "casts")
_UNSIGNED_CASTS = ("index_castui", "extui", "castu")
_MOST_DEPTH = 40
# An index that wraps around an edge, as in `(x + dx + n) % n`, stays within this many periods.
_MOST_PERIODS, _LEAST_PERIOD = 3, 16


class Form(NamedTuple):
    polynomial: Polynomial
    needs: Needs = ()

    @property
    def linear(self) -> Linear | None:
        return self.polynomial[()] if len(self.polynomial) == 1 else None

    @property
    def variables(self) -> frozenset[str]:
        return frozenset().union(*(each.variables for each in self.polynomial.values()))

    @property
    def is_small(self) -> bool:
        return all(map(affine_forms.is_small, self.polynomial.values()))

    def needing(self, needs: Needs | None) -> Form | None:
        return None if needs is None else Form(self.polynomial, self.needs + needs)


class Condition(NamedTuple):
    sides: list[Linear]
    holds: bool
    """Whether it holds when all sides are at least zero, or when one is not."""
    needs: Needs = ()

    def giving(self, holds: bool) -> list[Linear] | None:
        """Expressions that are all at least zero exactly where it gives that."""
        if holds == self.holds:
            return self.sides
        return [-self.sides[0] - 1] if len(self.sides) == 1 else None


class Forms:
    def __init__(self, parameters: Parameters, assumptions: Assumptions) -> None:
        self._parameters, self._assumptions, self._intervals = parameters, assumptions, Intervals()
        self.definitions: dict[Value, Value] = {}
        """Counters, each with an index that is known to equal it."""
        self.data: dict[str, Value] = {}
        """What has no form is a variable of its own."""
        self._names: dict[Value, str] = {}
        self._context, self._depth = Context(), 0
        self._known: dict[Value, Form] = {}
        self._doubts: dict[Value, Condition] = {}

    def of(self, value: Value, context: Context) -> Form:
        """Its type must be one of `WIDTHS`."""
        if context is not self._context:
            self._context, self._known, self._doubts = context, {}, {}
        return self._of(value)

    def doubt(self, linear: Linear) -> Condition | None:
        """Of the last form: a condition that, once decided, gives a form to some data in it."""
        data = (self.data[name] for name in sorted(linear.variables & self.data.keys()))
        return next((self._doubts[each] for each in data if each in self._doubts), None)

    def exact(self, value: Value, context: Context) -> tuple[Linear, Needs] | None:
        """None unless it is affine in the indices and the parameters."""
        if value.type not in WIDTHS:
            return None
        form = self.of(value, context)
        if form.linear is None or self._has_data(form):
            return None
        room = self._assumptions.for_exactness([form.linear], context)
        return None if room is None else (form.linear, form.needs + room)

    def extremes(self, value: Value, which: str, context: Context) -> tuple[list[Linear], Needs] | None:
        """The affine expressions of which a bound is the `min` or the `max`."""
        if (whole := self.exact(value, context)) is not None:
            return [whole[0]], whole[1]
        if not isinstance(value, Apply) or not all(each.type in WIDTHS for each in value.operands):
            return None
        name = value.name.partition(".")[2]
        if name in _SIGNED_CASTS and WIDTHS[value.type] >= WIDTHS[value.operands[0].type]:
            return self.extremes(value.operands[0], which, context)
        if name in ("addi", "subi") and "nsw" in value.flags:
            shifted, shift = self.extremes(value.operands[0], which, context), self.exact(value.operands[1], context)
            sign = 1 if name == "addi" else -1
            return shifted and shift and ([each + shift[0] * sign for each in shifted[0]], shifted[1] + shift[1])
        if name != f"{which}si":
            return None
        first, second = (self.extremes(each, which, context) for each in value.operands)
        return first and second and (first[0] + second[0], first[1] + second[1])

    def condition(self, value: Value, context: Context) -> Condition | None:
        if not isinstance(value, Apply) or tree.reads_of(value):
            return None
        if value.name == "arith.cmpi":
            return self._comparison(predicates.decode(value.name, value.predicate or 0), value.operands, context)
        truths = [each.truth if isinstance(each, Apply) else None for each in value.operands]
        if value.name == "arith.xori" and truths[1]:
            negated = self.condition(value.operands[0], context)
            return negated and negated._replace(holds=not negated.holds)
        if value.name in ("arith.andi", "arith.ori"):
            return self._junction(value.operands, value.name == "arith.andi", context)
        if value.name == "arith.select" and truths[2] is False:
            return self._junction(value.operands[:2], True, context)
        if value.name == "arith.select" and truths[1]:
            return self._junction(value.operands[::2], False, context)
        return None

    def _junction(self, operands: Sequence[Value], is_and: bool, context: Context) -> Condition | None:
        """An `or` is the negation of an `and` of negations."""
        first, second = (self.condition(each, context) for each in operands)
        if first is None or second is None:
            return None
        left, right = first.giving(is_and), second.giving(is_and)
        return None if left is None or right is None else Condition(left + right, is_and, first.needs + second.needs)

    def _comparison(self, how: predicates.Predicate, operands: Sequence[Value], context: Context) -> Condition | None:
        left, right = (self.exact(each, context) for each in operands)
        if left is None or right is None or (how.is_unsigned and context.open([left[0], right[0]])):
            return None
        more, needs = left[0] - right[0], left[1] + right[1]
        if not how.is_ordering:
            return Condition(context.open([more, -more]) or [ZERO], how.relation == "eq", needs)
        return Condition([{"lt": -more - 1, "le": -more, "gt": more - 1, "ge": more}[str(how.relation)]], True, needs)

    def _has_data(self, form: Form) -> bool:
        return not form.variables.isdisjoint(self.data)

    def _of(self, value: Value) -> Form:
        if value not in self._known:
            self._depth += 1
            form = self._read(value) if self._depth < _MOST_DEPTH else None
            self._depth -= 1
            self._known[value] = form if form is not None and form.is_small else self._opaque(value)
        return self._known[value]

    def _read(self, value: Value) -> Form | None:
        if isinstance(value, Index):
            return Form({(): value.linear})
        if isinstance(value, Given):
            definition = self._parameters.definition(value)
            form = None if definition is None else self._of(definition)
            return None if form is None or self._has_data(form) else form
        if value in self.definitions:
            return self._of(self.definitions[value])
        return self._of_op(value) if isinstance(value, Apply) else None

    def _opaque(self, value: Value) -> Form:
        if isinstance(value, Given):
            return Form({(): variable(value.as_index)})
        if value not in self._names:
            name = self._names[value] = f"d{len(self.data)}"
            self.data[name] = value
            self._assumptions.add_data(name, self._intervals.of(value))
        if isinstance(value, Apply) and value not in self._doubts:
            inner = (self._known[each].polynomial[()] for each in tree.parts(value)[:-1] if each in self._known)
            if doubt := next(filter(None, map(self.doubt, inner)), None):
                self._doubts[value] = doubt
        return Form({(): variable(self._names[value])})

    def _of_op(self, op: Apply) -> Form | None:
        name = op.name.partition(".")[2]
        if op.number is not None:
            return Form({(): number(op.number)})
        if name == "select":
            return self._choice(op, self.condition(op.operands[0], self._context), *op.operands[1:])
        if op.name == tree.GATHER or not op.operands or not all(each.type in WIDTHS for each in op.operands):
            return None
        if name in (*_SIGNED_CASTS, *_UNSIGNED_CASTS):
            return self._cast(op, name in _UNSIGNED_CASTS)
        if name in ("minsi", "maxsi"):
            order = predicates.integer("sle" if name == "minsi" else "sge")
            return self._choice(op, self._comparison(order, op.operands, self._context), *op.operands)
        if name == "absi":
            (inner,), zero = op.operands, tree.zero(op.type)
            is_natural = self._comparison(predicates.integer("sge"), (inner, zero), self._context)
            return self._choice(op, is_natural, inner, tree.arith("subi", zero, inner))
        if len(op.operands) != 2:
            return None
        if name not in ("addi", "add", "subi", "sub", "muli", "mul", "shli"):
            return self._division(op, name)
        form = self._in_ring(name, *map(self._of, op.operands))
        return form if form is None or "nsw" in op.flags else self._fitting(form, op.type)

    def _fitting(self, form: Form, type_: str) -> Form | None:
        if WIDTHS[type_] == 64:
            return form
        return form.needing(self._assumptions.for_room(form.polynomial, self._context, 1 << WIDTHS[type_] - 1))

    def _cast(self, op: Apply, is_unsigned: bool) -> Form | None:
        form, width = self._of(op.operands[0]), WIDTHS[op.operands[0].type]
        if WIDTHS[op.type] < width:
            return self._fitting(form, op.type)
        if not is_unsigned or WIDTHS[op.type] == width:
            return form
        parts = [each for key, factor in form.polynomial.items() for each in (factor, *key)]
        needs = self._assumptions.for_all(parts, self._context)
        # A byte is as likely as not to have its highest bit set.
        return None if needs and width < 32 else form.needing(needs)

    def _in_ring(self, name: str, left: Form, right: Form) -> Form | None:
        needs = left.needs + right.needs
        if name == "shli":
            places = None if right.linear is None else right.linear.number
            if places is None or not 0 <= places < 32:
                return None
            right = Form({(): number(1 << places)})
        if name.startswith(("add", "sub")):
            sign, first, second = 1 if name.startswith("add") else -1, left.polynomial, right.polynomial
            return _form({key: first.get(key, ZERO) + second.get(key, ZERO) * sign for key in first | second}, needs)
        for scale, other in ((right, left), (left, right)):
            if scale.linear is not None and self.is_invariant(scale.linear):
                return _form(self._scaled(other, scale.linear), needs)
        return None

    def is_invariant(self, linear: Linear) -> bool:
        return linear.variables.isdisjoint((*self.data, *(loop.name for loop in self._context.loops)))

    def _scaled(self, form: Form, by: Linear) -> Polynomial:
        if form.linear is not None and self.is_invariant(form.linear):
            return {(): self._parameters.product([form.linear, by])}
        scale, factors = self._parameters.factors(by)
        return {in_order((*key, *factors)): each * scale for key, each in form.polynomial.items()}

    def _choice(self, op: Apply, condition: Condition | None, chosen: Value, other: Value) -> Form | None:
        if condition is None:
            return None
        undecided = self._context.open(condition.sides)
        if undecided and not any(self._context.implies(-each - 1) for each in undecided):
            self._doubts[op] = Condition(undecided[:1], True, condition.needs)
            return None
        return self._of(chosen if condition.holds != bool(undecided) else other).needing(condition.needs)

    def _division(self, op: Apply, name: str) -> Form | None:
        rounds_down = name in ("floordivsi", "ceildivsi", "shrsi", "andi")
        if not rounds_down and name not in ("divsi", "divui", "shrui", "remsi", "remui"):
            return None
        left, right = (self.exact(each, self._context) for each in op.operands)
        if left is None or right is None or not self.is_invariant(right[0]):
            return None
        dividend, divisor = left[0], _divisor(name, right[0])
        needs = joined([left[1], right[1], () if rounds_down else self._assumptions.for_all([dividend], self._context)])
        if divisor is None or needs is None:
            return None
        is_remainder = name in ("remsi", "remui", "andi")
        if is_remainder and (few := self._in_few_periods(dividend, divisor)) is not None:
            return self._in_its_period(op, dividend, divisor, needs + few)
        operator = "mod" if is_remainder else "ceildivsi" if name == "ceildivsi" else "floordivsi"
        linear = affine_forms.combine(operator, dividend, divisor)
        return None if linear is None else Form({(): linear}, needs)

    def _in_few_periods(self, dividend: Linear, divisor: Linear) -> Needs | None:
        most = self._assumptions.highest(dividend, self._context)
        if most is None or not divisor.variables <= most.variables or self.is_invariant(dividend):
            return None
        needs = self._assumptions.for_all([dividend, divisor * _MOST_PERIODS - dividend - 1], self._context)
        return None if divisor.number is not None and (needs or divisor.number < _LEAST_PERIOD) else needs

    def _in_its_period(self, op: Apply, dividend: Linear, divisor: Linear, needs: Needs) -> Form | None:
        for _ in range(_MOST_PERIODS - 1):
            if self._context.implies(divisor - dividend - 1):
                break
            if not self._context.implies(dividend - divisor):
                self._doubts[op] = Condition([dividend - divisor], True, needs)
                return None
            dividend -= divisor
        return Form({(): dividend}, needs)

    def computed(self, linear: Linear) -> Value:
        """The part of an index that is data."""
        terms = [(tree.resized(self.data[name], "index"), n) for name, n in linear.terms.items() if name in self.data]
        scaled = [each if n == 1 else tree.arith("muli", each, Index(number(n))) for each, n in terms]
        return functools.reduce(functools.partial(tree.arith, "addi"), scaled)


def _divisor(name: str, operand: Linear) -> Linear | None:
    """What a shift or a mask divides by."""
    if name.startswith("shr"):
        return number(1 << operand.number) if operand.number is not None and 0 <= operand.number < 32 else None
    if name == "andi":
        return operand + 1 if (operand.number or -1) > 0 and (operand.constant + 1).bit_count() == 1 else None
    return operand


def _form(polynomial: Polynomial, needs: Needs) -> Form:
    return Form({(): ZERO} | {key: each for key, each in polynomial.items() if each != ZERO}, needs)
