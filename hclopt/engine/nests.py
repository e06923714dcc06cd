"""Reads off a pipeline tree how its passes are nested on functions, for the warning about those that they miss."""

from collections.abc import Iterable, Iterator, Sequence

from hclopt import dynamic
from hclopt.engine import upstream
from hclopt.engine.tree import Call, DynamicNest, NativePass, Nest, Step, calls
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic


def missed_function_warnings(steps: Sequence[Step], root: ir.Operation) -> Iterator[Diagnostic]:
    everywhere = [step for step in steps if isinstance(step, DynamicNest) and "func.func" in step.dynamic.op]
    covered = {call.name for call in calls(everywhere)}
    nests = [(name, path) for name, path in _function_nests(steps, ()) if name not in covered]
    return dynamic.missed_function_warnings(nests, {name for name, _ in nests if upstream.is_pipeline(name)}, root)


def _function_nests(steps: Iterable[Step], path: dynamic.Path) -> Iterator[tuple[str, dynamic.Path]]:
    """Each pass that is nested on functions, with the anchors that lead to it."""
    for step in steps:
        if isinstance(step, Nest):
            yield from _function_nests(step.steps, (*path, step.anchor))
        elif isinstance(step, Call) and path[-1:] == ("func.func",):
            yield step.name, path
        elif isinstance(step, NativePass):
            if path[-1:] == ("any",) and "func.func" in upstream.anchors(step.name):
                yield step.name, path
            elif any(element.name == "func.func" for element in upstream.expansion(step.name)):
                yield step.name, (*path, "func.func")
