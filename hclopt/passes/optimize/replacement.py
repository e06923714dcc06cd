"""Puts a call of the transformed nests in their place, behind a test of what they take for granted."""

import functools
import itertools
from collections.abc import Sequence

from hclopt.analysis import overlap
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, quoted, relocate
from hclopt.ir.symbols import Symbols
from hclopt.kernels import tree
from hclopt.kernels.emit import functions, threads
from hclopt.kernels.emit.abilities import Abilities
from hclopt.kernels.tree import Body, Buffer, Value
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED
from hclopt.passes.optimize.extraction import Extraction
from hclopt.passes.optimize.runs import Run


def doubtful_pairs(read: Extraction) -> list[overlap.Pair]:
    changed, buffers = {store.target.buffer for store in tree.stores(read.body)}, read.buffers.by_memref
    return overlap.doubtful_pairs(list(buffers), [memref for memref, each in buffers.items() if each in changed])


class Replacement:
    def __init__(self, function: ir.Operation, run: Run, body: Body, abilities: Abilities, symbols: Symbols) -> None:
        """Adds the functions. The run itself stays until `apply`."""
        self._function, self._run, self._abilities = function, run, abilities
        stem = f"{ops.symbol_name(function)}_loops"
        self._names = ("@" + quoted(symbols.numbered_name(function, stem)) for _ in itertools.count())
        self._work = self._add(body, list(run.read.results.values()))
        tests = run.read.assumptions.test, run.read.assumptions.test_of_gain
        self._test, self._test_of_gain = (None if each is None else self._add((), [each]) for each in tests)
        if any(loop.threads > 1 for loop in tree.loops(body)):
            threads.link(function.parent.operation)

    def _add(self, body: Body, results: Sequence[Value]) -> tuple[str, list[ir.Value]]:
        """Gives the function's name, and what it takes."""
        read, derived = self._run.read, self._run.read.parameters.derived
        buffers = {buffer: memref for memref, buffer in read.buffers.by_memref.items()}
        used = functions.variables_in(buffers if body else (), body, results, derived)
        values = [*results, *(store.value for store in tree.stores(body))]
        mentioned = {part for value in values for part in tree.parts(value) if isinstance(part, tree.Given)}
        inputs: dict[str | Buffer, ir.Value] = {
            buffer: memref
            for buffer, memref in buffers.items()
            if body or any(buffer.extent_name(n) in used for n in range(len(buffer.shape)))
        }
        inputs |= {
            g.name: value for g, value in read.parameters.sources.items() if g in mentioned or g.as_index in used
        }
        parameters = {key: str(value.type) for key, value in inputs.items()}
        texts = functions.functions(self._names, parameters, body, results, abilities=self._abilities, derived=derived)
        return self._insert(ir.Module.parse("\n".join([*texts, threads.DECLARATION]))), list(inputs.values())

    def _insert(self, parsed: ir.Module) -> str:
        relocate(parsed.operation, self._run.ops[0].location)
        for loop in reversed(ops.walk(parsed.operation, ("scf.for",))):
            if functions.LABEL in loop.attributes:
                loop.location = self._run.read.loops[ops.string_attribute(loop, functions.LABEL)].location
                del loop.attributes[functions.LABEL]
        defined = [op for op in ops.children(parsed.operation) if op.name == "func.func"]
        added = [op.clone(ir.InsertionPoint(self._function)).operation for op in defined]
        for op in added:
            op.attributes[OPTIMIZED] = ir.UnitAttr.get()
        return ops.symbol_name(added[0])

    def apply(self) -> None:
        run, read = self._run
        results, build = list(read.results), Builder.before(run[0])
        types, users = [value.type for value in results], [ops.uses(value) for value in results]
        if (is_safe := self._is_taken(build)) is not None:
            replacement = build.op("scf.if", [is_safe], types, regions=2)
            fast, slow = (Builder.at_end(region.blocks.append(), build.location) for region in replacement.regions)
            fast.op("scf.yield", list(_call(fast, *self._work, types).results))
            for op in run:
                ops.body(replacement, 1).append(op)
            slow.op("scf.yield", results)
        else:
            replacement = _call(build, *self._work, types)
        for uses, value in zip(users, replacement.results, strict=True):
            for user, slot in uses:
                user.operands[slot] = value
        for op in reversed(run) if is_safe is None else ():
            op.erase()

    def _is_taken(self, build: Builder) -> ir.Value | None:
        if self._test_of_gain is None:
            return self._is_safe(build)
        choice = build.op("scf.if", [_call(build, *self._test_of_gain, [integer(1)]).result], [integer(1)], regions=2)
        gaining, other = (Builder.at_end(region.blocks.append(), build.location) for region in choice.regions)
        is_safe = self._is_safe(gaining)
        gaining.op("scf.yield", [gaining.constant(1, integer(1)) if is_safe is None else is_safe])
        other.op("scf.yield", [other.constant(0, integer(1))])
        return choice.result

    def _is_safe(self, build: Builder) -> ir.Value | None:
        tests = [overlap.all_apart(build, pairs)] if (pairs := doubtful_pairs(self._run.read)) else []
        tests += [] if self._test is None else [_call(build, *self._test, [integer(1)]).result]
        return functools.reduce(functools.partial(build.arith, "andi"), tests) if tests else None


def _call(build: Builder, callee: str, inputs: Sequence[ir.Value], types: Sequence[ir.Type]) -> ir.Operation:
    return build.op("func.call", inputs, types, callee=ir.FlatSymbolRefAttr.get(callee))
