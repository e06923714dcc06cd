"""A copy of a function, in which loops are brought to the form that is read best. It is dropped unless it gains."""

import functools
from collections.abc import Collection, Iterable

from hclopt.ir import accesses, effects, ops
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
        """The nests of the `spared` numbers keep their calls. Any other that loses one is marked with its number."""
        draft = function.clone(ir.InsertionPoint(function)).operation
        for number, nest in enumerate(_nests(draft)):
            if number not in spared and inline_calls(nest, self._symbols):
                nest.attributes[_NUMBER] = ir.IntegerAttr.get(ir.IndexType.get(), number)
        promote_cells.promote(draft)
        self._tidy(draft)
        if counters.count_whiles(draft):
            self._tidy(draft)
        for allocation in ops.walk(draft, effects.ALLOCATIONS):
            _hoist_scratch(allocation)
        return draft


def inlined_in_vain(draft: ir.Operation, replaced: Iterable[ir.Operation]) -> list[int]:
    """The numbers of the marked nests that have no part in the `replaced` loops. Takes all marks off."""
    gaining = [each for loop in replaced for each in (loop, *ops.ancestors(loop))]
    numbers = []
    for nest in (each for each in ops.walk(draft, ALL_LOOPS) if _NUMBER in each.attributes):
        numbers += [] if nest in gaining else [int(nest.attributes[_NUMBER].value)]
        del nest.attributes[_NUMBER]
    return numbers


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
