"""What the cost model knows of the CPU."""

import contextlib
import os
import sys
from typing import NamedTuple

from hclopt.native import llvm_api
from hclopt.passes.optimize.tree import BYTES

# glibc's numbers for sysconf, which Python has no names for.
_LEVEL_1_DATA, _LEVEL_2 = 188, 191


class Machine(NamedTuple):
    vector_bytes: int
    registers: int
    """Of vectors."""
    level_1: int = 32 << 10
    level_2: int = 512 << 10

    def lanes(self, element: str) -> int:
        return self.vector_bytes // BYTES[element]


def describe(cpu: str, vector_bits: int) -> Machine:
    """The host, unless a CPU is named."""
    bits = vector_bits or (llvm_api.vector_bits(cpu or None) if llvm_api.available() else 128)
    is_x86 = os.uname().machine in ("x86_64", "amd64")
    machine = Machine(bits // 8, 16 if is_x86 and bits < 512 else 32)
    if not cpu and sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):
            if min(sizes := (os.sysconf(_LEVEL_1_DATA), os.sysconf(_LEVEL_2))) > 0:
                return machine._replace(level_1=sizes[0], level_2=sizes[1])
    return machine
