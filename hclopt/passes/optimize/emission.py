"""Writes the tree as MLIR functions, in the scf, vector, memref and arith dialects."""

from __future__ import annotations

import copy
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hclopt.analysis.linear import Linear, number
from hclopt.passes.optimize import costs, tree
from hclopt.passes.optimize.tree import BYTES, Apply, Body, Buffer, Cell, Given, If, Index, Loop, Scope, Store, Value

_MOST_STACK_BYTES = 32 << 10

Typed = tuple[str, str]
"""An SSA name and its type."""


@dataclass
class _Visible:
    """What the block that is being written may use."""

    names: dict[str | Buffer, Typed]
    registers: dict[Cell, Typed] = field(default_factory=dict)
    loaded: dict[Cell, Typed] = field(default_factory=dict)
    computed: dict[str, str] = field(default_factory=dict)
    lane_variable: str = ""
    lanes: int = 1

    def nested(self) -> _Visible:
        return _Visible(*map(copy.copy, vars(self).values()))

    def forget(self, buffers: set[Buffer]) -> None:
        self.loaded = {cell: held for cell, held in self.loaded.items() if cell.buffer not in buffers}


def functions(
    symbols: Iterator[str], parameters: Mapping[str | Buffer, str], body: Body, results: Sequence[Value]
) -> list[str]:
    """The first, named by the first of `symbols`, does the work. `parameters` are the given names with their types."""
    writer = _Writer(symbols, parameters, {})
    return [writer.function(body, results), *writer.helpers]


