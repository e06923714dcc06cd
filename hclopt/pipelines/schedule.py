from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir.inventory import Inventory
from hclopt.pipelines import Pipeline


@dataclass(frozen=True)
class Schedule(Pipeline):
    """Apply the schedule ops of hcl and allo, or say why that could change the results."""

    def stages(self, found: Inventory) -> Iterator[str]:
        if not found.has("hcl", "allo"):
            return

        from hclopt.hcl import dialect

        if found.has(*dialect.with_role("handle", "hint", "schedule")):
            yield "apply-schedule"
