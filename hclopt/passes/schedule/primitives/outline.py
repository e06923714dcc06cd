"""Moves stages, or the body of one of their loops, into a function."""

from collections.abc import Sequence

from hclopt.hcl import signedness, streams, types
from hclopt.ir import effects, ops
from hclopt.ir.builder import Builder, quoted
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes.schedule import loops
from hclopt.passes.schedule.accesses import Model
from hclopt.passes.schedule.indices import drop_unused_applies
from hclopt.passes.schedule.step import Step, stage_name
from hclopt.passes.schedule.unification import unify

_REMADE = ("arith.constant", "memref.get_global")
_SLOTS = {**streams.ACCESSES, **streams.SHIELDED}


def apply(step: Step) -> None:
    stages = [step.stage(number) for number in range(len(step.op.operands))]
    if not stages or len({loops.index(stage) for stage in stages}) < len(stages):
        raise step.refusal("it needs one or more stages, each given once")
    home, name = stages[0].parent.operation, "_".join(["Stage", *map(stage_name, stages)])
    shared = _to_unify_with(step, home)
    for stage in stages:
        loops.drop_unused_handles(stage)
    if axis := ops.string_attribute(step.op, "axis"):
        if len(stages) > 1:
            raise step.refusal("with an axis, it takes one stage")
        loop = step.loop_named(stages[0], axis)
        if len(loop.results) or not loops.contents(loop):
            raise step.refusal(f"loop '{axis}' has iter_args, or an empty body")
        moved, indices = loops.contents(loop), [loops.index(each) for each in (*loops.around(loop), loop)]
    else:
        moved, indices = _gather(step, stages), []

    inputs = [value for value in _captured(moved) if value not in indices]
    remade = [value for value in inputs if (maker := ops.defining_op(value)) is not None and maker.name in _REMADE]
    arguments = [value for value in inputs if value not in remade] + indices
    taken = {ops.symbol_name(op) for op in ops.children(home.parent.operation)}
    function = _declare(home, ops.fresh_name(name, taken), arguments, stages[0].location)
    callee = ir.FlatSymbolRefAttr.get(ops.symbol_name(function))
    are_distinct = _are_distinct(Model(home), inputs)
    call = Builder.before(moved[-1]).op("func.call", arguments, callee=callee)
    build = loops.inside(function)
    inner = dict(zip(arguments, ops.body(function).arguments, strict=True))
    inner |= {value: value.owner.clone(build.point).result for value in remade}
    loops.move(moved, build)
    for op in ops.walk(function):
        for number, value in enumerate(op.operands):
            if value in inner:
                op.operands[number] = inner[value]
    for value in remade:
        if not ops.is_used(value):
            value.owner.erase()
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


def _gather(step: Step, stages: Sequence[ir.Operation]) -> list[ir.Operation]:
    """The stages in the order in which they run, after the buffers that only they use."""
    block = ops.ops_in(stages[0].block)
    ordered = [op for op in block if op in stages]
    if len(ordered) < len(stages) or any(len(stage.results) for stage in stages):
        raise step.refusal("the stages must lie in one block, and have no iter_args")
    if len(ordered) > 1:
        from hclopt.passes.schedule import motion

        for stage in ordered[:-1]:
            motion.check_can_reach(step, stage, ordered[-1], along=ordered)

    def outside(buffer: ir.Value) -> list[ir.Operation]:
        return [user for user, _ in ops.uses(buffer) if not any(loops.encloses(stage, user) for stage in stages)]

    private = [
        op
        for op in block
        if op.name in effects.ALLOCATIONS
        and {_SLOTS.get(user.name) for user, _ in ops.uses(op.result) if user.name != "memref.dealloc"} == {0, 1}
        and all(user.name == "memref.dealloc" and user in block for user in outside(op.result))
    ]
    frees = [user for op in private for user in outside(op.result)]
    for op in frees:
        op.move_after(ordered[-1])
    return [*private, *ordered, *reversed(frees)]


def _captured(moved: Sequence[ir.Operation]) -> list[ir.Value]:
    """What the ops use but do not make: the buffers that they load, then those that they store, then the rest."""
    inside = [op for each in moved for op in ops.walk(each)]
    made = {value for op in inside for value in op.results}
    made |= {value for op in inside for block in ops.blocks(op) for value in block.arguments}
    used = [op.operands[slot] for slot in (0, 1) for op in inside if _SLOTS.get(op.name) == slot]
    used += [value for op in inside for value in op.operands]
    return [value for value in dict.fromkeys(used) if value not in made]


def _declare(home: ir.Operation, name: str, arguments: Sequence[ir.Value], location: ir.Location) -> ir.Operation:
    symbols = Symbols()

    def letter(value: ir.Value) -> str:
        if not isinstance(types.element_of(value.type), ir.IntegerType):
            return "_"
        return "u" if signedness.is_unsigned(value, symbols) else "s"

    parameters = ", ".join(f"%arg{number}: {value.type}" for number, value in enumerate(arguments))
    attributes = f'bit, itypes = "{"".join(map(letter, arguments))}"'
    return Builder(ir.InsertionPoint(home), location).declare(
        f"func.func private @{quoted(name)}({parameters}) attributes {{{attributes}}} {{ func.return }}"
    )


def _are_distinct(model: Model, values: Sequence[ir.Value]) -> bool:
    roots = [model.buffer(value).root for value in values if ops.is_buffer(value.type)]
    return None not in roots and len(set(roots)) == len(roots)
