"""Random designs of a few stages, which share streams, arrays and scalars in every way that Vitis frowns on.

Run in the order of the source, each is right. Some are marked as regions, and some have their stages in a loop.
"""

import random

ARRAY, SIZE = "memref<8xi32>", 8


class Design:
    def __init__(self, seed):
        self.random = rng = random.Random(seed)
        self.is_region, self.is_looped = rng.random() < 0.6, rng.random() < 0.3
        self.arrays = ["%a", "%b", "%c", "%t0", "%t1"]
        self.streams, self.functions, self.stages, self.scalars = [], [], [], ["%x"]
        count = rng.randint(2, 5)
        steps = [[] for _ in range(count)]
        for number in range(rng.randint(0, 4)):
            writer, reader = sorted(rng.sample(range(count), 2))
            items = rng.choice([4, 8, 8, 12])
            self.streams.append((f"%s{number}", f"!allo.stream<i32, {rng.choice([1, 2, 4])}>"))
            steps[writer].append(("put", self.streams[-1], items))
            steps[reader].append(("get", self.streams[-1], items - (rng.random() < 0.1 and not self.is_looped)))
        for number, own in enumerate(steps):
            own += [
                (rng.choice(["load", "store"]), (rng.choice(self.arrays), ARRAY), 4) for _ in range(rng.randint(1, 2))
            ]
            rng.shuffle(own)
            self._stage(number, own)

    def _stage(self, number, steps):
        rng, given = self.random, self.random.choice(self.scalars)
        lines = [f"%sum{number} = memref.alloca() : memref<i32>", f"affine.store {given}, %sum{number}[] : memref<i32>"]
        while steps:
            together = [step for step in steps[: rng.randint(1, 3)] if step[2] == steps[0][2]]
            steps = [step for step in steps if not any(step is each for each in together)]
            lines += [f"affine.for %i = 0 to {together[0][2]} {{", *self._body(number, together), "}"]
        lines.append(f"%r{number} = affine.load %sum{number}[] : memref<i32>")
        known = {**dict.fromkeys(self.arrays, ARRAY), **dict(self.streams), given: "i32"}
        used = {name: type_ for name, type_ in known.items() if any(f"{name}{end}" in "".join(lines) for end in "[,")}
        if self.is_region or rng.random() < 0.5:
            parameters = ", ".join(f"{name}: {type_}" for name, type_ in used.items())
            self.functions += [f"func.func private @stage{number}({parameters}) -> i32 {{", *lines]
            self.functions.append(f"return %r{number} : i32 }}")
            lines = [f"%r{number} = func.call @stage{number}({', '.join(used)}) : ({', '.join(used.values())}) -> i32"]
        self.stages += lines
        if rng.random() < 0.3:
            self.scalars.append(f"%r{number}")

    def _body(self, number, steps):
        yield f"%v0 = affine.load %sum{number}[] : memref<i32>"
        for n, (kind, (name, type_), _) in enumerate(steps):
            index = self.random.choice(["%i", "%i + 4", "%i * 2", "%i * 2 + 1"])
            if kind == "put":
                yield f"allo.stream_put({name}, [], %v{n}) : {type_} contains i32"
            elif kind == "store":
                yield f"affine.store %v{n}, {name}[{index}] : {type_}"
            yield {
                "get": f"%w{n} = allo.stream_get({name}, []) : {type_} -> i32",
                "load": f"%w{n} = affine.load {name}[{index}] : {type_}",
            }.get(kind, f"%w{n} = arith.constant {self.random.randint(1, 99)} : i32")
            yield f"%k{n} = arith.constant 31 : i32\n%m{n} = arith.muli %v{n}, %k{n} : i32"
            yield f"%v{n + 1} = arith.addi %m{n}, %w{n} : i32"
        yield f"affine.store %v{len(steps)}, %sum{number}[] : memref<i32>"

    def text(self, has_marks=True):
        """Without the marks, everything runs in turn."""
        mark = "{dataflow}" if self.is_region and has_marks else "{}"
        lines = [f'{name} = allo.stream_construct() {{name = "{name[1:]}"}} : {type_}' for name, type_ in self.streams]
        for name in self.arrays[3:]:
            lines.append(f'{name} = memref.alloc() {{name = "{name[1:]}"}} : {ARRAY}')
            lines.append(f"affine.for %i = 0 to {SIZE} {{ affine.store %x, {name}[%i] : {ARRAY} }}")
        if self.is_looped:
            lines += ["affine.for %round = 0 to 2 {", *self.stages, f"}} {mark}", "return %x : i32"]
        else:
            lines += [*self.stages, f"return {self.scalars[-1]} : i32"]
        ports = ", ".join(f"{name}: {ARRAY}" for name in self.arrays[:3])
        head = f"func.func @top({ports}, %x: i32) -> i32 attributes {'{}' if self.is_looped else mark} {{"
        return "\n".join([*self.functions, head, *lines, "}\n"])
