import random

import pytest
from breakage import Program
from support import error, hclopt, run, run_here

STAGES = """module @inner {
  func.func private @sub_func0()
  func.func @top(%a: memref<4xi8>, %t: tensor<4xf32>) -> (i8, tensor<4xf32>) attributes {itypes = "u_", otypes = "u_"} {
    %one = arith.constant 1 : i8
    %b = memref.alloc() : memref<4xi8>
    affine.for %i = 0 to 4 {
      %x = affine.load %a[%i] : memref<4xi8>
      affine.store %x, %b[%i] : memref<4xi8>
    } {op_name = "copy"}
    %zero = arith.constant {unsigned} 0 : i8
    %sum = affine.for %i = 0 to 4 iter_args(%total = %zero) -> i8 {
      %x = affine.load %b[%i] : memref<4xi8>
      %y = arith.addi %x, %one : i8
      %next = arith.addi %total, %y {unsigned} : i8
      affine.yield %next : i8
    }
    %squares = linalg.mul ins(%t, %t : tensor<4xf32>, tensor<4xf32>) outs(%t : tensor<4xf32>) -> tensor<4xf32>
    return %sum, %squares : i8, tensor<4xf32>
  }
}"""


def test_signatures_and_names():
    text = hclopt(STAGES, "--pipeline=outline").stdout
    assert '@sub_func1(%arg0: memref<4xi8>, %arg1: memref<4xi8>) attributes {itypes = "us", otypes = ""}' in text
    assert '@sub_func2(%arg0: memref<4xi8>) -> i8 attributes {itypes = "s", otypes = "u"}' in text
    assert '@sub_func3(%arg0: tensor<4xf32>) -> tensor<4xf32> attributes {itypes = "_", otypes = "_"}' in text
    assert run(text, [200, 1, 2, 3], [1, 2, 3, 4]) == [210, [1, 4, 9, 16]]


def test_options_choose_the_stages():
    text = hclopt(STAGES, "--pipeline=outline{function=top stages=copy,2}").stdout
    assert text.count("call @") == 2 and text.index("iter_args") < text.index("func.func private @sub_func1")
    assert "no function 'other'" in error(STAGES, "-outline=function=other")
    assert "no stage 7" in error(STAGES, "-outline=stages=7")


@pytest.mark.parametrize("seed", range(6))
def test_random_programs_keep_their_results(seed):
    text, values = Program(random.Random(seed)).text, [list(range(8)), 3, -2]
    outlined = hclopt(text, "--pipeline=outline").stdout
    assert "call @sub_func0" in outlined and run_here(outlined, values)[0] == run_here(text, values)[0]
