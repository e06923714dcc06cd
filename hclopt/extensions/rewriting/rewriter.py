"""What a pattern is given to change the IR with."""

import contextlib
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from hclopt.extensions.rewriting.types import TypeConverter
from hclopt.ir import ops
from hclopt.native.bindings import ir

AnyOp: TypeAlias = ir.Operation | ir.OpView


def listed(values: Sequence[ir.Value]) -> list[ir.Value]:
    """The bindings end an iteration with a C++ exception, which takes as long as building an op."""
    return [values[number] for number in range(len(values))]


class Rewriter:
    """New ops go before the matched one, with its location. Ops are replaced and erased once the pattern returns."""

    def __init__(self, point: ir.InsertionPoint, types: TypeConverter | None) -> None:
        """Internal: a pattern is given one."""
        self.ip = point
        self._types = types
        self._is_used = False
        self._removals: list[tuple[ir.Operation, list[ir.Value] | None]] = []

    def replace_op(self, op: AnyOp, new: AnyOp | ir.Value | Sequence[ir.Value]) -> None:
        """Gives the op's users other values, or another op's results, and erases it."""
        values = [new] if isinstance(new, ir.Value) else listed(new.results) if isinstance(new, AnyOp) else list(new)
        values = [each.result if isinstance(each, AnyOp) else each for each in values]
        results = listed(op.operation.results)
        if len(values) != len(results) or not all(isinstance(each, ir.Value) for each in values):
            raise ValueError(f"'{op.operation.name}' needs a value for each result, of which it has {len(results)}")
        if any(value == result for value in values for result in results):
            raise ValueError("an op cannot be replaced by its own result")
        with self.ip if op.operation == self.ip.ref_operation else ir.InsertionPoint(op):
            self._remove(op, list(map(self._standing_for, results, values)))

    def erase_op(self, op: AnyOp) -> None:
        """Its results must have no users, other than those that this pattern erases too."""
        self._remove(op, None)

    @contextlib.contextmanager
    def modify_op_in_place(self, op: AnyOp) -> Iterator[AnyOp]:
        """Says that the op's operands or attributes are changed within the `with`."""
        self._is_used = True
        yield op

    def inline_block(self, block: ir.Block, arguments: Sequence[ir.Value] = ()) -> list[ir.Value]:
        """Moves all but the block's terminator to the current insertion point, and returns what that yields."""
        if len(arguments) != len(block.arguments):
            raise ValueError(f"the block needs a value for each argument, of which it has {len(block.arguments)}")
        self._is_used = True
        for argument, value in zip(block.arguments, arguments, strict=True):
            argument.replace_all_uses_with(self._standing_for(argument, value))
        *body, terminator = ops.ops_in(block)
        for op in body:
            ir.InsertionPoint.current.insert(op.detach_from_parent())
        return [self._types.converted(each) if self._types else each for each in terminator.operands]

    def move_region(self, source: ir.Region, target: ir.Region) -> None:
        """Moves the blocks of one region to the end of another."""
        self._is_used = True
        for block in list(source.blocks):
            block.append_to(target)

    def convert_type(self, type_: ir.Type) -> ir.Type:
        """What the conversion makes of it. Outside one, it stays as it is."""
        return self._types.convert(type_) if self._types else type_

    def _standing_for(self, old: ir.Value, new: ir.Value) -> ir.Value:
        return self._types.standing_for(old, new) if self._types else new

    def _remove(self, op: AnyOp, values: list[ir.Value] | None) -> None:
        if any(op.operation == earlier for earlier, _ in self._removals):
            raise ValueError(f"this '{op.operation.name}' has been replaced or erased already")
        self._is_used = True
        self._removals.append((op.operation, values))


class Adaptor:
    """An op's operands in their converted types: as `operands`, and by the names that the op's class has for them."""

    def __init__(self, op: AnyOp, types: TypeConverter) -> None:
        """Internal: a pattern of a conversion is given one."""
        self._op, self._types = op, types

    @property
    def operands(self) -> list[ir.Value]:
        return list(map(self._types.converted, listed(self._op.operands)))

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._op, name)
        if isinstance(member, ir.OpOperandList):
            return list(map(self._types.converted, listed(member)))
        return self._types.converted(member) if isinstance(member, ir.Value) else member
