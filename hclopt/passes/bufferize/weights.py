"""Constants whose data is in a resource blob."""

import re

from hclopt.ir import ops, printing
from hclopt.native.bindings import ir

HOLDERS = {
    "arith.constant": "value",
    "tosa.const": "values",
    "memref.global": "initial_value",
    "ml_program.global": "value",
    "llvm.mlir.global": "value",
}
"""The ops that can have one, and in which attribute."""

_BLOB = re.compile(rb'^ +(\S.*?): "0x([0-9A-F]*)"', re.MULTILINE)
_ALIGNMENT_DIGITS = 8


def holders(root: ir.Operation) -> list[tuple[ir.Operation, str]]:
    """Each with the name of its resource."""
    found = []
    for op in ops.walk(root, HOLDERS):
        value = ops.attribute(op, HOLDERS[op.name])
        is_inline = isinstance(value, ir.DenseElementsAttr | ir.IntegerAttr | ir.FloatAttr)
        if not is_inline and (key := re.match(r"dense_resource<(.*?)> :", str(value))):
            found.append((op, key[1]))
    return found


def blobs(root: ir.Operation) -> dict[str, bytes]:
    """In hexadecimal. The bindings cannot ask a resource for its data, but the printer lists those that have any."""
    section = printing.text(root).rpartition(b"\n{-#\n")[2]
    return {key.decode(): digits[_ALIGNMENT_DIGITS:] for key, digits in _BLOB.findall(section)}
