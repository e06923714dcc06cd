"""Fixed point, bits and structs of the `hcl` and `allo` dialects, as docs/hcl.md describes them."""

import functools
from collections.abc import Callable

import numpy as np

from hclopt.hcl import dialect
from hclopt.interpreter import constants, numbers
from hclopt.interpreter.dialects import arith
from hclopt.interpreter.kinds import Integer, Kind, Real, Record
from hclopt.interpreter.lanewise import Dividing, lanewise, lifted
from hclopt.interpreter.numbers import exact, truth, where
from hclopt.interpreter.op import UNWRITTEN, Behaviour, Op, meaning
from hclopt.interpreter.values import TRUE, Poison, Struct, Value

# These say how loops are to run and where arrays are to lie, and change no result.
_SCHEDULING = (
    *("create_op_handle", "create_loop_handle", "unroll", "pipeline", "parallel", "bind", "split", "tile"),
    *("reorder", "fuse", "compute_at", "partition", "host_xcel_to"),
)


@meaning(*dialect.named(*_SCHEDULING))
def _schedule(op: Op) -> Behaviour:
    return lambda *_: ["a handle"] * len(op.results)


def _scaled(raw: Value, places: int) -> Value:
    """Times a power of two, rounded down."""
    return exact(raw) << places if places >= 0 else exact(raw) >> -places


@lanewise(*dialect.named("add_fixed", "sub_fixed", "mul_fixed", "div_fixed", "min_fixed", "max_fixed"))
def _fixed_arithmetic(op: Op) -> Behaviour:
    kind, name = op.kind, op.short_name.removesuffix("_fixed")
    if name == "mul":
        return lambda a, b: kind.wrap(_scaled(exact(kind.number(a)) * kind.number(b), -kind.fraction))
    if name == "div":
        return Dividing(
            lambda a, b: kind.wrap(arith.toward_zero(_scaled(kind.number(a), kind.fraction), kind.number(b)))
        )
    sign = ("u" if kind.is_unsigned else "s") if name in ("min", "max") else ""
    return arith.on_integers(op, f"{name}{sign}i", kind)


@lanewise(*dialect.named("cmp_fixed"))
def _compare(op: Op) -> Behaviour:
    kind, order = op.operand_kind(), arith.INTEGER_PREDICATES[op.value("predicate")][-2:]
    holds = arith.integer_comparison(("u" if kind.is_unsigned else "s") + order, kind)
    return lambda a, b: truth(holds(a, b))


@lanewise(*dialect.named("shl_fixed", "shr_fixed"))
def _shift(op: Op) -> Behaviour:
    kind, amount = op.kind, op.operand_kind(1)
    shift = arith.on_integers(op, "shli" if "shl" in op.name else "shrui" if kind.is_unsigned else "shrsi", kind)
    return lambda raw, n: shift(raw, kind.wrap(numbers.smaller(amount.unsigned(n), kind.width)))


@lanewise(*dialect.named("fixed_to_fixed", "fixed_to_int", "int_to_fixed"))
def _convert(op: Op) -> Behaviour:
    source, target = op.operand_kind(), op.kind
    is_unsigned = source.is_unsigned or op.value("signedness") == "u"
    places = (target.fraction or 0) - (source.fraction or 0)
    return lambda x: target.wrap(_scaled(source.unsigned(x) if is_unsigned else x, places))


@lanewise(*dialect.named("float_to_fixed"))
def _from_real(op: Op) -> Behaviour:
    return lambda x: arith.truncated(op, x * 2.0**op.kind.fraction, op.kind, op.kind.is_unsigned)


@lanewise(*dialect.named("fixed_to_float"))
def _to_real(op: Op) -> Behaviour:
    source, target = op.operand_kind(), op.kind
    # Rounding to odd at twice the precision leaves the last rounding to the target.
    as_double = Real("f64" if target.width == 64 else "f32").as_double
    widen = np.frompyfunc(as_double, 1, 1)
    return lambda raw: target.round(widen(source.number(raw)) * 2.0**-source.fraction)


@meaning(*dialect.named("get_global_fixed"))
def _get_global(op: Op) -> Behaviour:
    definition = op.machine.symbol(op.value("name"), op.operation)
    stored = op.machine.type(definition.attributes["type"].value).element
    raws = constants.lanes(definition, "initial_value", stored, op.result.shape)
    return lambda: op.machine.buffer_holding(lifted(op, op.kind.wrap)(raws), op.result)


