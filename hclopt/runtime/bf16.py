"""Rounding to bf16. LLVM leaves it to library functions, which older C compilers lack and MLIR's get slightly wrong."""

from hclopt.ir import ops
from hclopt.ir.builder import relocate
from hclopt.ir.inventory import Inventory
from hclopt.native.bindings import ir

# From f64, the first rounding is to an odd f32, which keeps the second from making a tie of a near tie.
_FUNCTIONS = """
llvm.func weak hidden @__truncsfbf2(%x: f32) -> bf16 {
  %bits = llvm.bitcast %x : f32 to i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %sixteen = llvm.mlir.constant(16 : i32) : i32
  %below_half = llvm.mlir.constant(0x7FFF : i32) : i32
  %quiet = llvm.mlir.constant(0x400000 : i32) : i32
  %upper = llvm.lshr %bits, %sixteen : i32
  %is_odd = llvm.and %upper, %one : i32
  %bias = llvm.add %below_half, %is_odd : i32
  %rounded = llvm.add %bits, %bias : i32
  %is_nan = llvm.fcmp "uno" %x, %x : f32
  %nan = llvm.or %bits, %quiet : i32
  %chosen = llvm.select %is_nan, %nan, %rounded : i1, i32
  %shifted = llvm.lshr %chosen, %sixteen : i32
  %half = llvm.trunc %shifted : i32 to i16
  %result = llvm.bitcast %half : i16 to bf16
  llvm.return %result : bf16
}
llvm.func weak hidden @__truncdfbf2(%x: f64) -> bf16 {
  %nearest = llvm.fptrunc %x : f64 to f32
  %back = llvm.fpext %nearest : f32 to f64
  %size = llvm.intr.fabs(%x) : (f64) -> f64
  %size_back = llvm.intr.fabs(%back) : (f64) -> f64
  %is_inexact = llvm.fcmp "one" %x, %back : f64
  %has_grown = llvm.fcmp "ogt" %size_back, %size : f64
  %sticky = llvm.zext %is_inexact : i1 to i32
  %excess = llvm.zext %has_grown : i1 to i32
  %bits = llvm.bitcast %nearest : f32 to i32
  %toward_zero = llvm.sub %bits, %excess : i32
  %odd_bits = llvm.or %toward_zero, %sticky : i32
  %odd = llvm.bitcast %odd_bits : i32 to f32
  %result = llvm.call @__truncsfbf2(%odd) : (f32) -> bf16
  llvm.return %result : bf16
}
"""


def add_rounding(root: ir.Operation) -> None:
    """Defines the functions in a lowered module, if it computes with bf16."""
    if not Inventory(root).has_type(lambda type_: isinstance(type_, ir.BF16Type), rb"bf16"):
        return
    functions = ir.Module.parse(_FUNCTIONS).operation
    relocate(functions, root.location)
    present = {ops.symbol_name(op) for op in ops.children(root)}
    if present.isdisjoint(map(ops.symbol_name, ops.children(functions))):
        for op in ops.children(functions):
            op.clone(ir.InsertionPoint(ops.body(root)))
