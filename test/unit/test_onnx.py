"""ONNX files give what ONNX's own reference gives, or a message that names the cause."""

import numpy as np
import pytest
from support import TOOLS, error
from support import hclopt as command

import hclopt

onnx = pytest.importorskip("onnx")
pytestmark = pytest.mark.skipif(not (TOOLS / "torch-mlir-opt").exists(), reason="needs the frontends extra")
node = onnx.helper.make_node


def saved(path, nodes, weights=(), opset=17, **options):
    """It takes `x` and gives `y`, each with any number of rows."""
    x, y = (onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["rows", 48]) for name in "xy")
    held = [onnx.numpy_helper.from_array(np.asarray(value), name) for name, value in dict(weights).items()]
    opsets = [onnx.helper.make_opsetid(each, 1 if each else opset) for each in {"", *(n.domain for n in nodes)}]
    model = onnx.helper.make_model(onnx.helper.make_graph(nodes, "any name", [x], [y], held), opset_imports=opsets)
    onnx.save(model, path, **options)
    return path


def test_a_quantised_model_with_its_weights_beside_it_serves_any_number_of_rows(tmp_path):
    from onnx.reference import ReferenceEvaluator

    numbers = np.random.default_rng(0)
    weights = {"w": numbers.integers(0, 256, (48, 48), "u1"), "zero": np.uint8(131), "unit": np.float32(0.01)}
    nodes = [
        node("DynamicQuantizeLinear", ["x"], ["bytes", "scale", "point"]),
        node("MatMulInteger", ["bytes", "w", "point", "zero"], ["sums"]),
        node("Cast", ["sums"], ["reals"], to=onnx.TensorProto.FLOAT),
        node("Mul", ["scale", "unit"], ["both"]),
        node("Mul", ["reals", "both"], ["first"]),
        node("Constant", [], ["v"], value=onnx.numpy_helper.from_array(numbers.uniform(-1, 1, (48, 48)).astype("f4"))),
        node("MatMul", ["first", "v"], ["y"]),
    ]
    path = saved(tmp_path / "model.onnx", nodes, weights, opset=13, save_as_external_data=True, location="weights")
    kernel, reference = hclopt.read(path).compile(pipeline="optimize"), ReferenceEvaluator(onnx.load(path))
    for rows in (1, 7, 30):
        x = numbers.uniform(-1, 2, (rows, 48)).astype("f4")
        assert np.allclose(kernel(x), reference.run(None, {"x": x})[0], atol=1e-3)
    (tmp_path / "weights").unlink()
    assert "cannot read the weights that lie beside this model" in error("", path)


def test_a_token_outside_the_vocabulary_is_an_error(tmp_path):
    table = np.arange(30 * 48, dtype="f4").reshape(30, 48)
    nodes = [
        node("ReduceMax", ["x"], ["largest"], axes=[1], keepdims=0),
        node("Cast", ["largest"], ["tokens"], to=onnx.TensorProto.INT64),
        node("Gather", ["table", "tokens"], ["y"]),
    ]
    kernel = hclopt.read(saved(tmp_path / "model.onnx", nodes, {"table": table})).compile(pipeline="optimize")
    assert (kernel(np.full((2, 48), [[29], [-30]], "f4")) == table[[29, 0]]).all()
    for token in (30, -31):
        with pytest.raises(hclopt.Error, match="an index is out of range"):
            kernel(np.full((2, 48), token, "f4"))


def test_an_op_that_cannot_be_converted_is_named(tmp_path):
    foreign = saved(tmp_path / "foreign.onnx", [node("Relu", ["x"], ["y"], domain="org.example")])
    assert "the ONNX op Relu of the domain org.example" in error("", foreign)
    nodes = [node("Cast", ["x"], ["text"], to=onnx.TensorProto.FLOAT), node("Swish", ["text"], ["y"])]
    assert "ONNX op Swish" in error("", saved(tmp_path / "new.onnx", nodes, opset=24))


@pytest.mark.parametrize(
    ("data", "help"),
    [(b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"), (b"\x08\x08\x3a\xff", "cut short")],
)
def test_a_file_that_is_no_model_is_refused(tmp_path, data, help):
    (path := tmp_path / "model.onnx").write_bytes(data)
    said = command("", path, status=1).stderr
    assert "model.onnx: error: this is not an ONNX model" in said and help in said
