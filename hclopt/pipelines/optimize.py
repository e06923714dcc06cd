import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field

from hclopt.ir.inventory import Inventory
from hclopt.native import capabilities
from hclopt.passes.optimize.settings import Settings
from hclopt.pipelines import Pipeline, after_all_folding, before_any_folding, inside_gpu_modules_too
from hclopt.pipelines.bufferize import has_tensors, tensors_to_buffers
from hclopt.pipelines.lower_hcl import LowerHcl


@dataclass(frozen=True)
class Optimize(Settings, Pipeline):
    """Make the loops of affine, scf and linalg programs fast, with results that stay the same bit for bit."""

    assumes_valid_accesses = True

    fast_math: bool = field(default=False, metadata={"help": "Also reassociate, fuse and approximate"})

    def stages(self, found: Inventory) -> Iterator[str]:
        if found.has("transform"):
            yield "drop-transform-scripts"
        yield from LowerHcl().stages(found)
        yield from before_any_folding(found)
        if found.has("affine.for"):
            yield "drop-empty-loops"
        if has_tensors(found) or found.has("linalg.softmax"):
            yield from inside_gpu_modules_too(found, tensors_to_buffers(found, lambda: self._on_tensors(found)))
        if found.has("memref.copy"):
            yield "expand-strided-copies"
        if found.has("linalg"):
            yield "convert-linalg-to-loops"
        if found.has("scf.forall"):
            yield "scf-forall-to-for"
        if found.has("func.call") and found.has("scf", "affine"):
            yield "inline-small-functions"
        if self.fast_math:
            yield "expand-constant-powers,allow-fast-math"
        if found.has("scf", "affine"):
            yield f"simplify,cse,hoist-invariants,optimize-loops{{{self._options(Settings)}}}"
        if self.fast_math and found.has("math"):
            yield "approximate-math"
        yield from after_all_folding(found)

    def _options(self, of: type[Settings]) -> str:
        changed = [each.name for each in dataclasses.fields(of) if getattr(self, each.name) != each.default]
        return " ".join(f"{name.replace('_', '-')}={getattr(self, name)}".replace("=True", "") for name in changed)

    def _on_tensors(self, found: Inventory) -> Iterator[str]:
        if found.has("linalg") and capabilities.TELLS_INDEXING_MAPS:
            if self.fast_math and found.has("math.fpowi", "math.powf"):
                yield "expand-constant-powers"
            yield f"cse,compile-graphs{{{self._options(Optimize)}}}"
        if found.has("linalg.generic"):
            yield "fuse-elementwise"
