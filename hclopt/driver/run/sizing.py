"""`--size-streams`: runs a design again and again to find the least depths, then raises those that slow it."""

import array
import pickle
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from hclopt.analysis.hardware import traffic
from hclopt.driver.run.stream_watch import StreamWatch
from hclopt.driver.steps import StepRunner
from hclopt.driver.task import Task
from hclopt.embedded.streams.records import Watch
from hclopt.engine.tree import PythonPass
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.ir.builder import integer
from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.dataflow.design import designs
from hclopt.passes.dataflow.families import Family
from hclopt.passes.dataflow.handles import FAMILY
from hclopt.reader.unit import Unit
from hclopt.runtime import entry, jit, notices, results
from hclopt.runtime.execution import Execution
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report, count, note
from hclopt.support.forks import Fork
from hclopt.support.supervisor import Supervisor
from hclopt.targets.action import lowering_for_run
from hclopt.targets.estimates import throughput
from hclopt.targets.estimates.target import estimate_of
from hclopt.targets.hls import design

Depths = dict[int, int]
"""The depth of each family, by its number from 1."""


class _Trial(NamedTuple):
    behaviour: bytes | None
    """The results, and what was printed. None if the design did not run to its end."""
    depths: Depths
    errors: list[Diagnostic]


def step(unit: Unit, task: Task, supervisor: Supervisor) -> PythonPass:
    """The pass has no name in the registry, since it needs the arguments of a run."""
    return PythonPass("size-streams", "", _SizeStreams(unit, task, supervisor))


@dataclass(frozen=True)
class _SizeStreams(Pass):
    unit: Unit
    task: Task
    supervisor: Supervisor

    def run(self, root: ir.Operation, report: Report) -> None:
        _size_streams(self.unit, self.task, report, self.supervisor)


def _size_streams(unit: Unit, task: Task, report: Report, supervisor: Supervisor) -> None:
    if not (families := _channels(unit)):
        help = "they are those of `dataflow` functions; a schedule makes its own under --pipeline=schedule"
        raise HcloptError("--size-streams finds no stream whose depth matters", help=help)
    declared = {number: streams.depth_of(_type(family)) or 1 for number, family in families.items()}
    trials = _Trials(unit, task, report, supervisor)
    supervisor.announce("sizing the streams")
    least, behaviour = _least(trials, declared)
    supervisor.announce("estimating")
    try:
        quick, is_counted = _for_throughput(unit, task, supervisor, least)
    except HcloptError as error:
        quick, is_counted = least, False
        report(note(f"the throughput of its hardware cannot be estimated: {error.diagnostics[0].message}"))
    # Where kernels poll, the results may depend on the depths.
    chosen = quick if quick == least or trials.run(declared | quick).behaviour == behaviour else least
    changed = {number: depth for number, depth in chosen.items() if depth != streams.depth_of(_type(families[number]))}
    for number, depth in changed.items():
        first, *others = creators = families[number].creators
        names = ", ".join(f"'{streams.name_of(op)}'" for op in creators[:3])
        if len(creators) > 3:
            names += ", ..."
        why = " (they share a type)" if others else ""
        before = streams.depth_of(_type(families[number])) or "none"
        report(note(f"the depth of {names} goes from {before} to {depth}{why}", position(first.location)))
        families[number].set_depth(depth)
    summary = f"{count(len(changed), 'depth')} changed; at these the design runs to its end"
    report(note(f"{summary}. That holds for these inputs; others may need more"))
    if is_counted:
        report(
            note(f"by --estimate at {task.emitting.period:g} ns, deeper streams would not make the hardware quicker")
        )
    else:
        report(note("the depths for full throughput are not known, since not every wait could be counted"))


