"""Writes the tree as MLIR functions, in the scf, vector, memref and arith dialects."""

from __future__ import annotations

import copy
import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from hclopt.analysis.linear import Linear, number
from hclopt.passes.optimize import costs, pool, shuffles, tree
from hclopt.passes.optimize.forms import WIDTHS
from hclopt.passes.optimize.shuffles import Typed
from hclopt.passes.optimize.tree import BYTES, Apply, Body, Buffer, Cell, Given, If, Index, Loop, Scope, Store, Value

LABEL = "hclopt.label"
_THREAD = "thread"
_MOST_STACK_BYTES = 32 << 10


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
    for name, type_ in parameters.items():
        if isinstance(name, str) and type_ in WIDTHS and type_ != "index":
            writer.add_index(Given(name, type_))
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

    def add_index(self, given: Given) -> None:
        cast = self._op(f"arith.index_cast {self._now.names[given.name][0]} : {given.type} to index")
        self._now.names[given.as_index] = (cast, "index")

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
            if isinstance(node, Store) and node.is_masked and isinstance(node.value, Apply):
                self._store_masked(node.target, *self._values(node.value.operands[:2]))
            elif isinstance(node, Store):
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
        return self._values([value])[0]

    def _values(self, values: Sequence[Value]) -> list[Typed]:
        @functools.cache
        def visit(part: Value) -> Typed:
            if isinstance(part, Cell):
                return self._load(part)
            if isinstance(part, Given):
                return self._now.names[part.name]
            if isinstance(part, Index):
                return self._index_as_data(part)
            if part.name == tree.GATHER and isinstance(like := part.operands[0], Cell):
                return self._gathered(
                    like, dict(zip(map(int, part.attributes.split()), map(visit, part.operands[1:]), strict=True))
                )
            return self._apply(part, list(map(visit, part.operands)))

        # Operands first, since a long chain would be too deep for recursion.
        parts = [part for value in values for part in tree.parts(value)]
        likes = {part.operands[0] for part in parts if isinstance(part, Apply) and part.name == tree.GATHER}
        for part in parts:
            if part not in likes:
                visit(part)
        return list(map(visit, values))

    def _gathered(self, like: Cell, computed: Mapping[int, Typed]) -> Typed:
        def address(cell: Cell, lane: int) -> str:
            indices = [
                self._lane(computed[n], lane, "index") if n in computed else self._index(each)
                for n, each in enumerate(cell.indices)
            ]
            return f"{self._now.names[cell.buffer][0]}[{', '.join(indices)}] : {cell.buffer.type}"

        plain = Cell(like.buffer, tuple(number(0) if n in computed else each for n, each in enumerate(like.indices)))
        is_uniform = not any(type_.startswith("vector") for _, type_ in computed.values())
        if is_uniform and not self._varies(plain):
            return self._pure(f"memref.load {address(plain, 0)}"), like.type
        if is_uniform and costs.stride(plain, self._now.lane_variable) == 1:
            return self._pure(f"vector.load {address(plain, 0)}, {self._vector(like.type)}"), self._vector(like.type)
        lanes = enumerate(map(plain.substitute, self._each_lane()))
        return self._gather([self._pure(f"memref.load {address(cell, n)}") for n, cell in lanes], like.type)

    def _lane(self, held: Typed, lane: int, element: str) -> str:
        return (
            self._pure(f"vector.extract {held[0]}[{lane}] : {element} from {held[1]}")
            if held[1] != element
            else held[0]
        )

    def _apply(self, op: Apply, operands: list[Typed]) -> Typed:
        type_ = op.type
        if any(each.startswith("vector") for _, each in operands):
            operands, type_ = [self._widen(each) for each in operands], self._vector(type_)
        if op.name == tree.SHIFT:
            lanes = self._now.lanes
            return shuffles.shuffled(self._pure, operands[0], operands[1], [0, *range(lanes, 2 * lanes - 1)], op.type)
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

    def _address(self, cell: Cell, offset: int = 0) -> str:
        name, type_ = self._now.names[cell.buffer]
        last = [number(0) if cell.buffer.kind == "lanes" else each + offset for each in cell.indices[-1:]]
        indices = list(map(self._index, (*cell.indices[:-1], *last)))
        if cell.buffer.products:
            terms = [
                functools.reduce(
                    lambda a, b: self._pure(f"arith.muli {a}, {self._now.names[b][0]} : index"), product, index
                )
                for index, product in zip(indices, cell.buffer.products, strict=True)
            ]
            indices = [functools.reduce(lambda a, b: self._pure(f"arith.addi {a}, {b} : index"), terms)]
        return f"{name}[{', '.join(indices)}] : {type_}"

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
        if len(lanes) >= 4 and (distance := costs.short_stride(cell, self._now.lane_variable)):

            def load(offset: int) -> Typed:
                return self._op(f"vector.load {self._address(cell, offset)}, {type_}"), type_

            return shuffles.strided(self._op, load, len(lanes), distance, cell.type)
        if stride not in (1, -1):
            return self._gather(
                [self._op(f"memref.load {self._address(cell.substitute(n))}") for n in lanes], cell.type
            )
        held = (
            self._op(f"vector.load {self._address(cell.substitute(lanes[0 if stride == 1 else -1]))}, {type_}"),
            type_,
        )
        return held if stride == 1 else self._reversed(held)

    def _fetch_squares(self, body: Body) -> None:
        """Where as many neighbours are read as there are lanes, and each lane has a row of its own, reads the rows."""
        stores = [node for node in body if isinstance(node, Store) and not costs.gathers(node)]
        written, side = {cell.buffer for cell in self._written(body)}, self._now.lanes
        wanted = [
            c for c in tree.cells(stores) if costs.is_scattered(c, self._now.lane_variable) and c.buffer not in written
        ]
        for first in wanted if side >= 4 and side & side - 1 == 0 else ():
            square = [Cell(first.buffer, (*first.indices[:-1], first.indices[-1] + n)) for n in range(side)]
            if first.buffer.is_contiguous and all(each in wanted and each not in self._now.loaded for each in square):
                type_ = self._vector(first.type)
                rows = [
                    (self._op(f"vector.load {self._address(first.substitute(n))}, {type_}"), type_)
                    for n in self._each_lane()
                ]
                self._now.loaded |= zip(square, shuffles.transposed(self._op, rows, first.type), strict=True)

    def _store(self, cell: Cell, held: Typed) -> None:
        is_wide = self._varies(cell) or self._now.registers.get(cell, ("", ""))[1].startswith("vector")
        held = self._widen(held) if is_wide else held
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

    def _store_masked(self, cell: Cell, mask: Typed, held: Typed) -> None:
        stride, lanes = costs.stride(cell, self._now.lane_variable), self._each_lane()
        if stride in (1, -1):
            mask, held = (
                self._widen(each) if stride == 1 else self._reversed(self._widen(each)) for each in (mask, held)
            )
            place, _, type_ = self._address(cell.substitute(lanes[0 if stride == 1 else -1])).partition(" : ")
            self._lines.append(f"vector.maskedstore {place}, {mask[0]}, {held[0]} : {type_}, {mask[1]}, {held[1]}")
        else:
            for count, each in enumerate(map(cell.substitute, lanes) if self._varies(cell) else [cell]):
                is_on, element = self._lane(mask, count, "i1"), self._lane(held, count, cell.type)
                self._lines.append(f"scf.if {is_on} {{ memref.store {element}, {self._address(each)} }}")
        self._now.forget({cell.buffer})

    def _written(self, body: Body) -> list[Cell]:
        return list(dict.fromkeys(store.target for store in tree.stores(body)))

    def _region(
        self, inside: _Visible, body: Body, yielded: Sequence[Cell], prefetched: Sequence[Cell] = ()
    ) -> tuple[list[str], list[Typed]]:
        outside, self._now, self._lines = (self._now, self._lines), inside, []
        for cell in prefetched:
            address = self._address(cell).replace("] : ", "], read, locality<2>, data : ", 1)
            self._lines.append(f"memref.prefetch {address}")
        self._fetch_squares(body)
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
        yielded = [cell for cell in changed if cell in self._now.registers or cell in _surely_set([node])]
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
        starts = dict(self._now.registers)
        reductions = loop.reductions if loop.lanes > 1 else ()
        for total, neutral, _ in reductions:
            name, type_ = self._value(neutral) if neutral else starts[total]
            wide = shuffles.vector(loop.lanes, type_)
            self._now.registers[total] = self._pure(f"vector.broadcast {name} : {type_} to {wide}"), wide
        initial = [self._now.registers[cell] for cell in carried]
        inside.registers |= {cell: (next(self._fresh), held[1]) for cell, held in zip(carried, initial, strict=True)}
        pairs = ", ".join(
            f"{inside.registers[cell][0]} = {held[0]}" for cell, held in zip(carried, initial, strict=True)
        )
        head = f"scf.for {index} = {start} to {end} step {step}"
        head += f" iter_args({pairs}) -> ({_types(initial)})" * bool(carried)
        lines, _ = self._region(inside, loop.body, carried, loop.prefetched)
        self._with_results(carried, initial, [head + " {", *lines, "}" + _annotation(loop, inside.lanes > 1)])
        for each in reductions:
            self._now.registers[each.total] = self._combined(each, loop.lanes, starts[each.total])

    def _combined(self, reduction: tree.Reduction, lanes: int, start: Typed) -> Typed:
        held, element, outside = self._now.registers[reduction.total], start[1], self._now
        self._now = outside.nested()
        while lanes := lanes // 2:
            halves = [shuffles.shuffled(self._op, held, held, range(n, n + lanes), element) for n in (0, lanes)]
            self._now.names |= {"left": halves[0], "right": halves[1]}
            self._now.lanes = lanes
            held = self._value(reduction.combined)
        self._now.names |= {"left": start, "right": (self._lane(held, 0, element), element)}
        held, self._now = self._value(reduction.combined), outside
        return held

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
        """Each thread calls a function that finds its share of the iterations. This thread takes a share too."""
        registers = {cell: type_ for cell, (_, type_) in self._now.registers.items()}
        names = {key: held[1] for key, held in self._now.names.items()}
        worker = _Writer(self._symbols, {_THREAD: "i64", **names}, registers)
        worker._loop(loop, worker._share(loop))
        passed, starter = [*self._now.names.values(), *self._now.registers.values()], next(self._symbols)
        types = [type_ for _, type_ in passed]
        self.helpers += [worker.function((), ()), *worker.helpers]
        self.helpers.append(pool.starter(starter, next(self._symbols), worker.symbol, types, loop.threads))
        self._lines.append(f"func.call {starter}({', '.join(name for name, _ in passed)}) : ({_types(passed)}) -> ()")
        self._now.forget({cell.buffer for cell in self._written(loop.body)})

    def _share(self, loop: Loop) -> tuple[str, str, str]:
        start, end = self._index(*loop.lower, extreme="max"), self._index(*loop.upper, extreme="min")
        thread = self._op(f"arith.index_cast {self._now.names.pop(_THREAD)[0]} : i64 to index")
        # Where iterations differ in length, dealing them out in turn evens the load.
        if tree.steers(loop.name, loop.body):
            first = self._op(f"affine.apply affine_map<(a, t) -> (a + t * {loop.step})>({start}, {thread})")
            return first, end, self._index(number(loop.step * loop.threads))
        fair = f"((b - a) ceildiv {loop.step * loop.threads}) * {loop.step}"
        size = self._op(f"affine.apply affine_map<(a, b) -> ({fair})>({start}, {end})")
        first = self._op(f"arith.addi {start}, {self._op(f'arith.muli {thread}, {size} : index')} : index")
        last = self._op(f"affine.min affine_map<(a, b, c) -> (a + b, c)>({first}, {size}, {end})")
        return first, last, self._index(number(loop.step))


