from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import CAST
from hclopt.ir.retype import retype
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_EXPOSE_THE_POINTER = (CAST, "ptr.to_ptr", "ptr.from_ptr", "ptr.get_metadata")


@dataclass(frozen=True)
class DropMemorySpaces(Pass):
    """Put every memref into the default memory space, since a CPU has only one.

    LLVM would read a number as an address space, of which some are segments on x86, and it rejects any other
    attribute. A space stays if the program converts a memref in it to a pointer or a descriptor.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        kept = {space for op in ops.walk(root, _EXPOSE_THE_POINTER) for space in _exposed_spaces(op)}

        def in_default_space(type_: ir.Type) -> ir.Type:
            if not ops.is_buffer(type_):
                return type_
            element = in_default_space(type_.element_type)
            space = type_.memory_space if type_.memory_space in kept else None
            if isinstance(type_, ir.UnrankedMemRefType):
                return ir.UnrankedMemRefType.get(element, space)
            return ir.MemRefType.get(type_.shape, element, type_.layout, space)

        retype(root, in_default_space)
        for op in ops.walk(root, ("memref.memory_space_cast", "bufferization.alloc_tensor")):
            if op.name == "memref.memory_space_cast":
                if op.operands[0].type == op.result.type:
                    ops.replace(op, [op.operands[0]])
            elif "memory_space" in op.attributes:
                del op.attributes["memory_space"]


def _exposed_spaces(op: ir.Operation) -> list[ir.Attribute | None]:
    types = [value.type for value in (*op.operands, *op.results)]
    buffers = list(filter(ops.is_buffer, types))
    return [] if buffers == types else [buffer.memory_space for buffer in buffers]
