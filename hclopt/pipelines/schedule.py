from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir.inventory import Inventory
from hclopt.pipelines import Pipeline


@dataclass(frozen=True)
class Schedule(Pipeline):
    """Apply the schedule ops of hcl and allo, or say why that could change the results."""

    def stages(self, inventory: Inventory) -> Iterator[str]:
        if not inventory.has("hcl", "allo"):
            return

        from hclopt.hcl import dialect

        if inventory.has(*dialect.with_role("handle", "hint", "schedule")):
            yield "apply-schedule"
