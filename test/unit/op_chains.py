"""Short chains of exact ops on numbers. Folders match such chains, and a whole program holds few of them."""

import itertools
import math
import random
import struct

import numpy as np
from whole_programs.program import conversion, is_real, on_the_way, width

INTEGERS = ("i1", "i4", "i8", "i8", "i13", "i16", "i16", "i32", "i32", "i32", "i33", "i64", "i64", "i100", "index")
REALS = ("f16", "bf16", "f32", "f32", "f64")
_POWERS = (7, 8, 11, 12, 15, 16, 24, 25, 31, 32, 53, 54, 62)
_SMALL = (0, 1, -1, 2, -2, 3, -3, 5, 7, -7, 8, -8)
_WHOLE = [*_SMALL, *(sign * (2**n + step) for n in _POWERS for step in (-1, 0, 1) for sign in (1, -1))]
_WHOLE += [-(2**63), 2**63 - 1, 65519, 65520, 2**30 + 2**22 + 1, 2**62 + 2**38 + 1]
_FRACTIONS = (0.5, 1.5, 2.5, 0.1, 0.5 - 2**-54, 0.5 - 2**-25, 1 + 2**-8 + 2**-40, 1 + 2**-11 + 2**-40, 1 + 2**-24)
_SIZES = (0.0, *_FRACTIONS, 2.0**-24, 2.0**-25, 2.0**-133, 2.0**-149, 5e-324, 2.0**63, 2.0**64, 3.4e38, 1e308, math.inf)
_REAL = [math.nan, *(sign * x for x in _SIZES for sign in (1, -1)), *map(float, _WHOLE)]
_REAL_CONSTANTS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 3.0, 255.0, 256.0, 32768.0, math.inf, -math.inf, math.nan)
_DIVISIONS = "divsi divui remsi remui floordivsi ceildivsi ceildivui"
LANES = 510
SCALAR, TENSOR = "{}", f"tensor<{LANES}x{{}}>"


def arguments():
    """Two rows of integers and two of reals: every small pair, each special value, and random pairs of those."""
    draw = random.Random(0)

    def rows(pool, few, dtype):
        pairs = [*itertools.product(few, few), *((x, x) for x in pool)]
        pairs += [(draw.choice(pool), draw.choice(pool)) for _ in range(LANES - len(pairs))]
        return [np.array(row, dtype) for row in zip(*pairs, strict=True)]

    few_reals = (0.0, -0.0, 1.0, -1.0, 2.5, math.inf, -math.inf, math.nan)
    return [*rows(_WHOLE, (*_SMALL[:6], -(2**63), -(2**31), -128), "i8"), *rows(_REAL, few_reals, "f8")]


