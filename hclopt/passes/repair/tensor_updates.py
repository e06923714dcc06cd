import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir import dominance, ops
from hclopt.ir.builder import Builder, segments
from hclopt.ir.context import position, warning_at
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes.repair import tensor_variables
from hclopt.passes.repair.fault import Fault, Repair, Unsafe, name_of
from hclopt.passes.repair.tensor_variables import Variable
from hclopt.support.diagnostics import Diagnostic, note

_CARRIERS = ("affine.for", "scf.for", "scf.while", "scf.if", "affine.if")
_ADVICE = "a tensor is a value: the front end should pass it through iter_args and yield each update"


@dataclass(frozen=True)
class RepairTensorUpdates(Repair):
    """Carry a tensor that is updated as if it were a variable through the loops and branches around the update."""

    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        for function in find(root, ("func.func",)):
            variables = list(tensor_variables.variables(function))
            if not any(variable.is_evident for variable in variables):
                continue
            for variable in variables:
                if not variable.is_evident and not tensor_variables.is_scratch(variable):
                    fault = _describe(variable)
                    fault.obstacle = Unsafe(
                        "it is unclear whether the tensor is a variable, or the update is for one iteration"
                    )
                    yield fault
            refused: set[ir.Value] = set()
            # Carrying one variable replaces loops, so the next is looked for afresh.
            while evident := _next_variable(function, refused):
                fault = _describe(evident)
                try:
                    tensor_variables.check_one_meaning(evident, function)
                    _Carrier(evident).carry()
                except Unsafe as obstacle:
                    fault.obstacle = obstacle
                    refused.add(evident.initial)
                yield fault


def _next_variable(function: ir.Operation, refused: set[ir.Value]) -> Variable | None:
    return next((v for v in tensor_variables.variables(function) if v.is_evident and v.initial not in refused), None)


def has_escaping_update(root: ir.Operation) -> bool:
    return any(v.escaping for function in find(root, ("func.func",)) for v in tensor_variables.variables(function))


def thrown_away_warnings(root: ir.Operation) -> Iterator[Diagnostic]:
    for function in find(root, ("func.func",)):
        for update in (each for variable in tensor_variables.variables(function) for each in variable.thrown_away):
            help = "if the tensor is meant as a variable, -repair-tensor-updates carries it"
            yield warning_at(update.owner.operation, "this tensor update is thrown away", help)


def _describe(variable: Variable) -> Fault:
    start = note(f"it starts as {name_of(variable.initial)} here", position(variable.initial.location))
    if variable.escaping:
        update = variable.escaping[0]
        user, number = tensor_variables.escapes(update)[0]
        problem = f"operand #{number} does not dominate this use: {name_of(update)} is an uncarried tensor update"
        fault = Fault.of_use(user, update, problem, _ADVICE)
        fault.labels += (start,)
    else:
        where = position((variable.thrown_away or variable.uncarried)[0].location)
        fault = Fault("this tensor update never leaves its loop or branch", where, (start,), _ADVICE)
    fault.mend = "carries the tensor through the loops and branches, so that later reads see the update"
    return fault


class _Carrier:
    """Walks the variable's scope in order, giving each use the version that is current there."""

    def __init__(self, variable: Variable) -> None:
        self._initial = variable.initial
        self._versions = {variable.initial, *variable.updates}
        self._home = dominance.block_of(variable.initial)
        self._changing_blocks: set[ir.Block] = set()
        for update in variable.updates:
            path = dominance.path_in_function(update.owner.operation)
            depth = next((n for n, op in enumerate(path) if op.block == self._home), None)
            if depth is None or not dominance.dominates(variable.initial, path[0]):
                raise Unsafe(f"{name_of(variable.initial)} is itself out of scope at the update", update)
            for op, holder in itertools.pairwise(path[: depth + 1]):
                if holder.name not in _CARRIERS or any(result in self._versions for result in holder.results):
                    raise Unsafe(f"a tensor cannot be carried through this '{holder.name}'", holder)
                self._changing_blocks.add(op.block)
        for user, _ in (use for version in self._versions for use in ops.uses(version)):
            if not dominance.dominates(variable.initial, user) or dominance.ancestor_in(self._home, user) is None:
                raise Unsafe("the tensor is used where it has no value, or in a block that a branch leads to", user)

    def carry(self) -> None:
        self._walk(self._home, self._initial)

    def _walk(self, block: ir.Block, current: ir.Value) -> ir.Value:
        for op in ops.ops_in(block):
            for number, operand in enumerate(op.operands):
                if operand in self._versions:
                    op.operands[number] = current
            inner = ops.blocks(op)
            if self._changing_blocks.intersection(inner):
                current = self._carry_through(op, current)
                continue
            for each in inner:
                self._walk(each, current)
            current = next((result for result in op.results if result in self._versions), current)
        return current

    def _carry_through(self, op: ir.Operation, current: ir.Value) -> ir.Value:
        is_loop, attributes = not op.name.endswith(".if"), ops.attributes(op)
        if op.name == "affine.for":
            lower, upper, carried = attributes["operandSegmentSizes"]
            attributes |= segments(lower, upper, carried + 1)
        operands = [*op.operands, current] if is_loop else list(op.operands)
        new = Builder.before(op).op(op.name, operands, [*op.results.types, current.type], len(op.regions), **attributes)
        for old_region, region in zip(op.regions, new.regions, strict=True):
            if len(old_region.blocks):
                old_region.blocks[0].append_to(region)
            else:
                Builder.at_end(region.blocks.append(), op.location).op(op.name.replace(".if", ".yield"))
            block = region.blocks[0]
            last = self._walk(block, block.add_argument(current.type, op.location) if is_loop else current)
            ending = ops.terminator(block)
            Builder.before(ending).op(ending.name, [*ending.operands, last], **ops.attributes(ending))
            ending.erase()
        *kept, carried_out = new.results
        ops.replace(op, kept)
        return carried_out
