"""What the translation rules know about the text around them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Rewriter
from hclopt.syntax.text import TextError

_ALIAS_USE = re.compile(rf"{syntax.STRING}|{syntax.ALIAS}")
_RESULT = re.compile(r"%[\w$.\-]+(:\d+)?\s*")

Rule = Callable[["Scanner", int], None]
"""Is called with the cursor just after the word that it is listed under, and with that word's offset."""


class Refusal(TextError):
    """The text is in an older syntax, and has no exact counterpart in today's."""


class Scanner(Rewriter):
    def __init__(self, text: str, first_scan: Scanner | None = None) -> None:
        super().__init__(text)
        self.aliases: dict[str, str] = {}
        """Each alias's definition, already translated."""
        self.raw_aliases: dict[str, str] = {}
        self.upgrades: list[str] = []
        """What was upgraded, each kind once, in the words of the note to the user."""
        self.has_hcl = False
        self.would_be_misread = False
        """Whether MLIR might accept the text as it is, and take it to mean something else."""
        self.needs_second_scan = False
        self.stage_handles: set[str] = set()
        self.variadic_functions: dict[str, str] | None = None
        self.known_lines: dict[tuple[str, ...], str] = {}
        self.known_types: dict[str, str] = {}
        self.canonical_types: dict[str, str] = {}
        self.inherent_attributes: dict[tuple[str, str], bool] = {}
        self.local_rules: Mapping[str, Rule] = {}
        self._first_scan = first_scan
        self._constants: dict[str, tuple[str, list[int]]] = {}
        self._temporaries = 0

    def upgraded(self, what: str) -> None:
        if what not in self.upgrades:
            self.upgrades.append(what)

    def is_older_elsewhere(self, or_has_hcl: bool = False) -> bool:
        """Decides for a spelling that is still valid but meant something else. Only a second scan can say yes."""
        self.needs_second_scan = True
        first = self._first_scan
        return first is not None and (bool(first.upgrades) or (or_has_hcl and first.has_hcl))

    def resolved(self, text: str) -> str:
        """The text with its aliases spelt out."""
        return _ALIAS_USE.sub(lambda match: self.aliases.get(match[0], match[0]), text) if self.aliases else text

    def note_constant(self, op_start: int, value: str) -> None:
        self._constants[self.result_name(op_start)] = value, self.scopes[-1:]

    def constant(self, name: str) -> str | None:
        """The attribute that defines this value, if it is a constant. Other regions may have used the same name."""
        value, scope = self._constants.get(name, (None, []))
        return self.resolved(value) if value and set(scope) <= set(self.scopes) else None

    def result_start(self, op_start: int) -> int | None:
        """Where the `%result =` before an op starts. For several results, where the last does."""
        at = op_start - 1
        while at > 0 and self.text[at].isspace():
            at -= 1
        if at < 0 or self.text[at] != "=":
            return None
        start = self.text.rfind("%", max(at - 400, 0), at)
        return start if start >= 0 and _RESULT.fullmatch(self.text, start, at) else None

    def result_name(self, op_start: int) -> str:
        start = self.result_start(op_start)
        return "" if start is None else syntax.Cursor(self.text, start).value()

    def fresh_name(self) -> str:
        self._temporaries += 1
        return f"%upgraded.{self._temporaries}"

    def define_before(self, op_start: int, op_text: str) -> str:
        """Puts another op, on the same line, before the one at `op_start`. Returns its result."""
        name, start = self.fresh_name(), self.result_start(op_start)
        self.insert(f"{name} = {op_text} ", op_start if start is None else start)
        return name

    @contextmanager
    def rules(self, local: Mapping[str, Rule]) -> Iterator[None]:
        """Adds rules that hold only inside some region or type."""
        outer, self.local_rules = self.local_rules, {**self.local_rules, **local}
        try:
            yield
        finally:
            self.local_rules = outer
