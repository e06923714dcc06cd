"""Keeps weights out of LLVM, which would take ten times their size in memory, and seconds to compile nothing."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hclopt.ir import constants, ops, weights
from hclopt.native.bindings import ir

_LEAST_BYTES = 1 << 16
_ALIGNMENT = 64


class Detached(NamedTuple):
    name: str
    data: constants.Array


def detach(root: ir.Operation) -> list[Detached]:
    """Turns each large, private constant of a lowered module into a declaration."""
    detached = []
    for op in ops.children(root):
        if (data := _data(op)) is not None and data.nbytes >= _LEAST_BYTES:
            del op.attributes["value"]
            op.attributes["linkage"] = ir.Attribute.parse("#llvm.linkage<external>")
            detached.append(Detached(ops.symbol_name(op), np.ascontiguousarray(data).reshape(-1).view(np.uint8)))
    return detached


def _data(op: ir.Operation) -> constants.Array | None:
    # The name has to be one that an assembler takes as it is.
    if (
        op.name != "llvm.mlir.global"
        or not _is_plain_constant(op)
        or not re.fullmatch(r"[A-Za-z_][\w.]*", ops.symbol_name(op), re.ASCII)
    ):
        return None
    value = ops.attribute(op, "value")
    is_listed = weights.is_resource(value) or (isinstance(value, ir.DenseElementsAttr) and not value.is_splat)
    return constants.to_array(value) if is_listed else None


def _is_plain_constant(op: ir.Operation) -> bool:
    alignment = op.attributes["alignment"].value if "alignment" in op.attributes else 1
    is_special = any(name in op.attributes for name in ("section", "comdat", "thread_local_"))
    is_private = str(op.attributes["linkage"]) in ("#llvm.linkage<private>", "#llvm.linkage<internal>")
    return "constant" in op.attributes and is_private and not is_special and _ALIGNMENT % alignment == 0


def aligned(data: constants.Array) -> constants.Array:
    if data.ctypes.data % _ALIGNMENT == 0:
        return data
    room = np.empty(data.size + _ALIGNMENT, np.uint8)
    copy = room[-room.ctypes.data % _ALIGNMENT :][: data.size]
    copy[:] = data
    return copy


def as_assembly(detached: list[Detached], folder: Path) -> list[str]:
    """Directives for ELF that define the constants, as local symbols, from files that this writes."""
    lines = []
    for number, (name, data) in enumerate(detached):
        data.tofile(path := folder / f"{number}.bin")
        spelt = "".join(f"\\{byte:03o}" for byte in bytes(path))
        lines += [".pushsection .rodata", f".balign {_ALIGNMENT}", f"{name}:", f'.incbin "{spelt}"', ".popsection"]
    return lines
