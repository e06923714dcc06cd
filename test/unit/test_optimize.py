"""Each transformation is seen to happen, and to leave every bit of the results as it was."""

import platform
import re

import numpy as np
import pytest
from support import PROJECT, compile_here, error, hclopt, run

from hclopt.kernels.plan import machine


def kernel(signature, body):
    """`load A[i, j]` and `store %x, A[i, j]` are spelt out, and `for i 0 9 {` is an affine loop."""
    types = dict(re.findall(r"%(\w+): (memref<[^>]*>)", signature))
    body = re.sub(r"for (\w+) (\S+) (\S+) \{", r"affine.for %\1 = \2 to \3 {", body)

    def access(match):
        indices = re.sub("(?=[a-z])", "%", match[3])
        return f"affine.{match[1]}%{match[2]}[{indices}] : {types[match[2]]}"

    body = re.sub(r"(load |store %\w+, )([A-Z])\[(.*?)\]", access, body)
    return f"#same = affine_map<(d) -> (d)>\nfunc.func @main({signature}) {{\n{body}\nreturn\n}}"


def update(target, left, right, element="f64", by="mul", into="sub"):
    kind = element[0]
    return f"""%l = load {left}\n%r = load {right}\n%t = load {target}\n%p = arith.{by}{kind} %l, %r : {element}
        %n = arith.{into + kind * (len(into) == 3)} %t, %p : {element}\nstore %n, {target}"""


SQUARES = "%A: memref<83x83xf64>, %B: memref<83x83xf64>, %C: memref<83x83xf64>"
INTEGERS = SQUARES.replace("f64", "i32")
LOOPS = {
    "packed contraction": kernel(
        SQUARES, f"for i 0 83 {{ for j 0 83 {{ for k 0 83 {{ {update('C[i, j]', 'A[i, k]', 'B[k, j]')} }} }} }}"
    ),
    "packed contraction with": kernel(
        INTEGERS,
        f"""for i 0 83 {{ for j 0 #same(%i) {{ for k 0 83 {{
            {update("C[i, j]", "A[k, i]", "B[j, k]", "i32", "add", "minsi")} }} }} }}""",
    ),
    "moved innermost": kernel(
        SQUARES, f"for j 0 83 {{ for i 1 83 {{ {update('C[i, j]', 'C[i - 1, j]', 'B[i, j]')} }} }}"
    ),
    "across its inner loops": kernel(
        SQUARES, f"for i 0 83 {{ for k 0 83 {{ {update('C[i, 0]', 'A[i, k]', 'B[0, k]')} }} }}"
    ),
    "jammed": kernel(SQUARES, f"for i 0 83 {{ for k 0 83 {{ {update('C[0, k]', 'A[i, k]', 'B[i, 0]')} }} }}"),
    "tiled": kernel(SQUARES, f"for i 0 83 {{ for j 0 83 {{ {update('C[i, j]', 'A[j, i]', 'B[i, j]')} }} }}"),
    "transposed in registers": kernel(
        SQUARES.replace("83x83", "300x512"),
        f"for i 0 300 {{ for j 0 299 {{ {update('C[i, j]', 'A[j, i]', 'B[i, j]')} }} }}",
    ),
    "fused": kernel(
        SQUARES,
        f"""for i 1 82 {{ for j 0 83 {{ {update("B[i, j]", "A[i + 1, j]", "A[i - 1, j]")} }} }}
            for i 1 82 {{ for j 0 83 {{ {update("A[i, j]", "B[i + 1, j]", "B[i - 1, j]")} }} }}""",
    ),
    "rectangles and triangles": kernel(
        SQUARES, f"for i 0 83 {{ for k 0 #same(%i) {{ {update('C[0, i]', 'A[i, k]', 'C[0, k]')} }} }}"
    ),
    "along diagonals": kernel(
        SQUARES,
        """for i 1 83 { for j 1 82 { %a = load A[i, j - 1]\n%b = load A[i - 1, j + 1]
           %s = arith.addf %a, %b : f64\n%c = arith.divf %b, %s : f64\nstore %c, A[i, j] } }""",
    ),
    "split at the iteration": kernel(
        INTEGERS,
        f"""for k 0 83 {{ for i 0 83 {{ for j 0 83 {{
            {update("A[i, j]", "A[i, k]", "A[k, j]", "i32", "sub", "minsi")} }} }} }}""",
    ),
    "moved outermost": kernel(
        SQUARES,
        f"""for i 0 83 {{ for j 0 83 {{ for k 0 #same(%i) {{ {update("B[i, j]", "A[i, k]", "B[k, j]")} }}
            {update("B[i, j]", "C[i, j]", "A[i, i]")} }} }}""",
    ),
}
LINALG = """
func.func @main(%x: tensor<2x5x13x21xf32>, %w: tensor<11x5x3x3xf32>, %y: tensor<2x11x6x10xf32>)
    -> tensor<2x11x6x10xf32> {
  %r = linalg.conv_2d_nchw_fchw {strides = dense<2> : vector<2xi64>}
      ins(%x, %w : tensor<2x5x13x21xf32>, tensor<11x5x3x3xf32>) outs(%y : tensor<2x11x6x10xf32>)
      -> tensor<2x11x6x10xf32>
  %e = tensor.empty() : tensor<2x11x6x10xf32>
  %s = linalg.softmax dimension(3)
      ins(%r : tensor<2x11x6x10xf32>) outs(%e : tensor<2x11x6x10xf32>) -> tensor<2x11x6x10xf32>
  return %s : tensor<2x11x6x10xf32>
}"""
DYNAMIC = """
func.func @main(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}"""
SUM = """
func.func @main(%a: memref<4096xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %total = affine.for %i = 0 to 4096 iter_args(%sum = %zero) -> f32 {
    %x = affine.load %a[%i] : memref<4096xf32>
    %next = arith.addf %sum, %x : f32
    affine.yield %next : f32
  }
  return %total : f32
}"""


