"""What a child process is doing, how it ended, and what to tell the user if it could not."""

import signal
from typing import Literal, NamedTuple

from hclopt.support.diagnostics import Diagnostic, Position

Kind = Literal["work", "reading", "pass", "program"]

_LIKELY_CAUSES: dict[int, str] = {
    signal.SIGSEGV: "an access out of bounds, a use of freed memory, or endless recursion",
    signal.SIGBUS: "an access out of bounds or with the wrong alignment",
    signal.SIGFPE: "an integer division by zero, or one that overflows",
    signal.SIGILL: "unreachable code was reached, or this machine lacks the instructions of --target-cpu",
    signal.SIGABRT: "a failed assertion or a corrupted heap; see any message above",
    signal.SIGKILL: "the machine ran out of memory",
}
_SIGNS_OF_BAD_ACCESS = (signal.SIGSEGV, signal.SIGBUS, signal.SIGABRT)


class Activity(NamedTuple):
    description: str
    """Completes "crashed while ...", as "reading the input" does."""
    kind: Kind = "work"


class Ending(NamedTuple):
    status: int
    """Negative for a signal."""
    activity: Activity
    is_explained: bool
    """Whether the child has said all there is to say."""

    @property
    def exit_status(self) -> int:
        return self.status if self.is_explained and self.status >= 0 else 1

    @property
    def timed_out(self) -> bool:
        return self.status == -signal.SIGALRM

    def crash_diagnostic(self, input_name: str) -> Diagnostic:
        where, activity = Position(input_name), self.activity.description
        if self.timed_out:
            return Diagnostic(f"timed out while {activity}", where)
        if self.status >= 0:
            return Diagnostic(f"exited with status {self.status} while {activity}", where)
        number = -self.status
        help = f"likely cause: {_LIKELY_CAUSES[number]}" if number in _LIKELY_CAUSES else ""
        if self.activity.kind == "program" and number in _SIGNS_OF_BAD_ACCESS:
            help += "; --check-bounds finds the line of an access that is out of range"
        name = (signal.strsignal(number) or f"signal {number}").lower()
        return Diagnostic(f"crashed while {activity}: {name}", where, help=help)
