"""What the server does ahead of its clients: imports, and rehearsals of the usual runs."""

import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Callable

from hclopt.native import quick_start
from hclopt.support.diagnostics import HcloptError

Rehearse = Callable[[list[str]], None]
"""Does what a command line says, in this process."""

_COMMONLY_USED = (
    *("command.dispatch", "engine.listing", "passes.repair.contradictions", "reader.reading"),
    *("api.patterns", "extensions.loading", "extensions.tablegen"),
)
_PROGRAM = """func.func @main(%k: !hcl.Fixed<8, 2>) -> (tensor<2xf32>, i8) {
  %x = arith.constant dense<1.0> : tensor<2xf32>
  %y = arith.addf %x, %x : tensor<2xf32>
  %whole = hcl.fixed_to_int(%k) : !hcl.Fixed<8, 2> -> i8
  return %y, %whole : tensor<2xf32>, i8
}"""
_TEST = """func.func @sum(%a: memref<4xf32>) {
  affine.for %i = 0 to 4 {
    %x = affine.load %a[%i] : memref<4xf32>
    %y = arith.addf %x, %x : f32
    affine.store %y, %a[%i] : memref<4xf32>
  }
  return
}
"""
_FAILING_TEST = "// -----\n// expected-error @+1 {{expected SSA operand}}\n%x = arith.addi\n"
# Python rewrites a function's code during its first calls, which would copy those pages in every fork.
_REPEATS = 10


class Warming:
    def __init__(self, folder: str, rehearse: Rehearse) -> None:
        self._folder, self._rehearse = folder, rehearse
        self._test = self._command("test", _TEST, "-affine-scalrep", "-canonicalize")
        self.can_compile = False

    def load_for_passes(self) -> None:
        quick_start.load_bindings()
        for name in _COMMONLY_USED:
            importlib.import_module(f"hclopt.{name}")
        importlib.import_module("tomllib" if sys.version_info >= (3, 11) else "tomli")
        flags = "-split-input-file", "-verify-diagnostics", "-p=builtin.module(canonicalize{top-down=true})"
        # Long enough for the checks of the limits to run.
        failing = self._command("failing", f"//{' ' * 20_000}\n{_TEST}{_FAILING_TEST}", *flags)
        self._settle([failing, self._test] * _REPEATS)

    def load_for_compiling(self) -> None:
        """Is put off until a run has needed it, since it makes every fork dearer."""
        self.can_compile = True
        # Runs are under way, and each will tell of a broken installation by itself.
        with contextlib.suppress(ImportError, OSError, HcloptError):
            from hclopt.runtime import process

            process.load_numpy()
            importlib.import_module("hclopt.driver.run.compiled")
            # This imports the usual passes, and has LLVM set up its tables.
            self._settle([self._command("program", _PROGRAM, "--pipeline=lower-llvm", "--emit=obj")] * 2)
            self._settle([[*self._test, "--check-each", "--quiet"]] * 2)

    def while_waiting(self) -> None:
        """A fork pays for each page that it first touches. With a core to spare, it can pay before anyone waits."""
        with contextlib.suppress(OSError), open("/proc/loadavg", "rb") as load:
            runnable = int(load.read().split()[3].partition(b"/")[0])
            if runnable <= len(os.sched_getaffinity(0)):
                self._rehearse(self._test)

    def lacked_compiler(self) -> bool:
        """Whether this fork's run had to load what `load_for_compiling` would have."""
        return not self.can_compile and not sys.modules.keys().isdisjoint(("numpy", "hclopt.pipelines.lower_hcl"))

    def _command(self, name: str, text: str, *flags: str) -> list[str]:
        with open(path := os.path.join(self._folder, f"{name}.mlir"), "w") as file:
            file.write(text)
        return [path, "--config", os.devnull, "-o", os.devnull, *flags]

    def _settle(self, commands: list[list[str]]) -> None:
        for words in commands:
            self._rehearse(words)
        gc.collect()
        gc.freeze()
