"""The steps of lower-llvm that no upstream pass takes."""

PASSES = {
    "bound-stack": "passes.lowering.bound_stack:BoundStack",
    "check-accesses": "passes.lowering.check_accesses:CheckAccesses",
    "check-lowerable": "passes.lowering.check_lowerable:CheckLowerable",
    "check-lowered": "passes.lowering.check_lowered:CheckLowered",
    "drop-memory-spaces": "passes.lowering.drop_memory_spaces:DropMemorySpaces",
    "drop-transform-scripts": "passes.lowering.drop_transform_scripts:DropTransformScripts",
    "emulate-small-floats": "passes.lowering.emulate_small_floats:EmulateSmallFloats",
    "expand-dma": "passes.lowering.expand_dma:ExpandDma",
    "expand-strided-copies": "passes.lowering.expand_strided_copies:ExpandStridedCopies",
    "inline-alloca-scopes": "passes.lowering.inline_alloca_scopes:InlineAllocaScopes",
    "lower-layouts": "passes.lowering.lower_layouts:LowerLayouts",
    "lower-vector-scan": "passes.lowering.lower_vector_scan:LowerVectorScan",
    "outline-async-bodies": "passes.lowering.outline_async_bodies:OutlineAsyncBodies",
    "rename-shadowing-symbols": "passes.lowering.rename_shadowing_symbols:RenameShadowingSymbols",
    "spell-in-arith": "passes.lowering.spell_in_arith:SpellInArith",
    "time-loops": "passes.lowering.time_loops:TimeLoops",
    "unwrap-gpu-modules": "passes.lowering.gpu_modules:UnwrapGpuModules",
    "wrap-gpu-modules": "passes.lowering.gpu_modules:WrapGpuModules",
}
