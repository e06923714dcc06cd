"""Whether a signless integer is meant to be unsigned.

The front ends say so with an `unsigned` attribute, which upstream passes drop and merge. So the ops that care are
given the answer as soon as the program is read.
"""

import enum
from collections import defaultdict

from hclopt.hcl import dialect, streams, types
from hclopt.ir import effects, ops, sizes
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir

RECORDED_ON = dialect.named("int_to_fixed", "print_memref", "stream_put", "stream_try_put")
UNSIGNED_TWINS = {
    f"arith.{signed}": f"arith.{unsigned}"
    for signed, unsigned in {
        "divsi": "divui",
        "floordivsi": "divui",
        "ceildivsi": "ceildivui",
        "remsi": "remui",
        "shrsi": "shrui",
        "minsi": "minui",
        "maxsi": "maxui",
        "extsi": "extui",
        "sitofp": "uitofp",
        "fptosi": "fptoui",
        "index_cast": "index_castui",
    }.items()
}

# The operand whose signedness the result has, or its elements have.
_FOLLOWS = {
    **dict.fromkeys(set(effects.VIEWS) - {"memref.view"}, 0),
    **dict.fromkeys((*effects.LOADS, *streams.SHIELDED), 0),
    **dict.fromkeys((f"tensor.{name}" for name in ("extract", "extract_slice", "cast", "reshape", "splat")), 0),
    **dict.fromkeys(("tensor.expand_shape", "tensor.collapse_shape", "tensor.pad", "memref.realloc"), 0),
    **dict.fromkeys((f"bufferization.{name}" for name in ("to_tensor", "to_buffer", "to_memref", "clone")), 0),
    **dict.fromkeys(dialect.named("set_bit", "set_slice", "bit_reverse", "stream_get", "transform_layout"), 0),
    **dict.fromkeys(dialect.named("reshape", "reform", "reuse_at", "buffer_at", "to"), 0),
    **dict.fromkeys(("tensor.insert", "tensor.insert_slice"), 1),
}
_FOR_LOOPS = ("affine.for", "scf.for")
_SLICES = dialect.named("get_slice")


class Evidence(enum.Flag):
    """What the places that a value may come from say about it. A number whose top bit is clear says nothing."""

    NONE = 0
    SIGNED = enum.auto()
    MARKED = enum.auto()
    """The front end declared it unsigned."""
    COMPUTED = enum.auto()
    """An unsigned op of arith made it."""


_Origin = Evidence | list[ir.Value]
"""What a value's definition says, or else the values that it passes on."""


class Signedness:
    """Follows values back to their marks, and remembers the answers. For a buffer, they are about its elements."""

    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols
        self._known: dict[ir.Value, Evidence] = {}

    def of(self, value: ir.Value) -> Evidence:
        # Loops make the values a graph with cycles, so this finds the sources first and then spreads what they say.
        known, followers = self._known, defaultdict(list)
        pending, changed = [value], []
        while pending:
            changed.append(current := pending.pop())
            if current not in known:
                origin = self._origin(current)
                known[current] = origin if isinstance(origin, Evidence) else Evidence.NONE
                if isinstance(origin, list):
                    for source in origin:
                        followers[source].append(current)
                    pending += origin
        while changed:
            evidence = known[source := changed.pop()]
            for follower in followers[source]:
                if evidence not in known[follower]:
                    known[follower] |= evidence
                    changed.append(follower)
        return known[value]

    def _origin(self, value: ir.Value) -> _Origin:
        element = types.element_of(value.type)
        if isinstance(element, ir.IntegerType) and not element.is_signless:
            return Evidence.SIGNED if element.is_signed else Evidence.MARKED
        if (op := ops.defining_op(value)) is None:
            return _argument_origin(ir.BlockArgument(value))
        if "unsigned" in op.attributes or op.name in _SLICES:
            return Evidence.MARKED
        if top_bit_is_clear(value):
            return Evidence.NONE
        if op.name in UNSIGNED_TWINS.values():
            return Evidence.COMPUTED
        number = ir.OpResult(value).result_number
        if op.name in ("func.call", "memref.get_global"):
            symbol = self._symbols.lookup(op, ops.string_attribute(op, "callee" if op.name == "func.call" else "name"))
            return Evidence.SIGNED if symbol is None else _symbol_origin(symbol, number)
        if op.name in dialect.named("struct_get"):
            return _field_origin(op.operands[0], op.attributes["index"].value)
        return _passed_on(op, number) or Evidence.SIGNED


def _passed_on(op: ir.Operation, number: int) -> list[ir.Value]:
    """The values that may become this result of the op."""
    if op.name in _FOLLOWS:
        return [op.operands[_FOLLOWS[op.name]]]
    if op.name in ("arith.select", "tensor.from_elements", "tensor.concat"):
        return list(op.operands)[op.name == "arith.select" :]
    if op.name in _FOR_LOOPS:
        return [ops.body(op).arguments[1 + number]]
    if op.name == "scf.while":
        return [ops.terminator(ops.body(op)).operands[1 + number]]
    if op.name in ("scf.if", "affine.if", "scf.index_switch", "scf.execute_region"):
        return _handed_back(op, number, ("scf.yield", "affine.yield"))
    if op.name.startswith("linalg.") and ops.is_tensor(op.results[number].type):
        return [op.operands[effects.outputs(op)[number]]]
    return []


