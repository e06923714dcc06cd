"""Writes the ops that multiply neighbours within each lane, and add up the products."""

from collections.abc import Sequence

from hclopt.kernels.emit.code import Code, Held, names, types

BYTES = "dot.bytes"
"""Adds to an i32 the products of four unsigned bytes with four signed ones."""
BF16 = "dot.bf16"
"""Adds to an f32 the products of two bf16 with two others. It takes denormals for zero."""
PAIRS = "dot.pairs"
"""The sum of the products of two i16 with two others. LLVM knows what each CPU has for this."""
WIDEN = "dot.widen"
"""Two signed bytes as two i16."""
NAMES = (BYTES, BF16, PAIRS, WIDEN)
FEATURES = {"avx512vnni": BYTES, "avxvnni": BYTES, "avx512bf16": BF16}
"""Of x86."""

_LEAST_LANES = 4


def write(code: Code, name: str, operands: Sequence[Held]) -> Held:
    lanes = max(each.lanes for each in operands)
    whole = max(_LEAST_LANES, 1 << (lanes - 1).bit_length())
    result = _on_vectors(code, name, [_filled(code, each, whole) for each in operands])
    return result if lanes == whole else code.shuffled(result, result, range(lanes))


def _on_vectors(code: Code, name: str, operands: Sequence[Held]) -> Held:
    lanes = operands[0].lanes
    if name == WIDEN:
        return _recast(
            code, code.apply("arith.extsi", "i16", [_recast(code, operands[0], "i8", 2 * lanes)]), "i32", lanes
        )
    if name == PAIRS:
        left, right = (code.apply("arith.extsi", "i32", [_recast(code, each, "i16", 2 * lanes)]) for each in operands)
        products = code.arith("muli", left, right)
        even, odd = (code.shuffled(products, products, range(first, 2 * lanes, 2)) for first in (0, 1))
        return code.arith("addi", even, odd)
    total, *words = operands
    if name == BF16:
        # The intrinsic needs a feature with which LLVM flushes denormals elsewhere too, and can crash.
        call, arguments = 'llvm.inline_asm "vdpbf16ps $3, $2, $0", "=v,0,v,v" {}', list(operands)
    else:
        call = f'llvm.call_intrinsic "llvm.x86.avx512.vpdpbusd.{32 * lanes}"({{}})'
        arguments = [total, *(_recast(code, each, "i8", 4 * lanes) for each in words)]
    return total._replace(name=code.pure(f"{call.format(names(arguments))} : ({types(arguments)}) -> {total.type}"))


def _filled(code: Code, held: Held, lanes: int) -> Held:
    if held.lanes in (1, lanes):
        return code.widened(held, lanes)
    return code.shuffled(held, code.zeros(held.element, held.lanes), (min(n, held.lanes) for n in range(lanes)))


def _recast(code: Code, held: Held, element: str, lanes: int) -> Held:
    result = Held("", element, lanes)
    return result._replace(name=code.pure(f"vector.bitcast {held.name} : {held.type} to {result.type}"))
