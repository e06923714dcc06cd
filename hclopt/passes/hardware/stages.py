"""Streams between stages that run in turn. Under --run they grow, but in hardware a full one would stall for ever."""

from hclopt.analysis.hardware import directives, model, traffic
from hclopt.analysis.hardware.model import Loop, Memory
from hclopt.analysis.touches import STREAM_USE, Touches
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.native.bindings import ir
from hclopt.passes.hardware import kernels
from hclopt.passes.hardware.subject import Subject


def declare_streams_in_loops(design: Subject) -> None:
    """Where only one loop uses a stream, and each iteration leaves it empty."""
    while movable := _movable(design):
        for creator, loop in movable:
            creator.move_before(ops.body(loop).operations[0])
        design.changed()


def _movable(design: Subject) -> list[tuple[ir.Operation, ir.Operation]]:
    verdicts: dict[tuple[ir.Operation, ir.Operation], bool] = {}
    for body, declared in model.scopes(design.tree):
        for loop in (item for item in body if isinstance(item, Loop) and item.op.name in directives.COUNTED_LOOPS):
            own = [memory for memory in declared if is_only_used_in(memory, loop.op)]
            flows = traffic.of(loop.body) if own else {}
            for memory in own:
                is_emptied = all(
                    each.is_exact and each.left == 0 for fifo, each in flows.items() if fifo.memory is memory
                )
                verdicts[memory.op, loop.op] = verdicts.get((memory.op, loop.op), True) and is_emptied
    return [pair for pair, is_emptied in verdicts.items() if is_emptied]


def is_only_used_in(memory: Memory, loop: ir.Operation) -> bool:
    if memory.kind != "local" or memory.op.name not in streams.CREATORS or len(memory.op.operands):
        return False
    users = [user for user, _ in ops.uses(memory.op.result)]
    return bool(users) and all(loop in ops.ancestors(user) for user in users)


def run_side_by_side(design: Subject) -> None:
    """Puts stages into a region, if a stream between them cannot hold all that passes."""
    creators: list[ir.Operation] = []
    for body, declared in model.scopes(design.tree):
        outside = [
            memory for memory in declared if memory.kind == "local" and not directives.is_region(memory.op.parent)
        ]
        for fifo, passing in traffic.of(body).items() if outside else ():
            if fifo.memory in outside and passing.peak > (fifo.memory.depth or traffic.DEFAULT_DEPTH):
                creators.append(fifo.memory.op)
    for creator in creators:
        if streams.is_creator(creator) and not directives.is_region(creator.parent) and (stages := _stages(creator)):
            problem = f"the stream '{streams.name_of(creator)}' cannot hold all that passes"
            design.remark(creator, f"{problem}, so its stages become a dataflow region")
            _make_region(design, stages)


def _stages(creator: ir.Operation) -> list[ir.Operation]:
    """From the first op that uses the stream to the last, and likewise for the other streams that these use."""
    siblings, touches = ops.ops_in(creator.block)[:-1], Touches()
    local = {op.result for op in siblings if streams.is_creator(op)}
    used = [{root for root, use in touches.of(op).items() if use & STREAM_USE and root in local} for op in siblings]
    wanted, first, last = {creator.result}, 0, -1
    while users := [number for number, roots in enumerate(used) if roots & wanted]:
        first, last = users[0], users[-1]
        if wanted == (wanted := wanted.union(*used[first : last + 1])):
            break
    stages = kernels.span(siblings[first], siblings[last]) if first < last else []
    has_two_stages = sum(len(op.regions) > 0 or op.name == "func.call" for op in stages) > 1
    is_in_pipeline = any(map(directives.interval, ops.ancestors(creator)))
    return stages if has_two_stages and not is_in_pipeline and not _polls(stages, touches) else []


def _polls(members: list[ir.Operation], touches: Touches) -> bool:
    """Then the results depend on what runs side by side."""
    pending, seen = list(members), set[ir.Operation]()
    for op in (each for member in pending for each in ops.walk(member, ("func.call", *streams.NON_BLOCKING))):
        if op.name != "func.call":
            return True
        if (callee := touches.callee(op)) is not None and callee not in seen:
            seen.add(callee)
            pending.append(callee)
    return False


def _make_region(design: Subject, stages: list[ir.Operation]) -> None:
    holder, marks = stages[0].parent.operation, (directives.DATAFLOW, directives.STAGED)
    is_all = all(op in stages or kernels.is_declaration(op) for op in ops.ops_in(stages[0].block)[:-1])
    if holder.name == "func.func" and is_all:
        for mark in marks:
            holder.attributes[mark] = ir.UnitAttr.get()
        design.changed()
    else:
        kernels.gather(design, stages, "region", *marks)
