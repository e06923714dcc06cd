"""Conversions between fixed point and floats, free of overflow on the way."""

from hclopt.hcl.types import Fixed
from hclopt.ir.builder import integer
from hclopt.native.bindings import ir
from hclopt.passes.hcl.integers import Integers

_LARGEST_EXPONENT = {"f32": 126, "f64": 1022}


def to_float(build: Integers, raw: ir.Value, type_: Fixed, result: ir.Type) -> ir.Value:
    """The nearest float."""
    if type_.width <= 64 and type_.fraction <= _LARGEST_EXPONENT.get(str(result), -1):
        whole = build.value("arith.sitofp" if type_.signed else "arith.uitofp", [raw], result)
        return _times_power_of_two(build, whole, -type_.fraction)
    f64 = ir.F64Type.get()
    if type_.width <= 53:
        real = build.value("arith.sitofp" if type_.signed else "arith.uitofp", [raw], f64)
        real = _times_power_of_two(build, real, -type_.fraction)
    else:
        real = _wide_to_f64(build, raw, type_, kept_bits=63 if result.width >= 64 else 53)
    return build.resize_float(real, result)


def _wide_to_f64(build: Integers, raw: ir.Value, type_: Fixed, kept_bits: int) -> ir.Value:
    """Keeps the leading bits and notes in the last whether any others were set, so that it is rounded only once."""
    f64, width = ir.F64Type.get(), max(type_.width + 1, 64)
    raw = build.resize(raw, width, type_.signed)
    size = build.arith("maxsi", raw, build.arith("subi", build.like(raw, 0), raw))
    length = build.arith("subi", build.like(raw, width), build.value("math.ctlz", [size], raw.type))
    dropped = build.arith("maxsi", build.arith("subi", length, build.like(raw, kept_bits)), build.like(raw, 0))
    leading = build.arith("shrui", size, dropped)
    inexact = build.compare("ne", build.arith("shli", leading, dropped), size)
    bits = build.arith("ori", build.resize(leading, 64), build.resize(inexact, 64))
    real = build.value("arith.sitofp", [bits], f64)
    exponent = build.arith("subi", build.resize(dropped, 32), build.constant(type_.fraction, integer(32)))
    real = build.value("llvm.intr.ldexp", [real, exponent], f64)
    return build.select(build.compare("slt", raw, build.like(raw, 0)), build.arith("negf", real), real)


def from_float(build: Integers, real: ir.Value, type_: Fixed) -> ir.Value:
    """Rounds toward zero."""
    if real.type.width < 64:
        real = build.resize_float(real, ir.F64Type.get())
    if type_.width < 64:
        # Through 64 bits, an overflow wraps as it does in the front ends' own models.
        scaled = _times_power_of_two(build, real, type_.fraction)
        return build.resize(build.value("arith.fptosi", [scaled], integer(64)), type_.width)
    return _f64_to_wide(build, build.resize_float(real, ir.F64Type.get()), type_)


def _f64_to_wide(build: Integers, real: ir.Value, type_: Fixed) -> ir.Value:
    """Shifts the significand into place, since real * 2^fraction may be beyond any float."""
    bits = build.value("arith.bitcast", [real], integer(64))
    exponent = build.resize(build.scale(bits, -52, 11), 64)
    is_normal = build.resize(build.compare("ne", exponent, build.like(bits, 0)), 64)
    significand = build.arith("ori", build.resize(build.resize(bits, 52), 64), build.scale(is_normal, 52, 64))
    exponent = build.arith("maxsi", exponent, build.like(bits, 1))
    shift = build.arith("addi", exponent, build.like(bits, type_.fraction - 1075))
    zero = build.like(bits, 0)
    right = build.arith("minsi", build.arith("maxsi", build.arith("subi", zero, shift), zero), build.like(bits, 63))
    left = build.arith("minsi", build.arith("maxsi", shift, zero), build.like(bits, type_.width - 1))
    size = build.resize(build.arith("shrui", significand, right), type_.width)
    size = build.arith("shli", size, build.resize(left, type_.width))
    return build.select(build.compare("slt", bits, zero), build.arith("subi", build.like(size, 0), size), size)


def _times_power_of_two(build: Integers, real: ir.Value, power: int) -> ir.Value:
    while power:
        step = max(-1000, min(power, 1000))
        factor = build.value("arith.constant", [], real.type, value=ir.FloatAttr.get(real.type, 2.0**step))
        real, power = build.arith("mulf", real, factor), power - step
    return real
