"""Splits the iterations of a loop into parts, each of which is simpler than the whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from hclopt.analysis.linear import Linear, tightest, variable
from hclopt.kernels import tree
from hclopt.kernels.transforms import distribution, strips
from hclopt.kernels.transforms.decision import Illegal, LoopDecision, require
from hclopt.kernels.transforms.interchange import simplify
from hclopt.kernels.tree import Body, Cell, If, Loop, Node, Scope, Store, bounds, extents, strides
from hclopt.kernels.tree.dependences import Context


@dataclass(frozen=True)
class SplitEdges(LoopDecision):
    """The conditions on its index vanish from the middle, which is the one part that is not final."""

    takes_irregular_loops = True

    @property
    def remark(self) -> str:
        return "split, so that only its edges test the index"

    def apply(self, context: Context, loop: Loop) -> Body:
        strips.require_cuttable(loop)
        needed: list[Linear] = []
        middle = extents.middles([*context.loops, loop])
        body = tuple(_settled(loop.body, context.inside(loop).loops, (), needed))
        require(body and needed, "it has no condition on its index, or nothing to do in the middle")
        rising = [each for each in needed if each.coefficient(loop.name) == 1]
        starts = tightest([*loop.lower, *(loop.index - each for each in rising)], max)
        ends = tightest([*loop.upper, *(each + loop.index + 1 for each in needed if each not in rising)], min)
        start = max(starts, key=lambda each: extents.typical(each, middle))
        end = min(ends, key=lambda each: extents.typical(each, middle))
        in_order = context.open([*(start - each for each in starts), *(each - end for each in ends), end - start])
        edge, steady = replace(loop, is_final=True, threads=1), replace(loop, lower=(start,), upper=(end,), body=body)
        pieces = strips.present(replace(edge, upper=(start,)), steady, replace(edge, lower=(end,)))
        return tree.guarded(in_order, pieces, [replace(loop, is_fallback=True)])


def _settled(body: Body, around: tuple[Loop, ...], inner: tuple[Loop, ...], needed: list[Linear]) -> Iterator[Node]:
    """With each condition on the index of the last loop `around` as it is in the middle. Adds what that takes."""
    name, middle = around[-1].name, extents.middles([*around, *inner, *(n for n in body if isinstance(n, Loop))])

    def settled(nodes: Body, *loops: Loop) -> Body:
        return tuple(_settled(nodes, around, (*inner, *loops), needed))

    def settles(condition: Linear) -> bool:
        """Whether it holds in the middle for all iterations of the inner loops."""
        least = bounds.lowest(condition, inner) if name in condition.variables else None
        if least is None or least.coefficient(name) not in (1, -1) or extents.typical(least, middle) < 0:
            return False
        needed.append(least)
        return True

    for node in body:
        if isinstance(node, If):
            failing = [each for each in node.conditions if extents.typical(each, middle) < 0]
            if any(settles(-each - 1) for each in failing):
                yield from settled(node.otherwise)
            else:
                others = [each for each in node.conditions if each in failing or not settles(each)]
                yield from tree.guarded(others, settled(node.body), settled(node.otherwise) if others else ())
        elif isinstance(node, Loop):
            node = replace(
                node, lower=_moving(node.lower, name, 1, settles), upper=_moving(node.upper, name, -1, settles)
            )
            yield from [node.holding(inside)] if (inside := settled(node.body, node)) else []
        else:
            yield node if isinstance(node, Store) else tree.with_bodies(node, settled)


def _moving(ends: tuple[Linear, ...], name: str, sign: int, settles: Callable[[Linear], bool]) -> tuple[Linear, ...]:
    """In the middle, a window has the one bound that moves with the index."""
    moving = [each for each in ends if name in each.variables]
    if len(moving) != 1:
        return ends
    return tuple(each for each in ends if each == moving[0] or not settles((moving[0] - each) * sign))


@dataclass(frozen=True)
class SplitWhole(LoopDecision):
    """A tile that lies within the other bounds has just its own, which come last."""

    @property
    def remark(self) -> str:
        return "with a version for whole tiles"

    def apply(self, context: Context, loop: Loop) -> Body:
        whole = replace(loop, lower=loop.lower[-1:], upper=loop.upper[-1:])
        fits = [*(whole.lower[0] - each for each in loop.lower), *(each - whole.upper[0] for each in loop.upper)]
        return tree.guarded(context.open(fits), [whole], [replace(loop, is_fallback=True)])


@dataclass(frozen=True)
class SplitAtWrite(LoopDecision):
    """For a loop that reads one element throughout and writes it once: before that iteration, it, and after it."""

    @property
    def remark(self) -> str:
        return "split at the iteration that writes what the others read"

    def apply(self, context: Context, loop: Loop) -> tuple[Loop, ...]:
        strips.require_cuttable(loop)
        stores = tree.stores(loop.body)
        inner = {each.name for each in tree.loops(loop.body)}
        for target in (store.target for store in stores if strides.stride(store.target, loop.name) == 1):
            for cell in (cell for store in stores for cell in store.reads if _is_in_row(cell, target, loop.name)):
                at = loop.index + cell.indices[-1] - target.indices[-1]
                if at.variables.isdisjoint(inner):
                    parts = [loop.within(upper=[at]), loop.within([at], [at + 1]), loop.within([at + 1])]
                    return tuple(simplify(context, part) for part in parts)
        raise Illegal("no iteration writes what all read")


def _is_in_row(cell: Cell, target: Cell, name: str) -> bool:
    same_row = cell.buffer is target.buffer and cell.indices[:-1] == target.indices[:-1]
    return same_row and cell.in_memory and name not in cell.variables


@dataclass(frozen=True)
class SplitTriangle(LoopDecision):
    """For a loop whose first inner loop grows with it. Within a strip, the part that all iterations share goes first.

    That rectangle is the one loop of this name that is not final.
    """

    width: int

    @property
    def remark(self) -> str:
        return "split into rectangles and triangles"

    def apply(self, context: Context, loop: Loop) -> Body:
        place, inner = next(((n, node) for n, node in enumerate(loop.body) if tree.loops([node])), (0, None))
        if not isinstance(inner, Loop) or self.width < 2:
            raise Illegal("it has no first inner loop outside conditions, or a strip is too narrow")
        strips.require_cuttable(loop, inner)
        grows = loop.name not in inner.lower[0].variables and inner.upper[0].coefficient(loop.name) == 1
        require(grows, "its first inner loop does not grow with it")
        whole, last_rows = strips.whole_strips(loop, self.width)
        over, first = replace(whole, name=f"{loop.name}s"), variable(f"{loop.name}s")
        strip = replace(loop, lower=(first,), upper=(first + self.width,), threads=1)
        corner, inside = inner.upper[0].substitute({loop.name: first}), context.inside(over)
        earlier = [*loop.body[:place], replace(inner, upper=(corner,))]
        # What lives for one iteration of the inner loop never passes between its two parts, so each has its own.
        own = {
            cell: tree.register(cell.type, cell.indices)
            for cell in tree.cells(inner.body)
            if not cell.in_memory and inner.name in cell.variables
        }
        rest = simplify(inside, inner.within([corner])).holding(tree.redirect(inner.body, own.get))
        later = [replace(rest, is_final=True), *loop.body[place + 1 :]]
        require(distribution.may_part(inside, strip, earlier, later), "the rectangle depends on the triangle")
        buffers, pieces = distribution.spill([strip.holding(earlier), replace(strip, body=tuple(later), is_final=True)])
        return (over.holding([Scope(buffers, pieces)] if buffers else pieces), *strips.present(last_rows))
