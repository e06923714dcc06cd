"""Prints a module in pieces that add up to the text of the whole."""

from collections.abc import Iterable, Sequence

from hclopt.ir import ops, printing
from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.support import forks

_LEAST_OPS = 64
_OPENING, _CLOSING = b"module {\n", b"}\n"


class NotSeparable(Exception):
    """The parts would not add up to the whole."""


def separable_members(root: ir.Operation) -> list[ir.Operation]:
    members = ops.children(root) if root.name == "builtin.module" and capabilities.PRINTS_WITHOUT_REGIONS else []
    # Values at the top would be numbered across the parts.
    if forks.worth_starting() < 2 or len(members) < _LEAST_OPS or any(len(op.results) for op in members):
        raise NotSeparable
    if any(ops.attribute(root, name) is ops.UNREADABLE for name in root.attributes):
        raise NotSeparable
    if not ((header := _header(root)).startswith(b"module ") and header.endswith(b"{...}\n")) or b"distinct[" in header:
        raise NotSeparable
    return members


def text_of(members: Iterable[ir.Operation]) -> bytes:
    """Their lines in the text of a module. They are used up."""
    part = ir.Module.create()
    for op in members:
        part.body.append(op)
    printed = printing.text(part.operation)
    # Aliases, resources and distinct attributes are all numbered or listed across the file.
    if not (printed.startswith(_OPENING) and printed.endswith(b"\n" + _CLOSING)) or b"distinct[" in printed:
        raise NotSeparable
    return printed[len(_OPENING) : -len(_CLOSING)]


def enclosed(root: ir.Operation, parts: Sequence[bytes]) -> bytes:
    """The text of `root` with these lines in place of its members."""
    return b"".join([_header(root).removesuffix(b"...}\n"), b"\n", *parts, _CLOSING])


def _header(root: ir.Operation) -> bytes:
    """Prints an empty module, since the printer would go through all the ops that it skips."""
    return printing.text(ops.empty_like(root).operation, PrintFlags(skip_regions=True))
