"""arith, math, index, complex, ub and hcl, on scalars and, where they take them, on vectors and tensors."""

from whole_programs.program import Value, is_real, statements, width

STATEMENTS, statement = statements()

INTEGER_OPS = "addi subi muli andi ori xori maxsi minsi maxui minui"
REAL_OPS = "addf subf mulf divf maximumf minimumf maxnumf minnumf remf"
_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge"
_REAL_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true"
_EXACT = "absf ceil floor round roundeven trunc sqrt"
_APPROXIMATE = "exp exp2 expm1 log log2 log10 log1p erf erfc cbrt rsqrt"
_APPROXIMATE += " sin cos tan tanh sinh cosh asin acos atan asinh acosh atanh"


def _operand(p, element):
    form = p.pick("scalar scalar scalar scalar tensor" + " vector vector" * (not p.for_hardware))
    return p.scalar(element) if form == "scalar" else p.any(form, element)


def _partner(p, value):
    return value if p.chance(0.1) else p.constant(value) if p.chance(0.35) else p.like(value)


def binary(p, op, a, b, keeps=True):
    return p.define(a, f"{op} {a}, {b} : {a.type}", keeps)


def combined(p, a, b):
    """By an op that is defined for all values."""
    ops = "addf subf mulf maximumf minimumf maxnumf" if is_real(a.element) else INTEGER_OPS + " addi addi"
    return binary(p, f"arith.{p.pick(ops)}", a, b)


@statement(5)
def integers(p):
    a = _operand(p, p.integer_type())
    for _ in range(p.pick((1, 1, 2, 3))):
        a = binary(p, f"arith.{p.pick(INTEGER_OPS)}", *p.random.sample([a, _partner(p, a)], 2))
    return a


@statement()
def promised(p):
    a = _operand(p, p.integer_type())
    op, flags = p.pick("addi subi muli"), p.pick(("nsw", "nuw", "nsw, nuw"))
    return p.define(a, f"arith.{op} {a}, {_partner(p, a)} overflow<{flags}> : {a.type}", keeps=False)


def _divisor(p, like):
    """Neither 0 nor -1."""
    even = binary(p, "arith.andi", _partner(p, like), p.constant(like, -2))
    return (
        p.constant(like, p.pick((1, 2, 3, 4, 7, -2, -3)))
        if p.chance(0.5)
        else binary(p, "arith.ori", even, p.constant(like, 2))
    )


@statement(3)
def division(p):
    a = _operand(p, p.integer_type())
    if width(a.element) < 4:
        return None
    return binary(p, f"arith.{p.pick('divsi divui remsi remui floordivsi ceildivsi ceildivui')}", a, _divisor(p, a))


def _amount(p, like):
    bits = width(like.element)
    if p.chance(0.5) or bits < 4:
        return p.constant(like, p.random.randrange(bits))
    return binary(p, "arith.remui", p.like(like), p.constant(like, bits))


@statement(2)
def shift(p):
    a = _operand(p, p.integer_type())
    return binary(p, f"arith.{p.pick('shli shrsi shrui')}", a, _amount(p, a))


@statement()
def extended(p):
    a = _operand(p, p.pick("i8 i13 i32 i64"))
    if (op := p.pick("addui mulsi mului")) == "addui":
        return p.define([a, a.of("i1")], f"arith.addui_extended {a}, {_partner(p, a)} : {a.type}, {a.of('i1').type}")
    return p.define([a, a], f"arith.{op}_extended {a}, {_partner(p, a)} : {a.type}")


@statement(4)
def reals(p):
    a = _operand(p, p.real_type())
    for _ in range(p.pick((1, 1, 2))):
        a = p.define(a, f"arith.negf {a} : {a.type}") if p.chance(0.2) else a
        a = binary(p, f"arith.{p.pick(REAL_OPS)}", *p.random.sample([a, _partner(p, a)], 2))
    return a


def comparison(p, a):
    op, predicates = ("cmpf", _REAL_PREDICATES) if is_real(a.element) else ("cmpi", _INTEGER_PREDICATES)
    return p.define(a.of("i1"), f"arith.{op} {p.pick(predicates)}, {a}, {_partner(p, a)} : {a.type}")


def condition(p):
    return comparison(p, p.scalar(p.element())) if p.chance(0.8) else p.scalar("i1")


@statement(3)
def choice(p):
    a = _operand(p, p.element())
    holds = comparison(p, a) if p.chance(0.7) else condition(p)
    chosen = p.define(
        a,
        f"arith.select {holds}, {a}, {_partner(p, a)} : "
        f"{holds.type + ', ' if holds.shape or holds.form != 'scalar' else ''}{a.type}",
    )
    return [holds, chosen]


@statement(4)
def conversions(p):
    value = _operand(p, p.element())
    for _ in range(p.pick((1, 2, 2, 3))):
        value = p.converted(value, p.element())
    return value


@statement()
def bitcast(p):
    old, new = p.random.sample(p.pick([("i32", "f32"), ("i64", "f64"), ("i16", "f16"), ("i16", "bf16")]), 2)
    a = _operand(p, old)
    return p.define(a.of(new), f"arith.bitcast {a} : {a.type} to {a.of(new).type}")


@statement(3)
def function(p):
    a = _operand(p, p.real_type())
    op = p.pick(_EXACT if p.chance(0.5) else _APPROXIMATE)
    return p.define(a, f"math.{op} {a} : {a.type}", keeps=op in _EXACT.split())


