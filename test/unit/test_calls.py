"""Calls from Python: whose memory is written, what is freed, and what is refused before it can end the process."""

import array
import ctypes
import multiprocessing
import os
import platform
import subprocess

import numpy as np
import pytest
from support import hclopt as command

import hclopt
from hclopt.ir import sizes
from hclopt.ir.context import open_context
from hclopt.native import llvm_api
from hclopt.native.bindings import ir
from hclopt.runtime import marshal
from hclopt.runtime.elements import Integer
from hclopt.runtime.slots import Slot

on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
BIG = "memref<65536xf32>"


def storing(number, type_):
    return f"""func.func @main(%m: memref<3x{type_}>) {{
      %x = arith.constant {number} : {type_}
      affine.store %x, %m[0] : memref<3x{type_}>
      return
    }}"""


@pytest.fixture(params=["compiled", "loaded"])
def build(request, tmp_path):
    def build(text, pipeline="", opt_level=2):
        if request.param == "compiled":
            return hclopt.parse(text).compile(pipeline=pipeline, opt_level=opt_level)
        command(text, f"--pipeline={pipeline}", f"-O{opt_level}", "--emit=shared", "-o", tmp_path / "kernel.so")
        return hclopt.load(tmp_path / "kernel.so")

    return build


class OnlyDlpack:
    def __init__(self, held):
        self.held, self.__dlpack_device__ = held, held.__dlpack_device__

    def __dlpack__(self, **options):
        return self.held.__dlpack__(**options)

    def __getitem__(self, index):
        return self.held[index]


class OnlyConvertible:
    def __array__(self, dtype=None, copy=None):
        return np.zeros(3, "i4")


@pytest.mark.parametrize(
    "make",
    [
        lambda: array.array("i", [1, 2, 3]),
        lambda: array.array("d", [1, 2, 3]),
        lambda: memoryview(array.array("i", [1, 0, 2, 0, 3]))[::2],
        lambda: (ctypes.c_int32 * 3)(1, 2, 3),
        lambda: OnlyDlpack(np.array([1, 2, 3], "i4")),
        lambda: OnlyDlpack(np.array([3, 2, 1], "i8")[::-1]),
    ],
)
def test_any_buffer_is_updated_in_place(make):
    hclopt.parse(storing(300, "i32")).compile()(given := make())
    assert [given[n] for n in range(3)] == [300, 2, 3]


@pytest.mark.parametrize(
    ("stored", "given", "message"),
    [
        ((300, "i32"), np.array([1, 2, 3], "i1"), "cannot hold 300"),
        ((-1, "i8"), np.array([1, 2, 3], "u1"), "cannot hold -1"),
        ((0.5, "f32"), np.array([1, 2, 3]), "cannot hold 0.5"),
        ((0.1, "f64"), np.array([1, 2, 3], "f4"), "cannot hold 0.1"),
        ((2**53 + 1, "i64"), np.array([1, 2, 3], "f8"), "cannot hold 9007199254740993"),
        ((7, "i8"), b"\1\2\3", "read-only"),
        ((7, "i8"), np.array([1, 2, 200], "u1"), "200 is out of range"),
    ],
)
def test_an_array_that_cannot_hold_the_results_is_refused_untouched(stored, given, message):
    before = list(given)
    with pytest.raises(hclopt.Error, match=message):
        hclopt.parse(storing(*stored)).compile()(given)
    assert list(given) == before


def test_a_write_that_could_not_reach_its_object_is_refused():
    with pytest.raises(hclopt.Error, match="read-only"):
        hclopt.parse(storing(7, "i32")).compile()(OnlyConvertible())


def test_only_what_was_written_is_copied_back():
    hclopt.parse(storing("0x7FC00000", "f32")).compile()(given := np.array([0, 0.1, 123456789.123]))
    assert np.isnan(given[0]) and given[1:].tolist() == [0.1, 123456789.123]


def heap_in_use():
    class Usage(ctypes.Structure):
        _fields_ = (("words", ctypes.c_size_t * 10),)

    ask = ctypes.CDLL(None).mallinfo2
    ask.restype = Usage
    words = ask().words
    return words[4] + words[7]


