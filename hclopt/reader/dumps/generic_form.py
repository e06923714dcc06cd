"""Parses text that is wholly in generic form, without asking whether its names resolve."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hclopt.syntax import text as syntax
from hclopt.syntax.rewriter import GenericOp, Rewriter

_ALIAS = re.compile(rf"{syntax.ALIAS}\s*=[^\n]*")
_LABEL = re.compile(r"\^[\w$.\-]+")
_RESULT_COUNT = re.compile(r":(\d+)")


class Argument(NamedTuple):
    name: str
    type: str
    offset: int


@dataclass
class Block:
    label: str = ""
    arguments: list[Argument] = field(default_factory=list)
    nodes: list[Node] = field(default_factory=list)


@dataclass
class Node:
    op: GenericOp
    results: list[str]
    """A name for each result, such as `%3#1`."""
    regions: list[list[Block]]


class Dump(NamedTuple):
    aliases: list[str]
    nodes: list[Node]
    resources: str


def full_name(name: str) -> str:
    return name if "#" in name else f"{name}#0"


def all_nodes(nodes: list[Node]) -> Iterator[Node]:
    for node in nodes:
        yield node
        for block in (block for region in node.regions for block in region):
            yield from all_nodes(block.nodes)


def parse(text: str) -> Dump:
    """Raises TextError at the first thing that is not in generic form."""
    parser = _Parser(text)
    aliases, nodes = [], []
    while parser.next_offset() < len(text) and not parser.sees("{-#"):
        if alias := parser.match(_ALIAS):
            aliases.append(alias[0])
        else:
            nodes.append(parser.node())
    return Dump(aliases, nodes, text[parser.at :])


class _Parser(Rewriter):
    """Borrows the reading of a generic op, and rewrites nothing."""

    sites = re.compile("(?!)")

    def __init__(self, text: str) -> None:
        super().__init__(text)
        self._regions: list[list[Block]] = []

    def visit(self, site: str, start: int) -> None:
        raise AssertionError("there are no sites")

    def node(self) -> Node:
        results = []
        while self.sees("%"):
            name, count = self.value(), self.match(_RESULT_COUNT)
            results += [f"{name}#{n}" for n in range(min(int(count[1]), 10_000) if count else 1)]
            if not self.accept(","):
                self.expect("=")
                break
        start = self.next_offset()
        outer, self._regions = self._regions, []
        op = self.generic_op(self.string()[1:-1], start)
        regions, self._regions = self._regions, outer
        self._skip_location()
        if len(op.operands) != len(op.inputs) or len(results) not in (0, len(op.outputs)):
            raise syntax.TextError("the types do not match the operands and results in number", start)
        return Node(op, results, regions)

    def _skip_location(self) -> None:
        if self.accept("loc"):
            self.group("(")

    def region(self) -> tuple[int, int]:
        start, blocks = self.next_offset(), list[Block]()
        self.expect("{")
        while not self.accept("}"):
            if label := self.match(_LABEL):
                blocks.append(Block(label[0], self._arguments()))
                self.expect(":")
                continue
            if not blocks:
                blocks.append(Block())
            blocks[-1].nodes.append(self.node())
        self._regions.append(blocks)
        return start, self.at

    def _arguments(self) -> list[Argument]:
        arguments = []
        if self.accept("("):
            while not self.accept(")"):
                offset, name = self.next_offset(), self.value()
                self.expect(":")
                arguments.append(Argument(name, self.type(), offset))
                self._skip_location()
                self.accept(",")
        return arguments
