from dataclasses import dataclass
from typing import Any

from hclopt.ir.inventory import find
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class EmbedPtx(Pass):
    """Turn each gpu.module into a gpu.binary that holds its PTX text."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for module in find(root, ("builtin.module",)):
            run_passes(module, "gpu-module-to-binary{format=isa}")
        for binary in find(root, ("gpu.binary",)):
            binary.attributes["objects"] = ir.ArrayAttr.get([_without_times(each) for each in objects(binary)])


def objects(binary: ir.Operation) -> list[Any]:
    from mlir._mlir_libs._mlirDialectsGPU import ObjectAttr

    return [ObjectAttr(each) for each in binary.attributes["objects"]]


def _without_times(compiled: Any) -> ir.Attribute:
    """Upstream records how long compiling took, so equal input would not give equal output."""
    named = ir.DictAttr(compiled.properties) if compiled.properties is not None else ()
    properties = ir.DictAttr.get({each.name: each.attr for each in named if not each.name.endswith("TimeInMs")})
    return compiled.get(compiled.target, compiled.format, compiled.object, properties, compiled.kernels)