def _handed_back(op: ir.Operation, number: int, terminators: tuple[str, ...]) -> list[ir.Value]:
    return [each.operands[number] for each in map(ops.terminator, ops.blocks(op)) if each.name in terminators]


def _symbol_origin(symbol: ir.Operation, number: int) -> _Origin:
    said = letter(symbol, "otypes", number)
    if said == "u" or "unsigned" in symbol.attributes:
        return Evidence.MARKED
    return (said != "s" and _handed_back(symbol, number, ("func.return",))) or Evidence.SIGNED


def _field_origin(struct: ir.Value, index: int) -> _Origin:
    held = types.described(struct.type)
    if isinstance(held, types.Struct) and getattr(held.fields[index], "is_unsigned", False):
        return Evidence.MARKED
    maker = ops.defining_op(struct)
    is_built_here = maker is not None and maker.name in dialect.named("struct_construct")
    return [struct.owner.operands[index]] if is_built_here else Evidence.SIGNED


def _argument_origin(argument: ir.BlockArgument) -> _Origin:
    block, number = argument.owner, argument.arg_number
    owner = block.owner.operation
    if owner.name in _FOR_LOOPS and number > 0:
        return [owner.operands[number - 1 - len(owner.results)], ops.terminator(block).operands[number - 1]]
    if owner.name == "scf.while":
        is_condition = block == ops.body(owner)
        passed = [owner.operands[number], ops.terminator(ops.body(owner, 1)).operands[number]] if is_condition else []
        return passed or [owner.results[number]]
    if owner.name.startswith("linalg.") and number < len(owner.operands):
        return [owner.operands[number]]
    is_parameter = owner.name == "func.func" and block == ops.body(owner)
    return Evidence.MARKED if is_parameter and letter(owner, "itypes", number) == "u" else Evidence.SIGNED


def top_bit_is_clear(value: ir.Value) -> bool:
    """Whether the value's own definition shows that it reads the same as signed and as unsigned."""
    op = ops.defining_op(value)
    if op is None or not isinstance(value.type, ir.IntegerType | ir.IndexType):
        return False
    width = sizes.bits(value.type)
    if (number := _constant(value)) is not None:
        return number >= 0 and number.bit_length() < width
    if op.name == "arith.andi":
        return any(_constant(operand) is not None and top_bit_is_clear(operand) for operand in op.operands)
    if op.name == "arith.shrui":
        return (_constant(op.operands[1]) or 0) > 0
    if op.name in _SLICES:
        high, low = _constant(op.operands[1]), _constant(op.operands[2])
        return high is not None and low is not None and high - low + 1 < width
    return bool(op.name == "arith.extui")


def _constant(value: ir.Value) -> int | None:
    """The front ends write a literal as an i32 and then cast it. The number is the one before any cast."""
    op = ops.defining_op(value)
    if op is not None and op.name in ("arith.trunci", "arith.extsi", "arith.index_cast"):
        value = op.operands[0]
    return ops.constant_integer(value) if sizes.bits(value.type) <= 64 else None


def is_unsigned(value: ir.Value, symbols: Symbols) -> bool:
    """Whether a value, or a buffer's elements, are unsigned. One with both kinds of source counts as signed."""
    element = types.element_of(value.type)
    if isinstance(element, ir.IntegerType) and element.width == 1:
        return not element.is_signed
    evidence = Signedness(symbols).of(value)
    return bool(evidence) and Evidence.SIGNED not in evidence


def record(op: ir.Operation, symbols: Symbols) -> None:
    if "signedness" not in op.attributes and (implied := _implied(op, symbols)):
        op.attributes["signedness"] = ir.StringAttr.get(implied)


def drop_if_implied(op: ir.Operation, symbols: Symbols) -> None:
    """Printed IR needs the record only where passes have erased what it was read from."""
    if "signedness" in op.attributes and _implied(op, symbols) in ("", ops.string_attribute(op, "signedness")):
        del op.attributes["signedness"]


def recorded_as_unsigned(op: ir.Operation) -> bool:
    return ops.string_attribute(op, "signedness") == "u"


def _implied(op: ir.Operation, symbols: Symbols) -> str:
    """Empty where the op does not convert its operand."""
    value = op.operands[-1]
    if op.name in streams.CONVERTING_PUTS and types.element_of(value.type) == types.element_of(streams.payload_of(op)):
        return ""
    # On the other ops, `unsigned` describes the result or the stream.
    is_marked = op.name.endswith("print_memref") and "unsigned" in op.attributes
    return "u" if is_marked or is_unsigned(value, symbols) else "s"


def letter(function: ir.Operation, attribute: str, number: int) -> str:
    """One letter of `itypes` or `otypes`, which may be too short."""
    return ops.string_attribute(function, attribute)[number : number + 1]


def letter_for(value: ir.Value, symbols: Symbols) -> str:
    """What `itypes` or `otypes` says of this value."""
    if not isinstance(types.element_of(value.type), ir.IntegerType):
        return "_"
    return "u" if is_unsigned(value, symbols) else "s"
