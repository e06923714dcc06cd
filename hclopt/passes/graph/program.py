"""Writes the functions that run the kernels of a graph, and the call that stands for the graph."""

import itertools
from collections.abc import Iterator, Mapping, Sequence

from hclopt.ir import ops, weights
from hclopt.ir.builder import Builder, integer, quoted, segments
from hclopt.ir.upstream_passes import run_passes
from hclopt.native.bindings import ir
from hclopt.passes.graph import emission, memory, threads
from hclopt.passes.graph.expressions import BYTES, Buffer, Tensor
from hclopt.passes.graph.planning import Kernel
from hclopt.passes.graph.threads import Call
from hclopt.passes.optimize import OPTIMIZED, pool

_COUNTERS = "%zero = arith.constant 0 : i64\n%one = arith.constant 1 : i64"
_LEAST_SHARED_WORK = 20_000


class Program:
    """Adds functions to one module. Kernels that come out the same, as in a model's layers, share one."""

    def __init__(self, symbols: ir.Block, threads: int) -> None:
        self._symbols, self._threads = symbols, threads
        self._taken = {ops.symbol_name(op) for op in ops.ops_in(symbols)}
        self._numbers = itertools.count()
        self._kernels: dict[str, str] = {}
        self._texts: list[str] = []
        self._helpers: tuple[str, str] | None = None
        self._locations: list[ir.Location] = []

    def _name(self, stem: str) -> str:
        return next(name for number in self._numbers if (name := f"{stem}{number}") not in self._taken)

    def _define(self, stem: str, text: str) -> str:
        self._texts.append(f"func.func private {(name := '@' + quoted(self._name(stem)))}{text}")
        return name

    def call(
        self,
        build: Builder,
        kernels: Sequence[Kernel],
        inputs: Mapping[Tensor, Buffer],
        results: Mapping[ir.Value, Buffer],
    ) -> dict[ir.Value, ir.Value]:
        """Returns the new value of each result."""
        functions = [emission.function(kernel, self._threads) for kernel in kernels]
        outside = {*inputs.values(), *results.values()}
        used = [[each for each in f.parameters if isinstance(each, Buffer) and each not in outside] for f in functions]
        constants = list(dict.fromkeys(each for found in used for each in found if each.contents))
        temporaries, size = memory.arena([[each for each in found if not each.contents] for found in used])
        state = threads.state_bytes(len(kernels), self._threads) if self._threads > 1 else 0

        given: dict[object, ir.Value] = {}
        for tensor, buffer in inputs.items():
            given[buffer] = build.value(
                "bufferization.to_buffer", [tensor.source], _memref(tensor.source), read_only=ir.UnitAttr.get()
            )
        given |= {buffer: _allocate(build, _memref(value)) for value, buffer in results.items()}
        given |= {each: each for f in functions for each in f.parameters if not isinstance(each, Buffer)}
        if size + state:
            given["arena"] = _allocate(build, ir.MemRefType.get([size + state], integer(8)))
        places = {each: ("arena", offset) for each, offset in temporaries.items()}
        # With a pool for each width, it is LLVM that puts the bytes in the target's order.
        for width in dict.fromkeys(BYTES[each.type] for each in constants):
            offsets, data = memory.pool([each for each in constants if BYTES[each.type] == width])
            given[f"pool{width}"] = self._global(build, data, width)
            places |= {each: (f"pool{width}", offset) for each, offset in offsets.items()}
        places |= {"state": ("arena", size)} if state else {}  # type: ignore[dict-item]
        name = self._entry(kernels, functions, given, places)
        build.op("func.call", list(given.values()), callee=ir.Attribute.parse(name))
        unit = ir.UnitAttr.get()
        return {
            value: build.value("bufferization.to_tensor", [given[buffer]], value.type, restrict=unit, writable=unit)
            for value, buffer in results.items()
        }

    def _global(self, build: Builder, data: memoryview, width: int) -> ir.Value:
        name, shape, element = self._name("graph_constants"), [len(data) // width], integer(8 * width)
        type_ = ir.MemRefType.get(shape, element)
        Builder.at_start(self._symbols, build.location).op(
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
        self,
        kernels: Sequence[Kernel],
        functions: Sequence[emission.Function],
        given: Mapping[object, ir.Value],
        places: Mapping[Buffer, tuple[str, int]],
    ) -> str:
        names: dict[object, str] = {key: f"%in{number}" for number, key in enumerate(given)}
        plain = [_plain(f"%given{n}", value.type, f"%in{n}") for n, value in enumerate(given.values())]
        setup = [_COUNTERS]
        for number, (key, (base, offset)) in enumerate(places.items()):
            names[key] = name = "%state" if isinstance(key, str) else f"%at{number}"
            setup.append(f"%offset{number} = arith.constant {offset} : i64")
            setup.append(
                f"{name} = llvm.getelementptr {names[base]}[%offset{number}] : (!llvm.ptr, i64) -> !llvm.ptr, i8"
            )
        calls = []
        for kernel, function in zip(kernels, functions, strict=True):
            if function.text not in self._kernels:
                self._kernels[function.text] = self._define("kernel", function.text)
            arguments = "".join(f", {names[each]}" for each in function.parameters)
            types = "".join(f", {each}" for each in function.types)
            calls.append(
                Call(self._kernels[function.text], arguments, types, function.tasks, str(kernel.origin.location))
            )
        inner = {f"%in{number}": type_ for number, (_, type_) in enumerate(plain)}
        body = [*(line for line, _ in plain), *setup, *self._in_turn(kernels, calls, inner, setup)]
        parameters = ", ".join(f"%given{number}: {value.type}" for number, value in enumerate(given.values()))
        return self._define("graph", "\n".join([f"({parameters}) {{", *body, "return", "}"]))

    def _in_turn(
        self, kernels: Sequence[Kernel], calls: Sequence[Call], inputs: Mapping[str, str], setup: Sequence[str]
    ) -> Iterator[str]:
        # An assertion has to fail on the caller's thread, with no other left waiting.
        pairs = zip(kernels, calls, strict=True)
        for has_checks, group in itertools.groupby(pairs, lambda pair: bool(pair[0].formula.checks)):
            stretch, here = zip(*group, strict=True)
            if has_checks or self._threads == 1 or sum(kernel.work for kernel in stretch) < _LEAST_SHARED_WORK:
                for call in here:
                    yield f"{(end := f'%end{next(self._numbers)}')} = arith.constant {call.tasks} : i64"
                    yield call.text("%zero", end)
                continue
            parameters = ", ".join(f"{name}: {type_}" for name, type_ in {"%thread": "i64", **inputs}.items())
            work = threads.shared(here, *self._thread_helpers(), self._threads)
            worker = self._define("share", "\n".join([f"({parameters}) {{", *setup, *work, "return", "}"]))
            size = threads.state_bytes(len(here), self._threads)
            starter, task = (f"@{self._name(stem)}" for stem in ("start", "task"))
            self._texts.append(pool.starter(starter, task, worker, list(inputs.values()), self._threads))
            yield threads.started(starter, ", ".join(inputs), ", ".join(inputs.values()), size)

    def _thread_helpers(self) -> tuple[str, str]:
        if self._helpers is None:
            self._helpers = (f"@{self._name('claim_share')}", f"@{self._name('finish_shares')}")
            self._texts.append(threads.helpers(*self._helpers, self._threads))
            pool.link(self._symbols)
        return self._helpers

    def finish(self) -> None:
        """Adds the functions."""
        parsed = ir.Module.parse("\n".join([*self._texts, pool.DECLARATIONS]))
        located = [(op, op.location) for op in ops.walk(parsed.operation, ("cf.assert", "func.call"))]
        run_passes(parsed.operation, "strip-debuginfo", verify=False)
        for op, location in located:
            if not (location.is_a_file() and location.filename == "-"):
                op.location = location
        for function in ops.children(parsed.operation):
            if function.name == "func.func":
                function.attributes[OPTIMIZED] = ir.UnitAttr.get()
                self._symbols.append(function)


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
