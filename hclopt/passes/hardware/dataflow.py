"""The order of the repairs for a design with streams or regions."""

from hclopt.analysis.hardware import directives, model
from hclopt.analysis.hardware.model import Call, Loop
from hclopt.analysis.hardware.network import Network
from hclopt.analysis.touches import Touches
from hclopt.hcl import streams
from hclopt.ir import effects, ops
from hclopt.native.bindings import ir
from hclopt.passes.dataflow import regions
from hclopt.passes.hardware import depths, kernels, leftovers, shared_arrays, stages
from hclopt.passes.hardware.subject import Subject, listed, note_at


def repair(design: Subject) -> None:
    _mark_inner_regions(design)
    stages.declare_streams_in_loops(design)
    stages.run_side_by_side(design)
    _make_calls(design)
    while any(step(design) for step in (_order_kernels, _repair_arrays, _hide_own_streams, leftovers.drain)):
        if design.has_changed:
            _make_calls(design)
    _settle_directives(design)
    networks = _networks(design)
    for network in networks:
        shared_arrays.complain(design, network)
        _complain_of_streams(design, network)
        _flush_pipelines(network)
    if any(network.feedback or network.polls for network in networks):
        for network in networks:
            _mark_waits(network)
    depths.deepen(design, networks)
    _isolate_loops(design)


def _holders(design: Subject) -> list[ir.Operation]:
    names = ("func.func", *effects.STRUCTURED)
    return [op for function in design.functions() for op in ops.walk(function, names) if directives.is_region(op)]


def _networks(design: Subject) -> list[Network]:
    return list(map(Network, model.regions(design.tree)))


def _mark_inner_regions(design: Subject) -> None:
    """Under --run, a loop or a branch in a region is one itself if it holds several calls that use streams."""
    for function in design.functions():
        if all(call.parent == function for call in ops.walk(function, ("func.call",))):
            continue
        for block, inside in list(regions.find(function, Touches())):
            holder = block.owner.operation
            if holder.name in ("func.func", *directives.COUNTED_LOOPS):
                holder.attributes[directives.DATAFLOW] = ir.UnitAttr.get()
            else:
                members = kernels.span(inside[0].members[0], inside[-1].members[-1])
                kernels.gather(design, members, "region", directives.DATAFLOW)
    for holder in _holders(design):
        if holder.name not in ("func.func", *directives.COUNTED_LOOPS):
            del holder.attributes[directives.DATAFLOW]


def _make_calls(design: Subject) -> None:
    for holder in reversed(_holders(design)):
        kernels.make_calls(design, holder)


def _order_kernels(design: Subject) -> bool:
    """Vitis wants a stream's writer first, and so does C simulation."""
    for network in list({model.holder(each.region): each for each in _networks(design)}.values()):
        holder, calls = model.holder(network.region), [kernel.op for kernel in network.kernels]
        if directives.STAGED in holder.attributes or all(a < b for a, b in network.stream_edges):
            continue
        free = {number for number in network.streaming if regions.is_unordered(network.kernels[number].function)}
        makers = {value: number for number, call in enumerate(calls) for value in call.results}
        fixed = [
            (makers[value], number) for number, call in enumerate(calls) for value in call.operands if value in makers
        ]
        order = network.order([*fixed, *(edge for edge in network.array_edges if not free.issuperset(edge))])
        if order != sorted(order):
            for number in order:
                calls[number].move_before(ops.terminator(ops.body(holder)))
            design.changed()
    return design.has_changed


def _repair_arrays(design: Subject) -> bool:
    repaired: list[ir.Operation] = []
    for network in _networks(design):
        # A region may be reached by several calls, and its repair for one of them outdates the others.
        if (holder := model.holder(network.region)) not in repaired and shared_arrays.repair(design, network):
            repaired.append(holder)
    return bool(repaired)


