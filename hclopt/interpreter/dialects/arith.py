"""Arithmetic on integers and reals. Other dialects that add, compare or convert come here for it."""

import functools
import operator
from collections.abc import Callable, Collection

import numpy as np

from hclopt.interpreter import constants, numbers
from hclopt.interpreter.kinds import Complex, Integer, Kind, Real
from hclopt.interpreter.lanewise import Dividing, lanewise, lifted, of_one_shape
from hclopt.interpreter.latitude import FIRST_TOSSING
from hclopt.interpreter.numbers import exact, forbid, is_infinite, is_nan, negation, truth, where
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.values import Lanes, Poison, Symbol, Value
from hclopt.ir import ops

_WRAPPING = {"addi": operator.add, "subi": operator.sub, "muli": operator.mul}
_BITWISE = {"andi": operator.and_, "ori": operator.or_, "xori": operator.xor}
_EXTREMES = ("maxsi", "minsi", "maxui", "minui")
_SHIFTS = ("shli", "shrui", "shrsi")
_DIVISIONS = ("divsi", "divui", "ceildivsi", "ceildivui", "floordivsi", "remsi", "remui")
_ROUNDED = {"addf": operator.add, "subf": operator.sub, "mulf": operator.mul, "divf": numbers.quotient}
_REAL_EXTREMES = ("maximumf", "minimumf", "maxnumf", "minnumf")
_ORDERS = {
    "eq": operator.eq,
    "ne": operator.ne,
    "lt": operator.lt,
    "le": operator.le,
    "gt": operator.gt,
    "ge": operator.ge,
}
_ROUNDINGS: tuple[numbers.Rounding, ...] = ("even", "down", "up", "zero", "away")
_FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")

INTEGER_PREDICATES = ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge")
_REAL_PREDICATES = (
    *("false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord"),
    *("ueq", "ugt", "uge", "ult", "ule", "une", "uno", "true"),
)


def _named(*names: str) -> list[str]:
    return [f"arith.{name}" for name in names]


@meaning("arith.constant", takes_lanes=True)
def _constant(op: Op) -> Behaviour:
    if op.result.form == "scalar":
        value = constants.scalar(op.attribute("value"))
        return lambda: value
    lanes = constant_lanes(op, "value")
    return (lambda: op.machine.buffer_holding(lanes(), op.result, "constant")) if op.result.form == "memref" else lanes


def constant_lanes(op: Op, name: str) -> Callable[[], Lanes]:
    """Reads them when they are first needed, since they may be a model's weights."""

    @functools.cache
    def read() -> Lanes:
        shape, stated = op.result.shape, tuple(op.operation.result.type.shape)
        op.machine.spend_on(shape)
        lanes = constants.lanes(op.operation, name, op.kind, stated)
        # A scalable vector is a splat.
        return lanes if shape == stated else op.filled(shape, lanes.scalar(0))

    return read


# Integers


@lanewise(*_named(*_WRAPPING, *_BITWISE, *_EXTREMES, *_SHIFTS, *_DIVISIONS))
def _on_integers(op: Op) -> Behaviour:
    return on_integers(op, op.short_name, op.kind, [*op.words("overflowFlags"), *["exact"] * op.has("isExact")])


def on_integers(op: Op, name: str, kind: Integer, flags: Collection[str] = ()) -> Behaviour:
    """What arith's op of this name does with two numbers."""
    if name in _BITWISE:
        return _BITWISE[name]
    if name in _WRAPPING:
        return _wrapping(op, _WRAPPING[name], kind, flags)
    if name in _SHIFTS:
        return _shift(op, name, kind, flags)
    if name in _DIVISIONS:
        return Dividing(_division(op, name, kind, flags))
    is_first = integer_comparison(name[3] + ("gt" if name.startswith("max") else "lt"), kind)
    return lambda a, b: where(is_first(a, b), a, b)


