import itertools
import os
import re
import shlex

import numpy as np
import pytest
from support import COMMAND, PROJECT, error, hclopt

from hclopt import parse
from hclopt.checking.judge import Judge, Settings
from hclopt.checking.promises import Promises
from hclopt.checking.snapshot import Snapshot
from hclopt.ir.context import entered
from hclopt.native.bindings import ir
from hclopt.reader.unit import Unit
from hclopt.runtime.options import CodeOptions, Invocation
from hclopt.support.printer import Printer
from hclopt.support.supervisor import Supervisor

BAD = [*COMMAND, f"--load={PROJECT / 'test/unit/bad_passes.py'}"]
WRAP = PROJECT / "examples/wrap.mlir"
SQUARE = (PROJECT / "examples/nested.mlir").read_text()
BLAME = "changes what the program does"


def verdict(before, after, proves=False):
    """On @f, as if a pass had made the second text of the first."""
    module = parse(before, allow_unregistered_dialects=True)
    with entered(module._context, lambda _: None), np.errstate(all="ignore"):
        changed = Unit(module._unit.source, ir.Module.parse(after), module._unit.resources)
        settings = Settings(Invocation(), CodeOptions(), Supervisor(Printer()), proves)
        return Judge("@f", Snapshot(module._unit), settings).verdict(Snapshot(changed), Promises())


def function(signature, body):
    result = signature.partition("->")[2].strip()
    ending = f"return %r : {result}" if result else "return"
    return f"func.func private @sink(index)\nfunc.func @f{signature} {{\n{body}\n{ending} }}"


REALS, WORDS = "(%a: f32, %b: f32, %c: f32) -> f32", "(%a: i32, %b: i32) -> i32"
LEFT = "%s = arith.addf %a, %b {0} : f32\n%r = arith.addf %s, %c {0} : f32"
RIGHT = "%s = arith.addf %b, %c : f32\n%r = arith.addf %a, %s : f32"
PLUS_ZERO, SAME = "%z = arith.constant 0.0 : f32\n%r = arith.addf %a, %z {} : f32", "%r = arith.bitcast %a : f32 to f32"
SINK = "%i = arith.constant {} : index\nfunc.call @sink(%i) : (index) -> ()\n%j = arith.constant {} : index\nfunc.call @sink(%j) : (index) -> ()"  # noqa: E501
FRESH = "%m = memref.alloc() : memref<i32>\n%r = memref.load %m[] : memref<i32>"
NEXT = "%k = arith.constant 1 : i32\n%s = arith.addi %a, %k {} : i32\n%c = arith.cmpi sgt, %s, %a : i32\n%r = arith.extui %c : i1 to i32"  # noqa: E501
ONE = "%r = arith.constant 1 : i32"
RARE = "%k = arith.constant 77777 : i32\n%c = arith.cmpi {}, %a, %k : i32\n%r = arith.extui %c : i1 to i32"
GUARDED = """%z = arith.constant 0 : i32
%c = arith.cmpi ne, %b, %z : i32
%r = scf.if %c -> i32 { %q = arith.divui %a, %b : i32
scf.yield %q : i32 } else { scf.yield %z : i32 }"""
HOISTED = "%z = arith.constant 0 : i32\n%c = arith.cmpi ne, %b, %z : i32\n%q = arith.divui %a, %b : i32\n%r = arith.select %c, %q, %z : i32"  # noqa: E501


@pytest.mark.parametrize(
    ("signature", "before", "after", "difference"),
    [
        (REALS, LEFT.format(""), RIGHT, "result0 is"),
        (REALS, PLUS_ZERO.format(""), SAME, "result0 is -0.0 instead of 0.0"),
        (WORDS, NEXT.format(""), ONE, "result0 is 1 instead of 0"),
        (WORDS, ONE, FRESH, "instead of 1"),
        (WORDS, RARE.format("sgt"), RARE.format("sge"), "result0 is 1 instead of 0"),
        (WORDS, GUARDED, HOISTED, "now 'arith.divui' divides by zero"),
        (WORDS, "%r = arith.addi %a, %b : i32", "%r = arith.addi %a, %b overflow<nuw> : i32", "is poison"),
        (REALS, "%r = math.exp %a : f32", "%r = math.expm1 %a : f32", "result0 is"),
        ("()", SINK.format(1, 2), SINK.format(2, 1), "it calls @sink(2) where it calls @sink(1) before"),
        ("(%i: index)", '"my.use"(%i) : (index) -> ()', "", "it no longer calls 'my.use'(0)"),
        ("(%m: memref<?xi8>)", "", "memref.dealloc %m : memref<?xi8>", "arg0 is not there any more"),
    ],
)
def test_a_wrong_rewrite_is_found(signature, before, after, difference):
    assert difference in verdict(function(signature, before), function(signature, after)).finding.difference


