"""Readies a module of the llvm dialect for translation to LLVM IR, and explains a translation that fails."""

import contextlib
import math
import platform
import re
import sys
from collections.abc import Callable, Iterator
from typing import NoReturn

from hclopt.embedded.core import stacks
from hclopt.embedded.language.words import symbol_name
from hclopt.ir import ops
from hclopt.ir.builder import integer
from hclopt.ir.context import collected_errors, error_at
from hclopt.ir.inventory import Inventory
from hclopt.native import llvm_api
from hclopt.native.bindings import ir
from hclopt.native.capture import native_stderr
from hclopt.runtime import bf16, cpu_features
from hclopt.support.diagnostics import Diagnostic, HcloptError, Report
from hclopt.support.supervisor import Supervisor

DEFAULT_OPT_LEVEL = 2

_TRIPLE, _LAYOUT = "llvm.target_triple", "llvm.data_layout"
_MOST_ELEMENTS = 1 << 31
# The sizes and alignments that every supported host shares.
_COMMON_LAYOUT = b"e-i64:64-i128:128-f80:128-n32:64-S128"


def prepare_for_host(root: ir.Operation, cpu: str | None) -> None:
    """A program that is run here is compiled for this machine, whatever target its module names."""
    if llvm_api.available():
        prepare(root, llvm_api.host_triple(), cpu)
    else:
        root.attributes[_LAYOUT] = ir.StringAttr.get(_COMMON_LAYOUT)
        prepare(root, None, cpu)


def named_triple(root: ir.Operation) -> str | None:
    return ops.string_attribute(root, _TRIPLE) or None


def _refuse_foreign_coroutines(root: ir.Operation, triple: str | None) -> None:
    if not triple or symbol_name(stacks.switch) not in map(ops.symbol_name, ops.children(root)):
        return
    architecture, host = (name.replace("arm64", "aarch64") for name in (triple, platform.machine()))
    systems = ("darwin", "macos") if sys.platform == "darwin" else (sys.platform,)
    if not architecture.startswith(f"{host}-") or not any(system in triple for system in systems):
        raise HcloptError(f"kernels that run side by side need the host's architecture and system, not {triple}")


def prepare(root: ir.Operation, triple: str | None, cpu: str | None) -> None:
    """Without a `triple`, the module keeps its own target and data layout, or gets this machine's.

    It needs a data layout, because translation otherwise folds `sizeof` too small for wide integers and structs.
    """
    chosen, features = triple or named_triple(root), []
    _refuse_foreign_coroutines(root, chosen)
    _check_constants(root)
    # A module may name a target that this build of LLVM lacks, and is then translated as it stands.
    if llvm_api.available() and (triple or not chosen or llvm_api.has_target(chosen)):
        machine = llvm_api.TargetMachine(cpu, triple=chosen)
        _set_target(root, machine, replaces_layout=bool(triple))
        features = _features(root, machine)
    elif not chosen and not ops.string_attribute(root, _LAYOUT):
        root.attributes[_LAYOUT] = ir.StringAttr.get(_COMMON_LAYOUT)
    if cpu or features:
        for function in ops.children(root):
            if function.name == "llvm.func" and not ops.is_declaration(function):
                _tune(function, cpu, features)


def _set_target(root: ir.Operation, machine: llvm_api.TargetMachine, replaces_layout: bool) -> None:
    root.attributes[_TRIPLE] = ir.StringAttr.get(machine.triple)
    if replaces_layout or not ops.string_attribute(root, _LAYOUT):
        root.attributes[_LAYOUT] = ir.StringAttr.get(machine.data_layout)
    if machine.pointer_bits != 64:
        _refuse_wide_sizes(root, machine)


def _features(root: ir.Operation, machine: llvm_api.TargetMachine) -> list[str]:
    """Empty where the CPU's own will do. Its instructions for bf16 flush denormals, so they are turned off."""
    inventory = Inventory(root)
    if machine.is_x86 and bf16.is_used(inventory) and not bf16.names_intrinsics(inventory):
        return [*machine.features, *(f"-{name}" for name in bf16.FLUSHING_FEATURES)]
    return []


def _refuse_wide_sizes(root: ir.Operation, machine: llvm_api.TargetMachine) -> None:
    """Lowering makes `index` an i64, which is not the size_t that the C library of such a target takes."""
    for call in ops.walk(root, ("llvm.call",)):
        is_allocation = ops.string_attribute(call, "callee") in ("malloc", "aligned_alloc", "memrefCopy")
        if is_allocation and call.operands[0].type == integer(64):
            raise error_at(
                call,
                f"this passes a size of 64 bits, but those of {machine.triple} have {machine.pointer_bits}",
                f"lower with index-bitwidth={machine.pointer_bits} in each conversion, or allocate in the caller",
            )


def _check_constants(root: ir.Operation) -> None:
    """One short line can ask for terabytes of ones, which LLVM would set out to write."""
    for op in ops.children(root):
        value = ops.attribute(op, "value") if op.name == "llvm.mlir.global" else None
        is_huge = isinstance(value, ir.DenseElementsAttr) and math.prod(value.type.shape) > _MOST_ELEMENTS
        if is_huge and not re.match(r"dense<(0|0\.0+e\+00|false)>", str(value)):
            raise error_at(op, f"this constant has more elements than the limit of {_MOST_ELEMENTS}")


def _tune(function: ir.Operation, cpu: str | None, features: list[str]) -> None:
    if cpu and ops.symbol_name(function) != cpu_features.CPUID:
        function.attributes["target_cpu"] = ir.StringAttr.get(cpu)
    if "target_features" not in function.attributes:
        # An empty list means the CPU's own features; none at all would mean the host's.
        listed = ir.ArrayAttr.get([ir.StringAttr.get(each) for each in ("target-features", ",".join(features))])
        earlier = ops.attribute(function, "passthrough") or []
        function.attributes["passthrough"] = ir.ArrayAttr.get([*earlier, listed])


@contextlib.contextmanager
def code_generation_errors() -> Iterator[Callable[[], NoReturn]]:
    """The bindings raise only "Failure while creating the ExecutionEngine"; the reasons go elsewhere."""

    def fail() -> NoReturn:
        raise RuntimeError

    try:
        with native_stderr() as captured, collected_errors() as errors:
            yield fail
    except RuntimeError:
        raise HcloptError(errors or [Diagnostic(f"LLVM cannot compile this: {captured.text.strip()}")]) from None


def reporting_fatal_errors(report: Report, supervisor: Supervisor) -> contextlib.AbstractContextManager[None]:
    """LLVM's code generator cannot be unwound, so a program that it gives up on ends the process."""

    def give_up(reason: str) -> NoReturn:
        help = "an intrinsic, a type or inline assembly may be for another CPU; see --target-cpu"
        report(Diagnostic(f"LLVM cannot compile this: {reason.strip()}", help=help))
        supervisor.exit(1)

    return llvm_api.on_fatal_error(give_up)