def _wrapping(op: Op, operation: Behaviour, kind: Integer, flags: Collection[str]) -> Behaviour:
    wrap = kind.wrap
    if "nsw" not in flags and "nuw" not in flags:
        return lambda a, b: wrap(operation(a, b))

    def run(a: Value, b: Value) -> Value:
        result = wrap(operation(a, b))
        overflows = False
        if "nsw" in flags:
            overflows = result != operation(a, b)
        if "nuw" in flags:
            overflows = overflows | (kind.unsigned(result) != operation(exact(kind.unsigned(a)), kind.unsigned(b)))
        return op.poison_if(overflows, result, "which has overflowed though it promises not to")

    return run


def _shift(op: Op, name: str, kind: Integer, flags: Collection[str]) -> Behaviour:
    amounts = (1 << (kind.width - 1).bit_length()) - 1

    def run(a: Value, b: Value) -> Value:
        amount, is_poison = b & amounts, kind.unsigned(b) >= kind.width
        if name == "shli":
            result = kind.wrap(a << amount)
            if "nsw" in flags:
                is_poison = is_poison | (result >> amount != a)
            if "nuw" in flags:
                is_poison = is_poison | (kind.unsigned(result) >> amount != kind.unsigned(a))
        else:
            result = kind.wrap((kind.unsigned(a) if name == "shrui" else a) >> amount)
            if "exact" in flags:
                is_poison = is_poison | (kind.wrap(result << amount) != a)
        return op.poison_if(is_poison, result, "which has shifted too far")

    return run


def toward_zero(a: Value, b: Value) -> Value:
    magnitude = abs(a) // abs(b)
    return where((a < 0) ^ (b < 0), -magnitude, magnitude)


def _division(op: Op, name: str, kind: Integer, flags: Collection[str]) -> Behaviour:
    def run(a: Value, b: Value) -> Value:
        if name.endswith("ui"):
            a, b = kind.unsigned(a), kind.unsigned(b)
        elif name != "remsi":
            forbid((a == kind.lowest) & (b == -1), "divides the lowest number by -1")
        if name.startswith("rem"):
            magnitude = abs(a) % abs(b)
            result = kind.wrap(where(a < 0, -magnitude, magnitude))
            # Its description allows this, but every lowering traps.
            is_open = name == "remsi" and (a == kind.lowest) & (b == -1)
            return op.unspecified_if(is_open, result, "which divides the lowest number by -1")
        whole = a // b if name == "floordivsi" else -(-a // b) if name.startswith("ceil") else toward_zero(a, b)
        return op.poison_if("exact" in flags and a % b != 0, kind.wrap(whole), "which is not exact as it promises")

    return run


@lanewise("arith.addui_extended")
def _sum_and_carry(op: Op) -> Behaviour:
    kind = op.kind
    return lambda a, b: [kind.wrap(a + b), truth(kind.unsigned(a) + kind.unsigned(b) > kind.mask)]


@lanewise("arith.mulsi_extended", "arith.mului_extended")
def _both_halves_of_product(op: Op) -> Behaviour:
    kind, is_unsigned = op.kind, op.name == "arith.mului_extended"

    def run(a: Value, b: Value) -> list[Value]:
        product = exact(kind.unsigned(a)) * kind.unsigned(b) if is_unsigned else a * b
        return [kind.wrap(a * b), kind.wrap(product >> kind.width)]

    return run


@lanewise("arith.cmpi")
def _cmpi(op: Op) -> Behaviour:
    holds = integer_comparison(INTEGER_PREDICATES[op.value("predicate")], op.operand_kind())
    return lambda a, b: truth(holds(a, b))


def integer_comparison(predicate: str, kind: Integer) -> Behaviour:
    order = _ORDERS[predicate[-2:]]
    return (lambda a, b: order(kind.unsigned(a), kind.unsigned(b))) if predicate[0] == "u" else order


# Reals


