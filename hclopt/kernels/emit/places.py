"""Single loads and stores, on a memref or through a pointer."""

import functools
import math
from collections.abc import Mapping, Sequence

from hclopt.analysis.linear import ZERO, Linear
from hclopt.ir.sizes import BYTES
from hclopt.kernels.emit import indices
from hclopt.kernels.emit.code import Code, Held
from hclopt.kernels.tree import POINTER, Cell

_LARGEST_INLINE_OFFSET = 1 << 27
_STORED = {"i1": "i8", "f16": "i16", "bf16": "i16"}


def product(code: Code, factors: Sequence[Linear], first: Held | None = None) -> Held:
    helds = [*[first] * (first is not None), *(indices.of_first_lane(code, each) for each in factors)]
    return functools.reduce(functools.partial(code.arith, "muli"), filter(None, helds)) if helds else code.number(1)


def _sum(code: Code, known: Linear, computed: Held | None) -> Held:
    if computed is None:
        return indices.of_first_lane(code, known)
    return computed if known == ZERO else code.arith("addi", computed, indices.of_first_lane(code, known))


class InMemref:
    def __init__(self, code: Code, cell: Cell, computed: Mapping[int, Held]) -> None:
        self._code, self._element, buffer = code, cell.type, cell.buffer
        linears = [*cell.indices[:-1], ZERO] if buffer.kind == "lanes" else cell.indices
        subscripts = [_sum(code, each, computed.get(n)) for n, each in enumerate(linears)]
        if buffer.products:
            terms = [product(code, factors, each) for each, factors in zip(subscripts, buffer.products, strict=True)]
            subscripts = [_sum(code, buffer.offset, functools.reduce(functools.partial(code.arith, "addi"), terms))]
        self._type = buffer.type
        self._text = f"{code.now.names[buffer].name}[{', '.join(each.name for each in subscripts)}]"

    def load(self, lanes: int = 1, mask: Held | None = None) -> Held:
        held = Held("", self._element, lanes)
        if mask:
            rest = self._code.zeros(self._element, lanes)
            text = f"vector.maskedload {self._text}, {mask.name}, {rest.name} : {self._type}, {mask.type}, {held.type}"
            text += f" into {held.type}"
        elif lanes > 1:
            text = f"vector.load {self._text} : {self._type}, {held.type}"
        else:
            text = f"memref.load {self._text} : {self._type}"
        return held._replace(name=self._code.op(text))

    def store(self, held: Held, mask: Held | None = None, masked_op: str = "maskedstore") -> None:
        if mask:
            text = f"vector.{masked_op} {self._text}, {mask.name}, {held.name} : {self._type}, {mask.type}, {held.type}"
        elif held.lanes > 1:
            text = f"vector.store {held.name}, {self._text} : {self._type}, {held.type}"
        else:
            text = f"memref.store {held.name}, {self._text} : {self._type}"
        self._code.lines.append(text)

    def prefetch(self) -> None:
        self._code.lines.append(f"memref.prefetch {self._text}, read, locality<2>, data : {self._type}")


class BehindPointer:
    """An `i1` is kept as a byte. Reals of 16 bits move as integers, since LLVM cannot always mask them."""

    def __init__(self, code: Code, cell: Cell, computed: Mapping[int, Held]) -> None:
        self._code, self._element = code, cell.type
        self._stored = _STORED.get(cell.type, cell.type)
        scales = dict(zip(reversed(range(len(cell.indices) - 1)), reversed(cell.buffer.scales), strict=False))
        rows = {n: cell.indices[n] for n in scales if n not in computed}
        address = sum((each for n, each in enumerate(cell.indices) if n not in computed and n not in rows), ZERO)
        if code.now.lanes.starts_at_zero:
            address = address.substitute(code.now.lanes.at(0))
        # Where it is known to be large, LLVM loads a vector of an odd length with one instruction.
        size, steps = (
            BYTES[cell.type],
            [n for each in (address, *rows.values()) for n in (each.constant, *each.terms.values())],
        )
        self._alignment = size if computed else math.gcd(cell.buffer.alignment or size, *(n * size for n in steps))
        self._pointer = code.now.names[cell.buffer].name
        for n, offset in {**computed, **{n: indices.of_first_lane(code, row) for n, row in rows.items()}}.items():
            self._advance(code.arith("muli", offset, code.now.names[scales[n]]) if n in scales else offset)
        # The constant comes last, so that neighbouring accesses share the rest.
        if address.terms:
            self._advance(indices.of_first_lane(code, Linear(address.terms)))
        if abs(address.constant) >= _LARGEST_INLINE_OFFSET:
            self._advance(code.number(address.constant))
        elif address.constant:
            self._step(str(address.constant), POINTER)

    def _advance(self, offset: Held) -> None:
        self._step(self._code.pure(f"arith.index_cast {offset.name} : index to i64"), f"{POINTER}, i64")

    def _step(self, offset: str, types: str) -> None:
        text = f"llvm.getelementptr {self._pointer}[{offset}] : ({types}) -> {POINTER}, {self._stored}"
        self._pointer = self._code.pure(text)

    def load(self, lanes: int = 1, mask: Held | None = None) -> Held:
        code, held = self._code, Held("", self._stored, lanes)
        if mask:
            operands = f"{self._pointer}, {mask.name}, {code.zeros(self._stored, lanes).name}"
            text = f"llvm.intr.masked.load {operands} {{alignment = {self._alignment} : i32}}"
            text += f" : ({POINTER}, {mask.type}, {held.type}) -> {held.type}"
        else:
            text = f"llvm.load {self._pointer} {{alignment = {self._alignment}}} : {POINTER} -> {held.type}"
        held = held._replace(name=code.op(text))
        return self._converted(held, self._element, "trunci")

    def _converted(self, held: Held, element: str, of_truth: str) -> Held:
        name = of_truth if self._element == "i1" else "bitcast"
        return held if held.element == element else self._code.apply(f"arith.{name}", element, [held])

    def store(self, held: Held, mask: Held | None = None) -> None:
        held = self._converted(held, self._stored, "extui")
        if mask:
            text = f"llvm.intr.masked.store {held.name}, {self._pointer}, {mask.name}"
            text += f" {{alignment = {self._alignment} : i32}} : {held.type}, {mask.type} into {POINTER}"
        else:
            text = f"llvm.store {held.name}, {self._pointer} {{alignment = {self._alignment}}} : {held.type}, {POINTER}"
        self._code.lines.append(text)

    def prefetch(self) -> None:
        hints = "rw = 0 : i32, hint = 2 : i32, cache = 1 : i32"
        self._code.lines.append(f'"llvm.intr.prefetch"({self._pointer}) <{{{hints}}}> : ({POINTER}) -> ()')


def place(code: Code, cell: Cell, computed: Mapping[int, Held] | None = None) -> InMemref | BehindPointer:
    """That of the first lane. Scalars that are `computed` are added to the indices of those numbers."""
    return (BehindPointer if cell.buffer.type == POINTER else InMemref)(code, cell, computed or {})
