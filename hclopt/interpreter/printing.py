"""What a program prints, through `vector.print` and through the functions of MLIR's runner library."""

import math
import re

from hclopt.interpreter.kinds import Integer, Kind
from hclopt.interpreter.latitude import Role
from hclopt.interpreter.machine import Machine
from hclopt.interpreter.memory import MemRef, row_major
from hclopt.interpreter.op import Behaviour, Op
from hclopt.interpreter.values import Lanes, Poison, Symbol, Value

PUNCTUATION = {"open": "( ", "close": " )", "comma": ", ", "newline": "\n", "no_punctuation": ""}
PRINTED = "print"
"""The name of the event."""


def text(machine: Machine, words: str) -> None:
    if words:
        machine.record(PRINTED, [words])
        machine.write(words)


def number(machine: Machine, x: Value, kind: Kind, is_unsigned: bool = False) -> None:
    machine.spend(4)
    if isinstance(x, Poison) and machine.latitude.role is Role.PROGRAM:
        x.misuse()
    if isinstance(kind, Integer) and not isinstance(x, Poison):
        x = kind.unsigned(x) if is_unsigned or kind.is_unsigned or kind.width == 1 else x
    machine.record(PRINTED, [x])
    if not (isinstance(x, Symbol) and machine.is_symbolic):
        machine.write(_spelt(x))


def _spelt(x: Value) -> str:
    if isinstance(x, complex):
        return f"({_spelt(x.real)},{_spelt(x.imag)})"
    if isinstance(x, float | Symbol):
        return "-nan" if x != x and math.copysign(1, x) < 0 else f"{float(x):g}"  # type: ignore[arg-type]
    return "?" if isinstance(x, Poison) else str(x)


def vector(machine: Machine, lanes: Lanes, kind: Kind) -> None:
    text(machine, PUNCTUATION["open"])
    rows = lanes if lanes.shape else lanes.reshape((1,))
    for row in range(rows.shape[0]):
        text(machine, PUNCTUATION["comma"] if row else "")
        if len(rows.shape) > 1:
            vector(machine, rows.part(row), kind)
        else:
            number(machine, rows.scalar(row), kind, kind.name == "index")
    text(machine, PUNCTUATION["close"])


def library_function(op: Op, name: str) -> Behaviour | None:
    machine = op.machine
    if (word := name.removeprefix("print").lower()) in PUNCTUATION:
        return lambda: text(machine, PUNCTUATION[word])
    if re.fullmatch(r"print(I64|U64|F32|F64|F16|BF16)", name):
        return lambda x: number(machine, x, op.operand_kind(), name == "printU64")
    if re.fullmatch(r"printMemref(I8|I16|I32|I64|Ind|F16|BF16|F32|F64|C32|C64)", name):
        return lambda buffer: _buffer(machine, buffer, op.operand_kind(), as_characters=name.endswith("I8"))
    if name == "printFlops":
        return lambda _: None  # It writes to standard error.
    if name == "rtclock":
        return lambda: op.unspecified_if(True, -1e-6 * machine.steps_left, "which reads the clock")
    return None


def _buffer(machine: Machine, buffer: Value, kind: Kind, as_characters: bool) -> None:
    is_buffer = isinstance(buffer, MemRef)
    lanes = machine.contents(buffer) if is_buffer else buffer
    offset, strides = (buffer.offset, buffer.strides) if is_buffer else (0, row_major(lanes.shape))
    address = buffer.allocation.address if is_buffer else 1 << 40
    # Where the elements lie is for passes to choose, so it is no event.
    machine.write(f"Unranked Memref base@ = {address:#x} rank = {len(lanes.shape)} offset = {offset} ")
    text(machine, f"sizes = {list(lanes.shape)}")
    machine.write(f" strides = {list(strides)} data = \n")

    def element(x: Value) -> None:
        if as_characters and isinstance(x, int):
            text(machine, chr(x & 0xFF))
        else:
            number(machine, x, kind, kind.name == "index")

    def rows(part: Lanes, depth: int) -> None:
        text(machine, "[")
        for row in range(part.shape[0]):
            if row:
                text(machine, (", \n" if len(part.shape) > 1 else ", ") + " " * depth)
            if len(part.shape) > 1:
                rows(part.part(row), depth + 1)
            else:
                element(part.scalar(row))
        text(machine, "]")

    rows(lanes if lanes.shape else lanes.reshape((1,)), 1)
    text(machine, "\n")