def _hide_own_streams(design: Subject) -> bool:
    """A stream that a region declares must go from one kernel to another, so one that does not moves into its user."""
    for holder in _holders(design):
        for op in ops.ops_in(ops.body(holder)):
            users = [user for user, _ in ops.uses(op.result)] if op.name in streams.CREATORS else []
            if len(set(users)) == 1 and users[0].name == "func.call" and op.parent == holder and streams.is_creator(op):
                callee = design.symbols.lookup(op, ops.string_attribute(users[0], "callee"))
                if not directives.is_region(callee):
                    kernels.gather(design, users[:1], ops.symbol_name(callee))
    return design.has_changed


def _settle_directives(design: Subject) -> None:
    """A pipeline unrolls and inlines all that it holds, which would leave no region, and so does `inline`."""
    for item in model.walk([design.tree]):
        if isinstance(item, Loop | Call) and item.is_region:
            for function in (model.holder(item), *(kernel.function for kernel in model.kernels(item))):
                if "inline" in function.attributes:
                    del function.attributes["inline"]
        if isinstance(item, Loop | Call) and directives.interval(op := model.holder(item)) and model.regions(item):
            design.warn(op, "a pipeline cannot be or hold a dataflow region, so this is not pipelined")
            del op.attributes[directives.INTERVAL]


def _complain_of_streams(design: Subject, network: Network) -> None:
    for fifo in network.crowded:
        is_written = len(network.writers[fifo]) > 1
        ends, verb = (network.writers[fifo], "write") if is_written else (network.readers[fifo], "read")
        names = [network.kernels[number].name for number in ends]
        notes = [
            note_at(access.op, f"{name} {verb}s it here")
            for name, access in zip(names[:2], ends.values(), strict=False)
        ]
        number = "200-979" if is_written else "200-779"
        problem = f"{listed(names)} {verb} the stream '{fifo.name}', which Vitis refuses (HLS {number})"
        design.warn(fifo.memory.op, problem, "give each a stream of its own, and add a kernel that joins them", notes)
    for fifo in network.channels:
        if fifo.memory.kind != "global" and not model.is_declared_in(fifo.memory, network.region):
            number = "214-113" if isinstance(network.region, Loop) else "200-976"
            problem = f"both ends of '{fifo.name}' are in a region that does not declare it, which Vitis refuses"
            design.warn(fifo.memory.op, f"{problem} (HLS {number})", "create it in the region, and use it only there")


def _flush_pipelines(network: Network) -> None:
    """A stalled pipeline would hold back the very item that it waits for the answer to."""
    for kernel in (network.kernels[number] for number in network.feedback):
        for item in model.walk([kernel]):
            if isinstance(item, Loop | Call) and item.target and _uses_streams(item):
                model.holder(item).attributes[directives.FLUSHES] = ir.UnitAttr.get()


def _uses_streams(item: Loop | Call) -> bool:
    return any(access.memory.is_stream for access in model.accesses(item.body))


def _mark_waits(network: Network) -> None:
    unordered = {number for number, kernel in enumerate(network.kernels) if regions.is_unordered(kernel.function)}
    clashing = {edge for array in network.arrays if array.writers and array.clashes() for edge in array.orders()}
    edges = [edge for edge in network.array_edges if edge not in clashing or not unordered.issuperset(edge)]
    for number, kernel in enumerate(network.kernels):
        earlier = {*(ops.attribute(kernel.op, directives.FOLLOWS) or ()), *(a for a, b in edges if b == number)}
        kernel.op.attributes[directives.FOLLOWS] = ir.DenseI64ArrayAttr.get(sorted(earlier))


def _isolate_loops(design: Subject) -> None:
    """A loop that is a region must be all that its function does."""
    for holder in _holders(design):
        if holder.name != "func.func":
            work = [op for op in ops.ops_in(holder.block)[:-1] if not kernels.is_declaration(op)]
            if len(work) > 1 or holder.parent.name != "func.func":
                kernels.gather(design, [holder], "loop")
