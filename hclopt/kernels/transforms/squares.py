from dataclasses import dataclass, replace

from hclopt.kernels import tree
from hclopt.kernels.transforms import strips, vectors
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import Body, Loop, Store, dependences, strides
from hclopt.kernels.tree.dependences import Context


@dataclass(frozen=True)
class Squares(LoopDecision):
    """For two loops that write along one and read along the other: squares that are transposed in registers."""

    side: int
    squares: int = 4
    """A few in one direction, and all in the other, keep both the pages and the prefetcher in hand."""

    @property
    def remark(self) -> str:
        return "tiled, and transposed in registers"

    def apply(self, context: Context, loop: Loop) -> Body:
        band, side = tree.band(loop), self.side
        body = band[-1].body
        require(len(band) == 2 and all(isinstance(node, Store) for node in body), "it is not two loops around stores")
        require(side in (4, 8, 16) and self.squares > 0, "a side is 4, 8 or 16 long")
        strips.require_cuttable(*band)
        require(not tree.steers(loop.name, loop.body), "it is no rectangle")
        targets = [store.target for store in tree.stores(body)]
        along, across = band if all(strides.stride(cell, loop.name) == 1 for cell in targets) else band[::-1]
        written = {cell.buffer for cell in targets}
        crossing = [cell for cell in tree.cells(body) if strides.is_scattered(cell, along.name)]
        is_square = all(cell.buffer not in written and strides.stride(cell, across.name) == 1 for cell in crossing)
        require(is_square, "it does not write along one loop and read along the other")
        is_carried = dependences.carries(context, loop) or dependences.carries(context.inside(loop), band[1])
        require(not is_carried, "its iterations depend on each other")
        vectors.require_lanes(context.inside(across), along.holding(body), side)

        (rows, last_rows), (columns, last_columns) = strips.whole_strips(across, side), strips.whole_strips(along, side)
        copies = [node for n in range(side) for node in tree.substitute(body, {across.name: across.index + n})]
        block = replace(columns, name=f"{along.name}t", step=self.squares * side, threads=loop.threads)
        square = replace(columns.within([block.index], [block.index + block.step]), lanes=side, threads=1)
        rows, across = (replace(each, threads=1) for each in (rows, across))
        edges = [(across, last_columns), (last_rows, replace(columns, step=1, threads=1))]
        return (
            *tree.nest([block, rows, square], copies),
            *(node for pair in edges if all(each.trips != 0 for each in pair) for node in tree.nest(pair, body)),
        )
