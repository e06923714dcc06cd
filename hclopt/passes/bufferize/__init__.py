"""The steps from tensors to buffers that no upstream pass takes."""

PASSES = {
    "copy-shared-tensors": "passes.bufferize.copy_shared_tensors:CopySharedTensors",
    "cut-long-blocks": "passes.bufferize.cut_long_blocks:CutLongBlocks",
    "decompose-gather": "passes.bufferize.decompose_gather:DecomposeGather",
    "decompose-pack": "passes.bufferize.decompose_pack:DecomposePack",
    "decompose-softmax": "passes.bufferize.decompose_softmax:DecomposeSoftmax",
    "drop-tensor-guards": "passes.bufferize.guard_tensors:DropTensorGuards",
    "free-temporaries": "passes.bufferize.free_temporaries:FreeTemporaries",
    "guard-tensors": "passes.bufferize.guard_tensors:GuardTensors",
    "lift-tensor-branches": "passes.bufferize.lift_tensor_branches:LiftTensorBranches",
    "lower-ml-program": "passes.bufferize.lower_ml_program:LowerMlProgram",
    "lower-quant": "passes.bufferize.lower_quant:LowerQuant",
    "mark-user-buffers": "passes.bufferize.mark_user_buffers:MarkUserBuffers",
}
