"""Arithmetic on `index`, which has 64 bits here."""

from hclopt.interpreter.dialects import arith
from hclopt.interpreter.kinds import INDEX
from hclopt.interpreter.lanewise import lanewise
from hclopt.interpreter.numbers import truth
from hclopt.interpreter.op import Behaviour, Op, meaning
from hclopt.interpreter.values import TRUE

_AS_IN_ARITH = (
    *("add", "sub", "mul", "divs", "divu", "ceildivs", "ceildivu", "floordivs", "rems", "remu"),
    *("maxs", "maxu", "mins", "minu", "shl", "shrs", "shru", "and", "or", "xor"),
)


@lanewise(*(f"index.{name}" for name in _AS_IN_ARITH))
def _binary(op: Op) -> Behaviour:
    return arith.on_integers(op, f"{op.short_name}i", INDEX)


@lanewise("index.casts", "index.castu")
def _cast(op: Op) -> Behaviour:
    source, target, is_unsigned = op.operand_kind(), op.kind, op.name == "index.castu"
    return lambda x: target.wrap(source.unsigned(x) if is_unsigned else x)


@lanewise("index.cmp")
def _compare(op: Op) -> Behaviour:
    holds = arith.integer_comparison(op.words("pred")[-1], INDEX)
    return lambda a, b: truth(holds(a, b))


@meaning("index.constant", "index.bool.constant", "index.sizeof", takes_lanes=True)
def _constant(op: Op) -> Behaviour:
    value = op.value("value", INDEX.width)
    value = TRUE * value if isinstance(value, bool) else value
    return lambda: value
