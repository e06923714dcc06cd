"""Works out which of a function's buffers bufferization made, and which of those are safe to free."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from hclopt.ir import effects, ops
from hclopt.ir.accesses import access_of
from hclopt.native.bindings import ir
from hclopt.passes.bufferize.mark_user_buffers import ALLOCATIONS, MANUAL, USER_RESULTS

_FREES = ("memref.dealloc", "memref.realloc", "bufferization.dealloc")
_KEEP_NO_BUFFER = ("arith.", "math.", "linalg.")
_TAKES_ADDRESS = ("memref.extract_aligned_pointer_as_index", "builtin.unrealized_conversion_cast")


@dataclass(frozen=True)
class Contract:
    """What a caller has to know about a function."""

    owned_results: frozenset[int] = frozenset()
    """Fresh buffers, for the caller to free."""
    kept_arguments: frozenset[int] = frozenset()
    """Buffers that the function may free or hold on to."""

    @staticmethod
    def worst(inputs: Iterable[ir.Type]) -> Contract:
        return Contract(kept_arguments=frozenset(n for n, type_ in enumerate(inputs) if ops.is_buffer(type_)))


@dataclass(eq=False)
class Family:
    """Values that may be views of the same memory."""

    members: list[ir.Value]
    temporaries: list[ir.Value] = field(default_factory=list)
    has_foreign: bool = False
    escapes: bool = False

    @property
    def is_managed(self) -> bool:
        return bool(self.temporaries) and not self.escapes


class Ownership:
    """Errs towards larger families and towards escaping, which can only leak."""

    def __init__(self, function: ir.Operation, contract_of: Callable[[ir.Operation], Contract]) -> None:
        self._families: dict[ir.Value, Family] = {}
        self._arguments = list(ops.body(function).arguments)
        self.returns = [op for op in ops.children(function) if op.name == "func.return"]
        self.calls: list[ir.Operation] = []
        for argument in _buffers(self._arguments):
            self.family(argument).has_foreign = True
        for op in ops.walk(function)[1:]:
            if op.name == "func.call":
                self._visit_call(op, contract_of(op))
            elif op.name == "func.call_indirect":
                self._visit_call(op, Contract.worst([value.type for value in op.operands]))
            else:
                self._visit(op)
        for returned in zip(*(op.operands for op in self.returns), strict=True):
            family = self._join(_buffers(returned))
            # Handing over ownership means copying a buffer that is not ours, and the caller may rely on the alias.
            if family and family.has_foreign and USER_RESULTS in function.attributes:
                family.escapes = True
        for op in self.returns:
            self._keep_shared_results(op, are_users=USER_RESULTS in function.attributes)

    def _keep_shared_results(self, ending: ir.Operation, are_users: bool) -> None:
        """A caller frees each result that it owns, so two that may be one buffer are not handed over.

        Results that were dense tensors are known to be distinct, even where they are of one family.
        """
        for first, second in itertools.combinations(_buffers(ending.operands), 2):
            is_doubtful = are_users or not first.type.has_rank or not second.type.has_rank or first == second
            if is_doubtful and self.family(first) == self.family(second):
                self.family(first).escapes = True

    def family(self, value: ir.Value) -> Family:
        if value not in self._families:
            self._families[value] = Family([value])
        return self._families[value]

    def managed_families(self) -> list[Family]:
        return [family for family in dict.fromkeys(self._families.values()) if family.is_managed]

    def contract(self) -> Contract:
        returned = list(self.returns[0].operands) if self.returns else []
        return Contract(
            frozenset(n for n, v in enumerate(returned) if ops.is_buffer(v.type) and self.family(v).is_managed),
            frozenset(n for n, v in enumerate(self._arguments) if ops.is_buffer(v.type) and self.family(v).escapes),
        )

    def _visit_call(self, call: ir.Operation, contract: Contract) -> None:
        self.calls.append(call)
        for number in contract.kept_arguments:
            self.family(call.operands[number]).escapes = True
        for number, result in enumerate(call.results):
            if number in contract.owned_results:
                self.family(result).temporaries.append(result)
            elif ops.is_buffer(result.type) and (family := self._join([result, *_buffers(call.operands)])):
                family.has_foreign = True

    def _visit(self, op: ir.Operation) -> None:
        if op.name.startswith(_KEEP_NO_BUFFER) and op.name != "arith.select":
            return
        if op.name in ALLOCATIONS:
            if MANUAL in op.attributes:
                self.family(op.result).has_foreign = True
            else:
                self.family(op.result).temporaries.append(op.result)
            return
        for value in _let_out_by(op):
            self.family(value).escapes = True
        self._join_through(op)

    def _join_through(self, op: ir.Operation) -> None:
        """Each buffer that an op gives, or hands to a block, may be any of those that it gets."""
        given = _buffers(op.results)
        given += [argument for block in (*ops.blocks(op), *op.successors) for argument in _buffers(block.arguments)]
        if not given:
            return
        operands = _buffers(op.operands)
        yielded = [value for block in ops.blocks(op) for value in _buffers(ops.terminator(block).operands)]
        family = self._join([*operands, *given, *yielded])
        comes_from_elsewhere = op.name in effects.LOADS or not (operands or yielded)
        if family and comes_from_elsewhere:
            family.has_foreign = True

    def _join(self, values: Iterable[ir.Value]) -> Family | None:
        families = sorted({self.family(value) for value in values}, key=lambda family: -len(family.members))
        for other in families[1:]:
            largest = families[0]
            largest.members += other.members
            largest.temporaries += other.temporaries
            largest.has_foreign |= other.has_foreign
            largest.escapes |= other.escapes
            self._families.update(dict.fromkeys(other.members, largest))
        return families[0] if families else None


def _let_out_by(op: ir.Operation) -> list[ir.Value]:
    """The buffers that the op frees, or puts where their uses cannot be followed."""
    if op.name in _FREES or op.name in _TAKES_ADDRESS or op.name.startswith("async."):
        # A task may outlive the block that started it, so all that it uses counts.
        return _buffers(value for inner in ops.walk(op) for value in inner.operands)
    return _buffers([access_of(op).value]) if op.name in effects.STORES else []


def _buffers(values: Iterable[ir.Value]) -> list[ir.Value]:
    return [value for value in values if ops.is_buffer(value.type)]
