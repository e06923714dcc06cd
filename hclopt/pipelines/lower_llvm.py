from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir.inventory import Inventory
from hclopt.ir.layouts import has_identity_layout
from hclopt.native.bindings import IS_OLDER, ir
from hclopt.pipelines import Pipeline, Stage, in_each_module, inside_gpu_modules_too
from hclopt.pipelines.bufferize import has_tensors, tensors_to_buffers
from hclopt.pipelines.lower_hcl import LowerHcl

_VIEWS = ("memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.extract_strided_metadata")


@dataclass(frozen=True)
class LowerLlvm(Pipeline):
    """Lower whatever is in the file to the llvm dialect, or say exactly what is left."""

    def stages(self, found: Inventory) -> Iterator[str]:
        if found.has("transform"):
            yield "drop-transform-scripts"
        yield Stage("lower-hcl")
        yield from LowerHcl().stages(found)
        yield Stage("bufferize")
        yield "check-lowerable"
        if not found.is_lowered():
            yield from inside_gpu_modules_too(found, _lower(found))
            yield "check-lowered"


def uses_layouts(found: Inventory) -> bool:
    return found.has_type(
        lambda type_: isinstance(type_, ir.MemRefType) and not has_identity_layout(type_), rb", (#|affine_map|strided)"
    )


def _is_small_float(type_: ir.Type) -> bool:
    return isinstance(type_, ir.FloatType) and type_.width <= 8


def _lower(found: Inventory) -> Iterator[str]:
    has_layouts, has_small_floats = uses_layouts(found), found.has_type(_is_small_float, rb"f[468]E\d")
    if has_tensors(found) or found.has("linalg.softmax"):
        yield from tensors_to_buffers(found)
    yield Stage("loops")
    yield from to_loops(found)
    yield from to_plain_buffers(found, has_layouts)
    yield Stage("llvm")
    if found.has("async"):
        yield in_each_module(found, "async-func-to-async-runtime,async-to-async-runtime")
    if found.has("memref.alloca", "memref.cast", "memref.reshape", "llvm.alloca"):
        yield "bound-stack"
    if has_small_floats:
        yield in_each_module(found, "convert-math-to-apfloat,convert-arith-to-apfloat")
    yield from _expand_arithmetic(found)
    yield from _to_llvm(found)


def to_loops(found: Inventory) -> Iterator[str]:
    if found.has("bufferization.dealloc"):
        yield in_each_module(found, "bufferization-lower-deallocations")
    if found.has("bufferization"):
        yield "convert-bufferization-to-memref"
    if found.has("memref.realloc"):
        yield "expand-realloc"
    if found.has("memref.copy"):
        yield "expand-strided-copies"
    if found.has("linalg"):
        yield "convert-linalg-to-loops"
    if found.has("vector.scan"):
        yield "lower-vector-scan"
    if found.has("vector.multi_reduction"):
        yield "lower-vector-multi-reduction"
    if found.has("vector.mask"):
        yield "lower-vector-mask"
    if found.has("vector.transfer_read", "vector.transfer_write", "vector.print"):
        yield "convert-vector-to-scf{full-unroll}"


def to_plain_buffers(found: Inventory, has_layouts: bool) -> Iterator[str]:
    if found.has("memref.reshape"):
        yield "memref-expand"
    if found.has("affine"):
        yield "lower-affine"
    if has_layouts:
        yield "lower-layouts"
    if found.has(*_VIEWS):
        yield "expand-strided-metadata"
    if found.has("affine"):
        yield "lower-affine"


def _expand_arithmetic(found: Inventory) -> Iterator[str]:
    if found.has("complex"):
        yield "convert-complex-to-standard"
    if found.has("math.ipowi", "math.fpowi"):
        yield in_each_module(found, "convert-math-to-funcs")
    if found.has("arith.floordivsi"):
        yield "expand-wide-floor-division"
    # LLVM 19 expands ceildivsi wrongly for the lowest integer, so that op is left to be refused.
    if IS_OLDER and found.has("arith.floordivsi", "arith.ceildivui") and not found.has("arith.ceildivsi"):
        yield "arith-expand"
    if found.has("math.clampf"):
        yield "math-expand-ops{ops=clampf}"
    yield from math_for_the_host(found)


def math_for_the_host(found: Inventory) -> Iterator[str]:
    if found.has("math.expm1"):
        yield "expand-expm1"
    if found.has("math"):
        yield "convert-math-to-llvm{approximate-log1p=false}"
    if found.has("math"):
        yield in_each_module(found, "convert-math-to-libm")


def _to_llvm(found: Inventory) -> Iterator[str]:
    if found.has("async"):
        yield "async-runtime-ref-counting,async-runtime-ref-counting-opt"
        yield in_each_module(found, "convert-async-to-llvm")
    if found.has("scf"):
        yield "convert-scf-to-cf"
    if found.has("vector", "x86vector"):
        x86 = " enable-x86vector" if found.has("x86vector") else ""
        yield f"convert-vector-to-llvm{{force-32bit-vector-indices=false{x86}}}"
    yield "convert-to-llvm"
    if found.has("builtin.unrealized_conversion_cast"):
        yield "reconcile-unrealized-casts"
    # The conversions pass over unreachable blocks.
    if not found.is_lowered():
        yield "canonicalize"
