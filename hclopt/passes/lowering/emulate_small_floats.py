from dataclasses import dataclass
from typing import Literal, NamedTuple

from hclopt.ir import ops, predicates
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import error_at
from hclopt.ir.retype import change_type, element_of, with_element
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_ONLY_MOVE_BITS = ("arith.constant", "arith.select", "arith.bitcast")
_VECTOR_ARITHMETIC = ("vector.fma", "vector.reduction", "vector.contract", "vector.outerproduct")
_CONVERSIONS = ("arith.extf", "arith.truncf")


class _Format(NamedTuple):
    mantissa_bits: int
    bias: int
    largest: int
    """The bits of the largest finite value."""
    specials: Literal["infinity and nan", "nan", "nan for minus zero", "none"]
    is_exponent_only: bool = False
    """Such a format has no sign, no zero and no subnormal values."""


_FORMATS = {
    "f8E5M2": _Format(2, 15, 0x7B, "infinity and nan"),
    "f8E4M3": _Format(3, 7, 0x77, "infinity and nan"),
    "f8E3M4": _Format(4, 3, 0x6F, "infinity and nan"),
    "f8E4M3FN": _Format(3, 7, 0x7E, "nan"),
    "f8E5M2FNUZ": _Format(2, 16, 0x7F, "nan for minus zero"),
    "f8E4M3FNUZ": _Format(3, 8, 0x7F, "nan for minus zero"),
    "f8E4M3B11FNUZ": _Format(3, 11, 0x7F, "nan for minus zero"),
    "f8E8M0FNU": _Format(0, 127, 0xFE, "nan", is_exponent_only=True),
    "f6E2M3FN": _Format(3, 1, 0x1F, "none"),
    "f6E3M2FN": _Format(2, 3, 0x1F, "none"),
    "f4E2M1FN": _Format(1, 1, 0x7, "none"),
}


