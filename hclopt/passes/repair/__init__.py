"""Passes that mend the invalid IR of front ends. They run while the input is read, before anything verifies it."""

# In the order in which --repair runs them: each may leave work for those after it.
PASSES = {
    "repair-caller-values": "passes.repair.caller_values:RepairCallerValues",
    "repair-tensor-updates": "passes.repair.tensor_updates:RepairTensorUpdates",
    "repair-branch-values": "passes.repair.misplaced_values:RepairBranchValues",
    "repair-order": "passes.repair.misplaced_values:RepairOrder",
    "repair-signedness": "passes.repair.signedness:RepairSignedness",
    "repair-call-layouts": "passes.repair.call_layouts:RepairCallLayouts",
    "repair-index-casts": "passes.repair.index_casts:RepairIndexCasts",
    "repair-affine-operands": "passes.repair.affine_operands:RepairAffineOperands",
}
