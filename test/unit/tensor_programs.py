"""Random programs on tensors, each with a model in numpy in which no array is ever changed in place.

A program shows tensors by folding them into one checksum. Every choice that it makes at run time comes from the
elements of its tensors, so that the compiler cannot know it.
"""

import random

import numpy

ROW, HALF, SQUARE = "tensor<4xi32>", "tensor<2xi32>", "tensor<2x2xi32>"
SHAPES = {ROW: (4,), HALF: (2,), SQUARE: (2, 2)}
BUFFER, LOG = "memref<4xi32>", "memref<i32>"
EACH = "affine_map<(i) -> (i)>"
SHOW = f"""
func.func private @show(%log: {LOG}, %t: tensor<?xi32>) {{
  %c0 = arith.constant 0 : index
  %prime = arith.constant 31 : i32
  %n = tensor.dim %t, %c0 : tensor<?xi32>
  affine.for %i = 0 to %n {{
    %x = tensor.extract %t[%i] : tensor<?xi32>
    %old = memref.load %log[] : {LOG}
    %scaled = arith.muli %old, %prime : i32
    %new = arith.addi %scaled, %x : i32
    memref.store %new, %log[] : {LOG}
  }}
  return
}}"""


def array(values, type_=None):
    made = numpy.array(values).astype(numpy.int32)
    return made.reshape(SHAPES[type_]) if type_ else made


def replaced(old, place, new):
    copy = old.copy()
    copy[place] = new
    return copy


def listed(*parts):
    return ", ".join(item for part in parts for item in part)


def typed(names, types):
    return [f"{name}: {type_}" for name, type_ in zip(names, types, strict=True)]


