"""Keeps stand-ins and other internal forms out of whatever the user sees."""

import contextlib
import sys
from collections.abc import Iterable, Iterator

from hclopt.hcl import dialect, printer, signedness, streams, types
from hclopt.ir import ops, printing
from hclopt.ir.inventory import Inventory
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.native.capture import native_stderr
from hclopt.native.print_flags import PrintFlags
from hclopt.support.diagnostics import Diagnostic, HcloptError

_PRINTING_PASSES = {"print-ir", "print-op-stats", "view-op-graph"}


def _restore_text(text: str, stand_ins: types.StandIns) -> str:
    restored = stand_ins.restore(text, within_strings=True)
    return restored.replace("fifo.affine.", "affine.").replace("fifo.memref.", "memref.")


def restore_message(diagnostic: Diagnostic, stand_ins: types.StandIns) -> Diagnostic:
    """The table is passed in because an error is often shown after its context has been left."""
    return diagnostic._replace(
        message=_restore_text(diagnostic.message, stand_ins),
        help=_restore_text(diagnostic.help, stand_ins),
        notes=tuple(restore_message(note, stand_ins) for note in diagnostic.notes),
    )


def guard(pass_names: Iterable[str], prints_ir: bool) -> contextlib.AbstractContextManager[None]:
    """Around upstream passes, some of which print IR themselves."""
    return _restored_stderr() if prints_ir or _PRINTING_PASSES.intersection(pass_names) else contextlib.nullcontext()


@contextlib.contextmanager
def _restored_stderr() -> Iterator[None]:
    try:
        with native_stderr() as captured:
            yield
    finally:
        sys.stderr.write(_restore_text(captured.text, types.stand_ins()))
        sys.stderr.flush()


def text(root: ir.Operation, flags: PrintFlags) -> bytes:
    with _external_form(root) as copy:
        return printer.restore_syntax(printing.text(copy, flags), flags.op_generic or flags.skip_regions)


def bytecode(root: ir.Operation, version: int | None, elides_resources: bool) -> bytes:
    inventory = Inventory(root)
    if inventory.mentions(types.stand_ins().pattern()) or inventory.has(
        *(name for name, spec in dialect.OPS.items() if spec.regions)
    ):
        raise HcloptError(
            "bytecode cannot hold hcl types, or hcl ops with regions", help="emit text, or add --pipeline=lower-hcl"
        )
    with _external_form(root) as copy:
        return printing.bytecode(copy, version, elides_resources)


@contextlib.contextmanager
def _external_form(root: ir.Operation) -> Iterator[ir.Operation]:
    inventory, symbols = Inventory(root), Symbols()
    if not inventory.has(*streams.SHIELDED, *signedness.RECORDED_ON):
        yield root
        return
    copy = root.clone(False).operation
    streams.unshield(copy)
    for op in ops.walk(copy, signedness.RECORDED_ON):
        signedness.drop_if_implied(op, symbols)
    yield copy
