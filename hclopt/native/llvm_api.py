"""LLVM's stable C API, for what MLIR's bindings lack: the host's target, LLVM's optimiser and object files."""

import contextlib
import ctypes
import functools
from collections.abc import Callable, Iterator, Sequence
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

from hclopt.native import c_api
from hclopt.native.capture import native_stderr
from hclopt.support.diagnostics import HcloptError, UsageError

_ARCHITECTURES = ("X86", "AArch64", "ARM", "RISCV", "PowerPC", "SystemZ", "WebAssembly", "NVPTX", "AMDGPU")
_POSITION_INDEPENDENT = 2
_ASSEMBLY, _OBJECT_FILE = 0, 1
_WIDE_SUM = b"""define void @f(ptr %p) {
  %x = load <16 x float>, ptr %p
  %y = fadd <16 x float> %x, %x
  store <16 x float> %y, ptr %p
  ret void
}"""


@functools.cache
def _library() -> Any:
    """The LLVM that the bindings link to. None if their build hides it."""
    library = c_api.library(holds_gil=False)
    return library if hasattr(library, "LLVMRunPasses") else None


def available() -> bool:
    return _library() is not None


def _call(name: str, result: Any, *arguments: Any) -> Any:
    function = _library()[f"LLVM{name}"]
    function.restype = result
    returned = function(*arguments)
    return c_void_p(returned) if result is c_void_p else returned


@contextlib.contextmanager
def on_fatal_error(handle: Callable[[str], object]) -> Iterator[None]:
    """Passes on the reason when LLVM gives up on a program. LLVM aborts the process if `handle` returns."""
    if not available():
        yield
        return
    handler = ctypes.CFUNCTYPE(None, c_char_p)(lambda reason: handle(reason.decode(errors="replace")))
    _call("InstallFatalErrorHandler", None, handler)
    try:
        yield
    finally:
        _call("ResetFatalErrorHandler", None)


def host_triple() -> str:
    return str(_call("GetDefaultTargetTriple", c_char_p).decode())


def _target(triple: str) -> c_void_p:
    """Null if this LLVM was built without it."""
    for architecture in _ARCHITECTURES:
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"):
            if hasattr(_library(), f"LLVMInitialize{architecture}{part}"):
                _call(f"Initialize{architecture}{part}", None)
    target = c_void_p()
    _call("GetTargetFromTriple", c_int, triple.encode(errors="replace"), byref(target), byref(c_char_p()))
    return target


def has_target(triple: str) -> bool:
    return bool(_target(triple))


class TargetMachine:
    """What code is compiled for. A target of this machine's architecture is tuned to it, unless `cpu` is given."""

    def __init__(self, cpu: str | None, opt_level: int = 2, triple: str | None = None) -> None:
        self.opt_level = opt_level
        self.triple = triple or host_triple()
        if not (target := _target(self.triple)):
            built = [name for name in _ARCHITECTURES if hasattr(_library(), f"LLVMInitialize{name}Target")]
            raise HcloptError(
                f"this LLVM cannot generate code for '{self.triple}'", help=f"its architectures: {', '.join(built)}"
            )
        is_host = not cpu and self.triple.partition("-")[0] == host_triple().partition("-")[0]
        name = _call("GetHostCPUName", c_char_p) if is_host else (cpu or "").encode(errors="replace")
        features = _call("GetHostCPUFeatures", c_char_p) if is_host else b""
        self.is_host, self.is_x86 = is_host, self.triple.startswith(("x86", "amd64", "i386", "i686"))
        self.features: list[str] = features.decode().split(",") if features else []
        """The host's features, each with + or -. A named CPU has its own, which LLVM does not tell."""
        with native_stderr() as complaints:
            self._machine = _call(
                "CreateTargetMachine",
                c_void_p,
                target,
                self.triple.encode(),
                name,
                features,
                opt_level,
                _POSITION_INDEPENDENT,
                0,
            )
        if cpu and complaints.text:
            examples = "x86-64, x86-64-v3, skylake, znver3" if self.is_x86 else "generic, neoverse-n1, apple-m1"
            raise UsageError(f"LLVM knows no CPU '{cpu}' for {self.triple}", help=f"for example: {examples}")
        layout = _call("CreateTargetDataLayout", c_void_p, self._machine)
        self.data_layout: bytes = _call("CopyStringRepOfTargetData", c_char_p, layout)
        self.pointer_bits: int = 8 * _call("PointerSize", c_int, layout)

    def vector_bits(self) -> int:
        """The width of the widest vector registers."""
        if self.is_host:
            return 512 if "+avx512f" in self.features else 256 if "+avx" in self.features else 128
        # The C API does not tell a named CPU's features, but the code for it does.
        assembly = self.object_file(_WIDE_SUM, _ASSEMBLY) if self.is_x86 else b""
        return 512 if b"%zmm" in assembly else 256 if b"%ymm" in assembly else 128

    def has_features(self, names: Sequence[str]) -> list[str]:
        """The named features that the CPU has. LLVM inlines a function only where its caller has all of its own."""
        own = "".join(f"{each}," for each in self.features)
        probes = "".join(
            f"""define void @needs{n}(ptr %p) "target-features"="{own}+{name}" {{
                  store volatile i8 0, ptr %p
                  ret void }}
                define void @asks{n}(ptr %p) {{ call void @needs{n}(ptr %p) ret void }}
            """
            for n, name in enumerate(names)
        )
        module = self._optimize(f'target triple = "{self.triple}"\n{probes}'.encode(), b"cgscc(inline)")
        callees = (_call("GetNamedFunction", c_void_p, module, b"needs%d" % n) for n in range(len(names)))
        return [name for name, callee in zip(names, callees, strict=True) if not _call("GetFirstUse", c_void_p, callee)]

    def optimized_text(self, llvm_ir: bytes) -> bytes:
        return bytes(_call("PrintModuleToString", c_char_p, self._optimize(llvm_ir)))

    def object_file(self, llvm_ir: bytes, form: int = _OBJECT_FILE) -> bytes:
        buffer, problem = c_void_p(), c_char_p()
        arguments = (self._machine, self._optimize(llvm_ir), form, byref(problem), byref(buffer))
        if _call("TargetMachineEmitToMemoryBuffer", c_int, *arguments):
            raise _failure(problem)
        return ctypes.string_at(_call("GetBufferStart", c_void_p, buffer), _call("GetBufferSize", c_size_t, buffer))

    def _optimize(self, llvm_ir: bytes, passes: bytes = b"") -> c_void_p:
        name = b"LLVMDialectModule"
        buffer = _call("CreateMemoryBufferWithMemoryRangeCopy", c_void_p, llvm_ir, c_size_t(len(llvm_ir)), name)
        module, problem = c_void_p(), c_char_p()
        if _call("ParseIRInContext", c_int, _call("ContextCreate", c_void_p), buffer, byref(module), byref(problem)):
            raise _failure(problem)
        tuning = _call("CreatePassBuilderOptions", c_void_p)
        for vectorizer in ("LoopVectorization", "SLPVectorization"):
            _call(f"PassBuilderOptionsSet{vectorizer}", None, tuning, self.opt_level > 1)
        passes = passes or f"default<O{self.opt_level}>".encode()
        if error := _call("RunPasses", c_void_p, module, passes, self._machine, tuning):
            raise _failure(c_char_p(_call("GetErrorMessage", c_char_p, error)))
        return module


def _failure(message: c_char_p) -> HcloptError:
    return HcloptError(f"LLVM failed: {(message.value or b'').decode(errors='replace').strip()}")
