"""One-shot bufferization's model of scf.index_switch loses track of what its results alias. That of scf.if does not."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir


def to_conditions(switch: ir.Operation) -> None:
    """Replaces a switch that touches tensors by nested scf.if ops."""
    if not any(ops.is_tensor(value.type) for op in ops.walk(switch) for value in op.operands):
        return
    default, *cases = ops.blocks(switch)
    build, types = Builder.before(switch), list(switch.results.types)
    numbers = list(switch.attributes["cases"])
    tests = [build.compare("eq", switch.operands[0], build.index(number)) for number in numbers]
    if not cases:
        *statements, ending = ops.ops_in(default)
        for op in statements:
            op.move_before(switch)
        ops.replace(switch, list(ending.operands))
        return
    conditions = []
    for test, case in zip(tests, cases, strict=True):
        conditions.append(condition := build.op("scf.if", [test], types, regions=2))
        if len(conditions) > 1:
            build.op("scf.yield", list(condition.results))
        case.append_to(condition.regions[0])
        if len(conditions) < len(cases):
            build = Builder.at_end(condition.regions[1].blocks.append(), switch.location)
    default.append_to(conditions[-1].regions[1])
    ops.replace(switch, list(conditions[0].results))
