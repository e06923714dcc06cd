"""Which of a library's extensions of the instruction set this CPU lacks. Nothing here imports MLIR."""

import ctypes
import sys
from collections.abc import Collection

CPUID = "hclopt_cpuid"
"""A function of each library for x86-64: it takes a leaf and a subleaf, and fills in EAX to EDX, and then XCR0."""

# By LLVM's name, those that it uses unasked: the leaf, the subleaf and the register, then each name's bit.
_X86_BITS = {
    (1, 0, 2): {"sse3": 0, "ssse3": 9, "fma": 12, "cx16": 13, "sse4.1": 19, "sse4.2": 20, "movbe": 22, "popcnt": 23}
    | {"avx": 28, "f16c": 29},
    (7, 0, 1): {"bmi": 3, "avx2": 5, "bmi2": 8, "avx512f": 16, "avx512dq": 17, "avx512ifma": 21, "avx512cd": 28}
    | {"avx512bw": 30, "avx512vl": 31},
    (7, 0, 2): {"avx512vbmi": 1, "avx512vbmi2": 6, "gfni": 8, "avx512vnni": 11, "avx512bitalg": 12}
    | {"avx512vpopcntdq": 14},
    (7, 0, 3): {"avx512fp16": 23},
    (7, 1, 0): {"avxvnni": 4, "avx512bf16": 5, "avxifma": 23},
    (7, 1, 3): {"avxvnniint8": 4, "avxneconvert": 5, "avxvnniint16": 10, "avx10.2": 19, "egpr": 21},
    (0x80000001, 0, 2): {"lzcnt": 5, "sse4a": 6, "xop": 11, "fma4": 16, "tbm": 21},
}
X86 = {name: (*place, bit) for place, bits in _X86_BITS.items() for name, bit in bits.items()}
# The registers that the operating system has to save, as bits of XCR0.
_STATE = {"avx512": 0xE6, "avx10": 0xE6, "avx": 0x6, "fma": 0x6, "f16c": 0x6, "xop": 0x6}
_HWCAP, _HWCAP2 = 16, 26
ARM = {
    **{name: (_HWCAP, bit) for name, bit in (("lse", 8), ("fullfp16", 9), ("rdm", 12), ("rcpc", 15))},
    **{name: (_HWCAP, bit) for name, bit in (("sha3", 17), ("dotprod", 20), ("sve", 22), ("fp16fml", 23))},
    **{name: (_HWCAP2, bit) for name, bit in (("sve2", 1), ("i8mm", 13), ("bf16", 14))},
}


def missing(library: ctypes.CDLL, needed: Collection[str]) -> list[str]:
    if hasattr(library, CPUID):
        return [name for name in needed if not _x86_has(library, name)]
    if sys.platform != "linux":
        return []
    ask = ctypes.CDLL(None).getauxval
    ask.restype = ctypes.c_ulong
    return [name for name in needed if not ask(ctypes.c_ulong(ARM[name][0])) >> ARM[name][1] & 1]


def _x86_has(library: ctypes.CDLL, name: str) -> bool:
    def cpuid(leaf: int, subleaf: int) -> list[int]:
        library[CPUID](ctypes.c_uint32(leaf), ctypes.c_uint32(subleaf), answer := (ctypes.c_uint32 * 5)())
        return list(answer)

    leaf, subleaf, register, bit = X86[name]
    if leaf > cpuid(leaf & 0x80000000, 0)[0]:
        return False
    answer = cpuid(leaf, subleaf)
    state = next((bits for start, bits in _STATE.items() if name.startswith(start)), 0)
    return bool(answer[register] >> bit & 1) and answer[4] & state == state
