"""Random loop nests, each written twice: as MLIR, and as plain Python that says what it must compute.

A program takes four square matrices, which may overlap, and three symbols:

- `n` is a loop bound.
- `d` is a loop bound and a divisor, and may be zero.
- `far` is added to subscripts. It is zero, unless `d` is: then it is far outside any buffer.

Divisions by `d` and uses of `far` stand only where `d` cannot be zero, so a program faults if one is hoisted too far.
"""

import array
import contextlib
import random
import re
from dataclasses import dataclass, replace

SIDE = 72
MATRICES = 4
# Every index lies from FIRST up to END, which leaves room for the offsets in subscripts.
FIRST, END = 2, SIDE - 2
MOST_ITERATIONS = 14_000
SYMBOLS = ("n", "d", "far")

REAL_OPS = {"add": "{} + {}", "sub": "{} - {}", "mul": "{} * {}", "div": "{} / {}"}
INTEGER_OPS = {
    "addi": "{} + {}",
    "subi": "{} - {}",
    "muli": "{} * {}",
    "xori": "{} ^ {}",
    "maxsi": "max({}, {})",
    "floordivsi": "{} // {}",
    "ceildivsi": "-(-{} // {})",
    "divsi": "abs({0}) // {1} * (1 if {0} > 0 else -1)",
    "remsi": "abs({0}) % {1} * (1 if {0} > 0 else -1)",
    "remui": "{} % modulus % {}",
}
DIVISIONS = ("floordivsi", "ceildivsi", "divsi", "remsi", "remsi", "remui")


@dataclass(frozen=True)
class Scope:
    """What a statement may use."""

    indices: tuple = ()
    iterations: int = 1
    values: tuple = ()
    scalars: tuple = ()
    """The local variables that have been set."""
    d_is_positive: bool = False


def python_of(expression):
    return expression.replace("floordiv", "//").replace("mod", "%")


