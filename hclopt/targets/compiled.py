"""LLVM IR, object files and shared libraries."""

import os
import shlex
import subprocess
import sys
import tempfile
from abc import abstractmethod
from collections.abc import Sequence
from pathlib import Path

from hclopt.ir.context import verify
from hclopt.ir.inventory import Inventory
from hclopt.native import capabilities, llvm_api
from hclopt.native.bindings import ir
from hclopt.native.installation import too_old_for
from hclopt.passes.gpu.check_nvvm_lowered import is_nvvm_op
from hclopt.reader.unit import Unit
from hclopt.runtime import bf16, large_constants, libraries, link, llvm_target
from hclopt.support.diagnostics import HcloptError
from hclopt.targets.action import Output, Target, lowering_to_llvm


class _Compiled(Target):
    def prepare(self, unit: Unit) -> None:
        if not capabilities.EXPORTS_LLVM_IR:
            raise too_old_for(f"--emit={self.options.emit}")
        if self.options.header:
            from hclopt.targets import header

            header.check_replaceable(self.options.header_path)
            self._exported = header.export(unit.root, self.report)

    def lowering(self, unit: Unit) -> str:
        inventory = Inventory(unit.root)
        if inventory.has("gpu.launch_func", "gpu.binary") and all(map(is_nvvm_op, inventory.counts)):
            return "embed-ptx" if inventory.has("gpu.module") else ""
        return lowering_to_llvm(unit)

    def finish(self, unit: Unit) -> Output:
        companions = []
        if self.options.header:
            from hclopt.targets import header

            companions.append((self.options.header_path, header.text(unit.root, self._exported).encode()))
        self.supervisor.announce("generating code")
        link.flatten(unit.root)
        link.localize(unit.root)
        with llvm_target.reporting_fatal_errors(self.report, self.supervisor):
            return Output(self._generate(unit.root), tuple(companions))

    @abstractmethod
    def _generate(self, root: ir.Operation) -> bytes: ...

    def _llvm_ir(self, root: ir.Operation) -> bytes:
        from mlir.dialects.llvm import translate_module_to_llvmir

        llvm_target.prepare(root, self.code.target_triple, self.code.target_cpu)
        verify(root)
        return str(translate_module_to_llvmir(root)).encode()

    def _machine(self, root: ir.Operation) -> llvm_api.TargetMachine:
        if not llvm_api.available():
            raise HcloptError(
                "this build of MLIR's bindings does not export LLVM's code generator",
                help="use --emit=llvm without -O, and compile the result with clang or llc",
            )
        level = llvm_target.DEFAULT_OPT_LEVEL if self.code.opt_level is None else self.code.opt_level
        return llvm_api.TargetMachine(
            self.code.target_cpu, level, self.code.target_triple or llvm_target.named_triple(root)
        )


class LlvmIr(_Compiled):
    def _generate(self, root: ir.Operation) -> bytes:
        llvm_ir = self._llvm_ir(root)
        return self._machine(root).optimized_text(llvm_ir) if self.code.opt_level else llvm_ir


class ObjectFile(_Compiled):
    def _generate(self, root: ir.Operation) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            return self._object(root, large_constants.as_assembly(self._detach(root), Path(folder)))

    def _detach(self, root: ir.Operation) -> list[large_constants.Detached]:
        # Only ELF's directives are written, and the data is in this machine's order of bytes.
        is_native_elf = sys.platform == "linux" and not (self.code.target_triple or llvm_target.named_triple(root))
        return large_constants.detach(root) if is_native_elf else []

    def _object(self, root: ir.Operation, assembly: Sequence[str] = ()) -> bytes:
        bf16.add_rounding(root)
        escaped = (line.replace("\\", "\\5C").replace('"', "\\22") for line in assembly)
        llvm_ir = self._llvm_ir(root) + "".join(f'module asm "{line}"\n' for line in escaped).encode()
        return self._machine(root).object_file(llvm_ir)


class SharedLibrary(ObjectFile):
    def prepare(self, unit: Unit) -> None:
        from hclopt.targets import loadable

        super().prepare(unit)
        self._described, self._source = loadable.describe(unit.root, unit.has_hcl), unit.source

    def _generate(self, root: ir.Operation) -> bytes:
        from hclopt.targets import loadable

        given = self.code.shared_libs
        if Inventory(root).has("omp"):
            from hclopt.runtime import openmp

            given = tuple(openmp.provide(root, given))
        needed = libraries.needed(root, given, must_resolve=False)
        loadable.add_manifest(root, self._described, self._source, self._machine(root))
        with tempfile.TemporaryDirectory() as name:
            # The weights go straight to the assembler, which spares two copies of them here.
            folder, detached = Path(name), self._detach(root)
            lines = [f".globl {each.name}\n.hidden {each.name}" for each in detached]
            lines += [*large_constants.as_assembly(detached, folder), '.section .note.GNU-stack,"",%progbits\n']
            (folder / "code.o").write_bytes(self._object(root))
            (folder / "data.s").write_text("\n".join(lines))
            return _link_shared(folder, ["code.o", "data.s"] if detached else ["code.o"], needed)


def _link_shared(folder: Path, inputs: Sequence[str], paths: Sequence[str]) -> bytes:
    compiler, *options = shlex.split(os.environ.get("CC") or "") or ["cc"]
    # The linker runs in another folder.
    command = [os.path.abspath(compiler) if os.sep in compiler else compiler, *options, "-shared", "-o", "library"]
    # Without -Bsymbolic, a call to one of the library's own functions would go to any namesake in the process. It is
    # never unloaded, since a thread of --threads may still be in it.
    command += ["-Wl,-Bsymbolic,-z,nodelete", "-pthread", *inputs]
    for path in paths:
        home = os.path.dirname(path)
        command += [path, "-Xlinker", "-rpath", "-Xlinker", home] if home else [f"-l:{path}"]
    try:
        linker = subprocess.run([*command, "-lm"], cwd=folder, capture_output=True, text=True, check=False)
    except OSError as error:
        raise HcloptError(
            f"--emit=shared links with a C compiler, and '{command[0]}' cannot be run: {error.strerror}",
            help="install one, set CC, or use --emit=obj",
        ) from None
    if linker.returncode:
        raise HcloptError(f"linking failed:\n{linker.stderr.strip()}")
    return (folder / "library").read_bytes()
