"""Random graphs like those of neural networks, each with a model in numpy that computes in doubles."""

import math
import random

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
    def __init__(self, name, array, element):
        self.name, self.array, self.shape, self.rank = name, array, array.shape, array.ndim
        self.type = f"tensor<{''.join(f'{n}x' for n in array.shape)}{element}>"


class Graph:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.element = self.random.choice(["f32", "f32", "f32", "f64", "f16", "bf16"])
        self.is_narrow = self.element.endswith("16")
        self.dtype = np.dtype("f8" if self.element == "f64" else "f4")
        """Of the arguments and results. The program converts them if its own type is narrower."""
        self.lines, self.inputs, self.values, self.count = [], [], [], 0
        for _ in range(self.random.randint(3, 12)):
            self.values.append(self.random.choice(STEPS)(self))
        self.results = list(dict.fromkeys([self.values[-1], *self.random.sample(self.values, 2)]))
        if self.is_narrow:
            self.results = [self.op(v.array, f"arith.extf {v.name} : {v.type} to $", "f32") for v in self.results]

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

    def op(self, array, text, element=None):
        """In the text, `$` is the type of the result."""
        self.count += 1
        value = Value(f"%v{self.count}", np.asarray(array), element or self.element)
        self.lines += [f"{value.name} = {text}".replace("$", value.type)] if text else []
        return value

    def leaf(self, shape, scale=1.0, constant=0.5):
        array = (self.numbers.uniform(-1, 1, shape) * scale).astype(self.dtype)
        if self.inputs and self.random.random() < constant:
            stored = {"f16": array.astype("f2"), "bf16": (array.view(f"u{array.itemsize}") >> 16).astype("u2")}
            bits = stored.get(self.element, array).tobytes().hex()
            return self.op(array.astype("f8"), f'arith.constant dense<"0x{bits}"> : $')
        self.inputs.append(given := self.op(array.astype("f8"), "", "f32" if self.is_narrow else None))
        return self.op(given.array, f"arith.truncf {given.name} : {given.type} to $") if self.is_narrow else given

    def pick(self, wanted=lambda value: True, rank=None):
        fitting = [v for v in self.values if wanted(v) and rank in (None, v.rank) and v.array.size <= MOST_ELEMENTS]
        if fitting and self.random.random() < 0.9:
            return fitting[-1] if self.random.random() < 0.7 else self.random.choice(fitting)
        rank = rank or self.random.randint(1, 4)
        return self.leaf([self.random.choice(EXTENTS[: 16 - 2 * rank]) for _ in range(rank)], constant=0.2)

    def filled(self, shape, number="%zero"):
        empty = self.op(np.zeros(shape), "tensor.empty() : $")
        return self.op(
            empty.array + (number == "%one"), f"linalg.fill ins({number} : {self.element}) outs({empty.name} : $) -> $"
        )

    def generic(self, array, operands, start, maps, loops, body):
        kinds = listed('"parallel"' if f"d{n}" in maps[-1] else '"reduction"' for n in range(loops))
        spelt = listed(f"affine_map<({listed(dimensions(range(loops)))}) -> ({listed(each)})>" for each in maps)
        arguments = listed(
            f"%x{n}: {v.type.rpartition('x')[2].rpartition('<')[2][:-1]}" for n, v in enumerate([*operands, start])
        )
        return self.op(
            array,
            f"linalg.generic {{indexing_maps = [{spelt}], iterator_types = [{kinds}]}} "
            f"ins({listed(v.name for v in operands)} : {listed(v.type for v in operands)}) outs({start.name} : $) "
            f"{{\n^bb0({arguments}):\n{body}\nlinalg.yield %r : T\n}} -> $".replace(" T", f" {self.element}"),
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
        self.inputs.append(indices := self.op(rows, "", "i64"))
        body = "%i = arith.index_cast %x0 : i64 to index\n%j = linalg.index 1 : index\n"
        body += f"%r = tensor.extract {table.name}[%i, %j] : {table.type}"
        array = table.array[rows]
        return self.generic(array, [indices], self.filled(array.shape), [["d0"], ["d0", "d1"]], 2, body)

    def transpose(self, x=None):
        x = x or self.pick()
        order = self.random.sample(range(x.rank), x.rank)
        if not order:
            return x
        array = x.array.transpose(order)
        empty = self.op(array, "tensor.empty() : $")
        return self.op(array, f"linalg.transpose ins({x.name} : {x.type}) outs({empty.name} : $) permutation = {order}")

    def reshape(self):
        x = self.pick(lambda value: value.rank)
        at = self.random.randrange(x.rank)
        if at + 1 < x.rank and self.random.random() < 0.6:
            shape = [*x.shape[:at], x.shape[at] * x.shape[at + 1], *x.shape[at + 2 :]]
            text = "tensor.collapse_shape {} {} : {} into $"
        else:
            factor = self.random.choice([n for n in range(1, x.shape[at] + 1) if x.shape[at] % n == 0])
            shape = [*x.shape[:at], factor, x.shape[at] // factor, *x.shape[at + 1 :]]
            text = f"tensor.expand_shape {{}} {{}} output_shape {shape} : {{}} into $"
        groups = [[n, n + 1] if n == at else [n + (n > at)] for n in range(min(x.rank, len(shape)))]
        return self.op(x.array.reshape(shape), text.format(x.name, groups, x.type))

    def slice(self):
        x = self.pick(lambda value: value.rank)
        starts, strides = [self.random.randrange(n) // 2 for n in x.shape], self.random.choices([1, 1, 2], k=x.rank)
        if self.random.random() < 0.3:
            at = self.random.randrange(x.rank)
            starts[at], strides[at] = x.shape[at] - 1 - starts[at], -strides[at]
        array = x.array[tuple(slice(start, None, stride) for start, stride in zip(starts, strides, strict=True))]
        return self.op(array, f"tensor.extract_slice {x.name}{starts} {list(array.shape)} {strides} : {x.type} to $")

    def pad(self, x=None, low=None):
        x = x or self.pick(lambda value: value.rank)
        high = low or self.random.choices([0, 0, 1, 2], k=x.rank)
        low, number = low or self.random.choices([0, 0, 1, 3], k=x.rank), self.random.choice(["%zero", "%one"])
        array = np.pad(x.array, list(zip(low, high, strict=True)), constant_values=number == "%one")
        body = f"^bb0({listed(f'%i{n}: index' for n in range(x.rank))}): tensor.yield {number} : {self.element}"
        return self.op(array, f"tensor.pad {x.name} low{low} high{high} {{ {body} }} : {x.type} to $")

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
        return self.op(np.concatenate([v.array for v in pieces], along), text)

    def named(self, name, array, operands, attributes=""):
        start = self.filled(array.shape) if self.random.random() < 0.7 else self.leaf(array.shape)
        inputs = f"{listed(v.name for v in operands)} : {listed(v.type for v in operands)}"
        combine = np.maximum if "max" in name else np.add
        return self.op(
            combine(start.array, array), f"linalg.{name} {attributes} ins({inputs}) outs({start.name} : $) -> $"
        )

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
            stored, order = self.leaf(shape[::-1], x.shape[-1] ** -0.5), list(range(x.rank))[::-1]
            empty = self.op(stored.array.T, "tensor.empty() : $")
            y = self.op(
                empty.array,
                f"linalg.transpose ins({stored.name} : {stored.type}) outs({empty.name} : $) permutation = {order}",
            )
        return self.named("matmul" if x.rank == 2 else "batch_matmul", x.array @ y.array, [x, y])

    def convolution(self):
        x = self.pick(rank=4)
        size, stride, dilation = (self.random.choice(each) for each in ([1, 2, 3, 3], [1, 1, 2], [1, 1, 1, 2]))
        filters, kind = self.random.choice(EXTENTS[:12]), self.random.choice(list(WINDOWS))
        if self.random.random() < 0.15:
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
        return self.op(array, f"tensor.insert %one into {x.name}[{listed([f'%c{self.count}'] * x.rank)}] : $")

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
        before = self.op(x.array, taken)
        self.lines += [] if is_late else [store]
        self.values.append(self.binary(before))
        self.lines += [store] if is_late else []
        array = x.array.copy()
        array[(0,) * x.rank] = 1
        return self.binary(self.op(array, taken))


WINDOWS = {
    "conv_2d_nchw_fchw": "nchwij,fcij->nfhw",
    "conv_2d_nhwc_hwcf": "nhwcij,ijcf->nhwf",
    "depthwise_conv_2d_nchw_chw": "nchwij,cij->nchw",
    "pooling_nchw_max": "nchwij,ij->nchw",
}
STEPS = [
    *[Graph.unary, Graph.binary, Graph.reshape, Graph.transpose, Graph.product, Graph.concatenate] * 2,
    *[Graph.epilogue, Graph.reduction, Graph.look_up, Graph.slice, Graph.pad, Graph.convolution, Graph.opaque],
    Graph.through_memory,
]
