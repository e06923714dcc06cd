"""LLVM IR, object files and shared libraries."""

import os
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from hclopt.ir.context import verify
from hclopt.native import capabilities, llvm_api
from hclopt.native.bindings import ir
from hclopt.native.installation import library_path, too_old_for
from hclopt.runtime import libraries, link, llvm_target
from hclopt.support.diagnostics import HcloptError

_DEFAULT_OPT_LEVELS = {"llvm": 0, "obj": 2, "shared": 2}


def compile_to(
    form: str, module: ir.Module, opt_level: int | None, cpu: str | None, shared_libs: Sequence[str]
) -> bytes:
    if not capabilities.EXPORTS_LLVM_IR:
        raise too_old_for(f"--emit={form}")

    from mlir.dialects.llvm import translate_module_to_llvmir

    root = module.operation
    link.flatten(root)
    llvm_target.prepare(root, cpu)
    verify(root)
    llvm_ir = str(translate_module_to_llvmir(root)).encode()
    level = _DEFAULT_OPT_LEVELS[form] if opt_level is None else opt_level
    if form == "llvm" and level == 0:
        return llvm_ir
    if not llvm_api.available():
        raise HcloptError(
            "this build of MLIR's bindings does not export LLVM's code generator",
            help="use --emit=llvm without -O, and compile the result with clang or llc",
        )
    machine = llvm_api.TargetMachine(cpu, level)
    if form == "llvm":
        return machine.optimized_text(llvm_ir)
    code = machine.object_file(llvm_ir)
    if form == "obj":
        return code
    paths = libraries.needed(root, shared_libs, must_resolve=False)
    # LLVM's own calls for bf16 are missing from older C compilers' libraries.
    if b"__truncsfbf2" in code and (support := library_path("mlir_float16_utils")):
        paths.append(support)
    return _link_shared(code, paths)


def _link_shared(code: bytes, paths: Sequence[str]) -> bytes:
    command = [*shlex.split(os.environ.get("CC") or "cc"), "-shared", "-o", "library", "code.o"]
    for path in paths:
        folder = os.path.dirname(path)
        command += [path, "-Xlinker", "-rpath", "-Xlinker", folder] if folder else [f"-l:{path}"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "code.o").write_bytes(code)
        try:
            linker = subprocess.run([*command, "-lm"], cwd=folder, capture_output=True, text=True, check=False)
        except OSError as error:
            raise HcloptError(
                f"--emit=shared links with a C compiler, and '{command[0]}' cannot be run: {error.strerror}",
                help="install one, set CC, or use --emit=obj",
            ) from None
        if linker.returncode:
            raise HcloptError(f"linking failed:\n{linker.stderr.strip()}")
        return Path(folder, "library").read_bytes()
