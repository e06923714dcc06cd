"""Poison, and code that must not be reached."""

from typing import NoReturn

from hclopt.interpreter.faults import Undefined
from hclopt.interpreter.op import Behaviour, Op, meaning


@meaning("ub.poison", takes_lanes=True)
def _poison(op: Op) -> Behaviour:
    type_, poison = op.result, op.poison("which gives poison")
    if type_.form in ("scalar", "memref"):
        return lambda: poison
    if type_.extents is None or None in type_.extents:
        raise NotImplementedError("poison of unknown shape")
    return lambda: op.filled(type_.shape, poison)


@meaning("ub.unreachable")
def _unreachable(_: Op) -> Behaviour:
    def run() -> NoReturn:
        raise Undefined("is reached")

    return run
