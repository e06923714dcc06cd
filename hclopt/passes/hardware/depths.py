"""Makes each stream deep enough that the hardware runs to its end, and refuses a design in which no depth would do."""

import contextlib
from collections import Counter
from collections.abc import Iterator, Sequence

from hclopt.analysis.hardware import directives, model, traffic
from hclopt.analysis.hardware.model import Access, Fifo, Item, Memory
from hclopt.analysis.hardware.network import Network
from hclopt.analysis.hardware.simulation import Result, Simulation
from hclopt.analysis.hardware.traces import Undecided
from hclopt.analysis.hardware.traffic import Flows, Traffic
from hclopt.analysis.touches import Touches
from hclopt.ir import ops
from hclopt.ir.context import error_at, position
from hclopt.passes.dataflow.families import Families, Family
from hclopt.passes.hardware.subject import Subject, note_at
from hclopt.support.diagnostics import Diagnostic, HcloptError, count

_MOST_DEPTH = 1 << 20
_OUTSIDE = -1
Need = tuple[Fifo, int]


def deepen(design: Subject, networks: Sequence[Network]) -> None:
    flows: Flows = {}
    for body, declared in model.scopes(design.tree):
        own = set(declared)
        flows |= {fifo: passing for fifo, passing in traffic.of(body).items() if fifo.memory in own}
    every = [access for access in model.accesses([design.tree]) if access.memory.is_stream]
    polled = {access.memory for access in every if not access.blocks and access.name != "get"}
    uses, needs, settled = _uses([design.tree]), list[Need](), set[Fifo]()
    for network in networks:
        own_channels = _own_channels(network, uses)
        settled.update(own_channels, network.crowded, network.channels if network.feedback else ())
    for fifo, passing in flows.items():
        if fifo.memory.kind == "port":
            _check_port(design, fifo, passing)
            continue
        _check_supply(design, fifo, passing, fifo in settled, every)
        if fifo not in settled:
            needs.append((fifo, passing.peak))
    for network in networks:
        if any(kernel.is_region for kernel in network.kernels) and network.channels:
            network = Network(network.region, is_opened=True)
        needs += _needs_of_region(network, flows, len(_own_channels(network, uses)) == len(network.channels))
    # Whoever asks whether a stream is full has chosen its depth.
    _set_depths(design, [(fifo, depth) for fifo, depth in needs if fifo.memory not in polled], polled)


def _uses(items: Sequence[Item]) -> Counter[Fifo]:
    return Counter(fifo for access in model.accesses(items) if access.memory.is_stream for fifo in access.fifos)


def _own_channels(network: Network, uses: Counter[Fifo]) -> list[Fifo]:
    """Those that are empty whenever the region starts, and are used only in it."""
    if all(model.is_declared_in(fifo.memory, network.region) for fifo in network.channels):
        return list(network.channels)
    inside, flows = _uses(network.region.body), traffic.of(network.region.body)
    return [
        fifo
        for fifo in network.channels
        if inside[fifo] == uses[fifo] and not (flows[fifo].is_exact and flows[fifo].left)
    ]


def _depth(fifo: Fifo) -> int:
    return fifo.memory.depth or traffic.DEFAULT_DEPTH


def _check_port(design: Subject, fifo: Fifo, passing: Traffic) -> None:
    if passing.puts and passing.gets:
        problem = f"the port '{fifo.name}' is both written and read, which Vitis refuses (HLS 200-976)"
        design.warn(fifo.memory.op, problem, "use one stream for each direction")


def _check_supply(design: Subject, fifo: Fifo, passing: Traffic, is_concurrent: bool, every: list[Access]) -> None:
    if passing.is_exact and (passing.left < 0 or (passing.low < 0 and not is_concurrent)):
        reader = next(each for each in every if each.name == "get" and fifo in each.fifos)
        how = f"{count(passing.gets, 'item')} are read, and only {passing.puts} written"
        problem = f"the hardware would wait for ever on the empty stream '{fifo.name}'"
        raise error_at(reader.op, f"{problem}: {how if passing.left < 0 else 'it is read before it is written'}")
    if passing.puts and not passing.gets:
        design.warn(fifo.memory.op, f"nothing reads the stream '{fifo.name}', which Vitis refuses (HLS 200-970)")


def _needs_of_region(network: Network, flows: Flows, starts_empty: bool) -> Iterator[Need]:
    is_staged = directives.STAGED in model.holder(network.region).attributes
    outer = [
        fifo for fifo in network.fifos if is_staged and fifo not in network.channels and fifo.memory.kind != "port"
    ]
    entangled = network.entangled(
        (n, _OUTSIDE) for fifo in outer for n in (*network.writers[fifo], *network.readers[fifo])
    )
    if not entangled:
        return
    if starts_empty and _OUTSIDE not in entangled:
        with contextlib.suppress(Undecided):
            simulation = Simulation(network)
            result = simulation.run({fifo: _depth(fifo) for fifo in network.channels}, grows=simulation.is_exact)
            if simulation.is_exact and result.stuck:
                raise _deadlock(network, result)
            if not result.stuck:
                yield from result.depths.items()
                return
    # --run tests the depths of a region that the user has made, unless hardware has kernels wait for arrays.
    is_tested = not is_staged and not any(entangled.issuperset(edge) for edge in network.array_edges)
    for fifo, ends in network.channels.items():
        if entangled.issuperset(ends) and not (is_tested and fifo.memory.depth):
            yield fifo, flows[fifo].puts


def _deadlock(network: Network, result: Result) -> HcloptError:
    names, notes = [network.kernels[number].name for number, _ in result.stuck], []
    for name, (number, fifo) in zip(names, result.stuck, strict=True):
        if fifo is None:
            notes.append(
                note_at(network.kernels[number].op, f"{name} starts only when the array that it needs is complete")
            )
        else:
            notes.append(note_at(network.readers[fifo][number].op, f"{name} waits to get from '{fifo.name}'"))
    problem = f"the hardware would stall for ever, at any depth: {' waits for '.join([*names, names[0]])}"
    return HcloptError([Diagnostic(problem, position(model.holder(network.region).location), notes=tuple(notes))])


def _set_depths(design: Subject, needs: list[Need], polled: set[Memory]) -> None:
    if not (needs := [(fifo, depth) for fifo, depth in needs if depth > _depth(fifo)]):
        return
    families = Families(ops.walk(design.top.parent), Touches())
    fixed = {families.created_by(memory.op) for memory in polled if memory.kind != "port"}
    deepened: set[Family] = set()
    for fifo, depth in sorted(needs, key=lambda need: -need[1]):
        family, problem = families.created_by(fifo.memory.op), f"the hardware could stall for ever on '{fifo.name}'"
        if depth > _MOST_DEPTH or family in fixed:
            help = "run its writer and its reader side by side in a dataflow region, with no array between them"
            raise error_at(fifo.memory.op, f"{problem}, and no depth can be shown to be enough", help)
        if family not in deepened:
            deepened.add(family)
            family.set_depth(depth)
            design.warn(fifo.memory.op, f"{problem} at depth {_depth(fifo)}, so its depth is now {depth}")
    design.changed()
