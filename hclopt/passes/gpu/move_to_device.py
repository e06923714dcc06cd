from dataclasses import dataclass

from hclopt.analysis.effects import effects_of
from hclopt.analysis.touches import Touches, Use
from hclopt.ir import effects, layouts, ops
from hclopt.ir.builder import Builder, segments
from hclopt.ir.context import warning_at
from hclopt.ir.inventory import find
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report


@dataclass(frozen=True)
class MoveToDevice(Pass):
    """Copy the buffers of each run of launches to the GPU, and those that the kernels write back.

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
    found = (op for op in ops.children(symbols.lookup(launch, module)) if ops.symbol_name(op) == name)
    return next((op for op in found if op.name != "llvm.func" and ops.blocks(op)), None)


class _Copies:
    """The buffers that are on the device, between two ops of the host that use memory."""

    def __init__(self, touches: Touches) -> None:
        self._touches = touches
        self._on_device: dict[ir.Value, ir.Value] = {}
        self._written: set[ir.Value] = set()
        self._globals: dict[str, ir.Value] = {}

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

    def finish(self) -> None:
        for whole, copy in reversed(self._on_device.items()):
            Builder.after(self._last).op("gpu.dealloc", [copy])
            if whole in self._written:
                Builder.after(self._last).op("gpu.memcpy", [whole, copy])
        self._on_device, self._written = {}, set()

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
            self._on_device[whole] = build.value("gpu.alloc", extents, whole.type, **segments(0, len(extents), 0))
            build.op("gpu.memcpy", [self._on_device[whole], whole])
        return self._on_device[whole]
