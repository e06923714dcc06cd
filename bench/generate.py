"""Generated inputs for the benchmarks."""

_FUNCTION = """\
func.func @kernel{n}(%a: memref<{size}x16xf32>, %b: memref<{size}x16xf32>, %scale: f32) -> f32 {{
  %bias = arith.constant {n}.0 : f32
  %cell = memref.alloca() : memref<f32>
  affine.store %bias, %cell[] : memref<f32>
  affine.for %i = 0 to {size} {{
    affine.for %j = 0 to 16 {{
      %x = affine.load %a[%i, %j] : memref<{size}x16xf32>
      %scaled = arith.mulf %x, %scale : f32
      affine.store %scaled, %b[%i, %j] : memref<{size}x16xf32>
      %y = affine.load %b[%i, %j] : memref<{size}x16xf32>
      %total = affine.load %cell[] : memref<f32>
      %sum = arith.addf %total, %y : f32
      affine.store %sum, %cell[] : memref<f32>
    }}
  }}
  %result = affine.load %cell[] : memref<f32>
  return %result : f32
}}
"""


def functions(first: int, count: int) -> str:
    return "".join(_FUNCTION.format(n=n, size=8 + n % 57) for n in range(first, first + count))


def nested(count: int, per_module: int = 20) -> str:
    """The same functions in modules one, two and three deep."""
    parts = []
    for number, first in enumerate(range(0, count, per_module)):
        depth = 1 + number % 3
        parts.append("module {\n" * depth + functions(first, min(per_module, count - first)) + "}\n" * depth)
    return "".join(parts)
