"""Whether anything between two ops may change what a load reads."""

import itertools
from collections.abc import Iterator

from hclopt.hcl import dialect, streams
from hclopt.hcl.effects import is_pure
from hclopt.ir import dominance, effects, ops
from hclopt.native.bindings import ir

CONDITIONALS = ("scf.if", "affine.if", "scf.index_switch")
_READ_ONLY = {*effects.LOADS, *dialect.named("print", "print_memref"), "vector.print", "vector.transfer_read"}


def meeting_point(first: ir.Operation, second: ir.Operation) -> tuple[list[ir.Operation], list[ir.Operation]] | None:
    """The path from each op up to the innermost block that holds both."""
    paths = dominance.path_in_function(first), dominance.path_in_function(second)
    for depth, op in enumerate(paths[0]):
        for other_depth, other in enumerate(paths[1]):
            if op.block == other.block:
                return paths[0][: depth + 1], paths[1][: other_depth + 1]
    return None


def between(first: ir.Operation, second: ir.Operation) -> list[ir.Operation] | None:
    """Every op that may run between the starts of these two, in whichever order they come. None across branches."""
    paths = meeting_point(first, second)
    if paths is None:
        return None
    early, late = (
        paths if paths[0][-1] == paths[1][-1] or paths[0][-1].is_before_in_block(paths[1][-1]) else paths[::-1]
    )
    if early[-1] == late[-1]:
        # Two branches of one conditional both follow on from its start.
        found = [*_leading_to(early), *_leading_to(late)] if early[-1].name in CONDITIONALS else [early[-1]]
    else:
        siblings = ops.ops_in(early[-1].block)
        found = [*_following(early), *siblings[siblings.index(early[-1]) + 1 : siblings.index(late[-1])]]
        found += _leading_to(late)
    return [inner for op in found for inner in ops.walk(op)]


def _leading_to(path: list[ir.Operation]) -> Iterator[ir.Operation]:
    for op, parent in itertools.pairwise(path):
        siblings = ops.ops_in(op.block)
        yield from siblings[: siblings.index(op)] if parent.name in CONDITIONALS else [parent]


def _following(path: list[ir.Operation]) -> Iterator[ir.Operation]:
    yield path[0]
    for op, parent in itertools.pairwise(path):
        siblings = ops.ops_in(op.block)
        if parent.name in CONDITIONALS:
            yield from siblings[siblings.index(op) + 1 :]
            yield from (other for other in ops.children(parent) if other.block != op.block)
        else:
            yield parent


def may_write(op: ir.Operation, buffer: ir.Value) -> bool:
    """Leaves the op's regions to the caller."""
    if op.name in _READ_ONLY or op.name in effects.STRUCTURED or op.name in effects.TERMINATORS:
        return False
    if op.name in effects.ALLOCATIONS or op.name == "cf.assert" or (not len(op.regions) and is_pure(op)):
        return False
    if op.name in (*effects.STORES, "memref.copy"):
        return _may_alias(op.operands[1], buffer)
    if op.name.startswith("linalg."):
        return any(_may_alias(op.operands[number], buffer) for number in effects.outputs(op))
    touches = any(_may_alias(value, buffer) for value in op.operands)
    is_opaque = op.name != "memref.dealloc" and op.name not in dialect.OPS and not op.name.startswith("tensor.")
    return touches or (is_opaque and not _is_private(_origin(buffer)))


def is_fifo(buffer: ir.Value) -> bool:
    return streams.axes(buffer.type) is not None


def _origin(buffer: ir.Value) -> ir.Value:
    while (op := ops.defining_op(buffer)) is not None and op.name in effects.VIEWS:
        buffer = op.operands[0]
    return buffer


def _kind(origin: ir.Value) -> str:
    op = ops.defining_op(origin)
    if op is None:
        return "argument" if origin.owner.owner.operation.name == "func.func" else "unknown"
    return "local" if op.name in effects.ALLOCATIONS else "global" if op.name == "memref.get_global" else "unknown"


def _may_alias(a: ir.Value, b: ir.Value) -> bool:
    if not ops.is_buffer(a.type):
        return False
    a, b = _origin(a), _origin(b)
    kinds = {_kind(a), _kind(b)}
    if kinds == {"global"}:
        return bool(a.owner.attributes["name"] == b.owner.attributes["name"])
    return a == b or "unknown" in kinds or "local" not in kinds


def _is_private(buffer: ir.Value) -> bool:
    """Whether it is a local buffer whose address nothing can have kept."""

    def stays_here(value: ir.Value) -> bool:
        return all(
            stays_here(user.result)
            if user.name in effects.VIEWS
            else user.name in (*_READ_ONLY, "func.return", "memref.copy", "memref.dealloc", "memref.dim")
            or user.name.startswith("linalg.")
            or (user.name in effects.STORES and number == 1)
            for user, number in ops.uses(value)
        )

    return _kind(buffer) == "local" and stays_here(buffer)
