"""The parts of shaped types and of lists of integers, from their text."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from hclopt.reader.scanner import Refusal, Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.text import TextError

DYNAMIC = -(2**63)

_SHAPED = re.compile(r"(tensor|memref|vector)\s*(<.*>)", re.DOTALL)
_EXTENTS = re.compile(r"(?:(?:\d+|\?|\*|\[\d+\])\s*x\s*)*")
_ARRAY = re.compile(r"array\s*<[^:>]*:?(.*)>", re.DOTALL)


class Shaped(NamedTuple):
    kind: str
    shape: list[str]
    element: str

    def spelt(self, kind: str, shape: list[str] | None = None) -> str:
        return f"{kind}<{'x'.join([*(self.shape if shape is None else shape), self.element])}>"


def shaped_or_none(scanner: Scanner, type_: str) -> Shaped | None:
    match = _SHAPED.fullmatch(scanner.resolved(type_))
    if not match or not (parts := syntax.items(match[2])):
        return None
    extents = _EXTENTS.match(parts[0])
    split = extents.end() if extents else 0
    return Shaped(match[1], parts[0][:split].replace("x", " ").split(), parts[0][split:])


def shaped(scanner: Scanner, type_: str) -> Shaped:
    if (parts := shaped_or_none(scanner, type_)) is None:
        raise TextError(f"expected a tensor, memref or vector type, not {type_}", scanner.at - 1)
    return parts


def is_float(element: str) -> bool:
    return element.startswith(("f", "bf", "tf"))


def expanded_extents(scanner: Scanner, start: int, value: str, source: str, result: str, groups: str) -> list[str]:
    """Each extent of an expand_shape: a number, or the name of a value that is computed before the op."""
    kind, extents, _ = shaped(scanner, result)
    for dimension, group in enumerate(syntax.items(scanner.resolved(groups))):
        members = [number for number in integers(group) if 0 <= number < len(extents)]
        unknown = [member for member in members if extents[member] == "?"]
        if len(unknown) > 1:
            raise Refusal("two extents of one group are dynamic, so output_shape has to give them", start)
        if unknown:
            index = scanner.define_before(start, f"arith.constant {dimension} : index")
            size = scanner.define_before(start, f"{kind}.dim {value}, {index} : {source}")
            for known in (extents[member] for member in members if member not in unknown):
                divisor = scanner.define_before(start, f"arith.constant {known} : index")
                size = scanner.define_before(start, f"arith.divui {size}, {divisor} : index")
            extents[unknown[0]] = size
    return extents


def integer_array(numbers: Iterable[int | str], type_: str = "i64") -> str:
    listed = ", ".join(map(str, numbers))
    return f"array<{type_}: {listed}>" if listed else f"array<{type_}>"


def integer(attribute: str) -> int:
    """The value of `7` or `7 : i32`."""
    return syntax.integer(attribute.partition(":")[0].strip())


def integers(attribute: str) -> list[int]:
    """The values of `[1 : i64, 2]` or `array<i64: 1, 2>`."""
    array = _ARRAY.fullmatch(attribute)
    if not array and not attribute.startswith("["):
        raise ValueError(attribute)
    return [integer(item) for item in syntax.items(f"[{array[1]}]" if array else attribute)]
