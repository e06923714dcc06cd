"""Parses pipeline text: `name`, `name{options}`, `anchor(list)` and `dynamic{options}(list)`, joined by commas."""

from __future__ import annotations

import re
from typing import NamedTuple

from hclopt.support.diagnostics import UsageError

_NAME = re.compile(r"[^\s,(){}]+")
_BLANKS = re.compile(r"\s*")
_MAX_DEPTH = 200


class Element(NamedTuple):
    name: str
    options: str = ""
    children: tuple[Element, ...] | None = None


def parse(text: str) -> tuple[Element, ...]:
    parser = _Parser(text)
    elements = parser.elements(0)
    if parser.peek():
        raise parser.error("this ')' closes nothing" if parser.peek() == ")" else "expected ',' between passes")
    return elements


def parse_flag(text: str) -> Element:
    """`name=options`. The options must stay options when they are put into braces."""
    name, _, options = text.partition("=")
    parser = _Parser(f"{{{options}}}")
    parsed = parser.options()
    if parser.peek():
        raise UsageError(f"a '}}' in the options of '{name}' closes nothing")
    return Element(name, parsed)


def parse_options(text: str) -> dict[str, str]:
    """`a=1 b c="x y"`, as upstream writes options. A bare name means true."""
    options = {}
    for name, equals, value in re.findall(r"""([^\s=]+)(=?)("[^"]*"|'[^']*'|\{[^}]*\}|\S*)""", text):
        wrapped = value[:1] + value[-1:] in ('""', "''", "{}") and len(value) > 1
        options[name] = (value[1:-1] if wrapped else value) if equals else "true"
    return options


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def peek(self) -> str:
        if blanks := _BLANKS.match(self.text, self.at):
            self.at = blanks.end()
        return self.text[self.at : self.at + 1]

    def error(self, message: str) -> UsageError:
        line = re.sub(r"\s", " ", self.text)
        return UsageError(f"in the pipeline text: {message}\n{line}\n{' ' * self.at}^")

    def elements(self, depth: int) -> tuple[Element, ...]:
        if depth > _MAX_DEPTH:
            raise self.error(f"nested more than {_MAX_DEPTH} deep")
        elements: list[Element] = []
        while self.peek() not in ("", ")"):
            elements.append(self._element(depth))
            if self.peek() != ",":
                break
            self.at += 1
        return tuple(elements)

    def _element(self, depth: int) -> Element:
        name = _NAME.match(self.text, self.at)
        if not name:
            raise self.error("expected the name of a pass")
        self.at = name.end()
        options = self.options() if self.peek() == "{" else ""
        if self.peek() != "(":
            return Element(name[0], options)
        self.at += 1
        children = self.elements(depth + 1)
        if self.peek() != ")":
            raise self.error(f"expected ',' or the ')' that closes '{name[0]}('")
        self.at += 1
        return Element(name[0], options, children)

    def options(self) -> str:
        # Like upstream, this counts braces and pays no heed to quotes.
        start, depth = self.at, 0
        for brace in re.finditer(r"[{}]", self.text[start:]):
            depth += 1 if brace[0] == "{" else -1
            if depth == 0:
                self.at = start + brace.end()
                return self.text[start + 1 : self.at - 1].strip()
        raise self.error("this '{' is never closed")
