"""Gathers a module's destructors into one function, since a process that runs a program never unloads it."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted
from hclopt.native.bindings import ir

FUNCTION = "hclopt_destroy"


def gather(root: ir.Operation) -> ir.Operation | None:
    """None if there are none."""
    lists = [op for op in ops.children(root) if op.name == "llvm.mlir.global_dtors"]
    listed = [
        (int(priority.value), name.value)
        for op in lists
        for name, priority in zip(op.attributes["dtors"], op.attributes["priorities"], strict=True)
    ]
    for op in lists:
        op.erase()
    if not listed:
        return None
    # The highest priority goes first, and among equals the last.
    listed.sort(key=lambda each: each[0])
    names = [quoted(name) for _, name in reversed(listed)]
    declarations = "".join(f"llvm.func @{name}()\n" for name in set(names))
    calls = "".join(f"llvm.call @{name}() : () -> ()\n" for name in names)
    text = f"{declarations}llvm.func @{FUNCTION}() {{\n{calls}llvm.return\n}}"
    return Builder.at_end(ops.body(root), root.location).declare(text)
