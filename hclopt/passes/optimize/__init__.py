"""The loop optimiser. It reads loop nests into a small tree, rewrites the tree, and writes it back as MLIR."""

PASSES = {
    "allow-fast-math": "passes.optimize.allow_fast_math:AllowFastMath",
    "hoist-invariants": "passes.optimize.hoist_invariants:HoistInvariants",
    "inline-small-functions": "passes.optimize.inline_small_functions:InlineSmallFunctions",
    "optimize-loops": "passes.optimize.optimize_loops:OptimizeLoops",
}
