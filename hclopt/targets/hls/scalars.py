"""The ops that compute one scalar from others."""

import math
from collections.abc import Callable
from dataclasses import replace
from fractions import Fraction

from hclopt.hcl import dialect, signedness
from hclopt.ir import ops, predicates, sizes
from hclopt.ir.outlining import is_made_by
from hclopt.native.bindings import ir
from hclopt.targets.hls import expressions as cpp
from hclopt.targets.hls.cpp_types import (
    BOOL,
    DOUBLE,
    FLOAT,
    INT,
    LONG,
    Block,
    FixedPoint,
    Int,
    Real,
    Struct,
    Type,
    Unsupported,
)
from hclopt.targets.hls.expressions import Expression, any_of, binary, call, cast, exactly, integer

WRAPPING = {"addi": "+", "subi": "-", "muli": "*", "andi": "&", "ori": "|", "xori": "^"}
"""The low bits of their results depend only on the low bits of their operands."""
_DIVISIONS = {"div": "/", "rem": "%", "floordiv": "floor_div", "ceildiv": "ceil_div"}
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/"}
_COMPARISONS: dict[str | None, str] = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
_OPPOSITE = {"gt": "le", "ge": "lt", "lt": "ge", "le": "gt"}
_LIBRARY = {
    **{name: name for name in ("sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "erf", "erfc")},
    **{f"{a}{name}{h}": f"{a}{name}{h}" for name in ("sin", "cos", "tan") for a in ("", "a") for h in ("", "h")},
    **{name: name for name in ("atan2", "ceil", "floor", "round", "trunc", "fma", "copysign")},
    **{"absf": "fabs", "powf": "pow", "roundeven": "rint", "remf": "fmod", "maxnumf": "fmax", "minnumf": "fmin"},
}
_MAY_HAVE_NO_MINUS_ZERO = (
    "arith.sitofp",
    "arith.uitofp",
    "arith.extf",
    "arith.truncf",
    "arith.select",
    "math.absf",
    *dialect.named("fixed_to_float"),
)
_TESTS = ("isnan", "isinf", "isfinite", "isnormal")
_BIT_OPS = ("bit_reverse", "get_bit", "get_slice", "set_bit", "set_slice")


class Computation:
    """Writes one op. `named` gives an operand that may be written twice, and `bits` of the result matter."""

    def __init__(
        self,
        op: ir.Operation,
        given: list[Expression],
        type_: Type,
        bits: int,
        named: Callable[[Expression], Expression],
    ) -> None:
        self._op, self._given, self._type, self._bits, self._named = op, given, type_, bits, named
        self._name = op.name.partition(".")[2]
        self._width = sizes.bits(op.operands[0].type) if given else 0

    def result(self) -> Expression:
        if self._op.name in ("ub.poison", "llvm.mlir.undef"):
            return zero(self._type)
        if self._name == "constant":
            return constant(self._op.attributes["value"], self._type)
        if self._name == "select":
            return self._select(exactly(self._given[0], 1, False), *self._given[1:])
        first, result = self._given[0].type if self._given else None, None
        if isinstance(first, FixedPoint) and "struct" not in self._name:
            result = self._on_fixed(first)
        elif self._op.name.startswith(("hcl.", "allo.")):
            result = self._on_bits() if self._name in _BIT_OPS else self._of_hcl()
        elif isinstance(first, Real):
            result = self._on_reals(first)
        elif isinstance(first, Int):
            result = self._on_integers()
        if result is None:
            raise Unsupported("")
        return result

    def _select(self, condition: Expression, first: Expression, second: Expression) -> Expression:
        if not isinstance(type_ := self._type, Int):
            return cpp.choice(condition, first, second, type_)
        first, second, common = cpp.alike(first, second, type_.width, type_.signed)
        result = cpp.choice(condition, first, second, BOOL if first.type == second.type == BOOL else common)
        return replace(result, low=min(first.low, second.low), high=max(first.high, second.high))

    def _on_integers(self) -> Expression | None:
        name, given, width = self._name, self._given, self._width
        first, signed = given[0], not name.endswith("ui")
        if name in ("andi", "ori", "xori") and width == 1:
            return self._on_truths()
        if name in WRAPPING:
            return cpp.arithmetic(first, WRAPPING[name], given[1], self._bits)
        if name[:-2] in _DIVISIONS:
            return cpp.divide(first, given[1], width, signed, _DIVISIONS[name[:-2]])
        if name in ("shli", "shrsi", "shrui"):
            return cpp.shift(first, given[1], width, name, self._bits)
        if name[:-2] in ("min", "max"):
            first, second = (self._named(exactly(each, width, signed)) for each in given)
            return extreme(name[:3], first, second, width, signed)
        if name == "cmpi":
            return self._compare_integers(predicates.of(self._op))
        if name == "absi":
            first = self._named(exactly(first, width, True))
            negative = cpp.arithmetic(integer(0), "-", first, width)
            return self._select(binary(first, "<", integer(0), BOOL), negative, first)
        if name in ("ctpop", "ctlz", "cttz"):
            word = _word(first, width)
            word = call("hclopt::reversed", word.type, word) if name == "cttz" else word
            counter = "hclopt::ones" if name == "ctpop" else "hclopt::leading_zeros"
            return replace(call(counter, INT, word), low=0, high=width)
        return self._convert_integer(first)

    def _on_truths(self) -> Expression:
        first, second = (exactly(each, 1, False) for each in self._given)
        if self._name == "xori" and second.constant == 1:
            return cpp.negation(first)
        return binary(first, {"andi": "&&", "ori": "||", "xori": "!="}[self._name], second, BOOL)

    def _compare_integers(self, predicate: predicates.Predicate) -> Expression:
        left, right = self._given
        is_signed = predicate.is_signed
        if not predicate.is_ordering:
            # Either reading decides an equality, so this takes the one that is likely to need no cast.
            is_signed = self._width > 1 and min(left.low, right.low) < 0
        left, right, _ = cpp.alike(left, right, self._width, is_signed)
        return binary(left, _COMPARISONS[predicate.relation], right, BOOL)

    def _convert_integer(self, value: Expression) -> Expression | None:
        name, width, type_ = self._name, self._width, self._type
        if name in ("extsi", "extui", "trunci", "index_cast", "index_castui"):
            return value if self._bits <= width else exactly(value, width, not name.endswith("ui"))
        if name in ("sitofp", "uitofp") and isinstance(type_, Real):
            return _to_real(exactly(value, width, name == "sitofp"), width, 0, type_)
        if name == "bitcast" or (name == "unrealized_conversion_cast" and getattr(type_, "width", 0) == width):
            return from_bits(value, type_)
        return None

    def _on_reals(self, source: Real) -> Expression | None:
        name, type_ = self._name, self._type
        wide = source if source == DOUBLE else FLOAT
        if name == "subf" and is_made_by(self._op.operands[1], _MAY_HAVE_NO_MINUS_ZERO):
            # g++ turns `0.0 - x` into `-x` where it sees that x is not -0, which is wrong for +0. A name hides that.
            self._given = [self._given[0], self._named(self._given[1])]
        if source.name == "f16" and name[:-1] in _OPERATORS:
            # g++ computes in float, and only the cast rounds.
            return cast(binary(self._given[0], _OPERATORS[name[:-1]], self._given[1], wide), source)
        given = [cast(each, wide) if each.type == Real("f16") else each for each in self._given]
        if name == "cmpf":
            return _compare_reals(predicates.of(self._op), *given)
        if name == "isnormal" and source == Real("f16"):  # As a float, even its denormal numbers are normal.
            size = self._named(call("std::fabs", wide, *given))
            is_finite = call("std::isfinite", BOOL, size)
            return binary(is_finite, "&&", binary(size, ">=", cpp.real(2.0**-14, wide), BOOL), BOOL)
        if name in _TESTS:
            return call(f"std::{name}", BOOL, *given)
        if name in ("fptosi", "fptoui") and isinstance(type_, Int):
            if type_.width > 64:
                return call(f"hclopt::from_real<{type_.width}>", Int(type_.width, True, True), given[0], 0)
            signed = name == "fptosi"
            return cast(given[0], INT if type_.width < 32 + signed else Int(64, signed or type_.width < 64))
        if name == "bitcast":
            bits = _bits_of_real(self._given[0], source)
            return from_bits(bits, type_)
        if not isinstance(type_, Real) or "roundingmode" in self._op.attributes:
            return None
        if name in ("extf", "truncf"):
            return rounded(given[0], type_)
        result = self._real_arithmetic(given, wide, type_)
        return None if result is None else rounded(result, type_)

    def _real_arithmetic(self, given: list[Expression], wide: Real, type_: Real) -> Expression | None:
        """Computes in `wide`, and leaves the last rounding to the caller."""
        name = self._name
        if name[:-1] in _OPERATORS:
            return binary(given[0], _OPERATORS[name[:-1]], given[1], wide)
        if name == "negf":
            return any_of(f"-{given[0].within(cpp.ATOM)}", wide, cpp.UNARY)
        if name in ("maximumf", "minimumf"):
            return call(f"hclopt::{name[:-1]}", wide, *given)
        if name == "rsqrt":
            return binary(cpp.real(1.0, wide), "/", rounded(call("std::sqrt", wide, *given), type_), wide)
        if name == "fma" and type_.name == "f16":  # A float would lose a small addend that decides a tie.
            return call("std::fma", DOUBLE, *(cast(each, DOUBLE) for each in given))
        if name == "fpowi":
            power = cast(exactly(given[1], sizes.bits(self._op.operands[1].type), True), wide)
            return call("std::pow", wide, given[0], power)
        return call(f"std::{_LIBRARY[name]}", wide, *given) if name in _LIBRARY else None

    def _on_fixed(self, source: FixedPoint) -> Expression | None:
        name, given, type_ = self._name.removesuffix("_fixed"), self._given, self._type
        raws = [call(f"hclopt::raw<{source.raw}>", source.raw, each) for each in given]
        if name in ("add", "sub") or (name == "mul" and _is_ordinary(source)):
            return call(str(type_), type_, binary(given[0], _OPERATORS[name], given[1], type_))
        if name == "cmp":
            return binary(given[0], _COMPARISONS[predicates.of(self._op).relation], given[1], BOOL)
        if name in ("min", "max"):
            first, second = map(self._named, given)
            return cpp.choice(binary(first, "<" if name == "min" else ">", second, BOOL), first, second, type_)
        if name == "fixed_to_int":
            return _scaled(raws[0], -source.fraction, source.width, self._bits)
        if name == "fixed_to_float" and isinstance(type_, Real):
            return _to_real(raws[0], source.width, source.fraction, type_)
        if not isinstance(type_, FixedPoint):
            return None
        if name == "fixed_to" and _is_ordinary(source) and _is_ordinary(type_):
            return cast(given[0], type_)
        if name == "fixed_to":
            raw = _scaled(raws[0], type_.fraction - source.fraction, source.width, type_.width)
        elif name == "mul":
            product = cpp.arithmetic(raws[0], "*", raws[1], 2 * source.width + 1)
            raw = _scaled(product, -source.fraction, 2 * source.width, type_.width)
        elif name == "div":
            width = source.width + source.fraction + 1
            raw = cpp.divide(_scaled(raws[0], source.fraction, source.width, width), raws[1], width, True, "/")
        else:
            raw = self._shift_fixed(raws[0], source, name)
        return cpp.from_raw(raw, type_)

    def _shift_fixed(self, raw: Expression, type_: FixedPoint, name: str) -> Expression:
        width = min(type_.width, sizes.bits(self._op.operands[1].type))
        amount = self._named(exactly(self._given[1], width, False))
        amount = cast(extreme("min", amount, integer(type_.width), max(width, 16), False), INT)
        wide = Int(type_.width + 1, name == "shr", True)
        return binary(cast(raw, wide), "<<" if name == "shl" else ">>", amount, wide)

    def _of_hcl(self) -> Expression | None:
        name, given, type_, width = self._name, self._given, self._type, self._width
        if name == "struct_construct" and isinstance(type_, Struct):
            return _construct(type_, given)
        if name == "struct_get" and isinstance(held := given[0].type, Struct):
            index = self._op.attributes["index"].value
            return any_of(f"{given[0].within(cpp.ATOM)}.f{index}", held.fields[index])
        if name == "int_to_struct":
            size = max(width, bit_count(type_))
            # A name has only the bits that its value needs.
            return from_bits(_word(self._named(_word(exactly(given[0], width, False), size)), size), type_)
        if name == "int_to_fixed" and isinstance(type_, FixedPoint):
            whole = exactly(given[0], width, not signedness.recorded_as_unsigned(self._op))
            is_direct = whole.constant is None and _is_ordinary(type_) and whole.type != BOOL
            return (
                cast(whole, type_)
                if is_direct
                else cpp.from_raw(_scaled(whole, type_.fraction, width, type_.width), type_)
            )
        if name == "float_to_fixed" and isinstance(type_, FixedPoint):
            return self._real_to_fixed(type_)
        return None

    def _real_to_fixed(self, type_: FixedPoint) -> Expression:
        maker = ops.defining_op(self._op.operands[0])
        if (
            maker is not None
            and maker.name == "arith.constant"
            and math.isfinite(real := maker.attributes["value"].value)
        ):
            return cpp.from_raw(integer(int(Fraction(real) * 2**type_.fraction)), type_)
        real = cast(self._given[0], DOUBLE)
        return cpp.from_raw(call(f"hclopt::from_real<{type_.width}>", type_.raw, real, type_.fraction), type_)

    def _on_bits(self) -> Expression:
        name, given, width = self._name, self._given, self._width
        word, is_set = _word(given[0], width), name.startswith("set")
        if name == "bit_reverse":
            return call("hclopt::reversed", word.type, word)
        places = [exactly(each, 64, True) for each in given[1 : -1 if is_set else None]]
        high, low = places if len(places) == 2 else [self._named(places[0])] * 2
        if is_set:
            bits = _word(exactly(given[-1], sizes.bits(self._op.operands[-1].type), False), width)
            return call("hclopt::set_slice", word.type, word, high, low, bits)
        if high is low and low.low >= 0 and low.high < width:
            return any_of(f"(bool){word.within(cpp.ATOM)}[{low}]", BOOL, cpp.UNARY)
        if high.constant is not None and low.constant is not None and 0 <= low.low <= high.low < width:
            return _slice(word, high.low, low.low)
        return call("hclopt::get_slice", word.type, word, high, low)


def _compare_reals(predicate: predicates.Predicate, left: Expression, right: Expression) -> Expression:
    name = predicate.name
    if name in ("true", "false"):
        return cpp.truth(name == "true")
    if name in ("one", "ueq", "ord", "uno"):
        test = call("std::islessgreater" if predicate.relation else "std::isunordered", BOOL, left, right)
        return test if name in ("one", "uno") else cpp.negation(test)
    # In C++, != is the only comparison that holds for a NaN.
    if predicate.holds_for_nan and predicate.relation in _OPPOSITE:
        return cpp.negation(binary(left, _COMPARISONS[_OPPOSITE[predicate.relation]], right, BOOL))
    return binary(left, _COMPARISONS[predicate.relation], right, BOOL)


def extreme(which: str, first: Expression, second: Expression, width: int = 64, signed: bool = True) -> Expression:
    """`which` is `min` or `max`. Each operand is written twice."""
    first, second, type_ = cpp.alike(first, second, width, signed)
    pick = min if which == "min" else max
    chosen = cpp.choice(binary(first, "<" if which == "min" else ">", second, BOOL), first, second, type_)
    return replace(chosen, low=pick(first.low, second.low), high=pick(first.high, second.high))


def constant(value: ir.Attribute, type_: Type) -> Expression:
    if isinstance(type_, Real):
        return cpp.real(value.value, type_)
    # The bindings read no more than 64 bits.
    number = int(value.value) if sizes.bits(value.type) < 64 else int(str(value).partition(" ")[0])
    return cpp.assignable(integer(number), type_)


def zero(type_: Type) -> Expression:
    if isinstance(type_, Struct):
        return _construct(type_, list(map(zero, type_.fields)))
    return cpp.assignable(integer(0), type_) if isinstance(type_, Int) else call(str(type_), type_, 0)


def rounded(value: Expression, type_: Real) -> Expression:
    if type_.name != "bf16":
        return cast(value, type_)
    return call("hclopt::bf16_of_double" if value.type == DOUBLE else "hclopt::bf16", type_, value)


def bit_count(type_: Type) -> int:
    if isinstance(type_, Struct):
        return sum(map(bit_count, type_.fields))
    if isinstance(type_, Block):
        return math.prod(type_.shape) * bit_count(type_.element)
    return int(type_.name[-2:]) if isinstance(type_, Real) else int(getattr(type_, "width", 0))


def from_bits(bits: Expression, type_: Type) -> Expression:
    if isinstance(type_, Struct):
        ends = [sum(map(bit_count, type_.fields[:number])) for number in range(len(type_.fields) + 1)]
        parts = zip(type_.fields, ends, ends[1:], strict=False)
        return _construct(type_, [from_bits(_slice(bits, end - 1, start), field) for field, start, end in parts])
    if isinstance(type_, Real):
        word = cast(bits, Int(bit_count(type_), False))
        word = cpp.shift(word, integer(16), 32, "shli", 32) if type_.name == "bf16" else word
        return call(f"hclopt::bit_cast<{type_}>", type_, word)
    return cpp.from_raw(bits, type_) if isinstance(type_, FixedPoint) else bits


def _bits_of_real(real: Expression, type_: Real) -> Expression:
    word = Int(32 if type_.name == "bf16" else bit_count(type_), False)
    bits = call(f"hclopt::bit_cast<{word}>", word, real)
    return cpp.shift(bits, integer(16), 32, "shrui", 32) if type_.name == "bf16" else bits


def _construct(type_: Struct, fields: list[Expression]) -> Expression:
    values = (cast(cpp.assignable(value, field), field) for value, field in zip(fields, type_.fields, strict=True))
    return any_of(f"{type_}{{{', '.join(map(str, values))}}}", type_)


def _word(value: Expression, width: int) -> Expression:
    return cast(value, Int(width, False, True))


def _slice(word: Expression, high: int, low: int) -> Expression:
    type_ = Int(high - low + 1, False, True)
    return call(str(type_), type_, f"{word.within(cpp.ATOM)}.range({high}, {low})")


def _is_ordinary(type_: FixedPoint) -> bool:
    """The vendor's conversions can be relied on while the point lies within the number."""
    return type_.fraction < type_.width


def _scaled(exact: Expression, power: int, width: int, bits: int) -> Expression:
    """floor(exact * 2^power), where `width` bits and a sign hold `exact`."""
    if power >= 0:
        return integer(0) if power >= bits else cpp.arithmetic(exact, "*", integer(1 << power), bits)
    return cpp.shift(exact, integer(min(-power, width)), width + 1, "shrsi", bits)


def _to_real(exact: Expression, width: int, fraction: int, type_: Real) -> Expression:
    native = next((each for each in (LONG, Int(64, False)) if each.holds(exact.low, exact.high)), None)
    # A bf16 is made from a float, which would round a longer number a first time.
    is_long_for_bf16 = type_.name == "bf16" and max(-exact.low, exact.high) > 1 << 24
    if native is None or is_long_for_bf16 or (fraction and (type_ not in (FLOAT, DOUBLE) or fraction > 100)):
        wide = cast(exact, Int(max(width + 1, 65), True, True))
        if type_.name == "bf16":
            return rounded(call("hclopt::to_real<double>", DOUBLE, wide, fraction, 53), type_)
        return rounded(call(f"hclopt::to_real<{type_}>", type_, wide, fraction), type_)
    whole = rounded(cast(exact, native) if exact.int_type.is_ap else exact, type_)
    return binary(whole, "/", cpp.real(2.0**fraction, type_), type_) if fraction else whole
