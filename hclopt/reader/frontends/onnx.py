"""Reads an ONNX file with torch-mlir's importer. The weights stay here, so no tool prints or parses them."""

import importlib.util
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hclopt.ir import constants, ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.reader.source import Source
from hclopt.support.diagnostics import HcloptError, Position

ENTRY = "main"
# Shapes, axes, scales and zero points are smaller, and the importer has to see those.
_LEAST_ELEMENTS = 1024
_KEPT_BACK = ("FLOAT", "DOUBLE", "FLOAT16", "BFLOAT16", "INT8", "UINT8", "INT16", "INT32", "INT64")
# The importer knows many ops only in the form that they have had since then.
_OPSET = 17
_OPERATOR = re.compile(r'torch\.operator"?[^\n]*?"onnx\.(\w+)"')


class Imported(NamedTuple):
    text: bytes
    """In the torch dialect. The function takes the weights after its own arguments."""
    weights: list[constants.Array]


def imported(source: Source) -> Imported:
    where = Position(source.name)
    if not (importlib.util.find_spec("onnx") and importlib.util.find_spec("torch_mlir")):
        raise HcloptError(
            "reading ONNX takes the frontends extra", where, "pip install '.[frontends]' in hclopt's folder"
        )
    model = _model(source)
    weights = _take_weights(model)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "model.onnx").write_bytes(model.SerializeToString())
        command = [sys.executable, "-W", "ignore", "-m", "torch_mlir.tools.import_onnx", "model.onnx"]
        if min((each.version for each in model.opset_import if not each.domain), default=_OPSET) < _OPSET:
            command.append(f"--opset-version={_OPSET}")
        done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace")
        reason = " ".join(re.split(r"(?m)^[\w.]*(?:Error|Exception)\b:?", said)[-1].split())
        raise HcloptError(f"torch-mlir cannot import this model: {reason[:500]}", where)
    return Imported(done.stdout, weights)


def _model(source: Source) -> Any:
    import onnx
    from google.protobuf.message import DecodeError

    where = Position(source.name)
    try:
        model = onnx.load_model_from_string(source.data)
    except DecodeError:
        model = None
    if model is None or not model.graph.output:
        is_pointer = source.data.startswith(b"version https://git-lfs")
        help = "it is a pointer of Git LFS: run git lfs pull" if is_pointer else "it may have been cut short"
        raise HcloptError("this is not an ONNX model", where, help)
    try:
        onnx.load_external_data_for_model(model, os.path.dirname(os.path.abspath(source.name)))
    except (OSError, ValueError, onnx.checker.ValidationError) as error:
        raise HcloptError(f"cannot read the weights that lie beside this model: {error}", where) from None
    # The importer would take such an op for the standard one of that name.
    own = {(function.domain, function.name) for function in model.functions}
    for node in model.graph.node:
        if node.domain not in ("", "ai.onnx", "com.microsoft") and (node.domain, node.op_type) not in own:
            raise HcloptError(f"torch-mlir lacks the ONNX op {node.op_type} of the domain {node.domain}", where)
    model.graph.name = ENTRY
    return model


def _take_weights(model: Any) -> list[constants.Array]:
    """Turns the large constants into inputs, and returns what they held."""
    import onnx

    graph, types = model.graph, [getattr(onnx.TensorProto, name) for name in _KEPT_BACK]
    for node in [each for each in graph.node if each.op_type == "Constant" and each.attribute[0].name == "value"]:
        if np.prod(node.attribute[0].t.dims) >= _LEAST_ELEMENTS:
            graph.initializer.append(node.attribute[0].t)
            graph.initializer[-1].name = node.output[0]
            graph.node.remove(node)
    taken = [each for each in graph.initializer if each.data_type in types and np.prod(each.dims) >= _LEAST_ELEMENTS]
    names, weights = {each.name for each in taken}, [onnx.numpy_helper.to_array(each) for each in taken]
    inputs = [each for each in graph.input if each.name not in names]
    inputs += [onnx.helper.make_tensor_value_info(each.name, each.data_type, each.dims) for each in taken]
    kept = [each for each in graph.initializer if each.name not in names]
    for field, members in (("input", inputs), ("initializer", kept)):
        graph.ClearField(field)
        getattr(graph, field).extend(members)
    return weights


def lacking_op(complaint: str) -> str | None:
    """The name of the ONNX op that torch-mlir-opt complains of."""
    match = _OPERATOR.search(complaint)
    return match[1] if match else None


def check_indices(module: ir.Operation) -> None:
    """In ONNX an index out of range is an error, but torch-mlir's Gather would read whatever lies there."""
    for extraction in ops.walk(module, ("tensor.extract",)):
        tensor, *indices = extraction.operands
        for dimension, index in enumerate(indices if extraction.parent.name == "linalg.generic" else ()):
            if _is_data(index, extraction.block):
                build, outside = Builder.before(extraction), Builder.before(extraction.parent.operation)
                if tensor.type.is_dynamic_dim(dimension):
                    limit = outside.value("tensor.dim", [tensor, outside.index(dimension)], index.type)
                else:
                    limit = outside.index(tensor.type.shape[dimension])
                message = ir.StringAttr.get("an index is out of range")
                build.op("cf.assert", [build.compare("ult", index, limit)], msg=message)


def _is_data(index: ir.Value, block: ir.Block) -> bool:
    """Whether it is an element of an operand."""
    maker = ops.defining_op(index)
    return maker is not None and maker.name == "arith.index_cast" and maker.operands[0] in list(block.arguments)


def put_weights_back(module: ir.Operation, weights: list[constants.Array]) -> None:
    function = ir.SymbolTable(module)[ENTRY].operation
    body, own = ops.body(function), len(ops.function_type(function).inputs) - len(weights)
    build = Builder.at_start(body, function.location)
    for argument, data in zip(list(body.arguments)[own:], weights, strict=True):
        held = constants.to_resource(data, argument.type, "weights")
        argument.replace_all_uses_with(build.value("arith.constant", [], argument.type, value=held))
    for _ in weights:
        body.erase_argument(own)
    ops.set_function_type(function, body.arguments.types, ops.result_types(function))
    if (marks := ops.attribute(function, "arg_attrs")) is not None:
        function.attributes["arg_attrs"] = ir.ArrayAttr.get(list(marks)[:own])
