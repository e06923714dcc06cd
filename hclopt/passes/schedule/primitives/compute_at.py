"""Moves a producer stage into a loop of a consumer stage."""

import itertools
from collections.abc import Sequence

import islpy as isl

from hclopt.analysis.dependences import Conflict
from hclopt.analysis.integer_sets import before, relation
from hclopt.analysis.program import OpAccess
from hclopt.ir import effects, ops
from hclopt.ir.accesses import access_of
from hclopt.ir.builder import Builder
from hclopt.native.bindings import ir
from hclopt.passes.schedule import dependences, indices, loops, motion, nests, slices
from hclopt.passes.schedule.dependences import Dependence, names
from hclopt.passes.schedule.indices import Constraint, Space
from hclopt.passes.schedule.step import Step, stage_name

_MOST_PIECES = 32


def apply(step: Step) -> None:
    producer, consumer, loop = step.stage(0), step.stage(1), step.loop(2)
    if step.stage_of(2) != consumer:
        raise step.refusal(f"loop '{loops.name(loop)}' is not of the consumer, '{stage_name(consumer)}'")
    motion.check_can_reach(step, producer, consumer)
    hosts = [*loops.around(loop), loop]
    if any(inner.parent != outer for outer, inner in itertools.pairwise(hosts)):
        raise step.refusal(f"loop '{loops.name(loop)}' lies under a condition")
    move = _Move(step, producer, consumer)
    nest = loops.perfect_nest(producer)
    depth = min(len(nest), len(hosts))
    broken = move.broken_by(move.lockstep(depth), hosts[:depth])
    if broken is not None or not _have_same_bounds(nest[:depth], hosts[:depth]):
        if (needed := move.first_needed(nest, hosts)) is not None:
            dependences.forbid(step, move.broken_by(needed, hosts))
            move.in_slices(needed, hosts)
            return
        dependences.forbid(step, broken)
    _forward_stores(_merge(step, nest[:depth], hosts[:depth]))


class _Move:
    """A placement is a map from the producer's outer indices to the consumer iteration at whose start they run."""

    def __init__(self, step: Step, producer: ir.Operation, consumer: ir.Operation) -> None:
        self._step, self._producer = step, producer
        self._program = dependences.program_around(producer)
        self._made, self._used = self._program.accesses([producer]), self._program.accesses([consumer])

    def _relation(self, inputs: int, outputs: int, constraints: str) -> isl.Map:
        return relation(names("a", range(inputs)), names("b", range(outputs)), constraints, self._program.parameters)

    def _prefix(self, access: OpAccess, depth: int) -> isl.Map:
        return self._relation(len(access.origin.loops), depth, dependences.same_iteration(depth))

    def lockstep(self, depth: int) -> isl.Map:
        return self._relation(depth, depth, dependences.same_iteration(depth))

    def first_needed(self, nest: Sequence[ir.Operation], hosts: Sequence[ir.Operation]) -> isl.Map | None:
        """Each iteration goes where its result is first read. None unless they can run in any order."""
        if not (free := self._free_depth(nest)):
            return None
        # Slices are cut from the sets of iterations, so both must be known exactly.
        if not all(
            self._program.of(ops.terminator(ops.body(op))).domain.is_exact for op in (nest[free - 1], hosts[-1])
        ):
            return None
        flows = self._relation(free, len(hosts), "false")
        for write in (each for each in self._made if each.writes):
            for read in (each for each in self._used if not each.writes and each.buffer.may_overlap(write.buffer)):
                if not (write.is_affine and read.is_affine and write.buffer.view == read.buffer.view):
                    return None
                if _shared_loops(read, hosts) == len(hosts):
                    pairs = Conflict(write, read).pairs.apply_domain(self._prefix(write, free))
                    flows = flows.union(pairs.apply_range(self._prefix(read, len(hosts))))
        return None if flows.is_empty() else flows.coalesce().lexmin()

    def _free_depth(self, nest: Sequence[ir.Operation]) -> int:
        """How many outer loops can be cut into slices that run in any order."""
        free = 0
        for loop in nest:
            if int(loop.attributes["step"].value) != 1 or dependences.carried_by(self._program, loop):
                break
            free += 1
        return 0 if any(loops.has_computed_bounds(loop, nest[0]) for loop in nest[:free]) else free

    def broken_by(self, placement: isl.Map, hosts: Sequence[ir.Operation]) -> Dependence | None:
        def overtaken(made: OpAccess, used: OpAccess) -> isl.Map:
            shared = _shared_loops(used, hosts)
            later = before(names("b", range(shared)), names("a", range(shared)))
            if shared < len(hosts) and _precedes(used, hosts[shared], self._used):
                later += f" or ({dependences.same_iteration(shared)})"
            moved = self._prefix(made, placement.dim(isl.dim_type.in_)).apply_range(placement)
            return moved.apply_range(self._relation(len(hosts), len(used.origin.loops), later))

        return dependences.find(self._made, self._used, overtaken)

    def in_slices(self, placement: isl.Map, hosts: Sequence[ir.Operation]) -> None:
        """The iterations that nothing needs run just before the consumer, where all of its bounds are known."""
        producer, program, depth = self._producer, self._program, placement.dim(isl.dim_type.in_)
        own, theirs = (
            program.of(ops.terminator(ops.body(loop))).domain
            for loop in (loops.perfect_nest(producer)[depth - 1], hosts[-1])
        )
        unneeded = self._relation(depth, 0, own.constraints("a")).domain().subtract(placement.domain())
        context = self._relation(len(hosts), depth, theirs.constraints("a")).wrap().flatten()
        moved = slices.pieces(placement.reverse().wrap().flatten(), context)
        left = slices.pieces(unneeded, isl.Set.universe(unneeded.get_space()))
        if len(moved) + len(left) > _MOST_PIECES:
            raise self._step.refusal(f"it would take more than {_MOST_PIECES} copies of the producer")
        self._step.require_unnamed(producer)
        build = Builder.before(ops.ops_in(ops.body(hosts[-1]))[0])
        for piece in moved:
            slices.emit(build, producer, piece, program.parameters, [loops.index(loop) for loop in hosts])
        for piece in left:
            slices.emit(Builder.before(hosts[0]), producer, piece, program.parameters, [])
        producer.erase()
        indices.drop_unused_applies(hosts[0].parent.operation)


