"""Code that is made for separate buffers gives the right answer for one buffer passed twice, or stops."""

import numpy as np
import pytest
from support import hclopt as command
from support import run

import hclopt

SCHEDULED = """func.func @skew(%source: memref<4x4xi32>, %target: memref<4x4xi32>) {
  %stage = hcl.create_op_handle "S"
  %rows = hcl.create_loop_handle %stage, "i"
  %columns = hcl.create_loop_handle %stage, "j"
  affine.for %i = 1 to 4 {
    affine.for %j = 0 to 3 {
      %x = affine.load %source[%i - 1, %j + 1] : memref<4x4xi32>
      affine.store %x, %target[%i, %j] : memref<4x4xi32>
    } {loop_name = "j"}
  } {loop_name = "i", op_name = "S"}
  hcl.reorder(%columns, %rows)
  hcl.unroll(%rows)
  return
}"""
IN_PLACE = """func.func @main(%m: memref<4x4xi32>) -> memref<4x4xi32> {
  call @skew(%m, %m) : (memref<4x4xi32>, memref<4x4xi32>) -> ()
  return %m : memref<4x4xi32>
}"""


def test_a_call_in_place_runs_without_the_schedule():
    given = np.arange(16).reshape(4, 4)
    done = command(SCHEDULED + IN_PLACE, "--run", "--entry=main", f"--arg={given.tolist()}")
    for row in range(1, 4):
        given[row, :3] = given[row - 1, 1:]
    assert done.stdout == f"{given.tolist()}\n" and "without its schedule" in done.stderr


def test_a_scheduled_function_tests_the_arguments_of_callers_that_it_cannot_see():
    kernel, memory = hclopt.parse(SCHEDULED).compile(), np.arange(32, dtype="i4")
    with pytest.raises(hclopt.Error, match="argument 0 and argument 1 overlap"):
        kernel(memory[:16].reshape(4, 4), memory[15:31].reshape(4, 4))
    kernel(memory[:16].reshape(4, 4), memory[16:].reshape(4, 4))
    assert memory[20:23].tolist() == [1, 2, 3]


REGION = """!row = memref<6xi32>
func.func private @read(%source: !row, %s: !allo.stream<i32, 2>) {
  affine.for %i = 0 to 6 {
    %x = affine.load %source[(%i + 1) * 5 mod 6] : !row
    allo.stream_put(%s, [], %x) : !allo.stream<i32, 2> contains i32
  }
  return
}
func.func private @write(%target: !row, %s: !allo.stream<i32, 2>) {
  affine.for %i = 0 to 6 {
    %x = allo.stream_get(%s, []) : !allo.stream<i32, 2> -> i32
    affine.store %x, %target[%i] : !row
  }
  return
}
func.func @top(%source: !row, %target: !row) attributes {dataflow} {
  %s = allo.stream_construct() : !allo.stream<i32, 2>
  call @read(%source, %s) : (!row, !allo.stream<i32, 2>) -> ()
  call @write(%target, %s) : (!row, !allo.stream<i32, 2>) -> ()
  return
}"""


@pytest.mark.filterwarnings("ignore:.*waits for @read")
@pytest.mark.parametrize("distance", [0, 2, 6])
def test_a_kernel_waits_for_an_earlier_one_whose_buffer_overlaps_its_own(distance):
    memory = np.arange(12, dtype="i4")
    hclopt.parse(REGION).compile()(memory[:6], memory[distance:][:6])
    assert memory[distance:][:6].tolist() == [5, 4, 3, 2, 1, 0]


def test_one_buffer_has_one_copy_on_the_device():
    text = """func.func @steps(%a: memref<3xi32>, %b: memref<3xi32>) {
      affine.parallel (%i) = (0) to (3) {
        %x = affine.load %a[%i] : memref<3xi32>
        %y = arith.muli %x, %x : i32
        affine.store %y, %a[%i] : memref<3xi32>
      }
      affine.parallel (%i) = (0) to (3) {
        %x = affine.load %b[%i] : memref<3xi32>
        %y = arith.addi %x, %x : i32
        affine.store %y, %b[%i] : memref<3xi32>
      }
      return
    }
    func.func @main(%m: memref<3xi32>) -> memref<3xi32> {
      call @steps(%m, %m) : (memref<3xi32>, memref<3xi32>) -> ()
      return %m : memref<3xi32>
    }"""
    assert run(text, [1, 2, 3], flags=["--pipeline=lower-nvvm", "--stop-after=kernels"]) == [[2, 8, 18]]
