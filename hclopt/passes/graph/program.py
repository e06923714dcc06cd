"""Writes the functions that run the kernels of a graph, and the call that stands for the graph."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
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
from hclopt.kernels.emit.code import Held, names, types
from hclopt.kernels.transforms import script
from hclopt.kernels.tree import POINTER, Body, Loop, printer
from hclopt.kernels.tree.dependences import Context
from hclopt.native.bindings import ir
from hclopt.passes.graph import memory
from hclopt.passes.graph.expressions import Storage, Tensor
from hclopt.passes.graph.schedules import Schedule
from hclopt.passes.graph.trees import Translation
from hclopt.passes.optimize import OPTIMIZED

_LEAST_SHARED_WORK = 20_000


class _Step(NamedTuple):
    """A call of a kernel."""

    schedule: Schedule
    callee: str
    arguments: list[Storage | ir.Value]
    location: str


class GraphFunctions:
    """Adds functions to one module. Kernels that come out the same, as in a model's layers, share one."""

    def __init__(self, function: ir.Operation, threads: int, may_reorder: bool) -> None:
        """`function` is any in that module."""
        self._function, self._threads, self._may_reorder = function, threads, may_reorder
        self._symbols = Symbols()
        self._kernels: dict[object, str] = {}
        self._texts: list[str] = []
        self._starts_threads = False

    def _names(self, stem: str) -> Iterator[str]:
        while True:
            yield "@" + quoted(self._symbols.numbered_name(self._function, stem))

    def _step(self, schedule: Schedule, origin: ir.Operation) -> _Step:
        translation = Translation(schedule.formula, self._may_reorder, schedule.window, schedule.prefetches)
        body, given = translation.body, translation.parameters.values()
        if (key := (printer.text(body), schedule.decisions)) not in self._kernels:
            for decision in schedule.decisions:
                body = script.apply(decision, Context(), body)
            parameters = {each if isinstance(each, tree.Buffer) else each.name: each.type for each in given}
            if self._threads > 1:
                body, parameters = _in_shares(body, self._threads), {functions.SHARE: "i64", **parameters}
            self._kernels[key] = name = next(self._names("kernel"))
            self._texts += functions.functions(iter([name]), parameters, body, may_inline=False)
        return _Step(schedule, self._kernels[key], list(translation.parameters), str(origin.location))

    def call(
        self,
        build: Builder,
        kernels: Sequence[tuple[Schedule, ir.Operation]],
        inputs: Mapping[Tensor, Storage],
        results: Mapping[ir.Value, Storage],
    ) -> dict[ir.Value, ir.Value]:
        """Each kernel comes with the op that it stands for. Returns the new value of each result."""
        steps = list(itertools.starmap(self._step, kernels))
        given: dict[object, ir.Value] = {}
        unit = ir.UnitAttr.get()
        for tensor, buffer in inputs.items():
            given[buffer] = build.value(
                "bufferization.to_buffer", [tensor.source], _memref(tensor.source), read_only=unit
            )
        given |= {buffer: _allocate(build, _memref(value)) for value, buffer in results.items()}
        given |= {each: each for step in steps for each in step.arguments if not isinstance(each, Storage)}
        places = self._placed(build, steps, given)
        build.op("func.call", list(given.values()), callee=ir.Attribute.parse(self._entry(steps, given, places)))
        return {
            value: build.value("bufferization.to_tensor", [given[buffer]], value.type, restrict=unit, writable=unit)
            for value, buffer in results.items()
        }

    def _placed(
        self, build: Builder, steps: Sequence[_Step], given: dict[object, ir.Value]
    ) -> dict[Storage, tuple[str, int]]:
        """Where each temporary and constant lies, in the arena or the pools that this adds to `given`."""
        used = [[each for each in step.arguments if isinstance(each, Storage) and each not in given] for step in steps]
        constants = list(dict.fromkeys(each for buffers in used for each in buffers if each.contents))
        temporaries, size = memory.arena([[each for each in buffers if not each.contents] for buffers in used])
        if size:
            given["arena"] = _allocate(build, ir.MemRefType.get([size], integer(8)))
        places = {each: ("arena", offset) for each, offset in temporaries.items()}
        # With a pool for each width, it is LLVM that puts the bytes in the target's order.
        for width in dict.fromkeys(BYTES[each.type] for each in constants):
            offsets, data = memory.pool([each for each in constants if BYTES[each.type] == width])
            given[f"pool{width}"] = self._global(build, data, width)
            places |= {each: (f"pool{width}", offset) for each, offset in offsets.items()}
        return places

    def _global(self, build: Builder, data: memoryview, width: int) -> ir.Value:
        name = self._symbols.numbered_name(self._function, "graph_constants")
        shape, element = [len(data) // width], integer(8 * width)
        type_ = ir.MemRefType.get(shape, element)
        Builder.at_start(self._function.block, build.location).op(
            "memref.global",
            sym_name=ir.StringAttr.get(name),
            sym_visibility=ir.StringAttr.get("private"),
            type=ir.TypeAttr.get(type_),
            initial_value=weights.make_resource(data, ir.RankedTensorType.get(shape, element), name),
            constant=ir.UnitAttr.get(),
            alignment=ir.IntegerAttr.get(integer(64), memory.ALIGNMENT),
        )
        return build.value("memref.get_global", [], type_, name=ir.FlatSymbolRefAttr.get(name))

    def _entry(
        self, steps: Sequence[_Step], given: Mapping[object, ir.Value], places: Mapping[Storage, tuple[str, int]]
    ) -> str:
        held: dict[object, Held] = {}
        lines = []
        for n, (key, value) in enumerate(given.items()):
            line, type_ = _plain(f"%given{n}", value.type, f"%in{n}")
            lines.append(line)
            held[key] = Held(f"%in{n}", type_)
        inputs, setup = list(held.values()), ""
        for n, (key, (base, offset)) in enumerate(places.items()):
            held[key] = Held(f"%at{n}", POINTER)
            setup += f"""%offset{n} = arith.constant {offset} : i64
                %at{n} = llvm.getelementptr {held[base].name}[%offset{n}] : ({POINTER}, i64) -> {POINTER}, i8\n"""
        lines.append(setup)
        # An assertion has to fail on the caller's thread, with no other left waiting.
        for has_checks, group in itertools.groupby(steps, lambda step: bool(step.schedule.formula.checks)):
            stretch = list(group)
            calls = [
                threads.Call(step.callee, [held[each] for each in step.arguments], step.location) for step in stretch
            ]
            if has_checks or self._threads == 1 or sum(step.schedule.work for step in stretch) < _LEAST_SHARED_WORK:
                lines += map(self._on_this_thread, calls)
            else:
                self._starts_threads = True
                lines.append(threads.run(self._names("shared"), calls, inputs, setup, self._threads, self._texts))
        parameters = ", ".join(f"%given{n}: {value.type}" for n, value in enumerate(given.values()))
        name = next(self._names("graph"))
        self._texts.append("\n".join([f"func.func private {name}({parameters}) {{", *lines, "return", "}"]))
        return name

    def _on_this_thread(self, call: threads.Call) -> str:
        if self._threads > 1:
            return threads.in_turn(call, self._threads)
        return f"func.call {call.callee}({names(call.arguments)}) : ({types(call.arguments)}) -> () {call.location}"

    def finish(self) -> None:
        """Adds the functions."""
        parsed = ir.Module.parse("\n".join([*self._texts, threads.DECLARATION]))
        located = [(op, op.location) for op in ops.walk(parsed.operation, ("cf.assert", "func.call"))]
        run_passes(parsed.operation, "strip-debuginfo", verify=False)
        for op, location in located:
            if not (location.is_a_file() and location.filename == "-"):
                op.location = location
        for function in ops.children(parsed.operation):
            if function.name == "func.func":
                function.attributes[OPTIMIZED] = ir.UnitAttr.get()
                self._function.block.append(function)
        if self._starts_threads:
            threads.link(self._function.parent.operation)


def _in_shares(body: Body, count: int) -> Body:
    """Where no decision has shared the work out, the outermost loops do. Without those, one share is all of it."""
    if any(loop.threads > 1 for loop in tree.loops(body)):
        return body
    if all(isinstance(node, Loop) and node.is_independent for node in body):
        return tuple(replace(node, threads=count) for node in body if isinstance(node, Loop))
    return (Loop("once", (ZERO,), (number(1),), body, threads=count),)


def _memref(tensor: ir.Value) -> ir.Type:
    return ir.MemRefType.get(tensor.type.shape, tensor.type.element_type)


def _allocate(build: Builder, type_: ir.Type) -> ir.Value:
    alignment = ir.IntegerAttr.get(integer(64), memory.ALIGNMENT)
    return build.value("memref.alloc", [], type_, alignment=alignment, **segments(0, 0))


def _plain(name: str, type_: ir.Type, result: str) -> tuple[str, str]:
    """The ops that turn a parameter into what kernels take, and the type of that."""
    if isinstance(type_, ir.MemRefType):
        return (
            f"{name}.index = memref.extract_aligned_pointer_as_index {name} : {type_} -> index\n"
            f"{name}.address = arith.index_cast {name}.index : index to i64\n"
            f"{result} = llvm.inttoptr {name}.address : i64 to !llvm.ptr"
        ), "!llvm.ptr"
    if isinstance(type_, ir.IndexType):
        return f"{result} = arith.index_cast {name} : index to i64", "i64"
    return f"{result} = arith.bitcast {name} : {type_} to {type_}", str(type_)
