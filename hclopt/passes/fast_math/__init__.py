"""Inline forms of the math ops, which vectorise where a call of the C library cannot."""

PASSES = {
    "approximate-math": "passes.fast_math.approximate_math:ApproximateMath",
    "expand-constant-powers": "passes.fast_math.expand_constant_powers:ExpandConstantPowers",
}
