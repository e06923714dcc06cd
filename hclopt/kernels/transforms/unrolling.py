from dataclasses import dataclass

from hclopt.kernels import tree
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Body, Loop
from hclopt.kernels.tree.dependences import Context

_MOST_COPIES = 64


@dataclass(frozen=True)
class Unroll(LoopDecision):
    """Wholly, so that neighbouring elements are met side by side."""

    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return "unrolled"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(0 < (loop.trips or 0) <= _MOST_COPIES, f"its length is no constant from 1 to {_MOST_COPIES}")
        require(not tree.loops(loop.body), "it is no innermost loop")
        copies = unrolled(loop)
        require(copies, "it does nothing")
        return copies


def unrolled(loop: Loop) -> Body:
    indices = (loop.lower[0] + trip * loop.step for trip in range(loop.trips or 0))
    return tuple(node for index in indices for node in tree.substitute(loop.body, {loop.name: index}))
