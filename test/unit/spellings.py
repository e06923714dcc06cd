"""Prints one program in any of the ways in which front ends spell loops, variables and subscripts.

A program takes three sizes, `n`, `m` and `r`, the matrices of `MATRICES`, each `n` by `m`, and the `TABLES`.
"""

import contextlib
import itertools
import re
from dataclasses import dataclass

MATRICES = {"A": "f32", "B": "f32", "X": "i32", "Y": "i32", "P": "i8", "Q": "i8"}
TABLES = {"T": ("i32", 40), "S": ("i8", 64)}
COUNTERS = ("affine", "index", "cast", "i32", "fortran", "while")
OPS = {"+": "add", "-": "sub", "*": "mul"}


@dataclass(frozen=True)
class Spelling:
    counter: str = "affine"
    is_flat: bool = False
    has_cells: bool = False
    """Whether variables are buffers of one element, or values that loops carry."""
    has_nsw: bool = True
    sizes: tuple = ()
    """`n`, `m` and `r`, if they are constants."""


def every_spelling():
    return [Spelling(*each) for each in itertools.product(COUNTERS, *[(False, True)] * 3)]


class Value:
    def __init__(self, writer, name, type_, affine=None, is_index=False):
        """Arithmetic on indices cannot wrap around, and may have a text as an affine expression."""
        self.writer, self.name, self.type, self.affine, self.is_index = writer, name, type_, affine, is_index

    def _arithmetic(self, sign, left, right):
        left, right = (self.writer.value(each, self.type) for each in (left, right))
        is_index, is_real = left.is_index and right.is_index, self.type == "f32"
        flags = " overflow<nsw>" * (is_index and self.writer.spelling.has_nsw)
        result = self.writer.op(
            f"arith.{OPS[sign]}{'f' if is_real else 'i'} {left}, {right}{flags} : {self.type}", self.type
        )
        result.is_index = is_index
        if left.affine and right.affine and not (sign == "*" and "%i" in left.affine and "%i" in right.affine):
            result.affine = f"({left.affine} {sign} {right.affine})"
        return result

    def __str__(self):
        return self.name

    def __add__(self, other):
        return self._arithmetic("+", self, other)

    def __sub__(self, other):
        return self._arithmetic("-", self, other)

    def __mul__(self, other):
        return self._arithmetic("*", self, other)

    def apply(self, name, other):
        result = self.writer.op(f"arith.{name} {self}, {self.writer.value(other, self.type)} : {self.type}", self.type)
        result.is_index = self.is_index and name in ("divsi", "remsi", "shrsi", "minsi", "maxsi")
        return result

    def compare(self, predicate, other):
        kind, other = "f" if self.type == "f32" else "i", self.writer.value(other, self.type)
        return self.writer.op(f"arith.cmp{kind} {predicate}, {self}, {other} : {self.type}", "i1")

    def pick(self, chosen, other):
        other = self.writer.value(other, chosen.type)
        result = self.writer.op(f"arith.select {self}, {chosen}, {other} : {chosen.type}", chosen.type)
        result.is_index = chosen.is_index and other.is_index
        return result

    def least(self, other):
        other = self.writer.value(other, self.type)
        return self.compare("olt" if self.type == "f32" else "slt", other).pick(self, other)

    def most(self, other):
        other = self.writer.value(other, self.type)
        return self.compare("ogt" if self.type == "f32" else "sgt", other).pick(self, other)

    def to(self, type_):
        if type_ == self.type:
            return self
        name = {"f32": "sitofp", "i8": "trunci", "index": "index_cast"}.get(type_)
        name = name or ("index_cast" if self.type == "index" else "extui")
        result = self.writer.op(f"arith.{name} {self} : {self.type} to {type_}", type_)
        result.affine, result.is_index = (self.affine, self.is_index) if name == "index_cast" else (None, False)
        return result


class Variable:
    def __init__(self, writer, first):
        self.writer, self.type, self.held = writer, first.type, None
        if writer.spelling.has_cells:
            self.cell = writer.local(self.type, "")
        self.set(first)

    def get(self):
        if self.writer.spelling.has_cells:
            return self.writer.op(f"memref.load {self.cell}[] : memref<{self.type}>", self.type)
        return Value(self.writer, self.held, self.type)

    def set(self, value):
        value = self.writer.value(value, self.type)
        if self.writer.spelling.has_cells:
            self.writer.lines.append(f"memref.store {value}, {self.cell}[] : memref<{self.type}>")
        self.held = value.name


