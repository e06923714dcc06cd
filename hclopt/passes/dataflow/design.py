"""The streams and regions of one module."""

from collections.abc import Iterator

from hclopt.analysis.touches import Touches
from hclopt.hcl import streams
from hclopt.ir import ops
from hclopt.ir.inventory import CONTAINERS, find
from hclopt.native.bindings import ir
from hclopt.passes.dataflow import regions
from hclopt.passes.dataflow.families import Families


class Design:
    """Valid until the IR changes."""

    def __init__(self, module: ir.Operation) -> None:
        self.module, self.touches = module, Touches()
        self.members = [op for op in ops.children(module) if op.name not in CONTAINERS]
        self.every = [op for member in self.members for op in ops.walk(member)]
        self.regions = [
            (function, region)
            for function in self.members
            if function.name == "func.func"
            for region in regions.find(function, self.touches)
        ]
        self.families = Families(self.every, self.touches)
        self.channels = regions.channels([region for _, region in self.regions], self.families, self.touches)


def designs(root: ir.Operation) -> Iterator[Design]:
    streams.shield(root)
    return map(Design, find(root, CONTAINERS))
