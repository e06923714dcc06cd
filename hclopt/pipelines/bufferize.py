from collections.abc import Iterator
from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.inventory import Inventory
from hclopt.pipelines import Pipeline, in_each_module, inside_gpu_modules_too

_TENSOR_TYPE = rb"\btensor<"
_SPARSE_TYPE = rb"#sparse_tensor\."
_BOOLEAN_WEIGHTS = rb"dense_resource<[^>]*> : tensor<[\dx]*i1>"
_ONE_SHOT = (
    "one-shot-bufferize{bufferize-function-boundaries allow-return-allocs-from-loops "
    "function-boundary-type-conversion=identity-layout-map}"
)


@dataclass(frozen=True)
class Bufferize(Pipeline):
    """Turn tensors into memrefs, in signatures too, and free the buffers that this makes."""

    def stages(self, found: Inventory) -> Iterator[str]:
        if has_tensors(found):
            yield from inside_gpu_modules_too(found, tensors_to_buffers(found))


def has_tensors(found: Inventory) -> bool:
    return found.has("tensor", "tosa", "shape", "sparse_tensor", "ml_program") or found.mentions(_TENSOR_TYPE)


def tensors_to_buffers(found: Inventory, fuse: bool = False) -> Iterator[str]:
    sparse = found.has("sparse_tensor") or found.mentions(_SPARSE_TYPE)
    if found.mentions(_BOOLEAN_WEIGHTS):
        yield "inline-boolean-weights"
    if found.has("memref.realloc"):
        yield "expand-realloc"
    yield "mark-user-buffers"
    yield from _tosa(found)
    yield from _make_bufferizable(found)
    if sparse:
        yield "linalg-generalize-named-ops,linalg-fuse-elementwise-ops"
        yield in_each_module(found, "sparsification-and-bufferization,sparse-storage-specifier-to-llvm")
        yield "canonicalize,expand-realloc"
    else:
        if fuse and found.has("linalg"):
            yield "linalg-fuse-elementwise-ops"
        yield in_each_module(found, _ONE_SHOT)
    yield "free-temporaries"


def _tosa(found: Inventory) -> Iterator[str]:
    if found.has("tosa.variable"):
        yield in_each_module(found, "tosa-to-mlprogram")
    if found.has("tosa"):
        yield "tosa-optional-decompositions,canonicalize,tosa-infer-shapes,tosa-make-broadcastable,tosa-to-scf"
        yield "tosa-to-linalg-named,tosa-to-linalg,tosa-to-arith{include-apply-rescale},tosa-to-tensor,canonicalize"


def _make_bufferizable(found: Inventory) -> Iterator[str]:
    if found.has("shape"):
        yield "shape-to-shape-lowering,convert-shape-constraints,canonicalize"
        yield in_each_module(found, "convert-shape-to-std")
    if found.has("bufferization.to_tensor"):
        yield "copy-shared-tensors"
    if found.has("ml_program"):
        yield "lower-ml-program"
    if found.has("linalg.softmax"):
        yield "decompose-softmax"
    if found.has("linalg.pack", "linalg.unpack"):
        yield "decompose-pack"
    if found.has("affine") and _affine_carries_tensors(found):
        yield "lower-affine"
    if found.has("arith", "math"):
        yield "convert-elementwise-to-linalg"


def _affine_carries_tensors(found: Inventory) -> bool:
    return any(
        ops.is_tensor(result.type) for op in ops.walk(found.root, ("affine.for", "affine.if")) for result in op.results
    )
