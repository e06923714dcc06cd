"""Both routes: the system's libomp, which CI installs, and the runtime of one thread that stands in for it."""

import ctypes

import numpy as np
import pytest
from support import COMMAND, WITHOUT_LIBOMP, hclopt, run

from hclopt import Error, load, parse
from hclopt.runtime import openmp

needs_libomp = pytest.mark.skipif(not openmp.find_library(()), reason="needs libomp")
ROUTES = [pytest.param(COMMAND, marks=needs_libomp, id="libomp"), pytest.param(WITHOUT_LIBOMP, id="one-thread")]

OPENMP = """
func.func @main(%a: memref<100xi32>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 100 : index
  %zero = arith.constant 0 : i32
  %sum = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%zero) -> i32 {
    %x = memref.load %a[%i] : memref<100xi32>
    scf.reduce(%x : i32) { ^bb0(%p: i32, %q: i32): %r = arith.addi %p, %q : i32
      scf.reduce.return %r : i32 }
  }
  return %sum : i32
}"""
TEAM = """func.func private @omp_get_num_threads() -> i32
func.func private @check(%x: i32) {
  %zero = arith.constant 0 : i32
  %is_good = arith.cmpi sge, %x, %zero : i32
  cf.assert %is_good, "negative"
  return
}
func.func @main(%a: memref<64xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 64 : index
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %x = memref.load %a[%i] : memref<64xi32>
    func.call @check(%x) : (i32) -> ()
    %threads = func.call @omp_get_num_threads() : () -> i32
    memref.store %threads, %a[%i] : memref<64xi32>
  }
  return
}"""


@pytest.mark.parametrize("command", ROUTES)
@pytest.mark.parametrize("schedule", ["", "schedule(dynamic)", "schedule(static = %zero_ : i32)"])
def test_openmp_runs(schedule, command):
    text = hclopt(OPENMP, "-convert-scf-to-openmp").stdout.replace("omp.wsloop", f"omp.wsloop {schedule}")
    text = text.replace("omp.parallel", "%zero_ = arith.constant 7 : i32\nomp.parallel")
    assert run(text, list(range(100)), command=command) == [4950]


@needs_libomp
@pytest.mark.parametrize("failing", [0, 63], ids=["on the caller", "on a worker"])
def test_a_failed_assertion_leaves_the_team_whole(failing):
    kernel = parse(TEAM).compile(pipeline="convert-scf-to-openmp{num-threads=2}")
    for _ in range(2):
        numbers = np.ones(64, "i4")
        numbers[failing] = -1
        with pytest.raises(Error, match="5:3: error: assertion failed: negative"):
            kernel(numbers)
        kernel(numbers := np.ones(64, "i4"))
        assert numbers.tolist() == [2] * 64


@pytest.mark.parametrize("command", ROUTES)
def test_a_library_exports_no_runtime_of_its_own(command, tmp_path):
    hclopt(OPENMP, "-convert-scf-to-openmp", "--emit=shared", "-o", library := tmp_path / "sum.so", command=command)
    assert load(library)(range(100)) == 4950
    assert hasattr(ctypes.CDLL(library), "__kmpc_fork_call") == (command is COMMAND)
