"""Computes in 16 bits what a program computes in 32 or 64 from bytes, so that a vector holds twice as many."""

import functools
import itertools
import operator
import re
from collections.abc import Callable

from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Loop, Value

_BYTES = {"arith.extui": (0, 255), "arith.extsi": (-128, 127)}
_MONOTONIC: dict[str, Callable[[int, int], int]] = {
    "arith.addi": operator.add,
    "arith.subi": operator.sub,
    "arith.muli": operator.mul,
    "arith.minsi": min,
    "arith.maxsi": max,
}
_LEAST_OPS = 4


def narrowed(loop: Loop) -> Loop:
    return loop.holding(tree.map_stores(loop.body, lambda store: store.changed(store.target, _narrowed)))


def _narrowed(value: Value) -> Value:
    ranges: dict[Value, tuple[int, int]] = {}
    for part in tree.parts(value):
        ends = _range(part, ranges) if isinstance(part, Apply) and part.type in ("i32", "i64") else None
        if ends and -(1 << 15) <= ends[0] <= ends[1] < 1 << 15:
            ranges[part] = ends

    @functools.cache
    def narrow(op: Apply) -> Value:
        if op.name == "arith.constant":
            return tree.constant(ranges[op][0], "i16")
        return Apply(op.name, op.operands if op.name in _BYTES else tuple(map(narrow, op.operands)), "i16")

    def change(part: Value) -> Value | None:
        if (
            isinstance(part, Apply)
            and part in ranges
            and sum(each in ranges for each in tree.parts(part)) >= _LEAST_OPS
        ):
            return Apply("arith.extsi", (narrow(part),), part.type)
        return None

    return tree.rewrite(value, change) if ranges else value


def _range(op: Apply, known: dict[Value, tuple[int, int]]) -> tuple[int, int] | None:
    if op.name in _BYTES:
        return _BYTES[op.name] if op.operands[0].type == "i8" else None
    if op.name == "arith.constant":
        spelt = re.search(r"value = (-?\d+) :", op.attributes)
        return spelt and (int(spelt[1]), int(spelt[1]))
    if not all(each in known for each in op.operands):
        return None
    if op.name == "math.absi":
        return 0, max(map(abs, known[op.operands[0]]))
    if op.name not in _MONOTONIC:
        return None
    corners = list(itertools.starmap(_MONOTONIC[op.name], itertools.product(*map(known.__getitem__, op.operands))))
    return min(corners), max(corners)
