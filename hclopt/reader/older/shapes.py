"""The parts of a shaped type, from its text."""

import re
from typing import NamedTuple

from hclopt.reader.scanner import Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.text import TextError

DYNAMIC = str(-(2**63))

_SHAPED = re.compile(r"(tensor|memref|vector)\s*(<.*>)", re.DOTALL)
_EXTENTS = re.compile(r"(?:(?:\d+|\?|\*|\[\d+\])\s*x\s*)*")


class Shaped(NamedTuple):
    kind: str
    shape: list[str]
    element: str

    def spelt(self, kind: str, shape: list[str] | None = None) -> str:
        return f"{kind}<{'x'.join([*(self.shape if shape is None else shape), self.element])}>"


def shaped(scanner: Scanner, type_: str) -> Shaped:
    found = _SHAPED.fullmatch(scanner.resolved(type_))
    if not found or not (parts := syntax.items(found[2])):
        raise TextError(f"expected a tensor, memref or vector type, not {type_}", scanner.at - 1)
    extents = _EXTENTS.match(parts[0])
    split = extents.end() if extents else 0
    return Shaped(found[1], parts[0][:split].replace("x", " ").split(), parts[0][split:])


def expanded_extents(scanner: Scanner, start: int, value: str, source: str, result: str, groups: str) -> list[str]:
    """Each extent of an expand_shape: a number, or the name of a value that is computed before the op."""
    kind, extents, _ = shaped(scanner, result)
    for dimension, group in enumerate(syntax.items(scanner.resolved(groups))):
        members = [int(number) for number in re.findall(r"(?<![a-z\d])\d+", group) if int(number) < len(extents)]
        unknown = [member for member in members if extents[member] == "?"]
        if len(unknown) > 1:
            raise TextError("two extents of one group are dynamic, so output_shape has to give them", start)
        if unknown:
            index = scanner.define_before(start, f"arith.constant {dimension} : index")
            size = scanner.define_before(start, f"{kind}.dim {value}, {index} : {source}")
            for known in (extents[member] for member in members if member not in unknown):
                divisor = scanner.define_before(start, f"arith.constant {known} : index")
                size = scanner.define_before(start, f"arith.divui {size}, {divisor} : index")
            extents[unknown[0]] = size
    return extents


def integer_array(numbers: list[str], type_: str = "i64") -> str:
    return f"array<{type_}: {', '.join(numbers)}>" if numbers else f"array<{type_}>"


def numbers_in(list_text: str) -> list[str]:
    """`[1 : i64, 2]` as ["1", "2"]."""
    return [item.partition(":")[0].strip() for item in syntax.items(list_text)]
