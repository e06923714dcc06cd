from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import interface
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class ResultsToArguments(Pass):
    """Make the `top` function copy its results into further arguments, and return nothing."""

    def run(self, root: ir.Operation, report: Report) -> None:
        if (function := interface.top_function(root, report)) is None:
            return
        block, results = ops.body(function), ops.function_type(function).results
        if others := [type_ for type_ in results if not isinstance(type_, ir.MemRefType)]:
            raise error_at(function, f"a result of type {others[0]} cannot become an argument", "only a memref can")
        if "itypes" in function.attributes or "otypes" in function.attributes:
            sides = (("itypes", len(block.arguments)), ("otypes", len(results)))
            letters = "".join(ops.string_attribute(function, name).ljust(size, "_")[:size] for name, size in sides)
            function.attributes["itypes"] = ir.StringAttr.get(letters)
            function.attributes["otypes"] = ir.StringAttr.get("")
        if (of_arguments := ops.attribute(function, "arg_attrs")) is not None:
            function.attributes["arg_attrs"] = ir.ArrayAttr.get([*of_arguments, *[ir.DictAttr.get({})] * len(results)])
        if "res_attrs" in function.attributes:
            del function.attributes["res_attrs"]
        targets = [block.add_argument(type_, function.location) for type_ in results]
        for op in interface.returns(function):
            build = Builder.before(op)
            for value, target in zip(op.operands, targets, strict=True):
                build.op("memref.copy", [value, target])
            build.op("func.return")
            op.erase()
        ops.set_function_type(function, list(block.arguments.types), [])
