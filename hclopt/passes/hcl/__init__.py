"""The steps of lower-hcl. Each works alone, and in any order."""

PASSES = {
    "check-hcl-lowered": "passes.hcl.check_hcl_lowered:CheckHclLowered",
    "drop-partitions": "passes.hcl.drop_partitions:DropPartitions",
    "drop-schedule-hints": "passes.hcl.drop_schedule_hints:DropScheduleHints",
    "lower-bits": "passes.hcl.lower_bits:LowerBits",
    "lower-fixed-point": "passes.hcl.lower_fixed_point:LowerFixedPoint",
    "lower-logic": "passes.hcl.lower_logic:LowerLogic",
    "lower-prints": "passes.hcl.lower_prints:LowerPrints",
    "lower-streams": "passes.hcl.lower_streams:LowerStreams",
    "lower-structs": "passes.hcl.lower_structs:LowerStructs",
    "lower-transform-layout": "passes.hcl.lower_transform_layout:LowerTransformLayout",
}

PIPELINES = {"lower-hcl": "pipelines.lower_hcl:LowerHcl"}