def _shared_loops(access: OpAccess, hosts: Sequence[ir.Operation]) -> int:
    return sum(ours == theirs for ours, theirs in zip(access.origin.loops, hosts, strict=False))


def _precedes(access: OpAccess, loop: ir.Operation, in_text_order: Sequence[OpAccess]) -> bool:
    """Whether an access outside a loop may stand before it."""
    return not any(loop in each.origin.loops for each in in_text_order[: in_text_order.index(access)])


def _have_same_bounds(nest: Sequence[ir.Operation], hosts: Sequence[ir.Operation]) -> bool:
    space = Space()
    for number, (loop, host) in enumerate(zip(nest, hosts, strict=True)):
        ours = loops.range_of(space, loop)
        for outer, other in zip(nest[:number], hosts, strict=False):
            for side in ours[:2]:
                side[:] = [space.substitute(each, loops.index(outer), space.of(loops.index(other))) for each in side]
        if ours != loops.range_of(space, host):
            return False
    return True


def _merge(step: Step, nest: Sequence[ir.Operation], hosts: Sequence[ir.Operation]) -> ir.Operation:
    """Runs both bodies with the same indices, each under a guard if the other has more. Returns the innermost loop."""
    space, hosts = Space(), list(hosts)
    ours: list[Constraint] = []
    if not _have_same_bounds(nest, hosts):
        ranges = [
            (loops.range_of(space, a).constant(), loops.range_of(space, b).constant())
            for a, b in zip(nest, hosts, strict=True)
        ]
        for number, (mine, theirs) in enumerate(ranges):
            if mine is None or theirs is None or (mine != theirs and (mine.step, theirs.step) != (1, 1)):
                raise step.refusal("loops whose bounds differ need constant bounds and step 1")
            both = range(min(mine.start, theirs.start), max(mine.stop, theirs.stop))
            if mine != theirs and both != theirs:
                if loops.perfect_nest(hosts[number])[: len(hosts) - number] != hosts[number:] or hosts[number].results:
                    raise step.refusal("the producer has more iterations, and the consumer's nest is not perfect")
                hosts[number] = loops.with_range(space, hosts[number], loops.Range.between(both.start, both.stop))
                guard = _within(space, hosts[number], theirs, both)
                between = nests.payload(hosts[number:])
                loops.move(between, loops.when(loops.inside(hosts[-1]), space, guard))
            ours += _within(space, hosts[number], mine, both) if mine != theirs else []
    loops.move(nests.payload(nest), loops.when(Builder.before(ops.ops_in(ops.body(hosts[-1]))[0]), space, ours))
    for loop, host in zip(nest, hosts, strict=True):
        loops.index(loop).replace_all_uses_with(loops.index(host))
    nest[0].erase()
    return hosts[-1]


def _within(space: Space, loop: ir.Operation, part: range, whole: range) -> list[Constraint]:
    index, constraints = space.of(loops.index(loop)), []
    if part.start > whole.start:
        constraints.append(Constraint(index - part.start))
    if part.stop < whole.stop:
        constraints.append(Constraint(index * -1 + (part.stop - 1)))
    return constraints


def _forward_stores(loop: ir.Operation) -> None:
    """Removes each local buffer that now only passes a value from one op of the body to later ones."""
    space = Space()
    for store in [op for op in loops.contents(loop) if op.name == "affine.store"]:
        access = access_of(store)
        maker = ops.defining_op(access.buffer)
        readers = [user for user, _ in ops.uses(access.buffer) if user != store]
        is_forwarded = (
            user.name == "affine.load"
            and user.block == store.block
            and store.is_before_in_block(user)
            and space.indices(user) == space.indices(store)
            for user in readers
        )
        if maker is not None and maker.name in effects.ALLOCATIONS and readers and all(is_forwarded):
            for load in readers:
                ops.replace(load, [access.value])
            store.erase()
            maker.erase()
