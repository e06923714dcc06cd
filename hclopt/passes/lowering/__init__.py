"""The steps of lower-llvm and bufferize that no upstream pass takes."""

PASSES = {
    "bound-stack": "passes.lowering.bound_stack:BoundStack",
    "check-accesses": "passes.lowering.check_accesses:CheckAccesses",
    "check-lowerable": "passes.lowering.check_lowerable:CheckLowerable",
    "check-lowered": "passes.lowering.check_lowered:CheckLowered",
    "copy-shared-tensors": "passes.lowering.copy_shared_tensors:CopySharedTensors",
    "decompose-pack": "passes.lowering.decompose_pack:DecomposePack",
    "decompose-softmax": "passes.lowering.decompose_softmax:DecomposeSoftmax",
    "drop-transform-scripts": "passes.lowering.drop_transform_scripts:DropTransformScripts",
    "expand-expm1": "passes.lowering.expand_expm1:ExpandExpm1",
    "expand-strided-copies": "passes.lowering.expand_strided_copies:ExpandStridedCopies",
    "expand-wide-floor-division": "passes.lowering.expand_wide_floor_division:ExpandWideFloorDivision",
    "free-temporaries": "passes.lowering.free_temporaries:FreeTemporaries",
    "inline-boolean-weights": "passes.lowering.inline_boolean_weights:InlineBooleanWeights",
    "lower-layouts": "passes.lowering.lower_layouts:LowerLayouts",
    "lower-ml-program": "passes.lowering.lower_ml_program:LowerMlProgram",
    "lower-vector-scan": "passes.lowering.lower_vector_scan:LowerVectorScan",
    "mark-user-buffers": "passes.lowering.mark_user_buffers:MarkUserBuffers",
    "unwrap-gpu-modules": "passes.lowering.gpu_modules:UnwrapGpuModules",
    "wrap-gpu-modules": "passes.lowering.gpu_modules:WrapGpuModules",
}
