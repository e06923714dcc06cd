"""What Vitis HLS asks of a design, and the repairs that make one keep to it."""

PASSES = {
    "keep-vitis-rules": "passes.hardware.keep_vitis_rules:KeepVitisRules",
}
