"""The steps from tensors to buffers that no upstream pass takes."""

PASSES = {
    "copy-shared-tensors": "passes.bufferize.copy_shared_tensors:CopySharedTensors",
    "decompose-pack": "passes.bufferize.decompose_pack:DecomposePack",
    "decompose-softmax": "passes.bufferize.decompose_softmax:DecomposeSoftmax",
    "free-temporaries": "passes.bufferize.free_temporaries:FreeTemporaries",
    "inline-boolean-weights": "passes.bufferize.inline_boolean_weights:InlineBooleanWeights",
    "lower-ml-program": "passes.bufferize.lower_ml_program:LowerMlProgram",
    "mark-user-buffers": "passes.bufferize.mark_user_buffers:MarkUserBuffers",
}
