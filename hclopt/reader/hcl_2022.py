"""Brings hcl ops of 2022 up to date, where that takes more than respelling."""

from collections.abc import Callable, Sequence

from hclopt.hcl import dialect, signedness, types, verifier
from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.ir.context import error_at, verify
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.reader.rehearsal import Crash, rehearsed

_SETTERS = dialect.named("set_bit", "set_slice")
_SCHEDULES = dialect.with_role("hint", "schedule")
_LOOP_HANDLES = dialect.named("create_loop_handle")
_PRINTS = dialect.named("print")
CANDIDATES = _SETTERS | _SCHEDULES | _LOOP_HANDLES | _PRINTS


def upgrade(root: ir.Operation, hcl_ops: Sequence[ir.Operation]) -> list[str]:
    """Returns what was upgraded. If some op is too malformed for that, nothing is, and the verifier will name it."""
    candidates = [op for op in hcl_ops if op.name in CANDIDATES]
    if not any(map(_may_be_outdated, candidates)):
        return []

    def step() -> list[str]:
        upgrades: list[str] = []
        _upgrade(candidates, upgrades.append)
        verify(root)
        return upgrades

    try:
        return rehearsed(step) or []
    except Crash:
        verifier.verify(candidates)
        outdated = next(filter(_may_be_outdated, candidates))
        raise error_at(outdated, "this op, or another in the syntax of 2022, is malformed") from None


def _may_be_outdated(op: ir.Operation) -> bool:
    if op.name in _SETTERS:
        return not len(op.results)
    if op.name in _PRINTS:
        return len(op.operands) == 1 and ops.is_buffer(op.operands[0].type)
    if op.name in _LOOP_HANDLES:
        return not len(op.operands)
    return any(map(_is_stage, op.operands))


def _upgrade(candidates: Sequence[ir.Operation], upgraded: Callable[[str], None]) -> None:
    variables: dict[ir.Value, list[ir.Operation]] = {}
    stageless = []
    for op in candidates:
        if op.name in _SETTERS and not len(op.results) and len(op.operands):
            upgraded(f"{op.name} without a result")
            variables.setdefault(op.operands[0], []).append(op)
        elif op.name in _PRINTS and len(op.operands) == 1 and ops.is_buffer(op.operands[0].type):
            upgraded(f"{op.name} of a memref")
            Builder.before(op).op(f"{op.name}_memref", list(op.operands), **ops.attributes(op))
            op.erase()
        elif op.name in _LOOP_HANDLES and not len(op.operands):
            upgraded("loop handles without a stage")
            stageless.append(op)
        elif op.name in _SCHEDULES:
            _move_stage_into_handles(op, upgraded)
    for handle in stageless:
        _give_stage(handle)
    while variables:
        _make_variable(*variables.popitem())


def _is_stage(value: ir.Value) -> bool:
    return isinstance(handle := types.described(value.type), types.Simple) and handle.name == "OpHandle"


def _move_stage_into_handles(op: ir.Operation, upgraded: Callable[[str], None]) -> None:
    operands = list(op.operands)
    stages = [value for value in operands if _is_stage(value)]
    if not stages:
        return
    build = Builder.before(op)
    for number, value in enumerate(operands):
        handle = ops.defining_op(value)
        if handle is not None and handle.name in _LOOP_HANDLES and not len(handle.operands):
            # Of compute_at's two stages, the loop belongs to the second.
            operands[number] = op.operands[number] = build.value(
                handle.name, stages[-1:], value.type, **ops.attributes(handle)
            )
    if _is_stage(operands[0]) and dialect.OPS[op.name].operands[0].kind in ("loop", "memref"):
        upgraded("the stage as a schedule op's first operand")
        ops.replace(op, list(build.op(op.name, operands[1:], op.results.types, **ops.attributes(op)).results))


def _give_stage(handle: ir.Operation) -> None:
    if not any(map(ops.is_used, handle.results)):
        handle.erase()
        return
    name = ops.string_attribute(handle, "loop_name")
    stages = [
        stage
        for stage in ops.ops_in(handle.block)
        if "op_name" in stage.attributes
        and any(ops.string_attribute(loop, "loop_name") == name for loop in ops.walk(stage, ("affine.for",)))
    ]
    if len(stages) != 1:
        raise error_at(handle, f"this handle names no stage, and {len(stages)} stages have a loop '{name}'")
    build, prefix = Builder.before(handle), handle.name.partition(".")[0]
    stage_type = types.stand_in(types.Simple(prefix, "OpHandle"))
    stage = build.value(f"{prefix}.create_op_handle", [], stage_type, op_name=stages[0].attributes["op_name"])
    ops.replace(handle, [build.value(handle.name, [stage], handle.result.type, **ops.attributes(handle))])


def _make_variable(value: ir.Value, setters: list[ir.Operation]) -> None:
    """These ops change their operand, so it moves into a cell that every use reads."""
    users, definition = ops.uses(value), ops.defining_op(value)
    marks = {"unsigned": ir.UnitAttr.get()} if signedness.is_unsigned(value, Symbols()) else {}
    build = Builder.at_start(value.owner, setters[0].location) if definition is None else Builder.after(definition)
    cell = build.value("memref.alloca", [], ir.MemRefType.get([], value.type), **segments(0, 0), **marks)
    build.op("memref.store", [value, cell])
    for user, number in users:
        user.operands[number] = Builder.before(user).value("memref.load", [cell], value.type)
    for setter in setters:
        # An op cannot gain a result, so it is made anew.
        build = Builder.before(setter)
        changed = build.value(setter.name, list(setter.operands), value.type, **ops.attributes(setter))
        build.op("memref.store", [changed, cell])
        setter.erase()
