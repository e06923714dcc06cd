"""What the translation rules know about the text around them."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import Rewriter

_ALIAS_USE = re.compile(rf"{syntax.STRING}|[#!][\w$]+(?![\w.$<])")

Rule = Callable[["Scanner", int], None]
"""Called with the cursor just after the word that it is listed under, and with that word's offset."""


class Scanner(Rewriter):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.aliases: dict[str, str] = {}
        """Each alias's definition, already translated."""
        self.raw_aliases: dict[str, str] = {}
        self.upgrades: dict[str, int] = {}
        """What was upgraded, and where first."""
        self.has_hcl = False
        self.stage_handles: set[str] = set()
        self.constants: dict[str, str] = {}
        self.variadic_functions: dict[str, str] | None = None
        self.known_lines: dict[tuple[str, ...], str] = {}
        self.known_types: dict[str, str] = {}
        self.canonical_types: dict[str, str] = {}
        self.function_depth: int | None = None
        self.local_rules: Mapping[str, Rule] = {}
        self._temporaries = 0

    def upgraded(self, what: str, offset: int) -> None:
        self.upgrades.setdefault(what, offset)

    def resolved(self, text: str) -> str:
        """With its aliases spelt out."""
        return _ALIAS_USE.sub(lambda found: self.aliases.get(found[0], found[0]), text)

    def result_start(self, op_start: int) -> int | None:
        """Where the `%result =` before an op starts. For several results, where the last does."""
        at = op_start - 1
        while at > 0 and self.text[at].isspace():
            at -= 1
        if at < 0 or self.text[at] != "=":
            return None
        start = self.text.rfind("%", max(at - 400, 0), at)
        return start if start >= 0 and re.fullmatch(r"%[\w$.\-]+(:\d+)?\s*", self.text[start:at]) else None

    def result_name(self, op_start: int) -> str:
        start = self.result_start(op_start)
        return "" if start is None else syntax.Cursor(self.text, start).value()

    def define_before(self, op_start: int, op_text: str) -> str:
        """Puts another op, on the same line, before the one at `op_start`. Returns its result."""
        self._temporaries += 1
        name, start = f"%upgraded.{self._temporaries}", self.result_start(op_start)
        self.insert(f"{name} = {op_text} ", op_start if start is None else start)
        return name

    @contextmanager
    def rules(self, local: Mapping[str, Rule]) -> Iterator[None]:
        """Rules that hold only inside some region."""
        outer, self.local_rules = self.local_rules, {**self.local_rules, **local}
        try:
            yield
        finally:
            self.local_rules = outer
