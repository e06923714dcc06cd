"""Hands a kernel's formula to the back end, as a tree."""

import functools
import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeAlias

from hclopt.analysis import linear
from hclopt.analysis.linear import ZERO, Linear
from hclopt.kernels import tree
from hclopt.kernels.tree import Assertion, Body, Cell, Loop, Node, Store, Value
from hclopt.native.bindings import ir
from hclopt.passes.graph import loops, memory, sizes
from hclopt.passes.graph.expressions import (
    Accumulator,
    Apply,
    Choice,
    Expression,
    Formula,
    Literal,
    Load,
    Scalar,
    Storage,
    loads,
)
from hclopt.passes.graph.indices import Axis, Index, number
from hclopt.passes.graph.sizes import Monomial, Polynomial, Size

Place = Mapping[Axis, Index]


class View(NamedTuple):
    """Storage as elements of one type."""

    storage: Storage
    type: str


Argument: TypeAlias = View | Polynomial | ir.Value


class Steps(NamedTuple):
    """How a reduction is run."""

    window: tuple[Axis, ...] = ()
    """The innermost of its loops, which are unrolled."""
    prefetches: tuple[Load, ...] = ()
    partial: Load | None = None
    """Where a result waits, if all results take `depth` steps of the outermost loop before any goes on."""
    depth: int = 0


_AT_ONCE = Steps()
_PIECE = "piece"


