"""--run cannot pass streams, so a function of arrays is put around a top function that has some."""

import itertools
from typing import NamedTuple

from hclopt.analysis.hardware import traffic
from hclopt.analysis.hardware.elaboration import elaborate
from hclopt.analysis.hardware.model import Fifo
from hclopt.hcl import streams, types
from hclopt.ir import ops
from hclopt.ir.builder import Builder, segments
from hclopt.ir.context import error_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir

_MOST_ITEMS_UNCOUNTED = 4096


class StreamPort(NamedTuple):
    is_output: bool
    shape: tuple[int, ...]
    """That of the array of streams."""
    counts: list[int]
    """How many items pass through each of them, at most."""
    is_exact: bool


def survey(top: ir.Operation) -> dict[int, StreamPort]:
    """By the number of the argument."""
    if not any(streams.is_stream(type_) for type_ in ops.function_type(top).inputs):
        return {}
    tree, ports = elaborate(top), {}
    flows = traffic.of(tree.body)
    for number, memory in enumerate(tree.buffers):
        if memory is not None and memory.is_stream:
            places = itertools.product(*map(range, memory.shape))
            passing = [flows.get(Fifo(memory, place), traffic.Traffic()) for place in places]
            is_output, is_exact = any(each.puts for each in passing), all(each.is_exact for each in passing)
            if is_output and any(each.gets for each in passing):
                raise error_at(top, f"a test bench cannot serve '{memory.name}', which is both written and read")
            counts = [
                each.puts + each.gets if is_exact else min(each.puts + each.gets, _MOST_ITEMS_UNCOUNTED)
                for each in passing
            ]
            ports[number] = StreamPort(is_output, memory.shape, counts, is_exact)
    return ports


def wrap(top: ir.Operation, ports: dict[int, StreamPort], listed: set[int]) -> ir.Operation:
    """Each stream is an array with a row of items, and one more result tells how many each output has given.

    The `listed` arguments are given by the user, so where data decides how many items are read, their length is open.
    """
    signature = ops.function_type(top)
    inputs = list(signature.inputs)
    for number, port in ports.items():
        is_open = number in listed and not (port.is_exact or port.is_output)
        item, length = (
            streams.item_type(inputs[number]),
            ir.ShapedType.get_dynamic_size() if is_open else max(1, *port.counts),
        )
        inputs[number] = ir.MemRefType.get([*port.shape, length, *getattr(item, "shape", ())], types.element_of(item))
    kept = {name: value for name, value in ops.attributes(top).items() if name in ("itypes", "otypes", "arg_attrs")}
    name = ir.StringAttr.get(Symbols().fresh_name(top, f"{ops.symbol_name(top)}_bench"))
    function = Builder.before(top).op("func.func", regions=1, sym_name=name, **kept)
    body = function.regions[0].blocks.append()
    arrays, build = [body.add_argument(type_, top.location) for type_ in inputs], Builder.at_end(body, top.location)
    given = [_create(build, type_) if n in ports else arrays[n] for n, type_ in enumerate(signature.inputs)]
    for number, port in ports.items():
        if not port.is_output:
            _feed(build, arrays[number], given[number], port)
    callee = ir.FlatSymbolRefAttr.get(ops.symbol_name(top))
    results = list(build.op("func.call", given, signature.results, callee=callee).results)
    results += [_collect(build, arrays[n], given[n], port) for n, port in ports.items() if port.is_output]
    build.op("func.return", results)
    ops.set_function_type(function, inputs, [value.type for value in results])
    return function


def _create(build: Builder, type_: ir.Type) -> ir.Value:
    if ops.is_buffer(type_) and streams.axes(type_) is not None:
        return build.value("memref.alloc", [], type_, **segments(0, 0))
    return build.value("allo.stream_construct", [], type_)


def _feed(build: Builder, array: ir.Value, stream: ir.Value, port: StreamPort) -> None:
    item_type = streams.item_type(stream.type)
    for place, count in zip(itertools.product(*map(range, port.shape)), port.counts, strict=True):
        inside, index = build.loop(
            build.index(0), build.index(count) if port.is_exact else build.extent(array, len(place))
        )
        at = [*map(inside.index, place), index]
        if ops.is_buffer(item_type):
            item = inside.value("memref.alloc", [], item_type, **segments(0, 0))
            each, indices = inside.each_element(item)
            each.op(
                "memref.store",
                [each.value("memref.load", [array, *at, *indices], item_type.element_type), item, *indices],
            )
        else:
            item = inside.value("memref.load", [array, *at], item_type)
        streams.put(inside, item, stream, place)


def _collect(build: Builder, array: ir.Value, stream: ir.Value, port: StreamPort) -> ir.Value:
    if not port.is_exact and streams.axes(stream.type) is not None:
        raise error_at(stream.owner.operation, "a test bench needs to know how many items a memref stream gives")
    counts = build.value(
        "memref.alloc", [], ir.MemRefType.get([len(port.counts)], ir.IndexType.get()), **segments(0, 0)
    )
    for number, place in enumerate(itertools.product(*map(range, port.shape))):
        build.op("memref.store", [build.index(0), counts, build.index(number)])
        inside, index = build.loop(build.index(0), build.index(port.counts[number]))
        if port.is_exact:
            item = streams.get(inside, stream, place)
        else:
            item, is_there = streams.try_get(inside, stream, place)
            inside = inside.when(is_there)
        inside.op("memref.store", [inside.arith("addi", index, inside.index(1)), counts, inside.index(number)])
        at = [*map(inside.index, place), index]
        if ops.is_buffer(item.type):
            inside, within = inside.each_element(item)
            item, at = inside.value("memref.load", [item, *within], item.type.element_type), at + within
        inside.op("memref.store", [item, array, *at])
    return counts
