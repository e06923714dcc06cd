"""Reorders and tiles perfectly nested loops."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hclopt.analysis.linear import Linear, tightest
from hclopt.kernels import tree
from hclopt.kernels.transforms.decision import Illegal, LoopDecision, require
from hclopt.kernels.tree import Body, Loop, dependences
from hclopt.kernels.tree.dependences import Context


def rebound(context: Context, band: Sequence[Loop], wanted: Sequence[Loop]) -> list[Loop] | None:
    """Bounds for the same iterations in another order, by Fourier-Motzkin. None if they would need a division."""
    constraints = [each for loop in band for each in loop.constraints]
    headers: list[Loop] = []
    for loop in reversed(wanted):
        lower, upper, others = [], [], []
        for each in constraints:
            factor = each.coefficient(loop.name)
            if factor == 1:
                lower.append(loop.index - each)
            elif factor == -1:
                upper.append(each + loop.index + 1)
            elif factor == 0:
                others.append(each)
            else:
                return None
        headers.insert(0, replace(loop, lower=tightest(lower, max), upper=tightest(upper, min)))
        constraints = list(tightest([*others, *headers[0].entry_conditions], min))
    for depth, header in enumerate(headers):
        headers[depth] = simplify(context.inside(*headers[:depth]), header)
    return headers


def simplify(context: Context, loop: Loop) -> Loop:
    """Without the bounds that others imply."""

    def needed(bounds: Sequence[Linear], sign: int) -> tuple[Linear, ...]:
        kept = list(bounds)
        for bound in bounds:
            if any(other is not bound and context.implies((other - bound) * sign) for other in kept):
                kept.remove(bound)
        return tuple(kept)

    return replace(loop, lower=needed(loop.lower, 1), upper=needed(loop.upper, -1))


def _reordered(context: Context, band: Sequence[Loop], wanted: Sequence[Loop]) -> list[Loop]:
    require(dependences.allows_order(context, band, wanted), "an iteration would overtake one that it depends on")
    if (headers := rebound(context, band, wanted)) is None:
        raise Illegal("the new bounds would need a division")
    return headers


@dataclass(frozen=True)
class Interchange(LoopDecision):
    order: tuple[str, ...]
    """Of the loop and those that are perfectly nested in it."""

    @property
    def remark(self) -> str:
        return "interchanged"

    def apply(self, context: Context, loop: Loop) -> tuple[Loop]:
        band = {each.name: each for each in tree.band(loop)[: len(self.order)]}
        require(sorted(band) == sorted(self.order), "those are not the loops that are perfectly nested in it")
        *_, last = band.values()
        headers = _reordered(context, list(band.values()), [band[name] for name in self.order])
        return (headers[0].holding(tree.nest(headers[1:], last.body)),)


@dataclass(frozen=True)
class Block(LoopDecision):
    """Tiles the first and the last of some perfectly nested loops, for the caches."""

    rows: int
    columns: int

    @property
    def remark(self) -> str:
        return f"tiled {self.rows}x{self.columns}"

    def apply(self, context: Context, loop: Loop) -> Body:
        *others, last = band = tree.band(loop)
        require(others and self.rows and self.columns, "no loop is perfectly nested in it, or the tile is empty")
        # With the last loop free to go outermost, every order in between is legal too.
        all_columns = _reordered(context, band, [last, *others])[0]
        down = Loop(f"{loop.name}t", loop.lower, loop.upper, (), self.rows, threads=loop.threads, label=loop.label)
        across = Loop(f"{last.name}t", all_columns.lower, all_columns.upper, (), self.columns, label=last.label)
        rows, columns = (
            each.within([over.index], [over.index + over.step]) for each, over in ((loop, down), (last, across))
        )
        return tree.nest([down, across, replace(rows, threads=1), *others[1:], columns], last.body)
