"""Adds the fixed code of `mlir/` to a program."""

from pathlib import Path

from hclopt.ir import ops
from hclopt.ir.builder import relocate
from hclopt.native.bindings import ir

FOLDER = Path(__file__).with_name("mlir")


def link(module: ir.Operation, name: str) -> None:
    """Adds the symbols of `mlir/NAME.mlir` to the end of the module, as `merge` does."""
    merge(module, _parse(name))


def conflict(module: ir.Operation, name: str) -> ir.Operation | None:
    """A symbol of the module that has the name of one in `mlir/NAME.mlir`, and is not the same declaration."""
    parsed = _parse(name)  # Its ops do not keep it alive.
    ours = {ops.symbol_name(op): op for op in ops.children(parsed)}
    for op in ops.children(module):
        if (own := ours.get(ops.symbol_name(op))) is not None:
            are_declarations = op.name == own.name and ops.is_declaration(op) and ops.is_declaration(own)
            if not are_declarations or ops.function_type(op) != ops.function_type(own):
                return op
    return None


def merge(module: ir.Operation, added: ir.Operation) -> None:
    """Where both modules have a symbol, the first keeps its own, unless it only declares what the other defines."""
    relocate(added, module.location)
    present = {ops.symbol_name(op): op for op in ops.children(module)}
    for op in ops.children(added):
        if (namesake := present.get(ops.symbol_name(op))) is not None:
            if ops.is_external(op) or not ops.is_external(namesake):
                continue
            namesake.erase()
        op.clone(ir.InsertionPoint(ops.body(module)))


def _parse(name: str) -> ir.Operation:
    return ir.Module.parse((FOLDER / f"{name}.mlir").read_text()).operation
