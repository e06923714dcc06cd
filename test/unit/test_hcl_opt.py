"""hcl-opt's flags."""

import numpy as np
import pytest
from schedules import nest, program, scheduled, statement
from support import error, hclopt, run

from hclopt.engine import resolve
from hclopt.hcl_opt import FLAGS, adapt
from hclopt.ir.context import open_context
from hclopt.options import Options, PipelineRequest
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
    return [each.text for each in adapt(Options(requests=tuple(PipelineRequest("flag", f) for f in flags))).requests]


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


def test_jit_prints_the_module_and_runs_top():
    text = """func.func @main() { return }
    func.func @top() {
      %x = arith.constant 11 : i8
      %y = hcl.bit_reverse(%x : i8)
      hcl.print(%y) {format = "got %d\\0A", signedness = "u"} : i8
      return
    }"""
    shown = hclopt(text, "--jit", "--lower-bitops", "--lower-print-ops").stdout
    assert "llvm.func @top()" in shown and shown.endswith("got 208\n")


@pytest.mark.parametrize("flags", [(), ("-opt",)])
def test_run_takes_and_gives_arrays_as_the_file_declares_them(flags):
    assert run(SQUARE, [[1, 2], [3, 4]], flags=flags) == [[[2, 2], [3, 4]]]


def test_run_is_not_misled_by_a_wider_interface():
    assert run(NARROW, 0, [-3, 1], [0, 0], flags=["--lower-anywidth-integer"]) == [[13, 1]]


def test_anywidth_extends_each_array_by_its_own_letter(tmp_path):
    wide = hclopt(NARROW, "--lower-anywidth-integer", "--return-to-input").stdout
    assert "(%arg0: i8, %arg1: memref<2xi64>, %arg2: memref<2xi64>, %arg3: memref<2xi64>) attributes" in wide
    run(wide, 0, [-3, 17], [2, 0], [0, 0], flags=["--results", tmp_path / "after.npz"])
    after = np.load(tmp_path / "after.npz")
    assert [after[f"arg{n}"].tolist() for n in (1, 2, 3)] == [[-3, 1], [2, 13], [13, 1]]


def test_a_scalar_result_cannot_become_an_argument():
    assert "only a memref" in error(
        "func.func @f(%x: i8) -> i8 attributes {top} { return %x : i8 }", "-return-to-input"
    )


def test_legalize_cast_keeps_every_bit():
    text = """func.func @top(%a: i4, %b: i64) -> (f32, f32, f32) {
      %x = arith.sitofp %a : i4 to f32
      %y = arith.uitofp %a : i4 to f32
      %z = arith.sitofp %b : i64 to f32
      return %x, %y, %z : f32, f32, f32
    }"""
    legal = hclopt(text, "--legalize-cast").stdout
    assert legal.count("i32 to f32") == 2
    assert run(legal, -3, 2**40) == pytest.approx([-3, 13, 2**40])


def test_a_device_passes_from_producer_to_consumer():
    formulas = {"a": "B[i, 0] = A[i, 0]", "b": "C[i, 0] = B[i, 0]", "c": "B[i, 1] = C[i, 0]"}
    body = "\n".join(nest(name, ["i 4"], statement(text)) for name, text in formulas.items())
    moves = "hcl.host_xcel_to(%A : !m, FPGADevice) hcl.host_xcel_to(%C : !m, CPUDevice, $b/i)"
    placed = scheduled(program(body, moves), ",".join(passes("data-placement", "opt")))
    devices = [line.split('"')[1] for line in placed.splitlines() if "{device" in line]
    assert devices == ["FPGADevice", "FPGADevice", "CPUDevice"]


def test_normalize_makes_banks_into_dimensions():
    text = program(nest("s", ["i 4"], statement("B[i, 0] = A[i, 0]")), "hcl.partition(%A : !m, CyclicPartition, 1, 2)")
    plain = text.replace("attributes {keep_signature}", "")
    assert "memref<2x1x8x16xi32>" in hclopt(plain, "--normalize", "-opt").stdout
    assert "#map" not in hclopt(plain, "--remove-stride-map", "-opt").stdout
