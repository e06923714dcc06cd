"""Vectorises a loop that appends to lists under a condition."""

from dataclasses import dataclass, replace

from hclopt.kernels import tree
from hclopt.kernels.transforms import strips, vectors
from hclopt.kernels.transforms.decision import LoopDecision, require
from hclopt.kernels.tree import WIDTHS, Apply, Body, Fold, Loop, Store, dependences
from hclopt.kernels.tree.dependences import Context, Site


@dataclass(frozen=True)
class Compress(LoopDecision):
    """For an innermost loop whose counters rise by one, right after the stores that they place."""

    lanes: int
    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return f"vectorised with packed stores, {self.lanes} at a time"

    def apply(self, context: Context, loop: Loop) -> Body:
        require(self.lanes > 1 and not tree.loops(loop.body), "it is no innermost loop, or has too few lanes")
        strips.require_cuttable(loop)
        vectors.require_vector_form(loop.body)
        sites = dependences.sites(loop.body)
        rises = [
            site for site in sites if not site.store.target.in_memory and loop.name not in site.store.target.variables
        ]
        require(rises, "it counts nothing")
        packed: dict[Store, Store] = {}
        checked: dict[Store, Store] = {}
        for rise in rises:
            counter, one = rise.store.target, tree.constant(1, rise.store.target.type)
            require(_is_increment(rise.store), vectors.CARRIED)
            packed[rise.store] = Fold(counter, tree.arith("addi", counter, one), one)
            checked[rise.store] = Store(tree.register(counter.type, [loop.index]), one)
            for site in (each for each in sites if each is not rise and counter in each.store.cells):
                op = _appended(site, rise, sites, loop.name)
                packed[site.store] = tree.scatter(site.store.target, op.computed, op.operands[0], [tree.PACKS])
                checked[site.store] = Store(tree.register(op.type, [loop.index]), op.operands[0])
        vectors.require_lanes(
            context, loop.holding(tree.map_stores(loop.body, lambda s: checked.get(s, s))), self.lanes
        )
        whole, rest = strips.whole_strips(loop, self.lanes)
        body = tree.map_stores(loop.body, lambda store: packed.get(store, store))
        return strips.present(replace(whole, lanes=self.lanes, body=body), rest)


def _is_increment(store: Store) -> bool:
    op = store.value
    if not isinstance(op, Apply) or op.name != "arith.addi" or op.type not in WIDTHS:
        return False
    return store.target in op.operands and any(isinstance(each, Apply) and each.number == 1 for each in op.operands)


def _appended(site: Site, rise: Site, sites: list[Site], lane: str) -> Apply:
    """The scatter of a store that the counter places, if nothing else in the loop touches its buffer."""
    op, target, counter = site.store.value, site.store.target, rise.store.target
    require(isinstance(op, Apply) and op.name == tree.SCATTER, vectors.CARRIED)
    assert isinstance(op, Apply)
    place = op.computed.get(len(target.indices) - 1)
    while isinstance(place, Apply) and place.name in ("arith.index_cast", "arith.extsi"):
        place = place.operands[0]
    is_placed = place == counter and len(op.computed) == 1 and lane not in target.variables
    carried = [cell for cell in tree.reads_of(op.operands[0]) if not cell.in_memory and cell == counter]
    require(is_placed and not carried and target.buffer.is_contiguous and _is_just_before(site, rise), vectors.CARRIED)
    mentions = sum(cell.buffer is target.buffer for each in sites for cell in each.store.cells)
    require(mentions == 1, "it touches the list in other ways too")
    return op


def _is_just_before(site: Site, rise: Site) -> bool:
    """Whether both are in one side of the same conditions."""
    if site.path[:-1] != rise.path[:-1] or site.path[-1][0] > rise.path[-1][0]:
        return False
    holder = site.path[-2][1] if len(site.path) > 1 else None
    return holder is None or isinstance(holder, Store) or (site.store in holder.body) == (rise.store in holder.body)
