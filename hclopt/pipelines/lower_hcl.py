from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.hcl import DIALECTS, partitions, streams, types
from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.pipelines import Pipeline
from hclopt.pipelines.schedule import Schedule

# A file whose text matches none of these is spared a walk.
_STAND_IN = rb"!ptr\.ptr<"
_STREAM = rb'"stream:'
_MAPPED_LAYOUT = rb"memref<[^ ]*, (#|affine_map)"
_LIBRARY_NAME = rb"@(gelu|layernorm|tril)_"


@dataclass(frozen=True)
class LowerHcl(Pipeline):
    """Apply the schedule and lower hcl and allo to upstream dialects, or say what cannot run on a CPU."""

    def stages(self, inventory: Inventory) -> Iterator[str]:
        # The schedule may use up every op that shows where the program came from.
        had_ops = inventory.has(*DIALECTS)
        yield from Schedule().stages(inventory)
        has_types, has_streams = inventory.has_type(_is_stand_in, _STAND_IN), inventory.has_type(_is_stream, _STREAM)
        needs_lowering = has_types or has_streams or inventory.has(*DIALECTS)
        needs_apart = inventory.has_op(lambda op: "hclopt.apart" in op.attributes, rb"hclopt\.apart")
        calls_library = inventory.has_op(ops.is_declaration, _LIBRARY_NAME) and _calls_library(inventory.root)
        if inventory.has_type(partitions.is_partitioned, _MAPPED_LAYOUT) and (
            had_ops or partitions.can_be_dropped(inventory.root)
        ):
            yield "drop-partitions"
        if needs_lowering:
            yield from _lower(inventory, has_types, has_streams)
        if needs_apart:
            yield "check-overlap"
        if calls_library:
            yield "define-library-functions"
        if needs_lowering:
            yield "check-hcl-lowered"


def _lower(inventory: Inventory, has_types: bool, has_streams: bool) -> Iterator[str]:
    from hclopt.hcl import dialect

    present = set(inventory.counts)

    def has(*short_names: str) -> bool:
        return not present.isdisjoint(dialect.named(*short_names))

    if present & dialect.with_role("handle", "hint", "schedule"):
        yield "drop-schedule-hints"
    if has("grid_map"):
        yield "lower-grid-maps"
    if has("and", "or", "logical_and", "logical_or"):
        yield "lower-logic"
    if has("print", "print_memref"):
        yield "lower-prints"
    if has("transform_layout"):
        yield "lower-transform-layout"
    # In one piece, so that a large file is cut into slices once for all three.
    on_values = {
        "lower-fixed-point": has_types and types.seen(types.Fixed),
        "lower-structs": has_types and types.seen(types.Struct),
        "lower-bits": has("get_bit", "set_bit", "get_slice", "set_slice", "bit_reverse"),
    }
    if any(on_values.values()):
        yield ",".join(name for name, is_needed in on_values.items() if is_needed)
    if has_streams or (has_types and types.seen(types.Stream)):
        yield "lower-streams"


def _is_stand_in(type_: ir.Type) -> bool:
    return types.described(type_) is not None


def _is_stream(type_: ir.Type) -> bool:
    return streams.axes(type_) is not None


def _calls_library(root: ir.Operation) -> bool:
    from hclopt.passes.hcl.define_library_functions import library_declarations

    return bool(library_declarations(root))
