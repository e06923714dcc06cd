"""Makes a value available where it is not, by moving or copying its computation, if that is safe."""

from hclopt.analysis.aliases import may_write
from hclopt.analysis.effects import only_computes
from hclopt.hcl import dialect
from hclopt.ir import dominance, effects, ops, sizes
from hclopt.native.bindings import ir
from hclopt.passes.repair import interference
from hclopt.passes.repair.fault import Unsafe, name_of

_DIVISIONS = {
    *(f"arith.{name}" for name in ("divsi", "divui", "remsi", "remui", "ceildivsi", "ceildivui", "floordivsi")),
    *(f"index.{name}" for name in ("divs", "divu", "rems", "remu", "ceildivs", "ceildivu", "floordivs")),
    *dialect.named("div_fixed"),
}
_MAY_STOP = ("cf.assert", "func.call", "func.call_indirect", "llvm.call")


class Relocation:
    """The ops to move or copy, each after those that it needs. Nothing changes until all of it is known to be safe."""

    def __init__(self, updates: list[ir.Operation]) -> None:
        """`updates` are the program's `updates_in_place`."""
        self._updates = updates
        self._steps: list[tuple[ir.Operation, ir.Operation, bool]] = []
        self._planned: set[tuple[ir.Value, int]] = set()
        self._places: list[ir.Operation] = []
        self._open: list[ir.Operation] = []
        self.copies = 0

    def add(self, value: ir.Value, place: ir.Operation) -> None:
        """Makes `value` available just before `place`."""
        if place not in self._places:
            self._places.append(place)
        if dominance.dominates(value, place) or (value, self._places.index(place)) in self._planned:
            return
        op = ops.defining_op(value)
        if op is None:
            raise Unsafe(f"{name_of(value)} is a loop's own variable, which has no value here", value)
        paths = interference.meeting_point(op, place)
        if paths is None:
            raise Unsafe(f"{name_of(value)} is in another function, or in a block that a branch leads to", op)
        if op in self._open or op in dominance.path_in_function(place):
            raise Unsafe("it depends on the op that uses it", op)
        must_move = op.name in effects.ALLOCATIONS or len(paths[0]) == 1
        if must_move:
            # It goes before both, so that its other users still see it.
            ours, theirs = paths[0][-1], paths[1][-1]
            place = ours if ours != theirs and ours.is_before_in_block(theirs) else theirs
        _check(op, place, must_move, self._updates)
        self._open.append(op)
        for needed in ops.captured_values(op):
            self.add(needed, place)
        self._open.pop()
        self._steps.append((op, place, must_move))
        self._planned.update((result, self._places.index(place)) for result in op.results if place in self._places)
        self.copies += not must_move

    def carry_out(self) -> dict[ir.Value, ir.Value]:
        current: dict[ir.Value, ir.Value] = {}
        for op, place, must_move in self._steps:
            if must_move and dominance.dominates(op.results[0], place):
                continue
            new = op if must_move else op.clone(ir.InsertionPoint(place)).operation
            if must_move:
                op.move_before(place)
            for inner in ops.walk(new):
                for number, operand in enumerate(inner.operands):
                    if operand in current and not dominance.dominates(operand, inner):
                        inner.operands[number] = current[operand]
            current.update(zip(op.results, new.results, strict=True))
        return current


def updates_in_place(root: ir.Operation) -> list[ir.Operation]:
    return [op for op in ops.walk(root, dialect.named("set_bit", "set_slice")) if not len(op.results)]


def _check(op: ir.Operation, place: ir.Operation, moves: bool, updates: list[ir.Operation]) -> None:
    needed = {*op.operands, *op.results}
    if changing := [update for update in updates if update.operands[0] in needed]:
        raise Unsafe("a value that it needs is changed in place", changing[0])
    if op.name in effects.ALLOCATIONS:
        _check_allocation(op, place)
    elif op.name in effects.LOADS and not interference.is_fifo(op.operands[0]):
        _check_load(op, place)
    elif only_computes(op):
        _check_divisions(op, place)
    else:
        raise Unsafe(f"'{op.name}' may have a side effect, which must not be {'moved' if moves else 'repeated'}", op)


def _check_allocation(op: ir.Operation, place: ir.Operation) -> None:
    """A buffer that leaves its block would be freed in each run of that block, and used afterwards."""
    freed = [user for user, _ in ops.uses(op.result) if user.name == "memref.dealloc"]
    if op.block != place.block and (inside := [user for user in freed if dominance.dominates(op.result, user)]):
        raise Unsafe("the buffer is freed where it was allocated", inside[0])


def _check_load(op: ir.Operation, place: ir.Operation) -> None:
    if writers := [other for other in interference.between(op, place) or [] if may_write(other, op.operands[0])]:
        raise Unsafe("it needs a load, and the buffer may be written in between", writers[0])


def _check_divisions(op: ir.Operation, place: ir.Operation) -> None:
    """A division may trap, so it must not come to run where it did not."""
    risky = [inner for inner in ops.walk(op) if inner.name in _DIVISIONS and not _has_safe_divisor(inner)]
    if risky and (paths := interference.meeting_point(op, place)) is not None:
        # A front end that reuses a division under a second guard had a second division there in its source.
        has_own_guard = not all(map(_always_runs, paths[1][1:]))
        crossed = interference.between(op, place) or []
        was_guarded = not all(map(_always_runs, paths[0][1:])) or any(each.name in _MAY_STOP for each in crossed)
        if was_guarded and not has_own_guard:
            raise Unsafe("it needs a division, which must not leave its guard for a place that has none", risky[0])


def _has_safe_divisor(division: ir.Operation) -> bool:
    divisor = division.operands[1]
    is_small = isinstance(divisor.type, ir.IndexType | ir.IntegerType) and sizes.bits(divisor.type) <= 64
    return is_small and ops.constant_integer(divisor) not in (None, 0, -1)


def _always_runs(loop: ir.Operation) -> bool:
    if loop.name != "affine.for":
        return False
    lower, upper = (
        [bound.maybe_downcast() for bound in loop.attributes[name].value.results]
        for name in ("lowerBoundMap", "upperBoundMap")
    )
    are_constant = all(isinstance(bound, ir.AffineConstantExpr) for bound in (*lower, *upper))
    return are_constant and all(start.value < end.value for start in lower for end in upper)
