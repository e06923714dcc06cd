"""convert-scf-to-cf adds the step before it compares, so a counter near the end of its type wraps and goes on."""

from hclopt.analysis import magnitudes
from hclopt.ir import ops, sizes
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED


def apply(inventory: Inventory) -> None:
    for loop in ops.walk(inventory.root, ("scf.for",)):
        function = ops.enclosing(loop, ops.FUNCTIONS)
        # optimize-loops has tested the bounds of its own loops.
        if _may_wrap(loop) and (function is None or OPTIMIZED not in function.attributes):
            _count_iterations(loop)


def _may_wrap(loop: ir.Operation) -> bool:
    start, end, step = list(loop.operands)[:3]
    width = sizes.bits(start.type)
    stride = ops.constant_integer(step) if width <= 64 else None
    if stride == 1:
        return False
    half = 1 << width - 1
    if "unsignedCmp" in loop.attributes or (stride is not None and stride < 0):
        return True
    is_slow = stride is not None and stride < magnitudes.SMALL_STEP
    if width == 64 and is_slow and magnitudes.is_below(start, magnitudes.FAR_FROM_THE_END):
        return False
    return not (magnitudes.is_below(end, half // 2) and magnitudes.is_below(step, half // 2))


def _count_iterations(loop: ir.Operation) -> None:
    build, (start, end, step) = Builder.before(loop), list(loop.operands)[:3]
    zero, one = (build.constant(number, start.type) for number in (0, 1))
    last = build.arith(
        "divui", build.arith("subi", build.arith("subi", end, start), one), build.arith("maxui", step, one)
    )
    has_any = build.compare("ult" if "unsignedCmp" in loop.attributes else "slt", start, end)
    for place, value in enumerate([zero, build.select(has_any, build.arith("addi", last, one), zero), one]):
        loop.operands[place] = value
    loop.attributes["unsignedCmp"] = ir.UnitAttr.get()
    number = ops.body(loop).arguments[0]
    users, inside = ops.uses(number), Builder.at_start(ops.body(loop), loop.location)
    counter = inside.arith("addi", start, inside.arith("muli", number, step))
    for user, place in users:
        user.operands[place] = counter
