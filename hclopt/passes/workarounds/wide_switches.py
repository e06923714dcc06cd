"""convert-scf-to-cf compares only the low 32 bits of an scf.index_switch, so the cases get small numbers."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir

_LIMIT = 2**31 - 1


def apply(inventory: Inventory) -> None:
    for op in ops.walk(inventory.root, ("scf.index_switch",)):
        build, key, cases = Builder.before(op), op.operands[0], list(op.attributes["cases"])
        if all(abs(case) < _LIMIT for case in cases):
            # This keeps a jump table possible.
            op.operands[0] = build.arith("maxsi", build.arith("minsi", key, build.index(_LIMIT)), build.index(-_LIMIT))
            continue
        chosen = build.index(len(cases))
        for number, case in enumerate(cases):
            chosen = build.select(build.compare("eq", key, build.index(case)), build.index(number), chosen)
        op.operands[0] = chosen
        op.attributes["cases"] = ir.DenseI64ArrayAttr.get(list(range(len(cases))))
