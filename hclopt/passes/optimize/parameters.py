"""The scalars that a nest takes from outside, and what is known of how they were made."""

import math
from collections.abc import Iterable

from hclopt.analysis import magnitudes
from hclopt.analysis.linear import Linear, number, variable
from hclopt.ir import arithmetic, ops
from hclopt.kernels import tree
from hclopt.kernels.tree import WIDTHS, Apply, Given, Index, Value
from hclopt.native.bindings import ir

Product = tuple[Linear, ...]
"""Of expressions of parameters, in a fixed order. None of them is a multiple of a simpler one."""

_SEEN_THROUGH = (
    *(f"arith.{name}" for name in ("index_cast", "index_castui", "extsi", "extui", "trunci")),
    *(f"arith.{name}" for name in ("addi", "subi", "muli", "shli", "divsi", "divui")),
    *(f"index.{name}" for name in ("casts", "castu", "add", "sub", "mul")),
)


class Parameters:
    def __init__(self) -> None:
        self.sources: dict[Given, ir.Value] = {}
        self.products: dict[str, Product] = {}
        """A product of parameters is a parameter too, so that it can be a bound."""
        self._largest: dict[str, int] = {}
        self._values: dict[ir.Value, Value] = {}

    def value_of(self, outside: ir.Value) -> Value:
        if outside not in self._values:
            maker = ops.defining_op(outside)
            if maker is not None and maker.name in ("arith.constant", "index.constant"):
                self._values[outside] = applied(maker, [])
            else:
                given = self._values[outside] = Given(f"p{len(self.sources)}", str(outside.type))
                self.sources[given] = outside
                if given.type in WIDTHS:
                    self._largest[given.as_index] = magnitudes.largest(outside)
        return self._values[outside]

    def definition(self, given: Given) -> Value | None:
        maker = ops.defining_op(self.sources[given])
        if maker is None or maker.name not in _SEEN_THROUGH:
            return None
        return applied(maker, [self.value_of(operand) for operand in maker.operands])

    def largest(self, name: str) -> int:
        """In magnitude. What is no scalar is the extent of a buffer."""
        return self._largest.get(name, magnitudes.LARGEST_EXTENT)

    def factors(self, linear: Linear) -> tuple[int, Product]:
        if linear.number is not None:
            return linear.constant, ()
        scale = math.gcd(linear.constant, *linear.terms.values())
        terms = sorted(linear.terms.items(), key=repr)
        scale *= 1 if terms[0][1] > 0 else -1
        rest = Linear({term: factor // scale for term, factor in terms}, linear.constant // scale)
        is_named = isinstance(rest.only_term, str) and not rest.constant
        return scale, self.products.get(str(rest.only_term), (rest,)) if is_named else (rest,)

    def product(self, linears: Iterable[Linear]) -> Linear:
        parted = [self.factors(each) for each in linears]
        scale, factors = math.prod(each for each, _ in parted), in_order(f for _, own in parted for f in own)
        if not scale or len(factors) < 2:
            return (factors[0] if factors else number(1)) * scale
        names = {each: name for name, each in self.products.items()}
        name = names.get(factors, f"q{len(self.products)}")
        self.products[name] = factors
        return variable(name) * scale

    @property
    def derived(self) -> dict[str, Value]:
        """How each product is computed."""
        values: dict[str, Value] = {}
        for name, (first, *others) in self.products.items():
            values[name] = Index(first)
            for factor in others:
                values[name] = tree.arith("muli", values[name], Index(factor))
        return values


def in_order(factors: Iterable[Linear]) -> Product:
    return tuple(sorted(factors, key=repr))


def applied(op: ir.Operation, operands: Iterable[Value]) -> Apply:
    return Apply(op.name, tuple(operands), str(op.result.type), *arithmetic.modifiers(op))