@dataclass(frozen=True)
class EmulateSmallFloats(Pass):
    """Compute on floats of 8 bits or fewer by widening to f64 and rounding each result to nearest even.

    It takes scalars and vectors, and needs no runtime library. Upstream's convert-arith-to-apfloat would turn the
    arithmetic on every other float type into library calls too.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root):
            computes = op.name.startswith(("arith.", "math.")) and op.name not in _ONLY_MOVE_BITS
            if (computes or op.name in _VECTOR_ARITHMETIC) and any(map(_is_small, (*op.operands, *op.results))):
                (_convert if op.name in _CONVERSIONS else _widen)(op)


def _is_small(value: ir.Value) -> bool:
    return not ops.is_tensor(value.type) and str(element_of(value.type)) in _FORMATS


def _widen(op: ir.Operation) -> None:
    for number, operand in enumerate(op.operands):
        if _is_small(operand):
            op.operands[number] = _decode(Builder.before(op), operand)
    if _is_small(op.result):
        small = op.result.type
        wide = with_element(small, ir.F64Type.get())
        change_type(op.result, wide, lambda exact: _encode(Builder.after(op), exact, small))


def _convert(op: ir.Operation) -> None:
    build, source, wanted = Builder.before(op), op.operands[0], op.result.type
    if "roundingmode" in op.attributes and op.attributes["roundingmode"].value != 0:
        raise error_at(op, f"cannot round to {wanted} in any mode but to_nearest_even")
    if element_of(source.type).width > 64:
        raise error_at(op, f"cannot round {source.type} to {wanted} in one step", help="truncate it to f64 first")
    wide = _decode(build, source) if _is_small(source) else _resize(build, source, ir.F64Type.get())
    ops.replace(
        op, [_encode(build, wide, wanted) if _is_small(op.result) else _resize(build, wide, element_of(wanted))]
    )


def _resize(build: Builder, value: ir.Value, element: ir.Type) -> ir.Value:
    if element_of(value.type) == element:
        return value
    name = "arith.extf" if element.width > element_of(value.type).width else "arith.truncf"
    return build.value(name, [value], with_element(value.type, element))


class _Lanes:
    """Builds arithmetic on i64 and f64, in the shape of a scalar or of a vector."""

    def __init__(self, build: Builder, like: ir.Type) -> None:
        self._build, self._like = build, like

    def convert(self, name: str, value: ir.Value, element: str) -> ir.Value:
        return self._build.value(name, [value], with_element(self._like, ir.Type.parse(element)))

    def arith(self, name: str, *operands: ir.Value | int) -> ir.Value:
        values = list(map(self._value, operands))
        return self._build.value(f"arith.{name}", values, values[-1].type)

    def compare(self, predicate: str, left: ir.Value, right: int) -> ir.Value:
        code = predicates.integer(predicate).attribute
        flags = with_element(self._like, integer(1))
        return self._build.value("arith.cmpi", [left, self._value(right)], flags, predicate=code)

    def power_of_two(self, exponent: ir.Value) -> ir.Value:
        return self.convert("arith.bitcast", self.arith("shli", self.arith("addi", exponent, 1023), 52), "f64")

    def _value(self, operand: ir.Value | int) -> ir.Value:
        if not isinstance(operand, int):
            return operand
        scalar = self._build.constant(operand, integer(64))
        return self.convert("vector.broadcast", scalar, "i64") if isinstance(self._like, ir.VectorType) else scalar


_INFINITY, _NAN = 0x7FF << 52, 0xFFF << 51


def _decode(build: Builder, small: ir.Value) -> ir.Value:
    """The same number as an f64."""
    lanes, element = _Lanes(build, small.type), element_of(small.type)
    form, sign_bit = _FORMATS[str(element)], element.width - 1
    bits = lanes.convert("arith.extui", lanes.convert("arith.bitcast", small, f"i{element.width}"), "i64")
    magnitude = bits if form.is_exponent_only else lanes.arith("andi", bits, (1 << sign_bit) - 1)
    # A subnormal value has the exponent of the least normal one, and no leading one.
    least = 0 if form.is_exponent_only else 1
    exponent = lanes.arith("maxsi", lanes.arith("shrui", magnitude, form.mantissa_bits), least)
    significand = lanes.arith(
        "subi", magnitude, lanes.arith("muli", lanes.arith("subi", exponent, 1), 1 << form.mantissa_bits)
    )
    unit = lanes.power_of_two(lanes.arith("subi", exponent, form.bias + form.mantissa_bits))
    value = lanes.arith("mulf", lanes.convert("arith.sitofp", significand, "f64"), unit)
    wide = lanes.arith(
        "select", lanes.compare("ugt", magnitude, form.largest), _NAN, lanes.convert("arith.bitcast", value, "i64")
    )
    if form.specials == "infinity and nan":
        wide = lanes.arith("select", lanes.compare("eq", magnitude, form.largest + 1), _INFINITY, wide)
    if not form.is_exponent_only:
        wide = lanes.arith("ori", wide, lanes.arith("shli", lanes.arith("shrui", bits, sign_bit), 63))
    if form.specials == "nan for minus zero":
        wide = lanes.arith("select", lanes.compare("eq", bits, 1 << sign_bit), _NAN, wide)
    return lanes.convert("arith.bitcast", wide, "f64")


def _encode(build: Builder, wide: ir.Value, small: ir.Type) -> ir.Value:
    """Rounds an f64. What is too large becomes infinity, or else NaN, or else the largest value."""
    lanes, element = _Lanes(build, small), element_of(small)
    form, sign_bit = _FORMATS[str(element)], element.width - 1
    bits = lanes.convert("arith.bitcast", wide, "i64")
    magnitude = lanes.arith("andi", bits, (1 << 63) - 1)
    # No format reaches 2^200, and the cap keeps infinity and NaN out of the arithmetic.
    capped = lanes.arith("minsi", magnitude, (1023 + 200) << 52)
    least = (0 if form.is_exponent_only else 1) - form.bias
    exponent = lanes.arith("maxsi", lanes.arith("subi", lanes.arith("shrui", capped, 52), 1023), least)
    # Adding 2^52 units pushes the fraction out, and leaves the rounded number of units in the low bits.
    shifter = lanes.power_of_two(lanes.arith("addi", exponent, 52 - form.mantissa_bits))
    shifted = lanes.arith("addf", lanes.convert("arith.bitcast", capped, "f64"), shifter)
    significand = lanes.arith("andi", lanes.convert("arith.bitcast", shifted, "i64"), 0xFF)
    above = lanes.arith("muli", lanes.arith("addi", exponent, form.bias - 1), 1 << form.mantissa_bits)
    code = lanes.arith("maxsi", lanes.arith("addi", above, significand), 0)
    code = lanes.arith("minsi", code, form.largest + (form.specials != "none"))
    if form.specials == "infinity and nan":
        quiet_nan = form.largest + 1 + (1 << form.mantissa_bits - 1)
        code = lanes.arith("select", lanes.compare("ugt", magnitude, _INFINITY), quiet_nan, code)
    if not form.is_exponent_only:
        signed = lanes.arith("ori", code, lanes.arith("shli", lanes.arith("shrui", bits, 63), sign_bit))
        has_one_zero = form.specials == "nan for minus zero"
        code = lanes.arith("select", lanes.compare("eq", code, 0), code, signed) if has_one_zero else signed
    return lanes.convert("arith.bitcast", lanes.convert("arith.trunci", code, f"i{element.width}"), str(element))
