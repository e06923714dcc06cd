"""Computes in 8 or 16 bits what a program computes in 32 or 64 from bytes, so that a vector holds more."""

from hclopt.ir import predicates
from hclopt.kernels import tree
from hclopt.kernels.tree import Apply, Loop, Store, Value
from hclopt.kernels.tree.intervals import Intervals, lies_in

# The low bits of these depend on the low bits of their operands alone.
_WRAPPING = ("arith.addi", "arith.subi", "arith.muli", "arith.andi", "arith.ori", "arith.xori", "arith.shli")
# These have a form for each sign.
_SIGNED = ("arith.minsi", "arith.maxsi", "arith.shrsi", "arith.divsi", "arith.remsi")
_UNSIGNED = ("arith.minui", "arith.maxui", "arith.shrui", "arith.divui", "arith.remui")
# No instruction does these to bytes.
_NOT_FOR_BYTES = ("arith.mul", "arith.sh", "arith.div", "arith.rem")
# Fewer do not repay the way back, and hide from LLVM what it knows how to narrow.
_LEAST_OPS = {8: 2, 16: 3}


def narrowed(loop: Loop) -> Loop:
    for width in _LEAST_OPS:
        loop = loop.holding(tree.map_stores(loop.body, _Narrowing(width).of_store))
    return loop


class _Narrowing:
    def __init__(self, width: int) -> None:
        self._width, self._type, half = width, f"i{width}", 1 << width - 1
        self._ranges = {"s": (-half, half - 1), "u": (0, 2 * half - 1)}
        self._intervals = Intervals()
        self._low_bits: dict[Value, Value] = {}
        self._changed: dict[Value, Value] = {}

    def of_store(self, store: Store) -> Store:
        return store.changed(store.target, self._of)

    def _of(self, value: Value) -> Value:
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
        """With which all of them can be read from the low bits."""
        if not all(each in self._low_bits for each in values):
            return None
        return next(
            (s for s, ends in self._ranges.items() if all(lies_in(self._intervals.of(v), ends) for v in values)), None
        )

    def _widened(self, op: Apply) -> Value | None:
        if op.name == "arith.trunci" and op.type == self._type and op.operands[0] in self._low_bits:
            return self._low_bits[op.operands[0]]
        if op.name == "arith.cmpi" and (sign := self._sign(*op.operands)):
            predicate = predicates.decode(op.name, op.predicate or 0)
            predicate = predicates.with_signedness(predicate, False) if sign == "u" else predicate
            return tree.compare(predicate.name, *map(self._low_bits.__getitem__, op.operands))
        if (sign := self._sign(op)) and sum(map(self._is_work, tree.parts(op))) >= _LEAST_OPS[self._width]:
            return Apply(f"arith.ext{sign}i", (self._low_bits[op],), op.type)
        return None

    def _is_work(self, part: Value) -> bool:
        return part in self._low_bits and isinstance(part, Apply) and len(part.operands) > 1

    def _narrow(self, op: Apply) -> Value | None:
        if op.number is not None:
            half = 1 << self._width - 1
            return tree.constant((op.number + half) % (2 * half) - half, self._type)
        if op.name in ("arith.extui", "arith.extsi") and op.operands[0].type in ("i1", "i8"):
            source = self._changed[op.operands[0]]
            return source if source.type == self._type else Apply(op.name, (source,), self._type)
        if self._width == 8 and op.name.startswith(_NOT_FOR_BYTES):
            return None
        numbers = op.operands[op.name == "arith.select" :]
        if not numbers or not all(each in self._low_bits for each in numbers):
            return None
        narrow = tuple(self._low_bits[each] for each in numbers)
        if op.name == "arith.select":
            return tree.select(self._changed[op.operands[0]], *narrow)
        if op.name.startswith("arith.sh") and not lies_in(self._intervals.of(numbers[1]), (0, 15)):
            return None
        if op.name in _WRAPPING or (op.name == "math.absi" and self._sign(*numbers) == "s"):
            return Apply(op.name, narrow, self._type)
        if op.name not in (*_SIGNED, *_UNSIGNED) or op.may_trap:
            return None
        if all(lies_in(self._intervals.of(each), self._ranges["u"]) for each in numbers):
            return Apply(f"{op.name[:-2]}ui", narrow, self._type)
        return Apply(op.name, narrow, self._type) if op.name in _SIGNED and self._sign(*numbers) == "s" else None
