"""Graphs of every element type, and libraries that Python loads."""

import ctypes
import gc
import mmap
import os
import resource
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from support import error, run
from support import hclopt as command

import hclopt
from hclopt.runtime import marshal

ROWS = "affine_map<(i, j) -> (i, j)>"
LOOK_UP = """func.func @main(%rows: tensor<2xi64>) -> tensor<2x64xf32> {
  %table = arith.constant dense<"0xTABLE"> : tensor<400x64xf32>
  %limit = arith.constant 400 : i64
  %empty = tensor.empty() : tensor<2x64xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i, j)>],
      iterator_types = ["parallel", "parallel"]} ins(%rows : tensor<2xi64>) outs(%empty : tensor<2x64xf32>) {
  ^bb0(%row: i64, %unused: f32):
    %fits = arith.cmpi ult, %row, %limit : i64
    cf.assert %fits, "no such row"
    %i = arith.index_cast %row : i64 to index
    %j = linalg.index 1 : index
    %x = tensor.extract %table[%i, %j] : tensor<400x64xf32>
    linalg.yield %x : f32
  } -> tensor<2x64xf32>
  return %r : tensor<2x64xf32>
}"""
OVERWRITES = """func.func @main(%t: tensor<4xi32>, %x: i32) -> tensor<4xi32> {
  %c0 = arith.constant 0 : index
  %r = tensor.insert %x into %t[%c0] : tensor<4xi32>
  return %r : tensor<4xi32>
}"""
needs_cc = pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")


@pytest.mark.parametrize(
    ("narrow", "wide"), [("i8", "i32"), ("i16", "i16"), ("bf16", "f32"), ("f16", "f16"), ("bf16", "bf16"), ("i1", "i1")]
)
def test_a_product_of_any_type_keeps_its_bits(narrow, wide):
    a, b, c = f"tensor<19x21x{narrow}>", f"tensor<21x37x{narrow}>", f"tensor<19x37x{wide}>"
    text = f"""func.func @main(%a: {a}, %b: {b}, %c: {c}) -> {c} {{
      %r = linalg.matmul ins(%a, %b : {a}, {b}) outs(%c : {c}) -> {c}
      return %r : {c}
    }}"""
    flags = ["--run", *["--arg=random"] * 3]
    optimised = command(text, "--pipeline=optimize", "--remarks", *flags)
    assert "results in registers" in optimised.stderr and optimised.stdout == command(text, *flags).stdout


def test_the_place_of_the_largest_is_the_first_one():
    text = f"""func.func @main(%x: tensor<3x5xi32>, %low: tensor<3xi32>, %none: tensor<3xindex>) -> tensor<3xindex> {{
      %r:2 = linalg.generic {{indexing_maps = [{ROWS}, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
          iterator_types = ["parallel", "reduction"]}}
          ins(%x : tensor<3x5xi32>) outs(%low, %none : tensor<3xi32>, tensor<3xindex>) {{
      ^bb0(%new: i32, %best: i32, %where: index):
        %j = linalg.index 1 : index
        %is_better = arith.cmpi sgt, %new, %best : i32
        %value = arith.select %is_better, %new, %best : i32
        %place = arith.select %is_better, %j, %where : index
        linalg.yield %value, %place : i32, index
      }} -> (tensor<3xi32>, tensor<3xindex>)
      return %r#1 : tensor<3xindex>
    }}"""
    rows = [[1, 9, 9, 2, 0], [0, 0, 0, 0, 0], [3, 2, 1, 4, 5]]
    assert run(text, rows, [0, 0, 0], [7, 7, 7], flags=["--pipeline=optimize"]) == [[1, 7, 4]]


