"""Tells Linux's perf which function of the JIT lies where."""

import ctypes
import os
from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import HcloptError, Position

LISTER = "hclopt_list_functions"
_SIZE_OF_THE_LAST = 1 << 16


def prepare(root: ir.Operation) -> list[str]:
    """Adds a function that stores the addresses of the others, and returns their names."""
    defined = [op for op in ops.children(root) if op.name == "llvm.func" and not ops.is_declaration(op)]
    names = [ops.symbol_name(op) for op in defined if "always_inline" not in op.attributes]
    steps = [
        f"""%f{n} = llvm.mlir.addressof @{quoted(name)} : !llvm.ptr
        %at{n} = llvm.getelementptr %table[{n}] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
        llvm.store %f{n}, %at{n} : !llvm.ptr, !llvm.ptr"""
        for n, name in enumerate(names)
    ]
    lines = [*(f"llvm.func @{quoted(name)}()" for name in names), f"llvm.func @{LISTER}(%table: !llvm.ptr) {{", *steps]
    Builder.at_end(ops.body(root), root.location).declare("\n".join([*lines, "llvm.return }"]))
    return names


def write(names: Sequence[str], lister: int) -> None:
    table = (ctypes.c_uint64 * len(names))()
    ctypes.CFUNCTYPE(None, ctypes.c_void_p)(lister)(ctypes.byref(ctypes.pointer(ctypes.pointer(table))))
    starts = sorted(zip(table, names, strict=True))
    ends = [*(start for start, _ in starts[1:]), starts[-1][0] + _SIZE_OF_THE_LAST]
    lines = [
        f"{start:x} {end - start:x} {' '.join(name.split())}\n" for (start, name), end in zip(starts, ends, strict=True)
    ]
    # The path is perf's choice. Anyone may have put a link there.
    path = f"/tmp/perf-{os.getpid()}.map"
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600), "w") as file:
            file.writelines(lines)
    except OSError as error:
        raise HcloptError(f"cannot write this file: {error.strerror}", Position(path)) from None
