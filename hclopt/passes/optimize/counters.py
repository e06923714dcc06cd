"""Finds the integers that a loop moves by the same amount in each iteration, and gives them in closed form."""

from typing import NamedTuple

from hclopt.ir import affine, arithmetic, ops, predicates
from hclopt.ir.builder import Builder
from hclopt.kernels.tree import WIDTHS
from hclopt.native.bindings import ir
from hclopt.passes.optimize import carrying
from hclopt.passes.optimize.hoist_invariants import hoist_from, is_outside

_LARGEST_STEP = 64
_MIRRORED = {"slt": "sgt", "sle": "sge", "sgt": "slt", "sge": "sle"}


class Move(NamedTuple):
    """An addition or a subtraction on the way from a counter to its next value."""

    op: ir.Operation
    amount: ir.Value

    @property
    def name(self) -> str:
        return str(self.op.name).removeprefix("arith.")


def moves(loop: ir.Operation, counter: ir.Value, following: ir.Value) -> list[Move] | None:
    """None unless `following` is `counter`, plus and minus values from outside the loop."""
    way: list[Move] = []
    while following != counter:
        maker = ops.defining_op(following)
        if maker is None or maker.name not in ("arith.addi", "arith.subi") or is_outside(loop, following):
            return None
        following, amount = maker.operands
        if maker.name == "arith.addi" and is_outside(loop, following):
            following, amount = amount, following
        if not is_outside(loop, amount):
            return None
        way.append(Move(maker, amount))
    return way if str(counter.type) in WIDTHS else None


def _of_while(loop: ir.Operation) -> dict[int, list[Move]]:
    """By the number of the operand that each starts from."""
    before, after = ops.blocks(loop)
    forwarded, yielded = list(ops.terminator(before).operands)[1:], ops.terminator(after).operands
    counters = {}
    for number, argument in enumerate(before.arguments):
        if argument in forwarded and (way := moves(loop, after.arguments[forwarded.index(argument)], yielded[number])):
            counters[number] = way
    return counters


def steps_of_while(loop: ir.Operation) -> dict[int, int]:
    """Of the counters that move by a constant and cannot wrap around, by the number of their operand."""
    steps = {}
    for number, (move, *others) in _of_while(loop).items():
        is_exact = WIDTHS[str(move.amount.type)] == 64 or "nsw" in arithmetic.modifiers(move.op).flags
        if is_exact and not others and 0 < abs(amount := ops.constant_integer(move.amount) or 0) <= _LARGEST_STEP:
            steps[number] = amount if move.name == "addi" else -amount
    return steps


def close(nest: ir.Operation) -> bool:
    """Whether it had any counter. Inner loops go first, so that one may run on through several."""
    has_changed = False
    for loop in reversed(ops.walk(nest, (*carrying.COUNTED, "scf.while"))):
        if any(str(type_) in WIDTHS for type_ in loop.results.types):
            if has_changed:
                hoist_from(loop)
            counted = _as_counted(loop) if loop.name == "scf.while" else loop
            if counted is not None and "unsignedCmp" not in counted.attributes:
                has_changed |= _close(counted)
    return has_changed


def _close(loop: ir.Operation) -> bool:
    """The arithmetic wraps as it did."""
    body, first = ops.body(loop), len(loop.operands) - len(loop.results)
    ending, before = ops.terminator(body), Builder.before(loop)
    ways = {n: moves(loop, each, ending.operands[n]) for n, each in enumerate(list(body.arguments)[1:])}
    if not any(ways.values()) or (limits := _limits(before, loop)) is None:
        return False
    start, end, step = limits
    inside = Builder.at_start(body, loop.location)
    done = inside.arith("subi", _resized(inside, body.arguments[0], start.type), start)
    trips = before.arith("subi", before.arith("maxsi", end, start), start)
    if step > 1:
        done = inside.arith("divui", done, before.index(step))
        trips = before.arith("ceildivui", trips, before.index(step))
    for number, way in ways.items():
        if way:
            initial = loop.operands[first + number]
            loop.results[number].replace_all_uses_with(_moved(before, initial, way, trips))
            body.arguments[number + 1].replace_all_uses_with(_moved(inside, initial, way, done))
            ending.operands[number] = initial
    return True


def _limits(build: Builder, loop: ir.Operation) -> tuple[ir.Value, ir.Value, int] | None:
    """The start and the end as indices, and the step."""
    operands, index = list(loop.operands), ir.IndexType.get()
    if loop.name == "scf.for":
        step = ops.constant_integer(operands[2]) or 0
        if step < 1 or str(operands[0].type) not in WIDTHS:
            return None
        return _resized(build, operands[0], index), _resized(build, operands[1], index), step
    lows, highs, _ = loop.attributes["operandSegmentSizes"]
    lower, upper = (loop.attributes[f"{side}BoundMap"].value for side in ("lower", "upper"))
    if len(lower.results) > 1 or len(upper.results) > 1:
        return None
    (start,) = affine.expand_map(build, lower, operands[:lows])
    (end,) = affine.expand_map(build, upper, operands[lows:][:highs])
    return start, end, int(loop.attributes["step"].value)


def _moved(build: Builder, value: ir.Value, way: list[Move], times: ir.Value) -> ir.Value:
    times = _resized(build, times, value.type)
    for move in way:
        value = build.arith(move.name, value, build.arith("muli", times, move.amount))
    return value


def _resized(build: Builder, value: ir.Value, type_: ir.Type) -> ir.Value:
    return value if value.type == type_ else build.value("arith.index_cast", [value], type_)


def _as_counted(loop: ir.Operation) -> ir.Operation | None:
    """Replaces an scf.while by an scf.for, if all that it tests is a counter against a bound."""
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
    way = _of_while(loop).get(counter.arg_number, [])
    if len(way) != 1 or not (amount := ops.constant_integer(way[0].amount)):
        return None
    step, is_strict = amount if way[0].name == "addi" else -amount, relation in ("slt", "sgt")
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