class Array:
    def __init__(self, writer, name, element, type_):
        self.writer, self.name, self.element, self.type = writer, name, element, type_

    def _place(self, indices):
        writer = self.writer
        indices = [writer.value(each, "i32") for each in (indices if isinstance(indices, tuple) else [indices])]
        if len(indices) == 2 and writer.spelling.is_flat:
            wide = "index" if writer.spelling.counter in ("index", "fortran") else "i32"
            indices = [indices[0].to(wide) * writer.m.to(wide) + indices[1].to(wide)]
        if writer.spelling.counter == "affine" and all(each.affine for each in indices):
            return "affine", f"{self.name}[{', '.join(each.affine for each in indices)}] : {self.type}"
        return "memref", f"{self.name}[{', '.join(each.to('index').name for each in indices)}] : {self.type}"

    def __getitem__(self, indices):
        dialect, place = self._place(indices)
        loaded = self.writer.op(f"{dialect}.load {place}", self.element)
        return loaded.to("i32") if self.element == "i8" else loaded

    def __setitem__(self, indices, value):
        value = self.writer.value(value, "f32" if self.element == "f32" else "i32").to(self.element)
        dialect, place = self._place(indices)
        self.writer.lines.append(f"{dialect}.store {value}, {place}")


class Writer:
    def __init__(self, spelling):
        self.spelling, self.lines, self.at_entry, self.variables = spelling, [], [], []
        self._numbers = itertools.count()
        for name, size in zip("nmr", spelling.sizes or [None] * 3, strict=True):
            self.lines.append(f"%{name}_index = arith.index_cast %{name} : i32 to index")
            given = Value(self, f"%{name}", "i32", f"symbol(%{name}_index)", is_index=True)
            setattr(self, name, given if size is None else self.value(size, "i32"))
        self.arrays = {
            name: Array(self, f"%{name}", element, self.matrix(element)) for name, element in MATRICES.items()
        }
        self.arrays |= {name: Array(self, f"%{name}", t, f"memref<{n}x{t}>") for name, (t, n) in TABLES.items()}

    def matrix(self, element, may_be_flat=True):
        n, m = self.spelling.sizes[:2] or "??"
        shape = f"{n}x{m}" if not (may_be_flat and self.spelling.is_flat) else "?" if n == "?" else n * m
        return f"memref<{shape}x{element}>"

    def fresh(self, stem="v"):
        return f"%{stem}{next(self._numbers)}"

    def op(self, text, type_):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return Value(self, name, type_)

    def value(self, value, type_):
        if isinstance(value, Value):
            return value
        constant = self.op(f"arith.constant {float(value) if type_ == 'f32' else value} : {type_}", type_)
        constant.affine, constant.is_index = (None, False) if type_ == "f32" else (f"({value})", True)
        return constant

    def local(self, element, shape, is_at_entry=True):
        name = self.fresh("local")
        (self.at_entry if is_at_entry else self.lines).append(f"{name} = memref.alloca() : memref<{shape}{element}>")
        return name

    def scratch(self, element, length, is_at_entry=True):
        return Array(self, self.local(element, f"{length}x", is_at_entry), element, f"memref<{length}x{element}>")

    def variable(self, first, type_="i32"):
        self.variables.append(Variable(self, self.value(first, type_)))
        return self.variables[-1]

    @property
    def _carried(self):
        return [] if self.spelling.has_cells else list(self.variables)

    def _rebind(self, carried):
        """Gives the old names."""
        old = [each.held for each in carried]
        for each in carried:
            each.held = self.fresh()
        return old

    def _listed(self, carried, *first):
        """As a terminator has them."""
        pairs = [*first, *((each.held, each.type) for each in carried)]
        return f"{', '.join(name for name, _ in pairs)} : {', '.join(type_ for _, type_ in pairs)}" if pairs else ""

    def _give_results(self, head, carried, *others):
        self._rebind(carried)
        if results := [*others, *(each.held for each in carried)]:
            self.lines[head] = f"{', '.join(results)} = {self.lines[head]}"

    @contextlib.contextmanager
    def _scope(self):
        outside = list(self.variables)
        yield
        self.variables = outside

    @contextlib.contextmanager
    def loop(self, start, end, step=1):
        start, end, style = self.value(start, "i32"), self.value(end, "i32"), self.spelling.counter
        if style == "while":
            with self._scope():
                counter = self.variable(start)
                with self.repeat(lambda: counter.get().compare("slt", end)):
                    index = counter.get()
                    index.is_index = True
                    yield index
                    counter.set(index + step)
            return
        is_affine, type_ = style == "affine" and start.affine and end.affine, "i32" if style == "i32" else "index"
        name, carried, own = self.fresh("i"), self._carried, []
        if is_affine:
            opening = f"affine.for {name} = {_bound(start.affine)} to {_bound(end.affine)} step {step}"
        else:
            opening = f"scf.for {name} = {start.to(type_)} to {end.to(type_)} step {self.value(step, type_)}"
        pairs = list(zip(self._rebind(carried), ((each.held, each.type) for each in carried), strict=True))
        if style == "fortran":
            own = [(self.fresh(), "i32")]
            pairs.insert(0, (start.name, own[0]))
        if pairs:
            opening += f" iter_args({', '.join(f'{new} = {old}' for old, (new, _) in pairs)})"
            opening += f" -> ({', '.join(type_ for _, (_, type_) in pairs)})"
        head = len(self.lines)
        self.lines.append(opening + " : i32" * (type_ == "i32") + " {")
        index = Value(self, name, type_, name if is_affine else None, is_index=True).to("i32")
        if own:
            cell = self.local("i32", "")
            self.lines.append(f"memref.store {own[0][0]}, {cell}[] : memref<i32>")
            index = self.op(f"memref.load {cell}[] : memref<i32>", "i32")
            index.is_index = True
        with self._scope():
            yield index
        following = [((index + step).name, "i32")] if own else []
        self.lines += [f"{'affine' if is_affine else 'scf'}.yield {self._listed(carried, *following)}", "}"]
        self._give_results(head, carried, *(self.fresh() for _ in own))

    @contextlib.contextmanager
    def repeat(self, test):
        carried, head = self._carried, len(self.lines)
        types = ", ".join(each.type for each in carried)
        pairs = ", ".join(f"{each.held} = {old}" for old, each in zip(self._rebind(carried), carried, strict=True))
        self.lines.append(f"scf.while ({pairs}) : ({types}) -> ({types}) {{")
        holds = test()
        self.lines += [f"scf.condition({holds}) {self._listed(carried)}", "} do {"]
        self._rebind(carried)
        self.lines.append(f"^body({', '.join(f'{each.held}: {each.type}' for each in carried)}):")
        with self._scope():
            yield
        self.lines += [f"scf.yield {self._listed(carried)}", "}"]
        self._give_results(head, carried)

    def branch(self, holds, taken, other=lambda: None):
        carried, head = self._carried, len(self.lines)
        before = [each.held for each in carried]
        self.lines.append(f"scf.if {holds} -> ({', '.join(each.type for each in carried)}) {{")
        for side, ending in ((taken, "} else {"), (other, "}")):
            for each, held in zip(carried, before, strict=True):
                each.held = held
            with self._scope():
                side()
            self.lines += [f"scf.yield {self._listed(carried)}", ending]
        self._give_results(head, carried)

    def text(self, name):
        """The function of that name takes the matrices with two dimensions of any size."""
        sizes, tables = "%n: i32, %m: i32, %r: i32", [f"%{each}: {self.arrays[each].type}" for each in TABLES]
        own = ", ".join([sizes, *(f"%{each}: {self.arrays[each].type}" for each in MATRICES), *tables])
        views = []
        for each, element in MATRICES.items():
            shaped = self.matrix(element, may_be_flat=False)
            views.append(f"%shaped{each} = memref.cast %{each} : memref<?x?x{element}> to {shaped}")
            flattening = f"memref.collapse_shape %shaped{each} [[0, 1]] : {shaped} into {self.matrix(element)}"
            views += [f"%flat{each} = {flattening}"] * self.spelling.is_flat
        passed = ["%n, %m, %r", *(f"%{'flat' if self.spelling.is_flat else 'shaped'}{each}" for each in MATRICES)]
        call = f"func.call @{name}_own({', '.join([*passed, '%T, %S'])}) : ({types_of(own)}) -> ()"
        return "\n".join(
            [
                *(f"func.func private @{name}_own({own}) {{", *self.at_entry, *self.lines, "return", "}"),
                *(f"func.func @{name}({PARAMETERS}) {{", *views, call, "return", "}\n"),
            ]
        )


PARAMETERS = ", ".join(
    [
        "%n: i32, %m: i32, %r: i32",
        *(f"%{name}: memref<?x?x{element}>" for name, element in MATRICES.items()),
        *(f"%{name}: memref<{length}x{element}>" for name, (element, length) in TABLES.items()),
    ]
)


def types_of(parameters):
    return re.sub(r"%\w+: ", "", parameters)


def _bound(affine):
    symbols = list(dict.fromkeys(re.findall(r"%\w_index", affine)))
    dimensions = list(dict.fromkeys(re.findall(r"%i\d+", affine)))
    operands = f"({', '.join(dimensions)})[{', '.join(symbols)}]"
    return f"affine_map<{operands} -> ({affine.replace('symbol', '')})>".replace("%", "") + operands
