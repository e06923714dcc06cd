"""LLVM's code generator takes the wrong upper bits for a vector<1xi13> that meets a constant. 64 bits are safe."""

from hclopt.ir import ops
from hclopt.ir.builder import PREDICATES, Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import with_element
from hclopt.native.bindings import ir
from hclopt.passes.workarounds import NEEDING_UPPER_BITS


def apply(found: Inventory) -> None:
    for op in found.all(*NEEDING_UPPER_BITS):
        type_ = op.operands[0].type
        if isinstance(type_, ir.VectorType) and type_.shape[-1:] in ([], [1]) and _is_odd(type_.element_type):
            _widen(Builder.before(op), op, with_element(type_, integer(64)))


def _is_odd(element: ir.Type) -> bool:
    return isinstance(element, ir.IntegerType) and element.width < 64 and element.width not in (8, 16, 32)


def _widen(build: Builder, op: ir.Operation, wide: ir.Type) -> None:
    is_comparison = op.name == "arith.cmpi"
    is_signed = PREDICATES[op.attributes["predicate"].value][0] == "s" if is_comparison else op.name.endswith("si")
    operands = [build.value("arith.extsi" if is_signed else "arith.extui", [each], wide) for each in op.operands]
    if is_comparison:
        op.operands[0], op.operands[1] = operands
    else:
        ops.replace(op, [build.value("arith.trunci", [build.value(op.name, operands, wide)], op.result.type)])
