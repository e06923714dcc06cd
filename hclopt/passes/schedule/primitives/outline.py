"""Moves stages, or the body of one of their loops, into a function."""

import itertools
from collections.abc import Sequence

from hclopt.analysis.program import AccessModel
from hclopt.hcl import signedness, streams
from hclopt.ir import effects, ops, outlining
from hclopt.ir.accesses import ELEMENTWISE, access_of
from hclopt.ir.builder import Builder
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops, motion
from hclopt.passes.schedule.indices import drop_unused_applies
from hclopt.passes.schedule.step import Step, stage_name
from hclopt.passes.schedule.unification import unify

_CLONED = (*outlining.CONSTANTS, "memref.get_global")
_ACCESSES = {*ELEMENTWISE, *streams.SHIELDED}


def apply(step: Step) -> None:
    stages = [step.stage(number) for number in range(len(step.op.operands))]
    if not stages or len({loops.index(stage) for stage in stages}) < len(stages):
        raise step.refusal("it needs one or more stages, each given once")
    home, name = stages[0].parent.operation, "_".join(["Stage", *map(stage_name, stages)])
    shared = _to_unify_with(step, home)
    for stage in stages:
        loops.drop_unused_handles(stage)
    if axis := ops.string_attribute(step.op, "axis"):
        moved, indices = _body_of_axis(step, stages, axis)
    else:
        moved, indices = _gather(step, stages), []

    inputs = [value for value in _captured(moved) if value not in indices]
    arguments = [value for value in inputs if not outlining.is_made_by(value, _CLONED)] + indices
    are_distinct, symbols = _are_distinct(home, inputs), Symbols()
    name = symbols.fresh_name(home, name)
    itypes = ir.StringAttr.get("".join(signedness.letter_for(value, symbols) for value in arguments))
    build = Builder(ir.InsertionPoint(home), stages[0].location)
    function, call = outlining.outline(moved, arguments, [], name, build, bit=ir.UnitAttr.get(), itypes=itypes)
    drop_unused_applies(function)

    if shared is not None:
        unify(step, shared, function, call)
        step.schedule.outlined[:] = [each for each in step.schedule.outlined if each != shared]
    elif are_distinct and not axis:
        # Later steps take the function's arguments not to overlap.
        step.schedule.outlined.append(function)


def _to_unify_with(step: Step, home: ir.Operation) -> ir.Operation | None:
    if not (name := ops.string_attribute(step.op, "unify")):
        return None
    shared = Symbols().lookup(step.op, name)
    if shared is None or shared.name != "func.func" or ops.is_declaration(shared) or shared == home:
        raise step.refusal(f"there is no other function @{name} with a body to unify with")
    return shared


def _body_of_axis(step: Step, stages: Sequence[ir.Operation], axis: str) -> tuple[list[ir.Operation], list[ir.Value]]:
    """The ops in the loop of that name, and the indices of the loops around them."""
    if len(stages) > 1:
        raise step.refusal("with an axis, it takes one stage")
    loop = step.loop_named(stages[0], axis)
    if len(loop.results) or not loops.contents(loop):
        raise step.refusal(f"loop '{axis}' has iter_args, or an empty body")
    return loops.contents(loop), [loops.index(each) for each in (*loops.around(loop), loop)]


def _gather(step: Step, stages: Sequence[ir.Operation]) -> list[ir.Operation]:
    """The stages in the order in which they run, after the buffers that only they use."""
    block = ops.ops_in(stages[0].block)
    ordered = [op for op in block if op in stages]
    if len(ordered) < len(stages) or any(len(stage.results) for stage in stages):
        raise step.refusal("the stages must lie in one block, and have no iter_args")
    if len(ordered) > 1:
        for stage in ordered[:-1]:
            motion.check_can_reach(step, stage, ordered[-1], along=ordered)

    def outside(buffer: ir.Value) -> list[ir.Operation]:
        return [user for user, _ in ops.uses(buffer) if not any(loops.encloses(stage, user) for stage in stages)]

    private = [
        op
        for op in block
        if op.name in effects.ALLOCATIONS
        and _is_scratch(op.result)
        and all(user.name == "memref.dealloc" and user in block for user in outside(op.result))
    ]
    frees = [user for op in private for user in outside(op.result)]
    for op in frees:
        op.move_after(ordered[-1])
    return [*private, *ordered, *reversed(frees)]


def _is_scratch(buffer: ir.Value) -> bool:
    """Whether it is both loaded and stored, and used in no other way before it is freed."""
    users = [user for user, _ in ops.uses(buffer) if user.name != "memref.dealloc"]
    return all(user.name in _ACCESSES for user in users) and len({access_of(user).stores for user in users}) == 2


def _captured(moved: Sequence[ir.Operation]) -> list[ir.Value]:
    """What the ops use but do not make: the buffers that they load, then those that they store, then the rest."""
    captured = outlining.captured_values(moved)
    accesses = [access_of(op) for each in moved for op in ops.walk(each, _ACCESSES)]
    buffers = [access.buffer for access in sorted(accesses, key=lambda access: access.stores)]
    return list(dict.fromkeys([*(value for value in buffers if value in captured), *captured]))


def _are_distinct(function: ir.Operation, values: Sequence[ir.Value]) -> bool:
    program = AccessModel(function, distinct_arguments=True)
    buffers = [program.buffer(value) for value in values if ops.is_buffer(value.type)]
    return not any(first.may_overlap(second) for first, second in itertools.combinations(buffers, 2))
