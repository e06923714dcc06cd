"""The MLIR context, and the passage of MLIR's diagnostics into ours."""

import contextlib
from collections.abc import Iterator

from hclopt.diagnostics import Diagnostic, HcloptError, Position, Report, Severity
from hclopt.ir.bindings import ir

_SEVERITIES: dict[str, Severity] = {"ERROR": "error", "WARNING": "warning", "NOTE": "note", "REMARK": "remark"}


@contextlib.contextmanager
def open_context(report: Report, allow_unregistered: bool = False) -> Iterator[ir.Context]:
    """Makes a context current. Warnings and remarks go to `report`; errors come back in exceptions."""
    context = ir.Context(load_on_create_dialects=[])
    # The pass manager holds the GIL, so a diagnostic handler called from a worker thread would hang it.
    context.enable_multithreading(False)
    context.allow_unregistered_dialects = allow_unregistered

    def handle(diagnostic: ir.Diagnostic) -> bool:
        report(_convert(diagnostic))
        return True

    with context, ir.Location.unknown(), context.attach_diagnostic_handler(handle):
        yield context


@contextlib.contextmanager
def native_errors(otherwise: str) -> Iterator[None]:
    """Raises MLIR's errors as ours. `otherwise` is the message for a failure that does not explain itself."""
    try:
        yield
    except ir.MLIRError as error:
        raise HcloptError([_convert(each) for each in error.error_diagnostics] or [Diagnostic(otherwise)]) from None


@contextlib.contextmanager
def collected_errors() -> Iterator[list[Diagnostic]]:
    """For the calls that emit errors without putting them into an exception."""
    errors: list[Diagnostic] = []

    def handle(diagnostic: ir.Diagnostic) -> bool:
        if is_error := diagnostic.severity == ir.DiagnosticSeverity.ERROR:
            errors.append(_convert(diagnostic))
        return bool(is_error)

    with ir.Context.current.attach_diagnostic_handler(handle):
        yield errors


def verify(op: ir.Operation) -> None:
    with native_errors("the IR is invalid"):
        op.verify()


def position(location: ir.Location) -> Position | None:
    """The first file position in a location."""
    if location.is_a_file():
        return Position(location.filename, location.start_line, location.start_col)
    if location.is_a_name():
        return position(location.child_loc)
    if location.is_a_callsite():
        return position(location.callee) or position(location.caller)
    if location.is_a_fused():
        return next(filter(None, map(position, location.locations)), None)
    return None


def error_at(op: ir.Operation, message: str, help: str = "") -> HcloptError:
    return HcloptError(message, position(op.location), help)


def _convert(diagnostic: ir.Diagnostic) -> Diagnostic:
    where = position(diagnostic.location)
    notes = [_convert(each) for each in diagnostic.notes]
    if where and where.line:
        # The source line says the same as this dump of the op, in the user's own spelling.
        notes = [each for each in notes if not each.message.startswith("see current operation")]
    return Diagnostic(_message(diagnostic), where, _SEVERITIES[diagnostic.severity.name], tuple(notes))


def _message(diagnostic: ir.Diagnostic) -> str:
    try:
        return str(diagnostic.message)
    except (RuntimeError, UnicodeError):
        return "(MLIR's message is not valid UTF-8)"
