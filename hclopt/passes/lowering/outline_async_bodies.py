from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import CONTAINERS
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class OutlineAsyncBodies(Pass):
    """Move the body of each async.execute that holds control flow into an async.func, which the task awaits.

    A coroutine can only be suspended between blocks, so its loops have to become branches first. An async.execute
    holds a single block, whereas a function may hold many.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        symbols = Symbols()
        for number, task in enumerate(reversed(ops.walk(root, ("async.execute",)))):
            if any(len(op.regions) and op.name != "async.execute" for op in ops.children(task)):
                _outline(task, symbols.fresh_name(task, f"async_body_{number}"))


def _outline(task: ir.Operation, name: str) -> None:
    body, results = ops.body(task), list(task.results.types)
    inputs = [*body.arguments, *ops.captured_values(task)]
    owner = next(op for op in ops.ancestors(task) if op.parent.operation.name in CONTAINERS)
    function = Builder.before(owner).op(
        "async.func",
        regions=1,
        sym_name=ir.StringAttr.get(name),
        sym_visibility=ir.StringAttr.get("private"),
        function_type=ir.TypeAttr.get(ir.FunctionType.get([value.type for value in inputs], results)),
    )
    block = function.regions[0].blocks.append()
    parameters = {value: block.add_argument(value.type, task.location) for value in inputs}
    *contents, ending = ops.ops_in(body)
    for op in contents:
        block.append(op)
    Builder.at_end(block, ending.location).op("async.return", list(ending.operands))
    for op in ops.walk(function):
        for number, operand in enumerate(op.operands):
            op.operands[number] = parameters.get(operand, operand)
    build = Builder.before(ending)
    token, *values = build.op("async.call", inputs, results, callee=ir.FlatSymbolRefAttr.get(name)).results
    build.op("async.await", [token])
    for number, value in enumerate(values):
        ending.operands[number] = build.value("async.await", [value], ending.operands[number].type)
