from dataclasses import dataclass, field

from hclopt.ir import effects, ops
from hclopt.ir.builder import Builder
from hclopt.ir.context import warning_at
from hclopt.ir.symbols import Symbols
from hclopt.native.bindings import ir
from hclopt.passes import Pass
from hclopt.support.diagnostics import Report, UsageError

_MOST_BLOCKS = 65535
_HOST_ONLY = ("vector.print", "func.call_indirect", "llvm.call", "gpu.", "async.")


@dataclass(frozen=True)
class LaunchParallelLoops(Pass):
    """Turn each outermost scf.parallel of the host into a gpu.launch whose threads share its iterations.

    Upstream's mapping gives each iteration a block of its own, and overflows the grid's limits.
    """

    block_size: int = field(default=256, metadata={"help": "Threads in a block"})

    def __post_init__(self) -> None:
        if not 1 <= self.block_size <= 1024:
            raise UsageError(f"block-size must be from 1 to 1024, not {self.block_size}")

    def run(self, root: ir.Operation, report: Report) -> None:
        symbols, registered = Symbols(), {effects.root(op.operands[0]) for op in ops.walk(root, ("gpu.host_register",))}
        places_its_data = ops.walk(root, ("gpu.alloc", "gpu.host_register"))
        around = ("scf.parallel", "gpu.launch", "gpu.module")
        for loop in [op for op in ops.walk(root, ("scf.parallel",)) if ops.enclosing(op, around) is None]:
            if reason := _why_on_host(loop, symbols):
                report(warning_at(loop, f"this parallel loop stays on the host: {reason}"))
                continue
            buffers = [effects.root(value) for value in ops.captured_values(loop) if ops.is_buffer(value.type)]
            if places_its_data and any(_is_host_memory(buffer) and buffer not in registered for buffer in buffers):
                help = "without unified memory, take it from gpu.alloc or pass it to gpu.host_register"
                report(warning_at(loop, "this loop becomes a kernel that uses a buffer in the host's memory", help))
            _launch(loop, self.block_size)


def _is_host_memory(buffer: ir.Value) -> bool:
    maker = ops.defining_op(buffer)
    return maker is not None and maker.name in (*effects.ALLOCATIONS, "memref.get_global")


def _why_on_host(loop: ir.Operation, symbols: Symbols) -> str:
    if len(loop.results):
        return "it has a reduction"
    waiting, seen = [loop], set()
    while waiting:
        for op in ops.walk(waiting.pop()):
            callee = symbols.lookup(op, ops.string_attribute(op, "callee")) if op.name == "func.call" else None
            # A kernel would get a copy of the global, which the host never sees.
            if op.name.startswith(_HOST_ONLY) or op.name == "memref.get_global":
                return f"it uses '{op.name}'"
            if callee is not None and ops.is_declaration(callee):
                return f"it calls @{ops.symbol_name(callee)}, which is defined elsewhere"
            if callee is not None and ops.symbol_name(callee) not in seen:
                seen.add(ops.symbol_name(callee))
                waiting.append(callee)
    return ""


def _launch(loop: ir.Operation, block_size: int) -> None:
    body, index = ops.body(loop), ir.IndexType.get()
    rank, operands, host = len(body.arguments), list(loop.operands), Builder.before(loop)
    starts, ends, steps = (operands[n * rank : (n + 1) * rank] for n in range(3))
    zero, total, counts = host.index(0), host.index(1), []
    for start, end, step in zip(starts, ends, steps, strict=True):
        counts.append(host.arith("maxsi", host.arith("ceildivsi", host.arith("subi", end, start), step), zero))
        total = host.arith("muli", total, counts[-1])
    # A grid needs at least one block, even for no iterations.
    item, *_ = host.snippet(
        f"""%one = arith.constant 1 : index
        %size = arith.constant {block_size} : index
        %most = arith.constant {_MOST_BLOCKS} : index
        %needed = arith.ceildivsi %total, %size : index
        %some = arith.maxsi %needed, %one : index
        %blocks = arith.minsi %some, %most : index
        gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %one, %gz = %one)
                   threads(%tx, %ty, %tz) in (%sx = %size, %sy = %one, %sz = %one) {{
          %before = arith.muli %bx, %sx : index
          %first = arith.addi %before, %tx : index
          %threads = arith.muli %gx, %sx : index
          scf.for %item = %first to %total step %threads {{}}
          gpu.terminator
        }}""",
        {"total": total},
        {"blocks": index},
    )
    (launch,) = (user for user, _ in ops.uses(item))
    inner = ops.body(ops.walk(launch, ("scf.for",))[0])
    ending, rest = ops.terminator(inner), inner.arguments[0]
    device = Builder.before(ending)
    # The last index runs fastest, so that neighbouring threads touch neighbouring elements.
    for argument, start, step, count in reversed(list(zip(body.arguments, starts, steps, counts, strict=True))):
        argument.replace_all_uses_with(
            device.arith("addi", start, device.arith("muli", device.arith("remui", rest, count), step))
        )
        rest = device.arith("divui", rest, count)
    for op in ops.ops_in(body)[:-1]:
        op.move_before(ending)
    loop.erase()
