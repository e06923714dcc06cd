"""Passes that mend the faulty IR of front ends. --repair runs them while the input is read, before any other pass."""

# --repair runs them in this order, because each may leave work for those after it.
PASSES = {
    "repair-caller-values": "passes.repair.caller_values:RepairCallerValues",
    "repair-tensor-updates": "passes.repair.tensor_updates:RepairTensorUpdates",
    "repair-branch-values": "passes.repair.misplaced_values:RepairBranchValues",
    "repair-order": "passes.repair.misplaced_values:RepairOrder",
    "repair-signedness": "passes.repair.signedness:RepairSignedness",
    "repair-call-layouts": "passes.repair.call_layouts:RepairCallLayouts",
    "repair-index-casts": "passes.repair.index_casts:RepairIndexCasts",
    "repair-affine-operands": "passes.repair.affine_operands:RepairAffineOperands",
    "repair-unsigned-ops": "passes.repair.contradictions:RepairUnsignedOps",
    "repair-softmax-axis": "passes.repair.contradictions:RepairSoftmaxAxis",
}
