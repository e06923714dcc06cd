"""Who waits for whom, once nothing can go on."""

from typing import cast

from hclopt.embedded.core.scheduler import Group, Scheduler, Thread
from hclopt.embedded.language.words import NULL, out_of_line, thread_local
from hclopt.embedded.streams.records import Design, RunningKernel, State, kernel_of


def first_thread() -> Thread:
    """The first of the kernels that have not ended, outer regions first. Null if there is none."""
    group = thread_local(Scheduler).newest
    while group and group.older:
        group = group.older
    return _live_from(group, group.first) if group else cast(Thread, NULL)


def next_thread(thread: Thread) -> Thread:
    return _live_from(thread.group, thread.next_in_group)


@out_of_line
def _live_from(group: Group, thread: Thread) -> Thread:
    while thread or group.newer:
        if not thread:
            group = group.newer
            thread = group.first
        elif thread.has_ended or not kernel_of(thread):
            thread = thread.next_in_group
        else:
            break
    return thread


def waits_for_stream(kernel: RunningKernel) -> bool:
    return kernel.state == State.PUTTING or kernel.state == State.GETTING


@out_of_line
def awaited_by(kernel: RunningKernel) -> RunningKernel:
    """Null if the other end of its stream has ended, or is not known."""
    if waits_for_stream(kernel):
        return kernel.awaited.reader if kernel.state == State.PUTTING else kernel.awaited.writer
    if kernel.state == State.FOLLOWING:
        return kernel.predecessors.kernel
    return kernel_of(_live_from(kernel.region, kernel.region.first) if kernel.region else NULL)


@out_of_line
def cause(kernel: RunningKernel) -> RunningKernel:
    """Follows the waits from a kernel to the last of a chain, or to the first of a cycle."""
    design = thread_local(Design)
    design.marks += 1
    while kernel.mark != design.marks and awaited_by(kernel):
        kernel.mark = design.marks
        kernel = awaited_by(kernel)
    return kernel


def next_in_cycle(kernel: RunningKernel, first: RunningKernel) -> RunningKernel:
    """Null after the last."""
    following = awaited_by(kernel)
    return cast(RunningKernel, NULL) if following == first else following


@out_of_line
def stalled_writer() -> RunningKernel:
    """The kernel whose full stream is best made deeper: the shallowest in the first cycle. Null if none is full."""
    thread = first_thread()
    best: RunningKernel = NULL
    kernel = first = cause(kernel_of(thread)) if thread else best
    while kernel:
        if _is_stalled_writer(kernel) and (not best or kernel.awaited.array.depth < best.awaited.array.depth):
            best = kernel
        kernel = next_in_cycle(kernel, first)
    # The ends of a stream are not always known, so a cycle of empty streams is no proof that depth cannot help.
    while thread and not best:
        if _is_stalled_writer(kernel_of(thread)):
            best = kernel_of(thread)
        thread = next_thread(thread)
    return best


def _is_stalled_writer(kernel: RunningKernel) -> bool:
    return kernel.state == State.PUTTING and kernel.awaited.puts - kernel.awaited.gets >= kernel.awaited.array.depth
