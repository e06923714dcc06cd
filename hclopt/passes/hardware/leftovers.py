"""A stream in hardware keeps what nobody has read, and the next run would take that for its own."""

import itertools
from collections import defaultdict

from hclopt.analysis.hardware import directives, model, traffic
from hclopt.analysis.hardware.model import Call, Fifo, Item, Memory
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes.hardware import kernels
from hclopt.passes.hardware.subject import Subject
from hclopt.support.diagnostics import count

_EMPTIED = "hclopt.emptied"


def drain(design: Subject) -> bool:
    """Has what is left read and dropped. Returns whether there was any."""
    leftovers: dict[tuple[ir.Operation, tuple[int, ...]], list[tuple[int, Fifo, list[Item]]]] = {}
    unsure: list[Fifo] = []
    for body, declared in model.scopes(design.tree):
        own = {memory for memory in declared if memory.kind == "local" and streams.is_creator(memory.op)}
        for fifo, passing in traffic.of(body).items():
            if fifo.memory in own and not passing.is_exact and passing.left > 0:
                unsure.append(fifo)
            elif fifo.memory in own and passing.is_exact:
                leftovers.setdefault((fifo.memory.op, fifo.place), []).append((passing.left, fifo, body))
    added: dict[ir.Operation, list[ir.Operation]] = defaultdict(list)
    for instances in leftovers.values():
        left, fifo, body = max(instances, key=lambda instance: instance[0])
        if left > 0:
            problem = f"nothing reads the last {count(left, 'item')} of '{fifo.name}'"
            if any(other != left for other, _, _ in instances):
                raise error_at(fifo.memory.op, f"{problem} in one call, and in hardware the next call would get them")
            design.warn(fifo.memory.op, f"{problem}, which hardware would keep for the next run; they are now dropped")
            reader, loop = _drop(fifo, left, body)
            design.changed()
            if reader is not None:
                added[reader].insert(0, loop)
    for reader, loops in list(added.items()):
        kernels.gather(design, [reader, *loops], ops.string_attribute(reader, "callee"))
    for fifo in unsure:
        _drop_any(design, fifo.memory)
    return design.has_changed


def _drop_any(design: Subject, memory: Memory) -> None:
    """Where data decides how much is left. In a region, nothing could tell that the writer has ended."""
    creator = memory.op
    if _EMPTIED in creator.attributes or directives.is_region(creator.parent) or streams.axes(memory.type) is not None:
        return
    design.changed()
    creator.attributes[_EMPTIED] = ir.UnitAttr.get()
    for place in itertools.product(*map(range, memory.shape)):
        loop = Builder.before(ops.terminator(creator.block)).op("scf.while", regions=2)
        test, body = (Builder.at_end(region.blocks.append(), creator.location) for region in loop.regions)
        test.op("scf.condition", [streams.try_get(test, creator.result, place)[1]])
        body.op("scf.yield")


def _drop(fifo: Fifo, left: int, body: list[Item]) -> tuple[ir.Operation | None, ir.Operation]:
    """Returns the kernel that reads the stream, if it has one, and the new loop, which has to become part of that."""
    creator, readers = fifo.memory.op, []
    if directives.is_region(creator.parent):
        readers = [kernel.op for kernel in body if isinstance(kernel, Call) and _reads(kernel, fifo)]
    build = Builder.after(readers[-1]) if readers else Builder.before(ops.terminator(creator.block))
    inside, index = build.loop(build.index(0), build.index(left))
    streams.get(inside, creator.result, fifo.place)
    return readers[-1] if readers else None, index.owner.owner.operation


def _reads(kernel: Call, fifo: Fifo) -> bool:
    own = (access for access in model.accesses(kernel.body) if access.memory is fifo.memory and access.name == "get")
    return any(fifo in access.fifos for access in own)
