"""Formulas written as Python expressions, which append ops of the llvm dialect to a function's text.

The formulas depend on the order of their roundings. Unlike arith ops, these are never marked for reassociation.
"""

from __future__ import annotations

import struct
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple


class Format(NamedTuple):
    """A binary floating-point format."""

    width: int
    fraction: int
    """The number of bits after the point."""

    @property
    def bias(self) -> int:
        return (1 << (self.width - self.fraction - 2)) - 1

    def encode(self, number: float) -> int:
        return int.from_bytes(struct.pack("<f" if self.width == 32 else "<d", number), "little")


SINGLE, DOUBLE = Format(32, 23), Format(64, 52)


@dataclass
class Body:
    """The ops of a function on scalars, or on vectors of so many lanes."""

    lanes: int | None
    precision: int
    """How many bits of each polynomial must be right."""
    lines: list[str] = field(default_factory=list)

    def type(self, element: str) -> str:
        return element if self.lanes is None else f"vector<{self.lanes}x{element}>"

    def add(self, op: str) -> str:
        self.lines.append(f"%t{len(self.lines)} = {op}")
        return f"%t{len(self.lines) - 1}"

    def constant(self, text: str, element: str) -> str:
        value = text if self.lanes is None else f"dense<{text}>"
        return self.add(f"llvm.mlir.constant({value} : {self.type(element)}) : {self.type(element)}")


@dataclass(frozen=True)
class Mask:
    """A truth value for each lane."""

    body: Body
    name: str

    def _logic(self, op: str, other: Mask) -> Mask:
        return Mask(self.body, self.body.add(f"llvm.{op} {self.name}, {other.name} : {self.body.type('i1')}"))

    def __and__(self, other: Mask) -> Mask:
        return self._logic("and", other)

    def __or__(self, other: Mask) -> Mask:
        return self._logic("or", other)

    def select(self, if_true: Real | float, if_false: Real) -> Real:
        choices = f"{if_false.like(if_true).name}, {if_false.name}"
        return if_false.result(f"llvm.select {self.name}, {choices} : {self.body.type('i1')}, {if_false.type}")


@dataclass(frozen=True)
class Bits:
    """A signed integer as wide as a real."""

    body: Body
    name: str
    format: Format

    @property
    def type(self) -> str:
        return self.body.type(f"i{self.format.width}")

    def _operands(self, other: Bits | int) -> str:
        name = other.name if isinstance(other, Bits) else self.body.constant(str(other), f"i{self.format.width}")
        return f"{self.name}, {name} : {self.type}"

    def _binary(self, op: str, other: Bits | int) -> Bits:
        return Bits(self.body, self.body.add(f"llvm.{op} {self._operands(other)}"), self.format)

    def __add__(self, other: Bits | int) -> Bits:
        return self._binary("add", other)

    def __sub__(self, other: Bits | int) -> Bits:
        return self._binary("sub", other)

    def __and__(self, other: Bits | int) -> Bits:
        return self._binary("and", other)

    def __xor__(self, other: Bits | int) -> Bits:
        return self._binary("xor", other)

    def __lshift__(self, other: int) -> Bits:
        return self._binary("shl", other)

    def __rshift__(self, other: int) -> Bits:
        """Fills with zeros, since AVX2 has no other shift of 64 bits."""
        return self._binary("lshr", other)

    def is_negative(self) -> Mask:
        return Mask(self.body, self.body.add(f'llvm.icmp "slt" {self._operands(0)}'))

    def as_real(self) -> Real:
        real = self.body.type(f"f{self.format.width}")
        return Real(self.body, self.body.add(f"llvm.bitcast {self.name} : {self.type} to {real}"), self.format)


@dataclass(frozen=True)
class Real:
    body: Body
    name: str
    format: Format

    @property
    def type(self) -> str:
        return self.body.type(f"f{self.format.width}")

    def result(self, op: str) -> Real:
        return Real(self.body, self.body.add(op), self.format)

    def like(self, value: Real | float) -> Real:
        """A number as a constant of this type."""
        if isinstance(value, Real):
            return value
        name = self.body.constant(hex(self.format.encode(value)), f"f{self.format.width}")
        return Real(self.body, name, self.format)

    def _binary(self, op: str, other: Real | float) -> Real:
        return self.result(f"llvm.{op} {self.name}, {self.like(other).name} : {self.type}")

    def __add__(self, other: Real | float) -> Real:
        return self._binary("fadd", other)

    def __sub__(self, other: Real | float) -> Real:
        return self._binary("fsub", other)

    def __rsub__(self, other: float) -> Real:
        return self.like(other) - self

    def __mul__(self, other: Real | float) -> Real:
        return self._binary("fmul", other)

    def __truediv__(self, other: Real | float) -> Real:
        return self._binary("fdiv", other)

    def __neg__(self) -> Real:
        return self.result(f"llvm.fneg {self.name} : {self.type}")

    def __abs__(self) -> Real:
        return self._intrinsic("fabs")

    def _intrinsic(self, name: str, *others: Real | float) -> Real:
        operands = [self.name, *(self.like(other).name for other in others)]
        types = ", ".join([self.type] * len(operands))
        return self.result(f"llvm.intr.{name}({', '.join(operands)}) : ({types}) -> {self.type}")

    def times_plus(self, factor: Real | float, addend: Real | float) -> Real:
        """Rounded once or twice, whichever the CPU does faster."""
        return self._intrinsic("fmuladd", factor, addend)

    def floor(self) -> Real:
        return self._intrinsic("floor")

    def with_sign_of(self, other: Real) -> Real:
        return self._intrinsic("copysign", other)

    def compare(self, predicate: str, other: Real | float) -> Mask:
        operands = f"{self.name}, {self.like(other).name} : {self.type}"
        return Mask(self.body, self.body.add(f'llvm.fcmp "{predicate}" {operands}'))

    def __lt__(self, other: Real | float) -> Mask:
        return self.compare("olt", other)

    def __gt__(self, other: Real | float) -> Mask:
        return self.compare("ogt", other)

    def equals(self, other: Real | float) -> Mask:
        return self.compare("oeq", other)

    def at_most(self, limit: float) -> Real:
        """NaN stays NaN."""
        return (self > limit).select(limit, self)

    def at_least(self, limit: float) -> Real:
        """NaN stays NaN."""
        return (self < limit).select(limit, self)

    def as_bits(self) -> Bits:
        bits = self.body.type(f"i{self.format.width}")
        return Bits(self.body, self.body.add(f"llvm.bitcast {self.name} : {self.type} to {bits}"), self.format)

    def to(self, format_: Format) -> Real:
        if format_ == self.format:
            return self
        op = "fpext" if format_.width > self.format.width else "fptrunc"
        name = self.body.add(f"llvm.{op} {self.name} : {self.type} to {self.body.type(f'f{format_.width}')}")
        return Real(self.body, name, format_)

    def leading(self, bits: int) -> Real:
        """Keeps only the first bits, so that a product with it can be exact."""
        return (self.as_bits() & -(1 << (self.format.fraction + 1 - bits))).as_real()

    def polynomial(self, coefficients: Sequence[float]) -> Real:
        """Evaluates it by Horner's rule. The constant term comes first."""
        total = self.like(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            total = total.times_plus(self, coefficient)
        return total

    def rounded_product(self, factor: float) -> tuple[Real, Bits]:
        """The integer nearest to a product, as a real and in the low bits of an integer.

        Adding a number whose last place is 1 rounds the fraction away.
        """
        shifter = 1.5 * 2**self.format.fraction
        shifted = self.times_plus(factor, shifter)
        return shifted - shifter, shifted.as_bits()
