from dataclasses import dataclass

from hclopt.ir import ops, weights
from hclopt.ir.context import position
from hclopt.ir.foreign import ELIDED_WEIGHTS_REMEDY
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes import Check
from hclopt.passes.lowering.leftovers import refusal
from hclopt.support.diagnostics import Diagnostic, HcloptError


@dataclass(frozen=True)
class CheckLowerable(Check):
    """Fail on what no pass can lower, before a pass trips over it: unknown ops, GPU code and elided weights."""

    def check(self, inventory: Inventory) -> None:
        root, counts = inventory.root, inventory.counts
        hopeless = {
            name
            for name in counts
            if not root.context.is_registered_operation(name) or (name.startswith("gpu.") and name != "gpu.module")
        }
        if hopeless:
            raise refusal([op for op in ops.walk(root, hopeless) if ops.enclosing(op, hopeless) is None])
        if counts.keys() & weights.HOLDERS.keys():
            _check_weights(root)


def _check_weights(root: ir.Operation) -> None:
    held = [(op, resource) for op, resource in weights.resources(root) if 0 not in resource.type.shape]
    if missing := [(op, weights.resource_name(resource)) for op, resource in held if not weights.blob(resource)]:
        raise HcloptError(
            Diagnostic(
                f"the data of this constant is elided: the file has no resource '{key}'",
                position(op.location),
                help=ELIDED_WEIGHTS_REMEDY if number == len(missing) - 1 else "",
            )
            for number, (op, key) in enumerate(missing)
        )
    for op, resource in held:
        weights.check_size(op, resource)