class Translation:
    """Equal formulas over other storage, and with other symbols, give trees that print alike."""

    def __init__(self, formula: Formula, may_reorder: bool, steps: Steps = _AT_ONCE) -> None:
        self._formula, self._may_reorder, self._steps = formula, may_reorder, steps
        self._accesses = [*loads(formula.parts), *steps.prefetches, *filter(None, [steps.partial])]
        self.parameters: dict[Argument, tree.Buffer | tree.Given] = {}
        self._registers = [self._register(start.type, {}) for start in formula.starts]
        chosen = [axis for axis in formula.axes if axis in loops.unrolled(formula)]
        self.body = tuple(node for place in _each_place(chosen) for node in self._one_element(place))
        for axis in reversed(loops.rolled(formula)):
            self.body = (replace(self._loop(axis, self.body), is_independent=True),)
        if steps.partial:
            self.body = (
                Loop(_PIECE, (ZERO,), (self.size(formula.reduced[0].extent),), self.body, steps.depth, is_final=True),
            )

    def size(self, size: Size) -> Linear:
        terms = sizes.terms_of(size).items()
        return sum((linear.variable(self._name(each)) * n if each else linear.number(n) for each, n in terms), ZERO)

    def _name(self, monomial: Monomial) -> str:
        return self._given(Polynomial({monomial: 1}), "i64").as_index

    def _given(self, argument: Argument, type_: str) -> tree.Given:
        given = self.parameters.setdefault(argument, tree.Given(f"p{len(self.parameters)}_{type_}", type_))
        assert isinstance(given, tree.Given)
        return given

    def _linear(self, index: Index) -> Linear:
        """Of an index whose factors and divisors are numbers."""
        total = self.size(index.constant)
        for term, factor in index.terms.items():
            if isinstance(term, Axis):
                total += linear.variable(_variable(term)) * sizes.static(factor)
            else:
                total += self._linear(term.dividend) // sizes.static(term.divisor) * sizes.static(factor)
        return total

    def _loop(self, axis: Axis, body: Body) -> Loop:
        return Loop(_variable(axis), (ZERO,), (self.size(axis.extent),), body, is_final=True)

    def _register(self, type_: str, place: Place) -> Cell:
        return tree.register(type_, [self._linear(axis.position.substitute(place)) for axis in self._formula.axes])

    def _one_element(self, place: Place) -> Iterator[Node]:
        formula = self._formula
        assert isinstance(formula.target, Load)
        for check in formula.checks:
            (holds,), origin = self._values([check.condition], place), check.origin
            yield Assertion(self._register("i1", place), holds, str(origin.attributes["msg"]), str(origin.location))
        starts = tuple(map(Store, self._registers, self._values(formula.starts, place)))
        ending = Store(self._cell(formula.target, place), *self._values([formula.value], place))
        if self._steps.partial is None:
            yield from (*starts, *(self._reduction() if formula.steps else ()), ending)
            return
        waiting, (held,), done = self._cell(self._steps.partial, place), self._registers, linear.variable(_PIECE)
        yield from tree.guarded([-done], starts, [Store(held, waiting)])
        (loop,) = self._reduction()
        assert isinstance(loop, Loop)
        yield replace(loop, lower=(done,)).within(upper=[done + self._steps.depth])
        is_last = [] if (ending.target, ending.value) == (waiting, held) else [done + self._steps.depth - loop.upper[0]]
        yield from tree.guarded(is_last, [ending], [Store(waiting, held)])

    def _reduction(self) -> Body:
        places = list(_each_place(self._steps.window))
        body: Body = tuple(store for place in places for store in self._step(place))
        ahead = tuple(self._cell(each, place) for place in places for each in self._steps.prefetches)
        for axis in reversed([axis for axis in self._formula.reduced if axis not in self._steps.window]):
            body, ahead = (replace(self._loop(axis, body), prefetched=ahead),), ()
        return body

    def _step(self, place: Place) -> list[Store]:
        values = self._values(self._formula.steps, place)
        if len(values) == 1:
            return [Store(self._registers[0], values[0])]
        # Each new value depends on the old ones alone.
        new = [tree.register(each.type, each.indices) for each in self._registers]
        return [*map(Store, new, values), *map(Store, self._registers, new)]

    def _strides(self, view: View) -> list[Monomial]:
        """Those that are known only at run time."""
        addresses = (each.address for each in self._accesses if (each.buffer, each.type) == view)
        return list(dict.fromkeys(each for address in addresses for each in address.by_stride() if each))

    def _buffer(self, view: View) -> tree.Buffer:
        if view not in self.parameters:
            alignment = memory.ALIGNMENT if view.storage.is_aligned else 0
            strides = tuple(map(self._name, self._strides(view)))
            name = "_".join([f"{'aligned' if alignment else 'plain'}{len(self.parameters)}", view.type, *strides])
            buffer = tree.Buffer(name, view.type, "given", (), tree.POINTER, alignment=alignment, scales=strides)
            self.parameters[view] = buffer
        buffer_ = self.parameters[view]
        assert isinstance(buffer_, tree.Buffer)
        return buffer_

    def _cell(self, element: Load, place: Place) -> Cell:
        view, pieces = View(element.buffer, element.type), element.address.substitute(place).by_stride()
        indices = (self._linear(pieces.get(each, number(0))) for each in (*self._strides(view), ()))
        return Cell(self._buffer(view), tuple(indices))

    def _values(self, expressions: Sequence[Expression], place: Place) -> list[Value]:
        done: dict[Expression, Value] = {}

        def visit(part: Expression) -> Value:
            if part not in done:
                if isinstance(part, Choice):
                    done[part] = visit(part.operands[sizes.static(part.indices[0].substitute(place).constant)])
                else:
                    done[part] = self._value(part, tuple(map(visit, part.operands)), place)
            return done[part]

        return list(map(visit, expressions))

    def _value(self, part: Expression, operands: tuple[Value, ...], place: Place) -> Value:
        if isinstance(part, Apply):
            text, flags, predicate = part.modifiers
            return tree.Apply(
                part.name, operands, part.type, text, flags | {"reassoc"} if self._may_reorder else flags, predicate
            )
        if isinstance(part, Load) and operands:
            buffer, indices = self._cell(part, place)
            like = Cell(buffer, (ZERO, *indices))
            return tree.Apply(tree.GATHER, (like, tree.Apply("arith.index_cast", operands, "index")), part.type, "0")
        if isinstance(part, Load):
            return self._cell(part, place)
        if isinstance(part, Literal):
            return tree.constant(f"{part.bits:#x}", part.type)
        if isinstance(part, Accumulator):
            return self._registers[part.number]
        if isinstance(part, Scalar):
            return self._given(part.source, part.type)
        return tree.Apply("arith.index_cast", (self._as_data(part.indices[0].substitute(place)),), part.type)

    def _as_data(self, index: Index) -> Value:
        def op(name: str, *operands: Value) -> Value:
            return tree.Apply(f"arith.{name}", operands, "index")

        def scaled(value: Value, factor: Size) -> Value:
            return value if factor == 1 else op("muli", value, tree.Index(self.size(factor)))

        regular, irregular = index.by_regularity()
        terms = [
            scaled(tree.Index(self._linear(piece)), sizes.product(each.size for each in stride))
            for stride, piece in regular.by_stride().items()
        ]
        for floor, factor in irregular.items():
            # Where no loop runs, LLVM may still divide.
            divisor = op("maxsi", tree.Index(self.size(floor.divisor)), tree.Index(linear.number(1)))
            terms.append(scaled(op("floordivsi", self._as_data(floor.dividend), divisor), factor))
        return functools.reduce(functools.partial(op, "addi"), terms)


def _variable(axis: Axis) -> str:
    return linear.Axis(axis.extent, axis.rpartition("_")[0]) if isinstance(axis.extent, int) else str(axis)


def _each_place(axes: Sequence[Axis]) -> Iterator[Place]:
    for point in itertools.product(*(range(sizes.static(axis.extent)) for axis in axes)):
        yield dict(zip(axes, map(number, point), strict=True))
