"""Values that are computed in the wrong place: in another branch, in an inner loop, or too late."""

from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir import dominance
from hclopt.native.bindings import ir
from hclopt.passes.repair import interference
from hclopt.passes.repair.fault import Fault, Repair, Unsafe, name_of
from hclopt.passes.repair.relocation import Relocation, updates_in_place
from hclopt.passes.repair.tensor_variables import is_carried_update

_KINDS = {
    "branch": ("is computed in another branch", "the front end should compute it again here, or before both branches"),
    "loop": ("is computed inside a loop, but used outside it", "the front end should compute it outside, or yield it"),
    "order": ("is used before it is computed", "the front end should emit the definition first"),
}


@dataclass(frozen=True)
class RepairBranchValues(Repair):
    """Compute a value from another branch again where it is used, if that is safe."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        return _mend(root, ("branch",))


@dataclass(frozen=True)
class RepairOrder(Repair):
    """Bring a definition that comes too late, or has sunk into a loop, before its use, if that is safe."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        return _mend(root, ("loop", "order"))


def _mend(root: ir.Operation, kinds: tuple[str, ...]) -> Iterator[Fault]:
    updates = updates_in_place(root)
    for user, number in dominance.stray_uses(root):
        value = user.operands[number]
        if dominance.dominates(value, user) or (kind := _kind(value, user)) not in kinds or is_carried_update(value):
            continue
        problem, advice = _KINDS[kind]
        problem = f"operand #{number} does not dominate this use: {name_of(value)} {problem}"
        fault = Fault.of_use(user, value, problem, advice)
        try:
            plan = Relocation(updates)
            plan.add(value, user)
            user.operands[number] = plan.carry_out()[value]
            fault.mend = "computes it again here" if plan.copies else "moves the definition before the use"
        except Unsafe as obstacle:
            fault.obstacle = obstacle
        yield fault


def _kind(value: ir.Value, user: ir.Operation) -> str:
    """A key of `_KINDS`, or the empty string for a value of another function."""
    if (function := dominance.function_defining(value)) is None or function != dominance.function_of(user):
        return ""
    block = dominance.block_of(value)
    if dominance.ancestor_in(block, user) is not None:
        return "order"
    holders = dominance.path_in_function(block.owner.operation) if block.owner.operation != function else []
    left = [
        op
        for op, inner in zip(holders, [block, *(each.block for each in holders)], strict=False)
        if dominance.ancestor_in(inner, user) is None
    ]
    return "branch" if any(op.name in interference.CONDITIONALS for op in left) else "loop"
