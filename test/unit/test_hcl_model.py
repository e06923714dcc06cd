"""Every fixed-point, bit and struct op, compiled and run, against a model in Python integers."""

import json
from fractions import Fraction
from typing import NamedTuple

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import arg_flags, hclopt

widths = st.integers(1, 70) | st.sampled_from([1, 2, 32, 53, 54, 63, 64, 65, 127, 128, 129, 300, 2047])
dialects = st.sampled_from(["hcl", "allo"])


class Number(NamedTuple):
    width: int
    signed: bool = False
    fraction: int = 0

    def wrap(self, raw):
        low = -(2 ** (self.width - 1)) if self.signed else 0
        return (raw - low) % 2**self.width + low

    def raws(self):
        top = 2 ** (self.width - 1)
        extremes = st.sampled_from([0, 1, -1, top, top - 1, top + 1])
        return (extremes | st.integers(-300, 300) | st.binary(min_size=256, max_size=256).map(whole)).map(self.wrap)

    def real(self, raw):
        return Fraction(self.wrap(raw), 2**self.fraction)

    def fixed(self, dialect):
        return f"!{dialect}.{'Fixed' if self.signed else 'UFixed'}<{self.width}, {self.fraction}>"

    @property
    def letter(self):
        return "s" if self.signed and self.width > 1 else "u"


def whole(data):
    return int.from_bytes(data, "little")


integers = st.builds(lambda width, signed: Number(width, signed and width > 1), widths, st.booleans())
formats = st.builds(Number, widths, st.booleans(), st.integers(0, 12) | st.integers(0, 255))


def decimal(number):
    places = Fraction(number).denominator.bit_length() - 1
    return f"{Fraction(number).numerator * 5**places}e-{places}"


def check(inputs, cases, level="-O0"):
    """`inputs` maps a name to (type, letter, value); each case is (op, result type, letter, expected value)."""
    parameters = ", ".join(f"%{name}: {type_}" for name, (type_, _, _) in inputs.items())
    body = "\n".join(f"%r{n} = {case[0]}" for n, case in enumerate(cases))
    kept = [n for n, case in enumerate(cases) if len(case) > 1]
    types = ", ".join(cases[n][1] for n in kept)
    letters = "".join(letter for _, letter, _ in inputs.values()), "".join(cases[n][2] for n in kept)
    text = f"""func.func @top({parameters}) -> ({types})
        attributes {{itypes = "{letters[0]}", otypes = "{letters[1]}"}} {{
      {body}
      return {", ".join(f"%r{n}" for n in kept)} : {types}
    }}"""
    lines = hclopt(text, "--run", level, *arg_flags(decimal(value) for _, _, value in inputs.values())).stdout.split()
    for n, line in zip(kept, lines, strict=True):
        operation, type_, _, expected = cases[n]
        if isinstance(expected, np.floating):
            assert type(expected)(line) == expected, operation
        else:
            # What f64 holds exactly is printed with the fewest digits that identify it.
            got = json.loads(line, parse_float=Fraction)
            assert got == expected or ("Fixed" in type_ and float(got) == expected), operation


def toward_zero(number):
    return int(Fraction(number))


@given(st.data(), formats, st.sampled_from(["-O0", "-O2"]))
def test_fixed_point_arithmetic(data, q, level):
    a, b, n = data.draw(q.raws()), data.draw(q.raws()), data.draw(st.integers(0, q.width + 1))
    t, unsigned = q.fixed("allo"), Number(q.width)
    raws = {"add": a + b, "sub": a - b, "mul": a * b >> q.fraction, "min": min(a, b), "max": max(a, b)}
    if b:
        raws["div"] = toward_zero(Fraction(a << q.fraction, b))
    cases = [(f'"allo.{op}_fixed"(%a, %b) : ({t}, {t}) -> {t}', t, "_", q.real(raw)) for op, raw in raws.items()]
    for op, raw in {"shl": a << unsigned.wrap(n), "shr": a >> unsigned.wrap(n)}.items():
        cases.append((f"allo.{op}_fixed(%a, %n) : ({t}, i32) -> {t}", t, "_", q.real(raw)))
    truths = {"eq": a == b, "ne": a != b}
    for letter in "su":
        truths |= {f"{letter}lt": a < b, f"{letter}le": a <= b, f"{letter}gt": a > b, f"{letter}ge": a >= b}
    cases += [(f"allo.cmp_fixed {name}, %a, %b : {t}", "i1", "_", truth) for name, truth in truths.items()]
    check({"a": (t, "_", q.real(a)), "b": (t, "_", q.real(b)), "n": ("i32", "s", n)}, cases, level)


def nearest(number, float_type):
    """Rounded once, to nearest and then to even."""
    info = np.finfo(float_type)
    exponent = number.numerator.bit_length() - number.denominator.bit_length()
    unit = Fraction(2) ** (max(exponent, info.minexp) - info.nmant)
    rounded = round(number / unit) * unit
    return float_type(
        float(rounded) if abs(rounded) <= Fraction(float(info.max)) else np.inf if number > 0 else -np.inf
    )


