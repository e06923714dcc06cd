"""Upstream has no conversion for ml_program's functions, which are func's under another name."""

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.ir.upstream_passes import run_passes


def apply(inventory: Inventory) -> None:
    for old in inventory.all("ml_program.func", "ml_program.subgraph"):
        if old.name == "ml_program.subgraph":
            run_passes(old, "topological-sort")
        new = Builder.before(old).op("func.func", regions=1, **ops.attributes(old))
        for block in ops.blocks(old):
            block.append_to(new.regions[0])
            if (ending := ops.terminator(block)).name in ("ml_program.return", "ml_program.output"):
                Builder.before(ending).op("func.return", list(ending.operands))
                ending.erase()
        old.erase()
