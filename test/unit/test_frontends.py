"""The dialects of other front ends keep their meaning on the way through their makers' tools."""

import shutil

import numpy as np
import pytest
from support import TOOLS, error
from support import hclopt as command

import hclopt

needs_tools = pytest.mark.skipif(not (TOOLS / "iree-opt").exists(), reason="needs the frontends extra")

STABLEHLO = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %y = stablehlo.multiply %x, %x : tensor<3xf32>
  return %y : tensor<3xf32>
}"""


def test_without_a_lowering_pipeline_the_error_names_the_extra():
    assert ".[frontends]" in error(STABLEHLO, "-cse")


@needs_tools
def test_stablehlo_is_converted_and_its_faults_keep_their_lines():
    done = command(STABLEHLO, "--run", "--arg=[1, 2, 3]")
    assert done.stdout == "[1.0, 4.0, 9.0]\n" and "note: converted StableHLO with iree-opt" in done.stderr
    assert "<stdin>:2:" in error(STABLEHLO.replace("%x, %x", "%x, %z"), "--pipeline=lower-llvm")


@pytest.fixture
def kernel(tmp_path):
    def compiled(text, pipeline=""):
        (path := tmp_path / "model.mlir").write_text(text)
        return hclopt.read(path).compile(pipeline=pipeline)

    return compiled


GATHER_AND_SCATTER = """func.func @main(%x: tensor<5x2xi32>, %i: tensor<4x1xINDEX>)
    -> (tensor<4x2xi32>, tensor<5x2xi32>) {
  %rows = "stablehlo.gather"(%x, %i) <{slice_sizes = array<i64: 1, 2>, dimension_numbers = #stablehlo.gather<
      offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}>
    : (tensor<5x2xi32>, tensor<4x1xINDEX>) -> tensor<4x2xi32>
  %sums = "stablehlo.scatter"(%x, %i, %rows) <{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
      inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^update(%old: tensor<i32>, %new: tensor<i32>):
    %sum = stablehlo.add %old, %new : tensor<i32>
    stablehlo.return %sum : tensor<i32>
  }) : (tensor<5x2xi32>, tensor<4x1xINDEX>, tensor<4x2xi32>) -> tensor<5x2xi32>
  return %rows, %sums : tensor<4x2xi32>, tensor<5x2xi32>
}"""


@needs_tools
@pytest.mark.parametrize(
    ("type_", "dtype", "places"),
    [
        ("i32", "i4", [3, -1, 5, 2**31 - 1]),
        ("i64", "i8", [3, 2**32 + 1, 2 - 2**32, -(2**63)]),
        ("ui8", "u1", [3, 255, 128, 3]),
        ("ui64", "u8", [3, 2**64 - 1, 2**32, 0]),
    ],
)
def test_a_gather_clamps_and_a_scatter_drops(kernel, type_, dtype, places):
    table = np.arange(1, 11, dtype="i4").reshape(5, 2)
    rows, sums = kernel(GATHER_AND_SCATTER.replace("INDEX", type_), "optimize")(table, np.array(places, dtype)[:, None])
    assert rows.tolist() == [table[min(max(place, 0), 4)].tolist() for place in places]
    assert sums.tolist() == [(row * (1 + places.count(number))).tolist() for number, row in enumerate(table)]


UNSIGNED = """func.func @main(%x: tensor<4xui8>, %start: tensor<ui64>)
    -> (tensor<i32>, tensor<3xui8>, tensor<3xi32>, tensor<2xui8>) {
  %dot = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<4xui8>, tensor<4xui8>) -> tensor<i32>
  %top, %places = chlo.top_k(%x, k = 3) : tensor<4xui8> -> (tensor<3xui8>, tensor<3xi32>)
  %last = stablehlo.dynamic_slice %x, %start, sizes = [2] : (tensor<4xui8>, tensor<ui64>) -> tensor<2xui8>
  return %dot, %top, %places, %last : tensor<i32>, tensor<3xui8>, tensor<3xi32>, tensor<2xui8>
}"""


@needs_tools
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_unsigned_numbers_stay_unsigned_in_a_library(tmp_path):
    command(UNSIGNED, "--emit=shared", "-o", tmp_path / "unsigned.so")
    results = hclopt.load(tmp_path / "unsigned.so")(np.array([200, 3, 255, 200], "u1"), np.array(2**64 - 1, "u8"))
    assert [each.tolist() for each in results] == [145034, [255, 200, 200], [2, 0, 3], [255, 200]]


@needs_tools
def test_a_nan_ranks_first(kernel):
    text = """func.func @main(%x: tensor<5xf32>) -> tensor<4xi32> {
      %top, %places = chlo.top_k(%x, k = 4) : tensor<5xf32> -> (tensor<4xf32>, tensor<4xi32>)
      return %places : tensor<4xi32>
    }"""
    assert kernel(text)(np.array([-np.inf, -2, np.nan, -1, -np.inf], "f4")).tolist() == [2, 3, 1, 0]


@needs_tools
def test_torch_keeps_unsigned_types_and_dynamic_views(kernel):
    text = """!given = !torch.vtensor<[?,?,2],ui8>
    !viewed = !torch.vtensor<[?,2],ui8>
    func.func @main(%x: !given) -> !viewed {
      %rest = torch.constant.int -1
      %two = torch.constant.int 2
      %sizes = torch.prim.ListConstruct %rest, %two : (!torch.int, !torch.int) -> !torch.list<int>
      %rows = torch.aten.view %x, %sizes : !given, !torch.list<int> -> !viewed
      return %rows : !viewed
    }"""
    given = np.arange(200, 212, dtype="u1").reshape(2, 3, 2)
    assert kernel(text)(given).tolist() == given.reshape(-1, 2).tolist()


@needs_tools
@pytest.mark.parametrize(("real", "dtype", "length"), [("f32", "f4", "3"), ("f16", "f2", "3"), ("f64", "f8", "?")])
@pytest.mark.parametrize("pipeline", ["", "optimize"])
def test_attention_weighs_each_row_alone(kernel, real, dtype, length, pipeline):
    text = f"""!rows = tensor<1x{length}x2x{real}>
    !mask = tensor<1x{length}x{length}xi1>
    func.func @main(%q: !rows, %k: !rows, %mask: !mask) -> !rows {{
      %r = tm_tensor.attention {{scale = 0.5}} ins(%q, %k, %k, %mask : !rows, !rows, !rows, !mask)
          outs(%q : !rows) -> !rows
      return %r : !rows
    }}"""
    queries, keys = np.array([[1, 2], [-1, 0.5], [300, -200]], dtype), np.array([[1, 2], [-1, 0.5], [0.25, -2]], dtype)
    mask = np.array([[1, 1, 0], [0, 0, 0], [1, 1, 1]], bool)
    weights = np.exp(queries.astype("f8") @ keys.T / 2) * mask
    expected = weights @ keys / np.maximum(weights.sum(1, keepdims=True), 1e-300)
    actual = kernel(text, pipeline)(queries[None], keys[None], mask[None])
    np.testing.assert_allclose(actual[0], expected, rtol=4 * np.finfo(dtype).eps)


SORT = """func.func @main(%x: tensor<?x?xf32>, %places: tensor<?x?xi64>) -> (tensor<?x?xf32>, tensor<?x?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xf32>
  %columns = tensor.dim %x, %c1 : tensor<?x?xf32>
  %r:2 = tm_tensor.sort dimension(0) outs(%x, %places : tensor<?x?xf32>, tensor<?x?xi64>) {
  ^bb0(%a: f32, %b: f32, %i: i64, %j: i64):
    %in_order = arith.cmpf oge, %a, %b : f32
    tm_tensor.yield %in_order : i1
  } -> tensor<?x?xf32>, tensor<?x?xi64>
  %top = tensor.extract_slice %r#0[0, 0] [COUNT, %columns] [1, 1] : tensor<?x?xf32> to tensor<SHOWNx?xf32>
  %from = tensor.extract_slice %r#1[0, 0] [COUNT, %columns] [1, 1] : tensor<?x?xi64> to tensor<SHOWNx?xi64>
  %first = tensor.cast %top : tensor<SHOWNx?xf32> to tensor<?x?xf32>
  %second = tensor.cast %from : tensor<SHOWNx?xi64> to tensor<?x?xi64>
  return %first, %second : tensor<?x?xf32>, tensor<?x?xi64>
}"""


@needs_tools
@pytest.mark.parametrize("count", [None, 5])
def test_a_sort_and_a_top_k_keep_equals_in_order_and_rank_nan_highest(kernel, count):
    sort = kernel(SORT.replace("COUNT", str(count or "%rows")).replace("SHOWN", str(count or "?")), "optimize")
    for rows in (5, 8, 37, 100_000) if count else (1, 2, 3, 37, 100_000):
        x = np.random.default_rng(rows).integers(0, rows // 2 + 1, (rows, 2)).astype("f4")
        x[rows // 2, 0] = np.nan
        values, places = sort(x, np.indices(x.shape)[0])
        wanted = np.argsort(-np.nan_to_num(x, nan=np.inf), 0, kind="stable")[:count]
        assert (places == wanted).all() and np.array_equal(values, np.take_along_axis(x, wanted, 0), equal_nan=True)
