"""Ops whose name changed. Where the syntax changed too, a rule under the new name sees to that."""

_KEPT_IN_ARITH = (
    "constant addi addf subi subf muli mulf divf remf negf cmpi cmpf index_cast sitofp uitofp fptosi fptoui "
    "trunci bitcast select maxsi maxui minsi minui"
)
_KEPT_IN_MATH = "absf copysign exp exp2 log log2 log10 sqrt rsqrt sin cos tanh atan atan2 powf"
_KEPT_IN_MEMREF = "alloc alloca dealloc load store dim rank subview view prefetch atomic_rmw generic_atomic_rmw"

# The standard dialect, whose ops were written with `std.` or with no prefix.
_STANDARD = {
    **{name: f"arith.{name}" for name in _KEPT_IN_ARITH.split()},
    **{name: f"math.{name}" for name in _KEPT_IN_MATH.split()},
    **{name: f"memref.{name}" for name in _KEPT_IN_MEMREF.split()},
    **{name: f"cf.{name}" for name in ("br", "cond_br", "switch", "assert")},
    **{f"{op}i_{sign}signed": f"arith.{op}{s}i" for op in ("div", "rem") for sign, s in (("", "s"), ("un", "u"))},
    "ceildivi_signed": "arith.ceildivsi",
    "floordivi_signed": "arith.floordivsi",
    "and": "arith.andi",
    "or": "arith.ori",
    "xor": "arith.xori",
    "shift_left": "arith.shli",
    "shift_right_signed": "arith.shrsi",
    "shift_right_unsigned": "arith.shrui",
    "sexti": "arith.extsi",
    "zexti": "arith.extui",
    "fpext": "arith.extf",
    "fptrunc": "arith.truncf",
    "maxf": "arith.maximumf",
    "minf": "arith.minimumf",
    "ceilf": "math.ceil",
    "floorf": "math.floor",
    "fmaf": "math.fma",
    "splat": "vector.splat",
    "call": "func.call",
    "call_indirect": "func.call_indirect",
    "func": "func.func",
    "atomic_yield": "memref.atomic_yield",
    "memref_cast": "memref.cast",
    "global_memref": "memref.global",
    "get_global_memref": "memref.get_global",
    "tensor_cast": "tensor.cast",
    "extract_element": "tensor.extract",
    "subtensor": "tensor.extract_slice",
    "subtensor_insert": "tensor.insert_slice",
    "tensor_load": "bufferization.to_tensor",
    "tensor_to_memref": "bufferization.to_buffer",
}

WITHOUT_RESULTS = {"func", "store", "dealloc", "br", "cond_br", "switch", "assert", "call", "prefetch", "atomic_yield"}

RENAMED = {
    **_STANDARD,
    **{f"std.{old}": new for old, new in _STANDARD.items()},
    "std.return": "func.return",
    "builtin.func": "func.func",
    "arith.maxf": "arith.maximumf",
    "arith.minf": "arith.minimumf",
    "math.abs": "math.absf",
    "memref.tensor_load": "bufferization.to_tensor",
    "memref.buffer_cast": "bufferization.to_buffer",
    "memref.clone": "bufferization.clone",
    "bufferization.to_memref": "bufferization.to_buffer",
    "linalg.pad_tensor": "tensor.pad",
    "linalg.tensor_collapse_shape": "tensor.collapse_shape",
    "linalg.tensor_expand_shape": "tensor.expand_shape",
    "linalg.collapse_shape": "memref.collapse_shape",
    "linalg.expand_shape": "memref.expand_shape",
    "linalg.init_tensor": "tensor.empty",
    "tensor.pack": "linalg.pack",
    "tensor.unpack": "linalg.unpack",
    "scf.foreach_thread": "scf.forall",
    "scf.foreach_thread.perform_concurrently": "scf.forall.in_parallel",
    "scf.foreach_thread.parallel_insert_slice": "tensor.parallel_insert_slice",
    "vector.matrix_multiply": "llvm.intr.matrix.multiply",
    "vector.flat_transpose": "llvm.intr.matrix.transpose",
    "llvm.mlir.null": "llvm.mlir.zero",
    "linalg.conv_1d_input_nwc_filter_wcf": "linalg.conv_1d_nwc_wcf",
    "linalg.conv_2d_input_nhwc_filter_hwcf": "linalg.conv_2d_nhwc_hwcf",
    "linalg.conv_3d_input_ndhwc_filter_dhwcf": "linalg.conv_3d_ndhwc_dhwcf",
    "linalg.depthwise_conv_2d_input_nhwc_filter_hwc": "linalg.depthwise_conv_2d_nhwc_hwc",
    "linalg.depthwise_conv_2d_input_nhwc_filter_hwcf": "linalg.depthwise_conv_2d_nhwc_hwcm",
    "tosa.reduce_prod": "tosa.reduce_product",
    "tosa.div": "tosa.intdiv",
    "tosa.int_div": "tosa.intdiv",
}

RUNTIME_FUNCTIONS = {
    **{f"@print_memref_{type_}": f"@printMemref{type_.upper()}" for type_ in ("i8", "i32", "i64", "f32", "f64")},
    "@print_flops": "@printFlops",
}


def successor(name: str) -> str:
    return f"spirv.{name[4:]}" if name.startswith("spv.") else RENAMED.get(name, name)


def description(old: str) -> str:
    """How the note to the user refers to an old name."""
    if "spv." in old:
        return "spv"
    return "std ops" if old.removeprefix("std.") in {*_STANDARD, "return"} - {"func"} else old
