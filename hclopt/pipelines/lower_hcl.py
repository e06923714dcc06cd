from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir.inventory import Inventory
from hclopt.pipelines import Pipeline
from hclopt.pipelines.schedule import Schedule

# Spelt out here so that a file without hcl ops never imports the dialect.
_STAND_IN = rb"!ptr\.ptr<(#llvm\.address_space<)?16\d{6}\b"
_STREAM = rb'"stream:'
_MAPPED_LAYOUT = rb"memref<[^ ]*, (#|affine_map)"


@dataclass(frozen=True)
class LowerHcl(Pipeline):
    """Apply the schedule and lower hcl and allo to upstream dialects, or say what cannot run on a CPU."""

    def stages(self, found: Inventory) -> Iterator[str]:
        yield from Schedule().stages(found)
        present = {name.partition(".")[2] for name in found.counts if name.startswith(("hcl.", "allo."))}
        has_types, has_streams, has_maps = map(found.mentions, (_STAND_IN, _STREAM, _MAPPED_LAYOUT))
        if has_maps:
            yield "drop-partitions"
        if not (present or has_types or has_streams):
            return

        from hclopt.hcl import dialect, types

        def has(*words: str) -> bool:
            return any(word in name for name in present for word in words)

        if found.has(*dialect.with_role("handle", "hint", "schedule")):
            yield "drop-schedule-hints"
        if present & {"and", "or", "logical_and", "logical_or"}:
            yield "lower-logic"
        if has("print"):
            yield "lower-prints"
        if has("transform_layout"):
            yield "lower-transform-layout"
        if has_types and types.seen(types.Fixed):
            yield "lower-fixed-point"
        if has_types and types.seen(types.Struct):
            yield "lower-structs"
        if has("_bit", "bit_", "_slice"):
            yield "lower-bits"
        if has_streams or has("stream") or (has_types and types.seen(types.Stream)):
            yield "lower-streams"
        yield "check-hcl-lowered"
