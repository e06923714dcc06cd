"""The MLIR context, and the passage of MLIR's diagnostics into ours."""

import contextlib
from collections.abc import Iterator
from contextvars import ContextVar

from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, Severity, note

_SEVERITIES: dict[str, Severity] = {"ERROR": "error", "WARNING": "warning", "NOTE": "note", "REMARK": "remark"}
_current_report: ContextVar[Report] = ContextVar("report")


def new_context(allow_unregistered: bool = False) -> ir.Context:
    context = ir.Context(load_on_create_dialects=[]) if capabilities.LOADS_DIALECTS_LAZILY else ir.Context()
    # See threads.py for why, and for the way round.
    context.enable_multithreading(False)
    context.allow_unregistered_dialects = allow_unregistered
    # Left to collect errors themselves, the bindings abort when a pass emits one and succeeds anyway.
    context.emit_error_diagnostics = True
    return context


def open_context(report: Report, allow_unregistered: bool = False) -> contextlib.AbstractContextManager[ir.Context]:
    return entered(new_context(allow_unregistered), report)


@contextlib.contextmanager
def entered(context: ir.Context, report: Report) -> Iterator[ir.Context]:
    """Makes a context current. Warnings and remarks go to `report`; errors come back in exceptions."""

    def handle(diagnostic: ir.Diagnostic) -> bool:
        report(_convert(diagnostic))
        return True

    previous = _current_report.set(report)
    try:
        with context, ir.Location.unknown(), context.attach_diagnostic_handler(handle):
            yield context
    except (RuntimeError, UnicodeDecodeError) as error:
        if isinstance(error, RuntimeError) and "conversion error" not in str(error):
            raise
        raise HcloptError("a name or a string in the IR is not UTF-8, which MLIR's Python bindings need here") from None
    finally:
        _current_report.reset(previous)


@contextlib.contextmanager
def native_errors(otherwise: str) -> Iterator[None]:
    """Raises MLIR's errors as ours. `otherwise` is the message for a failure that does not explain itself."""
    try:
        with collected_errors() as errors:
            yield
    except (ir.MLIRError, ValueError):
        raise HcloptError(errors or [Diagnostic(otherwise, origin="silent")]) from None
    for survived in errors:
        report_in_context(survived._replace(severity="warning", origin="survived"))


@contextlib.contextmanager
def collected_errors() -> Iterator[list[Diagnostic]]:
    """The errors that MLIR emits meanwhile, which then go nowhere else."""
    errors: list[Diagnostic] = []

    def handle(diagnostic: ir.Diagnostic) -> bool:
        if is_error := diagnostic.severity == ir.DiagnosticSeverity.ERROR:
            errors.append(_convert(diagnostic))
        return bool(is_error)

    with ir.Context.current.attach_diagnostic_handler(handle):
        yield errors


def report_in_context(diagnostic: Diagnostic) -> None:
    _current_report.get()(diagnostic)


def verify(op: ir.Operation) -> None:
    with native_errors("the IR is invalid"):
        op.verify()


def is_valid(op: ir.Operation) -> bool:
    try:
        verify(op)
    except HcloptError:
        return False
    return True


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


def warning_at(op: ir.Operation, message: str, help: str = "") -> Diagnostic:
    return Diagnostic(message, position(op.location), "warning", help=help)


def remark_at(op: ir.Operation, message: str) -> Diagnostic:
    return Diagnostic(message, position(op.location), "remark")


def _convert(diagnostic: ir.Diagnostic) -> Diagnostic:
    where = position(diagnostic.location)
    # The source line says the same as this dump of the op, in the user's own spelling.
    notes = [_convert(each) for each in diagnostic.notes if not _message(each).startswith("see current operation")]
    severity = _SEVERITIES[diagnostic.severity.name]
    return Diagnostic(_message(diagnostic), where, severity, (*_callers(diagnostic.location), *notes), origin="mlir")


def _callers(location: ir.Location) -> Iterator[Diagnostic]:
    if location.is_a_name():
        yield from _callers(location.child_loc)
    elif location.is_a_fused():
        yield from next(filter(None, (list(_callers(each)) for each in location.locations)), ())
    elif location.is_a_callsite():
        if caller := position(location.caller):
            yield note("called from", caller)
        yield from _callers(location.caller)


def _message(diagnostic: ir.Diagnostic) -> str:
    try:
        return str(diagnostic.message)
    except (RuntimeError, UnicodeError):
        return "(MLIR's message is not valid UTF-8)"
