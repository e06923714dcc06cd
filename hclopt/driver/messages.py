"""The way of a diagnostic from wherever it arose to the user."""

from hclopt.driver.task import MessageOptions
from hclopt.reader import Source, resources
from hclopt.support.diagnostics import Diagnostic, Position, Report

_SHOWN = {
    "errors": ("error",),
    "warnings": ("error", "warning", "note"),
    "remarks": ("error", "warning", "remark", "note"),
}


class Messages:
    """Puts each diagnostic about one source into the user's terms, and gives `sink` those that are to be shown."""

    def __init__(self, source: Source, options: MessageOptions, sink: Report) -> None:
        self._source, self._options, self._sink = source, options, sink
        self.has_fatal_warnings = False
        self.remarks: list[Diagnostic] = []
        """All of hclopt's own so far."""
        self.holds_remarks = False
        self.expectations = None
        if options.verify_diagnostics:
            from hclopt.driver.expectations import Expectations

            only_expected = options.verify_diagnostics == "only-expected"
            self.expectations = Expectations(source.name, source.data, only_expected, self._show)

    def report(self, diagnostic: Diagnostic) -> None:
        if diagnostic.origin == "mlir" and diagnostic.message.startswith(resources.DROPPED_WARNING):
            return
        diagnostic = self._source.locate(diagnostic)
        if diagnostic.severity == "remark" and diagnostic.origin == "hclopt":
            self.remarks.append(diagnostic)
            if self.holds_remarks:
                return
        if self.expectations and self.expectations.check(diagnostic):
            return
        if self._options.werror and diagnostic.severity == "warning":
            self.has_fatal_warnings = True
            diagnostic = diagnostic._replace(severity="error", message=f"{diagnostic.message} [--werror]")
        self._show(diagnostic)

    def _show(self, diagnostic: Diagnostic) -> None:
        options = self._options
        if diagnostic.severity in _SHOWN["errors" if options.quiet else options.verbosity]:
            notes = () if options.without_notes else tuple(map(self._with_file, diagnostic.notes))
            self._sink(self._with_file(diagnostic)._replace(notes=notes))

    def _with_file(self, diagnostic: Diagnostic) -> Diagnostic:
        return diagnostic._replace(position=diagnostic.position or Position(self._source.name))
