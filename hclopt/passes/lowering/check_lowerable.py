import re
from dataclasses import dataclass

from hclopt.diagnostics import Diagnostic, HcloptError, Report
from hclopt.ir import ops, printing
from hclopt.ir.bindings import ir
from hclopt.ir.context import position
from hclopt.ir.foreign import ELIDED_WEIGHTS_REMEDY
from hclopt.ir.inventory import count_ops
from hclopt.passes import Pass
from hclopt.passes.lowering.leftovers import refusal

_CONSTANTS = {
    "arith.constant": "value",
    "tosa.const": "values",
    "memref.global": "initial_value",
    "ml_program.global": "value",
    "llvm.mlir.global": "value",
}
_BLOB = re.compile(rb'^ +(\S.*?): "0x', re.MULTILINE)


@dataclass(frozen=True)
class CheckLowerable(Pass):
    """Fail on what no pass can lower, before a pass trips over it: unknown ops, GPU code and elided weights."""

    only_checks = True

    def run(self, root: ir.Operation, report: Report) -> None:
        counts = count_ops(root)
        hopeless = {
            name
            for name in counts
            if not root.context.is_registered_operation(name) or (name.startswith("gpu.") and name != "gpu.module")
        }
        if hopeless:
            found = ops.walk(root, hopeless)
            raise refusal([op for op in found if ops.enclosing(op, hopeless) is None])
        if counts.keys() & _CONSTANTS.keys():
            _check_weights(root)


def _resource_key(op: ir.Operation) -> str | None:
    value = ops.attribute(op, _CONSTANTS[op.name])
    if isinstance(value, ir.DenseElementsAttr | ir.IntegerAttr | ir.FloatAttr):
        return None
    found = re.match(r"dense_resource<(.*?)> :", str(value))
    return found[1] if found else None


def _check_weights(root: ir.Operation) -> None:
    holders = [(op, key) for op in ops.walk(root, _CONSTANTS) if (key := _resource_key(op))]
    if not holders:
        return
    # The bindings cannot ask a resource for its data, but the printer lists those that have any.
    present = {key.decode() for key in _BLOB.findall(printing.text(root).rpartition(b"\n{-#\n")[2])}
    if missing := [(op, key) for op, key in holders if key not in present]:
        raise HcloptError(
            Diagnostic(
                f"the data of this constant is elided: the file has no resource '{key}'",
                position(op.location),
                help=ELIDED_WEIGHTS_REMEDY if number == len(missing) - 1 else "",
            )
            for number, (op, key) in enumerate(missing)
        )
