"""What to tell users whose IR needs something that upstream MLIR does not have."""

ELIDED_WEIGHTS_REMEDY = (
    "export the program again without eliding constants: no -mlir-elide-elementsattrs-if-larger, "
    "-mlir-elide-resource-strings-if-larger or large_elements_limit"
)

OLD_TOSA_REMEDY = "for TOSA from before version 1.0, export it again, or lower it to linalg with the LLVM that wrote it"

_TORCH = "belongs to torch-mlir; export with output_type='linalg-on-tensors' or 'tosa'"
_STABLEHLO = "belongs to OpenXLA; convert it first with stablehlo-opt --stablehlo-legalize-to-linalg"
_REMEDIES = {
    "torch": _TORCH,
    "torch_c": _TORCH,
    "tm_tensor": "belongs to torch-mlir; run torch-mlir-opt --tm-tensor-bufferize --tm-tensor-to-loops first, "
    "or decompose the operator (attention, scan, scatter, sort) before exporting",
    "stablehlo": _STABLEHLO,
    "chlo": _STABLEHLO,
    "mhlo": "belongs to OpenXLA; export StableHLO and convert that to linalg",
    "onnx": "belongs to onnx-mlir; have it emit upstream dialects with --EmitMLIR",
    "tf": "belongs to TensorFlow; convert it to TOSA first",
    "tfl": "belongs to TensorFlow Lite; convert it to TOSA first",
}


def dialect_remedy(dialect: str) -> str | None:
    return f"the '{dialect}' dialect {_REMEDIES[dialect]}" if dialect in _REMEDIES else None