@pytest.mark.parametrize(
    ("signature", "before", "after"),
    [
        (REALS, LEFT.format("fastmath<reassoc>"), RIGHT),
        (REALS, PLUS_ZERO.format("fastmath<nsz>"), SAME),
        (WORDS, NEXT.format("overflow<nsw>"), ONE),
        (WORDS, FRESH, ONE),
        (WORDS, HOISTED, GUARDED),
        (REALS, "%r = arith.maxnumf %a, %b : f32", "%r = arith.maxnumf %b, %a : f32"),
        (
            REALS,
            "%r = math.tan %a : f32",
            "%s = math.sin %a : f32\n%t = math.cos %a : f32\n%r = arith.divf %s, %t : f32",
        ),
    ],
)
def test_what_the_original_leaves_open_may_change(signature, before, after):
    judged = verdict(function(signature, before), function(signature, after))
    assert judged.finding is None and judged.inputs > 20


THERE_AND_BACK = "%t = math.atan %a : f32\n%v = math.tan %t : f32\n"
# As from a library whose results are one place off.
BY_ANOTHER_LIBRARY = """%first = arith.constant {} : f32
%second = arith.constant {} : f32
%s = math.atan %a : f32
%t = arith.mulf %s, %first : f32
%u = math.tan %t : f32
%v = arith.mulf %u, %second : f32
"""
CHOICE = "%p = arith.cmpf {}, {} : f32\n%r = arith.select %p, %b, %c : f32"
GAP = "%d = arith.subf %v, %a : f32\n"


@pytest.mark.parametrize(
    "use",
    [
        CHOICE.format("oeq", "%v, %a"),
        GAP + "%z = arith.constant 0.0 : f32\n" + CHOICE.format("une", "%d, %z"),
        GAP + "%r = arith.divf %a, %d : f32",
        GAP + "%e = math.absf %d : f32\n%r = math.log %e : f32",
        "%r = arith.remf %v, %a : f32",
    ],
    ids=["equal", "no gap", "divisor", "pole", "remainder"],
)
def test_inexact_reals_may_meet(use):
    for errors in [(0.99999988, 1.00000012), (1.00000012, 1.0)]:
        after = BY_ANOTHER_LIBRARY.format(*errors) + use
        judged = verdict(function(REALS, THERE_AND_BACK + use), function(REALS, after))
        assert judged.finding is None and judged.inputs > 20


def test_exact_reals_may_not_meet_although_inexact_ones_are_about():
    near = THERE_AND_BACK + "%k = arith.constant 1.00000012 : f32\n%n = arith.mulf %a, %k : f32\n"
    before, after = (function(REALS, near + CHOICE.format("oeq", operands)) for operands in ("%n, %a", "%a, %a"))
    assert verdict(before, after).finding


def test_inexact_reals_that_are_far_apart_may_not_meet():
    further = THERE_AND_BACK + "%k = arith.constant 1.001 : f32\n%n = arith.mulf %v, %k : f32\n"
    before, after = (function(REALS, further + CHOICE.format("oeq", operands)) for operands in ("%n, %a", "%a, %a"))
    assert verdict(before, after).finding


@pytest.mark.parametrize("op", ["add", "sub", "mul", "div", "pow", "atan2"])
def test_complex_numbers_whose_size_is_no_double(op):
    text = f"""func.func @f(%x: f64) -> complex<f64> {{
      %largest = complex.constant [1.7e308, 1.7e308] : complex<f64>
      %one = arith.constant 1.0 : f64
      %z = complex.create %one, %x : complex<f64>
      %r = complex.{op} %largest, %z fastmath<reassoc> : complex<f64>
      return %r : complex<f64>
    }}"""
    assert verdict(text, text).inputs > 20
    exact = text.replace("fastmath<reassoc>", "")
    assert bool(verdict(exact, exact.replace("1.7e308", "1.0")).finding) == (op in ("add", "sub"))


