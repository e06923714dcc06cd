"""What a repair pass finds, and how it is told to the user."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir.context import position
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position, Report, note


class Unsafe(Exception):
    """Why a fault cannot be mended, and the op that stands in the way."""

    def __init__(self, reason: str, culprit: ir.Operation | ir.Value | None = None) -> None:
        super().__init__(reason)
        self.position = None if culprit is None else position(culprit.location)


@dataclass
class Fault:
    problem: str
    position: Position | None
    labels: tuple[Diagnostic, ...]
    advice: str
    """What the front end should have emitted."""
    mend: str = ""
    """What the repair does, as a phrase that follows "hclopt"."""
    obstacle: Unsafe | None = None

    @staticmethod
    def of_use(user: ir.Operation, value: ir.Value, problem: str, advice: str) -> "Fault":
        label = note(f"{name_of(value)} is defined here", position(value.location))
        return Fault(problem, position(user.location), (label,), advice)

    def as_error(self) -> Diagnostic:
        labels, outlook = self.labels, f"--repair can mend this: hclopt {self.mend}"
        if self.obstacle:
            outlook = f"--repair cannot mend this: {self.obstacle}"
            if self.obstacle.position:
                labels += (note("this is what prevents a repair", self.obstacle.position),)
        return Diagnostic(self.problem, self.position, notes=labels, help=f"{self.advice}\n        {outlook}")

    def as_warning(self) -> Diagnostic:
        return self.as_error()._replace(severity="warning")

    def as_note(self) -> Diagnostic:
        return note(f"repaired: {self.problem}; hclopt {self.mend}", self.position)


def name_of(value: ir.Value) -> str:
    """The value's name as the input spelt it."""
    return str(value.location.name_str) if value.location.is_a_name() else "the value"


class Repair(Pass):
    @abstractmethod
    def mend(self, root: ir.Operation) -> Iterator[Fault]:
        """Yields each fault of its kind, having mended it or noted the obstacle."""

    def run(self, root: ir.Operation, report: Report) -> None:
        faults = list(self.mend(root))
        if refused := [fault.as_error() for fault in faults if fault.obstacle]:
            raise HcloptError(refused)
        for fault in faults:
            report(fault.as_note())
