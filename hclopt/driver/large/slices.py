"""Cuts a module into modules that passes can work on apart, and joins what comes of them, as IR or as text.

A slice holds a run of the module's members, and stand-ins for the others that those refer to. Markers tell them apart,
also once the passes have replaced every op, and show what a pass has added: a conversion declares `malloc` and the like
at the start of the module, the first time that it needs them.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from hclopt.driver.large import pieces
from hclopt.driver.large.pieces import NotSeparable
from hclopt.ir import ops
from hclopt.native.bindings import ir

DIALECTS = {
    *("affine", "arith", "builtin", "cf", "complex", "func", "index", "linalg", "math", "memref", "scf", "ub", "vector")
}
MEMBERS = ("func.func", "memref.global", "builtin.module")
REFERENCES = {
    **dict.fromkeys(("func.call", "llvm.call"), "callee"),
    **dict.fromkeys(("memref.get_global", "hcl.get_global_fixed", "allo.get_global_fixed"), "name"),
    "func.constant": "value",
    "llvm.mlir.addressof": "global_name",
}
"""If another op refers to a member of another slice, the verifier finds that it is missing."""

_MARK = "hclopt.marker"


class Printed(NamedTuple):
    declared: list[list[str]]
    """For each step, the functions that it declared, in the order of their first use."""
    declarations: dict[str, bytes]
    names: list[str]
    text: bytes


class Slice:
    def __init__(self, root: ir.Operation, *sections: Sequence[ir.Operation]) -> None:
        """The sections are the stand-ins for earlier members, its own members, and the stand-ins for later ones."""
        self._module = ops.empty_like(root)
        self.root: ir.Operation = self._module.operation
        self._attributes, self._declared = ops.attributes(root), list[list[str]]()
        for section in (*sections, ()):
            marker = ir.Operation.create("builtin.module", attributes={_MARK: ir.UnitAttr.get()}, regions=1, ip=False)
            marker.regions[0].blocks.append()
            for op in (marker, *section):
                self._module.body.append(op)

    def note_declarations(self) -> None:
        """Has to be called after each step."""
        members = (op.operation for op in self._module.body.operations)
        names = [ops.symbol_name(op) for op in itertools.takewhile(lambda op: not _is_marker(op), members)][::-1]
        known = [name for step in self._declared for name in step]
        if names[: len(known)] != known:
            raise NotSeparable
        self._declared.append(names[len(known) :])

    def printed(self) -> Printed:
        """Uses the slice up."""
        added, own = _added_and_own(self.root)
        if ops.attributes(self.root) != self._attributes or not all(map(ops.is_declaration, added)):
            raise NotSeparable
        declarations = {name: pieces.text_of([op]) for op in added if (name := ops.symbol_name(op))}
        names = list(filter(None, map(ops.symbol_name, own)))
        return Printed(self._declared, declarations, names, pieces.text_of(own))


def cut(root: ir.Operation, members: Sequence[ir.Operation], spans: Sequence[range], refers: bool) -> list[Slice]:
    """Takes the members of each span out of `root`. Unless `refers`, there is no op of REFERENCES."""
    places = {ops.symbol_name(op): place for place, op in enumerate(members)} if refers else {}
    sections = []
    for span in spans:
        own = members[span.start : span.stop]
        wanted = []
        if refers:
            wanted = sorted({places[name] for op in own for name in _referred(op) if name in places})
        earlier = [_stand_in(members[place]) for place in wanted if place < span.start]
        sections.append((earlier, own, [_stand_in(members[place]) for place in wanted if place >= span.stop]))
    return [Slice(root, *each) for each in sections]


def joined(root: ir.Operation, slices: Sequence[Printed]) -> bytes:
    """The text that the passes would have made of the whole."""
    texts: dict[str, bytes] = {}
    for step in range(len(slices[0].declared)):
        for each in slices:
            for name in each.declared[step]:
                if texts.setdefault(name, each.declarations[name]) != each.declarations[name]:
                    raise NotSeparable
    # Seeing the whole, a pass would have used the function of that name, or failed.
    names = [*texts, *(name for each in slices for name in each.names)]
    if len(set(names)) < len(names):
        raise NotSeparable
    return pieces.enclosed(root, [*reversed(texts.values()), *(each.text for each in slices)])


def own_members(part: ir.Operation) -> list[ir.Operation]:
    """The members that a slice's module was cut for. Nothing may have been added to it."""
    added, own = _added_and_own(part)
    if added:
        raise NotSeparable
    return own


def _added_and_own(part: ir.Operation) -> tuple[list[ir.Operation], list[ir.Operation]]:
    sections: list[list[ir.Operation]] = [[]]
    for op in ops.children(part):
        if _is_marker(op):
            sections.append([])
        else:
            sections[-1].append(op)
    if len(sections) != 5 or sections[4] or any(len(op.results) for op in sections[2]):
        raise NotSeparable
    return sections[0], sections[2]


def _is_marker(op: ir.Operation) -> bool:
    return _MARK in op.attributes


def _referred(member: ir.Operation) -> Iterator[str]:
    if member.name != "builtin.module":
        for op in ops.walk(member, REFERENCES):
            yield ops.string_attribute(op, REFERENCES[op.name])


def _stand_in(member: ir.Operation) -> ir.Operation:
    if member.name != "func.func":
        return member.clone(ip=False).operation
    attributes = ops.attributes(member) | {"sym_visibility": ir.StringAttr.get("private")}
    return ir.Operation.create("func.func", attributes=attributes, regions=1, loc=member.location, ip=False)