@statement(2)
def function_of_several(p):
    a = _operand(p, p.real_type())
    b, op = _partner(p, a), p.pick("copysign atan2 powf fma clampf fpowi sincos isnan isinf isfinite isnormal")
    if op.startswith("is"):
        return p.define(a.of("i1"), f"math.{op} {a} : {a.type}")
    if op == "fpowi":
        power = p.constant(a.of("i32"), p.random.randrange(-3, 6))
        return p.define(a, f"math.fpowi {a}, {power} : {a.type}, {power.type}", keeps=False)
    if op == "sincos":
        return p.define([a, a], f"math.sincos {a} : {a.type}", keeps=False)
    operands = {"fma": f"{a}, {b}, {p.like(a)}", "clampf": f"{a} to [{p.constant(a, -1.0)}, {p.constant(a, 2.5)}]"}
    return p.define(a, f"math.{op} {operands.get(op, f'{a}, {b}')} : {a.type}", keeps=op == "fma")


@statement()
def bits(p):
    a = _operand(p, p.pick("i8 i13 i32 i64"))
    if (op := p.pick("absi ctlz cttz ctpop ipowi")) == "ipowi":
        return binary(p, "math.ipowi", a, _amount(p, a))
    return p.define(a, f"math.{op} {a} : {a.type}")


@statement(2)
def index(p):
    a, kind = p.scalar("index"), p.pick("plain plain divide shift compare cast")
    if kind == "compare":
        return p.define("i1", f"index.cmp {p.pick(_INTEGER_PREDICATES)}({a}, {_partner(p, a)})")
    if kind == "cast":
        element = p.pick("i8 i32 i64")
        narrow = p.define(element, f"index.{p.pick('casts castu')} {a} : index to {element}")
        return p.define("index", f"index.{p.pick('casts castu')} {narrow} : {element} to index")
    op, other = {
        "plain": ("add sub mul maxs maxu mins minu and or xor", _partner),
        "divide": ("divs divu rems remu ceildivs ceildivu floordivs", _divisor),
        "shift": ("shl shrs shru", _amount),
    }[kind]
    return p.define("index", f"index.{p.pick(op)} {a}, {other(p, a)}")


@statement(for_hardware=False)
def complex_numbers(p):
    part = p.pick("f32 f64")
    type_ = f"complex<{part}>"
    z, other = (p.define(type_, f"complex.create {p.scalar(part)}, {p.scalar(part)} : {type_}") for _ in "zw")
    for _ in range(p.pick((1, 2))):
        op = p.pick("add sub mul div pow neg conj exp expm1 log log1p sqrt rsqrt sin cos tan tanh sign")
        z = p.define(type_, f"complex.{op} {z}{f', {other}' * (op in ['add', 'sub', 'mul', 'div', 'pow'])} : {type_}")
    parts = [p.define(part, f"complex.{op} {z} : {type_}", keeps=False) for op in ("re", "im", p.pick("abs angle"))]
    return [*parts, p.define("i1", f"complex.{p.pick('eq neq')} {z}, {other} : {type_}", keeps=False)]


@statement(0.3, for_hardware=False)
def poison(p):
    a = p.scalar(p.element())
    unknown = p.define(a, f"ub.poison : {a.type}", keeps=False)
    return p.define(a, f"arith.select {condition(p)}, {a}, {unknown} : {a.type}", keeps=False)


def _fixed_type(p):
    bits = p.pick((4, 8, 12, 16, 32, 40))
    return f"!hcl.{p.pick('Fixed Fixed UFixed')}<{bits}, {p.random.randrange(bits)}>"


@statement()
def fixed_point(p):
    type_, other = _fixed_type(p), _fixed_type(p)
    a, b = (p.define(other, f"hcl.int_to_fixed({p.scalar('i32')}) : i32 -> {other}") for _ in "ab")
    a = p.define(type_, f"hcl.fixed_to_fixed({a}) : {other} -> {type_}")
    if p.chance(0.7):
        b = p.define(type_, f"hcl.fixed_to_fixed({b}) : {other} -> {type_}")
    else:
        b = p.define(type_, f"hcl.float_to_fixed({p.constant('f32', p.pick((0.3, 0.75, 0.99)))}) : f32 -> {type_}")
    made = p.define(type_, f'"hcl.{p.pick("add sub mul mul min max")}_fixed"({a}, {b}) : ({type_}, {type_}) -> {type_}')
    whole, real = p.pick("i8 i32 i64"), p.pick("f16 f32 f64")
    return [
        p.define(whole, f"hcl.fixed_to_int({made}) : {type_} -> {whole}"),
        p.define(real, f"hcl.fixed_to_float({made}) : {type_} -> {real}"),
        p.define("i1", f"hcl.cmp_fixed {p.pick(_INTEGER_PREDICATES)}, {a}, {b} : {type_}"),
    ]


@statement()
def fields(p):
    word = p.scalar(element := p.pick("i8 i13 i32 i64"))
    high, low, part = p.below(width(element)), p.below(width(element)), p.pick("i4 i8")
    changed = p.define(
        word, f"hcl.set_slice({word} : {element}, {high}, {low}, {p.scalar(part)} : {part}) -> {element}"
    )
    changed = p.define(word, f"hcl.set_bit({changed} : {element}, {low}, {condition(p)} : i1) -> {element}")
    pair = "!hcl.struct<i4, i4>"
    struct = p.define(Value("", pair), f"hcl.int_to_struct({p.scalar('i8')}) : i8 -> {pair}", keeps=False)
    return [
        p.define(part, f"hcl.get_slice({changed} : {element}, {p.below(width(element))}, {low}) -> {part}"),
        p.define("i1", f"hcl.get_bit({changed} : {element}, {high}) -> i1"),
        p.define(word, f"hcl.bit_reverse({changed} : {element})"),
        p.define("i4", f"hcl.struct_get {struct}[{p.pick((0, 1))}] : {pair} -> i4"),
    ]
