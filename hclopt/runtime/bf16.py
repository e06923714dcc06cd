"""Rounding to bf16.

LLVM leaves it to library functions, which older C compilers lack and MLIR's get slightly wrong, or to instructions of
x86 that flush denormals to zero and that it cannot select for 9 or 17 lanes.
"""

import re

from hclopt.embedded import linking
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer
from hclopt.ir.inventory import Inventory
from hclopt.ir.retype import element_of, with_element
from hclopt.native.bindings import ir

FLUSHING_FEATURES = ("avx512bf16", "avxneconvert")
_ARITHMETIC = ("llvm.fadd", "llvm.fsub", "llvm.fmul", "llvm.fdiv")
_ROUNDING = """
  %bits = llvm.bitcast %x : {f32} to {i32}
  %one = llvm.mlir.constant({1}) : {i32}
  %sixteen = llvm.mlir.constant({16}) : {i32}
  %below_half = llvm.mlir.constant({0x7FFF}) : {i32}
  %quiet = llvm.mlir.constant({0x400000}) : {i32}
  %upper = llvm.lshr %bits, %sixteen : {i32}
  %is_odd = llvm.and %upper, %one : {i32}
  %bias = llvm.add %below_half, %is_odd : {i32}
  %rounded = llvm.add %bits, %bias : {i32}
  %is_nan = llvm.fcmp "uno" %x, %x : {f32}
  %nan = llvm.or %bits, %quiet : {i32}
  %chosen = llvm.select %is_nan, %nan, %rounded : {i1}, {i32}
  %shifted = llvm.lshr %chosen, %sixteen : {i32}
  %half = llvm.trunc %shifted : {i32} to {i16}
  %result = llvm.bitcast %half : {i16} to {bf16}
"""


def is_used(inventory: Inventory) -> bool:
    return inventory.has_type(lambda type_: isinstance(type_, ir.BF16Type), rb"bf16")


def names_intrinsics(inventory: Inventory) -> bool:
    """Whether the program may ask LLVM for those instructions."""
    return inventory.mentions(rb"llvm\.x86\.[\w.]*(bf16|vcvtne)")


def names_instructions(inventory: Inventory) -> bool:
    """Also in assembly."""
    return names_intrinsics(inventory) or inventory.mentions(rb"vcvtne|vdpbf16")


def add_rounding(root: ir.Operation) -> None:
    """Rounds in line after the usual ops, and defines the functions, if a lowered module computes with bf16."""
    if not is_used(Inventory(root)):
        return
    if linking.conflict(root, "bf16") is None:
        linking.link(root, "bf16")
    for op in ops.walk(root, (*_ARITHMETIC, "llvm.fptrunc")):
        if isinstance(element_of(op.result.type), ir.BF16Type):
            _round_in_line(op)


def _round_in_line(op: ir.Operation) -> None:
    build, wide = Builder.before(op), with_element(op.result.type, ir.F32Type.get())
    exact = op.operands[0]
    if op.name in _ARITHMETIC:
        exact = build.value(op.name, [build.value("llvm.fpext", [each], wide) for each in op.operands], wide)
    if exact.type == wide:
        ops.replace(op, build.snippet(_rounding(wide), {"x": exact}, {"result": op.result.type}))


def _rounding(like: ir.Type) -> str:
    """The text of the rounding, for the shape of `like`."""

    def spelt(placeholder: re.Match[str]) -> str:
        if not placeholder[1][0].isdigit():
            return str(with_element(like, ir.Type.parse(placeholder[1])))
        number = f"dense<{placeholder[1]}>" if isinstance(like, ir.VectorType) else placeholder[1]
        return f"{number} : {with_element(like, integer(32))}"

    return re.sub(r"\{(\w+)\}", spelt, _ROUNDING)
