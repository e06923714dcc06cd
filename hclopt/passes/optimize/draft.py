"""A copy of a function, in which loops are brought to the form that is read best. It is dropped unless it gains."""

import contextlib
import functools
from collections.abc import Collection, Iterable, Iterator, Sequence

from hclopt.ir import accesses, effects, ops, outlining
from hclopt.ir.builder import Builder
from hclopt.ir.context import report_in_context
from hclopt.ir.symbols import Symbols
from hclopt.ir.upstream_passes import NativePipeline
from hclopt.native.bindings import ir
from hclopt.passes.optimize import carrying, counters, promote_cells
from hclopt.passes.optimize.carrying import ALL_LOOPS
from hclopt.passes.optimize.hoist_invariants import hoist_all, is_outside
from hclopt.passes.optimize.inline_small_functions import inline_calls
from hclopt.passes.workarounds.drop_empty_loops import DropEmptyLoops
from hclopt.passes.workarounds.fences import DropFences
from hclopt.passes.workarounds.simplify import SIMPLIFY
from hclopt.passes.workarounds.work_around import WorkAround

_NUMBER = "hclopt.nest"


class Drafts:
    def __init__(self, symbols: Symbols) -> None:
        self._symbols = symbols

    @functools.cached_property
    def _tidying(self) -> NativePipeline:
        return NativePipeline("func.func", f"{SIMPLIFY},cse", verify=False)

    def _tidy(self, draft: ir.Operation) -> None:
        """A value that was in a cell or a callee may now meet one of upstream's faulty folders."""
        for step in (WorkAround(), DropEmptyLoops()):
            step.run(draft, report_in_context)
        self._tidying.run(draft)
        DropFences().run(draft, report_in_context)
        hoist_all(draft)

    def of(self, function: ir.Operation, spared: Collection[int] = ()) -> ir.Operation:
        """The nests of the `spared` numbers stay as they are. Any other is marked with its number."""
        draft = function.clone(ir.InsertionPoint(function)).operation
        nests = dict(enumerate(_nests(draft)))
        idle = [nests.pop(number) for number in spared]
        for number, nest in nests.items():
            inline_calls(nest, self._symbols)
            nest.attributes[_NUMBER] = ir.IntegerAttr.get(ir.IndexType.get(), number)
        with _set_aside(draft, _without_shared_cells(draft, idle, nests.values())):
            promote_cells.promote(draft)
            self._tidy(draft)
            if counters.count_whiles(draft):
                self._tidy(draft)
            for allocation in ops.walk(draft, effects.ALLOCATIONS):
                _hoist_scratch(allocation)
        return draft


def changed_in_vain(function: ir.Operation, draft: ir.Operation, replaced: Iterable[ir.Operation]) -> list[int]:
    """The numbers of the nests that differ in the draft, but have no part in the `replaced` loops. Takes marks off."""
    gaining = [each for loop in replaced for each in (loop, *ops.ancestors(loop))]
    originals, numbers = _nests(function), set()
    for nest in (each for each in ops.walk(draft, ALL_LOOPS) if _NUMBER in each.attributes):
        number = int(nest.attributes[_NUMBER].value)
        if nest not in gaining and _op_names(nest) != _op_names(originals[number]):
            numbers.add(number)
        del nest.attributes[_NUMBER]
    return sorted(numbers)


def _op_names(nest: ir.Operation) -> list[str]:
    return [op.name for op in ops.walk(nest)]


def _without_shared_cells(
    function: ir.Operation, idle: Sequence[ir.Operation], others: Iterable[ir.Operation]
) -> list[ir.Operation]:
    """A cell becomes a value everywhere or nowhere, and the others need theirs to."""
    if not idle:
        return []
    needed = set(promote_cells.cells_in(function)).intersection(outlining.captured_values(list(others)))
    return [nest for nest in idle if needed.isdisjoint(outlining.captured_values([nest]))]


@contextlib.contextmanager
def _set_aside(function: ir.Operation, nests: Sequence[ir.Operation]) -> Iterator[None]:
    """Meanwhile each nest is a call, into which no rewrite can see."""
    holder = ir.Module.create(function.location)
    build, bodies = Builder.at_end(holder.body, function.location), {}
    for number, nest in enumerate(nests):
        name, captured = f"{_NUMBER}.{number}", outlining.captured_values([nest])
        bodies[name], _ = outlining.outline([nest], captured, list(nest.results), name, build)
    yield
    for call in ops.walk(function, ("func.call",)) if bodies else ():
        if (body := bodies.get(ops.string_attribute(call, "callee"))) is not None:
            outlining.splice(call, body)


def _nests(function: ir.Operation) -> list[ir.Operation]:
    return [loop for loop in ops.walk(function, ALL_LOOPS) if ops.enclosing(loop, ALL_LOOPS) is None]


def _hoist_scratch(allocation: ir.Operation) -> None:
    """A buffer that each iteration makes for itself can as well be the same one each time."""
    uses = ops.uses(allocation.result)
    freeing = [user for user, _ in uses if user.name == "memref.dealloc" and user.block == allocation.block]
    is_accessed = (user.name in accesses.ELEMENTWISE and not accesses.is_stored_by(user, n) for user, n in uses)
    if sum(is_accessed) + len(freeing) < len(uses) or (len(allocation.operands) and not freeing):
        return
    outermost = None
    for around in ops.ancestors(allocation):
        if around.name not in carrying.IN_TURN or not all(is_outside(around, each) for each in allocation.operands):
            break
        outermost = around if around.name in ALL_LOOPS else outermost
    if outermost is not None:
        allocation.move_before(outermost)
        for op in freeing:
            op.move_after(outermost)
