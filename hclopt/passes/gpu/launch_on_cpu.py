import functools
from collections import defaultdict
from dataclasses import dataclass, field

from hclopt.embedded import spawning
from hclopt.embedded.core import scheduler
from hclopt.embedded.gpu import meetings, races
from hclopt.embedded.library import Library
from hclopt.ir import ops
from hclopt.ir.builder import Builder, integer, segments
from hclopt.ir.context import error_at, position
from hclopt.ir.inventory import find
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.passes.gpu import collectives, convergence, device_code, host_ops, race_checks
from hclopt.passes.gpu.device_code import DeviceCode
from hclopt.support.diagnostics import Report, note


@dataclass(frozen=True)
class LaunchOnCpu(Pass):
    """Turn each gpu.launch_func into loops over its grid, or into coroutines where its threads meet."""

    check_races: bool = field(default=False, metadata={"help": "Stop at two accesses that nothing orders"})

    def run(self, root: ir.Operation, report: Report) -> None:
        if launches := find(root, ("gpu.launch_func",)):
            message = f"kernels run on the CPU, one block after another, in subgroups of {meetings.SUBGROUP} threads"
            report(note(message, position(launches[0].location)))
        for module in find(root, ("builtin.module",)):
            self._lower(module, [op for op in launches if ops.enclosing(op, ("builtin.module",)) == module], report)
            launches = find(root, ("gpu.launch_func",))
        host_ops.lower(root)

    def _lower(self, module: ir.Operation, launches: list[ir.Operation], report: Report) -> None:
        library, by_module = Library(module), defaultdict(list)
        for launch in launches:
            by_module[launch.attributes["kernel"].value[0]].append(launch)
        for holder in [op for op in ops.children(module) if op.name in ("gpu.module", "gpu.binary")]:
            own = by_module[ops.symbol_name(holder)]
            _refuse_compiled(holder, own)
            if holder.name == "gpu.module" and (own or any(op.name[:4] == "gpu." for op in ops.walk(holder)[1:])):
                code = device_code.adopt(holder, {_kernel_name(launch) for launch in own}, library)
                meeting = _functions_that_meet(code)
                for name in dict.fromkeys(map(_kernel_name, own)):
                    convergence.rank(code.functions[name], library)
                for function in code.functions.values():
                    if self.check_races:
                        race_checks.instrument(function, library, report)
                    for op in ops.walk(function, collectives.OPS):
                        collectives.Collective(op, library).lower()
                for launch in own:
                    kernel = code.functions[_kernel_name(launch)]
                    _Launch(launch, kernel, code, library, self.check_races).lower(ops.symbol_name(kernel) in meeting)
        library.link()


def _kernel_name(launch: ir.Operation) -> str:
    return str(launch.attributes["kernel"].value[-1])


def _refuse_compiled(holder: ir.Operation, launches: list[ir.Operation]) -> None:
    sources = {ops.symbol_name(op) for op in ops.children(holder) if op.name != "llvm.func" and ops.blocks(op)}
    for launch in launches:
        if _kernel_name(launch) not in sources:
            help = "run it before it is lowered for a GPU: with lower-nvvm, add --stop-after=kernels"
            raise error_at(launch, "this kernel has been compiled for a GPU, so it cannot run on the CPU", help)


def _functions_that_meet(code: DeviceCode) -> set[str]:
    callees = {
        ops.symbol_name(function): {ops.string_attribute(op, "callee") for op in ops.walk(function, ("func.call",))}
        for function in code.functions.values()
    }
    meeting = {ops.symbol_name(function) for function in code.functions.values() if ops.walk(function, collectives.OPS)}
    while more := {name for name, called in callees.items() if called & meeting} - meeting:
        meeting |= more
    return meeting


class _Launch:
    def __init__(
        self, op: ir.Operation, kernel: ir.Operation, code: DeviceCode, library: Library, checks_races: bool
    ) -> None:
        self._op, self._kernel, self._code, self._library, self._checks_races = op, kernel, code, library, checks_races
        operands, build = iter(op.operands), Builder.before(op)
        groups = [[next(operands) for _ in range(size)] for size in op.attributes["operandSegmentSizes"]]
        sizes = [device_code.as_index(build, value) for [value] in groups[1:7]]
        self._grid, self._block, self._arguments = sizes[:3], sizes[3:], groups[11]
        self._dynamic_bytes = device_code.as_index(build, groups[10][0]) if groups[10] else build.index(0)

    def lower(self, threads_meet: bool) -> None:
        build, library = Builder.before(self._op), self._library
        call, threads = functools.partial(library.call, build), device_code.product(build, self._block)
        attributions = ops.function_type(self._kernel).inputs[len(self._arguments) : -device_code.THREAD_ARGUMENTS]
        shared = [_allocate(build, type_, []) for type_ in attributions]
        shared.append(_allocate(build, device_code.dynamic_memory_type(), [self._dynamic_bytes]))
        if self._checks_races:
            call(races.begin, threads)
        if threads_meet:
            call(meetings.begin, threads, spawning.stack_bytes(library.module))
        self._run_block(*_loops(build, self._grid), shared, threads_meet)
        if threads_meet:
            call(meetings.end)
        if self._checks_races:
            call(races.end)
        for buffer in shared:
            build.op("memref.dealloc", [buffer])
        host_ops.finish(self._op, [])

    def _run_block(self, build: Builder, block: list[ir.Value], shared: list[ir.Value], threads_meet: bool) -> None:
        library, kernel = self._library, self._kernel
        if self._checks_races:
            library.call(build, races.next_block)
            for buffer in [*shared, *(_global(build, op) for op in self._code.workgroup_globals)]:
                race_checks.forget(build, library, buffer)
        group = library.call(build, meetings.open_block) if threads_meet else None
        inner, place = _loops(build, self._block)
        arguments = [*self._arguments, *shared[:-1], *place, *block, *self._block, *self._grid, shared[-1]]
        if group is None:
            inner.op("func.call", arguments, callee=ir.FlatSymbolRefAttr.get(ops.symbol_name(kernel)))
            return
        frame = spawning.Frame(self._op, [value.type for value in arguments])
        entry = spawning.address_of_function(inner, spawning.entry_for(library, kernel, frame))
        memory = library.call(inner, scheduler.spawn, group, entry, frame.size)
        for number, value in enumerate(arguments):
            frame.store(inner, memory, number, value)
        library.call(build, scheduler.join, group)
        library.call(build, scheduler.close_group, group)


def _loops(build: Builder, extents: list[ir.Value]) -> tuple[Builder, list[ir.Value]]:
    """A loop over each extent, with x innermost."""
    place: list[ir.Value] = []
    for extent in reversed(extents):
        build, index = build.loop(build.index(0), extent)
        place.insert(0, index)
    return build, place


def _allocate(build: Builder, type_: ir.Type, sizes: list[ir.Value]) -> ir.Value:
    alignment = ir.IntegerAttr.get(integer(64), 64)
    return build.value("memref.alloc", sizes, type_, alignment=alignment, **segments(len(sizes), 0))


def _global(build: Builder, op: ir.Operation) -> ir.Value:
    name = ir.FlatSymbolRefAttr.get(ops.symbol_name(op))
    return build.value("memref.get_global", [], op.attributes["type"].value, name=name)
