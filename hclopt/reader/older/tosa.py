"""TOSA before version 1.0, in which several operands were attributes."""

import re

from hclopt.ir.foreign import OLD_TOSA_REMEDY
from hclopt.reader.older.shapes import integer_array, numbers_in, shaped
from hclopt.reader.scanner import Scanner
from hclopt.syntax.rewriter import GenericOp
from hclopt.syntax.text import TextError

_CONVOLUTIONS = ("tosa.conv2d", "tosa.conv3d", "tosa.depthwise_conv2d")
# How many operands the op had before it gained its zero points.
_ZERO_POINTS = {**dict.fromkeys(_CONVOLUTIONS, 3), "tosa.matmul": 2, "tosa.avg_pool2d": 1, "tosa.negate": 1}
_SHAPES = {"tosa.reshape": ("new_shape",), "tosa.slice": ("start", "size"), "tosa.tile": ("multiples",)}
_REDUCTIONS = (f"tosa.reduce_{kind}" for kind in ("sum", "max", "min", "any", "all"))

CHANGED = {
    *_ZERO_POINTS,
    *_SHAPES,
    *_REDUCTIONS,
    "tosa.clamp",
    "tosa.mul",
    "tosa.transpose",
    "tosa.concat",
    "tosa.argmax",
}


def upgrade(scanner: Scanner, op: GenericOp) -> None:
    attributes = op.attributes
    if "quantization_info" in attributes:
        raise TextError("quantised ops of older TOSA cannot be upgraded", op.start, OLD_TOSA_REMEDY)
    if len(op.outputs) != 1 or len(op.inputs) != len(op.operands):
        return
    for name in ("stride", "pad", "dilation", "kernel"):
        if attributes.get(name, "").startswith("["):
            attributes[name] = integer_array(numbers_in(attributes[name]))
    if "axis" in attributes:
        attributes["axis"] = attributes["axis"].partition(":")[0].strip() + " : i32"
    if op.name == "tosa.const":
        if "value" in attributes:
            attributes["values"] = attributes.pop("value")
        scanner.constants[scanner.result_name(op.start)] = attributes.get("values", "")
    elif op.name == "tosa.clamp" and "min_fp" in attributes:
        _clamp(scanner, op)
    elif op.name == "tosa.mul" and len(op.operands) == 2:
        _add_constant(scanner, op, attributes.pop("shift", "0").partition(":")[0].strip(), "i8")
    elif op.name == "tosa.transpose" and len(op.operands) == 2:
        _transpose(scanner, op)
    elif len(op.operands) == _ZERO_POINTS.get(op.name):
        _add_zero_points(scanner, op)
    for name in _SHAPES.get(op.name, ()):
        if name in attributes:
            _add_shape(scanner, op, re.findall(r"(?<![\w])-?\d+", attributes.pop(name)))


def _add_constant(scanner: Scanner, op: GenericOp, value: str, element: str) -> None:
    type_ = f"tensor<1x{element}>"
    op.operands.append(
        scanner.define_before(op.start, f'"tosa.const"() {{values = dense<{value}> : {type_}}} : () -> {type_}')
    )
    op.inputs.append(type_)


def _add_shape(scanner: Scanner, op: GenericOp, extents: list[str]) -> None:
    type_ = f"!tosa.shape<{len(extents)}>"
    values = f"dense<{'[' + ', '.join(extents) + ']' if extents else ''}> : tensor<{len(extents)}xindex>"
    op.operands.append(scanner.define_before(op.start, f"tosa.const_shape {{values = {values}}} : () -> {type_}"))
    op.inputs.append(type_)


def _add_zero_points(scanner: Scanner, op: GenericOp) -> None:
    elements = [shaped(scanner, type_).element for type_ in (op.inputs * 2)[:2]]
    for element in elements:
        _add_constant(scanner, op, "0.0" if "f" in element else "0", element)
    if op.name in (*_CONVOLUTIONS, "tosa.avg_pool2d"):
        whole = "i48" if elements[0] == "i16" and op.name in _CONVOLUTIONS else "i32"
        op.attributes.setdefault("acc_type", "f32" if "f" in elements[0] else whole)


def _clamp(scanner: Scanner, op: GenericOp) -> None:
    element = shaped(scanner, op.outputs[0]).element
    for end in ("min", "max"):
        real, whole = (op.attributes.pop(f"{end}_{kind}", "0").partition(":")[0].strip() for kind in ("fp", "int"))
        if "f" in element:
            if real.startswith("0x") and element != "f32":
                raise TextError("this bound is given as bits of another type", op.start, OLD_TOSA_REMEDY)
            bound = real
        else:
            half = 2 ** (int(element.lstrip("sui")) - 1)
            low = 0 if element.startswith("u") else -half
            bound = str(min(max(int(whole), low), low + 2 * half - 1))
        op.attributes[f"{end}_val"] = f"{bound} : {element}"


def _transpose(scanner: Scanner, op: GenericOp) -> None:
    order = re.match(r"dense<\[?([\d,\s]+)\]?>", scanner.constants.get(op.operands[1], ""))
    if not order:
        raise TextError("the permutation of this tosa.transpose is not a tosa.const", op.start, OLD_TOSA_REMEDY)
    op.attributes["perms"] = f"array<i32: {order[1]}>"
    del op.operands[1], op.inputs[1]
