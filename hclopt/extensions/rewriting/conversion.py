"""Converts ops by the user's patterns, and the types of the ops that only pass values on. MLIR's C API cannot.

Each op is converted on its own, in source order. Casts keep the types around it as they were, and cancel at the end.
"""

import functools
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence

from hclopt.engine.users_code import Explained
from hclopt.extensions.rewriting.matching import MOST_IN_A_ROW, Matcher, Pattern
from hclopt.extensions.rewriting.rewriter import listed
from hclopt.extensions.rewriting.types import MARK, TypeConverter
from hclopt.ir import ops
from hclopt.ir.builder import CAST
from hclopt.ir.context import position
from hclopt.ir.inventory import Inventory, types_of
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic

# These mean the same whatever the values are that they store, choose or pass on.
_CARRYING_DIALECTS = {"affine", "async", "bufferization", "cf", "func", "memref", "scf", "tensor"}
_CARRYING_OPS = {
    *(f"linalg.{name}" for name in ("broadcast", "copy", "fill", "generic", "map", "reduce", "transpose", "yield")),
    *(f"gpu.{name}" for name in ("alloc", "dealloc", "func", "launch", "launch_func", "memcpy", "return")),
    *(f"vector.{name}" for name in ("broadcast", "extract", "from_elements", "insert", "load", "shuffle", "store")),
    *("arith.select", "ub.poison", CAST),
}
_LOOKING_AT_BITS = {
    *("affine.parallel", "memref.atomic_rmw", "memref.view", "tensor.bitcast"),
    "memref.extract_aligned_pointer_as_index",
}
_TYPE_ATTRIBUTES = ("function_type", "type")
_MOST_ROUNDS = 10
_MOST_NAMED = 10


@functools.cache
def _may_only_carry(name: str) -> bool:
    return name in _CARRYING_OPS or (name.partition(".")[0] in _CARRYING_DIALECTS and name not in _LOOKING_AT_BITS)


class _Editor:
    def replace_op(self, op: ir.Operation, values: Sequence[ir.Value]) -> None:
        for result, value in zip(listed(op.results), values, strict=True):
            result.replace_all_uses_with(value)
        op.erase()

    def erase_op(self, op: ir.Operation) -> None:
        op.erase()


def apply(root: ir.Operation, patterns: Sequence[Pattern], types: TypeConverter, illegal: Collection[str]) -> None:
    converter = _Converter(Matcher(patterns, types), types, illegal)
    for _ in range(_MOST_ROUNDS):
        # A pattern may build ops elsewhere, such as a declaration, or may match only once another has.
        has_matched = converter.convert_inside(root)
        run_passes(root, "reconcile-unrealized-casts", verify=False)
        if not (left := list(converter.leftovers(root))):
            return
        if not has_matched:
            break
    raise Explained(left[:_MOST_NAMED])


