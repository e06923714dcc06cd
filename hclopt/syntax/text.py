"""Reads MLIR text piece by piece, for the syntax that the native parser and printer do not have.

Text is decoded as Latin-1, so that an offset counts bytes, as MLIR's columns do.
"""

import re

# `re` keeps about 100 bytes for each turn of a repeated group, and a string may hold a model's weights. The first
# alternative has no such group, and takes every string but those with a backslash before a quote.
STRING = r'"(?:[^"\n]*(?<!\\)"|[^"\\\n]*(?:\\.[^"\\\n]*)*")'
COMMENT = r"//[^\n\r]*"
WORD = r"[A-Za-z_][\w.$]*"
VALUE = r"%[\w$.\-]+(?:#\d+)?"
SIGIL_NAME = r"(?:\d+|[A-Za-z_$.][\w$.]*(?:-(?!>)[\w$.]*)*)"
"""What follows `!` or `#`. With a dot it names a dialect's type or attribute, and without one an alias."""
ALIAS = r"[#!](?<![\w$]#)(?:\d+|[A-Za-z_$][\w$]*(?:-(?!>)[\w$]*)*)(?![\w$.<\"])"

_SKIP = re.compile(rf"\s*(?:{COMMENT}\s*)*")
_VALUE = re.compile(VALUE)
_WORD = re.compile(WORD)
_INTEGER = re.compile(r"-?(?:0x[0-9A-Fa-f]+|\d+)")
_SYMBOL = re.compile(rf"@(?:[\w$.\-]+|{STRING})")
_STRING = re.compile(STRING)
_NAME = re.compile(rf"{WORD}|{STRING}")
_TYPE_NAME = re.compile(rf"!{SIGIL_NAME}|{WORD}")
_BRACKETS = re.compile(rf'{STRING}|{COMMENT}|->|[<>]=|[<>()\[\]{{}}"]')
_BRACKETS_AND_COMMAS = re.compile(rf"{_BRACKETS.pattern}|,")
_STRING_OR_COMMENT = re.compile(rf"({STRING})|{COMMENT}")
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class TextError(Exception):
    def __init__(self, message: str, offset: int, help: str = "") -> None:
        super().__init__(message)
        self.offset = offset
        self.help = help


