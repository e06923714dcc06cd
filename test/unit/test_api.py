import gc
import shutil
import subprocess

import numpy as np
import pytest
from support import PROJECT, error
from support import hclopt as command

import hclopt

SHIFT = """func.func @shift(%from: memref<?xf32>, %to: memref<?xf32>, %n: index) -> (f32, index) {
  %c0 = arith.constant 0 : index
  %length = memref.dim %to, %c0 : memref<?xf32>
  %fits = arith.cmpi sle, %n, %length : index
  cf.assert %fits, "too long"
  affine.for %i = 0 to %n {
    %x = affine.load %from[%i] : memref<?xf32>
    affine.store %x, %to[%i] : memref<?xf32>
  }
  %first = memref.load %from[%c0] : memref<?xf32>
  return %first, %length : f32, index
}"""


@pytest.fixture(autouse=True)
def nothing_is_printed(capfd):
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture(scope="module")
def shift():
    return hclopt.parse(SHIFT, name="shift.mlir").compile(pipeline="optimize")


def test_a_pipeline_gives_a_new_module_and_the_text_of_the_command():
    path = PROJECT / "examples/matmul.mlir"
    module = hclopt.read(path)
    before, lowered = str(module), module.run_pipeline("lower-llvm")
    assert str(module) == before
    assert str(lowered) + "\n" == command(path.read_text(), "--pipeline=lower-llvm").stdout
    assert module.compile()().tolist() == [[58, 64], [139, 154]]
    assert "llvm.func" in str(module.run_pipeline("fast", config=PROJECT / "examples/hclopt.toml"))


def test_hcl_and_repair():
    fixed = hclopt.read(PROJECT / "examples/fixed.mlir")
    assert "!hcl.Fixed" in str(fixed.run_pipeline("cse")) and "hcl" not in str(fixed.run_pipeline("lower-hcl"))
    with pytest.raises(hclopt.Error, match="--repair"):
        hclopt.read(PROJECT / "examples/uncarried.mlir")
    assert hclopt.read(PROJECT / "examples/uncarried.mlir", repair=True).diagnostics


@pytest.mark.parametrize("make", [lambda a: a, lambda a: a.astype("f8"), lambda a: np.repeat(a, 2)[::2]])
def test_an_array_is_updated_in_place(shift, make):
    target = make(np.zeros(4, "f4"))
    assert shift([5, 6, 7], target, 2) == (5.0, 4)
    assert target.tolist() == [5, 6, 0, 0]


def test_overlapping_arrays_overlap_in_the_program_too(shift):
    values = np.arange(600, dtype="f4")
    shift(values[:-1], values[1:], 599)
    assert not values.any()
    wide = np.arange(4.0)
    with pytest.raises(hclopt.Error, match="overlap"):
        shift(wide[:-1], wide[1:], 3)


def test_a_failed_assertion_is_an_exception_and_the_kernel_stays_usable(shift):
    for _ in range(2):
        with pytest.raises(hclopt.Error) as raised:
            shift([1], np.zeros(1, "f4"), 9)
        assert str(raised.value) == "shift.mlir:5:3: error: assertion failed: too long"
        assert raised.value.diagnostics[0].position.line == 5
    assert shift([1], np.zeros(1, "f4"), 1) == (1, 1)


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: hclopt.parse("func.func @f() {\n  oops\n}"), "<string>:2:3: error"),
        (lambda: hclopt.read(PROJECT), "Is a directory"),
        (lambda: hclopt.parse(SHIFT).run_pipeline("cs"), "did you mean cse"),
        (lambda: hclopt.parse(SHIFT).run_pipeline("canonicalize{what=1}"), "bad options"),
        (lambda: hclopt.parse(SHIFT).run_pipeline("func.func(sparsifier)"), "runs on builtin.module"),
        (lambda: hclopt.parse(SHIFT).compile("absent"), "no function named"),
        (lambda: hclopt.parse(SHIFT).compile(opt_level=7), "from 0 to 3"),
        (lambda: hclopt.parse(SHIFT).compile()([1]), "takes 3 arguments"),
        (lambda: hclopt.parse(SHIFT).compile()([[1]], [1], 1), "expected shape"),
        (lambda: hclopt.parse(SHIFT).compile()([1.5], np.zeros(1, int), 1), "cannot hold 1.5"),
        (lambda: hclopt.parse(SHIFT).compile()("text", [1], 1), "argument 0"),
    ],
)
def test_every_failure_is_an_error(action, message):
    with pytest.raises(hclopt.Error, match=message):
        action()


def test_a_kernel_on_threads_outlives_another():
    module = hclopt.read(PROJECT / "examples/product.mlir")
    first, second = (module.compile(pipeline="optimize{threads=2}", opt_level=1) for _ in range(2))
    del first
    gc.collect()
    result = np.zeros((384, 448), "f4")
    second(np.ones((384, 512), "f4"), np.ones((512, 448), "f4"), result)
    assert (result == 512).all()


def test_a_pass_defined_in_the_same_process_keeps_its_exception():
    @hclopt.define_pass(name="always-fails")
    def fail(function):
        raise KeyError("mine")

    with pytest.raises(hclopt.Error) as raised:
        hclopt.parse(SHIFT).run_pipeline("always-fails")
    assert isinstance(raised.value.__cause__, KeyError)


EXPORTED = """
func.func @scale(%x: tensor<2xf64>, %by: i8) -> (i32, tensor<2xf64>) {
  %factor = arith.sitofp %by : i8 to f64
  %all = tensor.splat %factor : tensor<2xf64>
  %y = arith.mulf %x, %all : tensor<2xf64>
  %wide = arith.extsi %by : i8 to i32
  return %wide, %y : i32, tensor<2xf64>
}
func.func @odd(%x: i3) { return }
module { func.func @half(%x: f32) -> f32 { %two = arith.constant 2.0 : f32
  %y = arith.divf %x, %two : f32
  return %y : f32 } }"""
CALLER = """#include <stdio.h>
#include "my lib.h"
#include "my lib.h"
int main(void) {
  double x[] = {1.5, 2};
  hclopt_double_1d in = {x, x, 0, {2}, {1}};
  scale_results out;
  _mlir_ciface_scale(&out, &in, -3);
  printf("%d %g %g %g", out.result0, out.result1.data[0], out.result1.data[1], _mlir_ciface_half(5));
}"""


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
@pytest.mark.parametrize("form", ["obj", "shared"])
def test_c_calls_what_the_header_declares(tmp_path, form):
    library = tmp_path / ("my lib.o" if form == "obj" else "my lib.so")
    assert "left out of the header" in command(EXPORTED, f"--emit={form}", "--header", "-o", library).stderr
    (tmp_path / "main.c").write_text(CALLER)
    subprocess.run(["cc", "-Wall", "-Werror", "-pedantic", "main.c", library, "-o", "main"], cwd=tmp_path, check=True)
    assert subprocess.check_output(tmp_path / "main", text=True) == "-3 -4.5 -6 2.5"


def test_no_header_for_a_signature_that_a_pass_changed(tmp_path):
    passes = "--pipeline=bufferize,buffer-results-to-out-params{modify-public-functions}"
    assert "changed how @scale is called" in error(EXPORTED, passes, "--emit=obj", "--header", "-o", tmp_path / "a.o")
    assert list(tmp_path.iterdir()) == []
