"""Writes a tree as functions, in the scf, vector, memref and arith dialects."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from hclopt.analysis.linear import ZERO, variables_of
from hclopt.kernels import tree
from hclopt.kernels.emit import indices, memory, statements, threads
from hclopt.kernels.emit.abilities import Abilities
from hclopt.kernels.emit.code import Code, Held, Lanes, names, typed, types
from hclopt.kernels.emit.places import place
from hclopt.kernels.tree import (
    BYTES,
    POINTER,
    Assertion,
    Body,
    Branch,
    Buffer,
    Cell,
    Fold,
    Given,
    If,
    Loop,
    Node,
    Scope,
    Store,
    Test,
    Value,
    neighbours,
    strides,
    verifier,
)

LABEL = "hclopt.label"
SHARE = "share"
"""A function with this `i64` parameter does only that share of each loop that is on threads."""
_MOST_STACK_BYTES = 32 << 10
_FEW_OPS = 16


def functions(
    symbols: Iterator[str],
    parameters: Mapping[str | Buffer, str],
    body: Body,
    results: Sequence[Value] = (),
    may_inline: bool = True,
    abilities: Abilities | None = None,
    derived: Mapping[str, Value] | None = None,
) -> list[str]:
    """The first, named by the first of `symbols`, does the work. `parameters` are the given names with their types.

    The `derived` parameters are computed from those, each from what comes before it.
    """
    writer = _Function(symbols, {key: Held("", type_) for key, type_ in parameters.items()}, {}, abilities)
    buffers = [each for each in parameters if isinstance(each, Buffer)]
    used = variables_in(buffers, body, results, derived or {})
    givens = [Given(name, type_) for name, type_ in parameters.items() if isinstance(name, str)]
    known = writer.add_parameters(used, givens, buffers, derived or {})
    verifier.verify(body, known)
    writer.write(body)
    return [writer.text(results, may_inline), *writer.helpers]


def variables_in(
    buffers: Iterable[Buffer], body: Body, results: Iterable[Value], derived: Mapping[str, Value]
) -> set[str]:
    used = {name for node in tree.walk(body) for name in _variables(node)}.union(*(each.variables for each in results))
    for buffer in buffers:
        used |= variables_of([buffer.offset, *(factor for factors in buffer.products for factor in factors)])
        used.update(buffer.scales)
    for name in reversed(list(derived)):
        used |= derived[name].variables if name in used else set()
    return used


def _variables(node: Node) -> frozenset[str]:
    if isinstance(node, Store):
        return node.target.variables | node.value.variables
    if isinstance(node, Scope):
        return frozenset().union(*(extent.variables for each in node.buffers for extent in each.shape if extent))
    return frozenset() if isinstance(node, Branch) else node.bound_variables


class _Function:
    def __init__(
        self,
        symbols: Iterator[str],
        given: Mapping[str | Buffer, Held],
        registers: Mapping[Cell, Held],
        abilities: Abilities | None,
    ) -> None:
        self.symbol, self._symbols = next(symbols), symbols
        self.helpers: list[str] = []
        self._code = code = Code(abilities)
        code.now.names = {key: held._replace(name=code.fresh()) for key, held in given.items()}
        code.now.registers = {cell: held._replace(name=code.fresh()) for cell, held in registers.items()}
        self._parameters = [*code.now.names.values(), *code.now.registers.values()]

    def add_parameters(
        self, used: Collection[str], givens: Iterable[Given], buffers: Iterable[Buffer], derived: Mapping[str, Value]
    ) -> list[str]:
        """Computes those that are used, and gives the names of all."""
        code = self._code
        for given in givens:
            if given.type != "index" and given.as_index in used:
                code.now.names[given.as_index] = code.apply("arith.index_cast", "index", [code.now.names[given.name]])
        for buffer in buffers:
            for dimension in range(len(buffer.shape)):
                if buffer.extent_name(dimension) in used:
                    code.now.names[buffer.extent_name(dimension)] = code.extent(buffer, dimension)
        for name in (each for each in derived if each in used):
            (code.now.names[name],) = statements.values(code, [derived[name]])
        return [name for name in code.now.names if isinstance(name, str)]

    def text(self, results: Sequence[Value] = (), may_inline: bool = True) -> str:
        returned = statements.values(self._code, results)
        signature = ", ".join(map(_declared, self._parameters))
        attributes = "" if may_inline else 'attributes {passthrough = ["noinline"]} '
        head = f"func.func private {self.symbol}({signature}) -> ({types(returned)}) {attributes}{{"
        return "\n".join([head, *self._code.at_entry, *self._code.lines, f"return {typed(returned)}", "}"])

    def write(self, body: Body) -> None:
        code = self._code
        for node in neighbours.stretches(body):
            if isinstance(node, list):
                with memory.stretch(code, node):
                    for store in node:
                        statements.write(code, store)
            elif isinstance(node, Store):
                statements.write(code, node)
            elif isinstance(node, If):
                self._condition(indices.all_hold(code, node.conditions), node.body, node.otherwise)
            elif isinstance(node, Branch):
                self._condition(statements.values(code, [node.test.value])[0], node.body, node.otherwise)
            elif isinstance(node, Scope):
                self._scope(node)
            elif node.is_one_vector:
                with code.in_lanes(Lanes(node.name, node.lanes, starts_at_zero=True)):
                    self.write(node.body)
            elif node.threads > 1 and SHARE not in code.now.names:
                self._on_threads(node)
            elif not node.upper:
                self._until(node)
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

    def _condition(self, holds: Held, body: Body, otherwise: Body) -> None:
        code, written = self._code, _written((*body, *otherwise))
        made = _surely_set(body) & _surely_set(otherwise)
        if holds.lanes > 1:
            for cell in (each for each in written if each in made and each not in code.now.registers):
                memory.write(code, cell, code.zeros(cell.type, 1))
            self._masked(self._narrowed(holds), body)
            self._masked(self._narrowed(code.arith("xori", holds, code.number(1, "i1"))), otherwise)
            return
        yielded = [cell for cell in written if cell in code.now.registers or cell in made]
        with code.block() as taken:
            results = self._yielding(body, yielded)
        with code.block() as other:
            self._yielding(otherwise, yielded)
        lines = [f"scf.if {holds.name} -> ({types(results)}) {{", *taken, "} else {", *other, "}"]
        self._with_results(yielded, results, lines)
        code.now.made_under = dict.fromkeys(yielded, code.now.lanes.mask) | code.now.made_under
        code.now.forget(_buffers(written))

    def _narrowed(self, holds: Held) -> Held:
        """The active lanes in which it holds."""
        mask = self._code.now.lanes.mask
        return self._code.both(mask, holds) if mask else holds

    def _masked(self, mask: Held, body: Body) -> None:
        """Runs the body in those lanes, and not at all if there are none."""
        code, lanes, written = self._code, self._code.now.lanes, _written(body)
        if _may_run_idle(body, lanes.name):
            with code.in_lanes(lanes._replace(mask=mask)):
                self.write(body)
            return
        yielded, is_needed = [cell for cell in written if cell in code.now.registers], code.across("or", mask)
        unchanged = [code.now.registers[cell] for cell in yielded]
        with code.block() as taken, code.in_lanes(lanes._replace(mask=mask)):
            self._yielding(body, yielded)
        head, other = f"scf.if {is_needed.name} -> ({types(unchanged)}) {{", f"scf.yield {typed(unchanged)}"
        self._with_results(yielded, unchanged, [head, *taken, "} else {", other, "}"])
        code.now.forget(_buffers(written))

    def _until(self, loop: Loop) -> None:
        """In vectors, it goes on under a mask until no lane is left."""
        code, written = self._code, _written(loop.body)
        place, test = next((n, node) for n, node in enumerate(loop.body) if isinstance(node, Test))
        lanes, is_uneven = code.now.lanes, code.varies(test.value)
        code.now.forget(_buffers(written))
        carried = [cell for cell in written if cell in code.now.registers]
        masks = [lanes.mask or code.widened(code.number(1, "i1"), lanes.width)] if is_uneven else []
        initial = [indices.extreme(code, "max", loop.lower), *masks, *(code.now.registers[cell] for cell in carried)]
        inside = [held._replace(name=code.fresh()) for held in initial]
        with code.block() as lines:
            code.now.names[loop.name] = inside[0]
            code.now.registers.update(zip(carried, inside[1 + is_uneven :], strict=True))
            code.now.lanes = lanes._replace(mask=inside[1]) if is_uneven else lanes
            self.write(loop.body[:place])
            (holds,) = statements.values(code, [test.value])
            if is_uneven:
                masks = [holds := self._narrowed(code.widened(holds, lanes.width))]
                self._masked(holds, loop.body[place + 1 :])
            else:
                self._condition(holds, loop.body[place + 1 :], ())
            following = [
                code.arith("addi", inside[0], code.number(1)),
                *masks,
                *map(code.now.registers.__getitem__, carried),
            ]
            code.lines.append(f"scf.condition({code.across('or', holds).name}) {typed(following)}")
        again, results = ([held._replace(name=code.fresh()) for held in initial] for _ in range(2))
        code.lines += [
            f"{names(results)} = scf.while ({_pairs(inside, initial)}) : ({types(initial)}) -> ({types(initial)}) {{",
            *lines,
            f"}} do {{ ^again({', '.join(map(_declared, again))}): scf.yield {typed(again)} }}",
        ]
        code.now.registers.update(zip(carried, results[1 + is_uneven :], strict=True))

    def _loop(self, loop: Loop) -> None:
        code = self._code
        start, end, step = threads.share(code, loop, code.now.names[SHARE]) if loop.threads > 1 else _range(code, loop)
        if start.lanes > 1 or end.lanes > 1:
            start, end = code.across("minsi", start), code.across("maxsi", end)
            uneven = [each for each in loop.constraints if code.now.lanes.name in each.variables]
            loop = loop.holding([If(tuple(uneven), loop.body)])
        written = _written(loop.body)
        code.now.forget(_buffers(written))
        carried = [cell for cell in written if cell in code.now.registers]
        initial = [code.now.registers[cell] for cell in carried]
        inside = [held._replace(name=code.fresh()) for held in initial]
        with code.block() as lines:
            code.now.names[loop.name] = counter = Held(code.fresh(), "index")
            if loop.steps_back:
                code.now.names[loop.name] = code.arith("minsi", counter, code.arith("subi", end, step))
            code.now.registers.update(zip(carried, inside, strict=True))
            if loop.lanes > 1:
                code.now.lanes = Lanes(loop.name, loop.lanes)
            is_vector_code = code.now.lanes.width > 1
            for cell in loop.prefetched:
                place(code, cell).prefetch()
            self._yielding(loop.body, carried)
        head = f"scf.for {counter.name} = {start.name} to {end.name} step {step.name}"
        if carried:
            head += f" iter_args({_pairs(inside, initial)}) -> ({types(initial)})"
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
        worker = _Function(
            self._symbols, {SHARE: Held("", "i64"), **code.now.names}, code.now.registers, code.abilities
        )
        worker.write((loop,))
        passed = [*code.now.names.values(), *code.now.registers.values()]
        call, passed = threads.Call(worker.symbol, passed), list(dict.fromkeys(passed))
        self.helpers += [worker.text(), *worker.helpers]
        code.lines.append(threads.run(self._symbols, [call], passed, "", loop.threads, self.helpers))
        code.now.forget(_buffers(_written(loop.body)))


def _declared(parameter: Held) -> str:
    is_buffer = parameter.element == POINTER or parameter.element.startswith("memref")
    return f"{parameter.name}: {parameter.type}{' {llvm.noalias}' if is_buffer else ''}"


def _pairs(arguments: Sequence[Held], initial: Sequence[Held]) -> str:
    return ", ".join(f"{new.name} = {old.name}" for new, old in zip(arguments, initial, strict=True))


def _may_run_idle(body: Body, lane: str) -> bool:
    """Whether it does nothing where no lane is active, and costs less than a test of that."""
    stores = [node for node in body if isinstance(node, Store) and not isinstance(node, Assertion)]
    ops = [op for store in stores for op in store.ops]
    is_costly = len(ops) > _FEW_OPS or any(op.may_trap or op.is_call or op.name == tree.GATHER for op in ops)
    if len(stores) < len(body) or is_costly:
        return False
    packed = {store.target for store in stores if any(tree.PACKS in op.flags for op in store.ops)}
    targets = [store.target for store in stores if not isinstance(store, Fold) and store.target not in packed]
    in_memory = [cell for cell in tree.cells(stores) if cell.in_memory and cell not in packed]
    return all(lane in cell.variables for cell in targets) and all(
        strides.runs_along(cell, lane) and cell.buffer.kind != "lanes" and not cell.depends_on_data
        for cell in in_memory
    )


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
        if isinstance(node, If | Branch):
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
