"""Puts the writer of each stream before its reader, since C simulation runs the kernels one after another."""

import heapq
from collections import defaultdict

from hclopt.analysis.touches import STREAM_USE, Root, Touches, Use
from hclopt.ir import ops
from hclopt.ir.context import warning_at
from hclopt.native.bindings import ir
from hclopt.passes.dataflow import regions
from hclopt.support.diagnostics import Report


def order_kernels(function: ir.Operation, touches: Touches, report: Report) -> None:
    for _, kernels in list(regions.find(function, touches)):
        before, order = _predecessors(kernels, touches), list[int]()
        after = defaultdict(list)
        for number, earlier in enumerate(before):
            for each in earlier:
                after[each].append(number)
        ready = [number for number, earlier in enumerate(before) if not earlier]
        while ready:
            order.append(done := heapq.heappop(ready))
            for number in after[done]:
                before[number].remove(done)
                if not before[number]:
                    heapq.heappush(ready, number)
        if stuck := [kernel for kernel, earlier in zip(kernels, before, strict=True) if earlier]:
            message = f"{stuck[0].name} depends on feedback, which C simulation cannot run"
            report(warning_at(stuck[0].members[0], message, "check the design with --run, or by co-simulation"))
        elif order != sorted(order):
            siblings = ops.ops_in(kernels[-1].members[-1].block)
            end = siblings[siblings.index(kernels[-1].members[-1]) + 1]
            for op in (op for number in order for op in kernels[number].members):
                op.move_before(end)


def _predecessors(kernels: list[regions.KernelOps], touches: Touches) -> list[set[int]]:
    """The kernels that must run before each one."""
    before = _makers_of_operands(kernels)
    users: dict[Root, list[tuple[int, Use]]] = defaultdict(list)
    is_free = [regions.is_unordered(touches.callee(kernel.members[0])) for kernel in kernels]
    has_ordered_kernel = not all(is_free)
    for number, kernel in enumerate(kernels):
        for root, use in (pair for op in kernel.members for pair in touches.of(op).items()):
            # Memory orders no two free kernels, and there may be thousands of them.
            if use & STREAM_USE or has_ordered_kernel:
                for other, others_use in users[root]:
                    if Use.PUT in use and Use.GET in others_use:
                        before[other].add(number)
                    if _keeps_its_place(use, others_use, is_free[number] and is_free[other]):
                        before[number].add(other)
            users[root].append((number, use))
    return [earlier - {number} for number, earlier in enumerate(before)]


def _makers_of_operands(kernels: list[regions.KernelOps]) -> list[set[int]]:
    makers = {value: n for n, kernel in enumerate(kernels) for op in kernel.members for value in op.results}
    return [
        {makers[value] for op in kernel.members for value in ops.captured_values(op) if value in makers}
        for kernel in kernels
    ]


def _keeps_its_place(use: Use, earlier_use: Use, are_both_free: bool) -> bool:
    """Whether a use of a buffer or a stream must stay after an earlier kernel's."""
    shares_memory = Use.WRITE in use | earlier_use and not are_both_free
    reads_its_items = Use.GET in use and Use.PUT in earlier_use
    shares_an_end = bool(use & earlier_use & (Use.GET | Use.PUT))
    return shares_memory or reads_its_items or shares_an_end
