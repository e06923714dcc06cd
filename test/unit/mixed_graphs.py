"""Random graphs on tensors of mixed types. Each op is defined on every input and rounds in one way only."""

import math
import random

import numpy as np

INTEGERS, REALS = ["i8", "i16", "i32", "i64"], ["f16", "bf16", "f32", "f64"]
DTYPES = {
    "i1": "?",
    "i8": "i1",
    "i16": "i2",
    "i32": "i4",
    "i64": "i8",
    "f16": "f2",
    "bf16": "f4",
    "f32": "f4",
    "f64": "f8",
}
"""As the C++ has them."""
ON_INTEGERS = ["addi", "subi", "muli", "andi", "ori", "xori", "minsi", "maxui"]
ON_REALS = ["addf", "subf", "mulf", "divf", "maximumf", "minimumf"]


def tensor(shape, element):
    return f"tensor<{''.join(f'{n}x' for n in shape)}{element}>"


class Value:
    def __init__(self, name, shape, element):
        self.name, self.shape, self.element, self.type = name, tuple(shape), element, tensor(shape, element)


class Graph:
    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), np.random.default_rng(seed)
        self.lines, self.inputs, self.arrays, self.resources, self.values = [], [], [], {}, []
        self.values.append(self.leaf(self.random.choices([1, 2, 3, 5], k=2), self.random.choice(INTEGERS + REALS)))
        steps = [self.binary, self.binary, self.cast, self.cast, self.choose, self.branch, self.product, self.total]
        steps += [self.transpose, self.pad, self.join, self.repeat]
        for _ in range(self.random.randint(4, 10)):
            self.values.append(self.random.choice(steps)(self.random.choice(self.values[-3:])))
        self.results = list(dict.fromkeys([self.values[-1], self.random.choice(self.values[1:])]))

    def text(self):
        parameters = ", ".join(f"{each.name}: {each.type}" for each in self.inputs)
        names, types = (", ".join(getattr(each, part) for each in self.results) for part in ("name", "type"))
        blobs = ", ".join(f'{name}: "0x08000000{data.hex()}"' for name, data in self.resources.items())
        body = "\n".join(self.lines)
        text = f"func.func @top({parameters}) -> ({types}) {{\n{body}\nreturn {names} : {types}\n}}\n"
        return f"{text}{{-# dialect_resources: {{ builtin: {{ {blobs} }} }} #-}}\n" if blobs else text

    def op(self, text, shape, element):
        value = Value(f"%v{len(self.lines)}", shape, element)
        self.lines.append(f"{value.name} = {text.replace('$', value.type)}")
        return value

    def array(self, shape, element):
        if element in REALS:  # Eight bits of it count, which every type holds.
            array = self.numbers.integers(-255, 256, shape) * 2.0 ** self.numbers.integers(-9, -2, shape)
        else:
            array = self.numbers.integers(-(2**63), 2**63, shape) >> (63 if element == "i1" else 0)
        return array.astype(DTYPES[element])

    def leaf(self, shape, element):
        array, kind = self.array(shape, element), self.random.choice(["input", "input", "dense", "splat", "resource"])
        if kind == "input" or not self.inputs:
            self.inputs.append(Value(f"%a{len(self.inputs)}", shape, element))
            self.arrays.append(array)
            return self.inputs[-1]
        if kind == "resource":
            stored = (array.view("u4") >> 16).astype("u2") if element == "bf16" else array
            self.resources[name := f"w{len(self.resources)}"] = stored.tobytes()
            return self.op(f"arith.constant dense_resource<{name}> : $", shape, element)
        numbers = array.flat[0].item() if kind == "splat" else array.tolist()
        return self.op(f"arith.constant dense<{str(numbers).lower()}> : $", shape, element)

    def like(self, x):
        peers = [each for each in self.values if each.type == x.type]
        return self.random.choice(peers) if peers and self.random.random() < 0.4 else self.leaf(x.shape, x.element)

    def splat(self, number, x):
        return self.op(
            f"arith.constant dense<{float(number) if x.element in REALS else number}> : $", x.shape, x.element
        )

    def binary(self, x, y=None, name=None):
        name = name or self.random.choice(ON_REALS if x.element in REALS else ON_INTEGERS)
        return self.op(f"arith.{name} {x.name}, {(y or self.like(x)).name} : $", x.shape, x.element)

    def cast(self, x):
        element = self.random.choice([each for each in INTEGERS + REALS if each != x.element])
        old, new = (int(each.lstrip("bfi")) for each in (x.element, element))
        if x.element in INTEGERS:
            names = ["sitofp", "uitofp"] if element in REALS else ["trunci"] if new < old else ["extsi", "extui"]
        elif element in INTEGERS:
            x, names = (
                self.binary(self.binary(x, self.splat(-99, x), "maxnumf"), self.splat(99, x), "minnumf"),
                ["fptosi"],
            )
        elif old == new:
            x, names = self.op(f"arith.extf {x.name} : {x.type} to $", x.shape, "f32"), ["truncf"]
        else:
            names = ["truncf" if new < old else "extf"]
        return self.op(f"arith.{self.random.choice(names)} {x.name} : {x.type} to $", x.shape, element)

    def choose(self, x):
        test = (
            "cmpf " + self.random.choice(["olt", "uge"])
            if x.element in REALS
            else "cmpi " + self.random.choice(["slt", "ugt"])
        )
        if self.random.random() < 0.5:
            mask = self.op(f"arith.{test}, {x.name}, {self.like(x).name} : {x.type}", x.shape, "i1")
        else:
            mask = self.leaf(x.shape, "i1")
        return self.op(f"arith.select {mask.name}, {x.name}, {self.like(x).name} : {mask.type}, $", x.shape, x.element)

    def branch(self, x):
        flag, other, name = self.leaf((1,), "i1"), self.like(x), "mulf" if x.element in REALS else "muli"
        zero = self.op("arith.constant 0 : index", (), "index")
        condition = self.op(f"tensor.extract {flag.name}[{zero.name}] : {flag.type}", (), "i1")
        computed = f"%r = arith.{name} {x.name}, {other.name} : $\nscf.yield %r : $"
        second = self.random.choice([computed.replace("mul", "add"), f"scf.yield {other.name} : $"])
        return self.op(f"scf.if {condition.name} -> $ {{\n{computed}\n}} else {{\n{second}\n}}", x.shape, x.element)

    def repeat(self, x):
        other, name = self.like(x), "addf" if x.element in REALS else "addi"
        body = f"%r = arith.{name} %t, {other.name} : $\naffine.yield %r : $"
        return self.op(f"affine.for %i = 0 to 3 iter_args(%t = {x.name}) -> $ {{\n{body}\n}}", x.shape, x.element)

    def product(self, x):
        shape = (x.shape[0], self.random.choice([1, 2, 4]))
        y, start = self.leaf((x.shape[1], shape[1]), x.element), self.leaf(shape, x.element)
        return self.op(
            f"linalg.matmul ins({x.name}, {y.name} : {x.type}, {y.type}) outs({start.name} : $) -> $", shape, x.element
        )

    def total(self, x):
        start, name = self.leaf(x.shape[:1], x.element), "addf" if x.element in REALS else "maxsi"
        operands = f"ins({x.name} : {x.type}) outs({start.name} : $) dimensions = [1]"
        row = self.op(f"linalg.reduce {{arith.{name}}} {operands}", start.shape, x.element)
        shape = (math.prod(row.shape), 1)
        return self.op(
            f"tensor.expand_shape {row.name} [[0, 1]] output_shape {list(shape)} : {row.type} into $", shape, x.element
        )

    def transpose(self, x):
        empty = self.op("tensor.empty() : $", x.shape[::-1], x.element)
        operands = f"ins({x.name} : {x.type}) outs({empty.name} : $)"
        return self.op(f"linalg.transpose {operands} permutation = [1, 0]", empty.shape, x.element)

    def pad(self, x):
        fill = self.op(f"arith.constant {1.5 if x.element in REALS else -3} : {x.element}", (), x.element)
        body = f"^bb0(%i: index, %j: index):\ntensor.yield {fill.name} : {x.element}"
        shape = (x.shape[0] + 1, x.shape[1] + 1)
        padded = self.op(f"tensor.pad {x.name} low[1, 0] high[0, 1] {{\n{body}\n}} : {x.type} to $", shape, x.element)
        return self.op(
            f"tensor.extract_slice {padded.name}[0, 1] {list(x.shape)} [1, 1] : {padded.type} to $", x.shape, x.element
        )

    def join(self, x):
        y = self.leaf((1, x.shape[1]), x.element)
        shape = (x.shape[0] + 1, x.shape[1])
        return self.op(f"tensor.concat dim(0) {x.name}, {y.name} : ({x.type}, {y.type}) -> $", shape, x.element)
