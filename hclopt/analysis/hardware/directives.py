"""What the attributes of a loop or a function ask of Vitis, and which loops it pipelines unasked."""

from hclopt.analysis import affine_forms
from hclopt.analysis.linear import Linear, number
from hclopt.analysis.touches import Touches
from hclopt.ir import ops
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir

DATAFLOW, INTERVAL, UNROLL = "dataflow", "pipeline_ii", "unroll"
TOP = "hclopt.top"
STAGED = "hclopt.staged"
"""On a region whose kernels were written to run in turn."""
FLUSHES = "hclopt.flushes"
"""On a pipeline that has to finish the iterations that it has begun, while the next one waits for a stream."""
FOLLOWS = "hclopt.follows"
"""On the call of a kernel, if C simulation has to run the kernels side by side: those that must have ended."""
COUNTED_LOOPS = ("affine.for", "scf.for")
LOOPS = (*COUNTED_LOOPS, "scf.while", "scf.parallel")

# The default of `config_compile -pipeline_loops`.
_MOST_UNROLLED_UNASKED = 64


def interval(op: ir.Operation) -> int | None:
    """0 turns pipelining off."""
    if (asked := ops.attribute(op, INTERVAL)) is None:
        return None
    if not isinstance(asked, ir.IntegerAttr) or asked.value < 0:
        problem = f"pipeline_ii must be an integer of 0 or more, not {asked}"
        raise error_at(op, problem, help="for example: pipeline_ii = 1")
    return int(asked.value)


def unroll_factor(op: ir.Operation) -> int | None:
    """0 unrolls the whole loop."""
    if (asked := ops.attribute(op, UNROLL)) is None:
        return None
    if not isinstance(asked, ir.IntegerAttr | ir.UnitAttr | ir.BoolAttr) or getattr(asked, "value", 0) < 0:
        raise error_at(op, f"unroll must be an integer of 0 or more, not {asked}", help="0 unrolls the whole loop")
    return int(getattr(asked, "value", 0))


def is_region(op: ir.Operation) -> bool:
    return DATAFLOW in op.attributes


def takes_turns(module: ir.Operation) -> bool:
    """Whether its kernels cannot be run one after another."""
    return any(FOLLOWS in op.attributes for op in ops.walk(module, ("func.call",)))


def loop_name(loop: ir.Operation) -> str:
    return ops.string_attribute(loop, "loop_name")


def constant_trips(loop: ir.Operation) -> int | None:
    """Where the bounds are plain constants."""

    def form(value: ir.Value) -> Linear | None:
        return None if (constant := ops.constant_integer(value)) is None else number(constant)

    if loop.name not in COUNTED_LOOPS:
        return None
    (range_,) = affine_forms.read_loop(loop, form)
    lower, upper = ([bound.constant for bound in side if bound is not None] for side in range_[1:3])
    is_constant = (len(lower), len(upper)) == (len(range_.lower), len(range_.upper))
    return max(0, -((max(lower) - min(upper)) // range_.step)) if is_constant and range_.step else None


class Pipelining:
    """Vitis pipelines the outermost loop whose inner loops are short enough to unroll. Valid until the IR changes."""

    def __init__(self, touches: Touches) -> None:
        self._touches = touches
        self._copies: dict[ir.Operation, int | None] = {}

    def target(self, loop: ir.Operation) -> int:
        """The interval that Vitis aims at, or 0. The loop stands in no pipeline."""
        if is_region(loop):
            return 0
        asked = interval(loop)
        return int(self._copies_inside(loop) is not None) if asked is None else asked

    def _copies_inside(self, op: ir.Operation) -> int | None:
        """How often the innermost body would be repeated. None if Vitis would not unroll that."""
        if op not in self._copies:
            self._copies[op] = None  # What a recursive call sees.
            each = [self._copies_of(child) for child in ops.children(op) if child.regions or child.name == "func.call"]
            most = max(filter(None, each), default=1)
            self._copies[op] = most if None not in each and most <= _MOST_UNROLLED_UNASKED else None
        return self._copies[op]

    def _copies_of(self, op: ir.Operation) -> int | None:
        if (callee := self._touches.callee(op)) is not None:
            return None if is_region(callee) or ops.walk(callee, LOOPS) else self._copies_inside(callee)
        if op.name not in LOOPS or (inside := self._copies_inside(op)) is None:
            return self._copies_inside(op)
        if (trips := constant_trips(op)) is None or is_region(op):
            return None
        if (factor := unroll_factor(op)) is not None and not 0 < factor < trips:
            return inside
        return None if interval(op) is not None or factor else inside * trips
