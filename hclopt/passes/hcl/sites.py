"""Finds in one walk all that a lowering changes: a walk from Python takes as long as a native pass."""

from collections.abc import Collection, Iterator

from hclopt.hcl import types
from hclopt.ir import ops
from hclopt.ir.inventory import count_ops
from hclopt.ir.retype import TypeRule, retype_ops
from hclopt.native.bindings import ir
from hclopt.passes.hcl.integers import ConstantPool, Integers


class Sites:
    def __init__(self, root: ir.Operation, names: Collection[str]) -> None:
        self.named: list[ir.Operation] = []
        """The ops with these names, in source order."""
        self._names, self._carriers = names, list[ir.Operation]()
        self._scopes: list[tuple[ir.Operation, list[ir.Operation]]] = []
        # Most of what the lowerings leave is arithmetic, which no stand-in can come out of.
        self._plain = {name for name in count_ops(root) if name.startswith("arith.")} - {"arith.select", *names}
        self._search(root)

    def _search(self, scope: ir.Operation) -> None:
        names, plain, named, carriers = self._names, self._plain, self.named, self._carriers
        own, advance = list[ir.Operation](), ir.WalkResult.ADVANCE
        self._scopes.append((scope, own))

        def visit(op: ir.Operation) -> ir.WalkResult:
            if (name := op.name) in plain:
                return advance
            if name in names:
                own.append(op)
                named.append(op)
            elif name in ops.FUNCTIONS and op != scope:
                self._search(op)
                return ir.WalkResult.SKIP
            carriers.append(op)
            return advance

        scope.walk(visit, ir.WalkOrder.PRE_ORDER)

    def replace_stand_ins(self, rule: TypeRule) -> None:
        """Applies the rule to each of them, also as an element, a field or a payload."""
        retype_ops(self._carriers, types.everywhere(rule))

    def __iter__(self) -> Iterator[tuple[ir.Operation, Integers]]:
        """Each of the ops with a builder, which draws on the constants of the nearest function."""
        for scope, own in self._scopes:
            pool = ConstantPool(scope) if scope.name in ops.FUNCTIONS else None
            for op in own:
                yield op, Integers(op, pool)
