"""Hands a kernel's formula to the back end, as a tree."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from hclopt.analysis.linear import ZERO, Axis, Linear, flatten, number
from hclopt.kernels import tree
from hclopt.kernels.tree import Assertion, Body, Cell, Loop, Node, Store, Value
from hclopt.native.bindings import ir
from hclopt.passes.graph import loops, memory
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
)

Place = Mapping[Axis, Linear]


class Translation:
    """Equal formulas over other storage give trees that print alike."""

    def __init__(
        self, formula: Formula, may_reorder: bool, window: Sequence[Axis] = (), prefetches: Sequence[Load] = ()
    ) -> None:
        """The `window` is the innermost of the reduced loops, and is unrolled."""
        self._formula, self._may_reorder, self._window, self._prefetches = formula, may_reorder, window, prefetches
        self.parameters: dict[Storage | ir.Value, tree.Buffer | tree.Given] = {}
        self._registers = [tree.register(start.type, [flatten(formula.axes)]) for start in formula.starts]
        chosen = [axis for axis in formula.axes if axis in loops.unrolled(formula)]
        self.body = tuple(node for place in _each_place(chosen) for node in self._one_element(place))
        for axis in reversed(loops.rolled(formula)):
            self.body = tree.over(axis, self.body, is_independent=True)

    def _one_element(self, place: Place) -> Iterator[Node]:
        formula = self._formula
        assert isinstance(formula.target, Load)
        for check in formula.checks:
            unread, origin = tree.register("i1", [flatten(formula.axes).substitute(place)]), check.origin
            (holds,) = self._values([check.condition], place)
            yield Assertion(unread, holds, str(origin.attributes["msg"]), str(origin.location))
        yield from map(Store, self._registers, self._values(formula.starts, place))
        if formula.steps:
            yield from self._reduction()
        yield Store(self._cell(formula.target, place), *self._values([formula.value], place))

    def _reduction(self) -> Body:
        places = list(_each_place(self._window))
        body: Body = tuple(store for place in places for store in self._step(place))
        ahead = tuple(self._cell(each, place) for place in places for each in self._prefetches)
        for axis in reversed([axis for axis in self._formula.reduced if axis not in self._window]):
            (loop,) = tree.over(axis, body)
            assert isinstance(loop, Loop)
            body, ahead = (replace(loop, prefetched=ahead),), ()
        return body

    def _step(self, place: Place) -> list[Store]:
        values = self._values(self._formula.steps, place)
        if len(values) == 1:
            return [Store(self._registers[0], values[0])]
        # Each new value depends on the old ones alone.
        new = [tree.register(each.type, each.indices) for each in self._registers]
        return [*map(Store, new, values), *map(Store, self._registers, new)]

    def _buffer(self, storage: Storage) -> tree.Buffer:
        if storage not in self.parameters:
            alignment = memory.ALIGNMENT if storage.is_aligned else 0
            name = f"{'aligned' if alignment else 'plain'}{len(self.parameters)}_{storage.type}"
            self.parameters[storage] = tree.Buffer(name, storage.type, "given", (), tree.POINTER, alignment=alignment)
        buffer = self.parameters[storage]
        assert isinstance(buffer, tree.Buffer)
        return buffer

    def _cell(self, element: Load, place: Place) -> Cell:
        return Cell(self._buffer(element.buffer), (element.address.substitute(place),))

    def _values(self, expressions: Sequence[Expression], place: Place) -> list[Value]:
        done: dict[Expression, Value] = {}

        def visit(part: Expression) -> Value:
            if part not in done:
                if isinstance(part, Choice):
                    done[part] = visit(part.operands[part.indices[0].substitute(place).constant])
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
            like = Cell(self._buffer(part.buffer), (ZERO, part.address.substitute(place)))
            return tree.Apply(tree.GATHER, (like, tree.Apply("arith.index_cast", operands, "index")), part.type, "0")
        if isinstance(part, Load):
            return self._cell(part, place)
        if isinstance(part, Literal):
            return tree.constant(f"{part.bits:#x}", part.type)
        if isinstance(part, Accumulator):
            return self._registers[part.number]
        if isinstance(part, Scalar):
            given = self.parameters.setdefault(
                part.source, tree.Given(f"p{len(self.parameters)}_{part.type}", part.type)
            )
            assert isinstance(given, tree.Given)
            return given
        return tree.Apply("arith.index_cast", (tree.Index(part.indices[0].substitute(place)),), part.type)


def _each_place(axes: Sequence[Axis]) -> Iterator[Place]:
    for point in itertools.product(*(range(axis.extent) for axis in axes)):
        yield dict(zip(axes, map(number, point), strict=True))
