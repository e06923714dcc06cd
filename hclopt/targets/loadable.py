"""Makes the public functions of a shared library callable by `hclopt.load`."""

import contextlib
from collections.abc import Sequence

from hclopt.embedded import linking
from hclopt.hcl.dialect import KEEP_SIGNATURE
from hclopt.ir import ops
from hclopt.ir.builder import Builder, quoted
from hclopt.ir.inventory import Inventory, find
from hclopt.native.bindings import ir
from hclopt.native.llvm_api import TargetMachine
from hclopt.reader import Source
from hclopt.runtime import assertions, bf16, cpu_features, entry, heap_tracking, manifest, thunks
from hclopt.runtime.slots import Entry
from hclopt.support.diagnostics import Diagnostic, HcloptError, Position


def describe(root: ir.Operation, has_hcl: bool) -> list[Entry]:
    """Has to come before lowering, which erases shapes. A function that Python could not call is left out."""
    described, manages_memory, lending = [], entry.manages_memory(root), entry.Lending(root)
    for function in find(root, ("func.func",)):
        # The passes for hcl change shapes and widths, unless the signature is pinned, as --header does.
        may_change = (has_hcl or "itypes" in function.attributes) and KEEP_SIGNATURE not in function.attributes
        if ops.is_public(function) and not ops.is_declaration(function) and not may_change:
            with contextlib.suppress(HcloptError):
                signature = entry.signature_of(function)._replace(manages_memory=manages_memory)
                described.append(lending.described(function, signature))
    return [each for each in described if not any(slot.mapped for slot in (*each.arguments, *each.results))]


def add_manifest(linked: ir.Operation, described: Sequence[Entry], source: Source, machine: TargetMachine) -> None:
    def located(position: Position | None) -> Position | None:
        return source.locate(Diagnostic("", position)).position

    functions = {ops.symbol_name(op): op for op in ops.children(linked)}
    if manifest.SYMBOL in functions:
        return
    sites, kept = assertions.redirect(linked, is_guest=True), list[Entry]()
    for each in (each for each in described if each.name in functions):
        # A pass may have changed how it is called.
        with contextlib.suppress(HcloptError):
            thunk = thunks.add(linked, functions[each.name], each, manifest.thunk_name(len(kept)))
            kept.append(each._replace(position=located(each.position)))
            assertions.guard(thunk)
    if machine.pointer_bits == 64 and "windows" not in machine.triple:
        heap_tracking.add(linked, defines_log=True)
    features = _needed_features(linked, machine)
    text = quoted(manifest.encode(manifest.Manifest(kept, list(map(located, sites)), features)) + b"\0")
    Builder.at_end(ops.body(linked), linked.location).declare(
        f"llvm.mlir.global external constant @{manifest.SYMBOL}({text})"
    )


def _needed_features(linked: ir.Operation, machine: TargetMachine) -> list[str]:
    """The CPU's, but for those that only serve a type which the program lacks."""
    if machine.is_x86 and machine.pointer_bits == 64:
        linking.link(linked, "cpuid")
        names = list(cpu_features.X86)
    else:
        names = list(cpu_features.ARM) if machine.triple.startswith(("aarch64", "arm64")) else []
    inventory = Inventory(linked)
    unused = set() if bf16.names_instructions(inventory) else set(bf16.FLUSHING_FEATURES)
    if not inventory.has_type(lambda type_: isinstance(type_, ir.F16Type), b"f16"):
        unused |= {"avx512fp16", "fullfp16", "fp16fml"}
    return machine.has_features([name for name in names if name not in unused])