def test_every_pair_of_special_reals_is_tried():
    specials = ["0x00000000", "0x80000000", "0x7F800000", "0xFF800000", "0xBF800000"]
    for first, second in itertools.product(specials, specials):
        is_that_pair = f"""%k = arith.constant {first} : i32
        %l = arith.constant {second} : i32
        %x = arith.bitcast %a : f32 to i32
        %y = arith.bitcast %c : f32 to i32
        %p = arith.cmpi eq, %x, %k : i32
        %q = arith.cmpi eq, %y, %l : i32
        %r = arith.andi %p, %q : i1"""
        signature = "(%a: f32, %b: f32, %c: f32) -> i1"
        assert verdict(function(signature, "%r = arith.constant false"), function(signature, is_that_pair)).finding


SKEWED = """func.func @f(%a: memref<?x?xi32>, %n: index) {
  affine.for %i = 1 to %n { affine.for %j = 1 to %n {
    %x = affine.load %a[%i - 1, %j] : memref<?x?xi32>
    affine.store %x, %a[%i, %j - 1] : memref<?x?xi32>
  } }
  return
}"""
THROUGH_A_VIEW = """func.func @f(%a: memref<5xi32>) {
  %later = memref.subview %a[1][4][1] : memref<5xi32> to memref<4xi32, strided<[1], offset: 1>>
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<5xi32>
    affine.store %x, %later[%i] : memref<4xi32, strided<[1], offset: 1>>
  }
  return
}"""
SWITCH = """%r = scf.index_switch %n -> i32 case 77 { scf.yield %a : i32 } default { scf.yield %b : i32 }"""


@pytest.mark.parametrize(
    ("text", "flag", "shown"),
    [
        (SKEWED, "-affine-loop-tile=tile-size=32", ", 31] is "),
        (THROUGH_A_VIEW, "-affine-parallelize", "if its parallel loops run backwards"),
        (function("(%n: index, %a: i32, %b: i32) -> i32", SWITCH), "-convert-scf-to-cf", f"@f({2**32 + 77}, "),
        (function("(%x: f32) -> f32", "%r = math.round %x : f32"), "-math-expand-ops", "@f(0.49999997)"),
        (function("(%x: f32) -> f32", "%r = math.cosh %x : f32"), "-math-expand-ops", "is Infinity instead of"),
        (
            function("(%n: i64) -> f32", "%r = arith.uitofp %n : i64 to f32"),
            "-arith-emulate-wide-int=widest-int-supported=32",
            "result0 is",
        ),
    ],
    ids=["beyond a tile", "race", "upper bits", "below a half", "overflow on the way", "rounded twice"],
)
def test_upstream_faults_that_few_inputs_show(text, flag, shown):
    said = error(text, flag, "--check-each")
    assert BLAME in said and shown in said


def test_a_race_is_not_proved_away_and_a_sum_in_parallel_is_none():
    assert BLAME in error(THROUGH_A_VIEW, "-affine-parallelize", "--prove")
    total = """%zero = arith.constant 0.0 : f32
    %r = affine.for %i = 0 to 9 iter_args(%s = %zero) -> f32 {
      %x = affine.load %a[%i] : memref<9xf32>
      %t = arith.addf %s, %x : f32
      affine.yield %t : f32
    }"""
    flags = ["-affine-parallelize=parallel-reductions", "--check-each", "--werror"]
    assert "affine.parallel" in hclopt(function("(%a: memref<9xf32>) -> f32", total), *flags).stdout


def test_extents_that_have_to_agree_are_found():
    text = """func.func @f(%a: tensor<?x7xf32>, %b: tensor<?x?xf32>, %c: tensor<11x?xf32>) -> tensor<11x?xf32> {
      %r = linalg.matmul ins(%a, %b : tensor<?x7xf32>, tensor<?x?xf32>) outs(%c : tensor<11x?xf32>) -> tensor<11x?xf32>
      return %r : tensor<11x?xf32>
    }"""
    assert "compared 1 function on" in hclopt(text, "-linalg-generalize-named-ops", "--check-each", "--werror").stderr


def test_the_blame_has_the_smallest_input_and_a_command_that_replays_it():
    shown = error("", WRAP, "-cse", "-canonicalize", "--check-each")
    assert f"error: canonicalize {BLAME}: result0 is -1 instead of 255" in shown and "for @slot(-1)" in shown
    _, *words = shlex.split(re.search("to replay it: (.*); with", shown)[1])
    assert "--arg=-1" in words and error("", *words).splitlines()[0] == shown.splitlines()[0]
    assert error("", WRAP, "-cse", "-canonicalize", "--check-each") == shown


