from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_MARK = "hclopt.wrapper"


@dataclass(frozen=True)
class WrapGpuModules(Pass):
    """Put each gpu.module's functions and globals into a builtin.module inside it.

    Upstream's module passes cannot run on a gpu.module, and declare what they need outside it.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        for container in find(root, ("gpu.module",)):
            contents = ops.children(container)
            # A kernel has to stay directly in its gpu.module, and with it whatever it refers to.
            if any(op.name == "gpu.func" for op in contents):
                continue
            wrapper = Builder.at_end(ops.body(container), container.location).op("builtin.module", regions=1)
            wrapper.attributes[_MARK] = ir.UnitAttr.get()
            block = wrapper.regions[0].blocks.append()
            for op in contents:
                block.append(op)


@dataclass(frozen=True)
class UnwrapGpuModules(Pass):
    """Undo wrap-gpu-modules."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for wrapper in find(root, ("builtin.module",)):
            if _MARK in wrapper.attributes:
                for op in ops.children(wrapper):
                    op.move_before(wrapper)
                wrapper.erase()
