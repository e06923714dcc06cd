"""What the cost model knows of the CPU."""

import contextlib
import os
import sys
from typing import NamedTuple

from hclopt.ir import ops
from hclopt.kernels.emit import dots
from hclopt.kernels.emit.abilities import Abilities
from hclopt.kernels.plan.settings import Settings
from hclopt.kernels.tree import BYTES
from hclopt.native import llvm_api
from hclopt.native.bindings import ir

# glibc's numbers for sysconf, which Python has no names for.
_LEVEL_1_DATA, _LEVEL_2 = 188, 191


class Machine(NamedTuple):
    vector_bytes: int
    registers: int
    """Of vectors."""
    level_1: int = 32 << 10
    level_2: int = 512 << 10
    least_masked_bytes: int = 0
    """The narrowest element that it can load and store under a mask, if any."""
    dots: frozenset[str] = frozenset()
    """The ops of `emit/dots.py` that it has an instruction for."""
    is_little_endian: bool = True
    is_usual_linux: bool = False
    """Of 64 bits, with the common numbers for the flags of `mmap`."""
    shuffles_bytes: bool = False
    """Whether it permutes and packs the bytes of a whole vector."""

    @property
    def abilities(self) -> Abilities:
        masked = tuple(size for size in (1, 2, 4, 8) if 0 < self.least_masked_bytes <= size)
        if self.least_masked_bytes != 1:
            return Abilities(
                self.vector_bytes, masked, permuted=((1, 16), (4, self.vector_bytes // 4)) if masked else ()
            )
        permuted = [(size, self.vector_bytes // size if size > 1 or self.shuffles_bytes else 16) for size in masked]
        return Abilities(self.vector_bytes, masked, (4, 8), masked if self.shuffles_bytes else (4, 8), tuple(permuted))

    def can_mask(self, element: str) -> bool:
        return 0 < self.least_masked_bytes <= BYTES.get(element, 0)

    def lanes(self, element: str) -> int:
        return self.vector_bytes // BYTES[element]


def _dots(target: llvm_api.TargetMachine, bits: int) -> frozenset[str]:
    if bits > target.vector_bits():
        return frozenset()
    return frozenset(dots.FEATURES[name] for name in _present(target, list(dots.FEATURES)))


def _present(target: llvm_api.TargetMachine, features: list[str]) -> list[str]:
    return (
        [each for each in features if f"+{each}" in target.features]
        if target.is_host
        else target.has_features(features)
    )


def describe(settings: Settings, root: ir.Operation) -> Machine:
    """The host, unless a CPU is named, or a target of another architecture."""
    cpu, triple = settings.cpu or None, settings.triple or ops.string_attribute(root, "llvm.target_triple") or None
    if not llvm_api.available() or (triple and not settings.triple and not llvm_api.has_target(triple)):
        return Machine((settings.vector_bits or 128) // 8, 16)
    target = llvm_api.TargetMachine(cpu, 0, triple)
    bits = settings.vector_bits or target.vector_bits()
    machine = Machine(bits // 8, 16 if target.is_x86 and bits < 512 else 32)
    is_usual_linux = "linux" in target.triple and target.pointer_bits == 64 and not target.triple.startswith("mips")
    machine = machine._replace(is_little_endian=not target.data_layout.startswith(b"E"), is_usual_linux=is_usual_linux)
    if target.is_x86:
        machine = machine._replace(dots=_dots(target, bits), shuffles_bytes=bool(_present(target, ["avx512vbmi2"])))
        machine = machine._replace(least_masked_bytes={512: 1, 256: 4}.get(target.vector_bits(), 0))
    if target.is_host and sys.platform == "linux":
        with contextlib.suppress(OSError, ValueError):
            if min(sizes := (os.sysconf(_LEVEL_1_DATA), os.sysconf(_LEVEL_2))) > 0:
                return machine._replace(level_1=sizes[0], level_2=sizes[1])
    return machine
