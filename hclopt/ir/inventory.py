"""What is in the IR, found without visiting its ops from Python."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator

from hclopt.ir import ops, printing
from hclopt.ir.retype import async_payload
from hclopt.native.bindings import ir
from hclopt.native.op_counts import count_ops as count_ops
from hclopt.native.print_flags import PrintFlags

CONTAINERS = ("builtin.module", "gpu.module")


def find(root: ir.Operation, names: Collection[str]) -> list[ir.Operation]:
    """The ops with these names, `root` included, in source order. Quick for functions and modules."""
    counts = count_ops(root)
    expected = sum(counts[name] for name in names)
    named: list[ir.Operation] = []

    def visit(op: ir.Operation) -> ir.WalkResult:
        if op.name in names:
            named.append(op)
        return ir.WalkResult.SKIP if op.name in ops.FUNCTIONS else ir.WalkResult.ADVANCE

    # Function bodies are nearly all of the IR and hardly ever hold a target; the count tells when one does.
    if expected:
        root.walk(visit, ir.WalkOrder.PRE_ORDER)
    return named if len(named) == expected else ops.walk(root, names)


def is_lowered_op(name: str) -> bool:
    return name.startswith(("llvm.", "omp.")) or name in CONTAINERS


def types_of(op: ir.Operation) -> Iterator[ir.Type]:
    """The types that an op brings in: those of its results, its blocks' arguments and its attributes."""
    yield from op.results.types
    for block in ops.blocks(op):
        yield from block.arguments.types
    for name in op.attributes:
        attribute = ops.attribute(op, name)
        if isinstance(attribute, ir.TypeAttr):
            yield attribute.value
        elif isinstance(attribute, ir.DenseElementsAttr | ir.FloatAttr | ir.DenseResourceElementsAttr):
            yield attribute.type


def nested_types(type_: ir.Type) -> Iterator[ir.Type]:
    """A type and all that it is made of."""
    yield type_
    parts = []
    if isinstance(type_, ir.ShapedType | ir.ComplexType):
        parts = [type_.element_type]
    elif isinstance(type_, ir.FunctionType):
        parts = [*type_.inputs, *type_.results]
    elif isinstance(type_, ir.TupleType):
        parts = [type_.get_type(number) for number in range(type_.num_types)]
    elif (payload := async_payload(type_)) is not None:
        parts = [payload]
    for part in parts:
        yield from nested_types(part)


class Inventory:
    """Answers questions about `root`, and remembers the answers until told that it has changed."""

    def __init__(self, root: ir.Operation) -> None:
        self.root = root
        self._counts: Counter[str] | None = None
        self._text: bytes | None = None

    def forget(self) -> None:
        self._counts = self._text = None

    @property
    def counts(self) -> Counter[str]:
        if self._counts is None:
            self._counts = count_ops(self.root)
        return self._counts

    def has(self, *names: str) -> bool:
        """Whether any of these ops is present. A name without a dot stands for a whole dialect."""
        return any(op in names or op.partition(".")[0] in names for op in self.counts)

    def all(self, *names: str) -> list[ir.Operation]:
        """The ops with these names. It walks the IR only if there are any."""
        return ops.walk(self.root, names) if self.has(*names) else []

    def has_op(self, test: Callable[[ir.Operation], bool], hint: bytes) -> bool:
        """Whether some op passes the test.

        Walking from Python is slow, so `hint` is a regular expression that the printed IR matches whenever the answer
        is yes. It can only rule out: a name or a string that happens to match costs a walk, and changes nothing.
        """
        passed = False

        def visit(op: ir.Operation) -> ir.WalkResult:
            nonlocal passed
            passed = test(op)
            return ir.WalkResult.INTERRUPT if passed else ir.WalkResult.ADVANCE

        if self.mentions(hint):
            self.root.walk(visit, ir.WalkOrder.PRE_ORDER)
        return passed

    def has_type(self, test: Callable[[ir.Type], bool], hint: bytes) -> bool:
        """Whether some type, or a part of one, passes the test. `hint` is as for `has_op`."""
        seen: set[ir.Type] = set()

        def brings_one_in(op: ir.Operation) -> bool:
            new = set(types_of(op)) - seen
            seen.update(new)
            return any(test(part) for type_ in new for part in nested_types(type_))

        return self.has_op(brings_one_in, hint)

    def mentions(self, pattern: bytes) -> bool:
        if self._text is None:
            # Even to elide a resource, the printer spells it out. A local scope has none, but it has no aliases either,
            # without which debug information can grow exponentially.
            has_debug_information = any(name.startswith("llvm.intr.dbg") for name in self.counts)
            self._text = printing.text(self.root, PrintFlags(elide_elements=16, local_scope=not has_debug_information))
        return re.search(pattern, self._text) is not None

    def is_lowered(self) -> bool:
        return all(map(is_lowered_op, self.counts))
