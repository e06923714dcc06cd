"""hclopt's own passes. Each is a frozen dataclass: its fields are its options and its docstring is its help."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.support.diagnostics import Report

OPTIMIZED = "hclopt.optimized"
"""Marks a function that needs no more work."""


class Pass(ABC):
    anchor: ClassVar[str] = "builtin.module"
    """The op that `run` is given. A pass on `builtin.module` also serves the modules nested in it."""
    only_checks: ClassVar[bool] = False
    """Spares verifying the IR afterwards."""
    is_local: ClassVar[bool] = False
    """Whether it adds nothing to the module, and what it makes of a function depends on no other function's body."""
    assumes_valid_accesses: ClassVar[bool] = False
    """Whether `--check-bounds` has to put its checks in before this."""

    @abstractmethod
    def run(self, root: ir.Operation, report: Report) -> None:
        """Changes `root` in place. Warnings go to `report`; errors are raised as `HcloptError`."""


class Check(Pass):
    """Only asks what is in the IR. It shares the inventory of a pipeline, so that nothing is sought twice."""

    only_checks = True

    def run(self, root: ir.Operation, report: Report) -> None:
        self.check(Inventory(root))

    @abstractmethod
    def check(self, inventory: Inventory) -> None: ...
