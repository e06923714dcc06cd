"""The dialect's types, and the upstream types that stand in for them.

A memref cannot hold an unregistered type. It can hold a `!ptr.ptr`, which passes treat as an opaque scalar, so each
type is given an address space of its own.
"""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from hclopt.ir.bindings import IS_OLDER, ir
from hclopt.ir.text import STRING

_FIRST_SPACE = 16_000_000
_BEFORE, _AFTER = ("!ptr.ptr<", " : i64>") if IS_OLDER else ("!ptr.ptr<#llvm.address_space<", ">>")
_STAND_IN = rf"{re.escape(_BEFORE)}(16\d{{6}}){_AFTER}"
STAND_IN_PATTERN = _STAND_IN.encode()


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

_spaces: dict[HclType, int] = {}
_types: list[HclType] = []


def stand_in_text(type_: HclType) -> str:
    if type_ not in _spaces:
        _spaces[type_] = _FIRST_SPACE + len(_types)
        _types.append(type_)
    return f"{_BEFORE}{_spaces[type_]}{_AFTER}"


def stand_in(type_: HclType) -> ir.Type:
    return ir.Type.parse(stand_in_text(type_))


def forget() -> None:
    """Between inputs, so that none is affected by another."""
    _spaces.clear()
    _types.clear()
    _described.cache_clear()
    _spelling.cache_clear()


def seen(kind: type[HclType]) -> bool:
    """Whether any type of this kind has been read."""
    return any(isinstance(type_, kind) for type_ in _types)


def described(type_: ir.Type | str) -> HclType | None:
    """The type that this one stands in for, if any."""
    return _described(str(type_))


@functools.cache
def _described(text: str) -> HclType | None:
    found = re.fullmatch(_STAND_IN, text)
    return _types[number] if found and (number := int(found[1]) - _FIRST_SPACE) < len(_types) else None


def restore(text: str, within_strings: bool = False) -> str:
    """The text with the dialect's own spelling for each stand-in."""

    def spelling(found: re.Match[str]) -> str:
        type_ = _described(found[0])
        return found[0] if type_ is None else _spelling(type_)

    if f"{_BEFORE}16" not in text:
        return text
    return re.sub(_STAND_IN if within_strings else f"{STRING}|{_STAND_IN}", spelling, text)


@functools.cache
def _spelling(type_: HclType) -> str:
    return restore(str(type_))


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