def with_fast_math(op: Op, compute: Behaviour, kind: Kind | None = None) -> Behaviour:
    """Gives each of the op's flags the effect that it has in LLVM."""
    stated = op.words("fastmath")
    flags = set(_FAST) if "fast" in stated else set(stated) - {"none"}
    if op.machine.assumes_fast_math:
        flags |= {"reassoc", "contract", "nsz", "arcp"}
    if not flags:
        return compute
    kind = kind or op.kind
    kinds = [type_.element if isinstance(type_.element, Real | Complex) else None for type_ in op.operands]
    may_regroup = bool(flags & {"reassoc", "arcp", "contract"})

    def loosened(x: Value, of_kind: Real | Complex | None) -> Value:
        latitude = op.machine.latitude
        if of_kind is None or latitude.variant < FIRST_TOSSING:
            return x
        x = latitude.either(x == 0, x, -x) if "nsz" in flags else x
        return latitude.reordered(x, of_kind) if may_regroup else x

    def run(*operands: Value) -> Value:
        latitude = op.machine.latitude
        reals = [each for each, of_kind in zip(operands, kinds, strict=False) if of_kind]
        operands = tuple(map(loosened, operands, kinds))
        result = compute(*operands)
        if isinstance(kind, Real | Complex) and not isinstance(result, Lanes | Poison):
            reals.append(result)
            result = latitude.either(result == 0, result, -result) if "nsz" in flags else result
            result = latitude.approximated(result, kind) if "afn" in flags else result
            if may_regroup:
                result = reordered(op, kind, result, *reals)
        is_excluded = False
        for x in reals:
            is_excluded = is_excluded | ("nnan" in flags and is_nan(x)) | ("ninf" in flags and is_infinite(x))
        return op.poison_if(is_excluded, result, "whose fast-math flags exclude a value that it has met")

    return run


def reordered(op: Op, kind: Real | Complex, result: Value, *met: Value) -> Value:
    """Near the ends of the type's range, another order may overflow or underflow where this one does not."""
    latitude = op.machine.latitude
    shaken = latitude.reordered(result, kind)
    if not latitude.variant or op.machine.is_symbolic:
        return shaken
    format = (kind.part if isinstance(kind, Complex) else kind).format
    is_extreme = False
    for x in (result, *met):
        is_tiny = (x != 0) & (numbers.magnitude(x) < 2.0 ** (0.75 * format.least_exponent))
        is_extreme = is_extreme | is_tiny | negation(numbers.magnitude(x) < format.largest**0.75)
    return op.poison_if(is_extreme, shaken, "whose order is open")


@lanewise(*_named(*_ROUNDED, *_REAL_EXTREMES, "remf"))
def _on_reals(op: Op) -> Behaviour:
    return with_fast_math(op, on_reals(op, op.short_name, op.kind))


def on_reals(op: Op, name: str, kind: Real) -> Behaviour:
    """What arith's op of this name does with two numbers."""
    if name == "remf":
        return lambda a, b: numbers.library_function("fmod", a, b)
    if name in _ROUNDED:
        operation, round = _ROUNDED[name], kind.round
        if name == "divf":
            return lambda a, b: round(operation(a, op.drawn_to(0.0, b)))
        return lambda a, b: round(operation(a, b))
    is_maximum, skips_nan = name.startswith("max"), name.endswith("numf")

    def extreme(a: Value, b: Value) -> Value:
        is_less = (a < b) | ((a == b) & numbers.is_negative(a))
        result, other = (where(is_less, b, a), where(is_less, a, b))[:: 1 if is_maximum else -1]
        if not skips_nan:
            return where(is_nan(a), a, where(is_nan(b), b, result))
        return where(is_nan(a), b, where(is_nan(b), a, op.machine.latitude.either(a == b, result, other)))

    return extreme


@lanewise("arith.negf")
def _negf(op: Op) -> Behaviour:
    return with_fast_math(op, operator.neg if op.kind.format.is_ieee else lambda x: op.kind.round(-x))


@lanewise("arith.cmpf")
def _cmpf(op: Op) -> Behaviour:
    holds = real_comparison(op, _REAL_PREDICATES[op.value("predicate")])
    return with_fast_math(op, lambda a, b: truth(holds(a, b)))


