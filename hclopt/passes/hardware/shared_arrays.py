"""Arrays that several kernels of a region use, in a way that Vitis refuses or builds wrongly."""

import contextlib
import math

from hclopt.analysis.hardware import arrays, coverage, directives, model, traces
from hclopt.analysis.hardware.model import Call, Loop, Memory
from hclopt.analysis.hardware.network import Network
from hclopt.analysis.hardware.sharing import SharedArray
from hclopt.analysis.hardware.simulation import Simulation
from hclopt.analysis.hardware.traces import Undecided
from hclopt.hcl import partitions, signedness, types
from hclopt.ir import accesses, effects, layouts, ops, sizes
from hclopt.ir.builder import Builder, integer, segments
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes.hardware import kernels, stages
from hclopt.passes.hardware.subject import Subject, listed, note_at
from hclopt.support.diagnostics import Diagnostic, HcloptError

# About half of the block RAM of a large FPGA, since each copy is a double buffer.
_MOST_COPIED_BITS = 16 << 20


def repair(design: Subject, network: Network) -> bool:
    """Takes a step, the mildest that there is. Returns whether there was one."""
    clashing = [array for array in network.arrays if array.clashes()]
    for step in (_declare_in_loop, _split, _copy_for_readers):
        if [array for array in clashing if step(design, network, array)]:
            return True
    for array in clashing:
        if _leave_out(design, network, array):
            return True
    for array in clashing:
        users = sorted({array.accesses[number][0] for pair in array.clashes() for number in pair})
        # The last of them may still read what the others have written.
        is_read_last = array.is_channel and len(users) > 2 and users[-1] not in array.writers
        if _merge(design, network, users[0], users[-2 if is_read_last else -1], _problem(network, array)):
            return True
    if directives.STAGED in model.holder(network.region).attributes and network.crowded:
        writers, readers = network.writers[network.crowded[0]], network.readers[network.crowded[0]]
        ends = writers if len(writers) > 1 else readers
        return _merge(
            design, network, min(ends), max(ends), f"several stages share an end of '{network.crowded[0].name}'"
        )
    return False


def _declare_in_loop(design: Subject, network: Network, array: SharedArray) -> bool:
    loop, memory = network.region, array.memory
    if not isinstance(loop, Loop) or array.is_channel or not stages.is_only_used_in(memory, loop.op):
        return False
    instances = [each for each in model.regions(design.tree) if isinstance(each, Loop) and each.op == loop.op]
    for instance in instances:
        own = {access.memory for access in model.accesses(instance.body) if access.memory.op == memory.op}
        if not all(coverage.carries_nothing(instance, each) for each in own):
            return False
    memory.op.move_before(ops.body(loop.op).operations[0])
    design.changed()
    design.remark(memory.op, f"'{memory.name}' links the kernels of a dataflow loop, so it is declared in that loop")
    return True


def _split(design: Subject, network: Network, array: SharedArray) -> bool:
    memory, tree = array.memory, design.tree
    if (cuts := array.split()) is None or _runs_over_rows(network, array):
        return False
    arrays.add_cuts(memory.home, cuts)
    declared = (item for item in model.walk([tree]) if isinstance(item, Memory) and item.op == memory.op)
    instances = {memory, *(each for each in declared if arrays.added_cuts(each.home) == cuts)}
    for each in instances:
        each.cuts = cuts
    _spell_out_indices(tree, instances)
    banks = "x".join(str(cut.factor) for cut in cuts)
    design.remark(memory.op, f"'{memory.name}' is split into {banks} banks, so that no two kernels share one")
    return True


def _runs_over_rows(network: Network, array: SharedArray) -> bool:
    """An index beyond its dimension reaches the next row, which some programs rely on. In a bank it would not."""
    for kernel, access in array.accesses:
        for index, extent in zip(access.indices[1:], array.memory.shape[1:], strict=True):
            if not index.is_within(0, extent):
                with contextlib.suppress(Undecided):
                    taken = traces.trace(network.kernels[kernel].body, {access: index}.get).code
                    if ((taken < 0) | (taken >= extent)).any():
                        return True
    return False


def _spell_out_indices(tree: Call, memories: set[Memory]) -> None:
    """Vitis has to see which bank is meant, and would not run a loop to find out."""
    known: dict[ir.Operation, list[set[int | None]]] = {
        access.op: [set() for _ in access.inputs]
        for access in model.accesses([tree])
        if access.memory in memories and access.op.name in ("memref.load", "memref.store")
    }
    for access in (access for access in model.accesses([tree]) if access.op in known):
        for numbers, signal in zip(known[access.op], access.inputs, strict=True):
            numbers.add(None if signal.form is None else signal.form.number)
    for op, inputs in list(known.items()):
        first = accesses.access_of(op).slot + 1
        for slot in range(first, len(op.operands)):
            only, *others = inputs[slot - 1]
            if only is not None and not others and ops.constant_integer(op.operands[slot]) is None:
                op.operands[slot] = Builder.before(op).index(only)


