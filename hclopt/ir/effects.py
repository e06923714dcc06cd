"""What ops do to memory. The bindings cannot ask MLIR, so anything that is not listed may do anything."""

from hclopt.ir import ops
from hclopt.native.bindings import ir

VIEWS = (
    "memref.cast",
    "memref.subview",
    "memref.view",
    "memref.reshape",
    "memref.reinterpret_cast",
    "memref.expand_shape",
    "memref.collapse_shape",
    "memref.transpose",
    "memref.assume_alignment",
    "memref.memory_space_cast",
)
ALLOCATIONS = ("memref.alloc", "memref.alloca")
LOADS = ("affine.load", "memref.load", "affine.vector_load", "vector.load")
STORES = ("affine.store", "memref.store", "affine.vector_store", "vector.store")
STRUCTURED = ("affine.for", "affine.if", "affine.parallel", "scf.for", "scf.if", "scf.while", "scf.parallel")
TERMINATORS = ("affine.yield", "scf.yield", "scf.condition", "scf.reduce", "linalg.yield", "tensor.yield")

_PURE_DIALECTS = ("arith.", "math.", "index.", "complex.", "tensor.", "ub.")
_PURE_OPS = {
    *VIEWS,
    *(f"affine.{name}" for name in ("apply", "min", "max", "delinearize_index", "linearize_index")),
    *(f"vector.{name}" for name in ("broadcast", "extract", "insert", "fma", "reduction", "shuffle", "shape_cast")),
    *("memref.dim", "memref.rank", "memref.get_global", "linalg.index", "llvm.mlir.constant", "llvm.mlir.undef"),
    "builtin.unrealized_conversion_cast",
}


def is_pure(op: ir.Operation) -> bool:
    """Whether the op itself neither touches memory nor has any other effect. Its regions are not looked at."""
    if op.name.startswith("linalg.") and len(op.results):
        return not any(ops.is_buffer(value.type) for value in op.operands)
    return op.name in _PURE_OPS or (op.name.startswith(_PURE_DIALECTS) and op.name != "tensor.parallel_insert_slice")


def root(buffer: ir.Value) -> ir.Value:
    """The buffer that this one is a view of, or else itself."""
    while (maker := ops.defining_op(buffer)) is not None and maker.name in VIEWS:
        buffer = maker.operands[0]
    return buffer


def outputs(op: ir.Operation) -> range:
    """The operands that are a linalg op's `outs`."""
    total = len(op.operands)
    if (sizes := ops.attribute(op, "operandSegmentSizes")) is not None and len(sizes) == 2:
        return range(sizes[0], total)
    if op.name in ("linalg.pack", "linalg.unpack"):
        return range(1, 2)
    return range(total // 2 if op.name == "linalg.reduce" else total - 1, total)
