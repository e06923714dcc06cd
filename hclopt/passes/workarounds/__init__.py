"""Ways round the faults of MLIR 22, for the pipelines that hclopt chooses. A pass that the user names gets none.

Each has a file in test/lit/workarounds whose UPSTREAM lines show the fault. When those fail, it can go.
"""

from typing import NamedTuple

from hclopt.ir.inventory import Inventory

PASSES = {
    "drop-empty-loops": "passes.workarounds.drop_empty_loops:DropEmptyLoops",
    "drop-fences": "passes.workarounds.fences:DropFences",
    "expand-empty-reductions": "passes.workarounds.expand_empty_reductions:ExpandEmptyReductions",
    "expand-expm1": "passes.workarounds.expand_expm1:ExpandExpm1",
    "expand-wide-floor-division": "passes.workarounds.expand_wide_floor_division:ExpandWideFloorDivision",
    "inline-boolean-weights": "passes.workarounds.inline_boolean_weights:InlineBooleanWeights",
    "simplify": "passes.workarounds.simplify:Simplify",
    "work-around": "passes.workarounds.work_around:WorkAround",
}


class Workaround(NamedTuple):
    module: str
    """A file of this package, with a function `apply` that takes an `Inventory`."""
    ops: tuple[str, ...]
    """It is needed only where one of these ops or dialects is present."""
    hint: bytes = b""
    """The printed IR must also match this, as for `Inventory.has_op`."""

    def may_apply(self, inventory: Inventory) -> bool:
        return inventory.has(*self.ops) and (not self.hint or inventory.mentions(self.hint))


_TOSA_FOLDS = Workaround("tosa_folds", ("tosa.add", "tosa.sub", "tosa.mul", "tosa.cast"))

NEEDING_UPPER_BITS = (
    *(f"arith.{name}{sign}i" for name in ("div", "rem", "ceildiv", "shr", "max", "min") for sign in "su"),
    *("arith.floordivsi", "arith.shli", "arith.cmpi"),
)
ONE_DIMENSIONAL = (
    *("arith.addui_extended", "arith.mulsi_extended", "arith.mului_extended", "math.absi", "math.ctlz", "math.cttz"),
    *("math.isfinite", "math.isinf", "math.isnan", "math.isnormal"),
)
SLICES = ("tensor.extract_slice", "tensor.insert_slice", "tensor.parallel_insert_slice")

BEFORE = {
    "folding": (
        Workaround("ml_program_functions", ("ml_program.func", "ml_program.subgraph")),
        Workaround("affine_divisions", ("affine",), rb" mod |(floor|ceil)div [^\d]"),
        Workaround("angles_of_zero", ("math.atan2",)),
        Workaround("clamps", ("math.clampf",)),
        Workaround("complex_folds", ("complex",)),
        Workaround("index_ceilings", ("index.ceildivs",)),
        Workaround("masked_duplicates", ("vector.mask",)),
        Workaround("padded_splats", ("linalg.pack",)),
        Workaround("reinterpreted_strides", ("memref.reinterpret_cast",), rb"strided<[^>]*\?"),
        Workaround("shrinking_reallocs", ("memref.realloc",)),
        Workaround("sines_and_cosines", ("math.sincos",)),
        Workaround("strided_slice_folds", ("vector.insert_strided_slice",)),
        Workaround("transfer_folds", ("vector.transfer_write",), rb"tensor<"),
        Workaround("truncation_flags", ("arith.trunci",), rb"arith\.trunci [^:]*overflow"),
        Workaround("vanishing_loops", ("affine.for",), rb"\b(min|max) "),
        _TOSA_FOLDS,
    ),
    "tosa": (
        _TOSA_FOLDS,
        Workaround("tosa_slices", ("tosa.slice",)),
        Workaround("tosa_unsigned", ("tosa",), rb"[<x]ui\d"),
        Workaround("tosa_extremes", ("tosa.reduce_max", "tosa.reduce_min", "tosa.argmax", "tosa.max_pool2d")),
    ),
    "bufferizing": (
        Workaround("empty_pieces", ("tensor.concat",), rb"[<x]0x"),
        Workaround("single_steps", SLICES, rb"_slice [^:]*\] \[[^:]*\] \[[^\]]*([2-9]|\d\d)"),
        Workaround("unsigned_tensors", ("builtin.unrealized_conversion_cast", "tensor.bitcast")),
        Workaround("partial_writes", ("linalg", "vector.transfer_write")),
    ),
    "loops": (
        Workaround("contractions", ("vector.contract",)),
        Workaround("twice_rounded_integers", ("arith.sitofp", "arith.uitofp"), rb"itofp [^\n]*bf16"),
        Workaround("masked_reductions", ("vector.mask",)),
        Workaround("vector_positions", ("vector.extract", "vector.insert"), rb"vector\.(extract|insert) [^:]*\[[^:]*%"),
    ),
    "transfers": (
        Workaround("permuted_masks", ("vector.transfer_read", "vector.transfer_write"), rb"permutation_map"),
    ),
    "affine": (Workaround("affine_ceilings", ("affine",), rb"ceildiv"),),
    "llvm": (
        Workaround("atomic_products", ("memref.atomic_rmw",)),
        Workaround("atomic_outsiders", ("memref.atomic_rmw", "memref.generic_atomic_rmw")),
        Workaround("complex_powers", ("complex.pow",)),
        Workaround(
            "complex_functions", tuple(f"complex.{name}" for name in ("expm1", "log1p", "sin", "cos", "tan", "tanh"))
        ),
        Workaround("dynamic_expansions", ("memref.expand_shape",), rb"output_shape \[[^\]]*%[^\]]*%"),
        Workaround("overflowing_halves", ("arith.sitofp", "arith.uitofp"), rb"(?<!b)f16\b"),
        Workaround("huge_integers", ("arith.sitofp", "arith.uitofp"), rb"i\d{3}"),
        Workaround("index_lanes", ("vector.deinterleave",)),
        Workaround("many_dimensions", ONE_DIMENSIONAL, rb"vector<"),
        Workaround("float_classes", ("math.isinf", "math.isnormal")),
        Workaround("packed_lanes", ("vector",), rb"memref<[^ ]*x[su]?i(?!(8|16|32|64|128)\b)\d"),
        Workaround(
            "stepped_subviews", ("memref.subview",), rb"memref\.subview [^:]*\] \[[^:]*\b1\b[^:]*\b1\b[^:]*\] \["
        ),
        Workaround("single_lanes", (*NEEDING_UPPER_BITS, "vector.insert"), rb"(<|[<x]1x)i\d+>"),
        Workaround("negative_strides", ("memref.load", "memref.store"), rb"strided<\[[^\]]*[-?]|memref<[^ ]*, (#|aff)"),
    ),
    "arithmetic": (Workaround("twice_rounded_fmas", ("math.fma",), rb"math\.fma [^\n]*bf16"),),
    "branches": (Workaround("wide_switches", ("scf.index_switch",)), Workaround("wrapping_counters", ("scf.for",))),
    "vectors": (
        Workaround("zero_sums", ("vector.reduction", "vector.contract"), rb"vector\.(reduction <add>|contract)"),
    ),
    "llvm-ir": (
        Workaround("merged_conversions", ("llvm.fptrunc",), rb"bf16"),
        Workaround("wrapped_negatives", ("llvm.fptosi",)),
    ),
}
"""The workarounds for each step that would go wrong, in the order in which a lowering meets them."""
