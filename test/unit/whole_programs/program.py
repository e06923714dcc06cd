"""A function that is being written, and the values that are in scope."""

import contextlib
import math
import random
import struct
from typing import NamedTuple

OUTPUTS = 700
ARGUMENTS = {
    "%integers": ("i64", (16,)),
    "%reals": ("f64", (16,)),
    "%words": ("i32", (6, 8)),
    "%floats": ("f32", (6, 8)),
    "%bytes": ("i8", (24,)),
    "%integers_out": ("i64", (OUTPUTS,)),
    "%reals_out": ("f64", (OUTPUTS,)),
}
INTEGERS = ("i1", "i4", "i8", "i8", "i13", "i16", "i32", "i32", "i32", "i33", "i64", "i64", "i100", "index", "index")
REALS = ("f16", "bf16", "f32", "f32", "f32", "f64")
_REAL_CONSTANTS = (0.0, -0.0, 1.0, -1.0, 2.0, 0.5, -2.5, 3.0, 0.25, 100.0, math.inf, -math.inf, math.nan)


class Value(NamedTuple):
    name: str
    element: str
    form: str = "scalar"
    shape: tuple = ()
    """None for an extent that the type leaves open."""
    layout: str = ""

    @property
    def type(self):
        if self.form == "scalar":
            return self.element
        extents = "".join(f"{'?' if extent is None else extent}x" for extent in self.shape)
        return f"{self.form}<{extents}{self.element}{self.layout and ', '}{self.layout}>"

    def of(self, element):
        return self._replace(element=element)

    def __str__(self):
        return self.name


def width(element):
    return 64 if element == "index" else int(element.lstrip("ibf"))


def is_real(element):
    return element in REALS


def on_the_way(old, new):
    """The type to go through, if no one op converts between these."""
    if "index" in (old, new) and (is_real(old) or is_real(new)):
        return "i64"
    return "f32" if is_real(old) and is_real(new) and width(old) == width(new) else None


def conversion(old, new, pick):
    if "index" in (old, new):
        return pick("index_cast index_castui")
    if is_real(old) != is_real(new):
        return pick("sitofp uitofp" if is_real(new) else "fptosi fptosi fptoui")
    if width(new) < width(old):
        return "truncf" if is_real(old) else "trunci"
    return "extf" if is_real(old) else pick("extsi extui")


def names(values):
    return ", ".join(map(str, values))


def types(values):
    return ", ".join(value.type for value in values)


def typed(values):
    return f"{names(values)} : {types(values)}" if values else ""


def statements():
    """A list, and a decorator that adds to it. A statement that is not for hardware has no form in HLS."""
    listed = []

    def statement(weight=1, for_hardware=True, nests=False):
        def add(write):
            listed.append((write, weight, for_hardware, nests))
            return write

        return add

    return listed, statement


