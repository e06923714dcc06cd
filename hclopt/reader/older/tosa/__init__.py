"""TOSA before LLVM 22, in which many operands were attributes, enumerations were strings, and ranks could differ."""

import math
import re
import struct
from collections.abc import Callable

from hclopt.reader.older.shapes import DYNAMIC, integer, integers, is_float, shaped_or_none
from hclopt.reader.older.tosa import windows
from hclopt.reader.older.tosa.op import TosaOp, integer_range, storage_type
from hclopt.reader.scanner import Scanner
from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import GenericOp

_ENUMERATIONS = {"nan_mode": "nan_mode", "rounding_mode": "rounding_mode", "mode": "resize_mode"}
_INFINITIES = {"f16": (0x7C00, 15), "bf16": (0x7F80, 15), "f32": (0x7F800000, 31), "f64": (0x7FF << 52, 63)}
"""The bits of infinity, and the place of the sign."""


def spell_out_keywords(op: GenericOp) -> None:
    """Today's custom syntax has `nan_mode = IGNORE`, which the generic form does not take."""
    for name, enumeration in _ENUMERATIONS.items():
        if op.attributes.get(name, "").isidentifier():
            op.attributes[name] = f"#tosa.{enumeration}<{op.attributes[name]}>"


def upgrade(scanner: Scanner, op: GenericOp) -> None:
    if len(op.outputs) != 1 or len(op.inputs) != len(op.operands):
        return
    old = TosaOp(scanner, op)
    _respell_attributes(old)
    if rule := _RULES.get(op.name):
        rule(old)
    if op.name in _BROADCASTING:
        _equalise_ranks(old)


def _respell_attributes(old: TosaOp) -> None:
    scanner, attributes = old.scanner, old.attributes
    for name, enumeration in _ENUMERATIONS.items():
        if (value := scanner.resolved(attributes.get(name, ""))).startswith('"'):
            attributes[name] = f"#tosa.{enumeration}<{value[1:-1]}>"
            # The parser of the custom syntax takes the string, and then uses the default.
            scanner.would_be_misread = True
    for name in ("stride", "pad", "out_pad", "dilation", "kernel"):
        if scanner.resolved(attributes.get(name, "")).startswith("["):
            old.set_integers(name, old.integers(name))
    if "axis" in attributes and not scanner.resolved(attributes["axis"]).endswith("i32"):
        attributes["axis"] = f"{integer(old.take('axis'))} : i32"
    if "quantization_info" in attributes:
        # It was a dictionary, and from LLVM 15 on such as #tosa.conv_quant<input_zp = 1, weight_zp = 2>.
        fields = re.sub(r"^#[\w.]+\s*", "", old.take("quantization_info"))
        attributes.update(syntax.dictionary(fields))


def _constant(old: TosaOp) -> None:
    if "value" in old.attributes and "values" not in old.attributes:
        old.attributes["values"] = old.attributes.pop("value")
    old.scanner.note_constant(old.op.start, old.attributes.get("values", ""))


def _shapes(*names: str) -> Callable[[TosaOp], None]:
    def rule(old: TosaOp) -> None:
        if len(old.op.operands) == 1:
            for name in names:
                old.append(old.shape([-1 if extent == DYNAMIC else extent for extent in integers(old.take(name))]))

    return rule


def _clamp(old: TosaOp) -> None:
    """It had bounds for integers and for floats, of which the element type picked one pair."""
    if "min_fp" not in old.attributes:
        return
    element = storage_type(old.output().element)
    for end in ("min", "max"):
        real, whole = old.take(f"{end}_fp"), old.take(f"{end}_int")
        if is_float(element):
            bound = _float_literal(old, real, element)
        else:
            least, most = integer_range(element)
            bound = str(min(max(integer(whole), least), most))
        old.attributes[f"{end}_val"] = f"{bound} : {element}"


def _float_literal(old: TosaOp, attribute: str, element: str) -> str:
    literal, _, type_ = (part.strip() for part in attribute.partition(":"))
    is_bits = literal.startswith("0x")
    if type_ == element or (type_ != "f32" and not is_bits):
        return literal
    if type_ != "f32" or element not in _INFINITIES:
        raise old.refusal(f"its bound {attribute} has no exact spelling as {element}")
    (value,) = struct.unpack("f", struct.pack("I", int(literal, 16)) if is_bits else struct.pack("f", float(literal)))
    bits, sign = _INFINITIES[element]
    return hex(bits | (value < 0) << sign) if math.isinf(value) else f"{value:.17e}"


