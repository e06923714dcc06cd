"""Random graphs like those of neural networks, each with a model in numpy that computes in doubles."""

import math
import random
from types import SimpleNamespace

import numpy as np

EXTENTS = [1, 2, 3, 4, 5, 7, 8, 12, 16, 17, 24, 33, 40, 70]
MOST_ELEMENTS = 20_000
BINARY = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "maximumf": np.maximum}
UNARY = {
    "%r = math.tanh %x0 : T": np.tanh,
    "%r = arith.negf %x0 : T": np.negative,
    "%p = arith.cmpf ugt, %x0, %zero : T\n%r = arith.select %p, %x0, %zero : T": lambda x: np.maximum(x, 0),
    "%a = math.absf %x0 : T\n%n = arith.negf %a : T\n%r = math.exp %n : T": lambda x: np.exp(-abs(x)),
    "%s = arith.mulf %x0, %x0 : T\n%t = arith.addf %s, %one : T\n%r = math.rsqrt %t : T": lambda x: (x * x + 1) ** -0.5,
    "%a = math.absf %x0 : T\n%t = arith.addf %a, %one : T\n%ok = arith.cmpf one, %t, %zero : T\n"
    'cf.assert %ok, "zero"\n%r = arith.divf %one, %t : T': lambda x: 1 / (abs(x) + 1),
}


def listed(items):
    return ", ".join(map(str, items))


def dimensions(numbers):
    return [f"d{n}" for n in numbers]


class Value:
    def __init__(self, name, array, element, dynamic):
        self.name, self.array, self.shape, self.rank = name, array, array.shape, array.ndim
        self.element, self.dynamic = element, list(dynamic)
        extents = ["?" if hidden else n for n, hidden in zip(self.shape, dynamic, strict=True)]
        self.type = f"tensor<{''.join(f'{n}x' for n in extents)}{element}>"


