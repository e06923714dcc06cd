"""The C++ types of scalars. `str` gives the spelling."""

from __future__ import annotations

from dataclasses import dataclass

NATIVE_WIDTHS = (8, 16, 32, 64)


class Unsupported(Exception):
    """Says why the op at hand cannot be written."""


@dataclass(frozen=True)
class Int:
    width: int
    signed: bool = True
    is_ap: bool = False

    @staticmethod
    def of(width: int, signed: bool) -> Int:
        return Int(width, signed and width > 1, width not in (1, *NATIVE_WIDTHS))

    @property
    def lowest(self) -> int:
        return -(1 << self.width - 1) if self.signed else 0

    @property
    def highest(self) -> int:
        return (1 << self.width - self.signed) - 1

    def holds(self, low: int, high: int) -> bool:
        return self.lowest <= low and high <= self.highest

    def wrapped(self, number: int) -> int:
        return (number - self.lowest) % (1 << self.width) + self.lowest

    @property
    def promoted(self) -> Int:
        return INT if self.width < 32 and not self.is_ap else self

    def __str__(self) -> str:
        unsigned = "" if self.signed else "u"
        if self.is_ap:
            return f"ap_{unsigned}int<{self.width}>"
        return "bool" if self.width == 1 else f"{unsigned}int{self.width}_t"


BOOL, INT, LONG = Int(1, False), Int(32), Int(64)


@dataclass(frozen=True)
class Real:
    name: str
    """The name in MLIR. A bf16 is a float that is rounded after each op."""

    def __str__(self) -> str:
        return {"f16": "half", "f64": "double"}.get(self.name, "float")


FLOAT, DOUBLE = Real("f32"), Real("f64")


@dataclass(frozen=True)
class FixedPoint:
    width: int
    fraction: int
    signed: bool

    @property
    def raw(self) -> Int:
        return Int(self.width, self.signed, True)

    def __str__(self) -> str:
        name = "ap_fixed" if self.signed else "ap_ufixed"
        return f"{name}<{self.width}, {self.width - self.fraction}>"


@dataclass(frozen=True)
class Struct:
    name: str
    fields: tuple[Type, ...]

    def __str__(self) -> str:
        return self.name


@dataclass(frozen=True)
class Block:
    """An array as one item of a stream."""

    element: Type
    shape: tuple[int, ...]

    def __str__(self) -> str:
        return f"hclopt::block<{self.element}{extents(self.shape)}>"


@dataclass(frozen=True)
class Stream:
    item: Type

    def __str__(self) -> str:
        return f"hls::stream<{self.item}>"


Type = Int | Real | FixedPoint | Struct | Block | Stream


def extents(shape: tuple[int, ...]) -> str:
    return "".join(f"[{extent}]" for extent in shape)
