"""Random programs as front ends write them, and in the shapes of image pipelines, stencils and recurrences."""

import contextlib
from dataclasses import replace

from loop_nests import END, FIRST, MATRICES, SIDE, Program, python_of

TEMPORARY = MATRICES


class RealisticProgram(Program):
    def __init__(self, seed, element):
        self.is_flat, self.is_narrow, self.calls = seed % 7 == 3, seed % 3 == 1, seed % 5 == 1
        super().__init__(seed, element)
        self.python = [f" m{TEMPORARY} = len(memory); memory += [0] * {SIDE * SIDE}", *self.python]
        self.python.append(f" del memory[m{TEMPORARY}:]")

    def shapes(self):
        self.in_scf |= self.is_flat or self.is_narrow
        square = f"memref<{SIDE}x{SIDE}x{self.element}>"
        self.write(f"%m{TEMPORARY} = memref.alloc() : {square}")
        self.write(f"%side = memref.dim %m0, {self.index('1')} : {self.matrix}")
        for n in range(MATRICES * self.is_flat):
            self.write(f"%flat{n} = memref.collapse_shape %m{n} [[0, 1]] : {self.matrix} into {self.flat}")
        own = [self.over_time, self.over_time, self.pipeline, self.pipeline, self.recurrence, self.recurrence]
        return [*own, self.search, self.search, self.crossing, self.any_nest, self.any_nest, self.sweeps, self.product]

    @property
    def flat(self):
        return f"memref<{'?' if '?' in self.matrix else SIDE * SIDE}x{self.element}>"

    def text(self):
        operation = "mulf" if self.is_real else "muli"
        helper = f"""func.func private @times{self.seed}(%a: T, %b: T) -> T {{
          %r = arith.{operation} %a, %b : T
          return %r : T
        }}\n""".replace("T", self.element)
        freeing = f"memref.dealloc %m{TEMPORARY} : memref<{SIDE}x{SIDE}x{self.element}>\n  return"
        return helper + super().text().replace("return", freeing)

    def apply(self, op, left, right):
        name = super().apply(op, left, right)
        if op == "mul" and self.calls:
            types = f"({self.element}, {self.element}) -> {self.element}"
            self.mlir[-1] = f"%{name} = func.call @times{self.seed}(%{left}, %{right}) : {types}"
        return name

    def address(self, cell):
        mlir, python = super().address(cell)
        if cell[0] == TEMPORARY:
            return mlir.replace(self.matrix, f"memref<{SIDE}x{SIDE}x{self.element}>"), python
        if isinstance(cell, str) or not self.is_flat:
            return mlir, python
        start = self.value(f"arith.muli {self.index(cell[1])}, %side : index")
        place = self.value(f"arith.addi %{start}, {self.index(cell[2])} : index")
        return f"%flat{cell[0]}[%{place}] : {self.flat}", python

    def loop_head(self, index, limits):
        if not self.is_narrow:
            return super().loop_head(index, limits)
        start, end, step = (self.value(f"arith.index_cast {each} : index to i32") for each in limits)
        opening = f"\n%{index} = arith.index_cast %{index}n : i32 to index"
        return f"scf.for %{index}n = %{start} to %{end} step %{step}", f" : i32 {{{opening}"

    def less(self, left, right):
        op = "cmpf olt" if self.is_real else "cmpi slt"
        return self.value(f"arith.{op}, %{left}, %{right} : {self.element}", f"{left} < {right}")

    def select(self, test, left, right):
        return self.value(f"arith.select %{test}, %{left}, %{right} : {self.element}", f"{left} if {test} else {right}")

    def statement(self, scope, target=None):
        if not self.chance(0.25):
            return super().statement(scope, target)
        test, results = self.less(self.operand(scope), self.operand(scope)), [self.fresh()] * self.chance(0.3)
        self.write(
            f"%{results[0]} = scf.if %{test} -> ({self.element}) {{" if results else f"scf.if %{test} {{", f"if {test}:"
        )
        sides = 1 + (bool(results) or self.chance(0.4))
        for side in range(sides):
            self.depth += 1
            self.statement(scope, target)
            self.end_region(
                results, [self.operand(scope) for _ in results], "}" + " else {" * (side + 1 < sides), "scf"
            )
        return replace(scope, values=(*scope.values, *results))

    def operand(self, scope):
        if self.is_real or not scope.indices or not self.chance(0.15):
            return super().operand(scope)
        return self.pick(self.look_up, self.from_bytes)(scope)

    def look_up(self, scope):
        key = self.load(self.cell(scope))
        low = self.value(f"arith.andi %{key}, %{self.constant(63)} : {self.element}", f"{key} & 63")
        row, column = self.value(f"arith.index_cast %{low} : {self.element} to index", low), self.pick(*scope.indices)
        return self.value(
            f"memref.load %m3[%{row}, %{column}] : {self.matrix}", f"memory[m3 + {row} * {SIDE} + {python_of(column)}]"
        )

    def from_bytes(self, scope):
        def byte():
            whole, is_signed = self.load(self.cell(scope)), self.chance(0.3)
            low = self.value(f"arith.trunci %{whole} : {self.element} to i8")
            model = f"({whole} + 128) % 256 - 128" if is_signed else f"{whole} % 256"
            return self.value(f"arith.ext{'us'[is_signed]}i %{low} : i8 to {self.element}", model)

        value = byte()
        for _ in range(self.pick(2, 3)):
            value = self.apply(self.pick("add", "sub", "mul", "maxsi"), value, self.pick(byte(), self.scale))
        return value

    @contextlib.contextmanager
    def plane(self, scope, rows=None, columns=None):
        ranges = [
            each or ([str(self.pick(FIRST, FIRST, 3))], [self.pick(str(END), str(END), str(END - 3), "n")])
            for each in (rows, columns)
        ]
        with self.loop(scope, ranges[0]) as (row, _), self.loop(row, ranges[1]) as (inside, _):
            yield inside, *inside.indices[-2:]

    def blend(self, cells):
        value = self.scale
        for cell in cells:
            value = self.apply("mul", self.update(self.load(cell), value), self.scale)
        return value

    def near(self, matrices, i, j, offsets=(0, 0, -1, 1, -2, 2)):
        return [
            (self.pick(*matrices), f"{i} + {self.pick(*offsets)}", f"{j} + {self.pick(*offsets)}")
            for _ in range(self.pick(1, 2, 3))
        ]

    def over_time(self, scope):
        with self.loop(scope, (["2"], [self.pick("5", "7", "n floordiv 9")])) as (step, _):
            if self.chance(0.2):
                with self.loop(step, ([str(FIRST)], [str(END)])) as (edge, _):
                    self.accumulate((0, self.pick("0", "2", "69"), edge.indices[-1]), self.scale)
            for target in self.pick((0, 1), (0, 1), (0, 1, 2), (0,)):
                sources, whole = [n for n in range(3) if n != target], ([str(FIRST)], [str(END)])
                if self.chance(0.12):
                    with self.loop(step, whole) as (row, _):
                        self.store(self.blend(self.near(sources, "5", row.indices[-1])), (target, "5", row.indices[-1]))
                    continue
                with self.plane(step, self.pick(None, whole, whole)) as (inside, i, j):
                    self.accumulate((target, i, j), self.blend(self.near(sources, i, j)))
                    if self.chance(self.odds_of_condition):
                        self.statement(inside)

    def pipeline(self, scope):
        with self.plane(scope, (["0"], [str(SIDE)]), (["0"], [str(SIDE)])) as (_, i, j):
            self.store(self.blend(self.near([0, 1], i, j, [0])), (TEMPORARY, i, j))
        for target in self.pick((2,), (2, 1)):
            rate, half = self.pick(1, 1, 2), ([str(FIRST)], [str(END // 2)])
            with self.plane(scope, half if rate == 2 else ([str(FIRST)], [str(END)]), half if rate == 2 else None) as (
                _,
                i,
                j,
            ):
                self.store(
                    self.blend(
                        self.near([TEMPORARY, TEMPORARY, 3 - target], f"{i} * {rate}", f"{j} * {rate}", (0, 1, -1, -2))
                    ),
                    (target, i, j),
                )

    def recurrence(self, scope):
        with self.plane(scope) as (inside, i, j):
            for matrix in self.pick((0,), (0,), (0, 1)):
                cells = [(matrix, i, f"{j} - 1"), (self.pick(0, matrix), f"{i} - 1", j), *self.near([0, 0, 1, 2], i, j)]
                self.store(self.blend(cells), (matrix, i, j))
            if self.chance(self.odds_of_condition):
                self.statement(inside)

    def search(self, scope):
        """For each row, the extreme of its own elements, or of its distances from the rows of another matrix."""
        with self.loop(scope, ([str(FIRST)], [self.pick(str(END), "n")])) as (row, _):
            i, is_nested = row.indices[-1], self.chance(0.5)
            self.store(self.operand(row), "s0")
            with self.loop(row, ([str(FIRST)], [self.pick("12", "14") if is_nested else self.pick(str(END), "n")])) as (
                inside,
                _,
            ):
                j = inside.indices[-1]
                self.store(self.load((1, i, j)) if not is_nested else self.scale, "s1")
                with self.loop(inside, (["0"], ["9"])) if is_nested else contextlib.nullcontext() as deepest:
                    if deepest:
                        k = deepest[0].indices[-1]
                        self.accumulate("s1", self.apply("sub", self.load((1, i, k)), self.load((2, j, k))))
                new, best = self.load("s1"), self.load("s0")
                if not self.is_real and not is_nested:
                    new = self.apply("add", new, self.load((2, j, i))) if self.chance(0.3) else new
                self.store(self.select(self.less(*self.pick((new, best), (best, new))), new, best), "s0")
            self.store(self.load("s0"), (0, "2", i))

    def crossing(self, scope):
        """A transposition, or a sweep down columns that no interchange can mend."""
        with self.plane(scope) as (_, i, j):
            sources = self.pick([(1, i, j)], [(1, i, j), (2, j, i)], [(0, f"{j} - 1", f"{i} + {n}") for n in (-1, 1)])
            self.store(self.blend(sources), (0, j, i))
