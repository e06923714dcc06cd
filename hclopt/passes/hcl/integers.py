"""Builds integer arithmetic at any width."""

from __future__ import annotations

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir


class ConstantPool:
    """One of each constant at the start of a function: they would otherwise be half of the ops made."""

    def __init__(self, function: ir.Operation) -> None:
        self._function = function
        self._values: dict[tuple[int, ir.Type], ir.Value] = {}

    def get(self, number: int, type_: ir.Type) -> ir.Value:
        if (value := self._values.get((number, type_))) is None:
            value = Builder.at_start(ops.body(self._function), self._function.location).constant(number, type_)
            self._values[number, type_] = value
        return value


class Integers(Builder):
    """Inserts before an op that is being lowered."""

    def __init__(self, op: ir.Operation, pool: ConstantPool | None = None) -> None:
        self.point, self.location = ir.InsertionPoint(op), op.location
        self.lowered = op
        self._pool = pool

    @staticmethod
    def at(build: Builder) -> Integers:
        """Inserts where `build` does, which has to be before an op."""
        return Integers(build.point.ref_operation.operation)

    def constant(self, number: int, type_: ir.Type) -> ir.Value:
        return super().constant(number, type_) if self._pool is None else self._pool.get(number, type_)

    def like(self, value: ir.Value, number: int) -> ir.Value:
        """A constant of the value's type, wrapped to fit."""
        type_ = value.type
        return self.constant(number % 2**type_.width, type_)

    def signless(self, value: ir.Value) -> ir.Value:
        type_ = value.type
        if isinstance(type_, ir.IntegerType):
            return value if type_.is_signless else self.cast(value, integer(type_.width))
        if isinstance(type_, ir.IndexType):
            return self.value("arith.index_cast", [value], integer(64))
        raise self.not_scalar(type_)

    def not_scalar(self, type_: ir.Type) -> Exception:
        return error_at(self.lowered, f"cannot lower '{self.lowered.name}' on {type_}", "only scalars are lowered")

    def as_type(self, value: ir.Value, type_: ir.Type) -> ir.Value:
        """Undoes `signless`."""
        return (
            self.value("arith.index_cast", [value], type_)
            if isinstance(type_, ir.IndexType)
            else self.cast(value, type_)
        )

    def resize(self, value: ir.Value, width: int, signed: bool = False) -> ir.Value:
        current = value.type.width
        if width == current:
            return value
        name = "trunci" if width < current else "extsi" if signed else "extui"
        return self.value(f"arith.{name}", [value], integer(width))

    def resize_float(self, real: ir.Value, type_: ir.Type) -> ir.Value:
        if real.type == type_:
            return real
        return self.value("arith.extf" if type_.width > real.type.width else "arith.truncf", [real], type_)

    def scale(self, value: ir.Value, power: int, width: int, signed: bool = False) -> ir.Value:
        """floor(value * 2^power), wrapped to `width` bits. No shift reaches the width, which would be poison."""
        if power > 0:
            if power >= width:
                return self.constant(0, integer(width))
            value = self.resize(value, width, signed)
            return self.arith("shli", value, self.like(value, power))
        if power < 0:
            top = value.type.width - 1
            if -power > top and not signed:
                return self.constant(0, integer(width))
            value = self.arith("shrsi" if signed else "shrui", value, self.like(value, min(-power, top)))
        return self.resize(value, width, signed)
