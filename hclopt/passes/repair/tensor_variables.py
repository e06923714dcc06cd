"""Finds the tensors that a front end treats as variables: updated in a loop or branch, with nothing carried out."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from hclopt.ir import dominance, effects, ops
from hclopt.native.bindings import ir
from hclopt.passes.repair.fault import Unsafe, name_of

_INSERTS = ("tensor.insert", "tensor.insert_slice", "vector.transfer_write")
_YIELDS = ("affine.yield", "scf.yield", "scf.condition", "tensor.parallel_insert_slice")


def previous_version(value: ir.Value) -> ir.Value | None:
    """The tensor that this one is an update of."""
    op = ops.defining_op(value)
    if op is None or not ops.is_tensor(value.type):
        return None
    number = ir.OpResult(value).result_number
    if op.name in _INSERTS:
        return op.operands[1]
    if op.name.startswith("linalg.") and len(outputs := effects.outputs(op)) == len(op.results):
        return op.operands[outputs[number]]
    if op.name in ("affine.for", "scf.for"):
        return op.operands[number - len(op.results)]
    if op.name == "scf.while":
        passed = lineage(ops.terminator(ops.body(op)).operands[1 + number])[-1]
        is_own = ops.defining_op(passed) is None and passed.owner == ops.body(op)
        return op.operands[ir.BlockArgument(passed).arg_number] if is_own else None
    if op.name in ("affine.if", "scf.if"):
        starts = {_outside(ops.terminator(block).operands[number], block) for block in ops.blocks(op)}
        return starts.pop() if len(starts) == 1 else None
    return None


def is_update_of(update: ir.Value, value: ir.Value) -> bool:
    return (previous := previous_version(update)) is not None and previous == value


def _outside(value: ir.Value | None, block: ir.Block) -> ir.Value | None:
    seen = set()
    while value is not None and value not in seen and dominance.block_of(value) == block:
        seen.add(value)
        value = previous_version(value)
    return value


def lineage(value: ir.Value) -> list[ir.Value]:
    """The value, then each earlier version."""
    versions = [value]
    while (earlier := previous_version(versions[-1])) is not None and earlier not in versions:
        versions.append(earlier)
    return versions


def _later_versions(value: ir.Value) -> list[ir.Value]:
    users = [user for user, _ in ops.uses(value)]
    # A conditional takes its tensor from within a branch.
    users += [
        holder for user in users for holder in dominance.path_in_function(user)[1:] if holder.name.endswith(".if")
    ]
    return list(dict.fromkeys(result for user in users for result in user.results if is_update_of(result, value)))


def descendants(value: ir.Value) -> list[ir.Value]:
    versions = [value]
    for each in versions:
        versions += [later for later in _later_versions(each) if later not in versions]
    return versions[1:]


def _is_yielded(update: ir.Value) -> bool:
    """Whether this update, or one that builds on it, leaves its block the proper way."""
    block = dominance.block_of(update)
    return any(
        user.name in _YIELDS and dominance.dominates(version, user) and user.block == block
        for version in (update, *descendants(update))
        for user, _ in ops.uses(version)
    )


def _start_outside(update: ir.Value) -> ir.Value | None:
    """The version that an update inside a loop or branch goes back to, outside it."""
    block = dominance.block_of(update)
    start = _outside(update, block)
    if start is None or start == update or dominance.block_of(start) == block:
        return None
    if block.owner.operation.name in ops.FUNCTIONS or _fills_empty_tensor_in_branch(update, start):
        return None
    return start


def _fills_empty_tensor_in_branch(update: ir.Value, start: ir.Value) -> bool:
    """Such a tensor is simply a value of that branch: if the branch is not taken, there is nothing to carry."""
    maker, op = ops.defining_op(start), update.owner.operation
    if maker is None or maker.name != "tensor.empty" or len(ops.uses(start)) != 1:
        return False
    first = lineage(update)[-2]
    holders = [each for each in dominance.path_in_function(op)[1:] if dominance.dominates(start, each)]
    return _overwrites(first) and all(each.name.endswith(".if") for each in holders)


def is_carried_update(value: ir.Value) -> bool:
    """Whether it is for repair-tensor-updates to deal with, since computing it again would lose the other rounds."""
    return _start_outside(value) is not None


def escapes(update: ir.Value) -> list[tuple[ir.Operation, int]]:
    return [(user, number) for user, number in ops.uses(update) if not dominance.dominates(update, user)]


@dataclass
class Variable:
    initial: ir.Value
    updates: list[ir.Value] = field(default_factory=list)
    """The updated tensors, in source order."""

    @property
    def uncarried(self) -> list[ir.Value]:
        return [update for update in self.updates if _start_outside(update) is not None]

    @property
    def thrown_away(self) -> list[ir.Value]:
        return [update for update in self.uncarried if not ops.is_used(update)]

    @property
    def escaping(self) -> list[ir.Value]:
        return [update for update in self.uncarried if escapes(update)]

    @property
    def is_evident(self) -> bool:
        """Whether the program makes no sense unless this is a variable."""
        return bool(self.escaping or self.thrown_away)


def variables(function: ir.Operation) -> Iterator[Variable]:
    order = {
        result: n for n, op in enumerate(ops.walk(function)) for result in op.results if ops.is_tensor(result.type)
    }
    claimed: set[ir.Value] = set()
    for update in order:
        if update in claimed or (start := _start_outside(update)) is None or _is_yielded(update):
            continue
        if (home := dominance.function_defining(start)) is None or home != function:
            continue
        members = [start]
        for member in members:
            members += [v for v in _later_versions(member) if v not in members and v in order and not _stays_inside(v)]
        claimed.update(members)
        yield Variable(start, sorted(members[1:], key=order.__getitem__))


def _stays_inside(update: ir.Value) -> bool:
    """An update that its own loop or branch yields is part of that op's update, and no update by itself."""
    return _start_outside(update) is not None and _is_yielded(update)


