"""Writes the functions that run the kernels of a graph, and the call that stands for the graph."""

import functools
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hclopt.analysis.linear import ZERO, number
from hclopt.ir import ops, weights
from hclopt.ir.builder import Builder, integer, quoted, segments
from hclopt.ir.sizes import BYTES
from hclopt.ir.symbols import Symbols
from hclopt.ir.upstream_passes import run_passes
from hclopt.kernels import tree
from hclopt.kernels.emit import functions, threads
from hclopt.kernels.transforms import script
from hclopt.kernels.tree import Body, Loop, printer
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes import OPTIMIZED
from hclopt.passes.graph import arena, derived, memory, sizes
from hclopt.passes.graph.calls import ARENA, DERIVED, Entries, Place, Step
from hclopt.passes.graph.expressions import Storage, Tensor
from hclopt.passes.graph.extents import Extents
from hclopt.passes.graph.schedules import Schedule
from hclopt.passes.graph.sizes import Polynomial, Size
from hclopt.passes.graph.sweep_calls import SweepFunctions
from hclopt.passes.graph.sweeps import Blocks
from hclopt.passes.graph.trees import Translation


class Stage(NamedTuple):
    kernels: Sequence[tuple[Schedule, ir.Operation]]
    """Each with the op that it stands for."""
    blocks: Blocks | None
    """If they are a sweep."""


