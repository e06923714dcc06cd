"""What to tell users whose IR needs something that upstream MLIR does not have."""

ELIDED_WEIGHTS_REMEDY = (
    "export the program again without eliding constants: no -mlir-elide-elementsattrs-if-larger, "
    "-mlir-elide-resource-strings-if-larger or large_elements_limit"
)

OLD_TOSA_REMEDY = "for TOSA from before version 1.0, export it again, or lower it to linalg with the LLVM that wrote it"

CONVERTED_WITH_EXTRA = "after pip install '.[frontends]' in hclopt's folder, a lowering pipeline converts it"

_TORCH = f"belongs to torch-mlir; {CONVERTED_WITH_EXTRA}, or export with output_type='linalg-on-tensors'"
_STABLEHLO = f"belongs to OpenXLA; {CONVERTED_WITH_EXTRA}, as stablehlo-opt --stablehlo-legalize-to-linalg would"
_REMEDIES = {
    "torch": _TORCH,
    "torch_c": _TORCH,
    "tm_tensor": f"belongs to torch-mlir; {CONVERTED_WITH_EXTRA} with torch-mlir-opt",
    "stablehlo": _STABLEHLO,
    "chlo": f"belongs to OpenXLA; {CONVERTED_WITH_EXTRA} with iree-opt",
    "mhlo": "belongs to OpenXLA; export StableHLO and convert that to linalg",
    "onnx": "belongs to onnx-mlir; have it emit upstream dialects with --EmitMLIR",
    "tf": "belongs to TensorFlow; convert it to TOSA first",
    "tfl": "belongs to TensorFlow Lite; convert it to TOSA first",
}


def how_to_load(dialect: str) -> str:
    routes = "--load FILE.td, --load-dialect-plugin FILE.so or --irdl-file FILE"
    return f"'{dialect}' is not an upstream dialect; bring it with {routes}"


def dialect_remedy(dialect: str) -> str | None:
    return f"the '{dialect}' dialect {_REMEDIES[dialect]}" if dialect in _REMEDIES else None