def real_comparison(op: Op, predicate: str) -> Behaviour:
    def holds(a: Value, b: Value) -> Value:
        is_unordered = is_nan(a) | is_nan(b)
        if predicate in ("true", "false"):
            return is_unordered | True if predicate == "true" else is_unordered & False
        if predicate in ("uno", "ord"):
            return is_unordered if predicate == "uno" else negation(is_unordered)
        in_order = _ORDERS[predicate[1:]](op.drawn_to(b, a), b)
        return in_order | is_unordered if predicate[0] == "u" else in_order & negation(is_unordered)

    return holds


# Conversions


@lanewise(*_named("extsi", "extui", "trunci", "index_cast", "index_castui"))
def _resize(op: Op) -> Behaviour:
    source, target, flags = op.operand_kind(), op.kind, op.words("overflowFlags")
    if op.short_name.endswith("ui"):
        return lambda x: target.wrap(source.unsigned(x))
    if "nsw" not in flags and "nuw" not in flags:
        return target.wrap  # type: ignore[no-any-return]

    def run(x: Value) -> Value:
        result = target.wrap(x)
        loses = ("nsw" in flags and result != x) | ("nuw" in flags and source.unsigned(x) > target.mask)
        return op.poison_if(loses, result, "which has dropped bits though it promises not to")

    return run


@lanewise("arith.sitofp", "arith.uitofp")
def _to_real(op: Op) -> Behaviour:
    source, target, is_unsigned = op.operand_kind(), op.kind, op.name == "arith.uitofp"
    return lambda n: target.from_integer(source.unsigned(n) if is_unsigned else n)


@lanewise("arith.fptosi", "arith.fptoui")
def _to_integer(op: Op) -> Behaviour:
    return lambda x: truncated(op, x, op.kind, op.name == "arith.fptoui")


def truncated(op: Op, x: Value, kind: Integer, is_unsigned: bool) -> Value:
    lowest, end = (0, kind.mask + 1) if is_unsigned else (kind.lowest, kind.highest + 1)
    whole = numbers.to_whole(x, "zero")
    # Both limits are powers of two, so comparing with them is exact.
    limits = (lowest, end) if isinstance(x, Symbol) else (_as_real(lowest), _as_real(end))
    fits = (whole >= limits[0]) & (whole < limits[1]) & negation(is_infinite(x))
    result = kind.wrap(numbers.to_integer(where(fits, whole, 0.0), kind.width))
    return op.poison_if(negation(fits), result, "which was given a real that the integer cannot hold")


_as_real: Callable[[int], float] = Real("f64").as_double


@lanewise("arith.extf", "arith.truncf")
def _to_other_real(op: Op) -> Behaviour:
    convert = with_fast_math(op, lambda x: narrowed(op, x))
    users = [Op(user, op.body) for user, _ in ops.uses(op.operation.result)]
    if op.name == "arith.truncf" and all(
        _contracts(each) and each.name.endswith(("truncf", "extf")) for each in (op, *users)
    ):
        # Conversions in a row may be done as one.
        return lambda x: x if op.machine.latitude.takes_other() else convert(x)
    return convert


def _contracts(op: Op) -> bool:
    return not {"contract", "fast"}.isdisjoint(op.words("fastmath"))


def narrowed(op: Op, x: Value) -> Value:
    kind = op.kind
    result = kind.round_by(x, _ROUNDINGS[op.value("roundingmode", 0)])
    if kind.format.is_ieee or kind.width > 64:
        return result
    is_beyond = negation(abs(x) <= kind.format.largest)
    if kind.precision == 1:  # A scale: some take the nearest power of two, and some the exponent's bits.
        is_beyond = is_beyond | (result != x)
    return op.unspecified_if(is_beyond, result, f"which was given a value that {kind.name} lacks")


