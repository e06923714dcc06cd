"""Graphs as models are deployed: of any size, quantised or in bf16, and with attention."""

import platform
import shutil

import numpy as np
import pytest
from support import hclopt as command

import hclopt

NUMBERS = np.random.default_rng(0)
needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="names CPUs of x86")


def constant(array):
    element = f"{array.dtype.kind}{8 * array.itemsize}"
    return f'arith.constant dense<"0x{array.tobytes().hex()}"> : tensor<{"x".join(map(str, array.shape))}x{element}>'


def generic(name, loops, inputs, output, body):
    """Each operand is its name, its type and its subscripts. The body makes %r from %x0, %x1... and %old."""
    maps = ", ".join(f"affine_map<({loops}) -> ({each[2]})>" for each in (*inputs, output))
    kinds = ", ".join('"parallel"' if each in output[2] else '"reduction"' for each in loops.split(", "))
    *elements, result = (each[1].rpartition("x")[2].rpartition("<")[2][:-1] for each in (*inputs, output))
    return f"""{name} = linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}
        ins({", ".join(each[0] for each in inputs)} : {", ".join(each[1] for each in inputs)})
        outs({output[0]} : {output[1]}) {{
      ^bb0({"".join(f"%x{n}: {each}, " for n, each in enumerate(elements))}%old: {result}):
        {body}
        linalg.yield %r : {result}
      }} -> {output[1]}"""


def attention():
    """Two queries' heads share each head of keys, and the mask is added to the scores."""
    queries, keys, scores, rows = (f"tensor<{each}xf32>" for each in ("4x?x16", "2x?x16", "4x?x?", "4x?"))
    mask, every, grouped = "tensor<?x?xf32>", "h, q, k", "h floordiv 2, k, d"
    product = "%p = arith.mulf %x0, %x1 : f32\n%r = arith.addf %old, %p : f32"

    def each_score(name, first, second, body):
        return generic(name, every, [(first, scores, every), second], ("%square", scores, every), body)

    def each_row(name, source, start, op):
        body = f"%r = arith.{op} %old, %x0 : f32"
        return generic(name, every, [(source, scores, every)], (start, rows, "h, q"), body)

    steps = [
        generic(
            "%s", "h, q, k, d", [("%q", queries, "h, q, d"), ("%k", keys, grouped)], ("%square", scores, every), product
        ),
        each_score("%masked", "%s", ("%mask", mask, "q, k"), "%r = arith.addf %x0, %x1 : f32"),
        each_row("%top", "%masked", "%lows", "maximumf"),
        each_score("%e", "%masked", ("%top", rows, "h, q"), "%d = arith.subf %x0, %x1 : f32\n%r = math.exp %d : f32"),
        each_row("%sum", "%e", "%zeros", "addf"),
        each_score("%w", "%e", ("%sum", rows, "h, q"), "%r = arith.divf %x0, %x1 : f32"),
        generic(
            "%y", "h, q, d, k", [("%w", scores, every), ("%v", keys, grouped)], ("%room", queries, "h, q, d"), product
        ),
    ]
    return f"""func.func @main(%q: {queries}, %k: {keys}, %v: {keys}, %mask: {mask}) -> {queries} {{
      %c1 = arith.constant 1 : index
      %zero = arith.constant 0.0 : f32
      %low = arith.constant 0xFF800000 : f32
      %new = tensor.dim %q, %c1 : {queries}
      %all = tensor.dim %k, %c1 : {keys}
      %square = tensor.splat %zero[%new, %all] : {scores}
      %zeros = tensor.splat %zero[%new] : {rows}
      %lows = tensor.splat %low[%new] : {rows}
      %room = tensor.splat %zero[%new] : {queries}
      {" ".join(steps)}
      return %y : {queries}
    }}"""


@pytest.mark.parametrize("threads", [1, 2])
def test_attention_is_fused_for_any_length_and_keeps_its_bits(threads):
    module = hclopt.parse(attention())
    plain, fused = module.compile(), module.compile(pipeline=f"optimize{{remarks threads={threads}}}")
    assert all("rows at a time" in each.message for each in fused.diagnostics) and fused.diagnostics
    for new, length in ((1, 1), (1, 70), (49, 49), (100, 131), (0, 3)):
        q, k, v = (NUMBERS.normal(size=shape).astype("f4") for shape in ((4, new, 16), *[(2, length, 16)] * 2))
        mask = np.triu(np.full((new, length), -np.inf, "f4"), length - new + 1)
        weights = np.exp(q @ k.repeat(2, 0).transpose(0, 2, 1) + mask, dtype="f8")
        assert fused(q, k, v, mask).tobytes() == plain(q, k, v, mask).tobytes()
        assert np.allclose(fused(q, k, v, mask), weights / weights.sum(2, keepdims=True) @ v.repeat(2, 0), atol=1e-4)
    with pytest.raises(hclopt.Error, match="the extents of this op's operands do not agree"):
        fused(q, k, v, np.zeros((5, 5), "f4"))


