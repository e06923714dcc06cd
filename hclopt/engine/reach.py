"""Warns when explicit nests leave out functions that lie deeper."""

from collections.abc import Iterable, Iterator, Sequence

from hclopt.engine import syntax, upstream
from hclopt.engine.tree import Call, Dynamic, Native, Nest, Step, calls
from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, count, note

Path = tuple[str, ...]

_MOST_NAMED = 10


def missed_function_warnings(steps: Sequence[Step], root: ir.Operation) -> Iterator[Diagnostic]:
    paths: dict[str, list[Path]] = {}
    for name, path in _function_nests(steps, ()):
        paths.setdefault(name, []).append(path)
    for covered in calls(step for step in steps if isinstance(step, Dynamic) and "func.func" in step.anchors):
        paths.pop(covered.name, None)
    if not paths:
        return
    functions = {op: _path(op) for op in find(root, ("func.func",)) if not ops.is_declaration(op)}
    passes_by_missed: dict[tuple[ir.Operation, ...], list[str]] = {}
    for name, nests in paths.items():
        shallowest = min(map(len, nests))
        beyond = {
            path
            for path in set(functions.values())
            if len(path) > shallowest and not any(_reaches(nest, path) for nest in nests)
        }
        if beyond:
            passes_by_missed.setdefault(tuple(op for op, path in functions.items() if path in beyond), []).append(name)
    for missed, names in passes_by_missed.items():
        yield _warning(missed, names)


def _warning(missed: Sequence[ir.Operation], names: Sequence[str]) -> Diagnostic:
    listed = ", ".join(map(ops.symbol_path, missed[:_MOST_NAMED])) + (", ..." if len(missed) > _MOST_NAMED else "")
    remedies = [f"dynamic{{op=builtin.module}}({name})" for name in names if upstream.is_pipeline(name)]
    if passes := [name for name in names if not upstream.is_pipeline(name)]:
        remedies.insert(0, f"dynamic({','.join(passes)})")
    return Diagnostic(
        f"the nesting of {', '.join(names)} misses {count(len(missed), 'deeper function')}: {listed}",
        position(missed[0].location),
        "warning",
        tuple(note(f"{ops.symbol_path(op)} is missed too", position(op.location)) for op in missed[1:3]),
        help=f"{' and '.join(remedies)} reaches every depth",
    )


def _function_nests(steps: Iterable[Step], path: Path) -> Iterator[tuple[str, Path]]:
    """Each pass that is nested on functions, with the anchors that lead to it."""
    for step in steps:
        if isinstance(step, Nest):
            yield from _function_nests(step.steps, (*path, step.anchor))
        elif isinstance(step, Call) and path[-1:] == ("func.func",):
            yield step.name, path
        elif isinstance(step, Native):
            if path[-1:] == ("any",) and "func.func" in upstream.anchors(step.name):
                yield step.name, path
            elif any(map(_is_function_nest, upstream.expansion(step.name))):
                yield step.name, (*path, "func.func")


def _is_function_nest(element: syntax.Element) -> bool:
    return element.name == "func.func"


def _path(function: ir.Operation) -> Path:
    return (*reversed([op.name for op in ops.ancestors(function)][:-1]), function.name)


def _reaches(nest: Path, path: Path) -> bool:
    def matches(anchor: str, name: str) -> bool:
        # No nest, not even `any`, enters an unregistered op.
        return anchor == name or (anchor == "any" and ir.Context.current.is_registered_operation(name))

    return len(nest) == len(path) and all(map(matches, nest, path))
