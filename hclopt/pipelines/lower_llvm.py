from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.ir.layouts import has_identity_layout
from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.passes.lowering.leftovers import refuse_control_flow_outside_functions
from hclopt.passes.lowering.rename_shadowing_symbols import shadowing_symbols
from hclopt.pipelines import (
    Pipeline,
    Stage,
    after_all_folding,
    before_any_folding,
    in_each_module,
    inside_gpu_modules_too,
    lower_affine,
    workarounds_before,
)
from hclopt.pipelines.bufferize import has_tensors, tensors_to_buffers
from hclopt.pipelines.lower_hcl import LowerHcl

_VIEWS = ("memref.subview", "memref.expand_shape", "memref.collapse_shape", "memref.extract_strided_metadata")


@dataclass(frozen=True)
class LowerLlvm(Pipeline):
    """Lower whatever is in the file to the llvm dialect, or say exactly what is left."""

    assumes_valid_accesses = True

    def stages(self, found: Inventory) -> Iterator[str]:
        if found.has("transform"):
            yield "drop-transform-scripts"
        yield Stage("lower-hcl")
        yield from LowerHcl().stages(found)
        yield Stage("bufferize")
        yield "check-lowerable"
        if not found.is_lowered():
            yield from before_any_folding(found)
            yield from inside_gpu_modules_too(found, _lower(found))
            yield "check-lowered"


def uses_layouts(found: Inventory) -> bool:
    return found.has_type(
        lambda type_: isinstance(type_, ir.MemRefType) and not has_identity_layout(type_), rb", (#|affine_map|strided)"
    )


def _uses_memory_spaces(found: Inventory) -> bool:
    # After the element type comes something other than a layout alone, or the element type is too involved to tell.
    hint = rb"memref<[^<>,]*(<|, (?!strided<[^>]*>>|#map\d*>))"
    return found.has_type(lambda type_: ops.is_buffer(type_) and type_.memory_space is not None, hint) or any(
        "memory_space" in op.attributes for op in found.all("bufferization.alloc_tensor")
    )


def _is_small_float(type_: ir.Type) -> bool:
    return isinstance(type_, ir.FloatType) and type_.width <= 8


def _lower(found: Inventory) -> Iterator[str]:
    has_layouts, has_small_floats = uses_layouts(found), found.has_type(_is_small_float, rb"f[468]E\d")
    has_memory_spaces = _uses_memory_spaces(found)
    if found.has("affine.dma_start", "affine.dma_wait"):
        yield from lower_affine(found)
    if found.has("memref.dma_start", "memref.dma_wait"):
        yield "expand-dma"
    if has_memory_spaces:
        yield "drop-memory-spaces"
    if any(ops.is_tensor(type_) for scope in found.all("memref.alloca_scope") for type_ in scope.results.types):
        yield "inline-alloca-scopes"
    if has_tensors(found) or found.has("linalg.softmax"):
        yield from tensors_to_buffers(found)
    yield Stage("loops")
    yield from to_loops(found)
    yield from to_plain_buffers(found, has_layouts)
    yield Stage("llvm")
    if _suspends_inside_control_flow(found):
        yield "outline-async-bodies"
        yield from bound_stack(found)
        yield from to_branches(found)
    if found.has("async"):
        yield in_each_module(found, "async-func-to-async-runtime,async-to-async-runtime")
    yield from bound_stack(found)
    if has_small_floats:
        yield "emulate-small-floats"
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
    yield from workarounds_before("loops", found)
    if found.has("vector.scan"):
        yield "lower-vector-scan"
    if found.has("vector.multi_reduction"):
        yield "lower-vector-multi-reduction"
    if found.has("vector.mask"):
        yield "lower-vector-mask"
    yield from workarounds_before("transfers", found)
    if found.has("vector.transfer_read", "vector.transfer_write", "vector.print"):
        yield "convert-vector-to-scf{full-unroll}"


def to_plain_buffers(found: Inventory, has_layouts: bool) -> Iterator[str]:
    if found.has("memref.reshape"):
        yield "memref-expand"
    if found.has("affine"):
        yield from lower_affine(found)
    if has_layouts:
        yield "lower-layouts"
    yield from workarounds_before("llvm", found)
    if found.has(*_VIEWS):
        yield "expand-strided-metadata"
    if found.has("affine"):
        yield "lower-affine"


def _suspends_inside_control_flow(found: Inventory) -> bool:
    """Upstream makes branches of such control flow itself, but only of its simplest forms."""
    coroutines = ("async.execute", "async.func")
    exits = found.all("async.await", "async.await_all", "async.execute", "cf.assert") if found.has(*coroutines) else []
    return any(op.parent.operation.name not in coroutines and ops.enclosing(op, coroutines) is not None for op in exits)


def bound_stack(found: Inventory) -> Iterator[str]:
    if found.has("memref.alloca", "memref.cast", "memref.reshape", "llvm.alloca"):
        yield "bound-stack"
    if found.has("memref.alloca_scope"):
        yield "inline-alloca-scopes"


def to_branches(found: Inventory) -> Iterator[str]:
    if found.has("scf"):
        refuse_control_flow_outside_functions(found.root)
        yield from workarounds_before("branches", found)
        # To be able to roll back, the conversion would keep a record that grows with the square of a block's length.
        yield "convert-scf-to-cf" + "{allow-pattern-rollback=false}" * capabilities.CONVERTS_WITHOUT_ROLLBACK


def _expand_arithmetic(found: Inventory) -> Iterator[str]:
    if found.has("complex"):
        yield "convert-complex-to-standard"
    if found.has("math.ipowi", "math.fpowi"):
        yield in_each_module(found, "convert-math-to-funcs")
    if found.has("arith.floordivsi"):
        yield "expand-wide-floor-division"
    # LLVM 19 expands ceildivsi wrongly for the lowest integer, so that op is left to be refused.
    is_safe = found.has("arith.floordivsi", "arith.ceildivui") and not found.has("arith.ceildivsi")
    if is_safe and not capabilities.CONVERTS_ROUNDED_DIVISION:
        yield "arith-expand"
    yield from math_for_the_host(found)


def math_for_the_host(found: Inventory) -> Iterator[str]:
    if found.has("math.expm1"):
        yield "expand-expm1"
    if found.has("math"):
        yield "convert-math-to-llvm{approximate-log1p=false}"
    if any(shadowing_symbols(found)):
        yield "rename-shadowing-symbols"
    if found.has("math"):
        yield in_each_module(found, "convert-math-to-libm")


def _to_llvm(found: Inventory) -> Iterator[str]:
    if found.has("async"):
        if not found.has("async.runtime.add_ref", "async.runtime.drop_ref"):
            yield "async-runtime-ref-counting,async-runtime-ref-counting-opt"
        yield in_each_module(found, "convert-async-to-llvm")
    yield from to_branches(found)
    if found.has("vector", "x86vector"):
        x86 = " enable-x86vector" if found.has("x86vector") else ""
        yield f"convert-vector-to-llvm{{force-32bit-vector-indices=false{x86}}}"
    yield from after_all_folding(found)
    yield "convert-to-llvm"
    if found.has("omp"):
        yield in_each_module(found, "convert-openmp-to-llvm")
    if found.has("builtin.unrealized_conversion_cast"):
        yield "reconcile-unrealized-casts"
    # The conversions pass over unreachable blocks.
    if not found.is_lowered():
        yield "simplify"
