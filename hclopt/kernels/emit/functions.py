"""Writes a tree as functions, in the scf, vector, memref and arith dialects."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

from hclopt.analysis.linear import ZERO
from hclopt.kernels import tree
from hclopt.kernels.emit import indices, memory, statements, threads
from hclopt.kernels.emit.code import Code, Held, Lanes, names, typed, types
from hclopt.kernels.emit.places import place
from hclopt.kernels.tree import BYTES, POINTER, Body, Buffer, Cell, Given, If, Loop, Node, Scope, Store, Value, verifier

LABEL = "hclopt.label"
SHARE = "share"
"""A function with this `i64` parameter does only that share of each loop that is on threads."""
_MOST_STACK_BYTES = 32 << 10


def functions(
    symbols: Iterator[str],
    parameters: Mapping[str | Buffer, str],
    body: Body,
    results: Sequence[Value] = (),
    may_inline: bool = True,
) -> list[str]:
    """The first, named by the first of `symbols`, does the work. `parameters` are the given names with their types."""
    writer = _Function(symbols, {key: Held("", type_) for key, type_ in parameters.items()}, {})
    used = {name for node in tree.walk(body) for name in _variables(node)}.union(*(each.variables for each in results))
    used |= {name for buffer in parameters if isinstance(buffer, Buffer) for each in buffer.products for name in each}
    used |= {name for buffer in parameters if isinstance(buffer, Buffer) for name in buffer.scales}
    givens = [Given(name, type_) for name, type_ in parameters.items() if isinstance(name, str)]
    verifier.verify(body, [given.as_index for given in givens])
    for given in givens:
        if given.type != "index" and given.as_index in used:
            writer.add_index(given)
    writer.write(body)
    return [writer.text(results, may_inline), *writer.helpers]


def _variables(node: Node) -> frozenset[str]:
    if isinstance(node, Store):
        return node.target.variables | node.value.variables
    if isinstance(node, Scope):
        return frozenset().union(*(extent.variables for each in node.buffers for extent in each.shape if extent))
    return node.bound_variables


class _Function:
    def __init__(self, symbols: Iterator[str], given: Mapping[str | Buffer, Held], registers: Mapping[Cell, Held]):
        self.symbol, self._symbols = next(symbols), symbols
        self.helpers: list[str] = []
        self._code = code = Code()
        code.now.names = {key: held._replace(name=code.fresh()) for key, held in given.items()}
        code.now.registers = {cell: held._replace(name=code.fresh()) for cell, held in registers.items()}
        self._parameters = [*code.now.names.values(), *code.now.registers.values()]

    def add_index(self, given: Given) -> None:
        known = self._code.now.names
        known[given.as_index] = self._code.apply("arith.index_cast", "index", [known[given.name]])

    def text(self, results: Sequence[Value] = (), may_inline: bool = True) -> str:
        returned = statements.values(self._code, results)
        signature = ", ".join(map(_declared, self._parameters))
        attributes = "" if may_inline else 'attributes {passthrough = ["noinline"]} '
        head = f"func.func private {self.symbol}({signature}) -> ({types(returned)}) {attributes}{{"
        return "\n".join([head, *self._code.at_entry, *self._code.lines, f"return {typed(returned)}", "}"])

    def write(self, body: Body) -> None:
        code = self._code
        if code.now.lanes.width > 1:
            memory.fetch_squares(code, (node for node in body if isinstance(node, Store)), _buffers(_written(body)))
        for node in body:
            if isinstance(node, Store):
                statements.write(code, node)
            elif isinstance(node, If):
                self._condition(node)
            elif isinstance(node, Scope):
                self._scope(node)
            elif node.is_one_vector:
                with code.in_lanes(Lanes(node.name, node.lanes, starts_at_zero=True)):
                    self.write(node.body)
            elif node.threads > 1 and SHARE not in code.now.names:
                self._on_threads(node)
            else:
                self._loop(node)

    def _yielding(self, body: Body, yielded: Sequence[Cell]) -> list[Held]:
        self.write(body)
        results = [self._code.now.registers[cell] for cell in yielded]
        self._code.lines.append(f"scf.yield {typed(results)}")
        return results

    def _with_results(self, cells: Sequence[Cell], like: Sequence[Held], lines: list[str]) -> None:
        results = [held._replace(name=self._code.fresh()) for held in like]
        self._code.lines += [f"{names(results)} = {lines[0]}" if results else lines[0], *lines[1:]]
        self._code.now.registers.update(zip(cells, results, strict=True))

    def _condition(self, node: If) -> None:
        code = self._code
        holds = indices.all_hold(code, node.conditions)
        if holds.lanes > 1:
            self._masked(holds, node.body)
            self._masked(code.arith("xori", holds, code.number(1, "i1")), node.otherwise)
            return
        written = _written([node])
        yielded = [cell for cell in written if cell in code.now.registers or cell in _surely_set([node])]
        with code.block() as taken:
            results = self._yielding(node.body, yielded)
        with code.block() as other:
            self._yielding(node.otherwise, yielded)
        lines = [f"scf.if {holds.name} -> ({types(results)}) {{", *taken, "} else {", *other, "}"]
        self._with_results(yielded, results, lines)
        code.now.forget(_buffers(written))

    def _masked(self, holds: Held, body: Body) -> None:
        """Runs the body in the lanes where it holds, and not at all if there are none."""
        if not body:
            return
        code, lanes, written = self._code, self._code.now.lanes, _written(body)
        mask = code.both(lanes.mask, holds) if lanes.mask else holds
        yielded, is_needed = [cell for cell in written if cell in code.now.registers], code.across("or", mask)
        unchanged = [code.now.registers[cell] for cell in yielded]
        with code.block() as taken, code.in_lanes(lanes._replace(mask=mask)):
            self._yielding(body, yielded)
        head, other = f"scf.if {is_needed.name} -> ({types(unchanged)}) {{", f"scf.yield {typed(unchanged)}"
        self._with_results(yielded, unchanged, [head, *taken, "} else {", other, "}"])
        code.now.forget(_buffers(written))

    def _loop(self, loop: Loop) -> None:
        code = self._code
        start, end, step = threads.share(code, loop, code.now.names[SHARE]) if loop.threads > 1 else _range(code, loop)
        written = _written(loop.body)
        code.now.forget(_buffers(written))
        carried = [cell for cell in written if cell in code.now.registers]
        initial = [code.now.registers[cell] for cell in carried]
        inside = [held._replace(name=code.fresh()) for held in initial]
        with code.block() as lines:
            code.now.names[loop.name] = counter = Held(code.fresh(), "index")
            code.now.registers.update(zip(carried, inside, strict=True))
            if loop.lanes > 1:
                code.now.lanes = Lanes(loop.name, loop.lanes)
            is_vector_code = code.now.lanes.width > 1
            for cell in loop.prefetched:
                place(code, cell).prefetch()
            self._yielding(loop.body, carried)
        head = f"scf.for {counter.name} = {start.name} to {end.name} step {step.name}"
        if carried:
            pairs = ", ".join(f"{new.name} = {old.name}" for new, old in zip(inside, initial, strict=True))
            head += f" iter_args({pairs}) -> ({types(initial)})"
        self._with_results(carried, initial, [head + " {", *lines, "} " + _annotation(loop, is_vector_code)])

    def _scope(self, scope: Scope) -> None:
        code, on_heap = self._code, []
        for buffer in scope.buffers:
            extents = [extent for extent in buffer.shape if extent is not None]
            sizes = [indices.extreme(code, "max", [each, ZERO]) for each in extents if each.number is None]
            name, rest = code.fresh(), f"({names(sizes)}) {{alignment = 64 : i64}} : {buffer.type}"
            code.now.names[buffer] = Held(name, buffer.type)
            if not sizes and BYTES[buffer.element] * math.prod(each.constant for each in extents) <= _MOST_STACK_BYTES:
                code.at_entry.append(f"{name} = memref.alloca{rest}")
            else:
                code.lines.append(f"{name} = memref.alloc{rest}")
                on_heap.append(f"memref.dealloc {name} : {buffer.type}")
        self.write(scope.body)
        code.lines += on_heap
        for buffer in scope.buffers:
            del code.now.names[buffer]

    def _on_threads(self, loop: Loop) -> None:
        code = self._code
        worker = _Function(self._symbols, {SHARE: Held("", "i64"), **code.now.names}, code.now.registers)
        worker.write((loop,))
        passed = [*code.now.names.values(), *code.now.registers.values()]
        call = threads.Call(worker.symbol, passed)
        self.helpers += [worker.text(), *worker.helpers]
        code.lines.append(threads.run(self._symbols, [call], passed, "", loop.threads, self.helpers))
        code.now.forget(_buffers(_written(loop.body)))


def _declared(parameter: Held) -> str:
    is_buffer = parameter.element == POINTER or parameter.element.startswith("memref")
    return f"{parameter.name}: {parameter.type}{' {llvm.noalias}' if is_buffer else ''}"


def _range(code: Code, loop: Loop) -> tuple[Held, Held, Held]:
    return indices.extreme(code, "max", loop.lower), indices.extreme(code, "min", loop.upper), code.number(loop.step)


def _written(body: Sequence[Node]) -> list[Cell]:
    return list(dict.fromkeys(store.target for store in tree.stores(body)))


def _buffers(cells: Sequence[Cell]) -> set[Buffer]:
    return {cell.buffer for cell in cells}


def _surely_set(body: Sequence[Node]) -> set[Cell]:
    """The registers that have a value after the body, whichever way it goes."""
    registers = {node.target for node in body if isinstance(node, Store) and not node.target.in_memory}
    for node in body:
        if isinstance(node, If):
            registers |= _surely_set(node.body) & _surely_set(node.otherwise)
        elif isinstance(node, Loop) and node.is_one_vector:
            registers |= _surely_set(node.body)
    return registers


def _annotation(loop: Loop, is_vector_code: bool) -> str:
    """What LLVM should not try, and which loop of the source it stands for."""
    is_tiny = loop.trips is not None and loop.trips <= 4
    if loop.is_final or loop.lanes > 1 or not loop.may_unroll:
        is_rolled = True
    else:
        is_rolled = not is_tiny and (is_vector_code or bool(tree.loops(loop.body)))
    wanted = {"vectorize": loop.is_final or is_vector_code, "unroll": is_rolled}
    disabled = ", ".join(f"{name} = <disable = true>" for name, is_off in wanted.items() if is_off)
    attributes = [f"loop_annotation = #llvm.loop_annotation<{disabled}>"] if disabled else []
    if loop.label:
        attributes.append(f'{LABEL} = "{loop.label}"')
    return f"{{{', '.join(attributes)}}}"
