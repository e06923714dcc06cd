"""Replaces the calls of a region by threads, and says which of them have to wait for which."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from hclopt.analysis import overlap
from hclopt.analysis.touches import STREAM_USE, Root, Touches, Use
from hclopt.embedded import spawning
from hclopt.embedded.core import scheduler
from hclopt.embedded.language.words import byte_size
from hclopt.embedded.library import Library, site
from hclopt.embedded.streams import kernels, records
from hclopt.ir import effects, ops
from hclopt.ir.builder import Builder, integer
from hclopt.native.bindings import ir
from hclopt.passes.dataflow.regions import Region, is_unordered

_MANY = 16


class Launch(NamedTuple):
    name: str
    call: ir.Operation
    callee: ir.Operation
    operand_uses: list[Use]
    follows: dict[int, str]
    """The earlier kernels that use an array of this one's, with the array's name."""
    may_follow: list[tuple[int, str, ir.Value]]
    """Likewise those whose array may be one of this one's, with the value that tells that it is not."""


def plan(region: Region, touches: Touches) -> list[Launch]:
    """Each kernel has to be one call. The streams must still have their types."""
    calls = [kernel.members[0] for kernel in region.kernels]
    callees = [touches.callee(call) for call in calls]
    launches = [
        Launch(kernel.name, call, callee, touches.operands_of(call), {}, [])
        for kernel, call, callee in zip(region.kernels, calls, callees, strict=True)
    ]
    is_free = [is_unordered(each.callee) for each in launches]
    users: dict[Root, list[tuple[int, bool]]] = defaultdict(list)
    function = ops.enclosing(calls[0], ops.FUNCTIONS)
    tests: dict[frozenset[Root], ir.Value] = {}

    def are_apart(*roots: Root) -> ir.Value:
        if frozenset(roots) not in tests:
            build = Builder.at_start(ops.body(function), calls[0].location)
            first, second = (touches.buffer_of(build, calls[0], root) for root in roots)
            tests[frozenset(roots)] = overlap.all_apart(build, [(first, second)])
        return tests[frozenset(roots)]

    def conflicts(root: Root, number: int, writes: bool) -> list[int]:
        return [
            earlier
            for earlier, wrote in users[root]
            if (writes or wrote) and earlier != number and not (is_free[number] and is_free[earlier])
        ]

    if all(is_free):
        return launches
    from_outside: dict[Root, None] = {}
    for number, launch in enumerate(launches):
        arrays = {root: Use.WRITE in use for root, use in touches.of(launch.call).items() if not use & STREAM_USE}
        for root, writes in arrays.items():
            launch.follows.update(dict.fromkeys(conflicts(root, number, writes), _array_name(root)))
            if isinstance(root, str) or root in list(ops.body(function).arguments):
                for other in from_outside:
                    if other != root and not (isinstance(other, str) and isinstance(root, str)):
                        shared = f"{_array_name(other)}, which overlaps {_array_name(root)}"
                        launch.may_follow.extend(
                            (n, shared, are_apart(other, root)) for n in conflicts(other, number, writes)
                        )
                from_outside[root] = None
        for root, writes in arrays.items():
            # Whoever follows this writer thereby follows all the earlier users.
            if writes and not is_free[number]:
                users[root].clear()
            users[root].append((number, writes))
    return launches


def _array_name(root: Root) -> str:
    if isinstance(root, str):
        return f"@{root}"
    if (maker := ops.defining_op(root)) is None:
        return f"argument {ir.BlockArgument(root).arg_number}"
    return f"'{name}'" if (name := ops.string_attribute(maker, "name")) else "one buffer"


class Launcher:
    """Launches the regions of one module, whose streams have become handles."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._stack_bytes = spawning.stack_bytes(library.module)
        self._entries: dict[ir.Operation, tuple[ir.Operation, spawning.Frame]] = {}

    def launch(self, launches: list[Launch]) -> None:
        library, last = self._library, launches[-1].call
        region = library.call(Builder.before(launches[0].call), kernels.open_region, self._stack_bytes)
        if len(launches) > _MANY and not ops.walk(function := last.parent.operation, effects.STRUCTURED):
            # LLVM's time would grow with the square of this one long block, which runs once.
            function.attributes["passthrough"] = ir.Attribute.parse('["noinline", "optnone"]')
        threads: list[ir.Value] = []
        numbers = {each.call: number for number, each in enumerate(launches)}
        for launch in launches:
            build, (entry, frame) = Builder.before(launch.call), self._entry(launch)
            body = spawning.address_of_function(build, entry)
            thread = library.call(build, kernels.add_kernel, region, body, frame.size, launch.name, site(launch.call))
            threads.append(thread)
            for earlier, shared in launch.follows.items():
                library.call(build, kernels.follow, thread, threads[earlier], shared, 0, 0, 0)
            for earlier, shared, are_apart in launch.may_follow:
                library.call(build, kernels.follow_unless, are_apart, thread, threads[earlier], shared)
            for slot, (value, use) in enumerate(zip(launch.call.operands, launch.operand_uses, strict=True)):
                if (earlier := numbers.get(ops.defining_op(value), -1)) >= 0:
                    source = self._entry(launches[earlier])[1].offsets[_result_slot(value)]
                    place = (source, frame.offsets[slot], frame.sizes[slot])
                    library.call(build, kernels.follow, thread, threads[earlier], 0, *place)
                    continue
                frame.store(build, thread, slot, value)
                if value.type == integer(64):
                    for writes in _ends(use):
                        library.call(build, kernels.claim, thread, value, writes)
        build = Builder(ir.InsertionPoint.after(last), launches[0].call.parent.location)
        library.call(build, scheduler.join, region)
        self._collect(build, launches, threads)
        library.call(build, kernels.close_region, region)
        for op in _between(launches[0].call, last):
            if op.name == "memref.dealloc":
                build.point.insert(op.detach_from_parent())
        for launch in reversed(launches):
            launch.call.erase()

    def _collect(self, build: Builder, launches: list[Launch], threads: list[ir.Value]) -> None:
        made = {value for launch in launches for value in launch.call.results}
        for launch, thread in zip(launches, threads, strict=True):
            frame = self._entry(launch)[1]
            for slot, value in enumerate([*launch.call.operands, *launch.call.results]):
                is_result = slot >= len(launch.call.operands)
                if is_result:
                    value.replace_all_uses_with(loaded := frame.load(build, thread, slot))
                    made.add(loaded)
                if is_result or value not in made:
                    frame.release(build, thread, slot)

    def _entry(self, launch: Launch) -> tuple[ir.Operation, spawning.Frame]:
        if launch.callee not in self._entries:
            type_ = ops.function_type(launch.callee)
            frame = spawning.Frame(launch.call, [*type_.inputs, *type_.results], byte_size(records.RunningKernel))
            self._entries[launch.callee] = spawning.entry_for(self._library, launch.callee, frame), frame
        return self._entries[launch.callee]


def _ends(use: Use) -> list[bool]:
    return [end == Use.PUT for end in (Use.GET, Use.PUT) if end in use]


def _result_slot(result: ir.Value) -> int:
    return int(len(result.owner.operands) + ir.OpResult(result).result_number)


def _between(first: ir.Operation, last: ir.Operation) -> Iterator[ir.Operation]:
    siblings = ops.ops_in(first.block)
    return iter(siblings[siblings.index(first) : siblings.index(last)])
