from dataclasses import dataclass

from hclopt.hcl import dialect
from hclopt.ir import ops, sizes
from hclopt.ir.context import warning_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl.integers import Integers
from hclopt.passes.hcl.sites import Sites
from hclopt.support.diagnostics import Report

_OPS = dialect.named("get_bit", "set_bit", "get_slice", "set_slice", "bit_reverse")


@dataclass(frozen=True)
class LowerBits(Pass):
    """Turn the ops on bits and slices into shifts and masks."""

    is_local = True

    def run(self, root: ir.Operation, report: Report) -> None:
        for op, build in Sites(root, _OPS):
            name, (word, *rest) = dialect.short_name(op.name), op.operands
            word = build.signless(word)
            if name == "bit_reverse":
                result = build.value("llvm.intr.bitreverse", [word], word.type)
            else:
                new_bits = build.signless(rest.pop()) if name.startswith("set") else None
                high, low = ops.constant_integer(rest[0]), ops.constant_integer(rest[-1])
                if high is None or low is None:
                    result = _at_computed(build, word, rest, new_bits)
                else:
                    result = _at_constant(build, word, high, low, new_bits, report)
            type_ = op.result.type
            if isinstance(type_, ir.ShapedType):
                raise build.not_scalar(type_)
            ops.replace(op, [build.as_type(build.resize(result, sizes.bits(type_)), type_)])


def _at_constant(
    build: Integers, word: ir.Value, high: int, low: int, new_bits: ir.Value | None, report: Report
) -> ir.Value:
    op, width = build.lowered, word.type.width
    high, low = high % 2**width, low % 2**width
    if max(high, low) >= width:
        report(warning_at(op, f"position {max(high, low)} is out of range for {word.type}"))
    elif high < low:
        help = "the high bound comes first, and both are inclusive"
        report(warning_at(op, f"this slice is empty: it goes from bit {low} up to bit {high}", help))
    high = min(high, width - 1)
    if high < low:
        return build.like(word, 0) if new_bits is None else word
    if new_bits is None:
        return build.scale(word, -low, high - low + 1)
    kept = build.arith("andi", word, build.like(word, ~((2 << high) - (1 << low))))
    fitted = build.resize(new_bits, min(new_bits.type.width, high - low + 1))
    return build.arith("ori", kept, build.scale(fitted, low, width))


def _at_computed(build: Integers, word: ir.Value, positions: list[ir.Value], new_bits: ir.Value | None) -> ir.Value:
    width = word.type.width
    *high, low = (build.value("arith.index_castui", [each], word.type) for each in positions)
    ones = build.like(word, -1)
    if high:
        # With the bounds the wrong way round, the two masks do not overlap.
        up_to_high = build.arith("shrui", ones, build.arith("subi", build.like(word, width - 1), high[0]))
        mask = build.arith("andi", up_to_high, build.arith("shli", ones, low))
    elif new_bits is None:
        return build.arith("shrui", word, low)
    else:
        mask = build.arith("shli", build.like(word, 1), low)
    if new_bits is None:
        return build.arith("shrui", build.arith("andi", word, mask), low)
    placed = build.arith("andi", build.arith("shli", build.resize(new_bits, width), low), mask)
    return build.arith("ori", build.arith("andi", word, build.arith("xori", mask, ones)), placed)
