"""Calls C's printf with a format that is checked against its operands and rewritten for their real types."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.ir.builder import Builder, integer, quoted
from hclopt.ir.context import error_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.hcl.integers import Integers
from hclopt.support.diagnostics import count

_CONVERSION = re.compile(r"%(?:%|([-+ #0]*)(\d*)(\.\d*)?(?:hh|h|ll|l|L|j|z|t)?(.?))", re.DOTALL)
_BASES = {"d": 10, "i": 10, "u": 10, "x": 16, "X": 16, "o": 8}
_REAL = "fFeEgGaA"


class Operand(NamedTuple):
    value: ir.Value
    unsigned: bool = False


class Printer:
    def __init__(self, op: ir.Operation, symbols: Symbols) -> None:
        self._op, self._symbols = op, symbols

    def print(self, build: Integers, format_: str, operands: Sequence[Operand] = ()) -> int:
        """`format_` is bytes as Latin-1. Returns how many operands it used."""
        arguments: list[ir.Value] = []
        used = 0

        def convert(match: re.Match[str]) -> str:
            nonlocal used
            if match[0] == "%%":
                return match[0]
            if not match[4] or match[4] not in (*_BASES, *_REAL, "c"):
                raise error_at(self._op, f"'{match[0]}' in this format cannot print a number", "write %% for a % sign")
            if used == len(operands):
                raise error_at(self._op, f"this format needs more than the {count(used, 'operand')} given")
            text, values = self._conversion(build, operands[used], match[1], match[2], match[3] or "", match[4])
            arguments.extend(values)
            used += 1
            return text

        rewritten = _CONVERSION.sub(convert, format_.partition("\0")[0])
        self._symbols.external(self._op, "printf", "llvm.func @printf(!llvm.ptr, ...) -> i32")
        variadic = ir.TypeAttr.get(ir.Type.parse("!llvm.func<i32 (ptr, ...)>"))
        build.llvm_call("printf", [self._string(build, rewritten), *arguments], [integer(32)], var_callee_type=variadic)
        return used

    def _string(self, build: Builder, text: str) -> ir.Value:
        literal = quoted(text.encode("latin-1") + b"\0")
        name = self._symbols.helper(
            self._op, "hcl_format", lambda name: f"llvm.mlir.global internal constant @{name}({literal})", key=text
        )
        return build.value(
            "llvm.mlir.addressof", [], ir.Type.parse("!llvm.ptr"), global_name=ir.FlatSymbolRefAttr.get(name)
        )

    def _conversion(
        self, build: Integers, operand: Operand, flags: str, width: str, precision: str, letter: str
    ) -> tuple[str, list[ir.Value]]:
        value, signed, f64 = operand.value, not operand.unsigned, ir.F64Type.get()
        if isinstance(value.type, ir.FloatType):
            if value.type != f64:
                value = build.value("arith.extf" if value.type.width < 64 else "arith.truncf", [value], f64)
            if letter in (*_REAL, "d", "i", "u"):
                return f"%{flags}{width}{precision + letter if letter in _REAL else '.0f'}", [value]
            value, signed = build.value("arith.fptosi", [value], integer(64)), True
        value = build.signless(value)
        if letter == "c":
            return f"%{flags}{width}c", [build.resize(value, 32)]
        if letter in _REAL:
            return self._integer_as_real(build, Operand(value, not signed), flags, width, precision, letter)
        return self._integer(build, Operand(value, not signed), flags, width, precision, letter)

    def _integer_as_real(
        self, build: Integers, operand: Operand, flags: str, width: str, precision: str, letter: str
    ) -> tuple[str, list[ir.Value]]:
        if letter in "fF" and operand.value.type.width > 53:
            # A double would round it, so the zeros after the point are written out.
            places = int(precision[1:] or 0) if precision else 6
            zeros = "." + "0" * places if places else ""
            shorter = str(max(int(width) - len(zeros), 1)) if width and "-" not in flags else ""
            text, values = self._integer(build, operand, flags, shorter, "", "d")
            return text + zeros, values
        real = build.value("arith.uitofp" if operand.unsigned else "arith.sitofp", [operand.value], ir.F64Type.get())
        return f"%{flags}{width}{precision}{letter}", [real]

    def _integer(
        self, build: Integers, operand: Operand, flags: str, width: str, precision: str, letter: str
    ) -> tuple[str, list[ir.Value]]:
        value, signed = operand.value, not operand.unsigned and letter in "di"
        if value.type.width <= 64:
            letter = "u" if letter in "di" and not signed and value.type.width == 64 else letter
            return f"%{flags}{width}{precision}ll{letter}", [build.resize(value, 64, signed)]
        alignment, least = "-" if "-" in flags else "", 0
        if precision:
            least = int(precision[1:] or 0)
        elif "0" in flags and not alignment:
            least = int(width or 0)
        return f"%{alignment}{width}s", [self._digits(build, value, signed, letter, least)]

    def _digits(self, build: Integers, value: ir.Value, signed: bool, letter: str, least: int) -> ir.Value:
        """C has no integer this wide, so it is spelt out into a buffer on the stack."""
        bits, size = value.type.width + 1, value.type.width // 3 + least + 4
        name = self._symbols.helper(self._op, "hcl_digits", lambda name: _speller(name, bits, letter), (bits, letter))
        [text] = build.snippet(
            f"""%size = llvm.mlir.constant({size} : i64) : i64
            %room = llvm.alloca %size x i8 : (i64) -> !llvm.ptr
            %end = llvm.getelementptr %room[{size - 1}] : (!llvm.ptr) -> !llvm.ptr, i8""",
            {},
            {"end": ir.Type.parse("!llvm.ptr")},
        )
        operands = [build.resize(value, bits, signed), text, build.constant(least, integer(64))]
        return build.value("func.call", operands, text.type, callee=ir.FlatSymbolRefAttr.get(name))


def _speller(name: str, bits: int, letter: str) -> str:
    """A function that writes a number backwards from `%end`, and returns where it starts."""
    wide = f"i{bits}"
    return f"""
    func.func private @{name}(%number: {wide}, %end: !llvm.ptr, %least: i64) -> !llvm.ptr {{
      %zero = arith.constant 0 : {wide}
      %base = arith.constant {_BASES[letter]} : {wide}
      %nul = arith.constant 0 : i8
      %nine = arith.constant 9 : i8
      %digits = arith.constant {ord("0")} : i8
      %letters = arith.constant {ord("A" if letter == "X" else "a") - 10} : i8
      %minus = arith.constant {ord("-")} : i8
      %one = arith.constant 1 : i64
      llvm.store %nul, %end : i8, !llvm.ptr
      %negative = arith.cmpi slt, %number, %zero : {wide}
      %sign = arith.extui %negative : i1 to i64
      %size = math.absi %number : {wide}
      %done:3 = scf.while (%rest = %size, %after = %end, %length = %sign)
          : ({wide}, !llvm.ptr, i64) -> ({wide}, !llvm.ptr, i64) {{
        %higher = arith.divui %rest, %base : {wide}
        %spent = arith.muli %higher, %base : {wide}
        %last = arith.subi %rest, %spent : {wide}
        %digit = arith.trunci %last : {wide} to i8
        %is_letter = arith.cmpi ugt, %digit, %nine : i8
        %first = arith.select %is_letter, %letters, %digits : i8
        %char = arith.addi %first, %digit : i8
        %at = llvm.getelementptr %after[-1] : (!llvm.ptr) -> !llvm.ptr, i8
        llvm.store %char, %at : i8, !llvm.ptr
        %longer = arith.addi %length, %one : i64
        %more = arith.cmpi ne, %higher, %zero : {wide}
        %short = arith.cmpi slt, %longer, %least : i64
        %again = arith.ori %more, %short : i1
        scf.condition(%again) %higher, %at, %longer : {wide}, !llvm.ptr, i64
      }} do {{
      ^next(%rest: {wide}, %after: !llvm.ptr, %length: i64):
        scf.yield %rest, %after, %length : {wide}, !llvm.ptr, i64
      }}
      %before = llvm.getelementptr %done#1[-1] : (!llvm.ptr) -> !llvm.ptr, i8
      llvm.store %minus, %before : i8, !llvm.ptr
      %start = llvm.select %negative, %before, %done#1 : i1, !llvm.ptr
      return %start : !llvm.ptr
    }}"""
