"""Random loop nests. Their arguments are windows of one buffer, placed at run time, so that they can overlap."""

import random

SIDE = 96
ARRAYS = 4
NAMES = "ijkl"


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.element = self.random.choice(["f32", "f64", "f64", "i32"])
        self.side = "?" if self.random.random() < 0.3 else SIDE
        self.matrix = f"memref<{self.side}x{self.side}x{self.element}>"
        self.count = 0
        self.lines = []

    def fresh(self):
        self.count += 1
        return f"%v{self.count}"

    def chance(self, odds):
        return self.random.random() < odds

    def value(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def subscript(self, name):
        """Indices lie in 2..SIDE-3, which leaves room for these."""
        if name is None:
            return str(self.random.randrange(SIDE))
        forms = ["%{}"] * 12 + ["%{} + 1", "%{} - 1", "%{} - 2", "%{} + 2", f"{SIDE - 1} - %{{}}", "%{} floordiv 2"]
        return self.random.choice(forms).format(name)

    def cell(self, indices, array=None, exact=False):
        pool = [*indices, *indices[-2:], *indices[-1:], None]
        chosen = indices if exact else [self.random.choice(pool) for _ in range(2)]
        subscripts = ", ".join(f"%{name}" if exact and self.chance(0.85) else self.subscript(name) for name in chosen)
        return f"%m{self.random.randrange(ARRAYS) if array is None else array}[{subscripts}] : {self.matrix}"

    def combine(self, left, right, kind=None):
        """Subtraction and halving keep reals from running off to infinity, where every order gives the same."""
        is_real = self.element[0] == "f"
        kind = kind or self.random.choice(["add", "sub", "sub", "mul", "max"])
        name = {"max": "maximumf" if is_real else "maxsi"}.get(kind) or kind + self.element[0]
        return self.value(f"arith.{name} {left}, {right} : {self.element}")

    def operand(self, indices, known):
        if known and self.chance(0.3):
            return self.random.choice(known)
        if self.chance(0.08):
            return self.value(f"affine.load %local[] : memref<{self.element}>")
        if indices and self.chance(0.05):
            number = self.value(f"arith.index_cast %{self.random.choice(indices)} : index to i32")
            return number if self.element == "i32" else self.value(f"arith.sitofp {number} : i32 to {self.element}")
        known.append(self.value(f"affine.load {self.cell(indices)}"))
        return known[-1]

    def expression(self, indices, known):
        value = self.operand(indices, known)
        for _ in range(self.random.randrange(3)):
            value = self.combine(value, self.operand(indices, known))
        known.append(self.combine(value, "%scale", "mul"))
        return known[-1]

    def statement(self, indices, known):
        target = f"%local[] : memref<{self.element}>" if self.chance(0.12) else self.cell(indices)
        if len(indices) > 1 and self.chance(0.6):
            target = self.cell(self.random.sample(indices, 2) if self.chance(0.5) else indices[-2:], exact=True)
        value = self.expression(indices, known)
        if self.chance(0.5):
            value = self.combine(self.value(f"affine.load {target}"), value, "sub")
        self.lines.append(f"affine.store {value}, {target}")

    def header(self, name, indices):
        low, high = self.random.choice([2, 2, 3]), self.random.choice([SIDE - 2, SIDE - 3, 70, 37, 21, 5])
        start, end = str(low), "%n" if self.chance(0.2) else str(high)
        if indices and self.chance(0.3):
            outer = f"(%{self.random.choice(indices)})"
            shifted = f"affine_map<(d) -> (d + {self.random.randrange(2)})>{outer}"
            start, end = self.random.choice(
                [(start, shifted), (start, shifted), (shifted, end), (start, f"min affine_map<(d) -> (d, 50)>{outer}")]
            )
        return f"affine.for %{name} = {start} to {end}" + " step 3" * self.chance(0.05)

    def loop(self, indices, known, depth):
        name = NAMES[len(indices)]
        header, inner = self.header(name, indices), [*indices, name]
        if not self.chance(0.15):
            self.lines.append(header + " {")
            self.body(inner, list(known), depth - 1)
            self.lines.append("}")
            return
        first, result, carried = self.operand(indices, known), self.fresh(), self.fresh()
        self.lines.append(f"{result} = {header} iter_args({carried} = {first}) -> {self.element} {{")
        inside = [*known, carried]
        if self.chance(0.3):
            self.body(inner, inside, depth - 1)
        total = self.combine(carried, self.expression(inner, inside), "sub")
        self.lines += [f"affine.yield {total} : {self.element}", "}", f"affine.store {result}, {self.cell(indices)}"]
        known.append(result)

    def body(self, indices, known, depth):
        if self.chance(0.1):
            self.lines.append(f"affine.store {self.operand(indices, known)}, %local[] : memref<{self.element}>")
        for _ in range(self.random.choice([1, 1, 1, 2, 3] if depth < 2 else [1, 1, 2])):
            if depth and self.chance(0.85):
                self.loop(indices, known, depth)
            elif self.chance(0.1):
                a, b = self.random.choice(indices), self.random.choice(indices)
                self.lines.append(f"affine.if affine_set<(a, b) : (a + b - 40 >= 0)>(%{a}, %{b}) {{")
                self.statement(indices, list(known))
                self.lines.append("} else {")
                self.statement(indices, list(known))
                self.lines.append("}")
            else:
                self.statement(indices, known)

    def product(self):
        """Near to a contraction or a solver, which pure chance would hardly ever write."""
        order = self.random.choice(["ijk", "ijk", "ijk", "ikj", "kij", "jik"])
        target = self.cell(["i", "j"], array=0, exact=True)
        is_framed = order[-1] == "k" and self.chance(0.6)
        in_local = is_framed and self.chance(0.4)
        total = f"%local[] : memref<{self.element}>" if in_local else target
        for depth, name in enumerate(order):
            if is_framed and depth == 2:
                self.lines.append(
                    f"affine.store {self.value(f'affine.load {self.cell(list(order[:2]), exact=True)}')}, {total}"
                )
            self.lines.append(self.header(name, list(order[:depth])) + " {")
        arrays = [self.random.choice([0, 1, 1, 2, 3]) for _ in range(2)]
        left, right = (
            self.value(f"affine.load {self.cell(self.random.sample([name, 'k'], 2), array, exact=True)}")
            for name, array in zip("ij", arrays, strict=True)
        )
        term = self.combine(self.combine(left, "%scale", "mul"), right, self.random.choice(["mul", "mul", "add"]))
        self.lines += [f"affine.store {self.combine(self.value(f'affine.load {total}'), term, 'sub')}, {total}", "}"]
        if is_framed:
            self.lines.append(
                f"affine.store {self.combine(self.value(f'affine.load {total}'), '%scale', 'mul')}, {target}"
            )
        self.lines += ["}", "}"]

    def sweeps(self):
        """Neighbouring nests over one range, as in a stencil."""
        for _ in range(self.random.choice([1, 2, 3])):
            self.lines += [f"affine.for %{name} = {self.random.choice([2, 2, 3])} to {SIDE - 2} {{" for name in "ij"]
            arrays = [self.random.randrange(2) for _ in range(2)]
            value = "%scale"
            for _ in range(self.random.randrange(1, 6)):
                i, j = (self.random.choice([0, 0, -1, 1]) for _ in range(2))
                near = self.value(f"affine.load %m{arrays[0]}[%i + {i}, %j + {j}] : {self.matrix}")
                value = self.combine(self.combine(near, value, "sub"), "%scale", "mul")
            self.lines += [f"affine.store {value}, %m{arrays[1]}[%i, %j] : {self.matrix}", "}", "}"]

    def program(self):
        for _ in range(self.random.choice([1, 1, 2])):
            kind = self.random.random()
            if kind < 0.4:
                self.product()
            elif kind < 0.55:
                self.sweeps()
            else:
                self.loop([], [], self.random.choice([1, 2, 2, 2, 3]))
        element, body = self.element, "\n".join(self.lines)
        pool, bytes_ = f"memref<{ARRAYS * SIDE * SIDE}x{element}>", int(element[1:]) // 8
        raw = f"memref<{ARRAYS * SIDE * SIDE * bytes_}xi8>"
        sizes = "%side, %side" if self.side == "?" else ""
        windows = "".join(
            f"%byte{n} = arith.muli %at{n}, %size : index\n"
            f"%w{n} = memref.view %memory[%byte{n}][{sizes}] : {raw} to {self.matrix}\n"
            for n in range(ARRAYS)
        )
        return f"""
func.func private @kernel(%n: index, {", ".join(f"%m{n}: {self.matrix}" for n in range(ARRAYS))}) {{
  %scale = arith.constant {"0.37" if element[0] == "f" else "3"} : {element}
  %local = memref.alloca() : memref<{element}>
  affine.store %scale, %local[] : memref<{element}>
  {body}
  return
}}
func.func @main(%data: {pool}, %n: index, {", ".join(f"%at{n}: index" for n in range(ARRAYS))}) {{
  %zero = arith.constant 0 : index
  %side = arith.constant {SIDE} : index
  %size = arith.constant {bytes_} : index
  %memory = memref.alloc() : {raw}
  %all = memref.view %memory[%zero][] : {raw} to {pool}
  memref.copy %data, %all : {pool} to {pool}
  {windows}
  call @kernel(%n, {", ".join(f"%w{n}" for n in range(ARRAYS))}) : (index, {", ".join([self.matrix] * ARRAYS)}) -> ()
  memref.copy %all, %data : {pool} to {pool}
  memref.dealloc %memory : {raw}
  return
}}
"""


def placements(seed):
    """Each is a loop bound and the start of each window: apart, touching, the same, and overlapping by a little."""
    chosen, size = random.Random(seed), SIDE * SIDE
    apart = [n * size for n in range(ARRAYS)]
    yield SIDE - 2, apart
    yield chosen.choice([0, 3, 5, 11, 43]), chosen.sample(apart, ARRAYS)
    yield 77, [chosen.choice(apart[:2]) for _ in apart]
    yield 60, [chosen.choice([0, 1, SIDE + 3, size - 3 * SIDE, 2 * size]) for _ in apart]