COPY = f"%new = memref.alloc() : {BIG}\n memref.copy %m, %new : {BIG} to {BIG}"
MAY_FAIL = 'cf.assert %is_good, "bad"'
ENDINGS = {
    "returns its own buffer": ("", f"{COPY}\n return %new : {BIG}"),
    "fails on a copied argument": ("", f"{MAY_FAIL}\n return %m : {BIG}"),
    "fails with a buffer of its own": ("", f"{COPY}\n {MAY_FAIL}\n return %new : {BIG}"),
    "frees its argument": ("", f"{COPY}\n memref.dealloc %m : {BIG}\n return %new : {BIG}"),
    "has a declaration": (f"func.func private @elsewhere({BIG})", f"{COPY}\n return %new : {BIG}"),
    "has a global": ("ml_program.global private mutable @n(0 : i32) : i32", f"{COPY}\n return %new : {BIG}"),
    "fills the log": (
        "",
        f"""{COPY}
        %all = memref.alloc() : memref<3000xmemref<64xf32>>
        affine.for %i = 0 to 3000 {{
          %each = memref.alloc() : memref<64xf32>
          affine.store %each, %all[%i] : memref<3000xmemref<64xf32>>
        }}
        affine.for %i = 0 to 3000 step 2 {{
          %each = affine.load %all[%i] : memref<3000xmemref<64xf32>>
          memref.dealloc %each : memref<64xf32>
        }}
        return %new : {BIG}""",
    ),
}


@pytest.mark.skipif(not hasattr(ctypes.CDLL(None), "mallinfo2"), reason="needs glibc")
@pytest.mark.parametrize("name", ENDINGS)
def test_no_call_leaks(name, build):
    kernel = build(
        "{}\nfunc.func @main(%m: {BIG}, %is_good: i1) -> {BIG} {{\n{}\n}}".format(*ENDINGS[name], BIG=BIG), "", 0
    )
    given = np.arange(65536.0)

    def call_often(times):
        for _ in range(times):
            if "fails" in name:
                with pytest.raises(hclopt.Error, match="bad"):
                    kernel(given, 0)
            assert kernel(given, 1)[-1] == 65535

    call_often(2)
    before = heap_in_use()
    call_often(30)
    assert heap_in_use() - before < 4 * 262144


def test_a_buffer_that_the_program_keeps_is_not_freed(build):
    kernel = build("""memref.global "private" @kept : memref<memref<4xi64>> = uninitialized
    func.func @main(%is_first: i1) -> memref<4xi64> {
      %holder = memref.get_global @kept : memref<memref<4xi64>>
      scf.if %is_first {
        %new = memref.alloc() : memref<4xi64>
        %seven = arith.constant 7 : i64
        linalg.fill ins(%seven : i64) outs(%new : memref<4xi64>)
        memref.store %new, %holder[] : memref<memref<4xi64>>
      }
      %kept = memref.load %holder[] : memref<memref<4xi64>>
      return %kept : memref<4xi64>
    }""")
    assert [kernel(is_first).tolist() for is_first in (1, 0, 0)] == [[7] * 4] * 3


def test_the_log_does_not_keep_llvm_from_removing_an_allocation(tmp_path):
    text = """func.func @main(%n: index) -> index {
      %cell = memref.alloc() : memref<index>
      memref.store %n, %cell[] : memref<index>
      %x = memref.load %cell[] : memref<index>
      return %x : index
    }"""
    command(text, "--emit=shared", "-o", tmp_path / "kernel.so")
    assert b"malloc" not in (tmp_path / "kernel.so").read_bytes()


def test_an_argument_is_aligned_as_the_program_assumes(build):
    kernel = build(
        """func.func @main(%given: memref<64xf32>) {
          %m = memref.assume_alignment %given, 64 : memref<64xf32>
          affine.for %i = 0 to 64 {
            %x = affine.load %m[%i] : memref<64xf32>
            %y = arith.addf %x, %x : f32
            affine.store %y, %m[%i] : memref<64xf32>
          }
          return
        }""",
        opt_level=3,
    )
    for start in range(16):
        kernel(given := np.ones(80, "f4")[start : start + 64])
        assert given.tolist() == [2] * 64


def test_a_division_that_would_trap_is_an_error(build):
    kernel = build("func.func @main(%a: i32, %b: i32) -> i32 {\n %q = arith.divsi %a, %b : i32\n return %q : i32 }")
    for operands in ((1, 0), (-(2**31), -1)):
        with pytest.raises(hclopt.Error, match="2:7: error: integer division by zero"):
            kernel(*operands)
    assert kernel(7, -1) == -7


