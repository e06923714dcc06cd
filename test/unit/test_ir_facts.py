"""The one home of each fact about types, comparisons, accesses and affine expressions."""

import itertools

import pytest

from hclopt.ir import affine, constants, ops, predicates, sizes
from hclopt.ir.accesses import access_of
from hclopt.native.bindings import ir


@pytest.fixture(autouse=True)
def context():
    with ir.Context(), ir.Location.unknown():
        yield


@pytest.mark.parametrize(
    ("spelling", "size"),
    [
        *sizes.BYTES.items(),
        *(("i3", 1), ("i24", 4), ("i65", 16), ("i129", 32), ("i300", 48), ("f8E5M2", 1)),
        *(("complex<f32>", 8), ("vector<3xf32>", 16), ("vector<3x3xf32>", 48), ("vector<9xi1>", 2)),
        *(("vector<f64>", 8), ("memref<4xf32>", None)),
    ],
)
def test_an_elements_size(spelling, size):
    assert sizes.element_bytes(ir.Type.parse(spelling)) == size


def test_a_blob_has_a_size_only_where_a_buffer_is_laid_out_alike():
    spellings = ("i1", "index", "complex<f64>", "i24", "i128", "vector<2xf32>")
    assert [sizes.blob_bytes(ir.Type.parse(each)) for each in spellings] == [1, 8, 16, None, None, None]


@pytest.mark.parametrize(
    ("op", "type_", "table"), [("cmpi", "i8", predicates.INTEGER), ("cmpf", "f32", predicates.FLOAT)]
)
def test_predicates_are_numbered_as_mlir_numbers_them(op, type_, table):
    lines = "\n".join(f"arith.{op} {each.name}, %a, %a : {type_}" for each in table)
    module = ir.Module.parse(f"func.func @f(%a: {type_}) {{ {lines}\n return }}")
    assert tuple(map(predicates.of, ops.walk(module.operation, (f"arith.{op}",)))) == table
    assert [each.code for each in table] == list(range(len(table)))


def test_the_operands_of_an_access():
    module = ir.Module.parse("""func.func @f(%m: memref<8xf32>, %i: index) {
      %x = affine.load %m[symbol(%i) + 1] : memref<8xf32>
      memref.store %x, %m[%i] : memref<8xf32>
      return
    }""")
    body = ops.body(ops.children(module.operation)[0])
    load, store = map(access_of, ops.ops_in(body)[:2])
    assert (load.stores, store.stores) == (False, True)
    assert load.buffer == store.buffer == body.arguments[0]
    assert load.value == store.value
    assert load.subscripts == store.subscripts == [body.arguments[1]]
    assert store.map is None
    assert affine.fold_map(load.map, affine.NUMBERS, [3]) == [4]


@pytest.mark.parametrize(
    "text", ["i * -3 + j", "(i + j) mod 4", "(i - j) floordiv 3", "(i * 2 - j) ceildiv 4", "(i + 8) mod 16", "i mod s"]
)
def test_an_expression_stays_in_its_range(text):
    map_ = ir.Attribute.parse(f"affine_map<(i, j)[s] -> ({text})>").value
    ranges = [(5, 6), (-2, 3), (2, 7)]
    [(low, high)] = affine.fold_map(map_, affine.INTERVALS, ranges)
    points = itertools.product(*(range(first, last + 1) for first, last in ranges))
    assert all(low <= affine.fold_map(map_, affine.NUMBERS, point)[0] <= high for point in points)


@pytest.mark.parametrize(
    ("element", "numbers"),
    [
        *(("i1", [1, 0, 1]), ("i3", [-4, 3, -1]), ("ui3", [7, 0]), ("i24", [-(2**23), 5]), ("i100", [-(2**99), 2**70])),
        *(("bf16", [1.5, -0.25]), ("i5", [-3]), ("i1", [1])),
    ],
)
@pytest.mark.parametrize("times", [1, 200])
def test_constants_that_numpy_cannot_hold(element, numbers, times):
    numbers = numbers * times
    assert constants.to_numbers(ir.Attribute.parse(f"dense<{numbers}> : tensor<{len(numbers)}x{element}>")) == numbers
