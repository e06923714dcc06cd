"""The way of a diagnostic from wherever it arose to the user."""

from hclopt.options import Options
from hclopt.reader import Source, resources
from hclopt.support.diagnostics import Diagnostic, Position, Report, show

_SHOWN = {
    "errors": ("error",),
    "warnings": ("error", "warning", "note"),
    "remarks": ("error", "warning", "remark", "note"),
}


class Messages:
    """For one part of one input."""

    def __init__(self, source: Source, options: Options) -> None:
        self._source, self._options = source, options
        self.listen: Report = lambda _: None
        """Is told of each error."""
        self.sink: Report = lambda diagnostic: show(diagnostic, source.line_at)
        self.has_fatal_warnings = False
        self.expectations = None
        self.shown: set[Diagnostic] = set()
        self.already_shown: set[Diagnostic] = set()
        """By an earlier try at the same job."""
        if options.verify_diagnostics:
            from hclopt.expectations import Expectations

            only_expected = options.verify_diagnostics == "only-expected"
            self.expectations = Expectations(source.name, source.data, only_expected, self._show)

    def report(self, diagnostic: Diagnostic) -> None:
        if diagnostic.message.startswith(resources.DROPPED_WARNING):
            return
        diagnostic = self._source.locate(diagnostic)
        if self.expectations and self.expectations.check(diagnostic):
            return
        if self._options.werror and diagnostic.severity == "warning":
            self.has_fatal_warnings = True
            diagnostic = diagnostic._replace(severity="error", message=f"{diagnostic.message} [--werror]")
        self._show(diagnostic)

    def _show(self, diagnostic: Diagnostic) -> None:
        options = self._options
        if diagnostic.severity == "error":
            self.listen(diagnostic)
        if diagnostic in self.already_shown:
            return
        self.shown.add(diagnostic)
        if diagnostic.severity in _SHOWN["errors" if options.quiet else options.verbosity]:
            notes = () if options.without_notes else tuple(map(self._with_file, diagnostic.notes))
            self.sink(self._with_file(diagnostic)._replace(notes=notes))

    def _with_file(self, diagnostic: Diagnostic) -> Diagnostic:
        return diagnostic._replace(position=diagnostic.position or Position(self._source.name))