class Cursor:
    """Each method skips blanks and comments first, and leaves the cursor right after what it read."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text = text
        self.at = at

    def next_offset(self) -> int:
        at = self.at
        if self.text[at : at + 1] not in " \t\r\n/":
            return at
        blanks = _SKIP.match(self.text, at)
        return blanks.end() if blanks else at

    def sees(self, prefix: str | tuple[str, ...]) -> bool:
        return self.text.startswith(prefix, self.next_offset())

    def accept(self, literal: str) -> bool:
        start = self.next_offset()
        end = start + len(literal)
        if not self.text.startswith(literal, start) or (literal[-1].isalpha() and self.text[end : end + 1].isalnum()):
            return False
        self.at = end
        return True

    def expect(self, literal: str) -> None:
        if not self.accept(literal):
            raise self.error(f"'{literal}'")

    def error(self, expected: str) -> TextError:
        start = self.next_offset()
        if start >= len(self.text):
            return TextError(f"expected {expected}, but the input ends here", self.at)
        # As in MLIR, what is missing at the end of a line is reported there and not on the next.
        return TextError(f"expected {expected}", self.at if "\n" in self.text[self.at : start] else start)

    def match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        match = pattern.match(self.text, self.next_offset())
        if match:
            self.at = match.end()
        return match

    def _take(self, pattern: re.Pattern[str], expected: str) -> str:
        if match := self.match(pattern):
            return match[0]
        raise self.error(expected)

    def value(self) -> str:
        return self._take(_VALUE, "a value such as %x")

    def values(self) -> list[str]:
        """Zero or more, joined by commas. A comma that leads to something else is left."""
        names = [self.value()] if self.sees("%") else []
        while names:
            before = self.at
            if not (self.accept(",") and self.sees("%")):
                self.at = before
                break
            names.append(self.value())
        return names

    def word(self) -> str:
        return self._take(_WORD, "a name")

    def name(self) -> str:
        """Bare or in quotes, which are dropped."""
        return self._take(_NAME, "a name").strip('"')

    def integer(self) -> int:
        return integer(self._take(_INTEGER, "an integer"))

    def string(self) -> str:
        return self._take(_STRING, "a string")

    def symbol(self) -> str:
        return self._take(_SYMBOL, "a symbol such as @f")

    def group(self, opener: str) -> str:
        """Reads from `opener` to its partner, both included."""
        start = self.next_offset()
        self.expect(opener)
        self._skip_to(_BRACKETS, start)
        if self.text[self.at] != _CLOSERS[opener]:
            raise self.error(f"'{_CLOSERS[opener]}'")
        self.at += 1
        return self.text[start : self.at]

    def item(self) -> str:
        """Everything up to the next comma or closing bracket at this level."""
        start = self.next_offset()
        self._skip_to(_BRACKETS_AND_COMMAS, start)
        return self.text[start : self.at].strip()

    def _skip_to(self, stops: re.Pattern[str], opened_at: int) -> None:
        """Moves to the first of `stops` that is not inside brackets."""
        pending: list[str] = []
        at = self.at
        while match := (_BRACKETS if pending else stops).search(self.text, at):
            at = match.end()
            token = match[0] if at - match.start() == 1 else ""
            if token in _CLOSERS:
                pending.append(_CLOSERS[token])
            elif token == '"':
                raise TextError("this string is never closed", match.start())
            elif token and not pending:
                self.at = match.start()
                return
            elif token and (wanted := pending.pop()) != token:
                raise TextError(f"expected '{wanted}'", match.start())
        raise TextError(f"this '{self.text[opened_at : opened_at + 1]}' is never closed", opened_at)

    def raw_type(self) -> str:
        start = self.next_offset()
        if self.text.startswith("(", start):
            self.group("(")
            self.expect("->")
            self.group("(") if self.sees("(") else self.raw_type()
        else:
            name = self._take(_TYPE_NAME, "a type")
            # Only a dialect's type has to touch its bracket.
            if self.text.startswith("<", self.at if name[0] == "!" else self.next_offset()):
                self.group("<")
        return self.text[start : self.at]


def integer(literal: str) -> int:
    return int(literal, 16 if "x" in literal else 10)


def without_comments(text: str) -> str:
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or "", text) if "//" in text else text


def items(group: str) -> list[str]:
    """The comma-separated parts of a text in brackets."""
    group = without_comments(group)
    cursor, pieces = Cursor(group, 1), []
    while cursor.next_offset() < len(group) - 1:
        pieces.append(cursor.item())
        if not cursor.accept(","):
            break
    return pieces


def dictionary(group: str) -> dict[str, str]:
    """`{a = 1, b}` as {"a": "1", "b": ""}."""
    entries = {}
    for entry in items(group):
        cursor = Cursor(entry)
        spelt = match[0] if (match := cursor.match(_NAME)) else ""
        name = spelt.strip('"') if _WORD.fullmatch(spelt.strip('"')) else spelt
        has_value = cursor.accept("=")
        value = entry[cursor.next_offset() :]
        if name and name not in entries and has_value == bool(value):
            entries[name] = value
        else:
            entries[f"{entry} "] = ""  # It is malformed or repeated, which the native parser is left to report.
    return entries


def dictionary_text(entries: dict[str, str]) -> str:
    """The dictionary with a blank before it, or nothing if it has no entries."""
    listed = ", ".join(f"{name} = {value}" if value else name for name, value in entries.items())
    return f" {{{listed}}}" if entries else ""


def signature_text(inputs: list[str], outputs: list[str]) -> str:
    return f"({', '.join(inputs)}) -> {results_text(outputs)}"


def results_text(types: list[str]) -> str:
    return types[0] if len(types) == 1 and not types[0].startswith("(") else f"({', '.join(types)})"
