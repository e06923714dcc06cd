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

    def stages(self, found: Inventory) -> Iterator[str]:
        if has_tensors(found):
            yield from before_any_folding(found)
            yield from inside_gpu_modules_too(found, tensors_to_buffers(found))
            yield from after_all_folding(found)


def has_tensors(found: Inventory) -> bool:
    dialects = ("tensor", "tosa", "shape", "sparse_tensor", "ml_program", "quant")
    return found.has(*dialects) or found.has_type(ops.is_tensor, rb"\btensor<")


def tensors_to_buffers(found: Inventory, optimize: Callable[[], Iterator[str]] | None = None) -> Iterator[str]:
    """`optimize` gives the stages to run on dense tensors, once everything else has become linalg, tensor and scf."""
    is_sparse = found.has("sparse_tensor") or found.has_type(_is_sparse, rb"#sparse_tensor\.")
    if found.has_op(_holds_boolean_weights, rb"dense_resource<[^>]*> : tensor<[\dx]*i1>"):
        yield "inline-boolean-weights"
    if found.has("affine.for"):
        yield "drop-empty-loops"
    if found.has("memref.realloc"):
        yield "expand-realloc"
    yield "mark-user-buffers"
    # This comes before any folding, which takes a tensor and its buffer for the same thing.
    if found.has("bufferization.to_tensor", "bufferization.to_buffer"):
        yield "copy-shared-tensors"
    if found.has("quant"):
        yield "lower-quant"
    if found.has("linalg.pack", "linalg.unpack"):
        yield "decompose-pack"
    yield from _tosa(found)
    yield from _make_bufferizable(found)
    if is_sparse:
        yield "linalg-generalize-named-ops,fuse-elementwise{always}"
        Builder.load_dialect("vector.print")  # The next pass makes such ops, but does not declare that.
        # The sparsifier hoists after it has decided which tensors to update in place, so leave it nothing to hoist.
        yield in_each_module(found, "pre-sparsification-rewrite")
        yield "loop-invariant-code-motion,guard-tensors"
        yield in_each_module(found, "sparsification-and-bufferization,sparse-storage-specifier-to-llvm")
        yield "drop-tensor-guards,simplify,expand-realloc"
    else:
        if optimize:
            yield from optimize()
        yield "guard-tensors"
        if found.counts.total() > _OPS_WORTH_CUTTING:
            yield "cut-long-blocks"
        yield in_each_module(found, _ONE_SHOT)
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


def _tosa(found: Inventory) -> Iterator[str]:
    if found.has("tosa.variable"):
        yield in_each_module(found, "tosa-to-mlprogram")
    if found.has("tosa"):
        yield "tosa-optional-decompositions,simplify,tosa-infer-shapes,tosa-make-broadcastable,tosa-to-scf"
        yield from workarounds_before("tosa", found)
        yield "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor"
        yield "drop-fences{only-tensors},simplify"


def _make_bufferizable(found: Inventory) -> Iterator[str]:
    if found.has("shape"):
        yield "shape-to-shape-lowering,convert-shape-constraints,simplify"
        yield in_each_module(found, "convert-shape-to-std")
    if any(ops.is_tensor(type_) for op in found.all("affine.for", "affine.if") for type_ in op.results.types):
        yield from lower_affine(found)
    if found.has("cf.br", "cf.cond_br", "cf.switch"):
        yield "lift-tensor-branches"
    if found.has("ml_program"):
        yield "lower-ml-program"
    if found.has("linalg.softmax"):
        yield "decompose-softmax"
    if found.has("tensor.gather", "tensor.scatter"):
        yield "decompose-gather"
    if found.has("arith", "math"):
        yield "convert-elementwise-to-linalg"
    yield from workarounds_before("bufferizing", found)
