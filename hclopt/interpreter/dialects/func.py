"""Calls: of the module's functions, of the libraries that MLIR's passes call into, and of stand-ins."""

import functools

from hclopt.interpreter import printing, stand_ins
from hclopt.interpreter.faults import Stop, Unsupported
from hclopt.interpreter.kinds import Real
from hclopt.interpreter.lanewise import lifted
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.values import Value
from hclopt.ir import ops
from hclopt.native.bindings import ir

_LIBM_NAMES = {"pow": "powf", "fabs": "absf"}


class _Reference:
    def __init__(self, function: ir.Operation) -> None:
        self.function, self.name = function, ops.symbol_path(function)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Reference) and self.name == other.name

    def __repr__(self) -> str:
        return self.name


@meaning("func.call")
def _call(op: Op) -> Behaviour:
    return _calling(op, op.machine.symbol(op.value("callee"), op.operation))


@meaning("func.constant")
def _constant(op: Op) -> Behaviour:
    reference = _Reference(op.machine.symbol(op.value("value"), op.operation))
    return lambda: reference


@meaning("func.call_indirect")
def _call_indirect(op: Op) -> Behaviour:
    def run(callee: Value, *arguments: Value) -> Value:
        if not isinstance(callee, _Reference):
            raise Unsupported("calls a function that comes from outside")
        return _calling(op, callee.function)(*arguments)

    return run


def _calling(op: Op, function: ir.Operation) -> Behaviour:
    machine, path, is_declared = op.machine, ops.symbol_path(function), ops.is_declaration(function)
    if is_declared and (known := _library_function(op, ops.symbol_name(function))):
        return known
    defined = machine.callable(function)
    stand_in = functools.cache(lambda: stand_ins.for_function(op, function, op.results))

    def run(*arguments: Value) -> Value:
        if machine.stand_ins is not None and path in machine.stand_ins.functions:
            return stand_in()(*arguments)
        if is_declared:
            raise Unsupported(f"calls {path}, which is only declared")
        machine.spend(6)
        try:
            return defined(*arguments)
        except Stop as stop:
            stop.passes(f"in {path}, called from here", op.site)
            raise

    return run


def _library_function(op: Op, name: str) -> Behaviour | None:
    types = [*op.operands, *op.results]
    if not (
        op.results and all(each.form == "scalar" and isinstance(each.element, Real) for each in types) and op.operands
    ):
        return printing.library_function(op, name)

    from hclopt.interpreter.dialects import math

    stem = name.removesuffix("f") if op.kind.width == 32 else name
    stem = _LIBM_NAMES.get(stem, stem)
    return lifted(op, math.function(op, stem, op.kind)) if stem in math.FUNCTIONS else None