class Block:
    """A list of ops, as lines of MLIR and as steps that do the same to a dictionary of values."""

    def __init__(self, program, parent=None, types=()):
        self.program, self.random = program, program.random
        self.tensors = list(parent.tensors) if parent else []
        self.buffers = list(parent.buffers) if parent else []
        self.depth = parent.depth + 1 if parent else 0
        self.lines, self.steps = [], []
        self.arguments = [self.define(type_) for type_ in types]

    def define(self, type_):
        name = self.program.name("%v")
        if type_ in SHAPES:
            self.tensors.append((name, type_))
        return name

    def op(self, type_, text, model, *operands):
        name = self.define(type_)
        self.lines.append(f"{name} = {text}")
        self.steps.append(lambda env: env.update({name: model(*(env[each] for each in operands))}))
        return name

    def ops(self, types, text, model):
        """An op with several results, whose model sees all values."""
        names = [self.define(type_) for type_ in types]
        self.lines.append(f"{listed(names)} = {text}")
        self.steps.append(lambda env: env.update(zip(names, model(env), strict=True)))

    def fill(self, count, types=()):
        """Adds random ops, and picks the values to end with."""
        for _ in range(count):
            self.random.choice(PLAIN if self.depth > 1 or self.random.random() < 0.7 else NESTED)(self)
        self.results = [self.pick(type_) for type_ in types]
        return self

    def text(self, ending=None, types=()):
        return "\n".join([*self.lines, *([f"{ending} {listed(self.results)} : {listed(types)}"] if ending else [])])

    def run(self, env, values=()):
        env.update(zip(self.arguments, values, strict=True))
        for step in self.steps:
            step(env)
        return [env[name] for name in self.results]

    def inner(self, arguments, results):
        return Block(self.program, self, arguments).fill(self.random.randint(0, 4), results)

    def any_type(self):
        return self.random.choice([ROW] * 5 + [HALF, HALF, SQUARE])

    def some_types(self):
        return [self.any_type() for _ in range(self.random.randint(1, 3))]

    def pick(self, type_):
        known = [name for name, each in self.tensors if each == type_]
        if not known:
            return self.half() if type_ == HALF else self.constant(type_)
        return self.random.choice(known[-2:] if self.random.random() < 0.6 else known)

    def element(self):
        source, at = self.pick(ROW), self.random.randrange(4)
        return self.op("i32", f"tensor.extract {source}[%c{at}] : {ROW}", lambda t: t[at], source)

    def number(self):
        value = self.random.randrange(100)
        return self.op("i32", f"arith.constant {value} : i32", lambda: value)

    def below(self, limit):
        element = self.element()
        wide = self.op("index", f"arith.index_castui {element} : i32 to index", lambda x: int(x) % 2**32, element)
        return self.op("index", f"arith.remui {wide}, %c{limit} : index", lambda x: x % limit, wide)

    def condition(self):
        element = self.element()
        return self.op("i1", f"arith.trunci {element} : i32 to i1", lambda x: x & 1, element)

    def constant(self, type_=None):
        type_ = type_ or self.any_type()
        value = array([self.random.randrange(100) for _ in range(numpy.prod(SHAPES[type_]))], type_)
        return self.op(type_, f"arith.constant dense<{value.tolist()}> : {type_}", lambda: value)

    def show(self, name=None, type_=None):
        type_ = type_ or self.any_type()
        name = name or self.pick(type_)
        if type_ == SQUARE:
            name, type_ = self.flatten(name), ROW
        cast = self.op("", f"tensor.cast {name} : {type_} to tensor<?xi32>", lambda t: t, name)
        self.lines.append(f"func.call @show(%log, {cast}) : ({LOG}, tensor<?xi32>) -> ()")
        self.steps.append(lambda env: env["log"].extend(env[cast].tolist()))

    def flatten(self, source=None):
        source = source or self.pick(SQUARE)
        return self.op(ROW, f"tensor.collapse_shape {source} [[0, 1]] : {SQUARE} into {ROW}", numpy.ravel, source)

    def fold(self):
        source = self.pick(ROW)
        text = f"tensor.expand_shape {source} [[0, 1]] output_shape [2, 2] : {ROW} into {SQUARE}"
        self.op(SQUARE, text, lambda t: t.reshape(2, 2), source)

    def window(self):
        """The offset and stride of half a row."""
        stride = self.random.choice([1, 1, 2])
        return self.below(2) if self.random.random() < 0.3 else f"%c{self.random.randrange(4 - stride)}", stride

    def half(self, source=None, window=None):
        source, (start, stride) = source or self.pick(ROW), window or self.window()
        text = f"tensor.extract_slice {source}[{start.removeprefix('%c')}] [2] [{stride}] : {ROW} to {HALF}"
        return self.op(HALF, text, lambda t, at: t[at::stride][:2], source, start)

    def put_half(self, source=None, target=None, window=None):
        source, target, (start, stride) = source or self.pick(HALF), target or self.pick(ROW), window or self.window()
        place = f"{target}[{start.removeprefix('%c')}] [2] [{stride}]"
        text = f"tensor.insert_slice {source} into {place} : {HALF} into {ROW}"
        self.op(ROW, text, lambda s, t, at: replaced(t, [at, at + stride], s), source, target, start)

    def update_half(self):
        """The shape that tiling leaves, which bufferization does in place."""
        target, window = self.pick(ROW), self.window()
        self.half(target, window)
        change = self.random.choice([Block.insert, Block.add, Block.overwrite, Block.linalg_add])
        self.put_half(change(self, HALF), target, window)

    def insert(self, type_=None):
        type_ = type_ or self.random.choice([ROW, ROW, HALF])
        target, value, at = self.pick(type_), self.number(), self.random.randrange(SHAPES[type_][0])
        text = f"tensor.insert {value} into {target}[%c{at}] : {type_}"
        return self.op(type_, text, lambda t, x: replaced(t, at, x), target, value)

    def add(self, type_=None):
        type_ = type_ or self.any_type()
        left, right = self.pick(type_), self.pick(type_)
        return self.op(type_, f"arith.addi {left}, {right} : {type_}", numpy.add, left, right)

    def destination(self, type_):
        """A tensor whose elements do not matter."""
        return self.pick(type_) if type_ != ROW or self.random.random() < 0.7 else "%empty"

    def overwrite(self, type_=None):
        type_ = type_ or self.any_type()
        target, value = self.destination(type_), self.number()
        text = f"linalg.fill ins({value} : i32) outs({target} : {type_}) -> {type_}"
        return self.op(type_, text, lambda x: array(numpy.full(SHAPES[type_], x)), value)

    def linalg_add(self, type_=None):
        type_ = type_ or self.any_type()
        left, right, target = self.pick(type_), self.pick(type_), self.destination(type_)
        text = f"linalg.add ins({left}, {right} : {type_}, {type_}) outs({target} : {type_}) -> {type_}"
        return self.op(type_, text, numpy.add, left, right)

    def transpose(self):
        source, target = self.pick(SQUARE), self.pick(SQUARE)
        text = f"linalg.transpose ins({source} : {SQUARE}) outs({target} : {SQUARE}) permutation = [1, 0]"
        self.op(SQUARE, text, numpy.transpose, source)

    def matmul(self):
        a, b, c = (self.pick(SQUARE) for _ in range(3))
        text = f"linalg.matmul ins({a}, {b} : {SQUARE}, {SQUARE}) outs({c} : {SQUARE}) -> {SQUARE}"
        self.op(SQUARE, text, lambda a, b, c: a @ b + c, a, b, c)

    def reverse(self):
        """Reads a tensor from inside the region of an op that may write to it."""
        source, target = self.pick(ROW), self.destination(ROW)
        text = f"""linalg.generic {{indexing_maps = [{EACH}], iterator_types = ["parallel"]}} outs({target} : {ROW}) {{
          ^bb0(%old: i32):
            %i = linalg.index 0 : index
            %mirrored = arith.subi %c3, %i : index
            %x = tensor.extract {source}[%mirrored] : {ROW}
            linalg.yield %x : i32
          }} -> {ROW}"""
        self.op(ROW, text, numpy.flip, source)

    def sum_and_difference(self):
        a, b, first, second = self.pick(ROW), self.pick(ROW), self.destination(ROW), self.destination(ROW)
        text = f"""linalg.generic {{indexing_maps = [{listed([EACH] * 4)}], iterator_types = ["parallel"]}}
            ins({a}, {b} : {ROW}, {ROW}) outs({first}, {second} : {ROW}, {ROW}) {{
          ^bb0(%a: i32, %b: i32, %old0: i32, %old1: i32):
            %sum = arith.addi %a, %b : i32
            %difference = arith.subi %a, %b : i32
            linalg.yield %sum, %difference : i32, i32
          }} -> ({ROW}, {ROW})"""
        self.ops([ROW, ROW], text, lambda env: [env[a] + env[b], env[a] - env[b]])

    def concatenate(self):
        left, right = self.pick(HALF), self.pick(HALF)
        text = f"tensor.concat dim(0) {left}, {right} : ({HALF}, {HALF}) -> {ROW}"
        self.op(ROW, text, lambda *both: numpy.concatenate(both), left, right)

    def pad(self):
        source, value = self.pick(HALF), self.number()
        text = f"tensor.pad {source} low[1] high[1] {{ ^bb0(%i: index): tensor.yield {value} : i32 }} : {HALF} to {ROW}"
        self.op(ROW, text, lambda t, x: array([x, *t, x]), source, value)

    def select(self):
        type_ = self.any_type()
        choice, left, right = self.condition(), self.pick(type_), self.pick(type_)
        text = f"arith.select {choice}, {left}, {right} : {type_}"
        self.op(type_, text, lambda c, a, b: a if c else b, choice, left, right)

    def use_global(self):
        name = self.program.state
        if self.random.random() < 0.5:
            self.ops([ROW], f"ml_program.global_load {name} : {ROW}", lambda env: [env["state"][0]])
            return
        value = self.pick(ROW)
        self.lines.append(f"ml_program.global_store {name} = {value} : {ROW}")
        self.steps.append(lambda env: env["state"].insert(0, env[value]))

    def use_buffer(self):
        """Buffers are the model's only arrays that change."""
        roll = self.random.random()
        if roll < 0.4 or not self.buffers:
            source, writable = self.pick(ROW), self.random.random() < 0.6
            text = f"bufferization.to_buffer {source} {'' if writable else 'read_only'} : {ROW} to {BUFFER}"
            self.buffers.append((self.op(BUFFER, text, numpy.copy, source), writable))
            return
        buffer, writable = self.random.choice(self.buffers)
        if roll < 0.7 and writable:
            value, at = self.number(), self.random.randrange(4)
            self.lines.append(f"memref.store {value}, {buffer}[%c{at}] : {BUFFER}")
            self.steps.append(lambda env: env[buffer].put(at, env[value]))
        else:
            self.op(ROW, f"bufferization.to_tensor {buffer} : {BUFFER} to {ROW}", numpy.copy, buffer)

    def call(self, callee=None, fuel="%c2"):
        callee = callee or self.program.callee()
        if not callee:
            return
        given = [self.pick(type_) for type_ in callee.inputs]
        text = f"func.call {callee.name}(%log, {fuel}, {listed(given)}) : {callee.type}"
        self.ops(callee.outputs, text, lambda env: callee.run(env, env[fuel], [env[each] for each in given]))

    def branch(self):
        types, choice = self.some_types(), self.condition()
        yes, no = self.inner((), types), self.inner((), types)
        self.choose(choice, yes, no, types)

    def choose(self, choice, yes, no, types):
        regions = f"{{ {yes.text('scf.yield', types)} }} else {{ {no.text('scf.yield', types)} }}"
        text = f"scf.if {choice} -> ({listed(types)}) {regions}"
        self.ops(types, text, lambda env: (yes if env[choice] else no).run(env))

    def switch(self):
        types, choice = self.some_types(), self.below(2)
        cases = [self.inner((), types), self.inner((), types)]
        first, other = (case.text("scf.yield", types) for case in cases)
        text = f"scf.index_switch {choice} -> {listed(types)} case 0 {{ {first} }} default {{ {other} }}"
        self.ops(types, text, lambda env: cases[env[choice]].run(env))

    def loop(self):
        types = self.some_types()
        starts, trips = [self.pick(type_) for type_ in types], self.random.choice([self.below(4), "%c2"])
        body, index = self.inner(types, types), self.program.name("%i")
        carried = listed(f"{name} = {start}" for name, start in zip(body.arguments, starts, strict=True))
        head, ending = f"scf.for {index} = %c0 to {trips} step %c1", "scf.yield"
        if trips == "%c2" and self.random.random() < 0.3:
            head, ending = f"affine.for {index} = 0 to 2", "affine.yield"

        def model(env):
            values = [env[start] for start in starts]
            for _ in range(env[trips]):
                values = body.run(env, values)
            return values

        self.ops(types, f"{head} iter_args({carried}) -> ({listed(types)}) {{ {body.text(ending, types)} }}", model)

    def two_block_loop(self):
        """The parts of a loop that runs `before`, tests a count, and runs `after`."""
        inputs = self.some_types()
        outputs = inputs if self.random.random() < 0.7 else self.some_types()
        starts, trips = [self.pick(type_) for type_ in inputs], self.below(4)
        before, after = self.inner(inputs, outputs), self.inner(outputs, inputs)

        def model(env):
            values = before.run(env, [env[start] for start in starts])
            for _ in range(env[trips]):
                values = before.run(env, after.run(env, values))
            return values

        return inputs, outputs, starts, trips, before, after, model

    def while_loop(self):
        inputs, outputs, starts, trips, before, after, model = self.two_block_loop()
        count, more, seen, following = (self.program.name("%w") for _ in range(4))
        carried = listed(f"{name} = {start}" for name, start in zip(before.arguments, starts, strict=True))
        text = f"""scf.while ({carried}, {count} = %c0) : ({listed(inputs)}, index) -> ({listed(outputs)}, index) {{
            {before.text()}
            {more} = arith.cmpi ult, {count}, {trips} : index
            scf.condition({more}) {listed(before.results)}, {count} : {listed(outputs)}, index
          }} do {{
          ^bb0({listed(typed(after.arguments, outputs))}, {seen}: index):
            {after.text()}
            {following} = arith.addi {seen}, %c1 : index
            scf.yield {listed(after.results)}, {following} : {listed(inputs)}, index
          }}"""
        self.ops([*outputs, "index"], text, lambda env: [*model(env), None])

    def loop_of_branches(self):
        inputs, outputs, starts, trips, before, after, model = self.two_block_loop()
        count, more, following = (self.program.name("%w") for _ in range(3))
        head, body, done = (self.program.name("^b") for _ in range(3))
        passed, names = f"{listed(before.results)} : {listed(outputs)}", [self.define(type_) for type_ in outputs]
        self.lines.append(f"""cf.br {head}({listed(starts)}, %c0 : {listed(inputs)}, index)
          {head}({listed(typed(before.arguments, inputs))}, {count}: index):
            {before.text()}
            {more} = arith.cmpi ult, {count}, {trips} : index
            cf.cond_br {more}, {body}({passed}), {done}({passed})
          {body}({listed(typed(after.arguments, outputs))}):
            {after.text()}
            {following} = arith.addi {count}, %c1 : index
            cf.br {head}({listed(after.results)}, {following} : {listed(inputs)}, index)
          {done}({listed(typed(names, outputs))}):""")
        self.steps.append(lambda env: env.update(zip(names, model(env), strict=True)))

    def diamond(self):
        types, choice = self.some_types(), self.condition()
        yes, no = self.inner((), types), self.inner((), types)
        left, right, join = (self.program.name("^b") for _ in range(3))
        names = [self.define(type_) for type_ in types]
        self.lines.append(f"cf.cond_br {choice}, {left}, {right}")
        for label, block in ((left, yes), (right, no)):
            self.lines.append(f"{label}:\n{block.text()}\ncf.br {join}({listed(block.results)} : {listed(types)})")
        self.lines.append(f"{join}({listed(typed(names, types))}):")
        self.steps.append(lambda env: env.update(zip(names, (yes if env[choice] else no).run(env), strict=True)))

    def parallel_halves(self):
        source, target, index, shared = self.pick(ROW), self.pick(ROW), self.program.name("%i"), self.program.name("%o")
        text = f"""scf.forall ({index}) = (0) to (4) step (2) shared_outs({shared} = {target}) -> {ROW} {{
            %mirrored = arith.subi %c2, {index} : index
            %other = tensor.extract_slice {source}[%mirrored] [2] [1] : {ROW} to {HALF}
            %own = tensor.extract_slice {shared}[{index}] [2] [1] : {ROW} to {HALF}
            %sum = arith.addi %own, %other : {HALF}
            scf.forall.in_parallel {{
              tensor.parallel_insert_slice %sum into {shared}[{index}] [2] [1] : {HALF} into {ROW}
            }}
          }}"""
        self.op(ROW, text, lambda s, t: t + numpy.roll(s, 2), source, target)


