"""Whether a signless integer is meant to be unsigned.

The front ends say so with an `unsigned` attribute, which upstream passes drop and merge. So the ops that care are
given the answer as soon as the program is read.
"""

from hclopt.hcl import dialect, types
from hclopt.ir import ops
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir

_LOADS = ("affine.load", "memref.load", "tensor.extract")
_VIEWS = ("memref.subview", "memref.cast", "memref.reshape", "memref.expand_shape", "memref.collapse_shape")


def record(op: ir.Operation, symbols: Symbols) -> None:
    if "signedness" not in op.attributes:
        op.attributes["signedness"] = ir.StringAttr.get(_implied(op, symbols))


def drop_if_implied(op: ir.Operation, symbols: Symbols) -> None:
    """Printed IR needs the record only where passes have erased what it was read from."""
    if ops.string_attribute(op, "signedness") == _implied(op, symbols):
        del op.attributes["signedness"]


def recorded_as_unsigned(op: ir.Operation) -> bool:
    return ops.string_attribute(op, "signedness") == "u"


RECORDED_ON = dialect.named("int_to_fixed", "print_memref")


def _implied(op: ir.Operation, symbols: Symbols) -> str:
    # On int_to_fixed, `unsigned` describes the result.
    said = op.name.endswith("print_memref") and "unsigned" in op.attributes
    return "u" if said or is_unsigned(op.operands[0], symbols) else "s"


def is_unsigned(value: ir.Value, symbols: Symbols) -> bool:
    """For a buffer, whether its elements are."""
    element = types.element_of(value.type)
    if isinstance(element, ir.IntegerType) and (not element.is_signless or element.width == 1):
        return not element.is_signed
    op = ops.defining_op(value)
    if op is None:
        return _argument_is_unsigned(ir.BlockArgument(value), symbols)
    if "unsigned" in op.attributes:
        return True
    number = ir.OpResult(value).result_number
    if op.name in _LOADS or op.name in _VIEWS:
        return is_unsigned(op.operands[0], symbols)
    if op.name == "arith.select":
        return is_unsigned(op.operands[1], symbols) and is_unsigned(op.operands[2], symbols)
    if op.name in ("affine.for", "scf.for"):
        return is_unsigned(op.operands[number - len(op.results)], symbols)
    if op.name in ("func.call", "memref.get_global"):
        symbol = symbols.lookup(op, ops.string_attribute(op, "callee" if op.name == "func.call" else "name"))
        return symbol is not None and ("unsigned" in symbol.attributes or letter(symbol, "otypes", number) == "u")
    if op.name in dialect.named("struct_get") and isinstance(
        held := types.described(op.operands[0].type), types.Struct
    ):
        return held.field_texts[int(op.attributes["index"].value)].startswith("ui")
    return op.name in dialect.named("set_bit", "set_slice", "bit_reverse") and is_unsigned(op.operands[0], symbols)


def letter(function: ir.Operation, attribute: str, number: int) -> str:
    """From `itypes` or `otypes`, which may be too short."""
    return ops.string_attribute(function, attribute)[number : number + 1]


def letter_for(value: ir.Value, symbols: Symbols) -> str:
    """What `itypes` or `otypes` says of this value."""
    if not isinstance(types.element_of(value.type), ir.IntegerType):
        return "_"
    return "u" if is_unsigned(value, symbols) else "s"


def _argument_is_unsigned(argument: ir.BlockArgument, symbols: Symbols) -> bool:
    owner, number = argument.owner.owner.operation, argument.arg_number
    if owner.name in ("affine.for", "scf.for") and number > 0:
        return is_unsigned(owner.operands[number - 1 - len(owner.results)], symbols)
    return owner.name == "func.func" and argument.owner == ops.body(owner) and letter(owner, "itypes", number) == "u"
