"""What happens to the IR once the passes have run: it is written in some form, or it is run."""

import importlib
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import NamedTuple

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


class Action(ABC):
    def prepare(self, unit: Unit) -> None:  # noqa: B027
        """Is called before any pass runs, while signatures are still as the user wrote them."""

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
    return "" if (found := Inventory(unit.root)).is_lowered() else "gpu-on-cpu," * found.has("gpu") + "lower-llvm"
