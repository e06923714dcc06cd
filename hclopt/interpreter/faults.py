"""The ways in which a run ends without results."""

from typing import NamedTuple

from hclopt.support.diagnostics import Diagnostic, Position, note


class Site(NamedTuple):
    """An op, as far as a message needs it."""

    name: str
    position: Position | None


class Stop(Exception):
    def __init__(self, why: str) -> None:
        super().__init__(why)
        self.why = why
        self.site: Site | None = None
        self.trail: list[Diagnostic] = []
        """Notes on how the run came to be there, innermost first."""

    def passes(self, what: str, site: Site) -> None:
        self.trail.append(note(what, site.position))

    @property
    def summary(self) -> str:
        return f"'{self.site.name}' {self.why}" if self.site else self.why


class Undefined(Stop):
    """MLIR gives the program no meaning on this input."""

    def __init__(self, why: str, extents: tuple[int, int] | None = None) -> None:
        super().__init__(why)
        self.extents = extents
        """An extent that was met, and one that would have done."""


class Aborted(Undefined):
    """An assertion of the program's own has failed."""


class Unsupported(Stop):
    """The interpreter has no meaning for an op or a type."""


class TooLong(Stop):
    """The run has used up its steps, or asks for too much memory."""
