from collections.abc import Callable, Iterator
from dataclasses import dataclass

from hclopt.ir import ops, weights
from hclopt.ir.builder import Builder
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir
from hclopt.pipelines import (
    Pipeline,
    after_all_folding,
    before_any_folding,
    in_each_module,
    inside_gpu_modules_too,
    lower_affine,
    workarounds_before,
)

_ONE_SHOT = (
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map}"
)
# In a module of fewer ops, no function is long enough to be cut.
_OPS_WORTH_CUTTING = 1600


@dataclass(frozen=True)
class Bufferize(Pipeline):
    """Turn tensors into memrefs, in signatures too, and free the buffers that this makes."""

    def stages(self, inventory: Inventory) -> Iterator[str]:
        if has_tensors(inventory):
            yield from before_any_folding(inventory)
            yield from inside_gpu_modules_too(inventory, tensors_to_buffers(inventory))
            yield from after_all_folding(inventory)


def has_tensors(inventory: Inventory) -> bool:
    dialects = ("tensor", "tosa", "shape", "sparse_tensor", "ml_program", "quant")
    return inventory.has(*dialects) or inventory.has_type(ops.is_tensor, rb"\btensor<")


def tensors_to_buffers(inventory: Inventory, optimize: Callable[[], Iterator[str]] | None = None) -> Iterator[str]:
    """`optimize` gives the stages to run on dense tensors, once everything else has become linalg, tensor and scf."""
    is_sparse = inventory.has("sparse_tensor") or inventory.has_type(_is_sparse, rb"#sparse_tensor\.")
    if inventory.has_op(_holds_boolean_weights, rb"dense_resource<[^>]*> : tensor<[\dx]*i1>"):
        yield "inline-boolean-weights"
    if inventory.has("affine.for"):
        yield "drop-empty-loops"
    if inventory.has("memref.realloc"):
        yield "expand-realloc"
    yield "mark-user-buffers"
    # This comes before any folding, which takes a tensor and its buffer for the same thing.
    if inventory.has("bufferization.to_tensor", "bufferization.to_buffer"):
        yield "copy-shared-tensors"
    if inventory.has("quant"):
        yield "lower-quant"
    if inventory.has("linalg.pack", "linalg.unpack"):
        yield "decompose-pack"
    yield from _tosa(inventory)
    yield from _make_bufferizable(inventory)
    if is_sparse:
        yield "linalg-generalize-named-ops,fuse-elementwise{always}"
        yield from workarounds_before("bufferizing", inventory)
        Builder.load_dialect("vector.print")  # The next pass makes such ops, but does not declare that.
        # The sparsifier hoists after it has decided which tensors to update in place, so leave it nothing to hoist.
        yield in_each_module(inventory, "pre-sparsification-rewrite")
        yield "loop-invariant-code-motion,guard-tensors"
        yield in_each_module(inventory, "sparsification-and-bufferization,sparse-storage-specifier-to-llvm")
        yield "drop-tensor-guards,simplify,expand-realloc"
    else:
        if optimize:
            yield from optimize()
            # Its folding may have made further ops need one.
            yield from workarounds_before("bufferizing", inventory)
        yield "guard-tensors"
        if inventory.counts.total() > _OPS_WORTH_CUTTING:
            yield "cut-long-blocks"
        yield in_each_module(inventory, _ONE_SHOT)
        yield "drop-tensor-guards"
    yield "free-temporaries"


def _is_sparse(type_: ir.Type) -> bool:
    if not isinstance(type_, ir.RankedTensorType) or type_.encoding is None:
        return False
    from mlir.dialects.sparse_tensor import EncodingAttr

    return isinstance(type_.encoding, EncodingAttr)


def _holds_boolean_weights(op: ir.Operation) -> bool:
    value = ops.attribute(op, weights.HOLDERS[op.name]) if op.name in weights.HOLDERS else None
    return weights.is_resource(value) and weights.is_boolean(value)


def _tosa(inventory: Inventory) -> Iterator[str]:
    if inventory.has("tosa.variable"):
        yield in_each_module(inventory, "tosa-to-mlprogram")
    if inventory.has("tosa"):
        yield "tosa-optional-decompositions,simplify,tosa-infer-shapes,tosa-make-broadcastable,tosa-to-scf"
        yield from workarounds_before("tosa", inventory)
        yield "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor"
        yield "drop-fences{only-tensors},simplify"


def _make_bufferizable(inventory: Inventory) -> Iterator[str]:
    if inventory.has("shape"):
        yield "shape-to-shape-lowering,convert-shape-constraints,simplify"
        yield in_each_module(inventory, "convert-shape-to-std")
    if any(ops.is_tensor(type_) for op in inventory.all("affine.for", "affine.if") for type_ in op.results.types):
        yield from lower_affine(inventory)
    if inventory.has("cf.br", "cf.cond_br", "cf.switch"):
        yield "lift-tensor-branches"
    if inventory.has("ml_program"):
        yield "lower-ml-program"
    if inventory.has("linalg.softmax"):
        yield "decompose-softmax"
    if inventory.has("tensor.gather", "tensor.scatter"):
        yield "decompose-gather"
    if inventory.has("arith", "math"):
        yield "convert-elementwise-to-linalg"
    yield from workarounds_before("bufferizing", inventory)
