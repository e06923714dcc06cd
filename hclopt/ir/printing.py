"""IR to text or bytecode. The IR must have been verified: the printer may fault on invalid ops."""

import io

from hclopt.ir import private_abi
from hclopt.ir.bindings import ir


def text(op: ir.Operation, generic: bool = False, elide_above: int | None = None) -> bytes:
    """`elide_above` leaves out constants with more elements than that."""
    printer = private_abi.print_verified if private_abi.available() else print_through_bindings
    return printer(op, generic, elide_above)


def print_through_bindings(op: ir.Operation, generic: bool, elide_above: int | None) -> bytes:
    stream = io.BytesIO()
    op.print(
        file=stream,
        binary=True,
        assume_verified=True,
        print_generic_op_form=generic,
        large_elements_limit=elide_above,
        large_resource_limit=elide_above,
    )
    return stream.getvalue()


def bytecode(op: ir.Operation) -> bytes:
    stream = io.BytesIO()
    op.write_bytecode(stream)
    return stream.getvalue()
