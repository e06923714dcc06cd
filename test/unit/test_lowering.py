"""Lowered programs, compared with numpy and Python."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import WITHOUT_FRONTENDS, hclopt, run

UNARY = {
    **{name: getattr(math, name) for name in ["acos", "asin", "asinh", "atan", "atanh", "ceil", "cos", "cosh", "erf"]},
    **{name: getattr(math, name) for name in ["erfc", "exp", "expm1", "floor", "log", "log10", "log1p", "log2", "sin"]},
    **{name: getattr(math, name) for name in ["sinh", "sqrt", "tan", "tanh", "trunc"]},
    **{"absf": abs, "cbrt": np.cbrt, "exp2": np.exp2, "roundeven": round, "rsqrt": lambda x: x**-0.5},
}


@pytest.mark.parametrize(
    ("type_", "x", "tolerance"),
    [
        ("f64", 1e-12, 1e-12),
        ("f32", 0.625, 1e-6),
        ("f16", 0.625, 2e-3),
        ("bf16", 0.625, 1e-2),
        ("vector<1xf32>", [0.5], 1e-6),
    ],
)
def test_math(type_, x, tolerance):
    body = "\n".join(f"%{name} = math.{name} %x : {type_}" for name in UNARY)
    types = ", ".join([type_] * len(UNARY))
    text = f"func.func @main(%x: {type_}) -> ({types}) {{ {body}\nreturn %{', %'.join(UNARY)} : {types} }}"
    wanted = [function(np.ravel(x)[0].item()) for function in UNARY.values()]
    np.testing.assert_allclose(np.ravel(run(text, x)), wanted, rtol=tolerance)


def test_expm1_is_precise_beside_ops_that_libm_conversion_lacks():
    xs = [-800.0, -30.0, -0.99, -1e-9, 0.0, 1e-300, 3e-16, 1e-5, 0.99, 1.0, 700.0]
    type_ = f"vector<{len(xs)}xf64>"
    text = f"""func.func @main(%x: {type_}) -> {type_} {{
      %e = math.expm1 %x : {type_}
      %r = math.copysign %e, %x : {type_}
      return %r : {type_}
    }}"""
    np.testing.assert_allclose(np.ravel(run(text, xs)), np.expm1(xs), rtol=1e-15)


@pytest.mark.parametrize("a", [10**30, -(10**30), -14])
@pytest.mark.parametrize("b", [7, -7])
def test_wide_division_and_rounding_divisions(a, b):
    names = ["divsi", "floordivsi", "ceildivsi", "remsi"]
    body = "\n".join(f"%{name} = arith.{name} %a, %b : i128" for name in names)
    text = f"""func.func @main(%a: i128, %b: i128) -> (i128, i128, i128, i128) {{
      {body}\nreturn %{", %".join(names)} : i128, i128, i128, i128 }}"""
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    assert run(text, a, b) == [quotient, a // b, -(-a // b), a - quotient * b]


@given(st.data())
def test_pack_and_unpack(data):
    shape = data.draw(st.lists(st.integers(1, 5), min_size=1, max_size=3))
    order = data.draw(st.permutations(range(len(shape))))
    tiled = data.draw(st.permutations(range(len(shape))))[: data.draw(st.integers(1, len(shape)))]
    tiles = {d: data.draw(st.integers(1, 3)) for d in tiled}
    source = np.arange(math.prod(shape)).reshape(shape)
    wanted = np.full([-(-shape[d] // tiles.get(d, 1)) for d in order] + list(tiles.values()), -1)
    for index in np.ndindex(*shape):
        wanted[(*(index[d] // tiles.get(d, 1) for d in order), *(index[d] % tiles[d] for d in tiled))] = source[index]
    plain, packed = (f"tensor<{'x'.join(map(str, extents))}xi32>" for extents in (shape, wanted.shape))
    how = f"outer_dims_perm = {order} inner_dims_pos = {tiled} inner_tiles = {list(tiles.values())}"
    text = f"""func.func @main(%a: {plain}, %pad: i32) -> ({packed}, {plain}) {{
      %room = tensor.empty() : {packed}
      %p = linalg.pack %a padding_value(%pad : i32) {how} into %room : {plain} -> {packed}
      %back = tensor.empty() : {plain}
      %u = linalg.unpack %p {how} into %back : {packed} -> {plain}
      return %p, %u : {packed}, {plain}
    }}"""
    assert run(text, source.tolist(), -1) == [wanted.tolist(), source.tolist()]


@pytest.mark.parametrize("kind", ["tensor", "memref"])
def test_softmax(kind):
    operation = "linalg.softmax dimension(0) ins(%a : !t) outs(%b : !t)"
    body = f"%r = {operation} -> !t\nreturn %r : !t" if kind == "tensor" else f"{operation}\nreturn %b : !t"
    text = f"!t = {kind}<?x2xf32>\nfunc.func @main(%a: !t, %b: !t) -> !t {{ {body} }}"
    x = np.array([[1, 500], [2, 501], [4, 499]])
    powers = np.exp(x - x.max(0))
    np.testing.assert_allclose(run(text, x.tolist(), x.tolist())[0], powers / powers.sum(0), rtol=1e-5)


@pytest.mark.parametrize("width", range(1, 8))
@pytest.mark.parametrize(
    "passes",
    ["lower-llvm", "convert-to-llvm", "finalize-memref-to-llvm,convert-func-to-llvm,reconcile-unrealized-casts"],
)
def test_narrow_integers_take_a_byte_each(width, passes):
    text = f"""!m = memref<3xi{width}>
    func.func @main(%a: !m, %i: index, %j: index) -> !m {{
      %x = memref.load %a[%i] : !m
      memref.store %x, %a[%j] : !m
      return %a : !m
    }}"""
    lowered = hclopt(text, f"--pipeline={passes}").stdout
    assert f"!llvm.ptr -> i{width}" in lowered and "i8" not in lowered and "cast" not in lowered
    top = 1 if width == 1 else -1
    assert run(text, [0, top, 0], 1, 2, flags=[f"--pipeline={passes}"]) == [[0, top, top]]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("func.func @f(%a: !torch.vtensor<[2],f32>) { return }", "output_type='linalg-on-tensors'"),
        ("func.func @f() {\n %0 = torch.constant.int 1\n return }", "belongs to torch-mlir"),
        ('func.func @f() {\n "tm_tensor.scan"() : () -> ()\n return }', "with torch-mlir-opt"),
        ("memref.global @w : memref<9xf32> = dense_resource<__elided__>", "without eliding"),
        ("func.func @f() { %0 = gpu.thread_id x\n return }", "1:23: error: cannot lower 'gpu.thread_id'"),
        (
            "func.func @f(%x: i32) -> f32 {\n%y = builtin.unrealized_conversion_cast %x : i32 to f32\n"
            "return %y : f32 }",
            "2:6: error: cannot lower 'builtin.unrealized_conversion_cast'",
        ),
    ],
)
def test_what_cannot_be_lowered_is_explained(text, message):
    assert message in hclopt(text, "--pipeline=lower-llvm", status=1, command=WITHOUT_FRONTENDS).stderr


def test_a_mask_in_a_resource_blob():
    text = """func.func @main(%x: tensor<2x2xi8>) -> tensor<2x2xi8> {
      %mask = arith.constant dense_resource<mask> : tensor<2x2xi1>
      %zeros = arith.constant dense<0> : tensor<2x2xi8>
      %kept = arith.select %mask, %x, %zeros : tensor<2x2xi1>, tensor<2x2xi8>
      return %kept : tensor<2x2xi8>
    }
    {-# dialect_resources: { builtin: { mask: "0x0100000001000101" } } #-}"""
    assert run(text, [[1, 2], [3, 4]]) == [[[1, 0], [3, 4]]]


def test_each_leftover_op_is_named():
    text = 'func.func @f() {\n"a.one"() : () -> ()\n"torch.two"() : () -> ()\nreturn }'
    shown = hclopt(
        text, "--pipeline=lower-llvm", "-allow-unregistered-dialect", status=1, command=WITHOUT_FRONTENDS
    ).stderr
    assert (
        "<stdin>:2:1: error: cannot lower 'a.one'" in shown and "<stdin>:3:1: error: cannot lower 'torch.two'" in shown
    )
