"""Reads the C++ compiler's errors: which tell of C++ that is merely missing, and where the others are in the .td."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hclopt.extensions import tools
from hclopt.extensions.sources import Sources
from hclopt.extensions.tablegen import hooks
from hclopt.extensions.tablegen.glue import Glue
from hclopt.support.diagnostics import Diagnostic

FILE = "glue.cpp"

_MENTION = re.compile(rf"^{re.escape(FILE)}:(\d+):", re.M)
# gcc's wordings, then clang's.
_UNDECLARED = re.compile(
    r"'([\w:]+)' (?:was not declared|has not been declared|is not a member of|does not name a type|in namespace)"
    r"|(?:undeclared identifier|no (?:member|template|type) named|unknown type name) '([\w:]+)'"
)
_OWNER = re.compile(r"(?:class|struct) (\w+) |(?:[\w:].*[ *&:])?(\w+)::(\w+)\(")
_MOST_ERRORS = 3
_SHORTEST_QUOTE = 12


class Complaint(NamedTuple):
    message: str
    code: str
    """The line of the glue."""
    owner: str
    member: str
    """The class and the member function that have that line."""
    place: tuple[str, int, int]
    """As the compiler has it."""

    @property
    def undeclared(self) -> str | None:
        match = _UNDECLARED.search(self.message)
        return match and (match[1] or match[2])


def read(output: str, glue: str) -> Iterator[Complaint]:
    lines, previous = glue.split("\n"), 0
    for match in tools.MESSAGE.finditer(output):
        if match["kind"] != "error":
            continue
        # Inside one of MLIR's templates, gcc names the glue's line before the error, and clang after it.
        before = [each for each in _MENTION.finditer(output, previous, match.start()) if match["file"] != FILE]
        mention = before[-1] if before else _MENTION.search(output, match.start())
        number, previous = int(mention[1]) if mention else 1, match.end()
        owner = next(filter(None, map(_OWNER.match, reversed(lines[:number]))), None)
        names = (owner[1] or owner[2], owner[3] or "") if owner else ("", "")
        place = match["file"] or "", int(match["line"] or 0), int(match["column"] or 0)
        yield Complaint(match["text"], lines[number - 1].strip(), *names, place)


def learn(complaints: Sequence[Complaint], glue: Glue) -> None:
    """Notes what the glue may be able to do without."""
    known = glue.undeclared
    patterns = {each.name for each in glue.patterns}
    # A class with an unknown base draws complaints about all its members.
    traits = {trait for each in complaints if each.undeclared and (trait := hooks.trait_on(each.code))}
    known.traits |= traits
    attributes = {each.class_name for each in glue.members if each.kind == "attribute"}
    for complaint in complaints:
        known.needs_types_first |= "incomplete" in complaint.message and complaint.owner in attributes
        if not (name := complaint.undeclared) or complaint.place[0] != FILE:
            continue
        if dependency := re.search(r"loadDialect<[\w:]*?(\w+)>", complaint.code):
            known.dialects.add(dependency[1])
        elif complaint.member in ("parse", "print") and re.fullmatch(r"(parse|print)\w+", name):
            known.syntax.setdefault(complaint.owner, name)
        elif complaint.owner in patterns and not traits:
            known.patterns.setdefault(complaint.owner, name)
        elif not traits:
            known.in_members.add((complaint.owner, name.rpartition("::")[2]))


def explained(complaints: Sequence[Complaint], glue: Glue, sources: Sources) -> list[Diagnostic]:
    by_place: dict[object, Diagnostic] = {}
    for complaint in complaints:
        message, (file, line, column) = f"C++: {complaint.message}", complaint.place
        if written := glue.handwritten.get(file.removeprefix("./")):
            diagnostic = written.diagnostic(message, line, column)
        else:
            help = "declare it in a .h file, define it in a .cpp file, and give both to --load too"
            diagnostic = sources.diagnostic(message, *_place(complaint, glue, sources))
            diagnostic = diagnostic._replace(help=help if complaint.undeclared else "")
        by_place.setdefault(complaint.undeclared or diagnostic.position, diagnostic)
    # What is not declared is the likeliest cause of all the rest.
    causes = [each for key, each in by_place.items() if isinstance(key, str)]
    return (causes or list(by_place.values()))[:_MOST_ERRORS]


def _place(complaint: Complaint, glue: Glue, sources: Sources) -> tuple[int, int]:
    """Where the .td has that code, or else the name that the error is about, or else the record."""
    owners = {each.class_name: each.line for each in glue.members} | {each.name: each.line for each in glue.patterns}
    text, line = sources.text.decode(errors="replace"), owners.get(complaint.owner, 0)
    code = re.sub(r"//.*|/\*(?s:.*?)\*/", lambda comment: re.sub(".", " ", comment[0]), text)
    start = sum(len(each) + 1 for each in text.split("\n")[: max(line - 1, 0)])
    quotes = [re.escape(complaint.code)] if len(complaint.code) >= _SHORTEST_QUOTE else []
    quotes += [rf"\b{re.escape(complaint.undeclared.rpartition('::')[2])}\b"] if complaint.undeclared else []
    for quote in map(re.compile, quotes):
        if match := quote.search(code, start) or quote.search(code):
            return code.count("\n", 0, match.start()) + 1, match.start() - code.rfind("\n", 0, match.start())
    return line, 1
