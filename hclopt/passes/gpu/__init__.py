"""The steps of lower-nvvm and gpu-on-cpu that no upstream pass takes."""

PASSES = {
    "check-nvvm-lowered": "passes.gpu.check_nvvm_lowered:CheckNvvmLowered",
    "embed-ptx": "passes.gpu.embed_ptx:EmbedPtx",
    "launch-on-cpu": "passes.gpu.launch_on_cpu:LaunchOnCpu",
    "move-to-device": "passes.gpu.move_to_device:MoveToDevice",
    "launch-parallel-loops": "passes.gpu.launch_parallel_loops:LaunchParallelLoops",
}