def _copy_for_readers(design: Subject, network: Network, array: SharedArray) -> bool:
    """A new kernel reads the array once, and writes a copy for each of the kernels that only read it."""
    readers = [network.kernels[number] for number in array.users if number > max(array.writers, default=-1)]
    given = [(kernel.op, slot) for kernel in readers for slot in _slots(kernel, array)]
    roots = {effects.root(call.operands[slot]) for call, slot in given}
    if len(readers) < 2 or len(roots) != 1 or not all(_slots(kernel, array) for kernel in readers):
        return False
    (source,) = roots
    type_, element = source.type, types.element_of(source.type)
    is_plain = layouts.has_identity_layout(type_) or partitions.is_partitioned(type_)
    bits = math.prod(type_.shape) * sizes.bits(types.described(element) or element) * len(readers)
    if not (is_plain and type_.has_static_shape and bits <= _MOST_COPIED_BITS) or array.memory.kind == "global":
        return False
    build, labels = Builder.before(readers[0].op), {"name": ir.StringAttr.get(f"{array.memory.name}_copy")}
    if signedness.is_unsigned(source, design.symbols):
        labels["unsigned"] = ir.UnitAttr.get()
    copies = [build.value("memref.alloc", [], type_, **labels, **segments(0, 0)) for _ in readers]
    for kernel, copy in zip(readers, copies, strict=True):
        for slot in _slots(kernel, array):
            kernel.op.operands[slot] = _same_view(kernel.op.operands[slot], copy, kernel.op)
    inside, indices = build.each_element(source)
    item = inside.value("memref.load", [source, *indices], element, **{"from": ir.StringAttr.get(array.memory.name)})
    stores = [inside.op("memref.store", [item, copy, *indices]) for copy in copies]
    loops = [index.owner.owner.operation for index in indices]
    for loop in loops[-1:]:
        loop.attributes[directives.INTERVAL] = ir.IntegerAttr.get(integer(32), 1)
    kernels.gather(design, loops[:1] or [item.owner.operation, *stores], f"copy_{array.memory.name}")
    design.remark(array.memory.op, f"{len(readers)} kernels read '{array.memory.name}', so each is given a copy")
    return True


def _slots(kernel: Call, array: SharedArray) -> list[int]:
    return [slot for slot, memory in enumerate(kernel.buffers) if memory is array.memory]


def _same_view(view: ir.Value, copy: ir.Value, user: ir.Operation) -> ir.Value:
    if view == effects.root(view):
        return copy
    source = _same_view(view.owner.operands[0], copy, user)
    cloned = view.owner.clone(ir.InsertionPoint(user))
    cloned.operands[0] = source
    return cloned.result


def _leave_out(design: Subject, network: Network, array: SharedArray) -> bool:
    """A kernel that only prepares the array for the others, or takes up their results, can stand outside the region."""
    first, last = array.users[0], array.users[-1]
    if len(array.users) == 2 and network.streaming.isdisjoint(range(first, last + 1)):
        return False
    calls = [kernel.op for kernel in network.kernels]
    if first < min(network.streaming, default=len(calls)) and first in array.writers:
        kernel, when, kept = network.kernels[first], "before", calls[first + 1 :]
    elif last > max(network.streaming, default=-1):
        kernel, when, kept = network.kernels[last], "after", calls[:last]
    else:
        return False
    design.remark(kernel.op, f"{kernel.name} shares '{array.memory.name}' with other kernels, so it runs {when} them")
    kernels.narrow(design, model.holder(network.region), kept if len(kept) > 1 else [])
    return True


def _merge(design: Subject, network: Network, first: int, last: int, problem: str) -> bool:
    is_staged = directives.STAGED in model.holder(network.region).attributes
    if not (is_staged or network.streaming.isdisjoint(range(first, last + 1)) or _can_run_in_turn(network)):
        return False
    members = network.kernels[first : last + 1]
    message = f"{problem}, so {listed(kernel.name for kernel in members)} run in turn"
    if is_staged:
        design.remark(members[0].op, message)
    else:
        design.warn(members[0].op, message, "to run side by side, give each kernel its own array, or pass a stream")
    kernels.gather(design, [kernel.op for kernel in members], "in_turn")
    return True


def _can_run_in_turn(network: Network) -> bool:
    """Then the depths that this needs can be worked out."""
    try:
        return not network.polls and all(a < b for a, b in network.stream_edges) and Simulation(network).is_exact
    except Undecided:
        return False


def _worst(array: SharedArray) -> list[tuple[int, model.Access]]:
    clashes = ([array.accesses[number] for number in pair] for pair in array.clashes())
    return max(clashes, key=lambda pair: sum(access.writes for _, access in pair))


def _problem(network: Network, array: SharedArray) -> str:
    (a, first), (b, second) = _worst(array)
    one, other, name = network.kernels[a].name, network.kernels[b].name, array.memory.name
    if first.writes == second.writes:
        verb, number = ("write", "200-979") if first.writes else ("read", "200-779")
        return f"{one} and {other} both {verb} '{name}', which Vitis refuses in a region (HLS {number})"
    writer, reader = (one, other) if first.writes else (other, one)
    number = "214-113" if isinstance(network.region, Loop) and array.memory.kind == "local" else "200-976"
    return f"{writer} writes '{name}' and {reader} reads it, but it is no channel of their region (HLS {number})"


def complain(design: Subject, network: Network) -> None:
    """Of what no repair has helped."""
    for array in (array for array in network.arrays if array.clashes()):
        pair, memory = _worst(array), array.memory
        notes = [
            note_at(access.op, f"{network.kernels[kernel].name} {'writes' if access.writes else 'reads'} it here")
            for kernel, access in pair
        ]
        help = "leave the array to one kernel, and have it serve the others through streams"
        # Vitis takes such an array for a channel, and the reader then sees other values.
        is_miscompiled = memory.kind == "global" or (memory.kind == "local" and isinstance(network.region, Loop))
        if is_miscompiled and pair[0][1].writes != pair[1][1].writes:
            problem = f"{_problem(network, array)}; in hardware it would see other values"
            raise HcloptError([Diagnostic(problem, position(memory.op.location), notes=tuple(notes), help=help)])
        design.warn(memory.op, _problem(network, array), help, notes)
