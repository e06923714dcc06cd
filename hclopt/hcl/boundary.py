"""Keeps stand-ins and other internal forms out of whatever the user sees."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace

from hclopt.diagnostics import Diagnostic, HcloptError
from hclopt.hcl import dialect, printer, signedness, streams, types
from hclopt.ir import ops, printing
from hclopt.ir.bindings import ir
from hclopt.ir.capture import native_stderr
from hclopt.ir.inventory import Inventory
from hclopt.ir.symbols import Symbols

_PRINTING_PASSES = {"print-ir", "print-op-stats", "view-op-graph"}


def restore_text(text: str) -> str:
    return (
        types.restore(text, within_strings=True).replace("fifo.affine.", "affine.").replace("fifo.memref.", "memref.")
    )


def restore_message(diagnostic: Diagnostic) -> Diagnostic:
    notes = tuple(map(restore_message, diagnostic.notes))
    return replace(
        diagnostic, message=restore_text(diagnostic.message), help=restore_text(diagnostic.help), notes=notes
    )


def guard(pass_names: Iterable[str]) -> contextlib.AbstractContextManager[None]:
    """Around upstream passes, some of which print IR themselves."""
    return _restored_stderr() if _PRINTING_PASSES.intersection(pass_names) else contextlib.nullcontext()


@contextlib.contextmanager
def _restored_stderr() -> Iterator[None]:
    try:
        with native_stderr() as captured:
            yield
    finally:
        sys.stderr.write(restore_text(captured.text))
        sys.stderr.flush()


def text(root: ir.Operation, generic: bool) -> bytes:
    """Changes `root`, which is then good for nothing but printing."""
    _drop_internal_forms(root)
    return printer.restore_syntax(printing.text(root, generic), generic)


def bytecode(root: ir.Operation) -> bytes:
    found = Inventory(root)
    if found.mentions(types.STAND_IN_PATTERN) or found.has(
        *(name for name, spec in dialect.OPS.items() if spec.regions)
    ):
        raise HcloptError(
            "bytecode cannot hold hcl types, or hcl ops with regions", help="emit text, or add --pipeline=lower-hcl"
        )
    _drop_internal_forms(root)
    return printing.bytecode(root)


def _drop_internal_forms(root: ir.Operation) -> None:
    found, symbols = Inventory(root), Symbols()
    if found.has(*streams.SHIELDED):
        streams.unshield(root)
    if found.has(*signedness.RECORDED_ON):
        for op in ops.walk(root, signedness.RECORDED_ON):
            signedness.drop_if_implied(op, symbols)
