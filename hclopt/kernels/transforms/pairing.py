"""Takes the steps of a product of small integers two at a time, as CPUs multiply and add pairs of 16 bits."""

from dataclasses import dataclass, replace

from hclopt.analysis.linear import ZERO, Linear
from hclopt.kernels import tree
from hclopt.kernels.emit import dots
from hclopt.kernels.transforms import contraction, strips
from hclopt.kernels.transforms.decision import Illegal, LoopDecision, require
from hclopt.kernels.tree import Apply, Body, Loop, Store, Value, intervals
from hclopt.kernels.tree.dependences import Context

_UNLIKE = "it is no sum of products of integers of 16 bits"


@dataclass(frozen=True)
class Pair(LoopDecision):
    """For a perfect nest around one such sum in memory. The last step of an odd number is a nest of its own."""

    @property
    def remark(self) -> str:
        return "takes two steps of its sum at once"

    def apply(self, context: Context, loop: Loop) -> Body:
        nest = contraction.accumulation(loop)
        if nest is None or tree.band(loop)[-1].body != (nest.store,):
            raise Illegal(_UNLIKE)
        store, factors = nest.store, _factors(nest.store)
        steps = next((each for each in reversed(nest.band) if each not in nest.parallel), None)
        if steps is None or any(cell.buffer is store.target.buffer for each in factors for cell in tree.reads_of(each)):
            raise Illegal(_UNLIKE)
        strips.require_cuttable(steps)
        require(not tree.steers(steps.name, nest.band), "a bound depends on the step")
        first = steps.lower[0] + steps.index * 2
        words = [_word(*(_at(each, steps.name, first + n) for n in (0, 1))) for each in factors]
        # Integers wrap around alike in any order, if no flag says that they do not.
        paired = Store(store.target, tree.arith("addi", store.target, Apply(dots.PAIRS, tuple(words), "i32")))
        plain = Store(store.target, tree.arith("addi", store.target, tree.arith("muli", *factors)))
        halved = replace(steps, lower=(ZERO,), upper=((steps.upper[0] - steps.lower[0]) // 2,))
        pieces = [(halved, paired), (replace(strips.whole_strips(steps, 2)[1], is_final=False), plain)]
        return tuple(
            node
            for own, statement in pieces
            if own.trips != 0
            for node in tree.nest([own if each is steps else each for each in nest.band], [statement])
        )


def _factors(store: Store) -> tuple[Value, ...]:
    total = store.value
    if (
        not isinstance(total, Apply)
        or total.name != "arith.addi"
        or total.type != "i32"
        or store.target not in total.operands
    ):
        raise Illegal(_UNLIKE)
    product, known = total.operands[total.operands[0] == store.target], intervals.Intervals()
    if not isinstance(product, Apply) or product.name != "arith.muli":
        raise Illegal(_UNLIKE)
    require(all(intervals.lies_in(known.of(each), intervals.of_type("i16")) for each in product.operands), _UNLIKE)
    return product.operands


def _at(value: Value, name: str, index: Linear) -> Value:
    (moved,) = tree.stores(tree.substitute([Store(tree.register(value.type, []), value)], {name: index}))
    return moved.value


def _word(low: Value, high: Value) -> Value:
    """Both factors are packed alike, so it does not matter which half comes first in memory."""
    halves = tree.arith("andi", low, tree.constant(0xFFFF, "i32")), tree.arith("shli", high, tree.constant(16, "i32"))
    return tree.arith("ori", *halves)
