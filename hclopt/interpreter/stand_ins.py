"""Answers for an unknown op or a declared function: notes what it was given, and makes up results that depend on it."""

import math
import random
import zlib
from collections.abc import Sequence

import numpy as np

from hclopt.hcl import DIALECTS as HCL_DIALECTS
from hclopt.interpreter.faults import Unsupported
from hclopt.interpreter.kinds import Complex, Integer, Kind, Real
from hclopt.interpreter.memory import MemRef
from hclopt.interpreter.op import Behaviour, Jump, Op
from hclopt.interpreter.types import Type
from hclopt.interpreter.values import Lanes, Poison, Shape, Value
from hclopt.ir import foreign, ops
from hclopt.native.bindings import ir

# Made-up numbers are small, since they often end up as subscripts. An index is never 0, as it may be a step.
_EXTENT = 4
_PERIOD = 61


def for_op(op: Op) -> Behaviour:
    dialect = op.name.partition(".")[0]
    # These have a meaning, which a pass may rely on.
    if dialect in (*HCL_DIALECTS, "fifo") or foreign.dialect_remedy(dialect) or _is_registered(op):
        raise Unsupported("is not an op that the interpreter knows")
    successors = [[op.machine.type(each.type) for each in block.arguments] for block in op.operation.successors]
    regions = [
        (op.region(number), [op.machine.type(each.type) for each in region.blocks[0].arguments])
        for number, region in enumerate(op.operation.regions)
        if len(region.blocks)
    ]
    label = next((str(each) for each in map(op.attribute, op.operation.attributes) if _is_number(each)), "")

    def run(*operands: Value) -> list[Value] | Jump:
        if op.machine.stand_ins is None:
            raise Unsupported("is not an op that the interpreter knows")
        key = _note(op, f"'{op.name}'", operands, is_of_unknown_op=True) + label
        for region, arguments in regions:
            region(*_made_up(op, key, arguments, operands))
        _overwrite(op, key, operands)
        if successors:
            op.machine.calls[key] += 1
            op.machine.made_up_values = True
            taken = zlib.crc32(f"{key} {op.machine.calls[key]}".encode()) // 7 % len(successors)
            return Jump(taken, _made_up(op, key, successors[taken], operands))
        return _made_up(op, key, op.results, operands)

    return run


def _is_registered(op: Op) -> bool:
    return bool(op.operation.context.is_registered_operation(op.name))


def _is_number(attribute: object) -> bool:
    return isinstance(attribute, ir.IntegerAttr | ir.FloatAttr)


def for_function(op: Op, function: ir.Operation, results: Sequence[Type]) -> Behaviour:
    name, marks = ops.symbol_path(function), ops.attribute(function, "arg_attrs")
    access = "bufferization.access"
    only_read = [n for n, mark in enumerate(marks or ()) if access in mark and mark[access].value in ("read", "none")]

    def run(*arguments: Value) -> list[Value]:
        key = _note(op, name, arguments)
        op.machine.calls[key] += 1
        key += f" {op.machine.calls[key]}"
        _overwrite(op, key, [each for number, each in enumerate(arguments) if number not in only_read])
        return _made_up(op, key, results, arguments)

    return run


def _note(op: Op, name: str, operands: Sequence[Value], is_of_unknown_op: bool = False) -> str:
    """Returns what the results are to depend on: not on reals or on lanes, which a pass may change a little."""
    machine = op.machine
    machine.spend(10)
    machine.used_stand_ins = True
    machine.record(
        name, [machine.contents(each) if isinstance(each, MemRef) else each for each in operands], is_of_unknown_op
    )
    assert machine.stand_ins is not None
    return f"{machine.stand_ins.seed} {name} {[each for each in operands if isinstance(each, int)]}"


def _overwrite(op: Op, key: str, operands: Sequence[Value]) -> None:
    """On every other input only, since the program may rely on a buffer being left as it is."""
    assert op.machine.stand_ins is not None
    for number, buffer in enumerate(operands):
        op.machine.made_up_values |= isinstance(buffer, MemRef)
        if isinstance(buffer, MemRef) and buffer.allocation.owner != "constant" and op.machine.stand_ins.seed % 2:
            buffer.write(made_up_lanes(f"{key} {number}", buffer.allocation.kind, buffer.shape + buffer.cell))


def _made_up(op: Op, key: str, types: Sequence[Type], operands: Sequence[Value]) -> list[Value]:
    results: list[Value] = []
    op.machine.made_up_values |= bool(types)
    poison = next((each for each in operands if isinstance(each, Poison)), None)
    shapes = [each.shape for each in operands if isinstance(each, Lanes | MemRef)]
    for number, type_ in enumerate(types):
        extents = (None,) if type_.extents is None else type_.extents
        like = next((shape for shape in shapes if len(shape) == len(extents)), (_EXTENT,) * len(extents))
        shape = tuple(other if extent is None else extent for extent, other in zip(extents, like, strict=True))
        op.machine.spend_on(shape)
        lanes = made_up_lanes(f"{key} -> {number}", type_.element, shape + type_.cell)
        lanes = lanes if poison is None else Lanes.full(lanes.shape, poison, type_.element.dtype)
        if type_.form == "memref":
            results.append(op.machine.buffer_holding(lanes, type_))
        else:
            results.append(lanes.scalar() if type_.form == "scalar" else lanes)
    return results


def made_up_lanes(key: str, kind: Kind, shape: Shape) -> Lanes:
    generator = random.Random(zlib.crc32(key.encode()))
    scalars = [_made_up_scalar(generator, kind) for _ in range(min(math.prod(shape), _PERIOD))]
    return Lanes.of(scalars, (len(scalars),), kind.dtype).moved(lambda array: np.resize(array, shape))


def _made_up_scalar(generator: random.Random, kind: Kind) -> Value:
    if isinstance(kind, Integer):
        return kind.wrap(generator.randrange(kind.name == "index", _EXTENT))
    if isinstance(kind, Real | Complex):
        return kind.round(generator.randrange(1, 17) / 4)
    return f"{kind.name} {generator.randrange(1000)}"
