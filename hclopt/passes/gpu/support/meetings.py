"""The threads of a block as coroutines, which meet at barriers, shuffles and reductions."""

from typing import cast

from hclopt.passes.coroutines import libc, messages, scheduler
from hclopt.passes.coroutines.scheduler import Group
from hclopt.passes.coroutines.words import NULL, Record, address_of, cold, out_of_line, size_of, thread_local
from hclopt.passes.gpu.support import races

SUBGROUP = 32
SLOT_BYTES = 128
"""Room for the value that a thread shows to the others."""


class Meeting(Record):
    arrived: int
    waiting: int
    site: str


class Lane(Record):
    meeting: Meeting
    """Where it waits, if it does."""
    what: str
    site: str
    expected: int


class Launch(Record):
    keeper: Group
    """Stays open, so that the stacks of one block serve the next."""
    threads: int
    block: int
    meetings: int
    """The block's, and then each subgroup's."""
    lanes: int
    slots: int


@out_of_line
def begin(threads: int, stack_bytes: int) -> None:
    launch = thread_local(Launch)
    _free(launch)  # An earlier launch may have been stopped.
    launch.keeper = scheduler.open_group(stack_bytes, _on_stall)
    launch.threads = threads
    launch.block = -1
    launch.meetings = messages.allocate((threads // SUBGROUP + 2) * size_of(Meeting))
    launch.lanes = messages.allocate(threads * size_of(Lane))
    launch.slots = messages.allocate(threads * SLOT_BYTES)


@out_of_line
def open_block() -> Group:
    launch = thread_local(Launch)
    launch.block += 1
    return scheduler.open_group(launch.keeper.stack_bytes, _on_stall)


@out_of_line
def end() -> None:
    scheduler.close_group(thread_local(Launch).keeper)
    _free(thread_local(Launch))


def _free(launch: Launch) -> None:
    libc.free(launch.meetings)
    libc.free(launch.lanes)
    libc.free(launch.slots)
    launch.meetings = launch.lanes = launch.slots = 0


def slot(thread: int) -> int:
    return thread_local(Launch).slots + thread * SLOT_BYTES


def _lane(thread: int) -> Lane:
    return cast(Lane, thread_local(Launch).lanes + thread * size_of(Lane))


@out_of_line
def meet_block(thread: int, what: str, site: str, orders_memory: bool) -> None:
    launch = thread_local(Launch)
    meeting = cast(Meeting, launch.meetings)
    if orders_memory and meeting.arrived + 1 == launch.threads:
        races.next_phase()
    _meet(meeting, thread, launch.threads, what, site)


@out_of_line
def meet_subgroup(thread: int, width: int, what: str, site: str) -> None:
    """The first `width` lanes take part."""
    launch = thread_local(Launch)
    lane = thread % SUBGROUP
    if lane >= width:
        messages.write("thread %ld of block %ld is lane %ld of its subgroup", thread, launch.block, lane)
        messages.write(", but reaches a %s of width %ld", what, width, 0)
        messages.say("error", site)
        messages.stop()
    meeting = cast(Meeting, launch.meetings + (1 + thread // SUBGROUP) * size_of(Meeting))
    _meet(meeting, thread, min(min(width, SUBGROUP), launch.threads - thread + lane), what, site)


def _meet(meeting: Meeting, thread: int, expected: int, what: str, site: str) -> None:
    lane = _lane(thread)
    lane.meeting = meeting
    lane.what = what
    lane.site = site
    lane.expected = expected
    if not meeting.arrived:
        meeting.site = site
    # A thread at another site is not counted, so the meeting never ends, and that is reported.
    meeting.arrived += meeting.site == site
    if meeting.arrived == expected:
        meeting.arrived = 0
        scheduler.wake_all(address_of(meeting.waiting))
    else:
        scheduler.wait(address_of(meeting.waiting))
    lane.meeting = NULL


@cold
def _on_stall(group: Group) -> None:
    launch = thread_local(Launch)
    first = 0
    while not _lane(first).meeting or _lane(first).site != _lane(first).meeting.site:
        first += 1
    lane = _lane(first)
    missing = 0 if lane.meeting == cast(Meeting, launch.meetings) else first - first % SUBGROUP
    while _lane(missing).meeting == lane.meeting and _lane(missing).site == lane.site:
        missing += 1
    messages.write("deadlock: only %ld of %ld threads reach this %s", lane.meeting.arrived, lane.expected, lane.what)
    messages.write(", in block %ld", launch.block, 0, 0)
    messages.say("error", lane.site)
    if _lane(missing).meeting:
        messages.write("thread %ld waits at this %s instead", missing, _lane(missing).what, 0)
        messages.say("note", _lane(missing).site)
    else:
        messages.write("thread %ld has ended without reaching it", missing, 0, 0)
        messages.say("note", NULL)
    messages.write("take it out of every branch and loop that depends on the thread", 0, 0, 0)
    messages.say("help", NULL)
    messages.stop()
