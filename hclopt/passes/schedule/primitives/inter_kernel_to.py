"""Turns a local array into a FIFO between the stage that writes it and the one that reads it."""

import math

import islpy as isl

from hclopt.analysis.program import OpAccess
from hclopt.hcl import streams
from hclopt.ir import effects, ops
from hclopt.ir.accesses import ELEMENTWISE
from hclopt.ir.context import position
from hclopt.ir.inventory import CONTAINERS
from hclopt.native.bindings import ir
from hclopt.passes.schedule import dependences
from hclopt.passes.schedule.retyping import Aliases
from hclopt.passes.schedule.step import Step
from hclopt.support.diagnostics import Diagnostic, note

_DOUBT = "each element is written once, and then read once in the same order"


def apply(step: Step) -> None:
    array, depth = step.array(), step.number("fifo_depth", -1)
    step.stage(1)
    maker, old = ops.defining_op(array), array.type
    if maker is None or maker.name not in effects.ALLOCATIONS:
        raise step.refusal("only a buffer that this function allocates can become a stream")
    if depth == 0:
        raise step.refusal("its fifo_depth must be at least 1")
    aliases = Aliases(step, array)
    aliases.require_bodies()
    aliases.require_users(ELEMENTWISE)
    for value in aliases.values:
        if (source := ops.defining_op(value)) is not None and value != array:
            raise aliases.obstacle(source, "another buffer would have to become a stream as well")
    for (name, is_result, _), function in aliases.ports.items():
        if is_result or function == step.schedule.function or not aliases.referring_to(function):
            raise aliases.obstacle(function, f"the stream would reach the callers of @{name}")
    _check(step, array, aliases)
    space = ir.StringAttr.get(f"stream:{math.prod(old.shape) if depth < 0 else depth}")
    aliases.set_type(ir.MemRefType.get(old.shape, old.element_type, old.layout, space))
    streams.shield(ops.enclosing(step.op, CONTAINERS))


def _check(step: Step, array: ir.Value, aliases: Aliases) -> None:
    """A FIFO ignores the indices, so they must not have mattered."""
    function = step.schedule.function
    if len(ops.blocks(function)) > 1:
        return step.undecided(f"{_DOUBT}: the function has branches")
    program = dependences.program_around(step.op)
    storage = program.buffer(array).storage
    every = [each for each in program.accesses(ops.children(function)) if each.origin.op.name != "memref.dealloc"]
    own = [each for each in every if each.buffer.storage == storage]
    if (doubt := _unknown_access(every, own, aliases)) is not None:
        return step.undecided(_DOUBT, [doubt])
    return _check_order(step, array, own)


def _unknown_access(every: list[OpAccess], own: list[OpAccess], aliases: Aliases) -> Diagnostic | None:
    """A note on the first access that may be to the array, and of which the time or the element is not known."""
    for each in every:
        if each.buffer.storage.kind == "unknown" and each.origin.op.name in ELEMENTWISE:
            return dependences.mention(each)
    seen = {each.origin.op for each in own}
    for user in (user for value in aliases.values for user, _ in ops.uses(value)):
        if user.name in ELEMENTWISE and user not in seen:
            return note("it is not known when this runs", position(user.location))
    return next((dependences.mention(each) for each in own if not each.is_exact), None)


def _check_order(step: Step, array: ir.Value, every: list[OpAccess]) -> None:
    length = max((len(each.time) for each in every), default=1)
    sides = [[each for each in every if each.writes == writing] for writing in (True, False)]
    writes, reads = (dependences.timeline(side, length, array.type.shape) for side in sides)
    passed = writes.apply_range(reads.reverse())
    later = isl.Map.lex_lt(writes.domain().get_space())
    problems = {
        "an element is written more than once": not writes.is_injective(),
        "an element is read more than once": not reads.is_injective(),
        "the elements that are read are not those that are written": not writes.range().is_equal(reads.range()),
        "an element is read before it is written": not passed.is_subset(later),
        "the elements are read in another order than they are written": not (
            passed.reverse().apply_range(later).apply_range(passed).is_subset(later)
        ),
    }
    for problem in (problem for problem, holds in problems.items() if holds):
        notes = [dependences.mention(side[0]) for side in sides if side]
        raise step.refusal(f"a stream would break a dependence: {problem}", notes=notes)
