"""The dialect's types, and the upstream types that stand in for them.

A memref cannot hold an unregistered type. It can hold a `!ptr.ptr`, which passes treat as an opaque scalar, so each
type is given an address space of its own.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.syntax.text import STRING

_FIRST_SPACE = 16_000_000
_BEFORE, _AFTER = (
    ("!ptr.ptr<#llvm.address_space<", ">>")
    if capabilities.POINTERS_TAKE_LLVM_ADDRESS_SPACES
    else ("!ptr.ptr<", " : i64>")
)
_STAND_IN = rf"{re.escape(_BEFORE)}(16\d{{6}}){_AFTER}"
_NEVER_STAND_INS = (ir.IntegerType, ir.IndexType, ir.FloatType, ir.ShapedType)
_DECIMAL_SPACE = re.compile(r"16\d{6}(?!\w)")
_HEXADECIMAL_SPACE = re.compile(r"0x0*([0-9A-Fa-f]{6,7})(?!\w)")


@dataclass(frozen=True)
class Fixed:
    dialect: str
    width: int
    fraction: int
    signed: bool

    def __str__(self) -> str:
        return f"!{self.dialect}.{'Fixed' if self.signed else 'UFixed'}<{self.width}, {self.fraction}>"


@dataclass(frozen=True)
class Struct:
    dialect: str
    field_texts: tuple[str, ...]

    @property
    def fields(self) -> list[ir.Type]:
        return [ir.Type.parse(text) for text in self.field_texts]

    def __str__(self) -> str:
        return f"!{self.dialect}.struct<{', '.join(self.field_texts)}>"


@dataclass(frozen=True)
class Stream:
    dialect: str
    payload_text: str
    depth: int

    @property
    def payload(self) -> ir.Type:
        return ir.Type.parse(self.payload_text)

    def __str__(self) -> str:
        return f"!{self.dialect}.stream<{self.payload_text}, {self.depth}>"


@dataclass(frozen=True)
class Simple:
    """`OpHandle`, `LoopHandle` or `Type`."""

    dialect: str
    name: str

    def __str__(self) -> str:
        return f"!{self.dialect}.{self.name}"


HclType = Fixed | Struct | Stream | Simple


class StandIns:
    """Which address space stands in for which type, in one MLIR context."""

    def __init__(self) -> None:
        self._texts: dict[HclType, str] = {}
        self._types: dict[str, HclType] = {}
        self._spellings: dict[str, str] = {}
        self._reserved: set[int] = set()
        self._next_space = _FIRST_SPACE

    def reserve(self, text: str) -> None:
        """Keeps clear of every number in the input, since any of them may be, or become, an address space."""
        self._reserved.update(map(int, _DECIMAL_SPACE.findall(text)))
        self._reserved.update(int(digits, 16) for digits in _HEXADECIMAL_SPACE.findall(text))

    def text_for(self, type_: HclType) -> str:
        if type_ not in self._texts:
            while self._next_space in self._reserved:
                self._next_space += 1
            text = f"{_BEFORE}{self._next_space}{_AFTER}"
            self._texts[type_], self._types[text] = text, type_
            self._spellings[text] = self.restore(str(type_))
            self._next_space += 1
        return self._texts[type_]

    def type_for(self, text: str) -> HclType | None:
        return self._types.get(text)

    def has(self, kind: type[HclType]) -> bool:
        return any(isinstance(type_, kind) for type_ in self._texts)

    def pattern(self) -> bytes:
        """Matches these stand-ins, and no pointer of the user's."""
        return "|".join(map(re.escape, self._types)).encode() or b"(?!)"

    def restore(self, text: str, within_strings: bool = False) -> str:
        """The text with the dialect's own spelling for each stand-in."""
        if f"{_BEFORE}16" not in text:
            return text
        pattern = _STAND_IN if within_strings else f"{STRING}|{_STAND_IN}"
        return re.sub(pattern, lambda match: self._spellings.get(match[0], match[0]), text)


def stand_ins(context: ir.Context | None = None) -> StandIns:
    """The table of a context, by default the current one. It lives as long as the context does."""
    attributes = vars(ir.Context.current if context is None else context)
    table: StandIns = attributes.get("hcl_stand_ins") or attributes.setdefault("hcl_stand_ins", StandIns())
    return table


def stand_in_text(type_: HclType) -> str:
    return stand_ins().text_for(type_)


def stand_in(type_: HclType) -> ir.Type:
    return ir.Type.parse(stand_in_text(type_))


def seen(kind: type[HclType]) -> bool:
    """Whether any type of this kind has been read."""
    return stand_ins().has(kind)


def described(type_: ir.Type | str) -> HclType | None:
    """The type that this one stands in for, if any."""
    if isinstance(type_, _NEVER_STAND_INS):
        return None  # Spares printing it.
    return stand_ins(None if isinstance(type_, str) else type_.context).type_for(str(type_))


def restore(text: str, within_strings: bool = False) -> str:
    return stand_ins().restore(text, within_strings)


def element_of(type_: ir.Type) -> ir.Type:
    return type_.element_type if isinstance(type_, ir.ShapedType) else type_


def with_element(shaped: ir.Type, element: ir.Type) -> ir.Type:
    if isinstance(shaped, ir.MemRefType):
        return ir.MemRefType.get(shaped.shape, element, shaped.layout, shaped.memory_space)
    if isinstance(shaped, ir.UnrankedMemRefType):
        return ir.UnrankedMemRefType.get(element, shaped.memory_space)
    if isinstance(shaped, ir.RankedTensorType):
        return ir.RankedTensorType.get(shaped.shape, element, shaped.encoding)
    if isinstance(shaped, ir.UnrankedTensorType):
        return ir.UnrankedTensorType.get(element)
    return ir.VectorType.get(shaped.shape, element)


def everywhere(rule: Callable[[ir.Type], ir.Type]) -> Callable[[ir.Type], ir.Type]:
    """Extends a rule on types to elements, fields and payloads, innermost first."""

    def rewrite(type_: ir.Type) -> ir.Type:
        if isinstance(type_, ir.ShapedType):
            element = rewrite(type_.element_type)
            type_ = type_ if element == type_.element_type else with_element(type_, element)
        elif isinstance(inner := described(type_), Struct):
            type_ = stand_in(replace(inner, field_texts=tuple(str(rewrite(field)) for field in inner.fields)))
        elif isinstance(inner, Stream):
            type_ = stand_in(replace(inner, payload_text=str(rewrite(inner.payload))))
        return rule(type_)

    return rewrite
