"""Structured loops and conditions."""

import itertools
import math
from collections.abc import Iterator, Sequence

from hclopt.interpreter.dialects import arith
from hclopt.interpreter.faults import Stop, Undefined
from hclopt.interpreter.kinds import Complex, Kind, Real
from hclopt.interpreter.lanewise import lifted
from hclopt.interpreter.latitude import Role
from hclopt.interpreter.op import Behaviour, Op, Region, meaning, mixed
from hclopt.interpreter.values import Poison, Value
from hclopt.ir import ops


def iterate(op: Op, body: Region, counters: Sequence[Value], carried: Sequence[Value] = ()) -> list[Value]:
    """One iteration, which a failure then names."""
    try:
        return body(*counters, *carried)
    except Stop as stop:
        stop.passes(f"in the iteration for {', '.join(map(str, counters))} of this loop", op.site)
        raise


def points(op: Op, lower: Sequence[Value], upper: Sequence[Value], steps: Sequence[Value]) -> Iterator[Value]:
    """Those of a parallel loop."""
    ranges = [list(op.machine.counting(*bounds)) for bounds in zip(lower, upper, steps, strict=True)]
    op.machine.expect(count := math.prod(map(len, ranges)))
    # In another order a reduction would round otherwise, which is no race.
    if count > 1 and (op.name == "scf.forall" or not op.results):
        op.machine.may_have_raced = True
        if op.machine.latitude.role is Role.CHANGED_BACKWARDS:
            ranges = [each[::-1] for each in ranges]
    return op.machine.paced(op.machine.in_any_order(itertools.product(*ranges)), count)


@meaning("scf.for")
def _for(op: Op) -> Behaviour:
    body, kind, is_unsigned = op.region(), op.operand_kind(), op.has("unsignedCmp")

    def run(lower: Value, upper: Value, step: Value, *initial: Value) -> list[Value]:
        if is_unsigned:
            lower, upper, step = map(kind.unsigned, (lower, upper, step))
        carried = list(initial)
        # A pass may leave any step on a loop that does not run.
        if lower >= upper:
            if step <= 0:
                op.breaks_rule(Undefined("has a step that is not positive"))
            return carried
        for counter in op.machine.counting(lower, upper, step):
            carried = iterate(op, body, (kind.wrap(counter),), carried)
        return carried

    return run


@meaning("scf.while")
def _while(op: Op) -> Behaviour:
    before, after = op.region(0), op.region(1)

    def run(*initial: Value) -> list[Value]:
        carried = list(initial)
        for trip in itertools.count():
            try:
                goes_on, *passed = before(*carried)
                if not goes_on:
                    break
                carried = after(*passed)
            except Stop as stop:
                stop.site = stop.site or op.terminator().site
                stop.passes(f"in iteration {trip} of this loop", op.site)
                raise
        return passed

    return run


@meaning("scf.if")
def _if(op: Op) -> Behaviour:
    then, otherwise = op.region(0), op.region(1)
    return lambda condition: then() if condition else otherwise()


@meaning("scf.index_switch")
def _index_switch(op: Op) -> Behaviour:
    default = op.region(0)
    cases = [(case, op.region(number + 1)) for number, case in enumerate(op.integers("cases"))]

    def run(index: Value) -> list[Value]:
        if isinstance(index, Poison):
            index.misuse()
        return next((region for case, region in cases if index == case), default)()

    return run


@meaning("scf.execute_region")
def _execute_region(op: Op) -> Behaviour:
    return op.region()


@meaning("scf.parallel")
def _parallel(op: Op) -> Behaviour:
    group, body, reduce = op.grouping(), op.region(), op.terminator()
    reductions = [(reduce.region(number), in_any_order(op, type_.element)) for number, type_ in enumerate(op.results)]

    def run(*operands: Value) -> list[Value]:
        lower, upper, steps, totals = group(operands)
        for point in points(op, lower, upper, steps):
            terms = zip(reductions, totals, iterate(op, body, point), strict=True)
            totals = [loosen(*combine(total, term)) for (combine, loosen), total, term in terms]
        return list(totals)

    return run


def in_any_order(op: Op, kind: Kind) -> Behaviour:
    """To be applied to each partial result of a reduction that has a body of its own."""
    inside = {each.name for each in ops.walk(op.operation)}
    rounds = inside & {"arith.addf", "arith.subf", "arith.mulf", "arith.divf", "math.fma", "complex.add", "complex.mul"}
    if rounds and isinstance(kind, Real | Complex):
        return lifted(op, lambda total: arith.reordered(op, kind, total), kind)
    return lambda total: total


@meaning("scf.forall")
def _forall(op: Op) -> Behaviour:
    group, body, insertions = op.grouping(), op.region(), op.terminator().region()
    static = [op.integers(name) for name in ("staticLowerBound", "staticUpperBound", "staticStep")]

    def run(*operands: Value) -> list[Value]:
        *dynamic, outputs = group(operands)
        shared = [output.copy() for output in outputs]  # The insertions change these in place.
        for point in points(op, *map(mixed, static, dynamic)):
            iterate(op, body, point, shared)
            insertions()
        return shared

    return run
