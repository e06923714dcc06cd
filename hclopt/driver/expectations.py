"""`-verify-diagnostics`: checks diagnostics against the `expected-*` comments of the input, as upstream does."""

import re
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.support.diagnostics import Diagnostic, Position, Report

_DESIGNATOR = re.compile(
    r"expected-(error|note|remark|warning)(-re)? *(?:@([+-]\d+|above|below|unknown))? *\{\{(.*)\}\}$"
)
_POSIX_CLASSES = {
    "alnum": "A-Za-z0-9",
    "alpha": "A-Za-z",
    "blank": r" \t",
    "cntrl": r"\x00-\x1f\x7f",
    "digit": "0-9",
    "graph": "!-~",
    "lower": "a-z",
    "print": " -~",
    "punct": r"!-/:-@\[-`{-~",
    "space": r" \t-\r",
    "upper": "A-Z",
    "xdigit": "0-9A-Fa-f",
}


@dataclass
class _Expected:
    severity: str
    text: str
    written_at: Position
    line: int | None
    """None for a diagnostic without a location."""
    pattern: re.Pattern[str] | None = None
    was_met: bool = False


class Expectations:
    def __init__(self, name: str, data: bytes, only_expected: bool, complain: Report) -> None:
        self._name, self._only_expected, self._complain = name, only_expected, complain
        self.failed = False
        self._expected = list(self._read(data.decode(errors="replace").split("\n")))

    def _fail(self, message: str, position: Position | None) -> None:
        self.failed = True
        self._complain(Diagnostic(message, position))

    def _read(self, lines: list[str]) -> Iterator[_Expected]:
        last_code, waiting = 1, list[_Expected]()
        for number, line in enumerate(lines, 1):
            designator = _DESIGNATOR.search(line.rstrip()) if "expected-" in line else None
            if not designator:
                for each in waiting:
                    each.line = number
                last_code, waiting = number, []
                continue
            severity, is_regex, target, text = designator.groups()
            where = Position(self._name, number, designator.start() + 1)
            places = {"above": last_code, "below": len(lines), "unknown": None}
            expected = _Expected(
                severity, text, where, places[target] if target in places else number + int(target or 0)
            )
            if target == "below":
                waiting.append(expected)
            expected.pattern = self._compile(text, where) if is_regex else re.compile(re.escape(text))
            if expected.pattern:
                yield expected

    def _compile(self, text: str, where: Position) -> re.Pattern[str] | None:
        """Literal text, with regular expressions between {{ and }}."""
        parts = re.split(r"\{\{(.*?)\}\}", text)
        if any("{{" in part for part in parts[::2]):
            self._fail("found start of regex with no end '}}'", where)
            return None
        pattern = "".join(f"({part})" if n % 2 else re.escape(part) for n, part in enumerate(parts))
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                return re.compile(re.sub(r"\[:(\w+):\]", lambda c: _POSIX_CLASSES.get(c[1], c[0]), pattern), re.DOTALL)
        except re.error as error:
            reason = "parentheses not balanced" if "parenthes" in error.msg or "subpattern" in error.msg else error.msg
            self._fail(f"invalid regex: {reason}", where)
            return None

    def check(self, diagnostic: Diagnostic) -> bool:
        """Returns whether it has been dealt with. hclopt's own notes and warnings may be expected, but need not be."""
        if diagnostic.origin == "silent":
            return True
        severity = "error" if diagnostic.origin == "survived" else diagnostic.severity
        counts = diagnostic.origin != "hclopt" or severity == "error"
        was_met = self._meet(diagnostic, severity, counts)
        if counts:
            for attached in diagnostic.notes:
                self._meet(attached, "note", attached.origin != "hclopt")
        return counts or was_met or severity == "note"

    def _meet(self, diagnostic: Diagnostic, severity: str, counts: bool) -> bool:
        where = diagnostic.position
        line = None if where is None else where.line if where.file == self._name else -1
        similar = [e for e in self._expected if e.line == line and e.pattern and e.pattern.search(diagnostic.message)]
        if exact := next((each for each in similar if each.severity == severity), None):
            exact.was_met = True
        elif counts and not self._only_expected and similar:
            self._fail(
                f"'{severity}' diagnostic emitted when expecting a '{similar[-1].severity}'", similar[-1].written_at
            )
        elif counts and not self._only_expected:
            self._fail(f"unexpected {severity}: {diagnostic.message}", diagnostic.position)
        return exact is not None

    def finish(self) -> None:
        for each in self._expected:
            if not each.was_met:
                self._fail(f'expected {each.severity} "{each.text}" was not produced', each.written_at)
