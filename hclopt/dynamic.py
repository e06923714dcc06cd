"""The dynamic pipeline: finds ops at any depth and runs a pipeline on each of them once."""

from collections.abc import Callable, Collection

from hclopt.ir import ops
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.native.bindings import ir


def run_on_all(
    root: ir.Operation,
    names: Collection[str],
    run_on_op: Callable[[ir.Operation], None],
    run_on_children: Callable[[ir.Operation, str], None] | None = None,
    with_declarations: bool = False,
) -> None:
    """Where it is given, `run_on_children(container, name)` serves all of a container's targets in one native nest."""
    groups: dict[tuple[ir.Operation | None, str], list[ir.Operation]] = {}
    for op in find(root, names):
        groups.setdefault((None if op == root else op.parent.operation, op.name), []).append(op)
    # Innermost first, because a pass may erase what is inside its op.
    for (container, name), group in sorted(groups.items(), key=lambda item: -len(list(ops.ancestors(item[1][0])))):
        targets = [op for op in group if with_declarations or not ops.is_declaration(op)]
        # A native nest cannot leave out declarations, nor start from an unregistered op.
        if run_on_children and len(targets) == len(group) and container is not None and container.name in CONTAINERS:
            run_on_children(container, name)
        else:
            for op in targets:
                run_on_op(op)
