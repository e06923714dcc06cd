"""Says what holds a pipeline back, and which schedule op would lift that."""

import itertools
import math
from collections import Counter
from collections.abc import Sequence

from hclopt.analysis.hardware import arrays
from hclopt.analysis.hardware.arrays import Cut, Cuts
from hclopt.analysis.hardware.model import Loop, Memory
from hclopt.hcl import types
from hclopt.support.diagnostics import count
from hclopt.targets.estimates import ports
from hclopt.targets.estimates.blocks import shape_of
from hclopt.targets.estimates.findings import Limit
from hclopt.targets.estimates.ports import Pressure
from hclopt.targets.estimates.recurrences import Recurrence

_MOST_BANKS = 1024
# Any other factor needs a divider for the bank's number, so few are tried.
_MOST_ODD_FACTOR = 16


def of_ports(pressure: Pressure, target: int, inner: str) -> Limit:
    """`inner` names the innermost of the loops that the pipeline has unrolled, if there is one."""
    memory, port = pressure.memory, pressure.port
    kinds = {"reads": ("load", "get"), "writes": ("store", "put")}.get(port.kind, ("load", "store"))
    op = [step.node.op for step in pressure.steps if step.node and step.node.name in kinds][-1]
    if memory.is_stream:
        message = f"the stream '{memory.name}' passes one item in a cycle, and an iteration moves {pressure.demand}"
        fix = f"hcl.pipeline(%{inner}, 1) instead is as quick" if inner else "use several streams, or wider items"
        return Limit("ports", memory.name, op, message, fix, pressure.interval)
    where = "a bank of " if arrays.bank_count(memory.cuts) > 1 else ""
    demand = f"the {pressure.demand} {port.kind} of an iteration"
    message = f"{where}'{memory.name}' has {count(port.capacity, 'port')} for {demand}"
    cuts, reached = _better_cuts(pressure, target)
    fix = " and ".join(_partition(memory, d, cut) for d, cut in enumerate(cuts) if cut != memory.cuts[d])
    if fix and all(cut.is_complete for cut in cuts):
        fix = _into_registers(memory)
    if not fix:
        fix = "no partition parts these accesses; keep what they need at hand with hcl.buffer_at or hcl.reuse_at"
    elif reached > target:
        fix += f" would allow II {reached}"
    return Limit("ports", memory.name, op, message, fix, pressure.interval)


def _partition(memory: Memory, dimension: int, cut: Cut) -> str:
    how = f"{cut.kind.capitalize()}Partition, {dimension + 1}, {cut.factor}"
    how = f"CompletePartition, {dimension + 1}" if cut.is_complete else how
    return f"hcl.partition(%{memory.spelling or memory.name} : {types.restore(str(memory.type))}, {how})"


def _into_registers(memory: Memory) -> str:
    return _partition(memory, -1, Cut(1))


def _better_cuts(pressure: Pressure, target: int) -> tuple[Cuts, int]:
    """Few banks that reach the target, or come nearest. It splits every dimension, and takes back what is needless."""
    memory = pressure.memory

    def interval(cuts: Sequence[Cut]) -> int:
        if all(cut.is_complete for cut in cuts):
            return 1
        tried = ports.pressure(memory, pressure.steps, tuple(cuts))
        return tried.interval if tried else 1

    distinct = [
        len({step.access.indices[d] for step in pressure.steps if step.access}) for d in range(len(memory.cuts))
    ]
    options = [[cut, *_choices(cut.extent)] if n > 1 else [cut] for cut, n in zip(memory.cuts, distinct, strict=True)]
    cuts = [max(own, key=lambda cut: (cut.factor, cut.kind == "cyclic")) for own in options]
    goal = max(min(interval(cuts), pressure.interval), target)
    if goal == pressure.interval:
        cuts = list(memory.cuts)
    # No fewer banks could serve all the accesses.
    fewest = pressure.demand / pressure.port.capacity / goal
    for dimension, own in enumerate(options):
        trials = ((*cuts[:dimension], cut, *cuts[dimension + 1 :]) for cut in own)
        cuts = list(
            next((each for each in trials if arrays.bank_count(each) >= fewest and interval(each) <= goal), cuts)
        )
    if goal > target and arrays.bank_count(whole := tuple(Cut(n, n) for n in memory.shape)) <= _MOST_BANKS:
        return whole, 1
    return tuple(cuts), goal


def _choices(extent: int) -> list[Cut]:
    cuts = itertools.takewhile(lambda cut: cut.factor <= _MOST_BANKS, arrays.refinements(Cut(extent)))
    return [cut for cut in cuts if cut.factor <= _MOST_ODD_FACTOR or cut.factor.bit_count() == 1 or cut.is_complete]


def of_recurrence(recurrence: Recurrence, nest: Sequence[Loop], around: Sequence[Loop]) -> Limit:
    """`nest` has the loops of the pipeline, and `around` those outside it in the same function."""
    accesses = [carry.access for carry in recurrence.carries if carry.access]
    nodes = [step.node for step in recurrence.steps if step.node]
    slowest = max(
        recurrence.steps,
        key=lambda step: (step.node is not None, step.operator.stages, step.operator.delay),
        default=None,
    )
    op = slowest.node.op if slowest and slowest.node else nest[-1].op
    subject = accesses[0].memory.name if accesses else "iter_args"
    route = ", ".join(f"{n} x {name}" if n > 1 else name for name, n in Counter(node.name for node in nodes).items())
    what = f"'{subject}'" if accesses else "a carried value"
    when = "the next iteration" if recurrence.distance == 1 else f"the iteration {recurrence.distance} later"
    message = f"{what} takes {count(recurrence.cycles, 'cycle')} to compute ({route}), and {when} needs it"
    inner, used = (
        nest[-1],
        {name for access in accesses for index in shape_of(access.indices) for name in index.variables},
    )
    # Another loop's iterations can fill the wait, if each has an element of its own.
    apart = [loop for loop in (*around, *nest) if loop.counter in used and loop.counter.extent > recurrence.distance]
    other = max(reversed(apart), key=lambda loop: min(loop.counter.extent, 2 * recurrence.cycles), default=None)
    is_slow_to_compute = any(step.operator.stages > 1 and step.access is None for step in recurrence.steps)
    held = [carry.access.memory for carry in recurrence.carries if carry.access and carry.is_in_memory]
    if held and not is_slow_to_compute and not held[0].is_registers and math.prod(held[0].shape) <= _MOST_BANKS:
        fix = f"{_into_registers(held[0])}, since a register is read in no time"
    elif other is not None and other is not inner:
        fix = f"hcl.reorder({_handle(inner)}, {_handle(other)}) with hcl.pipeline({_handle(other)}, 1), "
        fix += f"so that iterations in a row have different elements of '{subject}'"
    elif around:
        fix = f"hcl.pipeline({_handle(around[-1])}, 1), which unrolls this loop, if that one carries no such value"
    else:
        fix = f"hcl.split({_handle(inner)}, {recurrence.cycles}) with a partial result for each inner iteration, "
        fix += "if the order may change; or else a type whose arithmetic is quicker"
    return Limit("recurrence", subject, op, message, fix, recurrence.interval)


def _handle(loop: Loop) -> str:
    return f"%{loop.name or 'loop'}"
