"""Rewrites MLIR text at chosen sites and copies the rest, keeping a record of what went where."""

import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hclopt.syntax import text as syntax
from hclopt.syntax.text import Cursor, TextError


class Edit(NamedTuple):
    start: int
    end: int
    text: str


def apply(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    pieces = []
    for edit in in_order(edits):
        pieces += [text[start : edit.start], edit.text]
        start = edit.end
    return "".join([*pieces, text[start:end]])


def in_order(edits: Iterable[Edit]) -> list[Edit]:
    return sorted(edits, key=operator.itemgetter(0, 1))


@dataclass
class GenericOp:
    """An op in generic form, but for its results' names. Its regions stay in the text."""

    name: str
    start: int
    operands: list[str] = field(default_factory=list)
    successors: str = ""
    regions: list[tuple[int, int]] = field(default_factory=list)
    """Each span runs from an opening brace to just after the closing one."""
    attributes: dict[str, str] = field(default_factory=dict)
    inputs: list[str] = field(default_factory=list)
    outputs: list[str] = field(default_factory=list)
    end: int = 0

    def outside_regions(self, start: int) -> list[tuple[int, int]]:
        """The spans of the op's own text, from `start` on."""
        return [(start, self.regions[0][0]), (self.regions[-1][1], self.end)] if self.regions else [(start, self.end)]


class Rewriter(Cursor, ABC):
    sites: re.Pattern[str]
    """Must match comments, strings and braces, so that nothing inside the first two is taken for a site."""

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.edits: list[Edit] = []
        self.scopes: list[int] = []
        """The offset of each brace that is open at the cursor."""
        self._types: dict[str, str] = {}

    @property
    def depth(self) -> int:
        return len(self.scopes)

    @abstractmethod
    def visit(self, site: str, start: int) -> None:
        """The cursor is just after the site. The search goes on from wherever this leaves it."""

    def scan(self, end: int | None = None, until_depth: int | None = None) -> bool:
        """Whether a closing brace brought the depth back to `until_depth`."""
        text, search = self.text, self.sites.search
        end = len(text) if end is None else end
        while match := search(text, self.at, end):
            site = match[0]
            self.at = match.end()
            if site == "{":
                self.scopes.append(match.start())
            elif site == "}":
                del self.scopes[-1:]
                if self.depth == until_depth:
                    return True
            elif site[0] != "/":
                self.visit(site, match.start())
        return False

    def region(self) -> tuple[int, int]:
        start = self.next_offset()
        self.expect("{")
        self.scopes.append(start)
        if not self.scan(until_depth=self.depth - 1):
            raise TextError("expected '}', but the input ends here", len(self.text.rstrip()))
        return start, self.at

    def replace(self, start: int, text: str) -> None:
        """Replaces what lies between `start` and the cursor."""
        self.edits.append(Edit(start, self.at, text))

    def insert(self, text: str, offset: int | None = None) -> None:
        offset = self.at if offset is None else offset
        self.edits.append(Edit(offset, offset, text))

    def rewritten(self, read: Callable[[], object]) -> str:
        """What `read` passes over, rewritten, for a caller that is going to move it."""
        start = self.next_offset()
        read()
        return self._rewrite_from(start)

    def _rewrite_from(self, start: int) -> str:
        outer, self.edits, end, self.at = self.edits, [], self.at, start
        try:
            self.scan(end)
            return apply(self.text, self.edits, start, end)
        finally:
            self.edits, self.at = outer, end

    def type(self) -> str:
        raw = self.raw_type()
        if raw not in self._types:
            self._types[raw] = self._rewrite_from(self.at - len(raw))
        return self._types[raw]

    def types(self) -> list[str]:
        spellings = [self.type()]
        while self.accept(","):
            spellings.append(self.type())
        return spellings

    def types_in_parentheses(self) -> list[str]:
        self.expect("(")
        spellings = [] if self.sees(")") else self.types()
        self.expect(")")
        return spellings

    def result_types(self) -> list[str]:
        return self.types_in_parentheses() if self.sees("(") else [self.type()]

    def attributes(self) -> dict[str, str]:
        """An attribute dictionary, if one follows."""
        return syntax.dictionary(self.rewritten(lambda: self.group("{"))) if self.sees("{") else {}

    def generic_op(self, name: str, start: int) -> GenericOp:
        """Reads on from the name. Properties and attributes come back together."""
        op = GenericOp(name, start)
        parenthesised = self.accept("(")
        op.operands = self.values()
        if parenthesised:
            self.expect(")")
        if self.sees("["):
            op.successors = self.group("[")
        if self.accept("<"):
            op.attributes = self.attributes()
            self.expect(">")
        if self.accept("("):
            op.regions.append(self.region())
            while self.accept(","):
                op.regions.append(self.region())
            self.expect(")")
        op.attributes |= self.attributes()
        self.expect(":")
        op.inputs = self.types_in_parentheses()
        self.expect("->")
        op.outputs = self.result_types()
        op.end = self.at
        return op

    def leave_in_place(self, op: GenericOp, after_name: int) -> None:
        """Keeps an op that has been read as it is spelt, but for the sites in its types and attributes."""
        for start, end in op.outside_regions(after_name):
            self.at = start
            self.scan(end)
        self.at = op.end

    def write_around_regions(self, op: GenericOp, head: str, tail: str) -> None:
        if op.regions:
            self.edits += [Edit(op.start, op.regions[0][0], head), Edit(op.regions[-1][1], op.end, tail)]
        else:
            self.edits.append(Edit(op.start, op.end, head + tail))

    def write_generic(self, op: GenericOp, extra_region: str = "") -> None:
        head = f'"{op.name}"({", ".join(op.operands)}){op.successors}'
        tail = f"{syntax.dictionary_text(op.attributes)} : {syntax.signature_text(op.inputs, op.outputs)}"
        if op.regions:
            head, tail = f"{head} (", f"{extra_region}){tail}"
        self.write_around_regions(op, head, tail)
