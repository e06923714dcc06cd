"""What one element of a tensor is. An expression is a graph, which as a tree could be exponentially larger."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from hclopt.ir.arithmetic import Modifiers
from hclopt.ir.constants import Array
from hclopt.ir.sizes import BYTES
from hclopt.native.bindings import ir
from hclopt.passes.graph import sizes
from hclopt.passes.graph.indices import Axis, Index
from hclopt.passes.graph.sizes import Size

MOST_QUOTIENTS = 12
"""In the subscripts of one element. Those that nest ever deeper would grow exponentially."""
_PLAIN = Modifiers()


@dataclass(eq=False)
class Tensor:
    """An input if it has a `source`, a constant if it has `data`, and otherwise computed by its `formula`."""

    shape: tuple[Size, ...]
    type: str
    formula: Formula | None = None
    data: Array | None = None
    source: ir.Value | None = None
    origin: ir.Operation | None = None
    pieces: tuple[tuple[Tensor, tuple[Size, ...]], ...] = ()
    """Of a pad or a concatenation: the tensors that stand in it whole, with their offsets."""
    spread: Spread | None = None
    is_decoding: bool = False
    """It widens narrow constants. That is left to the kernels that use it, so that they stay narrow in memory."""
    recipe: Formula | None = None
    """Of a constant: how it follows from smaller ones."""
    strips: Strips | None = None
    is_stored: bool = False
    """It is never computed inside its user."""
    is_row_major: bool = False
    """Its layout is not the planner's to choose."""


class Strips(NamedTuple):
    """A tensor is best made and used `height` rows at a time. Those lie along the last of the `dimensions`."""

    dimensions: tuple[int, ...]
    height: int


class Spread(NamedTuple):
    """A tensor's elements at even distances, with a filler between and around them."""

    piece: Tensor
    corner: tuple[Size, ...]
    steps: tuple[int, ...]
    filler: Expression


@dataclass(frozen=True, eq=False)
class Storage:
    """Flat memory. That of a constant is filled only when all layouts are settled, one buffer at a time."""

    size: Size
    type: str
    contents: Callable[[], Array] | None = None
    is_aligned: bool = True
    recipe: Callable[[], Formula] | None = None
    """Of a constant: how a kernel could fill it from others."""

    @property
    def bytes(self) -> int:
        """Or a guess at them."""
        return sizes.typical(self.size) * BYTES[self.type]


@dataclass(frozen=True, eq=False)
class Expression:
    type: str
    operands: tuple[Expression, ...] = field(default=(), kw_only=True)
    indices: tuple[Index, ...] = field(default=(), kw_only=True)


@dataclass(frozen=True, eq=False)
class Literal(Expression):
    bits: int


@dataclass(frozen=True, eq=False)
class Scalar(Expression):
    """A value from outside the graph."""

    source: ir.Value


@dataclass(frozen=True, eq=False)
class Position(Expression):
    """Its one index, as data."""


@dataclass(frozen=True, eq=False)
class Accumulator(Expression):
    number: int


@dataclass(frozen=True, eq=False)
class Apply(Expression):
    name: str
    modifiers: Modifiers = _PLAIN


@dataclass(frozen=True, eq=False)
class Read(Expression):
    """An element of a tensor. Operand n is added to the index of dimension `computed[n]`.

    With a wider type than the tensor's, it is a word of neighbours in the last dimension.
    """

    tensor: Tensor
    computed: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False)
class Load(Expression):
    """A `Read` once layouts are known. It has one index, to which its operand is added if it has one."""

    buffer: Storage

    @property
    def address(self) -> Index:
        return self.indices[0]


@dataclass(frozen=True, eq=False)
class Within(Expression):
    """The first operand if its index is from 0 up to `extent`, or else the second. Loops are cut to decide that."""

    extent: Size


@dataclass(frozen=True, eq=False)
class Choice(Expression):
    """The operand that its index numbers. Loops are unrolled to decide that."""


@dataclass(frozen=True)
class Check:
    condition: Expression
    origin: ir.Operation


Change = Callable[[Expression], Expression]


