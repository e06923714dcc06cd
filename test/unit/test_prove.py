"""What `--prove` claims is held against trying every input."""

import itertools
import random

import numpy as np
import pytest
from support import error, hclopt
from test_check_each import LEFT, REALS, RIGHT, WORDS, WRAP, function, verdict

from hclopt import parse
from hclopt.checking.behaviour import Input, Version
from hclopt.checking.pair import Original, Pair
from hclopt.checking.promises import Promises
from hclopt.checking.snapshot import Snapshot
from hclopt.interpreter.faults import Undefined
from hclopt.ir.context import entered
from hclopt.runtime.options import Invocation

INTEGER_OPS = [
    *(
        f"{name} %a, {{}}"
        for name in ("addi", "subi", "muli", "andi", "ori", "xori", "maxsi", "minui", "shli", "shrsi")
    ),
    *(
        f"{name} %a, {{}}"
        for name in ("shrui", "divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi")
    ),
    *(f"{name} %a, {{}} overflow<{flag}>" for name in ("addi", "subi", "muli", "shli") for flag in ("nsw", "nuw")),
]
REAL_OPS = [
    f"{name} %a, {{}}" for name in ("addf", "subf", "mulf", "divf", "maximumf", "minimumf", "maxnumf", "minnumf")
]


def step(name, op, operand, type_):
    constant = "" if operand.startswith("%") else f"%k{name} = arith.constant {operand} : {type_}\n"
    return f"{constant}%{name} = arith.{op.format(f'%k{name}' if constant else operand)} : {type_}"


def differ_somewhere(before, after, inputs):
    module = parse(before + after.replace("@f", "@g").replace("@sink", "@other"))
    with entered(module._context, lambda _: None), np.errstate(all="ignore"):
        snapshot = Snapshot(module._unit)
        old, new = (Version(snapshot.functions[path], snapshot.machine(), ()) for path in ("@f", "@g"))
        pair = Pair(Original(old, Invocation()), new, Promises())
        for values in inputs(old.parameters[0].element):
            try:
                if pair.compare(pair.original.case(Input(values))):
                    return True
            except Undefined:
                continue
    return False


def claims_and_truths(ops, operands, type_, inputs, count):
    chosen, signature = random.Random(0), f"(%a: {type_}, %b: {type_}) -> {type_}"
    for _ in range(count):
        operand = chosen.choice(operands)
        same_op = chosen.choice(ops)
        texts = [
            function(
                signature,
                step(
                    "r",
                    chosen.choice([same_op, chosen.choice(ops)]),
                    chosen.choice([operand, operand, *operands]),
                    type_,
                ),
            )
            for _ in "ab"
        ]
        judged = verdict(*texts, proves=True)
        if judged.is_judged:
            yield (
                (judged.proof == "proved", judged.finding is not None),
                differ_somewhere(*texts, inputs),
                [judged.obstacle, *texts],
            )


def every_pair(kind):
    return itertools.product(range(kind.lowest, kind.highest + 1), repeat=2)


def every_first(kind):
    return ((kind.from_bits(bits), 0.0) for bits in range(-128, 128))


@pytest.mark.parametrize(
    ("ops", "operands", "type_", "inputs"),
    [
        (INTEGER_OPS, ["%b", "%a", "0", "1", "-1", "2"], "i4", every_pair),
        (REAL_OPS, ["%a", "0.0", "-0.0", "1.0", "2.0"], "f8E3M4", every_first),
    ],
)
def test_a_rewrite_is_proved_just_where_no_input_tells_the_two_apart(ops, operands, type_, inputs):
    outcomes = list(claims_and_truths(ops, operands, type_, inputs, 120))
    assert [(claim, texts) for claim, differs, texts in outcomes if claim != (not differs, differs)] == []
    assert {differs for _, differs, _ in outcomes} == {False, True}


def test_it_finds_the_one_input_that_no_test_would():
    needle = """%k = arith.constant 1103515245 : i32
    %mixed = arith.muli %a, %k : i32
    %wanted = arith.constant 12345 : i32
    %c = arith.cmpi eq, %mixed, %wanted : i32
    %r = arith.select %c, %k, %wanted : i32"""
    texts = function(WORDS, needle), function(WORDS, "%r = arith.constant 12345 : i32")
    assert verdict(*texts).finding is None
    assert verdict(*texts, proves=True).finding.case.given.values[0] * 1103515245 % 2**32 == 12345


LOOP = """func.func @f(%m: memref<8xi32>, %n: index) {{
  affine.for %i = 0 to {} {{
    %x = affine.load %m[%i] : memref<8xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %m[%i] : memref<8xi32>
  }}
  return
}}"""


def test_each_function_gets_its_claim():
    assert "@f: proved\n" in hclopt(LOOP.format(8), "-affine-loop-unroll", "--prove").stderr
    assert "@f: proved up to 4 iterations\n" in hclopt(LOOP.format("%n"), "-lower-affine", "--prove").stderr
    assert "@f: tested only" in hclopt(LOOP.format(8).replace("<8x", "<?x"), "-lower-affine", "--prove").stderr
    assert "@slot: refuted" in error("", WRAP, "-canonicalize", "--prove")


def test_what_fast_math_allows_is_not_refuted():
    judged = verdict(function(REALS, LEFT.format("fastmath<reassoc>")), function(REALS, RIGHT), proves=True)
    assert (judged.finding, judged.proof) == (None, "") and judged.inputs
