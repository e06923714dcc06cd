from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.lowering.bound_stack import restore_stack_at_end, stack_users
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class InlineAllocaScopes(Pass):
    """Replace memref.alloca_scope by its body, between a save and a restore of the stack pointer where it needs them.

    The op holds a single block, so upstream cannot lower a loop or a branch inside it.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for scope in ops.walk(root, ("memref.alloca_scope",)):
            body = ops.body(scope)
            if stack_users(body):
                restore_stack_at_end(body, scope.location)
            *contents, ending = ops.ops_in(body)
            for op in contents:
                op.move_before(scope)
            ops.replace(scope, list(ending.operands))