def _for_throughput(unit: Unit, task: Task, supervisor: Supervisor, least: Depths) -> tuple[Depths, bool]:
    """With whether every region could be timed. In one that cannot, no depth stays 1, which would halve its rate."""
    copy, numbers = unit.clone(), dict[object, int]()
    for number, family in _channels(copy).items():
        numbers |= dict.fromkeys(map(design.identity, family.creators), number)
        if number in least:
            family.set_depth(least[number])
    path = ops.symbol_path(design.choose_top(copy.root, task.invocation.entry))
    StepRunner(copy, lambda _: None, supervisor).lower(design.LOWERING)
    regions, depths = estimate_of(entry.find_function(copy.root, path), task.emitting.period).regions, dict(least)
    for region in regions:
        own = {fifo: numbers.get(design.identity(fifo.memory.op), fifo.memory.op) for fifo in region.depths}
        if region.simulation is None:
            flows = traffic.of(region.network.region.body)
            wanted = {fifo: max(depth, min(flows[fifo].puts, 2)) for fifo, depth in region.depths.items()}
        else:
            wanted = throughput.depths_for(region.simulation, region.depths, own.__getitem__)
        for fifo, depth in wanted.items():
            if own[fifo] in depths:
                depths[own[fifo]] = max(depths[own[fifo]], depth)
    return depths, all(region.simulation is not None for region in regions)


def _channels(unit: Unit) -> dict[int, Family]:
    channels = (each for module in designs(unit.root) for each in module.families if each in module.channels)
    return dict(enumerate((family for family in channels if family.creators), 1))


def _type(family: Family) -> ir.Type:
    return streams.created_type(family.creators[0])


class _Trials:
    def __init__(self, unit: Unit, task: Task, report: Report, supervisor: Supervisor) -> None:
        copy, code = unit.clone(), task.code
        for number, family in _channels(copy).items():
            for op in family.creators:
                op.attributes[FAMILY] = ir.IntegerAttr.get(integer(64), number)
        self._execution = Execution.of(copy.root, task.invocation)
        StepRunner(copy, report, supervisor).lower(lowering_for_run(copy))
        options = (code.opt_level, code.target_cpu, code.shared_libs)
        self._program = jit.Program(copy.module, self._execution.entry, *options, lambda _: None)

    def run(self, depths: Mapping[int, int], deepens: bool = False) -> _Trial:
        """Runs in a copy of the process, so as to start afresh. `deepens` lets a stream that stalls it grow."""
        result, printed = Fork(lambda: pickle.dumps(self._run(depths, deepens))).wait()
        if result is None:
            return _Trial(None, {}, [Diagnostic("the design crashed or exited; --run shows how")])
        trial: _Trial = pickle.loads(result)
        return trial._replace(behaviour=trial.behaviour and trial.behaviour + printed)

    def _run(self, depths: Mapping[int, int], deepens: bool) -> _Trial:
        table, watch = array.array("q", [depths.get(n, 1) for n in range(max(depths) + 1)]), StreamWatch()

        def attach(address: int) -> None:
            watch.attach(address)
            record = notices.record_at(address, Watch)
            record.depths, record.deepens, record.is_brief = table.buffer_info()[0], deepens, True

        self._program.watch, self._program.on_warning = attach, lambda _: None
        try:
            outcome = self._program.call(self._execution.values, read_back=True)
        except HcloptError as error:
            return _Trial(None, {}, error.diagnostics)
        return _Trial(results.archive(outcome), {n: depth for n, depth in watch.depths.items() if n}, [])


def _least(trials: _Trials, declared: Depths) -> tuple[Depths, bytes]:
    """The depths of the streams that the run creates, and what it does. With polling, that may depend on them."""
    wanted = trials.run(declared)
    if wanted.behaviour is None and (wanted := trials.run(declared, deepens=True)).behaviour is None:
        raise HcloptError([*wanted.errors, note("no depths let the design run to its end")])
    grown = trials.run(dict.fromkeys(declared, 1), deepens=True)
    depths = (grown if grown.behaviour == wanted.behaviour else wanted).depths

    def suffices(number: int, depth: int) -> bool:
        return depth > 0 and trials.run(declared | depths | {number: depth}).behaviour == wanted.behaviour

    is_settled = False
    while not is_settled:
        is_settled = True
        for number in [number for number in depths if suffices(number, depths[number] - 1)]:
            too_few = 0
            while (middle := (too_few + depths[number]) // 2) > too_few:
                if suffices(number, middle):
                    depths[number], is_settled = middle, False
                else:
                    too_few = middle
    return depths, wanted.behaviour
