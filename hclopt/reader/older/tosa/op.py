"""A TOSA op in its older form, with the means to turn its attributes into operands."""

import math
import re
from collections.abc import Sequence

from hclopt.ir.foreign import OLD_TOSA_REMEDY
from hclopt.reader.older.shapes import Shaped, integer, integer_array, integers, is_float, shaped
from hclopt.reader.scanner import Refusal, Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import GenericOp

_QUANTISED = re.compile(r"!quant\.\w+<\s*[iu](\d+)")
_DENSE = re.compile(r"dense\s*<([-\d\s,\[\]]*)>\s*:\s*(.*)", re.DOTALL)

Typed = tuple[str, str]
"""A value's name and its type."""


class TosaOp:
    def __init__(self, scanner: Scanner, op: GenericOp) -> None:
        self.scanner, self.op, self.attributes = scanner, op, op.attributes

    def refusal(self, reason: str) -> Refusal:
        return Refusal(f"this {self.op.name} cannot be upgraded: {reason}", self.op.start, OLD_TOSA_REMEDY)

    def input(self, number: int) -> Shaped:
        return shaped(self.scanner, self.op.inputs[number])

    def output(self) -> Shaped:
        return shaped(self.scanner, self.op.outputs[0])

    def take(self, name: str, default: str | None = None) -> str:
        """Removes an attribute, whose meaning the caller has to carry over."""
        if name not in self.attributes and default is None:
            raise self.refusal(f"it lacks the attribute '{name}'")
        return self.scanner.resolved(self.attributes.pop(name, default or ""))

    def integers(self, name: str) -> list[int]:
        return integers(self.scanner.resolved(self.attributes[name]))

    def set_integers(self, name: str, values: Sequence[int], type_: str = "i64") -> None:
        self.attributes[name] = integer_array(values, type_)

    def constant_operand(self, number: int, what: str) -> list[int]:
        match = _DENSE.fullmatch(self.scanner.constant(self.op.operands[number]) or "")
        if not match:
            raise self.refusal(f"its {what} is not a constant")
        values = [int(value) for value in re.findall(r"-?\d+", match[1])]
        return values if "[" in match[1] else values * min(math.prod(map(int, self.input(number).shape)), 64)

    def operand(self, number: int) -> Typed:
        return self.op.operands[number], self.op.inputs[number]

    def set_operand(self, number: int, value: Typed) -> None:
        self.op.operands[number], self.op.inputs[number] = value

    def append(self, *values: Typed) -> None:
        for name, type_ in values:
            self.op.operands.append(name)
            self.op.inputs.append(type_)

    def define(self, name: str, operands: Sequence[Typed], result: str, **attributes: str) -> Typed:
        """Puts another op before this one."""
        signature = syntax.signature_text([type_ for _, type_ in operands], [result])
        text = (
            f'"{name}"({", ".join(value for value, _ in operands)}){syntax.dictionary_text(attributes)} : {signature}'
        )
        return self.scanner.define_before(self.op.start, text), result

    def constant(self, values: Sequence[object], element: str) -> Typed:
        type_ = f"tensor<{len(values)}x{element}>"
        return self.define("tosa.const", [], type_, values=f"dense<[{', '.join(map(str, values))}]> : {type_}")

    def shape(self, extents: Sequence[int]) -> Typed:
        values = f"dense<{list(extents) if extents else ''}> : tensor<{len(extents)}xindex>"
        return self.define("tosa.const_shape", [], f"!tosa.shape<{len(extents)}>", values=values)

    def shape_of(self, extents: Sequence[str]) -> Typed:
        """The operand with which tosa.reshape gives these extents."""
        if extents.count("?") > 1:
            raise self.refusal("it needs a reshape with more than one dynamic extent")
        return self.shape([-1 if extent == "?" else int(extent) for extent in extents])

    def reshape_operand(self, number: int, extents: list[str]) -> None:
        operands = [self.operand(number), self.shape_of(extents)]
        self.set_operand(number, self.define("tosa.reshape", operands, self.input(number).spelt("tensor", extents)))

    def zero_point(self, name: str, element: str, is_unsigned: bool = False) -> Typed:
        """The operand that takes the place of this attribute, which is 0 if it is absent."""
        value, element = integer(self.take(name, "0")), storage_type(element)
        if is_float(element):
            if value:
                raise self.refusal(f"it gives {element} a zero point")
            return self.constant(["0.0"], element)
        least, most = integer_range(element, is_unsigned)
        if not least <= value <= most:
            raise self.refusal(f"its {name} of {value} does not fit {element}")
        return self.constant([value], element)


def storage_type(element: str) -> str:
    return f"i{match[1]}" if (match := _QUANTISED.match(element)) else element


def integer_range(element: str, is_unsigned: bool = False) -> tuple[int, int]:
    size = 2 ** min(int(element.lstrip("sui")), 64)
    least = 0 if is_unsigned or element.startswith("u") else -size // 2
    return least, least + size - 1