def quantised(weights, sums):
    x, w, y = (
        f"tensor<?x{len(weights)}xi8>",
        f"tensor<{len(weights)}x{weights.shape[1]}xi8>",
        f"tensor<?x{weights.shape[1]}x{sums}>",
    )
    body = f"""%a = arith.extui %x0 : i8 to {sums}
        %b = arith.extsi %x1 : i8 to {sums}
        %z = arith.extui %x2 : i8 to {sums}
        %three = arith.constant 3 : {sums}
        %left = arith.subi %a, %z : {sums}
        %right = arith.subi %b, %three : {sums}
        %p = arith.muli %left, %right : {sums}
        %r = arith.addi %old, %p : {sums}"""
    operands = [("%x", x, "i, k"), ("%w", w, "k, j"), ("%point", "tensor<i8>", "")]
    return f"""func.func @main(%x: {x}, %point: tensor<i8>, %start: {y}) -> {y} {{
      %w = {constant(weights)}
      {generic("%y", "i, j, k", operands, ("%start", y, "i, j"), body)}
      return %y : {y}
    }}"""


@pytest.mark.parametrize("options", ["", pytest.param("cpu=haswell", marks=needs_x86)])
@pytest.mark.parametrize(("sums", "depth"), [("i32", 70_001), ("i64", 70_001), ("i64", 131)])
def test_products_of_bytes_are_exact_also_where_they_outgrow_32_bits(options, sums, depth):
    weights = NUMBERS.integers(-128, 128, (depth, 19), "i1")
    weights[:, 0] = -128
    kernel = hclopt.parse(quantised(weights, sums)).compile(pipeline=f"optimize{{{options}}}")
    x = NUMBERS.integers(0, 256, (9, depth), "u1")
    x[0] = 255
    wanted = (x.astype("i8") - 2) @ (weights.astype("i8") - 3)
    start = np.zeros(wanted.shape, f"i{int(sums[1:]) // 8}")
    assert (kernel(x.view("i1"), np.array(2, "i1"), start) == wanted.astype(start.dtype)).all()


BF16 = """func.func @main(%a: tensor<?x64xbf16>, %b: tensor<64x32xbf16>, %c: tensor<?x32xf32>) -> tensor<?x32xf32> {
  %r = linalg.matmul ins(%a, %b : tensor<?x64xbf16>, tensor<64x32xbf16>) outs(%c : tensor<?x32xf32>) -> tensor<?x32xf32>
  return %r : tensor<?x32xf32>
}"""


@needs_x86
def test_dot_products_are_used_where_the_cpu_has_them_and_they_are_allowed():
    def has(word, text, cpu, *flags):
        return word in command(text, "--pipeline=optimize", f"--target-cpu={cpu}", *flags).stdout

    of_bytes = quantised(np.ones((64, 32), "i1").cumsum(0, "i1"), "i32")
    assert has("vpdpbusd.512", of_bytes, "znver4") and not has("vpdpbusd", of_bytes, "haswell")
    assert has("vdpbf16ps", BF16, "znver4", "--fast-math") and not has("vdpbf16ps", BF16, "znver4")


@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_a_library_is_no_larger_than_its_weights(tmp_path):
    filters, table = NUMBERS.normal(size=(64, 64, 3, 3)).astype("f4"), NUMBERS.integers(-128, 128, (1024, 512), "i1")
    x, y, narrow, wide = (
        "tensor<1x64x34x34xf32>",
        "tensor<1x64x32x32xf32>",
        "tensor<1024x512xi8>",
        "tensor<1024x512xf32>",
    )
    body = "%r = arith.sitofp %x0 : i8 to f32"
    widening = generic("%reals", "i, j", [("%bytes", narrow, "i, j")], ("%room", wide, "i, j"), body)
    text = f"""func.func @main(%x: {x}, %y: {y}, %u: tensor<1x1024xf32>, %v: tensor<1x512xf32>)
        -> ({y}, tensor<1x512xf32>) {{
      %w = {constant(filters)}
      %t = linalg.conv_2d_nchw_fchw ins(%x, %w : {x}, tensor<64x64x3x3xf32>) outs(%y : {y}) -> {y}
      %bytes = {constant(table)}
      %room = tensor.empty() : {wide}
      {widening}
      %s = linalg.matmul ins(%u, %reals : tensor<1x1024xf32>, {wide}) outs(%v : tensor<1x512xf32>) -> tensor<1x512xf32>
      return %t, %s : {y}, tensor<1x512xf32>
    }}"""
    command(text, "--pipeline=optimize", "--fast-math", "--emit=shared", "-o", path := tmp_path / "small.so")
    assert path.stat().st_size < filters.nbytes + table.nbytes + 200_000
    image, row = NUMBERS.normal(size=(1, 64, 34, 34)).astype("f4"), NUMBERS.normal(size=(1, 1024)).astype("f4")
    windows = np.lib.stride_tricks.sliding_window_view(image, (3, 3), (2, 3))
    for _ in range(2):
        convolved, product = hclopt.load(path)(image, np.zeros((1, 64, 32, 32), "f4"), row, np.zeros((1, 512), "f4"))
        assert np.allclose(convolved, np.einsum("nchwij,fcij->nfhw", windows, filters, optimize=True), atol=0.01)
        assert np.allclose(product, row @ table, atol=0.05)
