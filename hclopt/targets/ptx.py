"""The kernels of a program, as one module of PTX text."""

from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.ir.inventory import find
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes.gpu.embed_ptx import objects
from hclopt.reader.unit import Unit
from hclopt.support.diagnostics import HcloptError
from hclopt.targets.action import Output, Target


class Ptx(Target):
    def lowering(self, unit: Unit) -> str:
        return "lower-nvvm"

    def finish(self, unit: Unit) -> Output:
        self.supervisor.announce("generating code")
        return Output(_text(unit.root))


def _text(root: ir.Operation) -> bytes:
    if binaries := find(root, ("gpu.binary",)):
        raise error_at(binaries[0], "these kernels are compiled already", help="--emit=ptx needs their gpu.module")
    if not (modules := find(root, ("gpu.module",))):
        raise HcloptError("there is no kernel", help="kernels come from gpu.launch, gpu.module and parallel loops")
    together = ir.Module.create()
    first, *others = (each.clone(ir.InsertionPoint(together.body)).operation for each in modules)
    for other in others:
        _move_into(first, other)
    run_passes(together.operation, "gpu-module-to-binary{format=isa}")
    return bytes(objects(ops.children(together.operation)[0])[0].object).rstrip(b"\0")


def _move_into(home: ir.Operation, other: ir.Operation) -> None:
    if ops.attribute(home, "targets") != ops.attribute(other, "targets"):
        raise error_at(other, "this gpu.module has another target than the first, and a PTX file has only one")
    present = {ops.symbol_name(op): op for op in ops.children(home)}
    moving = []
    for op in ops.children(other):
        name = ops.symbol_name(op)
        if name in present and ops.is_external(op) and ops.is_external(present[name]):
            continue
        if name in present:
            taken = {*present, *map(ops.symbol_name, ops.children(other))}
            fresh = ops.fresh_name(f"{ops.symbol_name(other)}_{name}", taken)
            ir.SymbolTable.replace_all_symbol_uses(name, fresh, other)
            ir.SymbolTable.set_symbol_name(op, fresh)
        moving.append(op)
    for op in moving:
        ops.body(home).append(op)
    other.erase()
