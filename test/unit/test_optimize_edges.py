"""What optimize must not change, where a random program would seldom show it."""

import mmap

import numpy as np
import pytest
from support import hclopt as command
from support import run

import hclopt


def optimized(text, options=""):
    return hclopt.parse(text).compile(pipeline=f"optimize{{remarks {options}}}")


def notes(kernel):
    return " ".join(note.message for remark in kernel.diagnostics for note in remark.notes)


def test_a_store_that_its_condition_skips_writes_nothing():
    text = """func.func private @mprotect(index, index, i32) -> i32
    func.func @main(%m: memref<?xf32>, %limit: f32, %protection: i32) {
      %c0 = arith.constant 0 : index
      %c4 = arith.constant 4 : index
      %n = memref.dim %m, %c0 : memref<?xf32>
      %bytes = arith.muli %n, %c4 : index
      %address = memref.extract_aligned_pointer_as_index %m : memref<?xf32> -> index
      %status = call @mprotect(%address, %bytes, %protection) : (index, index, i32) -> i32
      affine.for %i = 0 to %n {
        %x = affine.load %m[%i] : memref<?xf32>
        %is_above = arith.cmpf ogt, %x, %limit : f32
        scf.if %is_above { affine.store %limit, %m[%i] : memref<?xf32> }
      }
      return
    }"""
    kernel, page = optimized(text), np.frombuffer(mmap.mmap(-1, mmap.PAGESIZE), "f4")
    assert "vectorised" in notes(kernel)
    page[::3] = 9
    kernel(page, 9.0, mmap.PROT_READ)
    kernel(page, 4.0, mmap.PROT_READ | mmap.PROT_WRITE)
    assert page[:4].tolist() == [4, 0, 0, 4]


@pytest.mark.parametrize("predicate", ["slt", "sge"])
def test_a_counter_is_compared_with_any_64_bit_number(predicate):
    kernel = optimized(f"""func.func @main(%m: memref<400xi8>, %edge: index) {{
      %one = arith.constant 1 : i8
      affine.for %i = 0 to 400 {{
        %holds = arith.cmpi {predicate}, %i, %edge : index
        scf.if %holds {{ affine.store %one, %m[%i] : memref<400xi8> }}
      }}
      return
    }}""")
    for edge in (-(2**63), 1 - 2**63, -1, 77, 2**63 - 1):
        kernel(marks := np.zeros(400, "i1"), edge)
        assert marks.tolist() == [(i < edge) == (predicate == "slt") for i in range(400)]


@pytest.mark.parametrize(("mark", "is_split"), [("{not_reassoc}", False), ("fastmath<reassoc>", True)])
def test_only_the_flag_lets_a_sum_change_its_order(mark, is_split):
    kernel = optimized(f"""func.func @main(%m: memref<1024xf32>, %start: f32) -> f32 {{
      %sum = affine.for %i = 0 to 1024 iter_args(%so_far = %start) -> f32 {{
        %x = affine.load %m[%i] : memref<1024xf32>
        %next = arith.addf %so_far, %x {mark} : f32
        affine.yield %next : f32
      }}
      return %sum : f32
    }}""")
    assert (kernel(np.ones(1024, "f4"), 2.0**25) > 2**25) == is_split


