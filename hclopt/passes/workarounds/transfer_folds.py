"""The folders of vector transfers on tensors overlook masks and permutation maps.

A masked read that is written out whole becomes its source, and a read is forwarded past a write that crosses it.
"""

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.passes.workarounds.fences import fence_operand


def apply(inventory: Inventory) -> None:
    for function in ops.walk(inventory.root, ops.FUNCTIONS):
        transfers = ops.walk(function, ("vector.transfer_read", "vector.transfer_write"))
        on_tensors = [op for op in transfers if any(ops.is_tensor(value.type) for value in op.operands)]
        if not all(map(is_plain, on_tensors)):
            for op in on_tensors:
                # A write hides where its vector comes from, and a read where it reads.
                rank = op.attributes["permutation_map"].value.n_dims
                hidden = [0] if op.name == "vector.transfer_write" else range(1, 1 + rank)
                for number in hidden:
                    fence_operand(op, number)


def is_plain(transfer: ir.Operation) -> bool:
    map_ = transfer.attributes["permutation_map"].value
    is_masked = list(transfer.attributes["operandSegmentSizes"])[-1] or transfer.parent.operation.name == "vector.mask"
    return not is_masked and map_ == ir.AffineMap.get_minor_identity(map_.n_dims, min(map_.n_dims, len(map_.results)))
