"""LLVM's stable C API, for what MLIR's bindings lack: the host's target, LLVM's optimiser and object files."""

import ctypes
import functools
from ctypes import byref, c_char_p, c_int, c_size_t, c_void_p
from typing import Any

from hclopt.native.capture import native_stderr
from hclopt.native.installation import library_path
from hclopt.support.diagnostics import HcloptError, UsageError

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
    path = library_path("MLIRPythonCAPI")
    library = ctypes.CDLL(path) if path else None
    return library if hasattr(library, "LLVMRunPasses") else None


def available() -> bool:
    return _library() is not None


def _call(name: str, result: Any, *arguments: Any) -> Any:
    function = _library()[f"LLVM{name}"]
    function.restype = result
    returned = function(*arguments)
    return c_void_p(returned) if result is c_void_p else returned


class TargetMachine:
    """This machine's architecture, tuned to `cpu` or else to the host's."""

    def __init__(self, cpu: str | None, opt_level: int = 2) -> None:
        self.opt_level = opt_level
        self.triple: bytes = _call("GetDefaultTargetTriple", c_char_p)
        architecture = "X86" if self.triple.startswith(b"x86") else "AArch64"
        for part in ("TargetInfo", "Target", "TargetMC", "AsmPrinter", "AsmParser"):
            _call(f"Initialize{architecture}{part}", None)
        target, problem = c_void_p(), c_char_p()
        if _call("GetTargetFromTriple", c_int, self.triple, byref(target), byref(problem)):
            raise _failure(problem)
        name = cpu.encode(errors="replace") if cpu else _call("GetHostCPUName", c_char_p)
        features = b"" if cpu else _call("GetHostCPUFeatures", c_char_p)
        with native_stderr() as complaints:
            self._machine = _call(
                "CreateTargetMachine",
                c_void_p,
                target,
                self.triple,
                name,
                features,
                opt_level,
                _POSITION_INDEPENDENT,
                0,
            )
        if cpu and complaints.text:
            examples = (
                "x86-64, x86-64-v3, skylake, znver3" if architecture == "X86" else "generic, neoverse-n1, apple-m1"
            )
            raise UsageError(f"LLVM knows no CPU '{cpu}' for {self.triple.decode()}", help=f"for example: {examples}")
        layout = _call("CreateTargetDataLayout", c_void_p, self._machine)
        self.data_layout: bytes = _call("CopyStringRepOfTargetData", c_char_p, layout)

    def optimized_text(self, llvm_ir: bytes) -> bytes:
        return bytes(_call("PrintModuleToString", c_char_p, self._optimize(llvm_ir)))

    def object_file(self, llvm_ir: bytes, form: int = _OBJECT_FILE) -> bytes:
        buffer, problem = c_void_p(), c_char_p()
        arguments = (self._machine, self._optimize(llvm_ir), form, byref(problem), byref(buffer))
        if _call("TargetMachineEmitToMemoryBuffer", c_int, *arguments):
            raise _failure(problem)
        return ctypes.string_at(_call("GetBufferStart", c_void_p, buffer), _call("GetBufferSize", c_size_t, buffer))

    def _optimize(self, llvm_ir: bytes) -> c_void_p:
        name = b"LLVMDialectModule"
        buffer = _call("CreateMemoryBufferWithMemoryRangeCopy", c_void_p, llvm_ir, c_size_t(len(llvm_ir)), name)
        module, problem = c_void_p(), c_char_p()
        if _call("ParseIRInContext", c_int, _call("ContextCreate", c_void_p), buffer, byref(module), byref(problem)):
            raise _failure(problem)
        tuning = _call("CreatePassBuilderOptions", c_void_p)
        for vectorizer in ("LoopVectorization", "SLPVectorization"):
            _call(f"PassBuilderOptionsSet{vectorizer}", None, tuning, self.opt_level > 1)
        passes = f"default<O{self.opt_level}>".encode()
        if error := _call("RunPasses", c_void_p, module, passes, self._machine, tuning):
            raise _failure(c_char_p(_call("GetErrorMessage", c_char_p, error)))
        return module


def vector_bits(cpu: str | None) -> int:
    """The width of the widest vector registers of a CPU, or of the host."""
    if cpu is None:
        features = _call("GetHostCPUFeatures", c_char_p).split(b",")
        return 512 if b"+avx512f" in features else 256 if b"+avx" in features else 128
    # The C API does not tell a named CPU's features, but the code for it does.
    assembly = TargetMachine(cpu, 0).object_file(_WIDE_SUM, _ASSEMBLY)
    return 512 if b"%zmm" in assembly else 256 if b"%ymm" in assembly else 128


def _failure(message: c_char_p) -> HcloptError:
    return HcloptError(f"LLVM failed: {(message.value or b'').decode(errors='replace').strip()}")