class Chain:
    """From `%a`, `%b`, `%x` and `%y` to `result`, an i64 or an f64. `form` spells a type, as `vector<5x{}>` does."""

    def __init__(self, seed, form):
        self._draw, self._form, self.lines = random.Random(seed), form, []
        self._elements = [*self._draw.sample(INTEGERS, 2), *self._draw.sample(REALS, 2)]
        self._values = []
        value = self._given(self._draw.choice(self._elements), first=True)
        share_of_casts = self._draw.choice([0.1, 0.4, 0.9])
        for _ in range(self._draw.randint(2, 5)):
            self._values.append(value)
            is_cast = self._draw.random() < share_of_casts
            value = self._converted(value, self._draw.choice(self._elements)) if is_cast else self._step(value)
        self.result, self.element = self._converted(value, "f64" if is_real(value[1]) else "i64")

    def type(self, element):
        return self._form.format(element)

    def _pick(self, words):
        return self._draw.choice(words.split())

    def _define(self, element, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}", element

    def _op(self, name, *operands, element=None):
        names = ", ".join(name for name, _ in operands)
        return self._define(element or operands[-1][1], f"{name} {names} : {self.type(operands[-1][1])}")

    def _given(self, element, first=False):
        reads_a_real = is_real(element) != (self._draw.random() < 0.1)
        source = ("%x" if first else "%y", "f64") if reads_a_real else ("%a" if first else "%b", "i64")
        return self._converted(source, element)

    def _constant(self, element, number=None):
        bits = width(element)
        if is_real(element):
            real = self._draw.choice(_REAL_CONSTANTS)
            data = struct.pack({"f16": ">e", "f64": ">d"}.get(element, ">f"), real)[: bits // 8]
            literal = f"0x{data.hex()}"
        else:
            half = 1 << bits - 1
            usual = [*_SMALL, half, half - 1, bits - 1, 255, 1 << self._draw.randrange(bits), self._draw.choice(_WHOLE)]
            number = self._draw.choice(usual) if number is None else number
            literal = number & 1 if bits == 1 else (number + half) % (2 * half) - half
        spelt = literal if self._form == SCALAR else f"dense<{literal}>"
        return self._define(element, f"arith.constant {spelt} : {self.type(element)}")

    def _partner(self, element):
        earlier, chance = [value for value in self._values if value[1] == element], self._draw.random()
        if chance < 0.35 and earlier:
            return self._draw.choice(earlier)
        self._values.append(self._constant(element) if chance < 0.75 else self._given(element))
        return self._values[-1]

    def _converted(self, value, element):
        name, old = value
        if old == element:
            return value
        if step := on_the_way(old, element):
            return self._converted(self._converted(value, step), element)
        op = conversion(old, element, self._pick)
        return self._define(element, f"arith.{op} {name} : {self.type(old)} to {self.type(element)}")

    def _step(self, value):
        kind = self._pick("binary binary binary unary choice special")
        if kind == "choice":
            return self._choice(value)
        if is_real(value[1]):
            return self._real_step(kind, value)
        return self._integer_step(kind, value)

    def _with_partner(self, value):
        return self._draw.sample([value, self._partner(value[1])], 2)

    def _choice(self, value):
        if is_real(value[1]):
            comparison = f"arith.cmpf {self._pick('oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno')},"
        else:
            comparison = f"arith.cmpi {self._pick('eq ne slt sle sgt sge ult ule ugt uge')},"
        compared = self._with_partner(value)
        holds = self._op(comparison, *compared, element="i1")
        if self._draw.random() < 0.3:
            return holds
        first, second = self._draw.sample(compared, 2) if self._draw.random() < 0.5 else self._with_partner(value)
        types = f"{self.type('i1')}, {self.type(value[1])}"
        return self._define(value[1], f"arith.select {holds[0]}, {first[0]}, {second[0]} : {types}")

    def _real_step(self, kind, value):
        if kind == "unary":
            functions = "absf ceil floor round roundeven trunc sqrt"
            return self._op("arith.negf" if self._draw.random() < 0.3 else f"math.{self._pick(functions)}", value)
        if kind == "special" and self._draw.random() < 0.5:
            return self._op("math.fma", *self._with_partner(value), self._partner(value[1]))
        if kind == "special":
            return self._op(f"math.{self._pick('isnan isinf isfinite isnormal')}", value, element="i1")
        return self._op(f"arith.{self._pick('addf subf mulf divf remf maximumf minimumf')}", *self._with_partner(value))

    def _integer_step(self, kind, value):
        element = value[1]
        if kind == "unary" and element != "index":
            return self._op(f"math.{self._pick('absi ctlz cttz ctpop')}", value)
        if kind == "special" and width(element) > 3 and self._draw.random() < 0.5:
            return self._op(f"arith.{self._pick(_DIVISIONS)}", value, self._divisor(element))
        if kind == "special":
            amount = self._constant(element, self._draw.randrange(width(element)))
            amount = amount if self._draw.random() < 0.7 else self._partner(element)
            return self._op(f"arith.{self._pick('shli shrsi shrui')}", value, amount)
        ops = "addi addi subi muli andi ori xori maxsi minsi maxui minui"
        return self._op(f"arith.{self._pick(ops)}", *self._with_partner(value))

    def _divisor(self, element):
        """Neither 0, nor -1, nor poison."""
        if self._draw.random() < 0.6:
            return self._constant(element, self._draw.choice([1, 2, 3, 4, 7, -2, -3, 1 << width(element) - 1]))
        even = self._op("arith.andi", self._converted(("%b", "i64"), element), self._constant(element, -2))
        return self._op("arith.ori", even, self._constant(element, 2))