@pytest.mark.parametrize("buffer", ["tensor", "memref"])
def test_threads_work_in_a_forked_child(buffer, build):
    type_ = f"{buffer}<128x128xf32>"
    product = f"linalg.matmul ins(%a, %a : {type_}, {type_}) outs(%c : {type_})"
    body = f"%r = {product} -> {type_}\n return %r" if buffer == "tensor" else f"{product}\n return %c"
    kernel = build(
        f"func.func @main(%a: {type_}, %c: {type_}) -> {type_} {{ {body} : {type_} }}", "optimize{threads=3}"
    )

    def check():
        assert (kernel(np.ones((128, 128), "f4"), np.zeros((128, 128), "f4")) == 128).all()

    check()
    (child := multiprocessing.get_context("fork").Process(target=check, daemon=True)).start()
    child.join(30)
    assert child.exitcode == 0


@on_x86
def test_a_library_for_another_cpu_is_refused_and_one_for_this_is_not(tmp_path):
    square = "func.func @main(%x: f16) -> f16 { %y = arith.mulf %x, %x : f16\n return %y : f16 }"
    lacking = {"+xop": "bdver2", "+avx512fp16": "sapphirerapids"}.keys() - llvm_api.TargetMachine(None).features
    for feature in lacking:
        cpu = "bdver2" if feature == "+xop" else "sapphirerapids"
        command(square, "--emit=shared", f"--target-cpu={cpu}", "-o", library := tmp_path / f"{cpu}.so")
        with pytest.raises(hclopt.Error, match=f"for a CPU with .*{feature[1:]}"):
            hclopt.load(library)
    command(square, "--emit=shared", "--target-cpu=x86-64-v2", "-o", tmp_path / "old.so")
    assert lacking and hclopt.load(tmp_path / "old.so")(3) == 9


def test_llvm_tells_the_features_of_a_named_cpu():
    arm = llvm_api.TargetMachine("neoverse-n1", triple="aarch64-linux-gnu")
    assert arm.has_features(["dotprod", "sve", "lse", "i8mm"]) == ["dotprod", "lse"]
    x86 = llvm_api.TargetMachine("haswell", triple="x86_64-linux-gnu")
    assert x86.has_features(["avx2", "avx512f", "lzcnt", "sse4a"]) == ["avx2", "lzcnt"]


def test_a_library_that_is_cut_short_is_refused(tmp_path):
    command(storing(1, "i32"), "--emit=shared", "-o", library := tmp_path / "kernel.so")
    os.truncate(library, 5000)
    with pytest.raises(hclopt.Error, match="cut short"):
        hclopt.load(library)


def test_a_function_of_a_header_leaves_its_tensor_argument_alone(tmp_path):
    text = """func.func @"2x"(%x: tensor<2xi32>) -> (tensor<2xi32>, i32) {
      %y = arith.addi %x, %x : tensor<2xi32>
      %n = arith.constant 2 : i32
      return %y, %n : tensor<2xi32>, i32
    }"""
    (tmp_path / "main.c").write_text("""#include "twice.h"
    int main(void) {
      int32_t data[] = {1, 2};
      hclopt_int32_1d x = {data, data, 0, {2}, {1}};
      hclopt_2x_results results;
      _mlir_ciface_2x(&results, &x);
      return data[1] != 2 || results.result0.data[1] != 4;
    }""")
    command(text, "--emit=obj", "--header", "-o", tmp_path / "twice.o")
    assert subprocess.run("cc main.c twice.o && ./a.out", shell=True, cwd=tmp_path).returncode == 0


def test_the_compiler_may_be_named_by_a_relative_path(tmp_path):
    (tmp_path / "link").write_text('#!/bin/sh\nexec cc "$@"\n')
    (tmp_path / "link").chmod(0o755)
    command(storing(1, "i32"), "--emit=shared", "-o", "kernel.so", cwd=tmp_path, env={**os.environ, "CC": "./link"})
    hclopt.load(tmp_path / "kernel.so")(given := np.zeros(3, "i4"))
    assert given[0] == 1


@pytest.mark.parametrize("width", [1, 7, 8, 9, 33, 64, 65, 128, 129, 320])
def test_the_host_lays_values_out_as_the_passes_do(width):
    """The host states these sizes again, since it loads a library without MLIR."""
    element = Integer(width, True)
    with open_context(print):
        for slot in (Slot(f"i{width}", element), Slot(f"vector<2x3xi{width}>", element, "vector", (2, 3))):
            assert marshal.result_size(slot) == sizes.element_bytes(ir.Type.parse(slot.text))
    assert marshal.result_size(Slot("", element, "memref", (2, 3))) == sizes.descriptor_bytes(2)