@dataclass(frozen=True)
class Formula:
    """At each point of `axes`, accumulators begin as `starts`, take `steps` over `reduced`, and give `value`."""

    axes: tuple[Axis, ...]
    value: Expression
    reduced: tuple[Axis, ...] = ()
    starts: tuple[Expression, ...] = ()
    steps: tuple[Expression, ...] = ()
    checks: tuple[Check, ...] = ()
    target: Expression | None = None

    @property
    def outer(self) -> list[Expression]:
        """The parts that are computed once for each point."""
        return parts([*(check.condition for check in self.checks), *self.starts, self.value])

    @property
    def inner(self) -> list[Expression]:
        return parts(self.steps)

    @property
    def parts(self) -> list[Expression]:
        return parts([*self.outer, *self.steps, *filter(None, [self.target])])

    def rewritten(self, change: Change, **fields: Any) -> Formula:
        visit = rewriter(change)
        return replace(
            self,
            value=visit(self.value),
            starts=tuple(map(visit, self.starts)),
            steps=tuple(map(visit, self.steps)),
            checks=tuple(replace(check, condition=visit(check.condition)) for check in self.checks),
            target=self.target and visit(self.target),
            **fields,
        )

    def respaced(self, old: Iterable[Axis], new: Iterable[Axis], values: Mapping[Axis, Index]) -> Formula:
        """With the `new` axes where the first of the `old` stood, and `values` for the old."""
        first, *others = old
        added = [axis for axis in new if axis.extent != 1]

        def swapped(axes: tuple[Axis, ...]) -> tuple[Axis, ...]:
            return tuple(each for axis in axes if axis not in others for each in (added if axis == first else [axis]))

        return self.rewritten(substitution(values), axes=swapped(self.axes), reduced=swapped(self.reduced))


def parts(roots: Iterable[Expression]) -> list[Expression]:
    """Each once, operands first."""
    seen: dict[Expression, None] = {}

    def visit(part: Expression) -> None:
        if part not in seen:
            for operand in part.operands:
                visit(operand)
            seen[part] = None

    for root in roots:
        visit(root)
    return list(seen)


def axes_of(expression: Expression) -> frozenset[Axis]:
    return axes_in(index for part in parts([expression]) for index in part.indices)


def axes_in(indices: Iterable[Index]) -> frozenset[Axis]:
    return frozenset(axis for index in indices for axis in index.variables)


def rewriter(change: Change) -> Change:
    """Applies `change` to each part once, after its operands."""
    done: dict[Expression, Expression] = {}

    def visit(part: Expression) -> Expression:
        if part not in done:
            operands = tuple(map(visit, part.operands))
            done[part] = change(part if operands == part.operands else replace(part, operands=operands))
        return done[part]

    return visit


def substitution(values: Mapping[Axis, Index]) -> Change:
    def change(part: Expression) -> Expression:
        if not part.indices:
            return part
        indices = tuple(index.substitute(values) for index in part.indices)
        if isinstance(part, Within):
            if indices[0].is_outside(0, part.extent):
                return part.operands[1]
            if indices[0].is_within(0, part.extent):
                return part.operands[0]
        return replace(part, indices=indices)

    return change


def arith(name: str, *operands: Expression) -> Apply:
    return Apply(operands[0].type, f"arith.{name}", operands=operands)


def convert(name: str, operand: Expression, type_: str) -> Expression:
    return operand if operand.type == type_ else Apply(type_, f"arith.{name}", operands=(operand,))


def position(index: Index) -> Position:
    return Position("i64", indices=(index,))


def load(buffer: Storage, address: Index) -> Load:
    return Load(buffer.type, buffer, indices=(address,))


def loads(expressions: Iterable[Expression]) -> list[Load]:
    return [part for part in expressions if isinstance(part, Load)]


def is_view(tensor: Tensor) -> bool:
    """Whether it only rearranges another tensor, or repeats a scalar."""
    formula = tensor.formula
    if formula is None or formula.steps or formula.checks or formula.value.operands:
        return False
    return count_quotients(formula.value.indices) <= MOST_QUOTIENTS


def is_transparent(tensor: Tensor) -> bool:
    """Whether its users take its formula for their own."""
    return tensor.is_decoding or (is_view(tensor) and not tensor.is_stored)


def count_quotients(indices: Iterable[Index]) -> int:
    return sum(len(index.floors) for index in indices)


def value_at(formula: Formula, indices: Iterable[Index]) -> Expression:
    return rewriter(substitution(dict(zip(formula.axes, indices, strict=True))))(formula.value)


def element(tensor: Tensor, indices: Iterable[Index]) -> Expression:
    if tensor.formula is not None and is_transparent(tensor):
        return value_at(tensor.formula, indices)
    return Read(tensor.type, tensor, indices=tuple(indices))