def _within_word(op: Op, compute: Behaviour, *positions: Value) -> Value:
    """`compute` is given the positions, once they are harmless."""
    is_outside = False
    for position in positions:
        is_outside = is_outside | (position < 0) | (position >= op.operand_kind().width)
    room = (1 << op.operand_kind().width.bit_length()) - 1
    result = compute(*(where(is_outside, 0, position) & room for position in positions))
    return op.poison_if(is_outside, result, "whose position is outside the word")


def _field(high: Value, low: Value) -> Value:
    """Ones from bit `low` to bit `high`, or none."""
    return where(high < low, 0, (2 << exact(high)) - (1 << exact(low)))


class _PartlyWritten(Poison):
    """A word that is being filled field by field, as designs do with fresh memory."""

    def __init__(self, origin: Poison, known: int, bits: int) -> None:
        super().__init__(origin.why, origin.site)
        self.known, self.bits = known, bits


_partly_written = functools.cache(_PartlyWritten)


def _known_of(word: Poison) -> tuple[int, int]:
    return (word.known, word.bits) if isinstance(word, _PartlyWritten) else (0, 0)


@meaning(*dialect.named("get_bit", "get_slice"), takes_lanes=True)
def _get_bits(op: Op) -> Behaviour:
    def field(x: Value, *ends: Value) -> Value:
        return _within_word(op, lambda high, low: op.kind.wrap((x & _field(high, low)) >> low), ends[0], ends[-1])

    extract = lifted(op, field)

    def run(x: Value, *ends: Value) -> Value:
        if isinstance(x, _PartlyWritten) and extract(~x.known, *ends) == 0:
            x = x.bits
        return extract(x, *ends)

    return run


@meaning(*dialect.named("set_bit", "set_slice"), takes_lanes=True)
def _set_bits(op: Op) -> Behaviour:
    given = op.operand_kind(-1)

    def with_field(x: Value, *rest: Value) -> Value:
        def replaced(high: Value, low: Value) -> Value:
            return op.kind.wrap(x ^ ((x ^ (exact(given.unsigned(rest[-1])) << low)) & _field(high, low)))

        return _within_word(op, replaced, rest[0], rest[-2])

    insert = lifted(op, with_field)

    def run(x: Value, *rest: Value) -> Value:
        if not (isinstance(x, Poison) and x.why == UNWRITTEN and all(type(each) is int for each in rest)):
            return insert(x, *rest)
        known, bits = _known_of(x)
        if isinstance(bits := insert(bits, *rest), Poison):
            return bits
        known = op.kind.wrap(known | _field(rest[0], rest[-2]))
        return bits if known == -1 else _partly_written(Poison.of(x.why, x.site), known, bits)

    return run


@lanewise(*dialect.named("bit_reverse"))
def _reverse(op: Op) -> Behaviour:
    width = op.kind.width
    return lambda x: op.kind.wrap(sum(((x >> place) & 1) << (width - 1 - place) for place in range(width)))


@lanewise(*dialect.named("logical_and", "logical_or"))
def _logical(op: Op) -> Behaviour:
    join: Callable[[Value, Value], Value] = (lambda a, b: a & b) if op.name.endswith("and") else (lambda a, b: a | b)
    return lambda *operands: truth(functools.reduce(join, (x != 0 for x in operands), op.name.endswith("and")))


@meaning(*dialect.named("and", "or"))
def _short_circuit(op: Op) -> Behaviour:
    regions = [op.region(number) for number in range(len(op.operation.regions))]
    decide = all if op.name.endswith("and") else any
    return lambda: TRUE * decide(region()[0] for region in regions)


@meaning(*dialect.named("struct_construct"))
def _construct(_: Op) -> Behaviour:
    return lambda *fields: Struct(fields)


@meaning(*dialect.named("struct_get"))
def _get_field(op: Op) -> Behaviour:
    number = op.value("index")
    return lambda struct: struct if isinstance(struct, Poison) else struct.fields[number]


@meaning(*dialect.named("int_to_struct"))
def _unpack(op: Op) -> Behaviour:
    def unpack(word: Value, kind: Kind) -> tuple[Value, Value]:
        """With the bits that are left."""
        if not isinstance(kind, Record):
            return kind.from_bits(Integer(kind.width).wrap(word)), word >> kind.width
        fields = []
        for each in kind.fields:
            field, word = unpack(word, each)
            fields.append(field)
        return Struct(fields), word

    return lambda word: word if isinstance(word, Poison) else unpack(op.operand_kind().unsigned(word), op.kind)[0]
