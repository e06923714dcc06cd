from dataclasses import dataclass

from hclopt.ir import ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import error_at
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_LOADS = ("ml_program.global_load", "ml_program.global_load_const")
_STORE = "ml_program.global_store"


@dataclass(frozen=True)
class LowerMlProgram(Pass):
    """Turn ml_program globals, and their loads and stores, into memref globals."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for op in ops.walk(root, ("ml_program.global", *_LOADS, _STORE)):
            if op.name == "ml_program.global":
                _declare(op)
            else:
                _access(op)


def _buffer_type(op: ir.Operation, held: ir.Type) -> ir.Type:
    if not ops.is_tensor(held):
        return ir.MemRefType.get([], held)
    if not held.has_static_shape:
        raise error_at(op, f"cannot lower a global of type {held}", help="give it a static shape")
    return ir.MemRefType.get(held.shape, held.element_type)


def _declare(op: ir.Operation) -> None:
    held = op.attributes["type"].value
    buffer = _buffer_type(op, held)
    attributes = {"sym_name": op.attributes["sym_name"], "type": ir.TypeAttr.get(buffer)}
    if "sym_visibility" in op.attributes:
        attributes["sym_visibility"] = op.attributes["sym_visibility"]
    if "is_mutable" not in op.attributes:
        attributes["constant"] = ir.UnitAttr.get()
    value = ops.attribute(op, "value")
    if value is None:
        attributes["initial_value"] = ir.UnitAttr.get()
    elif value is ops.UNREADABLE:
        raise error_at(op, f"cannot lower a global of type {held} with an initial value", help="use a memref.global")
    elif not isinstance(value, ir.DenseElementsAttr) and str(value).startswith("#ml_program.extern"):
        raise error_at(op, f"the value of @{ops.symbol_name(op)} is not in the file", help="export it with its weights")
    elif ops.is_tensor(held):
        attributes["initial_value"] = value
    else:
        attributes["initial_value"] = ir.DenseElementsAttr.get_splat(ir.RankedTensorType.get([], held), value)
    Builder.before(op).op("memref.global", **attributes)
    op.erase()


def _access(op: ir.Operation) -> None:
    symbol = op.attributes["global"]
    if not isinstance(symbol, ir.FlatSymbolRefAttr):
        raise error_at(op, f"cannot lower a use of {symbol}, a global of another module")
    held = (op.operands[0] if op.name == _STORE else op.result).type
    buffer = _buffer_type(op, held)
    build = Builder.before(op)
    inputs = {"global": build.value("memref.get_global", [], buffer, name=symbol)}
    if op.name == _STORE:
        text = f"memref.store %value, %global[] : {buffer}"
        if ops.is_tensor(held):
            text = f"""%buffer = bufferization.to_buffer %value read_only : {held} to {buffer}
            memref.copy %buffer, %global : {buffer} to {buffer}"""
        build.snippet(text, {**inputs, "value": op.operands[0]})
        op.erase()
        return
    if not ops.is_tensor(held):
        text = f"%value = memref.load %global[] : {buffer}"
    elif op.name == "ml_program.global_load_const":
        text = f"%value = bufferization.to_tensor %global restrict : {buffer} to {held}"
    else:
        # A copy, since the loaded tensor must not change with a later store.
        text = f"""%copy = memref.alloc() : {buffer}
        memref.copy %global, %copy : {buffer} to {buffer}
        %value = bufferization.to_tensor %copy restrict writable : {buffer} to {held}"""
    ops.replace(op, build.snippet(text, inputs, {"value": held}))
