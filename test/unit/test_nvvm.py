import re
import shutil
import subprocess

import pytest
from support import PROJECT, error, hclopt, run

SAXPY = (PROJECT / "examples/saxpy.mlir").read_text()
LAUNCHES = """
func.func private @twice(%x: f32) -> f32 { %y = arith.addf %x, %x : f32
  return %y : f32 }
func.func @main(%host: memref<64xf32>, %flags: memref<64xi1>, %scale: f32) {
  %c1 = arith.constant 1 : index
  %c64 = arith.constant 64 : index
  %device = gpu.alloc () : memref<64xf32>
  %factor = math.erf %scale : f32
  gpu.memcpy %device, %host : memref<64xf32>, memref<64xf32>
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
             threads(%tx, %ty, %tz) in (%sx = %c64, %sy = %c1, %sz = %c1) {
    %x = memref.load %device[%tx] : memref<64xf32>
    %flag = memref.load %flags[%tx] : memref<64xi1>
    %n = arith.fptosi %x : f32 to i32
    %power = math.ipowi %n, %n : i32
    %real = arith.sitofp %power : i32 to f32
    %y = math.tanh %real : f32
    %z = func.call @twice(%y) : (f32) -> f32
    %chosen = arith.select %flag, %z, %factor : f32
    gpu.barrier
    gpu.printf "%f", %z : f32
    memref.store %chosen, %device[%tx] : memref<64xf32>
    gpu.terminator
  }
  linalg.exp ins(%device : memref<64xf32>) outs(%device : memref<64xf32>)
  gpu.memcpy %host, %device : memref<64xf32>, memref<64xf32>
  gpu.dealloc %device : memref<64xf32>
  return
}"""
MODULE = """
module @outer attributes {gpu.container_module} {
  gpu.module @kernels {
    func.func private @sum(%a: memref<4x4xf32>) {
      affine.for %i = 0 to 4 {
        %x = affine.load %a[0, %i] : memref<4x4xf32>
        affine.store %x, %a[%i, 0] : memref<4x4xf32>
      }
      return
    }
    gpu.func @reduce(%a: memref<4x4xf32>) workgroup(%shared: memref<4xf32, #gpu.address_space<workgroup>>) kernel {
      func.call @sum(%a) : (memref<4x4xf32>) -> ()
      %t = gpu.thread_id x
      %x = memref.load %a[%t, %t] : memref<4x4xf32>
      %all = gpu.all_reduce add %x uniform {} : (f32) -> f32
      %v = vector.broadcast %all : f32 to vector<4xf32>
      vector.store %v, %shared[%t] : memref<4xf32, #gpu.address_space<workgroup>>, vector<4xf32>
      memref.store %all, %a[%t, %t] : memref<4x4xf32>
      gpu.return
    }
  }
  gpu.module @other [#nvvm.target<chip = "sm_75">] { gpu.func @reduce() kernel { gpu.return } }
}
module @empty {}"""
GRID = """
func.func @main(%a: memref<9x40xi32>, %end: index) -> memref<9x40xi32> {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  scf.parallel (%i, %j) = (%c1, %c3) to (%c9, %end) step (%c3, %c1) {
    %x = memref.load %a[%i, %j] : memref<9x40xi32>
    %k = arith.index_cast %j : index to i32
    %y = arith.addi %x, %k : i32
    memref.store %y, %a[%i, %j] : memref<9x40xi32>
  }
  return %a : memref<9x40xi32>
}"""


@pytest.mark.parametrize(
    ("text", "kernels"),
    [
        (SAXPY, ["saxpy_kernel"]),
        (LAUNCHES, ["main_kernel", "main_kernel_0_main_kernel"]),
        (MODULE, ["reduce", "other_reduce"]),
    ],
    ids=["loop", "launches", "module"],
)
def test_to_nvvm_and_to_ptx(text, kernels, tmp_path):
    lowered = hclopt(text, "--pipeline=lower-nvvm", "--mlir-print-op-generic").stdout
    dialects = set(re.findall(r'"(\w+)\.[\w.]+"\(', lowered))
    assert "nvvm" in dialects and dialects <= {"builtin", "llvm", "nvvm", "gpu"}
    ptx = hclopt(text, "--emit=ptx").stdout
    assert re.findall(r"\.entry (\w+)", ptx) == kernels and ptx.count(".version") == 1
    assert hclopt(lowered, "--emit=ptx").stdout == ptx
    if shutil.which("ptxas"):
        (tmp_path / "k.ptx").write_text(ptx)
        subprocess.run(["ptxas", "-arch=sm_75", "k.ptx"], cwd=tmp_path, check=True)


def test_embedded_ptx_is_the_same_each_time():
    first, second = (hclopt(SAXPY, "--pipeline=lower-nvvm{ptx chip=sm_90}").stdout for _ in range(2))
    assert first == second and "gpu.binary" in first and ".target sm_90" in first


@pytest.mark.parametrize("end", [40, 4, 3, 0])
def test_the_threads_of_a_launch_do_the_loop_s_work(end):
    launched = hclopt(GRID, "-launch-parallel-loops=block-size=16").stdout
    assert run(launched, "random", end) == run(GRID, "random", end)


def test_function_passes_reach_inside():
    assert "affine.for" not in hclopt(MODULE, "--pipeline=affine-loop-unroll{unroll-factor=4}").stdout


def test_what_cannot_move_or_may_fault_gets_a_warning():
    printing = GRID.replace("%k = ", "vector.print %x : i32\n%k = ")
    assert "stays on the host: it uses 'vector.print'" in hclopt(printing, "--pipeline=lower-nvvm").stderr
    local = GRID.replace("%a: memref<9x40xi32>, ", "").replace(
        "%c1 =", "%g = gpu.alloc () : memref<i1>\n%a = memref.alloc() : memref<9x40xi32>\n%c1 ="
    )
    assert "the host's memory" in hclopt(local, "--pipeline=lower-nvvm").stderr


def test_refusals():
    assert "lower-nvvm" in error(LAUNCHES, "--pipeline=lower-llvm")
    assert "there is no kernel" in error("func.func @f() { return }", "--emit=ptx")
    stray = "func.func @f() -> index { %t = gpu.thread_id x\nreturn %t : index }"
    assert "<stdin>:1:32: error: cannot lower 'gpu.thread_id'" in error(stray, "--pipeline=lower-nvvm")
