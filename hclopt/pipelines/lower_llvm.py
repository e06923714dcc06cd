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

    def stages(self, inventory: Inventory) -> Iterator[str]:
        if inventory.has("transform"):
            yield "drop-transform-scripts"
        yield Stage("lower-hcl")
        yield from LowerHcl().stages(inventory)
        yield Stage("bufferize")
        yield "check-lowerable"
        if not inventory.is_lowered():
            yield from before_any_folding(inventory)
            yield from inside_gpu_modules_too(inventory, _lower(inventory))
            yield "check-lowered"


def uses_layouts(inventory: Inventory) -> bool:
    return inventory.has_type(
        lambda type_: isinstance(type_, ir.MemRefType) and not has_identity_layout(type_), rb", (#|affine_map|strided)"
    )


def _uses_memory_spaces(inventory: Inventory) -> bool:
    # After the element type comes something other than a layout alone, or the element type is too involved to tell.
    hint = rb"memref<[^<>,]*(<|, (?!strided<[^>]*>>|#map\d*>))"
    return inventory.has_type(lambda type_: ops.is_buffer(type_) and type_.memory_space is not None, hint) or any(
        "memory_space" in op.attributes for op in inventory.all("bufferization.alloc_tensor")
    )


def _is_small_float(type_: ir.Type) -> bool:
    return isinstance(type_, ir.FloatType) and type_.width <= 8


def _lower(inventory: Inventory) -> Iterator[str]:
    has_layouts, has_small_floats = uses_layouts(inventory), inventory.has_type(_is_small_float, rb"f[468]E\d")
    has_memory_spaces = _uses_memory_spaces(inventory)
    if inventory.has("affine.dma_start", "affine.dma_wait"):
        yield from lower_affine(inventory)
    if inventory.has("memref.dma_start", "memref.dma_wait"):
        yield "expand-dma"
    if has_memory_spaces:
        yield "drop-memory-spaces"
    if any(ops.is_tensor(type_) for scope in inventory.all("memref.alloca_scope") for type_ in scope.results.types):
        yield "inline-alloca-scopes"
    if has_tensors(inventory) or inventory.has("linalg.softmax"):
        yield from tensors_to_buffers(inventory)
    yield Stage("loops")
    yield from to_loops(inventory)
    yield from to_plain_buffers(inventory, has_layouts)
    yield Stage("llvm")
    if _suspends_inside_control_flow(inventory):
        yield "outline-async-bodies"
        yield from bound_stack(inventory)
        yield from to_branches(inventory)
    if inventory.has("async"):
        yield in_each_module(inventory, "async-func-to-async-runtime,async-to-async-runtime")
    yield from bound_stack(inventory)
    if has_small_floats:
        yield "emulate-small-floats"
    yield from _expand_arithmetic(inventory)
    yield from _to_llvm(inventory)


def to_loops(inventory: Inventory) -> Iterator[str]:
    if inventory.has("bufferization.dealloc"):
        yield in_each_module(inventory, "bufferization-lower-deallocations")
    if inventory.has("bufferization"):
        yield "convert-bufferization-to-memref"
    if inventory.has("memref.realloc"):
        yield "expand-realloc"
    if inventory.has("memref.copy"):
        yield "expand-strided-copies"
    if inventory.has("linalg"):
        yield "convert-linalg-to-loops"
    yield from workarounds_before("loops", inventory)
    if inventory.has("vector.scan"):
        yield "lower-vector-scan"
    if inventory.has("vector.multi_reduction"):
        yield "lower-vector-multi-reduction"
    if inventory.has("vector.mask"):
        yield "lower-vector-mask"
    yield from workarounds_before("transfers", inventory)
    if inventory.has("vector.transfer_read", "vector.transfer_write", "vector.print"):
        yield "convert-vector-to-scf{full-unroll}"


