"""What the ops of arith, math and index are like, and what one of them says of itself."""

import functools
import math
from typing import Literal, NamedTuple

from hclopt.ir import sizes
from hclopt.native.bindings import ir

_FLAG_HOLDERS = {"fastmath": "#arith.fastmath<", "overflowFlags": "#arith.overflow<"}
_FAST = ("reassoc", "nnan", "ninf", "nsz", "arcp", "contract", "afn")
_INHERENT = (*_FLAG_HOLDERS, "isExact", "pred", "predicate", "roundingmode", "value")


class Traits(NamedTuple):
    reordering: Literal["exact", "rounding"] | None = None
    """How a reduction by this op fares in another order. None if it then means something else."""
    neutral: float | Literal["lowest", "highest"] = 0
    """The operand with which such an op changes nothing."""
    is_idempotent: bool = False
    """Whether taking an operand twice changes nothing either."""
    may_trap: bool = False
    is_call: bool = False
    """Whether it becomes a call of the C library, unless it may be approximated."""
    gains_from_vectors: bool = True
    latency: int = 1
    """In cycles."""
    share_of_cycle: float = 0.5
    """What it takes where many are under way at once."""


CALL_CYCLES = 20
_DIVISION = Traits(may_trap=True, gains_from_vectors=False, latency=CALL_CYCLES, share_of_cycle=4)
_FUNCTION = Traits(is_call=True, gains_from_vectors=False, latency=CALL_CYCLES, share_of_cycle=8)
_INSTRUCTION = Traits(share_of_cycle=8)
_DIVISIONS = ("divs", "divu", "rems", "remu", "ceildivs", "ceildivu", "floordivs")
_TRAITS = {
    **dict.fromkeys(("arith.addi", "arith.xori"), Traits("exact", 0)),
    "arith.muli": Traits("exact", 1),
    **dict.fromkeys(("arith.ori", "arith.maxui"), Traits("exact", 0, is_idempotent=True)),
    **dict.fromkeys(("arith.andi", "arith.minui"), Traits("exact", -1, is_idempotent=True)),
    "arith.maxsi": Traits("exact", "lowest", is_idempotent=True),
    "arith.minsi": Traits("exact", "highest", is_idempotent=True),
    "arith.maximumf": Traits("exact", -math.inf, is_idempotent=True),
    "arith.minimumf": Traits("exact", math.inf, is_idempotent=True),
    # These two may give either of -0.0 and 0.0.
    **dict.fromkeys(("arith.maxnumf", "arith.minnumf"), Traits("rounding", math.nan, is_idempotent=True)),
    "arith.addf": Traits("rounding", -0.0, latency=3),
    "arith.mulf": Traits("rounding", 1.0, latency=3),
    "arith.subf": Traits(latency=3),
    "arith.divf": Traits(latency=13, share_of_cycle=4),
    "arith.remf": Traits(is_call=True, latency=CALL_CYCLES, share_of_cycle=4),
    **{f"arith.{name}i": _DIVISION for name in _DIVISIONS},
    **{f"index.{name}": _DIVISION for name in _DIVISIONS},
    # A negative power of zero divides by it.
    "math.ipowi": _FUNCTION._replace(may_trap=True),
    "math.sqrt": _INSTRUCTION._replace(latency=18),
    "math.fma": _INSTRUCTION._replace(latency=4),
    **{f"math.{name}": Traits(latency=2, share_of_cycle=1) for name in ("ctpop", "ctlz", "cttz")},
    **{f"math.{name}": _INSTRUCTION for name in ("rsqrt", "absf", "absi", "floor", "ceil", "copysign")},
    **{
        f"math.{name}": _FUNCTION._replace(gains_from_vectors=True)
        for name in ("exp", "exp2", "log", "log2", "sin", "cos", "tanh", "erf")
    },
}
_BY_DIALECT = {"math": _FUNCTION, "index": Traits(gains_from_vectors=False)}
_SIMPLE = Traits()


def traits(name: str) -> Traits:
    return _TRAITS.get(name) or _BY_DIALECT.get(name.partition(".")[0], _SIMPLE)


def neutral(name: str, element: ir.Type) -> ir.Attribute:
    value = traits(name).neutral
    if isinstance(element, ir.FloatType):
        return ir.FloatAttr.get(element, value)
    half = 1 << sizes.bits(element) - 1
    number = -half if value == "lowest" else half - 1 if value == "highest" else value
    # IntegerAttr.get stops at 64 bits.
    return ir.Attribute.parse(f"{number} : {element}")


class Modifiers(NamedTuple):
    """An op's own attributes. Those that a user has added mean nothing, and are left out."""

    text: str = ""
    """As the generic form spells them."""
    flags: frozenset[str] = frozenset()
    """Such as `reassoc` and `nsw`, and `rounds` for a rounding mode."""
    predicate: int | None = None


def modifiers(op: ir.Operation) -> Modifiers:
    present = {name: op.attributes[name] for name in _INHERENT if name in op.attributes}
    flags = frozenset().union(*(_flags(name, str(present[name])) for name in present.keys() & _FLAG_HOLDERS))
    if op.name == "arith.truncf" and "roundingmode" in present:
        flags |= {"rounds"}
    is_comparison = op.name in ("arith.cmpi", "arith.cmpf")
    predicate = int(present["predicate"].value) if is_comparison else None
    return Modifiers(", ".join(f"{name} = {value}" for name, value in present.items()), flags, predicate)


@functools.cache
def _flags(holder: str, spelling: str) -> frozenset[str]:
    # The bindings give these attributes only as text.
    if not spelling.startswith(_FLAG_HOLDERS[holder]):
        return frozenset()
    names = {name.strip() for name in spelling.removeprefix(_FLAG_HOLDERS[holder]).removesuffix(">").split(",")}
    return frozenset(_FAST if "fast" in names else names - {"none"})
