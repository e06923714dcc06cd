"""LLVM's code generator goes wrong on a vector of one lane of an odd width, such as vector<1xi13>.

Beside a constant it takes the wrong upper bits, which 64 bits do not have.
It aborts on an insertion at a computed place.
"""

from hclopt.ir import ops, predicates
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import with_element
from hclopt.native.bindings import ir
from hclopt.passes.workarounds import NEEDING_UPPER_BITS


def apply(inventory: Inventory) -> None:
    for op in inventory.all("vector.insert"):
        if len(op.operands) > 2 and op.result.type.shape == [1] and not op.result.type.scalable:
            ops.replace(op, [Builder.before(op).value("vector.broadcast", [op.operands[0]], op.result.type)])
    for op in inventory.all(*NEEDING_UPPER_BITS):
        type_ = op.operands[0].type
        if isinstance(type_, ir.VectorType) and type_.shape[-1:] in ([], [1]) and _is_odd(type_.element_type):
            _widen(Builder.before(op), op, with_element(type_, integer(64)))


def _is_odd(element: ir.Type) -> bool:
    return isinstance(element, ir.IntegerType) and element.width < 64 and element.width not in (8, 16, 32)


def _widen(build: Builder, op: ir.Operation, wide: ir.Type) -> None:
    is_comparison = op.name == "arith.cmpi"
    is_signed = predicates.of(op).is_signed if is_comparison else op.name.endswith("si")
    operands = [build.value("arith.extsi" if is_signed else "arith.extui", [each], wide) for each in op.operands]
    if is_comparison:
        op.operands[0], op.operands[1] = operands
    else:
        ops.replace(op, [build.value("arith.trunci", [build.value(op.name, operands, wide)], op.result.type)])
