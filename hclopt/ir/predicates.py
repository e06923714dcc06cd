"""What the number in the `predicate` attribute of a comparison means."""

from typing import NamedTuple

from hclopt.native.bindings import ir


class Predicate(NamedTuple):
    name: str
    code: int
    relation: str | None
    """`eq`, `ne`, `lt`, `le`, `gt` or `ge`, as in Python's `operator`. None where only NaNs decide, or nothing does."""
    is_signed: bool = False
    """Whether it orders integers as signed. An equality is neither signed nor unsigned."""
    is_unsigned: bool = False
    holds_for_nan: bool = False

    @property
    def is_ordering(self) -> bool:
        return self.relation in ("lt", "le", "gt", "ge")

    @property
    def attribute(self) -> ir.Attribute:
        return ir.IntegerAttr.get(ir.IntegerType.get_signless(64), self.code)


INTEGER = tuple(
    Predicate(name, code, name[-2:], is_signed=name[0] == "s", is_unsigned=name[0] == "u")
    for code, name in enumerate(("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"))
)
"""The predicates of arith.cmpi and hcl.cmp_fixed, by code."""
_RELATIONS = ("eq", "gt", "ge", "lt", "le", "ne")
FLOAT = (
    Predicate("false", 0, None),
    *(Predicate(f"o{relation}", code, relation) for code, relation in enumerate(_RELATIONS, 1)),
    Predicate("ord", 7, None),
    *(Predicate(f"u{relation}", code, relation, holds_for_nan=True) for code, relation in enumerate(_RELATIONS, 8)),
    Predicate("uno", 14, None, holds_for_nan=True),
    Predicate("true", 15, None, holds_for_nan=True),
)
"""The predicates of arith.cmpf, by code."""
_INTEGER_BY_NAME = {predicate.name: predicate for predicate in INTEGER}


def decode(op_name: str, code: int) -> Predicate:
    return (FLOAT if op_name == "arith.cmpf" else INTEGER)[code]


def of(comparison: ir.Operation) -> Predicate:
    return decode(comparison.name, int(comparison.attributes["predicate"].value))


def integer(name: str) -> Predicate:
    return _INTEGER_BY_NAME[name]


def with_signedness(predicate: Predicate, is_signed: bool) -> Predicate:
    """The same relation between signed, or between unsigned, integers."""
    return integer(f"{'s' if is_signed else 'u'}{predicate.relation}") if predicate.is_ordering else predicate
