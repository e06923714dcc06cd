"""Random programs in which data steers loops, branches and subscripts. None is undefined on any data.

`n` and `m` are at least 5, and `r` is at most 2.
"""

import contextlib
import random
from dataclasses import dataclass, replace

from spellings import COUNTERS, Spelling, Writer

OF_TYPE = {"f32": "AB", "i32": "XYPQ"}


@dataclass(frozen=True)
class Scope:
    rows: tuple = ()
    """Indices of rows that exist."""
    columns: tuple = ()
    """Each makes the index of a column that exists."""
    variables: tuple = ()
    scratch: tuple = ()
    """Local arrays that have been filled, each with its length."""
    depth: int = 0


def sizes_for(seed):
    draw = random.Random(seed)
    return draw.choice([5, 17, 20, 35, 35]), draw.choice([5, 9, 24, 37, 41, 70]), draw.choice([0, 1, 2])


class Program:
    def __init__(self, seed, spelling=None):
        self.draw = draw = random.Random(seed)
        drawn = Spelling(draw.choice(COUNTERS), self.chance(0.6), self.chance(0.4), self.chance(0.7))
        drawn = replace(drawn, sizes=sizes_for(seed) * self.chance(0.3))
        self.w = Writer(spelling or drawn)
        self.outputs = {"f32": self.pick("B", "B", "B", "AB"), "i32": self.pick("Y", "Q", "YQ", "YQ", "XYPQ")}
        self.odds_of_rereading = self.pick(0, 0, 0.1, 0.4)
        shapes = [self.rows, self.rows, self.elements, self.elements, self.with_scratch, self.records, self.over_time]
        self.pick(*shapes, self.search, self.search, self.scan, self.lists, self.product, self.in_place)()

    def chance(self, odds):
        return self.draw.random() < odds

    def pick(self, *choices):
        return self.draw.choice(choices)

    # Values

    def place(self, scope):
        column = self.pick(*scope.columns[-1:] * 4, *scope.columns) if scope.columns else lambda: self.pick(0, 1, 4)
        return self.pick(*scope.rows[:1] * 5, *scope.rows), column()

    def below(self, scope, end):
        return self.leaf(scope, "i32").apply("remui", end)

    def load(self, scope, type_):
        names = [each for each in OF_TYPE[type_] if each not in self.outputs[type_]]
        array = self.w.arrays[self.pick(*OF_TYPE[type_] if not names or self.chance(self.odds_of_rereading) else names)]
        row, column = self.place(scope)
        if self.chance(0.08):
            row, column = self.pick((self.below(scope, self.w.n), column), (row, self.below(scope, self.w.m)))
        return array[self.pick(row, row, row, row, row, 0), column]

    def leaf(self, scope, type_):
        own = [each for each in scope.variables if each.type == type_]
        arrays = [(array, length) for array, length in scope.scratch if array.element == type_]
        if own and self.chance(0.35):
            return self.pick(*own).get()
        if arrays and self.chance(0.4):
            array, length = self.pick(*arrays)
            return array[
                self.below(replace(scope, scratch=()), length) if self.chance(0.3) else self.draw.randrange(length)
            ]
        if self.chance(0.08):
            index = self.w.value(self.pick(*self.place(scope)), "i32").apply("xori", 0)
            return index.to(type_)
        return self.load(scope, type_)

    def value(self, scope, type_, size=None):
        size = self.pick(0, 1, 1, 2, 3) if size is None else size
        if not size:
            return self.leaf(scope, type_)
        left, right = self.value(scope, type_, size - 1), self.leaf(scope, type_)
        if self.chance(0.1):
            return self.test(scope).pick(left, right)
        if type_ == "f32":
            return self.pick(lambda: left * 0.5 + right, lambda: left * 0.75 - right, lambda: left.most(right))()
        return self.pick(
            lambda: left + right,
            lambda: left * self.pick(3, 77, 150, -2) - right,
            lambda: self.pick(left.least, left.most)(right),
            lambda: left.apply(self.pick("xori", "andi", "ori", "minui", "maxui"), right),
            lambda: left.apply(self.pick("shrsi", "shrui", "shli"), self.pick(1, 3, 8)),
            lambda: left.apply(
                self.pick("divsi", "remsi", "divui", "remui"), self.pick(3, 10, right.apply("andi", 255) + 1)
            ),
            lambda: self.w.op(f"math.absi {left - right} : i32", "i32"),
            lambda: self.w.arrays["S"][left.apply("andi", 63)] + right,
            lambda: self.w.arrays["T"][left.apply("remui", 40)] - right,
        )()

    def test(self, scope):
        if self.chance(0.15):
            row, column = (self.w.value(each, "i32") for each in self.place(scope))
            left = self.pick(column, column.apply("remsi", 3), row)
            return left.compare(self.pick("slt", "sge", "eq", "ne", "ugt"), self.pick(0, 2, 11, row))
        if self.chance(0.5):
            return self.leaf(scope, "f32").compare(
                self.pick("olt", "oge", "ugt"), self.pick(0, 0.5, self.leaf(scope, "f32"))
            )
        return (
            self.leaf(scope, "i32").apply("andi", self.pick(1, 3, 255)).compare(self.pick("eq", "sgt"), self.pick(0, 1))
        )

    # Statements

    def with_variables(self, scope, count):
        types = [self.pick("f32", "i32") for _ in range(count)]
        return replace(scope, variables=(*scope.variables, *(self.w.variable(self.leaf(scope, t)) for t in types)))

    def store(self, scope, value, place=None):
        self.w.arrays[self.pick(*self.outputs[value.type])][place or (scope.rows[0], self.place(scope)[1])] = value

    def show(self, variables, row):
        for column, variable in enumerate(variables):
            self.w.arrays[self.outputs[variable.type][0]][row, column % 5] = variable.get()

    def statements(self, scope, most=3):
        for _ in range(self.draw.randint(1, most)):
            nested = [self.branch, self.branch, self.repeat, self.up_to_data, self.window] * (scope.depth < 2)
            self.pick(*[self.assign] * 8, *nested)(scope)

    def assign(self, scope):
        if scope.scratch and self.chance(0.4):
            array, length = self.pick(*scope.scratch)
            place = self.below(scope, length) if self.chance(0.3) else self.draw.randrange(length)
            array[place] = self.value(scope, array.element)
        elif scope.variables and self.chance(0.85 if scope.depth else 0.5):
            variable = self.pick(*scope.variables)
            term = self.value(scope, variable.type)
            variable.set(term - variable.get() * (0.5 if term.type == "f32" else 3) if self.chance(0.7) else term)
        else:
            place = (scope.rows[0], self.below(scope, self.w.m)) if self.chance(0.08) else None
            self.store(scope, self.value(scope, self.pick("f32", "i32")), place)

    def branch(self, scope):
        inside = replace(scope, depth=scope.depth + 1)
        sides = [lambda: self.statements(inside, 2)] * self.pick(1, 2)
        self.w.branch(self.test(scope), *sides)

    def repeat(self, scope):
        count, most = self.w.variable(0), self.pick(2, 4, self.below(scope, 5))

        def index():
            trips = count.get()
            trips.is_index = True
            return trips

        def goes_on():
            is_early, holds = index().compare("slt", most), self.w.variable(self.w.value(0, "i32"))
            if self.chance(0.5):
                self.w.branch(is_early, lambda: holds.set(self.test(inside).to("i32")))
                is_early = holds.get().compare("ne", 0)
            self.w.variables.pop()
            return is_early

        inside = replace(scope, depth=scope.depth + 1, columns=(index, *scope.columns))
        with self.w.repeat(goes_on):
            self.statements(inside, 2)
            count.set(index() + 1)
        if own := [each for each in scope.variables if each.type == "i32"]:
            own[0].set(own[0].get() + count.get())

    def up_to_data(self, scope):
        start, end = self.pick(0, self.below(scope, 3)), self.below(scope, 6)
        with self.w.loop(start, end, self.pick(1, 1, 2)) as k:
            self.statements(replace(scope, depth=scope.depth + 1, columns=(*scope.columns, lambda: k)), 2)

    def window(self, scope):
        w, reach = self.w, self.pick(1, self.w.r)
        centre = w.value(self.place(scope)[1], "i32")
        is_clamped = self.chance(0.5)
        ends = (w.value(0, "i32") - reach, w.value(1, "i32") + reach)
        with w.loop(*ends if is_clamped else ((centre - reach).most(0), (centre + reach + 1).least(w.m))) as k:
            edge = self.pick(self.clamped, self.wrapped)
            column = (lambda: edge(centre + k, w.m)) if is_clamped else lambda: k
            self.statements(replace(scope, depth=2, columns=(*scope.columns, column)), 1)

    def clamped(self, index, end):
        return index.most(0).least(end - 1)

    def wrapped(self, index, end):
        return (index + end).apply("remsi", end)

    @contextlib.contextmanager
    def along(self, scope):
        w, margin = self.w, self.pick(0, 0, 1, 2)
        is_reversed, step = self.chance(0.15), self.pick(1, 1, 1, 1, 1, 2)
        with w.loop(margin, self.pick(w.m - margin, w.m - margin, scope.rows[0].least(w.m - margin)), step) as j:
            own = w.m - 1 - j if is_reversed else j

            def near():
                if self.chance(0.15):
                    return own.apply(self.pick("divsi", "remsi"), self.pick(2, 3))
                if self.chance(0.3):
                    return self.pick(self.clamped, self.wrapped)(own + self.pick(-1, 1, 2), w.m)
                return own + self.draw.randint(-margin, margin)

            yield replace(scope, columns=(*scope.columns, *[near] * self.chance(0.5), lambda: own))

    @contextlib.contextmanager
    def down(self):
        with self.w.loop(self.pick(0, 0, 1), self.w.n) as i:
            others = [self.clamped(i + self.pick(-1, 1), self.w.n)] * self.chance(0.2)
            yield Scope((i, *others))

    # Whole programs

    def rows(self):
        with self.down() as row:
            row = self.with_variables(row, self.pick(1, 2, 3))
            for _ in range(self.pick(1, 1, 2)):
                with self.along(row) as inside:
                    self.statements(inside)
            self.show(row.variables, row.rows[0])

    def elements(self):
        with self.down() as row, self.along(row) as inside:
            inside = self.with_variables(inside, self.pick(0, 1, 2))
            self.statements(inside)
            for variable in inside.variables:
                self.store(inside, variable.get(), (row.rows[0], inside.columns[-1]()))

    def with_scratch(self):
        with self.down() as row, contextlib.ExitStack() as stack:
            scope = stack.enter_context(self.along(row)) if self.chance(0.4) else row
            length, is_shared = self.pick(3, 4, 5), self.chance(0.3)
            array = (
                self.w.arrays["T"] if is_shared else self.w.scratch(self.pick("f32", "i32"), length, self.chance(0.6))
            )
            # Without the first element, the table hands it on from one iteration to the next.
            with self.w.loop(int(is_shared and self.chance(0.3)), length) as k:
                first = self.leaf(replace(scope, columns=(*scope.columns, lambda: k)), array.element)
                sides = [lambda x=x: array.__setitem__(k, x) for x in (first, first + 1)]
                holds = self.pick(k.compare("sge", 0), k.compare("sge", 0), k.compare("ne", self.w.r))
                self.w.branch(holds, *sides[: self.pick(1, 2) if is_shared else 2])
            scope = self.with_variables(replace(scope, scratch=((array, length),)), 1)
            self.statements(scope, 4)
            total = self.w.variable(array[0])
            with self.w.loop(1, length) as k:
                total.set(total.get() * 3 + array[k])
            self.store(scope, total.get(), (row.rows[0], scope.columns[-1]() if scope.columns else 0))

    def records(self):
        fields = self.pick(2, 3, 4, 5, 8)
        with self.down() as row, self.w.loop(0, self.w.m.apply("divsi", fields)) as j:
            inside = replace(row, columns=(lambda: j * fields + self.draw.randrange(fields),))
            type_ = self.pick("f32", "i32")
            output = self.w.arrays[self.pick(*self.outputs[type_])]
            if self.chance(0.3):
                with self.w.loop(0, fields) as field:
                    own = replace(inside, columns=(lambda: j * fields + field,))
                    output[row.rows[0], j * fields + field] = self.value(own, type_)
                return
            for field in self.draw.sample(range(fields), self.pick(fields, fields, fields - 1)):
                output[row.rows[0], j * fields + field] = self.value(inside, type_, 3)

    def over_time(self):
        w, names = self.w, self.pick("AB", "XY")
        with w.loop(0, 3):
            for source, target in (names, names[::-1]):
                with w.loop(0, w.n) as i, w.loop(0, w.m) as j:
                    total = w.arrays[source][i, j]
                    for _ in range(self.pick(0, 1, 2)):
                        edge, step = self.pick(self.clamped, self.clamped, self.wrapped), self.pick(-1, 1)
                        place = (i, edge(j + step, w.m)) if self.chance(0.5) else (edge(i + step, w.n), j)
                        total = w.arrays[source][place] - total
                    w.arrays[target][i, j] = total

    def search(self):
        with self.down() as row:
            type_ = self.pick("f32", "f32", "i32")
            best, where, total = self.w.variable(self.leaf(row, type_)), self.w.variable(-1), self.w.variable(0)
            orders = ("ogt", "olt", "oge", "ole", "ugt", "ule") if type_ == "f32" else ("sgt", "sle", "ult", "uge")
            with self.along(row) as inside:
                candidate = self.value(inside, type_, self.pick(0, 0, 1))
                pair = self.pick((candidate, best.get()), (best.get(), candidate))
                holds = self.test(inside) if self.chance(0.15) else pair[0].compare(self.pick(*orders), pair[1])
                place = self.pick(inside.columns[-1](), self.leaf(inside, "i32"))
                sides = [lambda: (best.set(candidate), where.set(place)), lambda: None]
                self.w.branch(holds, *self.pick(sides, sides[::-1]))
                if self.chance(0.3):
                    self.w.branch(self.test(inside), lambda: total.set(total.get() + place))
                if self.chance(0.2):
                    self.store(inside, self.pick(candidate, candidate, best.get()))
            self.show([best, where, total], row.rows[0])

    def scan(self):
        with self.down() as row:
            totals = [self.w.variable(self.leaf(row, "i32")) for _ in range(self.pick(1, 2))]
            with self.w.loop(1, self.w.m) as j:
                inside, output = replace(row, columns=(lambda: j,)), self.w.arrays[self.pick(*self.outputs["i32"])]
                term, name = (
                    self.value(inside, "i32", 1),
                    self.pick("addi", "addi", "subi", "xori", "maxsi", "minui", "muli"),
                )
                if self.chance(0.3):
                    term = output[row.rows[0], j - 1].apply(name, term)
                for total in totals * self.chance(0.8):
                    before = total.get()
                    total.set(term if self.chance(0.2) else before.apply(name, term))
                    if self.chance(0.3):
                        again = [lambda t=total, x=x: t.set(t.get().apply(name, x)) for x in (term, 3)]
                        self.w.branch(self.test(inside), *again[: self.pick(1, 2)])
                    term = self.pick(before, total.get())
                output[row.rows[0], j] = term
            self.show(totals, self.pick(row.rows[0], 0))

    def lists(self):
        with self.down() as row:
            counts = [self.w.variable(0), self.w.variable(0)]
            with self.along(row) as inside:

                def append(count, name):
                    value = self.value(inside, "f32" if name == "B" else "i32", self.pick(0, 1))
                    self.w.arrays[name][row.rows[0], count.get()] = value
                    count.set(count.get() + 1)

                sides = [lambda: append(counts[0], self.pick("Y", "Q")), lambda: append(counts[1], "B")]
                self.w.branch(self.test(inside), *sides[: self.pick(1, 2)])
            self.w.arrays["X"][row.rows[0], 0] = counts[0].get() * 100 + counts[1].get()

    def product(self):
        w, arrays = self.w, self.w.arrays
        side = w.n.least(12) if self.chance(0.5) else 5
        with w.loop(0, side) as i, w.loop(0, w.m) as j, w.loop(self.pick(0, 1), self.pick(4, 5, w.n.least(w.m))) as k:
            left = arrays["P"][i, k] - self.pick(0, 128) if self.chance(0.8) else arrays["X"][i, k].apply("shrsi", 16)
            arrays["Y"][i, j] = arrays["Y"][i, j] + left * self.pick(
                arrays["Q"][k, j], arrays["X"][k, j].apply("shrsi", 16)
            )

    def in_place(self):
        w, type_ = self.w, self.pick("f32", "i32")
        own, end = w.arrays[self.outputs[type_][0]], self.pick(w.r + 3, w.r + 3, 4)
        with self.down() as row, w.loop(self.pick(0, 0, 1), end) as k:
            i, inside = row.rows[0], replace(row, columns=(lambda: k,))
            total = w.variable(self.pick(own[i, k], self.leaf(inside, type_)))
            with w.loop(0, self.pick(k, k, end, end - 1)) as j:
                total.set(total.get() * (0.5 if type_ == "f32" else 3) - own[i, j])
                if self.chance(0.3):
                    w.branch(self.test(inside), lambda: own.__setitem__((i, j), total.get()))
            sides = [lambda x=x: own.__setitem__((i, k), total.get() + x) for x in (1, 2)]
            holds = self.pick(k.compare("eq", 1), k.compare("sge", 0), k.compare("slt", w.r), self.test(inside))
            w.branch(holds, *sides[: self.pick(1, 2, 2)])