def remarks_if_same(text, options="", shapes=(None,)):
    plain, entry, _ = compile_here(text, "lower-llvm", 0)
    fast, _, said = compile_here(text, f"optimize{{remarks {options}}},lower-llvm", 2)
    random = np.random.default_rng(0)
    for given in shapes:
        sizes = given or [slot.shape for slot in entry.arguments]
        values = [slot.element.random(random, shape) for slot, shape in zip(entry.arguments, sizes, strict=True)]
        values = [each / 8 if each.dtype.kind == "f" else each for each in values]
        before, after = (program.call(values, read_back=True).named() for program in (plain, fast))
        assert all(np.isfinite(each).all() for each in before.values())
        assert {name: each.tobytes() for name, each in after.items()} == {
            name: each.tobytes() for name, each in before.items()
        }
    return " ".join(each.message for remark in said for each in (remark, *remark.notes))


@pytest.mark.parametrize("done", LOOPS)
def test_transformation(done, monkeypatch):
    monkeypatch.setattr(machine, "describe", lambda *_: machine.Machine(32, 16, 2 << 10, 16 << 10))
    assert done in remarks_if_same(LOOPS[done])


@pytest.mark.parametrize("bits", [128, 512])
def test_a_strided_convolution_and_softmax_on_tensors(bits):
    assert "results in registers" in remarks_if_same(LINALG, f"vector-bits={bits}")


def test_sizes_known_only_at_run_time_on_threads():
    sizes = [(0, 5, 5), (5, 0, 5), (1, 1, 1), (4, 1, 4), (7, 300, 33), (700, 9, 17)]
    shapes = [[(rows, depth), (depth, columns), (rows, columns)] for rows, depth, columns in sizes]
    assert "results in registers" in remarks_if_same(DYNAMIC, "threads=3", shapes)


