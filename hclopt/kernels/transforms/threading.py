from dataclasses import dataclass, replace

from hclopt.kernels import tree
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Loop, dependences
from hclopt.kernels.tree.dependences import Context


@dataclass(frozen=True)
class Threads(LoopDecision):
    """Shares out the iterations."""

    count: int
    takes_transformed_loops = True
    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return f"on {self.count} threads"

    def apply(self, context: Context, loop: Loop) -> tuple[Loop]:
        require_one_thread(context, loop, self.count)
        require(loop.upper and not loop.steps_back, "data decides when it ends, or it does some iterations twice")
        require(not dependences.carries(context, loop), "its iterations depend on each other")
        require(tree.writes_vary_with(loop), "it writes a variable that its iterations share")
        return (replace(loop, threads=self.count),)


def require_one_thread(context: Context, loop: Loop, wanted: int) -> None:
    is_free = all(each.threads == 1 for each in (*context.loops, *tree.loops([loop])))
    require(wanted == 1 or (wanted > 1 and is_free), "there are threads already, or none is asked for")
