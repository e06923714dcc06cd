"""hcl-opt's flags."""

import pytest
from schedules import nest, program, statement
from support import error, hclopt, run

from hclopt.command.hcl_opt import FLAGS, adapt
from hclopt.engine import resolve
from hclopt.engine.options import PassRequest
from hclopt.ir.context import open_context
from hclopt.support.diagnostics import UsageError

SQUARE = """func.func @top(%A: memref<2x2xi32>) -> memref<2x2xi32> {
  %v = affine.load %A[0, 1] : memref<2x2xi32>
  affine.store %v, %A[0, 0] : memref<2x2xi32>
  hcl.reform(%A : memref<2x2xi32>) {layout = affine_map<(a, b) -> (b, a)>} -> memref<2x2xi32>
  return %A : memref<2x2xi32>
}"""
NARROW = """func.func @top(%n: i8, %A: memref<2xi4>, %B: memref<2xi4>) -> memref<2xi4>
    attributes {top, itypes = "ssu", otypes = "u"} {
  %a = affine.load %A[0] : memref<2xi4>
  affine.store %a, %B[1] : memref<2xi4>
  return %A : memref<2xi4>
}"""


def passes(*flags):
    return [each.text for each in adapt([PassRequest("flag", flag) for flag in flags])[0]]


def test_the_order_is_fixed():
    assert passes("lower-bitops", "memref-dce", "opt", "jit=false") == ["schedule", "memref-dce", "lower-bits"]
    assert passes("cse", "memref-dce", "unchecked-schedule") == ["uncheck-schedule", "cse", "memref-dce"]


@pytest.mark.parametrize("flag", FLAGS)
def test_each_flag_stands_for_passes_that_exist(flag):
    with open_context(print):
        assert resolve.pipeline(",".join(passes(flag)))


def test_mixing_gives_the_pipeline_to_write():
    shown = error("", "-cse", "-opt", "-affine-loop-tile=tile-size=4", status=2)
    assert "--pipeline='cse,schedule,affine-loop-tile{tile-size=4}'" in shown
    with pytest.raises(UsageError, match="takes no value"):
        passes("opt=3")


@pytest.mark.parametrize("flags", [(), ("-opt",)])
def test_run_takes_and_gives_arrays_as_the_file_declares_them(flags):
    assert run(SQUARE, [[1, 2], [3, 4]], flags=flags) == [[[2, 2], [3, 4]]]


def test_run_is_not_misled_by_a_wider_interface():
    assert run(NARROW, 0, [-3, 1], [0, 0], flags=["--lower-anywidth-integer"]) == [[13, 1]]


def test_normalize_makes_banks_into_dimensions():
    text = program(nest("s", ["i 4"], statement("B[i, 0] = A[i, 0]")), "hcl.partition(%A : !m, CyclicPartition, 1, 2)")
    plain = text.replace("attributes {keep_signature}", "")
    assert "memref<2x1x8x16xi32>" in hclopt(plain, "--normalize", "-opt").stdout
    assert "#map" not in hclopt(plain, "--remove-stride-map", "-opt").stdout
