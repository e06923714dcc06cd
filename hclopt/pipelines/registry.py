"""hclopt's own passes and pipelines by name. Each is imported only when it is used."""

import dataclasses
import importlib
from typing import Any

from hclopt.diagnostics import UsageError
from hclopt.passes import Pass
from hclopt.pipelines.syntax import parse_options
from hclopt.pipelines.tree import Pipeline

PIPELINES = {
    "lower-llvm": "pipelines.lower_llvm:LowerLlvm",
    "lower-hcl": "pipelines.lower_hcl:LowerHcl",
    "bufferize": "pipelines.bufferize:Bufferize",
    "cleanup": "pipelines.cleanup:Cleanup",
}

PASSES = {
    "bound-stack": "passes.lowering.bound_stack:BoundStack",
    "check-lowerable": "passes.lowering.check_lowerable:CheckLowerable",
    "check-lowered": "passes.lowering.check_lowered:CheckLowered",
    "copy-shared-tensors": "passes.lowering.copy_shared_tensors:CopySharedTensors",
    "decompose-pack": "passes.lowering.decompose_pack:DecomposePack",
    "decompose-softmax": "passes.lowering.decompose_softmax:DecomposeSoftmax",
    "drop-transform-scripts": "passes.lowering.drop_transform_scripts:DropTransformScripts",
    "expand-strided-copies": "passes.lowering.expand_strided_copies:ExpandStridedCopies",
    "expand-wide-floor-division": "passes.lowering.expand_wide_floor_division:ExpandWideFloorDivision",
    "free-temporaries": "passes.lowering.free_temporaries:FreeTemporaries",
    "lower-layouts": "passes.lowering.lower_layouts:LowerLayouts",
    "lower-ml-program": "passes.lowering.lower_ml_program:LowerMlProgram",
    "lower-vector-scan": "passes.lowering.lower_vector_scan:LowerVectorScan",
    "mark-user-buffers": "passes.lowering.mark_user_buffers:MarkUserBuffers",
    "unwrap-gpu-modules": "passes.lowering.gpu_modules:UnwrapGpuModules",
    "wrap-gpu-modules": "passes.lowering.gpu_modules:WrapGpuModules",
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
    "memref-dce": "passes.memref_dce:MemrefDce",
}

_TRUTH = {"true": True, "1": True, "false": False, "0": False}


def knows(name: str) -> bool:
    return name in PASSES or name in PIPELINES


def load(name: str) -> Any:
    module, _, class_name = (PASSES.get(name) or PIPELINES[name]).partition(":")
    return getattr(importlib.import_module(f"hclopt.{module}"), class_name)


def option_fields(name: str) -> "dict[str, dataclasses.Field[Any]]":
    return {field.name.replace("_", "-"): field for field in dataclasses.fields(load(name))}


def create(name: str, options: str) -> Pass | Pipeline:
    fields = option_fields(name)
    values = {}
    for key, text in parse_options(options).items():
        if key not in fields:
            offered = f"its options: {', '.join(fields)}" if fields else "it takes no options"
            raise UsageError(f"'{name}' has no option '{key}'", help=offered)
        try:
            values[fields[key].name] = _convert(text, fields[key].default)
        except (KeyError, ValueError):
            raise UsageError(f"'{text}' is not a valid value for option '{key}' of '{name}'") from None
    created: Pass | Pipeline = load(name)(**values)
    return created


def _convert(text: str, default: object) -> object:
    """An option has the type of its default."""
    if isinstance(default, bool):
        return _TRUTH[text.lower()]
    if isinstance(default, int):
        return int(text)
    return tuple(filter(None, text.split(","))) if isinstance(default, tuple) else text
