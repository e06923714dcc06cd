"""Streams: `!allo.stream`, and memrefs in a `"stream:DEPTH"` memory space, which are really FIFOs.

A load from such a memref takes an item away. Upstream passes would merge, forward or delete such loads, so between
reading and printing each access is an op that they do not know.
"""

from hclopt.hcl import types
from hclopt.ir import affine, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import is_valid
from hclopt.native.bindings import ir

# The operand that is the buffer.
ACCESSES = {"affine.load": 0, "memref.load": 0, "affine.store": 1, "memref.store": 1}
SHIELDED = {f"fifo.{name}": slot for name, slot in ACCESSES.items()}


def axes(type_: ir.Type) -> str | None:
    """A letter for each dimension: S selects among FIFOs and T is time. None if this is no stream."""
    if not isinstance(type_, ir.MemRefType) or not isinstance(space := type_.memory_space, ir.StringAttr):
        return None
    return str(space.value.partition(";")[2].ljust(type_.rank, "T")) if space.value.startswith("stream:") else None


def payload_of(access: ir.Operation) -> ir.Type:
    """What the `!allo.stream` of a put or a get holds."""
    stream = types.described(types.element_of(access.operands[0].type))
    assert isinstance(stream, types.Stream)
    return stream.payload


def number_kind(type_: ir.Type) -> str:
    """`int`, `float` or `fixed`, among which a put converts. Empty for any other type."""
    if isinstance(type_, ir.IntegerType | ir.IndexType):
        return "int"
    return "float" if isinstance(type_, ir.FloatType) else "fixed" * isinstance(types.described(type_), types.Fixed)


def shield(root: ir.Operation) -> None:
    for op in ops.walk(root, ACCESSES):
        if axes(op.operands[ACCESSES[op.name]].type) is not None:
            root.context.allow_unregistered_dialects = True
            ops.replace(op, list(_copy_as(op, f"fifo.{op.name}").results))


def unshield(root: ir.Operation) -> None:
    for op in ops.walk(root, SHIELDED):
        plain = _copy_as(op, op.name.removeprefix("fifo."))
        if not is_valid(plain):  # Its loops are no longer affine.
            plain.erase()
            build, attributes = Builder.before(op), ops.attributes(op)
            del attributes["map"]
            operands = [*list(op.operands)[: SHIELDED[op.name] + 1], *indices(build, op)]
            plain = build.op(op.name.replace("fifo.affine", "memref"), operands, op.results.types, **attributes)
        ops.replace(op, list(plain.results))


def indices(build: Builder, access: ir.Operation) -> list[ir.Value]:
    operands = list(access.operands)[SHIELDED[access.name] + 1 :]
    return affine.expand_map(build, access.attributes["map"].value, operands) if "affine" in access.name else operands


def _copy_as(op: ir.Operation, name: str) -> ir.Operation:
    return Builder.before(op).op(name, list(op.operands), op.results.types, **ops.attributes(op))
