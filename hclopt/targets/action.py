"""What happens to the IR once the passes have run: it is written in some form, or it is run."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from hclopt.engine.tree import Step
from hclopt.ir.inventory import Inventory
from hclopt.reader.unit import Unit
from hclopt.runtime.options import CodeOptions, Invocation
from hclopt.support.diagnostics import Report
from hclopt.support.supervisor import Supervisor
from hclopt.targets import EmitOptions


class Output(NamedTuple):
    data: bytes = b""
    companions: tuple[tuple[str, bytes], ...] = ()
    """Further files, with their paths."""


class PassRunner(Protocol):
    steps_taken: list[Step]

    def run_all(self, steps: Sequence[Step]) -> None:
        """Runs the user's steps, with those that flags add and the action's lowering."""

    def run_only(self, steps: Sequence[Step]) -> None:
        """Runs the user's steps, and adds none."""


class Action(ABC):
    def prepare(self, unit: Unit) -> None:  # noqa: B027
        """Is called before any pass runs, while signatures are still as the user wrote them."""

    def run_passes(self, steps: Sequence[Step], runner: PassRunner) -> None:
        runner.run_all(steps)

    def lowering(self, unit: Unit) -> str:
        """The `--pipeline` text that has to follow the user's passes."""
        return ""

    @abstractmethod
    def finish(self, unit: Unit) -> Output:
        """May use up the unit."""


@dataclass
class Target(Action):
    """A form of `--emit`."""

    options: EmitOptions
    code: CodeOptions
    invocation: Invocation
    report: Report
    supervisor: Supervisor


def target_class(options: EmitOptions) -> type[Target]:
    module, _, name = options.form.target.partition(":")
    class_: type[Target] = getattr(importlib.import_module(f"hclopt.targets.{module}"), name)
    return class_


def lowering_to_llvm(unit: Unit) -> str:
    return "" if Inventory(unit.root).is_lowered() else "lower-llvm"


def lowering_for_run(unit: Unit) -> str:
    inventory = Inventory(unit.root)
    if inventory.is_lowered():
        return ""
    return "gpu-on-cpu,lower-llvm" if inventory.has("gpu") else "lower-llvm"
