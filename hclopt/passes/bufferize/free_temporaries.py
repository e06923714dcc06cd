from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import CAST, Builder
from hclopt.ir.context import position
from hclopt.ir.dominance import ancestor_in
from hclopt.ir.inventory import find
from hclopt.ir.upstream_passes import NativePipeline, run_passes
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED, Pass
from hclopt.passes.bufferize.mark_user_buffers import ALLOCATIONS, MANUAL, USER_RESULTS
from hclopt.passes.bufferize.ownership import Contract, Family, Ownership
from hclopt.passes.workarounds.simplify import SIMPLIFY
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report, note

_HIDDEN = "hclopt.hidden"


@dataclass(frozen=True)
class FreeTemporaries(Pass):
    """Free the buffers that bufferization made, which are those that mark-user-buffers did not mark before it.

    A buffer that stays within one block is freed after its last use. The others are left to upstream's deallocation.
    That takes over every buffer: it rejects a function that frees one itself, frees whatever a call returns, and
    copies a returned argument. So it is shown only the temporaries, one function at a time.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for module in reversed(find(root, ("builtin.module",))):
            freer = _Freer(module, report)
            for name in list(freer.functions):
                freer.contract(name)
            if freer.changed_any:
                run_passes(module, "bufferization-lower-deallocations")
        for op in ops.walk(root, ("func.func", "memref.dealloc", *ALLOCATIONS)):
            for mark in (MANUAL, USER_RESULTS):
                if mark in op.attributes:
                    del op.attributes[mark]


class _Freer:
    """Treats the functions of one module, each after those that it calls."""

    def __init__(self, module: ir.Operation, report: Report) -> None:
        self.functions = {ops.symbol_name(op): op for op in ops.children(module) if op.name == "func.func"}
        self.changed_any = False
        self._report = report
        self._contracts: dict[str, Contract] = {}
        # Away from its callees a function cannot be verified.
        self._deallocate = NativePipeline("func.func", "ownership-based-buffer-deallocation", verify=False)
        self._simplify = NativePipeline("func.func", f"{SIMPLIFY},buffer-deallocation-simplification", verify=False)

    def contract(self, name: str) -> Contract:
        if name not in self._contracts:
            function = self.functions[name]
            # What optimize makes works through raw pointers, but keeps none.
            if ops.is_declaration(function) or OPTIMIZED in function.attributes:
                return Contract()
            # For the calls that come back to this function while it is being treated.
            self._contracts[name] = Contract.worst(ops.function_type(function).inputs)
            self._contracts[name] = self._treat(function)
        return self._contracts[name]

    def _analyse(self, function: ir.Operation) -> Ownership:
        return Ownership(function, lambda call: self.contract(ops.string_attribute(call, "callee")))

    def _treat(self, function: ir.Operation) -> Contract:
        ownership = self._analyse(function)
        contract = ownership.contract()
        remaining = [family for family in ownership.managed_families() if not _free_after_last_use(family)]
        if all(_is_fresh_result(family, function) for family in remaining):
            return contract
        # The pass may give up halfway, so it works on a copy. Alone in a module, the copy also spares it a search of
        # all the symbols for each function.
        holder = ir.Module.create(function.location)
        copy = function.clone(ir.InsertionPoint(holder.body)).operation
        try:
            owned_results = self._free_in(copy)
        except HcloptError as error:
            reason = error.diagnostics[0]
            message = f"the temporary buffers of {ops.symbol_path(function)} are never freed"
            notes = (note(reason.message, reason.position),)
            self._report(Diagnostic(message, position(function.location), "warning", notes))
            return Contract(kept_arguments=contract.kept_arguments)
        copy.move_before(function)
        function.erase()
        self.changed_any = True
        return Contract(owned_results, contract.kept_arguments)

    def _free_in(self, function: ir.Operation) -> frozenset[int]:
        """Returns the results that the caller now owns."""
        if len(function.regions[0].blocks) > 1:
            # Upstream's deallocation rejects loops made of branches.
            run_passes(function.parent.operation, "lift-cf-to-scf", verify=False)
        ownership = self._analyse(function)
        contract = ownership.contract()
        signature = function.attributes["function_type"]
        _hide_unmanaged(function, ownership)
        self._deallocate.run(function)
        _reveal(function)
        function.attributes["function_type"] = signature
        self._simplify.run(function)
        return contract.owned_results


def _free_after_last_use(family: Family) -> bool:
    """Frees the temporaries of a family that lives within one block, and tells whether it does.

    Upstream would keep them to the end of the block, and compare them in pairs there.
    """
    makers = [temporary.owner.operation for temporary in family.temporaries]
    block = makers[0].block
    if any(maker.block != block for maker in makers):
        return False
    last, ending = makers[0], ops.terminator(block)
    for op in [*makers, *(user for member in family.members for user, _ in ops.uses(member))]:
        if (outer := ancestor_in(block, op)) is None or outer == ending:
            return False
        if last.is_before_in_block(outer):
            last = outer
    for temporary in family.temporaries:
        Builder.after(last).op("memref.dealloc", [temporary])
    return True


def _is_fresh_result(family: Family, function: ir.Operation) -> bool:
    """Whether the family is one temporary that the function always makes and always returns."""
    if family.has_foreign or len(family.temporaries) > 1 or len(function.regions[0].blocks) > 1:
        return False
    block = ops.body(function)
    is_returned = any(value in family.members for value in ops.terminator(block).operands)
    return is_returned and family.temporaries[0].owner.operation.block == block


def _hide_unmanaged(function: ir.Operation, ownership: Ownership) -> None:
    mark, opaque = {_HIDDEN: ir.UnitAttr.get()}, ir.NoneType.get()
    for op in ops.walk(function, ("memref.dealloc", *ALLOCATIONS)):
        if op.name == "memref.dealloc" or not ownership.family(op.result).is_managed:
            op.attributes[MANUAL] = ir.UnitAttr.get()
    for op in ownership.returns:
        for number, value in enumerate(op.operands):
            if ops.is_buffer(value.type) and not ownership.family(value).is_managed:
                op.operands[number] = Builder.before(op).value(CAST, [value], opaque, **mark)
    for call in ownership.calls:
        for result in call.results:
            if not ops.is_buffer(result.type):
                continue
            family = ownership.family(result)
            if not (family.is_managed and result in family.temporaries):
                users = ops.uses(result)
                buffer = Builder.after(call).value(CAST, [result], result.type, **mark)
                result.set_type(opaque)
                for user, number in users:
                    user.operands[number] = buffer


def _reveal(function: ir.Operation) -> None:
    for op in ops.walk(function, (CAST,)):
        if _HIDDEN in op.attributes:
            if ops.is_buffer(op.result.type):
                op.operands[0].set_type(op.result.type)
            ops.replace(op, [op.operands[0]])