def test_a_given_input_is_one_of_many():
    flags = ["--pass-pipeline=dynamic(affine-scalrep,wrong,cse)", "--check-each"]
    assert f"wrong {BLAME}" in hclopt(SQUARE, *flags, "--arg=2", status=1, command=BAD).stderr
    # The pass turns the product into a sum, but hardly any input uses it.
    rarely = """%p = arith.muli %a, %b : i32
    %seven = arith.constant 7 : i32
    %key = arith.constant 1006791 : i32
    %high = arith.shrui %a, %seven : i32
    %mixed = arith.xori %a, %high : i32
    %c = arith.cmpi eq, %mixed, %key : i32
    %r = arith.select %c, %p, %a : i32"""
    hclopt(function(WORDS, rarely), "-wrong", "--check-each", command=BAD)
    given = ["--arg=1000003", "--arg=5"]
    assert BLAME in hclopt(function(WORDS, rarely), "-wrong", "--check-each", *given, status=1, command=BAD).stderr


def test_a_private_function_is_judged_through_its_callers():
    text = """func.func private @double(%x: i32) -> i32 { %r = arith.addi %x, %x : i32 return %r : i32 }
    func.func @main() -> i32 {
      %three = arith.constant 3 : i32
      %r = call @double(%three) : (i32) -> i32
      return %r : i32
    }"""
    assert "compared 1 function, and through those 1 more" in hclopt(text, "-sccp", "--check-each", "--werror").stderr


def test_a_difference_between_arguments_that_are_one_buffer_is_a_warning():
    text = """func.func @f(%a: memref<2xi8>, %b: memref<2xi8>) -> i8 {{
      %one = arith.constant 1 : i8
      {}
      return %x : i8
    }}"""
    steps = ["%x = affine.load %a[0] : memref<2xi8>", "affine.store %one, %b[0] : memref<2xi8>"]
    assert verdict(text.format("\n".join(steps)), text.format("\n".join(steps[::-1]))).finding.case.given.shared == (
        0,
        1,
    )
    staged = """func.func @shift(%from: memref<4xi8>, %to: memref<4xi8>) {
      %spare = memref.alloc() : memref<3xi8>
      affine.for %i = 0 to 3 { %x = affine.load %from[%i] : memref<4xi8> affine.store %x, %spare[%i] : memref<3xi8> }
      affine.for %i = 0 to 3 { %x = affine.load %spare[%i] : memref<3xi8> affine.store %x, %to[%i + 1] : memref<4xi8> }
      return
    }"""
    shown = hclopt(staged, "-affine-loop-fusion", "--check-each").stderr
    assert f"warning: affine-loop-fusion {BLAME} when arguments 0 and 1 are one buffer" in shown


def test_a_whole_lowering_is_followed_and_comes_out_the_same():
    flags = [PROJECT / "examples/matmul.mlir", "--pipeline=optimize,lower-llvm"]
    done = hclopt("", *flags, "--check-each", "--werror")
    assert done.stdout == hclopt("", *flags).stdout and "of them compiled" in done.stderr


LARGE = """func.func @f(%m: memref<3000x3000xi32>) {
  affine.for %i = 0 to 3000 { affine.for %j = 0 to 3000 {
    %x = affine.load %m[%i, %j] : memref<3000x3000xi32>
    %y = arith.muli %x, %x : i32
    affine.store %y, %m[%i, %j] : memref<3000x3000xi32>
  } }
  return
}"""


def test_what_is_too_large_for_the_interpreter_is_compiled():
    assert "1 of them compiled" in hclopt(LARGE, "-lower-affine", "--check-each", "--werror").stderr
    assert f"wrong {BLAME}: arg0[" in hclopt(LARGE, "-wrong", "--check-each", status=1, command=BAD).stderr


def test_what_cannot_be_judged_is_said():
    never = (
        "func.func @never(%x: i8) -> i8 { %z = arith.subi %x, %x : i8\n%r = arith.divui %x, %z : i8\nreturn %r : i8 }\n"
    )
    shown = error(never, "-canonicalize", "--check-each")
    assert (
        "warning: --check-each cannot judge @never after canonicalize: no input was found on which it is defined"
        in shown
    )
    assert "error: --check-each has compared nothing" in shown
    sound = "func.func @sound(%x: i8) -> i8 { %z = arith.subi %x, %x : i8\nreturn %z : i8 }"
    shown = hclopt(never + sound, "-canonicalize", "--check-each").stderr
    assert "cannot judge @never" in shown and "compared 1 function on" in shown
    assert "nothing to compare" in hclopt(sound, "-cse", "--check-each").stderr


