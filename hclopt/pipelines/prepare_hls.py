from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.hcl import dialect
from hclopt.ir.inventory import Inventory
from hclopt.passes.hardware.copy_yielded_tensors import BRANCHES
from hclopt.passes.hcl.define_library_functions import library_declarations
from hclopt.passes.lowering.spell_in_arith import SPELT
from hclopt.pipelines import (
    Pipeline,
    after_all_folding,
    before_any_folding,
    in_each_module,
    lower_affine,
    workarounds_before,
)
from hclopt.pipelines.bufferize import has_tensors, tensors_to_buffers
from hclopt.pipelines.schedule import Schedule


@dataclass(frozen=True)
class PrepareHls(Pipeline):
    """Apply the schedule, and leave only loops over buffers, with the types of hcl and allo. --emit=hls runs this."""

    def stages(self, inventory: Inventory) -> Iterator[str]:
        if inventory.has("transform"):
            yield "drop-transform-scripts"
        yield from Schedule().stages(inventory)
        for names, step in (
            (dialect.with_role("handle", "hint", "schedule"), "drop-schedule-hints"),
            (("allo.grid_map",), "lower-grid-maps"),
            (dialect.named("and", "or", "logical_and", "logical_or"), "lower-logic"),
            (("allo.transform_layout",), "lower-transform-layout"),
        ):
            if inventory.has(*names):
                yield step
        if library_declarations(inventory.root):
            yield "define-library-functions"
        yield from before_any_folding(inventory)
        if inventory.has("cf.br", "cf.cond_br", "cf.switch"):
            yield in_each_module(inventory, "lift-cf-to-scf")
        if has_tensors(inventory) or inventory.has("linalg.softmax"):
            if inventory.has(*BRANCHES):
                yield "copy-yielded-tensors"
            # Arrays in hardware are never freed.
            yield from (step for step in tensors_to_buffers(inventory) if step != "free-temporaries")
        if inventory.has("linalg"):
            yield "convert-linalg-to-loops"
        if inventory.has("scf.forall"):
            yield "scf-forall-to-for"
        if inventory.has("affine.delinearize_index", "affine.linearize_index"):
            yield "affine-expand-index-ops"
        if inventory.has("affine.parallel"):
            yield from lower_affine(inventory)
        if inventory.has("math.ipowi"):
            yield in_each_module(inventory, "convert-math-to-funcs,lift-cf-to-scf")
        yield from workarounds_before("arithmetic", inventory)
        if inventory.has(*SPELT):
            yield "spell-in-arith"
        yield from after_all_folding(inventory)
