"""Just enough reading of the C++ that mlir-tblgen writes to find classes and their members, and to edit those."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

_PROSE = re.compile(r"""//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'|(?m:^\s*#.*)""")
_BRACKET = re.compile(r"\bnamespace\b[\w:\s]*\{|[(){}]")
_CLASS = re.compile(r"^class (\w+) : ([^{;]*)\{( *)\}", re.M)
_DECLARATION = re.compile(r"(~?\w+)\s*\( *\)(?:\s|const\b|override\b|final\b|noexcept\b)*;")
_INLINE = re.compile(r"(\w+)\s*\( *\)(?:\s|const\b)*(\{\s*\})")
_DEFINITION = re.compile(r"\b(\w+)::\s*(~?\w+)\s*\( *\)[^;{]*(?:\{ *\}|;)")
_BOUNDARY = re.compile(r"(?s).*(?:[;{}]|\b(?:public|protected|private):(?!:))")
_LONGEST_HEAD = 2000


class Span(NamedTuple):
    start: int
    end: int


class Class(NamedTuple):
    bases: Span
    body: Span
    declarations: dict[str, list[Span]]
    """Of the member functions that have no body there."""
    inline_bodies: list[tuple[str, Span]]


def outline(text: str) -> str:
    """The text with blanks for its comments, its strings, and the inside of all brackets but a namespace's."""
    code = _PROSE.sub(lambda match: " " * len(match[0]), text)
    pieces, depth, start = [], 0, 0
    for match in _BRACKET.finditer(code):
        if match[0] in "({" or (depth and match[0].endswith("{")):
            depth += 1
            if depth == 1:
                pieces.append(code[start : match.end()])
                start = match.end()
        elif match[0] in ")}" and depth:
            depth -= 1
            if depth == 0:
                pieces.append(" " * (match.start() - start))
                start = match.start()
    return "".join([*pieces, code[start:]])


def classes(text: str) -> dict[str, Class]:
    by_name = {}
    for match in _CLASS.finditer(outline(text)):
        body, declarations = Span(*match.span(3)), defaultdict(list)
        members = outline(text[body.start : body.end])
        for member in _DECLARATION.finditer(members):
            declarations[member[1]].append(Span(body.start + _start(members, member), body.start + member.end()))
        inline = [(each[1], Span(*(body.start + end for end in each.span(2)))) for each in _INLINE.finditer(members)]
        by_name[match[1]] = Class(Span(*match.span(2)), body, dict(declarations), inline)
    return by_name


def definitions(text: str) -> dict[tuple[str, str], list[Span]]:
    """By the names of the class and the member."""
    code, spans = outline(text), defaultdict(list)
    for match in _DEFINITION.finditer(code):
        spans[match[1], match[2]].append(Span(_start(code, match), match.end()))
    return dict(spans)


def _start(code: str, name: re.Match[str]) -> int:
    """Of the statement that has this name in it."""
    floor = max(name.start() - _LONGEST_HEAD, 0)
    before = _BOUNDARY.match(code, floor, name.start())
    start = before.end() if before else floor
    # The macro that gives a type its id has no semicolon after it.
    if (macro := code.rfind("_TYPE_ID(", start, name.start())) >= 0:
        start = code.index(")", macro) + 1
    return name.start() - len(code[start : name.start()].lstrip())


def template_arguments(text: str) -> Iterator[str]:
    """Those between the first `<` and the last `>`."""
    inside, depth, start = text[text.index("<") + 1 : text.rindex(">")] + ",", 0, 0
    for place, character in enumerate(inside):
        depth += (character in "<(") - (character in ">)")
        if character == "," and depth == 0:
            yield inside[start:place].strip()
            start = place + 1


def edited(text: str, edits: dict[Span, str]) -> str:
    pieces, start = [], 0
    for span, replacement in sorted(edits.items()):
        pieces += [text[start : span.start], replacement]
        start = span.end
    return "".join([*pieces, text[start:]])
