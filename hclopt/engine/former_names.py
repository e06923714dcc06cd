"""Passes and options that upstream has renamed or removed."""

from collections.abc import Callable

from hclopt.engine import pipeline_text, upstream
from hclopt.engine.pipeline_text import Element
from hclopt.support.diagnostics import HcloptError

# The last successor takes the options.
_SUCCESSORS = {
    "convert-scf-to-std": "convert-scf-to-cf",
    "convert-memref-to-llvm": "expand-strided-metadata,lower-affine,finalize-memref-to-llvm",
    "fold-memref-subview-ops": "fold-memref-alias-ops",
    "linalg-init-tensor-to-alloc-tensor": "empty-tensor-to-alloc-tensor",
    "eliminate-alloc-tensors": "eliminate-empty-tensors",
    "scf-parallel-loop-collapsing": "test-scf-parallel-loop-collapsing",
    "sparse-compiler": "sparsifier",
    "math-legalize-to-f32": "math-extend-to-supported-types",
    "openacc-legalize-data": "openacc-legalize-data-values",
    "linalg-named-op-conversion": "simplify-depthwise-conv",
    "mesh-spmdization": "shard-partition",
    "convert-mesh-to-mpi": "convert-shard-to-mpi",
    "memref-dataflow-opt": "affine-scalrep",
    "simplify-affine-structures": "affine-simplify-structures",
    "tosa-to-standard": "tosa-to-arith,tosa-to-tensor",
    "simplify-extract-strided-metadata": "expand-strided-metadata",
}

_BUFFERIZERS = "arith bufferization linalg shape tensor vector std tensor-constant"
_TILING = "transform-interpreter with transform.structured ops"
_REPLACEMENTS = {
    **{f"{dialect}-bufferize": "one-shot-bufferize" for dialect in _BUFFERIZERS.split()},
    **{
        f"{name}-bufferize": "one-shot-bufferize=bufferize-function-boundaries"
        for name in ("func", "scf", "finalizing")
    },
    "tensor-copy-insertion": "one-shot-bufferize",
    "buffer-deallocation": "buffer-deallocation-pipeline",
    "convert-std-to-llvm": "convert-to-llvm, or --pipeline=lower-llvm",
    "std-expand": "arith-expand and memref-expand",
    "convert-linalg-to-llvm": "convert-linalg-to-loops, or --pipeline=lower-llvm",
    "linalg-tile": _TILING,
    "post-sparsification-rewrite": "lower-sparse-ops-to-foreach and lower-sparse-foreach-to-scf",
    "gpu-to-hsaco": "rocdl-attach-target and gpu-module-to-binary",
    "gpu-to-cubin": "nvvm-attach-target and gpu-module-to-binary",
    "allocate-arm-sme-tiles": "convert-arm-sme-to-llvm",
    "arith-int-narrowing": "arith-int-range-narrowing",
    **dict.fromkeys(
        [
            "convert-linalg-to-spirv",
            "quant-convert-const",
            "quant-convert-simulated-quantization",
            "convert-openacc-to-llvm",
            "gpu-lower-memory-space-attributes",
            "llvm-type-consistency",
            "convert-gpu-launch-to-vulkan-launch",
            "launch-func-to-vulkan",
            "convert-to-spirv",
        ],
        "",
    ),
}

_OPTIONS = {
    "affine-loop-fusion": {
        f"fusion-{name}": name for name in ("maximal", "compute-tolerance", "fast-mem-space", "local-buf-threshold")
    },
}
_REMOVED_OPTIONS = {
    "allow-return-allocs": "returning allocations is always allowed; loops need allow-return-allocs-from-loops",
    "create-deallocs": "buffer-deallocation-pipeline frees buffers",
}


def current(elements: tuple[Element, ...], is_users: Callable[[str], bool]) -> tuple[Element, ...]:
    """The elements under today's names. Raises for a pass that has no exact successor."""
    return tuple(new for element in elements for new in _current(element, is_users))


def _current(element: Element, is_users: Callable[[str], bool]) -> list[Element]:
    name = element.name
    if element.children is not None:
        return [element._replace(children=current(element.children, is_users))]
    replacement = _TILING if name.startswith("linalg-strategy-") else _REPLACEMENTS.get(name)
    if (replacement is None and name not in _SUCCESSORS) or upstream.exists(name) or is_users(name):
        return [element._replace(options=_current_options(name, element.options))]
    if replacement is not None:
        help = f"it was replaced by {replacement}" if replacement else "nothing replaced it"
        raise HcloptError(f"the pass '{name}' was removed from MLIR", help=help)
    *first, last = _SUCCESSORS[name].split(",")
    return [*map(Element, first), Element(last, element.options)]


def _current_options(name: str, text: str) -> str:
    options = pipeline_text.parse_options(text)
    if name == "one-shot-bufferize" and (removed := sorted(options.keys() & _REMOVED_OPTIONS.keys())):
        raise HcloptError(f"the option '{removed[0]}' was removed from {name}", help=_REMOVED_OPTIONS[removed[0]])
    if name == "affine-loop-unroll" and "unroll-full" in options:
        if options.pop("unroll-full").lower() in ("true", "1"):
            options["unroll-factor"] = "-1"
    elif not options.keys() & _OPTIONS.get(name, {}).keys():
        return text
    return " ".join(f"{_OPTIONS.get(name, {}).get(key, key)}={value}" for key, value in options.items())