def _surely_set(body: Sequence[tree.Node]) -> set[Cell]:
    found = {node.target for node in body if isinstance(node, Store)}
    return found.union(*(_surely_set(node.body) & _surely_set(node.otherwise) for node in body if isinstance(node, If)))


def _annotation(loop: Loop, is_vector_code: bool) -> str:
    """What LLVM should not try, and which loop of the source it stands for."""
    is_final = loop.is_remainder or is_vector_code
    is_tiny = loop.trips is not None and loop.trips <= 4
    is_rolled = (
        (is_final and not (is_tiny and is_vector_code and loop.lanes == 1 and not loop.is_remainder))
        or not loop.may_unroll
        or (bool(tree.loops(loop.body)) and not is_tiny)
    )
    disabled = [f"{name} = <disable = true>" for name in ["vectorize"] * is_final + ["unroll"] * is_rolled]
    attributes = [f"loop_annotation = #llvm.loop_annotation<{', '.join(disabled)}>"] * bool(disabled)
    attributes += [f'{LABEL} = "{loop.label}"'] * bool(loop.label)
    return f" {{{', '.join(attributes)}}}"


def _types(values: Sequence[Typed]) -> str:
    return ", ".join(type_ for _, type_ in values)


def _list(values: Sequence[Typed]) -> str:
    return f"{', '.join(name for name, _ in values)} : {_types(values)}" if values else ""
