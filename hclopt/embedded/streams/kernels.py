"""Regions, and the kernels that run side by side in them."""

from typing import cast

from hclopt.embedded.core import libc, messages, scheduler
from hclopt.embedded.core.scheduler import Group
from hclopt.embedded.language.words import NULL, address_of, cold, invoke, out_of_line, size_of, static, thread_local
from hclopt.embedded.streams import cures, fifos, naming, stalls, waits
from hclopt.embedded.streams.naming import Warnings
from hclopt.embedded.streams.records import (
    REGION,
    Claim,
    Design,
    End,
    Event,
    Globals,
    Predecessor,
    RunningKernel,
    State,
    Stream,
    Watch,
    current_kernel,
    kernel_of,
    stream_at,
)


@out_of_line
def open_region(stack_bytes: int) -> Group:
    region = scheduler.open_group(stack_bytes, stalls.on_stall)
    region.tag = REGION
    if current_kernel():
        current_kernel().region = region
    return region


@out_of_line
def add_kernel(region: Group, body: int, frame_bytes: int, name: str, site: str) -> RunningKernel:
    """The frame begins with the RunningKernel, and is what `body` is called with."""
    kernel = cast(RunningKernel, scheduler.spawn(region, _run, frame_bytes))
    kernel.number = region.last.number
    kernel.cohort = region.first.number
    kernel.parent = current_kernel()
    kernel.body = body
    kernel.name = name
    kernel.site = site
    return kernel


@out_of_line
def follow(kernel: RunningKernel, earlier: RunningKernel, shared: str, source: int, target: int, size: int) -> None:
    """Has the kernel start only once the earlier one has ended. `source` and `target` are offsets in their frames."""
    link: Predecessor = messages.allocate(size_of(Predecessor))
    link.kernel = earlier
    link.shared = shared
    link.source = cast(int, earlier) + source
    link.target = cast(int, kernel) + target
    link.size = size
    link.next = kernel.predecessors
    kernel.predecessors = link


@out_of_line
def follow_unless(are_apart: bool, kernel: RunningKernel, earlier: RunningKernel, shared: str) -> None:
    if not are_apart:
        follow(kernel, earlier, shared, 0, 0, 0)


@out_of_line
def claim(kernel: RunningKernel, stream: Stream, writes: bool) -> None:
    """Notes the kernel at one end of a stream, which is how a deadlock's cycle is found."""
    end = _end(stream, writes)
    if end.cohort == kernel.cohort and end.name != kernel.name:
        _warn_of_sharing(kernel, stream, writes)
        if end.kernel:
            return
    link: Claim = messages.allocate(size_of(Claim))
    link.end = end
    link.outer = kernel.parent
    while link.outer and link.outer != end.kernel:
        link.outer = link.outer.parent
    link.next = kernel.claims
    kernel.claims = link
    end.kernel = kernel
    end.name = kernel.name
    end.cohort = kernel.cohort


def claim_on_use(stream: Stream, writes: bool) -> None:
    kernel = current_kernel()
    if kernel and _end(stream, writes).kernel != kernel:
        claim(kernel, stream, writes)


def _end(stream: Stream, writes: bool) -> End:
    return cast(End, address_of(stream.writer) if writes else address_of(stream.reader))


@cold
def _warn_of_sharing(kernel: RunningKernel, stream: Stream, writes: bool) -> None:
    if naming.may_warn(cast(int, stream.array.name) + 1):
        naming.write_stream(stream)
        role = "writers" if writes else "readers"
        messages.write(" has two %s, %s and %s", role, _end(stream, writes).name, kernel.name)
        messages.say("warning", kernel.site)
        messages.write("in hardware a stream has one of each; here the values depend on who runs first", 0, 0, 0)
        messages.say("help", NULL)


def _run(kernel: RunningKernel) -> None:
    while kernel.predecessors:
        link = kernel.predecessors
        while not link.kernel.has_ended:
            kernel.state = State.FOLLOWING
            scheduler.wait(address_of(link.kernel.followers))
        kernel.state = State.RUNNING
        libc.memmove(link.target, link.source, link.size)
        _trace(Event.FOLLOWS, kernel, link.kernel)
        kernel.predecessors = link.next
        libc.free(link)
    _trace(Event.STARTED, kernel, NULL)
    invoke(kernel.body, kernel)
    _trace(Event.ENDED, kernel, NULL)
    _finish(kernel)
    scheduler.wake_all(address_of(kernel.followers))


@out_of_line
def _finish(kernel: RunningKernel) -> None:
    kernel.has_ended = True
    thread_local(Design).changes += 1
    while kernel.claims:
        link = kernel.claims
        if link.end.kernel == kernel:
            link.end.kernel = link.outer
        kernel.claims = link.next
        libc.free(link)


def _trace(event: int, kernel: RunningKernel, subject: RunningKernel) -> None:
    if static(Watch).is_tracing:
        invoke(static(Watch).on_event, event, kernel, subject, NULL)


@out_of_line
def close_region(region: Group) -> None:
    scheduler.close_group(region)
    if current_kernel():
        current_kernel().region = NULL
        return
    cures.end_trial(True)
    array = static(Globals).newest
    while array:
        if array.is_channel:
            fifos.warn_of_leftovers(array)
        array = array.older


@cold
def release(has_failed: bool) -> None:
    """Frees what a stopped program has left, and tells of the global streams. A host calls it after each entry."""
    thread = waits.first_thread()
    while thread:
        kernel = kernel_of(thread)
        _finish(kernel)
        while kernel.predecessors:
            link = kernel.predecessors
            kernel.predecessors = link.next
            libc.free(link)
        thread = waits.next_thread(thread)
    while has_failed and thread_local(Design).newest:
        fifos.discard(thread_local(Design).newest)
    array = static(Globals).newest
    while array:
        if static(Watch).on_event:
            invoke(static(Watch).on_event, Event.FREED, NULL, array, NULL)
        for index in range(array.count if has_failed else 0):
            stream = stream_at(array, index)
            stream.gets = stream.puts
            stream.waiting_readers = stream.waiting_writers = 0
            stream.reader = stream.writer = NULL
        array = array.older
    static(Watch).on_event = static(Watch).is_tracing = static(Watch).depths = 0
    libc.free(thread_local(Warnings).subjects)
    thread_local(Warnings).subjects = thread_local(Warnings).count = thread_local(Design).idle_polls = 0
