"""Adds hclopt's own `.mlir` files to a program."""

from importlib import resources

from hclopt.ir import ops
from hclopt.ir.builder import relocate
from hclopt.native.bindings import ir


def parse(package: str, name: str, location: ir.Location) -> ir.Operation:
    support = ir.Module.parse(resources.files(package).joinpath(name).read_text()).operation
    relocate(support, location)
    return support


def conflict(support: ir.Operation, module: ir.Block) -> ir.Operation | None:
    """A symbol of the module that has a name of the support's, and is not the same declaration."""
    wanted = {ops.symbol_name(op): op for op in ops.children(support)}
    for op in ops.ops_in(module):
        if (own := wanted.get(ops.symbol_name(op))) is not None:
            are_declarations = op.name == own.name and ops.is_declaration(op) and ops.is_declaration(own)
            if not are_declarations or ops.function_type(op) != ops.function_type(own):
                return op
    return None


def add(support: ir.Operation, module: ir.Block) -> None:
    """Leaves out the symbols that the module has."""
    present = {ops.symbol_name(op) for op in ops.ops_in(module)}
    for op in ops.children(support):
        if ops.symbol_name(op) not in present:
            op.clone(ir.InsertionPoint(module))