class Graph:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.element = self.random.choice(["f32", "f32", "f32", "f32", "f64", "f16", "bf16"])
        self.is_narrow = self.element.endswith("16")
        self.dtype = np.dtype("f8" if self.element == "f64" else "f4")
        """Of the arguments and results. The program converts them if its own type is narrower."""
        self.hidden = self.random.sample(EXTENTS, self.random.choice([0, 0, 3, 7, len(EXTENTS)]))
        """The extents that the arguments' types leave open."""
        self.lines, self.inputs, self.values, self.made, self.sums, self.count = [], [], [], [], [], 0
        for _ in range(self.random.randint(3, 12)):
            self.values.append(self.random.choice(STEPS)(self))
        self.results = list(dict.fromkeys([self.values[-1], *self.random.sample(self.values, 2)]))
        if self.is_narrow:
            self.results = [self.converted("extf", each, "f32") for each in self.results]
        self.results += self.sums[:1]

    def arguments(self):
        return [
            each.array.astype(self.dtype if each.element[0] == "f" else f"i{int(each.element[1:]) // 8}")
            for each in self.inputs
        ]

    def text(self):
        types = listed(each.type for each in self.results)
        return "\n".join(
            [
                f"func.func @main({listed(f'{each.name}: {each.type}' for each in self.inputs)}) -> ({types}) {{",
                f"%zero = arith.constant 0.0 : {self.element}\n%one = arith.constant 1.0 : {self.element}",
                *self.lines,
                f"return {listed(each.name for each in self.results)} : {types}\n}}",
            ]
        )

    def op(self, array, text, element=None, dynamic=None):
        """In the text, `$` is the type of the result."""
        self.count += 1
        array = np.asarray(array)
        value = Value(f"%v{self.count}", array, element or self.element, dynamic or [False] * array.ndim)
        self.lines += [f"{value.name} = {text}".replace("$", value.type)] if text else []
        self.made.append(value)
        return value

    def scalar(self, text):
        self.count += 1
        self.lines.append(f"%s{self.count} = {text}")
        return f"%s{self.count}"

    def index(self, number):
        return self.scalar(f"arith.constant {number} : index")

    def extent(self, x, dimension):
        return self.scalar(f"tensor.dim {x.name}, {self.index(dimension)} : {x.type}")

    def any_extent(self, number):
        """From any tensor that happens to have it, so that the compiler has to learn which are equal."""
        places = [(v, at) for v in self.made for at, n in enumerate(v.shape) if n == number and v.dynamic[at]]
        return self.extent(*self.random.choice(places[-6:])) if places else None

    def converted(self, name, x, element):
        return self.op(x.array, f"arith.{name} {x.name} : {x.type} to $", element, x.dynamic)

    def argument(self, array, element=None):
        dynamic = [
            n in self.hidden or any(v.dynamic[at] for v in self.made for at, m in enumerate(v.shape) if m == n)
            for n in array.shape
        ]
        self.inputs.append(given := self.op(array, "", element, dynamic))
        return given

    def constant(self, array, stored, element=None):
        return self.op(array, f'arith.constant dense<"0x{stored.tobytes().hex()}"> : $', element)

    def leaf(self, shape, scale=1.0, constant=0.5):
        array = (self.numbers.uniform(-1, 1, shape) * scale).astype(self.dtype)
        if self.inputs and self.random.random() < constant:
            stored = {"f16": array.astype("f2"), "bf16": (array.view(f"u{array.itemsize}") >> 16).astype("u2")}
            return self.constant(array.astype("f8"), stored.get(self.element, array))
        given = self.argument(array.astype("f8"), "f32" if self.is_narrow else None)
        return self.converted("truncf", given, self.element) if self.is_narrow else given

    def pick(self, wanted=lambda value: True, rank=None):
        fitting = [v for v in self.values if wanted(v) and rank in (None, v.rank) and v.array.size <= MOST_ELEMENTS]
        if fitting and self.random.random() < 0.9:
            return fitting[-1] if self.random.random() < 0.7 else self.random.choice(fitting)
        rank = rank or self.random.randint(1, 4)
        return self.leaf([self.random.choice(EXTENTS[: 16 - 2 * rank]) for _ in range(rank)], constant=0.2)

    def empty(self, shape, element=None):
        extents = [self.any_extent(n) for n in shape]
        return self.op(
            np.zeros(shape), f"tensor.empty({listed(filter(None, extents))}) : $", element, list(map(bool, extents))
        )

    def filled(self, shape, number="%zero", element=None):
        empty = self.empty(shape, element)
        number = self.scalar(f"arith.constant 0 : {element}") if element else number
        text = f"linalg.fill ins({number} : {empty.element}) outs({empty.name} : $) -> $"
        return self.op(empty.array + (number == "%one"), text, element, empty.dynamic)

    def generic(self, array, operands, start, maps, loops, body):
        kinds = listed('"parallel"' if f"d{n}" in maps[-1] else '"reduction"' for n in range(loops))
        spelt = listed(f"affine_map<({listed(dimensions(range(loops)))}) -> ({listed(each)})>" for each in maps)
        arguments = listed(f"%x{n}: {v.element}" for n, v in enumerate([*operands, start]))
        return self.op(
            array,
            f"linalg.generic {{indexing_maps = [{spelt}], iterator_types = [{kinds}]}} "
            f"ins({listed(v.name for v in operands)} : {listed(v.type for v in operands)}) outs({start.name} : $) "
            f"{{\n^bb0({arguments}):\n{body}\nlinalg.yield %r : T\n}} -> $".replace(" T", f" {start.element}"),
            start.element,
            start.dynamic,
        )

    def unary(self):
        x, (body, model) = self.pick(), self.random.choice(list(UNARY.items()))
        return self.generic(model(x.array), [x], self.filled(x.shape), [dimensions(range(x.rank))] * 2, x.rank, body)

    def binary(self, x=None):
        x, (name, model) = x or self.pick(), self.random.choice(list(BINARY.items()))
        kept = [n for n in range(x.rank) if self.random.random() < 0.6]
        shape = tuple(x.shape[n] for n in kept)
        y = self.random.choice([*(v for v in self.values if v.shape == shape), None]) or self.leaf(shape, constant=0.8)
        wide = y.array.reshape([n if at in kept else 1 for at, n in enumerate(x.shape)])
        maps = [dimensions(range(x.rank)), dimensions(kept), dimensions(range(x.rank))]
        return self.generic(
            model(x.array, wide), [x, y], self.filled(x.shape), maps, x.rank, f"%r = arith.{name} %x0, %x1 : T"
        )

    def epilogue(self):
        x = self.random.choice([self.product, self.convolution])()
        for _ in range(self.random.randint(1, 4)):
            x = self.binary(x)
        return x

    def reduction(self):
        x, name = self.pick(), self.random.choice(["addf", "maximumf"])
        x = self.pad(x) if x.rank and self.random.random() < 0.3 else x
        kept = [n for n in range(x.rank) if self.random.random() < 0.6]
        gone = tuple(n for n in range(x.rank) if n not in kept)
        start = self.leaf([x.shape[n] for n in kept])
        array = BINARY[name](start.array, BINARY[name].reduce(x.array, gone))
        return self.generic(
            array, [x], start, [dimensions(range(x.rank)), dimensions(kept)], x.rank, f"%r = arith.{name} %x0, %x1 : T"
        )

    def look_up(self):
        table = self.pick(rank=2)
        rows = self.numbers.integers(0, table.shape[0], self.random.choice(EXTENTS))
        indices = self.argument(rows, "i64")
        body = "%i = arith.index_cast %x0 : i64 to index\n%j = linalg.index 1 : index\n"
        body += f"%r = tensor.extract {table.name}[%i, %j] : {table.type}"
        # With few columns, each lane looks up a row of its own.
        array = table.array[rows][:, : self.random.choice([1, 2, None])]
        return self.generic(array, [indices], self.filled(array.shape), [["d0"], ["d0", "d1"]], 2, body)

    def transpose(self, x=None, order=None):
        x = x or self.pick()
        if not (order := order or self.random.sample(range(x.rank), x.rank)):
            return x
        array, extents = x.array.transpose(order), listed(self.extent(x, n) for n in order if x.dynamic[n])
        empty = self.op(array, f"tensor.empty({extents}) : $", x.element, [x.dynamic[n] for n in order])
        text = f"linalg.transpose ins({x.name} : {x.type}) outs({empty.name} : $) permutation = {order}"
        return self.op(array, text, x.element, empty.dynamic)

    def reshape(self):
        x = self.pick(lambda value: value.rank)
        at = self.random.randrange(x.rank)
        if at + 1 < x.rank and self.random.random() < 0.6:
            shape = [*x.shape[:at], x.shape[at] * x.shape[at + 1], *x.shape[at + 2 :]]
            dynamic = [*x.dynamic[:at], any(x.dynamic[at : at + 2]), *x.dynamic[at + 2 :]]
            text = "tensor.collapse_shape {} {} : {} into $"
        else:
            factor = self.random.choice([n for n in range(1, x.shape[at] + 1) if x.shape[at] % n == 0])
            shape = [*x.shape[:at], factor, x.shape[at] // factor, *x.shape[at + 1 :]]
            extents = [self.extent(x, n) if x.dynamic[n] else x.shape[n] for n in range(x.rank)]
            pair = shape[at : at + 2]
            if x.dynamic[at]:
                pair[0] = self.any_extent(factor) or factor
                divisor = self.index(factor) if pair[0] == factor else pair[0]
                pair[1] = self.scalar(f"arith.divui {extents[at]}, {divisor} : index")
            extents[at : at + 1] = pair
            dynamic = [isinstance(each, str) for each in extents]
            text = f"tensor.expand_shape {{}} {{}} output_shape [{listed(extents)}] : {{}} into $"
        groups = [[n, n + 1] if n == at else [n + (n > at)] for n in range(min(x.rank, len(shape)))]
        return self.op(x.array.reshape(shape), text.format(x.name, groups, x.type), dynamic=dynamic)

    def broadcast(self):
        """As PyTorch's is exported, where a dynamic extent may be 1."""
        x = self.pick(lambda value: value.rank and value.array.size < 2000)
        shape = [self.random.choice(EXTENTS[:5]) if n == 1 else n for n in x.shape]
        one, zero, body = self.index(1), self.index(0), ""
        for n in range(x.rank):
            body += f"%i{n} = linalg.index {n} : index\n%u{n} = arith.cmpi eq, {self.extent(x, n)}, {one} : index\n"
            body += f"%j{n} = arith.select %u{n}, {zero}, %i{n} : index\n"
        body += f"%r = tensor.extract {x.name}[{listed(f'%j{n}' for n in range(x.rank))}] : {x.type}"
        start, every = self.filled(shape), dimensions(range(x.rank))
        return self.generic(np.broadcast_to(x.array, shape), [start], start, [every, every], x.rank, body)

    def slice(self):
        x = self.pick(lambda value: value.rank)
        starts, strides = [self.random.randrange(n) // 2 for n in x.shape], self.random.choices([1, 1, 2], k=x.rank)
        if self.random.random() < 0.3:
            at = self.random.randrange(x.rank)
            starts[at], strides[at] = x.shape[at] - 1 - starts[at], -strides[at]
        array = x.array[tuple(slice(start, None, stride) for start, stride in zip(starts, strides, strict=True))]
        lengths = list(array.shape)
        for n in (n for n in range(x.rank) if x.dynamic[n] and strides[n] > 0):
            rest = self.scalar(f"arith.subi {self.extent(x, n)}, {self.index(starts[n])} : index")
            lengths[n] = self.scalar(f"arith.ceildivsi {rest}, {self.index(strides[n])} : index")
        text = f"tensor.extract_slice {x.name}{starts} [{listed(lengths)}] {strides} : {x.type} to $"
        return self.op(array, text, dynamic=[isinstance(each, str) for each in lengths])

    def pad(self, x=None, low=None):
        x = x or self.pick(lambda value: value.rank)
        high = low or self.random.choices([0, 0, 1, 2], k=x.rank)
        low, number = low or self.random.choices([0, 0, 1, 3], k=x.rank), self.random.choice(["%zero", "%one"])
        array = np.pad(x.array, list(zip(low, high, strict=True)), constant_values=number == "%one")
        body = f"^bb0({listed(f'%i{n}: index' for n in range(x.rank))}): tensor.yield {number} : {self.element}"
        return self.op(
            array, f"tensor.pad {x.name} low{low} high{high} {{ {body} }} : {x.type} to $", dynamic=x.dynamic
        )

    def concatenate(self):
        x = self.pick(lambda value: value.rank)
        along = self.random.randrange(x.rank)
        alike = [
            v
            for v in self.values
            if v.rank == x.rank and all(v.shape[n] == x.shape[n] for n in range(x.rank) if n != along)
        ]
        pieces = [x, *self.random.choices([*alike, self.leaf(x.shape)], k=self.random.randint(1, 2))]
        self.random.shuffle(pieces)
        text = f"tensor.concat dim({along}) {listed(v.name for v in pieces)} : ({listed(v.type for v in pieces)}) -> $"
        dynamic = [(any if n == along else all)(v.dynamic[n] for v in pieces) for n in range(x.rank)]
        return self.op(np.concatenate([v.array for v in pieces], along), text, dynamic=dynamic)

    def named(self, name, array, operands, attributes="", start=None):
        start = start or (self.filled(array.shape) if self.random.random() < 0.7 else self.leaf(array.shape))
        inputs = f"{listed(v.name for v in operands)} : {listed(v.type for v in operands)}"
        combine, text = (
            np.maximum if "max" in name else np.add,
            f"linalg.{name} {attributes} ins({inputs}) outs({start.name} : $) -> $",
        )
        return self.op(combine(start.array, array), text, start.element, start.dynamic)

    def each(self, array, operands, body, element=None):
        """The first operand has the result's shape, and the others its last dimensions."""
        every = dimensions(range(array.ndim))
        maps = [every[array.ndim - each.rank :] for each in operands]
        return self.generic(array, operands, self.empty(array.shape, element), [*maps, every], array.ndim, body)

    def bytes(self, shape, constant):
        """Extremes are common, so that a sum which saturates shows."""
        array = self.numbers.integers(-200, 200, shape).clip(-128, 127)
        if self.inputs and self.random.random() < constant:
            return self.constant(array, array.astype("i1"), "i8")
        return self.argument(array, "i8")

    def dequantised(self, shape, constant, element):
        """Bytes less a zero point, as i32 or scaled to reals. Both may differ along the last dimension."""
        sign, own = self.random.choice("su"), shape[-1:] if self.random.random() < 0.4 else []
        x, zero_point = self.bytes(shape, constant), self.bytes(own, 0.7)
        wide, offset = (each.array % 256 if sign == "u" else each.array for each in (x, zero_point))
        body = f"%w = arith.ext{sign}i %x0 : i8 to i32\n%z = arith.ext{sign}i %x1 : i8 to i32\n"
        if self.random.random() < 0.3:
            offset, body = 0, f"{body.partition('%z')[0]}%z = arith.constant 0 : i32\n"
        whole = self.each(wide - offset, [x, zero_point], body + "%r = arith.subi %w, %z : i32", "i32")
        if element == "i32":
            return whole
        scale = self.leaf(own, 0.002, constant=0.7)
        body = "%f = arith.sitofp %x0 : i32 to T\n%r = arith.mulf %f, %x1 : T"
        return self.each(whole.array * scale.array, [whole, scale], body)

    def from_integers(self, sums):
        self.sums.append(sums)
        body = f"%f = arith.sitofp %x0 : {sums.element} to f32\n"
        body += "%s = arith.constant 9.5367431640625e-7 : f32\n%r = arith.mulf %f, %s : f32"
        reals = self.each(sums.array.astype("f4").astype("f8") / 2**20, [sums], body, "f32")
        return (
            reals
            if self.element == "f32"
            else self.converted("truncf" if self.is_narrow else "extf", reals, self.element)
        )

    def in_bf16(self, shape, constant):
        bits = (self.numbers.uniform(-0.5, 0.5, shape).astype("f4").view("u4") >> 16).astype("u2")
        array = (bits.astype("u4") << 16).view("f4").astype("f8")
        if self.inputs and self.random.random() < constant:
            return self.converted("extf", self.constant(array, bits, "bf16"), "f32")
        return self.converted("extf", self.converted("truncf", self.argument(array), "bf16"), "f32")

    def narrow_product(self):
        rows, depth, columns = (self.random.choice(each) for each in (EXTENTS, EXTENTS[2:], EXTENTS[3:]))
        kind = self.random.choice(["i32", "i64", *["weights", "reals", "bf16"] * (self.element == "f32")])

        def operand(shape, constant):
            if kind == "bf16":
                return self.in_bf16(shape, constant)
            return self.dequantised(shape, constant, "i32" if kind[0] == "i" else "f32")

        x = self.leaf([rows, depth]) if kind == "weights" else self.transpose(operand([depth, rows], 0), [1, 0])
        y = operand([depth, columns], 0.7)
        if kind[0] != "i":
            return self.named("matmul", x.array @ y.array, [x, y])
        return self.from_integers(
            self.named("matmul", x.array @ y.array, [x, y], start=self.filled((rows, columns), element=kind))
        )

    def quantised_convolution(self):
        channels, filters, side = (self.random.choice(each) for each in (EXTENTS[:9], EXTENTS[:11], EXTENTS[3:9]))
        size, stride = self.random.choice([1, 3]), self.random.choice([1, 2])
        x, weights = self.bytes([2, channels, side, side], 0), self.bytes([filters, channels, size, size], 0.85)
        points = [self.random.choice([0, -128, 5]) for _ in range(2)]
        windows = np.lib.stride_tricks.sliding_window_view(x.array - points[0], (size, size), (2, 3))[
            :, :, ::stride, ::stride
        ]
        array = np.einsum(WINDOWS["conv_2d_nchw_fchw"], windows, weights.array - points[1])
        zeros = [SimpleNamespace(name=self.scalar(f"arith.constant {n} : i32"), type="i32") for n in points]
        steps = f"{{strides = dense<{stride}> : vector<2xi64>, dilations = dense<1> : vector<2xi64>}}"
        start = self.filled(array.shape, element="i32")
        return self.from_integers(self.named("conv_2d_nchw_fchw_q", array, [x, weights, *zeros], steps, start))

    def dequantised_convolution(self):
        if self.element != "f32":
            return self.convolution()
        channels, filters, side = (self.random.choice(each) for each in (EXTENTS[2:9], EXTENTS[3:11], EXTENTS[3:9]))

        def reals(shape, constant):
            x, sign, point = self.bytes(shape, constant), self.random.choice("su"), self.random.choice([0, 7, 200])
            body = f"%w = arith.ext{sign}i %x0 : i8 to i64\n%z = arith.constant {point} : i64\n"
            body += "%d = arith.subi %w, %z : i64\n%f = arith.sitofp %d : i64 to T\n"
            body += "%s = arith.constant 0.001953125 : T\n%r = arith.mulf %f, %s : T"
            return self.each(((x.array % 256 if sign == "u" else x.array) - point) / 512, [x], body)

        x, weights = self.pad(reals([1, channels, side, side], 0), [0, 0, 1, 1]), reals([filters, channels, 3, 3], 0.85)
        windows = np.lib.stride_tricks.sliding_window_view(x.array, (3, 3), (2, 3))
        return self.named(
            "conv_2d_nchw_fchw", np.einsum(WINDOWS["conv_2d_nchw_fchw"], windows, weights.array), [x, weights]
        )

    def transposed_convolution(self):
        x = self.pick(lambda value: value.array.size < 1500, rank=3)
        step, size, low, high = (self.random.randint(*each) for each in ((2, 4), (1, 6), (0, 5), (0, 5)))
        spread = np.zeros([*x.shape[:2], max(size, low + (x.shape[2] - 1) * step + 1 + high)])
        spread[:, :, low::step][:, :, : x.shape[2]] = x.array
        lengths = [self.extent(x, n) if x.dynamic[n] else x.shape[n] for n in range(3)]
        room = [each for each in lengths if isinstance(each, str)]
        if x.dynamic[2]:
            apart = self.scalar(f"arith.muli {room.pop()}, {self.index(step)} : index")
            room.append(self.scalar(f"arith.addi {apart}, {self.index(spread.shape[2] - x.shape[2] * step)} : index"))
        zeros = self.op(spread, f"tensor.splat %zero{f'[{listed(room)}]' if room else ''} : $", dynamic=x.dynamic)
        text = f"tensor.insert_slice {x.name} into {zeros.name}[0, 0, {low}] [{listed(lengths)}] [1, 1, {step}]"
        text += f" : {x.type} into $"
        weights = self.leaf(
            [self.random.choice(EXTENTS[:11]), x.shape[1], size], (x.shape[1] * size) ** -0.5, constant=0.7
        )
        array = np.einsum("ncwi,fci->nfw", np.lib.stride_tricks.sliding_window_view(spread, size, 2), weights.array)
        return self.named("conv_1d_ncw_fcw", array, [self.op(spread, text, dynamic=x.dynamic), weights])

    def attention(self):
        q = self.pick(lambda value: value.array.size < 3000, rank=3)
        (heads, _, features), length = q.shape, self.random.choice(EXTENTS)
        keys, values = (
            self.leaf([heads, length, features], features**-0.5, 0.1),
            self.leaf([heads, length, 8], constant=0.1),
        )
        keys = self.transpose(keys, [0, 2, 1])
        scores = self.binary(self.named("batch_matmul", q.array @ keys.array, [q, keys]))
        every, rows = dimensions(range(3)), dimensions(range(2))

        def along_keys(name, x, start):
            array = BINARY[name](start.array, BINARY[name].reduce(x.array, 2))
            return self.generic(array, [x], start, [every, rows], 3, f"%r = arith.{name} %x0, %x1 : T")

        def with_row(array, operands, body):
            return self.generic(array, operands, self.empty(array.shape), [every, rows, every], 3, body)

        tops = along_keys("maximumf", scores, self.filled(scores.shape[:2]))
        body = "%d = arith.subf %x0, %x1 : T\n%r = math.exp %d : T"
        weights = with_row(np.exp(scores.array - tops.array[..., None]), [scores, tops], body)
        sums = along_keys("addf", weights, self.filled(tops.shape, "%one"))
        weights = with_row(weights.array / sums.array[..., None], [weights, sums], "%r = arith.divf %x0, %x1 : T")
        self.values += self.random.choice([[], [], [scores], [sums], [weights]])
        return self.named("batch_matmul", weights.array @ values.array, [weights, values])

    def product(self):
        x = self.pick(rank=self.random.choice([2, 2, 3]))
        shape = [
            *x.shape[:-2],
            x.shape[-1],
            self.random.choice([*EXTENTS, 130] if x.array.size < 2000 else EXTENTS[:5]),
        ]
        if self.random.random() < 0.5:
            y = self.leaf(shape, x.shape[-1] ** -0.5, constant=0.6)
        else:
            y = self.transpose(self.leaf(shape[::-1], x.shape[-1] ** -0.5), list(range(x.rank))[::-1])
        return self.named("matmul" if x.rank == 2 else "batch_matmul", x.array @ y.array, [x, y])

    def convolution(self):
        x = self.pick(rank=4)
        size, stride, dilation = (self.random.choice(each) for each in ([1, 2, 3, 3], [1, 1, 2], [1, 1, 1, 2]))
        filters, kind = self.random.choice(EXTENTS[:12]), self.random.choice(list(WINDOWS))
        if self.random.random() < 0.2:
            # Large enough for Winograd's form.
            x = self.leaf(
                [self.random.randint(1, 2), 33, *self.random.choice([(12, 14), (24, 24), (16, 20)])], constant=0
            )
            size, stride, dilation, filters, kind = 3, 1, 1, 36, "conv_2d_nchw_fchw"
        reach, spatial = (size - 1) * dilation + 1, (1, 2) if "nhwc" in kind else (2, 3)
        x = self.pad(x, [reach // 2 * (n in spatial) for n in range(4)])
        windows = np.lib.stride_tricks.sliding_window_view(x.array, (reach, reach), spatial)
        windows = windows[
            (*(slice(None, None, stride if n in spatial else 1) for n in range(4)), *[slice(None, None, dilation)] * 2)
        ]
        extents = {"f": filters, "c": x.shape[3 if "nhwc" in kind else 1], "i": size, "j": size}
        shape = [extents[letter] for letter in WINDOWS[kind].split(",")[1].split("-")[0]]
        weights = self.leaf(shape, math.prod(shape) ** -0.3, constant=0.85)
        array = (
            windows.max((4, 5)) if "max" in kind else np.einsum(WINDOWS[kind], windows, weights.array, optimize=True)
        )
        steps = f"{{strides = dense<{stride}> : vector<2xi64>, dilations = dense<{dilation}> : vector<2xi64>}}"
        return self.named(kind, array, [x, weights], steps)

    def opaque(self):
        """An op that ends one graph, so that the next begins."""
        x = self.pick()
        array = x.array.copy()
        array[(0,) * x.rank] = 1
        self.lines.append(f"%c{self.count} = arith.constant 0 : index")
        return self.op(
            array, f"tensor.insert %one into {x.name}[{listed([f'%c{self.count}'] * x.rank)}] : $", dynamic=x.dynamic
        )

    def through_memory(self):
        """A tensor keeps what its buffer held when it was taken, whatever is stored there before or after a use."""
        x, is_late = self.pick(), self.random.random() < 0.6
        self.lines.append(f"{(zero := f'%c{self.count}')} = arith.constant 0 : index")
        buffer, type_ = f"%b{self.count}", x.type.replace("tensor", "memref")
        taken, store = (
            f"bufferization.to_tensor {buffer} : {type_} to $",
            f"memref.store %one, {buffer}[{listed([zero] * x.rank)}] : {type_}",
        )
        self.lines.append(f"{buffer} = bufferization.to_buffer {x.name} : {x.type} to {type_}")
        before = self.op(x.array, taken, dynamic=x.dynamic)
        self.lines += [] if is_late else [store]
        self.values.append(self.binary(before))
        self.lines += [store] if is_late else []
        array = x.array.copy()
        array[(0,) * x.rank] = 1
        return self.binary(self.op(array, taken, dynamic=x.dynamic))


WINDOWS = {
    "conv_2d_nchw_fchw": "nchwij,fcij->nfhw",
    "conv_2d_nhwc_hwcf": "nhwcij,ijcf->nhwf",
    "depthwise_conv_2d_nchw_chw": "nchwij,cij->nchw",
    "pooling_nchw_max": "nchwij,ij->nchw",
}
STEPS = [
    *[Graph.unary, Graph.binary, Graph.reshape, Graph.transpose, Graph.product, Graph.concatenate] * 2,
    *[Graph.epilogue, Graph.reduction, Graph.look_up, Graph.slice, Graph.pad, Graph.convolution, Graph.opaque],
    *[
        Graph.through_memory,
        Graph.broadcast,
        Graph.attention,
        Graph.attention,
        Graph.convolution,
        Graph.transposed_convolution,
    ],
    *[Graph.narrow_product, Graph.narrow_product, Graph.quantised_convolution, Graph.dequantised_convolution],
]
