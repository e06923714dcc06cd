"""What Vitis HLS asks of a design, and the repairs that make one keep to it."""

PASSES = {
    "copy-yielded-tensors": "passes.hardware.copy_yielded_tensors:CopyYieldedTensors",
    "keep-vitis-rules": "passes.hardware.keep_vitis_rules:KeepVitisRules",
}
