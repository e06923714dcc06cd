import importlib
from dataclasses import dataclass, field

from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.workarounds import BEFORE
from hclopt.support.diagnostics import Report, UsageError


@dataclass(frozen=True)
class WorkAround(Pass):
    """Rewrite the ops that an upstream folder or conversion would get wrong, or fence them off from it."""

    anchor = "any"

    before: str = field(default="folding", metadata={"help": f"The step that follows: {', '.join(BEFORE)}"})

    def __post_init__(self) -> None:
        if self.before not in BEFORE:
            raise UsageError(f"'{self.before}' is no step", help=f"the steps are {', '.join(BEFORE)}")

    def run(self, root: ir.Operation, report: Report) -> None:
        inventory = Inventory(root)
        for workaround in [each for each in BEFORE[self.before] if each.may_apply(inventory)]:
            importlib.import_module(f"{__package__}.{workaround.module}").apply(inventory)
