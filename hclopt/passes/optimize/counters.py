"""Finds the integers that a loop moves by the same amount in each iteration."""

from collections.abc import Callable
from typing import NamedTuple

from hclopt.analysis.linear import number
from hclopt.ir import affine, arithmetic, ops, predicates
from hclopt.ir.builder import Builder
from hclopt.kernels import tree
from hclopt.kernels.tree import WIDTHS, Index, Value
from hclopt.native.bindings import ir
from hclopt.passes.optimize import carrying, expressions
from hclopt.passes.optimize.hoist_invariants import is_outside

_LARGEST_STEP = 64
_MIRRORED = {"slt": "sgt", "sle": "sge", "sgt": "slt", "sge": "sle"}


class _Move(NamedTuple):
    """An addition or a subtraction on the way from a counter to its next value."""

    op: ir.Operation
    amount: ir.Value
    loops: tuple[ir.Operation, ...] = ()
    """The inner loops that make it once in each of their iterations."""

    @property
    def sign(self) -> int:
        return 1 if self.op.name == "arith.addi" else -1

    @property
    def is_exact(self) -> bool:
        return WIDTHS[str(self.amount.type)] == 64 or "nsw" in arithmetic.modifiers(self.op).flags


class Step(NamedTuple):
    amount: Value
    """An index."""
    is_exact: bool
    """Whether the counter cannot wrap around."""


def steps(loop: ir.Operation, value_of: Callable[[ir.Value], Value]) -> dict[int, Step]:
    """By the number of the value that the loop carries. `value_of` is asked only about what is outside the loop."""
    return {place: _step(way, value_of) for place, way in _ways(loop, loop).items()}


def _step(way: list[_Move], value_of: Callable[[ir.Value], Value]) -> Step:
    total: Value = Index(number(0))
    for move in way:
        amount = tree.resized(value_of(move.amount), "index")
        for inner in move.loops:
            (range_,) = affine.ranges_of(inner, expressions.VALUES, value_of)
            amount = tree.arith("muli", amount, trips(range_))
        total = tree.arith("addi" if move.sign > 0 else "subi", total, amount)
    return Step(total, all(move.is_exact for move in way))


def trips(range_: affine.Range[Value]) -> Value:
    start, end = expressions.extreme("max", range_.lower), expressions.extreme("min", range_.upper)
    start, end, step = (tree.resized(each, "index") for each in (start, end, range_.step))
    length = tree.arith("subi", tree.arith("maxsi", end, start), start)
    return length if _constant(range_.step) == 1 else tree.arith("ceildivsi", length, step)


def _constant(value: Value) -> int | None:
    return value.linear.number if isinstance(value, Index) else getattr(value, "number", None)


def _ways(loop: ir.Operation, outermost: ir.Operation) -> dict[int, list[_Move]]:
    if loop.name == "scf.while":
        before, after = ops.blocks(loop)
        forwarded = list(ops.terminator(before).operands)[1:]
        counters = [after.arguments[forwarded.index(each)] if each in forwarded else None for each in before.arguments]
    elif loop.name in carrying.COUNTED and _has_plain_step(loop):
        after = ops.body(loop)
        counters = list(after.arguments)[1:]
    else:
        return {}
    pairs = enumerate(zip(counters, ops.terminator(after).operands, strict=True))
    ways = {
        n: _way(outermost, each, last) for n, (each, last) in pairs if each is not None and str(each.type) in WIDTHS
    }
    return {n: way for n, way in ways.items() if way}


def _has_plain_step(loop: ir.Operation) -> bool:
    if loop.name == "affine.for":
        return True
    is_signed = "unsignedCmp" not in loop.attributes and str(loop.operands[0].type) in WIDTHS
    return is_signed and 0 < (ops.constant_integer(loop.operands[2]) or 0) <= _LARGEST_STEP


def _way(outermost: ir.Operation, counter: ir.Value, following: ir.Value) -> list[_Move] | None:
    """None unless `following` is `counter`, plus and minus values from outside."""
    way: list[_Move] = []
    while following != counter:
        maker = ops.defining_op(following)
        if maker is None or is_outside(outermost, following):
            return None
        if maker.name in carrying.COUNTED:
            first = len(maker.operands) - len(maker.results)
            is_steady = all(is_outside(outermost, each) for each in list(maker.operands)[:first])
            if not is_steady or (inner := _ways(maker, outermost).get(following.result_number)) is None:
                return None
            way += [move._replace(loops=(maker, *move.loops)) for move in inner]
            following = maker.operands[first + following.result_number]
            continue
        if maker.name not in ("arith.addi", "arith.subi"):
            return None
        following, amount = maker.operands
        if maker.name == "arith.addi" and is_outside(outermost, following):
            following, amount = amount, following
        if not is_outside(outermost, amount):
            return None
        way.append(_Move(maker, amount))
    return way


def count_whiles(function: ir.Operation) -> bool:
    """Replaces each scf.while that only tests a counter against a bound by an scf.for. False if there was none."""
    counted = [_as_counted(loop) for loop in reversed(ops.walk(function, ("scf.while",)))]
    return any(each is not None for each in counted)


def _as_counted(loop: ir.Operation) -> ir.Operation | None:
    before, after = ops.blocks(loop)
    *computing, ending = ops.ops_in(before)
    test, *forwarded = ending.operands
    arguments = list(before.arguments)
    is_plain = len(computing) == 1 and computing[0].name == "arith.cmpi" and computing[0].result == test
    if not is_plain or len(forwarded) != len(arguments) or set(forwarded) != set(arguments):
        return None
    if (limits := _limits_of_while(loop, computing[0])) is None:
        return None
    types = [each.type for each in arguments]
    counted = Builder.before(loop).op("scf.for", [*limits, *loop.operands], types, regions=1)
    for name, value in ops.attributes(loop).items():
        counted.attributes[name] = value
    body = counted.regions[0].blocks.append(limits[0].type, *types, arg_locs=[loop.location] * (len(types) + 1))
    places = [arguments.index(each) for each in forwarded]
    for argument, place in zip(after.arguments, places, strict=True):
        argument.replace_all_uses_with(body.arguments[place + 1])
    for op in ops.ops_in(after):
        body.append(op)
    ops.replace(loop, [counted.results[place] for place in places])
    return counted


def _limits_of_while(loop: ir.Operation, test: ir.Operation) -> tuple[ir.Value, ir.Value, ir.Value] | None:
    (counter, bound), relation = test.operands, predicates.of(test).name
    if is_outside(loop, counter):
        counter, bound, relation = bound, counter, _MIRRORED.get(relation, "")
    if relation not in _MIRRORED or is_outside(loop, counter) or not is_outside(loop, bound):
        return None
    way = _ways(loop, loop).get(counter.arg_number, [])
    if len(way) != 1 or way[0].loops or not (amount := ops.constant_integer(way[0].amount)):
        return None
    step, is_strict = amount * way[0].sign, relation in ("slt", "sgt")
    cannot_wrap = (is_strict and abs(step) == 1) or "nsw" in arithmetic.modifiers(way[0].op).flags
    if not cannot_wrap or (step > 0) != (relation in ("slt", "sle")) or abs(step) > _LARGEST_STEP:
        return None
    build, ends = Builder.before(loop), [loop.operands[counter.arg_number], bound]
    if step < 0:
        # This mirror, unlike a negation, cannot overflow.
        ends = [build.arith("subi", build.constant(-1, bound.type), each) for each in ends]
    if not is_strict:
        ends[1] = build.arith("addi", ends[1], build.constant(1, bound.type))
    return ends[0], ends[1], build.constant(abs(step), bound.type)
