"""What is known of one change to one function."""

from typing import NamedTuple

from hclopt.checking.pair import Finding
from hclopt.interpreter.faults import Stop


class Verdict(NamedTuple):
    inputs: int = 0
    """How many were compared."""
    finding: Finding | None = None
    proof: str = ""
    """Empty unless there is one."""
    obstacle: str = ""
    """Why nothing was compared, or else why nothing was proved."""
    was_compiled: bool = False

    @property
    def is_judged(self) -> bool:
        return bool(self.inputs or self.finding or self.proof)


def located(stop: Stop) -> str:
    position = stop.site and stop.site.position
    return f"{stop.summary}, at line {position.line}" if position else stop.summary
