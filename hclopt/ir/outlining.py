"""Moves ops into a function of their own, and leaves a call in their place; and back."""

from collections.abc import Sequence

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir

CONSTANTS = ("arith.constant", "index.constant", "llvm.mlir.constant", "llvm.mlir.undef", "ub.poison")


def captured_values(moved: Sequence[ir.Operation]) -> list[ir.Value]:
    """What the ops use but do not make, in order of first use."""
    made = {value for op in moved for value in op.results}
    return list(dict.fromkeys(value for op in moved for value in ops.captured_values(op) if value not in made))


def is_made_by(value: ir.Value, names: Sequence[str]) -> bool:
    return (maker := ops.defining_op(value)) is not None and maker.name in names


def outline(
    moved: Sequence[ir.Operation],
    arguments: Sequence[ir.Value],
    results: Sequence[ir.Value],
    name: str,
    build: Builder,
    /,
    **attributes: ir.Attribute,
) -> tuple[ir.Operation, ir.Operation]:
    """Returns the private function, which `build` inserts, and the call, which stands where the last op stood.

    Each captured value that is not among the `arguments` must come from an op without operands, which is cloned.
    """
    types = [value.type for value in results]
    function = build.op(
        "func.func",
        regions=1,
        sym_name=ir.StringAttr.get(name),
        sym_visibility=ir.StringAttr.get("private"),
        function_type=ir.TypeAttr.get(ir.FunctionType.get([value.type for value in arguments], types)),
        **attributes,
    )
    call = Builder.before(moved[-1]).op("func.call", arguments, types, callee=ir.FlatSymbolRefAttr.get(name))
    body = function.regions[0].blocks.append()
    inner = {value: body.add_argument(value.type, value.location) for value in arguments}
    cloned = [value for value in captured_values(moved) if value not in inner]
    inner |= {value: value.owner.clone(ir.InsertionPoint(body)).results[0] for value in cloned}
    for op in moved:
        body.append(op)
    for op in ops.walk(function):
        for slot, operand in enumerate(op.operands):
            if operand in inner:
                op.operands[slot] = inner[operand]
    for value, returned in zip(results, call.results, strict=True):
        for user, slot in ops.uses(value):
            if function not in ops.ancestors(user):
                user.operands[slot] = returned
    Builder.at_end(body, build.location).op("func.return", results)
    for value in cloned:
        if not ops.is_used(value):
            value.owner.erase()
    return function, call


def splice(call: ir.Operation, function: ir.Operation) -> None:
    """Moves the ops of a function of one block into the place of the call."""
    for parameter, argument in zip(ops.body(function).arguments, call.operands, strict=True):
        parameter.replace_all_uses_with(argument)
    *statements, ending = ops.ops_in(ops.body(function))
    results = list(ending.operands)
    ending.erase()
    for op in statements:
        op.move_before(call)
    ops.replace(call, results)
