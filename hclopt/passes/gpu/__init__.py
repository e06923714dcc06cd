"""The steps of lower-nvvm that no upstream pass takes."""

PASSES = {
    "check-nvvm-lowered": "passes.gpu.check_nvvm_lowered:CheckNvvmLowered",
    "embed-ptx": "passes.gpu.embed_ptx:EmbedPtx",
    "launch-parallel-loops": "passes.gpu.launch_parallel_loops:LaunchParallelLoops",
}