def test_fast_math_makes_no_nan_of_an_infinite_constant():
    text = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
      %first = arith.constant dense<[3.0, 0xFF800000]> : tensor<2xf32>
      %second = arith.constant dense<[0.5, 4.0]> : tensor<2xf32>
      %0 = arith.mulf %x, %second : tensor<2xf32>
      %1 = arith.mulf %0, %second : tensor<2xf32>
      %2 = arith.mulf %1, %first : tensor<2xf32>
      return %2 : tensor<2xf32>
    }"""
    assert optimized(text, "fast-math")(np.array([4, 1], "f4")).tolist() == [3, -np.inf]


def test_a_graph_may_work_in_a_writable_buffer():
    text = """func.func @main(%buffer: memref<5xi32>) {
      %t = bufferization.to_tensor %buffer restrict writable : memref<5xi32> to tensor<5xi32>
      %squares = arith.muli %t, %t : tensor<5xi32>
      bufferization.materialize_in_destination %squares in writable %buffer : (tensor<5xi32>, memref<5xi32>) -> ()
      return
    }"""
    optimized(text)(numbers := np.arange(5, dtype="i4"))
    assert numbers.tolist() == [0, 1, 4, 9, 16]


def test_a_long_chain_of_shuffles_is_right():
    lines, expected = [], np.arange(60, dtype="f4").reshape(6, 10)
    for n in range(40):
        lines.append(f"""%room{n} = tensor.empty() : tensor<10x6xf32>
          %t{n} = linalg.transpose ins(%v{n} : !given) outs(%room{n} : tensor<10x6xf32>) permutation = [1, 0]
          %flat{n} = tensor.collapse_shape %t{n} [[0, 1]] : tensor<10x6xf32> into tensor<60xf32>
          %w{n} = tensor.expand_shape %flat{n} [[0, 1]] output_shape [6, 10] : tensor<60xf32> into !given
          %v{n + 1} = arith.negf %w{n} : !given""")
    kernel = optimized(f"""!given = tensor<6x10xf32>
    func.func @main(%v0: !given) -> !given {{ {" ".join(lines)} return %v40 : !given }}""")
    actual = kernel(expected)
    for _ in range(40):
        expected = -expected.T.reshape(6, 10)
    assert actual.tolist() == expected.tolist()


@pytest.mark.parametrize("reach", [0, 1, 64])
def test_a_nest_of_sixty_stores_is_right(reach):
    statements = "".join(
        f"""%x{n} = affine.load %m[%i + {64 * n + reach}, %j - 1] : memref<4000x40xi32>
        %y{n} = arith.addi %x{n}, %x{n} : i32
        affine.store %y{n}, %m[%i + {64 * n}, %j] : memref<4000x40xi32>\n"""
        for n in range(60)
    )
    text = f"""func.func @main(%m: memref<4000x40xi32>) {{
      affine.for %j = 1 to 40 {{ affine.for %i = 0 to 64 {{ {statements} }} }}
      return
    }}"""
    before, after = (np.arange(160_000, dtype="i4").reshape(4000, 40) for _ in range(2))
    hclopt.parse(text).compile(opt_level=0)(before)
    hclopt.parse(text).compile(pipeline="optimize", opt_level=0)(after)
    assert np.array_equal(before, after)


def test_threads_work_inside_async_tasks():
    text = """func.func private @fill(%m: memref<1000000xf32>, %x: f32) {
      affine.for %i = 0 to 1000000 {
        %root = math.sqrt %x : f32
        affine.store %root, %m[%i] : memref<1000000xf32>
      }
      return
    }
    func.func @main(%x: f32) -> f32 {
      %count = arith.constant 100 : index
      %m = memref.alloc() : memref<1000000xf32>
      %group = async.create_group %count : !async.group
      affine.for %task = 0 to 100 {
        %done = async.execute {
          func.call @fill(%m, %x) : (memref<1000000xf32>, f32) -> ()
          async.yield
        }
        %rank = async.add_to_group %done, %group : !async.token
      }
      async.await_all %group
      %last = affine.load %m[999999] : memref<1000000xf32>
      return %last : f32
    }"""
    assert run(text, 49, flags=["--pipeline=optimize", "--threads=2"]) == [7]


WEIGHTED = """func.func @main(%x: tensor<64xf32>) -> tensor<64xf32> {
  %weights = arith.constant dense<WEIGHTS> : tensor<64xf32>
  %y = arith.mulf %x, %weights : tensor<64xf32>
  return %y : tensor<64xf32>
}""".replace("WEIGHTS", str([n + 0.5 for n in range(64)]))


@pytest.mark.parametrize(("architecture", "order"), [("aarch64", "<"), ("aarch64_be", ">")])
def test_weights_have_the_byte_order_of_the_target(architecture, order, tmp_path):
    target = [f"--target-triple={architecture}-linux-gnu", "--target-cpu=neoverse-n1"]
    command(WEIGHTED, "--pipeline=optimize", *target, "--emit=obj", "-o", tmp_path / "m.o")
    assert np.array([8.5, 9.5], f"{order}f4").tobytes() in (tmp_path / "m.o").read_bytes()