class GraphFunctions:
    """Adds functions to one module. Kernels that come out the same, as in a model's layers, share one."""

    def __init__(self, function: ir.Operation, threads: int, may_reorder: bool, is_for_linux: bool) -> None:
        """`function` is any in that module."""
        self._function, self._threads, self._may_reorder = function, threads, may_reorder
        self._symbols = Symbols()
        self._kernels: dict[object, str] = {}
        self._texts: list[str] = []
        may_keep_arena = functools.cache(lambda: is_for_linux and arena.can_link(function.parent.operation))
        self._sweeps = SweepFunctions(self._names("sweep"), threads)
        self._entries = Entries(self._names("shared"), threads, may_keep_arena)

    def _names(self, stem: str) -> Iterator[str]:
        while True:
            yield "@" + quoted(self._symbols.numbered_name(self._function, stem))

    def _step(self, schedule: Schedule, origin: ir.Operation, count: int) -> Step:
        """`count` is that of the threads that share it."""
        translation = Translation(schedule.formula, self._may_reorder, schedule.steps)
        conditions = tuple(map(translation.size, schedule.conditions))
        body, given = translation.body, translation.parameters.values()
        if (key := (printer.text(body), schedule.decisions, conditions, len(given), count)) not in self._kernels:
            for decision in schedule.decisions:
                body = script.apply(decision, Context(), body)
            parameters = {each if isinstance(each, tree.Buffer) else each.name: each.type for each in given}
            if count > 1:
                body, parameters = _in_shares(body, count), {functions.SHARE: "i64", **parameters}
            self._kernels[key] = name = next(self._names("kernel"))
            self._texts += functions.functions(
                iter([name]), parameters, tree.guarded(conditions, body), may_inline=False
            )
        may_fail = bool(schedule.formula.checks)
        return Step(self._kernels[key], list(translation.parameters), schedule.work, may_fail, str(origin.location))

    def _steps(self, stages: Sequence[Stage], given: Collection[Storage]) -> list[Step]:
        own = [[self._step(*each, 1 if stage.blocks else self._threads) for each in stage.kernels] for stage in stages]
        users = Counter(storage for steps in own for storage in {each for step in steps for each in step.storage})
        private = {
            storage for storage, count in users.items() if count == 1 and not storage.contents and storage not in given
        }
        pairs = zip(stages, own, strict=True)
        return [
            each
            for stage, steps in pairs
            for each in ([self._sweeps.step(stage.blocks, steps, private)] if stage.blocks else steps)
        ]

    def call(
        self,
        build: Builder,
        extents: Extents,
        stages: Sequence[Stage],
        inputs: Mapping[Tensor, Storage],
        results: Mapping[ir.Value, tuple[Tensor, Storage]],
    ) -> dict[ir.Value, ir.Value]:
        """Returns the new value of each result."""
        steps = self._steps(stages, {*inputs.values(), *(buffer for _, buffer in results.values())})
        tables = derived.schedules(dict.fromkeys(each for step in steps for each in step.storage if each.contents))
        first = [self._step(schedule, stages[0].kernels[0][1], 1) for schedule in tables.values()]
        given: dict[object, ir.Value] = {}
        for tensor, buffer in inputs.items():
            source = extents.current(tensor.source)
            given[buffer] = build.value(
                "bufferization.to_buffer", [source], _memref(source), read_only=ir.UnitAttr.get()
            )
        for value, (tensor, buffer) in results.items():
            given[buffer] = _allocate(build, extents, _memref(value), tensor.shape)
        arguments = [each for step in steps for each in step.arguments]
        given |= {each: extents.current(each) for each in arguments if isinstance(each, ir.Value)}
        places, room = self._placed(build, [*first, *steps], tables, given)
        needed = [
            *(each for each in arguments if isinstance(each, Polynomial)),
            *(each.offset for each in places.values()),
            room,
        ]
        for symbol in sorted({symbol for size in needed for symbol in sizes.symbols_of(size)}):
            given[symbol] = extents.value(build, symbol.size)
        self._entries.write(name := next(self._names("graph")), first, steps, given, places, room)
        build.op("func.call", list(given.values()), callee=ir.Attribute.parse(name))
        return {value: _taken(build, given[buffer], value.type) for value, (_, buffer) in results.items()}

    def _placed(
        self, build: Builder, steps: Sequence[Step], tables: Collection[Storage], given: dict[object, ir.Value]
    ) -> tuple[dict[Storage, Place], Size]:
        """Where each temporary and constant lies, and the size of the arena. This adds the pools to `given`."""
        used = [[each for each in step.storage if each not in given] for step in steps]
        constants = list(
            dict.fromkeys(each for buffers in used for each in buffers if each.contents and each not in tables)
        )
        temporaries, size = memory.arena([[each for each in buffers if not each.contents] for buffers in used])
        places = {each: Place(ARENA, offset) for each, offset in temporaries.items()}
        if tables:
            offsets, length = memory.in_a_row(tables, memory.ALIGNMENT)
            given[DERIVED] = self._global(build, "hclopt.derived", ir.RankedTensorType.get([length], integer(8)))
            places |= {each: Place(DERIVED, offset) for each, offset in offsets.items()}
        # With a pool for each width, it is LLVM that puts the bytes in the target's order.
        for width in dict.fromkeys(BYTES[each.type] for each in constants):
            offsets, data = memory.pool([each for each in constants if BYTES[each.type] == width])
            given[f"pool{width}"] = self._global(
                build, "graph_constants", ir.RankedTensorType.get([len(data) // width], integer(8 * width)), data
            )
            places |= {each: Place(f"pool{width}", offset) for each, offset in offsets.items()}
        return places, size

    def _global(self, build: Builder, stem: str, tensor: ir.Type, data: memoryview | None = None) -> ir.Value:
        """A constant, or else a variable that starts as zeros."""
        name, type_ = (
            self._symbols.numbered_name(self._function, stem),
            ir.MemRefType.get(tensor.shape, tensor.element_type),
        )
        if data is None:
            contents = {
                "initial_value": ir.DenseElementsAttr.get_splat(tensor, ir.IntegerAttr.get(tensor.element_type, 0))
            }
        else:
            contents = {"initial_value": weights.make_resource(data, tensor, name), "constant": ir.UnitAttr.get()}
        Builder.at_start(self._function.block, build.location).op(
            "memref.global",
            sym_name=ir.StringAttr.get(name),
            sym_visibility=ir.StringAttr.get("private"),
            type=ir.TypeAttr.get(type_),
            **contents,
            alignment=ir.IntegerAttr.get(integer(64), memory.ALIGNMENT),
        )
        return build.value("memref.get_global", [], type_, name=ir.FlatSymbolRefAttr.get(name))

    def finish(self) -> None:
        """Adds the functions."""
        parsed = ir.Module.parse(
            "\n".join(
                [*self._texts, *self._sweeps.texts, *self._entries.texts, threads.DECLARATION, arena.DECLARATIONS]
            )
        )
        located = [(op, op.location) for op in ops.walk(parsed.operation, ("cf.assert", "func.call"))]
        run_passes(parsed.operation, "strip-debuginfo", verify=False)
        for op, location in located:
            if not (location.is_a_file() and location.filename == "-"):
                op.location = location
        for function in ops.children(parsed.operation):
            if function.name == "func.func":
                function.attributes[OPTIMIZED] = ir.UnitAttr.get()
                self._function.block.append(function)
        if self._entries.keeps_arena:
            arena.link(self._function.parent.operation)
        if self._entries.starts_threads:
            threads.link(self._function.parent.operation)


def _in_shares(body: Body, count: int) -> Body:
    """Where no decision has shared the work out, the outermost loops do. Without those, one share is all of it."""
    if any(loop.threads > 1 for loop in tree.loops(body)):
        return body
    if all(isinstance(node, Loop) and node.is_independent for node in body):
        return tuple(replace(node, threads=count) for node in body if isinstance(node, Loop))
    return (Loop("once", (ZERO,), (number(1),), body, threads=count),)


def _memref(value: ir.Value) -> ir.Type:
    """For a tensor or a scalar."""
    type_ = value.type
    return ir.MemRefType.get(type_.shape, type_.element_type) if ops.is_tensor(type_) else ir.MemRefType.get([], type_)


def _allocate(build: Builder, extents: Extents, type_: ir.Type, shape: Sequence[Size]) -> ir.Value:
    dynamic = [extents.value(build, size) for n, size in enumerate(shape) if type_.is_dynamic_dim(n)]
    alignment = ir.IntegerAttr.get(integer(64), memory.ALIGNMENT)
    return build.value("memref.alloc", dynamic, type_, alignment=alignment, **segments(len(dynamic), 0))


def _taken(build: Builder, buffer: ir.Value, type_: ir.Type) -> ir.Value:
    if not ops.is_tensor(type_):
        return build.value("memref.load", [buffer], type_)
    return build.value(
        "bufferization.to_tensor", [buffer], type_, restrict=ir.UnitAttr.get(), writable=ir.UnitAttr.get()
    )
