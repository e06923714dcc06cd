"""An op in an older custom syntax, while a rule reads it and writes it anew."""

from hclopt.reader.older import today
from hclopt.reader.scanner import Scanner
from hclopt.syntax import text as syntax


class Statement:
    """Gathers the attributes that are read, and writes out all that the rule has not taken."""

    def __init__(self, scanner: Scanner, start: int) -> None:
        self.name = scanner.text[start : scanner.at]
        self.attributes: dict[str, str] = {}
        self._scanner, self._start = scanner, start

    def read_attributes(self) -> None:
        self.attributes |= self._scanner.attributes()

    def read_type(self) -> str:
        """Reads `{attributes} : type`."""
        self.read_attributes()
        self._scanner.expect(":")
        return self._scanner.type()

    def rewrite(self, name: str, before_attributes: str, after_attributes: str = "") -> None:
        """Replaces the op, from its name to the cursor."""
        scanner = self._scanner
        today.require_understood(scanner, self._start, self.name, name, self.attributes)
        scanner.upgraded(self.name)
        if scanner.edits and scanner.edits[-1].start == self._start < scanner.edits[-1].end:
            scanner.edits.pop()  # This was its renaming.
        attributes = syntax.dictionary_text(self.attributes)
        scanner.replace(self._start, f"{name} {before_attributes}{attributes} {after_attributes}".rstrip())