def _label(update: ir.Value) -> str:
    op = update.owner.operation
    return ops.string_attribute(op, "to") or ops.string_attribute(op, "name")


def is_scratch(variable: Variable) -> bool:
    """Whether it makes no difference if the updates are carried: each replaces everything, and only they are read."""
    firsts = [update for update in variable.updates if is_update_of(update, variable.initial)]
    return len(firsts) == len(ops.uses(variable.initial)) and all(map(_overwrites, firsts))


def _overwrites(update: ir.Value) -> bool:
    op = update.owner.operation
    if not op.name.startswith("linalg.") or not ops.blocks(op):
        return False
    arguments = list(ops.body(op).arguments)[-len(op.results) :]
    return not ops.is_used(arguments[ir.OpResult(update).result_number])


def check_one_meaning(variable: Variable, function: ir.Operation) -> None:
    """Raises where the updates could as well be of two variables."""
    name, updates = name_of(variable.initial), variable.updates
    two = f"it is unclear whether the updates of {name} are of one variable or of two that start alike"
    labels = {_label(update) for update in variable.uncarried}
    if len(labels - {""}) > 1:
        raise Unsafe(two, next(u for u in variable.uncarried if _label(u) not in ("", _label(variable.uncarried[0]))))
    if labels != {""} and len(labels) == 1 and len(variable.uncarried) == len(updates):
        return
    for version in (variable.initial, *updates):
        branches = [later for later in _later_versions(version) if later in updates and _is_read_later(later, variable)]
        if len(branches) > 1:
            raise Unsafe(two, branches[1])
    _check_names_are_current(variable, function, two)


def _is_read_later(update: ir.Value, variable: Variable) -> bool:
    """Whether the program names this update, or one that builds on it, after the block that made it."""
    at_top = dominance.block_of(update) == dominance.block_of(variable.initial)
    return any(escapes(each) or (at_top and ops.is_used(each)) for each in (update, *descendants(update)))


def _check_names_are_current(variable: Variable, function: ir.Operation, reason: str) -> None:
    """A use of an older name, after an update that has a name of its own, may have meant the older value."""
    versions, done = {variable.initial, *variable.updates}, [variable.initial]
    for op in _in_order_of_completion(function):
        for value in (value for value in op.operands if value in versions and value in done):
            for later in done[done.index(value) + 1 :]:
                beside = dominance.block_of(later) == dominance.block_of(value) and ops.is_used(later)
                if value not in lineage(later) or (beside and later.owner.operation != op):
                    raise Unsafe(reason, later)
        done += [result for result in op.results if result in versions and result not in done]


def _in_order_of_completion(root: ir.Operation) -> Iterator[ir.Operation]:
    for op in ops.children(root):
        yield from _in_order_of_completion(op)
        yield op
