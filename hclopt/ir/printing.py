"""IR to text or bytecode. The IR must have been verified: the printer may fault on invalid ops."""

import io

from hclopt.ir.context import native_errors
from hclopt.native import exported, private_abi
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.support.diagnostics import HcloptError

PLAIN = PrintFlags()


def text(op: ir.Operation, flags: PrintFlags = PLAIN) -> bytes:
    printer = private_abi.print_verified if private_abi.available() else print_through_bindings
    return printer(op, flags)


def print_through_bindings(op: ir.Operation, flags: PrintFlags) -> bytes:
    if not flags.are_in_bindings:
        return exported.text(op, flags)
    stream = io.BytesIO()
    op.print(
        file=stream,
        binary=True,
        assume_verified=True,
        print_generic_op_form=flags.op_generic,
        enable_debug_info=flags.debuginfo,
        pretty_debug_info=flags.pretty_debuginfo,
        use_local_scope=flags.local_scope,
        skip_regions=flags.skip_regions,
        use_name_loc_as_prefix=flags.nameloc_as_prefix,
        large_elements_limit=flags.elide_elements,
        large_resource_limit=flags.elide_resources,
    )
    return stream.getvalue()


def bytecode(op: ir.Operation, version: int | None = None, elides_resources: bool = False) -> bytes:
    stream = io.BytesIO()
    with native_errors(f"cannot write version {version} of the bytecode format"):
        if elides_resources:
            return exported.bytecode_without_resources(op, version)
        op.write_bytecode(stream, version)
    return stream.getvalue()


def check_roundtrip(op: ir.Operation) -> None:
    """Fails unless the op comes back the same from generic text, from custom text and from bytecode."""
    exact = PrintFlags(op_generic=True, debuginfo=True, elide_resources=0)
    forms = {
        "generic text": text(op, exact),
        "text": text(op, exact._replace(op_generic=False)),
        "bytecode": bytecode(op),
    }
    for form, data in forms.items():
        with native_errors(f"cannot parse the {form} back"):
            module = ir.Module.parse(data)
        again = module.operation if op.name == "builtin.module" else module.body.operations[0].operation
        # Custom syntax has no place for some locations, such as that of an implicit terminator.
        compared = exact._replace(debuginfo=form != "text")
        # Parsing a resource a second time renames it.
        if b"dense_resource" not in forms["text"] and text(again, compared) != text(op, compared):
            raise HcloptError(f"the IR differs after a round trip through {form}")
