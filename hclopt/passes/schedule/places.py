"""Where and when an op runs, and what its indices are, as constraints in isl's syntax.

`@0`, `@1`... stand for the indices of the loops around the op, outermost first, and `p0`, `p1`... for values that do
not change while the function runs.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hclopt.ir import affine, ops
from hclopt.native.bindings import ir
from hclopt.passes.schedule import indices, loops
from hclopt.passes.schedule.indices import Space

_SIGNS = {"arith.addi": "+", "arith.subi": "-"}
_RUN_AT_MOST_ONCE = ("scf.if", "scf.index_switch", "memref.alloca_scope")


@dataclass(frozen=True)
class Place:
    loops: tuple[ir.Operation, ...] = ()
    domain: tuple[str, ...] = ()
    is_certain: bool = True
    """Whether the op runs everywhere in the domain. It never runs outside it."""
    known: Mapping[ir.Value, str | None] = field(default_factory=dict)
    """The loop indices, and the arguments of the calls that lead here."""

    def variables(self, prefix: str) -> list[str]:
        return [f"{prefix}{number}" for number in range(len(self.loops))]

    def constraints(self, prefix: str) -> str:
        return " and ".join(("true", *self.domain)).replace("@", prefix)


class Places:
    """Of one function."""

    def __init__(self, function: ir.Operation) -> None:
        self.function = function
        self.parameters: list[ir.Value] = []

    def declare(self, text: str) -> str:
        """A set or map, with the parameters that it may mention."""
        return f"[{', '.join(f'p{number}' for number in range(len(self.parameters)))}] -> {{ {text} }}"

    def of(self, op: ir.Operation) -> Place:
        parent = op.parent.operation
        if parent == self.function:
            return Place()
        return self.enter(self.of(parent), parent, list(parent.regions).index(op.block.region))

    def enter(self, place: Place, op: ir.Operation, region: int) -> Place:
        if op.name in _RUN_AT_MOST_ONCE:
            return replace(place, is_certain=False)
        if op.name == "affine.if":
            return self._enter_condition(place, op, region)
        variable = f"@{len(place.loops)}"
        inner = replace(place, loops=(*place.loops, op))
        if op.name == loops.FOR:
            space = Space()
            range_ = loops.range_of(space, op)
            lower, upper = ([self.expression(place, space, each) for each in side] for side in range_[:2])
            step = range_.step
        elif op.name == "scf.for" and (step := ops.constant_integer(op.operands[2]) or 0) > 0:
            lower, upper = [self.index(place, op.operands[0])], [self.index(place, op.operands[1])]
        else:
            return replace(inner, is_certain=False)
        found = [each and f"{variable} >= {each}" for each in lower] + [e and f"{variable} < {e}" for e in upper]
        if step != 1:
            found.append(lower[0] and f"({variable} - {lower[0]}) mod {step} = 0" if len(lower) == 1 else None)
        return _restricted(replace(inner, known={**place.known, loops.index(op): variable}), found)

    def _enter_condition(self, place: Place, op: ir.Operation, region: int) -> Place:
        space, (map_, equalities) = Space(), affine.constraints_of(op)
        sides = [self.expression(place, space, each) for each in space.results(map_, list(op.operands))]
        found = [side and f"{side} {'=' if equal else '>='} 0" for side, equal in zip(sides, equalities, strict=True)]
        if region == 1:
            found = [f"(not ({' and '.join(['true', *filter(None, found)])}))" if all(found) else None]
        return _restricted(place, found)

    def index(self, place: Place, value: ir.Value) -> str | None:
        """None if it is not affine."""
        if value in place.known:
            return place.known[value]
        if not isinstance(value.type, ir.IndexType):
            return None
        maker = ops.defining_op(value)
        if maker is not None and (computed := self._computed(place, maker)):
            return computed
        if (value.owner.owner.operation if maker is None else maker.parent) != self.function:
            return None
        if value not in self.parameters:
            self.parameters.append(value)
        return f"p{self.parameters.index(value)}"

    def _computed(self, place: Place, op: ir.Operation) -> str | None:
        if op.name in ("arith.constant", "affine.apply"):
            space = Space()
            return self.expression(place, space, space.of(op.result))
        if op.name in _SIGNS:
            left, right = (self.index(place, value) for value in op.operands)
            return left and right and f"({left} {_SIGNS[op.name]} {right})"
        if op.name == "arith.muli":
            for value, other in (list(op.operands), list(op.operands)[::-1]):
                if (factor := ops.constant_integer(other)) is not None and (text := self.index(place, value)):
                    return f"({factor} * {text})"
        return None

    def expression(self, place: Place, space: Space, expression: ir.AffineExpr) -> str | None:
        return _text(expression, lambda leaf: self.index(place, space.value(leaf)))


def _restricted(place: Place, constraints: Sequence[str | None]) -> Place:
    domain = (*place.domain, *filter(None, constraints))
    return replace(place, domain=domain, is_certain=place.is_certain and all(constraints))


def _text(expression: ir.AffineExpr, leaf: Callable[[ir.AffineExpr], str | None]) -> str | None:
    expression = expression.maybe_downcast()
    if isinstance(expression, ir.AffineConstantExpr):
        return f"({expression.value})"
    if not indices.is_binary(expression):
        return leaf(expression)
    left, number = _text(expression.lhs, leaf), indices.as_constant(expression.rhs)
    if isinstance(expression, ir.AffineAddExpr):
        right = _text(expression.rhs, leaf)
        return left and right and f"({left} + {right})"
    if left is None or number is None:
        return None
    if isinstance(expression, ir.AffineMulExpr):
        return f"({number} * {left})"
    if number < 1:
        return None
    if isinstance(expression, ir.AffineModExpr):
        return f"({left} mod {number})"
    return f"({'floor' if isinstance(expression, ir.AffineFloorDivExpr) else 'ceil'}({left} / {number}))"