@given(st.data(), dialects, formats, formats, integers, st.sampled_from([np.float16, np.float32, np.float64]))
def test_fixed_point_casts(data, d, p, q, k, float_type):
    a, n = data.draw(p.raws()), data.draw(k.raws())
    source, target, whole_type, real_type = p.fixed(d), q.fixed(d), f"i{k.width}", f"f{np.finfo(float_type).bits}"
    x = nearest(p.real(a), float_type)
    cases = [
        (f"{d}.fixed_to_fixed(%a) : {source} -> {target}", target, "_", q.real((a << q.fraction) >> p.fraction)),
        (f"{d}.fixed_to_int(%a) : {source} -> {whole_type}", whole_type, k.letter, k.wrap(a >> p.fraction)),
        (f"{d}.int_to_fixed(%n) : {whole_type} -> {target}", target, "_", q.real(n << q.fraction)),
        (f"{d}.fixed_to_float(%a) : {source} -> {real_type}", real_type, "_", x),
    ]
    for format_ in (p, q) if np.isfinite(x) else ():
        if format_.wrap(raw := toward_zero(Fraction(float(x)) * 2**format_.fraction)) == raw:
            operation = f"{d}.float_to_fixed(%r3) : {real_type} -> {format_.fixed(d)}"
            cases.append((operation, format_.fixed(d), "_", format_.real(raw)))
    check({"a": (source, "_", p.real(a)), "n": (whole_type, k.letter, n)}, cases)


@given(st.data(), dialects, widths, widths, st.booleans())
def test_bits_and_slices(data, d, width, other, constant):
    x, v = data.draw(Number(width).raws()), data.draw(Number(other).raws())
    hi, lo = (data.draw(st.integers(0, width - 1) | st.sampled_from([0, width - 1])) for _ in "hl")
    t, u, mask = f"i{width}", f"i{other}", max((2 << hi) - (1 << lo), 0)
    inputs = {
        "x": (t, "u", x),
        "v": (u, "u", v),
        "b": ("i1", "u", v & 1),
        "hi": ("index", "_", hi),
        "lo": ("index", "_", lo),
    }
    high, low = ("%r0", "%r1") if constant else ("%hi", "%lo")
    cases = [
        (f"arith.constant {hi} : index",),
        (f"arith.constant {lo} : index",),
        (f"{d}.get_bit(%x : {t}, {high}) -> i1", "i1", "u", x >> hi & 1),
        (f"{d}.set_bit(%x : {t}, {low}, %b : i1) -> {t}", t, "u", x & ~(1 << lo) | (v & 1) << lo),
        (f"{d}.get_slice(%x : {t}, {high}, {low}) -> {u}", u, "u", ((x & mask) >> lo) % 2**other),
        (f"{d}.set_slice(%x : {t}, {high}, {low}, %v : {u}) -> {t}", t, "u", x & ~mask | v << lo & mask),
        (f"{d}.bit_reverse(%x : {t})", t, "u", int(f"{x:0{width}b}"[::-1], 2)),
    ]
    check(inputs, cases)


structs = st.lists(
    st.recursive(integers, lambda inner: st.lists(inner, min_size=1, max_size=3), max_leaves=4), min_size=1, max_size=3
)


@given(st.data(), dialects, structs)
def test_structs(data, d, layout):
    """Unpacks an integer, builds the struct again from its fields, and reads them back through memory."""

    def spelt(node):
        if isinstance(node, Number):
            return f"{'' if node.signed else 'u'}i{node.width}"
        return f"!{d}.struct<{', '.join(map(spelt, node))}>"

    def bits(node):
        return node.width if isinstance(node, Number) else sum(map(bits, node))

    def emit(*case):
        cases.append(case)
        return f"%r{len(cases) - 1}"

    def take_apart(node, value, raw):
        fields = []
        for index, field in enumerate(node):
            operation = f"{d}.struct_get {value}[{index}] : {spelt(node)} -> {spelt(field)}"
            if isinstance(field, Number):
                fields.append(emit(operation, spelt(field), field.letter, field.wrap(raw)))
            else:
                fields.append(take_apart(field, emit(operation), raw))
            raw >>= bits(field)
        return emit(f"{d}.struct_construct({', '.join(fields)}) : {', '.join(map(spelt, node))} -> {spelt(node)}")

    cases, width, buffer = [], bits(layout), f"memref<2x3x{spelt(layout)}>"
    n = data.draw(Number(width).raws())
    rebuilt = take_apart(layout, emit(f"{d}.int_to_struct(%n) : i{width} -> {spelt(layout)}"), n)
    cells = emit(f"memref.alloc() : {buffer}\naffine.store {rebuilt}, %r{len(cases)}[1, 2] : {buffer}")
    take_apart(layout, emit(f"affine.load {cells}[1, 2] : {buffer}"), n)
    check({"n": (f"i{width}", "u", n)}, cases)


@given(st.data(), integers)
def test_integers_print_exactly(data, k):
    n, bits, letter = data.draw(k.raws()), f"i{k.width}", k.letter
    text = f"""func.func @top(%n: {bits}) attributes {{itypes = "{letter}"}} {{
      hcl.print(%n, %n, %n, %n, %n) {{format = "%d|%-9ld|%07d|%X|%.2f%%\\0A", signedness = "{letter * 5}"}}
        : {", ".join([bits] * 5)}
      %m = memref.alloc() {{{"unsigned" if letter == "u" else ""}}} : memref<2x2x{bits}>
      linalg.fill ins(%n : {bits}) outs(%m : memref<2x2x{bits}>)
      hcl.print_memref(%m) : memref<2x2x{bits}>
      return
    }}"""
    first, header, *rows = hclopt(text, "--run", "-O0", f"--arg={n}").stdout.splitlines()
    assert first == f"{n}|{n:<9}|{n:07}|{n % 2**k.width:X}|{n}.00%"
    assert header.endswith(" rank = 2 offset = 0 sizes = [2, 2] strides = [2, 1] data = ")
    assert rows == [f"[[{n},   {n}], ", f" [{n},   {n}]]"]
