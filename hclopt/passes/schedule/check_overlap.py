from dataclasses import dataclass

from hclopt.analysis import overlap
from hclopt.analysis.touches import Touches
from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.schedule.in_place_calls import APART, doubtful_roots
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class CheckOverlap(Pass):
    """Assert, on entry to a function whose schedule has moved code, that its arguments do not overlap."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for function in find(root, ("func.func",)):
            if APART in function.attributes:
                del function.attributes[APART]
                _assert_apart(function, Touches())


def _assert_apart(function: ir.Operation, touches: Touches) -> None:
    build = Builder.at_start(ops.body(function), function.location)
    for other, argument in doubtful_roots(function, touches):
        are_apart = overlap.all_apart(build, [(touches.buffer_of(build, function, other), argument)])
        first = f"@{other}" if isinstance(other, str) else f"argument {other.arg_number}"
        message = f"{first} and argument {argument.arg_number} overlap, which the schedule does not allow for"
        build.op("cf.assert", [are_apart], msg=ir.StringAttr.get(message))
