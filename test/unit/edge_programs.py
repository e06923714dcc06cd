"""Random programs at the edges of their integer types, each with a model in plain Python.

They have counters and subscripts that wrap around, extreme values, chains of casts and constants, and views that run
backwards. A program takes two buffers, which may overlap, and a zero that the compiler cannot see. The model holds
each integer as its unsigned bits.
"""

import random
from typing import NamedTuple

import numpy as np

LENGTH = 520
WIDTHS = {"i1": 1, "i8": 8, "i16": 16, "i32": 32, "i64": 64, "index": 64}
NUMBERS = ("i8", "i16", "i32", "i64", "index")
REALS = ("f16", "f32", "f64")
BINARY = {
    "addi": "a + b",
    "subi": "a - b",
    "muli": "a * b",
    "andi": "a & b",
    "ori": "a | b",
    "xori": "a ^ b",
    "maxsi": "max(sa, sb)",
    "minsi": "min(sa, sb)",
    "maxui": "max(a, b)",
    "minui": "min(a, b)",
}
SHIFTS = {"shli": "a << b", "shrui": "a >> b", "shrsi": "sa >> b"}
DIVISIONS = {
    "divui": "a // b",
    "remui": "a % b",
    "ceildivui": "-(-a // b)",
    "divsi": "quotient(sa, sb)",
    "remsi": "sa - sb * quotient(sa, sb)",
    "floordivsi": "sa // sb",
    "ceildivsi": "-(-sa // sb)",
}
COMPARISONS = {"eq": "a == b", "ne": "a != b", "slt": "sa < sb", "sle": "sa <= sb", "sgt": "sa > sb", "sge": "sa >= sb"}
COMPARISONS |= {"ult": "a < b", "ule": "a <= b", "ugt": "a > b", "uge": "a >= b"}


def signed(bits, width):
    return bits - (bits >> (width - 1) << width)


def quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def through_reals(number, *widths):
    with np.errstate(over="ignore"):
        real = np.array(number, "i8")
        for width in widths:
            real = real.astype(f"f{width // 8}")
    return int(real.view(f"u{widths[-1] // 8}"))


class Value(NamedTuple):
    name: str
    type: str

    @property
    def width(self):
        return WIDTHS[self.type]

    @property
    def signed(self):
        return f"signed({self.name}, {self.width})"