PLAIN = [
    *[Block.insert, Block.call, Block.half, Block.add, Block.constant, Block.overwrite] * 2,
    *[Block.show, Block.flatten, Block.fold, Block.put_half, Block.update_half, Block.linalg_add, Block.transpose],
    *[Block.matmul, Block.reverse, Block.sum_and_difference, Block.concatenate, Block.pad, Block.select],
    *[Block.use_global, Block.use_buffer, Block.use_buffer, Block.parallel_halves],
]
NESTED = [Block.branch, Block.branch, Block.switch, Block.loop, Block.loop, Block.loop, Block.while_loop]


class Function:
    """Takes the checksum's buffer, a bound on its recursion, and tensors."""

    def __init__(self, program, is_top):
        choose = program.random
        self.name = program.name(f"@p{program.seed}_")
        self.inputs = [ROW, ROW] if is_top else [ROW, *Block(program).some_types()[1:]]
        self.outputs = [ROW] if is_top else Block(program).some_types()
        self.type = f"({LOG}, index, {listed(self.inputs)}) -> ({listed(self.outputs)})"
        self.body = body = Block(program, types=self.inputs)
        body.fill(choose.randint(0, 4))
        if choose.random() < 0.2:
            choose.choice([body.diamond, body.loop_of_branches])()
        if not is_top and choose.random() < 0.2:
            self._recurse(program)
        body.fill(choose.randint(2, 6) if is_top else choose.randint(0, 2), self.outputs)
        for name, type_ in choose.sample(body.tensors, min(3, len(body.tensors))) if is_top else ():
            body.show(name, type_)
        if is_top:
            body.show(body.results[0], ROW)

    def _recurse(self, program):
        more = self.body.op("i1", "arith.cmpi ne, %fuel, %c0 : index", bool, "%fuel")
        again = Block(program, self.body)
        again.call(self, again.op("index", "arith.subi %fuel, %c1 : index", lambda n: n - 1, "%fuel"))
        self.body.choose(more, again.fill(1, self.outputs), self.body.inner((), self.outputs), self.outputs)

    def text(self):
        parameters = listed([f"%log: {LOG}", "%fuel: index"], typed(self.body.arguments, self.inputs))
        constants = "\n".join(f"%c{n} = arith.constant {n} : index" for n in range(5))
        return f"""func.func private {self.name}({parameters}) -> ({listed(self.outputs)}) {{
          {constants}
          %empty = tensor.empty() : {ROW}
          {self.body.text("return", self.outputs)}
        }}"""

    def run(self, caller, fuel, values):
        constants = {f"%c{n}": n for n in range(5)}
        return self.body.run({"log": caller["log"], "state": caller["state"], "%fuel": fuel, **constants}, values)