class Program:
    def __init__(self, seed, statements, for_hardware):
        self.random, self.for_hardware = random.Random(seed), for_hardware
        usable = [each for each in statements if each[2] or not for_hardware]
        # Each program favours a few kinds, so that those meet each other.
        self._statements = [
            (write, weight * self.random.choice([0.1, 0.3, 1, 1, 6]), nests) for write, weight, _, nests in usable
        ]
        self.integer_types = self.random.sample(INTEGERS, 3)
        self.real_types = self.random.sample(REALS, 2)
        self.arguments = [Value(name, element, "memref", shape) for name, (element, shape) in ARGUMENTS.items()]
        self.lines, self.others, self.scope = [], [], list(self.arguments[2:5])
        self.counters, self.depth, self.is_affine = [], 0, True
        self._count, self._next_output = 0, {False: 0, True: 0}

    def text(self):
        self.block(self.random.randrange(10, 36))
        head = ", ".join(f"{value}: {value.type}" for value in self.arguments)
        return "\n".join([*self.others, f"func.func @top({head}) {{", *self.lines, "return", "}\n"])

    def block(self, count):
        for _ in range(count):
            usable = [(write, weight) for write, weight, nests in self._statements if self.depth < 3 or not nests]
            (write,) = self.random.choices(*zip(*usable, strict=True))
            made = write(self)
            for value in made if isinstance(made, list) else [made] if made else []:
                if self.chance(0.7):
                    self.observe(value)

    def chance(self, share):
        return self.random.random() < share

    def pick(self, choices):
        return self.random.choice(choices.split() if isinstance(choices, str) else list(choices))

    def integer_type(self):
        return self.pick(self.integer_types)

    def real_type(self):
        return self.pick(self.real_types)

    def element(self):
        return self.real_type() if self.chance(0.4) else self.integer_type()

    def shape(self, most_rank=3, least_rank=0):
        rank = self.pick([r for r in (0, 1, 1, 1, 2, 2, 2, 3) if least_rank <= r <= most_rank])
        return tuple(self.pick((1, 2, 2, 3, 4, 4, 5, 8, 17)[: 9 - 2 * (rank - 1)]) for _ in range(rank))

    def fresh(self, like):
        self._count += 1
        return (Value("", like) if isinstance(like, str) else like)._replace(name=f"%v{self._count}")

    def emit(self, line):
        self.lines.append(line)

    def define(self, like, text, keeps=True):
        """`like` is an element type, a value whose type to take, or a list of those."""
        values = [self.fresh(each) for each in (like if isinstance(like, list) else [like])]
        self.emit(f"{names(values)} = {text}" if values else text)
        self.scope += [value for value in values if keeps and None not in value.shape]
        return values if isinstance(like, list) else values[0]

    @contextlib.contextmanager
    def nested(self, arguments=(), is_affine=False, counters=()):
        """What is written inside goes to the list that this gives."""
        saved = self.lines, list(self.scope), list(self.counters), self.is_affine
        self.lines, self.depth = [], self.depth + 1
        self.scope += arguments
        self.counters += counters
        self.is_affine &= is_affine
        yield self.lines
        self.lines, self.scope, self.counters, self.is_affine = saved
        self.depth -= 1

    def literal(self, element):
        if is_real(element):
            x = self.pick(_REAL_CONSTANTS[: 13 if self.chance(0.2) else 10])
            data = struct.pack({"f16": ">e", "f64": ">d"}.get(element, ">f"), x)[: width(element) // 8]
            return str(x) if math.isfinite(x) else f"0x{data.hex()}"
        half = 1 << (width(element) - 1)
        n = self.pick(
            [0, 1, 1, -1, 2, 3, 4, 7, 8, -3, 255, 256, half - 1, -half, self.random.getrandbits(width(element))]
        )
        return str(n & 1 if element == "i1" else (n + half) % (2 * half) - half)

    def constant(self, like, literal=None):
        like = Value("", like) if isinstance(like, str) else like
        if like.form == "scalar":
            return self.define(
                like,
                f"arith.constant {self.literal(like.element) if literal is None else literal} : {like.type}",
                literal is None,
            )
        return self.define(like, f"arith.constant {self.dense(like, literal)} : {like.type}", literal is None)

    def dense(self, like, literal=None):
        def nest(shape):
            return f"[{', '.join(nest(shape[1:]) for _ in range(shape[0]))}]" if shape else self.literal(like.element)

        return f"dense<{nest(like.shape if self.chance(0.6) else ()) if literal is None else literal}>"

    def index(self, number):
        return self.constant("index", number)

    def below(self, end):
        """An index from 0 to `end - 1`, often one that no pass can know."""
        if self.chance(0.4):
            return self.index(self.random.randrange(end))
        return self.define("index", f"arith.remui {self.scalar('index')}, {self.index(end)} : index")

    def hidden(self, number):
        """This index, in a way that no pass can see through."""
        given = self.define("i64", f"memref.load %integers[{self.index(0)}] : {self.arguments[0].type}", False)
        zero = self.define("index", f"arith.index_cast {given} : i64 to index", False)
        return self.define("index", f"arith.addi {zero}, {self.index(number)} : index", False)

    def existing(self, fits):
        fitting = [value for value in self.scope if fits(value)]
        return self.pick(fitting[-4:] if self.chance(0.6) else fitting) if fitting else None

    def scalar(self, element):
        earlier = self.existing(lambda value: value.type == element)
        if earlier and self.chance(0.7):
            return earlier
        if self.chance(0.35):
            return self.constant(element)
        source = self.arguments[is_real(element)]
        place = self.index(self.random.randrange(1, 16))
        return self.converted(self.define(source.element, f"memref.load {source}[{place}] : {source.type}"), element)

    def like(self, like):
        """A value of the same type, whose extents are static."""
        if like.form == "scalar":
            return self.scalar(like.element)
        earlier = self.existing(lambda value: value.type == like.type)
        if earlier and self.chance(0.7):
            return earlier
        if self.chance(0.25):
            return self.constant(like)
        count = math.prod(like.shape)
        if self.chance(0.15):
            x = self.scalar(like.element)
            return self.define(
                like,
                f"tensor.splat {x} : {like.type}"
                if like.form == "tensor"
                else f"vector.broadcast {x} : {x.type} to {like.type}",
            )
        scalars = [self.scalar(like.element) for _ in range(min(count, 5))]
        return self.define(
            like, f"{like.form}.from_elements {names(self.random.choices(scalars, k=count))} : {like.type}"
        )

    def any(self, form, element=None, least_rank=0, most_rank=3):
        def fits(value):
            return (
                value.form == form and element in (None, value.element) and least_rank <= len(value.shape) <= most_rank
            )

        earlier = self.existing(fits)
        if earlier and self.chance(0.75):
            return earlier
        return self.like(Value("", element or self.element(), form, self.shape(most_rank, least_rank)))

    def converted(self, value, element):
        old = value.element
        if old == element:
            return value
        if step := on_the_way(old, element):
            return self.converted(self.converted(value, step), element)
        op = conversion(old, element, self.pick)
        return self.define(
            value.of(element), f"arith.{op} {value} : {value.type} to {value.of(element).type}", "fpto" not in op
        )

    def observe(self, value):
        """Writes it to slots of its own in the arguments. In a loop, integers of all iterations count."""
        output, count = self.arguments[5 + is_real(value.element)], math.prod(value.shape)
        start = self._next_output[is_real(value.element)]
        if start + count > OUTPUTS or value.element.startswith(("complex", "!")):
            return
        self._next_output[is_real(value.element)] += count
        scope = list(self.scope)
        self.emit(f"// {value} goes to {output}[{start}:{start + count}]")
        if value.form == "scalar":
            self._record(value, output, self.index(start))
        elif value.form == "vector":
            flat = self.define(
                Value("", value.element, "vector", (count,)),
                f"vector.shape_cast {value} : {value.type} to vector<{count}x{value.element}>",
            )
            with self._each((count,), start) as (index, place):
                self._record(
                    self.define(value.element, f"vector.extract {flat}[{index}] : {value.element} from {flat.type}"),
                    output,
                    place,
                )
        else:
            op = "tensor.extract" if value.form == "tensor" else "memref.load"
            with self._each(value.shape, start) as (index, place):
                self._record(self.define(value.element, f"{op} {value}[{index}] : {value.type}"), output, place)
        self.scope = scope

    @contextlib.contextmanager
    def _each(self, shape, start):
        counters, place = [self.fresh("index") for _ in shape], self.index(0)
        for counter, extent in zip(counters, shape, strict=True):
            zero, end, one = self.index(0), self.index(extent), self.index(1)
            self.emit(f"scf.for {counter} = {zero} to {end} step {one} {{")
            place = self.define(
                "index", f"arith.addi {self.define('index', f'arith.muli {place}, {end} : index')}, {counter} : index"
            )
        yield names(counters), self.define("index", f"arith.addi {place}, {self.index(start)} : index")
        self.emit("}" * len(shape))

    def _record(self, scalar, output, place):
        wide = self.converted(scalar, output.element)
        if self.depth and not is_real(scalar.element):
            old = self.define("i64", f"memref.load {output}[{place}] : {output.type}")
            scaled = self.define("i64", f"arith.muli {old}, {self.constant('i64', 31)} : i64")
            wide = self.define("i64", f"arith.addi {scaled}, {wide} : i64")
        self.emit(f"memref.store {wide}, {output}[{place}] : {output.type}")
