"""Sends a lowered program's allocations through heap.mlir, and tells what it may still hold after a call."""

import re

from hclopt.embedded import linking
from hclopt.ir import effects, ops
from hclopt.ir.inventory import Inventory, find
from hclopt.native import capabilities
from hclopt.native.bindings import ir
from hclopt.runtime import heap_log
from hclopt.runtime.slots import Kept

_ALLOCATORS = ("malloc", "aligned_alloc", "realloc", "free")
_SUPPORT = "hclopt."
"""Begins the names of hclopt's run-time support, which frees its own memory."""
_KEEP_NOTHING = ("hclopt.arena.", "hclopt.pool.", "hclopt.stages.")
_ONLY_LOOKS = re.compile(r"(_mlir_ciface_)?(print|verifyMemref|memrefCopy|puts$|mem(cpy|move|set|cmp)$)")
_TAKES_ADDRESSES = ("memref.extract_aligned_pointer_as_index", "ptr", "llvm.ptrtoint")


def add(root: ir.Operation, defines_log: bool) -> bool:
    """False if the program has allocators of its own, or declares them in another way."""
    if not capabilities.EXPORTS_LLVM_IR or linking.conflict(root, "heap") is not None:
        return False
    for op in ops.walk(root, ("llvm.call", "llvm.mlir.addressof")):
        if (name := _symbol_of(op)) not in _ALLOCATORS:
            continue
        if name == "free" or not _is_in(op, (_SUPPORT,)):
            op.attributes[_holder(op)] = ir.FlatSymbolRefAttr.get(f"hclopt.heap.{name}")
    linking.link(root, "heap")
    if not defines_log:
        del ir.SymbolTable(root)[heap_log.SYMBOL].attributes["value"]
    return True


def _is_in(op: ir.Operation, prefixes: tuple[str, ...]) -> bool:
    function = ops.enclosing(op, ("llvm.func",))
    return function is not None and ops.symbol_name(function).startswith(prefixes)


def _holder(op: ir.Operation) -> str:
    return "callee" if op.name == "llvm.call" else "global_name"


def _symbol_of(op: ir.Operation) -> str:
    return ops.string_attribute(op, _holder(op))


def frees_arguments(inventory: Inventory) -> bool:
    """Whether any function may free a buffer that it has not allocated. One that is only declared does not."""
    freed = [op.operands[0] for op in inventory.all("memref.dealloc", "memref.realloc", "bufferization.dealloc_tensor")]
    makers = [ops.defining_op(effects.root(buffer)) for buffer in freed]
    if any(maker is None or maker.name not in ("memref.alloc", "memref.realloc") for maker in makers):
        return True
    declared = {ops.symbol_name(op) for op in find(inventory.root, ops.FUNCTIONS) if ops.is_declaration(op)}
    return inventory.has("bufferization.dealloc") or not declared.isdisjoint(("free", "realloc"))


def kept(inventory: Inventory) -> Kept:
    """Has to be asked before lowering, which turns every address into a pointer."""
    takes_addresses = inventory.has(*_TAKES_ADDRESSES)
    variables = [op for op in inventory.all("memref.global", "llvm.mlir.global") if "constant" not in op.attributes]
    for variable in (op for op in variables if not ops.symbol_name(op).startswith(_SUPPORT)):
        if takes_addresses or variable.name != "memref.global" or not _holds_numbers(variable.attributes["type"].value):
            return Kept.ANYTHING
    if inventory.has("async", "llvm.intr.coro.id"):
        return Kept.IN_TASKS
    calls = (call for call in inventory.all("func.call", "llvm.call") if not _is_in(call, _KEEP_NOTHING))
    called = {ops.string_attribute(call, "callee") for call in calls}
    for function in find(inventory.root, ops.FUNCTIONS):
        name = ops.symbol_name(function)
        is_foreign = ops.is_declaration(function) and name not in _ALLOCATORS and not _ONLY_LOOKS.match(name)
        if is_foreign and name in called and (takes_addresses or _takes_buffers(function)):
            return Kept.UNRETURNED
    return Kept.NOTHING


def _is_number(type_: ir.Type) -> bool:
    return isinstance(type_, ir.IntegerType | ir.IndexType | ir.FloatType | ir.ComplexType | ir.VectorType)


def _holds_numbers(buffer: ir.Type) -> bool:
    return _is_number(buffer.element_type)


def _takes_buffers(function: ir.Operation) -> bool:
    return function.name != "func.func" or not all(map(_is_number, ops.function_type(function).inputs))