def test_a_script_may_promise_that_extents_fit_its_vectors():
    text = """func.func @f(%x: f32, %t: tensor<?xf32>) -> tensor<?xf32> {
      %r = linalg.fill ins(%x : f32) outs(%t : tensor<?xf32>) -> tensor<?xf32>
      return %r : tensor<?xf32>
    }
    module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
        %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
        transform.structured.vectorize %fill vector_sizes [2] : !transform.any_op
        transform.yield
      }
    }"""
    assert "compared 1 function on" in hclopt(text, "-transform-interpreter", "--check-each", "--werror").stderr


@pytest.mark.parametrize("prefix", [[], ["--with-server", *COMMAND]])
def test_the_environment_turns_it_on_for_blames_alone(prefix):
    sound = "func.func @f(%x: i8) -> i8 { %z = arith.subi %x, %x : i8\n%r = arith.divui %x, %z : i8\nreturn %r : i8 }"
    flags, checking = [*prefix, "-canonicalize", "-split-input-file"], {**os.environ, "HCLOPT_CHECK_EACH": "1"}
    done = hclopt(sound, *flags, "-verify-diagnostics", env=checking)
    assert (done.stdout, done.stderr) == (hclopt(sound, *flags).stdout, "")
    both = f"{sound}\n// -----\n{WRAP.read_text()}"
    assert f"<stdin>:6:1: error: canonicalize {BLAME}" in hclopt(both, *flags, status=1, env=checking).stderr
    hclopt(both, *flags, "--check-each=false", env=checking)


def test_a_late_pass_is_blamed_although_the_inputs_of_an_early_one_serve_again():
    text = """func.func @f(%a: i32, %b: i32) -> i32 {
      %x = arith.muli %a, %b : i32
      %y = arith.muli %a, %b : i32
      %unused = arith.xori %a, %b : i32
      %r = arith.subi %x, %a : i32
      %s = arith.andi %r, %y : i32
      return %s : i32
    }"""
    said = hclopt(text, "-cse", "-wrong", "--check-each", command=BAD, status=1).stderr
    assert f"error: wrong {BLAME}" in said and f"cse {BLAME}" not in said
    flags = ["-cse", "-convert-to-llvm", "-miscompiling", "--check-each"]
    assert f"error: miscompiling {BLAME}" in hclopt(text, *flags, command=BAD, status=1).stderr


def test_a_lowering_may_use_the_freedom_that_an_earlier_pass_has_given():
    text = function(REALS, "%p = arith.mulf %a, %b : f32\n%r = arith.addf %p, %c : f32")
    flags = ["-contracting", "-convert-to-llvm", "--check-each", "--werror"]
    assert "of them compiled" in hclopt(text, *flags, command=BAD).stderr


@pytest.mark.parametrize("type_", ["f128", "vector<2xf80>"])
def test_reals_wider_than_a_double_are_shrunk(type_):
    signature = f"(%a: {type_}, %b: {type_}) -> {type_}"
    before, after = (function(signature, f"%r = arith.{op} %a, %b : {type_}") for op in ("maximumf", "minimumf"))
    given = verdict(before, after).finding.case.given.values
    assert {float(x) for each in given for x in np.ravel(getattr(each, "values", each))} <= {0.0, 1.0, -1.0}


@pytest.mark.parametrize(
    ("op", "first", "second"),
    [("pow", "[1.001, -0.001]", "[0.25, 30000.0]"), ("atan2", "[0.25, 0.0]", "[-0.0001, -88.52284]")],
)
def test_a_lowering_is_not_blamed_where_a_complex_function_magnifies_a_rounding(op, first, second):
    text = function("(%a: complex<f32>, %b: complex<f32>) -> complex<f32>", f"%r = complex.{op} %a, %b : complex<f32>")
    flags = ["-convert-complex-to-standard", "--check-each", "--entry=f", f"--arg={first}", f"--arg={second}"]
    assert "compared 1 function" in hclopt(text, *flags).stderr


def test_a_complex_value_may_be_rounded_onto_the_pole_of_log1p():
    body = """%z = complex.constant [-44.0 : f32, 6.0 : f32] : complex<f32>
    %exact = complex.expm1 %z : complex<f32>
    %rounded = complex.constant [-1.0 : f32, 0.0 : f32] : complex<f32>
    %l = complex.log1p {} : complex<f32>
    %r = complex.re %l : complex<f32>"""
    judged = verdict(*(function("() -> f32", body.format(operand)) for operand in ("%exact", "%rounded")))
    assert judged.finding is None and judged.inputs
