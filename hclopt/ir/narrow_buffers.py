"""Makes memrefs of i1 to i7 convert to LLVM as they do upstream, one element to a byte.

The wheel is patched to pack i4 two to a byte and to abort on the other widths. So for the duration of a conversion
pass each such access is disguised as one of i8, and afterwards the result gets its true type back.
"""

import contextlib
from collections.abc import Iterator

from hclopt.ir import ops
from hclopt.ir.builder import CAST, Builder, integer
from hclopt.ir.retype import change_type
from hclopt.native.bindings import ir
from hclopt.native.installation import wheel_version

_AFFECTED_PASSES = {
    "convert-to-llvm",
    "finalize-memref-to-llvm",
    "convert-openmp-to-llvm",
    "convert-gpu-to-nvvm",
    "convert-gpu-to-rocdl",
    "gpu-to-llvm",
}
_MARK = "hclopt.disguise"


def affects(pass_name: str) -> bool:
    return pass_name in _AFFECTED_PASSES and wheel_version() is not None


def present(root: ir.Operation) -> bool:
    return bool(_narrow_accesses(root))


@contextlib.contextmanager
def as_bytes(root: ir.Operation) -> Iterator[None]:
    accesses = _narrow_accesses(root)
    for access, slot in accesses:
        _disguise(access, slot)
    yield
    if accesses:
        for op in ops.walk(root, ("llvm.trunc", "llvm.zext")):
            if _MARK in op.attributes:
                _reveal_value(op)
        for op in [each for each in ops.walk(root, (CAST,)) if _MARK in each.attributes]:
            _reveal_buffer(op)


def _narrow_accesses(root: ir.Operation) -> list[tuple[ir.Operation, int]]:
    """Each with the number of the operand that is its buffer."""
    from hclopt.ir.accesses import access_of  # Every run imports this file, and few get here.

    accesses = map(access_of, ops.walk(root, ("memref.load", "memref.store")))
    return [(access.op, access.slot) for access in accesses if _is_narrow(access.value.type)]


def _is_narrow(element: ir.Type) -> bool:
    return isinstance(element, ir.IntegerType) and element.width < 8


def _disguise(access: ir.Operation, slot: int) -> None:
    mark = {_MARK: ir.UnitAttr.get()}
    narrow = access.operands[slot].type
    element, signless = narrow.element_type, integer(narrow.element_type.width)
    wide = ir.MemRefType.get(narrow.shape, integer(8), narrow.layout, narrow.memory_space)
    build = Builder.before(access)
    access.operands[slot] = build.value(CAST, [access.operands[slot]], wide, **mark)
    if access.name == "memref.store":
        access.operands[0] = build.value("llvm.zext", [build.cast(access.operands[0], signless)], integer(8), **mark)
        return
    after = Builder.after(access)
    change_type(
        access.result, integer(8), lambda byte: after.cast(after.value("llvm.trunc", [byte], signless, **mark), element)
    )


def _reveal_value(resize: ir.Operation) -> None:
    source = resize.operands[0]
    if resize.name == "llvm.trunc":
        access = ops.defining_op(source)
        source.set_type(resize.result.type)
    else:
        access = ops.uses(resize.result)[0][0]
    if access is not None and access.name in ("llvm.load", "llvm.store"):
        address = ops.defining_op(access.operands[-1])
        while address is not None and address.name == "llvm.getelementptr":
            address.attributes["elem_type"] = ir.TypeAttr.get(source.type)
            address = ops.defining_op(address.operands[0])
    ops.replace(resize, [source])


def _reveal_buffer(disguise: ir.Operation) -> None:
    buffer = disguise.operands[0]
    users = [user for user, _ in ops.uses(disguise.result)]
    ops.replace(disguise, [buffer])
    # Where the buffer was converted too, this leaves descriptor -> memref -> descriptor.
    origin = ops.defining_op(buffer)
    if origin is None or origin.name != CAST or len(origin.operands) != 1 or _MARK in origin.attributes:
        return
    for user in users:
        if user.name == CAST and user.result.type == origin.operands[0].type:
            ops.replace(user, [origin.operands[0]])
    if not any(map(ops.is_used, origin.results)):
        origin.erase()
