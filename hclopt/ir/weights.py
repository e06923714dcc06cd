"""The data of large constants, read where MLIR holds it."""

import math
import re

from hclopt.ir import ops, printing, sizes
from hclopt.ir.context import error_at
from hclopt.native import private_abi
from hclopt.native.bindings import ir

HOLDERS = {
    "arith.constant": "value",
    "tosa.const": "values",
    "memref.global": "initial_value",
    "ml_program.global": "value",
    "llvm.mlir.global": "value",
}
"""The ops that can hold weights, and in which attribute."""

_PRINTED_BLOB = re.compile(rb': "0x[0-9A-F]{8}([0-9A-F]*)"\s+}\s+}\s+#-}\s*$')


def resources(root: ir.Operation) -> list[tuple[ir.Operation, ir.Attribute]]:
    """Each op whose data is in a resource blob, with its attribute."""
    held = [(op, ops.attribute(op, HOLDERS[op.name])) for op in ops.walk(root, HOLDERS)]
    return [(op, value) for op, value in held if is_resource(value)]


def is_resource(value: object) -> bool:
    """The bindings hand a dense_resource out as a plain attribute, so only a cast tells."""
    if type(value) is not ir.Attribute:
        return isinstance(value, ir.DenseResourceElementsAttr)
    try:
        ir.DenseResourceElementsAttr(value)
    except ValueError:
        return False
    return True


def is_boolean(resource: ir.Attribute) -> bool:
    return bool(resource.type.element_type == ir.IntegerType.get_signless(1))


def resource_name(resource: ir.Attribute) -> str:
    return str(resource).removeprefix("dense_resource<").removesuffix(f"> : {resource.type}")


def blob(resource: ir.Attribute) -> memoryview:
    """The bytes of a dense_resource, row-major and an i1 to a byte. Empty if the file came without them."""
    return (private_abi.resource_data(resource) if private_abi.available() else printed_blob(resource)).toreadonly()


def printed_blob(resource: ir.Attribute) -> memoryview:
    """The public API cannot ask a resource for its data, but it can print it."""
    holder = ir.Module.create(ir.Location.unknown())
    holder.operation.attributes["hclopt.resource"] = resource
    printed = _PRINTED_BLOB.search(printing.text(holder.operation))
    return memoryview(bytes.fromhex(printed[1].decode()) if printed else b"")


def make_resource(data: memoryview, type_: ir.Type, name: str) -> ir.Attribute:
    """A dense_resource that keeps `data` alive and does not copy it. MLIR makes the name unique."""
    alignment = sizes.blob_bytes(type_.element_type) or 1
    return ir.DenseResourceElementsAttr.get_from_buffer(data.cast("B"), name, type_, alignment=alignment)


def check_size(op: ir.Operation, resource: ir.Attribute) -> None:
    """MLIR does not verify that a blob fills its type, and a program would read past its end."""
    size, held = sizes.blob_bytes(resource.type.element_type), len(blob(resource))
    if size and held != (needed := size * math.prod(resource.type.shape)):
        message = f"the resource '{resource_name(resource)}' has {held} bytes, but {resource.type} takes {needed}"
        raise error_at(op, message)
