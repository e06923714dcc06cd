"""What Vitis moves out of an innermost loop: all that does not change, and the elements that it keeps in registers."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from hclopt.analysis.hardware.model import Access, Loop, Memory, Signal
from hclopt.targets.estimates.blocks import Block, Element, Step
from hclopt.targets.estimates.device import WIRE


class Carry(NamedTuple):
    """A value that one iteration hands to a later one."""

    source: Step
    sink: Step
    distance: int = 1
    access: Access | None = None
    """A load of the element that holds it, if one does."""
    is_in_memory: bool = False


class Body(NamedTuple):
    before: list[Step]
    steps: list[Step]
    after: list[Step]
    carries: list[Carry]

    @property
    def keeps_values(self) -> bool:
        return bool(self.carries or self.after)


def hoist(block: Block, nest: Sequence[Loop]) -> Body:
    """`nest` has the loops that are flattened into one, the outermost first. The block is used up."""
    first = nest[0].serial
    carries = [Carry(block.value(new), block.value(Signal(old))) for old, new in nest[-1].carried]
    steps = block.steps
    body, varying = Body([], [], [], carries), set[Step]()
    registers = _registers(block, steps, first)
    written = {step.access.memory for step in steps if step.access and step.access.name != "load"}
    for step in steps:
        access = step.access
        if access is not None and (element := (access.memory, access.indices)) in registers:
            is_outer = access.memory.serial < first
            if is_outer:
                (body.after if access.writes else body.before).append(Step(step.operator, node=access))
            if access.writes:
                continue
            step.operator, step.inputs, step.after, step.node, step.newest = WIRE, [], [], None, first
            if is_outer:
                carries.append(Carry(block.contents[element], step, access=access))
        elif step.newest < first and varying.isdisjoint(step.inputs) and not (access and access.memory in written):
            body.before.append(step)
            continue
        varying.add(step)
        body.steps.append(step)
    return body


def _registers(block: Block, steps: list[Step], first: int) -> set[Element]:
    """The written elements that each iteration reaches at the same index, and at no other."""
    accesses: dict[Memory, list[tuple[Access, int]]] = defaultdict(list)
    for step in steps:
        if (access := step.access) is not None and not access.memory.is_stream:
            accesses[access.memory].append((access, step.newest))
    return {
        (memory, access.indices)
        for memory, own in accesses.items()
        for access, newest in own
        if access.writes and newest < first and (memory, access.indices) in block.contents
        if all(indices == access.indices for indices, _ in block.meeting(access))
    }
