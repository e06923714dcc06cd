"""`customization` and `apply`: a schedule written once, for any stages and buffers."""

from hclopt.hcl import dialect, verifier
from hclopt.ir import ops
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops
from hclopt.passes.schedule.step import SCHEDULE_OPS, Step

DEFINITIONS = dialect.named("customization")
USES = dialect.named("apply")
_ENDS = dialect.named("end")
_DEEPEST = 32


def comes_last(op: ir.Operation) -> bool:
    """A template follows the schedule ops that are written out, unless those need its results."""
    return op.name in USES and not any(map(ops.is_used, op.results))


def expand(step: Step, depth: int) -> list[ir.Operation]:
    """Replaces an `apply` by the template's ops, and returns those that are to be applied."""
    op, name = step.op, ops.string_attribute(step.op, "callee")
    template = Symbols().lookup(op, name)
    if template is None or depth > _DEEPEST:
        raise step.refusal(f"@{name} applies itself without end")
    copy = template.clone(ir.InsertionPoint(op)).operation
    body = ops.ops_in(ops.body(copy))
    for parameter, value in zip(ops.body(copy).arguments, op.operands, strict=True):
        parameter.replace_all_uses_with(value)
    results = list(body.pop().operands) if body and body[-1].name in _ENDS else []
    if len(results) != len(op.results):
        raise step.refusal(f"it has {len(op.results)} results, but @{name} gives {len(results)}")
    for each in body:
        if each.name not in SCHEDULE_OPS and each.name not in loops.HANDLES:
            raise step.refusal(f"@{name} holds '{each.name}', which is no schedule op")
        each.move_before(op)
    copy.erase()
    users = [user for result in op.results for user, _ in ops.uses(result)]
    if any(user.name not in SCHEDULE_OPS and user.name not in loops.HANDLES for user in users):
        raise step.refusal("its results are for other schedule ops only")
    ops.replace(op, results)
    # Only now is it known what kinds of value they are given.
    verifier.verify([*body, *users])
    return [each for each in body if each.name in SCHEDULE_OPS]