class _Converter:
    def __init__(self, matcher: Matcher, types: TypeConverter, illegal: Collection[str]) -> None:
        self._matcher, self._types, self._illegal = matcher, types, illegal
        names = "|".join(re.escape(name) for name in illegal if "." not in name) or r"\0"
        self._illegal_type = re.compile(rf"!(?:{names})[.<]")

    def convert_inside(self, root: ir.Operation) -> bool:
        """Returns whether a pattern has matched."""
        matcher, editor, before = self._matcher, _Editor(), self._matcher.matches.total()
        matcher.forget_erased()
        # Each with the count of the rewrites that have followed from one op of the input.
        waiting = [(op, [0]) for op in reversed(ops.children(root))]
        while waiting:
            op, lineage = waiting.pop()
            if matcher.is_erased(op):
                continue
            if (name := op.name) in matcher.by_root and (built := matcher.rewrite(op, editor)) is not None:
                lineage[0] += 1
                if lineage[0] > MOST_IN_A_ROW:
                    raise matcher.endless()
                waiting += [(each, lineage) for each in reversed(built)]
                continue
            if len(op.regions):
                waiting += [(each, [lineage[0]]) for each in reversed(ops.children(op))]
            if _may_only_carry(name) and self._only_carries(op):
                self._retype(op)
        return matcher.matches.total() > before

    def _is_illegal(self, name: str) -> bool:
        return name in self._illegal or name.partition(".")[0] in self._illegal

    def _only_carries(self, op: ir.Operation) -> bool:
        if op.name == CAST:
            return MARK not in op.attributes
        if op.name == "cf.switch" and self._types.convert(op.operands[0].type) != op.operands[0].type:
            return False
        return not self._is_illegal(op.name)

    def _retype(self, op: ir.Operation) -> None:
        types, operands = self._types, op.operands
        for number in range(len(operands)):
            if types.convert((operand := operands[number]).type) != operand.type:
                operands[number] = types.converted(operand, ir.InsertionPoint(op))
        for value in (*listed(op.results), *(each for block in ops.blocks(op) for each in listed(block.arguments))):
            if (new := types.convert(old := value.type)) != old:
                users, owner = ops.uses(value), value.owner
                value.set_type(new)
                is_argument = isinstance(owner, ir.Block)
                point = ir.InsertionPoint.at_block_begin(owner) if is_argument else ir.InsertionPoint.after(op)
                as_before = types.cast(value, old, point)
                for user, number in users:
                    user.operands[number] = as_before
        for name in _TYPE_ATTRIBUTES:
            if name in op.attributes and isinstance(held := op.attributes[name], ir.TypeAttr):
                op.attributes[name] = ir.TypeAttr.get(types.convert(held.value))

    def leftovers(self, root: ir.Operation) -> Iterator[Diagnostic]:
        """The first of each kind. Casts and types are named only once no op is, since they follow from those."""
        inventory = Inventory(root)
        if names := [name for name in inventory.counts if self._is_illegal(name)]:
            yield from self._illegal_ops(ops.walk(root, names))
        elif casts := [op for op in inventory.all(CAST) if MARK in op.attributes]:
            yield from {each.message: each for each in map(_unconverted, reversed(casts))}.values()
        elif inventory.mentions(self._illegal_type.pattern.encode()):
            yield from self._illegal_types(root)

    def _illegal_ops(self, left: Sequence[ir.Operation]) -> Iterator[Diagnostic]:
        counts = Counter(op.name for op in left)
        for op in left:
            if times := counts.pop(op.name, 0):
                cause = "none of its patterns has matched" if op.name in self._matcher.by_root else "it has no pattern"
                more = f", with {times - 1} more like it" if times > 1 else ""
                yield Diagnostic(f"'{op.name}' is left after the conversion{more}: {cause}", position(op.location))

    def _illegal_types(self, root: ir.Operation) -> Iterator[Diagnostic]:
        seen: set[ir.Type] = set()
        for op in ops.walk(root):
            for type_ in types_of(op):
                if type_ not in seen and self._illegal_type.search(str(type_)):
                    has_rule = self._types.convert(type_) != type_
                    cause = f"'{op.name}' has no pattern" if has_rule else "no rule of add_type converts it"
                    yield Diagnostic(f"{type_} is left after the conversion: {cause}", position(op.location))
                    return
                seen.add(type_)


def _unconverted(cast: ir.Operation) -> Diagnostic:
    """A cast that has not cancelled leads from an op that was left as it was, or to one."""
    source, result = cast.operands[0], cast.result
    user, maker = next((user for user, _ in ops.uses(result)), cast), ops.defining_op(source)
    if _may_only_carry(user.name) and user.name != "cf.switch":
        op = source.owner.owner.operation if maker is None else maker
        message = f"'{op.name}' still gives {source.type} after the conversion, where {result.type} is needed"
    else:
        op, message = user, f"'{user.name}' still needs {result.type} after the conversion, and gets {source.type}"
    return Diagnostic(message, position(op.location), help=f"add a pattern for '{op.name}'")