def to_plain_buffers(inventory: Inventory, has_layouts: bool) -> Iterator[str]:
    if inventory.has("memref.reshape"):
        yield "memref-expand"
    if inventory.has("affine"):
        yield from lower_affine(inventory)
    if has_layouts:
        yield "lower-layouts"
    yield from workarounds_before("llvm", inventory)
    if inventory.has(*_VIEWS):
        yield "expand-strided-metadata"
    if inventory.has("affine"):
        yield "lower-affine"


def _suspends_inside_control_flow(inventory: Inventory) -> bool:
    """Upstream makes branches of such control flow itself, but only of its simplest forms."""
    coroutines = ("async.execute", "async.func")
    exits = (
        inventory.all("async.await", "async.await_all", "async.execute", "cf.assert")
        if inventory.has(*coroutines)
        else []
    )
    return any(op.parent.operation.name not in coroutines and ops.enclosing(op, coroutines) is not None for op in exits)


def bound_stack(inventory: Inventory) -> Iterator[str]:
    if inventory.has("memref.alloca", "memref.cast", "memref.reshape", "llvm.alloca"):
        yield "bound-stack"
    if inventory.has("memref.alloca_scope"):
        yield "inline-alloca-scopes"


def to_branches(inventory: Inventory) -> Iterator[str]:
    if inventory.has("scf"):
        refuse_control_flow_outside_functions(inventory.root)
        yield from workarounds_before("branches", inventory)
        # To be able to roll back, the conversion would keep a record that grows with the square of a block's length.
        options = "{allow-pattern-rollback=false}" if capabilities.CONVERTS_WITHOUT_ROLLBACK else ""
        yield f"convert-scf-to-cf{options}"


def _expand_arithmetic(inventory: Inventory) -> Iterator[str]:
    yield from workarounds_before("arithmetic", inventory)
    if inventory.has("complex"):
        yield "convert-complex-to-standard"
    if inventory.has("math.ipowi", "math.fpowi"):
        yield in_each_module(inventory, "convert-math-to-funcs")
    if inventory.has("arith.floordivsi"):
        yield "expand-wide-floor-division"
    # LLVM 19 expands ceildivsi wrongly for the lowest integer, so that op is left to be refused.
    is_safe = inventory.has("arith.floordivsi", "arith.ceildivui") and not inventory.has("arith.ceildivsi")
    if is_safe and not capabilities.CONVERTS_ROUNDED_DIVISION:
        yield "arith-expand"
    yield from math_for_the_host(inventory)


def math_for_the_host(inventory: Inventory) -> Iterator[str]:
    if inventory.has("math.expm1"):
        yield "expand-expm1"
    if inventory.has("math"):
        yield "convert-math-to-llvm{approximate-log1p=false}"
    if any(shadowing_symbols(inventory)):
        yield "rename-shadowing-symbols"
    if inventory.has("math"):
        yield in_each_module(inventory, "convert-math-to-libm")


def _to_llvm(inventory: Inventory) -> Iterator[str]:
    if inventory.has("async"):
        if not inventory.has("async.runtime.add_ref", "async.runtime.drop_ref"):
            yield "async-runtime-ref-counting,async-runtime-ref-counting-opt"
        yield in_each_module(inventory, "convert-async-to-llvm")
    yield from to_branches(inventory)
    if inventory.has("vector", "x86vector"):
        yield from workarounds_before("vectors", inventory)
        x86 = " enable-x86vector" if inventory.has("x86vector") else ""
        yield f"convert-vector-to-llvm{{force-32bit-vector-indices=false{x86}}}"
    yield from after_all_folding(inventory)
    yield "convert-to-llvm"
    if inventory.has("omp"):
        yield in_each_module(inventory, "convert-openmp-to-llvm")
    if inventory.has("builtin.unrealized_conversion_cast"):
        yield "reconcile-unrealized-casts"
    # The conversions pass over unreachable blocks.
    if not inventory.is_lowered():
        yield "simplify"
    yield from workarounds_before("llvm-ir", inventory)
