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