class Program:
    def __init__(self, seed):
        self.seed, self.random, self.count = seed, random.Random(seed), 0
        self.state, self.functions = f"@state{seed}", []
        self.called = set()
        for _ in range(self.random.randint(0, 2)):
            self.functions.append(Function(self, is_top=False))
        self.top = Function(self, is_top=True)

    def name(self, prefix):
        self.count += 1
        return f"{prefix}{self.count}"

    def callee(self):
        """One of the functions that are finished, if there is any."""
        callee = self.random.choice(self.functions or [None])
        self.called.add(callee)
        return callee

    def text(self):
        state = f"ml_program.global private mutable {self.state}(dense<[5, 6, 7, 8]> : {ROW}) : {ROW}"
        return "\n".join([state, *(each.text() for each in self.functions if each in self.called), self.top.text()])

    def checksum(self, first, second):
        shown, total = [], 0
        self.top.run({"log": shown, "state": [array([5, 6, 7, 8])]}, 0, [array(first), array(second)])
        for element in shown:
            total = (31 * total + element) % 2**32
        return total


def module(programs):
    """@main runs each program on copies of two buffers, and stores their checksums in a third."""
    calls = [
        f"""%a{n} = bufferization.to_tensor %a : {BUFFER} to {ROW}
        %b{n} = bufferization.to_tensor %b : {BUFFER} to {ROW}
        memref.store %zero, %log[] : {LOG}
        func.call {program.top.name}(%log, %c0, %a{n}, %b{n}) : {program.top.type}
        %sum{n} = memref.load %log[] : {LOG}
        affine.store %sum{n}, %sums[{n}] : memref<?xi32>"""
        for n, program in enumerate(programs)
    ]
    head = f"""func.func @main(%a: {BUFFER}, %b: {BUFFER}, %sums: memref<?xi32>) {{
      %c0 = arith.constant 0 : index
      %zero = arith.constant 0 : i32
      %log = memref.alloca() : {LOG}"""
    return "\n".join([SHOW, *(program.text() for program in programs), head, *calls, "return }"])