@lanewise("arith.scaling_extf", "arith.scaling_truncf")
def _scaled(op: Op) -> Behaviour:
    is_extension, exponents = op.name == "arith.scaling_extf", Real("f8E8M0FNU")
    working = op.kind if is_extension else op.operand_kind()

    def run(x: Value, scale: Value) -> Value:
        factor = working.round(exponents.round_by(abs(scale), "zero"))
        scaled = working.round(working.round(x) * factor if is_extension else numbers.quotient(x, factor))
        is_power = exponents.round(scale) == scale
        return op.unspecified_if(negation(is_power), narrowed(op, scaled), "whose scale is no power of two")

    return with_fast_math(op, run)


@lanewise("arith.bitcast")
def _bitcast(op: Op) -> Behaviour:
    if op.result.form == "memref":
        raise NotImplementedError("a cast of a buffer")
    return bitcast(op, op.operand_kind(), op.kind)


def bitcast(op: Op, source: Kind, target: Kind) -> Behaviour:
    return lambda x: target.from_bits(source.to_bits(with_any_nan(op, x, source)))


def with_any_nan(op: Op, x: Value, kind: Kind) -> Value:
    """The sign and the payload of a NaN are open, and show only to an op that looks at bits."""
    return op.machine.latitude.either(is_nan(x), x, -x) if isinstance(kind, Real | Complex) else x


# Choice


@meaning("arith.select", takes_lanes=True)
def _select(op: Op) -> Behaviour:
    return of_one_shape(op, selecting(op, op.kind))


def selecting(op: Op, kind: Kind) -> Behaviour:
    """Poison in the operand that is not chosen does no harm."""

    def one(condition: Value, chosen: Value, other: Value) -> Value:
        if isinstance(condition, Poison):
            return condition
        if isinstance(condition, Symbol) and isinstance(kind, Integer | Real) and op.result.form != "memref":
            return condition.primitive("select", condition, chosen, other, kind)
        return chosen if condition else other

    each = lifted(op, one, kind, is_strict=False)

    def run(condition: Value, chosen: Value, other: Value) -> Value:
        if isinstance(condition, int):
            return chosen if condition else other
        if not isinstance(condition, Lanes) or condition.values.dtype == object:
            return each(condition, chosen, other)
        chosen, other = (Lanes.holding(x, kind.dtype) for x in (chosen, other))
        result = chosen.where(condition.values != 0, other)
        op.machine.spend_on(result.shape)
        return result if condition.poison is None else Lanes(result.values, np.maximum(result.marks, condition.poison))

    return run


# For reductions


def combining(op: Op, how: str, kind: Kind, is_in_any_order: bool = True) -> Behaviour:
    """One step of a reduction, on scalars or lanes. `how` is an op of arith, or that without its `i` or `f`."""
    if how == "assign":
        return lambda _, term: term
    if isinstance(kind, Integer):
        return lifted(op, on_integers(op, how if how.endswith("i") else f"{how}i", kind), kind)
    assert isinstance(kind, Real)
    name = how if how.endswith("f") else f"{how}f"
    step = on_reals(op, name, kind)
    if name in _ROUNDED and is_in_any_order:
        return lifted(op, lambda a, b: reordered(op, kind, step(a, b), a, b), kind)
    return lifted(op, step, kind)


# The order of `arith::AtomicRMWKind`.
ATOMIC_KINDS = (
    *("addf", "addi", "andi", "assign", "maximumf", "maxnumf", "maxsi", "maxui", "minimumf", "minnumf", "minsi"),
    *("minui", "mulf", "muli", "ori", "xori"),
)


def neutral(how: str, kind: Kind) -> Value:
    """What a reduction of nothing gives."""
    if isinstance(kind, Integer):
        ends = {"maxs": kind.lowest, "mins": kind.highest, "minu": -1, "and": -1, "mul": 1}
        return kind.wrap(ends.get(how.removesuffix("i"), 0))
    reals = {"mul": 1.0, "maximum": -np.inf, "minimum": np.inf, "maxnum": np.nan, "minnum": np.nan}
    return reals.get(how.removesuffix("f"), 0.0)
