"""The dynamic pipeline: a pass that finds ops at any depth, and runs a pipeline on each of them once.

Upstream's `func.func(cse)` enters only the functions directly below the module. `dynamic(cse)` enters them all.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Protocol

from hclopt.ir import ops
from hclopt.ir.context import position
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, UsageError, count, note

Path = tuple[str, ...]
"""The names of the ops that lead from the root down to an op, such as ("gpu.module", "func.func")."""

# These passes change how a function is called, so a declaration has to change along with its callers.
# Every other pass skips declarations, on which some of upstream's crash.
ON_DECLARATIONS_TOO = frozenset(
    {
        "enable-arm-streaming",
        "llvm-request-c-wrappers",
        "normalize-quant-types",
        "tosa-convert-integer-type-to-signless",
        "tosa-narrow-f64-to-f32",
        "tosa-narrow-i64-to-i32",
    }
)

_MOST_NAMED = 10


class Body(Protocol):
    """The passes between the parentheses, as the engine runs them."""

    @property
    def pass_names(self) -> Collection[str]: ...

    @property
    def is_native(self) -> bool:
        """Whether upstream's pass manager can run them unaided, so that `run_on_children` may be used."""

    def run_on(self, op: ir.Operation) -> None: ...

    def run_on_children(self, container: ir.Operation, name: str) -> None:
        """Runs them on the container's children of that name, in one native nest."""


@dataclass(frozen=True)
class Dynamic:
    """Run the passes in its parentheses on every function, or other op, at any depth: dynamic(cse,sccp)."""

    anchor: ClassVar[str] = "any"

    op: tuple[str, ...] = field(default=("func.func",), metadata={"help": "The ops to run on. Default: func.func"})

    def __post_init__(self) -> None:
        if not self.op or not all("." in name for name in self.op):
            raise UsageError(
                f"bad options for 'dynamic': op={','.join(self.op)}",
                help="its one option names ops: dynamic{op=gpu.module}",
            )

    def __str__(self) -> str:
        return "dynamic" if self == Dynamic() else f"dynamic{{op={','.join(self.op)}}}"

    def run(self, root: ir.Operation, body: Body) -> None:
        with_declarations = not ON_DECLARATIONS_TOO.isdisjoint(body.pass_names)
        for container, siblings in self._groups(root):
            targets = [op for op in siblings if with_declarations or not ops.is_declaration(op)]
            # A native nest is much quicker, but it cannot leave out declarations, nor start from an unregistered op.
            can_nest = container is not None and container.name in CONTAINERS and len(targets) == len(siblings)
            if can_nest and body.is_native:
                body.run_on_children(container, siblings[0].name)
            else:
                for op in targets:
                    body.run_on(op)

    def _groups(self, root: ir.Operation) -> list[tuple[ir.Operation | None, list[ir.Operation]]]:
        """The targets of one name in one container. The innermost come first, since a pass may erase what is inside."""
        groups: dict[tuple[ir.Operation | None, str], list[ir.Operation]] = {}
        for op in find(root, self.op):
            groups.setdefault((None if op == root else op.parent.operation, op.name), []).append(op)
        ordered = sorted(groups.items(), key=lambda item: -len(list(ops.ancestors(item[1][0]))))
        return [(container, siblings) for (container, _), siblings in ordered]


def needed_for(anchors: tuple[str, ...], root_name: str) -> Dynamic | None:
    """What carries a pass that was named without a nest to the ops that it runs on. None if the root will do."""
    return Dynamic(anchors) if anchors and root_name not in anchors else None


def missed_function_warnings(
    nests: Iterable[tuple[str, Path]], pipelines: Collection[str], root: ir.Operation
) -> Iterator[Diagnostic]:
    """Warns when a pass's explicit nests leave out functions that lie deeper.

    `pipelines` are those of the names that nest on functions by themselves, and so need another remedy.
    """
    nests_by_pass: dict[str, list[Path]] = {}
    for name, path in nests:
        nests_by_pass.setdefault(name, []).append(path)
    if not nests_by_pass:
        return
    functions = {op: _path(op) for op in find(root, ("func.func",)) if not ops.is_declaration(op)}
    passes_by_missed: dict[tuple[ir.Operation, ...], list[str]] = {}
    for name, paths in nests_by_pass.items():
        shallowest = min(map(len, paths))
        beyond = {
            path
            for path in set(functions.values())
            if len(path) > shallowest and not any(_reaches(nest, path) for nest in paths)
        }
        if beyond:
            passes_by_missed.setdefault(tuple(op for op, path in functions.items() if path in beyond), []).append(name)
    for missed, names in passes_by_missed.items():
        yield _warning(missed, names, pipelines)


def _path(function: ir.Operation) -> Path:
    return (*reversed([op.name for op in ops.ancestors(function)][:-1]), function.name)


def _reaches(nest: Path, path: Path) -> bool:
    def matches(anchor: str, name: str) -> bool:
        # No nest, not even `any`, enters an unregistered op.
        return anchor == name or (anchor == "any" and ir.Context.current.is_registered_operation(name))

    return len(nest) == len(path) and all(map(matches, nest, path))


def _warning(missed: Sequence[ir.Operation], names: Sequence[str], pipelines: Collection[str]) -> Diagnostic:
    listed = ", ".join(map(ops.symbol_path, missed[:_MOST_NAMED])) + (", ..." if len(missed) > _MOST_NAMED else "")
    remedies = [f"{Dynamic(('builtin.module',))}({name})" for name in names if name in pipelines]
    if passes := [name for name in names if name not in pipelines]:
        remedies.insert(0, f"dynamic({','.join(passes)})")
    return Diagnostic(
        f"the nesting of {', '.join(names)} misses {count(len(missed), 'deeper function')}: {listed}",
        position(missed[0].location),
        "warning",
        tuple(note(f"{ops.symbol_path(op)} is missed too", position(op.location)) for op in missed[1:3]),
        help=f"{' and '.join(remedies)} reaches every depth",
    )
