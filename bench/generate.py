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

# 25 ops, of which 17 are the dialect's own.
_HCL_FUNCTION = """\
func.func @stage{n}(%a: memref<64x!hcl.Fixed<12, 4>>, %words: memref<64xi16>, %k: !hcl.Fixed<12, 4>) {{
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  affine.for %i = 0 to {size} {{
    %x = affine.load %a[%i] {{from = "a"}} : memref<64x!hcl.Fixed<12, 4>>
    %word = affine.load %words[%i] {{from = "words"}} : memref<64xi16>
    %pair = hcl.int_to_struct(%word) : i16 -> !hcl.struct<i8, i8>
    %low = hcl.struct_get %pair[0] : !hcl.struct<i8, i8> -> i8
    %high = hcl.struct_get %pair[1] : !hcl.struct<i8, i8> -> i8
    %swapped = hcl.struct_construct(%high, %low) : i8, i8 -> !hcl.struct<i8, i8>
    %first = hcl.struct_get %swapped[0] : !hcl.struct<i8, i8> -> i8
    %y = hcl.int_to_fixed(%first) : i8 -> !hcl.Fixed<12, 4>
    %product = "hcl.mul_fixed"(%x, %y) : (!hcl.Fixed<12, 4>, !hcl.Fixed<12, 4>) -> !hcl.Fixed<12, 4>
    %sum = "hcl.add_fixed"(%product, %k) : (!hcl.Fixed<12, 4>, !hcl.Fixed<12, 4>) -> !hcl.Fixed<12, 4>
    %top = "hcl.max_fixed"(%sum, %x) : (!hcl.Fixed<12, 4>, !hcl.Fixed<12, 4>) -> !hcl.Fixed<12, 4>
    %less = hcl.cmp_fixed slt, %top, %k : !hcl.Fixed<12, 4>
    %coarse = hcl.fixed_to_fixed(%top) : !hcl.Fixed<12, 4> -> !hcl.Fixed<10, 1>
    %whole = hcl.fixed_to_int(%coarse) : !hcl.Fixed<10, 1> -> i16
    %slice = hcl.get_slice(%whole : i16, %c9, %c3) -> i7
    %patched = hcl.set_slice(%word : i16, %c9, %c3, %slice : i7) -> i16
    %marked = hcl.set_bit(%patched : i16, %c3, %less : i1) -> i16
    %bit = hcl.get_bit(%marked : i16, %c9) -> i1
    %final = hcl.set_bit(%marked : i16, %c9, %bit : i1) -> i16
    affine.store %top, %a[%i] {{to = "a"}} : memref<64x!hcl.Fixed<12, 4>>
    affine.store %final, %words[%i] {{to = "words"}} : memref<64xi16>
  }} {{loop_name = "i", op_name = "stage{n}"}}
  return
}}
"""


def hcl_program(ops: int) -> str:
    return "".join(_HCL_FUNCTION.format(n=n, size=8 + n % 57) for n in range(ops // 25))


def with_one_bad_op(lines: int) -> str:
    """One function, in the middle, cannot be lowered."""
    count = lines // _FUNCTION.count("\n") + 1
    bad = functions(count // 2, 1).replace("arith.mulf %x, %scale : f32", "gpu.subgroup_reduce add %x : (f32) -> f32")
    return functions(0, count // 2) + bad + functions(count // 2 + 1, count - count // 2 - 1)


def functions(first: int, count: int) -> str:
    return "".join(_FUNCTION.format(n=n, size=8 + n % 57) for n in range(first, first + count))


def nested(count: int, per_module: int = 20) -> str:
    """The same functions in modules one, two and three deep."""
    parts = []
    for number, first in enumerate(range(0, count, per_module)):
        depth = 1 + number % 3
        parts.append("module {\n" * depth + functions(first, min(per_module, count - first)) + "}\n" * depth)
    return "".join(parts)
