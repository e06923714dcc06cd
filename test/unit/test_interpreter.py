"""The interpreter's numbers against other libraries', and what it says of undefined programs.

test_whole_programs.py compares its ops with compiled code.
"""

import itertools
import json
import math
from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from support import PROJECT, arg_flags, error, hclopt, run

from hclopt.interpreter.kinds import FORMATS, Integer, Real
from hclopt.interpreter.wide_reals import Wide, WideReal


def interpret(text, *values, flags=()):
    return run(text, *values, flags=["--interpret", *flags])


def failure(text, *values, flags=()):
    return error(text, "--run", "--interpret", *flags, *arg_flags(values))


@pytest.fixture(autouse=True)
def quiet_numpy():
    with np.errstate(all="ignore"):
        yield


@pytest.mark.parametrize("name", [name for name, format in FORMATS.items() if format.width <= 16])
def test_every_pattern_of_bits_comes_back(name):
    kind = Real(name)
    bits = Integer(kind.width).wrap(np.arange(1 << kind.width))
    values = kind.from_bits(bits)
    is_kept = kind.to_bits(values) == bits
    assert is_kept.all() if kind.format.is_ieee else is_kept[~np.isnan(values)].all()
    assert np.array_equal(kind.round(values), values, equal_nan=True)
    assert values[np.isfinite(values)].max() == kind.format.largest


@pytest.mark.parametrize("name", ["bf16", "f8E5M2", "f8E4M3FN", "f6E2M3FN", "f4E2M1FN"])
def test_narrow_reals_round_as_ml_dtypes_does(name):
    kind = Real(name)
    singles = np.random.default_rng(0).uniform(-1, 1, 4000).astype("f4") * np.float32(2) ** np.resize(
        range(-20, 20), 4000
    )
    singles = singles.astype("f4")
    expected = singles.astype(getattr(ml_dtypes, kind.format.storage)).astype("f8")
    assert np.array_equal(kind.round(singles.astype("f8")), expected, equal_nan=True)


def test_nothing_is_rounded_twice():
    just_above_a_tie = 1 + 2.0**-8 + 2.0**-40
    assert Real("bf16").round(just_above_a_tie) == 1 + 2.0**-7
    assert Real("f32").from_integer(2**60 + 2**36 + 1) == 2.0**60 + 2.0**37
    assert Real("f32").fused(1 + 2.0**-12, 1 + 2.0**-12, 2.0**-80) == 1 + 2.0**-11 + 2.0**-23
    assert Real("f64").fused(0.1, 10.0, -1.0) == float(Fraction(0.1) * 10 - 1)


@pytest.mark.parametrize(
    ("rounding", "expected"),
    [
        ("even", [1, -1, math.inf]),
        ("away", [1.25, -1.25, math.inf]),
        ("down", [1, -1.25, 57344]),
        ("up", [1.25, -1, math.inf]),
        ("zero", [1, -1, 57344]),
    ],
)
def test_rounding_modes(rounding, expected):
    assert Real("f8E5M2").round_by(np.array([1.125, -1.125, 1e6]), rounding).tolist() == expected


@pytest.mark.skipif(np.finfo(np.longdouble).nmant != 63, reason="needs the x87's type")
def test_f80_computes_as_the_x87_does():
    kind, reals = WideReal("f80"), [0.1, -3.0, 1e300, 7e-310, 0.0, -0.0, math.inf]
    for a, b in itertools.product(reals, reals):
        x, y = kind.round(a), kind.round(b)
        got = kind.round(kind.round(kind.round(x * y) - x) + y)
        expected = np.longdouble(a) * np.longdouble(b) - np.longdouble(a) + np.longdouble(b)
        if expected == expected:
            assert kind.to_bits(got) == int.from_bytes(expected.tobytes()[:10], "little", signed=True)
            assert kind.from_bits(kind.to_bits(got)) == got


def test_f128_keeps_what_a_double_loses():
    text = """func.func @main(%x: f128) -> (f64, i128) {
      %one = arith.constant 1.0 : f128
      %sum = arith.addf %one, %x : f128
      %rest = arith.subf %sum, %one : f128
      %double = arith.truncf %rest : f128 to f64
      %bits = arith.bitcast %sum : f128 to i128
      return %double, %bits : f64, i128
    }"""
    assert interpret(text, 2.0**-100) == [2.0**-100, 0x3FFF << 112 | 1 << 12]
    assert WideReal("f128").round(Wide(1 + Fraction(1, 2**120))) == 1


def test_types_that_compiled_code_cannot_be_given():
    text = """func.func @main(%x: tensor<2xf8E4M3FN>, %n: i200) -> (tensor<2xf8E4M3FN>, i200, index) {
      %square = arith.mulf %x, %x : tensor<2xf8E4M3FN>
      %power = arith.muli %n, %n : i200
      %lanes = vector.step : vector<[4]xindex>
      %sum = vector.reduction <add>, %lanes : vector<[4]xindex> into index
      return %square, %power, %sum : tensor<2xf8E4M3FN>, i200, index
    }"""
    assert interpret(text, [1.125, -3], 2**90 + 1) == [[1.25, 9], (2**90 + 1) ** 2, sum(range(8))]