@needs_cc
def test_a_library_is_called_without_mlir_and_survives_a_failed_assertion(tmp_path):
    (tmp_path / "m.mlir").write_text(LOOK_UP.replace("TABLE", np.arange(400 * 64, dtype="f4").tobytes().hex()))
    command("", "m.mlir", "--pipeline=optimize", "--emit=shared", "-o", "m.so", cwd=tmp_path)
    script = f"""import hclopt, sys
look_up = hclopt.load({str(tmp_path / "m.so")!r})
try:
    look_up([0, 400])
except hclopt.Error as error:
    print(error)
print(look_up([399, 1])[:, 1].tolist(), "mlir" in sys.modules)"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout == "m.mlir:9:5: error: assertion failed: no such row\n[25537.0, 65.0] False\n"


@needs_cc
def test_a_tensor_argument_is_never_changed_and_a_changed_library_is_refused(tmp_path):
    command(OVERWRITES, "--emit=shared", "-o", path := tmp_path / "f.so")
    for kernel in (hclopt.load(path), hclopt.parse(OVERWRITES).compile()):
        given = np.arange(4, dtype="i4")
        assert (kernel(given, 9).tolist(), given.tolist()) == ([9, 1, 2, 3], [0, 1, 2, 3])
    with pytest.raises(hclopt.Error, match="no function named 'other'"):
        hclopt.load(path, "other")
    command(OVERWRITES, "--emit=shared", "-O0", "-o", path)
    with pytest.raises(hclopt.Error, match="has changed"):
        hclopt.load(path)


def test_a_tensor_that_is_only_read_is_not_copied():
    text = """func.func @main(%t: tensor<?xi8>, %i: index) -> i8 {
      %x = tensor.extract %t[%i] : tensor<?xi8>
      return %x : i8
    }"""
    # Pages that are never touched take no memory, and a copy would touch them all.
    kernel, given = hclopt.parse(text).compile(), np.frombuffer(mmap.mmap(-1, 1 << 30), "i1")
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    assert kernel(given, 5) == 0 and resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before < 200_000


def test_one_archive_gives_all_arguments(tmp_path):
    np.savez(named := tmp_path / "named.npz", result0=[0], arg1=9, arg0=[1, 2, 3, 4])
    np.savez(in_order := tmp_path / "in_order.npz", numbers=[1, 2, 3, 4], first=9)
    np.savez(short := tmp_path / "short.npz", arg0=[1, 2, 3, 4], arg2=9)
    for path in (named, in_order):
        assert command(OVERWRITES, "--run", "--arg", path).stdout == "[9, 2, 3, 4]\n"
    assert "takes 2 arguments, but" in error(OVERWRITES, "--run", "--arg", short)


@needs_cc
def test_an_object_file_holds_its_weights(tmp_path):
    text = LOOK_UP.replace("TABLE", np.arange(400 * 64, dtype="f4").tobytes().hex())
    command(text, "--emit=obj", "-o", tmp_path / "m.o")
    subprocess.run(["cc", "-shared", "-Wl,--no-undefined", "m.o", "-o", "m.so"], cwd=tmp_path, check=True)
    assert np.arange(100, 25000, dtype="f4").tobytes() in (tmp_path / "m.so").read_bytes()


TWO_PRODUCTS = """func.func @main(%x: tensor<?x64xf32>, %w: tensor<64x64xf32>, %limit: tensor<f32>)
    -> tensor<?x64xf32> {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %rows = tensor.dim %x, %c0 : tensor<?x64xf32>
  %zeros = tensor.splat %zero[%rows] : tensor<?x64xf32>
  %y = linalg.matmul ins(%x, %w : tensor<?x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<?x64xf32>)
      -> tensor<?x64xf32>
  %checked = linalg.generic {indexing_maps = [ROWS, affine_map<(i, j) -> ()>, ROWS],
      iterator_types = ["parallel", "parallel"]} ins(%y, %limit : tensor<?x64xf32>, tensor<f32>)
      outs(%zeros : tensor<?x64xf32>) {
  ^bb0(%element: f32, %most: f32, %unused: f32):
    %fits = arith.cmpf ole, %element, %most : f32
    cf.assert %fits, "too large"
    linalg.yield %element : f32
  } -> tensor<?x64xf32>
  %z = linalg.matmul ins(%checked, %w : tensor<?x64xf32>, tensor<64x64xf32>) outs(%zeros : tensor<?x64xf32>)
      -> tensor<?x64xf32>
  return %z : tensor<?x64xf32>
}""".replace("ROWS", ROWS)
SWAP = np.eye(64, dtype="f4")[::-1].copy()
"""Twice over, it changes nothing."""


@needs_cc
def test_the_arena_is_kept_safely_for_threads_forks_and_failures(tmp_path):
    command(TWO_PRODUCTS, "--pipeline=optimize", "--emit=shared", "-o", path := tmp_path / "kept.so")
    x, high = np.arange(64 * 3000, dtype="f4").reshape(-1, 64), np.array(1e9, "f4")
    kernel = hclopt.load(path)
    with pytest.raises(hclopt.Error, match="too large"):
        kernel(x, SWAP, np.array(5, "f4"))
    assert all((kernel(x[:rows], SWAP, high) == x[:rows]).all() for rows in (3, 0, 3000, 1))

    # Callers in C have no lock around the library.
    def in_c(shift):
        given, library = x + shift, ctypes.CDLL(path)
        for _ in range(40):
            result = (ctypes.c_int64 * 7)()
            words = [each for array in (given, SWAP, high) for each in marshal.lend(array)[1].fields()]
            library.main(result, *map(ctypes.c_int64, words))
            is_right = ctypes.string_at(result[1], given.nbytes) == given.tobytes()
            marshal.release(result[0])
            if not is_right:
                return False
        return True

    with ThreadPoolExecutor(3) as pool:
        outcomes = [pool.submit(in_c, shift) for shift in range(3)]
        if not (child := os.fork()):
            os._exit(not in_c(7))
        assert all(each.result() for each in outcomes) and os.waitpid(child, 0)[1] == 0


def test_a_kernel_gives_its_arena_back_and_its_results_outlive_it():
    def mapped():
        return int(Path("/proc/self/statm").read_text().split()[0]) * mmap.PAGESIZE

    x, kernel = np.ones((200_000, 64), "f4"), hclopt.parse(TWO_PRODUCTS).compile(pipeline="optimize")
    result = kernel(x, SWAP, np.array(2, "f4"))
    before = mapped()
    del kernel
    gc.collect()
    assert before - mapped() > x.nbytes and (result == x).all()
    before = mapped()
    del result
    assert before - mapped() >= x.nbytes
