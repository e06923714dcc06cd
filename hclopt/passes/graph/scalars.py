"""Writes the expressions of a kernel as MLIR text, on scalars or on vectors."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from hclopt.native.bindings import ir
from hclopt.passes.graph.expressions import (
    BYTES,
    Accumulator,
    Apply,
    Buffer,
    Choice,
    Expression,
    Literal,
    Load,
    Scalar,
)
from hclopt.passes.graph.index import Axis, Index


class Held(NamedTuple):
    name: str
    element: str
    lanes: int = 1

    @property
    def type(self) -> str:
        return f"vector<{self.lanes}x{self.element}>" if self.lanes > 1 else self.element


class Point(NamedTuple):
    """Where in its loops an expression is wanted. `lane` runs along a vector."""

    at: Mapping[Axis, Index]
    lane: Axis = Axis(1)

    def moved(self, axis: Axis, index: Index, lane: Axis | None = None) -> "Point":
        return Point({**self.at, axis: index}, lane or self.lane)


class Writer:
    """Writes an op only once in a scope. That holds for loads too, since no kernel reads what it writes."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.parameters: dict[Buffer | ir.Value, Held] = {}
        self.counters: dict[Axis, str] = {}
        self.known: dict[str, str] = {}
        self._numbers = itertools.count()

    def fresh(self) -> str:
        return f"%v{next(self._numbers)}"

    def op(self, text: str) -> str:
        if text not in self.known:
            self.known[text] = self.fresh()
            self.lines.append(f"{self.known[text]} = {text}")
        return self.known[text]

    def number(self, value: int) -> str:
        return self.op(f"arith.constant {value} : i64")

    def index(self, index: Index) -> str:
        total = None
        for term, factor in index.terms.items():
            if isinstance(term, Axis):
                name = self.counters[term]
            else:
                division = "divui" if term.dividend.bounds[0] >= 0 else "floordivsi"
                name = self.op(f"arith.{division} {self.index(term.dividend)}, {self.number(term.divisor)} : i64")
            if factor != 1:
                name = self.op(f"arith.muli {name}, {self.number(factor)} overflow<nsw> : i64")
            total = self.op(f"arith.addi {total}, {name} overflow<nsw> : i64") if total else name
        if total and index.constant:
            return self.op(f"arith.addi {total}, {self.number(index.constant)} overflow<nsw> : i64")
        return total or self.number(index.constant)

    def _parameter(self, key: Buffer | ir.Value, type_: str) -> Held:
        return self.parameters.setdefault(key, Held(f"%p{len(self.parameters)}", type_))

    def pointer(self, buffer: Buffer, address: Index, offset: str = "") -> str:
        """The constant comes last, so that neighbouring accesses share the rest."""
        name = self._parameter(buffer, "!llvm.ptr").name
        for step in filter(None, [offset, address.terms and self.index(Index(address.terms))]):
            name = self.op(f"llvm.getelementptr {name}[{step}] : (!llvm.ptr, i64) -> !llvm.ptr, {_stored(buffer.type)}")
        if abs(address.constant) >= 1 << 27:
            step = self.number(address.constant)
            return self.op(f"llvm.getelementptr {name}[{step}] : (!llvm.ptr, i64) -> !llvm.ptr, {_stored(buffer.type)}")
        if address.constant:
            return self.op(
                f"llvm.getelementptr {name}[{address.constant}] : (!llvm.ptr) -> !llvm.ptr, {_stored(buffer.type)}"
            )
        return name

    def widened(self, held: Held, lanes: int) -> Held:
        if held.lanes == lanes:
            return held
        wide = held._replace(lanes=lanes)
        return wide._replace(name=self.op(f"vector.broadcast {held.name} : {held.type} to {wide.type}"))

    def apply(self, name: str, element: str, operands: Sequence[Held], attributes: str = "") -> Held:
        result = Held("", element, max(each.lanes for each in operands))
        operands = [self.widened(each, result.lanes) for each in operands]
        text = f'"{name}"({names(operands)}) {{{attributes}}} : ({types(operands)}) -> {result.type}'
        return result._replace(name=self.op(text))

    def shuffled(self, first: Held, second: Held, chosen: Iterable[int]) -> Held:
        mask = list(chosen)
        if len(mask) == 1:
            return self._lane(first, mask[0])
        text = f"vector.shuffle {first.name}, {second.name} {mask} : {first.type}, {second.type}"
        return Held(self.op(text), first.element, len(mask))

    def _lane(self, held: Held, number: int) -> Held:
        if held.lanes == 1:
            return held
        return Held(self.op(f"vector.extract {held.name}[{number}] : {held.element} from {held.type}"), held.element)

    def _gathered(self, lanes: Sequence[Held]) -> Held:
        whole = lanes[0]._replace(lanes=len(lanes))
        return whole._replace(name=self.op(f"vector.from_elements {names(lanes)} : {whole.type}"))

    def values(self, expressions: Iterable[Expression], point: Point, held: Sequence[Held] = ()) -> list[Held]:
        found: dict[Expression, Held] = {}

        def visit(part: Expression) -> Held:
            if part not in found:
                indices = [index.substitute(point.at) for index in part.indices]
                if isinstance(part, Choice):
                    found[part] = visit(part.operands[indices[0].constant])
                elif isinstance(part, Accumulator):
                    found[part] = held[part.number]
                else:
                    found[part] = self._value(part, list(map(visit, part.operands)), indices, point.lane)
            return found[part]

        return list(map(visit, expressions))

    def _value(self, part: Expression, operands: list[Held], indices: list[Index], lane: Axis) -> Held:
        if isinstance(part, Apply):
            return self.apply(part.name, part.type, operands, part.modifiers.text)
        if isinstance(part, Literal):
            return Held(self.op(f"arith.constant {part.bits:#x} : {part.type}"), part.type)
        if isinstance(part, Scalar):
            return self._parameter(part.source, part.type)
        if isinstance(part, Load):
            return self._load(part.buffer, indices[0], operands[0] if operands else Held("", "i64"), lane)
        if (stride := indices[0].stride(lane)) is None:
            return self._gathered([Held(self.index(each), "i64") for each in _each_lane(indices[0], lane)])
        first = Held(self.index(_each_lane(indices[0], lane)[0]), "i64")
        if stride == 0:
            return first
        steps = self.op(f"arith.constant dense<{[stride * n for n in range(lane.extent)]}> : vector<{lane.extent}xi64>")
        return self.apply("arith.addi", "i64", [first, Held(steps, "i64", lane.extent)])

    def _load(self, buffer: Buffer, address: Index, offset: Held, lane: Axis) -> Held:
        stride = address.stride(lane)
        if offset.lanes > 1 or stride not in (0, 1):
            places = enumerate(_each_lane(address, lane))
            return self._gathered([self._load(buffer, each, self._lane(offset, n), Axis(1)) for n, each in places])
        first, held = address - lane.index * stride, Held("", _stored(buffer.type), lane.extent if stride else 1)
        alignment = BYTES[buffer.type] if offset.name else _alignment(buffer, first)
        pointer = self.pointer(buffer, first, offset.name)
        held = held._replace(
            name=self.op(f"llvm.load {pointer} {{alignment = {alignment}}} : !llvm.ptr -> {held.type}")
        )
        return self.apply("arith.trunci", "i1", [held]) if buffer.type == "i1" else held

    def store(self, target: Load, point: Point, held: Held) -> None:
        address, lane = target.address.substitute(point.at), point.lane
        held = self.widened(self.apply("arith.extui", "i8", [held]) if held.element == "i1" else held, lane.extent)
        if address.stride(lane) == 1:
            stores = [(address - lane.index, held)]
        else:
            stores = [(each, self._lane(held, n)) for n, each in enumerate(_each_lane(address, lane))]
        for place, value in stores:
            pointer, alignment = self.pointer(target.buffer, place), _alignment(target.buffer, place)
            self.lines.append(
                f"llvm.store {value.name}, {pointer} {{alignment = {alignment}}} : {value.type}, !llvm.ptr"
            )


def names(values: Iterable[Held]) -> str:
    return ", ".join(each.name for each in values)


def types(values: Iterable[Held]) -> str:
    return ", ".join(each.type for each in values)


def _each_lane(index: Index, lane: Axis) -> list[Index]:
    return [index.substitute({lane: Index(constant=n)}) for n in range(lane.extent)]


def _stored(element: str) -> str:
    return "i8" if element == "i1" else element


def _alignment(buffer: Buffer, address: Index) -> int:
    """Where it is known to be large, LLVM loads a vector of an odd length with one instruction."""
    size = BYTES[buffer.type]
    return math.gcd(64, *(n * size for n in (address.constant, *address.terms.values()))) if buffer.is_aligned else size