@pytest.mark.parametrize("example", ["matmul", "fixed", "layer", "transpose"])
def test_it_agrees_with_compiled_code_on_the_examples(example, tmp_path):
    file, results = PROJECT / "examples" / f"{example}.mlir", tmp_path / "results.npz"
    count = hclopt("", file, "--mlir-print-op-generic").stdout.partition("^bb0(")[2].partition("):")[0].count("%")
    arguments = ["--arg=random"] * count * (example != "matmul")
    hclopt("", file, "--run", *arguments, "--results", results)
    hclopt("", file, "--run", "--interpret", *arguments, "--expect", results, "--rtol=1e-4", "--atol=1e-5")


def test_it_prints_as_compiled_code_does():
    text = """func.func private @printMemrefF32(memref<*xf32>)
    func.func @main(%m: memref<2x2xf32>) {
      %v = arith.constant dense<[[1, -2], [3, 4]]> : vector<2x2xi8>
      %third = arith.constant 0.333333333 : f32
      vector.print %v : vector<2x2xi8>
      vector.print %third : f32 punctuation <comma>
      vector.print str "done\\n"
      %any = memref.cast %m : memref<2x2xf32> to memref<*xf32>
      call @printMemrefF32(%any) : (memref<*xf32>) -> ()
      return
    }"""
    compiled, interpreted = (
        hclopt(text, "--run", "--arg=[[1.5, 2], [1e9, -0.0]]", *flags).stdout for flags in ([], ["--interpret"])
    )
    assert [word for word in interpreted.split(" ") if "0x" not in word] == [
        word for word in compiled.split(" ") if "0x" not in word
    ]


def test_a_word_may_be_filled_field_by_field():
    text = """func.func @main(%top: index) -> i8 {
      %c0 = arith.constant 0 : index
      %c3 = arith.constant 3 : index
      %c4 = arith.constant 4 : index
      %five = arith.constant 5 : i4
      %cell = memref.alloc() : memref<i8>
      %fresh = memref.load %cell[] : memref<i8>
      %low = hcl.set_slice(%fresh : i8, %c3, %c0, %five : i4) -> i8
      %both = hcl.set_slice(%low : i8, %top, %c4, %five : i4) -> i8
      return %both : i8
    }"""
    assert interpret(text, 7) == [0x55]
    assert "result0 is not defined" in failure(text, 6)


UNDEFINED = {
    "'arith.divsi' divides by zero": "%r = arith.divsi %x, %zero : i32",
    "'memref.load' is out of range: index [5] in the shape [4]": "%r = memref.load %m[%n] : memref<4xi32>",
    "'memref.dealloc' has freed it": "memref.dealloc %m : memref<4xi32>  %r = affine.load %m[0] : memref<4xi32>",
    "not on the heap": "%s = memref.alloca() : memref<i32>  memref.dealloc %s : memref<i32>",
    "has never been written": "%s = memref.alloc() : memref<i32>  %r = memref.load %s[] : memref<i32>",
    "shifted too far": "%s = arith.shli %x, %x : i32  %c = arith.trunci %s : i32 to i1  scf.if %c {}",
    "has overflowed": "%b = arith.constant 2147483647 : i32  %r = arith.addi %b, %x overflow<nsw> : i32",
    "gives the shape [5] where its type says [4]": """%a = tensor.splat %x[%n] : tensor<?xi32>
        %b = tensor.cast %a : tensor<?xi32> to tensor<4xi32>""",
    "step that is not positive": "scf.for %i = %zero to %x step %zero : i32 {}",
}


@pytest.mark.parametrize("message", UNDEFINED)
def test_undefined_behaviour_is_named(message):
    text = f"""func.func @main(%m: memref<4xi32>, %x: i32, %n: index) -> i32 {{
      %zero = arith.constant 0 : i32
      {UNDEFINED[message]}
      return {"%r" if "%r =" in UNDEFINED[message] else "%x"} : i32
    }}"""
    shown = failure(text, [1, 2, 3, 4], 40, 5)
    assert "error: undefined behaviour: " in shown and message in shown


def test_poison_that_nothing_depends_on_does_no_harm():
    text = """func.func @main(%x: vector<2xi8>) -> vector<2xi8> {
      %shifted = arith.shli %x, %x : vector<2xi8>
      %eight = arith.constant dense<8> : vector<2xi8>
      %fits = arith.cmpi ult, %x, %eight : vector<2xi8>
      %r = arith.select %fits, %shifted, %x : vector<2xi1>, vector<2xi8>
      return %r : vector<2xi8>
    }"""
    assert interpret(text, [3, 100]) == [[24, 100]]


def test_a_failure_has_the_calls_and_the_loops():
    flags = ["--run", "--interpret", "--arg=random", "--diagnostics=json"]
    message = json.loads(error("", PROJECT / "examples/past_the_end.mlir", *flags))
    notes = [(each["line"], each["message"]) for each in message["notes"]]
    assert (message["line"], notes) == (
        3,
        [(9, "in @at, called from here"), (8, "in the iteration for 4 of this loop")],
    )


def test_limits_and_what_it_lacks():
    assert "too many steps" in failure(
        "func.func @main() { cf.br ^spin\n^spin: cf.br ^spin }", flags=["--max-steps=999"]
    )
    assert "nest deeper" in failure("func.func @main() { call @main() : () -> ()\nreturn }")
    lowered = "func.func @main() -> i8 { %x = llvm.mlir.constant(1 : i8) : i8\nreturn %x : i8 }"
    assert "'llvm.mlir.constant' is not an op that the interpreter knows" in failure(lowered)
    assert "needs --run" in error(lowered, "--interpret", status=2)
    assert "for compiled code" in error(lowered, "--run", "--interpret", "-O3", status=2)
