"""Prints a large module on several cores. Printing is a quarter of a run, and MLIR does it on one thread."""

import contextlib
import os
from collections.abc import Sequence
from typing import BinaryIO

from hclopt.ir import ops, printing
from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.native.print_flags import PrintFlags
from hclopt.support import files

_MOST_PROCESSES = 4
_LEAST_OPS = 64
_SAMPLE = 8
_OPENING, _CLOSING = b"module {\n", b"}\n"


def text(root: ir.Operation) -> bytes | None:
    """The same bytes as `printing.text`. None where the parts would not add up to that, or nothing is gained."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    members = ops.children(root) if root.name == "builtin.module" and capabilities.PRINTS_WITHOUT_REGIONS else []
    # Values at the top would be numbered across the parts.
    if cores < 2 or len(members) < _LEAST_OPS or any(len(op.results) for op in members):
        return None
    header = printing.text(root, PrintFlags(skip_regions=True))
    sample = ir.Module.create()
    for op in members[:: len(members) // _SAMPLE]:
        op.clone(ir.InsertionPoint(sample.body))
    if (
        not (header.startswith(b"module ") and header.endswith(b"{...}\n"))
        or _inside(printing.text(sample.operation)) is None
    ):
        return None
    size = -(-len(members) // min(cores, _MOST_PROCESSES))
    with contextlib.ExitStack() as stack:
        outputs = [stack.enter_context(files.scratch_file()) for _ in range(0, len(members), size)]
        children = [_print_apart(members[n * size : (n + 1) * size], output) for n, output in enumerate(outputs)]
        statuses = [os.waitpid(child, 0)[1] if child else 1 for child in children]
        parts = [None if any(statuses) else _inside(files.contents(output)) for output in outputs]
    if None in parts:
        return None
    return b"".join([header.removesuffix(b"...}\n"), b"\n", *filter(None, parts), _CLOSING])


def _inside(module: bytes) -> memoryview | None:
    """None if it has aliases, resources or distinct attributes, which are all numbered or listed across the file."""
    is_alone = module.startswith(_OPENING) and module.endswith(b"\n" + _CLOSING) and b"distinct[" not in module
    return memoryview(module)[len(_OPENING) : -len(_CLOSING)] if is_alone else None


def _print_apart(members: Sequence[ir.Operation], output: BinaryIO) -> int | None:
    try:
        if child := os.fork():
            return child
    except OSError:
        return None
    status = 1
    try:
        part = ir.Module.create()
        for op in members:
            part.body.append(op)
        with open(output.fileno(), "wb", closefd=False) as stream:
            stream.write(printing.text(part.operation))
        status = 0
    finally:
        os._exit(status)
