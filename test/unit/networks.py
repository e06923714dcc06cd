"""Random networks of kernels and streams, cyclic ones too, and a model of how they run."""

import random
from collections import deque


class Network:
    def __init__(self, seed):
        chosen = random.Random(seed)
        self.kernels = [[] for _ in range(chosen.randint(2, 5))]
        self.depths = [chosen.randint(1, 3) for _ in range(chosen.randint(1, 6))]
        ends = [chosen.sample(range(len(self.kernels)), 2) for _ in self.depths]
        # An order in which every value is put before it is got can run, given depth. A swap may spoil that.
        held = [0] * len(self.depths)
        for _ in range(chosen.randint(4, 30)):
            stream = chosen.randrange(len(held))
            is_get = held[stream] > 0 and chosen.random() < 0.5
            times = chosen.randint(1, held[stream] if is_get else 4)
            held[stream] += -times if is_get else times
            self.kernels[ends[stream][is_get]].append((is_get, stream, times))
        for stream, left in enumerate(held):
            self.kernels[ends[stream][1]] += [(True, stream, left)] * (left > 0)
        if chosen.random() < 0.25:
            chosen.shuffle(chosen.choice(self.kernels))
        self.nested = chosen.sample(range(len(self.kernels)), chosen.choice([0, 0, 2]))
        self.is_global = [chosen.random() < 0.2 for _ in self.depths]

    def run(self, depths):
        """Each kernel's hash of all that it has seen, or None for a deadlock."""
        queues, hashes = [deque() for _ in depths], list(range(1, len(self.kernels) + 1))
        todo = [deque((get, s) for get, s, times in steps for _ in range(times)) for steps in self.kernels]
        has_moved = True
        while has_moved:
            has_moved = False
            for kernel, steps in reversed(list(enumerate(todo))):
                is_get, stream = steps[0] if steps else (False, None)
                if steps and (queues[stream] if is_get else len(queues[stream]) < depths[stream]):
                    steps.popleft()
                    hashes[kernel] = (hashes[kernel] * 31 + (queues[stream].popleft() if is_get else 7)) % 2**32
                    queues[stream] += [] if is_get else [hashes[kernel]]
                    has_moved = True
        return None if any(todo) else hashes

    def _type(self, stream):
        return f"!allo.stream<i32, {self.depths[stream]}>"

    def _local(self, kernels):
        return sorted({s for kernel in kernels for _, s, _ in self.kernels[kernel] if not self.is_global[s]})

    def _signature(self, name, kernels):
        streams, out = self._local(kernels), f"memref<{len(self.kernels)}xi64>"
        names, types = ["%out", *(f"%s{s}" for s in streams)], [out, *map(self._type, streams)]
        head = f"func.func private @{name}({', '.join(map(': '.join, zip(names, types, strict=True)))})"
        return head, f"call @{name}({', '.join(names)}) : ({', '.join(types)}) -> ()"

    def _step(self, is_get, stream):
        if is_get and self.is_global[stream]:
            return f"%x = allo.get_stream_global @s{stream}[0] : i32", ""
        if is_get:
            return f"%x = allo.stream_get(%s{stream}, []) : {self._type(stream)} -> i32", ""
        local = f"allo.stream_put(%s{stream}, [], %next) : {self._type(stream)} contains i32"
        put = f"allo.put_stream_global %next, @s{stream}[0] : i32" if self.is_global[stream] else local
        return "%x = arith.constant 7 : i32", put

    def text(self):
        out, every = f"memref<{len(self.kernels)}xi64>", range(len(self.depths))
        lines = [f"allo.stream_global @s{s} : {self._type(s)} [1]" for s in every if self.is_global[s]]
        for kernel, steps in enumerate(self.kernels):
            lines.append(f"{self._signature(f'k{kernel}', [kernel])[0]} attributes {{df.kernel}} {{")
            lines += [f"%h0 = arith.constant {kernel + 1} : i32", "%prime = arith.constant 31 : i32"]
            for n, (is_get, stream, times) in enumerate(steps):
                before, after = self._step(is_get, stream)
                lines += [f"%h{n + 1} = affine.for %i = 0 to {times} iter_args(%h = %h{n}) -> i32 {{", before]
                lines += ["%m = arith.muli %h, %prime : i32", "%next = arith.addi %m, %x : i32", after]
                lines.append("affine.yield %next : i32 }")
            lines += [f"%w = arith.extui %h{len(steps)} : i32 to i64", f"affine.store %w, %out[{kernel}] : {out}"]
            lines.append("return }")
        calls = {kernel: self._signature(f"k{kernel}", [kernel])[1] for kernel in range(len(self.kernels))}
        head, call = self._signature("inner", self.nested)
        lines += [f"{head} attributes {{dataflow, df.kernel}} {{", *map(calls.pop, self.nested), "return }"]
        lines += [f"func.func @top() -> {out} attributes {{dataflow}} {{", f"%out = memref.alloc() : {out}"]
        made = (s for s in every if not self.is_global[s])
        lines += [f'%s{s} = allo.stream_construct() {{name = "s{s}"}} : {self._type(s)}' for s in made]
        return "\n".join([*lines, *calls.values(), call, f"return %out : {out} }}"])
