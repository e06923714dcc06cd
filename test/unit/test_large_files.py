"""The short cuts that a large file takes change nothing that one can see."""

import os

import pytest
from support import PROJECT, error, hclopt

from hclopt.driver.large import conversion
from hclopt.engine.options import Instruments
from hclopt.ir import printing
from hclopt.ir.context import open_context
from hclopt.native.bindings import ir
from hclopt.support.files import LARGE_BYTES

BAD = f"--load={PROJECT / 'test/unit/bad_passes.py'}"
PADDING = f"// {'.' * LARGE_BYTES}\n"
FUNCTIONS = "".join(
    f"func.func @f{n}(%x: i32) -> i32 {{ %y = arith.muli %x, %x : i32\nreturn %y : i32 }}\n" for n in range(99)
)
# It leaves several blocks in the affine loop, which may have only one.
SPOILER = "convert-scf-to-cf"
SPOILT = """func.func @f(%c: i1) {
  affine.for %i = 0 to 4 { scf.if %c { func.call @f(%c) : (i1) -> () } }
  return
}
"""


@pytest.mark.parametrize(
    ("text", "is_split"),
    [
        (FUNCTIONS, True),
        (f'module @named attributes {{a.b = "{{...}}"}} {{ module {{}} {FUNCTIONS} }}', True),
        (f"module attributes {{a.b = affine_map<(i) -> (i)>}} {{ {FUNCTIONS} }}", False),
        (FUNCTIONS + "func.func private @m() attributes {a = affine_map<(i) -> (i)>}", False),
        (FUNCTIONS + "func.func private @m() attributes {a = distinct[0]<>}", False),
        (FUNCTIONS + "%top = arith.constant 1 : i32", False),
        (
            FUNCTIONS + "memref.global @g : memref<1xi8> = dense_resource<r>\n"
            '{-# dialect_resources: {builtin: {r: "0x0100000007"}} #-}',
            False,
        ),
    ],
    ids=["plain", "attributes", "alias in the header", "alias", "distinct", "value", "resource"],
)
def test_printing_in_parts_gives_the_same_bytes(text, is_split, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(3), raising=False)
    with open_context(print):
        module = ir.Module.parse(text)
        in_parts = conversion.text_after([], module.operation, Instruments())
        assert in_parts == (printing.text(module.operation) if is_split else None)


def test_the_same_output_as_a_small_file():
    assert (
        hclopt(FUNCTIONS + PADDING, "--pipeline=lower-llvm").stdout == hclopt(FUNCTIONS, "--pipeline=lower-llvm").stdout
    )


@pytest.mark.parametrize("later", ["cse", "lower-affine,convert-scf-to-cf", "affine-loop-unroll", "lower-llvm"])
def test_the_upstream_pass_that_left_invalid_ir_is_named(later):
    passes = f"--pipeline=cse,{SPOILER},{later}"
    said = error(SPOILT + PADDING, passes)
    assert said == error(SPOILT, passes) and f"while running {SPOILER}" in said


def test_what_a_function_pass_says_is_said_once_and_in_order():
    body = "affine.for %i = 0 to 8 { %x = affine.load %m[%i] : memref<8xf32> affine.store %x, %m[0] : memref<8xf32> }"
    loops = "".join(f"func.func @f{n}(%m: memref<8xf32>) {{ {body} return }}\n" for n in range(9))
    flags = ["-p", "func.func(affine-data-copy-generate{fast-mem-capacity=0})"]
    large, small = (
        hclopt(loops + "module { func.func @deep() { return } }\n" + more, *flags) for more in (PADDING, "")
    )
    assert (large.stdout, large.stderr) == (small.stdout, small.stderr) and small.stderr.count("\n") > 9


def test_a_user_s_pass_is_still_verified_at_once():
    assert "while running dynamic(invalidating)" in error(FUNCTIONS + PADDING, BAD, "-cse", "-invalidating", "-cse")


def test_what_is_said_after_every_pass_is_said_as_often():
    twice = "module attributes {a.a = #dlti.dl_spec<>, a.b = #dlti.dl_spec<>} {}\n"
    large, small = (hclopt(twice + more, "-symbol-dce", "-convert-scf-to-cf").stderr for more in (PADDING, ""))
    assert large == small and small.count("at most one data layout") > 1