class Program:
    def __init__(self, seed, element):
        self.seed, self.element, self.is_real = seed, element, element[0] == "f"
        self.random = random.Random(seed)
        side = "?" if self.chance(0.3) else SIDE
        self.matrix = f"memref<{side}x{side}x{element}>"
        self.in_scf = self.chance(0.12)
        self.odds_of_condition = self.pick(0, 0.1, 0.35)
        self.odds_of_scalar = self.pick(0, 0.1, 0.3)
        self.odds_of_oddity = self.pick(0.02, 0.1, 0.3)
        self.mlir, self.python, self.depth, self.count, self.cells = [], [], 1, 0, []
        self.scale = self.constant(0.37 if self.is_real else 3)
        self.mlir += [f"%s{n} = memref.alloca() : memref<{element}>" for n in range(3)]
        self.divisor, shapes = self.as_data("d"), self.shapes()
        scope = self.set_scalar(Scope()) if self.chance(0.2) else Scope()
        for _ in range(self.pick(1, 1, 1, 2)):
            self.pick(*shapes)(scope)
        self.show_scalars(scope)

    def shapes(self):
        return [self.any_nest] * 5 + [self.product, self.product, self.sweeps, self.solver, self.rows, self.rows]

    def chance(self, odds):
        return self.random.random() < odds

    def pick(self, *choices):
        return self.random.choice(choices)

    def fresh(self, stem="v"):
        self.count += 1
        return f"{stem}{self.count}"

    def write(self, mlir, python=None):
        self.mlir.append("  " * self.depth + mlir)
        if python:
            self.python.append(" " * self.depth + python)

    def value(self, mlir, python=None):
        name = self.fresh()
        self.write(f"%{name} = {mlir}", python and f"{name} = {python}")
        return name

    # Affine expressions are text in MLIR's syntax, over the names of indices and symbols.

    def affine(self, kind, results, between=" ->"):
        names = dict.fromkeys(re.findall(r"\b(?:i\d+|n|d|far)\b", ", ".join(results)))
        dims, symbols = [n for n in names if n not in SYMBOLS], [n for n in names if n in SYMBOLS]
        head = f"({', '.join(dims)})[{', '.join(symbols)}]"
        operands = re.sub(r"(\w+)", r"%\1", head)
        return f"affine_{kind}<{head}{between} ({', '.join(results)})>{operands}"

    def index(self, *results, op="apply"):
        return "%" + self.value(f"affine.{op} {self.affine('map', results)}")

    # Values

    def constant(self, number):
        exact = array.array("f", [number])[0] if self.element == "f32" else number
        return self.value(f"arith.constant {number} : {self.element}", repr(exact))

    def as_data(self, name):
        if not self.is_real:
            return self.value(f"arith.index_cast %{name} : index to {self.element}", name)
        whole = self.value(f"arith.index_cast %{name} : index to i32")
        return self.value(f"arith.sitofp %{whole} : i32 to {self.element}", f"float({name})")

    def apply(self, op, left, right):
        if self.is_real:
            name = self.value(f"arith.{op}f %{left}, %{right} : {self.element}", REAL_OPS[op].format(left, right))
            if self.element == "f32":
                self.python.append(" " * self.depth + f"single[0] = {name}; {name} = single[0]")
            return name
        op = op if op in INTEGER_OPS else op + "i"
        wrapped = f"(({INTEGER_OPS[op].format(left, right)}) + half) % modulus - half"
        return self.value(f"arith.{op} %{left}, %{right} : {self.element}", wrapped)

    def update(self, total, term):
        """No two orders of such updates give the same result."""
        return self.apply("sub", self.apply("mul", total, self.scale), term)

    def divide(self, value, scope):
        divisor = self.divisor if scope.d_is_positive else self.scale
        return self.apply("div" if self.is_real else self.pick(*DIVISIONS), value, divisor)

    def operand(self, scope):
        if scope.values and self.chance(0.25):
            return self.pick(*scope.values)
        if scope.scalars and self.chance(0.3):
            return self.load(self.pick(*scope.scalars))
        if scope.indices and self.chance(0.04):
            return self.as_data(self.pick(*scope.indices))
        if scope.d_is_positive and self.chance(0.2):
            return self.divide(self.scale, scope)
        return self.load(self.cell(scope))

    def expression(self, scope):
        value = self.operand(scope)
        for _ in range(self.pick(0, 0, 1, 1, 2)):
            ops = ("add", "sub") if self.is_real else ("add", "sub", "mul", "xor", "maxsi")
            value = self.apply(self.pick(*ops), value, self.operand(scope))
        if self.chance(0.04):
            value = self.divide(value, scope)
        return self.apply("mul", value, self.scale)

    # Memory. A cell is the name of a local variable, or a matrix with two subscripts.

    def subscript(self, name, scope):
        if name is None:
            return str(self.pick(FIRST, FIRST, 3, 9, END - 1))
        if scope.d_is_positive and self.chance(0.3):
            return f"{name} + far"
        odd = ("{} + 1", "{} - 1", "{} - 2", "{} + 2", f"{SIDE - 1} - {{}}", "{} floordiv 2", "{} mod 5")
        return self.pick(*odd).format(name) if self.chance(self.odds_of_oddity) else name

    def at(self, matrix, row, column, scope):
        self.cells.append((matrix, self.subscript(row, scope), self.subscript(column, scope)))
        return self.cells[-1]

    def cell(self, scope):
        matrix, indices = self.random.randrange(MATRICES), scope.indices
        usable = {*indices, *["far"] * scope.d_is_positive}
        recent = [c for c in self.cells[-6:] if usable.issuperset(re.findall(r"i\d+|far", " ".join(c[1:])))]
        if recent and self.chance(0.3):
            matrix, row, column = self.pick(*recent)
            # With one subscript fixed, it is the same element in some iterations only.
            fixed = self.subscript(None, scope)
            return self.pick(
                (matrix, row, column), (matrix, row, column), (matrix, fixed, column), (matrix, row, fixed)
            )
        if len(indices) > 1 and self.chance(0.5):
            return self.at(matrix, *indices[-2:], scope)
        return self.at(matrix, *(self.pick(*indices, *indices[-2:], None) for _ in range(2)), scope)

    def address(self, cell):
        if isinstance(cell, str):
            return f"%{cell}[] : memref<{self.element}>", cell
        matrix, *subscripts = cell
        if self.in_scf:
            text = ", ".join(map(self.index, subscripts))
        else:
            text = re.sub(r"(i\d+)", r"%\1", ", ".join(subscripts)).replace("far", "symbol(%far)")
        row, column = map(python_of, subscripts)
        return f"%m{matrix}[{text}] : {self.matrix}", f"memory[m{matrix} + ({row}) * {SIDE} + ({column})]"

    def load(self, cell):
        mlir, python = self.address(cell)
        return self.value(f"{'memref' if self.in_scf else 'affine'}.load {mlir}", python)

    def store(self, value, cell):
        mlir, python = self.address(cell)
        self.write(f"{'memref' if self.in_scf else 'affine'}.store %{value}, {mlir}", f"{python} = {value}")

    def set_scalar(self, scope):
        scalar = f"s{self.random.randrange(3)}"
        self.store(self.operand(scope), scalar)
        return replace(scope, scalars=(*scope.scalars, scalar))

    def show_scalars(self, scope, since=0):
        for scalar in scope.scalars[since:]:
            self.accumulate(self.cell(scope), self.load(scalar))

    def accumulate(self, cell, term):
        self.store(self.update(self.load(cell), term), cell)

    # Control flow

    def bounds(self, scope, most):
        end = min(FIRST + most, self.pick(END, END, END, END - 1, 37, 21, 12, 5))
        lower, upper = [str(self.pick(FIRST, FIRST, 3))], [str(end)]
        outer = self.pick(*scope.indices) if scope.indices else "n floordiv 2 + 2"
        limit = [] if end >= END - 1 else upper
        if self.chance(0.55):
            return lower, upper
        return self.pick(
            *[(lower, ["n", *limit]), (lower, ["d", *limit]), (lower, [outer, *limit])] * 3,
            (lower, [f"{outer} + 1", *limit]),
            ([outer], upper),
            ([f"{outer} + 1"], upper),
            ([f"{outer} - 3", f"{outer} - 5", *lower], [f"{outer} + 4", *upper]),
            ([outer, f"{outer} + 2"], upper),
            ([outer], [f"{outer} + d", *upper]),
            ([outer], [outer]),
            (["9"], ["4"]),
        )

    @contextlib.contextmanager
    def loop(self, scope, bounds=None, carried=(), most=END):
        """Gives the scope of the body, whose last values are the carried ones, and a list for those that it yields.

        Afterwards that list holds the loop's results.
        """
        most = max(3, min(most, END - FIRST, MOST_ITERATIONS // scope.iterations))
        lower, upper = bounds or self.bounds(scope, most)
        step = self.pick(2, 3) if bounds is None and self.chance(self.odds_of_oddity / 2) else 1
        index, arguments = self.fresh("i"), [self.fresh() for _ in carried]
        results, types = [self.fresh() for _ in carried], ", ".join([self.element] * len(carried))
        opening = " {"
        if self.in_scf:
            limits = self.index(*lower, op="max"), self.index(*upper, op="min"), self.index(str(step))
            head, opening = self.loop_head(index, limits)
        else:
            head = (
                f"affine.for %{index} = max {self.affine('map', lower)} to min {self.affine('map', upper)} step {step}"
            )
        if carried:
            pairs = ", ".join(f"%{name} = %{first}" for name, first in zip(arguments, carried, strict=True))
            head = f"{', '.join('%' + name for name in results)} = {head} iter_args({pairs}) -> ({types})"
            self.write("", f"{', '.join(arguments)} = {', '.join(carried)}")
        span = f"max([{python_of(', '.join(lower))}]), min([{python_of(', '.join(upper))}])"
        self.write(head + opening, f"for {index} in range({span}, {step}):")
        self.depth += 1
        yielded = []
        trips = min([END, *(int(each) for each in upper if each.isdigit())]) - FIRST
        is_positive = scope.d_is_positive or upper[0] in ("d", f"{lower[0]} + d")
        values = (*scope.values, *arguments)
        yield Scope((*scope.indices, index), scope.iterations * trips, values, scope.scalars, is_positive), yielded
        self.end_region(arguments, yielded)
        if carried:
            self.write("", f"{', '.join(results)} = {', '.join(arguments)}")
        yielded[:] = results

    def loop_head(self, index, limits):
        return "scf.for %{} = {} to {} step {}".format(index, *limits), " {"

    def end_region(self, names, yielded, closing="}", dialect="affine"):
        if names:
            operands = f"{', '.join('%' + name for name in yielded)} : {', '.join([self.element] * len(names))}"
            self.write(
                f"{'scf' if self.in_scf else dialect}.yield {operands}", f"{', '.join(names)} = {', '.join(yielded)}"
            )
        self.write("", "pass")
        self.depth -= 1
        self.write(closing, "else:" * (closing != "}"))

    def constraint(self, scope):
        a, b = (self.pick(*scope.indices) for _ in range(2))
        edge = self.pick(FIRST, 3, 4, 11, 20, END - 2, END - 1)
        return self.pick(
            *[f"{a} - {edge} >= 0", f"{edge} - {a} >= 0", f"{a} - {edge} == 0"] * 2,
            *(f"{a} - {b} == 0", f"{a} - {b} - 1 >= 0", f"{a} + {b} - 40 >= 0", f"{a} floordiv 3 - {b} >= 0"),
            *(f"{a} mod 3 == 0", f"{a} - n + 1 == 0", f"n - {a} * 2 >= 0", "n - 9 >= 0", "d - 1 >= 0", "d - 1 >= 0"),
        )

    def condition(self, scope, fill):
        """Has `fill` write each branch. Returns the scope after it."""
        constraints = [self.constraint(scope) for _ in range(self.pick(1, 1, 1, 2, 3))]
        results = [self.fresh()] * self.chance(0.1)
        if self.in_scf:
            constraints = [constraints[0].replace("==", ">=")]
            test = f"arith.cmpi sge, {self.index(constraints[0].removesuffix(' >= 0'))}, {self.index('0')} : index"
            head = f"scf.if %{self.value(test)}"
        else:
            head = f"affine.if {self.affine('set', constraints, ' :')}"
        head = f"%{results[0]} = {head} -> ({self.element})" if results else head
        self.write(head + " {", f"if {python_of(' and '.join(constraints))}:")
        branches = [replace(scope, d_is_positive=scope.d_is_positive or "d - 1 >= 0" in constraints)]
        branches += [scope] * (bool(results) or self.chance(0.4))
        for number, inside in enumerate(branches, 1):
            self.depth += 1
            fill(inside)
            self.end_region(
                results, [self.operand(inside) for _ in results], "}" + " else {" * (number < len(branches))
            )
        return replace(scope, values=(*scope.values, *results))

    def statement(self, scope, target=None):
        """Returns the scope after it."""
        if scope.indices and self.chance(self.odds_of_condition):
            return self.condition(scope, lambda inside: self.statement(inside, target))
        value = self.expression(scope)
        is_local = scope.scalars and self.chance(0.35)
        target = target or (self.pick(*scope.scalars) if is_local else self.cell(scope))
        if self.chance(0.5):
            self.accumulate(target, value)
        else:
            self.store(value, target)
        return replace(scope, values=(*scope.values, value))

    def block(self, scope, depth):
        known = len(scope.scalars)
        if self.chance(self.odds_of_scalar):
            scope = self.set_scalar(scope)
        for _ in range(self.pick(1, 1, 2) if depth else self.pick(1, 1, 2, 3)):
            if not depth or self.chance(0.2):
                scope = self.statement(scope)
            elif self.chance(self.odds_of_condition / 2):
                scope = self.condition(scope, lambda inside: self.any_nest(inside, depth))
            else:
                scope = self.any_nest(scope, depth)
        self.show_scalars(scope, known)
        return scope

    # Whole nests. Beside the wholly random one, these are shapes that chance alone would hardly ever write.

    def any_nest(self, scope, depth=None):
        depth = depth or self.pick(1, 2, 2, 2, 3, 3)
        carried = [self.operand(scope) for _ in range(self.pick(1, 2) if self.chance(0.15) else 0)]
        with self.loop(scope, carried=carried, most=self.pick(3, 20, END) if depth > 2 else END) as (inside, yielded):
            totals = inside.values[len(scope.values) :]
            if not carried or self.chance(0.4):
                inside = self.block(inside, depth - 1)
            yielded += [self.update(total, self.expression(inside)) for total in totals[:1]]
            yielded += [self.pick(totals[0], self.operand(inside)) for _ in totals[1:]]
        for result in yielded:
            self.store(result, self.cell(scope))
        return replace(scope, values=(*scope.values, *yielded))

    def product(self, scope):
        order, names = self.pick("ijk", "ijk", "ijk", "ikj", "kij", "jik"), {}
        is_framed = order[-1] == "k" and self.chance(0.6)
        with contextlib.ExitStack() as outer:
            for letter in order[:2]:
                scope, _ = outer.enter_context(self.loop(scope, most=self.pick(20, 35, END)))
                names[letter] = scope.indices[-1]
            if is_framed:
                target = self.at(0, names["i"], names["j"], scope)
                total = self.pick(target, "s0")
                self.store(self.load(self.cell(scope)), total)
            with self.loop(replace(scope, iterations=min(scope.iterations, 1200))) as (inside, _):
                names[order[2]] = inside.indices[-1]
                left, right = (
                    self.load(
                        self.at(self.pick(0, 1, 1, 2, 2, 3), *self.random.sample([names[n], names["k"]], 2), inside)
                    )
                    for n in "ij"
                )
                total = total if is_framed else self.at(0, names["i"], names["j"], inside)
                self.accumulate(total, self.apply(self.pick("add", "sub" if self.is_real else "mul"), left, right))
            if is_framed:
                self.store(self.apply("mul", self.load(total), self.scale), target)

    def sweeps(self, scope):
        """Neighbouring nests over one range, as in a stencil, or in a transposition."""
        for _ in range(self.pick(1, 2, 2)):
            ranges = [([str(self.pick(FIRST, FIRST, 3))], [self.pick(str(END), str(END), str(END), "n")]) for _ in "ij"]
            with self.loop(scope, ranges[0]) as (row, _), self.loop(row, ranges[1]) as (inside, _):
                (i, j), source, value = inside.indices, self.pick(0, 1), self.scale
                for _ in range(self.pick(1, 2, 3)):
                    near = [f"{name} + {self.pick(0, 0, -1, 1)}" for name in (i, j)]
                    value = self.update(self.load((source, *near[:: self.pick(*[1] * 7, -1)])), value)
                    value = self.apply("mul", value, self.scale)
                value = self.divide(value, inside) if not self.is_real and self.chance(0.3) else value
                self.store(value, (self.pick(0, 1), i, j))
                if self.chance(self.odds_of_condition):
                    self.statement(inside)

    def solver(self, scope):
        """Each row needs the rows before it, or one element of its own row."""
        with self.loop(scope, ([str(FIRST)], [self.pick(str(END), "n")])) as (row, _):
            (i,) = row.indices
            row = self.set_scalar(row) if self.chance(0.4) else row
            is_triangle = self.chance(0.7)
            with self.loop(row, ([str(FIRST)], [i if is_triangle else str(END)])) as (inside, _):
                k = inside.indices[-1]
                if self.chance(0.4):
                    inside = replace(inside, values=(self.load(self.at(3, i, k, inside)),))
                    self.statement(inside, self.cells[-1])
                solved = self.load((0, "2", k) if is_triangle else (0, i, self.pick(i, "9")))
                term = self.apply("add", self.load(self.at(1, i, k, inside)), self.pick(solved, *inside.values))
                self.accumulate(self.pick((0, "2", i), *row.scalars) if is_triangle else (0, i, k), term)
            self.show_scalars(row, len(scope.scalars))
            if self.chance(0.3):
                self.block(row, self.pick(0, 1))

    def rows(self, scope):
        """Rows that have little to do with each other, which suits threads and lanes."""
        with self.loop(scope, most=3) as (turn, _):
            turn = self.set_scalar(turn)
            with self.loop(turn) as (row, _):
                i = row.indices[-1]
                with self.loop(row) as (inside, _):
                    own = [i, inside.indices[-1]][:: self.pick(1, -1)]
                    if self.chance(0.3):
                        self.condition(inside, lambda guarded: self.store(self.load((0, "2", i)), (2, *own)))
                    target = self.pick((0, *own), (0, "2", i))
                    self.accumulate(target, self.load(self.pick((1, *own), (1, *own), (1, *own[::-1]), (0, "2", "2"))))
                if self.chance(0.5):
                    self.condition(row, lambda guarded: self.store(self.load((0, "2", i)), turn.scalars[-1]))
            self.show_scalars(turn, len(scope.scalars))

    # The two forms

    def text(self):
        arguments = [f"%{name}: index" for name in SYMBOLS] + [f"%m{n}: {self.matrix}" for n in range(MATRICES)]
        body = "\n".join(line for line in self.mlir if line.strip())
        return f"func.func private @seed{self.seed}({', '.join(arguments)}) {{\n{body}\n  return\n}}\n"

    def model(self):
        """A function of a flat list, the symbols, and the place in the list at which each matrix starts."""
        modulus = 1 << int(self.element[1:])
        names = {"single": array.array("f", [0]), "modulus": modulus, "half": modulus // 2}
        exec("\n".join(["def model(memory, n, d, far, m0, m1, m2, m3):", *self.python]), names)
        return names["model"]


def module(programs):
    """One module for many programs, which is cheaper. The first argument of @main picks one."""
    square = f"memref<{SIDE}x{SIDE}x{programs[0].element}>"
    arguments = [f"%{name}: index" for name in ("which", *SYMBOLS)] + [f"%m{n}: {square}" for n in range(MATRICES)]
    lines = [f"func.func @main({', '.join(arguments)}) {{", "scf.index_switch %which"]
    for number, program in enumerate(programs):
        lines.append(f"case {number} {{")
        lines += [f"%c{n} = memref.cast %m{n} : {square} to {program.matrix}" for n in range(MATRICES)]
        types = ", ".join(["index"] * len(SYMBOLS) + [program.matrix] * MATRICES)
        lines += [
            f"func.call @seed{program.seed}(%n, %d, %far, %c0, %c1, %c2, %c3) : ({types}) -> ()",
            "scf.yield",
            "}",
        ]
    return "".join(program.text() for program in programs) + "\n".join([*lines, "default {", "}", "return", "}"])


def inputs(seed):
    """Each has the symbols and the start of each matrix: apart, with `d` zero, and now and then overlapping."""
    chosen, size = random.Random(seed), SIDE * SIDE
    apart = [n * size for n in range(MATRICES)]
    yield (chosen.choice([END, END, END - 3]), chosen.choice([END, 45, 7]), 0), apart
    yield (chosen.choice([0, 3, 5, 11, 43]), 0, 1 << 36), chosen.sample(apart, MATRICES)
    if seed % 3 == 0:
        yield (40, 19, 0), [chosen.choice([0, 0, 1, SIDE + 3, size - 3 * SIDE, 2 * size]) for _ in apart]
