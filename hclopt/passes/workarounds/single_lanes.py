"""At -O0, LLVM gets the division of a vector<1xi13> by a constant wrong. It is right on 64 bits."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds import DIVISIONS


def apply(found: Inventory) -> None:
    for op in found.all(*DIVISIONS):
        type_ = op.result.type
        if isinstance(type_, ir.VectorType) and type_.shape[-1:] in ([], [1]) and _is_odd(type_.element_type):
            build, wide = Builder.before(op), ir.VectorType.get(type_.shape, integer(64), scalable=type_.scalable_dims)
            operands = [build.value(f"arith.ext{op.name[-2:]}", [each], wide) for each in op.operands]
            ops.replace(op, [build.value("arith.trunci", [build.value(op.name, operands, wide)], type_)])


def _is_odd(element: ir.Type) -> bool:
    return isinstance(element, ir.IntegerType) and element.width < 64 and element.width not in (8, 16, 32)