class _Writer:
    def __init__(
        self, symbols: Iterator[str], parameters: Mapping[str | Buffer, str], registers: Mapping[Cell, str]
    ) -> None:
        self.symbol, self._symbols = next(symbols), symbols
        self.helpers: list[str] = []
        self._fresh = (f"%{count}" for count in itertools.count())
        self._at_entry: list[str] = []
        self._lines: list[str] = []
        self._now = _Visible(
            {key: (next(self._fresh), type_) for key, type_ in parameters.items()},
            {cell: (next(self._fresh), type_) for cell, type_ in registers.items()},
        )
        self._signature = ", ".join(
            f"{name}: {type_}{' {llvm.noalias}' if type_.startswith('memref') else ''}"
            for name, type_ in (*self._now.names.values(), *self._now.registers.values())
        )

    def function(self, body: Body, results: Sequence[Value]) -> str:
        self._write(body)
        returned = [self._value(value) for value in results]
        self._lines.append(f"return {_list(returned)}")
        head = f"func.func private {self.symbol}({self._signature}) -> ({_types(returned)}) {{"
        return "\n".join([head, *self._at_entry, *self._lines, "}"])

    def _op(self, text: str) -> str:
        self._lines.append(f"{(name := next(self._fresh))} = {text}")
        return name

    def _pure(self, text: str) -> str:
        if text not in self._now.computed:
            self._now.computed[text] = self._op(text)
        return self._now.computed[text]

    def _index(self, *linears: Linear, extreme: str = "apply") -> str:
        names = sorted(frozenset().union(*(linear.variables for linear in linears)))
        if len(linears) == 1 and linears[0].number is not None:
            return self._pure(f"arith.constant {linears[0].number} : index")
        if len(linears) == 1 and linears[0].terms == {names[0]: 1} and not linears[0].constant:
            return self._now.names[names[0]][0]
        results = ", ".join(linear.text(division="({}) floordiv {}") for linear in linears)
        operands = ", ".join(self._now.names[name][0] for name in names)
        op = extreme if len(linears) > 1 else "apply"
        return self._pure(f"affine.{op} affine_map<({', '.join(names)}) -> ({results})>({operands})")

    def _write(self, body: Body) -> None:
        for node in body:
            if isinstance(node, Store):
                self._store(node.target, self._value(node.value))
            elif isinstance(node, If):
                self._condition(node)
            elif isinstance(node, Scope):
                self._scope(node)
            elif node.threads > 1:
                self._on_threads(node)
            else:
                self._loop(node)

    def _vector(self, element: str) -> str:
        return f"vector<{self._now.lanes}x{element}>"

    def _varies(self, value: Value) -> bool:
        return self._now.lane_variable in value.variables

    def _widen(self, held: Typed) -> Typed:
        if held[1].startswith("vector"):
            return held
        return self._pure(f"vector.broadcast {held[0]} : {held[1]} to {self._vector(held[1])}"), self._vector(held[1])

    def _value(self, value: Value) -> Typed:
        found: dict[Value, Typed] = {}
        for part in tree.parts(value):
            if isinstance(part, Cell):
                found[part] = self._load(part)
            elif isinstance(part, Given):
                found[part] = self._now.names[part.name]
            elif isinstance(part, Index):
                found[part] = self._index_as_data(part)
            else:
                found[part] = self._apply(part, [found[operand] for operand in part.operands])
        return found[value]

    def _apply(self, op: Apply, operands: list[Typed]) -> Typed:
        type_ = op.type
        if any(each.startswith("vector") for _, each in operands):
            operands, type_ = [self._widen(each) for each in operands], self._vector(type_)
        names = ", ".join(name for name, _ in operands)
        return self._pure(f'"{op.name}"({names}) {{{op.attributes}}} : ({_types(operands)}) -> {type_}'), type_

    def _each_lane(self) -> list[dict[str, Linear]]:
        name = self._now.lane_variable
        return [{name: Linear({name: 1}, lane)} for lane in range(self._now.lanes)]

    def _gather(self, lanes: Sequence[str], element: str) -> Typed:
        return self._pure(f"vector.from_elements {', '.join(lanes)} : {self._vector(element)}"), self._vector(element)

    def _index_as_data(self, index: Index) -> Typed:
        if not self._varies(index):
            return self._index(index.linear), "index"
        if (factor := index.linear.coefficient(self._now.lane_variable)) is None:
            return self._gather([self._index(index.linear.substitute(lane)) for lane in self._each_lane()], "index")
        first, type_ = self._widen((self._index(index.linear), "index"))
        offsets = self._pure(f"arith.constant dense<{[factor * lane for lane in range(self._now.lanes)]}> : {type_}")
        return self._pure(f"arith.addi {first}, {offsets} : {type_}"), type_

    def _address(self, cell: Cell) -> str:
        name, type_ = self._now.names[cell.buffer]
        return f"{name}[{', '.join(map(self._index, cell.indices))}] : {type_}"

    def _reversed(self, held: Typed) -> Typed:
        name, type_ = held
        return self._pure(
            f"vector.shuffle {name}, {name} {list(range(self._now.lanes))[::-1]} : {type_}, {type_}"
        ), type_

    def _load(self, cell: Cell) -> Typed:
        if not cell.in_memory:
            return self._now.registers[cell]
        if cell not in self._now.loaded:
            self._now.loaded[cell] = self._fetch(cell)
        return self._now.loaded[cell]

    def _fetch(self, cell: Cell) -> Typed:
        if not self._varies(cell):
            return self._op(f"memref.load {self._address(cell)}"), cell.type
        stride, type_, lanes = costs.stride(cell, self._now.lane_variable), self._vector(cell.type), self._each_lane()
        if stride not in (1, -1):
            return self._gather(
                [self._op(f"memref.load {self._address(cell.substitute(n))}") for n in lanes], cell.type
            )
        held = (
            self._op(f"vector.load {self._address(cell.substitute(lanes[0 if stride == 1 else -1]))}, {type_}"),
            type_,
        )
        return held if stride == 1 else self._reversed(held)

    def _store(self, cell: Cell, held: Typed) -> None:
        held = self._widen(held) if self._varies(cell) else held
        if not cell.in_memory:
            self._now.registers[cell] = held
            return
        (name, type_), stride, lanes = held, costs.stride(cell, self._now.lane_variable), self._each_lane()
        if not self._varies(cell):
            self._lines.append(f"memref.store {name}, {self._address(cell)}")
        elif stride == 1:
            self._lines.append(f"vector.store {name}, {self._address(cell)}, {type_}")
        elif stride == -1:
            self._lines.append(
                f"vector.store {self._reversed(held)[0]}, {self._address(cell.substitute(lanes[-1]))}, {type_}"
            )
        else:
            for count, lane in enumerate(lanes):
                element = self._op(f"vector.extract {name}[{count}] : {cell.type} from {type_}")
                self._lines.append(f"memref.store {element}, {self._address(cell.substitute(lane))}")
        self._now.forget({cell.buffer})
        self._now.loaded[cell] = held

    def _written(self, body: Body) -> list[Cell]:
        return list(dict.fromkeys(store.target for store in tree.stores(body)))

    def _region(
        self, inside: _Visible, body: Body, yielded: Sequence[Cell], prefetched: Sequence[Cell] = ()
    ) -> tuple[list[str], list[Typed]]:
        outside, self._now, self._lines = (self._now, self._lines), inside, []
        for cell in prefetched:
            address = self._address(cell).replace("] : ", "], read, locality<2>, data : ", 1)
            self._lines.append(f"memref.prefetch {address}")
        self._write(body)
        results = [self._now.registers[cell] for cell in yielded]
        lines = [*self._lines, f"scf.yield {_list(results)}"]
        self._now, self._lines = outside
        return lines, results

    def _with_results(self, cells: Sequence[Cell], results: Sequence[Typed], lines: list[str]) -> None:
        names = [next(self._fresh) for _ in cells]
        self._lines += [f"{', '.join(names)} = " * bool(names) + lines[0], *lines[1:]]
        self._now.registers |= {cell: (name, held[1]) for cell, name, held in zip(cells, names, results, strict=True)}

    def _condition(self, node: If) -> None:
        least, zero = self._index(*node.conditions, extreme="min"), self._index(number(0))
        holds = self._pure(f"arith.cmpi sge, {least}, {zero} : index")
        written, others = self._written(node.body), self._written(node.otherwise)
        changed = [cell for cell in dict.fromkeys(written + others) if not cell.in_memory]
        yielded = [cell for cell in changed if cell in self._now.registers or (cell in written and cell in others)]
        (body, results), (otherwise, _) = (
            self._region(self._now.nested(), each, yielded) for each in (node.body, node.otherwise)
        )
        self._with_results(
            yielded, results, [f"scf.if {holds} -> ({_types(results)}) {{", *body, "} else {", *otherwise, "}"]
        )
        self._now.forget({cell.buffer for cell in written + others})

    def _loop(self, loop: Loop, bounds: tuple[str, str, str] | None = None) -> None:
        start, end, step = bounds or (
            self._index(*loop.lower, extreme="max"),
            self._index(*loop.upper, extreme="min"),
            self._index(number(loop.step)),
        )
        written = self._written(loop.body)
        self._now.forget({cell.buffer for cell in written})
        carried = [cell for cell in written if cell in self._now.registers]
        inside = self._now.nested()
        inside.names[loop.name] = (index := next(self._fresh), "index")
        if loop.lanes > 1:
            inside.lane_variable, inside.lanes = loop.name, loop.lanes
        initial = [self._now.registers[cell] for cell in carried]
        inside.registers |= {cell: (next(self._fresh), held[1]) for cell, held in zip(carried, initial, strict=True)}
        pairs = ", ".join(
            f"{inside.registers[cell][0]} = {held[0]}" for cell, held in zip(carried, initial, strict=True)
        )
        head = f"scf.for {index} = {start} to {end} step {step}"
        head += f" iter_args({pairs}) -> ({_types(initial)})" * bool(carried)
        lines, _ = self._region(inside, loop.body, carried, loop.prefetched)
        self._with_results(carried, initial, [head + " {", *lines, "}" + _annotation(loop, inside.lanes > 1)])

    def _scope(self, scope: Scope) -> None:
        on_heap = []
        for buffer in scope.buffers:
            extents = [extent for extent in buffer.shape if extent is not None]
            sizes = [self._index(each, number(0), extreme="max") for each in extents if each.number is None]
            name, rest = next(self._fresh), f"({', '.join(sizes)}) {{alignment = 64 : i64}} : {buffer.type}"
            self._now.names[buffer] = (name, buffer.type)
            if not sizes and BYTES[buffer.element] * math.prod(each.constant for each in extents) <= _MOST_STACK_BYTES:
                self._at_entry.append(f"{name} = memref.alloca{rest}")
            else:
                self._lines.append(f"{name} = memref.alloc{rest}")
                on_heap.append(f"memref.dealloc {name} : {buffer.type}")
        self._write(scope.body)
        self._lines += on_heap
        for buffer in scope.buffers:
            del self._now.names[buffer]

    def _on_threads(self, loop: Loop) -> None:
        """Each thread calls a function with its share of the iterations. This thread takes a share too."""
        start, end = self._index(*loop.lower, extreme="max"), self._index(*loop.upper, extreme="min")
        step, count = self._index(number(loop.step)), self._index(number(loop.threads))
        share: dict[str | Buffer, str] = dict.fromkeys(("start", "end", "step"), "index")
        registers = {cell: type_ for cell, (_, type_) in self._now.registers.items()}
        worker = _Writer(self._symbols, share | {key: held[1] for key, held in self._now.names.items()}, registers)
        worker._loop(loop, (worker._now.names["start"][0], worker._now.names["end"][0], worker._now.names["step"][0]))
        self.helpers += [worker.function((), ()), *worker.helpers]
        passed = [*self._now.names.values(), *self._now.registers.values()]
        # Where iterations differ in length, dealing them out in turn evens the load.
        in_turns = tree.steers(loop.name, loop.body)
        fair = f"((b - a) ceildiv {loop.step * loop.threads}) * {loop.step}"
        size = self._op(f"affine.apply affine_map<(a, b) -> ({fair})>({start}, {end})")

        def call(thread: str) -> str:
            offset = self._op(f"arith.muli {thread}, {step if in_turns else size} : index")
            first = self._op(f"arith.addi {start}, {offset} : index")
            if in_turns:
                bounds = [first, end, self._op(f"arith.muli {step}, {count} : index")]
            else:
                bounds = [
                    first,
                    self._op(f"affine.min affine_map<(a, b, c) -> (a + b, c)>({first}, {size}, {end})"),
                    step,
                ]
            arguments = [*((name, "index") for name in bounds), *passed]
            return (
                f"func.call {worker.symbol}({', '.join(name for name, _ in arguments)}) : ({_types(arguments)}) -> ()"
            )

        zero, one, thread = self._index(number(0)), self._index(number(1)), next(self._fresh)
        group = self._op(f"async.create_group {self._index(number(loop.threads - 1))} : !async.group")
        self._lines.append(f"scf.for {thread} = {one} to {count} step {one} {{")
        text = call(thread)
        token = self._op(f"async.execute {{\n{text}\nasync.yield\n}}")
        self._op(f"async.add_to_group {token}, {group} : !async.token")
        self._lines.append("}")
        self._lines += [call(zero), f"async.await_all {group}"]
        self._now.forget({cell.buffer for cell in self._written(loop.body)})


def _annotation(loop: Loop, is_vector_code: bool) -> str:
    """What LLVM should not try."""
    is_final = loop.is_remainder or is_vector_code
    is_tiny = loop.trips is not None and loop.trips <= 4
    is_rolled = is_final or not loop.may_unroll or (bool(tree.loops(loop.body)) and not is_tiny)
    disabled = [f"{name} = <disable = true>" for name in ["vectorize"] * is_final + ["unroll"] * is_rolled]
    return f" {{loop_annotation = #llvm.loop_annotation<{', '.join(disabled)}>}}" if disabled else ""


def _types(values: Sequence[Typed]) -> str:
    return ", ".join(type_ for _, type_ in values)


def _list(values: Sequence[Typed]) -> str:
    return f"{', '.join(name for name, _ in values)} : {_types(values)}" if values else ""
