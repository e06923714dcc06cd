"""Temporaries are freed, the program's own buffers are left alone, and loops do not grow the stack."""

import os

import pytest
from support import hclopt, run, run_measuring_memory

# 1 MiB, and every page of it written.
TABLE = """
!t = tensor<131072xindex>
func.func private @table(%seed: index) -> !t {
  %t = tensor.splat %seed : !t
  return %t : !t
}
"""
PRELUDE = "%c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n"
STEP = """
  %table = func.call @table(%state) : (index) -> !t
  %picked = tensor.extract %table[%c1] : !t
  %next = arith.addi %picked, %c1 : index
"""
LOOP = (
    f"%last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %c0) -> index {{ {STEP} scf.yield %next : index }}\n"
)

TEMPORARIES = {
    "returned by a call": f"{LOOP} return %last : index",
    "beside a buffer that the program frees": f"""
        %own = memref.alloc() : memref<index>
        {LOOP}
        memref.store %last, %own[] : memref<index>
        %result = memref.load %own[] : memref<index>
        memref.dealloc %own : memref<index>
        return %result : index""",
    "in a loop of branches": f"""
        cf.br ^loop(%c0 : index)
      ^loop(%state: index):
        {STEP}
        %again = arith.cmpi ult, %next, %n : index
        cf.cond_br %again, ^loop(%next : index), ^done
      ^done:
        return %next : index""",
    "carried by the loop": """
        %first = func.call @table(%c0) : (index) -> !t
        %final = affine.for %i = 0 to %n iter_args(%old = %first) -> !t {
          %x = tensor.extract %old[%c1] : !t
          %next = arith.addi %x, %c1 : index
          %new = func.call @table(%next) : (index) -> !t
          affine.yield %new : !t
        }
        %last = tensor.extract %final[%c0] : !t
        return %last : index""",
}


@pytest.mark.parametrize("kind", TEMPORARIES)
@pytest.mark.parametrize("container", ["{}", "module @inner {{ {} }}", "gpu.module @inner {{ {} }}"])
def test_temporaries_are_freed(kind, container, tmp_path):
    alias, _, table = TABLE.strip().partition("\n")
    main = f"func.func @main(%n: index) -> index {{ {PRELUDE} {TEMPORARIES[kind]} }}"
    (tmp_path / "p.mlir").write_text(f"{alias}\n{container.format(table + main)}")
    results, megabytes = run_measuring_memory(tmp_path / "p.mlir", 1000)
    assert results == [1000] and megabytes < 600


def test_a_returned_view_still_aliases_its_argument():
    text = f"""{TABLE}
    !view = memref<2xindex, strided<[2]>>
    func.func @evens(%a: memref<4xindex>, %n: index) -> !view {{
      {PRELUDE} {LOOP}
      memref.store %last, %a[%c1] : memref<4xindex>
      %view = memref.subview %a[0] [2] [2] : memref<4xindex> to !view
      return %view : !view
    }}
    func.func @main(%a: memref<4xindex>, %n: index) -> memref<4xindex> {{
      {PRELUDE} {LOOP}
      %view = call @evens(%a, %n) : (memref<4xindex>, index) -> !view
      memref.store %last, %view[%c1] : !view
      return %a : memref<4xindex>
    }}"""
    assert run(text, [0, 0, 0, 0], 3) == [[0, 3, 3, 0]]


def test_a_temporary_that_the_program_frees_or_keeps_is_not_freed_again():
    text = """!m = memref<64xi32>
    func.func private @release(%m: !m) { memref.dealloc %m : !m\nreturn }
    func.func private @keep(%cell: memref<!m>, %x: i32) {
      %t = tensor.splat %x : tensor<64xi32>
      %m = bufferization.to_buffer %t : tensor<64xi32> to !m
      memref.store %m, %cell[] : memref<!m>
      return
    }
    func.func @main(%x: i32) -> i32 {
      %cell = memref.alloca() : memref<!m>
      call @keep(%cell, %x) : (memref<!m>, i32) -> ()
      %t = tensor.splat %x : tensor<64xi32>
      %m = bufferization.to_buffer %t : tensor<64xi32> to !m
      call @release(%m) : (!m) -> ()
      %kept = memref.load %cell[] : memref<!m>
      %y = affine.load %kept[0] : !m
      return %y : i32
    }"""
    # glibc then overwrites what is freed, and stops at a second free.
    strict = {**os.environ, "MALLOC_PERTURB_": "85", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
    assert hclopt(text, "--run", "-O0", "--arg=7", env=strict).stdout == "7\n"


@pytest.mark.parametrize(
    "scratch",
    [
        "%fixed = memref.alloca() : memref<64xindex>\n%m = memref.cast %fixed : memref<64xindex> to memref<?xindex>",
        "%m = memref.alloca(%size) : memref<?xindex>",
        "%any = memref.cast %heap : memref<?xindex> to memref<*xindex>\n"
        "%m = func.call @ranked(%any) : (memref<*xindex>) -> memref<?xindex>",
    ],
)
def test_a_long_loop_does_not_grow_the_stack(scratch, tmp_path):
    (tmp_path / "p.mlir").write_text(f"""
    func.func @ranked(%any: memref<*xindex>) -> memref<?xindex> {{
      %m = memref.cast %any : memref<*xindex> to memref<?xindex>
      return %m : memref<?xindex>
    }}
    func.func @main(%n: index, %size: index) -> index {{
      {PRELUDE}
      %heap = memref.alloc(%size) : memref<?xindex>
      %last = scf.for %i = %c0 to %n step %c1 iter_args(%state = %c0) -> index {{
        {scratch}
        memref.store %state, %m[%c1] : memref<?xindex>
        %back = memref.load %m[%c1] : memref<?xindex>
        %next = arith.addi %back, %c1 : index
        scf.yield %next : index
      }}
      return %last : index
    }}""")
    assert run_measuring_memory(tmp_path / "p.mlir", 20_000_000, 64)[0] == [20_000_000]


def test_a_loop_of_branches_does_not_grow_the_stack():
    text = f"""func.func @main(%n: index, %size: index) -> index {{
      {PRELUDE}
      cf.br ^loop(%c0 : index)
    ^loop(%state: index):
      %m = memref.alloca(%size) : memref<?xindex>
      memref.store %state, %m[%c1] : memref<?xindex>
      %back = memref.load %m[%c1] : memref<?xindex>
      %next = arith.addi %back, %c1 : index
      %again = arith.cmpi ult, %next, %n : index
      cf.cond_br %again, ^loop(%next : index), ^done
    ^done:
      return %next : index
    }}"""
    assert run(text, 100_000, 4096, flags=["-O0"]) == [100_000]
