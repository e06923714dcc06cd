"""The steps of lower-hcl, each of which works alone and in any order, and the passes behind hcl-opt's flags."""

PASSES = {
    "apply-schedule": "passes.schedule.apply_schedule:ApplySchedule",
    "check-overlap": "passes.schedule.check_overlap:CheckOverlap",
    "check-hcl-lowered": "passes.hcl.check_hcl_lowered:CheckHclLowered",
    "define-library-functions": "passes.hcl.define_library_functions:DefineLibraryFunctions",
    "drop-partitions": "passes.hcl.drop_partitions:DropPartitions",
    "drop-schedule-hints": "passes.hcl.drop_schedule_hints:DropScheduleHints",
    "lower-bits": "passes.hcl.lower_bits:LowerBits",
    "lower-fixed-point": "passes.hcl.lower_fixed_point:LowerFixedPoint",
    "lower-logic": "passes.hcl.lower_logic:LowerLogic",
    "lower-prints": "passes.hcl.lower_prints:LowerPrints",
    "lower-structs": "passes.hcl.lower_structs:LowerStructs",
    "lower-transform-layout": "passes.hcl.lower_transform_layout:LowerTransformLayout",
    "place-stages": "passes.hcl.place_stages:PlaceStages",
    "print-module": "passes.hcl.print_module:PrintModule",
    "results-to-arguments": "passes.hcl.results_to_arguments:ResultsToArguments",
    "uncheck-schedule": "passes.schedule.uncheck_schedule:UncheckSchedule",
    "widen-cast-operands": "passes.hcl.widen_cast_operands:WidenCastOperands",
    "widen-interface": "passes.hcl.widen_interface:WidenInterface",
}
