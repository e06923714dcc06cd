from dataclasses import dataclass

from hclopt.analysis import overlap
from hclopt.analysis.aliases import may_alias
from hclopt.analysis.effects import effects_of
from hclopt.analysis.touches import Touches, Use
from hclopt.ir import effects, layouts, ops
from hclopt.ir.builder import Builder, integer, segments
from hclopt.ir.context import warning_at
from hclopt.ir.inventory import find
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class MoveToDevice(Pass):
    """Copy the buffers of each run of launches to the GPU, and those that the kernels write back.

    Two arguments that turn out to be one buffer share a copy.
    A program that uses gpu.alloc or gpu.host_register places its data itself, and is left alone.
    """

    def run(self, root: ir.Operation, report: Report) -> None:
        if find(root, ("gpu.alloc", "gpu.host_register")):
            return
        touches, symbols = Touches(), Symbols()
        for block in dict.fromkeys(op.block for op in find(root, ("gpu.launch_func",))):
            copies = _Copies(touches)
            for op in ops.ops_in(block):
                if op.name == "gpu.launch_func":
                    copies.serve(op, _kernel(op, symbols), report)
                elif len(op.regions) or effects_of(op) != [] or op == ops.terminator(block):
                    copies.finish()


def _kernel(launch: ir.Operation, symbols: Symbols) -> ir.Operation | None:
    module, name = launch.attributes["kernel"].value
    namesakes = (op for op in ops.children(symbols.lookup(launch, module)) if ops.symbol_name(op) == name)
    return next((op for op in namesakes if op.name != "llvm.func" and ops.blocks(op)), None)


class _Copies:
    """The buffers that are on the device, between two ops of the host that use memory."""

    def __init__(self, touches: Touches) -> None:
        self._touches = touches
        self._on_device: dict[ir.Value, ir.Value] = {}
        self._written: set[ir.Value] = set()
        self._globals: dict[str, ir.Value] = {}
        self._allocated: dict[ir.Value, ir.Value] = {}
        self._doubtful: dict[overlap.Pair, ir.Value] = {}
        """The pairs that may overlap and are yet to be tested, with the value that tells that they share a copy."""

    def serve(self, launch: ir.Operation, kernel: ir.Operation | None, report: Report) -> None:
        sizes = list(launch.attributes["operandSegmentSizes"])
        first = sum(sizes[:11])
        slots = [slot for slot in range(first, first + sizes[11]) if ops.is_buffer(launch.operands[slot].type)]
        wholes = list(dict.fromkeys(self._known(effects.root(launch.operands[slot])) for slot in slots))
        if any(self._overlap(new, old) for new in wholes for old in self._on_device):
            self.finish()
        if sizes[0] or len(launch.results) or not self._can_move(wholes):
            self.finish()
            help = "place them with gpu.alloc or gpu.host_register"
            why = "the launch is asynchronous, or they may overlap, or have gaps or a memory space"
            if slots:
                report(warning_at(launch, f"this kernel's buffers are not copied to the GPU: {why}", help))
            return
        build, self._last = Builder.before(launch), launch
        for slot in slots:
            whole = self._known(effects.root(launch.operands[slot]))
            if kernel is None or self._writes(kernel, slot - first):
                self._written.add(whole)
            launch.operands[slot] = self._view(build, launch.operands[slot])
        for pair in [pair for pair in self._doubtful if self._written.intersection(pair)]:
            is_safe = build.arith("ori", self._doubtful.pop(pair), overlap.all_apart(build, [pair]))
            message = "two buffers of these kernels overlap in part, so they cannot be copied to the GPU"
            build.op("cf.assert", [is_safe], msg=ir.StringAttr.get(message))

    def finish(self) -> None:
        for whole in reversed(self._on_device):
            Builder.after(self._last).op("gpu.dealloc", [self._allocated[whole]])
        for whole, copy in reversed(self._on_device.items()):
            if whole in self._written:
                Builder.after(self._last).op("gpu.memcpy", [whole, copy])
        self._on_device, self._allocated, self._doubtful, self._written = {}, {}, {}, set()

    def _writes(self, kernel: ir.Operation, argument: int) -> bool:
        return Use.WRITE in self._touches.of(kernel).get(ops.body(kernel).arguments[argument], Use.NONE)

    def _known(self, whole: ir.Value) -> ir.Value:
        """Each mention of a global is a value of its own."""
        root = self._touches.roots(whole)[0]
        return self._globals.setdefault(root, whole) if isinstance(root, str) else whole

    def _overlap(self, first: ir.Value, second: ir.Value) -> bool:
        return bool(first != second and set(self._touches.roots(first)) & set(self._touches.roots(second)))

    def _can_move(self, wholes: list[ir.Value]) -> bool:
        types = [whole.type for whole in wholes]
        is_plain = all(
            isinstance(t, ir.MemRefType) and t.memory_space is None and layouts.has_identity_layout(t) for t in types
        )
        return is_plain and not any(self._overlap(first, second) for first in wholes for second in wholes)

    def _view(self, build: Builder, buffer: ir.Value) -> ir.Value:
        if buffer != effects.root(buffer):
            source = self._view(build, buffer.owner.operands[0])
            view = buffer.owner.clone(build.point)
            view.operands[0] = source
            return view.results[0]
        if (whole := self._known(buffer)) not in self._on_device:
            extents = [build.extent(whole, d) for d in range(whole.type.rank) if whole.type.is_dynamic_dim(d)]
            copy = self._allocated[whole] = build.value(
                "gpu.alloc", extents, whole.type, **segments(0, len(extents), 0)
            )
            build.op("gpu.memcpy", [copy, whole])
            for other in (each for each in self._on_device if may_alias(each, whole)):
                self._doubtful[other, whole] = is_same = _are_the_same(build, other, whole)
                if _can_cast(other.type, whole.type):
                    shared = self._on_device[other]
                    cast = shared if shared.type == copy.type else build.value("memref.cast", [shared], copy.type)
                    copy = build.select(is_same, cast, copy)
            self._on_device[whole] = copy
        return self._on_device[whole]


def _can_cast(first: ir.MemRefType, second: ir.MemRefType) -> bool:
    if (first.element_type, first.rank) != (second.element_type, second.rank):
        return False
    return all(min(a, b) < 0 or a == b for a, b in zip(first.shape, second.shape, strict=True))


def _are_the_same(build: Builder, first: ir.Value, second: ir.Value) -> ir.Value:
    """Whether two buffers of the identity layout have one start and one shape."""
    if not _can_cast(first.type, second.type):
        return build.constant(0, integer(1))
    is_same = build.compare("eq", overlap.start_of(build, first), overlap.start_of(build, second))
    for d in (d for d in range(first.type.rank) if first.type.is_dynamic_dim(d) or second.type.is_dynamic_dim(d)):
        is_same = build.arith("andi", is_same, build.compare("eq", build.extent(first, d), build.extent(second, d)))
    return is_same
