"""Writes ops on vectors of bf16 as ops on f32 and on bits. LLVM would do most of them a lane at a time."""

from collections.abc import Sequence

from hclopt.kernels.emit.code import Code, Held

_CHOOSING = ("arith.maximumf", "arith.minimumf", "arith.maxnumf", "arith.minnumf")
NAMES = ("arith.select", "arith.cmpf", "arith.extf", *_CHOOSING)


def write(code: Code, name: str, element: str, operands: Sequence[Held], attributes: str) -> Held:
    if name == "arith.select":
        condition, *choices = operands
        return _as(code, "bf16", code.apply(name, "i16", [condition, *(_as(code, "i16", each) for each in choices)]))
    wide = [_widened(code, each) for each in operands]
    if name == "arith.extf" and element == "f32":
        return wide[0]
    if name not in _CHOOSING:
        return code.apply(name, element, wide, attributes)
    bits = code.arith("shrui", _as(code, "i32", code.apply(name, "f32", wide, attributes)), code.number(16, "i32"))
    return _as(code, "bf16", code.apply("arith.trunci", "i16", [bits]))


def _as(code: Code, element: str, held: Held) -> Held:
    return code.apply("arith.bitcast", element, [held])


def _widened(code: Code, held: Held) -> Held:
    bits = code.apply("arith.extui", "i32", [_as(code, "i16", held)])
    return _as(code, "f32", code.arith("shli", bits, code.number(16, "i32")))