def test_parallel_loops_and_tiled_bounds_are_read():
    text = kernel(
        f"{SQUARES}",
        f"""affine.parallel (%j, %i) = (0, 1) to (83, min(80, 90)) step (1, 2) {{
          {update("C[i, j]", "A[i, j]", "B[i, j]")} }}
        %c0 = arith.constant 0 : index\n%c1 = arith.constant 1 : index\n%c83 = arith.constant 83 : index
        scf.parallel (%j, %i) = (%c0, %c0) to (%c83, %c83) step (%c1, %c1) {{
          %x = memref.load %C[%i, %j] : memref<83x83xf64>\nmemref.store %x, %A[%i, %j] : memref<83x83xf64>
        }}""",
    )
    assert remarks_if_same(text).count("moved innermost") == 2


def test_index_arithmetic_that_wraps_stays_as_written():
    body = """%big = arith.constant 549755813881 : index\n%seed = arith.constant 1234567891 : index
      %four = arith.constant 4 : index
      for i 0 300 { %a = arith.addi %i, %seed : index\n%b = arith.muli %a, %big : index
      %c = arith.muli %b, %four : index\n%d = arith.floordivsi %c, %four : index
      %e = arith.index_cast %d : index to i64\nstore %e, A[i] }"""
    remarks_if_same(kernel("%A: memref<300xi64>", body))


def test_only_fast_math_reorders_a_sum():
    values = [2.0**24, *[1.0] * 4095]
    assert run(SUM, values, flags=["--pipeline=optimize", "-O3"]) == [2.0**24]
    assert 2.0**24 < run(SUM, values, flags=["--pipeline=optimize", "--fast-math", "-O3"])[0] <= 2.0**24 + 4096


def test_remarks_say_why_not():
    text = kernel("%A: memref<999xf32>", "for i 0 999 {\n%x = load A[i]\nvector.print %x : f32\n}")
    said = hclopt(text, "--pipeline=optimize", "--remarks").stderr
    assert "<stdin>:3:1: remark: not optimised: it contains 'vector.print'" in said and "<stdin>:5:1: note" in said
    assert hclopt(text, "--pipeline=optimize").stderr == ""


def test_the_named_cpu_sets_the_width():
    text = (PROJECT / "examples/product.mlir").read_text()
    if platform.machine() != "x86_64":
        pytest.skip("names x86 CPUs")
    for cpu, lanes in (("x86-64", 4), ("haswell", 8), ("skylake-avx512", 16)):
        printed = hclopt(text, "--pipeline=optimize", "-O3", f"--target-cpu={cpu}").stdout
        assert re.search(rf"iter_args.*vector<{lanes}xf32>", printed)


def test_optimized_ir_reads_back_and_is_not_optimized_twice():
    once = hclopt(LINALG, "--pipeline=optimize").stdout
    assert once == hclopt(LINALG, "--pipeline=optimize").stdout
    twice = hclopt(once, "--pipeline=optimize").stdout
    assert run(twice, *["random"] * 3) == run(LINALG, *["random"] * 3)


@pytest.mark.parametrize("flag", ["--fast-math", "--threads=2", "--remarks"])
def test_a_flag_of_optimize_is_refused_without_it(flag):
    assert "needs the optimize pipeline" in error(SUM, flag, "--run", "--arg=random", status=2)


def test_repeat_gives_each_run_the_same_arguments_and_reports_the_time():
    text = kernel(
        "%A: memref<1xi32>", "%x = load A[0]\nvector.print %x : i32\n%y = arith.addi %x, %x : i32\nstore %y, A[0]"
    )
    done = hclopt(text, "--run", "--arg=[3]", "--repeat=3")
    assert done.stdout == "3\n3\n3\n"
    assert re.search(r"@main ran in [\d.]+ ms \(median of 3 runs, .*; compiling took \d+ ms", done.stderr)


def test_bounds_are_checked_before_the_loops_are_rewritten():
    text = kernel("%A: memref<999xf32>", "for i 0 1000 {\n%x = load A[0]\nstore %x, A[i]\n}")
    said = error(text, "--pipeline=optimize,lower-llvm", "--run", "--check-bounds", "--arg=random")
    assert said.startswith("<stdin>:5:1: error: assertion failed: out-of-bounds")
