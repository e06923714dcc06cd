"""The user's input, and the way from MLIR's positions back into it."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from hclopt.ir import context, ops
from hclopt.native.bindings import ir
from hclopt.reader.lines import Lines
from hclopt.support import files
from hclopt.support.diagnostics import Diagnostic, Position

if TYPE_CHECKING:
    from hclopt.hcl.types import StandIns
    from hclopt.reader.source_map import SourceMap

BYTECODE_MAGIC = b"ML\xefR"
# The file name that MLIR gives to text parsed from memory.
_IN_MEMORY = "-"
_LONG_STRING = 1024


def without_weights(data: bytes) -> bytes:
    """The text with its long hexadecimal strings emptied. They are most of a model, and no search is for them."""
    pieces, kept_from, at = [], 0, 0
    while (start := data.find(b'"0x', at)) >= 0 and (at := data.find(b'"', start + 1)) >= 0:
        if at - start > _LONG_STRING and data.find(b"\n", start, at) < 0 and data.find(b" ", start, at) < 0:
            pieces.append(data[kept_from : start + 3])
            kept_from = at
    return b"".join([*pieces, data[kept_from:]]) if pieces else data


def is_onnx(name: str, data: bytes) -> bool:
    """Such a file begins with the tag of its version, which is no character of any text."""
    return name.lower().endswith(".onnx") or data.startswith(b"\x08")


class Source:
    def __init__(self, name: str, data: bytes, can_reopen: bool = False, start: tuple[int, int] = (0, 0)) -> None:
        """`start` is where this part of a split file begins, which MLIR takes for the place of its implicit module."""
        self.name, self.data, self.can_reopen, self.start = name, data, can_reopen, start
        self.maps: list[SourceMap] = []
        """Each rewriting of the text, in order. MLIR parsed the last."""
        self.has_hcl = False
        self.stand_ins: StandIns | None = None
        self.is_verbatim = False
        """Whether MLIR's errors are wanted exactly as they are."""
        self.allows_unregistered = False
        self.is_for_lowering = False
        """With either of these, allowing unregistered dialects is no remedy."""
        self.skips_rehearsal = False
        """Whether translated text is parsed without a rehearsal, which takes as long again."""
        self.has_crashed = False
        """Whether reading it has crashed before, so that even untranslated text is rehearsed."""

    def afresh(self) -> Source:
        return Source(self.name, self.data, self.can_reopen, self.start)

    @property
    def is_large(self) -> bool:
        return len(self.data) >= files.LARGE_BYTES

    @property
    def is_bytecode(self) -> bool:
        return self.data.startswith(BYTECODE_MAGIC)

    @property
    def is_onnx(self) -> bool:
        return is_onnx(self.name, self.data)

    @functools.cached_property
    def code(self) -> bytes:
        """The input without its weights, for searches that need no position."""
        return b"" if self.is_onnx else self.data if self.is_bytecode else without_weights(self.data)

    @functools.cached_property
    def _lines(self) -> Lines:
        return Lines(b"" if self.is_bytecode else self.data)

    @functools.cached_property
    def text(self) -> str:
        return self.data.decode("latin-1")

    @property
    def current_text(self) -> str:
        return self.maps[-1].after if self.maps else self.text

    def position(self, offset: int) -> Position:
        """The place in the user's file of an offset into the text as it now stands."""
        for rewriting in reversed(self.maps):
            offset = rewriting.back(offset)
        return Position(self.name, *self._lines.line_and_column(offset))

    def line_at(self, position: Position) -> bytes | None:
        if position.file != self.name or self.is_bytecode or self.is_onnx or not 0 < position.line <= len(self._lines):
            return None
        return self.data[slice(*self._lines.span(position.line))].rstrip(b"\r")

    def locate(self, diagnostic: Diagnostic) -> Diagnostic:
        """The diagnostic in the user's terms: positions in their file, and hcl types as they wrote them."""
        if self.has_hcl and self.stand_ins:
            from hclopt.hcl import boundary

            diagnostic = boundary.restore_message(diagnostic, self.stand_ins)
        position = diagnostic.position
        if position and position.file == _IN_MEMORY and position.line and self.maps:
            position = self.position(self.maps[-1].lines.offset(position.line, position.column))
        elif position and (position.file == _IN_MEMORY or (self.is_bytecode and not position.line)):
            position = position._replace(file=self.name)
        if position == (self.name, 0, 0):
            position = Position(self.name, *self.start)
        return diagnostic._replace(position=position, notes=tuple(map(self.locate, diagnostic.notes)))

    def name_locations(self, root: ir.Operation) -> None:
        """Gives IR that was parsed from memory the locations that it would have had from its file."""

        def named(location: ir.Location) -> ir.Location:
            if not location.is_a_file() or location.filename != _IN_MEMORY:
                return location
            return ir.Location.file(*self.locate(Diagnostic("", context.position(location))).position or ())

        for op in ops.walk(root):
            op.location = named(op.location)
            for argument in (argument for block in ops.blocks(op) for argument in block.arguments):
                argument.set_location(named(argument.location))