class Program:
    def __init__(self, seed, element):
        self.seed, self.element, self.random = seed, element, random.Random(seed)
        self.buffer = f"memref<{LENGTH}x{element}>"
        self.mlir, self.python, self.depth, self.count = [], [], 1, 0
        self.values, self.counters = [], []
        self.views = [self.view(name) for name in ("first", "second", self.pick("first", "second"))]
        for _ in range(self.pick(0, 2, 4)):
            self.store(self.chain(), self.constant("index", self.random.randrange(256)))
        for _ in range(self.pick(1, 2)):
            self.loop(self.pick(1, 2, 2))

    def text(self):
        head = f"func.func private @p{self.seed}(%first: {self.buffer}, %second: {self.buffer}, %zero: i64) {{"
        return "\n".join([head, *self.mlir, "return }"])

    def model(self):
        """A function of the memory, as a list, and of where in it the two buffers start."""
        names = {"signed": signed, "quotient": quotient, "through_reals": through_reals, "zero": 0}
        exec("\n".join(["def run(memory, first, second):", *self.python]), names)
        return names["run"]

    def pick(self, *choices):
        return self.random.choice(choices)

    def write(self, mlir, python):
        self.mlir.append("  " * self.depth + mlir)
        self.python.append(" " * self.depth + python)

    def fresh(self):
        self.count += 1
        return f"v{self.count}"

    def value(self, type_, mlir, python):
        name = self.fresh()
        self.write(f"%{name} = {mlir}", f"{name} = ({python}) % {2 ** WIDTHS[type_]}")
        return Value(name, type_)

    # Values

    def extreme(self, width):
        edge = self.pick(0, 0, 2 ** (width - 1), 2 ** (width - 1), 2 ** self.pick(7, 8, 15, 16, 31, 32, 62))
        return (edge + self.pick(0, 0, -1, 1, -2, 3, self.random.randint(-120, 120))) % 2**width

    def constant(self, type_, bits=None):
        width = WIDTHS[type_]
        bits = self.extreme(width) if bits is None else bits % 2**width
        return self.value(type_, f"arith.constant {signed(bits, width)} : {type_}", bits)

    def maybe_hidden(self, value):
        return self.binary("addi", value, self.cast(Value("zero", "i64"), value.type)) if self.pick(0, 0, 1) else value

    def cast(self, value, type_, sign=None):
        if value.type == type_:
            return value
        sign = sign or self.pick("s", "u")
        if "index" in (value.type, type_):
            op = "index_cast" + "ui" * (sign == "u")
        else:
            op = "trunci" if WIDTHS[type_] < value.width else f"ext{sign}i"
        model = value.signed if sign == "s" else value.name
        return self.value(type_, f"arith.{op} %{value.name} : {value.type} to {type_}", model)

    def on_both(self, formula, a, b):
        return f"(lambda a, b, sa, sb: {formula})({a.name}, {b.name}, {a.signed}, {b.signed})"

    def binary(self, op, a, b):
        formula = {**BINARY, **SHIFTS, **DIVISIONS}[op]
        return self.value(a.type, f"arith.{op} %{a.name}, %{b.name} : {a.type}", self.on_both(formula, a, b))

    def compare(self, a):
        predicate, b = self.pick(*COMPARISONS), self.operand(a.type)
        a, b = self.pick((a, b), (b, a))
        mlir = f"arith.cmpi {predicate}, %{a.name}, %{b.name} : {a.type}"
        return self.value("i1", mlir, self.on_both(COMPARISONS[predicate], a, b))

    def operand(self, type_):
        known = [*self.values[-4:], *self.counters]
        if known and self.pick(0, 1):
            return self.cast(self.pick(*known), type_)
        return self.maybe_hidden(self.constant(type_))

    def select(self, value):
        test, other = self.compare(value), self.operand(value.type)
        mlir = f"arith.select %{test.name}, %{value.name}, %{other.name} : {value.type}"
        return self.value(value.type, mlir, f"{value.name} if {test.name} else {other.name}")

    def divide(self, value):
        """By neither 0 nor -1."""
        bits = self.extreme(value.width)
        divisor = self.constant(value.type, 7 if bits in (0, 2**value.width - 1) else bits)
        return self.binary(self.pick(*DIVISIONS), value, self.maybe_hidden(divisor))

    def as_real_bits(self, value):
        value, path = self.cast(value, self.pick("i16", "i32")), [self.pick(*REALS[1:])]
        self.write(f"%{(name := self.fresh())} = arith.sitofp %{value.name} : {value.type} to {path[0]}", "")
        for _ in range(self.pick(0, 1, 2, 3)):
            path.append(self.pick(*(each for each in REALS if each != path[-1])))
            op = "extf" if path[-1] > path[-2] else "truncf"
            self.write(f"%{(new := self.fresh())} = arith.{op} %{name} : {path[-2]} to {path[-1]}", "")
            name = new
        bits, widths = f"i{path[-1][1:]}", ", ".join(each[1:] for each in path)
        return self.value(
            bits, f"arith.bitcast %{name} : {path[-1]} to {bits}", f"through_reals({value.signed}, {widths})"
        )

    def chain(self, value=None):
        value = value or self.operand(self.pick(*NUMBERS))
        steps = [
            *[lambda x: self.cast(x, self.pick(*NUMBERS))] * 5,
            *[lambda x: self.binary(self.pick(*BINARY), *self.random.sample([x, self.operand(x.type)], 2))] * 4,
            lambda x: self.binary(self.pick(*SHIFTS), x, self.constant(x.type, self.random.randrange(x.width))),
            lambda x: self.cast(self.compare(x), self.pick(*NUMBERS)),
            *(self.select, self.divide),
            *[self.as_real_bits] * (self.random.random() < 0.3),
        ]
        for _ in range(self.pick(1, 2, 3, 5)):
            value = self.pick(*steps)(value)
        self.values.append(value)
        return value

    # Memory

    def view(self, buffer):
        """Of 256 elements: its name, its type, and where an element lies."""
        stride, name = self.pick(1, 1, 1, -1, -1, 2, -2), self.fresh()
        start = self.pick(0, 1, 5) + (255 * -stride if stride < 0 else 0)
        type_ = f"memref<256x{self.element}, strided<[{stride}], offset: {start}>>"
        cut = f"memref.subview %{buffer}[{start}] [256] [{stride}]"
        reinterpreted = f"memref.reinterpret_cast %{buffer} to offset: [{start}], sizes: [256], strides: [{stride}]"
        self.write(f"%{name} = {self.pick(cut, reinterpreted)} : {self.buffer} to {type_}", "")
        if self.pick(0, 0, 1):
            known, type_ = type_, f"memref<256x{self.element}, strided<[?], offset: ?>>"
            self.write(f"%{name}d = memref.cast %{name} : {known} to {type_}", "")
            name += "d"
        return name, type_, f"memory[{buffer} + {start} + {stride} * {{}}]"

    def subscript(self):
        """From 0 to 255, after arithmetic that may wrap around in its own type."""
        counter = self.pick(self.counters[-1], *self.counters)
        place = self.cast(counter, self.pick(counter.type, counter.type, *NUMBERS))
        for _ in range(self.pick(0, 1, 1, 2)):
            op = self.pick("addi", "addi", "subi", "muli")
            place = self.binary(op, place, self.constant(place.type, self.pick(None, 1, 3, -1, 100)))
        byte = self.cast(place, "i8")
        if self.pick(0, 1):
            return self.cast(byte, "index", "u")
        return self.binary("addi", self.cast(byte, "index", "s"), self.constant("index", 128))

    def load(self, place):
        name, type_, cell = self.pick(*self.views)
        return self.value(self.element, f"memref.load %{name}[%{place.name}] : {type_}", cell.format(place.name))

    def store(self, value, place):
        value, (name, type_, cell) = self.cast(value, self.element), self.pick(*self.views)
        self.write(
            f"memref.store %{value.name}, %{name}[%{place.name}] : {type_}", f"{cell.format(place.name)} = {value.name}"
        )

    # Control flow

    def region(self, mlir, python, fill, counter=None):
        self.write(mlir + " {", python + ":")
        outer = list(self.values), list(self.counters)
        self.counters += [counter] if counter else []
        self.depth += 1
        fill()
        self.depth -= 1
        self.write("}", "")
        self.values, self.counters = outer

    def loop(self, levels):
        type_, is_unsigned = self.pick("i8", *NUMBERS), self.pick(False, False, True)
        counter, width = Value(self.fresh(), type_), WIDTHS[type_]
        lowest = 0 if is_unsigned else -(2 ** (width - 1))
        highest = lowest + 2**width - 1
        step = self.pick(1, 1, 1, 1, 2, 3, 100, self.pick(1, 2 ** (width - 2) + 1))
        span = step * self.pick(*((4, 9) if levels > 1 else (0, 40, 100, 128, 240, 255))) - self.pick(0, 0, step // 2)
        start = self.pick(0, 0, 0, lowest, highest - span, -span // 2, 2 ** (width - 1) - span // 2, 100)
        start, end = (min(max(each, lowest), highest) for each in (start, start + span))
        bounds = [self.maybe_hidden(self.constant(type_, each)).name for each in (start, end)]
        head = f"%{counter.name} = %{bounds[0]} to %{bounds[1]} step %{self.constant(type_, step).name}"
        self.region(
            f"scf.for {'unsigned ' * is_unsigned}{head}{'' if type_ == 'index' else f' : {type_}'}",
            f"for {counter.name} in (each % {2**width} for each in range({start}, {end}, {step}))",
            lambda: self.loop(levels - 1) if levels > 1 else [self.statement() for _ in range(self.pick(1, 1, 2))],
            counter,
        )

    def statement(self):
        if self.random.random() < 0.25:
            test = self.compare(self.pick(self.counters[-1], self.chain(self.counters[-1])))
            self.region(f"scf.if %{test.name}", f"if {test.name}", self.statement)
            return
        place = self.subscript()
        total = self.binary("muli", self.load(self.pick(place, self.subscript())), self.constant(self.element, 3))
        term = self.cast(self.chain(self.pick(None, self.counters[-1], self.load(place))), self.element)
        self.store(self.binary("addi", total, term), place)


def module(programs):
    """@main runs the program of a given number."""
    buffer = programs[0].buffer
    cases = [
        f"case {number} {{ func.call @p{program.seed}(%a, %b, %zero) : ({buffer}, {buffer}, i64) -> ()\nscf.yield }}"
        for number, program in enumerate(programs)
    ]
    head = f"func.func @main(%number: index, %a: {buffer}, %b: {buffer}, %zero: i64) {{\nscf.index_switch %number"
    return "\n".join([*(each.text() for each in programs), head, *cases, "default { scf.yield }\nreturn }"])
