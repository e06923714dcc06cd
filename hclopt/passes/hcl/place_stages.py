from dataclasses import dataclass

from hclopt.hcl import dialect, streams
from hclopt.ir import ops
from hclopt.ir.accesses import ELEMENTWISE, access_of
from hclopt.ir.context import error_at
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report

_DEVICES = dialect.ENUMERATIONS["device"][1]
_HOST = "CPUDevice"
_ACCESSES = {*ELEMENTWISE, *streams.SHIELDED}


@dataclass(frozen=True)
class PlaceStages(Pass):
    """Label each stage with the `device` on which its inputs lie, as host_xcel_to has placed them."""

    def run(self, root: ir.Operation, report: Report) -> None:
        for function in find(root, ("func.func",)):
            if moves := ops.walk(function, dialect.named("host_xcel_to")):
                _place(function, moves)


def _place(function: ir.Operation, moves: list[ir.Operation]) -> None:
    stages = [op for op in ops.children(function) if op.name == "affine.for" and "op_name" in op.attributes]
    names = [ops.string_attribute(stage, "op_name") for stage in stages]
    if lost := [move for move in moves if _stage_name(move) not in (None, *names)]:
        raise error_at(lost[0], f"no stage is named '{_stage_name(lost[0])}'")
    homes = {move.operands[0]: _device(move) for move in moves if _stage_name(move) is None}
    for stage, name in zip(stages, names, strict=True):
        accesses = [access_of(op) for op in ops.walk(stage, _ACCESSES)]
        devices = {homes.get(access.buffer, _HOST) for access in accesses if not access.stores} - {_HOST}
        if len(devices) > 1:
            raise error_at(stage, f"stage '{name}' reads from both {' and '.join(sorted(devices))}")
        device = devices.pop() if devices else _HOST
        stage.attributes["device"] = ir.StringAttr.get(device)
        homes |= {access.buffer: device for access in accesses if access.stores}
        homes |= {move.operands[0]: _device(move) for move in moves if _stage_name(move) == name}


def _device(move: ir.Operation) -> str:
    number = ops.attribute(move, "device")
    return _HOST if number is None else _DEVICES[number.value]


def _stage_name(move: ir.Operation) -> str | None:
    """The stage after which the buffer moves, or None if it is on its device from the start."""
    if len(move.operands) == 1:
        return None
    value = move.operands[1]
    while (maker := ops.defining_op(value)) is not None and len(maker.operands):
        value = maker.operands[0]
    return "" if maker is None else ops.string_attribute(maker, "op_name")
