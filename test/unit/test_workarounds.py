import pytest
from support import PROJECT

from hclopt.ir.context import open_context
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import workarounds
from hclopt.passes.workarounds.simplify import PATTERNS, canonicalize_with

ROOM_FOR_EVERY_PATTERN = """
func.func private @use(i32)
func.func private @keep(memref<?xi32>)
func.func @branches(%c: i1, %x: i32, %y: i32, %n: index) -> (i32, i32) {
  %true = arith.constant true
  %one = arith.constant 1 : index
  affine.if affine_set<() : (0 == 0)>() { func.call @use(%x) : (i32) -> () }
  affine.if affine_set<(n) : (n >= 0)>(%n) { func.call @use(%x) : (i32) -> () } else { }
  scf.if %true { func.call @use(%x) : (i32) -> () }
  scf.if %c { func.call @use(%x) : (i32) -> () } else { }
  %chosen = scf.if %c -> i32 { scf.yield %x : i32 } else { scf.yield %y : i32 }
  scf.index_switch %one case 1 { func.call @use(%x) : (i32) -> ()  scf.yield } default { }
  scf.execute_region { func.call @use(%x) : (i32) -> ()  scf.yield }
  %same = scf.for %i = %one to %n step %one iter_args(%kept = %x) -> i32 {
    func.call @use(%kept) : (i32) -> ()
    scf.yield %kept : i32
  }
  cf.cond_br %true, ^taken, ^other
^taken:
  return %chosen, %same : i32, i32
^other:
  return %x, %x : i32, i32
}
func.func @buffers(%m: memref<?xi32>, %x: i32) {
  %four = arith.constant 4 : index
  %heap = memref.alloc(%four) : memref<?xi32>
  %stack = memref.alloca(%four) : memref<?xi32>
  %clone = bufferization.clone %m : memref<?xi32> to memref<?xi32>
  memref.copy %m, %m : memref<?xi32> to memref<?xi32>
  func.call @keep(%heap) : (memref<?xi32>) -> ()
  func.call @keep(%stack) : (memref<?xi32>) -> ()
  func.call @keep(%clone) : (memref<?xi32>) -> ()
  memref.dealloc %clone : memref<?xi32>
  %dead = memref.alloc() : memref<i32>
  %dead_too = memref.alloca() : memref<i32>
  memref.store %x, %dead[] : memref<i32>
  memref.store %x, %dead_too[] : memref<i32>
  return
}
func.func @extents(%n: index, %x: i32, %t: tensor<4xi32>) -> (index, tensor<4xi32>) {
  %zero = arith.constant 0 : index
  %room = tensor.empty(%n) : tensor<?xi32>
  %full = linalg.fill ins(%x : i32) outs(%room : tensor<?xi32>) -> tensor<?xi32>
  %extent = tensor.dim %full, %zero : tensor<?xi32>
  %loose = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %exact = tensor.cast %loose : tensor<?xi32> to tensor<4xi32>
  %holds = shape.const_witness true
  shape.assuming %holds { func.call @use(%x) : (i32) -> () }
  return %extent, %exact : index, tensor<4xi32>
}"""


def simplified(patterns):
    with open_context(print):
        module = ir.Module.parse(ROOM_FOR_EVERY_PATTERN)
        run_passes(module.operation, canonicalize_with(patterns))
        return str(module)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_each_pattern_takes_effect(pattern):
    assert simplified(tuple(each for each in PATTERNS if each != pattern)) != simplified(PATTERNS)


def test_each_workaround_has_a_file_that_shows_upstream_still_needs_it():
    names = {each.module.replace("_", "-") for step in workarounds.BEFORE.values() for each in step}
    for name in names | workarounds.PASSES.keys() - {"work-around", "drop-fences"}:
        assert "check-prefix=UPSTREAM" in (PROJECT / f"test/lit/workarounds/{name}.mlir").read_text()
