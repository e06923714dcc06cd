from collections.abc import Callable
from dataclasses import dataclass

from hclopt.hcl import signedness, types
from hclopt.ir import layouts, ops
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.hcl import buffers, interface
from hclopt.passes.hcl.integers import Integers
from hclopt.support.diagnostics import Report

_WIDTH = 64


@dataclass(frozen=True)
class WidenInterface(Pass):
    """Make the `top` function take and return arrays of i64 in place of narrower integers."""

    def run(self, root: ir.Operation, report: Report) -> None:
        if (function := interface.top_function(root, report)) is None:
            return
        block, returns = ops.body(function), interface.returns(function)
        results = list(ops.function_type(function).results)
        for number, type_ in enumerate(results):
            if _is_narrow(type_):
                results[number], extend = _widened(type_), _extension(function, "otypes", number, type_)
                for op in returns:
                    wide = buffers.converted_copy(Builder.before(op), op.operands[number], results[number], extend)
                    op.operands[number] = wide
        start = Builder.before(ops.ops_in(block)[0])
        for number, argument in enumerate(block.arguments):
            if _is_narrow(narrow := argument.type):
                users = ops.uses(argument)
                argument.set_type(_widened(narrow))
                local = buffers.converted_copy(start, argument, narrow, _truncation(narrow.element_type))
                if signedness.letter(function, "itypes", number) == "u":
                    local.owner.attributes["unsigned"] = ir.UnitAttr.get()
                for user, operand in users:
                    user.operands[operand] = local
                for op in returns:
                    extend = _extension(function, "itypes", number, narrow)
                    buffers.convert_into(Builder.before(op), local, argument, extend)
                buffers.free_if_local(local)
        ops.set_function_type(function, list(block.arguments.types), results)


def _is_narrow(type_: ir.Type) -> bool:
    if not isinstance(type_, ir.MemRefType) or isinstance(type_.memory_space, ir.StringAttr):
        return False
    can_be_copied = layouts.has_identity_layout(type_) or layouts.strides_and_offset(type_) is None
    return can_be_copied and isinstance(type_.element_type, ir.IntegerType) and type_.element_type.width < _WIDTH


def _widened(type_: ir.MemRefType) -> ir.MemRefType:
    return types.with_element(type_, integer(_WIDTH))


def _truncation(element: ir.Type) -> Callable[[Integers, ir.Value], ir.Value]:
    return lambda build, value: build.cast(build.resize(value, element.width), element)


def _extension(
    function: ir.Operation, letters: str, number: int, type_: ir.MemRefType
) -> Callable[[Integers, ir.Value], ir.Value]:
    element = type_.element_type
    is_unsigned = signedness.letter(function, letters, number) == "u" or element.is_unsigned or element.width == 1
    return lambda build, value: build.resize(build.signless(value), _WIDTH, element.is_signed or not is_unsigned)
