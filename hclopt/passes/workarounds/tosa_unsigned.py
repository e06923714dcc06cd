"""TOSA's conversions take an unsigned tensor for a signed one, so an op that heeds the sign runs in a wider type."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.context import error_at
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir

_IGNORE_THE_SIGN = (
    *("add", "sub", "bitwise_and", "bitwise_or", "bitwise_xor", "concat", "const", "gather", "identity", "pad"),
    *("rescale", "reshape", "reverse", "scatter", "select", "slice", "tile", "transpose"),
)
_HOLD_IN_A_WIDER_TYPE = (
    *("abs", "argmax", "bitwise_not", "cast", "clamp", "equal", "greater", "greater_equal", "max_pool2d"),
    *("maximum", "minimum", "mul", "reduce_max", "reduce_min", "reduce_product", "reduce_sum"),
)


def apply(inventory: Inventory) -> None:
    for op in inventory.all(*(name for name in inventory.counts if name.startswith("tosa."))):
        name, tensors = op.name.removeprefix("tosa."), [v for v in (*op.operands, *op.results) if ops.is_tensor(v.type)]
        unsigned = [tensor.type.element_type for tensor in tensors if _is_unsigned(tensor)]
        if not unsigned or name in _IGNORE_THE_SIGN:
            continue
        widest = max(element.width for element in unsigned)
        if name not in _HOLD_IN_A_WIDER_TYPE or widest >= 64 or not all(each.type.has_rank for each in tensors):
            help = "TOSA computes on signless integers: put a tosa.cast or tosa.rescale before it"
            raise error_at(op, f"cannot lower '{op.name}' on ui{widest}", help=help)
        _run_wider(op, integer(32 if widest < 32 else 64))


def _is_unsigned(tensor: ir.Value) -> bool:
    element = tensor.type.element_type
    return isinstance(element, ir.IntegerType) and bool(element.is_unsigned)


def _run_wider(op: ir.Operation, wide: ir.Type) -> None:
    build = Builder.before(op)
    operands = [_widened(build, value, wide) if _is_unsigned(value) else value for value in op.operands]
    type_ = op.result.type
    if not _is_unsigned(op.result):
        ops.with_operands(op, operands)
        return
    attributes = ops.attributes(op)
    if op.name == "tosa.clamp":
        attributes |= _limits(wide, attributes["min_val"].value, attributes["max_val"].value)
    result = build.value(op.name, operands, _holding(type_, wide), **attributes)
    if isinstance(op.operands[0].type.element_type, ir.FloatType):
        result = build.value("tosa.clamp", [result], result.type, **_limits(wide, 0, 2**type_.element_type.width - 1))
    bits = build.value("tosa.cast", [result], _holding(type_, integer(type_.element_type.width)))
    ops.replace(op, [build.value("tensor.bitcast", [bits], type_)])


def _widened(build: Builder, tensor: ir.Value, wide: ir.Type) -> ir.Value:
    width = tensor.type.element_type.width
    bits = build.value("tensor.bitcast", [tensor], _holding(tensor.type, integer(width)))
    extended = build.value("tosa.cast", [bits], _holding(tensor.type, wide))
    one_element = ir.RankedTensorType.get([1] * tensor.type.rank, wide)
    low_bits = ir.DenseElementsAttr.get_splat(one_element, ir.IntegerAttr.get(wide, (1 << width) - 1))
    mask = build.value("tosa.const", [], one_element, values=low_bits)
    return build.value("tosa.bitwise_and", [extended, mask], extended.type)


def _holding(like: ir.Type, element: ir.Type) -> ir.Type:
    return ir.RankedTensorType.get(like.shape, element)


def _limits(type_: ir.Type, lowest: int, highest: int) -> dict[str, ir.Attribute]:
    return {"min_val": ir.IntegerAttr.get(type_, lowest), "max_val": ir.IntegerAttr.get(type_, highest)}
