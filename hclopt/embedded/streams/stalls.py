"""What happens when no kernel can go on: a way out, or the report of a deadlock."""

from hclopt.embedded.core import messages
from hclopt.embedded.core.scheduler import Group
from hclopt.embedded.language.words import NULL, cold, out_of_line, static, thread_local
from hclopt.embedded.streams import cures, naming, waits
from hclopt.embedded.streams.records import (
    Design,
    RunningKernel,
    State,
    Stream,
    Watch,
    current_kernel,
    first_array,
    kernel_of,
    next_array,
    stream_at,
)

MOST_IDLE_POLLS = 1 << 25
_POLLS_BETWEEN_CHECKS = 1 << 14
_MOST_LISTED = 12


@out_of_line
def on_stall(group: Group) -> None:
    if not _relieve():
        _deadlock()


@out_of_line
def count_poll(stream: Stream, site: str) -> None:
    """Kernels that poll can always run, so they are taken to be stuck once no value has moved for a long time."""
    design = thread_local(Design)
    design.idle_polls += 1
    if design.idle_polls % _POLLS_BETWEEN_CHECKS:
        return
    progress = _progress()
    if progress != design.last_progress or _relieve():
        design.last_progress = progress
        design.idle_polls = 0
    elif design.idle_polls >= MOST_IDLE_POLLS:
        design.idle_polls = 0
        if not current_kernel():
            _polls_alone(stream, site)
        _deadlock()


def _progress() -> int:
    total = thread_local(Design).changes
    array = first_array()
    while array:
        for index in range(array.count):
            total += stream_at(array, index).puts + stream_at(array, index).gets
        array = next_array(array)
    return total


@out_of_line
def _relieve() -> bool:
    return (static(Watch).deepens and cures.deepen()) or _keep_order()


@cold
def _keep_order() -> bool:
    """Where a kernel waits only for its turn at an array, a deeper stream gives the results of the source's order."""
    thread = waits.first_thread()
    while thread:
        kernel = kernel_of(thread)
        if kernel.state == State.FOLLOWING and kernel.predecessors.shared:
            if not cures.deepen():
                return False
            if naming.may_warn(_keep_order):
                _write_turn(kernel)
                messages.write(", so the streams have to hold more than their depth", 0, 0, 0)
                messages.say("warning", kernel.site)
                messages.write("if streams order those uses, mark both df.kernel; or else give each its own", 0, 0, 0)
                messages.say("help", NULL)
            return True
        thread = waits.next_thread(thread)
    return False


@cold
def _write_turn(kernel: RunningKernel) -> None:
    earlier = kernel.predecessors
    messages.write("%s waits for %s to end, since both use %s", kernel.name, earlier.kernel.name, earlier.shared)


@cold
def _deadlock() -> None:
    """Returns only in a trial of deeper streams."""
    cures.end_trial(False)
    first = waits.cause(kernel_of(waits.first_thread()))
    _headline(first)
    design = thread_local(Design)
    design.marks += 1
    listed = 0
    kernel = first
    while kernel:
        listed += _describe(kernel, listed)
        kernel = waits.next_in_cycle(kernel, first)
    # Where there is no cycle to show, the other kernels that wait are the next best clue.
    others = 0
    thread = waits.first_thread()
    while thread:
        kernel = kernel_of(thread)
        if kernel.mark != design.marks and waits.waits_for_stream(kernel):
            if waits.awaited_by(first):
                others += 1
            else:
                listed += _describe(kernel, listed)
        thread = waits.next_thread(thread)
    others += max(listed - _MOST_LISTED, 0)
    if others:
        messages.write("%ld more kernel%s", others, " waits" if others == 1 else "s wait", 0)
        messages.say("note", NULL)
    if static(Watch).is_brief or not cures.advise():
        messages.stop()


@cold
def _headline(first: RunningKernel) -> None:
    messages.write("deadlock: ", 0, 0, 0)
    if waits.awaited_by(first):
        kernel = first
        for _ in range(_MOST_LISTED):
            if kernel:
                messages.write("%s %s ", kernel.name, "waits for" if kernel == first else "which waits for", 0)
                kernel = waits.next_in_cycle(kernel, first)
        messages.write("%s%s", "... " if kernel else "", first.name, 0)
    else:
        messages.write("%s waits for ever", first.name, 0, 0)
    messages.say("error", first.site)


@cold
def _describe(kernel: RunningKernel, listed: int) -> int:
    kernel.mark = thread_local(Design).marks
    if listed >= _MOST_LISTED:
        return 1
    if waits.waits_for_stream(kernel):
        _write_wait(kernel)
        messages.say("note", kernel.wait_site)
    elif kernel.state == State.FOLLOWING and kernel.predecessors.shared:
        _write_turn(kernel)
        messages.write("; if streams order those uses, mark both df.kernel", 0, 0, 0)
        messages.say("note", kernel.site)
    elif waits.awaited_by(kernel):
        what = "a result of" if kernel.state == State.FOLLOWING else "its own kernel"
        messages.write("%s waits for %s %s", kernel.name, what, waits.awaited_by(kernel).name)
        messages.say("note", kernel.site)
    return 1


@cold
def _write_wait(kernel: RunningKernel) -> None:
    stream = kernel.awaited
    puts = kernel.state == State.PUTTING
    verb = "polls" if kernel.is_polling else "waits to put into" if puts else "waits to get from"
    messages.write("%s %s ", kernel.name, verb, 0)
    naming.write_stream(stream)
    held = stream.puts - stream.gets
    if held >= stream.array.depth and (puts or held):
        messages.write(", which is full at depth %ld; ", stream.array.depth, 0, 0)
    else:
        messages.write(", which holds %ld; " if held else ", which is empty; ", held, 0, 0)
    naming.write_values(stream.gets)
    messages.write(" %s passed", "has" if stream.gets == 1 else "have", 0, 0)
    other = stream.reader_name if puts else stream.writer_name
    role = "reader" if puts else "writer"
    if other and not waits.awaited_by(kernel):
        messages.write(", and its %s %s has ended", role, other, 0)


@cold
def _polls_alone(stream: Stream, site: str) -> None:
    messages.write("deadlock: this polls ", 0, 0, 0)
    naming.write_stream(stream)
    messages.write(" for ever, and nothing runs beside it", 0, 0, 0)
    stop_outside_region(site)


@cold
def stop_outside_region(site: str) -> None:
    """Ends the error that has been written, for a wait that nothing could end."""
    messages.say("error", site)
    messages.write("only the calls in a function with the attribute `dataflow` run side by side", 0, 0, 0)
    messages.say("help", NULL)
    messages.stop()
