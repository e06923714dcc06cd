"""Computes in 16 bits what a program computes in 32 or 64 from bytes, so that a vector holds twice as many."""

from hclopt.ir import predicates
from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Loop, Value
from hclopt.kernels.tree.intervals import Intervals, lies_in

_RANGES = {"s": (-(1 << 15), (1 << 15) - 1), "u": (0, (1 << 16) - 1)}
# The low bits of these depend on the low bits of their operands alone.
_WRAPPING = ("arith.addi", "arith.subi", "arith.muli", "arith.andi", "arith.ori", "arith.xori", "arith.shli")
# These have a form for each sign.
_SIGNED = ("arith.minsi", "arith.maxsi", "arith.shrsi", "arith.divsi", "arith.remsi")
_UNSIGNED = ("arith.minui", "arith.maxui", "arith.shrui", "arith.divui", "arith.remui")
_LEAST_OPS = 4


def narrowed(loop: Loop) -> Loop:
    narrowing = _Narrowing()
    return loop.holding(tree.map_stores(loop.body, lambda store: store.changed(store.target, narrowing.of)))


class _Narrowing:
    def __init__(self) -> None:
        self._intervals = Intervals()
        self._low_bits: dict[Value, Value] = {}
        self._changed: dict[Value, Value] = {}

    def of(self, value: Value) -> Value:
        for part in tree.parts(value):
            if part in self._changed:
                continue
            self._changed[part] = part
            if isinstance(part, Apply):
                if part.type in ("i32", "i64") and (narrow := self._narrow(part)) is not None:
                    self._low_bits[part] = narrow
                self._changed[part] = self._widened(part) or part.with_operands(
                    tuple(map(self._changed.__getitem__, part.operands))
                )
        return self._changed[value]

    def _sign(self, *values: Value) -> str | None:
        """With which all of them can be read from 16 bits."""
        if not all(each in self._low_bits for each in values):
            return None
        return next(
            (s for s, ends in _RANGES.items() if all(lies_in(self._intervals.of(v), ends) for v in values)), None
        )

    def _widened(self, op: Apply) -> Value | None:
        if op.name == "arith.cmpi" and (sign := self._sign(*op.operands)):
            predicate = predicates.decode(op.name, op.predicate or 0)
            predicate = predicates.with_signedness(predicate, False) if sign == "u" else predicate
            return tree.compare(predicate.name, *map(self._low_bits.__getitem__, op.operands))
        if (sign := self._sign(op)) and sum(each in self._low_bits for each in tree.parts(op)) >= _LEAST_OPS:
            return Apply(f"arith.ext{sign}i", (self._low_bits[op],), op.type)
        return None

    def _narrow(self, op: Apply) -> Value | None:
        if op.number is not None:
            return tree.constant((op.number + (1 << 15)) % (1 << 16) - (1 << 15), "i16")
        if op.name in ("arith.extui", "arith.extsi") and op.operands[0].type in ("i1", "i8"):
            return Apply(op.name, (self._changed[op.operands[0]],), "i16")
        numbers = op.operands[op.name == "arith.select" :]
        if not numbers or not all(each in self._low_bits for each in numbers):
            return None
        narrow = tuple(self._low_bits[each] for each in numbers)
        if op.name == "arith.select":
            return tree.select(self._changed[op.operands[0]], *narrow)
        if op.name.startswith("arith.sh") and not lies_in(self._intervals.of(numbers[1]), (0, 15)):
            return None
        if op.name in _WRAPPING or (op.name == "math.absi" and self._sign(*numbers) == "s"):
            return Apply(op.name, narrow, "i16")
        if op.name not in (*_SIGNED, *_UNSIGNED) or op.may_trap:
            return None
        if all(lies_in(self._intervals.of(each), _RANGES["u"]) for each in numbers):
            return Apply(f"{op.name[:-2]}ui", narrow, "i16")
        return Apply(op.name, narrow, "i16") if op.name in _SIGNED and self._sign(*numbers) == "s" else None