def _multiply(old: TosaOp) -> None:
    if len(old.op.operands) == 2:
        old.append(old.constant([integer(old.take("shift", "0"))], "i8"))


def _negate(old: TosaOp) -> None:
    if len(old.op.operands) == 1:
        first = old.zero_point("input1_zp" if "input1_zp" in old.attributes else "input_zp", old.input(0).element)
        old.append(first, old.zero_point("output_zp", old.output().element))


def _transpose(old: TosaOp) -> None:
    if len(old.op.operands) == 2:
        old.set_integers("perms", old.constant_operand(1, "permutation"), "i32")
        del old.op.operands[1], old.op.inputs[1]


def _pad(old: TosaOp) -> None:
    if shaped_or_none(old.scanner, old.op.inputs[1]):
        old.set_operand(1, old.shape(old.constant_operand(1, "padding")))
    if len(old.op.operands) == 2:
        old.append(old.zero_point("input_zp", old.input(0).element))
    elif not old.input(2).shape:
        old.take("input_zp", "")  # A value to pad with took precedence over it.
        old.reshape_operand(2, ["1"])


def _rounding(old: TosaOp) -> None:
    if "double_round" in old.attributes:
        mode = {"true": "DOUBLE_ROUND", "false": "SINGLE_ROUND"}[old.take("double_round")]
        old.attributes["rounding_mode"] = f"#tosa.rounding_mode<{mode}>"


def _rescale(old: TosaOp) -> None:
    _rounding(old)
    if len(old.op.operands) == 1:
        width = "i32" if old.scanner.resolved(old.attributes["scale32"]) == "true" else "i16"
        old.append(old.constant(integers(old.take("multiplier")), width))
        old.append(old.constant(integers(old.take("shift")), "i8"))
    if len(old.op.operands) == 3:
        for end, element in (("input", old.input(0).element), ("output", old.output().element)):
            # Before there was an attribute to say so, the type did.
            is_unsigned = old.take(f"{end}_unsigned", "false") == "true" or bool(re.match(r"ui|!quant\S*<u", element))
            old.attributes[f"{end}_unsigned"] = str(is_unsigned).lower()
            old.append(old.zero_point(f"{end}_zp", element, is_unsigned))


def _equalise_ranks(old: TosaOp) -> None:
    """An operand of lower rank was aligned at the last axis, as in NumPy."""
    count = 2 if old.op.name == "tosa.mul" else len(old.op.operands)
    shapes = [old.input(number).shape for number in range(count)]
    if ["*"] not in shapes:
        for number, shape in enumerate(shapes):
            if missing := max(map(len, shapes)) - len(shape):
                old.reshape_operand(number, ["1"] * missing + shape)


_RULES: dict[str, Callable[[TosaOp], None]] = {
    "tosa.const": _constant,
    "tosa.const_shape": _constant,
    "tosa.reshape": _shapes("new_shape"),
    "tosa.slice": _shapes("start", "size"),
    "tosa.tile": _shapes("multiples"),
    "tosa.resize": _shapes("scale", "offset", "border"),
    "tosa.clamp": _clamp,
    "tosa.mul": _multiply,
    "tosa.negate": _negate,
    "tosa.transpose": _transpose,
    "tosa.pad": _pad,
    "tosa.rescale": _rescale,
    "tosa.apply_scale": _rounding,
    "tosa.matmul": windows.matmul,
    "tosa.conv2d": windows.convolution,
    "tosa.conv3d": windows.convolution,
    "tosa.depthwise_conv2d": windows.convolution,
    "tosa.transpose_conv2d": windows.transposed_convolution,
    "tosa.fully_connected": windows.fully_connected,
    "tosa.avg_pool2d": windows.average_pool,
    "tosa.max_pool2d": windows.max_pool,
}
_BROADCASTING = {
    *(f"tosa.{name}" for name in ("add", "sub", "mul", "intdiv", "pow", "maximum", "minimum", "select")),
    *(f"tosa.{name}" for name in ("equal", "greater", "greater_equal")),
    *(f"tosa.{kind}_{name}" for kind in ("bitwise", "logical") for name in ("and", "or", "xor")),
    *(f"tosa.{name}_shift" for name in ("logical_left", "logical_right", "arithmetic_right")),
}
_WITH_AXIS = (
    "concat",
    "argmax",
    "reverse",
    *(f"reduce_{kind}" for kind in ("sum", "product", "max", "min", "any", "all")),
)

CHANGED = {*_RULES, *_BROADCASTING, *(f"tosa.{name}" for name in _WITH_AXIS)}
