"""Dumps as they are pasted. Each repair has a file of its own in test/lit/repair."""

import pytest
from support import error, hclopt, run

LATE = """#map = affine_map<() -> (1)>
"builtin.module"() ({
  "func.func"() ({
  ^bb0(%arg0: memref<2xi32>):
    %0 = "arith.addi"(%1, %1) : (i32, i32) -> i32
    %1 = "affine.load"(%arg0) {map = #map} : (memref<2xi32>) -> i32
    "func.return"(%0) : (i32) -> ()
  }) {function_type = (memref<2xi32>) -> i32, sym_name = "top"} : () -> ()
}) : () -> ()
"""
TRACEBACK = """Traceback (most recent call last):
  File "build.py", line 3, in <module>
    s = hcl.create_schedule([a], kernel)
MLIRError: Unable to verify:
error: "-":5:10: operand #0 does not dominate this use
 note: "-":5:10: see current operation: %0 = "arith.addi"(%1, %1) : (i32, i32) -> i32
"""


@pytest.mark.parametrize(
    "paste",
    [
        TRACEBACK + "// Verification failed, printing generic form\n{}",
        TRACEBACK + "{}Process finished with exit code 1\n",
        "Here is the IR, any idea?\n```mlir\n{}```\nThanks!",
        "```\n" + TRACEBACK + "```\nand then\n```\n{}\n```\n\n  \n",
    ],
)
def test_dumps_as_people_paste_them(paste):
    assert run(paste.format(LATE), [3, 4], flags=["--repair"]) == [8]
    line = paste.format(LATE).splitlines().index('    %0 = "arith.addi"(%1, %1) : (i32, i32) -> i32') + 1
    assert f"<stdin>:{line}:10: error: operand #0 does not dominate this use" in error(paste.format(LATE))


def test_a_typing_error_is_not_taken_for_a_log():
    assert "1:1: error:" in error("fnuc.func @lost() { return }\nfunc.func @kept() { return }")


def test_what_a_dump_lacks_is_named():
    assert "never defines #map" in error(LATE.partition("\n")[2], "--repair")
    assert "5:23: error: MLIR printed <<UNKNOWN SSA VALUE>>" in error(
        LATE.replace("(%1, %1)", "(<<UNKNOWN SSA VALUE>>, %1)")
    )


def test_a_failed_dump_that_reads_as_valid():
    assert "may have been captured" in hclopt("// Verification failed, printing generic form\nmodule {}").stderr


SQUARE = "%q{0} = arith.muli %s0, %s0 : !number\n"
ADD = "%s{1} = arith.addi %q{0}, %s{0} : !number\n"


@pytest.mark.parametrize(
    ("callee", "step"),
    [
        ("", ADD + SQUARE),
        ("", "affine.for %i = 0 to 2 {{\n" + SQUARE + "}}\n" + ADD),
        (
            "func.func private @f{0}(%a: i32) -> i32 {{\n%0 = arith.addi %q{0}, %a : i32\nreturn %0 : i32\n}}\n",
            SQUARE + "%s{1} = call @f{0}(%s{0}) : (i32) -> i32\n",
        ),
    ],
    ids=["late", "in a loop", "in the caller"],
)
def test_hundreds_of_faults_in_custom_syntax_are_mended(callee, step):
    callees, steps = ("".join(text.format(n, n + 1) for n in range(500)) for text in (callee, step))
    text = f"!number = i32\n{callees}func.func @main(%s0: i32) -> i32 {{\n{steps}return %s500 : i32\n}}"
    assert run(text, 3, flags=["--repair"]) == [3 + 500 * 9]


def test_an_argument_of_a_region_is_not_taken_for_a_namesake_among_many_faults():
    steps = "".join((ADD + SQUARE).format(n, n + 1) for n in range(20))
    text = f"""!number = i32
    func.func @main(%s0: i32) -> i32 {{
      {steps}
      %sum = affine.for %i = 0 to 3 iter_args(%x = %s20) -> i32 {{
        %more = arith.addi %x, %s0 : i32
        affine.yield %more : i32
      }}
      %x = arith.addi %sum, %sum : i32
      return %x : i32
    }}"""
    assert run(text, 3, flags=["--repair"]) == [2 * (3 + 20 * 9 + 3 * 3)]


def test_too_many_faults_on_one_line_are_refused_with_the_way_out():
    steps = "".join((ADD + SQUARE).format(n, n + 1) for n in range(250)).replace("\n", " ")
    steps = steps.replace("!number", "i32")
    said = error(f"func.func @main(%s0: i32) -> i32 {{ {steps} return %s250 : i32 }}", "--repair")
    assert "too many to follow" in said and "put each op on a line of its own" in said
