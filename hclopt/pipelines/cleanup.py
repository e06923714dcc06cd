from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir.inventory import Inventory
from hclopt.pipelines import Pipeline, after_all_folding, before_any_folding


@dataclass(frozen=True)
class Cleanup(Pipeline):
    """Fold constants, merge duplicates, and remove dead code, dead buffers and unused private symbols."""

    anchor = "any"

    def stages(self, inventory: Inventory) -> Iterator[str]:
        yield from before_any_folding(inventory)
        if inventory.has("affine.for"):
            yield "drop-empty-loops"
        yield "simplify,cse"
        if inventory.has("memref.alloc", "memref.alloca"):
            yield "memref-dce"
        yield "simplify"
        yield from after_all_folding(inventory)
        # An unregistered op may refer to any symbol, and symbol-dce fails rather than guess.
        if inventory.root.name == "builtin.module" and all(
            map(inventory.root.context.is_registered_operation, inventory.counts)
        ):
            yield "symbol-dce"
